"""What lies behind the outliers: columns with long tails, and rows that steer a component."""

from dataclasses import dataclass, replace

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.checks.fitted import Fitted
from eigenlens.checks.outliers import Outliers
from eigenlens.methods.pca.leading import leading_axes
from eigenlens.methods.sampling import divisors, rows_within
from eigenlens.parallel import serial_blas

_SKEWED = 0.25  # (q95 + q5 - 2 median) / (q95 - q5); a lognormal reaches it at σ = 0.31
_FEW_VALUES = 10  # a rating or a small count has a lopsided scale, not a tail
_STEERING_SHARE = 0.25
_STEERING_ANGLE = 20.0
_CELLS = 500_000


@dataclass(frozen=True)
class Steering:
    component: int
    rows: tuple[int, ...]  # the farthest out first
    share: float  # of the component's variance
    angle: float  # degrees to the nearest component of a fit without those rows


def long_tailed(values: Array) -> Indices:
    """The columns with a long tail of high values, the longest first. NaN marks an empty cell.

    Skew is measured on quantiles, so that one wrong cell in a symmetric column is no long tail.
    """
    ordered = np.sort(values, axis=0)  # empty cells last
    last = np.maximum((~np.isnan(ordered)).sum(axis=0) - 1, 0)
    places = np.rint(np.outer([0.05, 0.5, 0.95], last)).astype(int)
    low, middle, high = np.take_along_axis(ordered, places, axis=0)
    skew = (high + low - 2 * middle) / np.where(high > low, high - low, np.inf)
    many_valued = (np.diff(ordered, axis=0) > 0).sum(axis=0) >= _FEW_VALUES
    columns = np.flatnonzero(many_valued & (skew > _SKEWED + 1.5 / np.sqrt(last + 1)))
    reach = (np.nanmax(ordered[:, columns], axis=0) - middle[columns]) / (high - low)[columns]
    return columns[np.argsort(-skew[columns] * reach, kind="stable")]


def steering_rows(fitted: Fitted, outliers: Outliers) -> tuple[Steering, ...]:
    """The components that owe much of their variance, and their direction, to a few outliers."""
    plane, count = outliers.limits.plane, len(outliers.t2)
    fit, weights = fitted.fit, fitted.weights
    shares = np.full(count, 1 / count) if weights is None else weights / weights.sum()
    far = np.flatnonzero(outliers.t2 > outliers.t2_limit)
    far = far[np.argsort(-outliers.t2[far] * shares[far])[: np.clip(count // 100, 5, 50)]]
    if not len(far):
        return ()
    with serial_blas:
        squares = plane.split(fitted.table[far])[0] ** 2 / plane.variances
        # A row counts against a component only if that takes up a good part of its distance.
        parts = squares * (squares > outliers.t2_limit / 2) * shares[far, None]
        parts *= fit.count / (fit.count - fit.ddof)
        found = []
        for component in np.flatnonzero(parts.sum(axis=0) >= _STEERING_SHARE)[:5].tolist():
            part = parts[:, component]
            rows = far[np.argsort(-part)[: np.count_nonzero(part)]]
            others = shares.copy()
            others[rows] = 0
            angle = _turn(replace(fitted, weights=others), component)
            if angle >= _STEERING_ANGLE:
                found.append(Steering(component, tuple(rows.tolist()), float(part.sum()), angle))
    return tuple(found)


def _turn(others: Fitted, component: int) -> float:
    """Degrees from a component to the nearest, of as high a rank, that these rows give."""
    sample, fit = others.sample(rows_within(_CELLS, others.table.shape[1])), others.fit
    table = sample.values * np.sqrt(sample.weights)[:, None]
    if others.rescale:
        table *= np.sqrt(fit.column_variances) / divisors(sample.variances)
    axes = leading_axes(table, component + 2)[1]
    axes = leading_axes(table, component + 2, axes)[1][: component + 1]
    return float(np.degrees(np.arccos(min(np.abs(axes @ fit.axes[component]).max(), 1))))
