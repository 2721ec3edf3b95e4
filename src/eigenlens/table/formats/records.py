"""JSON and JSON lines, in the shapes that pandas, R and web services give a table."""

import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from eigenlens.errors import InputError
from eigenlens.limits import check_columns, check_memory
from eigenlens.parallel import chunks
from eigenlens.table.cells import RawCells, distinct_names
from eigenlens.table.formats.memory import column_of, frame_cells

Columns: TypeAlias = list[tuple[str, list[Any]]]  # names, which may repeat, and cells

_VALUE = re.compile(r"\S")
_BETWEEN_RECORDS = re.compile(rb'\}, ?\{"')
_HEAD_LINES = 100


def json_cells(data: bytes, name: str) -> RawCells:
    if (frame := _regular_lines(_one_to_a_line(data))) is not None:
        return frame_cells(frame, name)
    documents = list(_documents(data.decode()))
    columns = _columns(documents[0] if len(documents) == 1 else documents, name)
    names, notes = distinct_names([written for written, _ in columns])
    frame = pl.DataFrame(
        [column_of(each, values) for each, (_, values) in zip(names, columns, strict=True)]
    )
    return RawCells(name, names, frame, notes=notes)


def _one_to_a_line(data: bytes) -> bytes:
    """A list of records as JSON lines. A break that falls anywhere else makes them invalid."""
    if not (data.startswith(b"[{") and data[-10:].rstrip().endswith(b"}]")):
        return data
    return _BETWEEN_RECORDS.sub(b'}\n{"', data[1 : data.rindex(b"]")])


def _regular_lines(data: bytes) -> pl.DataFrame | None:
    """JSON lines by polars; None unless the first records are flat and show every key and type."""
    head = list(islice(io.BytesIO(data), _HEAD_LINES))
    if len(head) < _HEAD_LINES:
        return None
    try:
        schema = pl.read_ndjson(b"".join(head), infer_schema_length=None).schema
        mostly_gaps = len(schema) * _HEAD_LINES > sum(map(len, head))
        if mostly_gaps or any(dtype.is_nested() for dtype in schema.values()):
            return None
        frame = pl.read_ndjson(data, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    # Polars passes over a key that the schema lacks, so every key must be accounted for.
    gaps = sum(frame.null_count().row(0)) if frame.width else 0
    nulls = data.count(b'":null') + data.count(b'": null') if gaps else 0
    return frame if _count_keys(data) == frame.height * frame.width - gaps + nulls > 0 else None


def _count_keys(data: bytes) -> int:
    """Of quotes before a colon. `bytes.count` is several times slower."""
    codes = np.frombuffer(data, np.uint8)
    quotes, colons = codes[:-1], codes[1:]
    return sum(
        int(np.count_nonzero((quotes[block] == ord('"')) & (colons[block] == ord(":"))))
        for block in chunks(len(colons), 1 << 18)
    )


def _documents(text: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(), 0
    while start := _VALUE.search(text, position):
        document, position = decoder.raw_decode(text, start.start())
        yield document


def _all(values: Any, kind: type) -> bool:
    return bool(values) and all(isinstance(value, kind) for value in values)


def _columns(document: Any, name: str) -> Columns:
    if isinstance(document, list) and _all(document, dict):
        return _from_records(document, name)
    if isinstance(document, list) and _all(document, list):
        headed = _all(document[0], str)
        header = document[0] if headed else [""] * len(document[0])
        return _from_rows(header, document[headed:], name)
    if isinstance(document, dict):
        if {"columns", "data"} <= document.keys() and _all(document["data"], list):
            index = _index(document.get("index", []))
            return index + _from_rows(document["columns"], document["data"], name)
        tables = [each for each in document.values() if isinstance(each, list) and _all(each, dict)]
        if len(tables) == 1:
            return _from_records(tables[0], name)
        if _all(document.values(), list):
            return list(document.items())
        if _all(document.values(), dict):
            return _from_nested(document, name)
        if not tables:
            return _from_records([document], name)
    raise InputError(
        f"{name} holds no single table. Save it as a list of records, one for each row."
    )


def _from_rows(header: Sequence[Any], rows: Sequence[list[Any]], name: str) -> Columns:
    for number, row in enumerate(rows, 1):
        if len(row) != len(header):
            raise InputError(f"In {name}, row {number} has {len(row)} values, not {len(header)}.")
    return [(str(title), [row[position] for row in rows]) for position, title in enumerate(header)]


def _from_records(records: Sequence[Mapping[str, Any]], name: str) -> Columns:
    flat = [
        dict(_flatten(record)) if dict in map(type, record.values()) else record
        for record in records
    ]
    keys = dict.fromkeys(chain.from_iterable(flat))
    check_columns(len(keys), name)
    check_memory(24 * len(keys) * len(flat), f"Reading {name}", "Give its records the same keys.")
    return [(key, [record.get(key) for record in flat]) for key in keys]


def _flatten(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _from_nested(document: Mapping[str, Mapping[str, Any]], name: str) -> Columns:
    """Column -> row -> value, as pandas writes; the other way round if that mixes types."""
    inner = list(dict.fromkeys(chain.from_iterable(document.values())))
    mixed = any({str, float} <= set(map(type, part.values())) for part in document.values())
    by_row = all(map(str.isdecimal, document)) or mixed
    if by_row and not all(map(str.isdecimal, inner)):
        return _index(list(document)) + _from_records(list(document.values()), name)
    check_memory(
        24 * len(inner) * len(document), f"Reading {name}", "Give its parts the same keys."
    )
    return _index(inner) + [
        (key, [part.get(row) for row in inner]) for key, part in document.items()
    ]


def _index(keys: list[Any]) -> Columns:
    """Row keys as a column, unless they only count. The name keeps numbers from being measures."""
    spelt = list(map(str, keys))
    if spelt == list(map(str, range(len(keys)))):
        return []
    return [("row_name" if all(map(str.isdecimal, spelt)) else "index", keys)]
