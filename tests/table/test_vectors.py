import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array, issparse
from table_files import measured, measures

import eigenlens as el
from eigenlens.options import Reading
from eigenlens.table.read import read_table

VECTORS = np.random.default_rng(0).normal(size=(30, 16)).round(3)
BESIDE = {"topic": ["a", "b", "c"] * 10, "tokens": [7, 3, 9, 4, 12] * 6}


def spelt(spell):
    return pl.DataFrame({**BESIDE, "v": [spell(row) for row in VECTORS]})


@pytest.mark.parametrize(
    "frame",
    [
        pl.DataFrame({**BESIDE, "v": VECTORS}),
        pl.DataFrame({**BESIDE, "v": VECTORS.tolist()}),
        pd.DataFrame({**BESIDE, "v": list(VECTORS)}),
        pd.DataFrame({**BESIDE, "v": VECTORS.tolist()}),
        spelt(lambda row: json.dumps(row.tolist())),
        spelt(str),
        spelt(lambda row: "{" + ",".join(map(str, row)) + "}"),
    ],
    ids=["array", "list", "pandas arrays", "pandas lists", "JSON", "NumPy", "PostgreSQL"],
)
def test_a_column_of_vectors_is_the_measures(frame):
    table = read_table(frame)
    assert_array_equal(measured(table), VECTORS)
    assert (table.find("v_1").kind, table.find("v_1").block) == ("vector", "v")
    assert [table.find(name).role for name in BESIDE] == ["category", "supplementary"]
    assert table.original().columns == ["topic", "tokens", "v"]


def test_a_missing_vector_is_a_row_of_gaps():
    table = read_table(pl.DataFrame({"v": [None, *VECTORS.tolist()]}))
    assert_array_equal(measured(table), np.vstack([np.full(16, np.nan), VECTORS]))


@pytest.mark.parametrize("cells", [[[1, 2], [3]], ["[1, 2]", "[3, x]"], [["1", "2"], ["3", "4"]]])
def test_other_lists_are_not_vectors(cells):
    assert measures(read_table(pl.DataFrame({"a": [1.5, 2.5], "v": cells}))) == ["a"]


def test_a_short_vector_joins_the_other_measures():
    table = read_table(pl.DataFrame({"mass": VECTORS[:, 5], "at": VECTORS[:, :3]}))
    assert measures(table) == ["mass", "at_1", "at_2", "at_3"]
    assert_array_equal(table.numbers(["at_2", "mass"]), VECTORS[:, [1, 5]])


def test_a_model_of_vectors_places_one_new_row(tmp_path):
    frame = spelt(lambda row: json.dumps(row.tolist()))
    frame.write_csv(tmp_path / "all.csv")
    frame[4].write_csv(tmp_path / "one.csv")
    result = el.pca(tmp_path / "all.csv", columns="v")
    result.save(tmp_path / "model.zip")
    placed = el.load(tmp_path / "model.zip").transform(tmp_path / "one.csv")
    assert_allclose(placed["PC1"][0], result.scores["PC1"][4])


@pytest.mark.parametrize(
    ("given", "shape"), [((5, 6), (5, 6)), ((5, 6, 3), (5, 6, 3)), ((3, 5, 6), (5, 6, 3))]
)
def test_images_keep_their_shape(given, shape):
    images = np.random.default_rng(1).integers(256, size=(9, *given), dtype=np.uint8)
    table = read_table(images)
    assert table.cells.image_shape == shape
    first = images[0].transpose(1, 2, 0) if given[0] == 3 else images[0]
    assert_array_equal(table.numbers(table.cells.names)[0].reshape(shape), first)


def test_columns_beside_a_sparse_matrix_leave_it_sparse():
    table = read_table(csr_array(VECTORS)).beside(read_table(pl.DataFrame(BESIDE)))
    assert issparse(table.numbers(measures(table)))
    assert table.text("topic").to_list() == BESIDE["topic"]
    assert table.where("tokens > 8").sum() == 12
    assert table.original().width == 18


def test_declared_categories_may_hold_anything():
    frame = pl.DataFrame({"dose": [0.5, 1, 2] * 10, "a": VECTORS[:, 0], "b": VECTORS[:, 1]})
    table = read_table(frame, Reading(categories=["Dose"]))
    assert (table.find("dose").role, measures(table)) == ("category", ["a", "b"])
    assert table.text("dose")[:3].to_list() == ["0.5", "1", "2"]


@pytest.mark.parametrize("separator", "\t;")
def test_the_commas_of_vectors_are_not_the_separator(tmp_path, separator):
    spelt(lambda row: json.dumps(row.tolist())).write_csv(tmp_path / "t.txt", separator=separator)
    assert_array_equal(measured(read_table(tmp_path / "t.txt")), VECTORS)


def test_the_other_measures_return_when_the_vector_is_excluded():
    frame = pl.DataFrame({"a": VECTORS[:, 0], "b": VECTORS[:, 1], "v": VECTORS})
    assert el.pca(frame, exclude="v").dataset.variables.measures == ("a", "b")
    assert read_table(el.pca(frame.select("v")).to_frame()).find("PC1").kind == "results"
