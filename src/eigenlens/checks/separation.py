"""Neighbouring components whose variances are too close to tell apart.

When two are equal, any pair of axes in their plane would do as well, so neither has a meaning of
its own. The plane's covariance then has no difference on its diagonal and nothing off it. We test
those two numbers against their own sampling error, which asks for no normal distribution.
"""

import numpy as np

from eigenlens.arrays import Array
from eigenlens.checks.fitted import Fitted
from eigenlens.methods.sampling import divisors, rows_within
from eigenlens.parallel import serial_blas

_CELLS, _MOST_ROWS = 500_000, 5000
_CHI2_95 = -2 * np.log(0.05)  # with two degrees of freedom
_WIDEST_RATIO = 2.0  # a few far rows can make the error so large that the test passes any pair


def close_pairs(
    fitted: Fitted, k: int, effects: Array | None = None
) -> tuple[tuple[int, int], ...]:
    """The pairs (a, a + 1), for a below `k`, whose variances may well be equal.

    A series gives the components' (k, k) design `effects`.
    """
    axes = fitted.fit.axes[: k + 1]
    variances = fitted.fit.variances[: len(axes)]
    if len(axes) < 2:
        return ()
    with serial_blas:
        sample = fitted.sample(min(rows_within(_CELLS, axes.shape[1]), _MOST_ROWS))
        scores = sample.values @ axes.T
        held = sample.weights @ scores**2
        level = np.maximum(held[:-1] + held[1:], 1e-300) / 2
        first, second = scores[:, :-1], scores[:, 1:]
        # How each row moves the pair's (difference, twice the covariance), relative to its level.
        gap, tilt = (first**2 - second**2) / level, 2 * first * second / level
        if fitted.rescale:  # a row also moves the spreads that its columns are divided by
            squares = (sample.values / divisors(sample.weights @ sample.values**2)) ** 2
            gap -= squares @ (axes[:-1] ** 2 - axes[1:] ** 2).T
            tilt -= squares @ (2 * axes[:-1] * axes[1:]).T
    noise = sum(sample.weights @ (each - sample.weights @ each) ** 2 for each in (gap, tilt))
    evidence = fitted.evidence * (1 - sample.missing.mean()) ** 2
    if effects is not None:  # the last pair goes by its first component
        evidence /= np.append(effects.diagonal(1), effects[-1, -1])[: len(axes) - 1]
    differences = 2 * (variances[:-1] - variances[1:]) / (variances[:-1] + variances[1:])
    close = evidence * differences**2 <= _CHI2_95 * noise / 2
    close &= variances[:-1] < _WIDEST_RATIO * variances[1:]
    return tuple((int(a), int(a) + 1) for a in np.flatnonzero(close))
