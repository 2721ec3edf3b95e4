"""Ask each kind of table in turn whether this is one of its own."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eigenlens.dataset.kinds import one_scale
from eigenlens.dataset.kinds.kind import Claim, Evidence, Kind
from eigenlens.options import Options
from eigenlens.table.table import Table

# Each sees the table and the options as the earlier ones left them.
_OF_WHOLE_TABLES: tuple[Kind, ...] = ()
_OF_ANY_ROWS: tuple[Kind, ...] = (
    one_scale.directions,
    one_scale.component_scores,
    one_scale.pixels,
    one_scale.spectra,
    one_scale.embedding,
)
_PLAINLY = {"scale": True, "normalize": "none"}  # what "auto" means where no kind decides


class Recognised(NamedTuple):
    table: Table  # with a note for each claim
    options: Options  # with nothing left on "auto"
    kinds: frozenset[str]


def recognise(table: Table, options: Options, *, whole: bool = True) -> Recognised:
    """With `whole` false the table is a sample of the rows, and keeps its shape."""
    evidence, notes = Evidence(table, options), []
    for kind in () if options.plain else _OF_WHOLE_TABLES * whole + _OF_ANY_ROWS:
        with np.errstate(all="ignore"):  # NaN fails every test, and so is no evidence
            claim = kind(evidence)
        if claim:
            evidence = _after(claim, evidence)
            notes += [claim.note] if claim.note else []
    table, options = evidence.table, evidence.options
    undecided = {
        name: plain for name, plain in _PLAINLY.items() if getattr(options, name) == "auto"
    }
    table = replace(table, notes=[*notes, *table.notes]) if notes else table
    return Recognised(table, replace(options, **undecided), evidence.kinds)  # type: ignore[arg-type]


def _after(claim: Claim, evidence: Evidence) -> Evidence:
    options = replace(evidence.options, **claim.options)
    return Evidence(claim.table or evidence.table, options, evidence.kinds | {claim.kind})
