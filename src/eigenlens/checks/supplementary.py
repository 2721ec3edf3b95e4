"""How columns that did not shape the components relate to them."""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.checks.design_effect import effects_on_fit
from eigenlens.checks.serial import Timeline
from eigenlens.methods.pca.moments import squarable
from eigenlens.methods.sampling import effective_count

_MOST_TIMED = 12  # levels whose course in time stands for that of all


@dataclass(frozen=True)
class GroupPlaces:
    """Where the levels of one category column lie among the scores."""

    sizes: Indices  # (levels,)
    centres: Array  # (levels, k)
    v_tests: Array  # (levels, k): standard errors from where as many random rows would lie
    cos2: Array  # (levels, k): the squared correlation of a level's indicator with a component
    eta2: Array  # (k,): the share of a component's variance that lies between the levels
    spreads: Array  # (k,): the scores' standard deviations
    p_values: Array  # (k,): of so large an eta2, by the F test


@dataclass(frozen=True)
class MeasurePlace:
    """How one numeric column follows the scores, over the rows in which it has a value."""

    correlations: Array  # (k,), NaN if it has too few values or only one
    p_values: Array  # (k,), by the t test


def place_groups(
    scores: Array, codes: Indices, levels: int, weights: Array | None, timeline: Timeline | None
) -> GroupPlaces:
    """`codes` gives each row's level, or -1 to leave the row out."""
    known = codes >= 0
    scores, codes = scores[known], codes[known]
    weights = np.ones(len(codes)) if weights is None else weights[known]
    weights = weights / min(weights.mean(), 1)  # weights count as rows, but never as fewer
    mass, total = np.bincount(codes, weights, levels), weights.sum()
    # A level whose rows all lack weight, as after a robust fit, has a centre but no say.
    counted = np.where(mass[codes] > 0, weights, 1)
    sums = [np.bincount(codes, counted * column, levels) for column in scores.T]
    centres = np.column_stack(sums) / np.bincount(codes, counted, levels)[:, None]
    mean = weights @ scores / total
    variance = np.maximum(weights @ (scores - mean) ** 2 / total, np.finfo(float).tiny)
    # Rows are drawn without replacement, hence the factor (N - n) / (N - 1).
    precision = np.sqrt(mass * (total - 1) / np.maximum(total - mass, 1e-9))
    eta2 = np.minimum(mass @ (centres - mean) ** 2 / total / variance, 1)
    sizes, effects = np.bincount(codes, minlength=levels), None
    if timeline:
        largest = np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), _MOST_TIMED)]
        indicators, rows = codes[:, None] == largest, timeline.of(np.flatnonzero(known))
        effects = effects_on_fit(indicators, scores, centres[codes], rows)
    parameters, count = max(int(np.count_nonzero(mass)), 2), effective_count(len(codes), weights)
    p_values = _p_values(eta2, parameters, count, effects)
    v_tests = (centres - mean) / np.sqrt(variance) * precision[:, None]
    cos2 = v_tests**2 / (total - 1)
    return GroupPlaces(sizes, centres, v_tests, cos2, eta2, np.sqrt(variance), p_values)


def place_measure(
    scores: Array, column: Array, weights: Array | None, timeline: Timeline | None
) -> MeasurePlace:
    known = ~np.isnan(column) if weights is None else ~np.isnan(column) & (weights > 0)
    if known.sum() < 3 or np.ptp(column[known]) == 0:
        return MeasurePlace(np.full(scores.shape[1], np.nan), np.ones(scores.shape[1]))
    weights = None if weights is None else weights[known]
    values = squarable(column[known])[0][:, None]
    covariance = np.cov(values, scores[known], rowvar=False, aweights=weights)
    spreads = np.sqrt(np.maximum(np.diag(covariance), np.finfo(float).tiny))
    correlations = (covariance[0, 1:] / spreads[0] / spreads[1:]).clip(-1, 1)
    count, effects = effective_count(int(known.sum()), weights), None
    if timeline:
        fitted = values * (correlations * spreads[1:] / spreads[0])
        effects = effects_on_fit(values, scores[known], fitted, timeline.of(np.flatnonzero(known)))
    return MeasurePlace(correlations, _p_values(correlations**2, 2, count, effects))


def _p_values(explained: Array, parameters: int, count: float, effects: Array | None) -> Array:
    """The F test of a linear model that explains these shares of a variance."""
    from scipy.special import betainc

    if count <= parameters:
        return np.ones_like(explained)
    freedom = (count - parameters) / (1 if effects is None else effects)
    return np.asarray(betainc(freedom / 2, (parameters - 1) / 2, 1 - explained))
