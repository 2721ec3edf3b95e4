"""Charts of a PCA with a mark for each column: loadings, correlations and VIF."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.charts.chart import Axis, Chart, Panel, equal_panel
from eigenlens.charts.columns import (
    MOST_BARS,
    MOST_NAMES,
    interleave,
    name_axis,
    named_first,
    selection_note,
    share_bars,
    short_names_of,
    signed_bars,
    strongest,
)
from eigenlens.charts.marks import Arrows, Bars, Cells, Labels, Line, Mark, Points
from eigenlens.charts.palette import BLUE, INK, MUTED, QUIET, RUST
from eigenlens.charts.shapes import circle, level_line, upright_line, whiskers
from eigenlens.charts.text import number, sentences, shorten
from eigenlens.checks.collinearity import HIGH_VIF
from eigenlens.notes import quoted


def heatmap(correlations: Array, names: Sequence[str], count: int) -> Chart:
    """`names` are in the order to draw, and are some or all of `count` columns."""
    cells = Cells(correlations, 1.0, "Correlation")
    panel = Panel([cells], Axis.named(names), Axis.named(names, downward=True))
    note = selection_note(len(names), count, "that the leading components hold best")
    return Chart("How the columns correlate", [panel], note=note)


def loadings(
    weights: Array,
    titles: Sequence[str],
    names: Sequence[str],
    intervals: Sequence[tuple[Array, Array] | None],
    named: Sequence[int] = (),
    most: int = MOST_NAMES,
) -> Chart:
    """`weights` is (components, columns). The `named` columns are among the `most` drawn."""
    chosen = _by_component(weights, named, most)
    places, marks = np.arange(float(len(chosen))), []
    for weight, interval in zip(weights, intervals, strict=True):
        bounds = (
            [whiskers(places, interval[0][chosen], interval[1][chosen], "95% interval", True)]
            if interval
            else []
        )
        marks.append(signed_bars(weight[chosen]) + bounds)
    ends = [end for interval in intervals for end in interval or ()]
    reach = 1.08 * float(np.abs([*weights, *ends]).max())
    panels = _in_a_row(marks, titles, Axis("Loading", (-reach, reach)), name_axis(names, chosen))
    note = selection_note(len(chosen), len(names), "with the largest loadings")
    return Chart("How much each column weighs in each component", panels, len(panels), note)


def loading_curves(weights: Array, titles: Sequence[str], positions: Array, axis: str) -> Chart:
    """For columns that are points on one scale, such as a spectrum's wavelengths."""
    order = np.argsort(positions, kind="stable")
    x, y = Axis.over(axis, positions), Axis.over("Loading", np.append(weights, 0))
    curves = (Line(np.column_stack([positions, weight])[order], BLUE) for weight in weights)
    panels = [
        Panel([level_line(0, x.limits), curve], x, y, title=title, aspect=0.25)
        for curve, title in zip(curves, titles, strict=True)
    ]
    return Chart("How much each column weighs in each component", panels)


def communalities(shares: Array, names: Sequence[str], most: int) -> Chart:
    """Of more than `most` columns, those at both ends."""
    ranked = np.argsort(-shares, kind="stable")
    chosen = ranked if len(names) <= most else np.r_[ranked[: most // 2], ranked[-most // 2 :]]
    title, reason = (
        "How much of each column the components account for",
        "with the highest and the lowest",
    )
    return share_bars(title, "Communality", shares[chosen], names, chosen, reason)


def contributions(weights: Array, titles: Sequence[str], names: Sequence[str]) -> Chart:
    """The squares of `weights`, which sum to 1 for each component."""
    chosen, shares = _by_component(weights), weights**2
    even = upright_line(1 / len(names), len(chosen), "If all columns were equal")
    x = Axis("Contribution", (0, 1.15 * float(shares.max())), percent=True)
    marks = [[*signed_bars(share[chosen]), even] for share in shares]
    panels = _in_a_row(marks, titles, x, name_axis(names, chosen))
    note = selection_note(len(chosen), len(names), "that contribute most")
    return Chart("What each column contributes to each component", panels, len(panels), note)


def _by_component(weights: Array, named: Sequence[int] = (), most: int = MOST_NAMES) -> Indices:
    """The leading columns, gathered under the component that each weighs most in."""
    chosen = named_first(interleave(weights), named, most)
    home = np.abs(weights[:, chosen]).argmax(axis=0)
    return chosen[np.lexsort((-weights[home, chosen], home))]


def _in_a_row(
    marks: Sequence[Sequence[Mark]], titles: Sequence[str], x: Axis, y: Axis
) -> list[Panel]:
    return [
        Panel(own, x, replace(y, shared=at > 0), title=title)
        for at, (own, title) in enumerate(zip(marks, titles, strict=True))
    ]


def correlation_circle(
    correlations: Array, titles: Sequence[str], names: Sequence[str], extra: dict[str, Array]
) -> Chart:
    """`correlations` is (columns, 2). `extra` has the same for each supplementary column."""
    chosen = strongest(np.linalg.norm(correlations, axis=1), MOST_NAMES)
    tips = correlations[chosen]
    marks: list[Mark] = [Line(circle(), QUIET, 1), Arrows(tips, BLUE)]
    if extra:
        beside = np.array(list(extra.values()))
        marks += [Arrows(beside, RUST), Labels(beside, list(extra), RUST)]
    marks.append(Labels(tips, short_names_of(names, chosen)))
    note = sentences(
        selection_note(len(chosen), len(names), "with the longest arrows"),
        "Supplementary columns are orange." if extra else "",
    )
    panel = equal_panel(marks, titles, circle() * [1.3, 0.97])
    return Chart("How each column correlates with two components", [panel], note=note)


def vif_text(factor: float) -> str:
    return number(factor, int(factor < 100)) if np.isfinite(factor) else "infinite"


def vif(factors: Array, after: Array, names: Sequence[str], named: Sequence[int] = ()) -> Chart:
    """Variance inflation of the columns, and `after`, of the components, on a log scale."""
    chosen = named_first(strongest(factors, len(factors)), named, MOST_BARS)
    finite = factors[np.isfinite(factors)]
    top = float(np.log10(finite.max(initial=HIGH_VIF))) * 1.25
    ends = np.minimum(np.log10(factors[chosen]), top)
    places = np.arange(float(len(chosen)))
    worst_after = np.array([[np.log10(after.max()), len(chosen)]])
    texts = [vif_text(each) for each in factors[chosen]]
    marks: list[Mark] = [
        Bars(places, ends, horizontal=True, label="Before PCA"),
        Points(worst_after, colour=RUST, label="After PCA"),
        upright_line(float(np.log10(HIGH_VIF)), len(chosen) + 1, f"{HIGH_VIF}, the usual limit"),
        Labels(np.column_stack([ends, places]), texts, MUTED, toward=(1, 0)),
        Labels(worst_after, [number(after.max(), 1)], MUTED, toward=(1, 0)),
    ]
    x = Axis.logarithmic("Variance inflation factor (VIF)", (-0.03 * top, 1.2 * top))
    note = selection_note(len(chosen), len(names), "with the highest VIF")
    panel = Panel(marks, x, name_axis(names, chosen, "Any component"))
    return Chart("How much each column repeats the others", [panel], note=note)


def waterfall(row: str, component: str, terms: Array, names: Sequence[str]) -> Chart:
    """`terms` are standardised values times loadings, which sum to the score."""
    chosen = strongest(terms, MOST_BARS if len(terms) <= MOST_BARS else MOST_BARS - 1)
    steps, others = terms[chosen], []
    if len(chosen) < len(terms):
        steps = np.append(steps, terms.sum() - steps.sum())
        others.append(f"{len(terms) - len(chosen):,} other columns")
    ends = np.cumsum(steps)
    starts, score = ends - steps, ends[-1:]
    total = np.array([float(len(steps))])
    rights = np.column_stack([np.maximum(starts, ends), np.arange(len(steps))])
    marks = [
        *signed_bars(ends, starts),
        Bars(total, score, colour=INK, horizontal=True),
        Labels(np.c_[score.clip(0), total], [number(score[0], 3)], bold=True, toward=(1, 0)),
        Labels(rights, [number(step, 3, sign="+") for step in steps], MUTED, toward=(1, 0)),
    ]
    low, high = min(0.0, float(ends.min())), max(0.0, float(ends.max()))
    width = high - low or 1.0
    x = Axis(f"{component} score", (low - 0.03 * width, high + 0.48 * width))
    panel = Panel(marks, x, name_axis(names, chosen, *others, "Score"))
    title = f"Why {shorten(row)} scores {number(score[0], 3)} on {component}"
    return Chart(title, [panel], gist=f"The largest step comes from {quoted(names[chosen[0]])}.")
