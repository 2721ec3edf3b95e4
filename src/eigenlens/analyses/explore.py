"""The main job: every method on one table, ready to report."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from eigenlens.analyses.analysis import Analysis
from eigenlens.analyses.clusters.run import cluster_dataset
from eigenlens.analyses.kernel_pca.result import KernelPCAResult
from eigenlens.analyses.kernel_pca.run import kernel_pca
from eigenlens.analyses.maps.run import map_dataset
from eigenlens.analyses.pca.run import pca as find_components
from eigenlens.batches.load import load_dataset
from eigenlens.dataset.dataset import Dataset
from eigenlens.errors import InputError
from eigenlens.notes import Note, Weight
from eigenlens.options import Options
from eigenlens.result.base import Result
from eigenlens.result.call import public

Part = TypeVar("Part", bound=Result)

MOST_KERNEL_ROWS = 3_000  # enough for a picture of the curve, and quick


@public
def explore(
    data: Any,
    n_components: int | float | str = "auto",
    *,
    n_clusters: int | str = "auto",
    perplexity: float | Sequence[float] = 30,
    dims: int = 2,
    rotate: str | None = None,
    robust: bool = False,
    threshold: float = 0.8,
    **options: Any,
) -> Analysis:
    """Run PCA, the checks against chance, k-means and t-SNE, and say what they show.

    `n_components`, `rotate`, `robust` and `threshold` are as in `pca`; `n_clusters` is as in
    `cluster`; `perplexity` and `dims` (2 or 3) are t-SNE's. `options` are those that all functions
    share; see `eigenlens.options.Options`.
    """
    dataset = load_dataset(data, Options.of(options))
    pca = find_components(
        dataset, n_components, rotate=rotate, robust=robust, threshold=threshold, **options
    )
    if not robust:
        dataset = pca.dataset  # so that every method sees the same filled cells
    notes: list[Note] = []
    failures: dict[str, str] = {}

    def attempt(topic: str, title: str, asked: bool, make: Callable[[], Part]) -> Part | None:
        """One part's trouble does not cost the reader the others."""
        try:
            part = make()
            part.all_findings  # noqa: B018 (worked out here, where a failure is caught)
        except InputError as error:
            if asked:
                raise
            notes.append(Note(f"{title} was left out. {error}", Weight.MATTERS))
        except Exception as error:
            failures[topic] = f"{title} failed: {type(error).__name__}: {error}"
        else:
            return part
        return None

    cluster = attempt(
        "clusters", "Clustering", n_clusters != "auto", lambda: cluster_dataset(dataset, n_clusters)
    )
    tsne = attempt(
        "map",
        "t-SNE",
        (dims, perplexity) != (2, 30),
        lambda: map_dataset(dataset, dims, perplexity),
    )
    kernel = None
    if pca.evidence.curvature and pca.evidence.curvature.curved:
        kernel = attempt("kernel", "Kernel PCA", False, lambda: _curved_components(dataset))
        if kernel and len(dataset.rows) > MOST_KERNEL_ROWS:
            notes.append(Note(f"Kernel PCA used {MOST_KERNEL_ROWS:,} random rows."))
    return Analysis(pca, cluster, tsne, kernel, notes, failures)


def _curved_components(dataset: Dataset) -> KernelPCAResult:
    result = kernel_pca(dataset.sample(MOST_KERNEL_ROWS), seed=dataset.options.seed)
    result.command = ""  # no call repeats a fit to that sample
    return result
