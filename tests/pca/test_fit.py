import functools
import itertools
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from references import assert_same_up_to_sign, values
from scipy import sparse

from eigenlens import InputError
from eigenlens.methods.pca.blocks import Block
from eigenlens.methods.pca.fit import choose_solver, fit_pca, fix_signs
from eigenlens.methods.pca.krylov import leading_eigenpairs
from eigenlens.methods.pca.sources import BlockSource, InMemory
from eigenlens.parallel import using_threads

SOLVERS = ["svd", "covariance", "gram", "krylov"]


class Batches(BlockSource):
    """A block source that hands over rows of its own choosing."""

    width = None

    def __init__(self, rows, cuts):
        self.blocks, self.width = [Block(each) for each in np.split(rows, cuts)], rows.shape[1]

    def reduce(self, summarise, merge):
        return functools.reduce(merge, map(summarise, self.blocks))


def by_definition(rows, scale=True, weights=None):
    covariance = np.cov(rows.T, aweights=weights, ddof=0) * len(rows) / (len(rows) - 1)
    if scale:
        covariance /= np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))
    variances, vectors = np.linalg.eigh(covariance)
    return variances[::-1], fix_signs(vectors.T[::-1])


def with_spectrum(singular_values, height, width, seed=0):
    """Centred rows with exactly these singular values, and their axes."""
    random = np.random.default_rng(seed)
    left = random.normal(size=(height, len(singular_values)))
    left = np.linalg.qr(left - left.mean(axis=0))[0]
    axes = np.linalg.qr(random.normal(size=(width, len(singular_values))))[0].T
    return left * singular_values @ axes, fix_signs(axes)


def rows_of(table, block):
    """The rows and columns that R's `setup` and the block's call select."""
    frame, name = table.frame, table.path.parent.name
    columns = table[block]["rotation"]["rows"]
    if name == "nfl_combine_2021":
        frame = frame[~frame.POS.isin(["QB", "K", "P", "LS"])]
    if name == "nfl_combine_raw":
        height = frame.Ht.str.split("-", expand=True).astype(float)
        frame = frame.assign(Ht=12 * height[0] + height[1])
        frame = frame[frame.Year == 2021] if block == "year_2021" else frame
    return frame.dropna(subset=table["prcomp_scaled"]["rotation"]["rows"])[columns].to_numpy(float)


STANDARD = "carpentries_xy decathlon iris nfl_combine_2021 nfl_combine_raw time_countries usarrests"
BLOCKS = [
    *itertools.product([*STANDARD.split(), "villanova"], ["prcomp_scaled", "prcomp_unscaled"]),
    ("wine_famd", "prcomp_scaled"),
    ("nfl_combine_2021", "three_measures"),
    ("nfl_combine_raw", "three_measures"),
    ("nfl_combine_raw", "year_2021"),
]


@pytest.mark.parametrize(("name", "block"), BLOCKS)
def test_agrees_with_prcomp_from_memory_and_in_batches(reference, name, block):
    rows, theirs = rows_of(reference(name), block), reference(name)[block]
    rank = min(len(rows) - 1, rows.shape[1])
    for source in (rows, Batches(rows, [1, 7])):
        fit = fit_pca(source, scale=block != "prcomp_unscaled")
        assert_allclose(np.sqrt(fit.variances), theirs["sdev"][:rank], rtol=1e-9)
        assert_allclose(fit.variances / fit.total, theirs["proportion"][:rank], rtol=1e-9)
        assert_allclose(fit.center, list(theirs["center"].values()), rtol=1e-9, atol=1e-12)
        assert_same_up_to_sign(fit.axes.T, values(theirs["rotation"])[:, :rank], 1e-9)
        scores = values(theirs["scores"])[:, :rank]
        assert_same_up_to_sign(fit.scores(rows)[: len(scores), : scores.shape[1]], scores, 1e-9)


@pytest.mark.parametrize("shape", [(500, 320), (320, 500)])
@pytest.mark.parametrize("container", [np.asarray, np.asfortranarray, sparse.csc_array])
@pytest.mark.parametrize("solver", SOLVERS)
def test_every_solver_gives_the_weighted_answer(solver, container, shape):
    random = np.random.default_rng(1)
    rows = random.normal(size=shape) * (random.random(shape) < 0.2)
    rows[:, 0] += 1e6
    weights = random.random(len(rows))
    variances, axes = by_definition(rows, weights=weights)
    fit = fit_pca(container(rows), weights=7 * weights, n_components=4, solver=solver)
    assert fit.solver == solver
    assert_allclose(fit.variances[:4], variances[:4], rtol=1e-9)
    assert_allclose(fit.axes, axes[:4], atol=1e-8 if solver == "krylov" else 1e-9)
    assert fit.total == pytest.approx(shape[1])
    expected = (rows - fit.center) / fit.scale @ fit.axes.T
    assert_allclose(fit.scores(container(rows)), expected, atol=1e-11)


@pytest.mark.parametrize(("dtype", "offset", "rtol"), [("f8", 1e8, 1e-7), ("f4", 1e3, 1e-4)])
@pytest.mark.parametrize("solver", SOLVERS)
def test_an_offset_leaves_the_variances_alone(solver, dtype, offset, rtol):
    rows = with_spectrum(np.sqrt([9, 4, 1]) * np.sqrt(299), 300, 3)[0]
    rows = (rows + offset).astype(dtype)
    sources = [rows, sparse.csr_array(rows)]
    sources += [Batches(rows, range(1, 300))] * (solver in ("covariance", "krylov"))
    for source in sources:
        assert_allclose(fit_pca(source, scale=False, solver=solver).variances, [9, 4, 1], rtol=rtol)


@pytest.mark.parametrize("shape", [(100, 6), (30_000, 6), (40, 3_000)])
def test_variances_eighteen_orders_apart_keep_their_digits(shape):
    singular_values = np.logspace(0, -9, 6)
    rows, axes = with_spectrum(singular_values, *shape)
    fit = fit_pca(rows, scale=False)
    assert_allclose(np.sqrt(fit.variances * (len(rows) - 1)), singular_values, rtol=1e-6)
    assert_allclose(fit.axes, axes, atol=1e-6)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("shape", [(200, 10), (20_000, 10), (50, 2_000)])
def test_no_component_lies_beyond_the_rank(shape, dtype):
    rows = (with_spectrum([30, 10], *shape)[0] + 5).astype(dtype)
    assert len(fit_pca(rows).axes) == len(fit_pca(rows).variances) == 2


@pytest.mark.parametrize("solver", SOLVERS)
def test_ten_rows_have_nine_components(solver):
    rows = np.random.default_rng(0).normal(size=(10, 200))
    assert fit_pca(rows, solver=solver).axes.shape == (9, 200)


@pytest.mark.parametrize("solver", SOLVERS)
def test_constant_columns_play_no_part(solver):
    rows = np.random.default_rng(0).normal(size=(70, 5))
    rows[:, 1], rows[:, 3] = 0.1, 1e9 / 7
    for source in (rows, sparse.csr_array(rows)):
        fit = fit_pca(source, solver=solver)
        assert_allclose(fit.variances, by_definition(rows[:, ::2])[0])
        assert_allclose(fit.axes[:, 1::2], 0, atol=1e-12)
    assert fit_pca(rows[:, 1::2], solver=solver).axes.shape == (0, 2)


@pytest.mark.parametrize("seed", range(10))
def test_any_order_and_batching_gives_one_answer(seed):
    random = np.random.default_rng(seed)
    rows = random.normal(size=(120, 6)) @ random.normal(size=(6, 6)) + 10 ** random.uniform(0, 5, 6)
    batches = Batches(random.permutation(rows), np.sort(random.integers(0, 121, 20)))
    whole, batched = fit_pca(rows), fit_pca(batches)
    assert_allclose(batched.variances, whole.variances, rtol=1e-9)
    assert_allclose(batched.axes, whole.axes, atol=1e-9)


def test_whole_weights_are_repeated_rows():
    random = np.random.default_rng(0)
    rows, repeats = random.normal(size=(40, 4)), random.integers(0, 4, 40)
    weighted = fit_pca(rows, weights=repeats.astype(float), ddof=0, scale=False)
    repeated = fit_pca(np.repeat(rows, repeats, axis=0), ddof=0, scale=False)
    assert_allclose(weighted.variances, repeated.variances)
    assert_allclose(weighted.scores(rows), repeated.scores(rows))


@pytest.mark.parametrize("solver", [None, "krylov"])
def test_square_noise_gives_the_true_first_component(solver):
    rows = np.random.default_rng(0).normal(size=(600, 600))
    fit = fit_pca(rows, scale=False, n_components=2, solver=solver)
    assert_allclose(fit.axes, by_definition(rows, scale=False)[1][:2], atol=1e-8)


@pytest.mark.parametrize(
    "diagonal",
    [
        np.r_[np.full(20, 2.0), np.linspace(1, 0, 1500)],  # more copies than a block has vectors
        np.r_[3.0, 2.0, 1.0, np.zeros(1500)],  # the rank runs out
        np.zeros(800),
        np.logspace(8, 0, 1500),
    ],
)
def test_krylov_finds_a_known_spectrum(diagonal):
    found, vectors = leading_eigenpairs(lambda v: diagonal[:, None] * v, len(diagonal), 24, seed=0)
    assert_allclose(found, diagonal[:24], rtol=1e-10, atol=1e-14)
    assert_allclose(vectors @ vectors.T, np.eye(24), atol=1e-12)
    assert_allclose(vectors * diagonal, found[:, None] * vectors, atol=1e-9 * diagonal[0])


def test_krylov_says_when_it_has_not_converged():
    diagonal = np.linspace(1, 0, 3000)[:, None]
    with pytest.raises(InputError, match="did not settle"):
        leading_eigenpairs(diagonal.__mul__, 3000, 5, seed=0, most_restarts=1)


@pytest.mark.parametrize(
    ("shape", "count", "solver"),
    [
        ((178, 13), None, "svd"),
        ((10**6, 100), 10, "covariance"),
        ((500, 50_000), 10, "gram"),
        ((20_000, 10_000), 10, "krylov"),
        ((20_000, 10_000), 2_000, "covariance"),
    ],
)
def test_the_shape_chooses_the_solver(shape, count, solver):
    assert choose_solver(InMemory(Block(np.broadcast_to(0.0, shape))), count) == solver


@pytest.mark.parametrize(
    "make",
    [
        lambda: np.random.default_rng(0).normal(9, 1, size=(200_000, 20)),
        lambda: np.random.default_rng(0).normal(size=(100, 20_000)),
        lambda: sparse.random_array((6_000, 400), density=0.9, rng=0).power(9).tocsr(),
    ],
)
def test_the_number_of_threads_changes_no_bit(make):
    rows, scores = make(), []
    for threads in (1, 3):
        with using_threads(threads):
            scores.append(fit_pca(rows, n_components=2).scores(rows))
    assert_array_equal(*scores)


def peak_bytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_a_tall_table_is_not_copied():
    rows = np.random.default_rng(0).normal(100, 1, size=(200_000, 25))
    with using_threads(2):
        assert peak_bytes(lambda: fit_pca(rows)) < rows.nbytes / 10


def test_a_sparse_table_stays_sparse():
    rows = (
        sparse.random_array((20_000, 2_000), density=0.002, rng=0) * np.arange(2_000, 0, -1) ** 9.0
    )
    fit_pca(rows.tocsr()[:400, :400], n_components=1)  # compiling is no part of the measure
    peak = peak_bytes(lambda: fit_pca(rows, scale=False, n_components=3).scores(rows))
    assert peak < 20_000 * 2_000 * 8 / 20


def test_a_cell_stored_in_two_pieces_is_their_sum():
    pieces = sparse.csr_array(([1.0, 2, 5, 4], [0, 0, 1, 0], [0, 2, 3, 4]), shape=(3, 2))
    fit = fit_pca(pieces, scale=False, solver="krylov")
    assert_allclose(fit.column_variances, pieces.toarray().var(axis=0, ddof=1))
    assert pieces.nnz == 4


def test_a_tie_for_the_sign_goes_to_the_first_column():
    assert_array_equal(np.sign(fix_signs(np.array([[-0.7, 0.7 + 1e-12]]))), [[1, -1]])


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("solver", SOLVERS)
def test_numbers_that_are_not_finite_are_refused(solver, bad):
    rows = np.random.default_rng(0).normal(size=(30, 3))
    rows[17, 1] = bad
    with pytest.raises(InputError, match="NaN, infinity"):
        fit_pca(rows, solver=solver)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("units", [[1e-200, 1, 1, 1], [1e-290] * 4, [1e250, 1, 1e-160, 1e155]])
def test_tiny_and_huge_units_change_no_standardised_component(solver, units):
    random = np.random.default_rng(0)
    rows = random.normal(size=(80, 4)) @ random.normal(size=(4, 4))
    rows[:30, 0] = 0  # so that a batch gives no hint of its column's size
    variances, axes = by_definition(rows)
    batches = [Batches(rows * units, [1, 30, 31])] * (solver in ("covariance", "krylov"))
    for source in [rows * units, sparse.csr_array(rows * units), *batches]:
        fit = fit_pca(source, solver=solver)
        assert_allclose(fit.variances, variances, rtol=1e-8)
        assert_allclose(fit.axes, axes, atol=1e-7)
        assert_allclose(fit.scale, rows.std(axis=0, ddof=1) * units)
        assert_allclose(fit.scores(rows * units).var(axis=0, ddof=1), variances, rtol=1e-8)


@pytest.mark.parametrize(("unit", "word"), [(1e-200, "small"), (1e200, "large")])
def test_unscaled_variances_beyond_float64_are_refused(unit, word):
    with pytest.raises(InputError, match=f"too {word} to work with. Standardise"):
        fit_pca(unit * np.random.default_rng(0).normal(size=(20, 3)), scale=False)
