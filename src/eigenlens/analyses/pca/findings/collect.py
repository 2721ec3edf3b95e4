"""Hands a PCA's evidence to the rules that put it into words."""

from collections.abc import Iterator
from functools import partial

from eigenlens.analyses.pca.evidence import PCAEvidence
from eigenlens.analyses.pca.findings import columns, components, groups, outliers, variance
from eigenlens.checks import bootstrap
from eigenlens.methods.pca import imputation
from eigenlens.notes import Note, counted, listed
from eigenlens.result.finding import Finding


def pca_findings(found: PCAEvidence) -> Iterator[Finding]:
    dataset = found.dataset
    yield from variance.against_chance(found)
    yield from variance.curved(found)
    if dataset.variables.target:
        yield from variance.predicts(found, dataset.variables.target)
    yield from components.describe(found)
    yield from groups.compared(found.comparisons, partial(components.introduced, found))
    if dataset.recipe.categories:  # its indicators go together, and a rare level is no faulty row
        return
    if found.fit.complete:
        yield from variance.flatness(found)
    yield from columns.move_together(found)
    if check := found.collinearity_if_any:
        yield from columns.collinear(found, check)
    yield from outliers.stand_out(found)
    yield from outliers.long_tails(found)
    yield from outliers.steered(found)


def pca_notes(found: PCAEvidence) -> Iterator[Note]:
    if not found.asked:
        why = "enough to draw" if found.kept > found.above_chance else "those above chance"
        why = "as many as were computed" if found.kept < found.above_chance else why
        yield Note(f"Kept {counted(found.kept, 'component')}: {why}.")
    if (check := found.collinearity_if_any) and check.basis != "all":
        rows = "with no empty cell" if check.basis == "complete" else "that have each pair"
        yield Note(f"VIF, KMO and Bartlett's test come from the rows {rows}.")
    if used := list(_sampled(found)):
        yield Note(f"These checks use only part of the table: {listed(used, len(used))}.")


def _sampled(found: PCAEvidence) -> Iterator[str]:
    """Of the checks that findings rest on, and of two that run only when they are asked for."""
    dataset, count, width = found.dataset, found.fit.count, len(found.dataset.columns)
    sizes = {
        "the shuffle test": (found.chance.rows, found.chance.columns),
        "the test for weaker structure": (found.weaker.rows, found.weaker.columns),
        "the bootstrap": (min(bootstrap.affordable_rows(width), len(dataset.rows)), width),
        "cross-validation": imputation.validated_shape(len(dataset.rows), width),
    }
    if not dataset.recipe.categories:
        check = found.column_correlations
        sizes["the correlations"] = check.rows, len(check.columns)
    if found.curvature:
        sizes["the curvature check"] = found.curvature.rows, width
    if dataset.variables.target:
        sizes["the target check"] = found.target.rows, width
    for title, (rows, across) in sizes.items():
        parts = [counted(rows, "row")] if rows < count else []
        if across < width:
            parts.append(counted(across, "column"))
        if parts:
            yield f"{title} ({' and '.join(parts)})"
