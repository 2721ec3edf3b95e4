"""The output formats, each taking its rows batch by batch."""

import csv
import datetime
import math
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Self

import polars as pl

from eigenlens.errors import InputError
from eigenlens.notes import Note, counted
from eigenlens.table.cells import as_text, columns_with
from eigenlens.table.notation import DIGITS, spell
from eigenlens.table.table import Table
from eigenlens.table.typed import numbers_among_words, with_types

_FORMULA = r"^(?:\s*[-=+@＝]|[\t\r])"
# A signed number, perhaps with a unit, and a lone dash cannot call or refer to anything.
_AMOUNT = rf"[$€£¥]?(?:{DIGITS['.']}|{DIGITS[',']}) ?[\p{{L}}%°$€£¥]*"
_HARMLESS = rf"^ *(?:[-+]+|[-+] ?(?:{_AMOUNT}|(?i:inf|nan))) *$"
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL = 1_048_576, 16_384, 32_767


class Sink(ABC):
    def __init__(self, path: Path) -> None:
        self.path = path

    def __enter__(self) -> Self:
        self._scratch = tempfile.TemporaryDirectory(prefix=".partial-", dir=self.path.parent)
        self.scratch = Path(self._scratch.name)
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        with self._scratch:
            if failure is None:
                self.finish()

    @abstractmethod
    def add(self, frame: pl.DataFrame, table: Table | None = None) -> None:
        """`table` is where the frame's first columns came from, and knows which spell numbers."""

    def finish(self) -> None:  # noqa: B027 (only some formats have anything left to do)
        pass

    def notes(self) -> list[Note]:
        return []


class _Delimited(Sink):
    def __init__(self, path: Path, separator: str) -> None:
        super().__init__(path)
        self._separator = separator
        self._guarded = 0

    def add(self, frame: pl.DataFrame, table: Table | None = None) -> None:
        if self.path.stat().st_size == 0:
            with self.path.open("w", encoding="utf-8", newline="") as header:
                names = self._guard(pl.Series(_header(frame, table)))
                csv.writer(header, delimiter=self._separator, lineterminator="\n").writerow(names)
        columns = list(map(_flat, frame.get_columns()))
        numbers = _read_as_numbers(table)
        texts = [each for each in columns if each.dtype == pl.String and each.name not in numbers]
        risky = columns_with(texts, _like_formula)
        guarded = pl.DataFrame(
            [self._guard(each) if each.name in risky else each for each in columns]
        )
        with self.path.open("ab") as file:
            guarded.write_csv(file, include_header=False, separator=self._separator)

    def _guard(self, column: pl.Series) -> pl.Series:
        risky = _like_formula(column).fill_null(False)
        self._guarded += int(risky.sum())
        return ("'" + column).zip_with(risky, column).alias(column.name)

    def notes(self) -> list[Note]:
        text = (
            f"An apostrophe was put before {counted(self._guarded, 'cell')} that a spreadsheet "
            "would take for a formula. Parquet and XLSX output keep such text as it is."
        )
        return [Note(text)] if self._guarded else []


def _header(frame: pl.DataFrame, table: Table | None) -> list[str]:
    """The input's own names, though they be blank or repeated."""
    written = table.cells.header if table else {}
    return [written.get(name, name) for name in frame.columns]


def _read_as_numbers(table: Table | None) -> set[str]:
    """The columns of a text file that polars parsed whole, and so hold no formula."""
    if table is None or table.cells.kind != "text":
        return set()
    return {name for name, dtype in table.cells.data.schema.items() if dtype.is_float()}


def _like_formula(text: pl.Series) -> pl.Series:
    signed = text.str.contains(_FORMULA)
    return signed & ~text.str.contains(_HARMLESS) if signed.any() else signed


class _Parquet(Sink):
    """Polars cannot append, so batches wait in their own files to be streamed into one."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._parts: list[Path] = []

    def add(self, frame: pl.DataFrame, table: Table | None = None) -> None:
        self._parts.append(self.scratch / f"{len(self._parts)}.parquet")
        columns = with_types(frame, table).get_columns()
        with self._parts[-1].open("wb") as file:
            pl.DataFrame(
                [_flat(each) if each.dtype == pl.Object else each for each in columns]
            ).write_parquet(file)

    def finish(self) -> None:
        if len(self._parts) == 1:
            self._parts[0].chmod(self.path.stat().st_mode)
            self._parts[0].replace(self.path)
        else:
            parts = [pl.scan_parquet(part, glob=False) for part in self._parts]
            whole = pl.concat(parts, how="vertical_relaxed")
            whole.sink_parquet(self.path, row_group_size=32_000)  # larger ones double the memory


class _EveryDigit(float):
    """XlsxWriter prints 16 digits, and a float can need 17."""

    def __format__(self, specification: str) -> str:
        return spell(float(self))


class _Workbook(Sink):
    def __enter__(self) -> Self:
        from xlsxwriter import Workbook

        super().__enter__()
        options = {"constant_memory": True, "tmpdir": self.scratch, "remove_timezone": True}
        self._book = Workbook(self.path, {**options, "use_zip64": True})
        self._sheet = self._book.add_worksheet()
        self._sheet.freeze_panes(1, 0)
        patterns = {
            datetime.date: "yyyy-mm-dd",
            datetime.datetime: "yyyy-mm-dd hh:mm:ss",
            datetime.time: "hh:mm:ss",
        }
        self._dates = {
            kind: self._book.add_format({"num_format": each}) for kind, each in patterns.items()
        }
        self._row = 0
        return self

    def add(self, frame: pl.DataFrame, table: Table | None = None) -> None:
        if max(self._row, 1) + frame.height > _SHEET_ROWS or frame.width > _SHEET_COLUMNS:
            raise InputError(
                f"A sheet holds at most {_SHEET_ROWS - 1:,} rows and {_SHEET_COLUMNS:,} columns. "
                "Write .csv or .parquet instead."
            )
        if self._row == 0:
            self._add_row([name or None for name in _header(frame, table)])
        texts = pl.DataFrame([_flat(each) for each in frame.get_columns()])
        values = with_types(texts, table)
        # A sheet's column with a word among its numbers has no one type, and needs none here.
        values = values.with_columns(numbers_among_words(values, table))
        for cells, spelt in zip(values.iter_rows(), texts.iter_rows(), strict=True):
            self._add_row(
                [text if cell is None else cell for cell, text in zip(cells, spelt, strict=True)]
            )

    def _add_row(self, cells: list[Any]) -> None:
        """Each cell is written by its type, so that no text is taken for a formula or a link."""
        for position, cell in enumerate(cells):
            place, kind = (self._row, position), type(cell)
            if cell is None or cell != cell:
                continue
            if kind is bool:
                self._sheet.write_boolean(*place, cell)
            elif (kind is float and math.isfinite(cell)) or (kind is int and abs(cell) < 10**15):
                self._sheet.write_number(*place, _EveryDigit(cell))
            elif kind in self._dates and getattr(cell, "year", 1900) >= 1900:
                self._sheet.write_datetime(*place, cell, self._dates[kind])
            elif len(text := str(cell)) > _SHEET_CELL:
                raise InputError(
                    f"Row {self._row} has a cell longer than the {_SHEET_CELL:,} characters that "
                    "a sheet allows. Write .csv or .parquet instead."
                )
            elif text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter takes it for XML
                self._sheet.write_rich_string(*place, text[:1], text[1:2], text[2:])
            else:
                self._sheet.write_string(*place, text)
        self._row += 1

    def finish(self) -> None:
        from xlsxwriter.exceptions import FileCreateError

        try:
            self._book.close()
        except FileCreateError as error:
            raise OSError(str(error)) from error


def _flat(column: pl.Series) -> pl.Series:
    """As text, a column of a type that CSV and spreadsheets lack."""
    if isinstance(column.dtype, pl.Categorical | pl.Enum):
        return column.cast(pl.String)
    if column.dtype.is_nested() or isinstance(column.dtype, pl.Object | pl.Binary | pl.Duration):
        return as_text(column.name, column.to_list())
    return column


SINKS: dict[str, Callable[[Path], Sink]] = {
    ".csv": partial(_Delimited, separator=","),
    ".tsv": partial(_Delimited, separator="\t"),
    ".parquet": _Parquet,
    ".xlsx": _Workbook,
}
