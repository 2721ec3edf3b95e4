"""scikit-learn's objective checks the exact forces, and those check the compiled ones."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.manifold._t_sne import _joint_probabilities, _kl_divergence

from eigenlens.methods.neighbours import nearest_neighbours
from eigenlens.methods.tsne import tree
from eigenlens.methods.tsne.affinities import gaussian_shares
from eigenlens.methods.tsne.exact import ExactLayout, joint_affinities
from eigenlens.methods.tsne.fast import TreeLayout
from eigenlens.methods.tsne.graph import lay_out, strong_shares
from eigenlens.parallel import using_threads

STILL = np.zeros((1, 3), np.float32)


def forces(layout):
    layout.advance(STILL)
    return [layout.in_given_order(each) for each in layout.forces()]


def error(found, true):
    return np.linalg.norm(found - true) / np.linalg.norm(true)


def both_layouts(dimensions, spread, tolerance, heaviest=1):
    random = np.random.default_rng(0)
    data = random.standard_normal((803, 5)) + 4 * random.integers(3, size=(803, 1))
    counts = np.where(np.arange(803) % 50, 1, heaviest).astype(np.float32)
    neighbours, places = nearest_neighbours(data, 30), spread * data[:, :dimensions]
    graph = lay_out(strong_shares(neighbours, 30, (10,), counts, least=0), counts)
    return (
        ExactLayout(places, joint_affinities(neighbours, 30, (10,), counts), counts),
        TreeLayout(places, graph, counts, tolerance),
    )


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("most_copies", [1, 3])
def test_exact_forces_are_scikit_learns_gradient_on_the_repeated_rows(dimensions, most_copies):
    random = np.random.default_rng(0)
    data, places = random.standard_normal((12, 4)), random.standard_normal((12, dimensions))
    counts = random.integers(1, most_copies + 1, 12)
    every, rows = np.repeat(np.arange(12), counts), counts.sum()
    p = _joint_probabilities(cdist(data[every], data[every], "sqeuclidean"), 9, 0)
    divergence, gradient = _kl_divergence(places[every].ravel(), p, 1, rows, dimensions)

    counts = counts.astype(np.float32)
    affinities = joint_affinities(nearest_neighbours(data, 11), 11, (9,), counts)
    layout = ExactLayout(places, affinities, counts)
    pull, push = forces(layout)
    assert error(4 * (pull - push)[every].ravel() / rows, gradient) < 0.005
    assert layout.divergence() == pytest.approx(divergence, abs=0.002)


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("spread", [0.001, 0.3, 10])
@pytest.mark.parametrize("heaviest", [1, 500])
@pytest.mark.parametrize(("tolerance", "allowed"), [(0, 0.001), (0.28, 0.03)])
def test_compiled_forces_are_the_exact_ones(dimensions, spread, heaviest, tolerance, allowed):
    exact, tree = both_layouts(dimensions, spread, tolerance, heaviest)
    (true_pull, true_push), (pull, push) = forces(exact), forces(tree)
    assert error(pull, true_pull) < 0.001
    assert error(push, true_push) < allowed
    assert tree.divergence() == pytest.approx(exact.divergence(), abs=allowed)


def test_both_layouts_take_the_same_steps():
    steps = np.tile(np.float32([2, 0.3, 0.8]), (6, 1))
    ends = []
    for layout in both_layouts(2, spread=1, tolerance=0):
        start, taken = layout.in_given_order(layout.points).copy(), 0
        while taken < len(steps):
            taken += layout.advance(steps[taken:])
        ends.append(layout.in_given_order(layout.points) - start)
    assert error(ends[1], ends[0]) < 0.002


def test_a_tree_that_comes_apart_cuts_its_stretch_short():
    _, tree = both_layouts(2, spread=0.3, tolerance=0.28)
    assert tree.advance(np.tile(STILL, (20, 1))) == 20
    assert tree.advance(np.tile(np.float32([0, 5, 0.9]), (20, 1))) < 10


@pytest.mark.parametrize("power", [0.01, 1, 12])
@pytest.mark.parametrize("perplexity", [1.5, 30, 85])
def test_shares_have_the_perplexity_asked_for(power, perplexity):
    squares = np.sort(np.random.default_rng(0).random((200, 90), np.float32) + 0.1) ** power
    shares = gaussian_shares(squares, perplexity)
    assert_allclose(shares.sum(axis=1), 1, rtol=1e-5)
    assert_allclose(np.exp(-(shares * np.log(shares)).sum(axis=1)), perplexity, rtol=0.002)


def test_more_tied_neighbours_than_the_perplexity_share_alike():
    shares = gaussian_shares(np.float32([[1] * 8 + [2] * 2, [3] * 10]), 3)
    assert_allclose(shares, [[1 / 8] * 8 + [0] * 2, [0.1] * 10], atol=1e-6)


def test_a_few_weak_shares_stand_for_the_others_and_each_row_gives_one_unit():
    data = np.random.default_rng(0).standard_normal((400, 10))
    neighbours = nearest_neighbours(data, 90)
    whole, pruned = (
        strong_shares(neighbours, 90, (30,), np.ones(400, np.float32), least).matrix.toarray()
        for least in (0, 0.19)
    )
    assert_allclose(2 * pruned.sum(axis=1), 1, rtol=1e-5)
    assert np.count_nonzero(pruned) < 0.5 * np.count_nonzero(whole)
    weak = whole < 0.19 / 30 / 2
    assert (pruned[~weak] > 0).all()
    assert ((pruned * weak > 0).sum(axis=1) <= 4).all()
    assert (pruned * weak).sum() > 0.3 * (whole * weak).sum()


@pytest.mark.parametrize("threads", [2, 3, 4])
def test_points_sorted_in_several_runs_lie_as_they_do_in_one(monkeypatch, threads):
    places = np.random.default_rng(0).normal(size=(1008, 2)).astype(np.float32)
    whole, in_runs = (tree.Tree.over(places, np.ones(1001, np.float32)) for _ in range(2))
    tree.rebuild(whole, (0, 1))
    monkeypatch.setattr(tree, "_POINTS_AT_ONCE", 100)
    with using_threads(threads):
        tree.rebuild(in_runs, (0, 1))
    np.testing.assert_array_equal(in_runs.members, whole.members)
