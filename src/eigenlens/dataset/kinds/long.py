"""Long tables, with a line for each row and variable."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from eigenlens.arrays import Indices
from eigenlens.dataset.kinds.kind import NAMING, Claim, Evidence, rebuilt, to_reshape
from eigenlens.errors import InputError, option
from eigenlens.limits import check_columns, check_memory
from eigenlens.notes import Note, Weight, listed
from eigenlens.options import Reading
from eigenlens.table.cells import distinct_names, fold, quoted
from eigenlens.table.condition import names_in
from eigenlens.table.formats.memory import as_category, frame_cells
from eigenlens.table.table import Table

_NAMES = re.compile(
    r"(?:indicator|variable|measure|measurement|metric|parameter|analyte|item|question|series|gene"
    r"|feature|attribute|ticker|symbol|otu|taxon)(?:[ _.]?(?:name|code|id))?|name|key|type"
)
_VALUES = re.compile(r"(?:obs_|result[ _]?)?value|result")
_COUNTS = re.compile(r"n|counts?|freq|frequency|abundance|reads")  # an absent line is a zero


def pivoted(evidence: Evidence) -> Claim | None:
    if not (pivot := evidence.options.pivot):
        return None
    if len(set(map(fold, pivot))) != 2:
        raise InputError(f"{option('pivot')} needs two columns: of the names, and of the values.")
    return _claim(evidence, pivot[0], pivot[1], None)


def long_table(evidence: Evidence) -> Claim | None:
    """One column of values, and one that says what each is a value of."""
    table, options = evidence.table, evidence.options
    if options.pivot or options.mixed or not 0 < evidence.width <= 3:
        return None
    named = [name for name in evidence.measures if _VALUES.fullmatch(fold(name))]
    values = next(iter(named), evidence.measures[0])
    keys = [c for c in table.columns if c.kind in NAMING and c.role != "label"]
    keys = [each for each in keys if each.name not in evidence.excluded]
    candidates = [each.name for each in keys if _NAMES.fullmatch(fold(each.name))]
    if evidence.width > 1 and not (named and candidates):
        return None
    if len(keys) == 2:  # a two-way table, whose dates are its rows
        candidates = candidates or [each.name for each in keys if each.kind == "text"]
    for names in sorted(candidates, key=lambda name: table.text(name).n_unique()):
        text = f"The table is long, so it was spread: {values} became a column for each {names}."
        advice = f"{option('pivot')} chooses other columns, and {option('plain', True)} none."
        if evidence.mentions([names, values]):
            continue
        if evidence.is_sample:  # too few of its lines share a row for it to be tried
            return to_reshape(f"Each line seems to hold the {values} of one {names}")
        with suppress(InputError):
            return _claim(evidence, names, values, Note(text, Weight.FIRST, advice=advice))
    return None


def _claim(evidence: Evidence, names: str, values: str, note: Note | None) -> Claim:
    table, options, chosen = evidence.table, evidence.options, {}
    if options.where and names_in(options.where, [names, values]):  # it chooses lines, not rows
        left_out = np.union1d(table.set_aside, np.flatnonzero(~table.where(options.where)))
        text = f"Only the lines where {options.where} were spread."
        notes = [*table.notes, Note(text, Weight.MATTERS, private=True)]
        table, chosen = replace(table, set_aside=left_out, notes=notes), {"where": None}
    wide = spread(table, names, values, options, guessed=note is not None)
    return Claim("long", note, chosen, wide, {"pivot": (names, values)})


def spread(table: Table, names: str, values: str, reading: Reading, guessed: bool = False) -> Table:
    """A column for each name. If that is only `guessed`, the result must be worth having."""
    names, values = table.find(names).name, table.find(values).name
    others = [each for each in table.columns if each.name not in (names, values)]
    others = [each for each in others if each.kind not in ("row numbers", "empty")]
    lines = pl.DataFrame({name: table.text(name) for name in (names, *(c.name for c in others))})
    lines = lines.with_columns(pl.Series(values, table.numbers([values])[:, 0]))
    lines = lines[np.delete(np.arange(table.height), table.set_aside)].drop_nulls(names)
    candidates = [each.name for each in others if each.role != "measure"]
    keys = _keys(lines, names, candidates) or _keys(lines, names, [each.name for each in others])
    if not keys:
        raise InputError(
            f"{table.name} cannot be spread: no columns tell apart the lines that share a "
            f"{quoted(names)}. Average the repeats, or add a column that numbers them."
        )
    first = lines.unique(keys, keep="first", maintain_order=True)
    variables = lines[names].unique(maintain_order=True)
    height, width = first.height, len(variables)
    too_empty = lines.height <= max(0 if _is_count(values) else width / 2, 1.5) * height
    if guessed and (height < 3 or too_empty or lines.n_unique([*keys, values]) == height):
        raise InputError(f"{table.name} is not a long table.")
    check_columns(width, f"{table.name}, spread,")
    check_memory(16 * height * width, f"Spreading {table.name}", "Use fewer rows.")
    grid = np.full((height, width), 0.0 if _is_count(values) else np.nan)
    grid[_groups(lines, keys), _groups(lines, [names])] = lines[values]
    kept = [each for each in others if lines.n_unique({*keys, each.name}) == height]
    # Numbers that name the rows must not become measures.
    codes = [c.name for c in kept if c.numeric and c.name in keys and c.kind != "years"]
    frame = first[[each.name for each in kept]].with_columns(as_category(first[n]) for n in codes)
    header = distinct_names([*frame.columns, *variables])[0][len(kept) :]
    frame = frame.hstack(pl.DataFrame(grid, header, orient="row", nan_to_null=True))
    lost = [each.name for each in others if each not in kept]
    text = f"Left out, as they differ within a row of the spread table: {listed(lost)}."
    notes = [*table.notes, *[Note(text, columns=tuple(lost))] * bool(lost)]
    return rebuilt(replace(frame_cells(frame, table.name), notes=notes), table, reading)


def _groups(lines: pl.DataFrame, keys: Sequence[str]) -> Indices:
    """Each line's group, numbered in the order in which they first appear."""
    found = pl.struct(keys).is_first_distinct().cum_sum().alias(" found")
    groups = lines.with_columns(found).select(pl.first(" found").over(keys) - 1)
    return groups.to_series().to_numpy()


def _is_count(name: str) -> bool:
    return bool(_COUNTS.fullmatch(fold(name)))


def _keys(lines: pl.DataFrame, names: str, candidates: Sequence[str]) -> list[str]:
    """The fewest columns that, with the names, tell every line from every other."""
    keys = [name for name in candidates if lines[name].n_unique() <= lines.height / 1.5]
    if not keys or lines.n_unique([names, *keys]) < lines.height:
        return []
    for name in reversed(keys.copy()):
        rest = [each for each in keys if each != name]
        if rest and lines.n_unique([names, *rest]) == lines.height:
            keys = rest
    return keys
