"""How loops are compiled: once after installing, with a word to the user, and without the GIL."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from eigenlens import progress
from eigenlens.errors import InputError
from eigenlens.methods.compiled.cache import CheckedCache

if numba.config.DISABLE_JIT:  # the vector operations have no form in plain Python
    raise InputError(
        "A table of this size needs compiled code, and NUMBA_DISABLE_JIT switches that off. "
        "Unset that environment variable."
    )

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "error_model": "numpy",  # no test for zero before each division
    "fastmath": {"contract"},  # fused multiply-adds, but no reordered sums
    "no_cfunc_wrapper": True,
    "_nrt": False,  # kernels allocate nothing, and threads would fight over reference counts
}


class _Announcer(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, compiling: Any) -> None:
        is_ours = compiling.data["dispatcher"].py_func.__module__.startswith("eigenlens.")
        if is_ours and not self.announced:
            self.announced = True
            progress.announce("Compiling for this processor. This takes a few seconds, once.")

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


def kernel(function: Function) -> Function:
    """A loop that Python calls."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError, OSError):  # with no folder, each process compiles
        compiled._cache = CheckedCache(function)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """A function that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))
