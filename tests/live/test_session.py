"""What each request of the live page does, and that a command repeats every state."""

import gc
import io
import json
import shlex
import weakref
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import eigenlens as el
from eigenlens.analyses.explore import EXPLORER
from eigenlens.cli.main import main
from eigenlens.live.session import Session
from eigenlens.live.state import Source, State

WINE = el.example("wine").with_columns(
    name=pl.format("wine {}", pl.row_index()), batch_id=pl.row_index() * 7 % 178
)


class Page:
    def __init__(self, session):
        self.session = session

    def ask(self, action, source=None, **request):
        told, shown = [], self.session.shown
        request = {"action": action, "serial": shown and shown.serial, **request}
        self.session.accept(request, source)(told.append)
        return json.loads(json.dumps(told[-1]))

    def change(self, action, **request):
        answer = self.ask(action, **request)
        assert "page" in answer, answer
        return answer

    @property
    def analysis(self):
        return self.session.shown.analysis


@pytest.fixture
def page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    WINE.write_csv("my wine.csv")
    page = Page(Session(EXPLORER, State(Source.of_files(tmp_path / "my wine.csv"))))
    page.change("show")
    return page


def roles(answer):
    return {each["name"]: each["role"] for each in answer["columns"]}


def test_any_column_can_take_any_role_and_come_back(page):
    first = page.change("show")
    for column in ("magnesium", "batch_id"):
        for role in ("unused", "compared", "label", "measure", "category", "measure"):
            assert roles(page.change("role", column=column, role=role))[column] == role
    page.change("role", column="batch_id", role="unused")
    assert roles(page.change("show")) == roles(first) | {"batch_id": "unused"}


STEPS = [
    ("log", {"column": "proline", "marked": True}),
    ("negate", {"column": "hue", "marked": True}),
    ("role", {"column": "ash", "role": "unused"}),
    ("set", {"options": {"n_components": "3", "rotate": "varimax", "perplexity": "8 20"}}),
    ("set", {"options": {"where": "alcohol > 11.5 OR class = 'it''s'", "scale": "robust"}}),
    ("rename", {"key": 1, "name": "Barolo's =best"}),
    ("save", {"positions": list(range(40)), "column": "my group", "level": "early"}),
    ("drop", {"positions": [0, 5, 9]}),
    ("keep", {"positions": list(range(20, 150))}),
    ("back", {"depth": 1}),
]


def test_the_command_and_the_python_repeat_every_state(page, capsys):
    for action, request in STEPS:
        answer = page.change(action, **request)
        for name in {"selections.csv"} & {each["name"] for each in answer["downloads"]}:
            name, content = page.session.download(name)
            Path(name).write_bytes(content)
        program = {}
        exec(answer["python"], program)
        ours = page.analysis.to_frame()
        assert_frame_equal(program["analysis"].to_frame().select(ours.columns), ours)
        assert main([*shlex.split(answer["command"])[1:], "--json"]) == 0
        printed, expected = json.loads(capsys.readouterr().out), page.analysis.to_dict()
        for part, key in (("pca", "loadings"), ("tsne", "maps"), ("cluster", "sizes")):
            assert printed[part][key] == expected[part][key], action


def test_the_downloads_are_those_of_the_state(page):
    answer = page.change("keep", positions=list(range(59, 178)))
    files = {}
    for each in answer["downloads"]:
        name, files[each["name"]] = page.session.download(each["name"])
        Path(name).write_bytes(files[each["name"]])
    results = pl.read_csv(files["results.csv"])
    expected = el.pca(WINE[59:], 2).scores["PC1"]
    assert results["PC1"].null_count() == 59
    np.testing.assert_allclose(results["PC1"][59:], expected)
    np.testing.assert_allclose(
        el.load("my wine-pca-model.zip").transform(WINE[59:])["PC1"], expected
    )
    assert "biplot.png" in zipfile.ZipFile(io.BytesIO(files["figures.zip"])).namelist()
    assert b"picked by eye" in files["report.html"]


def test_findings_on_picked_rows_say_so_until_the_trail_leads_back(page):
    assert page.change("keep", positions=list(range(100)))["trail"] == ["100 picked rows"]
    assert "picked by eye" in page.analysis.findings[0].text
    assert page.change("drop", positions=[0, 99])["trail"] == ["100 picked rows", "without 2"]
    assert page.analysis.dataset.rows.tolist() == list(range(1, 99))
    assert page.change("back", depth=0)["trail"] == []
    assert "picked" not in " ".join(map(str, page.analysis.all_findings))


def test_a_selection_from_an_earlier_analysis_is_refused(page):
    earlier = page.session.shown.serial
    page.change("drop", positions=[0])
    assert "Select the rows again" in page.ask("keep", positions=[1, 2, 3], serial=earlier)["error"]


def test_only_what_a_change_affects_is_worked_out_again(page):
    def parts():
        return page.analysis.pca, page.analysis.cluster, page.analysis.tsne

    for options, expected in (
        ({"rotate": "varimax"}, [False, True, True]),
        ({"perplexity": "10"}, [True, True, False]),
        ({"n_clusters": "2"}, [True, False, True]),
        ({"scale": "robust"}, [False, False, False]),
    ):
        before = parts()
        page.change("set", options=options)
        assert [a is b for a, b in zip(before, parts(), strict=True)] == expected
    space = page.analysis.dataset.space()
    page.change("save", positions=[1, 2, 3], column="mine", level="three")
    assert page.analysis.dataset.space() is space


def test_clusters_keep_their_names_until_they_are_other_clusters(page):
    assert [2, "Mine"] in page.change("rename", key=2, name="Mine")["names"]
    assert [2, "Mine"] in page.change("set", options={"color": "class"})["names"]
    assert "Mine" not in str(page.change("drop", positions=[3])["names"])
    assert [2, "Mine"] in page.change("back", depth=0)["names"]
    assert "Mine" not in str(page.change("log", column="hue", marked=True)["names"])


def test_a_newer_request_cancels_the_work_and_keeps_the_change(page):
    session, told, later = page.session, [], []

    def tell(message):
        told.append(message)
        if message.get("progress") == "t-SNE" and not later:
            later.append(session.accept({"action": "negate", "column": "hue", "marked": True}))

    session.accept({"action": "log", "column": "ash", "marked": True})(tell)
    assert [each for each in told if "progress" not in each] == []
    assert "Drawing" not in [each["progress"] for each in told]
    later[0](told.append)
    assert told[-1]["command"].endswith("--log ash --negate hue")


def test_bad_input_keeps_the_earlier_state_and_offers_the_way_out(page):
    before = page.analysis
    WINE.with_columns(hue=pl.when(pl.row_index() == 4).then(np.inf).otherwise("hue")).write_csv(
        "bad.csv"
    )
    refusal = page.ask("open", Source.of_files("bad.csv"))
    with pytest.raises(el.InputError) as error:
        el.explore("bad.csv")
    assert refusal["error"] == str(error.value)
    assert page.analysis is before
    ways = {each["name"]: each["value"] for each in refusal["waysOut"]}
    assert ways == {"na": "inf", "exclude": "hue"}
    assert page.change("mend", options={"na": ways["na"]})["source"] == "bad.csv"
    assert "is not possible" in page.ask("set", options={"clip": "a little"})["error"]
    assert "more components" in page.ask("set", options={"n_components": "99"})["error"]
    assert page.change("log", column="ash", marked=True)["command"].endswith("--na inf --log ash")


def test_earlier_analyses_are_let_go(page):
    earlier = []
    for step in range(4):
        earlier += [weakref.ref(page.analysis), weakref.ref(page.analysis.dataset)]
        page.change("log", column="hue", marked=step % 2 == 0)
    gc.collect()
    assert [each() for each in earlier] == [None] * 8


def test_a_widget_s_selection_is_positions_in_the_table():
    widget = el.explore(WINE, where="alcohol > 13").widget()
    sent, rows = [], np.flatnonzero(WINE["alcohol"] > 13)
    widget.send = sent.append
    widget._receive(widget, {"action": "selected", "positions": [40, 70], "serial": 0}, [])
    assert (widget.selection, sent) == (rows[[40, 70]].tolist(), [])
    widget.selection = rows[[3, 60]]
    assert sent == [{"select": [3, 60]}]
    with pytest.raises(el.InputError, match="from 0 to 177"):
        widget.selection = [178]


@pytest.mark.parametrize("name", ["exclude", "na"])
def test_ways_out_add_up_and_keep_their_spaces(page, name):
    slips = {f"{x} level": WINE[x].cast(str).scatter(3, f"no {x}") for x in ("hue", "ash")}
    WINE.with_columns(**slips).write_csv("slips.csv")
    answer = page.ask("open", Source.of_files("slips.csv"))
    for _ in slips:
        (value,) = (each["value"] for each in answer["waysOut"] if each["name"] == name)
        answer = page.ask("mend", options={name: value})
    assert "page" in answer


def test_a_sample_sheet_s_columns_lead_a_wide_table_and_take_a_role(page):
    wide = pl.DataFrame(np.random.default_rng(0).normal(size=(12, 70)))
    sheet = pl.DataFrame({"dose": [0.5, 2.5] * 6})
    page.change("open", source=Source(wide, "wide"))
    assert page.change("join", source=Source(sheet, "sheet"))["columns"][0]["name"] == "dose"
    assert page.change("role", column="dose", role="category")["columns"][0]["role"] == "category"


def test_every_measure_can_be_logged_at_once(page):
    answer = page.change("set", options={"log": "all"})
    assert "log" in [each["name"] for panel in answer["panels"] for each in panel["controls"]]
    assert all(each["log"] for each in answer["columns"] if each["role"] == "measure")
