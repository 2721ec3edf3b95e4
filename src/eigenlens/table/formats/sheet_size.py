"""A sheet is held as a rectangle, so one far cell in a tiny file could fill the memory."""

import re
import zipfile
from typing import IO

from eigenlens.errors import InputError
from eigenlens.limits import MOST_SHEET_CELLS, check_unpacked

_FILLED = rb'"[^>]*+(?<!/)>'  # the rest of a tag that has content
_LAST_CELL = re.compile(rb'(?s).*<(?:\w+:)?c [^>]*?r="[A-Z]{1,3}([0-9]+)' + _FILLED)
_COLUMN_PAST_Z = re.compile(rb' r="([A-Z]{2,3})[0-9]++' + _FILLED)
_TABLE_OR_ROW = re.compile(rb"<table:table(-row)?(?=[\s>/])([^>]*)")
_ROW_REPEATS = re.compile(rb"table:number-rows-repeated\W+([0-9]+)")
_CELL_REPEATS = re.compile(rb"table:number-columns-repeated\W+([0-9]+)")


def check_size(archive: zipfile.ZipFile, name: str) -> None:
    check_unpacked(sum(member.file_size for member in archive.infolist()), name)
    for member in archive.namelist():
        is_xlsx = member.startswith("xl/worksheets/") and member.endswith(".xml")
        if is_xlsx or member == "content.xml":
            with archive.open(member) as xml:
                span = _xlsx_span(xml) if is_xlsx else _ods_span(xml.read())
            if span > MOST_SHEET_CELLS:
                raise InputError(
                    f"A sheet of {name} spans more than the limit of {MOST_SHEET_CELLS:,} cells. "
                    "Delete any cells far from the table, or save it as CSV."
                )


def _xlsx_span(xml: IO[bytes]) -> int:
    """Taking it to reach column Z at least, as it can in every row within the limit."""
    letters, height = {b"Z"}, 0
    while block := xml.read(1 << 20):
        letters.update(_COLUMN_PAST_Z.findall(block))
        if last := _LAST_CELL.match(block):
            height = max(height, int(last[1]))
    return height * max(map(_column_number, letters))


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _ods_span(xml: bytes) -> int:
    """Of the largest sheet. ODS gives no addresses, but counts repeats of rows and cells."""
    height = width = span = 0
    tags = list(_TABLE_OR_ROW.finditer(xml))
    for tag, end in zip(tags, [*(each.start() for each in tags[1:]), len(xml)], strict=False):
        if not tag[1]:
            height = width = 0
            continue
        height += 1 + _extra(_ROW_REPEATS, tag[2])
        if (last := xml.rfind(b"office:value-type", tag.end(), end)) >= 0:
            row = xml[tag.end() : xml.find(b">", last)]
            cells = row.count(b"<table:table-cell") + row.count(b"<table:covered-table-cell")
            width = max(width, cells + _extra(_CELL_REPEATS, row))
            span = max(span, height * width)
    return span


def _extra(repeats: re.Pattern[bytes], xml: bytes) -> int:
    return sum(int(count) - 1 for count in repeats.findall(xml))
