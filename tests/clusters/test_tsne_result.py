import json

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from cluster_tables import standardised
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness
from sklearn.metrics import silhouette_score

import eigenlens as el
from eigenlens.analyses.maps import findings
from eigenlens.analyses.maps.evidence import TSNE_KIND
from eigenlens.checks.map_quality import MapQuality
from eigenlens.errors import InputError
from eigenlens.table.read import read_table


@pytest.fixture(scope="module")
def wine():
    frame = load_wine(as_frame=True).data
    return frame.set_axis(frame.index + 1000)


@pytest.fixture(scope="module")
def distances():
    rows = np.random.default_rng(0).normal(size=(60, 3)) + np.repeat(9 * np.eye(3), 20, axis=0)
    names = [f"site {number}" for number in range(60)]
    return pd.DataFrame(cdist(rows, rows), index=names, columns=names)


def said(result):
    return " ".join(map(str, [*result.findings, *result.notes]))


def test_a_map_is_judged_in_the_standardised_columns_beside_pca(wine):
    result, rows = el.tsne(wine), standardised(wine.to_numpy())
    assert list(result.coordinates) == ["TSNE1", "TSNE2"]
    assert result.coordinates.index.equals(wine.index)
    ours, pca = result.quality.iloc[0], result.pca_quality
    assert_allclose(
        ours["trustworthiness"], trustworthiness(rows, result.coordinates, n_neighbors=10)
    )
    scores = PCA(2).fit_transform(rows)
    assert_allclose(pca.trustworthiness, trustworthiness(rows, scores, n_neighbors=10))
    assert result.judge(scores).neighbours_kept == pca.neighbours_kept
    assert_allclose(result.row_quality["neighbours_kept"].mean(), ours["neighbours_kept"])
    assert f"against {pca.neighbours_kept:.0%} for a 2-D PCA plot" in said(result)


def test_several_perplexities_keep_the_names_asked_for(wine):
    result = el.tsne(wine, 3, [5, 70, 80, 5])
    assert list(result.coordinates)[::3] == ["TSNE1_p5", "TSNE1_p70", "TSNE1_p80"]
    maps = json.loads(json.dumps(result.to_dict(), allow_nan=False))["maps"]
    assert [each["perplexity"] for each in maps] == [5, 59, 59]
    assert all(each["kl_divergence"] > 0 and 0.5 < each["neighbours_kept"] < 1 for each in maps)
    assert "Perplexities 5 and 59 keep" in said(result)


def test_several_scales_make_one_map(wine):
    assert list(el.tsne(wine, perplexity=[5, 30], multiscale=True).coordinates) == [
        "TSNE1",
        "TSNE2",
    ]


def test_a_saved_map_places_by_name_and_flags_far_rows(wine, tmp_path):
    result = el.tsne(wine, perplexity=[10, 30])
    result.save(tmp_path / "map.zip")
    model = el.load(tmp_path / "map.zip")
    assert_allclose(model.transform(wine.iloc[:, ::-1]), result.coordinates)
    new = wine.head(3).assign(alcohol=[14, 40, 13])
    flags = model.flag(model.preprocessor.read(read_table(new)))
    assert flags["unusual"].tolist() == [False, True, False]


def test_precomputed_distances_are_used_as_they_are(distances):
    result = el.tsne(distances, perplexity=10, metric="precomputed")
    expected = trustworthiness(distances, result.coordinates, n_neighbors=10, metric="precomputed")
    assert_allclose(result._evidence.qualities[0].trustworthiness, expected)
    assert expected > 0.95
    assert result.pca_quality is None
    assert_allclose(result.transform(distances.iloc[:5, ::-1]), result.coordinates[:5])


def test_a_row_that_is_left_out_takes_its_distances_with_it(distances):
    kept = distances.index[distances["site 0"] < 13]
    chosen = el.tsne(distances, perplexity=5, metric="precomputed", where='"site 0" < 13')
    alone = el.tsne(distances.loc[kept, kept], perplexity=5, metric="precomputed")
    assert 20 < len(kept) < 60
    assert_array_equal(chosen.coordinates, alone.coordinates)


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda square: square[:, :7], {}, "60 rows and 7 columns"),
        (lambda square: np.exp(-square), {}, "diagonal"),
        (lambda square: np.roll(square, 1, axis=1), {}, "diagonal"),
        (lambda square: -square, {}, "negative"),
        (lambda square: np.where(square > 15, np.nan, square), {}, "empty"),
        (scipy.sparse.csr_array, {}, "cannot be sparse"),
        (np.array, {"log": "x1"}, "log="),
    ],
)
def test_what_is_not_a_table_of_distances_is_refused(distances, spoil, options, message):
    with pytest.raises(InputError, match=message):
        el.tsne(spoil(distances.to_numpy()), metric="precomputed", **options)


@pytest.mark.parametrize("kind", [np.asarray, scipy.sparse.csr_array])
def test_wide_rows_are_reduced_and_new_rows_with_them(kind):
    topics = np.repeat(np.eye(3), 60, axis=1)[np.arange(120) % 3]
    counts = np.random.default_rng(0).poisson(0.05 + topics).astype(float)
    result = el.tsne(kind(counts[:90]), perplexity=10)
    assert "180 columns were first reduced to 50 principal components" in said(result)
    places = np.vstack([result.coordinates, result.transform(kind(counts[90:]))])
    assert silhouette_score(places, np.arange(120) % 3) > 0.6


@pytest.mark.parametrize("width", [6, 150])
def test_unscaled_cosine_sees_direction_and_not_length(width):
    random = np.random.default_rng(0)
    directions = random.random((3, width))[np.arange(90) % 3] + 0.01 * random.random((90, width))
    rows = directions * np.exp(2 * random.normal(size=(90, 1)))
    result = el.tsne(rows, perplexity=10, metric="cosine", scale=False)
    assert silhouette_score(result.coordinates, np.arange(90) % 3) > 0.7


def test_manhattan_distances_are_never_taken_after_a_turn():
    rows = np.random.default_rng(0).normal(size=(50, 120))
    result = el.tsne(rows, perplexity=10, metric="manhattan")
    expected = trustworthiness(
        standardised(rows), result.coordinates, n_neighbors=10, metric="manhattan"
    )
    assert_allclose(result._evidence.qualities[0].trustworthiness, expected)


@pytest.mark.parametrize(
    "options",
    [
        {"perplexity": "a"},
        {"perplexity": []},
        {"perplexity": -1},
        {"perplexity": float("nan")},
        {"n_components": 0},
        {"metric": "taxi"},
        {"start": np.zeros((5, 2))},
        {"start": None},
    ],
)
def test_an_impossible_setting_is_refused(wine, options):
    with pytest.raises(InputError):
        el.tsne(wine, **options)


def quality(kept, correlation, trust=0.99):
    return MapQuality(kept, np.full(5, kept), trust, correlation, 10)


@pytest.mark.parametrize(
    ("maps", "pca", "expected"),
    [
        ({30: quality(0.6, 0.4)}, quality(0.3, 0.9), "Use the PCA plot to judge how far apart"),
        ({30: quality(0.9, 0.9)}, quality(1.0, 1.0), "PCA serves at least as well"),
        ({30: quality(0.73, 0.9)}, quality(0.7, 1.0), "PCA serves nearly as well"),
        ({30: quality(0.2, 0.2, trust=0.7)}, None, "read little into it"),
        ({5: quality(0.7, 0.4), 40: quality(0.6, 0.8)}, None, "Use 5 for close neighbours and 40"),
        ({5: quality(0.5, 0.4), 40: quality(0.6, 0.8)}, None, "Perplexity 40 is best"),
        ({5: quality(0.6, 0.8), 40: quality(0.61, 0.8)}, None, "makes little difference"),
    ],
)
def test_the_advice_follows_the_figures(maps, pca, expected):
    first = next(iter(maps.values()))
    found = [
        findings.neighbours_finding("The map", first, pca, 2),
        findings.distances_finding("t-SNE", first, pca, None),
        findings.sizes_finding(TSNE_KIND, maps),
    ]
    assert expected in " ".join(map(str, found))
