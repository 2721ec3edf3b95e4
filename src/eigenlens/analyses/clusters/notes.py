"""What was sampled, left out or joined on the way to the clusters."""

from collections.abc import Iterator

from eigenlens.checks.clusters.choice import ClusterEvidence
from eigenlens.checks.clusters.points import FEW_VALUES, MOST_DIMENSIONS, Points
from eigenlens.checks.clusters.split import RESAMPLED_ROWS, Division
from eigenlens.checks.clusters.stability import RESAMPLES
from eigenlens.notes import Note, Weight, counted, listed


def cluster_notes(evidence: ClusterEvidence, parts: Division, asked: int | None) -> list[Note]:
    method = (
        "Clusters were sought by k-means among the rows themselves, never on a map. The test for "
        f"clusters cut them into up to {len(evidence.gap.gap)} pieces, and stability comes from "
        f"{RESAMPLES} resamples."
    )
    notes = [
        Note(text) for text in (method, *_samples(evidence, parts), *_tidying(evidence.points))
    ]
    if parts.grouping:
        text = (
            f"Plain k-means with k = {parts.count} would cut through the groups or spend centres "
            f"on far rows, so they are made of the test's {len(parts.partition.centres)} k-means "
            "pieces instead."
        )
        notes.append(Note(text))
    if asked and parts.count < asked:
        text = f"The rows differ enough for only {parts.count} of the {asked} clusters asked for."
        notes.append(Note(text, Weight.MATTERS))
    return notes


def _samples(evidence: ClusterEvidence, parts: Division) -> Iterator[str]:
    points, rows = evidence.points, len(parts.labels)
    used = {
        "the test for clusters": points.sampled,
        "its gap statistic": evidence.gap.rows if evidence.gap.rows < len(points.rows) else rows,
        "the silhouette" + " and stability" * (not parts.grouping): RESAMPLED_ROWS,
    }
    if samples := [f"{count:,} for {what}" for what, count in used.items() if count < rows]:
        yield f"All {rows:,} rows were assigned, and random samples judged: {listed(samples)}."
    if len(points.levels) > MOST_DIMENSIONS == points.values.shape[1]:
        yield f"The test for clusters and stability used {MOST_DIMENSIONS} principal components."


def _tidying(points: Points) -> Iterator[str]:
    if points.stepped:
        yield (
            f"The test for clusters blurred {counted(points.stepped, 'column')} with {FEW_VALUES} "
            "values or fewer, since the steps between such values are not gaps between clusters."
        )
    if points.copies:
        yield (
            f"The test for clusters left out {counted(points.copies, 'repeated row')}, since "
            "copies are no further evidence."
        )
    if points.isolated:
        yield (
            f"The test for clusters left out {counted(points.isolated, 'isolated row')}. Such a "
            "row still joins the nearest centre."
        )
