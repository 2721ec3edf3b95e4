import inspect
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import manifold
from sklearn.datasets import load_wine
from sklearn.manifold.tests import test_t_sne as shipped
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from eigenlens import InputError
from eigenlens.estimators import TSNE

pytestmark = pytest.mark.filterwarnings("ignore:The perplexity was lowered", "ignore:angle=0 has")

WINE, CULTIVAR = load_wine(return_X_y=True)

# Each is among the differences in docs/tsne.md.
DELIBERATE = {
    "test_accessible_kl_divergence": "verbose output is worded differently",
    "test_n_iter_without_progress": "verbose output is worded differently",
    "test_verbose": "verbose output is worded differently",
    "test_high_perplexity_precomputed_sparse_distances": "the error is worded differently",
    "test_tsne_with_mahalanobis_distance": "the error is worded differently",
    "test_init_ndarray": "its rows are all the same",
    "test_init_ndarray_precomputed": "its rows are all the same",
    "test_non_positive_computed_distances": "its rows are all the same",
    "test_tsne_pca_init_constant_data": "its rows are all the same",
    "test_pca_initialization_not_compatible_with_sparse_input": "it is compatible",
    "test_bh_match_exact": "its perplexity is lowered, and with it the number of neighbours",
    "test_tsne_perplexity_validation": "the perplexity is lowered",
    "test_pca_initialization_not_compatible_with_precomputed_kernel": "it is compatible",
    "test_tsne_with_different_distance_metrics": "the maps agree to rounding; see below",
}

globals().update(
    (name, test)
    for name, test in inspect.getmembers(shipped, inspect.isfunction)
    if name.startswith("test_") and "TSNE(" in inspect.getsource(test) and name not in DELIBERATE
)


@pytest.fixture(autouse=True)
def ours(monkeypatch):
    monkeypatch.setattr(shipped, "TSNE", TSNE)


@parametrize_with_checks([TSNE(), TSNE(metric="precomputed", init="random", perplexity=5)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_every_parameter_of_scikit_learns_is_there():
    assert TSNE().get_params().keys() == manifold.TSNE().get_params().keys() | {"scale"}


@pytest.mark.parametrize(
    "setting",
    [
        {"perplexity": 10},
        {"early_exaggeration": 4},
        {"learning_rate": 10},
        {"max_iter": 400},
        {"min_grad_norm": 1},
        {"metric": "l1"},
        {"init": "random"},
        {"random_state": 1},
        {"angle": 0.2},
    ],
    ids=str,
)
def test_each_parameter_changes_the_map(setting):
    data = np.random.default_rng(0).standard_normal((650, 4))
    assert not np.allclose(TSNE(**setting).fit_transform(data), TSNE().fit_transform(data))


@pytest.mark.parametrize(
    ("metric", "parameters"),
    [("cosine", {}), ("manhattan", {}), ("mahalanobis", {"VI": np.diag([1.0, 2, 3])})],
)
def test_a_metric_gives_the_map_of_its_distances(metric, parameters):
    data = np.random.default_rng(0).standard_normal((40, 3))
    direct = TSNE(
        metric=metric, metric_params=parameters, perplexity=12, init="random"
    ).fit_transform(data)
    given = TSNE(metric="precomputed", perplexity=12, init="random")
    assert_allclose(
        given.fit_transform(pairwise_distances(data, metric=metric, **parameters)),
        direct,
        atol=0.01,
    )


def test_stopping_rules_stop():
    stalled = TSNE(max_iter=5000, n_iter_without_progress=0).fit(WINE[:40])
    assert stalled.n_iter_ < 4999
    assert TSNE(min_grad_norm=1).fit(WINE[:40]).n_iter_ < TSNE().fit(WINE[:40]).n_iter_


def test_scale_standardises_old_rows_and_new():
    ours = TSNE(scale=True).fit(WINE[::2])
    piped = make_pipeline(StandardScaler(), TSNE()).fit(WINE[::2])
    assert_allclose(ours.transform(WINE), piped.transform(WINE), atol=1e-3)


def test_a_pickled_pipeline_classifies_new_rows():
    model = make_pipeline(TSNE(scale=True), KNeighborsClassifier()).fit(WINE[::2], CULTIVAR[::2])
    assert pickle.loads(pickle.dumps(model)).score(WINE[1::2], CULTIVAR[1::2]) > 0.9


def test_changing_the_fitted_array_changes_no_place():
    data = WINE[:50].copy()
    model = TSNE(perplexity=9).fit(data)
    data[:] = 0
    assert_array_equal(model.transform(WINE[:50]), model.embedding_)


def test_a_lowered_perplexity_is_warned_of():
    with pytest.warns(UserWarning, match="lowered from 30 to 3"):
        assert TSNE().fit(WINE[:10]).perplexity_ == 3


def test_verbose_gives_the_time_left(capsys):
    TSNE(verbose=1).fit(WINE)
    assert "s left" in capsys.readouterr().out


def test_settings_that_cannot_apply_are_refused():
    with pytest.raises(InputError, match="Precomputed"):
        TSNE(metric="precomputed", scale=True).fit(np.eye(5))
