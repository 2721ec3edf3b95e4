from contextlib import contextmanager

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from sklearn.datasets import load_digits, load_wine
from sklearn.manifold import TSNE, trustworthiness
from sklearn.metrics import silhouette_score

from eigenlens import InputError, progress
from eigenlens.methods.neighbours import graph
from eigenlens.methods.neighbours.copies import find_copies
from eigenlens.methods.neighbours.scan import scan
from eigenlens.methods.tsne import fit
from eigenlens.methods.tsne.descent import Tuning
from eigenlens.methods.tsne.fit import fit_maps
from eigenlens.methods.tsne.forces import take_steps
from eigenlens.methods.tsne.place import place
from eigenlens.methods.tsne.tree import list_sources
from eigenlens.parallel import using_threads

DIGITS, DIGIT = load_digits(return_X_y=True)
BOTH_PATHS = pytest.mark.parametrize("rows", [120, 700])


def noise(rows, width=6):
    return np.random.default_rng(0).standard_normal((rows, width))


def coordinates(data, *perplexities, **settings):
    return fit_maps(data, perplexities or (30,), **settings)[0].coordinates


def test_the_map_is_as_good_as_scikit_learns():
    data = DIGITS[:620]
    theirs, [ours] = TSNE(random_state=0).fit(data), fit_maps(data)
    assert ours.kl_divergence == pytest.approx(theirs.kl_divergence_, rel=0.1)
    assert (
        trustworthiness(data, ours.coordinates) > trustworthiness(data, theirs.embedding_) - 0.002
    )


def test_a_small_map_keeps_large_distances_as_well_as_scikit_learns():
    data = DIGITS[:600]
    ours, theirs = (
        spearmanr(pdist(data), pdist(places))[0]
        for places in (coordinates(data), TSNE(random_state=0).fit_transform(data))
    )
    assert ours > theirs - 0.02


def test_a_small_map_at_a_low_perplexity_opens_out_as_far_as_scikit_learns():
    [ours], theirs = fit_maps(DIGITS[:600], [5]), TSNE(perplexity=5, random_state=0)
    assert ours.kl_divergence < theirs.fit(DIGITS[:600]).kl_divergence_


def test_wine_converges_in_three_dimensions_at_a_low_perplexity():
    data, cultivar = load_wine(return_X_y=True)
    data = (data - data.mean(axis=0)) / data.std(axis=0)
    assert silhouette_score(coordinates(data, 5, n_components=3), cultivar) > 0.48


@pytest.mark.parametrize("perplexity", [1, 2, 5, 150])
def test_the_descent_is_stable_at_any_perplexity(perplexity):
    [ours] = fit_maps(DIGITS[:700], [perplexity])
    [gentle] = fit_maps(DIGITS[:700], [perplexity], tuning=Tuning(rate=350, length=1000))
    assert ours.kl_divergence < gentle.kl_divergence * 1.1 + 0.02


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "precomputed"])
@BOTH_PATHS
def test_every_metric_keeps_its_neighbours(metric, rows):
    distances = cdist(DIGITS[:rows], DIGITS[:rows], "cosine" if metric == "cosine" else "cityblock")
    data = distances if metric == "precomputed" else DIGITS[:rows]
    found = coordinates(data, 10, metric=metric)
    assert trustworthiness(distances, found, metric="precomputed") > 0.98


@BOTH_PATHS
def test_a_table_without_groups_survives_long_exaggeration(rows):
    data = noise(rows, 30)
    [usual], [long] = fit_maps(data), fit_maps(data, tuning=Tuning(length=1500))
    assert long.kl_divergence < usual.kl_divergence * 1.03
    assert trustworthiness(data, long.coordinates) > 0.7


@pytest.mark.parametrize("dimensions", [2, 3])
def test_the_thread_count_changes_nothing(dimensions):
    maps = []
    for threads in (1, 3):
        with using_threads(threads):
            maps += fit_maps(noise(5100), [8], n_components=dimensions, tuning=Tuning(length=60))
    assert_array_equal(maps[0].coordinates, maps[1].coordinates)
    assert maps[0].kl_divergence == maps[1].kl_divergence
    assert "approximate" in maps[0].notes[0].text


@pytest.mark.parametrize("rows", [40, 700])
def test_copies_share_one_place(rows):
    [fitted] = fit_maps(np.tile(DIGITS[:rows], (5, 1)))
    assert_array_equal(fitted.coordinates, np.tile(fitted.coordinates[:rows], (5, 1)))
    assert len(np.unique(fitted.coordinates, axis=0)) == rows
    assert f"show as {rows} points" in fitted.notes[0].text


def test_copies_are_found_exactly():
    data = np.random.default_rng(0).choice([-2.0, -0.0, 0.0, 2.0], (3000, 7))
    copies = find_copies(data)
    assert len(copies.distinct) == len(np.unique(data + 0.0, axis=0))
    assert_array_equal(data[copies.distinct][copies.inverse], data)


def test_rows_with_many_copies_still_lie_beside_their_like():
    steps = np.arange(12.0)[:, None]
    found = coordinates(np.repeat(steps, 200, axis=0), start="random")[::200]
    assert spearmanr(pdist(steps), pdist(found))[0] > 0.7


def test_one_row_repeated_very_often_does_not_upset_the_rest():
    data = np.vstack([DIGITS[:700], np.tile(DIGITS[0], (500, 1))])
    [tree], [exact] = fit_maps(data), fit_maps(data, tuning=Tuning(exact=True, length=150))
    assert tree.kl_divergence == pytest.approx(exact.kl_divergence, rel=0.05)


@pytest.mark.parametrize("rows", [2, 3, 4, 10])
@pytest.mark.parametrize("width", [1, 5])
def test_tiny_tables_get_a_lower_perplexity_and_are_told(rows, width):
    [fitted] = fit_maps(noise(rows, width), n_components=3)
    assert fitted.perplexity == (3 if rows == 10 else 1)
    assert "lowered from 30" in fitted.notes[0].text
    assert pdist(fitted.coordinates).min() > 0


def test_a_sweep_searches_once_and_gives_the_maps_of_separate_runs(monkeypatch):
    data, searches, search = noise(700), [], graph.nearest_neighbours
    alone = coordinates(data, 5)
    monkeypatch.setattr(
        graph, "nearest_neighbours", lambda *a, **k: searches.append(1) or search(*a, **k)
    )
    maps = fit_maps(data, [5, 20])
    assert len(searches) == 1
    assert_array_equal(maps[0].coordinates, alone)


def test_several_scales_keep_near_and_far_structure():
    data = noise(700, 4)
    both = coordinates(data, 5, 200, multiscale=True)
    near, far = coordinates(data, 5), coordinates(data, 200)
    assert trustworthiness(data, both) > trustworthiness(data, far)
    assert spearmanr(pdist(data), pdist(both))[0] > spearmanr(pdist(data), pdist(near))[0]


def test_exaggeration_tightens_the_groups():
    plain, tight = (coordinates(DIGITS[:700], exaggeration=each) for each in (1, 3))
    assert silhouette_score(tight, DIGIT[:700]) > silhouette_score(plain, DIGIT[:700])


def test_a_given_start_sets_the_layout_whatever_its_units():
    data = noise(120, 2) * [3, 1]
    found = coordinates(data, start=-1e6 * data[:, ::-1])
    assert np.corrcoef(found[:, 1], data[:, 0])[0, 1] < -0.9


def test_progress_adds_up_to_its_total():
    shares = {}

    class Recorder(progress.Watcher):
        @contextmanager
        def task(self, title, total):
            amounts = []
            yield amounts.append
            shares[title] = sum(amounts) / total

    with progress.watched_by(Recorder()):
        fit_maps(noise(700), [5, 10])
    assert shares == pytest.approx({"Finding neighbours": 1, "Drawing the t-SNE map": 1})


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        (np.ones((50, 3)), {}, "Every row is the same"),
        (noise(9), {"perplexities": [0]}, "at least 1"),
        (noise(9), {"perplexities": [np.nan]}, "at least 1"),
        (noise(9), {"n_components": 4}, "1, 2 or 3 dimensions"),
        (noise(9), {"n_components": 2.5}, "1, 2 or 3 dimensions"),
        (noise(9), {"exaggeration": 0}, "between"),
        (noise(9), {"start": "spectral"}, "'pca', 'random' or an array"),
        (noise(9), {"start": noise(8, 2)}, "shape"),
        (noise(60_000, 1), {"perplexities": [10_000]}, "Lower it"),
        (noise(10_001, 1), {"tuning": Tuning(exact=True)}, "at most 10,000 rows"),
    ],
)
def test_bad_input_is_named(data, settings, message):
    with pytest.raises(InputError, match=message):
        fit_maps(data, **settings)


@pytest.mark.parametrize("rows", [400, 1200])
def test_new_rows_land_among_their_kind_each_on_its_own(rows):
    data, new = DIGITS[:rows], DIGITS[1200:]
    [fitted] = fit_maps(data)
    placed = place(new, data, fitted)
    on_map, in_data = cdist(placed, fitted.coordinates), cdist(new, data)
    assert (DIGIT[on_map.argmin(axis=1)] == DIGIT[in_data.argmin(axis=1)]).mean() > 0.92
    assert_allclose(place(new[7:8], data, fitted), placed[7:8], rtol=1e-6)
    assert_array_equal(place(data, data, fitted), fitted.coordinates)


def test_new_rows_are_placed_from_precomputed_distances():
    data, new = np.repeat(noise(60), 2, axis=0), noise(70)[60:]
    [fitted], [plain] = fit_maps(cdist(data, data), metric="precomputed"), fit_maps(data)
    plain = fit.Map(**vars(plain) | {"coordinates": fitted.coordinates})
    assert_allclose(place(cdist(new, data), None, fitted), place(new, data, plain), atol=1e-3)


def test_the_loops_compiled_for_a_small_map_serve_a_large_one():
    kernels = scan, take_steps, list_sources
    fit.fit_maps(noise(700), tuning=Tuning(length=5))
    compiled = [len(each.signatures) for each in kernels]
    fit.fit_maps(noise(6000), tuning=Tuning(length=5))
    assert [len(each.signatures) for each in kernels] == compiled
