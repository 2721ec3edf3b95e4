"""scikit-learn's TSNE, on our core. docs/tsne.md lists the deliberate differences."""

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    _fit_context,
)
from sklearn.metrics.pairwise import _VALID_METRICS, pairwise_distances
from sklearn.preprocessing import StandardScaler
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from eigenlens import progress
from eigenlens.arrays import Array, is_sparse
from eigenlens.errors import InputError
from eigenlens.estimators.shared import seed_of
from eigenlens.methods.neighbours import METRICS
from eigenlens.methods.tsne.descent import Tuning, schedule
from eigenlens.methods.tsne.fit import fit_maps
from eigenlens.methods.tsne.place import place
from eigenlens.parallel import thread_count, using_threads

_AUTO = StrOptions({"auto"})
_ALIASES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan"}
_MOST_DENSE_CELLS = 400_000_000
_SPREAD_PER_WIDTH = 6**-0.5  # of points that fill a square cell


class TSNE(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """t-distributed stochastic neighbour embedding, with scikit-learn's parameters.

    The schedule and the accuracy default to "auto", our tuned settings; a number is honoured.
    `scale=True` standardises the columns first, and `transform` places new rows on the map.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_components": [Interval(Integral, 1, None, closed="left")],
        "perplexity": [Interval(Real, 0, None, closed="neither")],
        "early_exaggeration": [_AUTO, Interval(Real, 1, None, closed="left")],
        "learning_rate": [_AUTO, Interval(Real, 0, None, closed="neither")],
        "max_iter": [_AUTO, Interval(Integral, 250, None, closed="left")],
        "n_iter_without_progress": [_AUTO, Interval(Integral, -1, None, closed="left")],
        "min_grad_norm": [_AUTO, Interval(Real, 0, None, closed="left")],
        "metric": [StrOptions({*_VALID_METRICS, "precomputed"}), callable],
        "metric_params": [dict, None],
        "init": [StrOptions({"pca", "random"}), np.ndarray],
        "verbose": ["verbose"],
        "random_state": ["random_state"],
        "method": [StrOptions({"barnes_hut", "exact"})],
        "angle": [_AUTO, Interval(Real, 0, 1, closed="both")],
        "n_jobs": [
            None,
            Interval(Integral, 1, None, closed="left"),
            Interval(Integral, None, -1, closed="right"),
        ],
        "scale": ["boolean"],
    }
    scale = False  # for a subclass whose `__init__` sets only scikit-learn's parameters

    def __init__(
        self,
        n_components: int = 2,
        *,
        perplexity: float = 30.0,
        early_exaggeration: float | str = "auto",
        learning_rate: float | str = "auto",
        max_iter: int | str = "auto",
        n_iter_without_progress: int | str = "auto",
        min_grad_norm: float | str = "auto",
        metric: str | Callable[..., float] = "euclidean",
        metric_params: dict[str, Any] | None = None,
        init: Any = "pca",
        verbose: int = 0,
        random_state: Any = None,
        method: str = "barnes_hut",
        angle: float | str = "auto",
        n_jobs: int | None = None,
        scale: bool = False,
    ) -> None:
        self.n_components = n_components
        self.perplexity = perplexity
        self.early_exaggeration = early_exaggeration
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.n_iter_without_progress = n_iter_without_progress
        self.min_grad_norm = min_grad_norm
        self.metric = metric
        self.metric_params = metric_params
        self.init = init
        self.verbose = verbose
        self.random_state = random_state
        self.method = method
        self.angle = angle
        self.n_jobs = n_jobs
        self.scale = scale

    @_fit_context(prefer_skip_nested_validation=False)  # type: ignore[untyped-decorator]
    def fit(self, X: Any, y: Any = None) -> Self:
        rows = self._read(X, reset=True)
        self._refuse_conflicts(rows)
        self.mean_: Any = None
        self.scale_: Any = None
        if self.scale:
            scaler = StandardScaler().fit(rows)
            self.mean_, self.scale_ = scaler.mean_, scaler.scale_
        self._rows = None if self.metric == "precomputed" else self._scaled(rows)
        tuning, seed = self._tuning(), seed_of(self.random_state)
        with self._threads(), progress.watched_by(_Printer()) if self.verbose else nullcontext():
            [self._map] = fit_maps(
                rows if self._rows is None else self._comparable(self._rows),
                [max(self.perplexity, 1)],  # from 1 down, a row attends to its nearest alone
                n_components=self.n_components,
                metric=self._core_metric,
                start=self.init,
                seed=seed,
                tuning=tuning,
            )
        if self._rows is rows:  # the caller may change the array before `transform`
            self._rows = np.array(rows)
        self.embedding_ = self._map.coordinates.astype(np.float32)
        self.kl_divergence_ = self._map.kl_divergence
        self.n_iter_ = self._map.steps - 1  # the last step's number, as scikit-learn gives it
        # The rate of the last step, in scikit-learn's units.
        _, last_rate, _ = schedule(rows.shape[0], self._map.perplexity, 1, tuning)[-1]
        self.learning_rate_ = float(last_rate) * rows.shape[0] / 4
        self.perplexity_ = self._map.perplexity
        self.notes_ = [note.text for note in self._map.notes]
        if self.perplexity_ < self.perplexity:
            warnings.warn(self.notes_[0], stacklevel=3)
        if self.verbose:
            print(f"[t-SNE] KL divergence after {self._map.steps} steps: {self.kl_divergence_:.6f}")
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        return np.array(self.fit(X).embedding_)

    def transform(self, X: Any) -> Array:
        """Places for new rows on the fitted map, each found without regard to the others."""
        check_is_fitted(self)
        rows = self._scaled(self._read(X, reset=False))
        with self._threads():
            queries = rows if self._rows is None else self._comparable(rows)
            return place(queries, self._rows, self._map).astype(np.float32)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    @property
    def _n_features_out(self) -> int:
        return int(self.embedding_.shape[1])

    @property
    def _core_metric(self) -> str:
        """Any metric but our own is turned into a matrix of distances first."""
        name = _ALIASES.get(self.metric, self.metric) if isinstance(self.metric, str) else ""
        return name if name in METRICS and not self.metric_params else "precomputed"

    def _read(self, X: Any, *, reset: bool) -> Any:
        rows = validate_data(
            self,
            X,
            reset=reset,
            accept_sparse="csr",
            dtype=[np.float64, np.float32],
            ensure_min_samples=2 if reset else 1,
            ensure_all_finite="allow-nan" if self.metric == "nan_euclidean" else True,
        )
        if self.metric == "precomputed":
            check_non_negative(rows, "TSNE, whose distances must be positive or zero")
        elif is_sparse(rows):
            _check_size(rows.shape, "Sparse input is made dense. Reduce it with PCA first")
            rows = rows.toarray()
        return rows

    def _refuse_conflicts(self, rows: Any) -> None:
        count = rows.shape[0]
        if self.method == "barnes_hut" and self.n_components > 3:
            raise InputError("'n_components' should be at most 3, unless method='exact'.")
        if self.method == "exact" and self.angle != "auto":
            warnings.warn(f"angle={self.angle} has no effect with method='exact'.", stacklevel=4)
        if self.metric != "precomputed":
            return
        if count != rows.shape[1]:
            raise InputError(f"X should be a square distance matrix, but is {rows.shape}.")
        if self.scale or self.metric_params:
            raise InputError("Neither scale nor metric_params applies to precomputed distances.")
        if is_sparse(rows) and self.method == "exact":
            raise TypeError("method='exact' needs every distance, so they cannot be sparse.")
        if is_sparse(rows) and isinstance(self.init, str) and self.init == "pca":
            raise InputError("init='pca' cannot be used with sparse distances. Use 'random'.")

    def _scaled(self, rows: Array) -> Array:
        return rows if self.scale_ is None else (rows - self.mean_) / self.scale_

    def _comparable(self, rows: Array) -> Array:
        """The rows, or under a metric that is not our own, their distances to the fitted ones."""
        if self._core_metric != "precomputed" or self._rows is None:
            return rows
        way_out = "This metric needs a matrix of distances. Use euclidean, cosine or manhattan"
        _check_size((len(rows), len(self._rows)), way_out)
        # Given one array twice, it would estimate a metric's parameters, unknown to `transform`.
        distances = pairwise_distances(
            rows.view(),
            self._rows,
            metric=self.metric,
            n_jobs=self.n_jobs,
            **(self.metric_params or {}),
        )
        return np.asarray(distances)

    def _tuning(self) -> Tuning:
        rate, angle = _given(self.learning_rate), _given(self.angle)
        return Tuning(
            early_exaggeration=_given(self.early_exaggeration),
            length=_given(self.max_iter),
            rate=rate and 4 * rate,
            tolerance=angle and _SPREAD_PER_WIDTH * angle,
            exact=self.method == "exact",
            patience=_given(self.n_iter_without_progress),
            least_gradient=_given(self.min_grad_norm),
        )

    def _threads(self) -> Any:
        jobs = self.n_jobs
        return using_threads(max(thread_count() + 1 + jobs, 1) if jobs and jobs < 0 else jobs)


class _Printer(progress.Watcher):
    @contextmanager
    def task(self, title: str, total: float) -> Iterator[progress.Advance]:
        began, done = time.perf_counter(), 0.0

        def advance(amount: float) -> None:
            nonlocal done
            before, done = done, done + amount / total
            if int(10 * done) > int(10 * before):
                left = (time.perf_counter() - began) * max(1 / done - 1, 0)
                print(f"[t-SNE] {title}: {done:.0%}, about {left:.0f} s left", flush=True)

        yield advance


def _given(value: Any) -> Any:
    return None if isinstance(value, str) else value


def _check_size(shape: tuple[int, int], way_out: str) -> None:
    if shape[0] * shape[1] > _MOST_DENSE_CELLS:
        raise InputError(f"{shape[0]:,} by {shape[1]:,} numbers are too many to hold. {way_out}.")
