import json

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from cluster_tables import elongated, standardised
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import adjusted_rand_score

import eigenlens as el
from eigenlens.errors import InputError, on_command_line
from eigenlens.table.read import read_table


@pytest.fixture(scope="module")
def wine():
    bunch = load_wine(as_frame=True)
    frame = bunch.data.assign(cultivar=np.take(["a", "b", "c"], bunch.target))
    return frame.set_axis(frame.index + 1000)


@pytest.fixture
def blobs():
    return np.random.default_rng(0).normal(size=(120, 3)) + np.repeat(9 * np.eye(3), 40, axis=0)


def said(result):
    return " ".join(map(str, [*result.findings, *result.notes]))


def test_wine_has_the_three_clusters_of_k_means(wine):
    result = el.cluster(wine, method="kmeans")
    theirs = KMeans(3, n_init=20, random_state=0).fit(standardised(wine.iloc[:, :13].to_numpy()))
    assert (result.n_clusters, result.sizes) == (3, [65, 62, 51])
    assert adjusted_rand_score(result.labels, theirs.labels_) == 1
    assert result.clusters["stability"].min() > 0.9
    assert result.assignments.index.equals(wine.index)
    assert "closely follow cultivar" in said(result)
    assert "Cluster 2 (62 rows, 35%) is on average high in proline (1,100 against 558" in said(
        result
    )


def test_profiles_are_of_observed_cells_in_the_tables_own_direction(wine):
    holed = wine.iloc[:, :13].mask(np.random.default_rng(0).random((178, 13)) < 0.1)
    result = el.cluster(holed, 3, negate="proline")
    means = holed.groupby(result.labels).mean()
    assert_allclose(result.centers, means.T)
    assert_allclose(result.profiles, ((means - holed.mean()) / holed.std()).T)


def test_noise_is_one_cluster_with_segments_on_offer():
    noise = np.random.default_rng(0).normal(size=(400, 5))
    result = el.cluster(noise)
    summary = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert (summary["n_clusters"], summary["sizes"]) == (1, [400])
    assert str(result.findings[0]).startswith("No evidence of clusters")
    assert "They overlap" in said(result)
    written = result.to_frame()
    assert set(written["cluster"]) == {1}
    assert written["segment"].n_unique() == len(summary["segments"]) > 1
    assert_array_equal(result.transform(noise)["segment"], result.segments)
    assert "overlapping segments" in said(el.cluster(noise, 4))


def test_segments_of_one_cloud_are_not_spent_on_a_wild_row():
    noise = np.random.default_rng(0).normal(size=(200, 4))
    noise[0] = 50
    result = el.cluster(noise)
    assert result.n_clusters == 1
    assert min(result._evidence.split.sizes) > 10


def test_iris_has_two_that_are_apart_and_a_finer_split():
    result = el.cluster(load_iris().data)
    assert result.sizes == [100, 50]
    assert "To see another, use level=2" in said(result)
    assert "Only cluster 2 is clearly apart" in said(el.cluster(load_iris().data, 3))


@pytest.mark.parametrize("n_clusters", ["auto", 2])
def test_a_split_that_mirrors_a_binary_column_is_named(n_clusters):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"age": random.normal(size=400), "smoker": np.arange(400) % 2})
    result = el.cluster(frame, n_clusters, columns=["age", "smoker"])
    assert result._evidence.supported == 1
    assert f"{'only ' * (n_clusters == 2)}mirrors the binary column smoker" in said(result)


def test_a_binary_column_that_the_split_ignores_is_not_named(blobs):
    assert "mirrors" not in said(el.cluster(np.column_stack([blobs, np.arange(120) % 20 == 0])))


def test_long_clusters_are_kept_whole_and_new_rows_follow():
    table, count = elongated(np.random.default_rng(3))
    result = el.cluster(table)
    assert adjusted_rand_score(result.labels, np.arange(len(table)) * count // len(table)) > 0.95
    assert_array_equal(result.transform(table[::7])["cluster"], result.labels[::7])


def test_blobs_along_one_column_are_found_by_that_column():
    table = np.random.default_rng(0).normal(size=(250, 3))
    table[:, 1] += 10 * (np.arange(250) % 5)
    result = el.cluster(table)
    assert adjusted_rand_score(result.labels, np.arange(250) % 5) == 1
    assert result.clusters["apart"].all()
    assert "That is in x2; the other columns blur them" in said(result)


def test_a_wild_row_takes_no_cluster(blobs):
    result = el.cluster(np.vstack([blobs, [[1e6, 1e6, 1e6]]]))
    assert result.sizes == [41, 40, 40]
    assert "1 isolated row" in said(result)


def test_a_large_table_is_sampled_says_so_and_ignores_the_thread_count():
    table = np.random.default_rng(0).normal(size=(15_000, 3)) + np.tile(9 * np.eye(3), (5000, 1))
    one, three = (el.cluster(table, threads=threads) for threads in (1, 3))
    assert one.sizes == [5000] * 3
    assert one.to_dict() == three.to_dict()
    assert "All 15,000 rows were assigned" in said(one)


def test_wide_sparse_rows_are_reduced_first():
    topics = np.repeat(np.eye(3), 400, axis=1)[np.arange(90) % 3]
    counts = np.random.default_rng(0).poisson(0.02 + 0.5 * topics).astype(float)
    result = el.cluster(scipy.sparse.csr_array(counts))
    assert adjusted_rand_score(result.labels, np.arange(90) % 3) == 1
    assert "first reduced to" in said(result)
    assert_array_equal(result.transform(counts)["cluster"], result.labels)


def test_a_saved_model_assigns_by_name_and_flags_far_rows(wine, tmp_path):
    result = el.cluster(wine)
    result.save(tmp_path / "model.zip")
    model = el.load(tmp_path / "model.zip")
    assert_array_equal(model.transform(wine.iloc[:, ::-1])["cluster"], result.labels)
    new = wine.head(3).assign(alcohol=[13, 40, 13])
    flags = model.flag(model.preprocessor.read(read_table(new)))
    assert flags["unusual"].tolist() == [False, True, False]


@pytest.mark.parametrize("rows", [3, 4, 7, 12])
def test_a_tiny_table_is_called_too_small(rows):
    result = el.cluster(np.random.default_rng(rows).normal(size=(rows, 3)))
    assert result.n_clusters == 1
    assert "too few to show any" in said(result)


def test_more_clusters_than_distinct_rows_is_said():
    result = el.cluster(np.repeat(np.random.default_rng(0).normal(size=(3, 4)), 30, axis=0), 5)
    assert result.sizes == [30, 30, 30]
    assert "only 3 of the 5 clusters" in said(result)


def test_one_cluster_on_request_still_reports_the_evidence(blobs):
    result = el.cluster(blobs, 1)
    assert result.sizes == [120]
    assert "The evidence supports 3 clusters" in said(result)


@pytest.mark.parametrize("n_clusters", [0, -1, 2.5, "three", True, None, 121, 201])
def test_an_impossible_count_is_refused(blobs, n_clusters):
    with pytest.raises(InputError, match="n_clusters="):
        el.cluster(blobs, n_clusters)


def test_the_villanova_shots_are_one_cloud(reference):
    shots = reference("villanova")
    assert el.cluster(shots.path, exclude="shot_outcome_numeric").n_clusters == 1
    asked = el.cluster(shots.path, 3, exclude="shot_outcome_numeric")
    assert asked.sizes == sorted(shots["kmeans"]["size"], reverse=True)


@pytest.mark.parametrize("seed", [3, 5])
def test_filled_cells_do_not_make_clusters(seed):
    random = np.random.default_rng(seed)
    random.normal(size=4500)
    cloud = random.random((1500, 2)) ** 2
    cloud[random.random(cloud.shape) < 0.45] = np.nan
    assert el.cluster(cloud).n_clusters == 1


def test_with_a_number_given_the_evidence_waits_until_it_is_read(wine):
    result = el.cluster(wine, 3)
    labels = result.labels
    assert result.to_frame()["cluster"].tolist() == labels.tolist()
    assert_array_equal(result.transform(wine)["cluster"], labels)
    assert "hierarchy" not in vars(result._evidence.search)
    assert result.to_dict()["supported_clusters"] == 3


def test_clusters_are_found_through_empty_cells(wine):
    gaps = np.random.default_rng(0).random((178, 13)) < 0.15
    assert el.cluster(wine.iloc[:, :13].mask(gaps)).n_clusters == 3


def test_one_far_row_is_not_called_an_overlapping_segment():
    rows = np.random.default_rng(0).normal(size=(10, 3))
    rows[6] += 30
    text = said(el.cluster(rows))
    assert "only sets row 7 apart" in text
    assert "overlap" not in text


@pytest.mark.parametrize("method", [el.cluster, el.tsne, el.explore])
def test_an_unscaled_column_that_decides_the_result_is_named_once(wine, method):
    texts = [each.text for each in method(wine, scale=False).all_findings]
    assert sum(text.startswith("Unscaled, proline holds 99.8%") for text in texts) == 1


@pytest.mark.parametrize("method", [el.cluster, el.tsne])
@pytest.mark.parametrize(
    "options",
    [{"target": "hue"}, {"supplementary_rows": "hue > 1"}, {"impute_rank": 2, "missing": "mean"}],
)
def test_an_option_that_would_do_nothing_is_refused(wine, method, options):
    with pytest.raises(InputError, match=next(iter(options))):
        method(wine, **options)


def test_the_number_of_clusters_is_spelt_as_explore_takes_it(wine):
    token = on_command_line.set(True)
    try:
        with pytest.raises(InputError, match="--clusters 0"):
            el.explore(wine, n_clusters=0)
    finally:
        on_command_line.reset(token)


def test_the_whole_table_comes_back_with_the_callers_index(wine):
    frame = wine.assign(cluster="old").set_axis(wine.index // 2)
    whole = el.cluster(frame, where="alcohol > 12").to_frame()
    pd.testing.assert_frame_equal(whole.iloc[:, : frame.shape[1]], frame)
    assert whole["cluster_2"].notna().equals(frame["alcohol"].gt(12))
