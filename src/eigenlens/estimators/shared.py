"""What the estimators have in common."""

import warnings
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from eigenlens.methods.pca.krylov import TOLERANCE


def generator_of(random_state: Any) -> np.random.RandomState:
    """As scikit-learn reads `random_state`, except that None is a fixed seed too."""
    generator: np.random.RandomState = check_random_state(
        0 if random_state is None else random_state
    )
    return generator


def seed_of(random_state: Any) -> int:
    return 0 if random_state is None else int(generator_of(random_state).randint(2**31 - 1))


def tolerance_of(tol: float, solver: str) -> float:
    """To ARPACK zero means machine precision; when the solver is ours to choose, so is this."""
    return tol if tol or solver == "arpack" else TOLERANCE


def float_type(data: Any) -> type[np.floating[Any]]:
    """The type of the results."""
    return np.float32 if data.dtype == np.float32 else np.float64


def warn_if_set(estimator: Any, kind: Any, names: list[str], reason: str) -> None:
    """Say so when parameters that cannot apply have been moved from their defaults.

    The defaults are those of our class `kind`: a subclass's `__init__` may have other parameters.
    """
    for name in names:
        value = getattr(estimator, name)
        if value != kind.__init__.__kwdefaults__[name]:
            warnings.warn(f"{name}={value!r} has no effect: {reason}.", stacklevel=4)
