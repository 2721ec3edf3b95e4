"""The rows that a report carries, with as many of their columns as it has room for."""

import zlib
from typing import Any

import numpy as np
import polars as pl

from eigenlens.arrays import Array, Indices, standardise
from eigenlens.charts.row_style import Groups
from eigenlens.charts.text import sentences
from eigenlens.dataset.dataset import Dataset
from eigenlens.dataset.space import Space
from eigenlens.methods.neighbours.graph import NeighbourGraph
from eigenlens.notes import counted
from eigenlens.report.block import Stored
from eigenlens.report.packing import Packer
from eigenlens.report.page import Component, Rows, Texts
from eigenlens.result.evidence import FoundColumn
from eigenlens.result.reporting.columns import Columns
from eigenlens.result.styles import Styles

_NEIGHBOURS = 10
_MOST_WITH_NEIGHBOURS = 200_000  # they cost 25 bytes a row
_SAMPLE = 2000


def page_rows(styles: Styles, packer: Packer, capacity: int) -> Rows:
    """`packer` holds the charts already, and is filled up to `capacity` bytes."""
    dataset, row_style, block = styles.dataset, styles.row_style(), packer.block
    shown = row_style.shown
    extra = dataset.extra.rows if len(dataset.extra_rows) else np.arange(0)
    held = np.r_[dataset.rows[shown], extra]
    in_file = dataset.request.positions  # of a streamed table's sample
    label = _texts(dataset, dataset.variables.label, held, packer, (capacity - block.size) // 2)
    text = _texts(dataset, dataset.variables.text, held, packer, (capacity - block.size) * 2 // 3)
    neighbours, neighbours_note = _neighbours(styles, shown, packer)
    components = _components(styles, shown, packer)
    found = [styles.paint(each) for each in styles.found]
    clusters = next((each for each in styles.found if each.levels is not None), None)
    levels, level = _levels(styles, clusters, packer) if clusters else ([], 0)
    columns = Columns(styles, packer, held, capacity)
    painted = [styles.groups[each.name] for each in columns.fields if each.name in styles.groups]
    for each in found:
        if isinstance(each, Groups):
            columns.add_found(each)
    colourings = list(map(packer.colouring, [*painted, *found]))
    columns.add_measures()
    return Rows(
        analysed=len(shown),
        total=row_style.count,
        absent=_absent(dataset, len(held), row_style.count - len(shown)),
        numbers=block.numbers(1 + (held if in_file is None else in_file[held])),
        positions=block.numbers(shown),
        label=label,
        text=text,
        image=columns.image(),
        fields=columns.fields,
        lacking=columns.lacking,
        features=columns.features,
        components=components,
        neighbours=neighbours,
        neighbours_note=neighbours_note,
        highlighted=packer.held(row_style.highlighted),
        colourings=colourings,
        colouring=row_style.colouring.name if row_style.colouring else None,
        levels=levels,
        level=level,
        clustered=bool(clusters and clusters.usual),
    )


def _levels(
    styles: Styles, clusters: FoundColumn, packer: Packer
) -> tuple[list[dict[str, Any]], int]:
    """The colouring of each level, all under one name, and the position of the recommended one."""
    nested, name = clusters.nested or [clusters], styles.name_of(clusters)
    packed = [packer.colouring(styles.paint(each)) | {"name": name} for each in nested]
    return packed, [len(each.levels or ()) for each in nested].index(len(clusters.levels or ()))


def _absent(dataset: Dataset, held: int, unsampled: int) -> str:
    """Rows that are not in the file are not named in it either, so a search can only count them."""
    if unsampled:
        return f"This file holds only a sample, without {counted(unsampled, 'analysed row')}."
    left_out = dataset.table.height - held
    were = "was" if left_out == 1 else "were"
    text = f"It may be left out of the analysis, as {counted(left_out, 'row')} of the table {were}."
    return text if left_out else ""


def _texts(
    dataset: Dataset, name: str | None, held: Indices, packer: Packer, room: int
) -> Texts | None:
    """Cut to the length that there is room for."""
    if name is None:
        return None
    values = dataset.table.text(name).gather(held).fill_null("")
    sample = values.gather_every(1 + len(values) // _SAMPLE)

    def cut(texts: pl.Series, length: int | None) -> pl.Series:
        return texts if length is None else texts.str.slice(0, length)

    for length in (None, 2000, 500, 200, 80, 30, 12):
        size = len(zlib.compress("\0".join(cut(sample, length)).encode(), 1))
        if size * len(values) / len(sample) <= room:
            return Texts(name, packer.block.texts(cut(values, length)), length)
    return None


def _neighbours(styles: Styles, shown: Indices, packer: Packer) -> tuple[Stored | None, str]:
    dataset = styles.dataset
    # Most neighbours of a thin sample lie outside it, so they are not worth a search.
    if len(dataset.rows) > min(_MOST_WITH_NEIGHBOURS, 2 * len(shown)):
        return None, "With so many rows, this file has no room for each row's neighbours."
    space = dataset.space(styles.metric)
    nearest = packer.held(_nearest_rows(space.graph)[shown])
    is_sample = len(shown) < styles.row_style().count
    among = "Only those in this file's sample are listed." if is_sample else ""
    note = sentences(_distance_used(space), among, "Lines join them on charts.")
    return packer.block.numbers(nearest), note


def _distance_used(space: Space) -> str:
    metric, axes = space.graph.metric, space.basis.axes
    if metric == "precomputed":
        return "By the given distance."
    where = "all the analysed columns" if axes is None else f"the first {len(axes)} components"
    return f"By {'straight-line' if metric == 'euclidean' else metric} distance over {where}."


def _nearest_rows(graph: NeighbourGraph) -> Indices:
    """(rows, k). The graph joins distinct points, each of which may stand for several rows."""
    point_of = graph.copies.inverse
    counts, k = np.bincount(point_of), min(_NEIGHBOURS, (len(point_of) + 1) // 3)
    points = np.arange(len(counts))[:, None]
    if len(counts) > 1:
        points = np.c_[points, graph.nearest_once(min(k, len(counts) - 1)).indices]
    if len(counts) == len(point_of):
        return points[:, 1:]
    # For each point, the first k + 1 rows in: its own, its nearest point's, the next one's...
    ends, slots = counts[points].cumsum(axis=1), np.arange(k + 1)
    which = (ends[:, :, None] <= slots).sum(axis=1)
    last = counts.cumsum()[np.take_along_axis(points, which, axis=1)]
    order = np.argsort(point_of, kind="stable")
    rows = order[last - np.take_along_axis(ends, which, axis=1) + slots][point_of]
    itself = rows == np.arange(len(rows))[:, None]
    return np.take_along_axis(rows, np.argsort(itself, axis=1, kind="stable")[:, :k], axis=1)


def _components(styles: Styles, shown: Indices, packer: Packer) -> list[Component]:
    if not (projection := styles.projection):
        return []
    dataset, count = styles.dataset, projection.scores.shape[1]
    extra: Array = np.empty((0, count))
    if len(dataset.extra_rows):
        fit = projection.fit
        extra = standardise(dataset.extra.filled, fit.center, fit.scale) @ projection.weights.T
    return [
        Component(projection.names[at], packer.places(each[shown]), packer.places(extra[:, at]))
        for at, each in enumerate(projection.scores.T)
    ]
