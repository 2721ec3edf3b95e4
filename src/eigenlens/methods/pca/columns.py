"""How each column is centred and scaled, as its moments decide."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from eigenlens.arrays import Array
from eigenlens.errors import InputError
from eigenlens.methods.pca.moments import Moments
from eigenlens.notes import counted

EPSILON = float(np.finfo(np.float64).eps)
_NARROWEST, _WIDEST = 1e-140, 1e140  # deviations whose squares, and sums of those, float64 holds


class NotFiniteError(InputError):
    def __init__(
        self, message: str = "The data hold NaN, infinity, or numbers too large to add up."
    ) -> None:
        super().__init__(message)


def check_spreads(spreads: Array) -> None:
    """Refuse columns, as scaled, whose variances and squared distances float64 cannot hold."""
    if (widest := spreads.max(initial=0)) and not _NARROWEST < widest < _WIDEST:
        raise InputError(
            f"Unscaled columns that spread over {widest:.0e} have variances too "
            f"{'large' if widest > 1 else 'small'} to work with. "
            "Standardise the columns, or change their unit."
        )


@dataclass(frozen=True)
class ColumnScaling:
    center: Array  # (p,)
    scale: Array  # (p,)
    spread: Array  # (p,) standard deviations before scaling; exactly 0 for a constant column
    count: int
    ddof: int
    divisor: float
    precision: float

    @classmethod
    def of(cls, moments: Moments, scale: bool | Array, ddof: int) -> Self:
        if moments.count < 2:
            raise InputError(f"PCA needs at least 2 rows, and has {counted(moments.count, 'row')}.")
        if not (np.isfinite(moments.offset).all() and np.isfinite(moments.squares).all()):
            raise NotFiniteError
        center, divisor = moments.mean, moments.divisor(ddof)
        spread = np.sqrt(np.maximum(moments.squares, 0) / divisor) * moments.unit
        spread[spread <= EPSILON * np.abs(center)] = 0
        if isinstance(scale, bool | np.bool_):
            scale = np.where(spread > 0, spread, 1.0) if scale else np.ones_like(spread)
        divisors = np.asarray(scale, dtype=np.float64)
        check_spreads(spread / divisors)
        return cls(center, divisors, spread, moments.count, ddof, divisor, moments.precision)

    @cached_property
    def factors(self) -> Array:
        """What multiplies each centred column. Zero silences a constant column's rounding."""
        return (self.spread > 0) / self.scale

    @property
    def variances(self) -> Array:
        return (self.spread / self.scale) ** 2

    @property
    def most_components(self) -> int:
        return min(self.count - 1, int(np.count_nonzero(self.spread)))

    def covariance(self, moments: Moments) -> Array:
        factors = self.factors * moments.unit / np.sqrt(self.divisor)
        return np.asarray(moments.scatter * np.outer(factors, factors))

    def rounding_variance(self, axes: Array) -> Array:
        """The variance along each axis that rounding the input's cells could account for."""
        magnitudes = np.hypot(self.center, self.spread) * self.factors
        # The largest variance in pure noise is this many times a cell's (Marchenko and Pastur).
        edge = (1 + np.sqrt(len(magnitudes) / self.count)) ** 2
        return np.asarray(edge * axes**2 @ (self.precision / 2 * magnitudes) ** 2)
