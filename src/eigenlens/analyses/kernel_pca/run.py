"""`eigenlens.kernel_pca`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Unpack

import numpy as np

from eigenlens.analyses.kernel_pca.evidence import KernelEvidence
from eigenlens.analyses.kernel_pca.method import KERNEL_PCA
from eigenlens.analyses.kernel_pca.result import KernelPCAResult
from eigenlens.analyses.pca.components import flip_signs
from eigenlens.analyses.pca.result import PCAResult
from eigenlens.arrays import Array, dense
from eigenlens.batches.load import load_dataset
from eigenlens.checks.rules import count_for_share
from eigenlens.dataset.dataset import Dataset
from eigenlens.errors import InputError, option, suggest
from eigenlens.keywords import SharedKeywords
from eigenlens.methods.kernel_pca.fit import EXACT_ROWS, KernelFit, fit_kernel_pca
from eigenlens.methods.kernel_pca.kernels import KERNELS, Kernel, default_gamma
from eigenlens.notes import Note, Weight, counted, percent
from eigenlens.options import Options
from eigenlens.result.base import Result
from eigenlens.result.call import count_or_share, public, without_pca_options
from eigenlens.result.styles import as_list

MOST_COMPONENTS = 1_000
MOST_LANDMARKS = 10_000
MOST_DENSE_CELLS = 100_000_000

_DRAWN = 2
_MOST_EXPLORED = 3_000  # rows: enough for a picture of the curve, and quick
_SHOWN = 6  # components computed at least, to show what the kept ones stand beside
_SEARCHED = 100  # components in which to look for a share of the variance
_WELL_SPANNED = 0.9


@public(KERNEL_PCA.settings)
def kernel_pca(
    data: Any,
    n_components: int | float | str = "auto",
    *,
    kernel: str = "rbf",
    gamma: float | None = None,
    degree: int | None = None,
    coef0: float | None = None,
    landmarks: int | None = None,
    flip: str | Sequence[str] = (),
    **options: Unpack[SharedKeywords],
) -> KernelPCAResult:
    """Principal components that can follow curves.

    The answer is exact up to 20,000 rows. Beyond, or if `landmarks` gives their number, the rows
    are projected on some random ones.
    """
    given = {"gamma": gamma, "degree": degree, "coef0": coef0}
    given = {name: value for name, value in given.items() if value is not None}
    chosen, shared = _kernel(kernel, given), without_pca_options(options, "Kernel PCA")
    count, share = count_or_share(n_components)
    if count and count > MOST_COMPONENTS:
        raise InputError(
            f"{option('n_components', count)} is over the limit of {MOST_COMPONENTS:,}."
        )
    _check_options(chosen, shared, landmarks)
    is_given = chosen.name == "precomputed"
    dataset = load_dataset(data, replace(shared, scale=False, plain=True) if is_given else shared)
    rows, notes, seed = _rows(dataset, is_given), [], dataset.options.seed
    if gamma is None and "gamma" in chosen.parameters:
        chosen = replace(chosen, gamma=default_gamma(chosen.name, rows, seed))
        notes.append(_gamma_note(chosen))
    if dataset.weights is not None:
        text = "The weights set each column's mean and scale; in kernel PCA each row counts once."
        notes.append(Note(text, Weight.MATTERS))
    computed = _SEARCHED if share else max(count or 0, _SHOWN)
    fit = fit_kernel_pca(rows, chosen, computed, seed=seed, landmarks=landmarks)
    kept = _count_to_keep(count, share, fit, notes)
    signs = flip_signs([str(name) for name in as_list(flip)], "KPC", kept)
    fit = fit.flipped(np.pad(signs, (0, len(fit.eigenvalues) - kept), constant_values=1))
    return KernelPCAResult(KernelEvidence(dataset, chosen, fit, kept), [*notes, _solver_note(fit)])


def explore_kernel_pca(dataset: Dataset, earlier: Mapping[str, Result]) -> KernelPCAResult | None:
    """Only where PCA's straight axes miss a curve."""
    pca = earlier["pca"]
    assert isinstance(pca, PCAResult)
    if not (pca._evidence.curvature and pca._evidence.curvature.curved):
        return None
    result = kernel_pca(dataset.sample(_MOST_EXPLORED))
    if len(dataset.rows) > _MOST_EXPLORED:
        result._notes += (Note(f"Kernel PCA used {_MOST_EXPLORED:,} random rows."),)
    result._prominence = 0.5  # nobody asked for it, so its findings stay beside its chart
    return result


def _kernel(name: str, given: dict[str, Any]) -> Kernel:
    name = "polynomial" if name == "poly" else name
    if name not in KERNELS:
        raise InputError(
            f"{option('kernel', name)} is not possible: choose from {', '.join(KERNELS)}."
            + suggest(str(name), KERNELS)
        )
    for parameter, value in given.items():
        if parameter not in Kernel(name).parameters:
            raise InputError(f"The {name} kernel has no use for {option(parameter, value)}.")
        is_number = isinstance(value, Real) and math.isfinite(value)
        # Other values would not make a kernel: its matrix could have negative eigenvalues.
        allowed, needed = {
            "gamma": (is_number and value > 0, "a number above 0"),
            "degree": (is_number and value >= 1 and value % 1 == 0, "a whole number from 1"),
            "coef0": (is_number and value >= 0, "a number from 0"),
        }[parameter]
        if not allowed:
            raise InputError(f"{option(parameter, value)} must be {needed}.")
    return Kernel(name, **{parameter: float(value) for parameter, value in given.items()})


def _check_options(kernel: Kernel, options: Options, landmarks: int | None) -> None:
    for name in ("weights", "log", "negate", "clip", "mixed"):
        if kernel.name == "precomputed" and getattr(options, name):
            raise InputError(f"Kernel PCA with the {kernel.name} kernel cannot use {option(name)}.")
    if landmarks is not None and kernel.name == "precomputed":
        raise InputError(f"A precomputed kernel has no use for {option('landmarks')}.")
    if landmarks is not None and landmarks not in range(2, MOST_LANDMARKS + 1):
        raise InputError(f"{option('landmarks', landmarks)} must be from 2 to {MOST_LANDMARKS:,}.")


def _rows(dataset: Dataset, is_given: bool) -> Array:
    height, width = dataset.values.shape
    if dataset.sparse and height * width > MOST_DENSE_CELLS:
        raise InputError(
            f"Kernel PCA would make this sparse table dense, which is possible up to "
            f"{MOST_DENSE_CELLS:,} cells. Run it on the scores of an ordinary PCA."
        )
    if not is_given:
        return dataset.standardised
    matrix = dense(dataset.values)
    if height != width:
        raise InputError(
            f"A precomputed kernel must be square, but {dataset.table.name} gives "
            f"{counted(height, 'row')} and {counted(width, 'column')} of numbers."
        )
    if not np.abs(matrix - matrix.T).max() <= 1e-6 * np.abs(matrix).max():
        raise InputError(
            "A precomputed kernel must be symmetric, with no empty cell and with its rows in the "
            "order of its columns."
        )
    return matrix


def _count_to_keep(
    count: int | None, share: float | None, fit: KernelFit, notes: list[Note]
) -> int:
    real = int(np.count_nonzero(fit.eigenvalues))
    if not real:
        raise InputError("Every row looks the same to this kernel. Try another, or another gamma.")
    if share:
        if enough := count_for_share(fit.eigenvalues[:real], fit.trace, share):
            return enough
        held = percent(fit.eigenvalues.sum() / fit.trace)
        raise InputError(
            f"The first {real} components hold only {held} of the variance that this kernel sees. "
            f"Give {option('n_components')} a smaller share, or a count."
        )
    if count and real < count:
        text = f"This kernel finds only {counted(real, 'component')}, not {count:,}."
        notes.append(Note(text, Weight.MATTERS))
    return min(count or _DRAWN, real)


def _gamma_note(kernel: Kernel) -> Note:
    reason = (
        "a quarter of the pairs of rows lie within the kernel's width. A larger one follows "
        "finer curves"
        if kernel.name == "rbf"
        else "a typical row's product with itself is 1"
    )
    return Note(f"Gamma was set to {kernel.gamma:.3g}, so that {reason}.")


def _solver_note(fit: KernelFit) -> Note:
    if not fit.landmarks:
        return Note(f"Kernel PCA is exact: every pair of {len(fit.vectors):,} rows was compared.")
    text = (
        f"Kernel PCA is approximate (Nyström's method): each row was compared with "
        f"{fit.landmarks:,} random ones, which span {percent(fit.captured)} of the variance."
    )
    if len(fit.vectors) > EXACT_ROWS:
        text += f" Comparing every pair is affordable up to {EXACT_ROWS:,} rows."
    return Note(text, Weight.DETAIL if fit.captured >= _WELL_SPANNED else Weight.MATTERS)
