"""How a chart draws rows: the colourings, and the sample."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from eigenlens.arrays import Array, Indices, sample_rows
from eigenlens.charts.marks import Points
from eigenlens.charts.palette import GROUP_COLOURS, QUIET, SYMBOLS, group_colours
from eigenlens.charts.text import sentences
from eigenlens.notes import counted

MOST_GROUPS = 2 * len(GROUP_COLOURS)  # that two shapes help to tell apart, and an image names
_MOST_COLOURS = 200
_FIRST_FOUND_COLOUR = 4  # so that cluster 1 is not taken for the table's first group
_MOST_IN_EVERY_PANEL = 120_000  # of a page; each panel of more rows would add megabytes
_FEWEST_OF_A_GROUP = 30
_FAR_SHARE = 0.002  # at each end of an axis
_WORTH_A_CLOSE_UP = 0.55  # of the whole frame, at most


@dataclass(frozen=True)
class Level:
    name: str
    colour: str
    symbol: str
    pooled: bool = False  # holds the leftovers, so it has no ellipse or name on a map


@dataclass(frozen=True, eq=False)
class Groups:
    """A colour for each category."""

    name: str
    levels: Sequence[Level]
    codes: Indices  # (n,) positions in levels

    @classmethod
    def of(
        cls, name: str, names: Sequence[str], codes: Indices, *, found: bool = False
    ) -> "Groups":
        """`codes` are positions in `names`, or -1 for missing. The smallest of many go grey.

        Groups that were `found` keep their order, so that a new name changes no colour.
        """
        sizes = np.bincount(codes + 1, minlength=len(names) + 1)[1:]
        present = [int(each) for each in np.argsort(-sizes, kind="stable") if sizes[each]]
        kept, first_colour = sorted(present[:_MOST_COLOURS]), _FIRST_FOUND_COLOUR * found
        kept = kept if found else sorted(kept, key=lambda each: _natural_order(names[each]))
        colours, shapes = group_colours(len(kept)), len(kept) <= MOST_GROUPS
        levels = [
            Level(
                names[each],
                colours[(slot + first_colour) % len(colours)],
                SYMBOLS[slot // len(GROUP_COLOURS) * shapes],
            )
            for slot, each in enumerate(kept)
        ]
        recoded = np.full(len(names) + 1, len(levels))
        recoded[kept] = np.arange(len(kept))
        if others := len(present) - len(kept):
            levels.append(Level(f"{others:,} smaller groups", QUIET, SYMBOLS[0], pooled=True))
        if (codes < 0).any():
            recoded[-1] = len(levels)
            levels.append(Level("(missing)", QUIET, "x", pooled=True))
        return cls(name, levels, recoded[codes])

    def shaped(self) -> "Groups":
        """The same groups, each with a marker shape of its own."""
        pairs = zip(self.levels, SYMBOLS, strict=False)
        return replace(self, levels=[replace(level, symbol=symbol) for level, symbol in pairs])

    def members(self) -> Iterator[tuple[Level, Indices]]:
        """Each true group, with its rows."""
        for code, level in enumerate(self.levels):
            if not level.pooled:
                yield level, np.flatnonzero(self.codes == code)


@dataclass(frozen=True, eq=False)
class Gradient:
    """A colour for each number."""

    name: str
    values: Array  # (n,), NaN for missing
    limits: tuple[float, float]

    @classmethod
    def of(cls, name: str, values: Array) -> "Gradient":
        """Spans the middle 98% of the values, or a few far ones would leave the rest alike."""
        known = values[np.isfinite(values)]
        if not known.size:
            return cls(name, values, (0.0, 1.0))
        low, high = np.quantile(known, [0.01, 0.99], method="nearest")
        if low == high:
            low, high = known.min(), known.max()
        return cls(name, values, (float(low), float(high)))


@dataclass(frozen=True, eq=False)
class RowStyle:
    """Which rows a chart draws, and their colours, shapes and names."""

    count: int  # of all rows
    shown: Indices  # ascending
    names: Callable[[Indices], list[str]]
    named: bool  # the names come from a column, and are not just row numbers
    highlighted: Indices
    outliers: Callable[[], Indices]  # the worst first; sought only if a sample must keep them
    colouring: Groups | Gradient | None = None
    shaping: Groups | None = None
    seed: int = 0
    far: int = 0  # rows left outside a close-up
    complete: bool = True  # `shown` has every row that a sample should keep
    interactive: bool = False  # for a page, which draws many dots quickly and selects among them
    with_far: Indices | None = None  # `shown` and the far rows, which a page pins to the edge

    def at_most(self, most: int, others: Sequence[Groups] = ()) -> "RowStyle":
        """A random sample that keeps highlighted rows, outliers and some of every group."""
        if len(self.shown) <= max(most, _MOST_IN_EVERY_PANEL * self.interactive):
            return self
        kept = [self.highlighted, self.outliers()[: most // 10]]
        for groups in (self.colouring, self.shaping, *others):
            if not isinstance(groups, Groups):
                continue
            codes = groups.codes[self.shown].astype(np.int16)
            for code in range(len(groups.levels)):
                rows = self.shown[np.flatnonzero(codes == code)]
                kept.append(rows[sample_rows(len(rows), min(_FEWEST_OF_A_GROUP, most // 40), 0)])
        needed = self.shown[np.isin(self.shown, np.concatenate(kept))]
        rest = np.setdiff1d(self.shown, needed, assume_unique=True)
        drawn = rest[sample_rows(len(rest), max(most - len(needed), 0), self.seed)]
        return replace(self, shown=np.union1d(needed, drawn), with_far=None)

    def close_up(self, places: Array) -> "RowStyle":
        """Without the few far rows, if they would shrink all the others to a blot."""
        if len(self.shown) * _FAR_SHARE < 1:
            return self
        own = by_axis(places, self.shown)
        some = own[:, :: 1 + len(self.shown) // 100_000]
        low, high = np.quantile(some, [_FAR_SHARE, 1 - _FAR_SHARE], axis=1, keepdims=True)
        room = 0.2 * (high - low).max()
        if np.ptp(own, axis=1).max() <= (high - low).max() / _WORTH_A_CLOSE_UP:
            return self
        near = ((low - room <= own) & (own <= high + room)).all(axis=0)
        near |= np.isin(self.shown, self.highlighted)
        if (
            np.ptp(own.compress(near, axis=1), axis=1).max()
            > _WORTH_A_CLOSE_UP * np.ptp(own, axis=1).max()
        ):
            return self
        with_far = self.shown if self.interactive else None
        return replace(self, shown=self.shown[near], far=int((~near).sum()), with_far=with_far)

    @property
    def note(self) -> str:
        close_up = f"This close-up leaves out {counted(self.far, 'far row')}."
        if self.with_far is not None:
            close_up = "This is a close-up. Boxes at its edge hold rows that lie farther out."
        if len(self.shown) + self.far == self.count:
            return close_up if self.far else ""
        keeps = ", which keeps highlighted rows, the worst outliers and small groups"
        keeps *= self.complete and not self.far
        return sentences(
            f"A random {len(self.shown):,} of {self.count:,} rows{keeps}.",
            "A loop selects only among them." if self.interactive else "",
            close_up if self.far else "",
        )

    def including(self, rows: Indices) -> "RowStyle":
        lacking = np.setdiff1d(rows, self.shown, assume_unique=True)
        return replace(self, shown=np.sort(np.concatenate([self.shown, lacking])))

    def within(self, rows: Indices) -> "RowStyle":
        """For a method that placed only these rows."""
        if len(rows) == self.count:
            return self
        shown, highlighted = (each[np.isin(each, rows)] for each in (self.shown, self.highlighted))
        return replace(self, shown=shown, highlighted=highlighted, complete=False)

    def corners(self, places: Array) -> Array:
        """(2, axes): the least and the greatest of the shown rows' places."""
        own = by_axis(places, self.shown)
        return np.array([np.nanmin(own, axis=1), np.nanmax(own, axis=1)])

    def points(self, places: Array, small: bool = False) -> Points:
        """The shown rows, from the places of all rows."""
        rows = self.shown if self.with_far is None else self.with_far
        return Points(places if len(rows) == len(places) else places[rows], rows, small)


def by_axis(places: Array, rows: Indices) -> Array:
    """Those ascending rows as (axes, rows), which NumPy reduces far quicker. Not to be changed."""
    if len(rows) == len(places):
        return np.ascontiguousarray(places.T)
    return np.array([axis[rows] for axis in places.T])


def _natural_order(name: str) -> list[str | int]:
    """A key that puts 'item 2' before 'item 10'."""
    parts = re.split(r"(\d{1,18})", name.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]
