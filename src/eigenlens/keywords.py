"""The shared options as keyword arguments, for editors and type checkers.

`options.py` describes each of them, and a test keeps the two in step.
"""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, TypedDict

Names: TypeAlias = str | Sequence[str] | None


class ReadingKeywords(TypedDict, total=False):
    sheet: str | int | None
    header_row: int | None
    last_row: int | None
    sep: str | None
    decimal: Literal[".", ","] | None
    encoding: str | None
    na: str | float | Sequence[str | float] | None
    keep_codes: bool
    feet_inches: Names
    categories: Names
    transpose: bool | None
    pivot: Sequence[str] | None
    join: Any
    plain: bool


class SharedKeywords(ReadingKeywords, total=False):
    columns: Names
    exclude: Names
    label: Any
    color: Any
    text: Any
    highlight: str | int | Sequence[str | int] | None
    target: str | None
    supplementary: Names
    mixed: bool
    where: str | None
    supplementary_rows: str | None
    weights: str | None
    negate: Names
    normalize: Literal["auto", "none", "counts", "total", "clr", "snv", "unit"]
    log: Names
    changes: bool
    clip: float | None
    scale: bool | Literal["auto", "standard", "robust", "none"]
    ddof: Literal[0, 1]
    missing: Literal["impute", "drop", "mean", "error"]
    impute_rank: int | None
    seed: int
    threads: int | None
    scheduler: str | None
