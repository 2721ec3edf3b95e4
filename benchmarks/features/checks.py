"""What a result works out when asked, beside a peer that does the same or the plain fit."""

import numpy as np

from benchmarks.features.functions import ours
from benchmarks.features.peers import run_method
from benchmarks.features.sweep import heading, row, timed
from benchmarks.features.tables import table_of

THREE = {"n_components": 3}
_MOST_ROBUST_CELLS = 200_000  # beyond it the peer takes minutes

# Each is a function, its options and what is then read from the result.
CHECKS = {
    "Filling empty cells": ("pca", THREE, "scores"),
    "`robust`": ("pca", {**THREE, "robust": True}, "scores"),
    "`mixed`": ("pca", {**THREE, "mixed": True}, "scores"),
    **{
        f"`pca.{name}`": ("pca", THREE, name)
        for name in ("vif", "findings", "rules", "loading_intervals", "outliers", "kmo", "eta2")
    },
    "`pca.target`": ("pca", {**THREE, "target": "kind"}, "target"),
    "Choosing the number of components": ("pca", {}, "scores"),
    "Choosing the number of clusters": ("cluster", {}, "findings"),
    "`kernel_pca.findings`": ("kernel_pca", THREE, "findings"),
    "`cluster.markers`": ("cluster", {"n_clusters": 3}, "markers"),
    "`tsne.quality`": ("tsne", {}, "quality"),
}


def _table(title, shape):
    table = table_of(shape, "pandas")
    if title == "Filling empty cells":
        table.loc[table["m1"] < table["m1"].quantile(0.1), ["m2", "m3"]] = np.nan
    return table


def check(title, shape):
    import eigenlens

    table, (method, options, member) = _table(title, shape), CHECKS[title]
    return lambda: getattr(getattr(eigenlens, method)(table, **options), member)


def imputed(table):
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.impute import IterativeImputer

    imputer = IterativeImputer(skip_complete=True)
    return lambda: run_method("pca", imputer.fit_transform(table.iloc[:, :-1]))


def robust(table):
    from sklearn.covariance import MinCovDet

    values = table.iloc[:, :-1]
    return (lambda: MinCovDet().fit(values)) if values.size <= _MOST_ROBUST_CELLS else None


def mixed(table):
    from prince import FAMD

    return lambda: FAMD(n_components=3).fit_transform(table)


def inflation(table):
    from statsmodels.stats.outliers_influence import variance_inflation_factor

    values = table.iloc[:, :-1].assign(constant=1.0).to_numpy()
    return lambda: [variance_inflation_factor(values, at) for at in range(values.shape[1] - 1)]


PEERS = {
    "Filling empty cells": ("`IterativeImputer`", imputed),
    "`robust`": ("`MinCovDet`", robust),
    "`mixed`": ("prince", mixed),
    "`pca.vif`": ("statsmodels", inflation),
}


def peer(title, shape):
    return PEERS[title][1](_table(title, shape))


def checks():
    heading("Peer, or floor")
    for title, (method, _, _) in CHECKS.items():
        own = timed(check, title)
        if title in PEERS:
            row(title, own, PEERS[title][0], timed(peer, title))
        else:
            row(title, own, f"Our plain `{method}`", timed(ours, method, "pandas"), is_peer=False)
