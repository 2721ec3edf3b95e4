"""The maps' section of a report."""

from eigenlens.analyses.maps.evidence import TSNE_KIND, UMAP_KIND, MapEvidence
from eigenlens.analyses.maps.plots import MapPlots
from eigenlens.charts.text import number, sentences
from eigenlens.checks.map_quality import MapQuality
from eigenlens.notes import counted, percent
from eigenlens.report.page import Exhibit, Listing, View
from eigenlens.result.chapter import Blocks, Chapter, Source

MAP, BESIDE, SIDE_BY_SIDE = "map", "beside", "Side by side"
# A smaller difference between two maps can come from the seed alone.
NEIGHBOURS_MARGIN, DISTANCES_MARGIN = 0.02, 0.05

_MOST_LISTED = 15
_READING = (
    "Dots close together are similar rows. The sizes of islands, and the gaps between them, "
    "mean little."
)
_METHODS = {
    TSNE_KIND: (
        "t-SNE moves dots about until each row's nearest neighbours in the table are near it on "
        "the map. Perplexity is roughly how many neighbours each row attends to."
    ),
    UMAP_KIND: (
        "UMAP links each row to its nearest neighbours in the table, then pulls linked dots "
        "together and pushes the others apart. It draws tighter groups than t-SNE does."
    ),
}
_THEORY = (
    "A map can draw islands where there is only one cloud, so trust the test for clusters over "
    "your eye. Colour the dots by “Neighbours kept” to see where the map is faithful. "
    "Trustworthiness is 1 when no distant row is drawn as a neighbour, and about 0.5 for a random "
    "map. Agreement in a column is 1 when neighbours on the map are equal in it, and 0 when they "
    "differ as much as any two rows."
)


def chapter(found: MapEvidence) -> Chapter:
    theory = sentences(*(_METHODS[kind] for kind in found.kinds), _THEORY)
    return Chapter("map", "Which rows are alike?", ["map"], _blocks, theory)


def view_label(found: MapEvidence, which: int) -> str:
    name = found.name(which) if len(found.kinds) > 1 else found.maps[which].label
    return f"{name} ({percent(found.qualities[which].neighbours_kept)} kept)"


def shown_trust(quality: MapQuality) -> float:
    """To two places, and 1 only for a map with no false neighbour."""
    return min(round(quality.trustworthiness, 2), 0.99 if quality.trustworthiness < 1 else 1)


def _blocks(source: Source[MapEvidence, MapPlots]) -> Blocks:
    found, plots, best = source.evidence, source.plots, source.evidence.best()
    reading = _READING + " Drag to turn it." * (found.dimensions == 3)
    views = [
        View(
            plots._one(which, {}),
            reading,
            f"It keeps {percent(quality.neighbours_kept)} of each row's "
            f"{counted(quality.neighbours, 'nearest neighbour')}, on average.",
            view_label(found, which),
            colouring=source.styles.paint(found.reliability(which)),
            replaces="its namesake",
        )
        for which, quality in enumerate(found.qualities)
    ]
    if len(views) > 1:
        shows = "Trust most the groups that appear in every map."
        views.append(View(plots.side_by_side().chart, reading, shows, SIDE_BY_SIDE))
    has_both, title = len(found.kinds) > 1, found.maps[best].kind.title
    switch = "Map" if has_both else found.kinds[0].word.capitalize()
    blocks: Blocks = [Exhibit(MAP, views, switch, len(views) - 1 if has_both else best)]
    if found.pca_quality:
        reading = f"PCA is a flat shadow of the rows. {title} bends and tears to keep neighbours."
        shows = _comparison(title, found.qualities[best], found.pca_quality)
        blocks.append(Exhibit(BESIDE, [View(plots.beside_pca().chart, reading, shows)]))
    return [*blocks, _qualities(found), *([_agreements(found)] if found.agreements else [])]


def _comparison(title: str, ours: MapQuality, pca: MapQuality) -> str:
    def better(gap: float, margin: float) -> str:
        return title if gap >= margin else "PCA" if gap <= -margin else "Neither"

    near = better(ours.neighbours_kept - pca.neighbours_kept, NEIGHBOURS_MARGIN)
    far = better(ours.distance_correlation - pca.distance_correlation, DISTANCES_MARGIN)
    if near == far:
        both = "neighbours or distances" if near == "Neither" else "both neighbours and distances"
        return f"{near} is better at keeping {both}."
    return f"{near} is better at keeping neighbours. {far} is better at keeping distances."


def _qualities(found: MapEvidence) -> Listing:
    named = {
        f"{each.kind.title}, {each.kind.word} {each.label}": quality
        for each, quality in zip(found.maps, found.qualities, strict=True)
    } | ({"PCA": found.pca_quality} if found.pca_quality else {})
    lines = [
        [
            name,
            percent(q.neighbours_kept),
            number(shown_trust(q)),
            number(q.distance_correlation),
        ]
        for name, q in named.items()
    ]
    headings = ["Map", "Neighbours kept", "Trustworthiness", "Rank correlation of distances"]
    return Listing("Table of the maps' quality", headings, lines)


def _agreements(found: MapEvidence) -> Listing:
    lines = [
        [
            x.column,
            number(x.score),
            *(["", ""] if x.shared is None else map(percent, (x.shared, x.by_chance))),
        ]
        for at, x in enumerate(found.agreements)
        if at < _MOST_LISTED or x.shared is not None
    ]
    headings = ["Column", "Agreement between neighbours", "Neighbours that share it", "By chance"]
    title = found.maps[found.best()].kind.title
    return Listing(f"Table of what the {title} map sorts the rows by", headings, lines)
