import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.cluster import HDBSCAN
from sklearn.datasets import load_digits
from sklearn.manifold import trustworthiness
from sklearn.metrics import adjusted_rand_score, pairwise_distances
from sklearn.neighbors import kneighbors_graph
from sklearn.utils.estimator_checks import parametrize_with_checks

from eigenlens.estimators import UMAP

DIGITS, LABELS = load_digits(return_X_y=True)
FEW = DIGITS[:300]


@pytest.mark.filterwarnings("ignore:y is ignored", "ignore:UMAP took")
@parametrize_with_checks([UMAP(), UMAP(metric="precomputed", n_neighbors=5)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "setting",
    [
        {"n_neighbors": 5},
        {"metric": "cosine"},
        {"metric": "minkowski", "metric_kwds": {"p": 3}},
        {"min_dist": 0.5},
        {"spread": 2},
        {"init": "spectral"},
        {"init": FEW[:, 20:22].tolist()},
        {"n_epochs": 50},
        {"learning_rate": 0.3},
        {"repulsion_strength": 2},
        {"negative_sample_rate": 10},
        {"random_state": 1},
        {"scale": True},
    ],
    ids=lambda setting: " ".join(setting),
)
def test_each_parameter_gives_another_sound_map(setting):
    places = UMAP(**setting).fit_transform(FEW)
    assert not np.allclose(places, UMAP().fit_transform(FEW))
    assert trustworthiness(FEW, places) > 0.95


@pytest.mark.parametrize("sparse", [False, True])
def test_distances_may_be_given(sparse):
    given = kneighbors_graph(FEW, 20, mode="distance") if sparse else pairwise_distances(FEW)
    assert trustworthiness(FEW, UMAP(metric="precomputed").fit_transform(given)) > 0.97


@pytest.mark.parametrize(
    "lacking",
    [{"densmap": True}, {"output_metric": "haversine"}, {"target_weight": 0.5}, {"a": 1}],
    ids=str,
)
def test_what_it_lacks_is_refused_by_name(lacking):
    with pytest.raises((TypeError, ValueError), match=rf"\b{next(iter(lacking))}\b"):
        UMAP(**lacking).fit(FEW)


def test_labels_and_too_many_neighbours_are_warned_of():
    with pytest.warns(UserWarning, match="supervised UMAP is not offered"):
        UMAP().fit_transform(FEW, LABELS[:300])
    with pytest.warns(UserWarning, match="took 10 neighbours, not 15"):
        UMAP().fit(FEW[:10])


def test_it_serves_a_topic_model():
    """BERTopic's settings and its calls, in its order."""
    reducer = UMAP(n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine", low_memory=False)
    reduced = reducer.fit(DIGITS, y=None).transform(DIGITS)
    assert_array_equal(reduced, reducer.embedding_)
    topics = HDBSCAN(min_cluster_size=40, copy=True).fit_predict(reduced)
    assert adjusted_rand_score(LABELS, topics) > 0.8
