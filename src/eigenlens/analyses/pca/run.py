"""Principal component analysis of a table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from eigenlens.analyses.pca.components import flip_signs
from eigenlens.analyses.pca.evidence import PCAEvidence
from eigenlens.analyses.pca.method import PCA
from eigenlens.analyses.pca.result import PCAResult
from eigenlens.batches.load import load_dataset
from eigenlens.checks.rules import count_for_share
from eigenlens.dataset.dataset import Dataset
from eigenlens.errors import InputError, option
from eigenlens.keywords import SharedKeywords
from eigenlens.methods.pca.fit import PCAFit, fit_pca
from eigenlens.methods.pca.imputation import largest_rank
from eigenlens.methods.pca.krylov import TOLERANCE
from eigenlens.methods.pca.robust import robust_rows
from eigenlens.notes import Note, Weight, counted, listed, percent
from eigenlens.options import Options
from eigenlens.result.base import Result
from eigenlens.result.call import count_or_share, public
from eigenlens.result.styles import as_list

EVERY_AXIS_UP_TO = 1000  # columns; beyond, the axes that nobody asked for cost real time


@public(PCA.settings)
def pca(
    data: Any,
    n_components: int | float | str = "auto",
    *,
    whiten: bool = False,
    rotate: str | None = None,
    flip: str | Sequence[str] = (),
    robust: bool = False,
    threshold: float = 0.8,
    **options: Unpack[SharedKeywords],
) -> PCAResult:
    """Find the few directions along which a table's rows differ most.

    "auto" keeps the components that stand above chance, and at least two.

    >>> result = pca("wine.csv", 0.75)
    >>> result.loadings, result.scores, result.findings
    """
    count, share = count_or_share(n_components)
    if not 0 < threshold <= 1:
        raise InputError(f"{option('threshold', threshold)} must be a share, such as 0.8.")
    dataset = loaded = load_dataset(data, Options.of(options))
    _need_two_columns(dataset)
    notes: list[Note] = []
    if count:
        dataset = replace(dataset, rank=min(count, largest_rank(*dataset.values.shape)))
    handed_on = dataset  # so that every method sees the same filled cells
    if robust:
        dataset = _without_gross_outliers(dataset, notes)
    fit = _fit(dataset, count, share)
    if share:
        count = count_for_share(fit.variances, fit.total, share) or len(fit.axes)
    elif count and count > len(fit.axes):
        rows, columns = dataset.values.shape
        raise InputError(
            f"{option('n_components', count)} asks for more components than there are: these "
            f"{rows:,} rows and {columns:,} columns have rank {len(fit.axes):,}."
        )
    if not fit.complete:
        text = f"Only the first {counted(len(fit.axes), 'component')} were computed in full"
        notes.append(Note(f"{text}, by iteration to a relative tolerance of {TOLERANCE:g}."))
    names = [str(name) for name in as_list(flip)]
    rotated = [name for name in names if rotate and not name.upper().startswith("PC")]
    signs = flip_signs([name for name in names if name not in rotated], "PC", len(fit.axes))
    fit = replace(fit, axes=fit.axes * signs[:, None])
    if names:
        notes.append(Note(f"Turned round, as asked: {listed(names)}."))

    def again(**changes: Any) -> PCAEvidence:
        own: dict[str, Any] = {"rotate": rotate, "flip": flip, "robust": robust}
        return pca(loaded, n_components, **own | changes)._evidence

    evidence = PCAEvidence(dataset, fit, count, threshold, rotate, rotated, again)
    if rotate:
        evidence.rotation(rotate)  # a request that cannot be met fails now, not later
    result = PCAResult(evidence, notes, whiten=whiten)
    result._handed_on = handed_on
    return result


def explore_pca(dataset: Dataset, earlier: Mapping[str, Result], **settings: Any) -> PCAResult:
    return pca(dataset, **settings)


def _need_two_columns(dataset: Dataset) -> None:
    if len(dataset.recipe.inputs) < 2:
        idle = dataset.variables.extra_categories
        way_out = f" {option('mixed', True)} adds the categories." if idle else ""
        raise InputError(
            f"PCA needs at least two columns that vary, and {dataset.recipe.inputs[0]!r} is the "
            f"only one here.{way_out}"
        )


def _fit(dataset: Dataset, count: int | None, share: float | None) -> PCAFit:
    wide = len(dataset.columns) > EVERY_AXIS_UP_TO
    axes = max(count, 2) if count and wide and not dataset.variables.target else None
    while True:
        fit = fit_pca(
            dataset.every_row,
            scale=dataset.divisors,
            ddof=dataset.options.ddof,
            weights=dataset.weights,
            n_components=axes,
            seed=dataset.options.seed,
        )
        enough = len(fit.axes) >= (count or 0) and fit.variances.sum() >= (share or 0) * fit.total
        if fit.complete or enough or len(fit.axes) < (axes or 0):
            return fit
        axes = max(count or 0, 3 * len(fit.axes))


def _without_gross_outliers(dataset: Dataset, notes: list[Note]) -> Dataset:
    dataset.need_every_row(option("robust", True))
    if dataset.sparse or dataset.recipe.categories:
        raise InputError(f"{option('robust', True)} needs a dense table of measures.")
    kept = robust_rows(dataset.values, weights=dataset.weights, seed=dataset.options.seed).kept
    if not (ignored := int((~kept).sum())):
        notes.append(Note("The robust fit found no row to ignore, so it is the ordinary one."))
        return dataset
    text = (
        f"The robust fit ignored {counted(ignored, 'outlying row')} "
        f"({percent(ignored / len(kept))}). Every row still has scores."
    )
    notes.append(Note(text, Weight.MATTERS))
    weights = np.ones(len(kept)) if dataset.weights is None else dataset.weights
    return replace(dataset, weights=weights * kept)
