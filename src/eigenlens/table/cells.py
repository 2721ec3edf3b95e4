"""What every format is read into: named columns of cells whose meaning is still open."""

import json
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
import polars as pl

from eigenlens.arrays import Indices
from eigenlens.errors import InputError, suggest
from eigenlens.notes import Note, listed

Matrix: TypeAlias = Any  # a two-dimensional NumPy array of floats, or a SciPy CSR matrix


@dataclass(frozen=True, eq=False)
class Cells:
    name: str  # of the source, for messages
    names: Sequence[str]
    data: pl.DataFrame | Matrix
    kind: Literal["text", "sheet", "frame", "array"] = "frame"
    lines: Indices | None = None  # each row's place in the source, from 1
    notes: Sequence[Note] = ()
    separator: str | None = None
    stored_numbers: frozenset[str] = frozenset()  # text columns that we spelt from true numbers
    verbatim: Callable[[], pl.DataFrame] | None = None  # the text that `data` holds as numbers
    partial: bool = False  # one batch of a larger table
    path: Path | None = None
    origin: Any = None

    @property
    def height(self) -> int:
        return int(self.data.shape[0])

    def place(self, row: int) -> str:
        """'line 21' of a text file, 'row 20' of anything else."""
        if self.lines is None:
            return f"row {row + 1}"
        return f"{'line' if self.kind == 'text' else 'row'} {self.lines[row]}"

    def original(self) -> pl.DataFrame:
        if self.verbatim:
            return self.verbatim()
        if isinstance(self.data, pl.DataFrame):
            return self.data
        dense = self.data if isinstance(self.data, np.ndarray) else self.data.toarray()
        return pl.DataFrame(dense, schema=list(self.names), orient="row", nan_to_null=True)


def fold(text: str) -> str:
    """The same for texts that differ only in letter case, stray spaces or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def match_name(name: str, known: Iterable[str], complaint: str) -> str:
    """The known name that the user means by `name`."""
    known = list(known)
    if name in known:
        return name
    matches = [candidate for candidate in known if fold(candidate) == fold(name)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f"{name!r} could be {' or '.join(map(repr, matches))}. Spell it exactly.")
    hint = suggest(name, known) or f" It has {listed([quoted(each) for each in known], 10)}."
    raise InputError(f"{complaint} {name!r}.{hint}")


def quoted(text: str, most: int = 40) -> str:
    """A user's text, short enough for a message."""
    return repr(text if len(text) <= most else text[: most - 1] + "…")


def as_text(name: str, values: Iterable[Any]) -> pl.Series:
    """Any Python objects as a column of text, lists and mappings as JSON."""

    def text(value: Any) -> str:
        nested = isinstance(value, list | dict)
        return json.dumps(value, default=str, ensure_ascii=False) if nested else str(value)

    return pl.Series(name, [None if value is None else text(value) for value in values], pl.String)


def _free_name(name: str, taken: set[str], number: int = 2) -> str:
    """The first of name_2, name_3... that is not taken."""
    while f"{name}_{number}" in taken:
        number += 1
    return f"{name}_{number}"


def distinct_names(written: Sequence[str]) -> tuple[list[str], list[Note]]:
    """A name of its own for every column: column_3 for a blank, x_2 for a second x."""
    taken = set(written)
    if len(taken) == len(written) and "" not in taken:
        return list(written), []
    names, renamed, seen = [], [], dict[str, int]()
    for position, given in enumerate(written, 1):
        name = given or f"column_{position}"
        seen[given] = seen.get(given, 0) + 1
        repeated = bool(given) and seen[given] > 1
        if repeated or (not given and name in taken):
            name = _free_name(name, taken, seen[given] if repeated else 2)
        if repeated:
            renamed.append(name)
        taken.add(name)
        names.append(name)
    return names, [Note(f"Repeated names were numbered: {listed(renamed)}.")] if renamed else []
