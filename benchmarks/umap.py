"""UMAP beside its peers: the whole `fit_transform`, and the quality of each map.

    python -m benchmarks.umap fashion-70000 sentences-20000 first-process

`--peers fastest` runs only the two searches of manifolds-rs. umap-learn sets the
bar for quality, and compiles for over a minute in each process before it is timed.
"""

import functools
import gc
import os
import tempfile
import warnings

import numpy as np

from benchmarks import datasets
from benchmarks.harness import chosen_peers, measure, measure_command, run, show
from benchmarks.tsne import described, quality

# Each table, with its metric and its numbers of rows.
TABLES = {
    "fashion": (datasets.fashion_components, "euclidean", (5000, 20_000, 70_000)),
    "mixtures": (datasets.fashion_mixtures, "euclidean", (1_000_000,)),
    "sentences": (datasets.sentence_vectors, "cosine", (20_000, 50_000, 200_000)),
    "shuttle": (datasets.shuttle, "euclidean", (58_000,)),
    "landsat": (datasets.landsat, "euclidean", (6435,)),
    "ties": (datasets.ties, "euclidean", (5000,)),
    "sheet": (datasets.curved_sheet, "euclidean", (5000,)),
}
WARM_UP_ROWS = 5500  # enough for every contender to take its approximate search


def eigenlens(metric):
    from eigenlens.estimators import UMAP

    return UMAP(metric=metric).fit_transform


def umap_learn(metric):
    from umap import UMAP

    warnings.simplefilter("ignore", FutureWarning)
    return UMAP(metric=metric).fit_transform


def manifolds(search, metric):
    from manifolds_rs import UMAP

    return UMAP(min_dist=0.1, n_epochs=200, ann=search, metric=metric).fit_transform


PEERS = {
    "manifolds-ivf": functools.partial(manifolds, "ivf"),
    "manifolds-nndescent": functools.partial(manifolds, "nndescent"),
    "umap-learn": umap_learn,
}


def fitting(make, table, rows):
    load, metric, _ = TABLES[table]
    data = np.ascontiguousarray(load(rows), np.float32)
    make(metric)(data[:WARM_UP_ROWS])
    fit = make(metric)
    gc.collect()
    return lambda: np.array(fit(data))


def verdict(ours, theirs):
    """Recall within 0.005, and the global figure within 0.03, of umap-learn's."""
    margins = {"recall": 0.005, "global": 0.03}
    short = [name for name, margin in margins.items() if ours[name] < theirs[name] - margin]
    return f"SHORT on {', '.join(short)}" if short else "as good as umap-learn"


def whole_fit(table, rows):
    case, data = f"{table}-{rows}", TABLES[table][0](rows)
    wanted = chosen_peers(PEERS, "manifolds-ivf,manifolds-nndescent")
    seconds, qualities = [], {}
    for name, make in {**wanted, "eigenlens": eigenlens}.items():
        # Wide tables load kernels that the warm-up does not reach, so they are timed twice.
        result = measure(
            fitting,
            make,
            table,
            rows,
            repeats=3 if rows < 10_000 else 1 + (table == "sentences"),
            keep=True,
        )
        qualities[name] = quality(data, result.value)
        del qualities[name]["kl"]  # t-SNE's objective
        remarks = [described(qualities[name])]
        if make is eigenlens and seconds:
            remarks.append(f"{min(seconds) / result.seconds:.1f}x")
        if make is eigenlens and "umap-learn" in qualities:
            remarks.append(verdict(qualities[name], qualities["umap-learn"]))
        seconds.append(result.seconds)
        show(case, name, result, "  ".join(remarks))


def first_process():
    """Import, compile and map 10,000 rows, with nothing in Numba's cache; and then again."""
    script = (
        "import numpy; from {} import UMAP;"
        "UMAP().fit_transform(numpy.random.default_rng(0).random((10_000, 20)))"
    )
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NUMBA_CACHE_DIR"] = folder
        first, second = (
            measure_command("-c", script.format("eigenlens.estimators")) for _ in range(2)
        )
        theirs = measure_command("-c", script.format("umap"))
        del os.environ["NUMBA_CACHE_DIR"]
    show("first-process", "umap-learn", theirs)
    show("first-process", "eigenlens", first, f"{theirs.seconds / first.seconds:.1f}x")
    show("first-process", "eigenlens, again", second)


CASES = {
    f"{table}-{rows}": functools.partial(whole_fit, table, rows)
    for table, (*_, sizes) in TABLES.items()
    for rows in sizes
} | {"first-process": first_process}

if __name__ == "__main__":
    run(CASES)
