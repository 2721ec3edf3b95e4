"""Chance, for rows that follow one another in time."""

import numpy as np
import polars as pl
import pytest
from simulations import Series, Walks, finds_a_driver
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_predict

import eigenlens as el
from eigenlens.checks.chance import shuffle_test
from eigenlens.checks.design_effect import design_effects
from eigenlens.checks.serial import Timeline, only_wandering, serial_test


def walks(random, count=120, width=6):
    return random.normal(size=(count, width)).cumsum(axis=0)


def one_series(count=120):
    return Timeline(np.zeros(count, int), np.arange(count))


def found(make, timeline, tries=20):
    tables = (make(np.random.default_rng(seed)) for seed in range(tries))
    return sum(serial_test(table, timeline).above_chance > 0 for table in tables)


UNRELATED = {
    "walks": walks,
    "prices": lambda random: np.exp(0.05 * walks(random)),
    "drifting": lambda random: walks(random) + np.arange(120)[:, None] * random.normal(0, 0.3, 6),
    "smooth": lambda random: walks(random).cumsum(axis=0),
}
DRIVEN = {
    "step by step": lambda random: walks(random) + 2 * walks(random, width=1),
    "slowly": lambda random: random.normal(size=(120, 6)) + 0.4 * walks(random, width=1),
    "by season": lambda random: random.normal(size=(120, 6)) + 2 * np.sin(np.arange(120))[:, None],
}


@pytest.mark.parametrize("name", UNRELATED)
def test_unrelated_series_show_nothing(name):
    assert found(UNRELATED[name], one_series()) <= 2


@pytest.mark.parametrize("name", DRIVEN)
def test_a_shared_driver_is_found(name):
    assert found(DRIVEN[name], one_series(), 10) >= 9


def test_a_panel_of_unrelated_unit_effects_shows_nothing_where_shuffling_is_fooled():
    def panel(random):
        return 3 * random.normal(size=(12, 6)).repeat(10, axis=0) + random.normal(size=(120, 6))

    assert shuffle_test(panel(np.random.default_rng(0))).above_chance
    assert found(panel, Timeline(np.arange(120) // 10, np.arange(120) % 10)) <= 2


@pytest.mark.parametrize(
    "case", [Walks(2, 60, 15), Walks(4, 30, 15), Walks(1, 300, 6, storms=0.7)], ids=str
)
def test_neither_a_common_start_nor_common_storms_are_a_driver(case):
    assert sum(finds_a_driver(case, np.random.default_rng(seed)) for seed in range(60)) <= 6


def test_the_order_of_the_file_and_shared_gaps_do_not_matter():
    random = np.random.default_rng(0)
    table, order = walks(random), random.permutation(120)
    table[[20, 50, 90], :4] = np.nan
    test = serial_test(table[order], one_series().of(order))
    assert (test.above_chance, test.in_changes) == (0, 0)
    assert test.high == pytest.approx(serial_test(table, one_series()).high)


def test_stretches_of_a_walk_are_no_clusters_but_a_jump_or_returns_are():
    random, halves = np.random.default_rng(0), np.arange(120) // 60
    assert only_wandering(walks(random), halves, one_series())
    assert not only_wandering(
        random.normal(size=(120, 6)) + 5 * halves[:, None], halves, one_series()
    )
    cycle = np.sin(np.arange(1200) / 20)[:, None]
    assert not only_wandering(cycle, (cycle[:, 0] > 0).astype(int), one_series(1200))


def test_the_design_effect_of_two_autoregressions_is_bartletts():
    series = Series(1, 20_000, 0.8)
    table = series.draw(np.random.default_rng(0), 2)
    found = design_effects(table[:, :1], table[:, 1:], series.timeline)
    assert found.item() == pytest.approx((1 + 0.8**2) / (1 - 0.8**2), rel=0.15)


def test_a_panel_of_constant_units_is_worth_its_number_of_units():
    series, random = Series(12, 10, 0, own=1), np.random.default_rng(0)
    table, order = series.draw(random, 2), random.permutation(120)
    found = design_effects(table[order], table[order], series.timeline.of(order))
    np.testing.assert_allclose(found, 119 / 11)


def dated(table, **others):
    days = np.datetime64("2020-01-01") + np.arange(len(table))
    return pl.DataFrame(table, list("abcdef")).with_columns(date=days, **others)


def test_the_findings_tie_no_unrelated_column_to_a_series_but_see_its_seasons():
    told, season = [], np.array(["summer", "winter"])[np.arange(300) // 15 % 2]
    for seed in range(10):
        columns = Series(1, 300, 0.95).draw(np.random.default_rng(seed), 8)
        table = columns[:, :6] + 2 * (season == "summer")[:, None]
        spell = np.where(columns[:, 7] > 0, "calm", "stormy")
        frame = dated(table, rain=columns[:, 6], spell=spell, season=season)
        found = el.pca(frame, supplementary=["rain", "spell", "season"]).all_findings
        told += [x.evidence["column"] for x in found if x.topic == "groups" and x.importance > 0.2]
    assert told.count("season") == 10
    assert len(told) <= 11


def test_a_series_gets_wider_intervals_than_the_same_rows_taken_as_independent():
    columns = Series(1, 300, 0.9).draw(np.random.default_rng(0), 7)
    frame = dated(columns[:, :6] + columns[:, 6:])
    serial, plain = (el.pca(frame, plain=each).variance_intervals for each in (False, True))
    assert 2 < (serial["high"] - serial["low"])[0] / (plain["high"] - plain["low"])[0] < 5


def test_unrelated_walks_are_said_to_move_together_only_as_chance_would_have_it():
    found = el.pca(dated(walks(np.random.default_rng(1), 300))).all_findings
    texts = [each.text for each in found if " move " in each.text]
    assert texts
    assert all(each.endswith("often do by chance.") for each in texts)


def test_a_target_is_predicted_for_whole_spells_as_scikit_learn_would():
    columns = Series(1, 300, 0.95).draw(np.random.default_rng(0), 7)
    table, sales = columns[:, :6], 2 * columns[:, :6].sum(axis=1) + 3 * columns[:, 6]
    found = el.pca(dated(table, sales=sales), 6, target="sales").all_findings
    held_out = cross_val_predict(LinearRegression(), table, sales, cv=5)
    [evidence] = [each.evidence for each in found if each.topic == "target"]
    assert evidence["kept"] == pytest.approx(r2_score(sales, held_out), abs=1e-6)


def test_a_walk_that_others_seem_to_predict_comes_with_a_doubt():
    texts = []
    for seed in range(8):
        columns = walks(np.random.default_rng(seed), 300, 7)
        found = el.pca(dated(columns[:, :6], sales=columns[:, 6]), target="sales").all_findings
        texts += [each.text for each in found if each.topic == "target"]
    assert len(texts) == 8
    assert all(each.startswith("No component") or each.endswith("by chance.") for each in texts)
