"""Threads that share out many short tasks from inside a kernel.

One step of a small map takes less time than waking a thread, so each thread stays in the kernel
and claims tasks through shared counters. It begins with its own queue, whose data its cache holds
from the round before, and then takes from the others': so if one thread is held up by another
program, the rest do its share. A thread that has waited long goes back to Python and sleeps,
which leaves its core to the one that it waits for.
"""

import contextlib
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from eigenlens.arrays import Indices
from eigenlens.methods.compiled.kernel import helper, kernel
from eigenlens.methods.compiled.lanes import Emitter, operation

Stage = tuple[tuple[int, int, int], ...]

# Counters lie two cache lines apart. Each thread has two: tasks claimed, and done but not reported.
_APART = 16
_DONE, _TOTAL, SPARE, _THREADS = (line * _APART for line in range(4))
_SPINS = 10_000  # a few tenths of a millisecond
_NAP = 5e-5


class Tasks(NamedTuple):
    """Ranges of items. They are cut without regard to the number of threads."""

    kinds: Indices
    firsts: Indices
    ends: Indices
    needs: Indices  # how many tasks of its round must be done before this one begins
    queues: Indices  # the tasks, thread after thread
    bounds: Indices  # where each thread's queue begins, and the end


def _plan(stages: tuple[Stage, ...], threads: int) -> Tasks:
    parts, done = [], 0
    for stage in stages:
        needs = done
        for kind, items, size in stage:
            firsts = np.arange(0, items, size, dtype=np.int64)
            part = np.empty((5, len(firsts)), np.int64)
            part[0], part[1], part[2] = kind, firsts, np.minimum(firsts + size, items)
            part[3], part[4] = needs, firsts * threads // items
            parts.append(part)
            done += len(firsts)
    kinds, firsts, ends, waits, thread = np.concatenate(parts, axis=1)
    bounds = np.concatenate([[0], np.cumsum(np.bincount(thread, minlength=threads))])
    return Tasks(kinds, firsts, ends, waits, np.argsort(thread, kind="stable"), bounds)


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


@operation(lambda: types.none)
def _pause(code: Emitter) -> None:
    """Tell the processor that this is a spin, so that it favours the core's other thread."""
    if code.context.codegen().magic_tuple()[0].startswith("x86"):
        name, arguments = "llvm.x86.sse2.pause", []
    elif code.is_arm:
        name, arguments = "llvm.aarch64.hint", [ir.IntType(32)(1)]  # yield
    else:
        return
    kind = ir.FunctionType(ir.VoidType(), [each.type for each in arguments])
    code.builder.call(cgutils.get_or_insert_function(code.builder.module, kind, name), arguments)


@helper
def claim(counters: Indices, tasks: Tasks, thread: int) -> int:
    """round · tasks + task of the next thing to do, or −1 if there is nothing for now.

    Calling again says that the last task is done.
    """
    threads, unreported = len(tasks.bounds) - 1, _THREADS + (2 * thread + 1) * _APART
    for attempt in range(_SPINS):
        owner = (thread + attempt) % threads
        done, total = _read(counters, _DONE), _read(counters, _TOTAL)
        counter = _THREADS + 2 * owner * _APART
        first, length = tasks.bounds[owner], tasks.bounds[owner + 1] - tasks.bounds[owner]
        if length > 0:
            turn = _read(counters, counter)
            before, task = turn // length * len(tasks.needs), tasks.queues[first + turn % length]
            is_ready = done >= before + tasks.needs[task] and before < total
            if is_ready and _increment_if(counters, counter, turn):
                counters[unreported] += 1
                return int(before + task)
        if counters[unreported] > 0:
            fetch_add(counters, _DONE, counters[unreported])
            counters[unreported] = 0
        if done >= total:
            break
        _pause()
    return -1


@helper
def stop_at(counters: Indices, tasks: int) -> None:
    """Cut the work short, at the end of the caller's round."""
    fetch_add(counters, _TOTAL, tasks - _read(counters, _TOTAL))


@kernel
def _is_done(counters: Indices) -> bool:
    """An acquiring read. After a plain one, Arm may still show the tasks' arrays as they were."""
    return bool(_read(counters, _DONE) >= _read(counters, _TOTAL))


class ThreadTeam:
    """The calling thread, and others that live as long as the team does."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._pool = ThreadPoolExecutor(max(threads - 1, 1))

    def plan(self, *stages: Stage) -> Tasks:
        """A stage lists (kind, items, items in a task), and waits for the stage before it."""
        return _plan(stages, self._threads)

    def run(self, work: Callable[[Indices, int], None], tasks: int) -> tuple[int, int]:
        """Call `work(counters, thread)` until all tasks are done. Returns their count and SPARE."""
        counters = np.zeros(_THREADS + 2 * self._threads * _APART, np.int64)
        counters[_TOTAL] = tasks
        is_over = False

        def take_part(thread: int) -> None:
            while not is_over:
                work(counters, thread)
                if _is_done(counters):
                    return
                time.sleep(_NAP)

        try:
            with contextlib.suppress(RuntimeError):  # the caller does a refused thread's share
                for thread in range(1, self._threads):
                    self._pool.submit(copy_context().run, take_part, thread)
            take_part(0)
        finally:
            is_over = True
        return int(counters[_DONE]), int(counters[SPARE])
