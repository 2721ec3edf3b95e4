"""Each row's distance along the components and off them, against the limits."""

import numpy as np

from eigenlens.arrays import Array
from eigenlens.charts.chart import Axis, Chart, Panel
from eigenlens.charts.marks import Labels, Line, Mark
from eigenlens.charts.palette import MUTED
from eigenlens.charts.row_style import RowStyle
from eigenlens.charts.shapes import highlight_names, level_line
from eigenlens.charts.text import sentences
from eigenlens.checks.outliers import Outliers

_MOST_NAMED = 5
_WIDEST_LINEAR = 8  # times the limit; beyond it a linear axis would crush the ordinary rows
_DECADES_BELOW_LIMIT = 3
_ROUNDING = 1e-9


def has_residual(found: Outliers) -> bool:
    """False where the kept components hold all the variance, so that Q is only rounding."""
    return bool(found.q_limit > _ROUNDING * found.limits.plane.variances.sum())


def outliers(found: Outliers, row_style: RowStyle) -> Chart:
    xs, x_limit, x = _distance_axis("T²: far out along the components", found.t2, found.t2_limit)
    marks: list[Mark] = []
    if has_residual(found):
        ys, y_limit, y = _distance_axis("Q: far off the components", found.q, found.q_limit)
        marks.append(level_line(y_limit, x.limits, "Limit"))
    else:
        ys = np.arange(len(xs)) + 1.0
        y = Axis.over("Rows in order (none lies off the components)", ys)
    places = np.column_stack([xs, ys])
    named = np.setdiff1d(found.flagged[:_MOST_NAMED], row_style.highlighted, assume_unique=True)
    marks += [
        Line(np.column_stack([[x_limit] * 2, y.limits]), MUTED, 1, dashed=True),
        row_style.points(places),
        *highlight_names(row_style, places),
        Labels(places[named], row_style.names(named)),
    ]
    logs = (
        "On a logarithmic axis, the smallest values lie at its foot." if x.ticks or y.ticks else ""
    )
    panel = Panel(marks, x, y, aspect=0.58)
    return Chart("How unusual each row is", [panel], 1, sentences(logs, row_style.note), row_style)


def _distance_axis(title: str, values: Array, limit: float) -> tuple[Array, float, Axis]:
    """The values and their limit as drawn, and the axis for them."""
    limit = limit if np.isfinite(limit) else np.nan  # too few rows have no limit, so no line
    top = float(np.fmax(values.max(), limit)) or 1.0
    if not limit > 0 or top <= _WIDEST_LINEAR * limit:
        return values, limit, Axis(title, (-0.02 * top, 1.1 * top))
    logs = np.log10(np.maximum(values, limit / 10**_DECADES_BELOW_LIMIT))
    return logs, float(np.log10(limit)), Axis.logarithmic(title, Axis.over("", logs).limits)
