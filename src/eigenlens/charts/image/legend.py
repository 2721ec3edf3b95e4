"""The keys and colour bars of a chart."""

import textwrap
from typing import Any

from matplotlib.artist import Artist
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from eigenlens.charts import palette
from eigenlens.charts.chart import Chart
from eigenlens.charts.image.marks import LITERAL, MARKERS, line_style, ramp
from eigenlens.charts.marks import Area, Bars, Cells, Line, Points
from eigenlens.charts.row_style import Gradient, Groups
from eigenlens.charts.text import short_names, shorten

_BAR_LABEL_WIDTH = 20


def legend_entries(chart: Chart) -> list[tuple[Artist, str]]:
    entries: list[tuple[Artist, str]] = []
    row_style = chart.row_style
    if row_style and isinstance(row_style.colouring, Groups):
        plain = palette.SYMBOLS[0] if row_style.shaping else None
        entries += _group_entries(row_style.colouring, symbol=plain)
    if row_style and row_style.shaping:
        entries += _group_entries(row_style.shaping, colour=palette.MUTED)
    if entries and chart.keys:
        entries.append((Patch(visible=False), ""))
    for mark in chart.keys:
        match mark:
            case Line():
                entries.append((Line2D([], [], **line_style(mark)), mark.label))
            case Points():
                entries.append((_dot(mark.colour, palette.SYMBOLS[0]), mark.label))
            case Area() | Bars():
                opacity = mark.opacity if isinstance(mark, Area) else 1.0
                entries.append((Patch(color=mark.colour, alpha=opacity, linewidth=0), mark.label))
    return entries


def add_legend(owner: Any, entries: list[tuple[Artist, str]], **placement: Any) -> None:
    """`owner` is a figure or an axes."""
    handles = [handle for handle, _ in entries]
    # Matplotlib drops labels that begin with an underscore, so the texts are set afterwards.
    legend = owner.legend(
        handles, ["-"] * len(handles), frameon=False, handlelength=1.4, fontsize=8.5, **placement
    )
    for text, (handle, label) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=label, fontweight="normal" if handle.get_visible() else "bold", **LITERAL)


def add_colour_bar(chart: Chart, axes: list[Any]) -> None:
    colouring = chart.row_style.colouring if chart.row_style else None
    cells = next((mark for mark in chart.marks if isinstance(mark, Cells)), None)
    if cells:
        label, limits, colours = cells.label, (-cells.reach, cells.reach), ramp(palette.DIVERGING)
    elif isinstance(colouring, Gradient):
        label, limits, colours = shorten(colouring.name), colouring.limits, ramp(palette.SEQUENTIAL)
    else:
        return
    scale = ScalarMappable(Normalize(*limits), colours)
    bar = axes[0].figure.colorbar(scale, ax=axes, shrink=0.6, aspect=25, pad=0.02)
    # A heatmap of few lines is lower than its label is long.
    label = textwrap.fill(label, _BAR_LABEL_WIDTH) if cells else label
    bar.set_label(label, **LITERAL)
    bar.outline.set_visible(False)


def _group_entries(
    groups: Groups, colour: str | None = None, symbol: str | None = None
) -> list[tuple[Artist, str]]:
    """A heading, then each group in its own colour and symbol unless one is given."""
    dots = [_dot(colour or level.colour, symbol or level.symbol) for level in groups.levels]
    names = short_names(level.name for level in groups.levels)
    return [(Patch(visible=False), shorten(groups.name)), *zip(dots, names, strict=True)]


def _dot(colour: str, symbol: str) -> Artist:
    return Line2D([], [], color=colour, marker=MARKERS[symbol], linestyle="", markeredgewidth=0)
