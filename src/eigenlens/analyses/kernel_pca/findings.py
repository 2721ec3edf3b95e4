"""What the kernel components hold, and how they relate to the columns and groups."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from eigenlens.analyses.kernel_pca.evidence import KernelEvidence, Straightness
from eigenlens.analyses.pca.components import component_names
from eigenlens.analyses.pca.findings.groups import compared
from eigenlens.charts.text import number
from eigenlens.notes import listed, percent, quoted
from eigenlens.result.finding import Finding, Shown

DISTANCE = "a row's distance from the centre"

_STRAIGHT = 0.8
_CURVED = 0.5
_STRONG = 0.7


def kernel_findings(found: KernelEvidence) -> Iterator[Finding]:
    yield _variance(found)
    if straight := found.straight:
        for at in range(len(straight.shares)):
            yield _shape(straight, at, found.dataset.recipe.descriptions)
    for each in compared(found.comparisons, lambda at: f"KPC{at + 1}"):
        assert each.shown_in
        yield replace(each, topic="kernel", shown_in=replace(each.shown_in, exhibit="kernel"))


def _variance(found: KernelEvidence) -> Finding:
    shares, kernel = found.shares[: found.kept], found.kernel.name
    subject = f"{component_names(range(found.kept), 'KPC')} hold{'s' * (found.kept == 1)}"
    each = f" ({listed([percent(share) for share in shares])})" if 1 < found.kept <= 3 else ""
    caveat = "" if kernel == "linear" else " Such shares do not compare with ordinary PCA's."
    text = (
        f"{subject} {percent(shares.sum())} of the variance that the "
        f"{kernel.replace('rbf', 'RBF')} kernel sees{each}.{caveat}"
    )
    return Finding("kernel", text, 0.9, {"proportion": shares}, shown_in=Shown("kernel", "Shares"))


def _shape(straight: Straightness, at: int, columns: tuple[str, ...]) -> Finding:
    name, share, own = f"KPC{at + 1}", straight.shares[at], straight.correlations[at]
    if share >= _STRAIGHT:
        verdict = "is close to a straight line, such as ordinary PCA draws"
    else:
        verdict = "is partly curved" if share >= _CURVED else "is curved"
    amount = percent(share) if share >= 0.01 else "under 1%"
    text = f"{name} {verdict}: a weighted sum of the columns accounts for {amount} of it."
    evidence = {"component": name, "linear_r2": share, "radial_r": own[-1]}
    nearest = int(np.abs(own).argmax())
    named = []
    if abs(own[nearest]) >= _STRONG:
        named = [(*columns, DISTANCE)[nearest]]
        what = quoted(columns[nearest]) if nearest < len(columns) else DISTANCE
        verb = "rises" if own[nearest] > 0 else "falls"
        text += f" It {verb} with {what} (r = {number(own[nearest])})."
    shown = Shown("kernel", name, columns=named)
    return Finding("kernel", text, 0.7 - 0.05 * at, evidence, shown_in=shown)
