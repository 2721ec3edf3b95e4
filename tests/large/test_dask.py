import contextlib
import functools
import os
import signal
import socket

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from polars.testing import assert_frame_equal

import eigenlens as el
from eigenlens.cli.main import main
from eigenlens.estimators import PCA

distributed = pytest.importorskip("distributed")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")

pytestmark = [pytest.mark.usefixtures("small_memory"), pytest.mark.xdist_group("dask")]


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            scheduler_port=0,
            dashboard_address=None,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def rows(frame):
    return frame.select(list("abcde")).to_numpy()


def test_an_array_gives_the_same_answer_and_keeps_its_scores(client, rows):
    ours, whole = el.pca(da.from_array(rows, chunks=(300, 2)), 2), el.pca(rows, 2)
    assert_allclose(ours._evidence.fit.variances, whole._evidence.fit.variances, rtol=1e-9)
    assert isinstance(ours.scores, da.Array)
    assert_allclose(ours.scores.compute(), whole.scores, atol=1e-9)
    assert_allclose(
        ours.transform(da.from_array(rows[:50], 20)).compute(), whole.scores[:50], atol=1e-9
    )


def test_workers_seek_outliers_in_every_row(client, rows):
    far = rows.copy()
    far[5::400, 0] += np.linspace(5, 7, 10)
    ours, whole = el.pca(da.from_array(far, chunks=(300, 5)), 2), el.pca(far, 2)
    assert_array_equal(ours.outliers["row"], whole.outliers["row"])
    assert set(ours.outliers["row"]) >= set(range(6, 4000, 400))
    assert_allclose(ours.explain(3606)["PC1"], whole.explain(3606)["PC1"], atol=1e-7)


def test_a_dataframe_keeps_its_index_through_empty_partitions_and_cells(client, frame):
    table = frame.to_pandas().set_axis(range(10, 4010))
    table.loc[::50, "b"] = np.nan
    later = dd.from_pandas(table, npartitions=8).query("n > 600")
    ours, whole = (
        el.pca(later, 2, missing="drop"),
        el.pca(table[600:], 2, missing="drop", exclude="n"),
    )
    assert ours.row_count == whole.row_count
    assert isinstance(ours.scores, dd.DataFrame)
    scores = ours.scores.compute()
    assert_array_equal(scores.index, table.index[600:])
    assert_allclose(scores.loc[whole.scores.index], whole.scores, atol=1e-9)


def test_workers_read_the_files(client, frame, split, monkeypatch):
    paths, whole = split(frame, "parquet"), el.pca(frame, 2)
    with monkeypatch.context() as here:  # this process may not read them; the workers are others
        here.delattr("eigenlens.batches.reading._batches")
        ours = el.pca(paths, 2, scheduler=client.scheduler.address)
        assert_allclose(ours._evidence.fit.axes, whole._evidence.fit.axes, atol=1e-9)
        assert_allclose(ours.scores.compute(), whole.scores, atol=1e-9)
    frame.drop("c").write_parquet(paths[2])
    with pytest.raises(el.InputError, match=r"part2\.parquet.*lacks 'c'"):
        el.pca(paths, 2, scheduler=client.scheduler.address)


def test_the_estimator_takes_an_array(client, rows):
    ours, whole = PCA(2, scale=True, whiten=True), PCA(2, scale=True, whiten=True)
    scores = ours.fit_transform(da.from_array(rows, chunks=(700, 3)))
    assert isinstance(scores, da.Array)
    assert_allclose(scores.compute(), whole.fit_transform(rows), atol=1e-9)
    with pytest.raises(ValueError, match="NaN"):
        ours.fit(da.from_array(rows * np.nan))


def test_an_absent_scheduler_is_named(frame, split, monkeypatch):
    monkeypatch.setattr("eigenlens.batches.passes._CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:  # bound, so that nothing else is there, but not listening
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(el.InputError, match="No Dask scheduler answers"):
            el.pca(split(frame, "csv"), scheduler=f"tcp://127.0.0.1:{ours.getsockname()[1]}")


def test_killing_a_worker_in_the_middle_changes_nothing(client, rows, tmp_path):
    def fatal_once(marker, block, block_id=None):
        if block_id[0] == 9 and not marker.exists():
            marker.write_text(str(os.getpid()))
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return block

    array, workers = da.from_array(rows, chunks=(250, 5)), set(client.run(os.getpid).values())
    calm = el.pca(array, 2)
    marker = tmp_path / "killed"
    shaken = el.pca(array.map_blocks(functools.partial(fatal_once, marker), meta=rows[:0]), 2)
    assert int(marker.read_text()) in workers
    assert_array_equal(shaken._evidence.fit.axes, calm._evidence.fit.axes)
    assert_array_equal(shaken.dataset.numbers, calm.dataset.numbers)


def test_workers_place_every_row_and_write_it_though_one_is_lost(client, frame, tmp_path):
    def fatal_once(armed, part):
        if armed.exists() and part["n"].iloc[0] > 2000:
            with contextlib.suppress(FileNotFoundError):  # unless the other worker came first
                armed.rename(armed.with_name(str(os.getpid())))
                os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return part

    table, armed = dd.from_pandas(frame[::4].to_pandas(), npartitions=6), tmp_path / "armed"
    analysis = el.explore(
        table.map_partitions(functools.partial(fatal_once, armed), meta=table), 2, n_clusters=3
    )
    client.wait_for_workers(2)
    workers = set(map(str, client.run(os.getpid).values()))
    armed.touch()
    analysis.write(tmp_path / "placed")
    assert {path.name for path in tmp_path.iterdir()} - workers == {"placed"}
    parts = sorted((tmp_path / "placed").iterdir())
    assert [path.name for path in parts] == [f"part-00000{at}.parquet" for at in range(6)]
    written = pl.read_parquet(parts)
    assert_frame_equal(written.select(frame.columns), frame[::4])
    for part in (analysis.pca, analysis.cluster, analysis.tsne):
        here = part.transform(frame[::4][:167])
        assert_frame_equal(written.select(here.columns)[:167], here)
    assert not written.null_count().sum_horizontal().item()


def test_the_caller_reads_no_file_to_write_a_folder(client, frame, split, tmp_path, monkeypatch):
    late = pl.when(pl.col("n") == 4000).then(pl.lit("2.5")).otherwise(pl.lit("2"))
    paths = split(frame.with_columns(dose=late), "csv")
    whole = el.pca(frame.with_columns(dose=late.cast(float)), 2, exclude="dose").to_frame()
    monkeypatch.delattr("eigenlens.batches.reading._batches")
    words = ["pca", *map(str, paths), "-k", "2", "--exclude", "dose", "-o", str(tmp_path / "out")]
    model, cluster = str(tmp_path / "model.zip"), ["--scheduler", client.scheduler.address]
    assert main([*words, "--save", model, *cluster]) == 0
    assert_frame_equal(pl.read_parquet(tmp_path / "out"), whole, rel_tol=0, abs_tol=1e-9)
    assert main(["apply", model, *map(str, paths), "-o", str(tmp_path / "new"), *cluster]) == 0
    assert_allclose(pl.read_parquet(tmp_path / "new")["PC1"], whole["PC1"], atol=1e-9)
