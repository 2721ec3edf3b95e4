"""umap-learn's UMAP, on our core. docs/umap.md lists the deliberate differences."""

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
from eigenlens.methods.umap.fit import MOST_DIMENSIONS, fit_umap

# Programs often spell out these defaults, which are all that we have of them.
_FIXED = {
    "output_metric": "euclidean",
    "set_op_mix_ratio": 1.0,
    "local_connectivity": 1.0,
    "densmap": False,
}


class UMAP(MapEstimator):
    """Uniform manifold approximation and projection, with umap-learn's main parameters.

    The same input and `random_state` give the same map on any number of threads.

    Parameters
    ----------
    n_neighbors : int, default=15
        The size of each row's neighbourhood, counting the row.
    n_components : int, default=2
        At most 50.
    metric : str or callable, default="euclidean"
        Any of scikit-learn's. Euclidean, cosine and Manhattan need no matrix of distances.
    min_dist, spread : float, default=0.1 and 1.0
        How closely points may pack, and the scale of the map.
    init : {"auto", "pca", "spectral", "random"} or ndarray, default="auto"
        "auto" is "pca", or "spectral" for a sparse matrix of distances.
    n_epochs : int, default=None
        None takes 300 for a small table, and 200 from 4,000 rows.
    scale : bool, default=False
        Standardise the columns first.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
    notes_ : list of str
        What was decided automatically.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **MapEstimator._parameter_constraints,
        "n_neighbors": [Interval(Integral, 2, None, closed="left")],
        "n_components": [Interval(Integral, 1, MOST_DIMENSIONS, closed="both")],
        "metric_kwds": [dict, None],
        "n_epochs": [Interval(Integral, 0, None, closed="left"), None],
        "learning_rate": [Interval(Real, 0, None, closed="neither")],
        "init": [StrOptions({"auto", "pca", "spectral", "random"}), "array-like"],
        "min_dist": [Interval(Real, 0, None, closed="left")],
        "spread": [Interval(Real, 0, None, closed="neither")],
        "repulsion_strength": [Interval(Real, 0, None, closed="left")],
        "negative_sample_rate": [Interval(Real, 0, None, closed="left")],
    }
    _title = "UMAP"

    def __init__(
        self,
        n_neighbors: int = 15,
        n_components: int = 2,
        metric: str | Callable[..., float] = "euclidean",
        *,
        metric_kwds: dict[str, Any] | None = None,
        output_metric: str = "euclidean",
        n_epochs: int | None = None,
        learning_rate: float = 1.0,
        init: Any = "auto",
        min_dist: float = 0.1,
        spread: float = 1.0,
        low_memory: bool = True,
        n_jobs: int | None = -1,
        set_op_mix_ratio: float = 1.0,
        local_connectivity: float = 1.0,
        repulsion_strength: float = 1.0,
        negative_sample_rate: int = 5,
        random_state: Any = None,
        transform_seed: int = 42,
        verbose: bool = False,
        densmap: bool = False,
        scale: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_components = n_components
        self.metric = metric
        self.metric_kwds = metric_kwds
        self.output_metric = output_metric
        self.n_epochs = n_epochs
        self.learning_rate = learning_rate
        self.init = init
        self.min_dist = min_dist
        self.spread = spread
        self.low_memory = low_memory
        self.n_jobs = n_jobs
        self.set_op_mix_ratio = set_op_mix_ratio
        self.local_connectivity = local_connectivity
        self.repulsion_strength = repulsion_strength
        self.negative_sample_rate = negative_sample_rate
        self.random_state = random_state
        self.transform_seed = transform_seed
        self.verbose = verbose
        self.densmap = densmap
        self.scale = scale

    @_fit_context(prefer_skip_nested_validation=False)  # type: ignore[untyped-decorator]
    def fit(self, X: Any, y: Any = None) -> Self:
        """Map the rows of X. Labels play no part."""
        for name, value in _FIXED.items():
            if (given := getattr(self, name)) != value:
                raise InputError(f"{name}={given!r} is not offered: this UMAP has only {value!r}.")
        if y is not None:  # scikit-learn's pipelines pass it to every step, so it cannot be refused
            warnings.warn("y is ignored: supervised UMAP is not offered.", stacklevel=3)
        self._fit(self._read(X, reset=True))
        if self._map.n_neighbors < self.n_neighbors:
            warnings.warn(self.notes_[0], stacklevel=3)
        return self

    def _draw(self, graph: NeighbourGraph) -> Embedding:
        start = self.init if isinstance(self.init, str) else np.asarray(self.init, dtype=float)
        if isinstance(start, str) and start == "auto":
            start = "spectral" if is_sparse(graph.rows) else "pca"
        return fit_umap(
            graph,
            self.n_neighbors,
            n_components=self.n_components,
            min_dist=self.min_dist,
            spread=self.spread,
            start=start,
            epochs=self.n_epochs,
            rate=self.learning_rate,
            repulsion=self.repulsion_strength * self.negative_sample_rate,
        )

    @property
    def _metric_options(self) -> dict[str, Any]:
        return self.metric_kwds or {}
