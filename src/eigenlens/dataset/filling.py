"""Filling the empty cells of the prepared rows, and saying so."""

from collections.abc import Iterator

from eigenlens.arrays import Array, dense, sample_rows
from eigenlens.dataset.recipe import Recipe
from eigenlens.dataset.rows import RowCounts
from eigenlens.errors import option
from eigenlens.methods.pca.imputation import Imputer, fit_imputer
from eigenlens.notes import Note, Weight, counted, percent
from eigenlens.options import Options

_SAMPLE_CELLS = 2_000_000  # of a complete table, to learn how to fill new rows


def fit_filling(
    values: Array, weights: Array | None, recipe: Recipe, options: Options, has_gaps: bool
) -> tuple[Imputer, Array]:
    """The imputer, and the rows that it was fitted to, filled: all of them if there are gaps."""
    count, width = values.shape
    most = count if has_gaps else max(_SAMPLE_CELLS // width, 200)
    rows = sample_rows(count, most, options.seed)
    return fit_imputer(
        dense(values[rows]),
        rank=0 if options.missing == "mean" else options.impute_rank,
        scale=bool(options.scale or recipe.categories),
        weights=None if weights is None else weights[rows],
        blocks=recipe.blocks,
        seed=options.seed,
    )


def filling_notes(imputer: Imputer, counts: RowCounts, recipe: Recipe) -> Iterator[Note]:
    share, rank = counts.gaps / (counts.fitted * len(recipe.inputs)), imputer.rank
    source = f"related columns, by {counted(rank, 'component')}" if rank else "column means"
    if imputer.rows < counts.fitted:
        source += f" fitted to {imputer.rows:,} of the rows"
    text = (
        f"Filled {counted(counts.gaps, 'empty cell')} ({percent(share)}) from {source}. "
        "Filled cells do not count as evidence."
    )
    yield Note(text, Weight.MATTERS if share >= 0.01 else Weight.DETAIL)
    if not imputer.converged:
        text = f"The filling had not settled: try a lower {option('impute_rank')}."
        yield Note(text, Weight.MATTERS)
