"""Columns whose squares leave float64 give what the same columns give in ordinary units."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import eigenlens as el


@pytest.mark.parametrize("options", [{}, {"robust": True}, {"target": "a"}])
@pytest.mark.parametrize("units", [[1e-200, 1, 1e200, 1, 1], 1e-200])
def test_with_empty_cells_and_a_wild_row(units, options):
    random = np.random.default_rng(0)
    rows = random.normal(size=(90, 2)) @ random.normal(size=(2, 5)) + random.normal(size=(90, 5))
    rows[7, 2], rows[::9, 2] = 40, np.nan
    plain, extreme = (
        el.pca(pd.DataFrame(each, columns=list("abcde")), **options)
        for each in (rows, rows * units)
    )
    assert_allclose(extreme.scores, plain.scores, atol=1e-6)
    assert [each.text for each in extreme.findings] == [each.text for each in plain.findings]


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_column_that_parts_two_clusters_is_named(unit):
    rows = np.random.default_rng(0).normal(size=(120, 3))
    rows[:50, 1] += 12
    result = el.cluster(pd.DataFrame(rows * [unit, 1, unit], columns=list("abc")), 2)
    said = " ".join(each.text for each in result.findings)
    assert "high in b" in said
    assert "in a " not in said


@pytest.mark.parametrize("method", [el.cluster, el.tsne, el.kernel_pca])
@pytest.mark.parametrize(("unit", "word"), [(1e-200, "small"), (1e200, "large")])
def test_unscaled_columns_whose_squares_leave_float64_are_refused(method, unit, word):
    with pytest.raises(el.InputError, match=f"too {word}"):
        method(np.random.default_rng(0).normal(size=(60, 3)) * unit, scale=False)


@pytest.mark.parametrize("method", [el.pca, el.cluster, el.umap])
def test_a_column_in_larger_units_is_named_and_shown(method):
    rows = np.random.default_rng(0).normal(size=(60, 3)) * [1, 10, 1]
    result = method(pd.DataFrame(rows, columns=list("abc")), scale=False)
    [finding] = [each for each in result.findings if each.topic == "units"]
    assert finding.evidence["columns"] == ["b"]
    assert_allclose(finding.evidence["share"], rows.var(axis=0)[1] / rows.var(axis=0).sum())
    report = result._report()
    assert not report.failures
    assert 'href="#chart-units"' in report.html
