"""The force between every pair of points, in plain NumPy."""

import numpy as np

from eigenlens.arrays import Array
from eigenlens.methods.neighbours import Neighbours
from eigenlens.methods.tsne.affinities import conditional
from eigenlens.methods.tsne.descent import step

_PAIRS_AT_ONCE = 100_000_000  # half a second of work


def joint_affinities(
    neighbours: Neighbours, k: int, perplexities: tuple[float, ...], counts: Array
) -> Array:
    """The symmetric matrix P, times the number of rows. Its diagonal is between copies."""
    weighted = counts if counts.max() > 1 else None
    shares, own = conditional(neighbours, slice(None), k, perplexities, weighted)
    given = np.diag(own).astype(np.float64)
    np.put_along_axis(given, neighbours.indices[:, :k], shares, axis=1)
    given *= counts[:, None]
    return (given + given.T) / 2


class ExactLayout:
    def __init__(self, start: Array, affinities: Array, counts: Array) -> None:
        self.points: Array = start.astype(np.float64)
        self.velocity: Array = np.zeros_like(self.points)
        self.masses: Array = counts.astype(np.float64)[:, None]
        self._rows = float(self.masses.sum())
        self._pull: Array = np.zeros_like(self.points)
        self._push: Array = np.zeros_like(self.points)
        self._own = affinities.diagonal().copy()
        self._springs = (affinities - np.diag(self._own)) / self.masses
        self._kernel, self._weights = np.empty((2, *affinities.shape))

    def advance(self, steps: Array) -> int:
        steps = steps[: max(_PAIRS_AT_ONCE // self._kernel.size, 1)]
        for settings in steps:
            kernel, total = self._similarities()
            springs = np.multiply(kernel, self._springs, out=self._weights)
            self._pull, stiffness = self._offsets(springs, 1.0)
            self._push, _ = self._offsets(np.square(kernel, out=kernel), self.masses)
            self._push *= self._rows / total
            move, self.velocity = step(self._pull, self._push, stiffness, self.velocity, settings)
            self.points += move
        return len(steps)

    def forces(self) -> tuple[Array, Array]:
        return self._pull, self._push

    def in_given_order(self, values: Array) -> Array:
        return values

    def divergence(self) -> float:
        kernel, total = self._similarities()
        p = (self._springs * self.masses + np.diag(self._own)) / self._rows
        pairs = self.masses * self.masses.T - np.diagflat(self.masses)
        return float(p[p > 0] @ np.log(p[p > 0] * total / (kernel * pairs)[p > 0]))

    def _similarities(self) -> tuple[Array, float]:
        """1 / (1 + |a − b|²) by one matrix product, and its sum over pairs of rows."""
        sizes, ones = np.square(self.points).sum(axis=1), np.ones(len(self.points))
        left = np.column_stack([self.points, sizes + 1, ones])
        right = np.column_stack([-2 * self.points, ones, sizes])
        kernel = np.divide(1, np.matmul(left, right.T, out=self._kernel), out=self._kernel)
        return kernel, float(np.vdot(self.masses, kernel @ self.masses)) - self._rows

    def _offsets(self, weights: Array, masses: Array | float) -> tuple[Array, Array]:
        """Σⱼ wᵢⱼ · mⱼ · (yᵢ − yⱼ), and Σⱼ wᵢⱼ · mⱼ."""
        sums = weights @ (masses * np.column_stack([self.points, np.ones(len(weights))]))
        return sums[:, -1:] * self.points - sums[:, :-1], sums[:, -1:]
