"""scikit-learn's TSNE, on our core. docs/tsne.md lists the deliberate differences."""

import warnings
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import _fit_context
from sklearn.utils._param_validation import Interval, StrOptions

from eigenlens.arrays import is_sparse
from eigenlens.errors import InputError
from eigenlens.estimators.maps import MapEstimator
from eigenlens.methods.embedding import Embedding
from eigenlens.methods.neighbours.graph import NeighbourGraph
from eigenlens.methods.tsne.descent import Tuning, schedule
from eigenlens.methods.tsne.fit import fit_maps

_AUTO = StrOptions({"auto"})
_SPREAD_PER_WIDTH = 6**-0.5  # of points that fill a square cell


class TSNE(MapEstimator):
    """t-distributed stochastic neighbour embedding, with scikit-learn's parameters.

    The schedule and the accuracy default to "auto", our tuned settings; a number is honoured.
    `scale=True` standardises the columns first, and `transform` places new rows on the map.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **MapEstimator._parameter_constraints,
        "n_components": [Interval(Integral, 1, None, closed="left")],
        "perplexity": [Interval(Real, 0, None, closed="neither")],
        "early_exaggeration": [_AUTO, Interval(Real, 1, None, closed="left")],
        "learning_rate": [_AUTO, Interval(Real, 0, None, closed="neither")],
        "max_iter": [_AUTO, Interval(Integral, 250, None, closed="left")],
        "n_iter_without_progress": [_AUTO, Interval(Integral, -1, None, closed="left")],
        "min_grad_norm": [_AUTO, Interval(Real, 0, None, closed="left")],
        "metric_params": [dict, None],
        "init": [StrOptions({"pca", "random"}), np.ndarray],
        "method": [StrOptions({"barnes_hut", "exact"})],
        "angle": [_AUTO, Interval(Real, 0, 1, closed="both")],
    }
    _title = "t-SNE"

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
        self._fit(rows)
        self.kl_divergence_ = self._map.kl_divergence
        self.n_iter_ = self._map.steps - 1  # the last step's number, as scikit-learn gives it
        # The rate of the last step, in scikit-learn's units.
        _, last_rate, _ = schedule(rows.shape[0], self._map.perplexity, 1, self._tuning())[-1]
        self.learning_rate_ = float(last_rate) * rows.shape[0] / 4
        self.perplexity_ = self._map.perplexity
        if self.perplexity_ < self.perplexity:
            warnings.warn(self.notes_[0], stacklevel=3)
        if self.verbose:
            print(f"[t-SNE] KL divergence after {self._map.steps} steps: {self.kl_divergence_:.6f}")
        return self

    def _draw(self, graph: NeighbourGraph) -> Embedding:
        perplexity = max(self.perplexity, 1)  # from 1 down, a row attends to its nearest alone
        size, tuning = self.n_components, self._tuning()
        return fit_maps(graph, [perplexity], n_components=size, start=self.init, tuning=tuning)[0]

    @property
    def _metric_options(self) -> dict[str, Any]:
        return self.metric_params or {}

    def _refuse_conflicts(self, rows: Any) -> None:
        if self.method == "barnes_hut" and self.n_components > 3:
            raise InputError("'n_components' should be at most 3, unless method='exact'.")
        if self.method == "exact" and self.angle != "auto":
            warnings.warn(f"angle={self.angle} has no effect with method='exact'.", stacklevel=4)
        if self.method == "exact" and is_sparse(rows):
            raise TypeError("method='exact' needs every distance, so they cannot be sparse.")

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


def _given(value: Any) -> Any:
    return None if isinstance(value, str) else value
