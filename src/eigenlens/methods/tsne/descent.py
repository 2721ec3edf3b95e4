"""Gradient descent with momentum and gains: its schedule, its one step, and its loop."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from eigenlens.arrays import Array
from eigenlens.parallel import chunks

_LONGEST_MOVE = 5.0


class Layout(Protocol):
    """Points, and a way to find the forces between them."""

    def advance(self, steps: Array) -> None:
        """Take one step for each row of (exaggeration, rate, momentum)."""

    def coordinates(self) -> Array: ...

    def divergence(self) -> float: ...

    def gradient_norm(self) -> float: ...


@dataclass(frozen=True)
class Schedule:
    """Exaggerated attraction first gathers the groups; then the map opens out."""

    exaggeration: float = 1.0
    early_exaggeration: float = 12.0
    length: int | None = None
    rate: float | None = None  # for the gradient without its factor of 4

    def steps(self, rows: int) -> Array:
        """One row of (exaggeration, rate, momentum) for each step."""
        length = self.length or 500
        early = length // 5
        eased = np.clip((np.arange(length) - early) / max(0.06 * length, 1), 0, 1)
        first = max(self.early_exaggeration, self.exaggeration)
        exaggeration = first * (self.exaggeration / first) ** eased
        # Forces are kept per row, which makes them `rows` times the gradient.
        rate = 1 / exaggeration if self.rate is None else np.full(length, self.rate / rows)
        momentum = np.where(eased > 0, 0.9, 0.8)
        return np.column_stack([exaggeration, rate, momentum]).astype(np.float32)


def step(gradient: Any, velocity: Any, gains: Any, rate: Any, momentum: Any) -> tuple[Any, Any]:
    """The next velocity and gains, for NumPy's arrays and for the kernels' lanes alike."""
    downhill = gradient * velocity < 0
    gains = (0.8 * gains + downhill * (0.2 * gains + 0.2)).clip(0.01, 1e3)
    velocity = momentum * velocity - rate * gains * gradient
    return velocity.clip(-_LONGEST_MOVE, _LONGEST_MOVE), gains


def stretches(steps: Array) -> Iterator[slice]:
    """Runs of steps over which the points move little enough to share one tree."""
    yield from chunks(len(steps), 10)


def descend(layout: Layout, steps: Array, finished: Callable[[int], bool]) -> int:
    """Step until the end, or until `finished(steps taken)`. Returns the number taken."""
    for stretch in stretches(steps):
        layout.advance(steps[stretch])
        if finished(stretch.stop):
            return stretch.stop
    return len(steps)
