"""Kernel PCA's section of a report."""

from collections.abc import Iterator

import numpy as np

from eigenlens.analyses.kernel_pca.evidence import KernelEvidence
from eigenlens.analyses.kernel_pca.findings import DISTANCE
from eigenlens.analyses.kernel_pca.plots import KernelPlots
from eigenlens.analyses.pca.views import claims, comparison_views
from eigenlens.arrays import Indices, dense
from eigenlens.charts.chart import Axis, Chart, Panel
from eigenlens.charts.strips import thinned
from eigenlens.notes import percent
from eigenlens.report.page import Exhibit, View
from eigenlens.result.chapter import Blocks, Chapter, Source

_READINGS = {
    "kernel": (
        "Each dot is a row. Kernel components can follow a curve that straight ones cut across."
    ),
    "shape": "Each dot is a row. The nearer the dots lie to a line, the closer the relation.",
    "kernel_scree": "Each bar is a component's share of all the variance in the kernel's space.",
}
_THEORY = (
    "Kernel PCA works from how similar each pair of rows is, by a measure called the kernel. "
    "That amounts to PCA in a larger space in which curves can be straight. Its components "
    "have no loadings, and its shares cannot be compared with those of plain PCA."
)


def _blocks(source: Source[KernelEvidence, KernelPlots]) -> Blocks:
    found = source.evidence
    count = min(found.kept, 2)
    drawn = "KPC1 and KPC2 hold" if count == 2 else "KPC1 holds"
    shows = f"{drawn} {percent(found.shares[:count].sum())} of the variance as the kernel sees it."
    chart = source.plots.kernel().chart
    views = [
        View(chart, _READINGS["kernel"], shows, "Rows", source.plots._first_component, "none"),
        View(source.plots.kernel_scree().chart, _READINGS["kernel_scree"], shows, "Shares"),
    ]
    rows = source.styles.rows_of(found)
    views += _shape_views(source, rows)
    views += comparison_views(found.comparisons, source.findings, "kernel", source.styles, rows)
    return [Exhibit("kernel", views, "Show")]


def _shape_views(source: Source[KernelEvidence, KernelPlots], rows: Indices) -> Iterator[View]:
    """Each component against the nearest straight one, and against what it is said to follow."""
    found, names = source.evidence, source.dataset.recipe.descriptions
    if not (straight := found.straight):
        return
    shapes = (
        shown for each, shown in claims(source.findings, "kernel") if "linear_r2" in each.evidence
    )
    for at, shown in enumerate(shapes):
        across = {"The nearest weighted sum of the columns": straight.sums[:, at]}
        for name in shown.columns:
            if name == DISTANCE:
                across[name] = straight.distances
            else:
                across[name] = dense(found.dataset.filled[:, [names.index(name)]])[:, 0]
        row_style, panels = thinned(source.styles.row_style().within(rows)), []
        for title, values in across.items():
            places = source.styles.for_every_row(rows, np.c_[values, found.scores[:, at]])
            axes = Axis.over(title, values), Axis.over(shown.view, places[:, 1])
            panels.append(Panel([row_style.points(places)], *axes, aspect=0.4 * len(across)))
        chart = Chart(f"What {shown.view} follows", panels, len(panels), row_style.note, row_style)
        shows = f"The nearest straight component accounts for {percent(straight.shares[at])} of it."
        yield View(chart, _READINGS["shape"], shows, shown.view)


CHAPTERS = [Chapter("kernel", "Is the cloud curved?", ["kernel"], _blocks, _THEORY)]
