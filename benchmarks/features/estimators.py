"""The estimators beside scikit-learn's, with the same parameters and the same input."""

import importlib
import warnings

import numpy as np

from benchmarks.features.functions import theirs
from benchmarks.features.peers import name_of
from benchmarks.features.sweep import heading, row, timed
from benchmarks.features.tables import table_of

_MOST_KERNEL_ROWS = 10_000  # scikit-learn holds the whole kernel

warnings.filterwarnings("ignore", "Beyond 20,000 rows")


def job(module, name, verb, library, shape):
    if name == "KernelPCA" and shape[0] > _MOST_KERNEL_ROWS and module.startswith("sklearn"):
        return None
    if library == "float32":
        table = table_of(shape, "NumPy").astype(np.float32)
    else:
        table = table_of(shape, library, category=False)
    if verb == "partial_fit" and module.startswith("sklearn"):
        name = "IncrementalPCA"
    options = {"kernel": "rbf", "gamma": 0.1 / shape[1]} if name == "KernelPCA" else {}

    def model():
        return getattr(importlib.import_module(module), name)(3, **options)

    if "fit" in verb:
        return lambda: getattr(model(), verb)(table)
    fitted = model().fit(table)
    given = table if verb == "transform" else fitted.transform(table)
    return lambda: getattr(fitted, verb)(given)


def our_map(name, verb, shape):
    from eigenlens import estimators

    table, model = table_of(shape, "NumPy"), getattr(estimators, name)
    if verb == "fit_transform":
        return lambda: model(scale=True).fit_transform(table)
    fitted = model(scale=True).fit(table)
    return lambda: fitted.transform(table + 0.1)


def estimators():
    heading("Peer")
    for case in (
        *(("PCA", "fit_transform", each) for each in ("NumPy", "float32", "pandas", "polars")),
        *(("PCA", each, "NumPy") for each in ("transform", "inverse_transform", "partial_fit")),
        *(("KernelPCA", each, "NumPy") for each in ("fit_transform", "transform")),
    ):
        own, peer = (
            timed(job, each, *case) for each in ("eigenlens.estimators", "sklearn.decomposition")
        )
        row("`{}.{}`, {}".format(*case), own, "scikit-learn", peer)
    for name in "TSNE", "UMAP":
        own, peer = timed(our_map, name, "fit_transform"), timed(theirs, name.lower(), "pandas")
        row(f"`{name}.fit_transform`, NumPy", own, name_of(name.lower()), peer)
        row(f"`{name}.transform`, NumPy", timed(our_map, name, "transform"))
