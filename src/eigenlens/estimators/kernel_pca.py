"""scikit-learn's KernelPCA interface over our solvers."""

import functools
import warnings
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from scipy import linalg
from sklearn import decomposition
from sklearn.exceptions import NotFittedError
from sklearn.metrics import pairwise_kernels
from sklearn.utils import check_array
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.validation import check_is_fitted, validate_data

from eigenlens.arrays import Array, is_sparse, sample_rows, standardise
from eigenlens.estimators.shared import float_type, generator_of, seed_of, tolerance_of, warn_if_set
from eigenlens.methods.kernel_pca.fit import EXACT_ROWS, Eigensolver, fit_kernel_pca, place
from eigenlens.methods.kernel_pca.kernels import Kernel, Similarity
from eigenlens.methods.kernel_pca.preimages import ridge_preimages
from eigenlens.methods.pca import krylov
from eigenlens.methods.pca.blocks import Matrix
from eigenlens.methods.pca.fit import columns_of
from eigenlens.notes import percent
from eigenlens.parallel import chunks, using_threads

_TYPES = [np.float64, np.float32]
_DENSE_ROWS = 400  # up to here iterating saves nothing
_PREIMAGE_ROWS = 5_000  # of an approximate fit


@dataclass(frozen=True)
class _ForeignKernel:
    """The sigmoid kernel, or the user's own function."""

    metric: Any
    parameters: dict[str, Any]

    def between(self, rows: Matrix, others: Matrix, out: Array | None = None) -> Array:
        values = pairwise_kernels(rows, others, metric=self.metric, **self.parameters)
        if out is None:
            return np.asarray(values)
        out[:] = values
        return out

    def diagonal(self, rows: Matrix) -> Array:
        parts = chunks(rows.shape[0], 16)
        return np.concatenate([self.between(rows[at], rows[at]).diagonal() for at in parts])


class KernelPCA(decomposition.KernelPCA):  # type: ignore[misc]
    """Kernel PCA: exact up to 20,000 rows, and by Nyström's method beyond.

    The parameters and attributes are those of `sklearn.decomposition.KernelPCA`, and these.

    Parameters
    ----------
    scale : bool, default=False
        Standardise each column first (with n - 1). Sparse columns are scaled but not centred.

    Attributes
    ----------
    explained_variance_ratio_ : ndarray of shape (n_components,)
        Each eigenvalue over the trace of the centred kernel matrix.
    solver_ : str
        "exact" or "nystrom".
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **decomposition.KernelPCA._parameter_constraints,
        "scale": ["boolean"],
    }
    scale = False  # for a subclass whose `__init__` sets only scikit-learn's parameters

    def __init__(
        self,
        n_components: int | None = None,
        *,
        scale: bool = False,
        kernel: Any = "linear",
        gamma: float | None = None,
        degree: float = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        alpha: float = 1.0,
        fit_inverse_transform: bool = False,
        eigen_solver: str = "auto",
        tol: float = 0,
        max_iter: int | None = None,
        iterated_power: int | str = "auto",
        remove_zero_eig: bool = False,
        random_state: Any = None,
        copy_X: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.scale = scale
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.alpha = alpha
        self.fit_inverse_transform = fit_inverse_transform
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.max_iter = max_iter
        self.iterated_power = iterated_power
        self.remove_zero_eig = remove_zero_eig
        self.random_state = random_state
        self.copy_X = copy_X
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the components of X."""
        self._check_parameters()
        X = validate_data(
            self,
            X,
            dtype=_TYPES,
            accept_sparse="csr",
            copy=self.copy_X,
            ensure_min_samples=2 if self.scale else 1,
        )
        if self.kernel == "precomputed" and X.shape[0] != X.shape[1]:
            raise ValueError(f"A precomputed kernel must be a square matrix, not {X.shape}.")
        if self.fit_inverse_transform and is_sparse(X):
            raise NotImplementedError("Pre-images of sparse rows would be dense: pass an array.")
        self.X_fit_ = X
        self.gamma_ = 1 / X.shape[1] if self.gamma is None else self.gamma
        self._scaler = _fit_scaler(X) if self.scale else None
        with self._threads():
            self._decompose(self._scaled(X), float_type(X))
            if self.fit_inverse_transform:
                self._learn_preimages(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Find the components of X, and return its scores."""
        return self.fit(X)._scores()

    def transform(self, X: Any) -> Any:
        """The scores of X."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=_TYPES, accept_sparse="csr", reset=False)
        with self._threads():
            scores = place(self._expansion, self._kernel, self._scaled(X))
        return scores.astype(float_type(X))

    def inverse_transform(self, X: Any) -> Any:
        """Rows, in their original units, that would have about the scores X."""
        if not (self.fit_inverse_transform and hasattr(self, "dual_coef_")):
            raise NotFittedError("inverse_transform needs a fit with fit_inverse_transform=True.")
        scores = check_array(X, dtype=_TYPES, input_name="X")
        with self._threads():
            return self._preimages(self._kernel, scores).astype(scores.dtype)

    def _check_parameters(self) -> None:
        self._validate_params()
        for name in ("fit_inverse_transform", "scale"):
            if self.kernel == "precomputed" and getattr(self, name):
                raise ValueError(f"Cannot {name} with a precomputed kernel.")
        if self.eigen_solver != "randomized":
            warn_if_set(
                self, KernelPCA, ["iterated_power"], "it belongs to eigen_solver='randomized'"
            )
        if not callable(self.kernel):
            warn_if_set(self, KernelPCA, ["kernel_params"], "it is for a kernel that is a function")

    def _threads(self) -> Any:
        return using_threads(None if self.n_jobs is None else effective_n_jobs(self.n_jobs))

    def _scaled(self, X: Matrix) -> Matrix:
        if self._scaler is None:
            return X
        center, scale = self._scaler
        if is_sparse(X) and not center.any():
            return X.multiply(1 / scale).tocsr()
        return standardise(X, center, scale)

    def _decompose(self, rows: Matrix, dtype: Any) -> None:
        self._kernel = self._similarity()
        may_approximate = self.eigen_solver == "auto" and self.n_components is not None
        fit = fit_kernel_pca(
            rows,
            self._kernel,
            min(self.n_components or rows.shape[0], rows.shape[0]),
            seed=seed_of(self.random_state),
            landmarks=None if may_approximate else 0,
            solve=self._eigensolver(),
        )
        is_trimmed = self.remove_zero_eig or self.n_components is None
        count = int(np.count_nonzero(fit.eigenvalues)) if is_trimmed else len(fit.eigenvalues)
        self._expansion = fit.first(count).expansion
        self.eigenvalues_ = fit.eigenvalues[:count].astype(dtype)
        self.eigenvectors_ = fit.vectors[:, :count].astype(dtype)
        self.explained_variance_ratio_ = self.eigenvalues_ / (fit.trace or 1)
        self.solver_ = "nystrom" if fit.landmarks else "exact"
        if fit.landmarks:
            warnings.warn(
                f"Beyond {EXACT_ROWS:,} rows the kernel is approximated by Nyström's method. Its "
                f"{fit.landmarks:,} landmarks span {percent(fit.captured)} of the variance. "
                "eigen_solver='arpack' is exact, given the memory.",
                stacklevel=3,
            )

    def _similarity(self) -> Similarity:
        if callable(self.kernel):
            return _ForeignKernel(self.kernel, self.kernel_params or {})
        if self.kernel == "sigmoid":
            return _ForeignKernel("sigmoid", {"gamma": self.gamma_, "coef0": self.coef0})
        name = "polynomial" if self.kernel == "poly" else self.kernel
        return Kernel(name, self.gamma_, self.degree, self.coef0)

    def _eigensolver(self) -> Eigensolver:
        is_small = self.X_fit_.shape[0] <= _DENSE_ROWS
        if self.eigen_solver == "dense" or (self.eigen_solver == "auto" and is_small):
            return _dense_eigenpairs
        if self.eigen_solver == "randomized":
            return self._randomized
        return functools.partial(
            krylov.leading_eigenpairs,
            seed=seed_of(self.random_state),
            tolerance=tolerance_of(self.tol, self.eigen_solver),
            most_restarts=self.max_iter or krylov.MOST_RESTARTS,
        )

    def _randomized(self, multiply: krylov.Product, size: int, count: int) -> tuple[Array, Array]:
        left, sizes, right = randomized_svd(
            multiply(np.eye(size)),
            count,
            n_iter=self.iterated_power,
            random_state=generator_of(self.random_state),
        )
        # The two singular vectors of a negative eigenvalue point opposite ways.
        values = sizes * np.sign(np.einsum("ij,ji->i", right, left))
        order = np.argsort(-values, kind="stable")
        return values[order], left.T[order]

    def _scores(self) -> Array:
        return np.asarray(self.eigenvectors_ * np.sqrt(self.eigenvalues_))

    def _learn_preimages(self, X: Array) -> None:
        most = _PREIMAGE_ROWS if self.solver_ == "nystrom" else len(X)
        chosen = sample_rows(len(X), most, seed_of(self.random_state))
        scores = self._scores()[chosen].astype(np.float64)
        self._preimages = ridge_preimages(scores, X[chosen], self._kernel, self.alpha)
        self.X_transformed_fit_, self.dual_coef_ = scores, self._preimages.coefficients


def _dense_eigenpairs(multiply: krylov.Product, size: int, count: int) -> tuple[Array, Array]:
    """SciPy can find a few pairs in a third of the time of all, unless their values are tied."""
    if 4 * count < size:
        wanted = (size - count, size - 1)
        values, vectors = linalg.eigh(multiply(np.eye(size)), subset_by_index=wanted)
        if len(values) == count:
            return values[::-1], vectors.T[::-1]
    return krylov.dense_eigenpairs(multiply, size, count)


def _fit_scaler(X: Matrix) -> tuple[Array, Array]:
    columns = columns_of(X, scale=True)
    return np.zeros(X.shape[1]) if is_sparse(X) else columns.center, columns.scale
