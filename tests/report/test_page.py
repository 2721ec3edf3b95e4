"""What a report holds, read without a browser."""

import base64
import html
import json
import re
import zlib

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_iris, make_circles

import eigenlens as el
from eigenlens.analyses.pca.charts import variance
from eigenlens.report.block import Block
from eigenlens.result.reporting import build

IRIS = load_iris(as_frame=True).data
RANDOM = np.random.default_rng(0)


def packed(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page, re.S)[1])


def unpacked(page):
    """The description, and a function that decodes its arrays."""
    data = packed(page)
    block = zlib.decompress(base64.b64decode(data["block"]), -15)

    def decode(stored):
        raw = block[stored["start"] :][: stored["length"] * stored.get("width", 1)]
        if stored["stored"] == "texts":
            return raw.decode().split("\0")
        if stored["width"] == 8:
            return np.frombuffer(raw, "<f8")
        planes = np.frombuffer(raw, np.uint8).reshape(stored["width"], -1)
        codes = 256 ** np.arange(stored["width"]) @ planes
        return np.where(codes, (stored["origin"] + codes) / stored["scale"], np.nan)

    return data["description"], decode, block


def prose(page):
    return html.unescape(page[page.index("<main>") : page.index("</main>")])


def sections(page):
    return re.findall(r'<section id="(\w+)">', prose(page))


def test_a_report_opens_with_its_findings_and_ends_with_what_was_done(wine):
    text = prose(wine._report().html)
    places = [text.index(finding.statement) for finding in wine.opening]
    assert places == sorted(places)
    assert all(text.count(finding.text) == 1 for finding in wine.all_findings)
    assert text.count("not causes") == 1
    ending = text[text.index("<h2>What was done") :]
    for part in (wine.command, el.__version__, "seed 0", "all 178", *map(str, wine.notes)):
        assert part in ending


def test_sections_with_nothing_to_say_are_left_out():
    plain = np.random.default_rng(1).normal(size=(80, 4))
    assert sections(el.pca(plain)._report().html) == [
        "variance",
        "components",
        "columns",
        "geometry",
        "record",
    ]
    assert sections(el.cluster(plain)._report().html) == ["clusters", "record"]
    assert sections(el.tsne(plain)._report().html) == ["map", "record"]
    assert sections(el.kernel_pca(plain)._report().html) == ["kernel", "record"]


def test_excluded_and_unused_columns_and_rows_are_not_in_the_file():
    salaries = 50_000 + RANDOM.random(150)
    frame = IRIS.assign(
        salary=salaries,
        secret=["classified", "restricted"] * 75,
        name=[f"flower {row}" for row in range(149)] + ["left out by name"],
        remarks=[
            f"a private remark about number {row} which nobody should read" for row in range(150)
        ],
    )
    frame.iloc[149, 0] = 123.456
    result = el.explore(
        frame, exclude=["salary", "secret"], label="name", where='"sepal length (cm)" < 100'
    )
    page = result._report().html
    description, decode, block = unpacked(page)
    ours = prose(page) + json.dumps(description) + block.decode("latin-1")
    assert not re.search("classified|restricted|private remark|left out by name", ours)
    assert "remarks" not in ours
    held = {x["name"]: decode(x["values"]) for x in description["rows"]["fields"] if not x["found"]}
    assert pd.DataFrame(held).equals(IRIS[:149])
    assert not any(value.tobytes() in block for value in salaries)
    fields = list(held)
    assert fields == list(IRIS.columns)
    assert f"name, {', '.join(fields[:-1])} and {fields[-1]}. It holds no" in prose(page)


def test_a_streamed_table_is_reported_as_a_sample_with_its_true_row_numbers(monkeypatch, tmp_path):
    monkeypatch.setattr("eigenlens.batches.sources.MOST_BYTES", 10_000)
    monkeypatch.setattr("eigenlens.batches.scan.SAMPLE_ROWS", 300)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 3)), columns=list("abc"))
    frame.to_parquet(tmp_path / "long.parquet")
    page = el.pca(tmp_path / "long.parquet")._report().html
    description, decode, _ = unpacked(page)
    rows = description["rows"]
    numbers, values = decode(rows["numbers"]), decode(rows["fields"][0]["values"])
    assert f"a sample of {len(numbers)} of the 3,000 analysed rows" in prose(page)
    assert values.tolist() == frame.a[numbers.astype(int) - 1].tolist()


def test_a_failing_section_is_shown_in_its_place_and_the_rest_is_written(wine, monkeypatch):
    whole = sections(wine._report().html)

    def broken(*arguments):
        raise ZeroDivisionError("no <scree> today")

    monkeypatch.setattr(variance, "scree", broken)
    monkeypatch.setattr(wine, "failures", {"tsne": "t-SNE failed: out of memory"})
    report = wine._report()
    assert sections(report.html) == [*whole[:-1], "tsne", "record"]
    assert len(report.failures) == 2
    assert "no &lt;scree&gt; today" in report.html
    assert all(failure in prose(report.html) for failure in report.failures)
    assert {"scree", "map", "biplot"} & set(packed(report.html)["description"]["exhibits"]) == {
        "biplot",
        "map",
    }


def categories(count):
    return pd.DataFrame({name: RANDOM.choice(list("xyz"), count) for name in "pqr"})


AWKWARD = {
    "three rows": lambda: el.explore(IRIS.iloc[[0, 60, 120]]),
    "one column": lambda: el.cluster(IRIS.iloc[:, :1]),
    "a straight line": lambda: el.explore(np.outer(RANDOM.normal(size=30), [1, 2, -1])),
    "an exact sum": lambda: el.pca(IRIS.assign(total=IRIS.iloc[:, 0] + IRIS.iloc[:, 1])),
    "every component": lambda: el.pca(IRIS.mask(IRIS > 7.8, 90), 4),
    "one component": lambda: el.pca(IRIS, 1),
    "empty cells": lambda: el.explore(IRIS.mask(RANDOM.random(IRIS.shape) < 0.15)),
    "large offset": lambda: el.pca(IRIS + 1e8, scale=False),
    "only categories": lambda: el.explore(categories(90)),
    "mixed": lambda: el.explore(IRIS.join(categories(150)), mixed=True),
    "wide": lambda: el.pca(RANDOM.normal(size=(20, 3000))),
    "sparse": lambda: el.explore(sparse.random(120, 300, 0.05, "csr", random_state=0)),
    "distances": lambda: el.tsne(squareform(pdist(IRIS[:40])), metric="precomputed"),
    "similarities": lambda: el.kernel_pca(
        np.exp(-squareform(pdist(IRIS[:40]))), kernel="precomputed"
    ),
    "rings": lambda: el.kernel_pca(make_circles(100, noise=0.03, random_state=0)[0], 1),
    "every option": lambda: el.pca(
        IRIS.assign(weight=RANDOM.random(150), size=RANDOM.normal(size=150)).join(categories(150)),
        weights="weight",
        color="size",
        target="p",
        supplementary_rows='"sepal length (cm)" > 7',
        log="petal width (cm)",
        rotate="varimax",
    ),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_tables_get_a_whole_report_and_their_main_chart(case):
    result = AWKWARD[case]()
    report = result._report()
    assert report.failures == []
    assert not re.search(r"\b(nan|inf)\b", prose(report.html))
    assert len(report.html) < 2.5e6
    assert result.plot.main().figure().axes[0].has_data()


def test_only_the_command_names_a_column_that_was_not_used():
    frame = IRIS.assign(
        salary=RANDOM.random(150),
        patient_id=np.arange(150) + 7000,
        biopsy=np.where(np.arange(150) < 30, RANDOM.random(150), np.nan),
        ward=1,
        name=[f"flower {row}" for row in range(150)],
    )
    frame.loc[:5, ["salary", "petal width (cm)"]] = -999
    result = el.pca(frame, exclude="salary", label="name", where="salary > 0.1")
    result.command = ""
    page = result._report().html
    names = "salary|patient_id|biopsy|ward"
    assert len(set(re.findall(names, " ".join(map(str, result.notes))))) == 4
    assert not re.search(rf"\b({names})\b", prose(page) + json.dumps(packed(page)["description"]))
    assert "more than half empty: 1 column" in page
    assert "12 cells of 2 columns" in page


def test_rings_that_were_found_apart_are_not_said_to_run_together():
    rings = make_circles(600, factor=0.3, noise=0.04, random_state=0)[0]
    page = prose(el.cluster(rings)._report().html)
    assert "The rows form 2 clusters" in page
    assert "runs into another" not in page


def test_the_recorded_call_spells_positional_arguments_and_never_the_data():
    rows = np.random.default_rng(0).normal(size=(40, 3)).tolist()
    assert el.tsne(rows, 2, [3, 5]).command == "eigenlens.tsne(data, 2, [3, 5])"


@pytest.mark.parametrize("seed", range(8))
def test_numbers_come_back_exactly_or_within_their_step(seed):
    random = np.random.default_rng(seed)
    plain = random.standard_t(3, size=300)
    columns = [
        plain * 10.0 ** random.integers(-200, 200),
        plain.round(int(random.integers(6))) + 10.0 ** random.integers(12),
        np.where(plain > 1, np.nan, plain.round(2)),
        np.r_[plain, 1e30],
        *(np.full(3, each) for each in (0, np.nan, np.pi)),
    ]
    block = Block()
    stored = [[block.numbers(each, steps) for steps in (None, 1000)] for each in columns]
    data = json.dumps({"description": stored, "block": block.finish()})
    stored, decode, _ = unpacked(f'id="data">{data}</script>')
    for values, (exact, coarse) in zip(columns, stored, strict=True):
        assert np.array_equal(decode(exact), values, equal_nan=True)
        step = np.ptp(np.nan_to_num(values)) / 1000
        assert np.allclose(decode(coarse), values, rtol=0, atol=step, equal_nan=True)


@pytest.mark.parametrize("repeats", [1, 3, 40])
def test_the_pages_neighbours_are_the_true_ones_in_the_shared_space(repeats):
    random = np.random.default_rng(0)
    values = random.normal(size=(60, 120))[random.integers(60, size=90)]
    values = np.vstack([values, values[[0] * repeats]]) if repeats > 1 else random.random((90, 120))
    result = el.pca(values)
    description, decode, _ = unpacked(result._report().html)
    found = decode(description["rows"]["neighbours"]).astype(int).reshape(len(values), 10)
    distances = squareform(pdist(result.dataset.space().points))
    np.fill_diagonal(distances, np.inf)
    listed = np.take_along_axis(distances, found, axis=1)
    assert np.allclose(listed, np.sort(distances)[:, :10], atol=1e-5)
    assert all(len(set(each)) == 10 for each in found)


def test_columns_that_do_not_fit_are_rounded_and_then_left_out_and_the_report_says_so(monkeypatch):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 1500))).add_prefix("gene ")
    result = el.cluster(frame, 2)
    for size, lacking in ((1_000_000, False), (200_000, True)):
        monkeypatch.setattr(build, "FILE", build.Capacity(1000, size))
        page = result._report().html
        description, decode, _ = unpacked(page)
        fields = [each for each in description["rows"]["fields"] if not each["found"]]
        assert len(packed(page)["block"]) * 0.75 <= size
        assert (len(fields) < 1500) == lacking == ("only through scores" in prose(page))
        assert f"the values of {len(fields):,} columns are rounded" in prose(page)
        assert np.abs(decode(fields[0]["values"]) - frame[fields[0]["name"]]).max() < 0.2


def test_a_notebook_grows_little_for_each_result(wine):
    assert len(wine._repr_html_()) < 0.6e6
    shown = el.pca(np.random.default_rng(0).normal(size=(210_000, 8)))._repr_html_()
    assert len(shown) < 2.5e6
    assert "of the 210,000 analysed rows" in shown
