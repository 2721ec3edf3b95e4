"""Charts with a mark for each column."""

from collections.abc import Sequence

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.figures.chart import Axis, Chart, Panel, equal_panel, number, sentences, shorten
from eigenlens.figures.marks import Arrows, Bars, Cells, Labels, Line, Mark, Points
from eigenlens.figures.palette import BLUE, INK, MUTED, QUIET, RUST
from eigenlens.figures.shapes import circle, upright_line, whiskers

MOST_BARS = 13
_MOST_CIRCLE_ARROWS = 20
_HIGH_VIF = 10


def strongest(sizes: Array, most: int = MOST_BARS) -> Indices:
    return np.argsort(-np.abs(sizes), kind="stable")[:most]


def _selection_note(shown: int, count: int, reason: str) -> str:
    return f"The {shown} of {count:,} columns {reason}." if shown < count else ""


def _signed_bars(ends: Array, starts: Array | None = None) -> list[Mark]:
    places = np.arange(float(len(ends)))
    starts = np.zeros_like(ends) if starts is None else starts
    return [
        Bars(places[which], ends[which], starts[which], colour, horizontal=True)
        for which, colour in ((ends >= starts, BLUE), (ends < starts, RUST))
        if which.any()
    ]


def _name_axis(names: Sequence[str], chosen: Indices) -> Axis:
    return Axis.named([names[each] for each in chosen], downward=True)


def heatmap(correlations: Array, names: Sequence[str], count: int) -> Chart:
    """`names` are in the order to draw, and are some or all of `count` columns."""
    cells = Cells(correlations, 1.0, "Correlation")
    panel = Panel([cells], Axis.named(names), Axis.named(names, downward=True))
    note = _selection_note(len(names), count, "that the leading components hold best")
    return Chart("How the columns correlate", [panel], note=note)


def loadings(
    weights: Array,
    titles: Sequence[str],
    names: Sequence[str],
    intervals: Sequence[tuple[Array, Array] | None],
) -> Chart:
    """`weights` is (components, columns)."""
    bounds = [np.abs(each).max() for each in (weights, *filter(None, intervals))]
    x = Axis("Loading", (-1.08 * float(max(bounds)), 1.08 * float(max(bounds))))
    panels = []
    for weight, title, interval in zip(weights, titles, intervals, strict=True):
        chosen = strongest(weight)
        chosen = chosen[np.argsort(-weight[chosen], kind="stable")]
        marks = _signed_bars(weight[chosen])
        if interval:
            places, (low, high) = np.arange(float(len(chosen))), interval
            marks.append(whiskers(places, low[chosen], high[chosen], "95% interval", True))
        panels.append(Panel(marks, x, _name_axis(names, chosen), title=title))
    note = _selection_note(MOST_BARS, len(names), "with the largest loadings")
    return Chart("How much each column weighs in each component", panels, min(2, len(panels)), note)


def contributions(shares: Array, titles: Sequence[str], names: Sequence[str]) -> Chart:
    """`shares` is (components, columns), and each row sums to 1."""
    x = Axis("Contribution", (0, 1.08 * float(shares.max())), percent=True)
    panels = []
    for share, title in zip(shares, titles, strict=True):
        chosen = strongest(share)
        even = upright_line(1 / len(names), len(chosen), "If all columns were equal")
        marks = [*_signed_bars(share[chosen]), even]
        panels.append(Panel(marks, x, _name_axis(names, chosen), title=title))
    note = _selection_note(MOST_BARS, len(names), "that contribute most")
    return Chart(
        "What each column contributes to each component", panels, min(2, len(panels)), note
    )


def correlation_circle(
    correlations: Array, titles: Sequence[str], names: Sequence[str], extra: dict[str, Array]
) -> Chart:
    """`correlations` is (columns, 2). `extra` has the same for each supplementary column."""
    chosen = strongest(np.linalg.norm(correlations, axis=1), _MOST_CIRCLE_ARROWS)
    tips = correlations[chosen]
    marks: list[Mark] = [Line(circle(), QUIET, 1), Arrows(tips, BLUE)]
    if extra:
        beside = np.array(list(extra.values()))
        marks += [Arrows(beside, RUST), Labels(beside, list(extra), RUST)]
    marks.append(Labels(tips, [names[each] for each in chosen]))
    note = sentences(
        _selection_note(len(chosen), len(names), "with the longest arrows"),
        "Supplementary columns are orange." if extra else "",
    )
    panel = equal_panel(marks, titles, circle() * [1.3, 0.97])
    return Chart("How each column correlates with two components", [panel], note=note)


def vif(factors: Array, after: Array, names: Sequence[str]) -> Chart:
    """Variance inflation of the columns, and `after`, of the components, on a log scale."""
    chosen = strongest(factors)
    finite = factors[np.isfinite(factors)]
    top = float(np.log10(finite.max(initial=_HIGH_VIF))) * 1.25
    ends = np.minimum(np.log10(factors[chosen]), top)
    places = np.arange(float(len(chosen)))
    worst_after = np.array([[np.log10(after.max()), len(chosen)]])
    texts = [number(each, 1) if np.isfinite(each) else "infinite" for each in factors[chosen]]
    marks = [
        Bars(places, ends, horizontal=True, label="Before PCA"),
        Points(worst_after, colour=RUST, label="After PCA"),
        upright_line(float(np.log10(_HIGH_VIF)), len(chosen) + 1, f"{_HIGH_VIF}, the usual limit"),
        Labels(np.column_stack([ends, places]), texts, MUTED, toward=(1, 0)),
        Labels(worst_after, [number(after.max(), 1)], MUTED, toward=(1, 0)),
    ]
    x = Axis.logarithmic("Variance inflation factor (VIF)", (-0.03 * top, 1.2 * top))
    note = _selection_note(len(chosen), len(names), "with the highest VIF")
    y = Axis.named([*(names[each] for each in chosen), "Any component"], downward=True)
    panel = Panel(marks, x, y)
    return Chart("How much each column repeats the others", [panel], note=note)


def waterfall(row: str, component: str, terms: Array, names: Sequence[str]) -> Chart:
    """`terms` are standardised values times loadings, which sum to the score."""
    chosen = strongest(terms, MOST_BARS if len(terms) <= MOST_BARS else MOST_BARS - 1)
    steps, labels = terms[chosen], [names[each] for each in chosen]
    if len(chosen) < len(terms):
        steps = np.append(steps, terms.sum() - steps.sum())
        labels.append(f"{len(terms) - len(chosen):,} other columns")
    ends = np.cumsum(steps)
    starts, score = ends - steps, ends[-1:]
    total = np.array([float(len(steps))])
    rights = np.column_stack([np.maximum(starts, ends), np.arange(len(steps))])
    marks = [
        *_signed_bars(ends, starts),
        Bars(total, score, colour=INK, horizontal=True),
        Labels(np.c_[score.clip(0), total], [number(score[0], 3)], bold=True, toward=(1, 0)),
        Labels(rights, [number(step, 3, sign="+") for step in steps], MUTED, toward=(1, 0)),
    ]
    low, high = min(0.0, float(ends.min())), max(0.0, float(ends.max()))
    x = Axis.over(f"{component} score", [low - 0.01 * (high - low), high + 0.2 * (high - low)])
    panel = Panel(marks, x, Axis.named([*labels, "Score"], downward=True))
    return Chart(f"Why {shorten(row)} scores {number(score[0], 3)} on {component}", [panel])


def profiles(means: Array, groups: Sequence[str], names: Sequence[str], kind: str) -> Chart:
    """`means` is (groups, columns), in standard deviations from the mean of all rows."""
    chosen = strongest(np.ptp(means, axis=0), MOST_BARS + 3)
    chosen = chosen[np.argsort(means[:, chosen].argmax(axis=0), kind="stable")]
    reach = float(np.clip(np.ceil(2 * np.abs(means[:, chosen]).max()) / 2, 1, 3))
    cells = Cells(means[:, chosen].T, reach, "Standard deviations from the average")
    panel = Panel([cells], Axis.named(groups), _name_axis(names, chosen))
    note = _selection_note(len(chosen), len(names), "that differ most")
    return Chart(f"What marks each {kind}", [panel], note=note)
