"""The Python interface explains itself, and its analyses share one dataset."""

import inspect
from dataclasses import fields

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.datasets import load_wine, make_blobs

import eigenlens as el
from eigenlens.analyses.registry import EXPLORE_SETTINGS, METHODS, ExploreKeywords
from eigenlens.keywords import ReadingKeywords, SharedKeywords
from eigenlens.methods.neighbours import graph
from eigenlens.options import Options, Reading

WINE = load_wine()
FRAME = pl.DataFrame(WINE.data, schema=list(WINE.feature_names))
SHARED = {each.name: each.metadata["help"] for each in fields(Options)}


def test_editors_see_every_option():
    assert set(ReadingKeywords.__annotations__) == {each.name for each in fields(Reading)}
    assert set(SharedKeywords.__annotations__) == set(SHARED)
    explored = {each.name for each in EXPLORE_SETTINGS}
    assert {*ExploreKeywords.__annotations__, "n_components"} == explored | set(SHARED)


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
def test_help_describes_every_option(method):
    function = getattr(el, method.name)
    for name in {*inspect.signature(function).parameters, *SHARED} - {"options"}:
        assert f"    {name}: " in function.__doc__
    assert all(each.help in el.explore.__doc__ for each in method.explore_settings)


@pytest.mark.parametrize("name", el.__all__)
def test_what_is_exported_is_documented(name):
    exported = getattr(el, name)
    assert exported.__doc__
    if isinstance(exported, type) and issubclass(exported, el.Result):
        members = inspect.getmembers(exported)
        assert [key for key, each in members if key[0] != "_" and not inspect.getdoc(each)] == []


@pytest.mark.parametrize("analyse", [el.explore, el.pca, el.cluster, el.tsne, el.kernel_pca])
def test_a_subset_is_the_analysis_of_those_rows_alone(analyse):
    chosen = WINE.target > 0
    subset = analyse(FRAME, 3, log="proline").subset(chosen)
    alone = analyse(FRAME.filter(chosen), 3, log="proline")
    assert type(subset) is type(alone)
    assert_frame_equal(subset.to_frame().filter(chosen), alone.to_frame())


def test_a_subset_says_how_to_repeat_it():
    subset = el.pca(FRAME, 2).subset("alcohol > 13")
    assert subset.row_count == (FRAME["alcohol"] > 13).sum()
    assert subset.command == "eigenlens.pca(data, 2).subset('alcohol > 13')"


def test_an_exploration_searches_for_neighbours_once_in_one_space(monkeypatch):
    searches, search = [], graph.nearest_neighbours

    def counting(points, *arguments, **options):
        searches.append(points.shape)
        return search(points, *arguments, **options)

    monkeypatch.setattr(graph, "nearest_neighbours", counting)
    analysis = el.explore(make_blobs(250, 300, random_state=0)[0])
    analysis._report()
    assert searches.count((250, 50)) == 1  # the others are resamples, for the clusters' stability
    assert {columns for _, columns in searches} == {50}
    assert analysis.cluster._evidence.space is analysis.tsne._evidence.space


def test_a_missing_chart_is_named():
    analysis = el.explore(np.random.default_rng(0).normal(size=(40, 3)))
    assert "biplot" in dir(analysis.plot)
    assert not hasattr(analysis.plot, "kernel")
    with pytest.raises(el.InputError, match="no chart 'kernel'"):
        analysis.plot.kernel()
