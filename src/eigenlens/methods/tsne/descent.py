"""Gradient descent with momentum: its schedule, its one step, and its loop.

Each point's step is divided by the stiffness of the springs that hold it, which makes one rate
stable for every point of every table. That in turn allows a momentum near 1, under which the
map's slow opening out takes a few hundred steps fewer than with the customary gains.
"""

import math
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from eigenlens.arrays import Array
from eigenlens.progress import Advance

SPREAD = 0.01  # of the points at the start

# Steps cost small maps little, and large ones have the momentum to do with fewer.
_SIZES, _LENGTHS = (3000, 10_000, 100_000), (350, 185, 175)
# Moments, as shares of the run. The middle two go by the same sizes.
_HELD, _EASED, _OPENING, _RESTING = 0.15, (0.37, 0.325, 0.325), (0.4, 0.33, 0.33), 0.93
# A small map opens out early. Driven further, it gains little and loses its groups' distances.
_MOMENTUM_SIZES, _MOMENTA = (600, 3000, 10_000, 20_000), (0.93, 0.98, 0.993, 0.9967)
_EARLY_EXAGGERATION = 20
_RATE = 2.0
_SLACK = 0.2  # added to the stiffness, for points that are far from all their neighbours
_LOOK_AHEAD = 0.15  # a part of Nesterov's correction, which damps the stiffest springs
_LONGEST_MOVE = 5.0
_LONGEST_STRETCH = 20
_OVERSHOOT = 0.02
_CHECK_EVERY = 50


class Layout(Protocol):
    """Points, and a way to find the forces between them.

    The arrays have one shape, with the points in an order of the layout's own. The forces are
    those of the last step on one row at each point, times the number of rows.
    """

    points: Array
    velocity: Array
    masses: Array

    def advance(self, steps: Array) -> int:
        """Take the first few steps, and say how many."""

    def forces(self) -> tuple[Array, Array]:
        """The attraction and the repulsion."""

    def in_given_order(self, values: Array) -> Array: ...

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


def schedule(rows: int, perplexity: float, exaggeration: float, tuning: Tuning) -> Array:
    """One row of (exaggeration, rate, momentum) for each step.

    Exaggerated attraction first gathers the groups. It eases, the map opens out, and at the end
    the momentum falls so that the points come to rest.
    """
    slowness = max(10 / perplexity, 1) ** 0.25  # very few neighbours pass a pull on slowly
    usual, eased, opening = (
        np.interp(math.log(rows), np.log(_SIZES), each) for each in (_LENGTHS, _EASED, _OPENING)
    )
    length = tuning.length or round(slowness * usual)
    time = np.arange(length) / length
    # It eases slowly through its last values, at which a table without groups takes its shape.
    remaining = np.clip((eased - time) / (eased - _HELD), 0, 1) ** 2
    first = tuning.early_exaggeration or max(_EARLY_EXAGGERATION, exaggeration)
    exaggerations = exaggeration * (first / exaggeration) ** remaining
    # Forces are kept per row, which makes them `rows` times the gradient.
    rates = np.minimum(_RATE / exaggerations, (tuning.rate or math.inf) / rows)
    size = rows * max(30 / perplexity, 1) ** 2  # a low perplexity has further to open out
    highest = np.interp(math.log(size), np.log(_MOMENTUM_SIZES), _MOMENTA)
    momenta = np.where(time > opening, np.interp(time, [_RESTING, 1], [highest, 0.6]), 0.85)
    return np.column_stack([exaggerations, rates, momenta]).astype(np.float32)


def step(pull: Any, push: Any, stiffness: Any, velocity: Any, settings: Any) -> tuple[Any, Any]:
    """The move and the next velocity, for NumPy's arrays and for the kernels' lanes alike."""
    exaggeration, rate, momentum = settings[0], settings[1], settings[2]
    kick = rate * (push - exaggeration * pull) / (stiffness + _SLACK)
    # A hard kick brakes a point. Without that, one that swings past its neighbours gains speed.
    velocity = (momentum / (1 + kick * kick) * velocity + kick).clip(-_LONGEST_MOVE, _LONGEST_MOVE)
    return velocity + _LOOK_AHEAD * kick, velocity


def descend(layout: Layout, steps: Array, tuning: Tuning, advance: Advance) -> int:
    """Take the steps, unless a stopping rule that was asked for ends them. Returns their number."""
    stopping = _Stopping(layout, tuning)
    taken = 0
    while taken < len(steps):
        has_eased = steps[taken, 0] == steps[-1, 0]
        _keep_apart(layout)
        stretch = layout.advance(steps[taken : taken + _LONGEST_STRETCH])
        taken += stretch
        advance(stretch / len(steps))
        if has_eased and _has_overshot(layout, steps[-1, 0]):
            layout.velocity[:] = 0
        if has_eased and stopping.is_due(taken):
            break
    return taken


def _keep_apart(layout: Layout) -> None:
    """Exaggeration shrinks a table without groups until rounding would merge its points.

    The forces in so small a map are linear, so enlarging it changes nothing else.
    """
    if np.ptp(layout.points[:, 0]) < SPREAD:
        layout.points -= layout.points.mean(axis=0, dtype=np.float64)
        factor = max(SPREAD / (np.abs(layout.points).max() or SPREAD), 1)
        layout.points *= factor
        layout.velocity -= layout.velocity.mean(axis=0, dtype=np.float64)
        layout.velocity *= factor


def _has_overshot(layout: Layout, exaggeration: float) -> bool:
    """Momentum is carrying the map past its best size, from where it would be slow to return."""
    pull, push = layout.forces()
    radii = layout.points * layout.masses
    inward, outward = exaggeration * np.vdot(radii, pull), np.vdot(radii, push)
    is_growing = np.vdot(radii, layout.velocity) > 0
    excess = inward - outward if is_growing else outward - inward
    return bool(excess > _OVERSHOOT * inward)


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
