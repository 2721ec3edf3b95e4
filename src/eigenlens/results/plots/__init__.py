"""`result.plot`: hands each result's arrays to the charts that describe them."""

from eigenlens.analyses.clusters.plots import ClusterPlots
from eigenlens.analyses.maps.plots import KernelPlots, MapPlots
from eigenlens.analyses.pca.plots import PCAPlots
from eigenlens.result.base import Result
from eigenlens.results.plots.base import MOST_DOTS, Plots
from eigenlens.results.plots.parts import ResultParts

__all__ = ["AnalysisPlots", "ClusterPlots", "KernelPlots", "MapPlots", "PCAPlots", "Plots"]


class AnalysisPlots(PCAPlots, ClusterPlots, MapPlots, KernelPlots):
    """The charts of every method."""


def plots_for(result: Result) -> Plots:
    parts = ResultParts.of(result)
    kinds: list[tuple[Result | None, type[Plots]]] = [
        (parts.pca, PCAPlots),
        (parts.cluster, ClusterPlots),
        (parts.tsne, MapPlots),
        (parts.kernel, KernelPlots),
    ]
    kind = next((kind for part, kind in kinds if part is result), AnalysisPlots)
    return kind(parts, MOST_DOTS)
