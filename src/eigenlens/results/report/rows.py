"""The rows and columns that a report carries, for its lasso and its search."""

import numpy as np

from eigenlens.arrays import Indices, dense, standardise
from eigenlens.charts.looks import Gradient, Groups
from eigenlens.charts.palette import SYMBOLS
from eigenlens.dataset.dataset import Dataset
from eigenlens.dataset.space import row_space
from eigenlens.report.page import Component, Field, Rows
from eigenlens.results.report.source import Source

# A cell costs up to 16 bytes of the file. These limits keep any report under about 25 MB.
_MOST_CELLS = 900_000
_MOST_ROWS = 60_000
_FEWEST_COLUMNS, _MOST_COLUMNS = 40, 200
_MOST_CATEGORIES = 40
_SPACE_COMPONENTS = 30


def affordable_rows(dataset: Dataset) -> int:
    width = len(dataset.columns) + len(dataset.parts.extra_measures) + len(dataset.groups)
    return min(_MOST_ROWS, _MOST_CELLS // min(width, _FEWEST_COLUMNS))


def page_rows(source: Source) -> Rows:
    dataset, looks = source.dataset, source.plots.styles.looks()
    shown, held = looks.shown, _held_columns(source, len(looks.shown))
    recipe, (center, scale) = dataset.recipe, dataset.scaling
    if source.evidence:
        center, scale = source.evidence.fit.center, source.evidence.fit.scale
    origins = np.array(recipe.inputs, dtype=object)[recipe.sources[held]].tolist()
    measures = [name for name in origins if name not in dataset.groups]
    fields = _fields(source, [*dict.fromkeys(measures), *dataset.parts.extra_measures], shown)
    space, where = None, "over all the analysed columns"
    if len(held) < len(dataset.columns):
        space = row_space(dataset, widest=0, components=_SPACE_COMPONENTS)[1][shown]
        where = f"over the first {space.shape[1]} components"
    among = " among the rows in this file" if len(shown) < looks.count else ""
    colourings = _colourings(source, fields)
    return Rows(
        looks=looks,
        numbers=dataset.numbers[shown],
        label=dataset.parts.label,
        fields=fields,
        features=list(zip(np.array(recipe.descriptions, dtype=object)[held], origins, strict=True)),
        standardised=standardise(dataset.filled[shown][:, held], center[held], scale[held]),
        components=_components(source, shown, held),
        space=space,
        neighbours_note=f"By straight-line distance {where}{among}. Lines join them on charts.",
        colourings=colourings,
        shapings=[
            each.shaped()
            for each in colourings
            if isinstance(each, Groups) and len(each.levels) <= len(SYMBOLS)
        ],
    )


def _held_columns(source: Source, rows: int) -> Indices:
    most = min(max(_MOST_CELLS // rows, _FEWEST_COLUMNS), _MOST_COLUMNS)
    count = len(source.dataset.columns)
    return np.sort((source.plots.leading_columns if source.evidence else np.arange(count))[:most])


def _fields(source: Source, measures: list[str], shown: Indices) -> list[Field]:
    dataset, clusters = source.dataset, source.plots.styles.clusters
    names = sorted(dataset.groups, key=lambda name: name != dataset.color)[:_MOST_CATEGORIES]
    fields = []
    for name in names:
        category, codes = dataset.groups[name]
        fields.append(Field(name, codes[shown], category.levels))
    if clusters and source.parts.cluster:
        split = source.parts.cluster.split
        levels = [str(number + 1) for number in range(split.count)]
        fields.append(Field(clusters.name, split.labels[shown], levels, found=True))
    if measures:
        values = dense(dataset.table.numbers(measures)[dataset.rows[shown]])
        fields += [Field(name, column) for name, column in zip(measures, values.T, strict=True)]
    return fields


def _colourings(source: Source, fields: list[Field]) -> list[Groups | Gradient]:
    styles, count = source.plots.styles, len(source.dataset.rows)
    colourings: list[Groups | Gradient] = [
        styles.groups[each.name] for each in fields if each.name in styles.groups
    ]
    colourings += [styles.clusters] if styles.clusters else []
    if source.parts.tsne:
        colourings.append(styles.reliability(styles.best_map))
    for field in fields:
        if field.levels is None:
            values = np.full(count, np.nan)
            values[styles.looks().shown] = field.values
            colourings.append(Gradient.of(field.name, values))
    return colourings


def _components(source: Source, shown: Indices, held: Indices) -> list[Component]:
    if not source.evidence:
        return []
    scores, axes = source.plots.score_columns(source.components), source.evidence.fit.axes
    return [Component(f"PC{at + 1}", scores[shown, at], axes[at, held]) for at in source.components]
