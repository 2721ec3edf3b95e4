"""Gradient descent with momentum and gains: its schedule, its one step, and its loop."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from eigenlens.arrays import Array
from eigenlens.parallel import chunks
from eigenlens.progress import Advance

_LONGEST_MOVE = 5.0
_CHECK_EVERY = 50


class Layout(Protocol):
    """Points, and a way to find the forces between them."""

    def advance(self, steps: Array) -> None:
        """Take one step for each row of (exaggeration, rate, momentum)."""

    def coordinates(self) -> Array: ...

    def forces(self) -> tuple[Array, Array]:
        """The attraction and the repulsion on one row at each point, times the number of rows."""

    def divergence(self) -> float: ...


@dataclass(frozen=True)
class Tuning:
    """What the estimator lets its user change. None stands for our choice."""

    early_exaggeration: float | None = None
    length: int | None = None
    rate: float | None = None  # for the gradient without its factor of 4
    tolerance: float | None = None  # of the tree: a node's spread over its distance
    exact: bool = False  # every pair of rows attracts and repels
    patience: int | None = None  # steps without a lower divergence before stopping
    least_gradient: float | None = None


def schedule(rows: int, exaggeration: float, tuning: Tuning) -> Array:
    """One row of (exaggeration, rate, momentum) for each step.

    Exaggerated attraction first gathers the groups; then it eases, and the map opens out.
    """
    length = tuning.length or 500
    early = length // 5
    eased = np.clip((np.arange(length) - early) / max(0.06 * length, 1), 0, 1)
    first = tuning.early_exaggeration or max(12, exaggeration)
    exaggerations = first * (exaggeration / first) ** eased
    # Forces are kept per row, which makes them `rows` times the gradient.
    rates = 1 / exaggerations if tuning.rate is None else np.full(length, tuning.rate / rows)
    momenta = np.where(eased > 0, 0.9, 0.8)
    return np.column_stack([exaggerations, rates, momenta]).astype(np.float32)


def step(gradient: Any, velocity: Any, gains: Any, rate: Any, momentum: Any) -> tuple[Any, Any]:
    """The next velocity and gains, for NumPy's arrays and for the kernels' lanes alike."""
    downhill = gradient * velocity < 0
    gains = (0.8 * gains + downhill * (0.2 * gains + 0.2)).clip(0.01, 1e3)
    velocity = momentum * velocity - rate * gains * gradient
    return velocity.clip(-_LONGEST_MOVE, _LONGEST_MOVE), gains


def descend(layout: Layout, steps: Array, tuning: Tuning, advance: Advance) -> int:
    """Take the steps, unless a stopping rule that was asked for ends them. Returns their number."""
    stopping = _Stopping(layout, tuning)
    for stretch in _stretches(len(steps)):
        layout.advance(steps[stretch])
        advance((stretch.stop - stretch.start) / len(steps))
        has_eased = steps[stretch.start, 0] == steps[-1, 0]
        if has_eased and stopping.is_due(stretch.stop):
            return stretch.stop
    return len(steps)


def _stretches(length: int) -> Iterator[slice]:
    """Runs of steps over which the points move little enough to share one tree."""
    yield from chunks(length, 10)


class _Stopping:
    def __init__(self, layout: Layout, tuning: Tuning) -> None:
        self._layout, self._tuning = layout, tuning
        self._checked_at = 0
        self._best, self._best_at = math.inf, 0

    def is_due(self, taken: int) -> bool:
        if taken < self._checked_at + _CHECK_EVERY:
            return False
        self._checked_at = taken
        return self._is_level() or self._has_stalled(taken)

    def _is_level(self) -> bool:
        if self._tuning.least_gradient is None:
            return False
        pull, push = self._layout.forces()
        return bool(4 * np.linalg.norm(pull - push) / len(pull) <= self._tuning.least_gradient)

    def _has_stalled(self, taken: int) -> bool:
        if self._tuning.patience is None:
            return False
        divergence = self._layout.divergence()
        if divergence < self._best:
            self._best, self._best_at = divergence, taken
            return False
        return taken - self._best_at > self._tuning.patience
