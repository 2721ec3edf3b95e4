"""The options that every function and command shares, each defined once."""

# ruff: noqa: RUF009 (`_option` returns a dataclasses.field)

from argparse import BooleanOptionalAction
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from eigenlens.errors import InputError, option, suggest


def _option(default: Any, description: str, **argument: Any) -> Any:
    """A field that carries its own `argparse` description."""
    return field(default=default, metadata={"help": description, **argument})


def _names(description: str, metavar: str = "COLUMN") -> Any:
    return _option((), description, nargs="+", action="extend", metavar=metavar)


@dataclass(frozen=True)
class Reading:
    """How to read a file. What is not given is worked out from the file."""

    sheet: str | None = _option(None, "the workbook's sheet, by name or number", metavar="NAME")
    header_row: int | None = _option(
        None, "the line or row that holds the names, from 1; 0 for none", type=int, metavar="N"
    )
    last_row: int | None = _option(None, "the last line or row to read", type=int, metavar="N")
    sep: str | None = _option(None, "the character between fields", metavar="CHAR")
    decimal: str | None = _option(None, "the decimal mark", choices=(".", ","), metavar="MARK")
    encoding: str | None = _option(None, "the text encoding, such as cp1251", metavar="NAME")
    na: Sequence[str] = _names("further values that mean missing, such as -999", "VALUE")
    keep_codes: bool = _option(
        False, "keep numbers such as -999 that look like marks for missing", action="store_true"
    )
    categories: Sequence[str] = _names("columns that are categories, whatever they hold")
    feet_inches: Sequence[str] = _names("columns written as 6-2, to convert to inches")
    transpose: bool | None = _option(
        None, "the file has a row for each variable", action=BooleanOptionalAction
    )
    pivot: Sequence[str] = _option(
        (), "spread a long table by these two columns", nargs=2, metavar=("NAMES", "VALUES")
    )
    join: Any = _option(
        None, "further columns, matched by row name or position", metavar="FILE", action="append"
    )
    plain: bool = _option(
        False, "take the table as plain rows, whatever kind it looks like", action="store_true"
    )

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """Check keyword arguments. One name may stand where a list of names is expected."""
        known = {each.name: each.metadata for each in fields(cls)}
        checked = {}
        for name, value in given.items():
            if name not in known:
                raise TypeError(f"There is no option {name!r}.{suggest(name, known)}")
            if value is None:
                continue
            choices = known[name].get("choices")
            if "nargs" in known[name]:
                value = tuple(map(str, [value] if isinstance(value, str | int | float) else value))
            elif choices and value not in choices and not isinstance(value, bool):
                allowed = ", ".join(map(repr, choices))
                raise InputError(f"{option(name, value)} is not possible: choose from {allowed}.")
            checked[name] = value
        return cls(**checked)


@dataclass(frozen=True)
class Options(Reading):
    """Which rows and columns to analyse, and how to prepare them."""

    columns: Sequence[str] = _names("analyse these columns (default: every measure)")
    exclude: Sequence[str] = _names("leave these columns out of everything")
    # In Python these three may hold the values themselves, which become columns of the table.
    label: Any = _option(None, "the column that names the rows", metavar="COLUMN")
    color: Any = _option(None, "the column that colours the rows", metavar="COLUMN")
    text: Any = _option(None, "the column of the text that each row stands for", metavar="COLUMN")
    highlight: Sequence[str] = _names("rows to mark in the charts, by their labels", "LABEL")
    target: str | None = _option(None, "a column to predict from components", metavar="COLUMN")
    supplementary: Sequence[str] = _names("columns to relate to the result without shaping it")
    mixed: bool = _option(False, "let categories shape the result (FAMD)", action="store_true")
    where: str | None = _option(None, "keep the rows that meet this SQL condition", metavar="SQL")
    supplementary_rows: str | None = _option(
        None, "rows to place without shaping the result, as a SQL condition", metavar="SQL"
    )
    weights: str | None = _option(None, "the column of row weights", metavar="COLUMN")
    negate: Sequence[str] = _names("columns in which lower is better")
    normalize: str = _option(
        "auto",
        "take out each row's size, before all else",
        choices=("auto", "none", "counts", "total", "clr", "snv", "unit"),
    )
    log: Sequence[str] = _names("columns to take the logarithm of; or all, or auto for long tails")
    changes: bool = _option(
        False, "analyse each row's change from the one before it in time", action="store_true"
    )
    clip: float | None = _option(
        None, "winsorise this share at each end, such as 0.01", type=float, metavar="SHARE"
    )
    scale: bool | str = _option(
        "auto",
        "auto standardises unless the columns share one scale; robust divides by the MAD",
        choices=("auto", "standard", "robust", "none"),
    )
    ddof: int = _option(1, "divide by n-1 (1, as R's prcomp) or n (0)", type=int, choices=(0, 1))
    missing: str = _option(
        "impute", "what to do about empty cells", choices=("impute", "drop", "mean", "error")
    )
    impute_rank: int | None = _option(
        None, "the number of components that fill empty cells", type=int, metavar="N"
    )
    seed: int = _option(0, "the seed of every random choice", type=int, metavar="N")
    threads: int | None = _option(None, "threads to use (default: all)", type=int, metavar="N")
    scheduler: str | None = _option(
        None, "a Dask scheduler whose workers read the files", metavar="ADDRESS"
    )

    def __post_init__(self) -> None:
        if self.scale in ("standard", "none"):
            object.__setattr__(self, "scale", self.scale == "standard")
        if self.clip is not None and not 0 < self.clip < 0.5:
            raise InputError(f"{option('clip', self.clip)} must lie between 0 and 0.5.")
        for name, least in (("threads", 1), ("impute_rank", 1), ("seed", 0), ("header_row", 0)):
            value = getattr(self, name)
            if value is not None and value < least:
                raise InputError(f"{option(name, value)} must be at least {least}.")

    def differences(self, other: "Options") -> set[str]:
        return {
            name for name, value in vars(self).items() if not _same(value, getattr(other, name))
        }


def _same(a: Any, b: Any) -> bool:
    """An option may hold arrays or frames, which `==` would compare cell by cell."""
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(_same, a, b))
    plain = str | int | float | Path
    return a is b or (isinstance(a, plain) and isinstance(b, plain) and a == b)
