"""Long tables, with a line for each row and variable."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from eigenlens.dataset.kinds.kind import Claim, Evidence, rebuilt
from eigenlens.errors import InputError, option
from eigenlens.limits import check_columns, check_memory
from eigenlens.notes import Note, Weight, listed
from eigenlens.options import Reading
from eigenlens.table.cells import distinct_names, fold, quoted
from eigenlens.table.formats.memory import as_category, frame_cells
from eigenlens.table.table import Table

_NAMES = re.compile(
    r"(?:indicator|variable|measure|measurement|metric|parameter|analyte|item|question|series|gene"
    r"|feature|attribute|ticker|symbol|otu|taxon)(?:[ _.]?(?:name|code|id))?|name|key|type"
)
_VALUES = re.compile(r"(?:obs_)?value")
_COUNTS = re.compile(r"n|counts?|freq|frequency|abundance|reads")  # an absent line is a zero


def long_table(evidence: Evidence) -> Claim | None:
    """One column of values, and one that says what each is a value of."""
    table, options = evidence.table, evidence.options
    if options.pivot or options.mixed or not 0 < evidence.width <= 3 or evidence.speaks_of_columns:
        return None
    named = [name for name in evidence.measures if _VALUES.fullmatch(fold(name))]
    values = next(iter(named), evidence.measures[0])
    keys = [
        each for each in table.columns if each.kind in ("text", "identifiers", "dates", "years")
    ]
    keys = [each for each in keys if each.role != "label" and each.name not in options.exclude]
    levels = {each.name: table.text(each.name).n_unique() for each in keys}
    candidates = [name for name in levels if _NAMES.fullmatch(fold(name))]
    if evidence.width > 1 and not (named and candidates):
        return None
    if len(keys) == 2:  # a two-way table, whose dates are its rows
        candidates = candidates or [each.name for each in keys if each.kind == "text"]
    for names in sorted(candidates, key=levels.__getitem__):
        try:
            wide = spread(table, names, values, options, fullest=0.0 if _is_count(values) else 0.5)
        except InputError:
            continue
        text = f"The table is long, so it was spread: {values} became a column for each {names}."
        advice = f"{option('pivot')} chooses other columns, and {option('plain', True)} none."
        return Claim(
            "long", Note(text, Weight.FIRST, advice=advice), {}, wide, {"pivot": (names, values)}
        )
    return None


def spread(
    table: Table, names: str, values: str, reading: Reading, fullest: float | None = None
) -> Table:
    """A column for each name. With `fullest`, only if more than that share of cells is filled."""
    names, values = table.find(names).name, table.find(values).name
    others = [each for each in table.columns if each.name not in (names, values)]
    others = [each for each in others if each.kind not in ("row numbers", "empty")]
    lines = pl.DataFrame({name: table.text(name) for name in (names, *(c.name for c in others))})
    lines = lines.with_columns(pl.Series(values, table.numbers([values])[:, 0], nan_to_null=True))
    lines = lines.filter(~pl.int_range(pl.len()).is_in(table.set_aside.tolist())).drop_nulls(names)
    candidates = [each.name for each in others if each.role != "measure"]
    keys = _keys(lines, names, candidates) or _keys(lines, names, [each.name for each in others])
    if not keys:
        raise InputError(
            f"{table.name} cannot be spread: no columns tell apart the lines that share a "
            f"{quoted(names)}. Average the repeats, or add a column that numbers them."
        )
    height, width = lines.n_unique(keys), lines[names].n_unique()
    hollow = height < 3 or lines.height <= max((fullest or 0) * width, 1.5) * height
    if fullest is not None and (hollow or lines.n_unique([*keys, values]) == height):
        raise InputError(f"{table.name} is not a long table.")
    check_columns(width, f"{table.name}, spread,")
    check_memory(16 * height * width, f"Spreading {table.name}", "Use fewer rows.")
    kept = [each for each in others if lines.n_unique({*keys, each.name}) == height]
    first = lines.unique(keys, keep="first", maintain_order=True)
    described = [first[each.name] for each in kept]
    described = [  # numbers that name the rows must not become measures
        as_category(text) if each.numeric and each.name in keys and each.kind != "years" else text
        for each, text in zip(kept, described, strict=True)
    ]
    row, variables = (
        pl.struct(keys).rank("dense").alias(keys[0]),
        lines[names].unique(maintain_order=True),
    )
    places = lines.select(row, pl.col(names).cast(pl.Enum(variables)).to_physical(), values)
    grid = np.full((height, width), 0.0 if _is_count(values) else np.nan)
    grid[places[keys[0]].to_numpy() - 1, places[names].to_numpy()] = places[values].to_numpy()
    header = distinct_names([*(each.name for each in kept), *variables])[0][len(kept) :]
    wide = pl.DataFrame(
        grid[first.select(row).to_numpy()[:, 0] - 1], header, orient="row", nan_to_null=True
    )
    lost = [each.name for each in others if each not in kept]
    text = f"Left out, as they differ within a row of the spread table: {listed(lost)}."
    notes = [*table.notes, *[Note(text, columns=tuple(lost))] * bool(lost)]
    cells = frame_cells(pl.DataFrame(described).hstack(wide), table.name)
    return rebuilt(replace(cells, notes=notes), table, reading)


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
