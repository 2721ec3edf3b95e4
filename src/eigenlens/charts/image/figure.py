"""Lays a chart's panels out on a Matplotlib figure, with no window and no global state."""

import functools
import math
import textwrap
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Any

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.ticker import MaxNLocator, PercentFormatter

from eigenlens.charts import palette
from eigenlens.charts.chart import Axis, Chart, Panel
from eigenlens.charts.image.legend import add_colour_bar, add_legend, legend_entries
from eigenlens.charts.image.marks import LITERAL, paint_label, paint_mark
from eigenlens.charts.placing import place_labels
from eigenlens.charts.text import text_width

PIXELS_PER_INCH = 96
_FONTS = ("Arial", "Liberation Sans", "DejaVu Sans", "Noto Sans CJK JP", "Arial Unicode MS")
_PANEL_WIDTHS = {1: 560, 2: 330, 3: 240}  # pixels, by the number across
_MARGIN = 62
_LINE = 16
_MOST_KEYS_DOWN = 40
_SAVING: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},  # a quarter quicker than 6, and an eighth larger
    "svg": {"metadata": {"Date": None}},  # undated, so that one chart always gives one file
    "pdf": {"metadata": {"CreationDate": None}},
}


@functools.cache
def _style() -> dict[Any, Any]:
    installed = {font.name for font in fontManager.ttflist}
    return {
        "font.family": [name for name in _FONTS if name in installed],
        "font.size": 9,
        "text.color": palette.INK,
        "text.usetex": False,
        "axes.labelcolor": palette.INK,
        "axes.edgecolor": palette.QUIET,
        "xtick.color": palette.MUTED,
        "ytick.color": palette.MUTED,
        "axes.facecolor": "white",
        "axes.titley": 1.0,  # else Matplotlib measures every tick to place even an empty title
        "figure.autolayout": False,
        "figure.constrained_layout.use": False,
        "savefig.facecolor": "white",
        "grid.color": palette.GRID,
        "pdf.fonttype": 42,  # journals refuse Type 3 fonts
        "svg.fonttype": "none",
        "svg.hashsalt": "eigenlens",
    }


def _styled() -> AbstractContextManager[None]:
    return matplotlib.rc_context(_style())


def save_chart(chart: Chart, target: Path | IO[bytes], kind: str, dpi: int) -> None:
    with _styled():
        figure = new_figure(chart, dpi)
        figure.set_layout_engine(None)  # it is laid out already, and a second time costs a third
        figure.savefig(target, format=kind, dpi=dpi, **_SAVING[kind])


def new_figure(chart: Chart, dpi: int | None = None) -> Figure:
    entries = legend_entries(chart)
    beside = chart.row_style is not None and len(entries) > len(chart.keys)
    width, height = _grid_size(chart)
    legend_width = max((text_width(label) + 40 for _, label in entries), default=0)
    per_line = max(1, int(width // (legend_width or 1)))
    columns = math.ceil(len(entries) / _MOST_KEYS_DOWN)
    if beside:
        width += columns * legend_width
        height = max(height, (_LINE + 2) * math.ceil(len(entries) / columns))
    else:
        height += _LINE * math.ceil(len(entries) / per_line)
    title = textwrap.wrap(chart.title, int(width / 8.5))
    note = textwrap.wrap(chart.note, int(width / 5.8))
    top = 12 + 20 * len(title) + _LINE * len(note)
    height += top
    with _styled():
        figure = Figure((width / PIXELS_PER_INCH, height / PIXELS_PER_INCH), dpi, facecolor="white")
        FigureCanvasAgg(figure)
        figure.set_layout_engine("constrained", rect=(0, 0, 1, 1 - top / height), w_pad=0.1)
        corner = {"x": 10 / width, "va": "top", **LITERAL}
        figure.text(y=1 - 10 / height, s="\n".join(title), size=11.5, weight="bold", **corner)
        below = 1 - (12 + 20 * len(title)) / height
        figure.text(y=below, s="\n".join(note), size=8.5, color=palette.MUTED, **corner)
        axes = _add_axes(figure, chart)
        if beside:
            add_legend(figure, entries, loc="outside right center", ncols=columns)
        elif entries:
            add_legend(figure, entries, loc="outside lower center", ncols=per_line)
        _paint_panels(chart, axes)
    return figure


def paint_on(chart: Chart, axes: Sequence[Any]) -> None:
    """Paint on the caller's axes, one for each panel, in the caller's fonts."""
    if entries := legend_entries(chart):
        columns = math.ceil(len(entries) / _MOST_KEYS_DOWN)
        add_legend(axes[-1], entries, loc="upper left", bbox_to_anchor=(1, 1), ncols=columns)
    if len(axes) == 1:
        axes[0].set_title(chart.title, loc="left", **LITERAL)
    if chart.note:
        room = int(sum(_pixel_size(each)[0] for each in axes) / 5.8)
        note = textwrap.fill(chart.note, max(room, 30))
        below = {"xytext": (0, -38), "textcoords": "offset points", "va": "top", **LITERAL}
        axes[0].annotate(
            note, (0, 0), xycoords="axes fraction", size=7.5, color=palette.MUTED, **below
        )
    _paint_panels(chart, list(axes))


def _grid_size(chart: Chart) -> tuple[float, float]:
    panels = [panel for panel in chart.panels if panel]
    shared = any(panel.y.shared for panel in panels)
    width = 560 / chart.across if shared else _PANEL_WIDTHS.get(chart.across, 190)
    names = max((text_width(name) for p in panels for _, name in p.y.ticks or ()), default=0)
    below = max(0.7 * _longest(p.x) if _slanted(p.x, width) else 0 for p in panels)
    height = max(panel.height(width) + 20 * bool(panel.title) for panel in panels) + below
    down = math.ceil(len(chart.panels) / chart.across)
    margins = _MARGIN * (1 if shared else chart.across) + 0.7 * names
    return chart.across * width + margins, down * (height + _MARGIN - 10)


def _add_axes(figure: Figure, chart: Chart) -> list[Any]:
    grid = figure.add_gridspec(math.ceil(len(chart.panels) / chart.across), chart.across)
    return [
        figure.add_subplot(grid[place], projection="3d" if panel.z else None)
        for place, panel in enumerate(chart.panels)
        if panel
    ]


def _paint_panels(chart: Chart, axes: list[Any]) -> None:
    pairs = list(zip(axes, filter(None, chart.panels), strict=True))
    for each, panel in pairs:
        _frame(each, panel)
        before = set(each.get_children())
        for mark in panel.marks:
            paint_mark(each, mark, chart.row_style)
        for artist in set(each.get_children()) - before:
            artist.set_in_layout(False)  # marks lie within the axes, so need not be measured
    add_colour_bar(chart, axes)
    figure = axes[0].get_figure()
    if engine := getattr(figure, "get_layout_engine", lambda: None)():
        engine.execute(figure)
    for each, panel in pairs:
        if not panel.z:
            each.apply_aspect()
            for label in place_labels(panel, *_pixel_size(each)):
                paint_label(each, label)


def _pixel_size(axes: Any) -> tuple[float, float]:
    width, height = axes.bbox.size * PIXELS_PER_INCH / axes.figure.dpi
    return width, height


def _frame(axes: Any, panel: Panel) -> None:
    if not panel.z:
        axes.tick_params(bottom=False, left=False)
    axes.tick_params(length=0)
    for letter, axis in zip("xyz", (panel.x, panel.y, panel.z), strict=True):
        if axis:
            getattr(axes, f"set_{letter}lim")(axis.limits)
            _mark_axis(getattr(axes, f"{letter}axis"), axis)
    if panel.title:
        axes.set_title(panel.title, size=9.5, weight="bold", **LITERAL)
    if panel.z:
        _frame_in_depth(axes, panel)
        return
    if _slanted(panel.x, 0.8 * _pixel_size(axes)[0]):
        for text in axes.get_xticklabels():
            text.set(rotation=45, ha="right", rotation_mode="anchor")
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(panel.x.ticks == ())
    axes.spines[:].set_color(palette.GRID)
    if panel.equal:
        axes.set_aspect("equal")


def _frame_in_depth(axes: Any, panel: Panel) -> None:
    numbered = panel.x.ticks is None
    axes.set_box_aspect((1, 1, 1), zoom=0.92 if numbered else 1.02)
    axes.view_init(elev=20, azim=panel.azimuth)
    axes.grid(True)
    for each in (axes.xaxis, axes.yaxis, axes.zaxis):
        each.set_pane_color((0.98, 0.984, 0.988))
        each.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))  # the grid gives depth
        if not numbered:
            each.set_tick_params(color="none", label1On=False)
            each.labelpad = -12


def _mark_axis(painted: Any, axis: Axis) -> None:
    painted.set_label_text(axis.title, **LITERAL)
    if axis.shared:
        painted.set_visible(False)
    elif axis.ticks is not None:
        places, names = [place for place, _ in axis.ticks], [name for _, name in axis.ticks]
        painted.set_ticks(places, names, color=palette.INK, **LITERAL)
    else:
        painted.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
        if axis.percent:
            painted.set_major_formatter(PercentFormatter(1, decimals=0 if axis.span > 0.1 else 1))
    painted.grid(axis.grid, **({"color": palette.GRID, "linewidth": 0.7} if axis.grid else {}))


def _longest(axis: Axis) -> float:
    return max((text_width(name) for _, name in axis.ticks or ()), default=0)


def _slanted(axis: Axis, width: float) -> bool:
    return _longest(axis) * len(axis.ticks or ()) > 1.15 * width
