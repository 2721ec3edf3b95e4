"""Turning a table that has a row for each variable."""

from dataclasses import replace

import numpy as np
import polars as pl

from eigenlens.errors import InputError, option
from eigenlens.notes import Note, listed
from eigenlens.table.cells import Cells, distinct_names
from eigenlens.table.limits import check_columns
from eigenlens.table.memory import array_cells, sparse_cells
from eigenlens.table.notation import is_missing, split_number

_SAMPLE = 200


def transposed(cells: Cells) -> Cells:
    """The first column gives the names, and the header a column of labels.

    Further columns of text describe the variables, and are left out. A row that they leave
    blank describes the samples, and becomes a category.
    """
    check_columns(cells.height, f"{cells.name}, transposed,")
    if not isinstance(cells.data, pl.DataFrame):
        convert = array_cells if isinstance(cells.data, np.ndarray) else sparse_cells
        return convert(cells.data.T, cells.name)
    frame, headed = cells.data, not cells.names[-1].startswith("column_")
    leading = 0
    while leading < frame.width and _holds_words(frame.to_series(leading)):
        leading += 1
    if headed and frame.dtypes[0] == pl.String:  # variables may be named by numbers
        leading = max(leading, 1)
    if leading == frame.width:
        raise InputError(f"{cells.name} has no column of numbers to {option('transpose', True)}.")
    variables = frame.to_series(0).cast(pl.String).fill_null("") if leading else [""] * frame.height
    names, notes = distinct_names(
        ["sample" if headed else "", *(each.strip() for each in variables)]
    )
    turned = frame[:, leading:].transpose(
        include_header=True, header_name=names[0], column_names=names[1:]
    )
    if leading > 1:
        described = (
            frame[:, 1:leading].select(pl.any_horizontal(pl.all().is_not_null())).to_series()
        )
        annotations = pl.Series(names[1:]).filter(~described).to_list()
        if 2 * len(annotations) < frame.height:
            turned = turned.with_columns(
                turned[each].cast(pl.String).cast(pl.Categorical) for each in annotations
            )
        notes.append(
            Note(f"Left out as describing the variables: {listed(cells.names[1:leading])}.")
        )
    turned = turned if headed else turned[:, 1:]
    return replace(
        cells,
        names=turned.columns,
        data=turned,
        lines=None,
        notes=[*cells.notes, *notes],
        stored_numbers=frozenset(names if cells.stored_numbers else ()),
        origin=None,
    )


def _holds_words(column: pl.Series) -> bool:
    if column.dtype.is_numeric():
        return False
    sample = column.drop_nulls().gather_every(max(len(column) // _SAMPLE, 1)).cast(pl.String)
    present = [cell for cell in sample if not is_missing(cell)]
    return 2 * sum(split_number(cell) is None for cell in present) > len(present)
