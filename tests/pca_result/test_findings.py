"""Tables with one planted feature each, and the sentence that should name it."""

import re

import numpy as np
import pandas as pd
import pytest

import eigenlens as el


@pytest.fixture
def random():
    return np.random.default_rng(1)


def factors(random, rows, loadings, noise=0.3):
    loadings = np.asarray(loadings, dtype=float)
    values = random.normal(size=(rows, len(loadings))) @ loadings
    values += noise * random.normal(size=values.shape)
    return pd.DataFrame(values, columns=[f"m{each}" for each in range(values.shape[1])])


def about(topic, data, *arguments, **options):
    found = el.pca(data, *arguments, **options).findings
    return " ".join(each.text for each in found if each.topic == topic)


def test_noise_is_called_noise(random):
    result = el.pca(random.normal(size=(200, 8)))
    assert result.findings[0].text.startswith("No component stands above chance")
    described = [each.text for each in result.findings if each.topic == "components"]
    assert len(described) == 2
    assert all("not distinguishable from chance" in text for text in described)


def test_a_contrast_names_both_sides_and_the_rows_at_its_ends(random):
    frame = factors(random, 100, [[1, 1, -1, 0]])
    frame.index = [f"town {number}" for number in range(100)]
    scores = el.pca(frame).scores.PC1
    text = about("components", frame)
    assert re.search("contrasts (m[01] and m[01] with m2|m2 with m[01] and m[01])", text)
    assert f"from {scores.idxmin()} (lowest) to {scores.idxmax()} (highest)" in text


def test_equal_components_are_named_as_a_pair(random):
    text = about("components", factors(random, 300, [[1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1]]))
    assert "PC1 and PC2" in text
    assert "as a pair" in text
    assert "PC1 (" not in text


def test_groups_are_said_to_be_apart_only_when_they_are(random):
    frame = factors(random, 120, [[1, 1, 1]])
    frame["size"] = np.where(frame.m0 > 0, "big", "small")
    frame["coin"] = random.choice(["heads", "tails"], 120)
    text = about("groups", frame)
    assert "PC1 separates big (high) from small (low)" in text
    assert "groups of coin are not clearly apart" in text


def test_many_columns_near_a_plane(random):
    text = about("shape", factors(random, 400, random.normal(size=(3, 15)), noise=0.1))
    assert "15 columns, but the rows lie close to a 3-dimensional plane" in text


def test_a_curved_cloud_points_to_other_methods(random):
    angle = random.uniform(0, 4 * np.pi, 600)
    helix = np.column_stack([np.cos(angle), np.sin(angle), angle / 4])
    assert "kernel PCA" in about("kernel", helix + 0.01 * random.normal(size=helix.shape))


def test_a_sum_of_columns_is_named(random):
    frame = factors(random, 100, np.eye(4)).assign(both=lambda frame: frame.m0 + frame.m1)
    assert "m0, m1 and both are exactly related" in about("collinearity", frame)
    assert el.pca(frame).to_dict()["vif"]["both"] is None


def test_near_copies_are_said_to_inflate_a_component(random):
    loadings = np.vstack([[9] * 6 + [0] * 4, np.eye(10)[6:]])
    assert "look more important than it is" in about("correlations", factors(random, 300, loadings))


def test_a_row_off_the_plane_is_first_and_blamed_in_the_tables_own_direction(random):
    frame = factors(random, 300, random.normal(size=(2, 6)), noise=0.05)
    frame.loc[41, "m3"] += 1.5
    for negate in ((), "m3"):
        worst = el.pca(frame, 2, negate=negate).outliers.iloc[0]
        assert worst.row == 42
        assert worst.blame.startswith("high m3")


def test_long_tails_suggest_logarithms(random):
    assert "Try log=[" in about("outliers", np.exp(factors(random, 1000, [[1, 1, 1, 1]], 0.6)))


def test_a_few_rows_that_steer_are_named_and_robust_ignores_them(random):
    frame = factors(random, 200, [[1, 1, 1, 1, 0, 0]])
    clean = el.pca(frame).loadings.PC1
    frame.iloc[:2] = [[30, -30, 30, -30, 30, 30], [31, -29, 28, -30, 33, 29]]
    assert "PC1 is steered by row" in about("outliers", frame)
    robust = el.pca(frame, robust=True)
    assert abs(robust.loadings.PC1 @ clean) > 0.99
    assert {1, 2} <= set(robust.outliers.row)


def test_signal_in_a_discarded_component_is_found(random):
    frame = factors(random, 400, [[1, 1, 1, 1]])
    frame["y"] = frame.m0 - frame.m1 + 0.05 * random.normal(size=400)
    assert "discarded components carry the signal for y" in about("target", frame, 1, target="y")
    frame["y"] = frame.m0 + frame.m1 + frame.m2 + frame.m3 + random.normal(size=400)
    assert "discarded" not in about("target", frame, 1, target="y")


def test_the_opening_is_short_and_keeps_what_was_done_to_the_data(random):
    frame = factors(random, 300, random.normal(size=(5, 30)))
    opening = el.pca(frame, negate="m1", clip=0.01).opening
    assert 5 <= len(opening) <= 8
    assert any("Negated" in each.text and "clipped" in each.text for each in opening)


def test_numbers_that_were_set_aside_are_a_finding_and_excluded_ones_are_not(random):
    frame = factors(random, 60, [[1, 1, 1]]).assign(
        row=range(1, 61), height=["6-2", "5-11", "6-0"] * 20, same=1.0
    )
    frame.loc[::6, "m2"] = -999
    text = about("data", frame, exclude="m2")
    assert "row (row numbers)" in text
    assert "feet and inches" in text
    assert "same" not in text
    assert "-999" not in text
    opening = el.pca(frame, exclude=["m2", "height"]).opening
    assert not any("row numbers" in each.text for each in opening)


def test_a_weak_but_clear_supplementary_column_is_not_called_unrelated():
    random = np.random.default_rng(0)
    factor = random.normal(size=(3000, 1))
    rows = factor * [2, 2, 2, 0.25] + random.normal(size=(3000, 4))
    texts = [each.text for each in el.pca(rows, supplementary="x4").findings]
    assert any("rises a little with PC1" in text for text in texts)


def test_a_row_that_leads_only_by_its_filled_cells_is_not_named_as_an_end(random):
    frame = factors(random, 100, [[1, 1, 1, 1]])
    frame.loc[7] = [4.0, 4.0, np.nan, np.nan]
    scores = el.pca(frame).scores.PC1
    assert scores.idxmax() == 7
    assert f"to row {scores.drop(7).idxmax() + 1} (highest)" in about("components", frame)
