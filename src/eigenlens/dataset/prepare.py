"""Fitting a recipe: the columns and rows that stay, and each step that the options ask for."""

from dataclasses import replace
from typing import Any

import numpy as np

from eigenlens.arrays import Array, Indices, Mask, is_sparse
from eigenlens.dataset.columns import Variables, set_aside
from eigenlens.dataset.normalize import Normalize, most_variable
from eigenlens.dataset.recipe import Category, Code, Notation, Recipe
from eigenlens.dataset.rows import Rows, need_rows, without_emptiest
from eigenlens.dataset.steps import Clip, Fitter, Log, Negate, among
from eigenlens.dataset.time import Changes
from eigenlens.errors import InputError, option
from eigenlens.notes import Note, Weight, counted, listed
from eigenlens.options import Options
from eigenlens.table.parsing.forms import Form
from eigenlens.table.table import Table

# In the order that they are taken.
STEPS: tuple[Fitter, ...] = (Normalize.fit, Log.fit, Changes.fit, Negate.fit, Clip.fit)

MOST_LEVELS = 5_000  # indicators in all; each is a dense column
_EMPTIEST_COLUMN = 1 / 2


def fit_recipe(
    table: Table, variables: Variables, options: Options, chosen: Rows, notes: list[Note]
) -> tuple[Recipe, Rows, Array]:
    """The recipe, the rows that it can take of the chosen ones, and their prepared values."""

    def with_levels(recipe: Recipe, rows: Rows) -> Recipe:
        names = [name for name in variables.categories if name in recipe.inputs]
        return replace(recipe, categories=tuple(Category.of(table, n, rows.fitted) for n in names))

    def complete(recipe: Recipe, empty: Mask | None) -> Rows:
        return without_emptiest(chosen, empty, table, options.missing != "drop", variables.label)

    need_rows(chosen.counts, table, options)
    categories = tuple(Category.of(table, name, chosen.fitted) for name in variables.categories)
    recipe, rows = Recipe(variables.measures, categories), chosen
    if (empty := recipe.empty_cells(table, chosen.fitted)) is not None:
        if options.missing == "error":
            refuse_gaps(recipe, table, chosen.fitted)
        recipe, empty = _without_empty_columns(recipe, empty, options, notes)
        rows = complete(recipe, empty)
        need_rows(rows.counts, table, options)
        recipe = with_levels(recipe, rows)
    _check_levels(recipe)

    measures = recipe.transformed(table, rows.fitted)
    for fit in STEPS:
        if step := fit(measures, options, notes):
            recipe = replace(recipe, steps=(*recipe.steps, step))
            measures = measures.after(step)
    if kept := most_variable(measures, options, notes):
        recipe = recipe.keeping([*kept, *variables.categories])
        measures = replace(measures, values=measures.values[:, among(measures.names, kept)])
    values = recipe.with_indicators(measures)
    if len(constant := constant_columns(values)):
        recipe = _without_constant(recipe, constant, table, notes)
    if len(constant) or recipe.makes_gaps or (kept and empty is not None):
        # Without those columns another row may be complete, or mostly empty.
        rows = complete(recipe, recipe.empty_cells(table, chosen.fitted))
        need_rows(rows.counts, table, options)
        values = recipe.apply(table, rows.fitted)
    return _with_reading(recipe, table), rows, values


def _with_reading(recipe: Recipe, table: Table) -> Recipe:
    """With the codes for missing and the notations in which the fitted rows were written."""
    decided, measures = table.decisions, recipe.read or recipe.measures
    codes = (Code(name, value) for name in recipe.needed for value in decided.codes.get(name, ()))
    forms = ((name, decided.forms.get(name, Form())) for name in measures)
    notations = (
        Notation(name, form.decimal, form.unit, form.scaled, form.gaps)
        for name, form in forms
        if form.decimal == "," or form.unit or form.scaled or form.gaps
    )
    return replace(recipe, codes=tuple(codes), notations=tuple(notations))


def refuse_gaps(recipe: Recipe, table: Table, rows: Indices) -> None:
    if (empty := recipe.empty_cells(table, rows)) is not None and empty.any():
        row, column = divmod(int(empty.argmax()), empty.shape[1])
        count = f" ({counted(int(empty.sum()), 'empty cell')} in all)" * (not table.cells.partial)
        raise InputError(
            f"Column {recipe.inputs[column]!r} is empty in {table.cells.place(rows[row])}{count}. "
            f"Use {option('missing', 'impute')} or {option('missing', 'drop')}."
        )


def _without_empty_columns(
    recipe: Recipe, empty: Mask, options: Options, notes: list[Note]
) -> tuple[Recipe, Mask]:
    # A column that the user named stays for as long as it holds anything.
    too_empty = empty.all(axis=0)
    if not (options.columns or too_empty.all()):  # a blank row says nothing against any column
        too_empty = empty[~empty.all(axis=1)].mean(axis=0) > _EMPTIEST_COLUMN
    if not too_empty.any():
        return recipe, empty
    gone = np.array(recipe.inputs, dtype=object)[too_empty].tolist()
    if too_empty.all() or options.columns:
        raise InputError(f"Too little of {listed(gone)} is filled in for an analysis.")
    notes.append(set_aside("Set aside as more than half empty", gone, Weight.MATTERS))
    return recipe.keeping(set(recipe.inputs) - set(gone)), empty[:, ~too_empty]


def _check_levels(recipe: Recipe) -> None:
    if sum(len(category.levels) for category in recipe.categories) > MOST_LEVELS:
        largest = max(recipe.categories, key=lambda category: len(category.levels))
        raise InputError(
            f"At most {MOST_LEVELS:,} categories can shape a result, and {largest.name!r} alone "
            f"has {len(largest.levels):,}. Leave it out with {option('exclude')}."
        )


def constant_columns(values: Array) -> Indices:
    """The columns that hold one value, but for rounding."""

    def flat(block: Any) -> Mask:
        if is_sparse(block):
            block = np.vstack([block.min(0).toarray(), block.max(0).toarray()])
        low, high = np.fmin.reduce(block, axis=0), np.fmax.reduce(block, axis=0)
        return np.asarray(~(high - low > 4 * np.finfo(np.float64).eps * np.abs(high)))

    suspects = np.flatnonzero(flat(values[:64]))  # most columns vary within their first rows
    return suspects[flat(values[:, suspects])] if len(suspects) else suspects


def _without_constant(recipe: Recipe, constant: Indices, table: Table, notes: list[Note]) -> Recipe:
    inputs = recipe.inputs
    names = [inputs[source] for source in np.unique(recipe.sources[constant])]
    if len(names) == len(inputs):
        raise InputError(
            f"Nothing varies in the chosen rows of {table.name}: one value fills {listed(names)}."
        )
    notes.append(set_aside("Set aside as the same in every analysed row", names))
    return recipe.keeping(set(inputs) - set(names))
