"""95% intervals for the components' shares and loadings, by resampling rows.

A resample is only a vector of row weights, so no table is copied. Its components are sought
within the span of the fit's leading axes, and one step of power iteration then frees them from
that span. With few columns the span is everything, and the answer is exact.

A long table's rows are resampled in random bundles, whose moments are summed once. Bundles of
independent rows are independent, so the intervals are the same.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, Indices, random_stream
from eigenlens.checks.fitted import Fitted
from eigenlens.methods.pca.fit import PCAFit
from eigenlens.methods.sampling import Sample, divisors, effective_count, rows_within
from eigenlens.parallel import chunks, map_threads, serial_blas

_SPARE_AXES = 10
_CELLS = 2_000_000
_BATCH_CELLS = 500_000
_NARROW = 32  # columns, up to which a resample's whole covariance is the cheaper way
_BUNDLES, _BUNDLED_FROM, _BUNDLED_WIDTH = 1000, 4000, 100  # and rows, and columns at most
_ROUND = 8  # batches whose results are held at once


@dataclass(frozen=True)
class Bootstrap:
    share_low: Array  # (k,)
    share_high: Array
    loading_low: Array  # (k, p)
    loading_high: Array
    repeats: int
    rows: int


def affordable_rows(width: int) -> int:
    return rows_within(_CELLS, width)


def bootstrap(
    fitted: Fitted,
    k: int,
    *,
    repeats: int | None = None,
    rows: int | None = None,
    effects: Array | None = None,
) -> Bootstrap:
    """Intervals for the first `k` components. A series gives their (k, k) design `effects`."""
    from scipy.special import expit, stdtrit

    fit = fitted.fit
    with serial_blas:
        sample = fitted.sample(rows or affordable_rows(len(fit.center)))
        resampler = _Resampler(sample, fit, k, fitted.rescale, fitted.seed)
        repeats = repeats or int(np.clip(4e10 // (resampler.cost + 1), 50, 400))
        odds, loadings = (each[0] for each in resampler.solve(resampler.weights[None]))
        odds_moves, loading_errors = resampler.deviations(odds, loadings, repeats, fitted.seed)
    used = effective_count(len(sample.rows), sample.weights)
    fitted_odds, narrowing = _log_odds(fit.variances[:k] / fit.total), 1.0
    # Filled cells make a fit look tidier than its evidence, so with empty cells the intervals
    # lie around what the observed ones say. Otherwise they are the whole table's.
    if not sample.gappy:
        odds, loadings = fitted_odds, fit.axes[:k]
        narrowing = min(used / fitted.evidence, 1.0)

    def reach(effect: Array) -> Array:
        freedom = max(used - 2, 1)
        quantile = stdtrit(np.clip(freedom / narrowing / effect, 1, freedom), 0.975)
        return np.asarray(quantile * np.sqrt(effect * narrowing * used / freedom))

    # A share moves with the variance of any component, and an axis with its covariances.
    effects = np.ones((k, k)) if effects is None else effects
    margin = reach(effects.diagonal().max()) * odds_moves.std(axis=0)
    loading_errors *= reach(effects.max(axis=1, where=~np.eye(k, dtype=bool), initial=1))[:, None]
    middle = odds - narrowing * odds_moves.mean(axis=0)
    return Bootstrap(
        share_low=expit(np.minimum(middle - margin, fitted_odds)),
        share_high=expit(np.maximum(middle + margin, fitted_odds)),
        loading_low=np.clip(loadings - loading_errors, -1, fit.axes[:k]),
        loading_high=np.clip(loadings + loading_errors, fit.axes[:k], 1),
        repeats=repeats,
        rows=len(sample.rows),
    )


def _log_odds(shares: Array) -> Array:
    shares = np.clip(shares, 1e-30, 1 - 1e-15)
    return np.asarray(np.log(shares) - np.log1p(-shares))


class _Resampler:
    def __init__(self, sample: Sample, fit: PCAFit, k: int, rescale: bool, seed: int) -> None:
        self._k = k
        self._basis = fit.axes[: k + _SPARE_AXES]  # (q, p)
        # Single precision is ample, unless a component is tiny beside the first.
        precision = np.float32 if fit.variances[k - 1] > 1e-3 * fit.variances[0] else float
        self._unit = np.sqrt(fit.column_variances.max())
        self._values = (sample.values / self._unit).astype(precision)
        self._squares = self._values**2
        self._present: Array | None = (~sample.missing).astype(precision) if sample.gappy else None
        self._products: Array | None = None  # (p (p + 1) / 2, n), of every two columns
        self.weights, (count, width) = sample.weights, sample.values.shape
        if count >= _BUNDLED_FROM and width <= _BUNDLED_WIDTH and precision is np.float32:
            self._bundle(random_stream(seed, "bundles").permutation(count))
        elif width <= _NARROW and precision is np.float32:
            columns = np.ascontiguousarray(self._values.T)
            self._products = np.concatenate(
                [each * columns[at:] for at, each in enumerate(columns)]
            )
        self._targets = fit.column_variances / self._unit**2 if rescale else None

    def _bundle(self, order: Indices) -> None:
        """Each bundle becomes one row, which holds the weighted means of its own."""
        spare = -len(order) % _BUNDLES  # places that weigh nothing
        rows = np.pad(order, (0, spare)).reshape(-1, _BUNDLES).T
        shares = np.pad(self.weights[order], (0, spare)).reshape(-1, _BUNDLES).T
        self.weights = shares.sum(axis=1)
        shares = (shares / self.weights[:, None].clip(1e-300)).astype(self._values.dtype)[:, None]
        values, pairs = self._values[rows], np.triu_indices(self._values.shape[1])
        self._products = ((values.mT * shares) @ values)[:, *pairs].T
        self._values, self._squares = (shares @ values)[:, 0], (shares @ values**2)[:, 0]
        if self._present is not None:
            self._present = (shares @ self._present[rows])[:, 0]

    @property
    def cost(self) -> int:
        return int(self._values.size) * (len(self._basis) + self._k)

    def deviations(
        self, odds: Array, loadings: Array, repeats: int, seed: int
    ) -> tuple[Array, Array]:
        """Each resample's change in log odds, and the loadings' root mean square change."""
        count, width = self._values.shape

        def run(batch: slice) -> tuple[Array, Array]:
            random = random_stream(seed, "bootstrap", batch.start)
            draws = random.integers(count, size=(batch.stop - batch.start, count))
            weights = np.stack([np.bincount(each, minlength=count) for each in draws])
            shares = weights * self.weights
            new_odds, new_loadings = self.solve(shares / shares.sum(axis=1, keepdims=True))
            # A resample of very few distinct rows has shares of 0 or 1, at no finite odds.
            return np.clip(new_odds - odds, -3, 3), ((new_loadings - loadings) ** 2).sum(axis=0)

        held = (count + width) * len(self._basis) if self._products is None else count + width**2
        batches = chunks(repeats, max(4, _BATCH_CELLS // held))
        moves, squares = [], np.zeros(loadings.shape)
        for some in chunks(len(batches), _ROUND):
            for moved, squared in map_threads(run, batches[some]):
                moves.append(moved)
                squares += squared
        return np.concatenate(moves), np.sqrt(squares / repeats)

    def solve(self, weights: Array) -> tuple[Array, Array]:
        """For (b, n) weights: the shares' (b, k) log odds and the (b, k, p) loadings."""
        weights = weights.astype(self._values.dtype)
        factors, means, excess, total = self._scaling(weights)
        # The covariance is F (Xᵀ W X - m mᵀ) F - diag(excess), where F = diag(factors).
        directions = (self._basis * factors[:, None]).astype(weights.dtype)
        within, pull = self._scatter(directions, weights, means)
        within = within - (self._basis * excess[:, None]) @ self._basis.T
        spectra, vectors = np.linalg.eigh(within)
        turns = _aligned(vectors, self._k)
        axes = turns @ self._basis
        images = pull(turns.astype(weights.dtype)) * factors[:, None] - axes * excess[:, None]
        lengths = np.maximum(np.linalg.norm(images, axis=2), 1e-150)
        inside = np.maximum((images * axes).sum(axis=2), lengths / 10)
        # Shares go by rank, as the fit's do, plus what each axis gains outside the span.
        variances = spectra[:, ::-1][:, : self._k] + lengths**2 / inside - inside
        return _log_odds(variances / total[:, None]), images / lengths[:, :, None]

    def _scatter(
        self, directions: Array, weights: Array, means: Array
    ) -> tuple[Array, Callable[[Array], Array]]:
        """With C = Xᵀ W X - m mᵀ and (b, q, p) directions D: D C Dᵀ, and T ↦ T D C."""
        (copies, count), width = weights.shape, means.shape[1]
        if self._products is not None:
            moments, (down, across) = np.empty((copies, width, width)), np.triu_indices(width)
            moments[:, down, across] = moments[:, across, down] = weights @ self._products.T
            images = directions @ (moments - means[:, :, None] * means[:, None])
            return images @ directions.mT, lambda turns: turns @ images
        scores = (directions.reshape(-1, width) @ self._values.T).reshape(copies, -1, count)
        scores -= directions @ means[:, :, None]
        weighted = scores * weights[:, None]

        def pull(turns: Array) -> Array:
            pulls = (turns @ weighted).reshape(-1, count) @ self._values
            return np.reshape(pulls, (copies, -1, width))

        return weighted @ scores.mT, pull

    def _scaling(self, weights: Array) -> tuple[Array, Array, Array, Array]:
        """Each resample's column factors, means, excess on the diagonal, and total variance.

        Empty cells, held at zero, shrink a product of two columns by both their observed shares
        and a square by only one. Dividing by the shares overdoes the squares, by `excess`.
        """
        means = weights @ self._values
        squares = weights @ self._squares
        spread = (squares - means**2).astype(float)
        spread[spread < 1e-5 * squares] = 0  # the resample holds one value of this column
        present = 1.0 if self._present is None else np.maximum(weights @ self._present, 1e-3)
        variances = spread / present
        stretch = 1.0 if self._targets is None else np.sqrt(self._targets) / divisors(variances)
        factors = stretch * (spread > 0) / present
        variances = variances * stretch**2
        total = np.maximum(variances.sum(axis=1), 1e-150)
        return factors, means, variances * (1 / present - 1), total


def _aligned(vectors: Array, k: int) -> Array:
    """(b, k, q): for each of the fit's axes in turn, the nearest eigenvector left, facing its way.

    `vectors` is (b, q, q), with an eigenvector in each column, in the fit's own coordinates.
    """
    copies: Indices = np.arange(len(vectors))
    nearness = np.abs(vectors[:, :k])
    turns = np.empty(nearness.shape)
    for axis in range(k):
        nearest = nearness[:, axis].argmax(axis=1)
        nearness[copies, :, nearest] = -1
        chosen = vectors[copies, :, nearest]
        turns[:, axis] = np.where(chosen[:, [axis]] < 0, -chosen, chosen)
    return turns
