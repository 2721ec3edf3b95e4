"""Which rows of a table, or of one batch of it, are analysed, and how they are named."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace

import numpy as np
import polars as pl

from eigenlens.arrays import Array, Indices, Mask
from eigenlens.errors import InputError, option
from eigenlens.notes import Note, Weight, counted, listed
from eigenlens.options import Options
from eigenlens.table.cells import fold
from eigenlens.table.condition import names_in
from eigenlens.table.table import Table

FEWEST_ROWS = 3
_EMPTIEST_ROW = 2 / 3  # of its cells; related columns can still place such a row
_MOST_NAMED = 4


@dataclass(frozen=True)
class RowCounts:
    """What became of the rows. The counts of consecutive batches add up to the table's."""

    height: int = 0
    offered: int = 0  # but for totals, and for rows outside a subset
    matching: int = 0  # of those, the rows that meet `where`
    supplementary: int = 0  # of those, by their condition
    weightless: int = 0
    lost: int = 0  # for their empty cells
    gaps: int = 0  # empty cells of the fitted rows
    first_lost: tuple[tuple[int, str | None], ...] = ()  # position and label

    @property
    def fitted(self) -> int:
        return self.matching - self.supplementary - self.weightless - self.lost

    def __add__(self, later: "RowCounts") -> "RowCounts":
        shifted = tuple((row + self.height, label) for row, label in later.first_lost)
        sums = (getattr(self, each.name) + getattr(later, each.name) for each in fields(self))
        return replace(RowCounts(*sums), first_lost=(self.first_lost + shifted)[:_MOST_NAMED])


@dataclass(frozen=True)
class Rows:
    """Positions in a table, ascending."""

    fitted: Indices
    extra: Indices = field(default_factory=lambda: np.empty(0, int))  # placed, but not fitted
    weights: Array | None = None  # of the fitted rows
    counts: RowCounts = field(default_factory=RowCounts)


def choose_rows(table: Table, options: Options, within: Indices | None = None) -> Rows:
    """By the conditions and the weights, among all rows or those `within`."""
    kept = np.full(table.height, within is None)
    kept[[] if within is None else within] = True
    kept[table.set_aside] = False
    offered = int(kept.sum())
    if options.where:
        kept &= table.where(options.where)
    extra = np.zeros_like(kept)
    if options.supplementary_rows:
        extra = kept & table.where(options.supplementary_rows)
    counts = RowCounts(table.height, offered, int(kept.sum()), int(extra.sum()))
    kept &= ~extra
    if not options.weights:
        return Rows(np.flatnonzero(kept), np.flatnonzero(extra), None, counts)
    weights = table.numbers([name := table.find(options.weights).name])[:, 0]
    if len(bad := np.flatnonzero(kept & ~(weights >= 0))):
        found = "is empty" if np.isnan(weights[bad[0]]) else f"holds {weights[bad[0]]:g}"
        place = table.cells.place(bad[0])
        raise InputError(f"Weights must be zero or positive, but {place} of {name!r} {found}.")
    zero = kept & (weights == 0)
    counts, fitted = replace(counts, weightless=int(zero.sum())), np.flatnonzero(kept & ~zero)
    return Rows(fitted, np.flatnonzero(extra | zero), weights[fitted].astype(np.float64), counts)


def without_emptiest(
    rows: Rows, empty: Mask | None, table: Table, fills: bool, label: str | None = None
) -> Rows:
    """Leave out the rows that cannot be filled. `empty` is (fitted rows, columns)."""
    if empty is None:
        return rows
    lost = empty.mean(axis=1) > (_EMPTIEST_ROW if fills else 0)
    first = rows.fitted[lost][:_MOST_NAMED]
    counts = replace(
        rows.counts,
        lost=int(lost.sum()),
        gaps=int(empty[~lost].sum()),
        first_lost=tuple(zip(first.tolist(), labels_of(table, label, first), strict=True)),
    )
    weights = None if rows.weights is None else rows.weights[~lost]
    return Rows(rows.fitted[~lost], rows.extra, weights, counts)


def need_rows(counts: RowCounts, table: Table, options: Options) -> None:
    """Refuse too few rows, naming the choice that left them."""
    filling = f" {option('missing', 'impute')} would fill the empty cells."
    chosen = counts.matching - counts.supplementary
    is_subset = counts.offered < table.height - len(table.set_aside)
    for count, cause in (
        (counts.offered, "The subset has" if is_subset else f"{table.name} has"),
        (counts.matching, f"The condition {options.where} leaves"),
        (chosen, f"{option('supplementary_rows')} leaves"),
        (chosen - counts.weightless, f"The weights in {options.weights!r} leave"),
        (counts.fitted, "Leaving out rows with empty cells leaves"),
    ):
        if count < FEWEST_ROWS:
            raise InputError(
                f"{cause} {counted(count, 'row')}, and an analysis needs at least {FEWEST_ROWS}."
                + filling * (counts.lost > 0 and options.missing == "drop")
            )


def row_notes(counts: RowCounts, table: Table, options: Options) -> Iterator[Note]:
    def on_condition(template: str, condition: str) -> Note:
        named = names_in(condition, (each.name for each in table.columns))
        nameless = template.format("that meet the command's condition")
        text = template.format(f"where {condition}")
        return Note(text, Weight.MATTERS, columns=tuple(named), nameless=nameless)

    if options.where:
        text = f"Only the rows {{}} are used: {counts.matching:,} of {counts.height:,}."
        yield on_condition(text, options.where)
    if options.supplementary_rows:
        text = f"Placed without shaping the result: {counted(counts.supplementary, 'row')} {{}}."
        yield on_condition(text, options.supplementary_rows)
    if options.weights:
        yield Note(f"Rows are weighted by {table.find(options.weights).name}.", Weight.MATTERS)
    if counts.lost:
        rows, labels = zip(*counts.first_lost, strict=True)
        names = row_names(labels, np.array(rows) + 1)
        names += [f"{counts.lost - len(rows):,} more"] * (counts.lost > len(rows))
        why = "for empty cells" if options.missing == "drop" else "as mostly empty"
        text = f"Left out {why}: {counts.lost:,} of {counts.fitted + counts.lost:,} rows"
        yield Note(f"{text} ({listed(names)}).", Weight.MATTERS)


def labels_of(table: Table, label: str | None, rows: Indices) -> list[str | None]:
    return table.text(label).gather(rows).to_list() if label else [None] * len(rows)


def row_names(labels: Iterable[str | None], numbers: Indices) -> list[str]:
    """Rows as a person would name them: by label, else by their number."""
    return [name or f"row {number:,}" for number, name in zip(numbers, labels, strict=True)]


def row_number(name: str | int) -> int | None:
    """The number in 12, "1,200" or "row 12"."""
    digits = fold(str(name)).removeprefix("row ").replace(",", "")
    return int(digits) if digits.isdecimal() else None


def labelled(table: Table, label: str | None, names: Sequence[str | int]) -> Mask:
    """Which rows have one of these labels, but for letter case and spaces."""
    texts = [name for name in names if isinstance(name, str)]
    if label is None or not texts:
        return np.zeros(table.height, dtype=bool)
    wanted = _folded(pl.Series(texts)).implode()
    return _folded(table.text(label)).is_in(wanted).fill_null(False).to_numpy()


def _folded(texts: pl.Series) -> pl.Series:
    """As `fold`, for millions at once. In capitals, ß meets ss."""
    texts = texts.str.normalize("NFKC").str.to_uppercase()
    return texts.str.replace_all(r"\s+", " ").str.strip_chars()
