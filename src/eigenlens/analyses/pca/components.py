"""The components that sentences and charts speak of: the principal ones, or the rotated ones."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.errors import InputError, option
from eigenlens.methods.pca.blocks import project
from eigenlens.methods.pca.fit import PCAFit
from eigenlens.methods.pca.rotation import Rotation
from eigenlens.methods.sampling import divisors
from eigenlens.notes import listed, percent

_LEADING = 0.6  # of a component's largest loading
_COVERED = 2 / 3  # of a component, that its leading columns must supply
_SALIENT = 0.4  # the usual least loading of an item on a rotated component


@dataclass(frozen=True)
class Components:
    prefix: str
    fit: PCAFit
    shares: Array  # (k,) or more
    loadings: Array  # (k, p): unit axes, or the rotated pattern of standardised columns
    weights: Array  # (k, p), from standardised rows to scores
    rotation: Rotation | None = None

    @classmethod
    def principal(cls, fit: PCAFit, shares: Array) -> Self:
        return cls("PC", fit, shares, fit.axes, fit.axes)

    @classmethod
    def rotated(cls, fit: PCAFit, held: float, rotation: Rotation) -> Self:
        """Together they have the share `held`."""
        shares = held * rotation.variances / rotation.variances.sum()
        pattern = rotation.loadings.T / divisors(fit.column_variances)
        return cls("RC", fit, shares, pattern, rotation.weights.T, rotation)

    def __len__(self) -> int:
        return len(self.loadings)

    def names(self, chosen: Iterable[int]) -> str:
        return component_names(chosen, self.prefix)

    def name(self, at: int) -> str:
        return f"{self.prefix}{at + 1}"

    def title(self, at: int) -> str:
        return f"{self.name(at)} ({percent(self.shares[at])})"

    def scores(self, filled: Array, chosen: Indices) -> Array:
        fit = self.fit
        return project(filled, fit.center, fit.spread, (self.weights[chosen] / fit.scale).T)

    def correlations(self, chosen: Indices) -> Array:
        """(columns, chosen)."""
        if self.rotation is None:
            return self.fit.correlations(chosen)
        return np.asarray(self.loadings.T @ self.rotation.correlations[:, chosen])

    def leading(self, at: int) -> Indices:
        """The columns that make a component, the largest loading first."""
        order: Indices = np.argsort(-np.abs(self.loadings[at]).round(9), kind="stable")
        sizes = np.abs(self.loadings[at, order])
        if self.rotation:
            return order[: np.count_nonzero(sizes >= min(_SALIENT, _LEADING * sizes[0]))]
        short_of_enough = np.cumsum(sizes**2) - sizes**2 < _COVERED
        return order[: np.count_nonzero(short_of_enough | (sizes >= _LEADING * sizes[0]))]


def component_names(chosen: Iterable[int], prefix: str = "PC") -> str:
    """Positions from 0, as 'PC1 and PC2' or 'PC1 to PC9'."""
    numbers = [int(each) + 1 for each in chosen]
    if len(numbers) > 3 and numbers == list(range(numbers[0], numbers[-1] + 1)):
        return f"{prefix}{numbers[0]} to {prefix}{numbers[-1]}"
    return listed([f"{prefix}{number}" for number in numbers])


def flip_signs(flip: Sequence[str], prefix: str, count: int) -> Array:
    """-1 for each of `count` components that `flip` names, as 'PC2' or '2', and 1 for the rest."""
    signs = np.ones(count)
    for name in flip:
        match = re.fullmatch(rf"(?:{prefix})?(\d+)", name, re.IGNORECASE)
        if not match or not 1 <= int(match[1]) <= count:
            known = component_names(range(count), prefix)
            raise InputError(f"{option('flip', name)} names no component: there are {known}.")
        signs[int(match[1]) - 1] = -1
    return signs
