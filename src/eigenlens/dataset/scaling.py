"""What each prepared column is divided by."""

import numpy as np

from eigenlens.arrays import Array, is_sparse
from eigenlens.dataset.recipe import Recipe
from eigenlens.errors import InputError
from eigenlens.methods.pca.columns import ColumnScaling
from eigenlens.methods.pca.robust import MAD_TO_SD
from eigenlens.notes import Note
from eigenlens.options import Options

SCALING_NOTES: dict[bool | str, Note] = {
    True: Note("Each column was standardised, so that its units do not matter."),
    "robust": Note("Each column was centred and divided by its median absolute deviation."),
    False: Note("Columns were not scaled, so those with larger numbers count for more."),
}


def divisors_of(values: Array, moments: ColumnScaling, recipe: Recipe, options: Options) -> Array:
    """`moments` has each column's mean and standard deviation."""
    measures, deviation = len(recipe.measures), moments.scale
    divisors = deviation.copy() if options.scale else np.ones_like(deviation)
    if options.scale == "robust":
        if is_sparse(values):
            raise InputError("A sparse table cannot be robustly scaled.")
        values = values[:, :measures]
        spread = MAD_TO_SD * np.nanmedian(np.abs(values - np.nanmedian(values, 0)), 0)
        # A column that is mostly one value has no such spread.
        divisors[:measures] = np.where(spread > 0, spread, deviation[:measures])
    # An indicator over √(its share) gives a category the inertia (levels - 1), as a measure has 1.
    # MCA averages over the categories besides.
    averaged, count = 1 if measures else len(recipe.categories), moments.count
    shares = np.maximum(moments.center[measures:], 1 / count**2)
    divisors[measures:] = np.sqrt(shares * averaged * count / (count - options.ddof))
    return divisors
