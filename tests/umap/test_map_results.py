"""UMAP beside t-SNE: one kind of result, section and model, and what the findings say of a map."""

import json
import re

import numpy as np
import polars as pl
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal
from sentences import faults
from sklearn.datasets import load_wine
from sklearn.manifold import trustworthiness
from sklearn.neighbors import NearestNeighbors

import eigenlens as el
from eigenlens.analyses.maps import findings, run
from eigenlens.checks import map_quality
from eigenlens.checks.map_quality import MapQuality
from eigenlens.checks.wide_rows import WideRows
from eigenlens.cli.main import main

WINE = load_wine()
FRAME = pl.DataFrame(WINE.data, schema=list(WINE.feature_names))


def about_maps(result):
    return [each for each in result.all_findings if each.topic == "map"]


@pytest.fixture(scope="module")
def both():
    return el.explore(FRAME, map="both", perplexity=[10, 30])


def test_a_umap_is_judged_saved_and_applied_as_a_tsne_is(tmp_path):
    result = el.umap(FRAME, n_neighbors=[10, 30], min_dist=0.3)
    assert result.coordinates.columns == ["UMAP1_n10", "UMAP2_n10", "UMAP1_n30", "UMAP2_n30"]
    rows = (WINE.data - WINE.data.mean(axis=0)) / WINE.data.std(axis=0)
    line = result.quality.row(1, named=True)
    assert (line["n_neighbors"], line["min_dist"]) == (30, 0.3)
    expected = trustworthiness(rows, result.coordinates[:, 2:], n_neighbors=10)
    assert_allclose(line["trustworthiness"], expected)
    result.save(tmp_path / "map.zip")
    model = el.load(tmp_path / "map.zip")
    assert_frame_equal(model.transform(FRAME), result.coordinates)
    assert_frame_equal(model.transform(FRAME * 1.01), result.transform(FRAME * 1.01))


@pytest.mark.parametrize("dimensions", [1, 5])
def test_any_number_of_dimensions_is_reported(dimensions, tmp_path):
    result = el.umap(FRAME, dimensions)
    assert result.coordinates.columns[-1] == f"UMAP{dimensions}"
    assert not result.report(tmp_path / "map.html")


def test_the_command_writes_the_map(tmp_path, capsys):
    words = ["umap", "--example", "iris", "--n-neighbors", "20", "-o", str(tmp_path / "map.csv")]
    assert main([*words, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["maps"][0]["n_neighbors"] == 20
    assert pl.read_csv(tmp_path / "map.csv").columns[-2:] == ["UMAP1", "UMAP2"]


def test_an_exploration_draws_the_maps_that_are_asked_for(both):
    assert el.explore(FRAME).umap is None
    alone = el.explore(FRAME, map="umap", metric="manhattan")
    assert alone.tsne is None
    assert_frame_equal(alone.umap.coordinates, el.umap(FRAME, metric="manhattan").coordinates)
    assert {"TSNE1_p10", "UMAP2"} <= set(both.to_frame().columns)
    assert "UMAP" in both.umap.plot.map().chart.title


@pytest.mark.parametrize(
    "options",
    [{"map": "pca"}, {"min_dist": 0.5}, {"map": "umap", "perplexity": 5}, {"metric": "taxi"}],
    ids=str,
)
def test_a_setting_that_cannot_apply_is_refused(options):
    with pytest.raises(el.InputError, match=list(options)[-1]):
        el.explore(FRAME, **options)


def test_two_maps_share_one_section_and_are_compared(both):
    html = both._report().html
    assert html.count('id="map"') == 1
    assert "Side by side" in html
    assert len(both.plot.side_by_side().chart.panels) == 3
    [compared] = [each for each in about_maps(both) if "method" in each.evidence]
    kept = [part.quality["neighbours_kept"].max() for part in (both.tsne, both.umap)]
    assert compared.evidence["neighbours_kept"] == kept
    assert compared in both.findings
    assert all(each.shown_in for each in about_maps(both))
    frame = FRAME.to_pandas()
    found = faults(el.explore(frame, map="both"), frame)
    assert [text for _, text in found if re.search("map|t-SNE", text, re.IGNORECASE)] == []


@pytest.mark.parametrize(
    ("umap", "expected"),
    [
        ((0.5, 0.8), "t-SNE keeps neighbours better than UMAP (60% against 50%). UMAP keeps dis"),
        ((0.61, 0.2), "neighbours about equally well (60% for t-SNE and 61% for UMAP). t-SNE k"),
    ],
)
def test_the_comparison_follows_the_figures(umap, expected):
    figures = {"t-SNE": (0.6, 0.4), "UMAP": umap}
    maps = {name: MapQuality(a, np.ones(5), 0.9, b, 10) for name, (a, b) in figures.items()}
    assert expected in findings.methods_finding(maps).text


def test_a_map_is_not_drawn_again_for_the_same_rows(monkeypatch):
    first = el.umap(FRAME)
    monkeypatch.delattr(run, "fit_umap")
    assert_frame_equal(el.umap(first.dataset).coordinates, first.coordinates)


def test_the_finding_names_what_the_map_sorts_the_rows_by():
    random = np.random.default_rng(0)
    kind = np.arange(300) % 3
    columns = {f"noise{at}": random.normal(size=300) for at in range(12)}
    columns |= {f"signal{at}": (kind == at % 2) + 0.1 * random.normal(size=300) for at in range(4)}
    columns |= {"kind": np.array([*"abc"])[kind], "batch": random.choice([*"xy"], 300)}
    columns["kind_again"] = np.array([*"zyx"])[kind]
    columns["signal0"][::40] = np.nan
    found = about_maps(el.tsne(pl.DataFrame(columns, nan_to_null=True)))[0]
    assert set(found.evidence["sorted_by"]) == {"kind", *(f"signal{at}" for at in range(4))}
    assert "It sorts the rows by kind (" in found.text
    assert "against 33% by chance" in found.text
    assert found.shown_in.color == "kind"


def test_no_column_is_named_in_a_map_of_noise():
    found = about_maps(el.tsne(np.random.default_rng(0).normal(size=(200, 30))))[0]
    assert found.text.endswith("No single column explains its layout.")


def wide_table(kind):
    """Most of what sets a row's neighbours lies beyond the first 50 components."""
    random = np.random.default_rng(0)
    if kind == "dense":
        return random.normal(size=(300, 400)) + 1
    width, density = {"sparse": (8000, 0.029), "fuller": (500, 0.2)}[kind]
    return scipy.sparse.random_array((300, width), density=density, rng=random, format="csr")


def kept_in(rows, places, metric):
    true = NearestNeighbors(n_neighbors=10, metric=metric).fit(rows).kneighbors()[1]
    shown = NearestNeighbors(n_neighbors=10).fit(places).kneighbors()[1]
    return (true[:, :, None] == shown[:, None]).sum(axis=(1, 2)) / 10


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("kind", ["dense", "sparse", "fuller"])
def test_a_wide_table_is_judged_in_all_its_columns(kind, metric, scale):
    result = el.umap(wide_table(kind), metric=metric, scale=scale, plain=True)
    rows = result.dataset.standardised if scale else scipy.sparse.csr_array(wide_table(kind))
    [ours], places = result.to_dict()["maps"], result.coordinates
    assert_allclose(ours["neighbours_kept"], kept_in(rows, places, metric).mean())
    expected = trustworthiness(rows, places, n_neighbors=10, metric=metric)
    assert_allclose(ours["trustworthiness"], expected, atol=1e-4)


@pytest.mark.parametrize("kind", [np.asarray, scipy.sparse.csr_array])
def test_a_row_of_zeros_is_at_right_angles_to_every_other(kind):
    table = np.eye(4, 200)[[0, 0, 1, 2]] * [[3], [1], [2], [0]]
    rows = WideRows(kind(table), np.zeros(200), np.ones(200), np.arange(4), cosine=True)
    assert_allclose(rows.among(np.arange(4))[0], [0, 0, 2, 2])


def test_an_embedding_keeps_more_components_and_so_more_neighbours():
    vectors = np.random.default_rng(0).normal(size=(300, 200))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    more, fewer = el.umap(vectors), el.umap(vectors, metric="cosine", scale=False, plain=True)
    assert more.quality["neighbours_kept"][0] > fewer.quality["neighbours_kept"][0]
    assert any("reduced to 100 principal components" in note.text for note in more.notes)


def test_a_long_wide_table_is_judged_on_a_stated_sample(monkeypatch):
    monkeypatch.setattr(map_quality, "_WIDE_WORK", 0)
    monkeypatch.setattr(map_quality, "_FEWEST_WIDE_ROWS", 100)
    result = el.umap(wide_table("dense"))
    [quality] = result._evidence.qualities
    true = kept_in(result.dataset.standardised, result.coordinates, "euclidean")
    assert_allclose(quality.neighbours_kept, true[quality.judged_rows].mean())
    each = result.row_quality["neighbours_kept"].to_numpy()
    assert_allclose(each[quality.judged_rows], true[quality.judged_rows])
    assert np.isnan(np.delete(each, quality.judged_rows)).all()
    assert not result._report().failures
    assert any("every column, for 100 random rows" in note.text for note in result.notes)
