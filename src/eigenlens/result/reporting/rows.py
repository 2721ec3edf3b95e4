"""The rows and columns that a report carries, for its lasso and its search."""

import numpy as np

from eigenlens.arrays import Indices, dense, standardise
from eigenlens.charts.looks import Gradient, Groups
from eigenlens.charts.palette import SYMBOLS
from eigenlens.dataset.dataset import Dataset
from eigenlens.dataset.space import MOST_COLUMNS
from eigenlens.report.page import Component, Field, Rows
from eigenlens.result.styles import Styles

# A cell costs up to 16 bytes of the file. These limits keep any report under about 25 MB.
_MOST_CELLS = 900_000
_MOST_ROWS = 60_000
_FEWEST_COLUMNS, _MOST_COLUMNS = 40, 200
_MOST_CATEGORIES = 40


def affordable_rows(dataset: Dataset) -> int:
    width = len(dataset.columns) + len(dataset.parts.extra_measures) + len(dataset.groups)
    return min(_MOST_ROWS, _MOST_CELLS // min(width, _FEWEST_COLUMNS))


def page_rows(styles: Styles) -> Rows:
    dataset, looks = styles.dataset, styles.looks()
    shown, held = looks.shown, _held_columns(styles, len(looks.shown))
    recipe, (center, scale) = dataset.recipe, dataset.scaling
    if projection := styles.projection:
        center, scale = projection.fit.center, projection.fit.scale
    origins = np.array(recipe.inputs, dtype=object)[recipe.sources[held]].tolist()
    measures = [name for name in origins if name not in dataset.groups]
    fields = _fields(styles, [*dict.fromkeys(measures), *dataset.parts.extra_measures], shown)
    space, where = None, "over all the analysed columns"
    if len(held) < len(dataset.columns) or len(held) > MOST_COLUMNS:
        shared = dataset.space()
        space = shared.points[shown]
        where = where if shared.basis.axes is None else f"over {space.shape[1]} components"
    among = " among the rows in this file" if len(shown) < looks.count else ""
    colourings = _colourings(styles, fields)
    return Rows(
        looks=looks,
        numbers=dataset.numbers[shown],
        label=dataset.parts.label,
        fields=fields,
        features=list(zip(np.array(recipe.descriptions, dtype=object)[held], origins, strict=True)),
        standardised=standardise(dataset.filled[shown][:, held], center[held], scale[held]),
        components=_components(styles, shown, held),
        space=space,
        neighbours_note=f"By straight-line distance {where}{among}. Lines join them on charts.",
        colourings=colourings,
        shapings=[
            each.shaped()
            for each in colourings
            if isinstance(each, Groups) and len(each.levels) <= len(SYMBOLS)
        ],
    )


def _held_columns(styles: Styles, rows: int) -> Indices:
    most = min(max(_MOST_CELLS // rows, _FEWEST_COLUMNS), _MOST_COLUMNS)
    count = len(styles.dataset.columns)
    return np.sort(
        (styles.projection.leading_columns if styles.projection else np.arange(count))[:most]
    )


def _fields(styles: Styles, measures: list[str], shown: Indices) -> list[Field]:
    dataset = styles.dataset
    names = sorted(dataset.groups, key=lambda name: name != dataset.color)[:_MOST_CATEGORIES]
    fields = []
    for name in names:
        category, codes = dataset.groups[name]
        fields.append(Field(name, codes[shown], category.levels))
    fields += [
        Field(styles.paint(each).name, each.values()[shown], each.levels, found=True)
        for each in styles.found
        if each.levels is not None
    ]
    if measures:
        values = dense(dataset.table.numbers(measures)[dataset.rows[shown]])
        fields += [Field(name, column) for name, column in zip(measures, values.T, strict=True)]
    return fields


def _colourings(styles: Styles, fields: list[Field]) -> list[Groups | Gradient]:
    count = len(styles.dataset.rows)
    colourings: list[Groups | Gradient] = [
        styles.groups[each.name] for each in fields if each.name in styles.groups
    ]
    colourings += map(styles.paint, styles.found)
    for field in fields:
        if field.levels is None:
            values = np.full(count, np.nan)
            values[styles.looks().shown] = field.values
            colourings.append(Gradient.of(field.name, values))
    return colourings


def _components(styles: Styles, shown: Indices, held: Indices) -> list[Component]:
    if not styles.projection:
        return []
    scores, axes = styles.projection.scores[shown], styles.projection.fit.axes[:, held]
    return [Component(f"PC{at + 1}", each, axes[at]) for at, each in enumerate(scores.T)]
