"""What every format is read into: named columns of cells whose meaning is still open."""

import json
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from eigenlens.arrays import Indices, is_sparse
from eigenlens.errors import InputError, suggest
from eigenlens.limits import check_memory
from eigenlens.notes import Note, Weight, counted, listed
from eigenlens.parallel import chunks

ABOVE_HEADER = -1
_STACK_CELLS = 2_000_000

Role: TypeAlias = Literal["measure", "supplementary", "category", "label", "unused"]
Matrix: TypeAlias = Any  # a two-dimensional NumPy array of floats, or a SciPy CSR matrix


class Caption(NamedTuple):
    """A row that describes the data, such as units or a section's heading. Only outputs have it."""

    before: int  # the row of data that follows it, or ABOVE_HEADER
    cells: Mapping[str, str]  # by column


@dataclass(frozen=True, eq=False)
class Block:
    """Measures that come as one matrix beside a frame: a column of vectors, or AnnData's X."""

    name: str
    names: Sequence[str]
    data: Matrix
    shape: tuple[int, ...] = ()  # of a row's vector or image; empty if its columns have own names
    source: Any = None  # the AnnData that it is the X of


@dataclass(frozen=True, eq=False)
class RawCells:
    name: str  # of the source, for messages
    names: Sequence[str]
    data: pl.DataFrame | Matrix
    kind: Literal["text", "sheet", "frame", "array"] = "frame"
    lines: Indices | None = None  # each row's place in the source, from 1
    notes: Sequence[Note] = ()
    separator: str | None = None
    bom: bool = False  # as UTF-8, it needs a byte-order mark to open where the source did
    stored_numbers: frozenset[str] = frozenset()  # text columns that we spelt from true numbers
    verbatim: Callable[[], pl.DataFrame] | None = None  # the cells, where `data` has floats
    partial: bool = False  # one batch of a larger table
    path: Path | None = None
    origin: Any = None
    header: Mapping[str, str] = field(default_factory=dict)  # each name as the source wrote it
    gap_mark: str | None = None  # what the gaps among the numbers of `data` were written as
    decimal: str | None = None  # and their decimal mark
    captions: Sequence[Caption] = ()
    files: Sequence[tuple[int, Path]] = ()  # of batches and joined files, each with its first row
    declared: Mapping[str, Role] = field(default_factory=dict)  # by the file, for some columns
    block: Block | None = None  # outputs have only `data`
    image_shape: tuple[int, ...] | None = None  # (height, width), or (height, width, channels)

    @property
    def height(self) -> int:
        return int(self.data.shape[0])

    @property
    def paths(self) -> list[Path]:
        """The files that the cells came from."""
        return list(filter(None, dict.fromkeys([self.path, *(path for _, path in self.files)])))

    def place(self, row: int) -> str:
        """'line 21' of a text file, 'row 20' of anything else, and of which among several."""
        if self.lines is None:
            return f"row {row + 1}"
        place = f"{'line' if self.kind == 'text' else 'row'} {self.lines[row]}"
        if len(paths := {path for _, path in self.files}) < 2:
            return place
        path = next(path for start, path in reversed(self.files) if start <= row)
        is_shared = sum(each.name == path.name for each in paths) > 1
        return f"{place} of {Path(*path.parts[-2:]) if is_shared else path.name}"

    def original(self) -> pl.DataFrame:
        if self.verbatim:
            return self.verbatim()
        if isinstance(self.data, pl.DataFrame):
            return self.data
        check_memory(
            8 * self.height * len(self.names),
            f"Writing every cell of {self.name}",
            "Write only the results.",
        )
        array = self.data.toarray() if is_sparse(self.data) else self.data
        return pl.DataFrame(array, schema=list(self.names), orient="row", nan_to_null=True)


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


def note_on(
    columns: Sequence[str], text: str, weight: Weight = Weight.DETAIL, advice: str = ""
) -> Note:
    """A note that names these columns. If it is on one, it is dropped when that is not used."""
    only = columns[0] if len(columns) == 1 else None
    return Note(text, weight, only, advice=advice, columns=tuple(columns))


def note_listing(
    columns: Sequence[str], template: str, weight: Weight = Weight.DETAIL, advice: str = ""
) -> Note:
    """As `note_on`, with {} for the names. A report that may not name them gives their number."""
    note = note_on(columns, template.format(listed(columns)), weight, advice)
    return replace(note, nameless=template.format(counted(len(columns), "column")))


def holds_objects(column: pl.Series) -> bool:
    return column.dtype.is_nested() or isinstance(column.dtype, pl.Object | pl.Binary)


def as_text(name: str, values: Iterable[Any]) -> pl.Series:
    """Any Python objects as a column of text, lists and mappings as JSON."""

    def text(value: Any) -> str:
        nested = isinstance(value, list | dict)
        return json.dumps(value, default=str, ensure_ascii=False) if nested else str(value)

    return pl.Series(name, [None if value is None else text(value) for value in values], pl.String)


def as_string(column: pl.Series) -> pl.Series:
    """Cast to text, with 7 rather than 7.0 for a whole float."""
    text = column.cast(pl.String)
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text


def stacks(columns: Sequence[pl.Series]) -> Iterator[tuple[Sequence[pl.Series], pl.Series]]:
    """Columns of one length and type end to end, since a call for each makes wide tables slow."""
    height = len(columns[0]) if columns else 0
    for part in chunks(len(columns) if height else 0, _STACK_CELLS // (height + 1) + 1):
        yield columns[part], pl.concat(columns[part], rechunk=True)


def columns_with(columns: Sequence[pl.Series], test: Callable[[pl.Series], pl.Series]) -> set[str]:
    """The names of the columns in which some cell passes the test."""
    names = set()
    for group, stack in stacks(columns):
        passed = test(stack).fill_null(False).to_numpy().reshape(len(group), -1).any(axis=1)
        names |= {group[position].name for position in np.flatnonzero(passed).tolist()}
    return names


def free_name(name: str, taken: set[str], number: int) -> str:
    """The first name_N, from this number on, that is not taken."""
    while f"{name}_{number}" in taken:
        number += 1
    return f"{name}_{number}"


def distinct_names(written: Sequence[str]) -> tuple[list[str], list[Note]]:
    """A name of its own for every column: column_3 for a blank, x_2 for a second x."""
    names = [_usable(name, position) for position, name in enumerate(written, 1)]
    taken, seen = set(names), Counter[str]()
    if len(taken) < len(names):
        for position, name in enumerate(names):
            seen[name] += 1
            if seen[name] > 1:
                names[position] = free_name(name, taken, seen[name])
                taken.add(names[position])
    changed = [name for name, given in zip(names, written, strict=True) if given and name != given]
    if not changed:
        return names, []
    text = f"Columns were renamed to tell them apart: {listed(changed)}."
    return names, [Note(text, columns=tuple(changed))]


def _usable(name: str, position: int) -> str:
    if name == "*" or (name.startswith("^") and name.endswith("$")):  # patterns, to polars
        return f"[{name}]"
    return name or f"column_{position}"
