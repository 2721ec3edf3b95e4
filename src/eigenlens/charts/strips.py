"""Rows as dots along one axis, in one strip or in a strip for each group."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eigenlens.arrays import Array, Indices, random_stream
from eigenlens.charts.chart import Axis, Panel, segments
from eigenlens.charts.marks import Labels, Line, Mark, Points
from eigenlens.charts.palette import INK
from eigenlens.charts.row_style import RowStyle

_MOST_DOTS = 1500


def thinned(row_style: RowStyle, kept: Sequence[int] = ()) -> RowStyle:
    """Few enough rows for a strip, with the `kept` ones among them."""
    wanted = np.union1d(row_style.highlighted, kept).astype(int)
    sample = replace(row_style, highlighted=wanted).at_most(_MOST_DOTS)
    return replace(sample, highlighted=row_style.highlighted)


def strip(values: Array, title: str, row_style: RowStyle, named: Sequence[int] = ()) -> Panel:
    """`values` has a number for every row. The `named` rows get their names."""
    places = _scattered(values, np.zeros(len(values)), row_style)
    rows = np.array(named, int)
    marks: list[Mark] = [
        _dots(places, row_style),
        Labels(places[rows], row_style.names(rows), bold=True),
    ]
    return Panel(marks, Axis.over(title, values), Axis("", (-0.6, 0.6), (), grid=False), aspect=0.2)


def strips(
    values: Array,
    title: str,
    row_style: RowStyle,
    codes: Indices,
    levels: Sequence[str],
    means: Array,
) -> Panel:
    """`codes` are positions in `levels`, or -1 for a row to leave out."""
    places = _scattered(values, np.where(codes < 0, np.nan, codes), row_style)
    middles = np.column_stack([means, np.arange(len(levels))])
    reach = np.array([0, 0.45])
    marks: list[Mark] = [
        _dots(places, row_style),
        Line(segments(middles - reach, middles + reach), INK, 2.5, label="Mean"),
    ]
    return Panel(marks, Axis.over(title, values), Axis.named(levels, downward=True))


def _scattered(values: Array, heights: Array, row_style: RowStyle) -> Array:
    jitter = random_stream(row_style.seed, "strips").uniform(-0.33, 0.33, len(values))
    return np.column_stack([values, heights + jitter])


def _dots(places: Array, row_style: RowStyle) -> Points:
    rows = row_style.shown[np.isfinite(places[row_style.shown]).all(axis=1)]
    return Points(places[rows], rows, small=len(rows) > 300)
