"""However the command ends, it says one thing and leaves nothing half written."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from eigenlens.cli.main import main

COMMAND = [sys.executable, "-m", "eigenlens"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_full_disk_under_standard_output(flags):
    with Path("/dev/full").open("w") as full:
        words = [*COMMAND, "columns", "--example", "iris", *flags]
        done = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 2
    assert done.stderr == "eigenlens: The output could not be written: No space left on device.\n"


def test_refused_memory(monkeypatch, capsys):
    def refused(*arguments, **options):
        raise MemoryError

    monkeypatch.setattr("eigenlens.analyses.pca.run.fit_pca", refused)
    assert main(["pca", "--example", "iris"]) == 2
    assert capsys.readouterr().err.startswith("eigenlens: The system refused more memory.")


@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="Windows has no such signal")
def test_a_closed_terminal_leaves_no_partial_file(tmp_path):
    pl.DataFrame(np.random.default_rng(0).normal(size=(100_000, 4))).write_parquet(
        tmp_path / "a.parquet"
    )
    with subprocess.Popen(
        [*COMMAND, "pca", "a.parquet", "-o", "slow.xlsx"],
        cwd=tmp_path,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # even under nohup
    ) as process:
        while process.poll() is None and not list(tmp_path.glob(".partial*")):
            time.sleep(0.01)
        process.send_signal(signal.SIGHUP)
    assert process.returncode == 128 + signal.SIGHUP
    assert [each.name for each in tmp_path.iterdir()] == ["a.parquet"]
