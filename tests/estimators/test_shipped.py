"""scikit-learn's own tests of its PCA and KernelPCA, run against ours."""

import inspect
from importlib import import_module

import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from eigenlens.estimators import PCA, KernelPCA

pytestmark = [
    pytest.mark.filterwarnings("ignore:iterated_power=7 has no effect"),
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
]

MODULES = [
    import_module(f"sklearn.decomposition.tests.{name}") for name in ("test_pca", "test_kernel_pca")
]

# Each is among the differences in docs/estimators.md.
DELIBERATE = {
    "test_pca_svd_solver_auto": '"auto" chooses among our solvers, and never a randomised one',
    "test_pca_array_api_compliance": "NumPy and SciPy only",
    "test_pca_mle_array_api_compliance": "NumPy and SciPy only",
    "test_array_api_error_and_warnings_on_unsupported_params": "NumPy and SciPy only",
}

for module in MODULES:
    for name, test in inspect.getmembers(module, inspect.isfunction):
        if name.startswith("test_") and name not in DELIBERATE:
            globals()[name] = test


@pytest.fixture(autouse=True)
def ours(monkeypatch):
    for module in MODULES:
        monkeypatch.setattr(module, "PCA", PCA)
    monkeypatch.setattr(MODULES[1], "KernelPCA", KernelPCA)


@pytest.fixture
def global_random_seed():
    return 42


@pytest.fixture
def global_dtype():
    return np.float64


@parametrize_with_checks(
    [
        PCA(),
        PCA(n_components=1, scale=True, whiten=True),
        KernelPCA(),
        KernelPCA(n_components=2, kernel="rbf", scale=True),
        KernelPCA(n_components=2, kernel="precomputed"),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)
