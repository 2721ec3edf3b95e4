"""What differs between Windows and the other systems. .ci/other-systems runs it on Windows."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import eigenlens as el
from eigenlens.cli.main import main
from eigenlens.errors import shell_line


@pytest.fixture(autouse=True)
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pl.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), schema=["δ13C", "b", "c"])
    frame.write_csv("table.csv")
    return frame


def test_wildcards_and_the_home_folder_need_no_shell(frame, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    Path("home").mkdir()
    for number in (1, 0):
        frame[15 * number : 15 * number + 15].write_parquet(f"home/{number}.parquet")
    assert main(["pca", "~/*.parquet", "-o", "~/out.csv"]) == 0
    el.kernel_pca(frame).plot.save_all("~/figures", "svg")
    assert pl.read_csv("home/out.csv")["b"].equals(frame["b"])
    assert list(Path("home/figures").glob("*.svg"))
    assert not Path("~").exists()
    assert main(["pca", "home/*.parquet", "-o", "home/1.parquet"]) == 2


def test_a_folder_among_the_files_is_called_one(capsys):
    Path("more").mkdir()
    assert main(["pca", "table.csv", "more"]) == 2
    assert "is a folder" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows locks an open file")
def test_an_output_that_is_open_elsewhere_is_refused_before_any_work(capsys):
    with Path("out.xlsx").open("wb"):
        assert main(["pca", "absent.csv", "-o", "out.xlsx"]) == 2
    assert "out.xlsx is open in another program" in capsys.readouterr().err
    assert main(["pca", "table.csv", "-o", "out.xlsx"]) == 0


def test_a_refused_sheet_leaves_nothing_behind(frame, capsys):
    frame.with_columns(text=pl.lit("x" * 40_000)).write_csv("table.csv")
    assert main(["pca", "table.csv", "-o", "out.xlsx"]) == 2
    assert "longer than the 32,767 characters" in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["table.csv"]


def test_redirected_output_is_utf8_whatever_the_locale():
    narrow = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    words = [sys.executable, "-m", "eigenlens", "columns", "table.csv"]
    done = subprocess.run(words, env=os.environ | narrow, capture_output=True, check=True)
    assert "δ13C" in done.stdout.decode()


def test_a_command_is_quoted_for_this_system(monkeypatch):
    words = ["my table.csv", "--where", "\"Body mass\">6 AND sex='F'", "a,b"]
    monkeypatch.setattr(sys, "platform", "win32")
    assert shell_line(words) == r'''"my table.csv" --where "\"Body mass\">6 AND sex='F'" "a,b"'''
    monkeypatch.setattr(sys, "platform", "darwin")
    assert shell_line(words).startswith("'my table.csv' --where '")
