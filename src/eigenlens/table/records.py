"""JSON and JSON lines, in the shapes that pandas, R and web services give a table."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from eigenlens.errors import InputError
from eigenlens.table.cells import Cells, distinct_names
from eigenlens.table.limits import check_columns, check_memory
from eigenlens.table.memory import column_of


def json_cells(text: str, name: str) -> Cells:
    documents = list(_documents(text))
    columns = _columns(documents[0] if len(documents) == 1 else documents, name)
    names, notes = distinct_names([written for written, _ in columns])
    frame = pl.DataFrame(
        [column_of(each, values) for each, (_, values) in zip(names, columns, strict=True)]
    )
    return Cells(name, names, frame, notes=notes)


def _documents(text: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(), 0
    while True:
        while position < len(text) and text[position].isspace():
            position += 1
        if position == len(text):
            return
        document, position = decoder.raw_decode(text, position)
        yield document


def _all(values: Any, kind: type) -> bool:
    return bool(values) and all(isinstance(value, kind) for value in values)


def _columns(document: Any, name: str) -> list[tuple[str, list[Any]]]:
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


def _from_rows(
    header: Sequence[Any], rows: Sequence[list[Any]], name: str
) -> list[tuple[str, list[Any]]]:
    for number, row in enumerate(rows, 1):
        if len(row) != len(header):
            raise InputError(f"In {name}, row {number} has {len(row)} values, not {len(header)}.")
    return [(str(title), [row[position] for row in rows]) for position, title in enumerate(header)]


def _from_records(records: Sequence[Mapping[str, Any]], name: str) -> list[tuple[str, list[Any]]]:
    flat = [
        dict(_flatten(record)) if dict in map(type, record.values()) else record
        for record in records
    ]
    keys = dict.fromkeys(key for record in flat for key in record)
    check_columns(len(keys), name)
    check_memory(24 * len(keys) * len(flat), f"Reading {name}", "Give its records the same keys.")
    return [(key, [record.get(key) for record in flat]) for key in keys]


def _flatten(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _from_nested(
    document: Mapping[str, Mapping[str, Any]], name: str
) -> list[tuple[str, list[Any]]]:
    """Column -> row -> value, as pandas writes; the other way round if that mixes types."""
    inner = list(dict.fromkeys(key for part in document.values() for key in part))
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


def _index(keys: list[Any]) -> list[tuple[str, list[Any]]]:
    """Row keys as a column, unless they only count."""
    return [] if all(str(key).isdecimal() for key in keys) else [("index", keys)]
