"""A report's first lines, and its last: what was done, and which data the file holds."""

import platform
from collections.abc import Sequence

import numpy as np
import polars as pl

from eigenlens.charts.text import sentences
from eigenlens.dataset.dataset import Dataset
from eigenlens.notes import Note, counted, listed, names_listed, quoted
from eigenlens.report.page import Listing, Rows
from eigenlens.result.evidence import Evidence
from eigenlens.result.styles import Styles
from eigenlens.version import __version__

_MOST_NAMES = 30


def title(dataset: Dataset) -> str:
    """A file's name is kept as it is spelt."""
    table = dataset.table
    return table.name if table.path else table.name[:1].upper() + table.name[1:]


def standfirst(styles: Styles, rows: int) -> str:
    columns = len(styles.dataset.recipe.inputs)
    size = f"{counted(rows, 'row')} and {counted(columns, 'column')}"
    text = f"What {size} have to say, and how much of it is more than chance."
    if styles.projection:
        text += " A component (PC1, PC2…) is a blend of columns that rise and fall together."
    return text


def shareable_notes(dataset: Dataset, notes: Sequence[Note]) -> list[Note]:
    used = {*dataset.variables.beside, *dataset.recipe.inputs}
    return list(dict.fromkeys(filter(None, (note.shareable(used) for note in notes))))


def what_was_done(parts: Sequence[Evidence], leftovers: Sequence[str]) -> list[tuple[str, str]]:
    """`leftovers` are findings that have no section, such as that no row stands out."""
    dataset, methods = parts[0].dataset, [part.description for part in parts]
    versions = (
        f"eigenlens {__version__}, Python {platform.python_version()}, "
        f"NumPy {np.__version__} and polars {pl.__version__}"
    )
    return [
        ("Columns", names_listed(dataset.recipe.inputs, _MOST_NAMES)),
        ("Methods", f"{listed(methods)}, with seed {dataset.options.seed}"),
        *([("Also found", " ".join(leftovers))] if leftovers else []),
        ("Versions", versions),
    ]


def what_it_holds(dataset: Dataset, rows: Rows) -> tuple[str, Listing | None]:
    """A statement of the data in the file, and the names of its columns if they are many."""
    count, shown = rows.total, rows.analysed
    which = f"all {count:,}" if shown == count else f"a sample of {shown:,} of the {count:,}"
    which += " analysed rows" + " and the supplementary rows" * bool(len(dataset.extra_rows))
    texts = [each for each in (rows.label, rows.text) if each]
    names = [*(x.name for x in texts), *(each.name for each in rows.fields if not each.found)]
    names = list(map(dataset.table.called, dict.fromkeys(names)))
    rounded = sum(each.rounded for each in rows.fields)
    rest = sentences(
        f"It holds the text of {quoted(rows.text.name)}, and no other." if rows.text else "",
        *(f"{quoted(x.name)} is cut to {x.cut:,} characters." for x in texts if x.cut),
        f"To save room, the values of {counted(rounded, 'column')} are rounded." if rounded else "",
        "The other analysed columns appear only through scores and summaries."
        if rows.lacking
        else "It holds no values from any other column.",
    )
    text = f"Anyone with this file can read {which} in"
    if len(names) <= _MOST_NAMES:
        return f"{text} these columns: {names_listed(names, len(names))}. {rest}", None
    listing = Listing("The columns in this file", ["Column"], [[name] for name in names])
    return f"{text} the {len(names):,} columns below. {rest}", listing
