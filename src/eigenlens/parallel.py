"""Ordinary threads over fixed chunks of work.

NumPy and our `nogil` kernels release the GIL, so plain threads use every core. Unlike OpenMP's
they sleep while they wait, which keeps us fast beside other programs. Callers cut the work by
its size and never by the number of threads, so that sums come out the same at any count.
"""

import functools
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from eigenlens.progress import checkpoint

Item = TypeVar("Item")
Result = TypeVar("Result")

_requested: ContextVar[int | None] = ContextVar("threads", default=None)


@functools.cache
def _cores() -> int:
    from joblib import cpu_count  # knows of affinity masks and of a container's CPU quota

    # joblib and Dask tell their workers in this way how many threads each may have.
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    cores = int(cpu_count())
    return min(cores, int(allowed) or cores) if allowed.isdecimal() else cores


def thread_count() -> int:
    return _requested.get() or _cores()


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    """Use `count` threads within the block. None leaves the choice as it is."""
    token = _requested.set(count or _requested.get())
    try:
        yield
    finally:
        _requested.reset(token)


@functools.cache
def _loaded_libraries(with_scipy: bool) -> Any:
    """Finding them is slow, so it is done again only once SciPy has loaded a BLAS of its own."""
    return ThreadpoolController()


class _BlasLimit:
    """Holds BLAS to one thread for as long as any of the process's threads asks for it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._limits: Any = None

    def after_fork(self) -> None:
        """The thread that held the lock may not exist in the child."""
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        with self._lock:
            if self._holders == 0:
                libraries = _loaded_libraries("scipy.linalg" in sys.modules)
                self._limits = libraries.limit(limits=1, user_api="blas")
            self._holders += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._holders -= 1
            if self._holders == 0:
                self._limits.restore_original_limits()


serial_blas = _BlasLimit()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=serial_blas.after_fork)


def chunks(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


@functools.lru_cache(maxsize=1)
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Kept, since starting threads takes as long as a small job. A forked child needs its own."""
    return ThreadPoolExecutor(threads, "eigenlens")


def _submit(pool: ThreadPoolExecutor, *call: Any) -> Future[Any]:
    try:
        return pool.submit(*call)
    except RuntimeError as error:  # under a limit on memory, a new thread's stack is refused
        raise MemoryError(str(error)) from error


def _wanted(work: Callable[[Item], Result], item: Item) -> Result:
    checkpoint()
    return work(item)


def map_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`work` of each item, in order, on every allowed thread, with BLAS held to one thread."""
    items = list(items)
    with serial_blas:
        if len(items) < 2 or thread_count() == 1:
            return [_wanted(work, item) for item in items]
        pool = _pool(thread_count(), os.getpid())
        with using_threads(1):
            context = copy_context()
        futures = []
        try:
            for item in items:
                futures.append(_submit(pool, context.copy().run, _wanted, work, item))
            return [future.result() for future in futures]
        finally:  # an error or Ctrl-C waits only for the items that have begun
            wait([future for future in futures if not future.cancel() and not future.done()])
