"""Kernel PCA's section of a report."""

from eigenlens.analyses.kernel_pca.evidence import KernelEvidence
from eigenlens.analyses.kernel_pca.plots import KernelPlots
from eigenlens.notes import percent
from eigenlens.report.page import Exhibit, View
from eigenlens.result.chapter import Blocks, Chapter, Source

_READINGS = {
    "kernel": (
        "Each dot is a row. Kernel components can follow a curve that straight ones cut across."
    ),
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
    return [Exhibit("kernel", views, "Show")]


CHAPTERS = [Chapter("kernel", "Is the cloud curved?", ["kernel"], _blocks, _THEORY)]
