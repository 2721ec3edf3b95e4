"""`result.plot`: hands each result's arrays to the charts that describe them."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from eigenlens.results.base import Result
from eigenlens.results.plots.base import MOST_DOTS, Plots
from eigenlens.results.plots.clusters import ClusterPlots
from eigenlens.results.plots.maps import KernelPlots, MapPlots
from eigenlens.results.plots.parts import Parts
from eigenlens.results.plots.pca import PCAPlots
from eigenlens.results.plots.plot import Plot


class AnalysisPlots(PCAPlots, ClusterPlots, MapPlots, KernelPlots):
    """The charts of every method."""


def plots_for(result: Result) -> Plots:
    parts = Parts.of(result)
    kinds: list[tuple[Result | None, type[Plots]]] = [
        (parts.pca, PCAPlots),
        (parts.cluster, ClusterPlots),
        (parts.tsne, MapPlots),
        (parts.kernel, KernelPlots),
    ]
    kind = next((kind for part, kind in kinds if part is result), AnalysisPlots)
    plots = kind(parts, MOST_DOTS)
    for name, method in inspect.getmembers(kind, inspect.isfunction):
        if method.__annotations__.get("return") is Plot and not name.startswith("_"):
            setattr(plots, name, _taking_axes(getattr(plots, name)))
    return plots


def _taking_axes(chart: Callable[..., Plot]) -> Callable[..., Any]:
    """Let `chart(ax=axes)` stand for `chart().draw(axes)`, as users of Matplotlib expect."""

    @functools.wraps(chart)
    def make(*arguments: Any, ax: Any = None, **options: Any) -> Any:
        plot = chart(*arguments, **options)
        return plot if ax is None else plot.draw(ax)

    return make
