"""Hands a PCA's evidence to the rules that put it into words."""

from collections.abc import Iterator

import numpy as np

from eigenlens.analyses.pca.evidence import PCAEvidence
from eigenlens.analyses.pca.findings import columns as pca_columns
from eigenlens.analyses.pca.findings import components as pca_components
from eigenlens.analyses.pca.findings import outliers as pca_outliers
from eigenlens.analyses.pca.findings import variance as pca_variance
from eigenlens.notes import Note, counted, listed
from eigenlens.result.finding import Finding


def pca_findings(evidence: PCAEvidence) -> Iterator[Finding]:
    yield from _of_variance(evidence)
    yield from _of_components(evidence)
    yield from _of_columns(evidence)
    if not evidence.dataset.recipe.categories:  # a rare category is not a faulty row
        yield from _of_rows(evidence)


def _of_variance(evidence: PCAEvidence) -> Iterator[Finding]:
    dataset, fit = evidence.dataset, evidence.fit
    yield from pca_variance.against_chance(
        fit, evidence.chance, evidence.weaker.count, evidence.kept
    )
    yield from pca_variance.flattered(fit, evidence.unflattered, evidence.kept)
    if not dataset.recipe.categories and fit.complete:
        width = len(dataset.columns)
        curved = bool(evidence.curvature and evidence.curvature.curved)
        yield from pca_variance.flatness(evidence.dimension, width, evidence.above_chance, curved)
    yield from pca_variance.bent(evidence.curvature, evidence.above_chance)
    if dataset.parts.target:
        yield from pca_variance.predicts(evidence.target, dataset.parts.target, evidence.kept)


def _of_components(evidence: PCAEvidence) -> Iterator[Finding]:
    dataset = evidence.dataset
    gappy = np.isnan(dataset.values).any(1) if dataset.gaps else np.zeros(len(dataset.rows), bool)
    components = pca_components.Components(
        axes=evidence.fit.axes,
        shares=evidence.shares,
        scores=evidence.scores[:, : pca_components.MOST_DESCRIBED],
        columns=dataset.recipe.descriptions,
        name_rows=dataset.names,
        rows=evidence.fit.count,
        complete=np.flatnonzero(~gappy),
        tested=evidence.chance.rows,
        real=evidence.above_chance,
        weaker=evidence.weaker.count,
        close=evidence.close_pairs,
        groups={
            name: (dataset.groups[name][0].levels, places)
            for name, places in evidence.group_places.items()
            if name in dataset.parts.extra_categories
        },
    )
    yield from pca_components.describe(components)
    yield from pca_components.separates(components)
    yield from pca_components.accompanies(evidence.extra_measures)


def _of_columns(evidence: PCAEvidence) -> Iterator[Finding]:
    names = evidence.dataset.recipe.descriptions
    if not evidence.dataset.recipe.categories:  # one category's indicators always go together
        yield from pca_columns.move_together(evidence.column_groups, names, evidence.shares)
    if check := evidence.collinearity_if_any:
        yield from pca_columns.collinear(check, names)


def _of_rows(evidence: PCAEvidence) -> Iterator[Finding]:
    found = evidence.outlying
    worst = [(name, why) for name, why, _, _ in found.worst(pca_outliers.MOST_LISTED)]
    yield from pca_outliers.stand_out(found.count, found.judged, worst)
    yield from pca_outliers.from_long_tails(evidence.long_tails, evidence.dataset.columns)
    yield from pca_outliers.steered(evidence.steering, evidence.dataset.names)


_SAMPLING_CHECKS = {
    "chance": "the shuffle test",
    "weaker": "the test for weaker structure",
    "cross_validation": "cross-validation",
    "intervals": "the bootstrap",
    "column_correlations": "the correlations",
    "collinearity": "VIF",
    "curvature": "the curvature check",
    "target": "the target check",
}


def pca_notes(evidence: PCAEvidence) -> Iterator[Note]:
    if not evidence.asked:
        why = "those above chance" if evidence.kept == evidence.above_chance else "enough to draw"
        yield Note(f"Kept {counted(evidence.kept, 'component')}: {why}.")
    computed = vars(evidence)
    if (check := computed.get("collinearity")) and check.basis != "all":
        rows = (
            "rows with no empty cell" if check.basis == "complete" else "rows that have each pair"
        )
        yield Note(f"VIF, KMO and Bartlett's test come from the {rows}.")
    if (rule := computed.get("cross_validation")) and rule.at_limit:
        yield Note(f"Cross-validation tried no more than {counted(rule.best, 'component')}.")
    if (found := computed.get("outlying")) and found.count > (held := len(found.found.flagged)):
        yield Note(f"The table of outliers lists the worst {held:,} of {found.count:,}.")
    yield from _sample_notes(evidence)


def _sample_notes(evidence: PCAEvidence) -> Iterator[Note]:
    """Which of the checks that have run so far looked at only part of the table."""
    count, width = evidence.fit.count, len(evidence.dataset.columns)
    used = []
    for name, title in _SAMPLING_CHECKS.items():
        record = vars(evidence).get(name)
        rows, columns = getattr(record, "rows", count), getattr(record, "columns", width)
        columns = columns if isinstance(columns, int) else len(columns)
        parts = [counted(rows, "row")] * (rows < count)
        parts += [counted(columns, "column")] * (columns < width)
        if parts:
            used.append(f"{title} ({' and '.join(parts)})")
    if used:
        yield Note(f"These checks used only part of the table: {listed(used, len(used))}.")
