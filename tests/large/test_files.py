import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from polars.testing import assert_frame_equal

import eigenlens as el
from eigenlens.batches.passes import Passes
from eigenlens.batches.reading import read_batches
from eigenlens.cli.main import main

pytestmark = pytest.mark.usefixtures("small_memory")


def assert_same_fit(ours, theirs, tolerance=1e-9):
    assert ours.dataset.columns == theirs.dataset.columns
    assert ours.row_count == theirs.row_count
    assert_allclose(ours._evidence.fit.variances, theirs._evidence.fit.variances, rtol=tolerance)
    assert_allclose(ours._evidence.fit.axes[:2], theirs._evidence.fit.axes[:2], atol=tolerance)


def said(result):
    return " ".join(map(str, result.notes))


@pytest.fixture
def passes(monkeypatch):
    titles, reduce = [], Passes.reduce_sources
    monkeypatch.setattr(
        Passes, "reduce_sources", lambda self, *a: titles.append(a[0]) or reduce(self, *a)
    )
    return titles


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_one_pass_gives_the_answer_of_every_row(frame, split, ending, passes, tmp_path):
    streamed, whole = el.pca(split(frame, ending), 2), el.pca(frame, 2)
    assert_same_fit(streamed, whole)
    assert "4,000 rows were read in batches" in said(streamed)
    assert "random sample of 600 rows" in said(streamed)
    assert len(passes) == 1
    assert streamed.to_dict()["rows"] == 4000
    streamed.write(tmp_path / "scores.parquet")
    written = pl.read_parquet(tmp_path / "scores.parquet")
    assert_frame_equal(written, whole.to_frame(), rel_tol=0, abs_tol=1e-9)
    assert_frame_equal(streamed.scores, whole.scores, rel_tol=0, abs_tol=1e-9)


@pytest.mark.parametrize(
    "options",
    [
        {"where": "site = 'west'"},
        {"where": "n > 3950"},
        {"log": "a", "negate": "b", "ddof": 0},
        {"scale": False, "exclude": "c"},
        {"weights": "n"},
        {"mixed": True},
        {"supplementary_rows": "site = 'south'", "whiten": True},
    ],
)
def test_options_mean_what_they_do_in_memory(frame, split, options, tmp_path):
    streamed, whole = el.pca(split(frame, "csv"), 2, **options), el.pca(frame, 2, **options)
    assert_same_fit(streamed, whole)
    streamed.write(tmp_path / "scores.csv")
    written = pl.read_csv(tmp_path / "scores.csv", schema_overrides={"PC1": pl.Float64})
    assert_allclose(written["PC1"].to_numpy(), whole.to_frame()["PC1"].to_numpy(), atol=1e-8)


def test_rows_that_a_condition_leaves_out_need_no_weight(frame, split):
    frame, options = frame.with_columns(w=pl.col("n") - 100), {"weights": "w", "where": "w > 0"}
    assert_same_fit(el.pca(split(frame, "parquet"), 2, **options), el.pca(frame, 2, **options))


def test_a_model_of_changes_refuses_batches(frame, split):
    with pytest.raises(el.InputError, match="takes changes"):
        el.pca(frame[:200], 2, changes=True).transform(split(frame, "parquet"))


def test_an_exact_dependency_is_found_by_a_further_pass(frame, split):
    dependent = frame.with_columns(f=pl.col("a") + pl.col("b"))
    streamed = el.pca(split(dependent, "parquet"))
    assert_same_fit(streamed, el.pca(dependent))
    assert len(streamed._evidence.fit.variances) == 5


def test_the_sample_is_of_the_whole_and_knows_its_row_numbers(frame, split):
    paths = split(frame.with_columns(a=pl.col("a") + 40 * (pl.col("n") % 100 == 0)), "csv")
    result = el.pca(paths, 2)
    numbers = result.dataset.numbers
    assert_array_equal(result.dataset.table.numbers(["n"])[result.dataset.rows, 0], numbers)
    assert np.abs(np.bincount((numbers - 1) // 1000) - 150).max() < 40
    worst = result.to_dict()["outliers"][0]
    assert worst["row"] % 100 == 0
    assert worst["label"] == f"row {worst['row']:,}"
    assert_array_equal(el.pca(paths, 2, threads=1).dataset.numbers, numbers)
    assert set(el.pca(paths, 2, seed=1).dataset.numbers) != set(numbers)


@pytest.mark.parametrize("options", [{}, {"label": "name", "where": "n > 100", "negate": "a"}])
def test_outliers_are_sought_in_every_row(frame, split, options):
    frame = frame.with_columns(name="r" + pl.col("n").cast(str))
    sampled = el.pca(split(frame, "parquet"), 2, **options).dataset.numbers
    unseen = sorted(set(range(200, 4000)) - set(sampled))
    planted = {unseen[-1]: 9.0, unseen[0]: 6.0}
    far = frame.with_columns(a=pl.col("a") + pl.col("n").replace_strict(planted, default=0.0))
    streamed, whole = el.pca(split(far, "parquet"), 2, **options), el.pca(far, 2, **options)
    assert streamed.outliers["row"][:2].to_list() == list(planted)
    assert_frame_equal(streamed.outliers, whole.outliers)
    said = [each.text for each in whole.findings if "unlike the rest" in each.text]
    assert said[0] in [each.text for each in streamed.findings]


def test_beyond_the_worst_outliers_the_rest_are_counted(frame, split, monkeypatch):
    monkeypatch.setattr("eigenlens.batches.extremes.MOST_KEPT", 5)
    far = frame.with_columns(a=pl.col("a") + (pl.col("n") % 200 == 0) * (5 + pl.col("n") / 2000))
    streamed, whole = el.pca(split(far, "csv"), 2), el.pca(far, 2)
    assert_frame_equal(streamed.outliers, whole.outliers[:5])
    assert any("lists the worst 5." in each.text for each in streamed.findings)


def test_a_clean_table_has_no_outliers(frame, split):
    assert el.pca(split(frame, "parquet"), 2).outliers.is_empty()


def test_any_row_can_be_explained(frame, split):
    named = frame.with_columns(name="Row-" + pl.col("n").cast(str))
    named = named.with_columns(name=pl.col("name").replace("Row-3999", "Row-5"))
    streamed, whole = el.pca(split(named, "csv"), 2, log="a"), el.pca(named, 2, log="a")
    unseen = min(set(range(3000, 4000)) - set(streamed.dataset.numbers))
    for row in (unseen, f"row-{unseen}", 701):
        assert_frame_equal(streamed.explain(row), whole.explain(row), rel_tol=0, abs_tol=1e-7)
    with pytest.raises(el.InputError, match=r"Several rows .* \(5, 3999\)"):
        streamed.explain("Row-5")
    for row in (4001, "nobody"):
        with pytest.raises(el.InputError, match="No analysed row"):
            streamed.explain(row)


def test_showing_the_scores_of_a_streamed_table_is_refused(frame, split, capsys):
    assert main(["pca", *map(str, split(frame, "csv")), "--show", "scores"]) == 2
    assert "needs every row in memory" in capsys.readouterr().err


def test_empty_cells_are_counted_in_every_row(frame, split):
    holed = frame.with_columns(pl.when(pl.col("n") % 20 > 0).then("b"))
    paths = split(holed, "parquet")
    dropped = el.pca(paths, 2, missing="drop")
    assert_same_fit(dropped, el.pca(holed, 2, missing="drop"))
    assert said(dropped).count("Left out") == 1
    assert "200 of 4,000 rows" in said(dropped)
    filled = el.pca(paths, 2)
    assert_same_fit(filled, el.pca(holed, 2), tolerance=0.05)
    assert said(filled).count("Filled 200 empty cells") == 1
    assert filled.to_dict()["filled_cells"] == 200
    with pytest.raises(el.InputError, match=r"Column 'b' is empty in row 20 of part0\.parquet"):
        el.pca(paths, 2, missing="error")


def test_what_a_random_sample_would_miss_still_counts(frame, split):
    sampled = el.pca(split(frame.with_columns(flag=0), "parquet"), 2).dataset.numbers
    unseen = min(set(range(3000, 4000)) - set(sampled))
    rare = pl.col("n") == unseen
    changed = frame.with_columns(a=pl.when(rare).then(-9999).otherwise("a"), flag=rare.cast(int))
    result = el.pca(split(changed, "parquet"), 2)
    assert "-9999 was read as a mark for missing" in said(result)
    assert "flag" in result.dataset.columns
    assert result._evidence.fit.center[0] == pytest.approx(frame["a"].mean(), abs=0.01)


def test_a_column_that_starts_constant_is_analysed(frame, split):
    late = frame.with_columns(e=pl.when(pl.col("n") > 1000).then("e").otherwise(1e5))
    assert_same_fit(el.pca(split(late, "parquet"), 2), el.pca(late, 2))


def test_columns_may_come_in_another_order_and_case(frame, split, tmp_path):
    paths = split(frame, "csv")
    frame[701:].select(reversed(frame.columns)).rename(str.upper).write_csv(paths[2])
    result = el.pca(paths, 2)
    assert_same_fit(result, el.pca(frame, 2))
    result.write(tmp_path / "scores.csv")
    assert_frame_equal(pl.read_csv(tmp_path / "scores.csv").select(frame.columns), frame)


@pytest.mark.parametrize("most_bytes", [10_000, 10**9])
def test_a_faulty_file_is_named(frame, split, most_bytes, monkeypatch):
    monkeypatch.setattr("eigenlens.batches.sources.MOST_BYTES", most_bytes)
    paths = split(frame, "parquet")
    frame[:5].rename({"c": "z"}).write_parquet(paths[1])
    with pytest.raises(el.InputError, match=r"part1\.parquet.*lacks 'c' and adds 'z'"):
        el.pca(paths)
    paths[1].write_bytes(paths[0].read_bytes()[:-100])
    with pytest.raises(el.InputError, match=r"part1\.parquet cannot be read"):
        el.pca(paths)
    with pytest.raises(el.InputError, match=r"part0\.parquet is named twice"):
        el.pca([paths[0], paths[0]])
    paths = split(frame, "csv")
    with paths[2].open("a") as file:
        file.write("4001,1,oops,1,1,1,west\n")
    with pytest.raises(el.InputError, match=r"(?s)(?=.*part2\.csv)(?=.*line 3301)(?=.*oops)"):
        el.pca(paths)


def test_a_number_without_a_logarithm_is_placed_in_its_file(frame, split):
    paths = split(frame.with_columns(a=pl.when(pl.col("n") > 800).then(-1.0).otherwise("a")), "csv")
    with pytest.raises(el.InputError, match=r"part2\.csv.*line 101 holds -1"):
        el.pca(paths[0], log="a").transform(paths)


def test_a_file_that_breaks_while_writing_leaves_no_output(frame, split, tmp_path):
    paths = split(frame, "parquet")
    result = el.pca(paths, 2)
    with pytest.raises(el.InputError, match="is the input"):
        result.write(paths[2])
    paths[2].write_bytes(b"PAR1 and no more")
    with pytest.raises(el.InputError, match=r"part2\.parquet"):
        result.write(tmp_path / "scores.csv")
    assert sorted(tmp_path.iterdir()) == paths


def test_files_that_fit_together_are_one_ordinary_table(frame, split, monkeypatch):
    monkeypatch.setattr("eigenlens.batches.sources.MOST_BYTES", 10**9)
    paths = split(frame, "csv")
    joined, whole = el.pca(paths, 2, clip=0.01), el.pca(frame, 2, clip=0.01)
    assert_same_fit(joined, whole)
    assert_frame_equal(joined.scores, whole.scores)
    assert "3 files were read as one table" in said(joined)
    with pytest.raises(el.InputError, match="is the input"):
        joined.write(paths[1])


def test_codes_stay_one_category_across_files_of_any_size(tmp_path, monkeypatch):
    monkeypatch.setattr("eigenlens.batches.sources.MOST_BYTES", 10**9)
    monkeypatch.setitem(read_batches.__kwdefaults__, "size", 10**7)
    rows = pl.DataFrame(np.random.default_rng(0).normal(size=(20_000, 2)), schema=["a", "b"])
    rows = rows.with_columns(group=pl.int_range(20_000) % 2)
    paths = [tmp_path / name for name in ("none.csv", "long.csv", "short.csv")]
    for path, count in zip(paths, (0, 20_000, 10), strict=True):
        rows[:count].write_csv(path)
    assert el.pca(paths, 2).dataset.groups["group"][0].levels == ("0", "1")


def test_what_needs_every_row_in_memory_is_refused(frame, split):
    paths = split(frame, "parquet")
    with pytest.raises(el.InputError, match="robust=True needs every row"):
        el.pca(paths, robust=True)
    with pytest.raises(el.InputError, match="unlike write"):
        el.pca(paths, 2).to_frame()


def test_columns_of_a_large_table_come_from_its_sample(frame, split, capsys):
    assert main(["columns", *map(str, split(frame, "csv")), "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert [each["role"] for each in summary["columns"]] == ["unused", *["measure"] * 5, "category"]
    assert "of the 4,000 rows" in summary["notes"][0]


def test_one_large_file_is_explored_and_every_row_gets_a_result(frame, tmp_path, monkeypatch):
    monkeypatch.setattr("eigenlens.batches.scan.SAMPLE_ROWS", 150)
    frame.write_csv(path := tmp_path / "large.csv")
    analysis = el.explore(path)
    assert analysis.pca.row_count == 4000
    assert not analysis.failures
    assert not analysis.report(tmp_path / "report.html")
    assert f"random sample of {len(analysis.dataset.rows)} rows" in (
        tmp_path / "report.html"
    ).read_text(encoding="utf-8")
    analysis.write(tmp_path / "placed.csv")
    written = pl.read_csv(tmp_path / "placed.csv").select("PC1", "cluster", "TSNE1")
    assert written.count().row(0) == (4000, 4000, 4000)


def test_a_folder_of_results_replaces_only_earlier_results(frame, split, tmp_path):
    paths, folder = split(frame, "parquet"), tmp_path / "scores"
    el.pca(paths, 2).write(folder)
    (result := el.pca(frame[:50], 2)).write(folder)
    assert_frame_equal(pl.read_parquet(folder), result.to_frame())
    with pytest.raises(el.InputError, match="holds the input"):
        el.pca(folder / "*.parquet", 2).write(folder)
    (folder / "notes.txt").touch()
    with pytest.raises(el.InputError, match="not an empty folder"):
        result.write(folder)


def test_a_subset_by_condition_has_every_row_and_one_by_position_the_sampled(frame, split):
    result = el.pca(split(frame, "parquet"), 2)
    assert_same_fit(result.subset("site = 'west'"), el.pca(frame, 2, where="site = 'west'"))
    picked, numbers = result.subset(np.arange(50)), result.dataset.numbers[:50]
    assert_array_equal(picked.dataset.numbers, numbers)
    assert_same_fit(picked, el.pca(frame[numbers - 1], 2, exclude="n"))


def test_apply_streams_and_adds_up_what_it_met(frame, split, tmp_path, capsys):
    el.pca(frame[:2000], 2, mixed=True).save(model := tmp_path / "model.zip")
    far = frame.with_columns(a=pl.col("a") + 40 * (pl.col("n") % 500 == 0))
    far.write_parquet(tmp_path / "far.parquet")
    arguments = ["apply", model, *split(far, "csv"), "-o", tmp_path / "out.csv", "--json"]
    assert main(list(map(str, arguments))) == 0
    summary, written = json.loads(capsys.readouterr().out), pl.read_csv(tmp_path / "out.csv")
    notes = " ".join(summary["notes"])
    assert summary["rows"] == 4000
    assert "(west), in 1,000 rows" in notes
    assert f"{written['unusual'].sum():,} rows" in notes
    assert written.filter(pl.col("n") % 500 == 0)["unusual"].all()
    for source in (far, tmp_path / "far.parquet"):
        with pytest.warns(UserWarning, match="west"):
            assert_allclose(written["PC1"], el.load(model).transform(source)["PC1"], atol=1e-9)
