"""Tables in several files, too large for memory, or on a Dask cluster."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eigenlens.batches.parts import Parts, joined_table
from eigenlens.batches.streamed import StreamedDataset
from eigenlens.batches.survey import (
    Glance,
    Survey,
    codes_note,
    pairs,
    plan_passes,
    take_survey,
)
from eigenlens.dataset.dataset import Dataset, Request
from eigenlens.dataset.kinds.recognise import recognise
from eigenlens.dataset.rows import FEWEST_ROWS
from eigenlens.errors import InputError
from eigenlens.methods.pca.moments import Moments
from eigenlens.notes import Note, Weight, counted, listed
from eigenlens.options import Options
from eigenlens.table.interpret import interpret
from eigenlens.table.roles import CONSTANT, EMPTY
from eigenlens.table.table import Table

_ROW_NUMBERS = "row numbers"


def dataset_of_parts(parts: Parts, options: Options) -> Dataset:
    passes, glance = plan_passes(parts, options)
    paths = tuple(parts.paths)
    if passes.fits_here:
        return Dataset.of(Request(joined_table(parts, options), options, paths=paths))
    survey = take_survey(passes, glance)
    sample = _sample_table(parts, options, glance, survey)
    request = Request(sample, options, paths=paths)
    prepared = Dataset.of(request, recognise(sample, options, whole=False))
    return StreamedDataset(
        **{name: each for name, each in prepared.fields.items() if name != "passes"},
        passes=replace(
            passes, like=prepared.table.decisions, size=replace(passes.size, rows=survey.height)
        ),
        survey_counts=survey.counts,
        positions=survey.sample.positions,
        surveyed=_surveyed(glance, survey, prepared),
    )


def table_of_parts(parts: Parts, options: Options) -> Table:
    passes, glance = plan_passes(parts, options)
    if passes.fits_here:
        return joined_table(parts, options)
    survey = take_survey(passes, glance)
    table = _sample_table(parts, options, glance, survey)
    text = f"These are the columns of a random {table.height:,} of the {survey.height:,} rows."
    return replace(table, notes=[Note(text, Weight.MATTERS), *table.notes])


def _sample_table(parts: Parts, options: Options, glance: Glance, survey: Survey) -> Table:
    if survey.chosen < FEWEST_ROWS:
        raise InputError(
            f"There {'is' if survey.chosen == 1 else 'are'} {counted(survey.chosen, 'row')} to use "
            f"in {parts.name}, and an analysis needs at least {FEWEST_ROWS}."
        )
    (data,), lines = survey.sample.pieces, survey.sample.positions + 1
    cells = replace(glance.cells, name=parts.name, data=data, lines=lines)
    table = interpret(cells, options)
    # Row numbers show only in consecutive rows; every other role is better judged from the sample.
    counters = {each.name for each in glance.decisions.columns if each.reason == _ROW_NUMBERS}
    columns = [
        replace(each, role="unused", reason=_ROW_NUMBERS) if each.name in counters else each
        for each in table.columns
    ]
    decisions, notes = replace(table.decisions, columns=columns), list(table.notes)
    every = sorted(survey.codes | pairs(glance.decisions.codes) | pairs(decisions.codes))
    if rare := [each for each in every if each not in pairs(decisions.codes)]:
        notes.append(codes_note(rare))
        codes = {name: [code for own, code in every if own == name] for name, _ in every}
        decisions = replace(decisions, codes=codes)
        table = interpret(cells, options, decisions)
    if survey.set_aside:
        notes.append(
            Note(f"Set aside as totals: {counted(survey.set_aside, 'row')}.", Weight.MATTERS)
        )
    notes += _hidden_variation(glance, survey, table)
    return replace(table, decisions=decisions, notes=notes)


def _hidden_variation(glance: Glance, survey: Survey, sample: Table) -> Sequence[Note]:
    """The columns that look constant or empty only because the sample missed their few values."""
    flat = {each.name for each in sample.columns if (each.role, each.reason) in (CONSTANT, EMPTY)}
    names = [each.name for each in glance.decisions.columns if each.numeric]
    varies = (survey.low < survey.high).tolist()
    hidden = [name for name, does in zip(names, varies, strict=True) if does and name in flat]
    text = f"Left out because they vary too rarely to show in the sample: {listed(hidden)}."
    return [Note(text, Weight.MATTERS)] if hidden and survey.chosen == survey.height else []


def _surveyed(glance: Glance, survey: Survey, prepared: Dataset) -> Moments | None:
    """The first pass's moments, if it read and prepared the rows as the sample now says to."""
    recipe, decisions = prepared.recipe, prepared.table.decisions
    places = {name: at for at, name in enumerate(glance.measures)}
    if survey.moments is None or recipe.categories or not places.keys() >= set(recipe.measures):
        return None
    for name in recipe.measures:
        if name in decisions.codes or decisions.forms.get(name) != glance.decisions.forms.get(name):
            return None
    if recipe.steps:
        return None
    moments = survey.moments.of_columns([places[name] for name in recipe.measures])
    return moments if np.isfinite(moments.offset).all() else None
