"""Turning a table that has a row for each variable."""

from itertools import takewhile

import polars as pl

from eigenlens.arrays import is_sparse
from eigenlens.errors import InputError, option
from eigenlens.limits import check_columns
from eigenlens.notes import Note, listed
from eigenlens.table.cells import Caption, RawCells, distinct_names
from eigenlens.table.formats.memory import array_cells, as_category, sparse_cells
from eigenlens.table.parsing.notation import is_missing, split_number

_SAMPLE = 200


def transposed(cells: RawCells) -> RawCells:
    """The first column gives the names, and the header a column of labels."""
    check_columns(cells.height, f"{cells.name}, transposed,")
    if not isinstance(cells.data, pl.DataFrame):
        return (sparse_cells if is_sparse(cells.data) else array_cells)(cells.data.T, cells.name)
    frame, headed = cells.original(), not cells.names[-1].startswith("column_")
    leading = len(list(takewhile(_holds_words, frame)))
    if headed and frame.dtypes[0] == pl.String:  # variables may be named by numbers
        leading = max(leading, 1)
    if leading == frame.width:
        raise InputError(f"{cells.name} has no column of numbers to {option('transpose', True)}.")
    # A row under the header, such as each sample's group, becomes a column like any other.
    captions = [[each.cells.get(name) or None for name in frame.columns] for each in cells.captions]
    if captions:
        frame = pl.concat([frame, pl.DataFrame(captions, frame.schema, orient="row")])
    variables = frame.to_series(0).cast(pl.String) if leading else [None] * frame.height
    names, notes = distinct_names(
        ["sample"] * headed + [(each or "").strip() for each in variables]
    )
    turned = frame[:, leading:].transpose(include_header=headed)
    turned.columns = names
    descriptions = frame[:, 1:leading].cast(pl.String).fill_null("")
    categories = set(names[headed + cells.height :])
    if leading > 1:
        categories.update(_annotations(descriptions, names[headed:]))
        notes += [Note(f"Left out as describing the variables: {listed(cells.names[1:leading])}.")]
    return RawCells(
        cells.name,
        names,
        turned.with_columns(as_category(turned[name]) for name in sorted(categories)),
        cells.kind,
        notes=[*cells.notes, *notes],
        separator=cells.separator,
        stored_numbers=frozenset(names if cells.stored_numbers else ()),
        captions=[
            Caption(0, dict(zip(names, [each.name] * headed + each.to_list(), strict=True)))
            for each in descriptions
        ],
    )


def _annotations(descriptions: pl.DataFrame, names: list[str]) -> list[str]:
    """Where most rows have a description, those with none describe the samples instead."""
    bare = [name for name, row in zip(names, descriptions.rows(), strict=True) if not any(row)]
    return bare if 2 * len(bare) < len(names) else []


def _holds_words(column: pl.Series) -> bool:
    if column.dtype.is_numeric():
        return False
    sample = column.drop_nulls().gather_every(max(len(column) // _SAMPLE, 1)).cast(pl.String)
    present = [cell for cell in sample if not is_missing(cell)]
    return 2 * sum(split_number(cell) is None for cell in present) > len(present)
