"""What a user would otherwise run. Each standardises the columns, as eigenlens does."""

import os

import numpy as np

_MOST_EXACT_ROWS, _LANDMARKS = 20_000, 2000
_NAMES = {"tsne": "tsne-h2pack", "umap": "manifolds-rs", "graph_cluster": "evoc-rs"}


def pipeline(method, rows):
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return make_pipeline(StandardScaler(), *_steps(method, rows))


def _steps(method, rows):
    if method == "tsne":
        from tsne_h2pack import TSNE

        return [TSNE(2, knn_method="exact", n_jobs=os.cpu_count(), random_state=0)]
    if method == "umap":
        from manifolds_rs import UMAP

        return [UMAP(min_dist=0.1, n_epochs=200, ann="ivf")]
    if method == "graph_cluster":
        from evoc_rs import EVoC

        return [EVoC(15)]
    if method == "cluster":
        from sklearn.cluster import KMeans

        return [KMeans(3, n_init=10, random_state=0)]
    from sklearn.decomposition import PCA, KernelPCA

    if method == "pca":
        return [PCA(3)]
    if rows <= _MOST_EXACT_ROWS:
        return [KernelPCA(3, kernel="rbf")]
    from sklearn.kernel_approximation import Nystroem

    return [Nystroem(n_components=_LANDMARKS, random_state=0), PCA(3)]


def name_of(method):
    return _NAMES.get(method, "scikit-learn")


def run_method(method, table):
    """The results for each row of an array, or of a frame with a category in its last column."""
    if hasattr(table, "columns"):
        table = table[list(table.columns[:-1])]
    if method in (
        "umap",
        "graph_cluster",
    ):  # these need no scikit-learn, and are quicker in float32
        rows = np.asarray(table, np.float32)
        (model,), rows = _steps(method, len(rows)), (rows - rows.mean(axis=0)) / rows.std(axis=0)
        return model.fit_transform(rows) if method == "umap" else np.c_[model.fit(rows).labels_]
    model = pipeline(method, len(table))
    return model.fit_predict(table)[:, None] if method == "cluster" else model.fit_transform(table)
