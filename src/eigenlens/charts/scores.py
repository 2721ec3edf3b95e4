"""Rows as dots: on components, with the columns' arrows, on maps, and pair by pair."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from eigenlens.arrays import Array, random_stream
from eigenlens.charts.chart import Axis, Chart, Panel, equal_panel
from eigenlens.charts.columns import short_names_of, strongest
from eigenlens.charts.marks import Area, Arrows, Labels, Mark, Points
from eigenlens.charts.palette import GROUP_COLOURS, MUTED
from eigenlens.charts.row_style import MOST_GROUPS, RowStyle, by_axis
from eigenlens.charts.shapes import group_ellipses, group_names, highlight_names, row_names
from eigenlens.charts.text import sentences, text_width
from eigenlens.errors import InputError, option

Scaling = Literal["distance", "correlation"]

MOST_ARROWS = 13
_MOST_IN_A_SMALL_PANEL = 600
_MOST_SIDE_BY_SIDE = 3000
_MOST_STACKS = 12
_USUAL_WIDTH = 500  # pixels
_ELLIPSE_NOTE = "An ellipse would hold 95% of a bell-shaped group."
_SPREAD_NOTE = "Dots that would hide one another are spread a little."


@dataclass(frozen=True, eq=False)
class Plane:
    """Where the rows lie on two or three axes."""

    places: Array  # (n, 2 or 3)
    titles: Sequence[str]
    name: str = ""
    measured: bool = True  # False for a map, whose coordinates mean nothing
    extra: Array | None = None  # the places of supplementary rows

    def panel(self, row_style: RowStyle, marks: Sequence[Mark] = (), side: bool = False) -> Panel:
        """The rows over `marks`. Panels that stand `side` by side are square and titled."""
        dots = row_style.points(self.places)
        drawn: list[Mark] = [*marks, dots]
        if self.extra is not None and len(self.extra):
            drawn.append(
                Points(self.extra, colour=MUTED, label="Supplementary rows", supplementary=True)
            )
        if len(self.titles) == 2:
            groups = group_names(
                row_style, self.places, len(GROUP_COLOURS) if side else MOST_GROUPS
            )
            rows = row_names(
                row_style, self.places, extremes=self.measured and not side, small=side
            )
            drawn = [*highlight_names(row_style, self.places), *drawn, *groups, *rows]
        framed = Points | Arrows if row_style.far else Points | Arrows | Area
        others = (mark.at for mark in drawn if isinstance(mark, framed) and mark is not dots)
        held = np.concatenate([row_style.corners(self.places), *others])
        held = np.concatenate(
            [held, *(_far_ends(mark, held) for mark in marks if isinstance(mark, Labels))]
        )
        title, ticks = (self.name, False) if side else ("", self.measured)
        return equal_panel(drawn, self.titles, held, title=title, square=side, ticks=ticks)


def _far_ends(labels: Labels, held: Array) -> Array:
    """About where the names of arrows will end, so that the frame can leave them room."""
    per_pixel = float(np.ptp(held, axis=0).max()) / _USUAL_WIDTH
    widths = np.array([text_width(text) for text in labels.texts])
    sideways = np.cos(np.arctan2(labels.at[:, 1], labels.at[:, 0]))
    return np.column_stack([labels.at[:, 0] + 0.8 * per_pixel * widths * sideways, labels.at[:, 1]])


def scatter(title: str, plane: Plane, row_style: RowStyle, ellipses: bool | None = False) -> Chart:
    outlines = group_ellipses(row_style, plane.places, ellipses) if len(plane.titles) == 2 else []
    note = sentences(_ELLIPSE_NOTE if outlines else "", row_style.note)
    return Chart(title, [plane.panel(row_style, outlines)], note=note, row_style=row_style)


def side_by_side(title: str, planes: Sequence[Plane], row_style: RowStyle) -> Chart:
    row_style = row_style.close_up(planes[0].places)
    row_style = row_style if row_style.interactive else row_style.at_most(_MOST_SIDE_BY_SIDE)
    panels = [plane.panel(row_style, side=True) for plane in planes]
    across = 3 if len(panels) % 3 == 0 else min(len(panels), 2)
    return Chart(title, panels, across, row_style.note, row_style)


def biplot(
    title: str,
    plane: Plane,
    directions: Array,
    columns: Sequence[str],
    row_style: RowStyle,
    *,
    scaling: Scaling,
    ellipses: bool | None,
    arrows: int,
) -> Chart:
    """`directions` is (columns, 2): loadings for distance scaling, else correlations."""
    if scaling not in get_args(Scaling):
        known = " or ".join(map(repr, get_args(Scaling)))
        raise InputError(f"{option('scaling', scaling)} is not possible: choose {known}.")
    if arrows < 0:
        raise InputError(f"{option('arrows', arrows)} is not possible: give a count from 0.")
    lengths = np.linalg.norm(directions, axis=1)
    longest = strongest(lengths, arrows)
    shown = by_axis(plane.places, row_style.shown)
    reach = np.sqrt(np.einsum("ij,ij->j", shown, shown))
    usual = np.quantile(reach[:: 1 + len(reach) // 100_000], 0.97)
    # The arrows should rival the cloud, yet stay legible in a frame that outliers stretch.
    stretch = float(f"{max(usual, 0.45 * reach.max()) / lengths.max():.2g}")
    tips = stretch * directions[longest]
    outlines = group_ellipses(row_style, plane.places, ellipses)
    marks: list[Mark] = [*outlines, Arrows(tips), Labels(tips, short_names_of(columns, longest))]
    meaning = {
        "distance": "dots are scores, and arrows are loadings",
        "correlation": "dots are standardised scores, and arrows are correlations",
    }[scaling]
    note = sentences(
        f"{scaling.capitalize()} scaling: {meaning} × {stretch:g}.",
        f"The {arrows} longest of {len(columns):,} arrows." if arrows < len(columns) else "",
        _ELLIPSE_NOTE if outlines else "",
        row_style.note,
    )
    return Chart(title, [plane.panel(row_style, marks)], note=note, row_style=row_style)


def pairs(title: str, values: Array, names: Sequence[str], row_style: RowStyle) -> Chart:
    """The lower half of a scatter matrix."""
    row_style = row_style.at_most(_MOST_IN_A_SMALL_PANEL)
    exact, random = values[row_style.shown], random_stream(row_style.seed, "stacked dots")
    room = np.array([_room_to_spread(column) for column in exact.T])
    places = exact + room * random.uniform(-1, 1, exact.shape)
    axes = [Axis.over(name, column) for name, column in zip(names, places.T, strict=True)]
    across = len(names) - 1
    panels = [
        Panel(
            [Points(places[:, [x, y]], row_style.shown, small=True)], axes[x], axes[y], aspect=0.82
        )
        if x < y
        else None
        for y in range(1, len(names))
        for x in range(across)
    ]
    note = sentences(_SPREAD_NOTE if room.any() else "", row_style.note)
    return Chart(title, panels, across, note, row_style)


def _room_to_spread(column: Array) -> float:
    """A column of a few values, such as ratings, would stack its dots and hide their number."""
    distinct = np.unique(column[np.isfinite(column)])
    few = 1 < len(distinct) <= min(_MOST_STACKS, len(column) / 4)
    return 0.3 * float(np.diff(distinct).min()) if few else 0.0
