import numpy as np
import polars as pl
import pytest

from eigenlens.batches import reading as batches
from eigenlens.batches import scan, sources


@pytest.fixture
def small_memory(monkeypatch):
    """Makes a few thousand rows too large to hold, in batches of a few hundred."""
    monkeypatch.setattr(sources, "MOST_BYTES", 10_000)
    monkeypatch.setattr(scan, "SAMPLE_ROWS", 600)
    monkeypatch.setitem(batches.read_batches.__kwdefaults__, "size", 40_000)


@pytest.fixture(scope="session")
def frame():
    """Two factors far from zero. The rows drift, so that no part stands for the whole."""
    random = np.random.default_rng(0)
    factors = random.normal(size=(4000, 2)) + np.linspace(0, 3, 4000)[:, None] * [1, 0]
    rows = factors @ random.normal(size=(2, 5)) + random.normal(size=(4000, 5)) / 3 + 1e5
    return pl.DataFrame(rows, schema=list("abcde")).select(
        pl.int_range(1, 4001).alias("n"),
        pl.all(),
        site=np.array(["north", "south", "west"])[np.arange(4000) // 1500],
    )


@pytest.fixture
def split(tmp_path):
    """Writes a frame as files of unequal length."""

    def write(frame, ending):
        paths = []
        for number, piece in enumerate([frame[:700], frame[700:701], frame[701:]]):
            paths.append(tmp_path / f"part{number}.{ending}")
            getattr(piece, f"write_{ending}")(paths[-1])
        return paths

    return write
