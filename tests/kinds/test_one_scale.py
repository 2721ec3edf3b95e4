"""Columns that evidently share one scale are left unscaled, and no others."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

import eigenlens as el

RNG = np.random.default_rng(0)
VECTORS = RNG.normal(size=(4, 96)).repeat(40, axis=0) * 0.5 + RNG.normal(size=(160, 96))
PEAKS = np.exp(-(((np.linspace(0, 1, 80) - np.array([[0.2], [0.5], [0.8]])) / 0.15) ** 2))
ONE_SCALE = {
    "directions": normalize(VECTORS),
    "embedding": VECTORS,
    "pixels": load_digits().data[:400],
    "scores": PCA(6).fit_transform(load_wine().data),
    "spectra": RNG.random((60, 3)) @ PEAKS + 0.002 * RNG.normal(size=(60, 80)),
}
OWN_UNITS = {
    "wine": load_wine().data,
    "nuclei": load_breast_cancer().data,
    "noise": RNG.normal(size=(100, 60)),
    "ratings": np.clip(np.round(3 + RNG.normal(size=(200, 1)) + RNG.normal(size=(200, 60))), 1, 5),
    "one factor": 9 + RNG.normal(size=(100, 1)) + 0.1 * RNG.normal(size=(100, 30)),
}


def shares(values):
    return PCA(2, svd_solver="full").fit(values).explained_variance_ratio_


@pytest.mark.parametrize("kind", ONE_SCALE)
def test_columns_of_one_scale_are_left_unscaled(kind):
    result = el.pca(ONE_SCALE[kind], 2)
    assert result.dataset.kinds == {kind}
    assert result.dataset.options.scale is False
    assert_allclose(result.variance["proportion"][:2], shares(ONE_SCALE[kind]))


@pytest.mark.parametrize("name", OWN_UNITS)
def test_other_columns_are_standardised(name):
    dataset = el.pca(OWN_UNITS[name], 2).dataset
    assert not dataset.kinds
    assert dataset.options.scale is True


@pytest.mark.parametrize("way_back", [{"scale": True}, {"scale": "standard"}, {"plain": True}])
def test_the_user_has_the_last_word(way_back):
    result = el.pca(VECTORS, 2, **way_back)
    assert_allclose(result.variance["proportion"][:2], shares(VECTORS / VECTORS.std(axis=0)))


def test_named_measures_stand_beside_a_spectrum():
    spectra = pl.DataFrame(ONE_SCALE["spectra"], [f"{900 + 2 * at}nm" for at in range(80)])
    dataset = el.pca(spectra.with_columns(fat=RNG.normal(20, 9, 60)), 2).dataset
    assert (dataset.kinds, dataset.variables.extra_measures) == ({"spectra"}, ("fat",))


def test_sparse_rows_of_length_one_are_compared_by_angle():
    dataset = el.pca(normalize(sparse.random(80, 50, 0.3, random_state=0)), 2).dataset
    assert dataset.sparse
    assert dataset.metric == "cosine"


def test_the_entries_of_vectors_stay_out_of_the_opening_findings():
    random = np.random.default_rng(0)
    vectors = random.normal(size=(3, 64)).repeat(30, axis=0) + random.normal(size=(90, 64))
    texts = [f"{topic} note {n}" for topic in ("food", "sport", "music") for n in range(30)]
    analysis = el.explore({"note": texts, "v": vectors.tolist()})
    assert "components" not in [each.topic for each in analysis.findings]
