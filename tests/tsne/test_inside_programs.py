"""t-SNE inside other programs: beside threads, after a fork, and with nowhere to write."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from joblib import Parallel, delayed
from numpy.testing import assert_array_equal

from eigenlens import parallel, progress
from eigenlens.methods.tsne.fit import fit_maps

DATA = np.random.default_rng(0).standard_normal((1100, 5))


@pytest.fixture(scope="module")
def expected():
    return fit_maps(DATA)[0].coordinates


def python(script, **environment):
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


def test_from_several_threads_at_once(expected):
    with ThreadPoolExecutor(3) as pool:
        for [fitted] in pool.map(fit_maps, [DATA] * 3):
            assert_array_equal(fitted.coordinates, expected)


@pytest.mark.skipif(sys.platform != "linux", reason="forking is safe only on Linux")
def test_after_a_fork(expected):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        [fitted] = pool.apply_async(fit_maps, [DATA]).get(timeout=120)
    assert_array_equal(fitted.coordinates, expected)


def test_under_joblib(expected):
    for [fitted] in Parallel(2)(delayed(fit_maps)(DATA) for _ in range(2)):
        assert_array_equal(fitted.coordinates, expected)


def test_a_limit_on_threads_is_kept(monkeypatch):
    monkeypatch.setattr(threading.Thread, "start", lambda self: pytest.fail("a thread began"))
    with parallel.using_threads(1):
        fit_maps(DATA)


def test_a_workers_allowance_of_threads_is_kept():
    script = "from eigenlens.parallel import thread_count; print(thread_count())"
    assert python(script, OMP_NUM_THREADS="1").stdout == "1\n"


@pytest.mark.parametrize("stage", ["Finding neighbours", "Drawing the t-SNE map"])
def test_ctrl_c_abandons_the_work_and_spoils_nothing(stage, expected):
    done = []

    class Impatient(progress.Watcher):
        @contextmanager
        def task(self, title, total):
            def advance(amount):
                if title == stage:
                    done.append(amount / total)
                    if done[0] == sum(done):
                        signal.raise_signal(signal.SIGINT)

            yield advance

    data = np.random.default_rng(0).standard_normal((12_000, 20))
    with progress.watched_by(Impatient()), parallel.using_threads(2):  # noqa: SIM117
        with pytest.raises(KeyboardInterrupt):
            fit_maps(data)
    assert sum(done) < 0.9
    assert_array_equal(fit_maps(DATA)[0].coordinates, expected)


SEARCH = """
import numpy as np
from eigenlens.methods.neighbours import nearest_neighbours
print(nearest_neighbours(np.arange(700.0)[:, None] ** 2, 1).indices[9, 0])
"""


def test_with_no_folder_for_the_cache():
    # Numba tries each folder by making a temporary file in it.
    refuse = (
        "import tempfile\n"
        "def refuse(*a, **k): raise PermissionError\n"
        "tempfile.TemporaryFile = refuse\n"
    )
    done = python(refuse + SEARCH)
    assert (done.stdout, done.stderr.count("Compiling")) == ("8\n", 1)


def test_on_a_processor_without_wide_vectors():
    script = (
        "import numpy; from eigenlens.methods.tsne.fit import fit_maps;"
        "print(fit_maps(numpy.random.default_rng(0).standard_normal((1100, 5)))[0].kl_divergence)"
    )
    divergence = float(python(script, NUMBA_CPU_NAME="generic").stdout)
    assert divergence == pytest.approx(fit_maps(DATA)[0].kl_divergence, rel=0.02)


def test_a_small_table_never_loads_the_compiler():
    script = (
        "import sys, numpy; from eigenlens.methods.tsne.fit import fit_maps;"
        "fit_maps(numpy.random.default_rng(0).random((199, 5))); print('numba' in sys.modules)"
    )
    assert python(script).stdout == "False\n"


def test_a_changed_import_or_a_damaged_file_compiles_again(tmp_path):
    # A package of our name, with a kernel that inlines a constant from two imports away.
    package = tmp_path / "eigenlens"
    shutil.copytree(Path(parallel.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    (package / "far.py").write_text("STEP = 1\n")
    (package / "near.py").write_text("from eigenlens.far import STEP\n")
    (package / "loop.py").write_text(
        "from eigenlens import near\nfrom eigenlens.methods.compiled.kernel import kernel\n"
        "@kernel\ndef step(): return near.STEP\n"
    )

    def run():
        folders = {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        done = python("from eigenlens.loop import step; print(step())", **folders)
        return int(done.stdout), done.stderr.count("Compiling")

    assert [run(), run()] == [(1, 1), (1, 0)]
    (package / "far.py").write_text("STEP = 22\n")
    assert run() == (22, 1)
    [stored] = (tmp_path / "cache").rglob("*.nbc")
    stored.write_bytes(stored.read_bytes()[:-500] + bytes(500))
    assert [run(), run()] == [(22, 1), (22, 0)]


def refusal(script, **environment):
    wrapped = f"import eigenlens\ntry: exec({script!r})\nexcept eigenlens.InputError as e: print(e)"
    return python(wrapped, **environment).stdout


def test_with_compiling_switched_off():
    assert "Unset that environment variable" in refusal(SEARCH, NUMBA_DISABLE_JIT="1")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_work_beyond_a_limit_on_memory_is_refused_before_it_begins():
    script = (
        "import resource, numpy; from eigenlens.methods.tsne.fit import fit_maps;"
        "resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9,) * 2);"
        "fit_maps(numpy.random.default_rng(0).random((60_000, 3)), [5000])"
    )
    assert "this process is limited to 4.0 GB. Lower the perplexity" in refusal(script)


def test_a_refused_thread_is_a_lack_of_memory(monkeypatch):
    def refuse(self):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    with parallel.using_threads(7), pytest.raises(MemoryError):
        parallel.map_threads(abs, range(9))


def test_the_form_of_the_coded_loop_for_arm_gives_the_same_neighbours(tmp_path):
    script = (
        "import hashlib, numpy; from eigenlens.methods.neighbours import nearest_neighbours;"
        "found = nearest_neighbours(numpy.random.default_rng(0).random((5100, 17)), 5);"
        "print(hashlib.sha256(found.indices.tobytes() + found.lengths.tobytes()).hexdigest())"
    )
    as_arm = "from eigenlens.methods.compiled.lanes import Emitter; Emitter.is_arm = True;"
    assert python(as_arm + script, NUMBA_CACHE_DIR=str(tmp_path)).stdout == python(script).stdout
