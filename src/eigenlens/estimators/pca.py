"""scikit-learn's PCA interface over our solvers."""

import functools
from contextlib import suppress
from numbers import Integral
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
from sklearn import decomposition
from sklearn.utils import assert_all_finite, check_array
from sklearn.utils._param_validation import validate_parameter_constraints
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.validation import check_is_fitted, validate_data

from eigenlens.arrays import Array, is_sparse, random_stream, standardise
from eigenlens.estimators.shared import float_type, generator_of, seed_of, tolerance_of, warn_if_set
from eigenlens.methods.pca.blocks import Matrix, project
from eigenlens.methods.pca.columns import EPSILON, NotFiniteError
from eigenlens.methods.pca.distributed import DaskRows
from eigenlens.methods.pca.exact import Spectrum
from eigenlens.methods.pca.fit import (
    PCAFit,
    Solver,
    columns_of,
    finish,
    fit_in_float32,
    fit_moments,
    fit_pca,
    fix_signs,
)
from eigenlens.methods.pca.likelihood import likeliest_rank
from eigenlens.methods.pca.moments import Moments
from eigenlens.methods.pca.sources import source_of

_SOLVERS: dict[str, Solver] = {"full": "svd", "covariance_eigh": "covariance", "arpack": "krylov"}
_TRUNCATED = ("arpack", "randomized")
_RANDOMIZED_ONLY = ["iterated_power", "n_oversamples", "power_iteration_normalizer"]
_TYPES = [np.float64, np.float32, np.int64, np.int32, np.uint8]  # any other becomes the first
_SOLVED = (
    "components_",
    "explained_variance_",
    "explained_variance_ratio_",
    "singular_values_",
    "noise_variance_",
    "n_components_",
    "mean_",
    "scale_",
    "solver_",
    "_spread",
)


class PCA(decomposition.PCA):  # type: ignore[misc]
    """Principal component analysis: exact wherever that is affordable, and at any offset.

    The parameters and attributes are those of `sklearn.decomposition.PCA`, with these besides.

    Parameters
    ----------
    scale : bool, default=False
        Divide each column by its standard deviation (with n - 1, as R's `prcomp`).

    Attributes
    ----------
    scale_ : ndarray of shape (n_features,)
        What each centred column is divided by.
    solver_ : str
        "svd", "covariance", "two-pass svd", "gram", "krylov" or "randomized".
    n_samples_seen_ : int
        The rows that `fit` and later calls of `partial_fit` have taken.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **decomposition.PCA._parameter_constraints,
        "scale": ["boolean"],
    }
    scale = False  # for a subclass whose `__init__` sets only scikit-learn's parameters
    _moments: Moments | None = None  # of the rows so far, if `partial_fit` can continue from them

    def __init__(
        self,
        n_components: Any = None,
        *,
        scale: bool = False,
        copy: bool = True,
        whiten: bool = False,
        svd_solver: str = "auto",
        tol: float = 0.0,
        iterated_power: int | str = "auto",
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.scale = scale
        self.copy = copy
        self.whiten = whiten
        self.svd_solver = svd_solver
        self.tol = tol
        self.iterated_power = iterated_power
        self.n_oversamples = n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the components of X, which is never changed or copied."""
        self._fit_rows(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Find the components of X, and return its scores."""
        return self._scores(self._fit_rows(X))

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Take in more rows. Any batching gives the answer of one `fit` to them all."""
        is_first = not hasattr(self, "n_samples_seen_")
        if is_first:
            self._check_parameters()
        if self.svd_solver not in ("auto", "covariance_eigh"):
            raise ValueError(
                f"partial_fit merges covariances: svd_solver={self.svd_solver!r} cannot."
            )
        earlier = None if is_first else self._moments
        if not (is_first or earlier):
            raise ValueError(f"partial_fit cannot continue a fit by the {self.solver_} solver.")
        X = self._validated(X, reset=is_first)
        self._wanted(X.shape[1], X.shape[1], sparse=False)
        moments = source_of(X).moments(diagonal=False)
        if not np.isfinite(moments.offset).all():
            self._refuse_infinite(X)
        self._moments = earlier.merge(moments) if earlier else moments
        self.n_samples_ = self.n_samples_seen_ = self._moments.count
        self._type = float_type(X)
        self._forget(*_SOLVED)
        return self

    def __getattr__(self, name: str) -> Any:
        # Decomposing costs more than a batch does, so `partial_fit` leaves it until it is needed.
        moments = self._moments
        if name not in _SOLVED or moments is None or moments.count < 2:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        count = int(self.n_components) if isinstance(self.n_components, Integral) else None
        self._adopt(fit_moments(moments, scale=self.scale), count)
        return getattr(self, name)

    def __sklearn_is_fitted__(self) -> bool:
        return getattr(self, "n_samples_seen_", 0) > 1 or hasattr(self, "components_")

    def _forget(self, *names: str) -> None:
        for name in names:
            with suppress(AttributeError):
                delattr(self, name)

    def transform(self, X: Any) -> Any:
        """The scores of X. When whitening, a component with no variance scores zero."""
        check_is_fitted(self)
        X = self._validated(X, reset=False)
        with np.errstate(invalid="ignore"):
            scores = self._scores(X)
        # NaN and infinity carry through to the scores, which are far fewer to look at.
        if not isinstance(X, DaskRows) and not (scores.size and np.isfinite(scores).all()):
            assert_all_finite(X, input_name="X", estimator_name=type(self).__name__)
        return scores

    def inverse_transform(self, X: Any) -> Any:
        """The rows, in their original units, that have the scores X."""
        check_is_fitted(self)
        scores = check_array(X, dtype=[np.float64, np.float32], input_name="X")
        lengths = np.sqrt(self.explained_variance_)[:, None] if self.whiten else 1
        rows = scores @ (lengths * self.components_ * self.scale_)
        rows += self.mean_
        return rows

    def get_covariance(self) -> Any:
        """The covariance of the probabilistic PCA model, in the columns' original units."""
        return super().get_covariance() * np.outer(self.scale_, self.scale_)

    def get_precision(self) -> Any:
        """The inverse of `get_covariance()`."""
        if self.noise_variance_ == 0:
            is_singular = np.count_nonzero(self.explained_variance_) < len(self.mean_)
            return (np.linalg.pinv if is_singular else np.linalg.inv)(self.get_covariance())
        return super().get_precision() / np.outer(self.scale_, self.scale_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.array_api_support = False
        return tags

    def _check_parameters(self) -> None:
        # Checking the defaults too would take a sixth of the time of a small fit.
        defaults = {"n_components": None, **(PCA.__init__.__kwdefaults__ or {})}
        values = {name: getattr(self, name) for name in defaults}
        if type(self) is not PCA:  # a subclass may have constraints on parameters of its own
            values |= self.get_params(deep=False)
        given = {name: each for name, each in values.items() if each is not defaults.get(name, ...)}
        validate_parameter_constraints(self._parameter_constraints, given, type(self).__name__)
        if self.svd_solver != "randomized":
            warn_if_set(self, PCA, _RANDOMIZED_ONLY, "it belongs to svd_solver='randomized'")

    def _validated(self, X: Any, *, reset: bool, least_rows: int = 1) -> Matrix:
        """X as rows of numbers. Whether they are finite shows later, at no cost."""
        if hasattr(X, "__dask_graph__"):
            rows = DaskRows.of(X)
            validate_data(self, rows.array, skip_check_array=True, reset=reset)
            return rows
        is_plain = type(X) is np.ndarray and X.ndim == 2 and X.dtype in _TYPES and min(X.shape) > 1
        if is_plain and reset:  # seeking names would take an eighth of a small fit
            self._forget("feature_names_in_")
            self.n_features_in_ = X.shape[1]
            return X
        return validate_data(
            self,
            X,
            reset=reset,
            skip_check_array=is_plain,
            dtype=_TYPES,
            accept_sparse="csr",
            ensure_all_finite=False,
            ensure_min_samples=least_rows,
        )

    def _fit_rows(self, X: Any) -> Matrix:
        self._check_parameters()
        if is_sparse(X) and self.svd_solver in ("full", "randomized"):
            raise TypeError(
                'PCA only support sparse inputs with the "arpack" and "covariance_eigh" solvers, '
                f'while "{self.svd_solver}" was passed. "auto" chooses between them.'
            )
        X = self._validated(X, reset=True, least_rows=2)
        if isinstance(X, DaskRows) and self.svd_solver in ("full", "randomized"):
            raise TypeError(f"svd_solver={self.svd_solver!r} needs every row in one process.")
        count = self._wanted(*X.shape, sparse=is_sparse(X))
        try:
            fit = self._solve(X, min(X.shape) if count is None else max(count, 1))
        except NotFiniteError:  # the moments have shown it, which spares every fit a pass
            self._refuse_infinite(X)
        self.n_samples_ = self.n_samples_seen_ = fit.count
        self._moments, self._type = fit.moments(), float_type(X)
        self._adopt(fit, count)
        return X

    def _refuse_infinite(self, X: Matrix) -> NoReturn:
        if not isinstance(X, DaskRows):  # scikit-learn's message says which it is, and what to do
            assert_all_finite(X, input_name="X", estimator_name=type(self).__name__)
        raise NotFiniteError

    def _wanted(self, height: int, width: int, *, sparse: bool) -> int | None:
        """The number of components, or None if that depends on the variances."""
        wanted, solver, most = self.n_components, self.svd_solver, min(height, width)
        if wanted is None:
            return most - (solver == "arpack" or (solver == "auto" and sparse))
        named = "full" if solver == "auto" else solver  # whose limits "auto" has
        given, using = f"n_components={wanted!r}", f"with svd_solver={named!r}"
        if wanted == "mle":
            if solver in _TRUNCATED:
                raise ValueError(f"{given} cannot be a string {using}")
            if height < width:
                raise ValueError(f"{given} is only supported if n_samples >= n_features")
            return None
        least, limit = int(solver in _TRUNCATED), f"min(n_samples, n_features)={most}"
        if not least <= wanted <= most:
            raise ValueError(f"{given} must be between {least} and {limit} {using}")
        if solver == "arpack" and wanted == most:
            raise ValueError(f"{given} must be strictly less than {limit} {using}")
        return int(wanted) if isinstance(wanted, Integral) else None

    def _solve(self, X: Matrix, count: int) -> PCAFit:
        # Results in float32 need no more digits, but those who want every component usually would.
        is_single = isinstance(X, np.ndarray) and X.dtype == np.float32 and count < X.shape[1]
        is_plain = self.svd_solver in ("auto", "covariance_eigh") and not self.scale
        if is_single and is_plain and (quick := fit_in_float32(X, count)):
            return quick
        if self.svd_solver != "randomized":
            return fit_pca(
                X,
                scale=self.scale,
                n_components=count,
                seed=seed_of(self.random_state),
                solver=_SOLVERS.get(self.svd_solver),
                tolerance=tolerance_of(self.tol, self.svd_solver),
            )
        columns = columns_of(X, scale=self.scale)
        standardised = standardise(X, columns.center, columns.scale)
        *_, axes = randomized_svd(
            standardised,
            count,
            n_oversamples=self.n_oversamples,
            n_iter=self.iterated_power,
            power_iteration_normalizer=self.power_iteration_normalizer,
            random_state=generator_of(self.random_state),
        )
        variances = (standardised @ axes.T).var(axis=0, ddof=1)  # its own estimates run low
        order = np.argsort(-variances)
        spectrum = Spectrum("randomized", axes[order], variances[order], EPSILON, complete=False)
        return finish(spectrum, columns, None, count)

    def _adopt(self, fit: PCAFit, count: int | None) -> None:
        """Set the fitted attributes, in scikit-learn's shapes even beyond the rank."""
        most = max(min(fit.count, len(fit.center)), count or 0)
        variances = np.concatenate([fit.variances, np.zeros(most - len(fit.variances))])
        shares = variances / (fit.total or 1)
        count = self._chosen(variances, shares, fit.count) if count is None else count
        rest = variances[count:].sum() if fit.complete else fit.total - variances[:count].sum()
        is_exhausted = len(fit.variances) < count
        self.noise_variance_ = 0.0 if is_exhausted else max(rest, 0) / max(most - count, 1)
        self.n_components_, self.solver_ = count, fit.solver
        self.components_ = _completed(fit.axes[:count], count).astype(self._type)
        self.explained_variance_ = variances[:count].astype(self._type)
        self.explained_variance_ratio_ = shares[:count].astype(self._type)
        self.singular_values_ = np.sqrt(variances[:count] * (fit.count - 1)).astype(self._type)
        self.mean_, self.scale_ = fit.center.astype(self._type), fit.scale.astype(self._type)
        self._spread = fit.spread

    def _chosen(self, variances: Array, shares: Array, height: int) -> int:
        if self.n_components is None:
            return len(variances)
        if self.n_components == "mle":
            return likeliest_rank(variances, height)
        enough = np.searchsorted(np.cumsum(shares), self.n_components, side="right") + 1
        return min(int(enough), len(variances))

    def _scores(self, X: Matrix) -> Any:
        directions = self.components_.T / self.scale_[:, None].astype(np.float64)
        if self.whiten:
            variances = self.explained_variance_
            directions /= np.sqrt(np.where(variances > 0, variances, np.inf))
        dtype = np.result_type(float_type(X), self._type)
        onto = X.project if isinstance(X, DaskRows) else functools.partial(project, X)
        return onto(self.mean_.astype(np.float64), self._spread, directions, dtype)


def _completed(axes: Array, count: int) -> Array:
    """The axes, and then directions at right angles to them until there are `count`."""
    if len(axes) == count:
        return axes
    spare = random_stream(0, "spare axes").standard_normal((axes.shape[1], count - len(axes)))
    for _ in range(2):  # the second round removes the rounding error of the first
        spare = np.linalg.qr(spare - axes.T @ (axes @ spare))[0]
    return np.vstack([axes, fix_signs(spare.T)])
