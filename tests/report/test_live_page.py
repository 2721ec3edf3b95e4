"""The app and the widget under a real hand: in Chromium, and in a real JupyterLab."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import polars as pl
import pytest
from live_app import App
from playwright.sync_api import expect
from reader import Reader

import eigenlens as el

WINE = el.example("wine")
SCORES = el.pca(WINE).scores.to_numpy()[:, :2]
RIGHT = np.flatnonzero(SCORES[:, 0] > 0.57)  # no row lies within 0.09 of that line
ODD = "<img src=x onerror=alert(1)>"


class Visitor(Reader):
    def __init__(self, browser, address):
        self.page, self.complaints = browser.new_page(viewport={"width": 1500, "height": 1000}), []
        self.page.on("pageerror", lambda error: self.complaints.append(error.message))
        self.page.on("dialog", lambda dialog: self.complaints.append(dialog.message))
        self.page.goto(address)

    @contextmanager
    def redrawing(self):
        serial = self.page.locator(".live").get_attribute("data-serial")
        yield
        self.page.wait_for_selector(
            f'.live[data-serial]:not([data-serial="{serial}"])', timeout=90_000
        )

    def click(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def unfold(self, title):
        self.page.locator(".sidebar summary").get_by_text(title, exact=True).click()

    def write(self, box, text):
        box.click(click_count=3)
        self.page.keyboard.type(text)
        self.page.keyboard.press("Enter")

    def open(self, path):
        with self.page.expect_file_chooser() as chooser:
            self.click("Choose a file")
        chooser.value.set_files(path)

    def shows(self, selector, text):
        expect(self.page.locator(selector).first).to_contain_text(text, timeout=60_000)


@pytest.fixture
def visitor(browser):
    with App() as app:
        visitor = Visitor(browser, app.address)
        yield visitor
        visitor.page.close()
    assert visitor.complaints == []


def test_correcting_drilling_and_taking_away(visitor):
    page = visitor.page
    with visitor.redrawing():
        visitor.click("wine")
    visitor.lasso("biplot", 0.57, -3.6, 4.5, 3.8)
    with visitor.redrawing():
        visitor.write(page.get_by_label("Name these rows"), ODD)
    visitor.lasso("biplot", 0.57, -3.6, 4.5, 3.8)
    with visitor.redrawing():
        visitor.click("Analyse these rows")
    visitor.shows(".standfirst", f"{len(RIGHT)} rows")
    visitor.shows(".findings", "picked by eye")
    visitor.unfold("Columns")
    with visitor.redrawing():
        page.get_by_label("log proline").click()
    with visitor.redrawing():
        page.get_by_label("Role of ash", exact=True).press("u")
    expect(page.get_by_label("Role of ash", exact=True)).to_be_focused()
    visitor.unfold("Download")
    with page.expect_download() as download:
        visitor.click("Table with results (CSV)")
    results = pl.read_csv(download.value.path())
    expected = el.pca(WINE[RIGHT], 2, log="proline", exclude="ash").scores["PC1"]
    assert download.value.suggested_filename == "wine-results.csv"
    np.testing.assert_allclose(results["PC1"].drop_nulls(), expected)
    assert np.flatnonzero(results["selection"] == ODD).tolist() == RIGHT.tolist()
    with visitor.redrawing():
        page.locator(".trail button").click()
    visitor.shows(".standfirst", "178 rows and 12 columns")


def test_a_bad_file_offers_its_way_out_and_names_stay_text(visitor, tmp_path):
    page, path = visitor.page, tmp_path / f"{ODD}.csv"
    infinite = pl.when(pl.row_index() == 4).then(np.inf).otherwise("hue")
    WINE.with_columns(infinite.alias(ODD)).drop("hue").write_csv(path)
    visitor.open(path)
    visitor.shows(".error", f"Column '{ODD}' of {ODD}.csv is infinite in line 6")
    with visitor.redrawing():
        page.locator(".error form", has_text="na").first.get_by_role("button").click()
    visitor.shows(".trail", ODD)
    visitor.unfold("PCA")
    visitor.write(page.get_by_label("components", exact=True), "99")
    visitor.shows(".error", "-k 99 asks for more components than there are")
    visitor.shows(".standfirst", "178 rows")
    with visitor.redrawing():
        visitor.write(page.locator(".error input"), "4")
    visitor.unfold("Repeat it")
    visitor.shows(".sidebar code", "--na inf -k 4")
    assert page.locator("img[src=x]").count() == 0


def test_a_file_is_dropped_on_the_page(visitor, tmp_path):
    el.example("iris").write_excel(tmp_path / "flowers.xlsx")
    visitor.shows(".welcome", "Drop a table here")
    devtools = visitor.page.context.new_cdp_session(visitor.page)
    held = {"items": [], "files": [str(tmp_path / "flowers.xlsx")], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 300, "y": 300, "data": held})
    visitor.shows(".findings", "petal length")


@pytest.fixture
def lab(tmp_path):
    cells = [
        'import eigenlens as el\nwidget = el.explore(el.example("wine")).widget()\nwidget',
        'print("chosen", widget.selection, "of", widget.analysis.row_count)',
        "widget.selection = range(100, 178)",
        'print("now", widget.analysis.row_count)',
    ]
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    notebook = {
        "cells": [{**blank, "source": each} for each in cells],
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python"}},
        "nbformat": 4,
        "nbformat_minor": 4,
    }
    (tmp_path / "wine.ipynb").write_text(json.dumps(notebook))
    # Its own folders, and no look at the network for news, updates or extensions.
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--LabApp.news_url="]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    with subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options, "--LabApp.extension_manager=readonly"],
        cwd=tmp_path,
        env=os.environ | {name: str(tmp_path / name) for name in folders},
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        found = (re.search(r"(http://127.0.0.1:\d+/lab)(\?token=\w+)", x) for x in server.stderr)
        yield "{}/tree/wine.ipynb{}".format(*next(filter(None, found)).groups())
        server.terminate()
        server.communicate()


def test_the_widget_in_jupyterlab(browser, lab):
    visitor = Visitor(browser, lab)
    page = visitor.page

    def run(cell):
        page.locator(".jp-Notebook .jp-InputPrompt").nth(cell).click()
        page.keyboard.press("Control+Enter")

    page.get_by_text("| Idle").wait_for(timeout=90_000)
    run(0)
    visitor.shows(".standfirst", "178 rows")
    visitor.lasso("biplot", 0.57, -3.6, 4.5, 3.8)
    visitor.shows(".selection h2", str(len(RIGHT)))
    run(1)
    visitor.shows(".jp-Notebook", f"chosen {RIGHT.tolist()} of 178")
    run(2)
    visitor.shows(".selection h2", "78")
    page.get_by_label("Name these rows").click()
    page.keyboard.type("add")  # which outside a text box would add a cell and delete it
    expect(page.get_by_label("Name these rows")).to_have_value("add")
    with visitor.redrawing():
        visitor.click("Analyse these rows")
    visitor.shows(".standfirst", "78 rows")
    visitor.unfold("Download")
    with page.expect_download() as download:
        visitor.click("Table with results (CSV)")
    assert pl.read_csv(download.value.path())["PC1"].null_count() == 100
    run(3)
    visitor.shows(".jp-Notebook", "now 78")
    page.close()
