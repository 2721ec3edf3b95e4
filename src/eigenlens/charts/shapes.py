"""Outlines and annotations that several charts share."""

import numpy as np

from eigenlens.arrays import Array
from eigenlens.charts.chart import segments
from eigenlens.charts.marks import Area, Labels, Line, Mark
from eigenlens.charts.palette import INK, MUTED, QUIET, darker
from eigenlens.charts.row_style import MOST_GROUPS, Groups, RowStyle, by_axis
from eigenlens.charts.text import short_names

# A Gaussian in the plane holds 1 - exp(-r²/2) of its mass within r standard deviations.
RADIUS_95 = float(np.sqrt(-2 * np.log(0.05)))
_MOST_ELLIPSES = 6
_FEWEST_FOR_AN_ELLIPSE = 4
_FEWEST_NAMED_GROUPS = 5
_NAME_ALL_UP_TO = 60
_EXTREMES_NAMED = 8
_MOST_WITH_EXTREMES = 10_000  # among more, the farthest rows are only the edge of a crowd


def circle() -> Array:
    angles = np.linspace(0, 2 * np.pi, 73)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def ellipse(places: Array) -> Array:
    """The outline that holds 95% of a Gaussian with the mean and covariance of `places`."""
    variances, axes = np.linalg.eigh(np.cov(places.T))
    outline: Array = (
        places.mean(axis=0) + RADIUS_95 * circle() * np.sqrt(variances.clip(0)) @ axes.T
    )
    return outline


def group_ellipses(row_style: RowStyle, places: Array, wanted: bool | None) -> list[Area]:
    """An ellipse for each group that can have one. None draws them while they are few."""
    if wanted is False or not isinstance(row_style.colouring, Groups):
        return []
    groups = [
        each for each in row_style.colouring.members() if len(each[1]) >= _FEWEST_FOR_AN_ELLIPSE
    ]
    if wanted is None and len(groups) > _MOST_ELLIPSES:
        return []
    return [
        Area(ellipse(by_axis(places, rows).T), level.colour, opacity=0.09, of_group=True)
        for level, rows in groups
    ]


def group_names(row_style: RowStyle, places: Array, most: int = MOST_GROUPS) -> list[Mark]:
    """Each group's name on its most central row, when there are too many colours to remember."""
    groups = list(row_style.colouring.members()) if isinstance(row_style.colouring, Groups) else []
    if row_style.interactive or not _FEWEST_NAMED_GROUPS <= len(groups) <= most:
        return []  # a page names the groups itself, at each zoom
    extent = np.ptp(by_axis(places, row_style.shown), axis=1).max()
    labels, spreads = [], []
    for name, (level, rows) in zip(short_names(x.name for x, _ in groups), groups, strict=True):
        own = places[rows[np.isin(rows, row_style.shown)]]
        if len(own) >= _FEWEST_FOR_AN_ELLIPSE:
            distances = np.linalg.norm(own - np.median(own, axis=0), axis=1)
            spreads.append(np.median(distances))
            roomy = bool(distances.mean() > 0.025 * extent)  # else its name would hide it
            middle, ink = own[[distances.argmin()]], darker(level.colour)
            labels.append(Labels(middle, [name], ink, bold=True, centred=roomy, of_group=True))
    if not labels:
        return []
    # Where groups are mingled, or share one small spot, names hide them and point to nothing.
    reach = np.ptp([each.at for each in labels], axis=0).max()
    return [*labels] if reach > max(2 * np.median(spreads), 0.22 * extent) else []


def highlight_names(row_style: RowStyle, places: Array) -> list[Mark]:
    rows = row_style.highlighted
    return [Labels(places[rows], row_style.names(rows), INK, bold=True)]


def row_names(row_style: RowStyle, places: Array, extremes: bool, small: bool) -> list[Mark]:
    """Names for all of a few rows, or for the farthest of many unless some are highlighted."""
    few = len(row_style.shown) <= _NAME_ALL_UP_TO // (3 if small else 1)
    extremes &= len(row_style.shown) <= _MOST_WITH_EXTREMES
    if not row_style.named or not (few or (extremes and not len(row_style.highlighted))):
        return []
    rows = np.setdiff1d(row_style.shown, row_style.highlighted, assume_unique=True)
    own = by_axis(places, rows)
    centre = by_axis(places, row_style.shown).mean(axis=1, keepdims=True)
    distances = ((own - centre) ** 2).sum(axis=0)
    count = len(rows) if few else _EXTREMES_NAMED
    far = np.argpartition(-distances, count - 1)[:count]
    rows = rows[far[np.argsort(-distances[far])]]
    return [Labels(places[rows], row_style.names(rows), MUTED, optional=not few)]


def level_line(value: float, across: tuple[float, float], label: str = "") -> Line:
    """A dashed horizontal line, for a limit or a threshold."""
    return Line(np.array([[across[0], value], [across[1], value]]), MUTED, 1, True, label=label)


def upright_line(value: float, count: int, label: str = "") -> Line:
    """A vertical line through `count` named places; dashed if it has a label to explain it."""
    at = np.array([[value, -0.5], [value, count - 0.5]])
    return Line(at, MUTED if label else QUIET, 1, dashed=bool(label), label=label)


def band(places: Array, low: Array, high: Array, colour: str, label: str) -> Area:
    outline = np.column_stack([np.r_[places, places[::-1]], np.r_[low, high[::-1]]])
    return Area(outline, colour, opacity=0.28, label=label)


def whiskers(places: Array, low: Array, high: Array, label: str, horizontal: bool = False) -> Line:
    at = segments(np.column_stack([places, low]), np.column_stack([places, high]))
    return Line(at[:, ::-1] if horizontal else at, INK, 1.3, label=label)
