"""Every check together, on tables that differ in ways that must not matter, and on awkward ones."""

from contextlib import suppress

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from simulations import TWO, Design, analyse

from eigenlens.checks.bootstrap import bootstrap
from eigenlens.checks.chance import shuffle_test
from eigenlens.checks.collinearity import collinearity
from eigenlens.checks.correlation import correlate
from eigenlens.checks.fitted import Fitted
from eigenlens.checks.groups import column_groups
from eigenlens.checks.influence import long_tailed, steering_rows
from eigenlens.checks.outliers import find_outliers
from eigenlens.checks.separation import close_pairs
from eigenlens.checks.shape import curvature
from eigenlens.checks.target import target_check
from eigenlens.checks.weaker import weaker_structure
from eigenlens.errors import InputError
from eigenlens.methods.pca.robust import robust_rows
from eigenlens.methods.sampling import Standardised
from eigenlens.parallel import using_threads


def evidence(table, fit, target, scaled=True):
    """Each check's figures, in a form that does not depend on the order of rows or columns."""
    k = min(2, len(fit.axes))
    chance, intervals = (
        shuffle_test(table, scaled=scaled),
        bootstrap(Fitted(table, fit, rescale=scaled), k),
    )
    outliers, curve = find_outliers(table, fit, k), curvature(table)
    groups = column_groups(correlate(Fitted(table, fit)), fit)
    figures = {
        "band": [chance.observed, chance.high],
        "counts": [chance.above_chance, weaker_structure(table, k, scaled=scaled).count],
        "shares": [intervals.share_low, intervals.share_high],
        "loadings": np.sort(intervals.loading_high - intervals.loading_low),
        "close": close_pairs(Fitted(table, fit, rescale=scaled), k),
        "distances": np.sort([outliers.t2 / outliers.t2_limit, outliers.q / outliers.q_limit]),
        "tails": [len(long_tailed(table[:])), len(outliers.beyond_gaussian)],
        "steering": [each.angle for each in steering_rows(Fitted(table, fit), outliers)],
        "groups": [group.strength for group in groups.groups],
        "curvature": [curve.local_dimension, curve.flat_dimension] if curve else [],
        "robust": np.sort(outliers.q[robust_rows(table).kept] / outliers.q_limit),
    }
    with suppress(InputError):
        figures["vif"] = np.sort(collinearity(Fitted(table, fit)).vif)
    with suppress(InputError):
        figures["target"] = target_check(Fitted(table, fit), k, target).explained
    return figures


@pytest.mark.parametrize(
    "design",
    [
        Design(200, 12, TWO),
        Design(200, 12, TWO, "skewed", missing=0.1),
        Design(120, 12, TWO, "Likert"),
        Design(30, 50, ((20, 0.7), (15, 0.6))),
    ],
    ids=str,
)
def test_order_units_and_offsets_do_not_matter(design):
    random = np.random.default_rng(0)
    table, target = design.draw(random), random.normal(size=design.count)
    rows, columns = random.permutation(design.count), random.permutation(design.width)
    other = (table + 1000)[np.ix_(rows, columns)] * 10.0 ** random.integers(-6, 7, design.width)
    ours, theirs = evidence(*analyse(table), target), evidence(*analyse(other), target[rows])
    assert ours.keys() == theirs.keys()
    for name, figures in ours.items():
        assert_allclose(figures, theirs[name], rtol=1e-3, atol=1e-6, err_msg=name)


def test_the_number_of_threads_does_not_matter():
    table, fit, _ = Design(3000, 24, TWO, missing=0.05).analyse(np.random.default_rng(0))
    with using_threads(1):
        alone = evidence(table, fit, table[:, 0])
    with using_threads(3):
        for name, figures in evidence(table, fit, table[:, 0]).items():
            assert_array_equal(figures, alone[name], err_msg=name)


def test_a_sparse_table_is_checked_as_its_dense_twin_is():
    values = Design(200, 12, TWO, "binary").draw(np.random.default_rng(0))
    table, fit = analyse(values)
    lazy = evidence(Standardised(sparse.csr_array(values), fit.center, fit.scale), fit, table[:, 0])
    for name, figures in evidence(table, fit, table[:, 0]).items():
        assert_allclose(lazy[name], figures, err_msg=name)


AWKWARD = {
    "three rows": lambda normal: normal[:3],
    "one column": lambda normal: normal[:, :1],
    "copies of one column": lambda normal: normal[:, :1] * np.arange(1, 7),
    "copies of three rows": lambda normal: normal[np.arange(120) % 3],
    "one cell in each column": lambda normal: np.eye(120, 6),
    "huge": lambda normal: np.where(normal > 1.5, np.nan, normal * 1e100),
    "tiny": lambda normal: np.where(normal > 1.5, np.nan, normal * 1e-100),
    "one wild row": lambda normal: np.vstack([normal[:1] * 1e9, normal[1:]]),
    "an empty row": lambda normal: np.vstack([normal[:1] * np.nan, normal[1:]]),
}


@pytest.mark.parametrize("scaled", [True, False])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_tables_give_numbers(name, scaled):
    random = np.random.default_rng(0)
    table = AWKWARD[name](random.normal(size=(120, 6)))
    figures = evidence(*analyse(table, scaled), random.normal(size=len(table)), scaled)
    assert [check for check, each in figures.items() if np.isnan(each).any()] == []
