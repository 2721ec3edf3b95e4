"""Runs each contender in a process of its own, since thread pools disturb one another."""

import argparse
import math
import multiprocessing
import os
import resource
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

CACHE = Path(__file__).parent / ".cache"

# A child's peak memory starts from its parent's, so commands are started by a small process.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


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


def _best(attempt, repeats, within):
    """The fastest of up to `repeats` attempts, of which none begins after `within` seconds."""
    attempts = [attempt()]
    while len(attempts) < repeats and sum(each.seconds for each in attempts) < within:
        attempts.append(attempt())
    return min(attempts, key=lambda each: each.seconds)


def time_job(job, repeats=1, within=math.inf, keep=False):
    """The best time in this process; with `keep`, the job's value too."""

    def attempt():
        start = time.perf_counter()
        value = job()
        return Measure(time.perf_counter() - start, value=value if keep else None)

    before = _peak_bytes()
    best = _best(attempt, repeats, within)
    return replace(best, peak_bytes=_peak_bytes(), extra_bytes=_peak_bytes() - before)


def in_own_process(function, *arguments):
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def _set_up_and_time(setup, arguments, repeats, keep):
    return time_job(setup(*arguments), repeats, keep=keep)


def measure(setup, *arguments, repeats=1, keep=False):
    """Time the job that `setup(*arguments)` returns, in a process of its own.

    `setup` is a module-level function. It imports, loads and warms up, none of which is timed.
    """
    return in_own_process(_set_up_and_time, setup, arguments, repeats, keep)


def measure_command(*arguments, repeats=1, within=math.inf):
    """Best time of a whole Python process with these arguments."""

    def attempt():
        command = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        seconds, peak = done.stdout.split()
        return Measure(float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024))

    return _best(attempt, repeats, within)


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
    fastest = min((result.seconds for result in peers.values()), default=None)
    show(case, "eigenlens", ours, f"{fastest / ours.seconds:.2f}x" if fastest else "")


def chosen_peers(peers, fastest):
    """Of the peers (name -> anything), those that the command line asks for."""
    asked = os.environ.get("BENCHMARK_PEERS", "all").replace("fastest", fastest).split(",")
    return {name: peer for name, peer in peers.items() if name in asked or asked == ["all"]}


def run(cases):
    """Run the cases (name -> function) that the command line names, or all of them."""
    parser = argparse.ArgumentParser()
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(cases))
    parser.add_argument(
        "--peers",
        default="all",
        help="all; none; fastest, as it was in the last whole run; or names, joined by commas",
    )
    arguments = parser.parse_args()
    chosen, os.environ["BENCHMARK_PEERS"] = arguments.cases or list(cases), arguments.peers
    if unknown := set(chosen) - set(cases):
        parser.error(f"no case {', '.join(sorted(unknown))}; choose from {', '.join(cases)}")
    # Pinned BLAS kernels and missing bytecode would slow some contenders more than others.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE"):
        os.environ.pop(name, None)
    CACHE.mkdir(exist_ok=True)
    for name in chosen:
        cases[name]()
