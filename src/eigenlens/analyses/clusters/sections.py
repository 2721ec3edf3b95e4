"""The clusters' section of a report."""

from eigenlens.analyses.clusters.evidence import Clustering
from eigenlens.analyses.clusters.plots import ClusterPlots
from eigenlens.charts.text import number
from eigenlens.report.page import Exhibit, Listing, View
from eigenlens.result.chapter import Blocks, Chapter, Source
from eigenlens.result.finding import quoted

_READINGS = {
    "profiles": "Blue is above the average of all rows, and orange is below it.",
    "gap": (
        "The gap is how much tighter the rows pack into clusters than one smooth cloud would. "
        "A gap alone is not enough: the rows must also thin out between the clusters."
    ),
    "clusters": "Each dot is a row. The split uses all the columns, not only this view of them.",
}
_THEORY = (
    "k-means splits the rows into k compact parts, and it does so whether or not there are "
    "any clusters. So each split is compared with splits of a single Gaussian cloud of the "
    "same shape (the gap statistic), and is believed only if the rows thin out between its "
    "parts. Otherwise the parts are called segments. Stability is how well a part comes back "
    "when the rows are resampled. Clusters are sought in the data, never on the t-SNE map."
)


def _blocks(source: Source[Clustering, ClusterPlots]) -> Blocks:
    found, plots, chart = source.evidence, source.plots, source.plots.profiles().chart
    views = [
        View(
            plots.clusters().chart,
            _READINGS["clusters"],
            _apart(found),
            "Rows",
            colouring=source.styles.paint(found.column),
        ),
        View(chart, _READINGS["profiles"], chart.gist, "Profiles"),
        View(plots.gap().chart, _READINGS["gap"], _verdict(found), "How many"),
    ]
    return [Exhibit("clusters", views, "Show"), _parts(found), *_crossing(found)]


def _apart(found: Clustering) -> str:
    if found.n_clusters == 1:
        return (
            "There is no evidence of clusters. The colours are only the best way to cut the cloud."
        )
    if not found.facts.asked:  # `apart` looks along straight lines, which a ring defeats
        return "The rows thin out between the clusters, though a flat view can hide that."
    apart, count = int(found.split.apart.sum()), found.split.count
    if apart in (0, count):
        return f"Each cluster {'stands clear of all the others' if apart else 'runs into another'}."
    verb = "stand" if apart > 1 else "stands"
    return f"Of the {count} clusters, {apart} {verb} clear of all the others."


def _verdict(found: Clustering) -> str:
    if (count := found.weighed.n_clusters) > 1:
        return (
            f"A split into {count} is tighter than chance, and the rows thin out between its parts."
        )
    if found.weighed.gap.ever_beats_chance:
        return (
            "Some splits are tighter than chance, but the rows do not thin out between the parts."
        )
    return "No split is clearly tighter than chance."


def _parts(found: Clustering) -> Listing:
    split, facts = found.split, found.facts
    lines = []
    for at, deviations in enumerate(facts.deviations):
        traits = ", ".join(
            f"{'high' if deviations[column] > 0 else 'low'} {facts.columns[column]}"
            for column in facts.traits(at)
        )
        lines.append([str(at + 1), traits, f"{split.sizes[at]:,}", number(split.stability[at])])
    headings = [found.noun.capitalize(), "Marked by", "Rows", "Stability (0 to 1)"]
    return Listing(f"Table of the {found.noun}s", headings, lines, words=2)


def _crossing(found: Clustering) -> list[Listing]:
    headings = [f"{found.noun.capitalize()} {at + 1}" for at in range(found.split.count)]
    return [
        Listing(
            f"Table of the {found.noun}s against {quoted(match.name)}",
            [match.name, *headings],
            [
                [level, *(f"{count:,}" for count in counts)]
                for level, counts in zip(match.levels, match.counts.T, strict=True)
            ],
        )
        for match in found.facts.matches[:1]
    ]


CHAPTERS = [Chapter("clusters", "Are there clusters?", ["clusters"], _blocks, _THEORY)]
