"""t-SNE beside its peers: the whole `fit_transform`, and the quality of each map.

python -m benchmarks.tsne fashion-20000-2d shuttle-58000-3d
python -m benchmarks.tsne sentences-20000-2d --peers fastest
"""

import functools
import gc
import os
import runpy
import subprocess
import sys
import tempfile

import numpy as np

from benchmarks import datasets
from benchmarks.harness import chosen_peers, measure, measure_command, run, show, test_data

# Each table, with its numbers of rows for 2-D and for 3-D.
TABLES = {
    "fashion": (datasets.fashion_components, (2764, 20_000, 70_000), (2764, 20_000, 70_000)),
    "mixtures": (datasets.fashion_mixtures, (1_000_000,), ()),
    "pixels": (datasets.fashion_mnist, (2764, 20_000), ()),
    "sentences": (datasets.sentence_vectors, (20_000, 50_000, 200_000), ()),
    "groups": (datasets.round_groups, (30_000,), ()),
    "shuttle": (datasets.shuttle, (10_000, 58_000), (58_000,)),
    "landsat": (datasets.landsat, (6435,), (6435,)),
    "digits": (datasets.digits, (200, 600, 1797), ()),
    "ties": (datasets.ties, (3000,), (3000,)),
    "unequal": (datasets.unequal_clusters, (3000,), (3000,)),
    "sheet": (datasets.curved_sheet, (3000,), (3000,)),
    "noise": (datasets.noise, (3000, 70_000), (3000,)),
}
# Elsewhere intelex is the fastest peer for small 2-D maps, and tsne-h2pack for the rest.
FASTEST = {"sheet-3000-2d": "h2pack"} | dict.fromkeys(
    ("fashion-70000-2d", "pixels-2764-2d", "shuttle-58000-2d", "landsat-6435-2d"), "manifolds"
)
CORES = os.cpu_count()


def eigenlens(dimensions, rows):
    from eigenlens.estimators import TSNE

    return TSNE(dimensions).fit_transform


def h2pack(dimensions, rows):
    from tsne_h2pack import TSNE

    search = "exact" if rows < 500_000 else "faiss"
    return TSNE(dimensions, knn_method=search, n_jobs=CORES, random_state=0).fit_transform


def manifolds(dimensions, rows):
    from manifolds_rs import TSNE

    model = TSNE(dimensions, approx="fft_3k", ann="kmknn")
    return lambda data: model.fit_transform(data.astype(np.float32))


def intelex(dimensions, rows):
    from sklearnex.manifold import TSNE

    return TSNE(dimensions, n_jobs=CORES, random_state=0).fit_transform


def open_tsne(dimensions, rows):
    from openTSNE import TSNE

    forces = "auto" if dimensions == 2 else "bh"
    return TSNE(dimensions, n_jobs=CORES, negative_gradient_method=forces, random_state=0).fit


def scikit_learn(dimensions, rows):
    from sklearn.manifold import TSNE

    return TSNE(dimensions, n_jobs=CORES, random_state=0).fit_transform


def peers_for(case, dimensions, rows):
    """Those that can draw this map in minutes. openTSNE sets the bar for global structure."""
    able = {
        "h2pack": (h2pack, True),
        "manifolds": (manifolds, dimensions == 2 and rows < 500_000),
        "intelex": (intelex, dimensions == 2 and rows < 500_000),
        "openTSNE": (open_tsne, rows <= (70_000 if dimensions == 2 else 20_000)),
        "scikit-learn": (scikit_learn, rows <= 3000),
    }
    fastest = "intelex" if dimensions == 2 and rows <= 3000 else "h2pack"
    peers = {name: make for name, (make, can) in able.items() if can}
    return chosen_peers(peers, FASTEST.get(case, fastest))


def fitting(make, table, rows, dimensions):
    data = np.ascontiguousarray(TABLES[table][0](rows))
    if make is eigenlens:  # loading the compiled loops is timed by the whole-process cases
        make(dimensions, 5100)(datasets.noise(5100))
    fit = make(dimensions, rows)
    gc.collect()  # the first full collection after the imports takes as long as a small map
    return lambda: np.array(fit(data))


def quality(data, coordinates):
    return runpy.run_path(test_data() / "yardstick" / "map_quality.py")["score"](data, coordinates)


def described(figures):
    return "  ".join(f"{name} {value:.4f}" for name, value in figures.items())


def verdict(ours, peers):
    """Recall within 0.005 and KL within 1% of the best peer's; global within 0.03 of openTSNE's."""
    holds = {
        "recall": ours["recall"] >= max(each["recall"] for each in peers.values()) - 0.005,
        "kl": ours["kl"] <= min(each["kl"] for each in peers.values()) * 1.01,
    }
    if "openTSNE" in peers:
        holds["global"] = ours["global"] >= peers["openTSNE"]["global"] - 0.03
    short = [name for name, held in holds.items() if not held]
    return f"SHORT on {', '.join(short)}" if short else f"as good on {', '.join(holds)}"


def whole_fit(table, rows, dimensions):
    case, data = f"{table}-{rows}-{dimensions}d", TABLES[table][0](rows)
    seconds, qualities = [], {}
    for name, make in peers_for(case, dimensions, rows).items():
        result = measure(fitting, make, table, rows, dimensions, keep=True)
        figures = quality(data, result.value)
        show(case, name, result, described(figures))
        seconds.append(result.seconds)
        if name != "scikit-learn" or dimensions == 2:  # in 3-D it has another objective
            qualities[name] = figures
    # Only a table that needs them loads the loops that follow links, so the first run may.
    repeats = 2 if table in ("sentences", "pixels") else 1
    result = measure(fitting, eigenlens, table, rows, dimensions, repeats=repeats, keep=True)
    figures = quality(data, result.value)
    remarks = [described(figures)]
    remarks += [f"{min(seconds) / result.seconds:.1f}x"] if seconds else []
    remarks += [verdict(figures, qualities)] if qualities else []
    show(case, "eigenlens", result, "  ".join(remarks))


def placing(library, known, new):
    data = datasets.fashion_components(known + new)
    if library == "eigenlens":
        from eigenlens.estimators import TSNE

        model = TSNE().fit(data[:known])
        fitted = model.embedding_
    else:
        model = fitted = open_tsne(2, known)(data[:known])
    # The fitted map is read last, because openTSNE's `transform` recentres it.
    return lambda: (np.array(model.transform(data[known:])), np.array(fitted))


def transform(known=20_000, new=10_000):
    """Recall is the share of a new row's ten nearest fitted rows that are nearest on the map."""
    from sklearn.neighbors import NearestNeighbors

    def nearest(rows, queries):
        return NearestNeighbors(n_neighbors=10).fit(rows).kneighbors(queries)[1]

    data = datasets.fashion_components(known + new)
    true = nearest(data[:known], data[known:])
    seconds = []
    for library in ("openTSNE", "eigenlens"):
        result = measure(placing, library, known, new, keep=True)
        placed, fitted = result.value
        recall = (true[:, :, None] == nearest(fitted, placed)[:, None]).sum() / true.size
        seconds.append(result.seconds)
        show("transform", library, result, f"recall {recall:.4f}  {seconds[0] / seconds[-1]:.1f}x")


def sizes(case, table, *counts, repeats):
    """Our time at each number of rows, as a multiple of that at the first."""
    results = [measure(fitting, eigenlens, table, rows, 2, repeats=repeats) for rows in counts]
    for rows, result in zip(counts, results, strict=True):
        show(case, f"{rows:,} rows", result, f"{result.seconds / results[0].seconds:.2f} times")


def busy_core():
    """The same map, while another process keeps one core busy."""
    for rows in (2764, 20_000):
        alone = measure(fitting, eigenlens, "fashion", rows, 2, repeats=2)
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as neighbour:
            try:
                crowded = measure(fitting, eigenlens, "fashion", rows, 2)
            finally:
                neighbour.kill()
        show(f"busy-core-{rows}", "alone", alone)
        show(
            f"busy-core-{rows}",
            "crowded",
            crowded,
            f"{crowded.seconds / alone.seconds:.2f}x slower",
        )


def compiling():
    """Whole processes that share a new cache. The first of each kind compiles."""
    script = (
        "import numpy; from eigenlens.methods.tsne.fit import fit_maps;"
        "fit_maps(numpy.random.default_rng(0).random((700, 5)), n_components={})"
    )
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NUMBA_CACHE_DIR"] = folder
        for dimensions in (2, 3):
            for turn in ("first", "second"):
                result = measure_command("-c", script.format(dimensions))
                show("compile", f"{turn} {dimensions}-D process", result)
        del os.environ["NUMBA_CACHE_DIR"]


CASES = {
    f"{table}-{rows}-{dimensions}d": functools.partial(whole_fit, table, rows, dimensions)
    for dimensions in (2, 3)
    for table, (_, *sizes) in TABLES.items()
    for rows in sizes[dimensions - 2]
} | {
    "growth": lambda: sizes("growth", "groups", 30_000, 300_000, repeats=2),
    "small": lambda: sizes("small", "digits", 700, 600, 400, 200, repeats=20),
    "transform": transform,
    "busy-core": busy_core,
    "compile": compiling,
}

if __name__ == "__main__":
    run(CASES)
