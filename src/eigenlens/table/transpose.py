"""Turning a table that has a row for each variable."""

import re
from collections.abc import Sequence
from itertools import takewhile

import numpy as np
import polars as pl

from eigenlens.arrays import Mask, is_sparse
from eigenlens.errors import InputError, option
from eigenlens.limits import check_columns
from eigenlens.notes import Note, Weight, counted, listed
from eigenlens.table.cells import Caption, RawCells, distinct_names, fold
from eigenlens.table.formats.memory import array_cells, as_category, sparse_cells
from eigenlens.table.parsing.notation import is_missing, split_number
from eigenlens.table.roles import names_rows

_SAMPLE = 200
# MaxQuant's families of columns, the best first.
_INTENSITIES = "lfq intensity ", "reporter intensity corrected ", "ibaq ", "intensity "
INTENSITY = re.compile(f"^(?:{'|'.join(_INTENSITIES)})")
PERIOD = re.compile(r"(?:FY|X)? ?(?:1[89]|20)\d\d(?:[-/ ]?[QM]?\d\d?){0,2}(?: \[YR\d+\])?")
_FACT = re.compile(
    r"(?:(?:gene|effective|transcript)[ _.]?)?length|start|end|stop|chr(?:om(?:osome)?)?|strand"
    r"|gc(?:[ _.]?content)?|entrez.*|(?:gene|tax)[ _.]?id|m/?z|rt|retention time|basemean|aveexpr"
    r"|log2?(?:fc|foldchange|cpm)|lfcse|(?:adj[ _.])?[pq][ _.-]?val(?:ue)?|padj|fdr"
)
_REJECTED = "reverse", "potential contaminant", "contaminant", "only identified by site"


def sample_columns(names: Sequence[str]) -> list[str]:
    """The columns that are samples, and not facts about each row's gene or protein."""
    for prefix in _INTENSITIES:
        if len(family := [name for name in names if fold(name).startswith(prefix)]) > 2:
            return family
    return [name for name in names if not _FACT.fullmatch(fold(name))]


def transposed(cells: RawCells, totals: Sequence[int] = ()) -> RawCells:
    """The first column of distinct words gives the names, and the header a column of labels."""
    check_columns(cells.height, f"{cells.name}, transposed,")
    if not isinstance(cells.data, pl.DataFrame):
        return (sparse_cells if is_sparse(cells.data) else array_cells)(cells.data.T, cells.name)
    frame, headed = cells.original(), not cells.names[-1].startswith("column_")
    leading = len(list(takewhile(_holds_words, frame)))
    named_last = not leading and fold(frame.columns[0]) and _holds_words(frame.to_series(-1))
    if headed and (
        names_rows(frame.columns[0]) or (frame.dtypes[0] == pl.String and not named_last)
    ):
        leading = max(leading, 1)  # variables may be named by numbers
    worded = [each.name for each in frame[:, leading:] if _holds_words(each)]
    samples = sample_columns(frame[:, leading:].drop(worded).columns)
    if not samples:
        raise InputError(f"{cells.name} has no column of numbers to {option('transpose', True)}.")
    kept, notes = _not_rejected(frame)
    kept[list(totals)] = False
    frame = frame.filter(kept)
    height, words = frame.height, (frame[:, :leading] if leading else frame[worded]).cast(pl.String)
    naming = max(words.columns, key=lambda n: min(words[n].n_unique(), 0.9 * height), default=None)
    # A row under the header, such as each sample's group, becomes a column like any other.
    captions = [[each.cells.get(name) or None for name in frame.columns] for each in cells.captions]
    if captions:
        frame = pl.concat([frame, pl.DataFrame(captions, frame.schema, orient="row")])
    variables = frame[naming].cast(pl.String) if naming else [None] * frame.height
    first = "period" if all(map(PERIOD.fullmatch, samples)) else "sample"
    names, renamed = distinct_names([first] * headed + [(each or "").strip() for each in variables])
    descriptions = frame.drop(*samples, *filter(None, [naming])).cast(pl.String).fill_null("")
    categories = set(names[headed + height :])
    if leading > 1:
        categories.update(_annotations(descriptions[:, : leading - 1], names[headed:]))
    if left := descriptions.columns:
        text = f"Left out as describing the variables: {listed(left)}."
        notes.append(Note(text, columns=tuple(left)))

    def turned(source: pl.DataFrame) -> pl.DataFrame:
        new = source[samples].transpose(include_header=headed)
        new.columns = names
        return new.with_columns(as_category(new[name]) for name in sorted(categories))

    # Parsing thousands of short columns anew is slow, so numbers that are known stay numbers.
    parsed = not categories and all(each.is_numeric() for each in cells.data[samples].dtypes)
    return RawCells(
        cells.name,
        names,
        turned(cells.data.filter(kept) if parsed else frame),
        cells.kind,
        verbatim=(lambda: turned(frame)) if parsed else None,
        notes=[*cells.notes, *renamed, *notes],
        separator=cells.separator,
        stored_numbers=frozenset(names if cells.stored_numbers else ()),
        captions=[
            Caption(0, dict(zip(names, [each.name] * headed + each.to_list(), strict=True)))
            for each in descriptions
        ],
    )


def _not_rejected(frame: pl.DataFrame) -> tuple[Mask, list[Note]]:
    """MaxQuant marks its decoys and contaminants with a plus."""
    kept = np.ones(frame.height, dtype=bool)
    for column in (each for each in frame if fold(each.name) in _REJECTED):
        kept &= column.cast(pl.String).ne_missing("+").to_numpy()
    text = f"Left out as contaminants or decoys: {counted(int(np.sum(~kept)), 'protein')}."
    return kept, [] if kept.all() else [Note(text, Weight.MATTERS)]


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
