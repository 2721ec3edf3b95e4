"""How loops are compiled: once after installing, with a word to the user, and without the GIL."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from eigenlens import progress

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
    """A loop that Python calls.

    Numba's cache watches only the kernel's own file. After editing code that a kernel takes from
    another file, touch the kernel's file too.
    """
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # no folder can be written, so each process compiles
        compiled.enable_caching()
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """A function that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))
