"""Borders, levels, names, markers, and new rows."""

import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits, make_circles
from sklearn.metrics import adjusted_rand_score

import eigenlens as el
from eigenlens.charts.marks import Bars, Cells
from eigenlens.cli.main import main
from eigenlens.errors import InputError


def said(result):
    return " ".join(map(str, result.all_findings))


def blobs(centres, sizes, seed=0):
    which = np.repeat(np.arange(len(centres)), sizes)
    noise = np.random.default_rng(seed).normal(size=(len(which), np.shape(centres)[1]))
    return np.asarray(centres, float)[which] + noise, which


@pytest.fixture(scope="module")
def frame():
    """Two groups that touch, and one that is far from both."""
    table, _ = blobs([[0, 0, 0], [4.6, 0, 0], [0, 12, 0]], [250, 200, 100])
    return pd.DataFrame(table + 20, columns=["length", "mass", "noise"])


@pytest.fixture(scope="module")
def found(frame):
    return el.cluster(frame, scale=False)


def test_the_sentence_the_tables_and_the_chart_give_the_same_borders(found):
    assert "Cluster 3 is clearly apart; the others touch" in said(found)
    assert found.clusters["border"].tolist() == ["thinning", "thinning", "gap"]
    weakest = found.borders.iloc[0]
    assert (weakest["first"], weakest["second"], weakest["border"]) == (1, 2, "thinning")
    assert f"thin out to {weakest['depth']:.0%} of the lower peak" in said(found)
    panel = found.plot.borders().chart.panels[0]
    assert panel.title.endswith("a thinning")
    drawn = sum((each.ends - each.starts).sum() for each in panel.marks if isinstance(each, Bars))
    assert drawn == pytest.approx(450, abs=3)


def test_levels_are_nested_and_the_coarsest_keeps_only_gaps(frame, found):
    levels = found.levels
    assert levels["clusters"].tolist()[:2] == [2, 3]
    assert levels["border"].tolist() == ["gap", "thinning", "none"]
    assert (found.level, levels["recommended"].tolist()) == (2, [False, True, False])
    coarse, fine = (el.cluster(frame, scale=False, level=level) for level in (1, 3))
    for finer, coarser in ((fine, found), (found, coarse)):
        assert (pd.Series(coarser.labels).groupby(finer.labels).nunique() == 1).all()
        assert_array_equal(finer.transform(frame)["cluster"], finer.labels)
    assert coarse.sizes == [450, 100]
    assert not fine.clusters["apart"].all()


def test_the_graph_can_be_cut_to_any_count(frame):
    counts = [el.cluster(frame, count, method="graph").n_clusters for count in (2, 5, 25)]
    assert counts == [2, 5, 25]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"level": 9}, "has 1 to 3"),
        ({"level": 1, "n_clusters": 3}, "gives one split"),
        ({"method": "ward"}, "graph or kmeans"),
        ({"names": {4: "x"}}, "no cluster 4"),
        ({"names": {1: "x", 2: "x"}}, "a name of its own"),
    ],
)
def test_an_impossible_choice_is_refused(frame, options, words):
    with pytest.raises(InputError, match=words):
        el.cluster(frame, scale=False, **options)


def test_markers_are_means_against_the_rest_in_the_tables_units(frame, found):
    assert (found.names[2], found.names[3].split(";")[0]) == ("high length", "high mass")
    first, inside = found.markers.query("cluster == 3").iloc[0], found.labels == 3
    means = frame["mass"][inside].mean(), frame["mass"][~inside].mean()
    assert_allclose(first[["mean", "elsewhere"]].astype(float), means)
    assert_allclose(first["difference"], (means[0] - means[1]) / frame["mass"].std())
    assert "is high in length" in " ".join(map(str, found.opening))
    cells = next(each for each in found.plot.markers().chart.marks if isinstance(each, Cells))
    assert cells.values.shape == (3, 200)


def test_single_rows_do_not_crowd_out_the_markers_of_large_groups():
    table = np.random.default_rng(0).normal(size=(42, 200))
    table[:20, 0] += 3
    table[40, 100:130] += 9
    table[41, 130:160] += 9
    groups = ["a"] * 20 + ["b"] * 20 + ["c", "d"]
    chart = el.pca(pd.DataFrame(table).add_prefix("g").assign(kind=groups), 2).plot.groups().chart
    assert "g0" in [name for _, name in chart.panels[0].y.ticks]


def test_a_matching_category_or_distinctive_words_name_a_cluster():
    table, which = blobs(9 * np.eye(3), [50, 40, 30])
    frame = pd.DataFrame(table).add_prefix("m")
    named = el.cluster(frame.assign(fruit=np.take(["apple", "pear", "plum"], which)))
    assert list(named.names.values()) == ["apple", "pear", "plum"]
    topics = ["my card was lost, the cards", "the refund is late", "où est le café"]
    texts = [f"Please help, {topics[each]} ({row})" for row, each in enumerate(which)]
    words = [name.split(", ") for name in el.cluster(frame, text=texts).names.values()]
    assert words[0][:2] == ["card", "lost"]
    assert "café" in words[2]
    assert not {"please", "help"} & {word for each in words for word in each}


def test_the_users_names_reach_every_output(frame, found, tmp_path):
    named = found.rename({3: "Heavy <b>"}).rename({found.names[2]: "Long"})
    assert found.names[3] != named.names[3] == "Heavy <b>"
    assert "Cluster “Heavy <b>” is clearly apart" in said(named)
    assert named.centers.columns.tolist() == ["cluster 1", "Long", "Heavy <b>"]
    before, after = (x.plot.clusters().chart.row_style.colouring.levels for x in (found, named))
    assert (after[1].name, after[1].colour) == ("Long", before[1].colour)
    assert "Heavy <b>" not in named._report().html
    named.save(tmp_path / "model.zip")
    placed = el.load(tmp_path / "model.zip").transform(frame)
    pd.testing.assert_frame_equal(placed, named.assignments)
    assert set(placed["cluster_name"][placed["cluster"] == 2]) == {"Long"}
    assert "Long" not in named.subset("mass < 26").names.values()


def test_names_and_levels_on_the_command_line_and_in_an_exploration(frame, tmp_path):
    frame.to_csv(tmp_path / "in.csv", index=False)
    words = ["cluster", tmp_path / "in.csv", "--scale", "none", "--level", "1", "--names", "2=Far"]
    main([*map(str, words), "-o", str(tmp_path / "out.csv")])
    assert (pl.read_csv(tmp_path / "out.csv")["cluster_name"] == "Far").sum() == 100
    analysis = el.explore(frame[::4], scale=False, n_clusters=2)
    renamed = analysis.rename({2: "Far"})
    assert renamed.tsne is analysis.tsne
    assert "Far" in set(renamed.to_frame()["cluster_name"])


def test_a_saved_model_holds_no_rows(found, tmp_path):
    found.save(tmp_path / "model.zip")
    with zipfile.ZipFile(tmp_path / "model.zip") as archive:
        arrays = [np.load(archive.open(x)) for x in archive.namelist() if x.endswith(".npy")]
    assert max(len(each) for each in arrays) < 20
    assert found.model.rows_held == 0
    assert el.cluster(np.r_[blobs([[0, 0]], 30)[0], [[90, 90]]], 2).model.rows_held == 1


def test_a_pile_of_identical_rows_hides_no_clusters():
    table, which = blobs(3 + 9 * np.eye(3), 40)
    labels = el.cluster(np.r_[table, np.zeros((300, 3))]).labels
    assert adjusted_rand_score(labels[:120], which) == 1


def test_a_small_group_in_a_large_table_is_found():
    table, _ = blobs([[0] * 6, [4] * 6], [20_000, 25])
    assert el.cluster(table).sizes == [20_000, 25]


def test_there_is_no_ceiling_and_two_that_touch_erase_no_others():
    centres = 3 * np.random.default_rng(1).normal(size=(45, 12))
    centres[1] = centres[0] + 0.3
    table, which = blobs(centres, 40)
    assert adjusted_rand_score(el.cluster(table).labels, which.clip(1)) > 0.99


def test_two_rings_stay_whole():
    table, which = make_circles(600, noise=0.04, factor=0.4, random_state=0)
    assert adjusted_rand_score(el.cluster(table).labels, which) == 1


def test_the_digits_are_found_whatever_the_seed_and_the_order_of_rows():
    digits, order = load_digits(), np.random.default_rng(0).permutation(1797)
    labels = el.cluster(digits.data).labels
    assert adjusted_rand_score(labels, digits.target) > 0.75
    assert adjusted_rand_score(el.cluster(digits.data[order], seed=1).labels, labels[order]) > 0.85


def test_cells_that_only_one_kind_of_row_has_make_no_cluster():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(500, 5))).add_prefix("m")
    works = np.arange(500) % 2
    frame = frame.assign(hours=works * random.gamma(9, 4, 500), wage=random.lognormal(size=500))
    assert el.cluster(frame.assign(wage=frame["wage"].where(works == 1))).n_clusters == 1


def test_unrelated_random_walks_are_one_cloud():
    walks = np.random.default_rng(0).normal(size=(300, 8)).cumsum(axis=0)
    frame = pd.DataFrame(walks).add_prefix("s").assign(date=pd.date_range("2020", periods=300))
    assert "the rows drift through time" in said(el.cluster(frame))


@pytest.mark.parametrize("metric", ["cosine", "manhattan"])
def test_a_wide_table_is_clustered_and_placed_in_any_metric(metric):
    table, which = blobs(np.random.default_rng(1).normal(size=(3, 150)), 40)
    result = el.cluster(table, metric=metric)
    assert adjusted_rand_score(result.labels, which) == 1
    assert_array_equal(result.transform(table)["cluster"], result.labels)
