"""How the clusters were found, and what was sampled on the way."""

from collections.abc import Iterator

from eigenlens.analyses.clusters.evidence import RESAMPLED_ROWS, Clustering
from eigenlens.checks.clusters.borders import LENIENT
from eigenlens.checks.clusters.points import FEW_VALUES
from eigenlens.checks.clusters.stability import GRAPH_RESAMPLES, KMEANS_RESAMPLES
from eigenlens.notes import Note, Weight, counted


def cluster_notes(found: Clustering) -> list[Note]:
    notes = [Note(text) for text in _methods(found)]
    if found.asked and (count := found.split.count) < found.asked:
        text = f"The rows differ enough for only {count} of the {found.asked} clusters asked for."
        notes.append(Note(text, Weight.MATTERS))
    return notes


def _methods(found: Clustering) -> Iterator[str]:
    points, rows = found.search.points, len(found.split.labels)
    hierarchy = found.search.hierarchy
    pieces = counted(len(hierarchy.tree.centres), "piece")
    nearest = counted(points.neighbours.shape[1], "nearest neighbour")
    cut = f"the graph of each row's {nearest} was cut into {pieces}"
    if hierarchy.standard is LENIENT:
        cut = f"k-means cut them into {pieces}, where the gap statistic peaks"
    yield (
        f"Clusters were sought among the rows themselves, never on a map: {cut}, and pieces with "
        "no border between them were joined."
    )
    if found.by_graph:
        yield f"Stability comes from {GRAPH_RESAMPLES} samples of the rows, each clustered afresh."
    else:
        yield f"The {found.noun}s are k-means's, with stability from {KMEANS_RESAMPLES} resamples."
    if rows > RESAMPLED_ROWS:
        yield f"All {rows:,} rows were assigned. Borders, stability and the silhouette use samples."
    if stepped := int((points.levels <= FEW_VALUES).sum()):
        yield (
            f"The test for clusters blurred {counted(stepped, 'column')} with {FEW_VALUES} "
            "values or fewer, since the steps between such values are not gaps between clusters."
        )
    if copies := rows - int(points.counts.clip(1).sum()):
        which = "repeated or largely empty row" if found.borrows else "repeated row"
        yield (
            f"The test for clusters left out {counted(copies, which)}, since such rows are no "
            "further evidence."
        )
    if isolated := int((points.counts == 0).sum()):
        yield (
            f"The test for clusters left out {counted(isolated, 'isolated row')}. Such a row still "
            "joins the nearest cluster."
        )
    if found.borrows:
        yield "In the test for clusters, a filled cell took a similar row's value."
    if found.dataset.scatter:
        yield "In judging the split, each filled cell was given a random error."
