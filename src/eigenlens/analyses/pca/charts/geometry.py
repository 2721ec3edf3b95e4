"""What PCA does to a cloud of two or three columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.charts.chart import Axis, Chart, equal_panel, segments
from eigenlens.charts.marks import Area, Labels, Line, Mark, Points
from eigenlens.charts.palette import INK, MUTED, PLUM, QUIET, RUST
from eigenlens.charts.row_style import RowStyle
from eigenlens.charts.shapes import RADIUS_95, circle
from eigenlens.charts.text import number, short_names, shorten
from eigenlens.notes import percent

_MOST_DOTS = 600
_MOST_DOTS_IN_3D = 3000


@dataclass(frozen=True, eq=False)
class Cloud:
    """A few columns with their own PCA."""

    places: Array  # (n, d), of every row
    center: Array  # (d,)
    axes: Array  # (d, d), orthonormal rows
    variances: Array  # (d,)

    @cached_property
    def scores(self) -> Array:
        return (self.places - self.center) @ self.axes.T

    @property
    def shares(self) -> Array:
        return self.variances / float(self.variances.sum())

    @property
    def radii(self) -> Array:
        return RADIUS_95 * np.sqrt(self.variances)

    def at(self, scores: Array) -> Array:
        return self.center + scores @ self.axes

    def turned(self) -> "Cloud":
        return Cloud(self.scores, np.zeros(2), np.eye(2), self.variances)


def rotation(
    cloud: Cloud, titles: Sequence[str], row_style: RowStyle, row: int, regression: bool
) -> Chart:
    """The cloud as measured, and turned onto its axes, with one row traced through."""
    row_style = replace(row_style, highlighted=np.union1d(row_style.highlighted, [row]))
    row_style = (
        row_style.including(row_style.highlighted).close_up(cloud.places).at_most(_MOST_DOTS)
    )
    reach = max(np.linalg.norm(cloud.scores[row_style.shown], axis=1).max(), cloud.radii[0])
    frame = reach * circle()

    def marks(each: Cloud) -> list[Mark]:
        return [
            *_cloud_marks(each, row_style),
            *_traced(each, row, row_style.names(np.array([row]))[0]),
        ]

    before = marks(cloud) + ([_regression(cloud)] if regression else [])
    left = equal_panel(before, titles, cloud.center + frame, title="As measured", square=True)
    names = [f"PC{at + 1} ({percent(share)})" for at, share in enumerate(cloud.shares)]
    right = equal_panel(marks(cloud.turned()), names, frame, title="Turned", square=True)
    angle = float(np.arctan2(cloud.axes[0, 1], cloud.axes[0, 0]))
    if np.linalg.det(cloud.axes) > 0:
        right = replace(right, turned=-angle)
    else:  # the signs of the axes make a mirror image, which PC2 running downwards undoes
        right = replace(right, turned=angle, y=Axis(names[1], right.y.limits[::-1]))
    gist = (
        f"Take two columns alone. A turn of {abs(np.degrees(angle)):.0f}° puts "
        f"{percent(cloud.shares[0])} of their variance on one axis."
    )
    return Chart(
        "PCA turns the cloud onto its own axes", [left, right], 2, row_style.note, row_style, gist
    )


def by_group(
    clouds: Mapping[str, tuple[Cloud, Indices]],
    titles: Sequence[str],
    row_style: RowStyle,
    regression: bool,
) -> Chart:
    """A panel for each group's own axes, all in one frame."""
    row_style = row_style.at_most(_MOST_DOTS * len(clouds))
    outlines = [cloud.at(circle() * cloud.radii) for cloud, _ in clouds.values()]
    frame = np.concatenate([*outlines, next(iter(clouds.values()))[0].places[row_style.shown]])
    panels = []
    for name, (cloud, rows) in zip(short_names(clouds), clouds.values(), strict=True):
        marks = _cloud_marks(cloud, replace(row_style, shown=rows[np.isin(rows, row_style.shown)]))
        marks += [_regression(cloud)] if regression else []
        title = f"{name}: PC1 holds {percent(cloud.shares[0])}"
        panels.append(equal_panel(marks, titles, frame, title=title, square=True))
    return Chart("Each group's own axes", panels, min(3, len(panels)), row_style.note, row_style)


def solid(cloud: Cloud, titles: Sequence[str], row_style: RowStyle) -> Chart:
    """Three columns, with the plane of their first two components."""
    row_style = row_style.close_up(cloud.places).at_most(_MOST_DOTS_IN_3D)
    corners = cloud.at(np.array([[1, 1, 0], [1, -1, 0], [-1, -1, 0], [-1, 1, 0]]) * cloud.radii)
    dots = row_style.points(cloud.places)
    plane = Area(corners, MUTED, 0.14, "The plane of PC1 and PC2")
    marks: list[Mark] = [plane, *_axis_lines(cloud), dots]
    panel = equal_panel(marks, titles, np.concatenate([row_style.corners(cloud.places), corners]))
    normal = cloud.axes[2] * np.copysign(1, cloud.axes[2, 2])  # the side that faces upwards
    facing = np.degrees(np.arctan2(normal[1], normal[0]))
    # The corner of the cube nearest to it, so that the plane is not seen edge on.
    panel = replace(panel, azimuth=float(90 * (facing // 90) + 35))
    title = f"A plane holds {percent(cloud.shares[:2].sum())} of the variance of three columns"
    return Chart(title, [panel], note=row_style.note, row_style=row_style)


def _axis_lines(cloud: Cloud) -> list[Line]:
    reaches = np.diag(cloud.radii)
    return [
        Line(cloud.at(np.array([-reaches[at], reaches[at]])), colour, 2, label=f"PC{at + 1}")
        for at, colour in enumerate((INK, RUST))
    ]


def _cloud_marks(cloud: Cloud, row_style: RowStyle) -> list[Mark]:
    rows = row_style.shown[:: 1 + len(row_style.shown) // (_MOST_DOTS + 1)]  # that get a projection
    outline = Area(cloud.at(circle() * cloud.radii), MUTED, 0.07, "95% ellipse")
    drops = segments(cloud.places[rows], cloud.at(cloud.scores[rows] * [1, 0]))
    projections = Line(drops, QUIET, 0.8 if len(rows) < 200 else 0.3, label="Projection on PC1")
    return [outline, projections, row_style.points(cloud.places, small=True), *_axis_lines(cloud)]


def _traced(cloud: Cloud, row: int, name: str) -> list[Mark]:
    place, score = cloud.places[[row]], cloud.scores[row]
    corner = cloud.at(np.array([score * [1, 0], score, score * [0, 1]]))
    text = f"({number(place[0, 0])}, {number(place[0, 1])})"
    dot = Points(place, label=shorten(name))
    return [Labels(place, [text], bold=True), Line(corner, INK, 1, dashed=True), dot]


def _regression(cloud: Cloud) -> Line:
    covariance = cloud.axes.T * cloud.variances @ cloud.axes
    # The line of y on x meets the ellipse where the ellipse is widest in x.
    reach = RADIUS_95 * covariance[0] / (np.sqrt(covariance[0, 0]) or 1.0)
    ends = cloud.center + np.array([-reach, reach])
    return Line(ends, PLUM, 1.8, dashed=True, label="Regression line")
