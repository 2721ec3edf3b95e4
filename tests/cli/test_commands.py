"""The command line, as a user or a script meets it."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_wine

import eigenlens as el
from eigenlens.analyses.pca.method import TABLES
from eigenlens.cli.main import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds wine.csv, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    wine = load_wine()
    frame = pl.DataFrame(wine.data[::2], schema=wine.feature_names, orient="row")
    names = pl.Series("name", [f"cask {number:03}" for number in range(frame.height)])
    kinds = pl.Series("kind", wine.target_names[wine.target[::2]])
    frame.insert_column(0, names).with_columns(kinds).write_csv("wine.csv")
    return lambda command: (main(shlex.split(command)), *capsys.readouterr())


def answer(run, command):
    status, output, errors = run(f"{command} --json")
    assert status == 0, errors
    return json.loads(output, parse_constant=pytest.fail)


def files():
    return {path.name for path in Path().iterdir()}


def test_the_main_job(run):
    status, output, errors = run("explore --example wine")
    assert status == 0
    assert "Three components stand above chance" in output
    assert 5 <= output.count("\n  - ") <= 8
    assert "Wrote wine-report.html" in errors
    assert "Three components stand above chance" in Path("wine-report.html").read_text("utf-8")


def test_json_has_the_promised_keys(run):
    whole = answer(run, "explore wine.csv --perplexity 5 20")
    assert whole["report"] == "wine-report.html"
    assert 5 <= len(whole["findings"]) <= 8
    assert whole["notes"]
    keys = "rows columns n_components above_chance eigenvalues proportion loadings vif outliers"
    assert {*keys.split(), "findings", "notes"} <= whole["pca"].keys()
    assert sum(whole["cluster"]["sizes"]) == whole["pca"]["rows"] == 89
    assert [each["perplexity"] for each in whole["tsne"]["maps"]] == [5, 20]
    assert all(0.5 < each["neighbours_kept"] <= 1 for each in whole["tsne"]["maps"])


def test_columns_shows_roles_and_what_options_do_to_them(run):
    columns = answer(run, "columns wine.csv --exclude ash")["columns"]
    roles = {each["name"]: each["role"] for each in columns}
    expected = {"name": "label", "kind": "category", "hue": "measure", "ash": "unused"}
    assert expected.items() <= roles.items()
    assert columns[1]["mean"] == pytest.approx(load_wine().data[::2, 0].mean())


@pytest.mark.parametrize(
    ("command", "added"),
    [
        ("pca -k 75%", ["PC1", "PC2", "PC3", "PC4"]),
        ("pca -k 2 --rotate varimax", ["PC1", "PC2", "RC1", "RC2"]),
        ("tsne --dims 3", ["TSNE1", "TSNE2", "TSNE3"]),
        ("tsne --perplexity 5 20", ["TSNE1_p5", "TSNE2_p5", "TSNE1_p20", "TSNE2_p20"]),
        ("cluster -k 3", ["cluster"]),
        ("kernel-pca", ["KPC1", "KPC2"]),
    ],
)
def test_output_is_every_input_row_with_results_beside_it(run, command, added):
    name, options = f"{command} ".split(" ", 1)
    assert run(f"{name} wine.csv {options} --where 'alcohol > 12' -o out.csv")[0] == 0
    before, after = pl.read_csv("wine.csv"), pl.read_csv("out.csv")
    assert after.columns == before.columns + added
    assert after[before.columns].equals(before)
    assert after[added[0]].is_null().equals(before["alcohol"] <= 12)


def test_the_command_and_the_function_agree_on_parquet(run):
    pl.read_csv("wine.csv").write_parquet("wine.parquet")
    run("pca wine.parquet -k 2 --exclude ash hue --ddof 0 -o out.parquet")
    scores = el.pca("wine.csv", 2, exclude=["ash", "hue"], ddof=0).scores
    assert_allclose(pl.read_parquet("out.parquet")["PC1", "PC2"], scores, atol=1e-12)


@pytest.mark.parametrize("command", ["pca", "cluster", "kernel-pca"])
def test_a_saved_model_gives_the_same_results_again(run, command):
    run(f"{command} wine.csv --log proline --save model.zip -o first.csv")
    assert run("apply model.zip wine.csv -o second.csv")[0] == 0
    first = pl.read_csv("first.csv")[:, 15:]
    assert_allclose(pl.read_csv("second.csv")[first.columns], first, atol=1e-8)


def test_apply_flags_a_row_unlike_the_fitted_ones(run):
    run("pca wine.csv --save model.zip")
    new = pl.read_csv("wine.csv").head(2)
    new.with_columns(hue=pl.Series([1.0, 9.0])).write_csv("new.csv")
    assert answer(run, "apply model.zip new.csv")["results"]["unusual"] == [False, True]


def test_every_table_can_be_shown(run):
    command = f"pca wine.csv --target proline --show {' '.join(TABLES)}"
    tables = answer(run, command)["tables"]
    assert list(tables) == list(TABLES)
    assert tables["scores"][0]["name"] == "cask 000"
    assert run(command)[1].count("\n\n") == len(TABLES)


def test_explain_sums_to_the_score(run):
    score = el.pca("wine.csv").scores["PC1"][7]
    lines = answer(run, "pca wine.csv --explain 'CASK 007'")["explain"]["CASK 007"]
    assert sum(line["PC1"] for line in lines) == pytest.approx(score)
    assert f"{score:.4f}" in run("pca wine.csv --explain 8")[1].splitlines()[-1]


def test_the_prepared_and_reconstructed_tables_are_written(run):
    run("pca wine.csv -k 13 --prepared z.csv --reconstruction back.csv")
    assert_allclose(np.std(pl.read_csv("z.csv").drop("name").to_numpy(), axis=0, ddof=1), 1)
    assert_allclose(pl.read_csv("back.csv").drop("name"), load_wine().data[::2])


@pytest.mark.parametrize("command", ["explore -o out.html", "pca -o out.csv", "tsne -o out.csv"])
@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (None, "", "no file 'bad.csv'"),
        ("", "", "is empty"),
        ("a,b\n", "", "row"),
        ("a,b\n1.5,2.5\n3.5,1.5\n", "", "2 rows"),
        ("a,b\n" + "1.5,2.5\n" * 50, "", "varies"),
        ("age,b\n1.5,2\n3.5,1\n2.5,7\n", "--columns agee b", "Did you mean 'age'"),
        ("a,b\n1.5,2\n3.5,1\n2.5,7\n", "--colums a", "--columns"),
        ("a,b\n1.5,2\n3.5,1\n2.5,7\n", "--ddof 2", "--ddof"),
    ],
)
def test_bad_input_gets_one_message_and_no_file(run, command, content, options, cause):
    if content is not None:
        Path("bad.csv").write_text(content)
    before = files()
    status, output, errors = run(f"{command} bad.csv {options}")
    assert (status, output, files()) == (2, "", before)
    assert errors.count("\n") == 1
    assert cause in errors


@pytest.mark.parametrize(
    "options",
    [
        "-o wine.csv",
        "-o out.txt",
        "-o out.csv --plot nowhere/biplot.svg",
        "-o out.csv --explain nobody",
        "-o out.csv --prepared out.csv",
    ],
)
def test_a_mistaken_request_writes_nothing(run, options):
    before = Path("wine.csv").read_bytes()
    assert run(f"pca wine.csv {options}")[0] == 2
    assert files() == {"wine.csv"}
    assert Path("wine.csv").read_bytes() == before


def test_a_failing_method_does_not_cost_the_report(run, monkeypatch):
    monkeypatch.setattr("eigenlens.analyses.maps.run.fit_maps", lambda *_, **__: 1 / 0)
    status, output, errors = run("explore wine.csv")
    assert status == 1
    assert "above chance" in output
    assert "t-SNE failed: ZeroDivisionError" in errors
    assert "t-SNE failed: ZeroDivisionError" in Path("wine-report.html").read_text("utf-8")


@pytest.mark.parametrize("command", ["columns", "pca", "cluster", "pca --log nothing"])
def test_text_is_neither_markup_nor_a_control_code(run, command):
    names = {"flavanoids": "[bold]x[/bold] :smile:", "proline": "\x1b[2Jy\x07"}
    pl.read_csv("wine.csv").rename(names).write_parquet("odd.parquet")
    name, options = f"{command} ".split(" ", 1)
    printed = "".join(run(f"{name} odd.parquet {options}")[1:])
    assert "[bold]x[/bold] :smile:" in printed
    assert "\x1b" not in printed
    assert "\x07" not in printed


def test_a_terminal_gets_wrapped_and_styled_text_with_names_as_they_are(run, monkeypatch):
    pl.read_csv("wine.csv").rename({"flavanoids": "[red]x :smile:"}).write_csv("odd.csv")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "60")
    findings, tables = run("pca odd.csv")[1].split("Variance (chance")
    assert "\x1b[1mFindings" in findings
    assert 50 < max(map(len, re.sub(r"\x1b\[\d+m", "", findings).splitlines())) <= 60
    assert "[red]x :smile:" in tables


def test_a_table_that_is_cut_says_so(run):
    assert "Loadings, for the first 8 of 10\n" in run("pca wine.csv -k 10")[1]


def test_quiet_keeps_only_the_results(run):
    _, output, errors = run("pca wine.csv --quiet -o out.csv")
    assert "Loadings" in output
    assert errors == ""


@pytest.mark.parametrize("option", ["--output=", "-o ", "-o"])
def test_a_report_does_not_name_the_users_folders(run, tmp_path, option):
    run(f"explore {tmp_path}/wine.csv {option}{tmp_path}/out.html")
    page = Path("out.html").read_text("utf-8")
    assert "eigenlens explore wine.csv" in page
    assert tmp_path.name not in page


def test_the_answer_is_the_same_at_any_thread_count(run):
    assert answer(run, "explore wine.csv --threads 1") == answer(
        run, "explore wine.csv --threads 3"
    )


def test_a_wrong_or_forgotten_command_gets_a_hint(run):
    assert "Did you mean 'explore'" in run("explor wine.csv")[2]
    assert "put `explore` before it" in run("wine.csv")[2]
