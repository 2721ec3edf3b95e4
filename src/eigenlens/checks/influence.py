"""What lies behind the outliers: columns with long tails, and rows that steer a component."""

from dataclasses import dataclass, replace

import numpy as np

from eigenlens.arrays import Array, Indices, Mask, standardise
from eigenlens.checks.fitted import Fitted
from eigenlens.checks.outliers import Outliers, find_outliers
from eigenlens.methods.pca.fit import fit_pca
from eigenlens.methods.pca.imputation import fit_imputer
from eigenlens.methods.pca.leading import leading_axes
from eigenlens.methods.sampling import Sample, divisors, rows_within
from eigenlens.parallel import serial_blas

_POWERS = np.array([0.75, 0.5, 0.25, 1e-6, -0.25, -0.5])[:, None, None]  # 1e-6: the logarithm
_SKEWED = 0.15  # (q95 + q5 - 2 median) / (q95 - q5)
_FEWEST_FLAGS = 3
_STEERING_SHARE = 0.25
_STEERING_ANGLE = 20.0
_CELLS = 500_000


@dataclass(frozen=True)
class LongTails:
    columns: tuple[int, ...]  # the most skewed first
    positive: tuple[bool, ...]  # the column's tail is on the right and it has a logarithm
    before: int  # rows flagged, of those used
    after: int
    rows: int


@dataclass(frozen=True)
class Steering:
    component: int
    rows: tuple[int, ...]  # the farthest out first
    share: float  # of the component's variance
    angle: float  # degrees to the nearest component of a fit without those rows


def long_tails(fitted: Fitted, outliers: Outliers) -> LongTails | None:
    """The skewed columns, if a Box-Cox transform of them removes most of the flags."""
    flagged, fit, weights = outliers.flagged, fitted.fit, fitted.weights
    if len(flagged) < _FEWEST_FLAGS:
        return None
    rows = _sample(fitted).rows
    before = int(np.isin(rows, flagged).sum())
    if before < _FEWEST_FLAGS:
        return None
    values = fitted.table[rows] * fit.scale + fit.center
    columns, positive = _straighten(values)
    if not len(columns):
        return None
    k = len(outliers.limits.plane.axes)
    after = _count_flags(values, k, None if weights is None else weights[rows], len(outliers.q))
    if after > before / 2:
        return None
    return LongTails(tuple(columns.tolist()), tuple(positive.tolist()), before, after, len(rows))


def long_tailed(values: Array) -> Indices:
    """The columns with a long tail of high values, the longest first. NaN marks an empty cell.

    Skew is measured on quantiles, so that one wrong cell in a symmetric column is no long tail.
    """
    ordered = np.sort(values, axis=0)  # empty cells last
    last = np.maximum((~np.isnan(ordered)).sum(axis=0) - 1, 0)
    places = np.rint(np.outer([0.05, 0.5, 0.95], last)).astype(int)
    low, middle, high = np.take_along_axis(ordered, places, axis=0)
    skew = (high + low - 2 * middle) / np.where(high > low, high - low, np.inf)
    many_valued = (np.diff(ordered, axis=0) > 0).sum(axis=0) >= 10
    columns = np.flatnonzero(many_valued & (skew > 0.25 + 1.5 / np.sqrt(last + 1)))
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


def _sample(fitted: Fitted) -> Sample:
    return fitted.sample(rows_within(_CELLS, fitted.table.shape[1]))


def _straighten(values: Array) -> tuple[Indices, Mask]:
    """Transform the skewed columns in place, and return them with which could take a logarithm.

    Skew is measured on quantiles, so that one wrong cell in a symmetric column is no long tail.
    """
    ordered = np.sort(values, axis=0)  # empty cells last
    last = np.maximum((~np.isnan(ordered)).sum(axis=0) - 1, 0)
    places = np.rint(np.outer([0, 0.05, 0.5, 0.95, 1], last)).astype(int)
    marks = np.take_along_axis(ordered, places, axis=0)
    skew = _skew(marks[1:4])
    many_valued = (np.diff(ordered, axis=0) > 0).sum(axis=0) > 4
    columns = np.flatnonzero(many_valued & (np.abs(skew) > _SKEWED + 1.5 / np.sqrt(last + 1)))
    columns = columns[np.argsort(-np.abs(skew[columns]), kind="stable")]
    side = np.sign(skew[columns])
    marks = np.sort(marks[:, columns] * side, axis=0)
    spread = marks[3] - marks[1]
    positive = marks[0] > 1e-9 * spread
    # The tail starts from zero if that is near, and otherwise from just below the lowest value.
    near_zero = positive & (marks[0] < marks[2] - marks[0])
    origin = np.where(near_zero, 0, marks[0] - (marks[2] - marks[0]) / 10 - spread / 1000)
    candidates = _box_cox((marks[1:4] - origin) / spread, _POWERS)
    powers = _POWERS[np.abs(_skew(candidates.swapaxes(0, 1))).argmin(axis=0), 0, 0]
    values[:, columns] = _box_cox((values[:, columns] * side - origin) / spread, powers)
    return columns, positive & (side > 0)


def _skew(quantiles: Array) -> Array:
    low, middle, high = quantiles
    return np.asarray((high + low - 2 * middle) / np.where(high > low, high - low, np.inf))


def _box_cox(values: Array, powers: Array) -> Array:
    return np.asarray(np.expm1(powers * np.log(values)) / powers)


def _count_flags(values: Array, k: int, weights: Array | None, judged: int) -> int:
    filled = values
    if np.isnan(values).any():
        rank = min(k, values.shape[1] - 1, len(values) - 2)
        filled = fit_imputer(values, rank=rank, weights=weights)[1]
    fit = fit_pca(filled, weights=weights, n_components=k)
    standardised = standardise(values, fit.center, fit.scale)
    outliers = find_outliers(standardised, fit, len(fit.axes), weights=weights, judged=judged)
    return len(outliers.flagged)


def _turn(others: Fitted, component: int) -> float:
    """Degrees from a component to the nearest, of as high a rank, that these rows give."""
    sample, fit = _sample(others), others.fit
    table = sample.values * np.sqrt(sample.weights)[:, None]
    if others.rescale:
        table *= np.sqrt(fit.column_variances) / divisors(sample.variances)
    axes = leading_axes(table, component + 2)[1]
    axes = leading_axes(table, component + 2, axes)[1][: component + 1]
    return float(np.degrees(np.arccos(min(np.abs(axes @ fit.axes[component]).max(), 1))))
