"""The sections on clusters, on t-SNE and on kernel PCA."""

from eigenlens.analyses.clusters.result import ClusterResult
from eigenlens.analyses.maps.result import TSNEResult
from eigenlens.charts.text import number
from eigenlens.checks.map_quality import MapQuality
from eigenlens.notes import counted, percent
from eigenlens.report.page import Exhibit, Listing, View
from eigenlens.result.finding import quoted
from eigenlens.results.report.readings import READINGS
from eigenlens.results.report.source import Blocks, Source


def clusters(source: Source) -> Blocks:
    if not (result := source.parts.cluster):
        return []
    plots, chart = source.plots, source.plots.profiles().chart
    views = [
        View(
            plots.clusters().chart,
            READINGS["clusters"],
            _apart(result),
            "Rows",
            colouring=plots.styles.clusters,
        ),
        View(chart, READINGS["profiles"], chart.gist, "Profiles"),
        View(plots.gap().chart, READINGS["gap"], _verdict(result), "How many"),
    ]
    return [Exhibit("clusters", views, "Show"), _parts(result), *_crossing(result)]


def _apart(result: ClusterResult) -> str:
    if result.n_clusters == 1:
        return (
            "There is no evidence of clusters. The colours are only the best way to cut the cloud."
        )
    if not result.facts.asked:  # `apart` looks along straight lines, which a ring defeats
        return "The rows thin out between the clusters, though a flat view can hide that."
    apart, count = int(result.split.apart.sum()), result.split.count
    if apart in (0, count):
        return f"Each cluster {'stands clear of all the others' if apart else 'runs into another'}."
    verb = "stand" if apart > 1 else "stands"
    return f"Of the {count} clusters, {apart} {verb} clear of all the others."


def _verdict(result: ClusterResult) -> str:
    if (count := result.evidence.n_clusters) > 1:
        return (
            f"A split into {count} is tighter than chance, and the rows thin out between its parts."
        )
    if result.evidence.gap.ever_beats_chance:
        return (
            "Some splits are tighter than chance, but the rows do not thin out between the parts."
        )
    return "No split is clearly tighter than chance."


def _parts(result: ClusterResult) -> Listing:
    split, facts = result.split, result.facts
    lines = []
    for at, deviations in enumerate(facts.deviations):
        traits = ", ".join(
            f"{'high' if deviations[column] > 0 else 'low'} {facts.columns[column]}"
            for column in facts.traits(at)
        )
        lines.append([str(at + 1), traits, f"{split.sizes[at]:,}", number(split.stability[at])])
    headings = [result.noun.capitalize(), "Marked by", "Rows", "Stability (0 to 1)"]
    return Listing(f"Table of the {result.noun}s", headings, lines, words=2)


def _crossing(result: ClusterResult) -> list[Listing]:
    headings = [f"{result.noun.capitalize()} {at + 1}" for at in range(result.split.count)]
    return [
        Listing(
            f"Table of the {result.noun}s against {quoted(match.name)}",
            [match.name, *headings],
            [
                [level, *(f"{count:,}" for count in counts)]
                for level, counts in zip(match.levels, match.counts.T, strict=True)
            ],
        )
        for match in result.facts.matches[:1]
    ]


def tsne(source: Source) -> Blocks:
    if not (result := source.parts.tsne):
        return []
    plots, best = source.plots, source.plots.styles.best_map
    reading = READINGS["map"] + " Drag to turn it." * (result.n_components == 3)
    views = [
        View(
            plots.map(each.perplexity).chart,
            reading,
            f"It keeps {percent(quality.neighbours_kept)} of each row's "
            f"{counted(quality.neighbours, 'nearest neighbour')}, on average.",
            f"{each.perplexity:.3g} ({percent(quality.neighbours_kept)} kept)",
            colouring=plots.styles.reliability(which),
            replaces="its namesake",
        )
        for which, (each, quality) in enumerate(zip(result.maps, result.qualities, strict=True))
    ]
    blocks: Blocks = [Exhibit("map", views, "Perplexity", best)]
    if result.pca_quality:
        shows = _comparison(result.pca_quality, result.qualities[best])
        blocks.append(
            Exhibit("beside", [View(plots.beside_pca().chart, READINGS["beside"], shows)])
        )
    return [*blocks, _qualities(result)]


def _comparison(pca: MapQuality, tsne: MapQuality) -> str:
    def better(gap: float) -> str:
        return "Neither" if abs(gap) < 0.02 else "t-SNE" if gap > 0 else "PCA"

    near = better(tsne.neighbours_kept - pca.neighbours_kept)
    far = better(tsne.distance_correlation - pca.distance_correlation)
    if near == far:
        both = "neighbours or distances" if near == "Neither" else "both neighbours and distances"
        return f"{near} is better at keeping {both}."
    return f"{near} is better at keeping neighbours. {far} is better at keeping distances."


def _qualities(result: TSNEResult) -> Listing:
    named = {
        f"t-SNE, perplexity {each.perplexity:.3g}": quality
        for each, quality in zip(result.maps, result.qualities, strict=True)
    } | ({"PCA": result.pca_quality} if result.pca_quality else {})
    lines = [
        [
            name,
            percent(q.neighbours_kept),
            number(q.trustworthiness),
            number(q.distance_correlation),
        ]
        for name, q in named.items()
    ]
    headings = ["Map", "Neighbours kept", "Trustworthiness", "Rank correlation of distances"]
    return Listing("Table of the maps' quality", headings, lines)


def kernel(source: Source) -> Blocks:
    if not (result := source.parts.kernel):
        return []
    count = min(result.n_components, 2)
    drawn = "KPC1 and KPC2 hold" if count == 2 else "KPC1 holds"
    shows = f"{drawn} {percent(result.shares[:count].sum())} of the variance as the kernel sees it."
    chart = source.plots.kernel().chart
    views = [
        View(chart, READINGS["kernel"], shows, "Rows", source.plots.first_kernel_component, "none"),
        View(source.plots.kernel_scree().chart, READINGS["kernel_scree"], shows, "Shares"),
    ]
    return [Exhibit("kernel", views, "Show")]
