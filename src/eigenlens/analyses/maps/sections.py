"""The maps' section of a report."""

from eigenlens.analyses.maps.evidence import MapEvidence
from eigenlens.analyses.maps.plots import MapPlots
from eigenlens.charts.text import number
from eigenlens.checks.map_quality import MapQuality
from eigenlens.notes import counted, percent
from eigenlens.report.page import Exhibit, Listing, View
from eigenlens.result.chapter import Blocks, Chapter, Source

_READINGS = {
    "map": (
        "Dots close together are similar rows. The sizes of islands, and the gaps between them, "
        "mean little."
    ),
    "beside": (
        "PCA is a flat shadow of the rows. t-SNE bends and tears to keep neighbours together."
    ),
}
_THEORY = (
    "t-SNE moves dots about until each row's nearest neighbours in the table are near it on "
    "the map. Perplexity is roughly how many neighbours each row attends to. It can draw "
    "islands where there is only one cloud, so trust the test for clusters over your eye. "
    "Colour the dots by “Neighbours kept” to see where the map is faithful. Trustworthiness is "
    "1 when no distant row is drawn as a neighbour, and about 0.5 for a random map."
)


def _blocks(source: Source[MapEvidence, MapPlots]) -> Blocks:
    found, plots, best = source.evidence, source.plots, source.evidence.best
    reading = _READINGS["map"] + " Drag to turn it." * (found.dimensions == 3)
    views = [
        View(
            plots.map(each.perplexity).chart,
            reading,
            f"It keeps {percent(quality.neighbours_kept)} of each row's "
            f"{counted(quality.neighbours, 'nearest neighbour')}, on average.",
            f"{each.perplexity:.3g} ({percent(quality.neighbours_kept)} kept)",
            colouring=source.styles.paint(found.reliability(which)),
            replaces="its namesake",
        )
        for which, (each, quality) in enumerate(zip(found.maps, found.qualities, strict=True))
    ]
    blocks: Blocks = [Exhibit("map", views, "Perplexity", best)]
    if found.pca_quality:
        shows = _comparison(found.pca_quality, found.qualities[best])
        blocks.append(
            Exhibit("beside", [View(plots.beside_pca().chart, _READINGS["beside"], shows)])
        )
    return [*blocks, _qualities(found)]


def _comparison(pca: MapQuality, tsne: MapQuality) -> str:
    def better(gap: float) -> str:
        return "Neither" if abs(gap) < 0.02 else "t-SNE" if gap > 0 else "PCA"

    near = better(tsne.neighbours_kept - pca.neighbours_kept)
    far = better(tsne.distance_correlation - pca.distance_correlation)
    if near == far:
        both = "neighbours or distances" if near == "Neither" else "both neighbours and distances"
        return f"{near} is better at keeping {both}."
    return f"{near} is better at keeping neighbours. {far} is better at keeping distances."


def _qualities(found: MapEvidence) -> Listing:
    named = {
        f"t-SNE, perplexity {each.perplexity:.3g}": quality
        for each, quality in zip(found.maps, found.qualities, strict=True)
    } | ({"PCA": found.pca_quality} if found.pca_quality else {})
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


CHAPTERS = [Chapter("map", "Which rows are alike?", ["map"], _blocks, _THEORY)]
