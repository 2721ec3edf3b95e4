"""The report, driven as its reader would drive it."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

import eigenlens as el

WINE = load_wine(as_frame=True).data
STANDARD = ((WINE - WINE.mean()) / WINE.std()).to_numpy()


class Reader:
    """An open report, with every error and request that it has made."""

    def __init__(self, browser, path, **context):
        self.page = browser.new_page(**{"viewport": {"width": 1280, "height": 800}} | context)
        self.page.set_default_timeout(60_000)
        self.complaints, self.requests = [], []
        self.page.on("pageerror", lambda error: self.complaints.append(error.message))
        self.page.on("console", lambda m: m.type == "error" and self.complaints.append(m.text))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.goto(path.as_uri())

    def close(self):
        self.page.close()
        assert self.complaints == []
        assert [url for url in self.requests[1:] if not url.startswith(("data:", "blob:"))] == []

    def chart(self, name):
        """The chart, once it is on screen and up to date."""
        figure = self.page.locator(f"#chart-{name}")
        figure.evaluate("figure => figure.scrollIntoView({block: 'center'})")
        self.page.wait_for_selector(f"#chart-{name}[aria-busy=false]")
        return figure

    def names(self):
        return self.page.eval_on_selector_all(".exhibit", "all => all.map(e => e.dataset.name)")

    def views(self):
        """Every view of every chart."""
        for name in self.names():
            for choice in self.chart(name).get_by_role("radio").all() or [None]:
                if choice:
                    choice.check()
                yield self.chart(name)

    def dots(self, name):
        """A line for each row drawn in a chart's first panel, in the order of the rows."""
        found = (
            self.chart(name)
            .locator(".plot")
            .first.evaluate(
                """plot => plot.data.filter(trace => trace.customdata).flatMap(trace =>
                trace.customdata.map((row, at) => ({
                    row, x: trace.x[at], y: trace.y[at], symbol: trace.marker.symbol,
                    colour: typeof trace.marker.color === "string"
                        ? trace.marker.color : trace.marker.color[at],
                    selected: Boolean(trace.selectedpoints?.includes(at)),
                })))"""
            )
        )
        return pd.DataFrame(found).set_index("row").sort_index()

    def pixel(self, name, x, y):
        return (
            self.chart(name)
            .locator(".plot")
            .first.evaluate(
                """(plot, [x, y]) => {
                const box = plot.querySelector(".nsewdrag").getBoundingClientRect();
                const part = (value, [low, high]) => (value - low) / (high - low);
                return [box.left + box.width * part(x, plot.layout.xaxis.range),
                        box.bottom - box.height * part(y, plot.layout.yaxis.range)];
            }""",
                [x, y],
            )
        )

    def lasso(self, name, corners):
        start, *rest = [self.pixel(name, *corner) for corner in corners]
        self.page.mouse.move(*start)
        self.page.mouse.down()
        for corner in [*rest, start]:
            self.page.mouse.move(*corner, steps=3)
        self.page.mouse.up()
        self.page.wait_for_selector("#selection")  # plotly.js reports a lasso a moment later

    def download(self):
        with self.page.expect_download() as download:
            self.page.click("#download")
        return pd.read_csv(download.value.path())

    def search(self, text):
        self.page.click("#search", click_count=3)
        self.page.keyboard.type(text)
        self.page.keyboard.press("Enter")


@pytest.fixture
def read(browser, tmp_path):
    readers = []

    def open_report(result, **context):
        assert result.report(tmp_path / "report.html") == []
        readers.append(Reader(browser, tmp_path / "report.html", **context))
        return readers[-1]

    yield open_report
    for reader in readers:
        reader.close()


def boxes(locator):
    return locator.evaluate_all("all => all.map(each => each.getBoundingClientRect().toJSON())")


def overlap(a, b):
    across = min(a["right"], b["right"]) - max(a["left"], b["left"])
    return across > 1 and min(a["bottom"], b["bottom"]) - max(a["top"], b["top"]) > 1


def test_every_view_is_drawn_and_explained(read, wine):
    reader, count = read(wine), 0
    for figure in reader.views():
        count += 1
        assert figure.locator(".shows").inner_text()
        assert figure.locator(".reading").inner_text()
        marks = figure.locator(".plot:visible").locator(
            ".point, .js-line, .hm image, .gl-container canvas"
        )
        assert marks.count(), figure.locator("h3").inner_text()
    assert count >= 20
    targets = reader.page.eval_on_selector_all(
        ".findings a", "all => all.map(link => document.querySelector(link.hash)?.tagName)"
    )
    assert targets == ["SECTION"] * len(wine.opening)


def test_a_lasso_selects_the_same_rows_everywhere_and_says_what_sets_them_apart(read, wine):
    reader = read(wine)
    scores = PCA(2).fit_transform(STANDARD)
    reader.lasso("biplot", [(-5, -4), (-1.98, -4), (-1.98, 4), (-5, 4)])
    inside = scores[:, 0] < -1.98
    for name in ("biplot", "map", "beside", "outliers", "geometry"):
        assert reader.dots(name).selected.tolist() == inside.tolist()
    gaps = np.abs(STANDARD[inside].mean(axis=0) - STANDARD[~inside].mean(axis=0))
    ranked = reader.page.locator("#selection tbody th").all_inner_texts()
    measures = [name for name in ranked if name in WINE]
    assert measures == WINE.columns[np.argsort(-gaps)][: len(measures)].tolist()
    assert len(measures) >= 9
    saved = reader.download()
    assert saved.row.tolist() == (np.flatnonzero(inside) + 1).tolist()
    assert np.array_equal(saved[WINE.columns], WINE[inside])
    reader.page.keyboard.press("Escape")
    assert not reader.dots("map").selected.any()


def test_a_row_is_found_by_search_or_by_click_and_explained(read, wine):
    reader, fit = read(wine), PCA(2).fit(STANDARD)
    reader.search("15")
    assert reader.page.inner_text("#row h2") == "Row 15"
    cells = reader.page.locator("#row .terms :is(tbody, tfoot) td:last-child").all_inner_texts()
    *terms, score = (float(cell.replace("−", "-")) for cell in cells)
    assert_allclose(terms, sorted(STANDARD[14] * fit.components_[0], key=abs)[::-1], atol=0.0051)
    assert score == pytest.approx(fit.transform(STANDARD)[14, 0], abs=0.0051)
    nearest = NearestNeighbors(n_neighbors=10).fit(STANDARD).kneighbors()[1][14]
    assert reader.page.locator("#row li").all_inner_texts() == [f"Row {n + 1}" for n in nearest]
    ends = (
        reader.chart("map")
        .locator(".plot")
        .evaluate(
            "plot => plot.data.find(t => t.name === 'neighbours').x.filter((_, i) => i % 3 === 1)"
        )
    )
    assert_allclose(ends, reader.dots("map").x[nearest])

    reader.page.mouse.click(*reader.pixel("biplot", *fit.transform(STANDARD)[115]), delay=150)
    reader.page.wait_for_selector("#row h2:text-is('Row 116')")


def test_the_search_box_takes_keys_and_lets_tab_leave(read, wine):
    page = read(wine.pca).page
    page.click("#search")
    for key in ("1", "7", "Backspace", "5"):
        page.keyboard.press(key)
    assert page.input_value("#search") == "15"
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.id") != "search"


def test_the_switches_change_axes_colours_shapes_perplexity_and_turn(read, wine):
    reader = read(wine)
    page = reader.page
    reader.chart("biplot").get_by_label("2 and 3").check()
    assert_allclose(
        reader.dots("biplot")[["x", "y"]], PCA(3).fit_transform(STANDARD)[:, 1:], atol=1e-5
    )
    assert "30% of the variance" in page.inner_text("#chart-biplot h3")

    by_class = reader.dots("biplot").colour
    assert by_class.tolist() == reader.dots("map").colour.tolist()
    assert by_class.groupby(load_wine().target).nunique().tolist() == [1, 1, 1]
    page.select_option("#colour", label="proline")
    page.select_option("#shape", label="class")
    dots = reader.dots("biplot")
    assert dots.colour.tolist() == WINE.proline.tolist()
    assert dots.symbol.value_counts().tolist() == [71, 59, 48]
    assert page.locator("#chart-biplot .js-fill").count() == 0  # the classes' ellipses are gone

    page.select_option("#colour", label="Neighbours kept")
    for which, choice in enumerate(reader.chart("map").get_by_role("radio").all()):
        choice.check()
        dots = reader.dots("map")
        assert_allclose(dots[["x", "y"]], wine.tsne._evidence.maps[which].coordinates, atol=1e-4)
        assert_allclose(dots.colour, wine.tsne._evidence.qualities[which].kept_by_row)

    reader.chart("geometry").locator(".turn").fill("0")
    before, after = (
        np.array(boxes(plot.locator(".point"))[:50])
        for plot in reader.chart("geometry").locator(".plot").all()
    )
    shifts = [[a["x"] - b["x"], a["y"] - b["y"]] for a, b in zip(after, before, strict=True)]
    assert np.ptp(shifts, axis=0).max() < 1  # turned back, it is the cloud as measured


def test_odd_names_appear_literally(read, odd, odd_texts):
    reader = read(odd)
    page = reader.page
    for name, part in [
        ("biplot", ".annotation-text"),
        ("biplot", ".key"),
        ("loadings", ".ytick"),
        ("columns", ".xtick"),
    ]:
        assert set(odd_texts) <= set(reader.chart(name).locator(part).all_text_contents())
    assert set(odd_texts) <= set(page.locator("#colour option").all_text_contents())
    for text in odd_texts:
        reader.search(text)
        assert page.inner_text("#row h2") == text
        assert set(odd_texts) <= set(page.locator("#row .terms th").all_text_contents())
    page.mouse.move(*reader.pixel("map", *reader.dots("map").loc[0, ["x", "y"]]))
    assert page.locator("#tooltip div").first.inner_text() == odd_texts[0]
    assert page.locator("main i, #inspector :is(b, i), main b:text-is('x')").count() == 0

    reader.chart("biplot").get_by_role("button", name="=1+1").press("Enter")
    saved = reader.download()
    assert len(saved) == 12
    assert set(saved["<i>kind</i>"]) == {"'=1+1"}
    assert {"'=1+1", "%{x}", "</script><b>x</b>"} <= set(saved.columns)


@pytest.mark.parametrize("width", [360, 1280])
def test_labels_stay_apart_and_inside_and_units_are_equal(read, reference, width):
    result = el.pca(reference("usarrests").path)
    reader = read(result, viewport={"width": width, "height": 800})
    figure = reader.chart("biplot")
    labels = [box for box in boxes(figure.locator(".annotation-text")) if box["width"]]
    (frame,) = boxes(figure.locator(".nsewdrag"))
    assert len(labels) >= (6 if width < 400 else 12)  # a phone names fewer rows
    assert not any(overlap(a, b) for a, b in combinations(labels, 2))
    for box in labels:
        assert frame["left"] - 1 <= box["left"] < box["right"] <= frame["right"] + 1
        assert frame["top"] - 1 <= box["top"] < box["bottom"] <= frame["bottom"] + 1
    across, down = np.subtract(reader.pixel("biplot", 1, -1), reader.pixel("biplot", 0, 0))
    assert across == pytest.approx(down, rel=0.01)
    assert reader.page.evaluate("document.documentElement.scrollWidth") <= width


def test_many_rows_and_three_dimensions_are_drawn_and_selected(read):
    values = np.random.default_rng(0).normal(size=(8000, 2)) @ [[2, 1, 1], [0, 1, -1]]
    reader = read(el.pca(values + np.random.default_rng(1).normal(size=(8000, 3))))
    dots = reader.dots("biplot")
    assert len(dots) == 8000
    reader.lasso("biplot", [(0, -2), (3, -2), (3, 2), (0, 2)])
    selected, (x, y) = reader.dots("biplot").selected, (dots.x, dots.y.abs())
    assert selected[(x > 0.05) & (x < 2.95) & (y < 1.95)].all()
    assert not selected[(x < -0.05) | (x > 3.05) | (y > 2.05)].any()
    reader.chart("geometry").get_by_label("Three").check()
    assert reader.chart("geometry").locator(".gl-container canvas").first.is_visible()


def test_printing_draws_every_chart_to_fit_the_paper_and_opens_the_tables(read, wine):
    page = read(wine.pca).page
    page.wait_for_selector("#chart-scree[aria-busy]")
    seen = page.evaluate(
        """() => {
            dispatchEvent(new Event("beforeprint"));
            const widths = [...document.querySelectorAll(".exhibit")].map(
                figure => figure.querySelector(".main-svg").getBoundingClientRect().width);
            const folded = document.querySelectorAll(".listing:not([open])").length;
            dispatchEvent(new Event("afterprint"));
            return {widths, folded, after: document.querySelectorAll(".listing[open]").length};
        }"""
    )
    assert len(seen["widths"]) >= 6
    assert max(seen["widths"]) <= 178 / 25.4 * 96  # A4, less its margins
    assert (seen["folded"], seen["after"]) == (0, 0)


def test_findings_and_tables_need_no_javascript(read, wine):
    page = read(wine, java_script_enabled=False).page
    for finding in wine.opening:
        assert finding.text in page.inner_text(".findings")
    page.get_by_text("Table of the loadings").click()
    assert "0.423" in page.get_by_role("row", name="flavanoids").first.inner_text()
    assert not page.is_visible("#search")


def test_a_notebook_shows_the_same_report_in_its_frame(browser, wine, tmp_path):
    (tmp_path / "notebook.html").write_text(wine.pca._repr_html_(), encoding="utf-8")
    reader = Reader(browser, tmp_path / "notebook.html")
    frame = reader.page.frame_locator("iframe")
    frame.locator("#chart-scree[aria-busy=false] .point").first.wait_for()
    frame.locator(".findings a").first.click()
    assert frame.locator("h1").inner_text() == "Wine"
    reader.close()
