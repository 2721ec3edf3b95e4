"""The files of SPSS, Stata and SAS."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import IO, Any, TypeAlias

import numpy as np
import polars as pl

from eigenlens.options import Reading
from eigenlens.table.cells import RawCells, note_listing
from eigenlens.table.formats.extras import library
from eigenlens.table.formats.memory import as_category, frame_cells

Labels: TypeAlias = Mapping[Any, str]  # by value

READERS = {
    "SPSS": "read_sav",
    "SPSS portable": "read_por",
    "Stata": "read_dta",
    "SAS": "read_sas7bdat",
    "SAS transport": "read_xport",
}


def statistical_cells(kind: str, file: IO[bytes], name: str, reading: Reading) -> RawCells:
    """Declared missing values are missing, and a column whose values all have labels is those."""
    pyreadstat = library("pyreadstat", name)
    encoding = {"encoding": reading.encoding} if reading.encoding else {}
    try:
        frame, facts = getattr(pyreadstat, READERS[kind])(file, output_format="polars", **encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise ValueError(error) from error
    labels = _without_ratings(facts.variable_value_labels)
    labelled = [
        column for each in labels if (column := _labelled(frame[each], labels[each])) is not None
    ]
    cells = frame_cells(frame.with_columns(labelled), name)
    if not (names := [column.name for column in labelled]):
        return cells
    note = note_listing(names, "Read by their value labels, as categories: {}.")
    return replace(cells, notes=[*cells.notes, note])


def _without_ratings(labels: Mapping[str, Labels]) -> dict[str, Labels]:
    """Three items or more that share a scale of four steps or more are answered in numbers."""
    items = Counter(tuple(each.items()) for each in labels.values())

    def is_scale(own: Labels) -> bool:
        shared = len(own) >= 4 and items[tuple(own.items())] >= 3
        numeric = all(isinstance(code, int | float) for code in own)
        return shared and numeric and set(np.diff(sorted(own))) == {1}

    return {name: own for name, own in labels.items() if not is_scale(own)}


def _labelled(column: pl.Series, labels: Labels) -> pl.Series | None:
    """None where only some have labels, as the ends of a scale do, or where two share one."""
    present = column.drop_nulls().unique().to_list()
    spelt = {value: labels.get(value) for value in present}
    if not spelt or not all(spelt.values()) or len(set(spelt.values())) < len(spelt):
        return None
    return as_category(column.replace_strict(spelt, default=None, return_dtype=pl.String))
