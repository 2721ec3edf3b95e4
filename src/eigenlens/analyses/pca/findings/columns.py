"""How the columns go together: groups, near-copies and collinearity."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from eigenlens.analyses.pca.charts.columns import vif_text
from eigenlens.analyses.pca.evidence import PCAEvidence
from eigenlens.charts.text import number
from eigenlens.checks.collinearity import HIGH_VIF, Collinearity
from eigenlens.checks.groups import Group
from eigenlens.notes import leading_count, listed, names_listed, percent, quoted, spelled_out
from eigenlens.result.finding import Finding, Shown


def _named(positions: Iterable[int], names: Sequence[str]) -> list[str]:
    return [names[position] for position in positions]


def _in_heatmap(columns: Sequence[str]) -> Shown:
    return Shown("columns", "Correlations", columns=columns)


def move_together(found: PCAEvidence) -> Iterator[Finding]:
    groups, names = found.column_groups, found.dataset.recipe.descriptions
    for rank, group in enumerate(groups.groups[:3]):
        text, named = _together(group, names)
        if found.dataset.timeline and not found.above_chance:
            text = f"{text[:-1]}, as series that wander often do by chance."
        evidence = {"columns": _named(group.columns, names), "mean_correlation": group.strength}
        shown = _in_heatmap(named)
        yield Finding("correlations", text, 0.45 - 0.05 * rank, evidence, shown_in=shown)
    if (inflated := groups.inflated) and not found.components.rotation:
        copies = _named(inflated.columns, names)
        text = (
            f"{names_listed(copies, 3)} are near-copies of one another, which makes "
            f"PC{inflated.component + 1} look more important than it is. Counted once, they would "
            f"leave it {percent(inflated.share_without)} of the variance, not "
            f"{percent(found.shares[inflated.component])}."
        )
        evidence = {"columns": copies, "share_without": inflated.share_without}
        importance = 0.7 if inflated.component < 2 else 0.47
        yield Finding(
            "correlations", text, importance, evidence, shown_in=_in_heatmap(spelled_out(copies, 3))
        )


def _together(group: Group, names: Sequence[str]) -> tuple[str, list[str]]:
    """The sentence, and the columns that it names."""
    columns, signs = np.asarray(group.columns), np.asarray(group.signs)
    sides = (_named(columns[signs == sign], names) for sign in (1, -1))
    more, fewer = sorted(sides, key=len, reverse=True)
    if len(columns) == 2:
        verb = "move in opposite directions" if fewer else "move together"
        correlation = number(-group.strength if fewer else group.strength)
        return f"{names_listed(more + fewer)} {verb} (correlation {correlation}).", more + fewer
    against = f", and against {names_listed(fewer, 3)}" if fewer else ""
    mean = f"mean correlation {number(group.strength)}"
    named = spelled_out(more, 4) + spelled_out(fewer, 3)
    return f"{names_listed(more, 4)} move together{against} ({mean}).", named


def collinear(found: PCAEvidence, check: Collinearity) -> Iterator[Finding]:
    names = found.dataset.recipe.descriptions
    if check.dependencies:
        yield _exactly_related(check.dependencies, names)
    order = np.argsort(-check.vif, kind="stable")
    if high := [column for column in order if HIGH_VIF < check.vif[column] < np.inf]:
        named = spelled_out(_named(high, names), 3)
        worst = [f"{quoted(names[column])} (VIF {vif_text(check.vif[column])})" for column in high]
        text = (
            f"{leading_count(len(high), 'column is', 'columns are')} almost determined by the "
            f"others: {listed(worst, len(named))}. A regression on the columns would be unstable."
        )
        evidence = {"vif": {names[column]: check.vif[column] for column in high}}
        shown = Shown("vif", columns=named)
        importance = 0.56 if found.dataset.variables.target else 0.43
        yield Finding("collinearity", text, importance, evidence, shown_in=shown)
    # Bartlett's test assumes independent Gaussian rows, so it must not gainsay the shuffle test.
    if check.kmo and check.bartlett and (check.bartlett.p_value < 0.05) == bool(found.real):
        yield _suitability(check.kmo, check.bartlett.p_value, len(names))


def _exactly_related(relations: Sequence[Sequence[int]], names: Sequence[str]) -> Finding:
    """One finding for them all, told by the simplest."""
    simplest = min(relations, key=len)
    columns = _named(simplest, names)
    text = f"{names_listed(columns, 4)} are exactly related: each can be worked out from the "
    text += "other" if len(columns) == 2 else "others"
    if len(relations) == 1:
        text += ", so one of them adds nothing new."
    else:
        text += f". In all, {len(relations):,} columns add nothing new."
    evidence = {"columns": columns, "relations": [_named(each, names) for each in relations]}
    return Finding(
        "collinearity", text, 0.6, evidence, shown_in=Shown("vif", columns=spelled_out(columns, 4))
    )


def _suitability(kmo: float, p_value: float, width: int) -> Finding:
    chance = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
    verdict = "more" if p_value < 0.05 else "no more"
    text = f"The columns are {verdict} correlated than chance would make them (Bartlett, {chance})."
    if width > 2 and p_value < 0.05:  # with two columns KMO is always 0.5
        shown = round(kmo, 2)
        degree = "much" if shown >= 0.8 else "a fair part" if shown >= 0.6 else "little"
        text += f" {degree.capitalize()} of that is shared beyond single pairs (KMO {kmo:.2f})."
    evidence = {"kmo": kmo, "bartlett_p": p_value}
    return Finding("collinearity", text, 0.15, evidence, shown_in=_in_heatmap(()))
