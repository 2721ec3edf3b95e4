import dataclasses
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.datasets import load_iris
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel

import eigenlens as el
from eigenlens.analyses.registry import METHODS
from eigenlens.result.fields import Many, Optional, Record, Since

FORMAT_1 = Path(__file__).parent / "format1"
KINDS = ["pca", "kernel_pca", "clusters", "tsne"]  # of format 1
MODELS = {each for method in METHODS for each in method.load("model", "MODELS")}
ROWS, SPECIES = load_iris(return_X_y=True)
FRAME = pl.DataFrame(ROWS, schema=list("abcd")).with_columns(kind=np.array(list("xyz"))[SPECIES])
HOLED = FRAME.with_columns(pl.when(pl.int_range(150) % 9 > 0).then("b"))
WIDE = np.random.default_rng(0).normal(size=(40, 300))

FITS = {
    "pca": (HOLED, el.pca, {"log": "a", "negate": "c", "clip": 0.02, "whiten": True}),
    "rotated": (HOLED, el.pca, {"n_components": 2, "rotate": "promax", "missing": "drop"}),
    "every component": (FRAME, el.pca, {"n_components": 4}),
    "mixed": (HOLED, el.pca, {"mixed": True}),
    "kernel": (HOLED, el.kernel_pca, {"kernel": "polynomial"}),
    "landmarks": (FRAME, el.kernel_pca, {"landmarks": 30}),
    "given kernel": (rbf_kernel(ROWS[::3]), el.kernel_pca, {"kernel": "precomputed"}),
    "clusters": (HOLED, el.cluster, {"n_clusters": 3}),
    "wide clusters": (WIDE, el.cluster, {}),
    "maps": (HOLED[::3], el.tsne, {"perplexity": [4, 8], "metric": "cosine"}),
    "wide map": (WIDE, el.tsne, {"n_components": 3}),
    "distances": (euclidean_distances(ROWS[::5]), el.tsne, {"metric": "precomputed"}),
}


@pytest.mark.filterwarnings("ignore:Left out")
@pytest.mark.parametrize("name", FITS)
def test_a_loaded_model_gives_the_same_results_and_flags(name, tmp_path):
    data, analyse, options = FITS[name]
    result = analyse(data, **options)
    result.save(tmp_path / "model.zip")
    loaded = el.load(tmp_path / "model.zip")
    assert_frame_equal(loaded.transform(data), result.transform(data), check_exact=True)
    ours, theirs = (
        model.flag(model.preprocessor.read(model.open(data))) for model in (loaded, result.model)
    )
    np.testing.assert_equal(dict(ours), dict(theirs))


def records(field):
    if isinstance(field, Record):
        yield field
        for each in field.fields.values():
            yield from records(each)
    elif isinstance(field, Many | Optional | Since):
        yield from records(field.item if isinstance(field, Many) else field.present)


def test_no_field_is_left_out_of_the_format_by_accident():
    for record in (each for model in MODELS for each in records(model.schema())):
        names = {each.name for each in dataclasses.fields(record.dataclass)}
        assert names == {*record.fields, *record.unsaved}, record.dataclass


@pytest.mark.filterwarnings("ignore:-999")
@pytest.mark.parametrize(
    "path", sorted(FORMAT_1.parent.glob("format*/*.zip")), ids=lambda x: f"{x.parent.name} {x.stem}"
)
def test_files_of_every_format_still_give_their_results(path):
    placed = el.load(path).transform(path.with_name("new.csv"))
    expected = pl.read_csv(path.with_suffix(".csv"))
    # A place on a map is found by iteration, so it is held to a hundredth of the map's width.
    slack = 0.01 * np.ptp(expected.to_numpy()) if path.stem in ("tsne", "umap") else 1e-8
    assert_frame_equal(placed, expected, check_dtypes=False, rel_tol=1e-6, abs_tol=slack)


def test_only_a_model_that_holds_rows_says_so(tmp_path, caplog):
    el.pca(FRAME).save(tmp_path / "pca.zip")
    el.cluster(FRAME, 2).save(tmp_path / "clusters.zip")
    assert not caplog.text
    el.kernel_pca(FRAME).save(tmp_path / "kernel.zip")
    el.tsne(FRAME[:30]).save(tmp_path / "map.zip")
    assert "kernel.zip holds 150 rows" in caplog.text
    assert "map.zip holds 30 rows" in caplog.text


def test_a_pca_model_is_json_and_small_arrays_and_always_the_same_bytes(tmp_path):
    for name in ("one.zip", "two.zip"):
        el.pca(HOLED).save(tmp_path / name)
    assert (tmp_path / "one.zip").read_bytes() == (tmp_path / "two.zip").read_bytes()
    index, arrays = unpacked(tmp_path / "one.zip")
    assert index["format"] == 2
    assert max(max(array.shape) for array in arrays.values()) == 4


def unpacked(path):
    with np.load(path) as file:
        arrays = {f"{name}.npy": file[name] for name in file.files if name != "model.json"}
        return json.loads(file["model.json"]), arrays


def packed(path, index, arrays):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("model.json", json.dumps(index))
        for name, array in arrays.items():
            buffer = io.BytesIO()
            buffer.write(array) if isinstance(array, bytes) else np.save(buffer, array)
            archive.writestr(name, buffer.getvalue())
    return path


@pytest.mark.parametrize("kind", KINDS)
def test_every_array_is_checked(kind, tmp_path):
    index, arrays = unpacked(FORMAT_1 / f"{kind}.zip")
    el.load(packed(tmp_path / "same.zip", index, arrays))
    for name, array in arrays.items():
        others = {key: each for key, each in arrays.items() if key != name}
        faults = [array[None], array.astype(object), array * np.nan]
        faults += [array + 1000] if array.dtype.kind != "f" else [array[..., :-1]]
        for changed in [others, *({**others, name: each} for each in faults)]:
            with pytest.raises(el.InputError, match=r"bad\.zip is damaged"):
                el.load(packed(tmp_path / "bad.zip", index, changed))


def leaves(value):
    for key, each in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(each, dict | list):
            yield from leaves(each)


@pytest.mark.parametrize("kind", KINDS)
def test_every_json_value_is_checked(kind, tmp_path):
    index, arrays = unpacked(FORMAT_1 / f"{kind}.zip")
    for parent, key in leaves(index["model"]):
        kept, parent[key] = parent[key], {"other": 1}
        with pytest.raises(el.InputError, match="is damaged"):
            el.load(packed(tmp_path / "bad.zip", index, arrays))
        parent[key] = kept


def test_a_cut_or_corrupted_file_is_refused_or_unharmed(tmp_path):
    whole, path = (FORMAT_1 / "pca.zip").read_bytes(), tmp_path / "bad.zip"
    expected = el.load(FORMAT_1 / "pca.zip").scoring.axes
    refused = 0
    for at in np.random.default_rng(0).integers(len(whole), size=150):
        for data in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]):
            path.write_bytes(data)
            try:
                np.testing.assert_array_equal(el.load(path).scoring.axes, expected)
            except el.InputError:
                refused += 1
    assert refused > 200


def test_sizes_are_not_taken_on_trust(tmp_path):
    index, arrays = unpacked(FORMAT_1 / "pca.zip")
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(header, claim)
    for content, message in ((header.getvalue(), "its header says"), (bytes(6 * 10**7), "unpacks")):
        path = packed(tmp_path / "bad.zip", index, {**arrays, "model/scoring/axes.npy": content})
        with pytest.raises(el.InputError, match=message):
            el.load(path)


def test_a_newer_or_foreign_file_is_named(tmp_path):
    index, arrays = unpacked(FORMAT_1 / "pca.zip")
    np.savez(tmp_path / "arrays.npz", ROWS)
    cases = {
        packed(tmp_path / "new.zip", {**index, "format": 3}, arrays): "format 3.*Upgrade",
        packed(tmp_path / "odd.zip", {**index, "kind": "lda"}, arrays): "its kind is not",
        tmp_path / "arrays.npz": "not a model",
        FORMAT_1 / "new.csv": "not a model",
        tmp_path / "absent.zip": "no file",
    }
    for path, message in cases.items():
        with pytest.raises(el.InputError, match=message):
            el.load(path)


def test_the_kernel_model_flags_a_far_row():
    model = el.kernel_pca(FRAME).model
    new = pl.concat([FRAME[:2], FRAME[:1].with_columns(a=pl.lit(50.0))])
    columns = model.flag(model.preprocessor.read(model.open(new)))
    assert columns["unusual"].tolist() == [False, False, True]


def test_a_model_replaces_only_a_model(tmp_path):
    result = el.pca(FRAME)
    np.savez(tmp_path / "arrays.npz", ROWS)
    FRAME.write_csv(tmp_path / "table.csv")
    for path in (tmp_path / "arrays.npz", tmp_path / "table.csv"):
        before = path.read_bytes()
        with pytest.raises(el.InputError, match="is not a model"):
            result.save(path)
        assert path.read_bytes() == before
    el.cluster(FRAME, 2).save(tmp_path / "model.zip")
    result.save(tmp_path / "model.zip")
    assert el.load(tmp_path / "model.zip").kind == "pca"
