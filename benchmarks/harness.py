"""Runs each contender in a process of its own, since thread pools disturb one another."""

import argparse
import multiprocessing
import os
import resource
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CACHE = Path(__file__).parent / ".cache"


@dataclass(frozen=True)
class Measure:
    seconds: float
    peak_bytes: int = 0  # of the whole process
    extra_bytes: int = 0  # the rise in that peak during the timed call
    value: Any = None


def _peak_bytes():
    status = Path("/proc/self/status")
    if status.exists():  # on Linux, getrusage starts from the parent's peak
        return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _time_here(setup, arguments, repeats, keep):
    job = setup(*arguments)
    before, times = _peak_bytes(), []
    for _ in range(repeats):
        value = None
        start = time.perf_counter()
        value = job()
        times.append(time.perf_counter() - start)
    peak = _peak_bytes()
    return Measure(min(times), peak, peak - before, value if keep else None)


def measure(setup, *arguments, repeats=1, keep=False):
    """Best time of the job that `setup(*arguments)` returns; with `keep`, the job's value too.

    `setup` is a module-level function. It imports, loads and warms up, none of which is timed.
    """
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as process:
        return process.submit(_time_here, setup, arguments, repeats, keep).result()


def measure_command(*arguments, repeats=1):
    """Best time of a whole Python process with these arguments."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return Measure(min(times))


def cached(name, write):
    """The path of a generated input, which `write(path)` makes the first time."""
    path = CACHE / name
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        write(partial := path.with_name(f"partial-{name}"))
        partial.rename(path)
    return path


def test_data():
    """The folder of public tables that is kept outside the project."""
    folder = os.environ.get("EIGENLENS_TEST_DATA")
    if not folder:
        sys.exit("This case needs EIGENLENS_TEST_DATA to name the folder of public tables.")
    return Path(folder)


def show(case, contender, result, remark=""):
    memory = f"{result.peak_bytes / 1e9:6.2f} GB" if result.peak_bytes else " " * 9
    print(f"{case:<30} {contender:<28} {result.seconds:9.4g} s {memory}  {remark}", flush=True)


def compare(case, ours, peers):
    """Show every contender, and how many times as fast as the fastest peer we are."""
    for name, result in peers.items():
        show(case, name, result)
    fastest = min(result.seconds for result in peers.values())
    show(case, "eigenlens", ours, f"{fastest / ours.seconds:.2f}x")


def run(cases):
    """Run the cases (name -> function) that the command line names, or all of them."""
    parser = argparse.ArgumentParser()
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(cases))
    chosen = parser.parse_args().cases or list(cases)
    if unknown := set(chosen) - set(cases):
        parser.error(f"no case {', '.join(sorted(unknown))}; choose from {', '.join(cases)}")
    # Pinned BLAS kernels and missing bytecode would slow some contenders more than others.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE"):
        os.environ.pop(name, None)
    for name in chosen:
        cases[name]()
