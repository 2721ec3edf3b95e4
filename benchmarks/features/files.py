"""Reading each format, with roles decided, and writing results, beside the bare library."""

import functools
import importlib

import numpy as np
import polars as pl

from benchmarks.features.sweep import WARM_UP, heading, row, timed
from benchmarks.features.tables import MOST_XLS_ROWS, SHAPES, WRITERS, file_of, frame_of
from benchmarks.harness import CACHE


def _read_sheet(path):
    from python_calamine import CalamineWorkbook

    return CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()


def _read_sparse(path):
    from scipy import io, sparse

    return (sparse.load_npz if path.suffix == ".npz" else io.mmread)(path)


def _read_with(module, function, path):
    return getattr(importlib.import_module(module), function)(path)


EUROPEAN = {"separator": ";", "decimal_comma": True, "encoding": "cp1252"}
BARE = {
    "csv": ("polars", pl.read_csv),
    "european.csv": ("polars, told the dialect", functools.partial(pl.read_csv, **EUROPEAN)),
    "csv.gz": ("polars", pl.read_csv),
    "parquet": ("polars", pl.read_parquet),
    "arrow": ("polars", pl.read_ipc),
    "json": ("polars", functools.partial(pl.read_json, infer_schema_length=None)),
    "jsonl": ("polars", functools.partial(pl.read_ndjson, infer_schema_length=None)),
    **dict.fromkeys(("xlsx", "xls", "ods"), ("calamine", _read_sheet)),
    "npy": ("NumPy", np.load),
    **dict.fromkeys(("npz", "mtx"), ("SciPy", _read_sparse)),
    "sav": ("pyreadstat", functools.partial(_read_with, "pyreadstat", "read_sav")),
    "h5ad": ("anndata", functools.partial(_read_with, "anndata", "read_h5ad")),
    "arff": ("SciPy", functools.partial(_read_with, "scipy.io.arff", "loadarff")),
}


def read(ending, is_ours, shape):
    from eigenlens.table.read import read_table

    if ending == "xls" and shape[0] > MOST_XLS_ROWS:
        return None
    return functools.partial(read_table if is_ours else BARE[ending][1], file_of(shape, ending))


def write(ending, is_ours, shape):
    import eigenlens

    result, path = eigenlens.pca(frame_of(shape), 3), CACHE / f"features-out.{ending}"
    if is_ours:
        return lambda: result.write(path)
    return functools.partial(WRITERS[ending], result.to_frame(), path)


def files():
    heading("Floor")
    for verb, endings in (read, BARE), (write, ("csv", "parquet", "xlsx")):
        for ending in endings:
            for shape in (*SHAPES, WARM_UP) if verb is read else ():
                read(ending, False, shape)  # so that writing the files is in no one's peak
            library = "polars" if verb is write else BARE[ending][0]
            own, bare = timed(verb, ending, True), timed(verb, ending, False)
            row(f"{verb.__name__.title()} `.{ending}`", own, library, bare, is_peer=False)
