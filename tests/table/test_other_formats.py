import gzip
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.io
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array, csr_matrix, issparse
from table_files import VALUES, measured, measures, read_text, said

import eigenlens as el
from eigenlens.errors import InputError
from eigenlens.options import Reading
from eigenlens.table.read import read_table

COUNTS = np.random.default_rng(0).poisson(np.repeat([[4, 1], [1, 4]], 20, 0).repeat(6, 1))
GENES = [f"G{number}" for number in range(12)]


def roles(table):
    return {column.name: column.role for column in table.columns}


def test_arff(tmp_path):
    text = """% a comment
@RELATION stones
@attribute 'dry mass' REAL
@attribute size numeric
@attribute beach {1, 2}
@attribute remark string
@data
1.5,2,1,'wet, isn\\'t it'
?, 3.5, 2, dry
{0 2.5, 3 'a, b'}
0.5,7,2,?
"""
    table = read_text(tmp_path, text, "stones.txt")
    assert_array_equal(measured(table), [[1.5, 2], [np.nan, 3.5], [2.5, 0], [0.5, 7]])
    assert table.text("beach").to_list() == ["1", "2", "1", "2"]
    assert table.text("remark").to_list() == ["wet, isn't it", "dry", "a, b", None]
    with pytest.raises(InputError, match="line 12 has 2 values for 4"):
        read_text(tmp_path, text + "1,2\n", "stones.arff")


@pytest.mark.parametrize("ending", ["sav", "dta", "xpt"])
def test_statistical_packages(tmp_path, ending):
    pyreadstat = pytest.importorskip("pyreadstat")
    frame = pd.DataFrame({"a": VALUES[:, 0], "b": VALUES[:, 1], "arm": [1, 2] * 4})
    path, labels = tmp_path / f"t.{ending}", {"arm": {1: "drug", 2: "none"}, "b": {12: "least"}}
    if ending == "sav":
        pyreadstat.write_sav(frame, path, variable_value_labels=labels, missing_ranges={"b": [45]})
    elif ending == "dta":
        pyreadstat.write_dta(frame, path, variable_value_labels=labels)
    else:
        pyreadstat.write_xport(frame, path)
    table = read_table(path)
    missing = (VALUES[:, :2] == 45) & (ending == "sav")
    assert_array_equal(measured(table), np.where(missing, np.nan, VALUES[:, :2]))
    assert table.text("arm")[0] == ("1" if ending == "xpt" else "drug")
    path.write_bytes(path.read_bytes()[:150])
    with pytest.raises(InputError, match="cannot be read as"):
        read_table(path)


def test_items_that_share_a_labelled_scale_are_ratings(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    frame = pd.DataFrame(COUNTS[:, :3] % 4 + 1, columns=["q1", "q2", "q3"])
    scale = dict(enumerate(["nie", "selten", "oft", "immer"], 1))
    pyreadstat.write_sav(
        frame, tmp_path / "t.sav", variable_value_labels=dict.fromkeys(frame, scale)
    )
    assert_array_equal(measured(read_table(tmp_path / "t.sav")), frame)


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match=r"extra \[stats\]"):
        read_text(tmp_path, b"$FL2 and so on", "t.sav")


@pytest.fixture
def adata():
    anndata = pytest.importorskip("anndata")
    names = pd.Index([f"cell{row}" for row in range(40)], dtype=object)
    obs = pd.DataFrame({"donor": pd.Categorical([1, 2] * 20), "depth": COUNTS.sum(axis=1)}, names)
    var = pd.DataFrame(index=pd.Index(GENES, dtype=object))
    return anndata.AnnData(
        csr_matrix(COUNTS, dtype="f4"), obs, var, obsm={"X_pca": np.ones((40, 2))}
    )


def test_anndata_is_its_x_with_obs_beside_it(adata):
    table = read_table(adata)
    assert measures(table) == GENES
    assert issparse(table.numbers(GENES))
    assert [roles(table)[name] for name in ("donor", "depth")] == ["category", "supplementary"]
    result = el.pca(adata, 2, plain=True)
    assert_allclose(result.scores, el.pca(COUNTS, 2, plain=True).scores.to_numpy(), atol=1e-4)
    assert result.scores.index[0] == "cell0"


def test_results_go_back_into_obs_and_obsm(adata, tmp_path):
    import anndata

    adata.write_h5ad(tmp_path / "in.h5ad")
    result = el.pca(tmp_path / "in.h5ad", 2, plain=True, where="donor = 1")
    (note,) = result.write(tmp_path / "out.h5ad")
    back = anndata.read_h5ad(tmp_path / "out.h5ad")
    assert "X_pca_2" in note.text
    assert_array_equal(back.obsm["X_pca"], 1)
    assert_allclose(back.obsm["X_pca_2"][::2], result.scores.to_numpy())
    assert np.isnan(back.obsm["X_pca_2"][1::2]).all()
    assert_array_equal(back.X.toarray(), COUNTS)

    clustered = el.cluster(adata, 2, plain=True).to_anndata()
    assert clustered.obs["cluster"].value_counts().to_dict() == {"1": 20, "2": 20}
    assert "cluster" not in adata.obs


@pytest.mark.parametrize("packed", [False, True])
def test_a_10x_folder(tmp_path, packed):
    scipy.io.mmwrite(tmp_path / "matrix.mtx", csr_array(COUNTS.T))
    kinds = ["Gene Expression"] * 11 + ["Antibody Capture"]
    lines = [f"ENSG{at}\t{gene}\t{kinds[at]}\n" for at, gene in enumerate(GENES)]
    (tmp_path / "features.tsv").write_text("".join(lines))
    with pytest.raises(InputError, match=r"barcodes\.tsv"):
        read_table(tmp_path)
    (tmp_path / "barcodes.tsv").write_text("".join(f"AC{row}-1\n" for row in range(40)))
    for path in list(tmp_path.iterdir()) if packed else []:
        path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    table = read_table(tmp_path)
    assert_array_equal(table.numbers(measures(table)).toarray(), COUNTS[:, :11])
    assert (measures(table), roles(table)["barcode"]) == (GENES[:11], "label")


def test_geo_settings_are_layout(tmp_path):
    def line(*cells):
        return "\t".join(map(str, cells)) + "\n"

    text = line("!Series_title", '"A study, of things"') + "\n"
    text += line("!Sample_taxid_ch1", *['"9606"'] * 4)
    text += line("!Sample_characteristics_ch1", *['"tissue: liver"', '"tissue: gut"'] * 2)
    text += "!series_matrix_table_begin\n" + line('"ID_REF"', *(f'"GSM{n}"' for n in range(4)))
    text += "".join(line(f'"p{at}_at"', *row) for at, row in enumerate(COUNTS[:, :4] + 0.5))
    text += "!series_matrix_table_end\n"
    assert_array_equal(measured(read_text(tmp_path, text)), COUNTS[:, :4] + 0.5)
    turned = read_text(tmp_path, text, transpose=True)
    assert_array_equal(turned.numbers([f"p{at}_at" for at in range(40)]), COUNTS[:, :4].T + 0.5)
    assert turned.text("tissue").to_list() == ["liver", "gut"] * 2


@pytest.mark.parametrize("flags", ["\t\tmeta\tclass\n", "\t\t\t\n"])
def test_orange_types_are_layout(tmp_path, flags):
    rows = [f"{a}\t{b}\t{c}\t{at % 3}\n" for at, (a, b, c) in enumerate(VALUES)]
    table = read_text(tmp_path, "a\tb\tc\tgrade\ncontinuous\tc\tc\t0 1 2\n" + flags + "".join(rows))
    assert_array_equal(table.numbers(["a", "b", "c"]), VALUES)
    assert roles(table)["grade"] == "category"
    assert roles(table)["c"] == ("supplementary" if flags.strip() else "measure")
    assert "Orange" in said(table)


def test_a_table_is_read_again_with_new_options(tmp_path):
    table = read_text(tmp_path, "a,b\n1.5,0\n2.5,4\n0.5,7\n")
    assert read_table(table, Reading()) is table
    assert read_table(table, Reading(na=["0"])).find("b").missing == 1
    with pytest.raises(InputError, match="already read"):
        read_table(table, Reading(sep=";"))
