"""Each mark as Matplotlib artists."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import Colormap, LinearSegmentedColormap, to_rgba
from matplotlib.patheffects import withStroke

from eigenlens.arrays import Mask
from eigenlens.charts import palette
from eigenlens.charts.marks import Area, Arrows, Bars, Cells, Line, Mark, Points
from eigenlens.charts.placing import Placed
from eigenlens.charts.row_style import Gradient, Groups, RowStyle
from eigenlens.charts.text import FONT_SIZE, number

POINTS_PER_PIXEL = 0.75
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}  # users' text is never maths
MARKERS = dict(zip(palette.SYMBOLS, "o^sDPvX*", strict=True))
_MOST_VECTOR_DOTS = 10_000
_MOST_WRITTEN_COLUMNS = 14


def ramp(colours: tuple[str, ...]) -> Colormap:
    return LinearSegmentedColormap.from_list("ramp", colours).with_extremes(bad=palette.QUIET)


def paint_mark(axes: Any, mark: Mark, row_style: RowStyle | None) -> None:
    """Paint anything but Labels, which wait until the size of the axes is known."""
    match mark:
        case Points() if mark.rows is not None and row_style:
            _paint_rows(axes, mark, row_style)
        case Points():
            axes.scatter(*mark.at.T, s=30, color=mark.colour, linewidths=0, zorder=4)
        case Line():
            axes.plot(*mark.at.T, **line_style(mark), zorder=3 if mark.width >= 1 else 1.7)
        case Area():
            _paint_area(axes, mark)
        case Bars():
            _paint_bars(axes, mark)
        case Cells():
            _paint_cells(axes, mark)
        case Arrows():
            style = {"arrowstyle": "-|>", "color": mark.colour, "shrinkA": 0, "shrinkB": 0}
            for tip in mark.at:
                arrow = {**style, "linewidth": 0.9, "mutation_scale": 8}
                axes.annotate("", tip, (0, 0), arrowprops=arrow, zorder=4)


def line_style(line: Line) -> dict[str, Any]:
    return {
        "color": line.colour,
        "linewidth": line.width * POINTS_PER_PIXEL,
        "linestyle": (0, (4, 3)) if line.dashed else "-",
        "marker": "o" if line.dots else "",
        "markersize": 4,
    }


def paint_label(axes: Any, label: Placed) -> None:
    tether = {"arrowstyle": "-", "color": palette.MUTED, "linewidth": 0.5, "shrinkA": 0}
    plate = {"boxstyle": "round,pad=0.12", "color": "white", "alpha": 0.9, "linewidth": 0}
    axes.annotate(
        label.text,
        label.at,
        np.multiply(label.offset, POINTS_PER_PIXEL),
        textcoords="offset points",
        ha="center",
        va="center",
        color=label.mark.colour,
        fontsize=FONT_SIZE * POINTS_PER_PIXEL * 0.95,
        fontweight="bold" if label.mark.bold else "normal",
        arrowprops=tether if label.tethered else None,
        path_effects=[withStroke(linewidth=2.2, foreground="white", alpha=0.85)],
        bbox=plate if label.mark.centred else None,
        zorder=6,
        **LITERAL,
    ).set_in_layout(False)


def _paint_rows(axes: Any, mark: Points, row_style: RowStyle) -> None:
    assert mark.rows is not None
    size, opacity = palette.dot_style(len(mark.rows), mark.small)
    style: dict[str, Any] = {"depthshade": False} if mark.at.shape[1] == 3 else {}
    style |= {"zorder": 2, "rasterized": len(mark.rows) > _MOST_VECTOR_DOTS}
    for chosen, symbol, colour in _batches(mark, row_style):
        axes.scatter(
            *mark.at[chosen].T,
            s=(size * POINTS_PER_PIXEL * (1 if symbol == "circle" else palette.SYMBOL_GROWTH)) ** 2,
            marker=MARKERS[symbol],
            color=colour,
            alpha=opacity,
            linewidths=0,
            **style,
        )
    if (ringed := np.isin(mark.rows, row_style.highlighted)).any():
        style |= {"zorder": 5, "facecolors": "none", "edgecolors": palette.INK}
        axes.scatter(*mark.at[ringed].T, s=((size + 5) * POINTS_PER_PIXEL) ** 2, **style)


def _batches(mark: Points, row_style: RowStyle) -> Iterator[tuple[Mask, str, Any]]:
    """The rows that share a symbol and a group, the largest first so that none is buried."""
    colouring, nothing = row_style.colouring, np.zeros(len(mark.at), dtype=int)
    groups = colouring.codes[mark.rows] if isinstance(colouring, Groups) else nothing
    if isinstance(colouring, Gradient):  # rows with no value are a group of their own
        groups = np.isnan(colouring.values[mark.rows]).astype(int)
    shapes = row_style.shaping.codes[mark.rows] if row_style.shaping else nothing
    batches = groups * len(palette.SYMBOLS) + shapes
    sizes = np.bincount(batches)
    for batch in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]:
        chosen, (group, shape) = batches == batch, divmod(int(batch), len(palette.SYMBOLS))
        symbol = palette.SYMBOLS[0]
        colour: Any = palette.BLUE
        if isinstance(colouring, Groups):
            symbol, colour = colouring.levels[group].symbol, colouring.levels[group].colour
        elif isinstance(colouring, Gradient):
            shares = np.interp(colouring.values[mark.rows][chosen], colouring.limits, (0, 1))
            colour = ramp(palette.SEQUENTIAL)(shares)
        if row_style.shaping:
            symbol = row_style.shaping.levels[shape].symbol
        yield chosen, symbol, colour


def _paint_bars(axes: Any, mark: Bars) -> None:
    """As one collection, which is far quicker to make than a patch for each bar."""
    starts = np.zeros_like(mark.ends) if mark.starts is None else mark.starts
    across = mark.places[:, None] + np.array([-1, 1, 1, -1]) * mark.thickness / 2
    along = np.column_stack([starts, starts, mark.ends, mark.ends])
    corners = np.dstack([along, across] if mark.horizontal else [across, along])
    axes.add_collection(PolyCollection(list(corners), color=mark.colour, linewidth=0))


def _paint_area(axes: Any, mark: Area) -> None:
    style = {
        "facecolor": to_rgba(mark.colour, mark.opacity),
        "edgecolor": to_rgba(mark.colour, 0.45),
        "linewidth": 0.7,
    }
    if mark.at.shape[1] == 2:
        axes.fill(*mark.at.T, **style, zorder=1.5)
        return
    from mpl_toolkits.mplot3d.art3d import Poly3DCollection

    axes.add_collection3d(Poly3DCollection([mark.at], **style))


def _paint_cells(axes: Any, mark: Cells) -> None:
    rows, columns = mark.values.shape
    axes.pcolormesh(
        np.arange(columns + 1) - 0.5,
        np.arange(rows + 1) - 0.5,
        mark.values,
        cmap=ramp(palette.DIVERGING).with_extremes(bad="white"),
        vmin=-mark.reach,
        vmax=mark.reach,
        edgecolors="white",
        linewidth=0.6,
    )
    if columns > _MOST_WRITTEN_COLUMNS:
        return
    for (row, column), value in np.ndenumerate(mark.values):
        if np.isfinite(value):
            axes.text(column, row, number(float(value)), ha="center", va="center", size=7.5)
