import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import eigenlens as el


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    rows = random.normal(size=(90, 4)) + 8 * (np.arange(90) % 2)[:, None]
    names = ["Straße  1", None, *(f"place {number}" for number in range(88))]
    return pd.DataFrame(rows, columns=list("abcd")).assign(name=names)


@pytest.mark.parametrize("robust", [False, True])
def test_every_part_of_an_analysis_places_the_supplementary_rows(frame, robust):
    analysis = el.explore(frame, supplementary_rows="a > 9", robust=robust)
    extra, whole = frame.a > 9, analysis.to_frame()
    assert 0 < extra.sum() < 15
    for part in analysis._made:
        placed = part.transform(frame[extra])
        assert_allclose(whole.loc[extra, placed.columns], placed)
        assert_allclose(
            whole.loc[~extra, placed.columns], part.to_frame().loc[~extra, placed.columns]
        )


def test_a_row_is_found_by_label_or_number(frame):
    dataset = el.pca(frame, 2, label="name").dataset
    names = [" STRASSE 1", "row 2", "2", 3, "Place 0"]
    assert [dataset.find(name).tolist() for name in names] == [[0], [1], [1], [2], [2]]


@pytest.mark.parametrize("dtype", [object, "str", "string[python]", "string[pyarrow]"])
def test_every_kind_of_pandas_text_is_read_alike(frame, dtype):
    typed = frame["name"].astype(dtype).where(frame["name"].notna())  # pandas 2 spells out None
    dataset = el.pca(frame.assign(name=typed)[::-1], 2, label="name").dataset
    assert dataset.labels[-3:] == ["place 0", "row 89", "Straße  1"]
