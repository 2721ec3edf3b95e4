"""Rows unlike the rest, and rows that steer a component."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from eigenlens.arrays import Indices
from eigenlens.checks.influence import LongTails, Steering
from eigenlens.checks.outliers import Blame
from eigenlens.errors import option
from eigenlens.notes import leading_count, listed, percent
from eigenlens.result.finding import Finding, names_listed, quoted

MOST_LISTED = 10


def blamed(blame: Blame, columns: Sequence[str], negated: Sequence[str]) -> list[str]:
    """['high weight', 'low height'], as the table itself has them."""
    return [
        f"{'high' if high != (columns[column] in negated) else 'low'} {quoted(columns[column])}"
        for column, high in zip(blame.columns, blame.high, strict=True)
    ]


def stand_out(
    flagged: int, judged: int, worst: Sequence[tuple[str, Sequence[str]]]
) -> Iterator[Finding]:
    if not flagged:
        text = f"No row is further from the rest than is usual among {judged:,}."
        yield Finding("outliers", text, 0.3, {"count": 0})
        return
    rows = [f"{name} ({', '.join(why[: 2 if flagged <= 2 else 1])})" for name, why in worst]
    first = flagged if flagged <= 4 else 3
    text = f"{leading_count(flagged, 'row is', 'rows are')} unlike the rest"
    text += f" ({percent(flagged / judged)}). The worst are " if flagged > first else ": "
    evidence = {"count": flagged, "rows": [name for name, _ in worst]}
    yield Finding("outliers", f"{text}{listed(rows[:first])}.", 0.63, evidence)
    if rows[first:]:
        yield Finding(
            "outliers", f"The next most unusual: {listed(rows[first:], MOST_LISTED)}.", 0.3
        )


def from_long_tails(tails: LongTails | None, columns: Sequence[str]) -> Iterator[Finding]:
    if tails is None:
        return
    names = [columns[column] for column in tails.columns]
    left = f"{tails.after:,}" if tails.after else "none"
    text = (
        f"Most of the unusual rows come from long tails in {names_listed(names, 3)}: after a "
        f"power transform, {left} of the {tails.before:,} would remain."
    )
    positive = [name for name, can in zip(names, tails.positive, strict=True) if can]
    if positive:
        text += f" Try {option('log', positive[:6])}."
    else:
        text += f" They hold zeros or negative numbers, so for {option('log')} shift them first, "
        text += f"or try {option('clip', 0.01)}."
    yield Finding("outliers", text, 0.57, {"columns": names})


def steered(
    steering: Sequence[Steering], name_rows: Callable[[Indices], list[str]]
) -> Iterator[Finding]:
    for each in steering[:1]:  # the earliest component says it for all
        rows = name_rows(np.asarray(each.rows))
        one = len(rows) == 1
        text = (
            f"PC{each.component + 1} is steered by {listed(rows, 3)}, with "
            f"{percent(each.share)} of its variance: without {'that row' if one else 'those rows'} "
            f"it turns by {each.angle:.0f} degrees. {option('robust', True)} gives a fit that a "
            "few rows cannot tilt."
        )
        evidence = {"component": each.component + 1, "rows": rows, "angle": each.angle}
        yield Finding("outliers", text, 0.76 if each.component < 2 else 0.5, evidence)
