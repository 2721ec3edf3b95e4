"""The rows and columns that an XLSX or ODS sheet hides, which calamine does not tell."""

import html
import re
import zipfile
from collections.abc import Iterator
from typing import NamedTuple

_ATTRIBUTE = re.compile(rb"""([\w-]+)=(["'])(.*?)\2""")
_HIDDEN = re.compile(rb"""hidden=["'](?:1|true)""")


class Hidden(NamedTuple):
    rows: list[range]  # from 0
    columns: list[range]


def hidden_in(archive: zipfile.ZipFile, title: str) -> Hidden:
    members = archive.namelist()
    if "content.xml" in members:
        return _in_ods(archive.read("content.xml"), title)
    if not {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= set(members):
        return Hidden([], [])
    sheets = _tags(archive.read("xl/workbook.xml"), b"sheet")
    key = next((each.get("id") for each in sheets if each.get("name") == title), None)
    links = _tags(archive.read("xl/_rels/workbook.xml.rels"), b"Relationship")
    target = next((each["Target"] for each in links if each.get("Id") == key), "")
    member = target[1:] if target.startswith("/") else f"xl/{target}"
    return _in_xlsx(archive.read(member) if member in members else b"")


def _tags(xml: bytes, name: bytes) -> Iterator[dict[str, str]]:
    """The attributes of each such tag, whatever its namespace."""
    for tag in re.finditer(rb"<(?:\w+:)?%b(\s[^>]*|/?)>" % name, xml):
        pairs = _ATTRIBUTE.findall(tag[1])
        yield {key.decode(): html.unescape(value.decode()) for key, _, value in pairs}


def _in_xlsx(xml: bytes) -> Hidden:
    tags = b"".join(
        xml[xml.rfind(b"<", 0, each.start()) : xml.find(b">", each.end()) + 1]
        for each in _HIDDEN.finditer(xml)
    )
    return Hidden(
        [range(int(each["r"]) - 1, int(each["r"])) for each in _tags(tags, b"row") if "r" in each],
        [range(int(each["min"]) - 1, int(each["max"])) for each in _tags(tags, b"col")],
    )


def _in_ods(xml: bytes, title: str) -> Hidden:
    def spans(sheet: bytes, noun: str) -> Iterator[range]:
        start = 0
        for tag in _tags(sheet, f"table-{noun}".encode()):
            stop = start + int(tag.get(f"number-{noun}s-repeated", 1))
            if tag.get("visibility", "visible") != "visible":
                yield range(start, stop)
            start = stop

    for sheet in xml.split(b"</table:table>") if b"table:visibility" in xml else []:
        if next(_tags(sheet, b"table"), {}).get("name") == title:
            return Hidden(list(spans(sheet, "row")), list(spans(sheet, "column")))
    return Hidden([], [])
