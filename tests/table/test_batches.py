import pickle

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from eigenlens.batches.reading import Plan, read_batches
from eigenlens.errors import InputError
from eigenlens.options import Reading
from eigenlens.table.read import read_table
from eigenlens.table.write import result_file

VALUES = np.random.default_rng(0).normal(5, 1, size=(120, 2)).round(2)
FRAME = pl.DataFrame(
    {"name": [f"two\nlines {row}" for row in range(120)], "x1": VALUES[:, 0], "x2": VALUES[:, 1]}
)
WRITERS = {
    "t.csv": FRAME.write_csv,
    "t [1].parquet": FRAME.write_parquet,
    "t.arrow": FRAME.write_ipc,
    "t.npy": lambda path: np.save(path, VALUES),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("output", ["o.csv", "o.parquet", "o.xlsx"])
def test_batches_in_and_out_make_the_whole_table(tmp_path, name, output):
    WRITERS[name](tmp_path / name)
    batches = list(read_batches(tmp_path / name, Reading(), size=700))
    with result_file(tmp_path / output) as file:
        for batch in batches:
            file.add(batch, np.arange(batch.height), {"PC1": -batch.numbers(["x1"])[:, 0]})
    assert len(batches) > 2
    written = read_table(tmp_path / output).numbers(["x1", "x2", "PC1"])
    assert_array_equal(written, np.column_stack([VALUES, -VALUES[:, 0]]))


def test_later_parts_are_read_like_the_first(tmp_path):
    (tmp_path / "1.csv").write_text("a;b\n1,5;3\n2,5;-999\n3,5;4\n")
    (tmp_path / "2.csv").write_text("a;b\n1.234;-999\n")
    first = read_table(tmp_path / "1.csv")
    like = pickle.loads(pickle.dumps(first.decisions))
    (second,) = read_batches(tmp_path / "2.csv", Reading(), Plan(like=like))
    assert_array_equal(second.numbers(["a", "b"]), [[1234, np.nan]])
    assert second.find("a").role == "measure"


@pytest.mark.parametrize(
    ("row", "message"), [("z,1,oops\n", "line 242, 'oops'"), ("z,1\n", "line 242 has")]
)
def test_a_fault_in_a_later_batch_names_its_line_in_the_file(tmp_path, row, message):
    (tmp_path / "t.csv").write_text(FRAME.write_csv() + row)
    with pytest.raises(InputError, match=message):
        [
            each.numbers(["x1", "x2"])
            for each in read_batches(tmp_path / "t.csv", Reading(), size=700)
        ]


def test_batches_follow_row_groups(tmp_path):
    FRAME.write_parquet(tmp_path / "t.parquet", row_group_size=20)
    batches = read_batches(tmp_path / "t.parquet", Reading(), size=8 * 3 * 45)
    assert [batch.height for batch in batches] == [40, 40, 40]


def test_a_parquet_file_with_no_rows(tmp_path):
    FRAME.clear().write_parquet(tmp_path / "t.parquet")
    assert list(read_batches(tmp_path / "t.parquet", Reading())) == []
