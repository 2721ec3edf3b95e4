"""Each component in words: the columns that make it, and the rows at its ends."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from eigenlens.analyses.pca.comparisons import MOST_COMPARED
from eigenlens.analyses.pca.evidence import PCAEvidence
from eigenlens.analyses.pca.findings.groups import clause
from eigenlens.analyses.pca.findings.variance import held
from eigenlens.arrays import Array, Indices
from eigenlens.charts.text import number
from eigenlens.errors import option
from eigenlens.notes import counted, names_listed, percent, quoted, spelled_out
from eigenlens.result.finding import Finding, Shown

_MOST_NAMED, _MOST_ITEMS = 3, 7  # on each side of a principal component, and of a rotated one
_MOST_NUMBERED = 100  # rows; in a longer table a row's number tells the reader nothing
_LONGEST_PAIR = 340  # characters; beyond, each of the two has its own finding
_SIZE_CORRELATION, _SIZE_SHARE = 0.7, 0.75


def describe(found: PCAEvidence) -> Iterator[Finding]:
    if found.components.rotation:
        yield from _rotated(found)
        return
    count = min(found.drawn, MOST_COMPARED)
    # Where nothing is above chance nothing is distinct either, and saying so adds nothing.
    close = {first for first, _ in found.close_pairs if first < found.above_chance}
    at = 0
    while at < count:
        paired = at in close and at + 1 < count and not (found.arch and at == 0)
        if paired:
            finding = _pair(found, at, at + 1 in close)
            paired = len(finding.statement) <= _LONGEST_PAIR
        if not paired:
            finding = _one(found, at, close)
        yield _size(found, finding) if at == 0 and not paired and _is_size(found) else finding
        at += 1 + paired


def meaning(found: PCAEvidence, at: int) -> tuple[str, list[str]]:
    """'contrasts a and b with c', to follow a component's name; and the columns that it names."""
    components, names = found.components, found.dataset.recipe.descriptions
    axis, leading = components.loadings[at], components.leading(at)
    most = _MOST_ITEMS if components.rotation else _MOST_NAMED
    rising, falling = ([names[each] for each in leading if axis[each] * s > 0] for s in (1, -1))
    named = spelled_out(rising, most) + spelled_out(falling, most)
    if "spectra" in found.dataset.kinds:
        rising, falling = (_bands(leading[axis[leading] * sign > 0], names) for sign in (1, -1))
    elif found.dataset.recipe.categories:
        rising, falling = ([_briefly(name) for name in side] for side in (rising, falling))
    verb, side = ("rises", rising) if rising else ("falls", falling)
    if rising and falling:
        return f"contrasts {names_listed(rising, most)} with {names_listed(falling, most)}", named
    if len(leading) == 1 and not components.rotation:
        return f"is mostly {'low ' * bool(falling)}{quoted(side[0])}", named
    if len(leading) == len(names) > most + 1:
        return f"{verb} with all {len(names):,} columns together", []
    return f"{verb} with {names_listed(side, most)}", named


def _bands(columns: Indices, names: Sequence[str]) -> list[str]:
    """Runs of neighbouring columns, as '940 to 960'."""
    columns = np.sort(columns)
    runs = np.split(columns, np.flatnonzero(np.diff(columns) > 1) + 1) if len(columns) else []
    return [" to ".join(dict.fromkeys([names[run[0]], names[run[-1]]])) for run in runs]


def _briefly(feature: str) -> str:
    """'pub=Not.pub' as 'Not.pub'."""
    column, _, level = feature.partition("=")
    return level if len(column) > 2 and column.lower() in level.lower() else feature


def introduced(found: PCAEvidence, at: int) -> str:
    """A rotated component with its first items, since its number says nothing of what it is."""
    components, names = found.components, found.dataset.recipe.descriptions
    if not components.rotation:
        return components.name(at)
    return f"{components.name(at)} ({names_listed([names[c] for c in components.leading(at)])})"


def _finding(
    found: PCAEvidence, chosen: list[int], text: str, importance: float, rows: Indices | None = None
) -> Finding:
    components = found.components
    evidence = {"components": [at + 1 for at in chosen], "share": components.shares[chosen].sum()}
    if not components.rotation:
        evidence["above_chance"] = chosen[0] in found.real
    named = list(dict.fromkeys(name for at in chosen for name in meaning(found, at)[1]))
    marked = [] if rows is None else rows.tolist()
    shown = Shown("component", components.names(chosen), marked, named)
    return Finding("components", text, importance, evidence, shown_in=shown)


def _opening_clause(found: PCAEvidence, at: int) -> str:
    share = percent(found.components.shares[at])
    if "distances" in found.dataset.kinds:  # their coordinates have no meaning to describe
        return f"{found.components.name(at)} holds {share} of the variance"
    return f"{found.components.name(at)} ({share} of the variance) {meaning(found, at)[0]}"


def _importance(found: PCAEvidence, at: int) -> float:
    if found.arch and at:  # the later components are the gradient's harmonics
        return 0.35
    if found.dataset.table.find(found.dataset.recipe.needed[0]).kind == "vector":
        return 0.3  # entries have no meaning to describe a component by
    if at in found.real or not found.real:
        return (0.95, 0.85, 0.52, 0.46)[at] if at < 4 else 0.35
    if at >= 2:
        return 0.3
    return 0.55 if at in found.weaker_components and found.shares[at] >= 0.02 else 0.42


def _one(found: PCAEvidence, at: int, close: set[int]) -> Finding:
    text, ends = f"{_opening_clause(found, at)}.", None
    if at in close:
        text += f" It is close enough in size to PC{at + 2} that another sample could mix them."
    elif at in found.chance.passed_over:
        text += f" PC{at + 1} owes its place to the size of its columns' units alone."
    elif at not in found.real + found.weaker_components and not found.dataset.are_scores:
        rows = counted(found.chance.rows, "row")
        rows = f"a sample of {rows}" if found.chance.rows < len(found.dataset.rows) else rows
        rows += " that follow one another" if found.dataset.timeline else ""
        apart = [d for d in found.pc_comparisons.differences if d.component == at]
        text += (
            f" PC{at + 1} is no larger than chance, yet linked to {quoted(apart[0].column)}."
            if apart
            else f" With {rows}, it is not distinguishable from chance."
        )
    elif not found.arch and (found.fit.count <= _MOST_NUMBERED or _has_names(found)):
        sentence, ends = _ends(found, at)
        text += sentence
    return _finding(found, [at], text, _importance(found, at), ends)


def _has_names(found: PCAEvidence) -> bool:
    dataset = found.dataset
    return bool(dataset.variables.label) and not dataset.names(np.arange(1))[0].isdecimal()


def _ends(found: PCAEvidence, at: int) -> tuple[str, Indices]:
    dataset, scores = found.dataset, found.scores[:, at]
    ends = np.array([scores.argmin(), scores.argmax()])
    lead = "It" if len(scores) == found.fit.count else "In the sample, it"
    if dataset.gaps and np.isnan(dataset.values[ends]).any():  # a guess must not lead the table
        complete = np.flatnonzero(~np.isnan(dataset.values).any(axis=1))
        if len(complete) > 2:
            ends = complete[[scores[complete].argmin(), scores[complete].argmax()]]
            lead = "Among rows with no filled cell, " + lead.lower()
    lowest, highest = found.called(dataset.names(ends))
    text = f" {lead} runs from {lowest} (lowest) to {highest} (highest)."
    return text if lowest != highest else "", ends


def _pair(found: PCAEvidence, at: int, goes_on: bool) -> Finding:
    first, second = (f"PC{each + 1} {meaning(found, each)[0]}" for each in (at, at + 1))
    shares = " and ".join(map(percent, found.shares[at : at + 2]))
    how = f"as a set with PC{at + 3}" if goes_on else "as a pair"
    text = (
        f"{first}; {second}. PC{at + 1} and PC{at + 2} ({shares} of the variance) are close "
        f"enough in size that another sample could mix them, so read them {how}."
    )
    return _finding(found, [at, at + 1], text, _importance(found, at) - 0.04 * (at > 1))


def _is_size(found: PCAEvidence) -> bool:
    """Whether PC1 only tells large rows from small ones, in columns that are amounts."""
    dataset, follows = found.dataset, found.fit.correlations(np.arange(1))
    return bool(
        len(dataset.recipe.measures) == len(follows) > 2
        and found.real[:1] == [0]
        and found.shares[0] >= _SIZE_SHARE
        and (follows * np.sign(follows[0])).min() >= _SIZE_CORRELATION
        and not (dataset.sparse or dataset.recipe.negated or dataset.timeline)
        and (dataset.options.log or _are_amounts(dataset.values))
    )


def _are_amounts(values: Array) -> bool:
    return bool(np.nanmin(values) >= 0 and (values == 0).mean() < 0.05)


def _size(found: PCAEvidence, plain: Finding) -> Finding:
    text = f"{plain.statement} This is a size factor: it mostly tells large rows from small ones."
    finding = replace(plain, statement=text, evidence={**plain.evidence, "size": True})
    if found.dataset.options.normalize != "none" or not (tried := found.retried(normalize="clr")):
        return finding
    advice = f"To compare their shapes, try {option('normalize', 'clr')}: "
    advice += f"{held(tried, [0], then=True)} that is left, and {meaning(tried, 0)[0]}."
    known = {d.column for d in found.pc_comparisons.differences if d.separates}
    apart = [d for d in tried.pc_comparisons.differences if d.separates]
    for best in sorted(apart, key=lambda each: each.column in known)[:1]:
        advice += f" Then {clause(best, f'PC{best.component + 1}')}."
    return replace(finding, advice=advice)


def _rotated(found: PCAEvidence) -> Iterator[Finding]:
    components, names = found.components, found.dataset.recipe.descriptions
    for at in range(len(components)):
        importance = 0.95 - 0.01 * at if at < 5 else 0.45
        yield _finding(found, [at], f"{_opening_clause(found, at)}.", importance)
    shared = found.communalities
    best, worst = names[shared.argmax()], names[shared.argmin()]
    text = (
        f"The {len(components)} rotated components ({found.rotate}) account for "
        f"{percent(shared.min())} of {quoted(worst)}, up to {percent(shared.max())} of "
        f"{quoted(best)}."
    )
    assert components.rotation
    ties = np.triu(components.rotation.correlations, 1)
    first, second = np.unravel_index(np.abs(ties).argmax(), ties.shape)
    if abs(ties[first, second]) >= 0.1:
        pair = components.names([int(first), int(second)])
        text += f" {pair} are the most related (correlation {number(ties[first, second])})."
    shown = Shown("loadings", "Communalities", columns=[worst, best])
    evidence = {"communalities": [shared.min(), shared.max()]}
    yield Finding("components", text, 0.48, evidence, shown_in=shown)
