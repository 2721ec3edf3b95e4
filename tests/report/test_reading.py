"""What a reader can do with awkward tables, with many rows, and with texts and pictures."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from reader import boxes, middle, number, overlap
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.decomposition import PCA

import eigenlens as el

ATHLETES = """name;sprint;discus;height;pay;meeting
SEBRLE;11,04;43,75;1,86;007;first
Sebrle;10,85;48,72;1,86;1200;second
Zoë O’Neil;10,5;;1,7;900;first
Łukasz;11,3;40,10;1,92;15;second
Karpov;10,6;51,65;1,98;320;guest
"""


@pytest.fixture(scope="module")
def athletes(tmp_path_factory):
    random = np.random.default_rng(0)
    lines = [
        f"plain {row};{11 - x / 4:.2f};{44 + 3 * x + y:.2f};{1.8 + y / 20:.2f};{row};first"
        for row, (x, y) in enumerate(random.normal(size=(25, 2)))
    ]
    path = tmp_path_factory.mktemp("athletes") / "athletes.csv"
    path.write_text(ATHLETES + "\n".join(lines).replace(".", ","), "utf-8")
    return el.pca(
        path,
        columns=["sprint", "discus", "height", "pay"],
        label="name",
        log="discus",
        negate="sprint",
        where="name <> 'plain 3'",
        supplementary_rows="meeting = 'guest'",
    )


def terms(page):
    rows = page.locator(".row .terms tbody tr").all_inner_texts()
    return {cells[0]: cells[1] for cells in (re.split(r"\s*\t\s*", row) for row in rows)}


def test_search_prefers_the_exact_name_and_forgives_accents_and_quotes(read, athletes):
    reader = read(athletes)
    page = reader.page
    for typed, found in [
        ("Sebrle", "Sebrle"),
        ("SEBRLE", "SEBRLE"),
        ("lukasz", "Łukasz"),
        ("zoe o'neil", "Zoë O’Neil"),
    ]:
        reader.type("search", typed)
        assert page.inner_text(".row h2") == found
    shown = terms(page)
    assert shown["sprint (negated)"] == "−10.5"
    assert re.fullmatch(r"3\.\d+ \(estimate\)", shown["log discus"])
    reader.type("search", "plain 3")
    assert "left out of the analysis, as 1 row" in page.inner_text(".search ul")

    reader.type("search", "l")
    saved = reader.selected(dtype=str, keep_default_na=False).set_index("name")
    assert len(saved) == 28  # all but Karpov, and the row that was left out
    assert saved.loc["SEBRLE", ["sprint", "pay"]].tolist() == ["11,04", "007"]
    assert saved.discus[["Łukasz", "Zoë O’Neil"]].tolist() == ["40,10", ""]
    page.keyboard.press("Escape")
    assert page.input_value(".search input") == ""


def test_a_supplementary_row_behaves_as_a_row(read, athletes):
    reader = read(athletes)
    page = reader.page
    reader.type("search", "karp")
    assert number(terms(page)["log discus"]) == pytest.approx(np.log(51.65), abs=1e-3)
    dot = middle(boxes(reader.chart("biplot").locator(".ring"))[-1])
    page.keyboard.press("Escape")
    page.mouse.move(*dot)
    assert page.inner_text(".tooltip").split("\n") == ["Karpov", "A supplementary row"]
    reader.drag(dot + 6 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]))
    assert reader.selected().name.tolist() == ["Karpov"]
    assert {"Karpov", "Łukasz", "plain 24"} <= set(reader.texts("biplot", ".label"))


def test_a_findings_link_opens_its_view_with_marks_and_back_returns(read):
    cancer = load_breast_cancer(as_frame=True)
    result = el.pca(cancer.data.assign(diagnosis=cancer.target_names[cancer.target]))
    page = read(result).page
    page.wait_for_selector(".scripted")
    assert not re.search(r"--[a-z]|\w=", page.inner_text(".findings"))
    marked = 0
    for finding, link in zip(result.opening, page.locator(".findings a").all(), strict=True):
        link.click()
        shown = finding.shown_in
        figure = page.locator(f"#chart-{shown.exhibit}[aria-busy=false]")
        assert figure.locator(".claim p").inner_text() == finding.statement
        assert 46 <= boxes(figure)[0]["top"] < 100
        chosen = figure.locator(".switch [aria-pressed=true], option:checked").all_text_contents()
        assert not shown.view or chosen in ([shown.view], [])
        names = set(figure.locator("[data-marked]").all_text_contents())
        assert bool(names) == bool(shown.columns)
        assert names <= set(shown.columns)
        assert (figure.locator(".ring.marked").count() > 0) == bool(len(shown.rows))
        marked += len(names)
        page.go_back()
        page.locator(".claim").wait_for(state="hidden")
        assert 46 < boxes(link)[0]["top"] < 900
    assert marked > 10


@pytest.mark.parametrize("width", [360, 1280])
def test_huge_tiny_and_close_numbers_and_long_titles_can_be_read(read, width):
    random, kind = np.random.default_rng(0), np.arange(80) % 2
    values = random.normal(size=(80, 3)) + random.normal(size=(80, 1)) + 3 * kind[:, None]
    frame = pd.DataFrame(values * [4e7, 1e-9, 1e-3] + [6e8, 5e-9, 100])
    frame.columns = [f"{name} as the laboratory read it" for name in ("big", "tiny", "close")]
    result = el.pca(frame.assign(kind=np.where(kind, "a", "b")))
    reader = read(result, viewport={"width": width, "height": 800})
    for figure in reader.views():
        for plot in figure.locator(".plot").all():
            frame_, *texts = boxes(plot.locator(":scope, .title, .xtick, .ytick"))
            for box in texts:
                assert frame_["left"] - 1 <= box["left"] < box["right"] <= frame_["right"] + 1
                assert frame_["top"] - 3 <= box["top"] < box["bottom"] <= frame_["bottom"] + 1
    reader.press("columns", "Scatter")
    for plot in reader.chart("columns").locator(".plot").all():
        for ticks in (boxes(plot.locator(axis)) for axis in (".xtick", ".ytick")):
            assert len({tick["text"] for tick in ticks}) == len(ticks) >= 2
            assert not any(overlap(a, b) for a, b in combinations(ticks, 2))
    reader.press("biplot", "a")
    for name, column in frame.items():
        cells = reader.page.locator(".ranking tr", has_text=name).locator("td").all_inner_texts()
        means = [number(cell.replace(" m", "e6")) for cell in cells[1:]]
        expected = column[kind == 1].mean(), column[kind == 0].mean()
        assert_allclose(means, expected, rtol=0, atol=0.2 * abs(np.subtract(*expected)))


def test_a_drag_turns_a_solid_chart_without_a_click_and_the_wheel_scrolls_the_page(read, wine):
    reader = read(wine.pca)
    page = reader.page
    reader.press("geometry", "Three")
    reader.type("search", "15")
    dot = middle(boxes(reader.chart("geometry").locator(".ring"))[-1])
    page.keyboard.press("Escape")
    before = boxes(reader.chart("geometry").locator(".title"))
    reader.drag([dot, dot + np.array([60, 10])])
    assert boxes(reader.chart("geometry").locator(".title")) != before
    assert not page.is_visible(".inspector h2")
    top = page.evaluate("scrollY")
    page.mouse.wheel(0, -200)
    page.wait_for_function("top => scrollY < top", arg=top)


def test_every_one_of_many_rows_is_drawn_and_selected_and_a_small_group_stands_out(read):
    random = np.random.default_rng(0)
    values = random.normal(size=(8000, 3)) + np.repeat([0, 9], [6000, 2000])[:, None]
    values[:6] = np.array([-90, -60, -90]) + random.normal(size=(6, 3))
    kinds = np.array([f"kind {each}" for each in random.integers(30, size=8000)], object)
    kinds[:13] = "rare"
    frame = pd.DataFrame(values, columns=list("abc")).assign(kind=kinds)
    reader = read(el.pca(frame, color="kind", scale=False))
    scores = PCA(2).fit_transform(values)
    assert (reader.colours("biplot", scores[6::20])[:, 3] > 0).mean() > 0.99
    swatches = reader.chart("biplot").locator("button.key path")
    assert len(set(swatches.evaluate_all("all => all.map(x => x.getAttribute('fill'))"))) == 31

    reader.press("biplot", "rare")
    assert (reader.colours("biplot", scores[6:13])[:, 3] == 255).all()
    assert np.median(reader.colours("biplot", scores[13::20])[:, 3]) < 70
    area = reader.area("biplot")  # the six far rows wait at the close-up's edge
    corners = [(-5, -5), (9, -5), (9, area["height"] + 5), (-5, area["height"] + 5)]
    reader.drag(np.add(corners, [area["x"], area["y"]]))
    assert reader.selected().row.tolist() == [1, 2, 3, 4, 5, 6]

    reader.press("biplot", "All pairs")
    reader.lasso("biplot", 5, scores[6:, 1].min() - 0.1, scores[:, 0].max() + 0.1, 4.5)
    assert reader.selected().row.tolist() == list(range(6001, 8001))


def test_texts_are_searched_listed_and_described_by_their_words(read):
    random, topic = np.random.default_rng(0), np.arange(90) % 3
    words = np.array(["card", "refund", "transfer"])[topic]
    frame = pd.DataFrame(random.normal(size=(90, 6)) + 6 * np.eye(6)[topic]).add_prefix("e")
    frame["question"] = [f"Where is my {word}, number {row}?" for row, word in enumerate(words)]
    frame["private"] = [f"nobody may read this remark on row {row}" for row in range(90)]
    reader = read(el.tsne(frame, text="question"))
    page = reader.page
    reader.type("search", "REFUND", enter=False)
    assert "Pale: no match" in reader.texts("map", ".key")
    page.keyboard.press("Enter")
    assert page.inner_text(".selection h2") == "30 of 90 rows"
    assert page.locator(".terms-used li").all_inner_texts() == ["refund"]
    assert page.locator(".listed .text").all_inner_texts() == list(frame.question[1::3][:20])
    assert list(reader.selected().columns) == ["row", "question", *frame.columns[:6]]
    assert "the text of question, and no other" in page.inner_text("#record")


def test_images_are_shown_in_the_table_and_under_the_pointer(read):
    images = load_digits().images[:200]
    reader = read(el.pca(images))
    page = reader.page
    reader.type("search", "12")
    page.mouse.move(*middle(boxes(reader.chart("biplot").locator(".ring"))[-1]))
    script = "canvas => [...canvas.getContext('2d').getImageData(0, 0, 8, 8).data]"
    reds = page.locator(".tooltip canvas").evaluate(script)[::4]
    assert_allclose(reds, images[11].ravel() * 255 / 16, atol=0.51)
    page.keyboard.down("Shift")
    page.mouse.down()
    page.mouse.up()
    assert page.locator(".listed canvas").evaluate(script)[::4] == reds


def test_cluster_names_stand_on_the_map_and_grow_finer_with_zoom_or_the_switch(read):
    random, group = np.random.default_rng(0), np.arange(480) % 6
    centres = 40 * np.eye(6)[[0, 0, 1, 1, 2, 2]] + 9 * np.eye(6)[[3, 4, 4, 5, 3, 5]]
    reader = read(el.explore(centres[group] + random.normal(size=(480, 6)), scale=False))
    switch = reader.page.locator(".level select")
    assert switch.locator("option").all_inner_texts() == ["3", "6"]
    legends = []
    for key in ("End", "Home"):
        switch.press(key)
        legends.append(set(reader.texts("map", "button.key")))
        assert set(reader.texts("map", ".group")) == legends[-1]
    fine, coarse = legends
    assert (len(fine), len(coarse)) == (6, 3)
    reader.page.mouse.move(*middle(boxes(reader.chart("map").locator(".group"))[0]))
    reader.page.keyboard.down("Control")
    for _ in range(2):
        reader.page.mouse.wheel(0, -100)
    reader.page.wait_for_function(
        "fine => fine.includes(document.querySelector('#chart-map .group').textContent)",
        arg=list(fine - coarse),
    )


def test_on_a_phone_a_tap_opens_a_row_and_a_finger_scrolls_until_a_tool_is_chosen(read, wine):
    reader = read(wine.pca, viewport={"width": 375, "height": 740}, has_touch=True, is_mobile=True)
    page, plot = reader.page, reader.chart("biplot").locator(".plot")
    page.touchscreen.tap(*reader.pixels("biplot", np.asarray(wine.pca.scores)[14, :2])[0])
    assert page.inner_text(".row h2") == "Row 15"
    assert 400 < boxes(page.locator(".row h2"))[0]["top"] < 700
    script = "plot => getComputedStyle(plot).touchAction"
    assert plot.evaluate(script) == "auto"
    reader.chart("biplot").get_by_role("button", name="Select", exact=True).tap()
    assert plot.evaluate(script) == "none"
