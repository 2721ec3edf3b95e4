"""Results put back into AnnData: coordinates in obsm, and the rest in obs."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from eigenlens.arrays import Indices
from eigenlens.notes import Note, Weight, listed
from eigenlens.table.cells import free_name
from eigenlens.table.formats.extras import using_anndata
from eigenlens.table.table import Table
from eigenlens.table.write import Results

_AXIS = re.compile(r"([A-Z]{2,})\d+(_.*)?")  # PC1, UMAP2, TSNE1_p30
_KEYS = {"PC": "pca", "KPC": "kpca"}  # where scanpy's name is not ours in lower case


def annotated(table: Table, rows: Indices, results: Results) -> tuple[Any, list[Note]]:
    """A copy of the table as AnnData, with the results of `rows`. It replaces nothing."""
    source = table.cells.block.source if table.cells.block else None
    with using_anndata("AnnData output") as anndata:
        adata = source.copy() if source is not None else _built(anndata, table)
        renamed = _add_results(adata, rows, results)
    text = f"The input already has such entries, so the results are {listed(renamed)}."
    return adata, [Note(text, Weight.MATTERS)] * bool(renamed)


def _add_results(adata: Any, rows: Indices, results: Results) -> list[str]:
    """Returns the names that had to be changed."""
    import pandas as pd

    spread = pd.DataFrame(dict(results), index=rows).convert_dtypes().reindex(range(adata.n_obs))
    obs, axes = {}, defaultdict(list)
    for name in results:
        if axis := _AXIS.fullmatch(name):
            axes[f"X_{_KEYS.get(axis[1], axis[1].lower())}{axis[2] or ''}"].append(name)
        elif results[name].dtype.kind == "f":
            obs[name] = spread[name].to_numpy(float, na_value=np.nan)
        else:
            levels = np.unique(results[name]).astype(str)
            obs[name] = pd.Categorical(
                spread[name].astype("string").astype(object), pd.Index(levels)
            )
    obsm = {key: spread[names].to_numpy(float, na_value=np.nan) for key, names in axes.items()}
    renamed = []
    for store, added in ((adata.obs, obs), (adata.obsm, obsm)):
        for key, values in added.items():
            free = free_name(key, set(store.keys()), 2) if key in store else key
            store[free] = values
            renamed += [free] * (free != key)
    return renamed


def write_annotated(table: Table, rows: Indices, results: Results, path: Path) -> list[Note]:
    adata, notes = annotated(table, rows, results)
    with (
        using_anndata(path.name) as anndata,
        anndata.settings.override(allow_write_nullable_strings=True),
    ):
        adata.write_h5ad(path)
    return notes


def _built(anndata: Any, table: Table) -> Any:
    """Measures go into X, and the other columns into obs."""
    import pandas as pd

    in_x = [
        each.name
        for each in table.columns
        if each.role == "measure" or (each.numeric and (each.block or each.kind == "constant"))
    ]
    label = next((each.name for each in table.columns if each.role == "label"), None)
    names = (
        table.text(label).fill_null("") if label else pl.Series(range(table.height)).cast(pl.String)
    )
    obs = pd.DataFrame(index=pd.Index(names.to_list()))
    elsewhere = {*in_x, label}
    for column in (each for each in table.columns if each.name not in elsewhere):
        if column.role == "supplementary":
            obs[column.name] = table.values.column(column.name)
        else:
            texts = table.text(column.name)
            levels = pd.Index(texts.drop_nulls().unique().sort().to_list())
            obs[column.name] = pd.Categorical(texts.to_list(), levels)
    return anndata.AnnData(table.numbers(in_x), obs, pd.DataFrame(index=pd.Index(in_x)))
