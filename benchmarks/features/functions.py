"""The Python functions, each up to its main table."""

from benchmarks.features import peers
from benchmarks.features.sweep import heading, row, timed
from benchmarks.features.tables import table_of
from benchmarks.harness import CACHE

LIBRARIES = "NumPy", "pandas", "polars"
# Each is a function, its count of components or clusters, and its main table.
CALLS = {
    "pca": ("pca", (3,), "scores"),
    "cluster": ("cluster", (3,), "labels"),
    "graph_cluster": ("cluster", (), "labels"),
    "kernel_pca": ("kernel_pca", (3,), "scores"),
    "tsne": ("tsne", (), "coordinates"),
    "umap": ("umap", (), "coordinates"),
    "explore": ("explore", (), "findings"),
}


def ours(method, library, shape):
    import eigenlens

    table, (name, count, output) = table_of(shape, library), CALLS[method]
    return lambda: getattr(getattr(eigenlens, name)(table, *count), output)


def afterwards(method, verb, shape):
    """What a finished result does with the same rows again, or with half of them."""
    import eigenlens

    table = table_of(shape, "pandas")
    result = getattr(eigenlens, method)(table)
    if verb == "subset":
        return lambda: result.subset(range(0, len(table), 2)).findings
    moved = table.assign(m1=table["m1"] + 0.1)
    return lambda: result.transform(moved)


def theirs(method, library, shape):
    table = table_of(shape, library)
    return lambda: peers.run_method(method, table)


def our_model(verb, shape):
    import eigenlens

    table, path = table_of(shape, "pandas"), CACHE / "features-model.zip"
    result = eigenlens.pca(table, 3)
    if verb == "transform":
        return lambda: result.transform(table)
    return lambda: (result.save(path), eigenlens.load(path))


def their_model(verb, shape):
    import joblib

    table, path = table_of(shape, "pandas"), CACHE / "features-model.pkl"
    model = peers.pipeline("pca", len(table)).fit(table.iloc[:, :-1])
    if verb == "transform":
        return lambda: model.transform(table.iloc[:, :-1])
    return lambda: (joblib.dump(model, path), joblib.load(path))


def functions():
    heading("Peer")
    for method in list(CALLS)[:-1]:
        # A slow method spends no share of its time worth telling on the kind of frame.
        title = "`cluster`, from the graph" if method == "graph_cluster" else f"`{method}`"
        for library in LIBRARIES if method in ("pca", "cluster") else ["pandas"]:
            own, peer = timed(ours, method, library), timed(theirs, method, library)
            row(f"{title}, {library}", own, peers.name_of(method), peer)
    peer = timed(theirs, "tsne", "pandas")
    row("`explore`, pandas", timed(ours, "explore", "pandas"), "The t-SNE alone", peer)
    for verb, title in ("transform", "`pca.transform`"), ("save", "`pca.save` and `load`"):
        row(title, timed(our_model, verb), "scikit-learn", timed(their_model, verb))
    for method, verb in ("cluster", "transform"), ("umap", "transform"), ("explore", "subset"):
        row(f"`{method}.{verb}`", timed(afterwards, method, verb))
