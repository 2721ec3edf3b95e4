"""Choosing and naming the columns to draw, and the charts of columns that analyses share."""

from collections.abc import Sequence

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.charts.chart import Axis, Chart, Panel
from eigenlens.charts.marks import Bars, Cells, Labels, Mark
from eigenlens.charts.palette import BLUE, MUTED, RUST
from eigenlens.charts.text import short_names
from eigenlens.notes import percent, quoted

MOST_BARS = 13
MOST_NAMES = 20


def strongest(sizes: Array, most: int = MOST_BARS) -> Indices:
    return np.argsort(-np.abs(sizes), kind="stable")[:most]


def selection_note(shown: int, count: int, reason: str) -> str:
    return f"The {shown} of {count:,} columns {reason}." if shown < count else ""


def signed_bars(ends: Array, starts: Array | None = None) -> list[Mark]:
    places = np.arange(float(len(ends)))
    starts = np.zeros_like(ends) if starts is None else starts
    return [
        Bars(places[which], ends[which], starts[which], colour, horizontal=True)
        for which, colour in ((ends >= starts, BLUE), (ends < starts, RUST))
        if which.any()
    ]


def short_names_of(names: Sequence[str], chosen: Indices) -> list[str]:
    """Shortened among all the columns, so that a column has one name in every chart."""
    short = short_names(names)
    return [short[each] for each in chosen]


def name_axis(names: Sequence[str], chosen: Indices, *after: str) -> Axis:
    return Axis.named([*short_names_of(names, chosen), *after], downward=True)


def share_bars(
    title: str, axis: str, shares: Array, names: Sequence[str], chosen: Indices, reason: str
) -> Chart:
    """`shares` are those of the `chosen` columns, and `reason` says why these are drawn."""
    ends = np.column_stack([shares, np.arange(len(chosen))])
    written = Labels(ends, [percent(each) for each in shares], MUTED, toward=(1, 0))
    x = Axis(axis, (0, 1.09), percent=True)
    panel = Panel([*signed_bars(shares), written], x, name_axis(names, chosen))
    return Chart(title, [panel], note=selection_note(len(chosen), len(names), reason))


def interleave(sizes: Array) -> Indices:
    """All columns: the largest in each row of `sizes`, then the next largest in each, and so on."""
    ranked = np.argsort(-np.abs(sizes), axis=1, kind="stable").T.ravel()
    return ranked[np.sort(np.unique(ranked, return_index=True)[1])]


def named_first(ranked: Indices, named: Sequence[int], most: int) -> Indices:
    """So many of the `ranked` columns, in that order, and the `named` ones whatever their rank."""
    is_named = np.isin(ranked, named)
    return np.asarray(ranked[is_named | (np.cumsum(~is_named) <= most - is_named.sum())])


def marking(means: Array, markers: Sequence[Indices], most: int) -> Indices:
    """The first marker of each group, then the second, and so on; set out group by group."""
    known = np.nan_to_num(means)
    turns = np.argsort(np.concatenate([np.arange(len(each)) for each in markers]), kind="stable")
    ranked = np.append(np.concatenate(markers)[turns], strongest(np.ptp(known, axis=0), most))
    chosen = np.array(list(dict.fromkeys(ranked.tolist()))[:most])
    return chosen[np.argsort(known[:, chosen].argmax(axis=0), kind="stable")]


def profiles(
    means: Array, markers: Sequence[Indices], groups: Sequence[str], names: Sequence[str], kind: str
) -> Chart:
    """`means` is (groups, columns), in standard deviations from the mean of all rows."""
    known = np.nan_to_num(means)  # a group may have no value at all in some column
    chosen = marking(means, markers, MOST_NAMES)
    widest = chosen[np.ptp(known[:, chosen], axis=0).argmax()]
    ranked = [f"{kind} {name}" if name[:1].isdigit() else name for name in groups]
    ranked = [ranked[at] for at in np.argsort(known[:, widest])]
    gist = f"The widest gap is in {quoted(names[widest])}, from {ranked[0]} up to {ranked[-1]}."
    reach = float(np.clip(np.ceil(2 * np.abs(known[:, chosen]).max()) / 2, 1, 3))
    cells = Cells(means[:, chosen].T, reach, "Standard deviations from the average")
    panel = Panel([cells], Axis.named(groups, kind), name_axis(names, chosen))
    note = selection_note(len(chosen), len(names), "that best mark one against the rest")
    return Chart(f"What marks each {kind}", [panel], note=note, gist=gist)
