"""A chart is panels of marks on axes, and says nothing of who paints it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from eigenlens.arrays import Array
from eigenlens.charts.marks import Area, Bars, Cells, Line, Mark, Points
from eigenlens.charts.row_style import RowStyle
from eigenlens.charts.text import short_names

NAME_HEIGHT = 21  # pixels for each name on a vertical axis


@dataclass(frozen=True)
class Axis:
    title: str
    limits: tuple[float, float]  # the first is at the left or the bottom
    ticks: Sequence[tuple[float, str]] | None = None  # None leaves them to the painter
    percent: bool = False
    grid: bool = True
    shared: bool = False  # with the panel on its left, so its names need not be repeated

    @classmethod
    def over(cls, title: str, values: ArrayLike) -> "Axis":
        """An axis with a little room around the values, but none below a floor of zero."""
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        room = 0.06 * (high - low) or 1.0
        return cls(title, (low - room if low else 0.0, high + room))

    @classmethod
    def named(cls, names: Sequence[str], title: str = "", downward: bool = False) -> "Axis":
        """An axis with a name at each of 0, 1, 2..."""
        limits = (-0.5, len(names) - 0.5)
        ticks = [(float(place), name) for place, name in enumerate(short_names(names))]
        return cls(title, limits[::-1] if downward else limits, ticks, grid=False)

    @classmethod
    def logarithmic(cls, title: str, limits: tuple[float, float]) -> "Axis":
        """An axis for base-10 logarithms, marked with the numbers that they stand for."""
        steps = (1, 2, 5) if limits[1] - limits[0] < 2.5 else (1,)
        powers = range(
            math.floor(limits[0]), math.ceil(limits[1]), 1 + int(limits[1] - limits[0]) // 7
        )
        numbers = (step * 10.0**power for power in powers for step in steps)
        ticks = [(math.log10(each), f"{each:,.9g}") for each in numbers]
        return cls(title, limits, [tick for tick in ticks if limits[0] <= tick[0] <= limits[1]])

    @property
    def of_names(self) -> bool:
        return bool(self.ticks) and not self.grid

    @property
    def span(self) -> float:
        return abs(self.limits[1] - self.limits[0])


@dataclass(frozen=True)
class Panel:
    marks: Sequence[Mark]
    x: Axis
    y: Axis
    z: Axis | None = None
    title: str = ""
    equal: bool = False  # a unit is as long on every axis
    turned: float = 0.0  # radians by which the marks were turned from where they started
    azimuth: float = -55.0  # degrees round the z axis from which a 3-D panel is first seen
    aspect: float = 0.5  # height over width, unless the axes settle it

    @property
    def proportions(self) -> tuple[float, float]:
        """(ratio, least): the plotting area is max(ratio * width, least) pixels high."""
        if self.z:
            return 0.75, 300
        if self.equal:
            return self.y.span / self.x.span, 0
        if self.y.of_names:
            count = self.y.span
            if any(isinstance(mark, Points) and mark.rows is not None for mark in self.marks):
                return 0, max(count * NAME_HEIGHT, min(count * 70, 340))  # strips of dots
            return 0, max(count * NAME_HEIGHT, min(count * 1.7 * NAME_HEIGHT, 13 * NAME_HEIGHT))
        return self.aspect, 0 if self.aspect > 0.8 else 190

    def height(self, width: float) -> float:
        ratio, least = self.proportions
        return max(ratio * width, least)


@dataclass(frozen=True)
class Chart:
    title: str
    panels: Sequence[Panel | None]  # row by row; None leaves a gap
    across: int = 1
    note: str = ""  # what a reader must know of scales and samples
    row_style: RowStyle | None = field(default=None, repr=False)  # of the marks that stand for rows
    gist: str = ""  # what it shows, for charts that themselves choose what to draw

    @property
    def marks(self) -> list[Mark]:
        return [mark for panel in self.panels if panel for mark in panel.marks]

    @property
    def keys(self) -> list[Points | Line | Area | Bars | Cells]:
        """One mark for each entry of the legend."""
        labelled = (m for m in self.marks if isinstance(m, Points | Line | Area | Bars | Cells))
        return list({mark.label: mark for mark in labelled if mark.label}.values())


def equal_panel(
    marks: Sequence[Mark],
    titles: Sequence[str],
    held: Array,
    *,
    title: str = "",
    square: bool = False,
    ticks: bool = True,
) -> Panel:
    """A panel of two or three axes on one scale, which frames the places `held`."""
    low, high = np.nanmin(held, axis=0), np.nanmax(held, axis=0)
    spans = (high - low) * 1.14
    if square or len(spans) == 3:
        spans[:] = spans.max() or 1.0
    else:  # neither a sliver nor taller than a screen
        width = max(spans[0], spans[1] / 0.8) or 1.0
        spans = np.array([width, max(spans[1], 0.55 * width)])
    middles = (low + high) / 2
    x, y, *z = (
        Axis(name, (middle - span / 2, middle + span / 2), None if ticks else (), grid=ticks)
        for name, middle, span in zip(titles, middles.tolist(), spans.tolist(), strict=True)
    )
    return Panel(marks, x, y, z[0] if z else None, title=title, equal=True)


def segments(starts: Array, ends: Array) -> Array:
    """The places of one Line that joins each start to its end."""
    return np.stack([starts, ends, np.full(starts.shape, np.nan)], axis=1).reshape(
        -1, starts.shape[1]
    )
