"""How large T² and Q can be for a row of a Gaussian table, at a very small tail probability.

A row that helped to make the fit is nearer to it than a new row, so each has its own limits. The
usual approximations for Q are made for tails such as 5%, and we need those near 1e-7, so we use
the saddlepoint approximation, whose relative error stays small however far out.
"""

from statistics import NormalDist

import numpy as np

from eigenlens.arrays import Array

# Values of t·(the largest variance), which runs from 0 to 1 as the tail runs out.
_TILTS = 1 - np.geomspace(0.995, 1e-7, 400)[:, None]


def fitted_t2_limit(count: float, k: int, tail: float) -> float:
    """T² n / (n - 1)² follows a beta law (with variances divided by n - 1)."""
    from scipy.special import betainccinv

    if count <= k + 1:
        return np.inf  # every row then has the same T²
    return float((count - 1) ** 2 / count * betainccinv(k / 2, (count - k - 1) / 2, tail))


def new_t2_limit(count: float, k: int, tail: float) -> float:
    if count <= k:
        return np.inf
    return k * (count**2 - 1) / (count * (count - k)) * _f_limit(k, count - k, tail)


def fitted_q_limit(residual: Array, count: float, tail: float) -> float:
    """The limit given the `residual` variances, which are those of the components left out.

    A fitted row is a random direction among the n - 1 that centred rows span, whatever the
    covariance. So Q is (n - 1)²/n times a mean of the variances, padded with zeros to n - 1,
    under weights χ²ⱼ / Σχ²; and Q exceeds x when Σ (λⱼ - x) χ²ⱼ is positive.
    """
    variances = np.append(residual / residual.max(), 0)
    times = np.append(np.ones(len(residual)), max(count - 1 - len(residual), 1))
    tilted = 1 / (1 - _TILTS * variances)
    x = ((tilted * variances) @ times / (tilted @ times))[:, None]
    scaled = tilted * (1 - _TILTS * x)
    slope = (_TILTS / (1 - _TILTS * x))[:, 0] / 2
    curvature = 2 * ((variances - x) * scaled) ** 2 @ times
    limit = _saddlepoint(x[:, 0], -np.log(scaled) @ times, slope * np.sqrt(curvature), tail)
    return limit * float(residual.max()) * (count - 1) ** 2 / count


def new_q_limit(residual: Array, count: float, k: int, tail: float) -> float:
    """The limit of Σ λⱼ χ²ⱼ, raised because the plane and the variances were estimated."""
    from scipy.special import chdtri

    if count <= k + 1:
        return np.inf
    variances = residual / residual.max()
    tilted = variances / (1 - _TILTS * variances)
    x, t = tilted.sum(axis=1), _TILTS[:, 0]
    deviance = t * x + np.log1p(-_TILTS * variances).sum(axis=1)
    known = _saddlepoint(x, deviance, t * np.sqrt((tilted**2).sum(axis=1) / 2), tail)
    freedom = variances.sum() ** 2 / (variances @ variances)
    uncertain = _f_limit(freedom, freedom * (count - k - 1), tail) * freedom / chdtri(freedom, tail)
    overfitted = (count**2 - 1) / count * (count - 1) / (count - k - 1) ** 2
    return float(known * residual.max() * uncertain * overfitted)


def _f_limit(numerator: float, denominator: float, tail: float) -> float:
    from scipy.special import betaincinv

    small = max(betaincinv(denominator / 2, numerator / 2, tail), 1e-150)
    return float(denominator / numerator * (1 - small) / small)


def _saddlepoint(points: Array, deviance: Array, score: Array, tail: float) -> float:
    """The point at which Barndorff-Nielsen's r* = w + log(u / w) / w has this normal tail."""
    w = np.sqrt(np.maximum(deviance, 1e-12))
    normal = np.maximum.accumulate(w + np.log(np.maximum(score, 1e-6) / w) / w)
    return float(np.interp(-NormalDist().inv_cdf(tail), normal, points))
