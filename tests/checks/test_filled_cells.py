"""Figures from a table with empty cells, beside those from the same table with every cell known."""

import numpy as np
import pandas as pd
import pytest
from simulations import Design
from sklearn.manifold import trustworthiness
from sklearn.metrics import silhouette_score
from sklearn.neighbors import kneighbors_graph

import eigenlens as el

TABLES = [Design(400, 4), Design(400, 10, ((5, 0.6), (4, 0.6))), Design(400, 30, ((30, 0.5),))]


def with_gaps(design, share=0.3, seed=0):
    random = np.random.default_rng(seed)
    whole = design.draw(random)
    return whole, np.where(random.random(whole.shape) < share, np.nan, whole)


def said(result):
    return " ".join(map(str, result.findings))


@pytest.mark.parametrize("design", TABLES, ids=str)
def test_a_map_is_judged_as_the_true_rows_would_judge_it(design):
    whole, gappy = with_gaps(design)
    result = el.tsne(gappy)
    whole, places = whole[result.dataset.rows], result._evidence.maps[0].embedding.coordinates
    kept = kneighbors_graph(whole, 10).multiply(kneighbors_graph(places, 10)).sum() / 10
    quality = result._evidence.qualities[0]
    assert quality.neighbours_kept == pytest.approx(kept / len(whole), abs=0.05)
    trust = trustworthiness(whole, places, n_neighbors=10)
    assert quality.trustworthiness == pytest.approx(trust, abs=0.025)


@pytest.mark.parametrize("design", TABLES, ids=str)
def test_the_silhouette_is_that_of_the_true_rows(design):
    whole, gappy = with_gaps(design)
    result = el.cluster(gappy, 3)
    true = silhouette_score(whole[result.dataset.rows], result.labels)
    assert result._evidence.silhouette == pytest.approx(true, abs=0.03)


@pytest.mark.parametrize("scale", [True, False])
def test_the_share_of_variance_is_given_as_it_would_be_with_every_cell(scale):
    whole, gappy = with_gaps(Design(1000, 8, ((8, 0.5),)), 0.35)
    true = el.pca(whole, 1, scale=scale)._evidence.shares[0]
    result = el.pca(gappy, 1, scale=scale)
    headline = next(each for each in result.findings if "above chance" in each.text)
    believed = result.variance["proportion_if_complete"][0]
    assert believed == pytest.approx(true, abs=0.03)
    assert result.variance["proportion"][0] > true + 0.07
    assert f"PC1 holds about {believed:.0%} of" in headline.text
    assert f"PC1 ({believed:.0%} of" in said(result)


def test_column_means_are_not_said_to_strengthen_the_components():
    whole, gappy = with_gaps(TABLES[2])
    result = el.pca(gappy, 1, missing="mean")
    assert result._evidence.shares[0] < el.pca(whole, 1)._evidence.shares[0]
    assert "taken as true" not in said(result)


def test_filled_cells_do_not_flatten_the_cloud():
    whole, gappy = with_gaps(Design(500, 12, ((12, 0.86),)), 0.4)
    assert el.pca(gappy, 1).variance["proportion"][0] > 0.9
    assert "lie close to" not in said(el.pca(whole, 1)) + said(el.pca(gappy, 1))


def test_an_exact_plane_loses_nothing_by_its_empty_cells():
    random = np.random.default_rng(0)
    table = random.normal(size=(200, 2)) @ random.normal(size=(2, 9))
    table[random.random(table.shape) < 0.2] = np.nan
    text = said(el.pca(table, 2))
    assert "close to a flat plane" in text
    assert "Filled cells make" not in text


def test_gaps_that_follow_a_category_do_not_set_it_apart():
    false = 0
    for seed in range(20):
        table = Design(80, 8, ((8, 0.5),)).draw(np.random.default_rng(seed))
        table[:20, :4] = np.nan
        frame = pd.DataFrame(table).add_prefix("m").assign(site=["north"] * 20 + ["south"] * 60)
        false += "separates" in said(el.pca(frame, 2))
    assert false <= 1


def test_batches_that_each_lack_some_columns_of_a_wide_table_are_not_clusters():
    table = Design(90, 1050, ((400, 0.6), (400, 0.6))).draw(np.random.default_rng(0))
    table[np.arange(1050) % 3 == np.arange(90)[:, None] % 3] = np.nan
    assert el.cluster(table).n_clusters == 1


def test_a_supplementary_column_is_judged_on_the_rows_that_have_it():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(Design(1000, 6, ((6, 0.6),)).draw(random)).add_prefix("m")
    rare = {f"noise{each}": pd.Series(random.normal(size=15)) for each in range(20)}
    rare["total"] = frame.sum(axis=1)[:15]
    text = said(el.pca(frame.assign(**rare), 2, supplementary=list(rare)))
    assert text.count("does not clearly follow") >= 19
    assert "total, which did not shape the components, rises with PC1" in text


def test_rows_that_a_robust_fit_ignores_do_not_lower_the_corrected_share():
    whole, gappy = with_gaps(Design(400, 8, ((8, 0.7),)), 0.2)
    gappy[:4, :2] = [300, -300]
    believed = el.pca(gappy, 1, robust=True).variance["proportion_if_complete"][0]
    assert believed == pytest.approx(el.pca(whole, 1).variance["proportion"][0], abs=0.03)
