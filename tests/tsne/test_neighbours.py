from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from eigenlens import InputError
from eigenlens.methods.neighbours import nearest_neighbours, plans
from eigenlens.parallel import using_threads

SCIPY_NAMES = {"euclidean": "euclidean", "cosine": "cosine", "manhattan": "cityblock"}


def table(kind, rows):
    random = np.random.default_rng(1)
    noise = random.standard_normal((rows, 50))
    return {
        "noise": noise,
        "line": np.sort(noise[:, :1], axis=0),
        "ties": np.round(noise[:, :5]),
        "blobs": noise[:, :8] + 6 * noise[random.integers(20, size=rows), :8],
        "far apart": noise[:, :4] + 1e4 * (np.arange(rows) % 3)[:, None],
        "one wild row": np.vstack([noise[1:, :6], np.full(6, 1e12)]),
    }[kind]


def between_others(data, rows, metric="euclidean"):
    distances = cdist(data[rows], data, metric)
    distances[np.arange(len(rows)), rows] = np.inf
    return distances


@pytest.mark.parametrize("rows", [40, 701])
@pytest.mark.parametrize("metric", list(SCIPY_NAMES))
@pytest.mark.parametrize("k", [1, 39])
def test_small_searches_are_exact(rows, metric, k):
    data = table("blobs", rows)
    true = between_others(data, np.arange(rows), SCIPY_NAMES[metric])
    found = nearest_neighbours(data, k, metric=metric)
    assert_allclose(found.distances, np.sort(true)[:, :k], rtol=1e-4)
    assert_allclose(np.take_along_axis(true, found.indices, 1), found.distances, rtol=1e-4)


@pytest.mark.parametrize("k", [3, 90, 999])
def test_ties_and_copies_lose_no_neighbour(k):
    data = np.round(table("noise", 1000)[:, :3] / 2)
    true = between_others(data, np.arange(1000))
    found = nearest_neighbours(data, k)
    assert_allclose(np.take_along_axis(true, found.indices, 1), np.sort(true)[:, :k], rtol=1e-6)
    assert (np.diff(np.sort(found.indices)) > 0).all()


@pytest.mark.parametrize("kind", ["noise", "line", "ties", "blobs", "far apart", "one wild row"])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_large_searches_keep_their_promise(kind, metric):
    data, rows = table(kind, 6000), np.arange(0, 5999, 11)
    true = between_others(data, rows, SCIPY_NAMES[metric])
    found = nearest_neighbours(data, 30, metric=metric)
    farthest = np.partition(true, 29)[:, 29:30]
    recall = (np.take_along_axis(true, found.indices[rows], 1) <= farthest * (1 + 1e-9)).mean()
    assert recall >= 0.95 or kind == "noise"  # where only the allowance below holds
    assert found.recall == pytest.approx(recall, abs=0.02)
    allowance = 0.005 * 6000 / 20_000  # were every row compared
    assert (found.distances[rows] <= farthest * (1 + allowance)).mean() >= 0.95


def test_a_costly_search_settles_for_rows_nearly_as_near_and_reports_the_plain_recall(monkeypatch):
    monkeypatch.setattr(plans, "_ALLOWANCE", 0.01 / 1500)  # as if the table were far larger
    data, rows = table("noise", 6000), np.arange(0, 5999, 11)
    true = np.sort(between_others(data, rows))[:, :30]
    found = nearest_neighbours(data, 30)
    recall = (found.distances[rows] <= true[:, -1:] * (1 + 1e-6)).mean()
    assert recall < 0.9
    assert found.recall == pytest.approx(recall, abs=0.03)
    assert (found.distances[rows] / true).mean() < 1.01


def test_a_table_with_structure_gets_no_allowance(monkeypatch):
    monkeypatch.setattr(plans, "_ALLOWANCE", 1.0)
    data = table("blobs", 6000)
    assert recall_of(nearest_neighbours(data, 30), data, np.arange(0, 6000, 11)) >= 0.95


def recall_of(found, data, rows):
    true = between_others(data, rows)
    listed = np.take_along_axis(true, found.indices[rows], 1)
    assert_allclose(found.distances[rows], listed, rtol=0.01)
    assert (np.diff(np.sort(found.indices)) > 0).all()
    return (listed <= np.sort(true)[:, found.indices.shape[1] - 1, None]).mean()


def test_links_are_followed_where_cells_do_poorly_and_alike_at_any_thread_count(monkeypatch):
    followed, search = [], plans.Links.search
    monkeypatch.setattr(
        plans.Links, "search", lambda *a, **k: followed.append(1) or search(*a, **k)
    )
    random = np.random.default_rng(0)
    topics = random.standard_normal((600, 301))  # each row is about three of them
    data = np.einsum("ij,ijk->ik", random.random((7000, 3)), topics[random.choice(600, (7000, 3))])
    data /= np.linalg.norm(data, axis=1, keepdims=True)
    with using_threads(3):
        found = nearest_neighbours(data, 10)
    recall = recall_of(found, data, np.arange(0, 7000, 23))
    assert len(followed) > 7000 / 256
    assert recall >= 0.95
    assert found.recall == pytest.approx(recall, abs=0.02)
    with using_threads(1):
        assert_array_equal(nearest_neighbours(data, 10).indices, found.indices)
    wide, rows = nearest_neighbours(data, 60, core=10), np.arange(0, 7000, 23)
    assert wide.recall == pytest.approx(recall_of(wide, data, rows), abs=0.04)  # two samples
    first = replace(wide, indices=wide.indices[:, :10], lengths=wide.lengths[:, :10])
    assert recall_of(first, data, rows) >= 0.95


@pytest.mark.parametrize("tight", [100, 1200, 5000])
def test_a_group_too_tight_for_the_codes_keeps_its_neighbours(tight):
    data = np.repeat(table("blobs", 6000), 3, axis=1)
    data[:tight] = 3 + 1e-3 * data[:tight]
    found = nearest_neighbours(data, 10)
    assert recall_of(found, data, np.arange(100)) >= 0.93
    assert recall_of(found, data, np.arange(5800, 6000)) >= 0.93


def test_a_query_too_far_out_for_the_codes_finds_its_nearest():
    data = np.repeat(table("blobs", 6000), 3, axis=1)
    queries = data[:6] * np.array([[1], [1.01], [3], [50], [1], [1]])
    found = nearest_neighbours(data, 1, queries=queries)
    assert_allclose(found.distances[:, 0], cdist(queries, data).min(axis=1), rtol=0.03)


def test_a_query_is_answered_alike_alone_and_at_any_thread_count():
    data, queries = table("ties", 6000), table("noise", 700)[:, :5]
    with using_threads(3):
        together = nearest_neighbours(data, 12, queries=queries)
    with using_threads(1):
        alone = nearest_neighbours(data, 12, queries=queries[5:6])
    assert together.checked
    assert_array_equal(together.indices[5:6], alone.indices)


@pytest.mark.parametrize("rows", [50, 700])
@pytest.mark.parametrize(("factor", "offset"), [(1e-200, 0), (1e200, 0), (1, 1e8)])
def test_units_and_offsets_change_no_neighbour(rows, factor, offset):
    data = table("blobs", rows)
    plain, moved = nearest_neighbours(data, 5), nearest_neighbours(data * factor + offset, 5)
    assert_array_equal(moved.indices, plain.indices)
    assert_allclose(moved.distances, plain.distances * factor, rtol=1e-5)


def test_a_row_of_zeros_is_at_right_angles_to_all():
    data = np.vstack([np.zeros(8), table("blobs", 30)])
    assert_allclose(nearest_neighbours(data, 30, metric="cosine").distances[0], 1, rtol=1e-6)


def test_precomputed_distances_give_the_same_neighbours():
    data = table("blobs", 200)
    read = nearest_neighbours(cdist(data, data), 9, metric="precomputed")
    assert_array_equal(read.indices, nearest_neighbours(data, 9).indices)


@pytest.mark.parametrize(
    ("data", "metric", "message"),
    [
        (np.full((5, 2), np.nan), "euclidean", "missing or infinite"),
        (-np.ones((5, 5)), "precomputed", "negative"),
        (np.ones((5, 4)), "precomputed", "4 columns where 5"),
        (np.ones((2, 2)), "euclidean", "2 rows cannot"),
        (np.ones((5, 2)), "hamming", "choose from"),
    ],
)
def test_bad_input_is_named(data, metric, message):
    with pytest.raises(InputError, match=message):
        nearest_neighbours(data, 2, metric=metric)
