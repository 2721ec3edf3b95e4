"""The force between every pair of points, in plain NumPy."""

import numpy as np

from eigenlens.arrays import Array
from eigenlens.methods.neighbours import Neighbours
from eigenlens.methods.tsne.affinities import conditional
from eigenlens.methods.tsne.descent import step


def joint_affinities(
    neighbours: Neighbours, k: int, perplexities: tuple[float, ...], counts: Array
) -> Array:
    """The symmetric matrix P, times the number of rows. Its diagonal is between copies."""
    shares, own = conditional(neighbours, slice(None), k, perplexities, counts)
    given = np.diag(own).astype(np.float64)
    np.put_along_axis(given, neighbours.indices[:, :k], shares, axis=1)
    given *= counts[:, None]
    return (given + given.T) / 2


class ExactLayout:
    def __init__(self, start: Array, affinities: Array, counts: Array) -> None:
        self._points = start.astype(np.float64)
        self._affinities = affinities
        self._counts = counts.astype(np.float64)
        self._velocity = np.zeros_like(self._points)
        self._gains = np.ones_like(self._points)
        self._kernel = np.empty_like(affinities)
        self._weights = np.empty_like(affinities)

    def advance(self, steps: Array) -> None:
        for exaggeration, rate, momentum in steps:
            pull, push = self.forces()
            self._velocity, self._gains = step(
                exaggeration * pull - push, self._velocity, self._gains, rate, momentum
            )
            self._points += self._velocity

    def coordinates(self) -> Array:
        return self._points.copy()

    def forces(self) -> tuple[Array, Array]:
        """The attraction and the repulsion on one row at each point, times the number of rows."""
        kernel, total = self._similarities()
        pull = self._offsets(np.multiply(kernel, self._affinities, out=self._weights), 1.0)
        push = self._offsets(np.square(kernel, out=kernel), self._counts[:, None])
        return pull / self._counts[:, None], push * (self._counts.sum() / total)

    def divergence(self) -> float:
        kernel, total = self._similarities()
        pairs = np.outer(self._counts, self._counts) - np.diag(self._counts)
        linked = self._affinities > 0
        p = self._affinities[linked] / self._counts.sum()
        return float(p @ np.log(p * total / (kernel * pairs)[linked]))

    def _similarities(self) -> tuple[Array, float]:
        """1 / (1 + |a − b|²) by one matrix product, and its sum over pairs of rows."""
        points = self._points - self._points.mean(axis=0)
        sizes, ones = np.square(points).sum(axis=1), np.ones(len(points))
        left = np.column_stack([points, sizes + 1, ones])
        right = np.column_stack([-2 * points, ones, sizes])
        kernel = np.divide(1, np.matmul(left, right.T, out=self._kernel), out=self._kernel)
        return kernel, float(self._counts @ kernel @ self._counts - self._counts.sum())

    def _offsets(self, weights: Array, masses: Array | float) -> Array:
        """Σⱼ weightᵢⱼ · massⱼ · (yᵢ − yⱼ)."""
        sums = weights @ (masses * np.column_stack([self._points, np.ones(len(weights))]))
        return np.asarray(sums[:, -1:] * self._points - sums[:, :-1])
