"""Weka's ARFF: a list of typed attributes, then dense or sparse rows."""

import re
from collections.abc import Iterator, Sequence

from eigenlens.errors import InputError
from eigenlens.limits import check_columns
from eigenlens.table.cells import RawCells, distinct_names
from eigenlens.table.formats.body import gather
from eigenlens.table.formats.head import Row
from eigenlens.table.formats.memory import as_category

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_FIELD = re.compile(rf"(?:^|[,\t])\s*((?:\d+\s+)?(?:{_QUOTED})|[^,\t]*)")


def arff_cells(text: str, name: str) -> RawCells:
    numbered = (
        (number, line.strip()) for number, line in enumerate(re.split(r"\r\n?|\n", text), 1)
    )
    lines = ((number, line) for number, line in numbered if line and not line.startswith("%"))
    written, zeros, nominal = [], [], []
    for _, line in lines:
        if line.lower().startswith("@data"):
            break
        if attribute := _ATTRIBUTE.match(line):
            levels = _fields(attribute[2].strip("{}")) if attribute[2].startswith("{") else []
            written.append(_unquoted(attribute[1]))
            zeros.append(_unquoted(levels[0]) if levels else "0")
            nominal.append(bool(levels))
    if not written:
        raise InputError(f"{name} has no @attribute lines, which name the columns of ARFF.")
    check_columns(len(written), name)
    names, notes = distinct_names(written)
    body = gather(_rows(lines, zeros, name), names)
    declared = (column for column, is_so in zip(body.frame, nominal, strict=True) if is_so)
    frame = body.frame.with_columns(map(as_category, declared))
    return RawCells(name, names, frame, "text", body.lines, notes, separator=",")


def _rows(lines: Iterator[tuple[int, str]], zeros: Sequence[str], name: str) -> Iterator[Row]:
    for number, line in lines:
        if line.startswith("{"):  # {3 x, 7 y}: the other attributes have their first value
            given = dict(field.split(None, 1) for field in _fields(line.strip("{}")) if field)
            fields = [given.pop(str(at), zero) for at, zero in enumerate(zeros)] + list(given)
        else:
            fields = _fields(line)
        if len(fields) != len(zeros):
            raise InputError(
                f"In {name}, line {number} has {len(fields)} values for {len(zeros)} attributes."
            )
        yield Row(number, ["" if field == "?" else _unquoted(field) for field in fields])


def _fields(line: str) -> list[str]:
    return [field.strip() for field in _FIELD.findall(line)]


def _unquoted(field: str) -> str:
    return re.sub(r"\\(.)", r"\1", field[1:-1]) if field.startswith(("'", '"')) else field
