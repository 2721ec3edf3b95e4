"""How the columns go together: groups, near-copies and collinearity."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from eigenlens.arrays import Array
from eigenlens.checks.collinearity import HIGH_VIF, Collinearity
from eigenlens.checks.groups import ColumnGroups, Group
from eigenlens.notes import leading_count, listed, percent
from eigenlens.result.finding import Finding, names_listed, quoted


def _named(positions: Iterable[int], names: Sequence[str]) -> list[str]:
    return [names[position] for position in positions]


def move_together(groups: ColumnGroups, names: Sequence[str], shares: Array) -> Iterator[Finding]:
    for rank, group in enumerate(groups.groups[:3]):
        evidence = {"columns": _named(group.columns, names), "mean_correlation": group.strength}
        yield Finding("correlations", _together(group, names), 0.45 - 0.05 * rank, evidence)
    if inflated := groups.inflated:
        copies = _named(inflated.columns, names)
        text = (
            f"{names_listed(copies, 3)} are near-copies of one another, which makes "
            f"PC{inflated.component + 1} look more important than it is. Counted once, they would "
            f"leave it {percent(inflated.share_without)} of the variance, not "
            f"{percent(shares[inflated.component])}."
        )
        evidence = {"columns": copies, "share_without": inflated.share_without}
        yield Finding("correlations", text, 0.8, evidence)


def _together(group: Group, names: Sequence[str]) -> str:
    columns, signs = np.asarray(group.columns), np.asarray(group.signs)
    more, fewer = sorted((columns[signs > 0], columns[signs < 0]), key=len, reverse=True)
    if len(columns) == 2:
        verb = "move in opposite directions" if len(fewer) else "move together"
        correlation = -group.strength if len(fewer) else group.strength
        return f"{names_listed(_named(columns, names))} {verb} (correlation {correlation:.2f})."
    against = f", and against {names_listed(_named(fewer, names), 3)}" if len(fewer) else ""
    return (
        f"{names_listed(_named(more, names), 4)} move together{against} "
        f"(mean correlation {group.strength:.2f})."
    )


def collinear(check: Collinearity, names: Sequence[str]) -> Iterator[Finding]:
    for dependency in check.dependencies[:3]:
        columns = _named(dependency, names)
        text = (
            f"{names_listed(columns)} are exactly related: each can be worked out from the "
            f"{'other' if len(columns) == 2 else 'others'}, so one of them adds nothing new."
        )
        yield Finding("collinearity", text, 0.78, {"columns": columns})
    order = np.argsort(-check.vif, kind="stable")
    high = [column for column in order if HIGH_VIF < check.vif[column] < np.inf]
    if high:
        worst = [f"{quoted(names[column])} (VIF {check.vif[column]:,.0f})" for column in high]
        text = (
            f"{leading_count(len(high), 'column is', 'columns are')} almost determined by the "
            f"others: {listed(worst, 3)}. "
            f"Above {HIGH_VIF}, a regression on the columns is unstable; one on the components, "
            "each of which has a VIF of 1, is not."
        )
        yield Finding("collinearity", text, 0.56, {"vif": {names[c]: check.vif[c] for c in high}})
    if check.kmo is not None and check.bartlett is not None:
        yield _suitability(check.kmo, check.bartlett.p_value, len(names))


def _suitability(kmo: float, p_value: float, width: int) -> Finding:
    chance = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
    verdict = "more" if p_value < 0.05 else "no more"
    text = f"The columns are {verdict} correlated than chance would make them (Bartlett, {chance})."
    if width > 2 and p_value < 0.05:  # with two columns KMO is always 0.5
        shown = round(kmo, 2)
        degree = "much" if shown >= 0.8 else "a fair part" if shown >= 0.6 else "little"
        text += f" {degree.capitalize()} of that is shared beyond single pairs (KMO {kmo:.2f})."
    return Finding("collinearity", text, 0.15, {"kmo": kmo, "bartlett_p": p_value})
