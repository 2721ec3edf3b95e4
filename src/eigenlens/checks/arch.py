"""The arch (horseshoe) that PCA draws when the rows lie along one gradient.

Where each column peaks somewhere along a gradient, as species do along a slope, the rows form a
bent line. PC1 runs along it and PC2 only says how far a row is from its middle.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.legendre import legvander

from eigenlens.arrays import Array, sample_rows
from eigenlens.parallel import chunks, serial_blas

_FEWEST_ROWS, _MOST_ROWS = 20, 300
_DEGREE = 4
_ON_THE_CURVE = 0.88  # R² of each of the first two components; three clusters reach about 0.85
_ONE_SIDED = 0.2  # the most of PC2 that a straight line along the gradient may account for
_BOTTLENECK = 2.2  # times j² λ₁, which is the Laplacian's eigenvalue λⱼ on an even path
_STEPS = np.linspace(-1, 1, 401)


@dataclass(frozen=True)
class Arch:
    curve: Array  # (steps, k): the scores along the gradient
    positions: Array  # (n,) from 0 to 1, rising with PC1
    variance: float  # that the positions account for


def find_arch(scores: Array, seed: int = 0) -> Arch | None:
    """`scores` is (n, k), on the leading components."""
    if len(scores) < _FEWEST_ROWS or scores.shape[1] < 2:
        return None
    some = scores[sample_rows(len(scores), _MOST_ROWS, seed)]
    with serial_blas:
        if (along := _seriate(some)) is None:
            return None
        basis = legvander(along, _DEGREE)
        terms = np.linalg.lstsq(basis, some)[0]
        missed = (some - basis @ terms).var(axis=0)
    if (missed > (1 - _ON_THE_CURVE) * some.var(axis=0))[:2].any():
        return None
    if np.corrcoef(along, some[:, 1])[0, 1] ** 2 > _ONE_SIDED:
        return None
    curve = legvander(_STEPS * np.sign(terms[1, 0]), _DEGREE) @ terms
    blocks = (scores[rows] for rows in chunks(len(scores), 2000))
    steps = np.concatenate([_squared_distances(each, curve).argmin(axis=1) for each in blocks])
    variance = scores.var(axis=0).sum() - ((scores - curve[steps]) ** 2).sum(axis=1).mean()
    return Arch(curve, steps / (len(curve) - 1), float(variance))


def _seriate(points: Array) -> Array | None:
    """Each point's rank, from -1 to 1, in the Fiedler vector of the graph of near neighbours.

    None if the graph has a bottleneck, as between clusters.
    """
    distances = _squared_distances(points, points)
    near = distances <= np.sort(distances, axis=1)[:, [max(len(points) // 10, 6)]]
    links = (near | near.T).astype(float)
    spectrum, vectors = np.linalg.eigh(np.diag(links.sum(axis=1)) - links)
    on_a_path = spectrum[1] * np.arange(3, 9) ** 2
    if spectrum[1] < 1e-9 or (spectrum[3:9] > _BOTTLENECK * on_a_path).any():
        return None
    return np.linspace(-1, 1, len(points))[vectors[:, 1].argsort(kind="stable").argsort()]


def _squared_distances(first: Array, second: Array) -> Array:
    return np.asarray(((first[:, None] - second) ** 2).sum(axis=2))
