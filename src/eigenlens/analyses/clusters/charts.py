"""Charts of clusters: the dips between them, their levels, their rows and their number."""

from collections.abc import Mapping, Sequence

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.charts.chart import Axis, Chart, Panel, segments
from eigenlens.charts.marks import Area, Bars, Cells, Labels, Line, Mark, Points
from eigenlens.charts.palette import BLUE, INK, MUTED, QUIET, RUST
from eigenlens.charts.shapes import level_line, whiskers
from eigenlens.charts.text import shorten
from eigenlens.checks.clusters.borders import Border
from eigenlens.checks.clusters.dips import POSITIONS
from eigenlens.notes import counted, percent

_MOST_DIPS = 6
_SEEN = (POSITIONS > -0.8) & (POSITIONS < 1.8)
_KINDS = {"gap": "a gap", "thinning": "a thinning", "none": "no border"}
_NARROWEST_NAMED = 0.025  # of the width


def dips(
    borders: Mapping[tuple[int, int], Border],
    names: Sequence[str],
    colours: Sequence[str],
    noun: str,
) -> Chart:
    """`borders` has the weakest first."""
    panels = []
    for pair, border in list(borders.items())[:_MOST_DIPS]:
        counts = border.dip.counts[:, _SEEN].reshape(2, -1, 2).sum(axis=2)
        places, tops = POSITIONS[_SEEN].reshape(-1, 2).mean(axis=1), counts.cumsum(axis=0)
        marks: list[Mark] = [
            Bars(places, top, top - count, colours[part], thickness=0.09)
            for part, count, top in zip(pair, counts, tops, strict=True)
        ]
        y = Axis.over("Rows" if border.whole else "Rows where they meet", np.append(tops, 0))
        marks.append(Line(np.column_stack([[border.dip.valley] * 2, y.limits]), MUTED, 1, True))
        first, second = (shorten(names[part]) for part in pair)
        x = Axis("", (-0.8, 1.8), [(0, first), (1, second)], grid=False)
        title = f"{first} and {second}: {_KINDS[border.kind]}"
        panels.append(Panel(marks, x, y, title=title, aspect=0.6))
    pair, weakest = next(iter(borders.items()))
    gist = (
        f"At the weakest, between {noun}s {names[pair[0]]} and {names[pair[1]]}, the density is "
        f"{percent(weakest.dip.depth)} of the lower peak: {_KINDS[weakest.kind]}."
    )
    note = f"The {len(panels)} weakest of {len(borders):,} borders." * (len(panels) < len(borders))
    across = 2 if len(panels) == 4 else min(3, len(panels))
    return Chart(f"What lies between the {noun}s", panels, across, note, gist=gist)


def tree(
    levels: Sequence[Indices], chosen: int, names: Sequence[str], colours: Sequence[str], noun: str
) -> Chart:
    """`levels` are nested labels from coarse to fine. The others' colours follow the chosen one."""
    _, rows, sizes = np.unique(levels[-1], return_index=True, return_counts=True)
    parts = np.array([labels[rows] for labels in levels])
    order = np.lexsort(parts[::-1])
    parts, edges = parts[:, order], np.append(0, np.cumsum(sizes[order])) / sizes.sum()
    marks: list[Mark] = []
    for level, line in enumerate(parts):
        starts = np.flatnonzero(np.diff(line, prepend=-1))
        lefts, rights = edges[starts], edges[np.append(starts[1:], len(line))]
        for start, left, right in zip(starts, lefts, rights, strict=True):
            inset = min(0.002, (right - left) / 4)
            xs, ys = [left + inset] * 2 + [right - inset] * 2, level + 0.4 * np.r_[-1, 1, 1, -1]
            colour = colours[parts[chosen, start]] if level >= chosen else QUIET
            marks.append(Area(np.column_stack([xs, ys]), colour, 0.6 if level == chosen else 0.3))
        wide = rights - lefts > _NARROWEST_NAMED
        texts = [names[at] if level == chosen else str(at + 1) for at in line[starts][wide]]
        places = np.column_stack([(lefts + rights)[wide] / 2, np.full(len(texts), level)])
        marks.append(Labels(places, texts, bold=level == chosen, centred=True))
    counts = [counted(int(line.max()) + 1, noun) for line in parts]
    y = Axis.named([f"Level {at + 1}: {each}" for at, each in enumerate(counts)], downward=True)
    panel = Panel(marks, Axis("Share of the rows", (0, 1), percent=True), y)
    gist = f"The charts and tables show level {chosen + 1}, with {counts[chosen]}."
    return Chart(f"How the {noun}s nest", [panel], gist=gist)


def heatmap(
    cells: Array,
    columns: Sequence[str],
    sizes: Sequence[int],
    names: Sequence[str],
    total: int,
    noun: str,
) -> Chart:
    """`cells` is (rows, columns) in standard deviations, with `sizes` rows of each cluster."""
    ends, y = np.cumsum(sizes) - 0.5, Axis.named(columns, downward=True)
    ticks = [
        (float(end - size / 2), shorten(name))
        for end, size, name in zip(ends, sizes, names, strict=True)
        if size > _NARROWEST_NAMED * len(cells)
    ]
    lines = segments(*(np.column_stack([ends, np.full(len(ends), at)])[:-1] for at in y.limits))
    marks: list[Mark] = [Cells(cells.T, 2.5, "Standard deviations from the average")]
    marks += [Line(lines, INK, 1)] * (len(sizes) > 1)
    x = Axis(f"Rows, by {noun}", (-0.5, len(cells) - 0.5), ticks, grid=False)
    note = f"{len(cells):,} of the {total:,} rows." * (len(cells) < total)
    gist = f"A column that marks a {noun} shows as one block of colour."
    return Chart(f"The rows of each {noun}", [Panel(marks, x, y)], note=note, gist=gist)


def gaps(gap: Array, error: Array, chosen: int) -> Chart:
    """The gap statistic for k = 1, 2, 3..."""
    counts = np.arange(len(gap), dtype=float)
    x = Axis.named([str(k + 1) for k in range(len(gap))], "Number of clusters")
    marks: list[Mark] = [
        level_line(0, x.limits, "One cloud"),
        whiskers(counts, gap - error, gap + error, "± 1 standard deviation"),
        Line(np.column_stack([counts, gap]), BLUE, 2, dots=True),
    ]
    if chosen <= len(gap):
        place = np.array([[chosen - 1, gap[chosen - 1]]])
        marks.append(Points(place, colour=RUST, label="Chosen"))
    y = Axis.over("Gap", np.r_[-0.02, gap - error, gap + error])
    return Chart("The evidence for each number of clusters", [Panel(marks, x, y, aspect=0.36)])
