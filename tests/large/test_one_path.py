"""One file, the same rows in several files, and those files read in batches, give one answer."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

import eigenlens as el
from eigenlens.batches import sources

pytestmark = pytest.mark.usefixtures("small_memory")


@pytest.fixture(params=["joined", "streamed"])
def either(request, monkeypatch):
    monkeypatch.setattr(sources, "MOST_BYTES", 10**9 if request.param == "joined" else 0)


def random_columns(random, count):
    """Cells as text. In each kind of column the late rows may overturn what the early ones show."""
    late = np.arange(count) >= random.integers(count // 2, count - 3)
    rare = np.isin(np.arange(count), random.choice(np.flatnonzero(late), 3, replace=False))
    factor = random.normal(size=count)

    def measure(digits=2, spread=3):
        values = 20 + spread * (factor + random.normal(size=count))
        return np.char.mod(f"%.{digits}f", values).astype(object)

    def whole(low, high):
        return random.integers(low, high, count).astype(str).astype(object)

    def among(*words):
        return random.choice(words, count).astype(object)

    last, early = np.arange(count) == count - 1, np.isin(np.arange(count), [5, 9, 60])
    kinds = {
        "n": (np.arange(count) + 1).astype(str),
        "ward": np.where(np.arange(count) > count / 3, among("A1", "B2"), among("10", "1.50")),
        "real": np.where(early, "999", np.where(late, whole(0, 2000), whole(0, 50))),
        "coded": np.where(rare, "-999", measure()),
        "nines": np.where(rare, "9999", whole(0, 50)),
        "ref_id": np.where(last, "9007199254740993", whole(1, 10**9)),
        "zip": np.where(last, "01234", whole(10_000, 10_020)),
        "dose": np.where(rare, "2.5", whole(0, 9)),
        "flag": np.where(last, "1", "0"),
        "sparse": np.where(rare, "", measure()),
        "gappy": np.where(late & (random.random(count) < 0.1), "NA", measure()),
        "three": measure(3, spread=1),
        "site": np.where(last, "isle", np.where(late, among("north", "South"), "south")),
        "geno": np.where(late, among("AA", "Aa", "aa"), np.where(early, "aa", "AA")),
        "remark": np.where(rare, "see above", ""),
        "": np.full(count, ""),
        "name": np.char.add("row-", np.arange(count).astype(str)),
    }
    chosen = [name for name in kinds if random.random() < 0.5]
    return {name: kinds[name] for name in chosen} | {"a": measure(), "b": measure(), "c": measure()}


def write(path, columns, rows, comma):
    cells = pl.DataFrame({name: list(map(str, each[rows])) for name, each in columns.items()}).cast(
        str
    )
    cells = cells.with_columns(pl.all().str.replace(".", ",", literal=True)) if comma else cells
    cells.write_csv(path, separator=";" if comma else ",", quote_style="never")
    return path


def answer(data, options, folder):
    result = el.pca(data, 2, **options)
    for ending in ("parquet", "csv"):
        result.write(folder / f"out.{ending}")
    roles = [(each.name, each.role, each.kind) for each in result.dataset.table.columns]
    lines = (folder / "out.csv").read_text().splitlines()
    cells = [line.rsplit(";" if ";" in lines[0] else ",", 2)[0] for line in lines]
    return result, roles, pl.read_parquet(folder / "out.parquet"), cells


@pytest.mark.parametrize("seed", range(10))
def test_a_random_table_cut_at_random_places_gives_the_same_answer(seed, tmp_path, monkeypatch):
    random = np.random.default_rng(seed)
    count, comma = int(random.integers(900, 2500)), random.random() < 0.3
    columns = random_columns(random, count)
    options = {"missing": "drop", "mixed": random.random() < 0.4}
    options |= random.choice([{}, {}, {"where": "a > 17"}, {"log": "b"}, {"weights": "c"}])
    cuts = [0, *sorted(random.choice([1, 2, count - 1, *random.integers(1, count, 6)], 3)), count]
    whole = write(tmp_path / "whole.csv", columns, slice(None), comma)
    files = [
        write(tmp_path / f"{at}.csv", columns, slice(*cuts[at : at + 2]), comma) for at in range(4)
    ]
    monkeypatch.setattr("eigenlens.table.formats.delimited.HEAD_BYTES", 2000)  # to read floats
    monkeypatch.setattr(sources, "MOST_BYTES", 10**9)
    expected, *expected_rest = answer(whole, options, tmp_path)
    for data, most_bytes in ((files, 10**9), (whole, 0), (files, 0)):
        monkeypatch.setattr(sources, "MOST_BYTES", most_bytes)
        result, roles, frame, cells = answer(data, options, tmp_path)
        assert bool(result.dataset.passes) == (most_bytes == 0)
        assert roles == expected_rest[0]
        assert result.dataset.columns == expected.dataset.columns
        assert result.row_count == expected.row_count
        assert_frame_equal(frame, expected_rest[1], rel_tol=0, abs_tol=1e-7)
        assert cells == expected_rest[2]


def test_a_late_code_keeps_its_leading_zero(either, tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    zips = [*map(str, random.integers(10_000, 10_005, 995)), *["01234"] * 5]
    frame = pl.DataFrame(random.normal(size=(1000, 3)), schema=list("abc"))
    frame.with_columns(zip=pl.Series(zips)).write_csv(path := tmp_path / "zips.csv")
    monkeypatch.setattr("eigenlens.table.formats.delimited.HEAD_BYTES", 2000)  # to read floats
    assert "zip=01234" in el.pca(path, 2, mixed=True).dataset.columns
    assert "01234" in el.pca(path, 2, label="zip").dataset.table.text("zip")


def test_categories_that_are_equal_as_floats_stay_apart(either, tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    frame = pl.DataFrame(random.normal(size=(1000, 3)), schema=list("abc")).with_columns(
        version=random.choice(["1.1", "1.10", "1.2"], 1000), k=random.integers(1, 3, 1000)
    )
    frame.write_csv(path := tmp_path / "versions.csv")
    monkeypatch.setattr("eigenlens.table.formats.delimited.HEAD_BYTES", 2000)  # to read floats
    result = el.pca(path, 2, mixed=True, categories="version,k")
    assert result.dataset.columns[3:] == (
        "version=1.1",
        "version=1.10",
        "version=1.2",
        "k=1",
        "k=2",
    )
    assert_allclose(result.model.transform(path), result.model.transform(frame))


def test_each_file_has_its_own_decimal_mark(either, tmp_path):
    values = np.random.default_rng(0).normal(5, 1, size=(60, 3)).round(3)
    frame = pl.DataFrame(values, schema=list("abc"))
    paths = [tmp_path / "us.csv", tmp_path / "de.csv"]
    frame[:30].write_csv(paths[0], float_precision=3)
    frame[30:].write_csv(paths[1], separator=";", decimal_comma=True, float_precision=3)
    with pytest.raises(el.InputError, match=r"de\.csv.*could be a decimal or"):
        el.pca(paths)
    el.pca(paths, 2, decimal=",").write(tmp_path / "out.parquet")
    assert_frame_equal(pl.read_parquet(tmp_path / "out.parquet"), el.pca(frame, 2).to_frame())
    frame[30:].write_csv(paths[1], separator=";", decimal_comma=True)  # 4,97 is no thousand
    assert_allclose(el.pca(paths, 2).scores, el.pca(frame, 2).scores)


def test_each_file_has_its_own_totals(either, tmp_path):
    random = np.random.default_rng(0)
    frame = pl.DataFrame(random.normal(10, 1, size=(30, 3)).round(2), schema=list("abc"))
    frame = frame.select(pl.format("s{}", pl.int_range(30)).alias("name"), pl.all())
    paths = [tmp_path / "one.csv", tmp_path / "two.csv"]
    for path, rows in zip(paths, (frame[:15], frame[15:]), strict=True):
        closing = pl.concat([rows.mean(), rows.std()]).with_columns(name=pl.Series(["Mean", "SD"]))
        pl.concat([rows, closing]).write_csv(path, float_precision=2)
    result = el.pca(paths, 2)
    assert result.row_count == 30
    assert_allclose(result.loadings["PC1"], el.pca(frame, 2).loadings["PC1"])
    assert "line 17 of one.csv, line 18 of one.csv, line 17 of two" in str(result.notes)


@pytest.mark.parametrize(
    ("later", "dtype"),
    [
        (pl.Series([None] * 20, dtype=pl.Float64), pl.Int64),
        (pl.Series([2**64 - 1 - row for row in range(20)], dtype=pl.UInt64), pl.UInt64),
        (pl.Series([row + 0.5 for row in range(20)]), pl.String),
        (pl.Series([None, *range(19)], dtype=pl.Int32), pl.Int64),
        (pl.Series(["a", "b"] * 10, dtype=pl.Enum(["a", "b"])), pl.String),
    ],
)
def test_identifiers_keep_every_digit_beside_another_type(either, later, dtype, tmp_path):
    frame = pl.DataFrame(np.random.default_rng(0).normal(size=(20, 3)), schema=list("abc"))
    first = pl.Series([2**53 + 1 + 2 * row for row in range(20)])
    paths = [tmp_path / "one.parquet", tmp_path / "two.parquet"]
    for path, ids in zip(paths, (first, later), strict=True):
        frame.with_columns(id=ids).write_parquet(path)
    el.pca(paths, 2, exclude="id").write(tmp_path / "out.parquet")
    written = pl.read_parquet(tmp_path / "out.parquet")["id"]
    assert written.dtype == dtype
    assert written.cast(str).to_list() == [*first.cast(str), *later.cast(str)]


def test_a_new_row_is_placed_alike_in_any_company(either, tmp_path):
    random = np.random.default_rng(0)
    frame = pl.DataFrame(random.normal(10, 1, size=(200, 3)), schema=list("abc"))
    frame = frame.with_columns(x=random.integers(0, 2000, 200), g=random.choice(["AA", "Aa"], 200))
    model = el.pca(frame, 2, mixed=True, categories="g").model
    new = frame[:40].with_columns(x=np.r_[[999] * 3, random.integers(0, 50, 37)])
    new = new.with_columns(a=pl.when(pl.int_range(40) == 1).then(-999).otherwise("a"))
    paths = [tmp_path / "one.csv", tmp_path / "two.csv"]
    new[:30].write_csv(paths[0])
    new[30:].write_csv(paths[1])
    with pytest.warns(UserWarning, match="-999 in a"):
        together, alone = model.transform(paths), [model.transform(new[row]) for row in range(4)]
    assert_allclose(together[:4], pl.concat(alone))
    assert_allclose(together[1], model.transform(new[1].with_columns(a=None)))
