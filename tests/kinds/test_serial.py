"""Chance, for rows that follow one another in time."""

import numpy as np
import pytest
from simulations import Walks, finds_a_driver

from eigenlens.checks.chance import shuffle_test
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
