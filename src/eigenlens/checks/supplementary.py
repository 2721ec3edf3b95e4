"""How columns that did not shape the components relate to them."""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, Indices


@dataclass(frozen=True)
class GroupPlaces:
    """Where the levels of one category column lie among the scores."""

    sizes: Indices  # (levels,)
    centres: Array  # (levels, k)
    v_tests: Array  # (levels, k): standard errors from where as many random rows would lie
    cos2: Array  # (levels, k): the squared correlation of a level's indicator with a component
    eta2: Array  # (k,): the share of a component's variance that lies between the levels
    p_values: Array  # (k,): of so large an eta2, by the F test


def place_groups(scores: Array, codes: Indices, levels: int, weights: Array | None) -> GroupPlaces:
    """`codes` gives each row's level, or -1 to leave the row out."""
    from scipy.special import betainc

    known = codes >= 0
    scores, codes = scores[known], codes[known]
    weights = np.ones(len(codes)) if weights is None else weights[known]
    weights = weights / min(weights.mean(), 1)  # weights count as rows, but never as fewer
    mass, total = np.bincount(codes, weights, levels), weights.sum()
    sums = [np.bincount(codes, weights * column, levels) for column in scores.T]
    centres = np.column_stack(sums) / mass[:, None]
    mean = weights @ scores / total
    variance = np.maximum(weights @ (scores - mean) ** 2 / total, np.finfo(float).tiny)
    # Rows are drawn without replacement, hence the factor (N - n) / (N - 1).
    errors = np.sqrt(np.outer((total - mass) / (total - 1) / mass, variance))
    eta2 = np.minimum(mass @ (centres - mean) ** 2 / total / variance, 1)
    free = total**2 / (weights @ weights) - levels
    p_values = betainc(free / 2, (levels - 1) / 2, 1 - eta2) if free > 0 else np.ones_like(eta2)
    sizes = np.bincount(codes, minlength=levels)
    v_tests = (centres - mean) / errors
    return GroupPlaces(sizes, centres, v_tests, v_tests**2 / (total - 1), eta2, p_values)


def correlate(scores: Array, column: Array, weights: Array | None) -> Array:
    """(k,) correlations of a column with each component, over the rows that have a value."""
    known = ~np.isnan(column)
    if known.sum() < 3 or np.ptp(column[known]) == 0:
        return np.full(scores.shape[1], np.nan)
    both = np.column_stack([column[known], scores[known]])
    covariance = np.cov(both, rowvar=False, aweights=None if weights is None else weights[known])
    spreads = np.sqrt(np.maximum(np.diag(covariance), np.finfo(float).tiny))
    return np.asarray(covariance[0, 1:] / spreads[0] / spreads[1:])
