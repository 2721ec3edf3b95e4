"""How the variance is shared among the components."""

from collections.abc import Sequence

import numpy as np

from eigenlens.arrays import Array, Mask
from eigenlens.charts.chart import Axis, Chart, Panel
from eigenlens.charts.marks import Bars, Labels, Line, Mark, Points
from eigenlens.charts.palette import BLUE, PLUM, QUIET, RUST
from eigenlens.charts.shapes import band, level_line, whiskers
from eigenlens.charts.text import sentences, shorten
from eigenlens.checks.chance import ShuffleTest
from eigenlens.notes import percent

_FEWEST_BARS, _MOST_BARS = 15, 30
_MOST_WRITTEN = 3
_TESTED_NOTE = "The test judges the dots: the shares without filled cells, or in a sample of rows."


def scree(
    shares: Array,
    chance: ShuffleTest | None = None,
    intervals: tuple[Array, Array] | None = None,
    weaker: int = 0,
) -> Chart:
    """`weaker` components follow those above chance."""
    real = chance.above_chance + weaker if chance else 0
    shown = shares[: max(_FEWEST_BARS, real + 5) if chance else _MOST_BARS]
    places, tops = np.arange(1.0, len(shown) + 1), shown.copy()
    marks: list[Mark] = (
        _against_chance(places, shown, chance, weaker) if chance else [Bars(places, shown)]
    )
    if intervals:
        low, high = (each[: len(shown)] for each in intervals)
        marks.append(whiskers(places[: len(low)], low, high, "95% interval"))
        tops[: len(high)] = np.maximum(high, tops[: len(high)])
    if chance:  # a share is written above the band, if the band would run through it
        count = min(len(tops), len(chance.high))
        gaps = chance.high[:count] - tops[:count]
        tops[:count] += np.where(gaps < 0.15 * tops.max(), gaps.clip(0), 0)
    written = np.column_stack([places, tops])[:_MOST_WRITTEN]
    marks.append(
        Labels(written, [percent(share) for share in shown[:_MOST_WRITTEN]], toward=(0, 1))
    )
    top = max(tops.max(), chance.high.max() if chance else 0)
    y = Axis("Share of the variance", (0, 1.14 * float(top)), percent=True)
    note = sentences(
        f"The first {len(shown)} components." if len(shown) < len(shares) else "",
        _TESTED_NOTE if any(isinstance(mark, Points) for mark in marks) else "",
    )
    panel = Panel(marks, _component_axis(len(shown)), y, aspect=0.45)
    return Chart("The variance that each component holds", [panel], note=note)


def _against_chance(places: Array, shares: Array, chance: ShuffleTest, weaker: int) -> list[Mark]:
    real = places <= chance.above_chance
    real[[each for each in chance.passed_over if each < len(real)]] = False
    faint = (places > chance.above_chance) & (places <= chance.above_chance + weaker)
    marks = _two_tone(
        places[~faint], shares[~faint], real[~faint], "Above chance", "Not above chance"
    )
    if faint.any():
        bars = Bars(places[faint], shares[faint], colour=PLUM, label="Weaker structure")
        marks.insert(1, bars)
    count = min(len(places), len(chance.high))
    marks.append(band(places[:count], chance.low[:count], chance.high[:count], RUST, "Shuffled"))
    marks.append(Line(np.column_stack([places[:count], chance.high[:count]]), RUST))
    # Empty cells, or a sample, make the shares that were tested differ from the bars.
    gaps, margins = (chance.observed - chance.high)[:count], shares[:count] - chance.high[:count]
    if np.abs(gaps - margins).max() > 0.02 * shares[0] or (gaps * margins < 0).any():
        tested = np.column_stack([places[:count], chance.observed[:count]])
        marks.append(Points(tested, label="As tested"))
    return marks


def cumulative(shares: Array, threshold: float, named: Sequence[int] = ()) -> Chart:
    """The totals are written at the threshold, and at the `named` counts of components."""
    totals = np.cumsum(shares)
    needed = int(np.searchsorted(totals, threshold - 1e-12))
    count = min(len(totals), max(_MOST_BARS, needed + 5, *named))
    places = np.column_stack([np.arange(1.0, count + 1), totals[:count]])
    x = _component_axis(count, "Components kept")
    marks: list[Mark] = [
        level_line(threshold, x.limits, f"{percent(threshold)} threshold"),
        Line(places, BLUE, 2, dots=count <= 2 * _MOST_BARS),
    ]
    written = sorted({*(each - 1 for each in named), needed} & set(range(count)))
    texts = [f"{percent(totals[at])} with {at + 1}" for at in written]
    marks.append(Labels(places[written], texts, bold=True, toward=(0.7, -0.7)))
    y = Axis("Share of the variance", (0, 1.1), percent=True)
    note = f"The first {count} components." if count < len(totals) else ""
    panel = Panel(marks, x, y, aspect=0.45)
    return Chart("The variance that the first components hold together", [panel], note=note)


def prediction(target: str, explained: Array, kept: int) -> Chart:
    """`explained` is the share of a column's variance that each component predicts alone."""
    explained = explained[: max(_MOST_BARS, int(explained.argmax()) + 2)]
    places = np.arange(1.0, len(explained) + 1)
    marks = _two_tone(places, explained, places <= kept, "Kept", "Discarded")
    y = Axis("Share predicted (R²)", (0, max(1.1 * float(explained.max()), 0.1)), percent=True)
    panel = Panel(marks, _component_axis(len(places)), y, aspect=0.4)
    return Chart(f"How well each component predicts {shorten(target)}", [panel])


def _two_tone(places: Array, heights: Array, strong: Mask, *labels: str) -> list[Mark]:
    return [
        Bars(places[which], heights[which], colour=colour, label=label)
        for which, colour, label in zip((strong, ~strong), (BLUE, QUIET), labels, strict=True)
        if which.any()
    ]


def _component_axis(count: int, title: str = "Component") -> Axis:
    step = 1 if count <= 15 else 5 * -(-count // 50)
    ticks = sorted({1, *range(step, count + 1, step)})
    return Axis(title, (0.4, count + 0.6), [(float(each), str(each)) for each in ticks], grid=False)
