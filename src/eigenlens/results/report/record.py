"""A report's first lines, and its last: what was done, and which data the file holds."""

import platform

import numpy as np
import polars as pl

from eigenlens import __version__
from eigenlens.notes import counted, listed
from eigenlens.render.report.page import Rows
from eigenlens.results.report.source import Source

_MOST_NAMES = 60


def standfirst(source: Source) -> str:
    parts, columns = source.parts, len(source.dataset.recipe.inputs)
    size = f"{counted(parts.whole.row_count, 'row')} and {counted(columns, 'column')}"
    text = f"What {size} have to say, and how much of it is more than chance."
    if parts.pca:
        text += " A component (PC1, PC2…) is a blend of columns that rise and fall together."
    return text


def what_was_done(source: Source) -> list[tuple[str, str]]:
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
        ("Columns", listed(dataset.recipe.inputs, _MOST_NAMES)),
        ("Methods", f"{listed(methods)}, with seed {dataset.options.seed}"),
        ("Versions", versions),
    ]


def what_it_holds(source: Source, rows: Rows) -> str:
    count, shown = rows.looks.count, len(rows.looks.shown)
    which = f"all {count:,}" if shown == count else f"a sample of {shown:,} of the {count:,}"
    names = [*filter(None, [rows.label]), *(each.name for each in rows.fields if not each.found)]
    text = f"Anyone with this file can read {which} analysed rows in these columns: "
    text += f"{listed(names, len(names))}."
    if rows.space is not None:
        return f"{text} The other analysed columns appear only through scores and summaries."
    return f"{text} It holds no values from any other column."
