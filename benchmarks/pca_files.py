"""PCA from files and on Dask. The first run writes 8 GB of input to benchmarks/.cache."""

import os
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import cached, compare, measure, measure_command, run, show
from benchmarks.pca import factors

PARTS = int(os.environ.get("PARQUET_PARTS", "20"))  # of a million rows each

WITH_PANDAS = """
import sys
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

table = pd.read_csv(sys.argv[1])
scores = PCA(5).fit_transform(StandardScaler().fit_transform(table))
table.assign(**{f"PC{i + 1}": scores[:, i] for i in range(5)}).to_csv(sys.argv[2], index=False)
"""


def csv_case():
    source = cached(
        "pca-1000000x30.csv",
        lambda path: pl.DataFrame(factors(1_000_000, 30)).write_csv(path, float_precision=4),
    )
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "scores.csv"
        theirs = measure_command("-c", WITH_PANDAS, source, output)
        ours = measure_command("-m", "eigenlens", "pca", source, "-k", 5, "-o", output, repeats=2)
    compare("CSV to CSV, whole process", ours, {"pandas + scikit-learn": theirs})


def only_reading(paths):
    def job():
        for path in paths:
            pl.read_parquet(path)

    return job


def streaming(paths):
    from eigenlens import pca

    return lambda: pca(paths, 10).loadings


def parquet_case():
    paths = [
        cached(
            f"pca-part-{seed}.parquet",
            lambda path, seed=seed: pl.DataFrame(factors(1_000_000, 50, seed)).write_parquet(path),
        )
        for seed in range(PARTS)
    ]
    case = f"{PARTS},000,000 x 50 in Parquet"
    reading, ours = (measure(job, paths) for job in (only_reading, streaming))
    show(case, "only reading (polars)", reading)
    show(case, "eigenlens", ours, f"{ours.seconds / reading.seconds:.2f} times the reading")


def on_cluster(contender, address):
    import distributed

    rows = distributed.Client(address).get_dataset("rows")
    if contender == "eigenlens.pca":
        from eigenlens import pca

        def scores():
            return pca(rows, 10, scale=False).scores
    else:
        from dask_ml.decomposition import PCA as Theirs

        from eigenlens.estimators import PCA

        def scores():
            return (Theirs if contender == "dask-ml" else PCA)(n_components=10).fit_transform(rows)

    return lambda: distributed.wait(scores().persist()) and None


def dask_case():
    import dask
    import dask.array as da
    import distributed

    blocks = [
        da.from_delayed(dask.delayed(factors)(100_000, 100, seed), (100_000, 100), np.float64)
        for seed in range(20)
    ]
    settings = {
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "scheduler_port": 0,
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**settings) as cluster, distributed.Client(cluster) as client:
        distributed.wait(rows := da.concatenate(blocks).persist())
        client.publish_dataset(rows=rows)
        times = {
            name: measure(on_cluster, name, cluster.scheduler_address, repeats=2)
            for name in ("dask-ml", "estimator", "eigenlens.pca")
        }
    compare("Dask, 2,000,000 x 100", times["estimator"], {"dask-ml": times["dask-ml"]})
    ratio = times["dask-ml"].seconds / times["eigenlens.pca"].seconds
    show("Dask, 2,000,000 x 100", "eigenlens.pca", times["eigenlens.pca"], f"{ratio:.2f}x")


if __name__ == "__main__":
    run({"csv": csv_case, "parquet": parquet_case, "dask": dask_case})
