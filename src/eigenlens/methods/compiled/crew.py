"""Threads that share out many short tasks from inside a kernel.

One step of a small map takes less time than waking a thread, so each thread stays in the kernel
and claims the next task from a shared counter. No task belongs to a thread: if one is held up by
another program, the others do its share. A thread that has waited long goes back to Python and
sleeps, which leaves its core to the one that it waits for.
"""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, NamedTuple

import numpy as np
from numba import types

from eigenlens.arrays import Indices
from eigenlens.methods.compiled.kernel import helper
from eigenlens.methods.compiled.lanes import Emitter, operation

# Each counter has cache lines of its own.
_CLAIMED, _DONE, _TOTAL, SPARE = 0, 16, 32, 48
_SPINS = 300_000  # about a tenth of a millisecond
_NAP = 5e-5


class Tasks(NamedTuple):
    """Ranges of items, in the order in which threads claim them."""

    kinds: Indices
    firsts: Indices
    ends: Indices
    needs: Indices  # how many tasks must be done before this one begins

    @classmethod
    def of(cls, *stages: Sequence[tuple[int, int, int]]) -> "Tasks":
        """A stage lists (kind, items, items in a task), and waits for the stage before it."""
        columns, done = [], 0
        for stage in stages:
            needs = done
            for kind, items, size in stage:
                firsts = np.arange(0, items, size)
                column = np.empty((4, len(firsts)), np.int64)
                column[0], column[1], column[3] = kind, firsts, needs
                column[2] = np.minimum(firsts + size, items)
                columns.append(column)
                done += len(firsts)
        return cls(*np.concatenate(columns, axis=1))


@operation(lambda counters, at: types.int64)
def _read(code: Emitter) -> Any:
    return code.builder.load_atomic(code.address(0, code.number(1)), "acquire", 8)


@operation(lambda counters, at, amount: types.int64)
def fetch_add(code: Emitter) -> Any:
    amount = code.number(2, types.int64)
    return code.builder.atomic_rmw("add", code.address(0, code.number(1)), amount, "acq_rel")


@operation(lambda counters, at, expected: types.boolean)
def _increment_if(code: Emitter) -> Any:
    address, expected = code.address(0, code.number(1)), code.number(2, types.int64)
    outcome = code.builder.cmpxchg(address, expected, code.plus(expected, 1), "acq_rel", "acquire")
    return code.builder.extract_value(outcome, 1)


@operation(lambda counters: types.none)
def finish(code: Emitter) -> None:
    """Count one claimed task as done."""
    one = code.context.get_constant(types.int64, 1)
    code.builder.atomic_rmw("add", code.address(0, one.type(_DONE)), one, "acq_rel")


@helper
def claim(counters: Indices, needs: Indices) -> int:
    """The number of the next task, or −1 if there is none for now. The tasks repeat in rounds."""
    ready = ticket = -1
    for _ in range(_SPINS):
        latest = _read(counters, _CLAIMED)
        if latest != ticket:
            ticket, task = latest, latest % len(needs)
            ready = ticket - task + needs[task]
        if _read(counters, _DONE) >= ready:
            if ticket >= counters[_TOTAL]:
                break
            if _increment_if(counters, _CLAIMED, ticket):
                return ticket
    return -1


@helper
def stop_at(counters: Indices, tasks: int) -> None:
    """Cut the work short, at the end of the caller's round."""
    counters[_TOTAL] = tasks


class Crew:
    """The calling thread, and helpers that live as long as the crew does."""

    def __init__(self, threads: int) -> None:
        self._helpers = threads - 1
        self._pool = ThreadPoolExecutor(max(self._helpers, 1))

    def run(self, work: Callable[[Indices], None], tasks: int) -> tuple[int, int]:
        """Call `work(counters)` until the tasks are done. Returns their number, and the spare."""
        counters = np.zeros(SPARE + 1, np.int64)
        counters[_TOTAL] = tasks
        abandoned = False

        def take_part() -> None:
            work(counters)
            while counters[_DONE] < counters[_TOTAL] and not abandoned:
                time.sleep(_NAP)
                work(counters)

        try:
            for _ in range(self._helpers):
                self._pool.submit(copy_context().run, take_part)
            take_part()
        finally:
            abandoned = True
        return int(counters[_DONE]), int(counters[SPARE])
