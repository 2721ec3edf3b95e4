"""The report, driven by real keys and a real pointer."""

import json
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from reader import Reader, boxes, middle, number, overlap
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

import eigenlens as el
from eigenlens.report.html import script, styles

WINE = load_wine(as_frame=True).data
STANDARD = ((WINE - WINE.mean()) / WINE.std()).to_numpy()
SCORES = PCA(3).fit_transform(STANDARD)


def test_every_view_is_drawn_and_explained(read, wine):
    count = 0
    for figure in read(wine).views():
        count += 1
        shows, reading, marks = figure.evaluate(
            """figure => [
                figure.querySelector(".shows").textContent,
                figure.querySelector(".reading").textContent,
                figure.querySelectorAll(".plot svg svg > :not([d=''])").length
                    + [...figure.querySelectorAll("canvas")].filter(c => c.width
                        && c.getContext("2d").getImageData(0, 0, c.width, c.height)
                            .data.some(Boolean)).length,
            ]"""
        )
        assert all([shows, reading, marks]), figure.locator("h3").inner_text()
    assert count >= 20


def test_a_lasso_selects_rows_and_says_what_sets_them_apart(read, wine):
    reader, inside = read(wine), SCORES[:, 0] < -1.98
    page = reader.page
    reader.lasso("biplot", -5, -4, -1.98, 4)
    opacity = reader.colours("biplot", SCORES)[:, 3]
    assert opacity[inside].min() > 200 > 100 > np.median(opacity[~inside])
    gaps = np.abs(STANDARD[inside].mean(axis=0) - STANDARD[~inside].mean(axis=0))
    measures = [x for x in page.locator(".ranking tbody th").all_inner_texts() if x in WINE]
    assert measures == WINE.columns[np.argsort(-gaps)][: len(measures)].tolist()
    assert len(measures) >= 9
    means = page.locator(".ranking tr", has_text="flavanoids").locator("td").all_inner_texts()[1:]
    expected = [WINE.flavanoids[inside].mean(), WINE.flavanoids[~inside].mean()]
    assert_allclose(list(map(number, means)), expected, atol=0.0051)
    saved = reader.selected()
    assert saved.row.tolist() == (np.flatnonzero(inside) + 1).tolist()
    assert np.array_equal(saved[WINE.columns], WINE[inside])

    page.keyboard.down("Shift")
    reader.chart("map").get_by_role("button", name="class_0").click()
    page.keyboard.up("Shift")
    assert len(reader.selected()) == inside.sum() + 59
    keys = reader.chart("biplot").locator("button.key")
    assert [x.get_attribute("aria-pressed") for x in keys.all()] == ["true", "mixed", "mixed"]
    assert "Pale: not selected" in reader.texts("biplot", ".key")

    for last in (WINE.hue.min(), WINE.hue.max()):
        page.locator(".listed thead").get_by_text("hue").click()
        column = page.locator(".listed thead th").all_text_contents().index("hue")
        cells = page.locator(f".listed tbody td:nth-child({column + 1})").all_inner_texts()
        chosen = WINE.hue[inside | (load_wine().target == 0)]
        assert list(map(float, cells)) == sorted(chosen, reverse=bool(last > 1))[:20]
    page.keyboard.press("Escape")
    assert not page.is_visible(".selection")


def test_a_row_is_found_by_keys_or_by_a_click_that_slips_and_is_explained(read, wine):
    reader, fit = read(wine), PCA(2).fit(STANDARD)
    page = reader.page
    page.click(".search input")
    for key in ("1", "7", "Backspace", "5", "Enter", "Tab"):
        page.keyboard.press(key)
    assert page.inner_text(".row h2") == "Row 15"
    assert not page.locator(".search input:focus").count()
    cells = page.locator(".row .terms :is(tbody, tfoot) td:last-child").all_inner_texts()
    *terms, score = map(number, cells)
    assert_allclose(terms, sorted(STANDARD[14] * fit.components_[0], key=abs)[::-1], atol=0.0051)
    assert score == pytest.approx(SCORES[14, 0], abs=0.0051)
    nearest = NearestNeighbors(n_neighbors=10).fit(STANDARD).kneighbors()[1][14]
    assert page.locator(".row li").all_inner_texts() == [f"Row {n + 1}" for n in nearest]
    rings = list(map(middle, boxes(reader.chart("biplot").locator(".neighbour"))))
    assert_allclose(rings, reader.pixels("biplot", SCORES[nearest]), atol=1.5)

    (dot,) = reader.pixels("biplot", SCORES[115])
    reader.drag([dot, dot + 1])
    assert page.inner_text(".row h2") == "Row 116"
    reader.chart("biplot").get_by_role("button", name="class_1").click()
    assert boxes(page.locator(".selection h2"))[0]["top"] < 100


def test_a_zoom_outlasts_a_selection_and_reset_gives_this_views_own_range(read, wine):
    reader = read(wine)
    reader.press("biplot", "2 and 3")
    whole = reader.texts("biplot", ".xtick, .ytick")
    reader.press("biplot", "Zoom")
    reader.drag(reader.pixels("biplot", [(-2, -1.5), (2, 1.5)]))
    close = reader.texts("biplot", ".xtick, .ytick")
    assert max(map(number, close)) <= 2 < max(map(number, whole))
    reader.press("biplot", "Select")
    reader.lasso("biplot", -1.02, -1.02, 1.02, 1.02)
    assert reader.texts("biplot", ".xtick, .ytick") == close
    expected = np.flatnonzero(np.abs(SCORES[:, 1:]).max(axis=1) < 1.02) + 1
    assert reader.selected().row.tolist() == expected.tolist()
    reader.press("biplot", "Reset")
    assert reader.texts("biplot", ".xtick, .ytick") == whole
    reader.chart("biplot").locator(".plot").press("+")
    assert reader.texts("biplot", ".xtick, .ytick") != whole
    reader.page.keyboard.press("Escape")
    assert reader.texts("biplot", ".xtick, .ytick") == whole

    reader.page.goto("about:blank")
    reader.page.go_back()
    assert reader.texts("biplot", ".switch [aria-pressed=true]") == ["1 and 2"]
    assert reader.texts("biplot", ".title")[0].startswith("PC1")


def test_any_column_colours_the_dots_and_a_png_has_the_legend(read, wine):
    reader = read(wine)
    picture, area = reader.png("biplot"), reader.area("biplot")
    heading = picture[: len(picture) - 2 * round(area["height"] + 60)]
    for colour in ([0, 114, 178], [230, 159, 0], [0, 158, 115]):
        assert (heading == colour).all(axis=2).sum() > 100
    assert (picture[len(heading) :].std(axis=2) > 40).mean() > 0.005

    reader.type("colour", "PROL")
    assert reader.texts("biplot", ".legend b") == ["proline"]
    lightness = reader.colours("biplot", SCORES)[:, :3] @ [0.2, 0.7, 0.1]
    assert np.corrcoef(lightness, WINE.proline)[0, 1] < -0.95
    assert reader.chart("biplot").locator(".area").count() == 0  # the classes' ellipses are gone


def test_odd_names_appear_literally(read, odd, odd_texts):
    reader = read(odd)
    page = reader.page
    for name, part in [("biplot", ".label"), ("biplot", ".key"), ("columns", ".xtick")]:
        assert set(odd_texts) <= set(reader.texts(name, part))
    page.click(".colour input")
    assert set(odd_texts) <= set(page.locator(".colour li").all_text_contents())
    for text in odd_texts:
        reader.type("search", text)
        assert page.inner_text(".row h2") == text
        assert set(odd_texts) <= set(page.locator(".row .terms th").all_text_contents())
    page.mouse.move(*middle(boxes(reader.chart("map").locator(".ring"))[0]))
    assert page.locator(".tooltip div").first.inner_text() == odd_texts[0]
    assert page.locator("main i, .inspector :is(b, i), main b:text-is('x')").count() == 0

    reader.chart("biplot").get_by_role("button", name="=1+1").press("Enter")
    saved = reader.selected()
    assert len(saved) == 12
    assert set(saved["<i>kind</i>"]) == {"'=1+1"}
    assert {"'=1+1", "%{x}", "</script><b>x</b>"} <= set(saved.columns)


@pytest.mark.parametrize("width", [360, 1280])
def test_labels_stay_apart_and_inside_and_units_are_equal(read, reference, width):
    reader = read(el.pca(reference("usarrests").path), viewport={"width": width, "height": 800})
    labels, frame = boxes(reader.chart("biplot").locator(".label")), reader.area("biplot")
    assert len(labels) >= (10 if width < 400 else 54)  # a phone names fewer rows
    for box in labels:  # without the halo
        box |= {"left": box["left"] + 2, "right": box["right"] - 2}
        box |= {"top": box["top"] + 2, "bottom": box["bottom"] - 2}
        assert frame["left"] - 1 <= box["left"] < box["right"] <= frame["right"] + 1
        assert frame["top"] - 1 <= box["top"] < box["bottom"] <= frame["bottom"] + 1
    assert not any(overlap(a, b) for a, b in combinations(labels, 2))
    across, down = np.subtract(*reader.pixels("biplot", [(1, -1), (0, 0)]))
    assert across == pytest.approx(down, rel=0.01)
    assert reader.page.evaluate("document.documentElement.scrollWidth") <= width


def test_printing_draws_every_chart_to_fit_the_paper_and_opens_the_tables(read, wine):
    reader = read(wine.pca)
    reader.press("geometry", "Three")
    seen = reader.page.evaluate(
        """() => {
            dispatchEvent(new Event("beforeprint"));
            const all = selector => [...document.querySelectorAll(selector)];
            const widths = all(".plot > svg").map(each => each.getBoundingClientRect().width);
            const waiting = all("[aria-busy=true], .listing:not([open])").length;
            const canvas = document.querySelector("#chart-geometry canvas");
            const dots = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            dispatchEvent(new Event("afterprint"));
            return [Math.max(...widths), waiting, dots.data.some(Boolean), all("[open]").length];
        }"""
    )
    assert seen[0] <= 178 / 25.4 * 96  # A4, less its margins
    assert seen[1:] == [0, True, 0]


def test_findings_and_tables_need_no_javascript(read, wine):
    page = read(wine, java_script_enabled=False).page
    for finding in wine.opening:
        assert finding.statement in page.inner_text(".findings")
    page.get_by_text("Table of the loadings").click()
    assert "0.423" in page.get_by_role("row", name="flavanoids").first.inner_text()
    assert not page.is_visible(".search")


def test_a_notebook_shows_the_same_report_in_its_frame(browser, wine, tmp_path):
    (tmp_path / "notebook.html").write_text(wine.pca._repr_html_(), encoding="utf-8")
    reader = Reader(browser, tmp_path / "notebook.html")
    frame = reader.page.frame_locator("iframe")
    frame.locator(".scripted .findings a").first.click()
    frame.locator(".exhibit[aria-busy=false] .plot text").first.wait_for()
    assert frame.locator("h1").inner_text() == "Wine"
    reader.close()


def test_copies_in_shadow_roots_keep_apart_and_can_be_mounted_again(browser, wine, tmp_path):
    (tmp_path / "host.html").write_text("<!doctype html><div id=a></div><div id=b></div>")
    reader, parts = Reader(browser, tmp_path / "host.html"), wine.pca._report().parts
    page = reader.page
    page.evaluate(
        """async ([script, html, data]) => {
            const module = new Blob([script], {type: "text/javascript"});
            const {mount} = await import(URL.createObjectURL(module));
            window.heard = [];
            window.start = async (host, state) => {
                const root = host.shadowRoot ?? host.attachShadow({mode: "open"});
                host.style.cssText = "height: 430px; overflow: auto; --height: 430px";
                root.innerHTML = html;
                const selectionTools = Object.assign(document.createElement("b"), {id: "tool"});
                const onSelect = positions => heard.push([host.id, positions]);
                host.handle = await mount(root, data, {state, selectionTools, onSelect});
            };
            await Promise.all([start(a), start(b)]);
        }""",
        [script(), f"<style>{styles()}</style>{parts.body}", json.loads(parts.data)],
    )
    page.evaluate("b.handle.select([3, 5, 9999])")
    page.locator("#a #chart-biplot").get_by_role("button", name="2 and 3").click()
    page.locator("#a #chart-biplot").get_by_role("button", name="class_0").click()
    assert page.locator("#a .selection #tool").count() == 1
    page.keyboard.press("Escape")
    assert page.evaluate("heard") == [["a", list(range(59))], ["a", []]]
    assert page.inner_text("#b .selection h2") == "2 of 178 rows"
    page.evaluate("state = a.handle.state(); a.handle.destroy(); start(a, state)")
    assert page.inner_text("#a #chart-biplot h3").startswith("PC2 and PC3")
    page.evaluate("a.handle.destroy(), b.handle.destroy()")
    session = page.context.new_cdp_session(page)
    window = session.send("Runtime.evaluate", {"expression": "window"})["result"]["objectId"]
    left = session.send("DOMDebugger.getEventListeners", {"objectId": window})["listeners"]
    assert not {"keydown", "scroll", "beforeprint", "focusin"} & {x["type"] for x in left}
    reader.close()


def test_turned_back_the_cloud_is_as_it_was_measured(read, wine):
    reader = read(wine.pca)
    reader.type("search", "15")
    reader.chart("geometry").locator(".turn").press("Home")
    before, after = (
        np.array(list(map(middle, boxes(plot.locator(".neighbour")))))
        for plot in reader.chart("geometry").locator(".plot").all()
    )
    assert len(after) == 10
    assert np.ptp(after - before, axis=0).max() < 1.5
