"""What the TSNE and UMAP estimators share: reading rows, foreign metrics and placing new rows."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.metrics.pairwise import _VALID_METRICS, pairwise_distances
from sklearn.preprocessing import StandardScaler
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from eigenlens import progress
from eigenlens.arrays import Array, is_sparse
from eigenlens.errors import InputError
from eigenlens.estimators.shared import seed_of
from eigenlens.methods.embedding import Embedding
from eigenlens.methods.neighbours import METRICS
from eigenlens.methods.neighbours.graph import NeighbourGraph
from eigenlens.methods.tsne.place import place
from eigenlens.parallel import thread_count, using_threads

_ALIASES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan"}
_MOST_DENSE_CELLS = 400_000_000


class MapEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "metric": [StrOptions({*_VALID_METRICS, "precomputed"}), callable],
        "verbose": ["verbose"],
        "random_state": ["random_state"],
        "n_jobs": [
            None,
            Interval(Integral, 1, None, closed="left"),
            Interval(Integral, None, -1, closed="right"),
        ],
        "scale": ["boolean"],
    }
    scale = False  # for a subclass whose `__init__` sets only scikit-learn's parameters
    _title: ClassVar[str]

    def _draw(self, graph: NeighbourGraph) -> Embedding:
        raise NotImplementedError

    @property
    def _metric_options(self) -> dict[str, Any]:
        raise NotImplementedError

    def _fit(self, rows: Any) -> None:
        self._refuse_bad_distances(rows)
        self.mean_: Any = None
        self.scale_: Any = None
        if self.scale:
            scaler = StandardScaler().fit(rows)
            self.mean_, self.scale_ = scaler.mean_, scaler.scale_
        self._rows = None if self.metric == "precomputed" else self._scaled(rows)
        watching = progress.watched_by(_Printer(self._title)) if self.verbose else nullcontext()
        with self._threads(), watching:
            points = rows if self._rows is None else self._comparable(self._rows)
            graph = NeighbourGraph(points, self._core_metric, seed_of(self.random_state))
            self._map: Any = self._draw(graph)
        if self._rows is rows:  # the caller may change the array before `transform`
            self._rows = np.array(rows)
        self.embedding_ = self._map.coordinates.astype(np.float32)
        self.notes_ = [note.text for note in self._map.notes]

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        return np.array(self.fit(X, y).embedding_)

    def transform(self, X: Any) -> Array:
        """Places for new rows on the fitted map, each found without regard to the others."""
        check_is_fitted(self)
        rows = self._scaled(self._read(X, reset=False))
        if self._rows is not None and np.array_equal(rows, self._rows):  # spares a search
            return np.array(self.embedding_)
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
        return name if name in METRICS and not self._metric_options else "precomputed"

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
            check_non_negative(
                rows, f"{type(self).__name__}, whose distances must be positive or zero"
            )
        elif is_sparse(rows):
            _check_size(rows.shape, "Sparse input is made dense. Reduce it with PCA first")
            rows = rows.toarray()
        return rows

    def _refuse_bad_distances(self, rows: Any) -> None:
        if self.metric != "precomputed":
            return
        if rows.shape[0] != rows.shape[1]:
            raise InputError(f"X should be a square distance matrix, but is {rows.shape}.")
        if self.scale or self._metric_options:
            raise InputError("Precomputed distances take neither scale nor a metric's parameters.")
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
            **self._metric_options,
        )
        return np.asarray(distances)

    def _threads(self) -> Any:
        jobs = self.n_jobs
        return using_threads(max(thread_count() + 1 + jobs, 1) if jobs and jobs < 0 else jobs)


class _Printer(progress.Watcher):
    def __init__(self, method: str) -> None:
        self._method = method

    @contextmanager
    def task(self, title: str, total: float) -> Iterator[progress.Advance]:
        began, done = time.perf_counter(), 0.0

        def advance(amount: float) -> None:
            nonlocal done
            before, done = done, done + amount / total
            if int(10 * done) > int(10 * before):
                left = (time.perf_counter() - began) * max(1 / done - 1, 0)
                print(f"[{self._method}] {title}: {done:.0%}, about {left:.0f} s left", flush=True)

        yield advance


def _check_size(shape: tuple[int, int], way_out: str) -> None:
    if shape[0] * shape[1] > _MOST_DENSE_CELLS:
        raise InputError(f"{shape[0]:,} by {shape[1]:,} numbers are too many to hold. {way_out}.")
