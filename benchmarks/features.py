"""Everything that a user can call, on a small table and a large one, then ten times larger.

Each line has seconds (and peak GB) at each size. A line in brackets is the peer or the floor for
the lines above it. The tables have four factors, a category and skewed columns.
"""

import functools
import io
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import CACHE, cached, measure, measure_command, run

SIZES = {"small": (200, 10), "large": (10_000, 20), "rows": (100_000, 20), "columns": (10_000, 200)}


def frame_of(shape):
    random = np.random.default_rng(7)
    values = random.normal(size=(shape[0], 4)) @ random.normal(size=(4, shape[1]))
    values += 2 * random.normal(size=shape)
    values[:, ::5] = np.exp(values[:, ::5] / 4)
    frame = pl.DataFrame(values.round(4), schema=[f"m{at}" for at in range(shape[1])])
    return frame.with_columns(kind=np.array(["north", "south", "west"])[values[:, :3].argmax(1)])


WRITERS = {
    "csv": pl.DataFrame.write_csv,
    "parquet": pl.DataFrame.write_parquet,
    "arrow": pl.DataFrame.write_ipc,
    "jsonl": pl.DataFrame.write_ndjson,
    "xlsx": pl.DataFrame.write_excel,
}


def file_of(shape, ending):
    name = "features-{}x{}.{}".format(*shape, ending)
    return cached(name, lambda path: WRITERS[ending](frame_of(shape), path))


def as_library(frame, library):
    return {"polars": frame, "pandas": frame.to_pandas(), "numpy": frame[:, :-1].to_numpy()}[
        library
    ]


def warmed(prepare, shape):
    """The job for this shape, after the same job on a table just large enough to load kernels."""
    from eigenlens.parallel import thread_count

    thread_count()  # imports joblib, which a small table never needs
    prepare((1_000, 10))()
    return prepare(shape)


def function(name, library, shape):
    import eigenlens

    data, call = as_library(frame_of(shape), library), getattr(eigenlens, name)
    if name == "explore":
        return lambda: call(data).findings
    return lambda: call(data, *[3] * (name in ("pca", "cluster"))).appended()


def peer(name, shape):
    from sklearn import cluster, decomposition, preprocessing

    data = as_library(frame_of(shape), "numpy")
    method = {"pca": decomposition.PCA(3), "cluster": cluster.KMeans(3, n_init=10)}[name]
    return lambda: method.fit_transform(preprocessing.scale(data))


def pca_option(options, shape):
    import eigenlens

    frame = frame_of(shape)
    if "missing" in options:
        frame = frame.with_columns(pl.when(pl.col("m1") > -4).then(pl.col("m2", "m3")))
    return lambda: eigenlens.pca(frame, **options).scores


def check(name, shape):
    import eigenlens

    frame = frame_of(shape)
    return lambda: getattr(eigenlens.pca(frame, 3, target="kind"), name)


def chart(name, shape):
    import eigenlens

    result = eigenlens.explore(frame_of(shape)) if name == "map" else eigenlens.pca(frame_of(shape))
    getattr(result.plot, name)()  # the checks behind a chart are timed on their own
    return lambda: getattr(result.plot, name)().save(CACHE / "features-chart.png")


def bare_scatter(shape):
    from matplotlib.figure import Figure

    def draw():
        figure = Figure()
        figure.subplots().scatter(*points.T, s=4)
        figure.savefig(io.BytesIO(), dpi=200)

    points = frame_of(shape)[:, :2].to_numpy()
    return draw


def read(ending, ours, shape):
    from python_calamine import CalamineWorkbook

    from eigenlens.table.read import read_table

    bare = {"csv": pl.read_csv, "parquet": pl.read_parquet, "arrow": pl.read_ipc}
    bare["jsonl"] = functools.partial(pl.read_ndjson, infer_schema_length=None)
    bare["xlsx"] = lambda path: CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()
    return functools.partial(read_table if ours else bare[ending], file_of(shape, ending))


def write(ending, ours, shape):
    import eigenlens

    result, path = eigenlens.pca(frame_of(shape), 3), CACHE / f"features-out.{ending}"
    if ours:
        return lambda: result.write(path)
    return functools.partial(WRITERS[ending], result.to_frame(), path)


def line(title, results):
    cells = (
        f"{each.seconds:8.3f}" + (f" ({each.peak_bytes / 1e9:.2f})" if each.peak_bytes else " " * 7)
        for each in results
    )
    print(f"{title:<30}", *cells, flush=True)


def sweep(title, prepare, *arguments):
    job = functools.partial(prepare, *arguments)
    line(title, [measure(warmed, job, shape) for shape in SIZES.values()])


def commands():
    with tempfile.TemporaryDirectory() as folder:
        for command in ("columns", "pca", "cluster", "tsne", "kernel-pca", "explore"):
            output = Path(folder) / ("out.html" if command == "explore" else "out.csv")
            options = ["-o", output] * (command != "columns")
            words = (["-m", "eigenlens", command, file_of(each, "csv")] for each in SIZES.values())
            line(f"eigenlens {command}", [measure_command(*each, *options) for each in words])


def functions():
    for library in ("numpy", "pandas", "polars"):
        sweep(f"pca, {library}", function, "pca", library)
    sweep("  (scikit-learn)", peer, "pca")
    sweep("cluster, k given", function, "cluster", "numpy")
    sweep("  (scikit-learn, no evidence)", peer, "cluster")
    for name in ("tsne", "kernel_pca", "explore"):
        sweep(name, function, name, "pandas")
    for options in ({}, {"missing": "impute"}, {"robust": True}, {"mixed": True}):
        sweep(f"pca, k chosen {' '.join(options)}", pca_option, options)


def checks():
    for name in ("findings", "rules", "loading_intervals", "outliers", "vif", "target", "model"):
        sweep(f"pca.{name}", check, name)


def charts():
    for name in (
        "scree",
        "loadings",
        "correlations",
        "scatter_matrix",
        "geometry",
        "biplot",
        "map",
    ):
        sweep(f"plot.{name}", chart, name)
    sweep("  (one bare scatter)", bare_scatter)


def files():
    for verb, endings in ((read, WRITERS), (write, ("csv", "parquet", "xlsx"))):
        for ending in endings:
            sweep(f"{verb.__name__} {ending}", verb, ending, True)
            sweep("  (the bare library)", verb, ending, False)


if __name__ == "__main__":
    CACHE.mkdir(exist_ok=True)
    print(" " * 30, *(f"{rows:,} x {columns}".center(15) for rows, columns in SIZES.values()))
    run({each.__name__: each for each in (commands, functions, checks, charts, files)})
