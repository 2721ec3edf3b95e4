"""Where distances between rows are taken: the scaled columns, or their leading components."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from eigenlens.arrays import Array, standardise
from eigenlens.errors import option
from eigenlens.limits import check_memory
from eigenlens.methods.neighbours.graph import NeighbourGraph
from eigenlens.methods.pca.blocks import project
from eigenlens.methods.pca.fit import fit_pca
from eigenlens.notes import Note, Weight, percent

Value = TypeVar("Value")

MOST_COLUMNS = 100  # a wider table is reduced
COMPONENTS, EMBEDDING_COMPONENTS = 50, 100  # an embedding's small components are no noise
_TOLERANCE = 0.02  # of an iterated axis: the last are nearly tied, and any mix of them serves


@dataclass(frozen=True)
class Basis:
    """Turns prepared rows into points. A model saves it."""

    center: Array  # (features,)
    scale: Array  # (features,)
    axes: Array | None  # (components, features), orthonormal rows; None keeps the columns

    def enter(self, filled: Any) -> Array:
        """The rows may be dense or sparse."""
        if self.axes is None:
            return standardise(filled, self.center, self.scale, order="C")  # read row by row
        return project(filled, self.center, self.scale, (self.axes / self.scale).T)


@dataclass(frozen=True)
class Space:
    """A dataset's rows as points, for its maps, its clusters and its report alike."""

    basis: Basis
    graph: NeighbourGraph
    notes: tuple[Note, ...]
    _latest: dict[str, tuple[Hashable, Any]] = field(default_factory=dict, repr=False)

    @property
    def points(self) -> Array:
        """(rows, dimensions), identical rows included."""
        return self.graph.rows

    def remember(self, slot: str, settings: Hashable, compute: Callable[[], Value]) -> Value:
        """Work on these points alone is not done again until its `settings` change."""
        if slot not in self._latest or self._latest[slot][0] != settings:
            self._latest[slot] = settings, compute()
        value: Value = self._latest[slot][1]
        return value


def find_space(
    filled: Any,
    center: Array,
    scale: Array,
    metric: str,
    seed: int,
    *,
    weighted: bool,
    embedding: bool,
) -> Space:
    count, width = filled.shape
    if metric == "precomputed":
        basis = Basis(np.zeros(width), np.ones(width), None)
        return Space(basis, NeighbourGraph(np.ascontiguousarray(filled), metric, seed), ())
    # The angles between rows that were not scaled are taken at the table's own origin.
    centred = metric != "cosine" or (scale != 1).any()
    basis, notes = Basis(center if centred else np.zeros_like(center), scale, None), []
    if weighted:
        text = "The weights set each column's mean and scale; here every row then counts once."
        notes.append(Note(text, Weight.MATTERS))
    if metric == "manhattan":  # principal components turn the table, which changes these distances
        way_out = f"With {option('metric', 'euclidean')} a wide table is reduced first."
        check_memory(16 * count * width, "Manhattan distances over every column", way_out)
    elif width > MOST_COLUMNS:
        kept = EMBEDDING_COMPONENTS if embedding else COMPONENTS
        fit = fit_pca(filled, scale=scale, n_components=kept, seed=seed, tolerance=_TOLERANCE)
        axes = fit.axes if centred else np.linalg.qr(np.vstack([fit.axes, center]).T)[0].T
        basis, share = (
            Basis(basis.center, scale, axes),
            fit.variances[:kept].sum() / fit.total,
        )
        text = (
            f"The {width:,} columns were first reduced to {len(fit.axes)} principal components, "
            f"which hold {percent(share)} of the variance. Distances between rows are taken in "
            "those."
        )
        notes.append(Note(text))
    return Space(basis, NeighbourGraph(basis.enter(filled), metric, seed), tuple(notes))
