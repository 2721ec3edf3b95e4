"""The output formats, each taking its rows batch by batch."""

import codecs
import csv
import datetime
import io
import json
import math
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self

import polars as pl

from eigenlens.errors import InputError
from eigenlens.notes import Note, counted
from eigenlens.table.cells import ABOVE_HEADER, as_text, columns_with, holds_objects
from eigenlens.table.parsing.notation import DIGITS, clock, spell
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
        self._begun = False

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

    def _in_order(self, frame: pl.DataFrame, table: Table | None) -> Iterator[list[str] | slice]:
        """What to write: runs of the frame's rows, among rows of text such as the header."""
        written, captions = (table.cells.header, table.cells.captions) if table else ({}, ())
        texts = [(at, [cells.get(name, "") for name in frame.columns]) for at, cells in captions]
        if self._begun:
            texts = [(at, row) for at, row in texts if at > 0]
        else:
            yield from (row for at, row in texts if at == ABOVE_HEADER)
            # The input's own names, though they be blank or repeated.
            yield [written.get(name, name) for name in frame.columns]
        self._begun, start = True, 0
        for at, row in texts:
            if at != ABOVE_HEADER:
                yield slice(start, start := at)
                yield row
        yield slice(start, None)


class _Delimited(Sink):
    def __init__(self, path: Path, separator: str) -> None:
        super().__init__(path)
        self._separator = separator
        self._guarded = 0
        self._decimal = "."

    def _follow(self, table: Table) -> None:
        """Write as the input was written, so that the output opens where that did."""
        cells = table.cells
        if any(form.decimal == "," for form in table.decisions.forms.values()):
            self._decimal = ","
        if self._separator == "," and (own := cells.separator) and own.isascii():
            if not own.isspace() or ".csv" in cells.name.lower():
                self._separator = own
            elif self._decimal == ",":
                self._separator = ";"
        if cells.bom:
            self.path.write_bytes(codecs.BOM_UTF8)

    def add(self, frame: pl.DataFrame, table: Table | None = None) -> None:
        if table and table.cells.kind == "text" and not self._begun:
            self._follow(table)
        columns = list(map(_flat, frame.get_columns()))
        numbers = _read_as_numbers(table)
        texts = [each for each in columns if each.dtype == pl.String and each.name not in numbers]
        risky = columns_with(texts, _like_formula)
        guarded = pl.DataFrame(
            [self._guard(each) if each.name in risky else each for each in columns]
        )
        with self.path.open("ab") as file:
            for part in self._in_order(frame, table):
                if isinstance(part, slice):
                    guarded[part].write_csv(
                        file,
                        include_header=False,
                        separator=self._separator,
                        decimal_comma=self._decimal == ",",
                    )
                else:
                    line = io.StringIO()
                    writer = csv.writer(line, delimiter=self._separator, lineterminator="\n")
                    writer.writerow(self._guard(pl.Series(part)))
                    file.write(line.getvalue().encode())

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


def _read_as_numbers(table: Table | None) -> set[str]:
    """The columns that were read straight into floats, and so hold no formula."""
    if table is None or table.cells.kind not in ("text", "sheet"):
        return set()
    return {name for name, dtype in table.cells.data.schema.items() if dtype.is_float()}


def _like_formula(text: pl.Series) -> pl.Series:
    signed = text.str.contains(_FORMULA)
    return signed & ~text.str.contains(_HARMLESS) if signed.any() else signed


@contextmanager
def _as_os_error() -> Iterator[None]:
    """Polars wraps a full disk in an error of its own."""
    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise OSError(str(error).splitlines()[0].rpartition(": ")[2]) from error


class _Parquet(Sink):
    """Polars cannot append, so batches wait in their own files to be streamed into one."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._parts: list[Path] = []
        self._captions: list[dict[str, str]] = []

    def add(self, frame: pl.DataFrame, table: Table | None = None) -> None:
        captions = (dict(each.cells) for each in (table.cells.captions if table else ()))
        self._captions += [each for each in captions if each not in self._captions]
        self._parts.append(self.scratch / f"{len(self._parts)}.parquet")
        typed = with_types(frame, table)
        typed = pl.DataFrame([_flat(each) if each.dtype == pl.Object else each for each in typed])
        with _as_os_error(), self._parts[-1].open("wb") as file:
            typed.write_parquet(file, metadata=self._metadata())

    def _metadata(self) -> dict[str, str] | None:
        return {"captions": json.dumps(self._captions)} if self._captions else None

    def finish(self) -> None:
        if len(self._parts) == 1:
            self._parts[0].chmod(self.path.stat().st_mode)
            self._parts[0].replace(self.path)
        else:
            parts = [pl.scan_parquet(part, glob=False) for part in self._parts]
            whole = pl.concat(parts, how="vertical_relaxed")
            # Larger row groups double the memory.
            with _as_os_error():
                whole.sink_parquet(self.path, row_group_size=32_000, metadata=self._metadata())

    def notes(self) -> list[Note]:
        text = (
            "Parquet has no place for units or headings among its rows, so they are in the "
            "file's metadata, under 'captions'."
        )
        return [Note(text)] if self._captions else []


class _EveryDigit(float):
    """XlsxWriter prints 16 digits, and a float can need 17."""

    def __format__(self, specification: str) -> str:
        return spell(float(self))


class _Workbook(Sink):
    def __enter__(self) -> Self:
        from xlsxwriter import Workbook

        super().__enter__()
        options = {"constant_memory": True, "tmpdir": self.scratch, "use_zip64": True}
        self._book = Workbook(self.path, options)
        self._sheet = self._book.add_worksheet()
        self._sheet.freeze_panes(1, 0)
        patterns = {
            datetime.date: "yyyy-mm-dd",
            datetime.datetime: "yyyy-mm-dd hh:mm:ss",
            datetime.time: "hh:mm:ss",
            datetime.timedelta: "[h]:mm:ss",
        }
        self._dates = {
            kind: self._book.add_format({"num_format": each}) for kind, each in patterns.items()
        }
        self._row = 0
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        if failure:  # Windows cannot remove the file of rows while it is open
            self._sheet.row_data_fh.close()
        super().__exit__(failure, *details)

    def add(self, frame: pl.DataFrame, table: Table | None = None) -> None:
        parts = list(self._in_order(frame, table))
        height = self._row + frame.height + sum(isinstance(part, list) for part in parts)
        if height > _SHEET_ROWS or frame.width > _SHEET_COLUMNS:
            raise InputError(
                f"A sheet holds at most {_SHEET_ROWS - 1:,} rows and {_SHEET_COLUMNS:,} columns. "
                "Write .csv or .parquet instead."
            )
        texts = pl.DataFrame([_flat(each) for each in frame.get_columns()])
        values = with_types(frame, table)
        values = pl.DataFrame(list(map(_for_sheet, values)))
        texts = texts.with_columns(
            (pl.selectors.temporal() | pl.selectors.decimal()).cast(pl.String)
        )
        # A sheet's column with a word among its numbers has no one type, and needs none here.
        values = values.with_columns(numbers_among_words(values, table))
        for part in parts:
            if isinstance(part, list):
                self._add_row([cell or None for cell in part])
                continue
            for cells, spelt in zip(values[part].iter_rows(), texts[part].iter_rows(), strict=True):
                pairs = zip(cells, spelt, strict=True)
                self._add_row([text if cell is None else cell for cell, text in pairs])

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
            elif kind in self._dates:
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
    if column.dtype == pl.Duration:
        return as_text(column.name, [each if each is None else clock(each) for each in column])
    if isinstance(column.dtype, pl.List | pl.Array) and column.dtype.inner.is_numeric():
        items = column.cast(pl.List(pl.String)).list.eval(pl.element().fill_null("null"))
        return ("[" + items.list.join(", ") + "]").alias(column.name)
    return as_text(column.name, column.to_list()) if holds_objects(column) else column


def _for_sheet(column: pl.Series) -> pl.Series:
    """Null where a sheet has no such value, and so must be given the text."""
    dtype = column.dtype
    if isinstance(dtype, pl.Decimal):
        text = column.cast(pl.String)
        digits = text.str.replace_all(r"\D", "").str.strip_chars("0").str.len_bytes()
        return text.cast(pl.Float64).set((digits > 15).fill_null(False), None)
    if not dtype.is_temporal():
        return _flat(column)
    if isinstance(dtype, pl.Duration):
        held = (column.cast(pl.Int64) >= 0) & (column.dt.total_microseconds() % 1000 == 0)
    else:
        held = pl.repeat(not getattr(dtype, "time_zone", None), len(column), eager=True)
        if dtype != pl.Time:
            held &= column.dt.year().is_between(1900, 9999)
        if dtype != pl.Date:
            held &= column.dt.nanosecond() % 1_000_000 == 0  # Excel keeps milliseconds
    return column.to_frame().select(pl.when(held).then(pl.first())).to_series()


SINKS: dict[str, Callable[[Path], Sink]] = {
    ".csv": partial(_Delimited, separator=","),
    ".tsv": partial(_Delimited, separator="\t"),
    ".parquet": _Parquet,
    ".xlsx": _Workbook,
}
