"""Two whole jobs as whole processes, each beside the tools that people use for it.

    python -m benchmarks.jobs cells topics

cells: a sparse matrix of counts to named clusters and a UMAP, beside scanpy. The cells are
simulated. topics: Banking77's queries and their vectors to named topics, beside umap-learn,
HDBSCAN and class-based TF-IDF, which is BERTopic's route.

Importing and reading count. Each contender gets the better of two runs, since the first may
compile. Agreement is the adjusted Rand index of the clusters against the true classes.
"""

import tempfile
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import cached, chosen_peers, measure_command, run, show, test_data

CELLS, GENES, LINEAGES, TYPES = 20_000, 12_000, 4, 12

# Each script reads its first argument, and saves each row's cluster to its second.
OUR_CELLS = """
import sys, numpy, eigenlens as el

clusters = el.cluster(sys.argv[1])
print(clusters.names, el.umap(clusters.dataset).coordinates)
numpy.save(sys.argv[2], numpy.ravel(clusters.labels))
"""

SCANPY = """
import sys, numpy, scanpy as sc

sc.settings.n_jobs = -1
cells = sc.read_h5ad(sys.argv[1])
sc.pp.normalize_total(cells)
sc.pp.log1p(cells)
sc.pp.highly_variable_genes(cells, n_top_genes=2000)
sc.tl.pca(cells)
sc.pp.neighbors(cells, transformer="sklearn")  # its quickest; the default compiles first
sc.tl.umap(cells)
sc.tl.leiden(cells, flavor="igraph", n_iterations=2)
sc.tl.rank_genes_groups(cells, "leiden", method="t-test")
print(cells.uns["rank_genes_groups"]["names"][:3], cells.obsm["X_umap"])
numpy.save(sys.argv[2], cells.obs["leiden"].cat.codes)
"""

OUR_TOPICS = """
import sys, numpy, eigenlens as el

topics = el.cluster(sys.argv[1])
print(topics.names)
numpy.save(sys.argv[2], numpy.ravel(topics.labels))
"""

# Rows that HDBSCAN calls noise take their nearest neighbour's topic, which raises its agreement.
UMAP_HDBSCAN = """
import sys, numpy, polars
from hdbscan import HDBSCAN
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.neighbors import KNeighborsClassifier
from umap import UMAP

table = polars.read_parquet(sys.argv[1])
reducer = UMAP(n_components=5, min_dist=0.0, metric="cosine")
reduced = reducer.fit_transform(table["vector"].to_numpy())
topics = HDBSCAN(min_cluster_size=10).fit_predict(reduced)
topics = KNeighborsClassifier(1).fit(reduced[topics >= 0], topics[topics >= 0]).predict(reduced)
words = CountVectorizer(stop_words="english")
documents = [" ".join(table["text"].filter(topics == each)) for each in set(topics)]
counts = words.fit_transform(documents).toarray()
weights = counts * numpy.log1p(counts.sum(axis=1).mean() / counts.sum(axis=0))
print(words.get_feature_names_out()[numpy.argsort(-weights)[:, :3]])
numpy.save(sys.argv[2], topics)
"""


def cell_types():
    shares = 0.75 ** np.arange(TYPES)
    return np.random.default_rng(0).choice(TYPES, CELLS, p=shares / shares.sum())


def write_cells(path):
    """Overdispersed counts at unequal depths, of types in lineages that also vary within."""
    import anndata
    import scipy.sparse

    random, types = np.random.default_rng(1), cell_types()

    def programmes(count, share, strength):
        chosen = random.random((count, GENES)) < share
        return (strength * chosen * random.standard_normal((count, GENES))).astype(np.float32)

    means = random.normal(0, 1.8, GENES).astype(np.float32) + programmes(TYPES, 0.03, 1.0)
    means += programmes(LINEAGES, 0.08, 1.2)[np.arange(TYPES) % LINEAGES]
    states, blocks = programmes(6, 0.04, 0.3), []
    for block in np.array_split(types, 40):
        rates = np.exp(means[block] + random.standard_normal((len(block), 6)) @ states)
        rates *= random.lognormal(7.8, 0.4, (len(block), 1)) / rates.sum(axis=1, keepdims=True)
        counts = random.poisson(rates * random.gamma(3, 1 / 3, rates.shape))
        blocks.append(scipy.sparse.csr_matrix(counts.astype(np.float32)))
    cells = anndata.AnnData(scipy.sparse.vstack(blocks, "csr"))
    cells.obs_names = [f"cell{at}" for at in range(CELLS)]
    cells.var_names = [f"GENE{at}" for at in range(GENES)]
    cells.write_h5ad(path)


def contest(case, path, classes, ours, peer, theirs):
    scripts = chosen_peers({peer: theirs}, peer)
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "clusters.npy")
        for name, script in (scripts | {"eigenlens": ours}).items():
            result = measure_command("-c", script, path, saved, repeats=2)
            found = np.load(saved)
            remark = (
                f"{len(set(found))} clusters, agreement {adjusted_rand_score(classes, found):.3f}"
            )
            remark += "".join(f"  {each / result.seconds:.1f}x" for each in seconds)
            seconds.append(result.seconds)
            show(case, name, result, remark)


def cells():
    contest("cells", cached("cells.h5ad", write_cells), cell_types(), OUR_CELLS, "scanpy", SCANPY)


def topics():
    import polars as pl

    queries = np.load(test_data() / "labelled" / "banking77.npz")
    table = pl.DataFrame({"text": queries["texts"], "vector": queries["X"].astype(np.float32)})
    path = cached("banking77.parquet", table.write_parquet)
    contest("topics", path, queries["y"], OUR_TOPICS, "umap-learn+HDBSCAN", UMAP_HDBSCAN)


if __name__ == "__main__":
    run({"cells": cells, "topics": topics})
