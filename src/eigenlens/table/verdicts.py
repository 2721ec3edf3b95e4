"""A role and a reason for each column, from the rules for numbers and for text in turn."""

from collections.abc import Mapping

import polars as pl

from eigenlens.arrays import Indices
from eigenlens.errors import option
from eigenlens.table import roles
from eigenlens.table.cells import RawCells, holds_objects, quoted
from eigenlens.table.not_measures import find_roles
from eigenlens.table.parsing import strays
from eigenlens.table.parsing.columns import (
    ParsedColumns,
)
from eigenlens.table.parsing.forms import Form
from eigenlens.table.parsing.notation import FEET, TRUTH
from eigenlens.table.roles import MEASURE, Verdict
from eigenlens.table.values import Values


def find_verdicts(
    cells: RawCells,
    found: ParsedColumns,
    values: Values,
    texts: Mapping[str, pl.Series],
    stray_rows: Mapping[str, Indices],
    in_blocks: int,
) -> dict[str, Verdict]:
    """The role and reason of every column but the plainest measures. Later ones prevail."""
    verdicts: dict[str, Verdict] = {
        name: MEASURE._replace(reason=_form_reason(form)) for name, form in found.forms.items()
    }
    for name, rows in stray_rows.items():
        word = quoted(found.spelt[name][int(rows[0])])
        reason = f"numbers, but {cells.place(rows[0])} holds {word}"
        verdicts[name] = MEASURE._replace(reason=reason)
    if cells.kind != "array":
        with_unit = {name for name, form in found.forms.items() if form.unit}
        verdicts |= {n: v for n, v in find_roles(values, in_blocks).items() if n not in with_unit}
    verdicts |= dict(roles.side_notes(values, cells.header))
    verdicts |= dict(roles.constants(values))
    for name in [name for name, form in found.forms.items() if form.code_like and not form.unit]:
        column = found.spelt[name].drop_nulls()
        verdicts[name] = roles.identifier_role(column.n_unique(), len(column), cells.height)

    for name, column in texts.items():
        verdicts[name] = _other_verdict(found.others[name], column, found.mixtures.get(name))
    first = cells.names[0]
    unlabelled = not any(verdict.role == "label" for verdict in verdicts.values())
    if unlabelled and first in texts and verdicts[first] == roles.DATES:
        dates = texts[first].drop_nulls()
        if dates.n_unique() == len(dates):
            verdicts[first] = roles.DATES._replace(role="label")
    return verdicts


def _other_verdict(stored: pl.Series, text: pl.Series, mixture: str | None) -> Verdict:
    if mixture:
        return Verdict("unused", "mixed", mixture)
    if stored.dtype.is_temporal():
        return roles.DATES
    if holds_objects(stored):
        return Verdict("unused", "objects", "lists or other objects")
    if strays.in_feet_and_inches(text):
        advice = option("feet_inches", text.name)
        return Verdict("unused", "mixed", f"like feet and inches, which {advice} converts")
    return roles.text_role(text)


def _form_reason(form: Form) -> str:
    if form.unit == TRUTH:
        return "true or false, as 1 or 0"
    if form.unit == FEET:
        return "feet and inches, as inches"
    reason = f"numbers in {form.unit}" if form.unit else "numbers"
    return reason + (", with decimal commas" if form.decimal == "," else "")
