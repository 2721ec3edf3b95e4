"""Where distances between rows are taken: the standardised columns, or their leading components."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenlens.arrays import Array, standardise
from eigenlens.dataset.dataset import Dataset
from eigenlens.methods.pca.blocks import project
from eigenlens.methods.pca.fit import fit_pca
from eigenlens.notes import Note, Weight, counted, percent
from eigenlens.result.base import Columns


@dataclass(frozen=True)
class RowSpace:
    center: Array  # (features,)
    scale: Array  # (features,)
    axes: Array | None  # (components, features), orthonormal rows; None keeps the columns

    def enter(self, filled: Any) -> Array:
        """Prepared rows, dense or sparse, as points."""
        if self.axes is None:
            return standardise(filled, self.center, self.scale)
        return project(filled, self.center, self.scale, (self.axes / self.scale).T)


def reach_of(distances: Array) -> float:
    """How far off a new row may lie. Not the largest distance, which one wild row would set."""
    return 1.5 * float(np.quantile(distances, 0.99))


def flag_beyond(distances: Array, reach: float, what: str) -> tuple[Columns, list[Note]]:
    unusual = distances > reach
    text = f"Far from {what}: {counted(int(unusual.sum()), 'row')}, marked in the column 'unusual'."
    return {"unusual": unusual}, [Note(text, Weight.MATTERS)] if unusual.any() else []


def row_space(
    dataset: Dataset, *, widest: float, components: int, centred: bool = True
) -> tuple[RowSpace, Array, list[Note]]:
    """The space, the rows in it, and what to say of it. Beyond `widest` columns it is reduced.

    With `centred` false the origin stays where it is, as the angles between rows need.
    """
    center, scale = dataset.scaling
    origin = center if centred else np.zeros_like(center)
    notes = []
    if dataset.weights is not None:
        text = "The weights set each column's mean and scale; here every row then counts once."
        notes.append(Note(text, Weight.MATTERS))
    if len(center) <= widest:
        space = RowSpace(origin, scale, None)
        return space, dataset.standardised if centred else space.enter(dataset.filled), notes
    fit = fit_pca(dataset.filled, scale=scale, n_components=components, seed=dataset.options.seed)
    axes = fit.axes if centred else np.linalg.qr(np.vstack([fit.axes, center / scale]).T)[0].T
    share = fit.variances[: len(fit.axes)].sum() / fit.total
    text = (
        f"The {len(center):,} columns were first reduced to {len(fit.axes)} principal components, "
        f"which hold {percent(share)} of the variance. Distances between rows are taken in those."
    )
    space = RowSpace(origin, scale, axes)
    return space, space.enter(dataset.filled), [*notes, Note(text)]
