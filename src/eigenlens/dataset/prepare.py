"""From a table and the user's options to the rows and numbers that are analysed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from eigenlens.arrays import Array, Indices, Mask, is_sparse
from eigenlens.dataset.columns import (
    ColumnParts,
    PrivateNote,
    assign_parts,
    find_columns,
    set_aside,
)
from eigenlens.dataset.recipe import Category, Code, Recipe
from eigenlens.errors import InputError, option
from eigenlens.notes import Note, Weight, counted, listed
from eigenlens.options import Options
from eigenlens.table.table import Table

FEWEST_ROWS = 3
MOST_LEVELS = 5_000  # indicators in all; each is a dense column
EMPTIEST_COLUMN = 1 / 2
EMPTIEST_ROW = 2 / 3  # more lenient, since related columns can still place such a row


@dataclass(frozen=True)
class Prepared:
    table: Table
    parts: ColumnParts
    recipe: Recipe
    rows: Indices  # positions in the table, ascending
    extra_rows: Indices  # supplementary: placed, but not fitted
    values: Array  # (rows, features), NaN where missing; sparse if the table is
    gaps: int  # missing cells among those rows and columns
    weights: Array | None
    notes: tuple[Note, ...]


def prepare(table: Table, options: Options) -> Prepared:
    parts, notes = assign_parts(table, options)
    rows, extra_rows = _choose_rows(table, options, parts, notes)
    inputs, rows, gaps = _handle_gaps(table, options, parts, rows, notes)
    categories = [Category.of(table, name, rows) for name in parts.categories if name in inputs]
    recipe = Recipe(tuple(name for name in parts.measures if name in inputs), tuple(categories))
    _check_levels(recipe)
    recipe = _transformed(recipe, table, options, parts, notes)
    values = recipe.apply(table, rows)
    if options.clip:
        recipe = recipe.clipped_at(options.clip, values)
        values = recipe.apply(table, rows)
    if len(constant := _constant(values)):
        recipe = _without(recipe, constant, table, notes)
        values = recipe.apply(table, rows)
        gaps = gaps and int(_missing(table, recipe.inputs, rows, parts).sum())
    found = table.decisions.codes
    codes = (Code(name, value) for name in recipe.measures for value in found.get(name, ()))
    recipe = replace(recipe, codes=tuple(codes))
    weights = table.numbers([parts.weights])[rows, 0] if parts.weights else None
    return Prepared(table, parts, recipe, rows, extra_rows, values, gaps, weights, tuple(notes))


def labels_of(table: Table, label: str | None, rows: Indices) -> list[str | None]:
    return table.text(label).gather(rows).to_list() if label else [None] * len(rows)


def row_names(labels: Iterable[str | None], numbers: Indices) -> list[str]:
    """Rows as a person would name them: by label, else by their number."""
    return [name or f"row {number:,}" for number, name in zip(numbers, labels, strict=True)]


def _choose_rows(
    table: Table, options: Options, parts: ColumnParts, notes: list[Note]
) -> tuple[Indices, Indices]:
    kept = np.ones(table.height, dtype=bool)
    kept[table.set_aside] = False
    _need_rows(int(kept.sum()), f"{table.name} has")
    if options.where:
        kept &= table.where(options.where)
        _need_rows(int(kept.sum()), f"The condition {options.where} leaves")
        text = f"Only the rows {{}} are used: {kept.sum():,} of {table.height:,}."
        notes.append(_condition_note(text, options.where, table, parts))
    extra = np.zeros_like(kept)
    if options.supplementary_rows:
        extra = kept & table.where(options.supplementary_rows)
        kept &= ~extra
        _need_rows(int(kept.sum()), f"{option('supplementary_rows')} leaves")
        text = f"Placed without shaping the result: {counted(int(extra.sum()), 'row')} {{}}."
        notes.append(_condition_note(text, options.supplementary_rows, table, parts))
    if parts.weights:
        weightless = weightless_rows(table, parts.weights, kept)
        kept, extra = kept & ~weightless, extra | weightless
        _need_rows(int(kept.sum()), f"The weights in {parts.weights!r} leave")
        notes.append(Note(f"Rows are weighted by {parts.weights}.", Weight.MATTERS))
    return np.flatnonzero(kept), np.flatnonzero(extra)


def _condition_note(template: str, condition: str, table: Table, parts: ColumnParts) -> Note:
    text, used = template.format(f"where {condition}"), {*parts.measures, *parts.categories}
    idle = {column.name for column in table.columns} - used - set(parts.beside)
    if not any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", condition, re.I) for name in idle):
        return Note(text, Weight.MATTERS)
    nameless = template.format("that meet the command's condition")
    return PrivateNote(text, Weight.MATTERS, nameless=nameless)


def weightless_rows(table: Table, name: str, kept: Mask) -> Mask:
    weights = table.numbers([name])[:, 0]
    if len(bad := np.flatnonzero(kept & ~(weights >= 0))):
        found = "is empty" if np.isnan(weights[bad[0]]) else f"holds {weights[bad[0]]:g}"
        place = table.cells.place(bad[0])
        raise InputError(f"Weights must be zero or positive, but {place} of {name!r} {found}.")
    return np.asarray(kept & (weights == 0))


def _need_rows(count: int, cause: str, way_out: str = "") -> None:
    if count < FEWEST_ROWS:
        raise InputError(
            f"{cause} {counted(count, 'row')}, and an analysis needs at least {FEWEST_ROWS}."
            + way_out
        )


def _missing(table: Table, names: tuple[str, ...], rows: Indices, parts: ColumnParts) -> Mask:
    """(rows, names), with the measures first."""
    measures = [name for name in names if name not in parts.categories]
    blocks = [np.isnan(table.numbers(measures))] if measures else []
    blocks += [table.text(name).is_null().to_numpy()[:, None] for name in names[len(measures) :]]
    return np.hstack(blocks)[rows]


def _handle_gaps(
    table: Table, options: Options, parts: ColumnParts, rows: Indices, notes: list[Note]
) -> tuple[set[str], Indices, int]:
    """The columns and rows that stay, and the number of cells among them to be filled."""
    names = parts.measures + parts.categories
    if {column.name for column in table.columns if column.missing}.isdisjoint(names):
        return set(names), rows, 0
    missing = _missing(table, names, rows, parts)
    if options.missing == "error" and missing.any():
        row, column = divmod(int(missing.argmax()), len(names))
        raise InputError(
            f"Row {rows[row] + 1:,} of {names[column]!r} is empty "
            f"({counted(int(missing.sum()), 'empty cell')} in all). "
            f"Use {option('missing', 'impute')} or {option('missing', 'drop')}."
        )
    # A column that the user named stays for as long as it holds anything.
    hollow = missing.all(axis=0) if options.columns else missing.mean(axis=0) > EMPTIEST_COLUMN
    if hollow.any():
        gone = [names[position] for position in np.flatnonzero(hollow)]
        if hollow.all() or options.columns:
            raise InputError(f"Too little of {listed(gone)} is filled in for an analysis.")
        notes.append(set_aside("Set aside as more than half empty", gone, Weight.MATTERS))
        missing = missing[:, ~hollow]
    drop = options.missing == "drop"
    lost = missing.mean(axis=1) > (0 if drop else EMPTIEST_ROW)
    if lost.any():
        way_out = f" {option('missing', 'impute')} would fill the empty cells." if drop else ""
        _need_rows(int((~lost).sum()), "Leaving out rows with empty cells leaves", way_out)
        first = row_names(labels_of(table, parts.label, rows[lost][:4]), rows[lost][:4] + 1)
        more = f" and {lost.sum() - len(first):,} more" if lost.sum() > len(first) else ""
        text = (
            f"Left out {'for empty cells' if drop else 'as mostly empty'}: {lost.sum():,} of "
            f"{len(rows):,} rows ({', '.join(first) + more if more else listed(first)})."
        )
        notes.append(Note(text, Weight.MATTERS))
    kept = {names[position] for position in np.flatnonzero(~hollow)}
    return kept, rows[~lost], int(missing[~lost].sum())


def _check_levels(recipe: Recipe) -> None:
    if sum(len(category.levels) for category in recipe.categories) > MOST_LEVELS:
        largest = max(recipe.categories, key=lambda category: len(category.levels))
        raise InputError(
            f"At most {MOST_LEVELS:,} categories can shape a result, and {largest.name!r} alone "
            f"has {len(largest.levels):,}. Leave it out with {option('exclude')}."
        )


def _transformed(
    recipe: Recipe, table: Table, options: Options, parts: ColumnParts, notes: list[Note]
) -> Recipe:
    def resolve(name: str) -> tuple[str, ...]:
        found = tuple(column.name for column in find_columns(table, getattr(options, name)))
        if idle := [each for each in found if each not in parts.measures]:
            raise InputError(f"{option(name)} names {idle[0]!r}, which is not an analysed measure.")
        return found

    logged, negated = resolve("log"), resolve("negate")
    changed = logged or negated or options.clip or options.scale == "robust"
    if changed and is_sparse(table.numbers(recipe.measures[:1])):
        raise InputError("A sparse table cannot be logged, negated, clipped or robustly scaled.")
    if logged:
        notes.append(Note(f"Replaced by their logarithms: {listed(logged)}.", Weight.MATTERS))
    if negated:
        notes.append(Note(f"Negated, so that higher is better: {listed(negated)}.", Weight.MATTERS))
    if options.clip:
        text = f"The lowest and highest {options.clip * 100:g}% of each column were clipped."
        notes.append(Note(text, Weight.MATTERS))
    return replace(recipe, logged=logged, negated=negated)


def _constant(values: Array) -> Indices:
    """The columns that hold one value, but for rounding."""

    def flat(block: Array) -> Mask:
        low, high = np.fmin.reduce(block, axis=0), np.fmax.reduce(block, axis=0)
        return np.asarray(~(high - low > 4 * np.finfo(np.float64).eps * np.abs(high)))

    if is_sparse(values):
        return np.flatnonzero(flat(np.vstack([values.min(0).toarray(), values.max(0).toarray()])))
    suspects = np.flatnonzero(flat(values[:64]))  # most columns give themselves away at once
    return suspects[flat(values[:, suspects])]


def _without(recipe: Recipe, constant: Indices, table: Table, notes: list[Note]) -> Recipe:
    inputs = recipe.inputs
    names = [inputs[source] for source in np.unique(recipe.sources[constant])]
    if len(names) == len(inputs):
        raise InputError(
            f"Nothing varies in the chosen rows of {table.name}: one value fills {listed(names)}."
        )
    notes.append(set_aside("Set aside as the same in every analysed row", names))
    gone = set(names)
    stays = np.array([name not in gone for name in recipe.measures], dtype=bool)
    return replace(
        recipe,
        measures=tuple(name for name in recipe.measures if name not in gone),
        categories=tuple(each for each in recipe.categories if each.name not in gone),
        logged=tuple(name for name in recipe.logged if name not in gone),
        negated=tuple(name for name in recipe.negated if name not in gone),
        bounds=None if recipe.bounds is None else recipe.bounds[:, stays],
    )
