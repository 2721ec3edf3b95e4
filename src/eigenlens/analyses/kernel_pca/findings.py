"""What the kernel components hold, and how they relate to the columns and groups."""

from collections.abc import Mapping, Sequence

import numpy as np

from eigenlens.arrays import Array, sample_rows
from eigenlens.checks.supplementary import GroupPlaces
from eigenlens.notes import listed, percent
from eigenlens.parallel import serial_blas
from eigenlens.result.finding import Finding, quoted

TITLES = {"rbf": "RBF"}

_MOST_DESCRIBED = 4
_MOST_ROWS = 20_000
_ROWS_FOR_A_COLUMN = 5  # with fewer, a weighted sum of the columns fits anything
_STRAIGHT = 0.8
_CURVED = 0.5
_STRONG = 0.7
_APART = 0.25
_CHANCE = 0.001


def variance_finding(kernel: str, shares: Array) -> Finding:
    count = len(shares)
    subject = {1: "KPC1 holds", 2: "KPC1 and KPC2 hold"}.get(count, f"KPC1 to KPC{count} hold")
    each = f" ({listed([percent(share) for share in shares])})" if 1 < count <= 4 else ""
    caveat = "" if kernel == "linear" else " Such shares do not compare with ordinary PCA's."
    text = (
        f"{subject} {percent(shares.sum())} of the variance that the "
        f"{TITLES.get(kernel, kernel)} kernel sees{each}.{caveat}"
    )
    return Finding("kernel", text, 0.9, {"proportion": shares})


def shape_findings(scores: Array, rows: Array, columns: Sequence[str], seed: int) -> list[Finding]:
    """Whether each component is something that ordinary PCA could not have shown."""
    chosen = sample_rows(len(rows), _MOST_ROWS, seed)
    count, width = len(chosen), rows.shape[1]
    if count < _ROWS_FOR_A_COLUMN * (width + 1):
        return []
    distances = np.linalg.norm(rows[chosen], axis=1, keepdims=True)
    rows, scores = _unit(rows[chosen]), _unit(scores[chosen, :_MOST_DESCRIBED])
    with serial_blas:
        missed = ((scores - rows @ np.linalg.lstsq(rows, scores)[0]) ** 2).sum(axis=0)
        correlations, radial = scores.T @ rows, scores.T @ _unit(distances)[:, 0]
    straight = np.clip(1 - missed * (count - 1) / (count - width - 1), 0, 1)  # adjusted R²
    findings = []
    for at, own in enumerate(correlations):
        nearest = int(np.abs(own).argmax())
        name, evidence = (
            f"KPC{at + 1}",
            {"linear_r2": straight[at], "radial_r": radial[at], "rows": count},
        )
        text = _straightness(name, straight[at])
        if abs(radial[at]) >= max(_STRONG, abs(own[nearest])):
            text += _goes_with("a row's distance from the centre", radial[at])
        elif abs(own[nearest]) >= _STRONG:
            text += _goes_with(quoted(columns[nearest]), own[nearest])
        findings.append(Finding("kernel", text, 0.7 - 0.05 * at, {"component": name, **evidence}))
    return findings


def group_findings(groups: Mapping[str, GroupPlaces]) -> list[Finding]:
    findings = []
    for name, places in groups.items():
        at = int(places.eta2.argmax())
        share = float(places.eta2[at])
        if share >= _APART and places.p_values[at] < _CHANCE:
            text = (
                f"The groups of {quoted(name)} differ most on KPC{at + 1}: {percent(share)} of its "
                "variance lies between them."
            )
            evidence = {"column": name, "component": f"KPC{at + 1}", "eta2": share}
            findings.append(Finding("kernel", text, 0.6 + share / 4, evidence))
    return findings


def _straightness(name: str, share: float) -> str:
    if share >= _STRAIGHT:
        verdict = "is close to a straight line, such as ordinary PCA draws"
    else:
        verdict = "is partly curved" if share >= _CURVED else "is curved"
    amount = percent(share) if share >= 0.01 else "under 1%"
    return f"{name} {verdict}: a weighted sum of the columns accounts for {amount} of it."


def _goes_with(what: str, correlation: float) -> str:
    return f" It {'rises' if correlation > 0 else 'falls'} with {what} (r = {correlation:.2f})."


def _unit(columns: Array) -> Array:
    deviations = columns - columns.mean(axis=0)
    lengths = np.linalg.norm(deviations, axis=0)
    return np.asarray(deviations / np.where(lengths > 0, lengths, 1))
