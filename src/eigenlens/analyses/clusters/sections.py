"""The clusters' section of a report."""

from eigenlens.analyses.clusters.evidence import Clustering
from eigenlens.analyses.clusters.findings import borders_said
from eigenlens.analyses.clusters.plots import ClusterPlots
from eigenlens.charts.text import number
from eigenlens.notes import quoted
from eigenlens.report.page import Exhibit, Listing, View
from eigenlens.result.chapter import Blocks, Chapter, Source

_VIEWS = {
    "profiles": ("Profiles", "Blue is above the average of all rows, and orange is below it."),
    "markers": ("Heatmap", "Each upright strip is a row. Blue is above the average, orange below."),
    "borders": (
        "Borders",
        "The rows of two neighbours are counted along the line that best tells them apart. "
        "Real clusters have a dip between them; a cut through one cloud has none.",
    ),
    "tree": ("Levels", "Each level divides the one above it. A block is as wide as it has rows."),
    "gap": (
        "How many",
        "The gap is how much tighter k-means packs the rows than it packs one smooth cloud. "
        "It suggests a number of parts, but does not show that they are apart.",
    ),
}
_ROWS = "Each dot is a row. The split uses all the columns, not only this view of them."
_THEORY = (
    "Each row is linked to its nearest neighbours, and that graph is cut into small pieces. "
    "Neighbouring pieces are joined unless the rows thin out between them by more than chance, a "
    "bend or the steps of a column could explain. What is left are the clusters. If nothing is "
    "left apart, k-means cuts the cloud into segments. Stability is how well a part comes back "
    "when the rows are resampled. Clusters are sought in the data, never on a map."
)


def _blocks(source: Source[Clustering, ClusterPlots]) -> Blocks:
    found, plots = source.evidence, source.plots
    shows = "There is no evidence of clusters. The colours are only the best way to cut the cloud."
    if found.supported > 1:
        shows = f"There are {found.split.count} {found.noun}s. {borders_said(found)}"
    colouring = source.styles.paint(found.column)
    views = [View(plots.clusters().chart, _ROWS, shows, "Rows", colouring=colouring)]
    for name, make in plots._catalogue().items():
        if name in _VIEWS and not (name == "gap" and found.by_graph):
            (label, reading), chart = _VIEWS[name], make().chart
            views.append(View(chart, reading, chart.gist, label))
    return [Exhibit("clusters", views, "Show"), _parts(found), *_crossing(found)]


def _parts(found: Clustering) -> Listing:
    described = found.described
    lines = [
        [
            title,
            ", ".join(described.words[part][:5]) or described.marked_by(part, 4),
            found.weakest_kinds[part],
            f"{found.split.sizes[part]:,}",
            number(found.stability[part]),
        ]
        for part, title in enumerate(found.titles(found.level))
    ]
    headings = [
        found.noun.capitalize(),
        "Marked by",
        "Weakest border",
        "Rows",
        "Stability (0 to 1)",
    ]
    return Listing(f"Table of the {found.noun}s", headings, lines, words=3)


def _crossing(found: Clustering) -> list[Listing]:
    if not (match := found.described.match):
        return []
    parts = range(found.split.count)
    headings = [found.own_names.get(at, f"{found.noun.capitalize()} {at + 1}") for at in parts]
    lines = [
        [level, *(f"{count:,}" for count in counts)]
        for level, counts in zip(match.levels, match.counts.T, strict=True)
    ]
    title = f"Table of the {found.noun}s against {quoted(match.name)}"
    return [Listing(title, [match.name, *headings], lines)]


CHAPTERS = [Chapter("clusters", "Are there clusters?", ["clusters"], _blocks, _THEORY)]
