"""Where groups differ, and which component each supplementary measure follows."""

from collections.abc import Callable, Iterator

import numpy as np

from eigenlens.analyses.pca.comparisons import LEVEL, MOST_COMPARED, Comparisons, Difference
from eigenlens.analyses.pca.components import component_names
from eigenlens.charts.text import number
from eigenlens.dataset.labels import MOST_COLORS
from eigenlens.notes import cut, names_listed, percent, quoted
from eigenlens.result.finding import Finding, Shown

_MOST_CATEGORIES = 8
_BARE_ANSWERS = {"yes", "no", "true", "false", "other", "none", "low", "medium", "high"}


def compared(found: Comparisons, introduce: Callable[[int], str]) -> Iterator[Finding]:
    """`introduce` gives a component's name where a sentence first has it."""
    by_column: dict[str, list[Difference]] = {}
    for each in found.differences:
        by_column.setdefault(each.column, []).append(each)
    for rank, column in enumerate(_by_interest(found, list(by_column))[:_MOST_CATEGORIES]):
        best, *others = by_column[column]
        text, told = f"{clause(best, introduce(best.component))}.", [best]
        if others and (next_best := others[0]).separates:
            same = {next_best.high, next_best.low} == {best.high, best.low}
            pair = "them too" if same else " from ".join(_levels(next_best))
            name = f"{found.prefix}{next_best.component + 1}"
            text += f" {name} separates {pair} ({percent(next_best.eta2)})."
            told.append(next_best)
        importance = 0.6 + 0.3 * best.eta2 if best.separates else min(0.45 + best.gap / 5, 0.62)
        if found.prefix == "RC" and rank == 0:  # factors are rotated in order to be compared
            importance = 0.9
        importance = importance if rank == 0 else min(importance - 0.15, 0.56 - 0.04 * rank)
        evidence = {"eta2": found.groups[column].eta2, "gap": best.gap}
        levels = tuple(level for each in told for level in (each.high, each.low))
        yield _finding(
            found, column, [x.component for x in told], text, importance, evidence, levels
        )
    if alike := [each for each in found.categories if each not in by_column]:
        tried = range(min(found.scores.shape[1], MOST_COMPARED))
        text = f"The groups of {names_listed(alike, 3)} are not clearly apart on "
        text += f"{component_names(tried, found.prefix)}."
        yield _finding(found, alike[0], list(tried[:2]), text, 0.2, {"columns": alike})
    for column, place in found.measures.items():
        if np.isnan(values := place.correlations).all():
            continue
        name, at = quoted(column), int(np.abs(values).argmax())
        if abs(values[at]) >= 0.1 and place.p_values[at] * len(values) < LEVEL:
            weak = bool(abs(values[at]) < 0.3)
            verb = ("rises" if values[at] > 0 else "falls") + " a little" * weak
            text = (
                f"{name}, which did not shape the components, {verb} with {found.prefix}{at + 1} "
            )
            text, importance = text + f"(correlation {number(values[at])}).", 0.3 if weak else 0.55
        else:
            text, importance = f"{name} does not clearly follow any kept component.", 0.2
        yield _finding(found, column, [at], text, importance, {"correlations": values})


def _by_interest(found: Comparisons, columns: list[str]) -> list[str]:
    """The user's own choice first, and many small groups last. A code beside its name goes."""
    distinct: dict[bytes, str] = {}
    for column in sorted(columns, key=lambda column: column != found.dataset.variables.color):
        distinct.setdefault(found.groups[column].eta2.round(9).tobytes(), column)
    many = {x for x in columns if len(found.groups[x].sizes) > MOST_COLORS} - {
        found.dataset.variables.color
    }
    return sorted(distinct.values(), key=lambda column: column in many)


def clause(each: Difference, component: str) -> str:
    high, low = _levels(each)
    if each.separates:
        return (
            f"{component} separates {high} (high) from {low} (low): {percent(each.eta2)} of its "
            f"variance lies between the groups of {quoted(each.column)}"
        )
    return (
        f"The groups of {quoted(each.column)} overlap, but differ on {component}: {high} averages "
        f"{number(each.gap)} standard deviations above {low}"
    )


def _levels(each: Difference) -> list[str]:
    """With their column's name, if they would mean nothing alone."""
    levels, column = (each.high, each.low), quoted(each.column)
    if not all(any(map(str.isalpha, level)) for level in levels):
        return [f"{column} {cut(level)}" for level in levels]
    bare = any(len(level) == 1 or level.lower() in _BARE_ANSWERS for level in levels)
    return [f"{column}={quoted(level)}" if bare else quoted(level) for level in levels]


def _finding(
    found: Comparisons,
    column: str,
    told: list[int],
    text: str,
    importance: float,
    evidence: dict[str, object],
    levels: tuple[str, ...] = (),
) -> Finding:
    evidence = {"column": column, "components": [at + 1 for at in told], **evidence}
    view = f"{column} on {component_names(told, found.prefix)}"
    shown = Shown("groups", view, columns=list(dict.fromkeys(levels)), color=column)
    return Finding("groups", text, importance, evidence, shown_in=shown)
