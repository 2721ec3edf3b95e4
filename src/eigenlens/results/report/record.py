"""A report's first lines, and its last: what was done, and which data the file holds."""

import platform
from collections.abc import Sequence

import numpy as np
import polars as pl

from eigenlens import __version__
from eigenlens.dataset.columns import PrivateNote
from eigenlens.notes import Note, counted, listed
from eigenlens.report.page import Listing, Rows
from eigenlens.result.finding import names_listed
from eigenlens.results.report.source import Source

_MOST_NAMES = 30


def title(source: Source) -> str:
    """A file's name is kept as it is spelt."""
    table = source.dataset.table
    return table.name if table.path else table.name[:1].upper() + table.name[1:]


def standfirst(source: Source) -> str:
    parts, columns = source.parts, len(source.dataset.recipe.inputs)
    size = f"{counted(parts.whole.row_count, 'row')} and {counted(columns, 'column')}"
    text = f"What {size} have to say, and how much of it is more than chance."
    if parts.pca:
        text += " A component (PC1, PC2…) is a blend of columns that rise and fall together."
    return text


def nameless(text: str, notes: Sequence[Note]) -> str:
    """A note, or a finding made of notes, without the names of columns that were not used."""
    for note in notes:
        if isinstance(note, PrivateNote):
            text = text.replace(note.text, note.nameless)
    return text


def what_was_done(source: Source, leftovers: Sequence[str]) -> list[tuple[str, str]]:
    """`leftovers` are findings that have no section, such as that no row stands out."""
    parts, dataset = source.parts, source.dataset
    methods = []
    if source.evidence:
        kept, fit = counted(source.evidence.kept, "component"), source.evidence.fit
        methods.append(f"PCA ({kept} kept, divisor {'n − 1' if fit.ddof else 'n'})")
    if parts.cluster:
        methods.append("k-means")
    if parts.tsne:
        perplexities = listed([f"{each.perplexity:.3g}" for each in parts.tsne.maps])
        methods.append(f"t-SNE in {parts.tsne.n_components}-D (perplexity {perplexities})")
    if parts.kernel:
        methods.append(f"kernel PCA ({parts.kernel.kernel.name} kernel)")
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


def what_it_holds(source: Source, rows: Rows) -> tuple[str, Listing | None]:
    """A statement of the data in the file, and the names of its columns if they are many."""
    count, shown = rows.looks.count, len(rows.looks.shown)
    which = f"all {count:,}" if shown == count else f"a sample of {shown:,} of the {count:,}"
    names = [*filter(None, [rows.label]), *(each.name for each in rows.fields if not each.found)]
    names = list(map(source.dataset.table.called, names))
    rest = "It holds no values from any other column."
    if rows.space is not None:
        rest = "The other analysed columns appear only through scores and summaries."
    text = f"Anyone with this file can read {which} analysed rows in"
    if len(names) <= _MOST_NAMES:
        return f"{text} these columns: {names_listed(names, len(names))}. {rest}", None
    listing = Listing("The columns in this file", ["Column"], [[name] for name in names])
    return f"{text} the {len(names):,} columns below. {rest}", listing
