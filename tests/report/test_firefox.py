"""One reader's visit in a stock Firefox, with real keys and a real pointer."""

import base64
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from reader import middle, scale
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA

WINE = load_wine(as_frame=True).data
SCORES = PCA(2).fit_transform((WINE - WINE.mean()) / WINE.std())
ENTER, ESCAPE, TAB = "\ue007", "\ue00c", "\ue004"


class Firefox:
    def __init__(self, driver):
        self.driver = driver

    def boxes(self, selector):
        """After the next frame has been drawn."""
        return self.driver.execute_async_script(
            """const [selector, done] = arguments;
            requestAnimationFrame(() => setTimeout(() => done(
                [...document.querySelectorAll(selector)].map(
                    e => ({...e.getBoundingClientRect().toJSON(), text: e.textContent})))));""",
            [selector],
        )

    def wait(self, selector):
        return self.driver.find_element("css selector", selector)

    def text(self, selector):
        return self.boxes(selector)[0]["text"]

    def drag(self, start, *rest):
        pointer = self.driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        pointer.pointer_move(*map(round, start)).pointer_down()
        for pixel in rest:
            pointer.pointer_move(*map(round, pixel))
        pointer.pointer_up().perform()

    def click(self, selector):
        self.drag(middle(self.boxes(selector)[0]))

    def keys(self, text):
        self.driver.actions.sequence("key", "keyboard").send_keys(text).perform()

    def pixels(self, places):
        ticks = (self.boxes(f"#chart-biplot {each}") for each in (".xtick", ".ytick"))
        places = np.atleast_2d(places)
        return np.column_stack([scale(x, at)(places[:, at]) for at, x in enumerate(ticks)])


@pytest.fixture
def firefox(tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("firefox is not on the PATH")
    from marionette_driver.marionette import Marionette

    prefs = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    prefs["browser.download.alwaysOpenPanel"] = False
    log = str(tmp_path / "firefox.log")
    driver = Marionette(bin=program, headless=True, prefs=prefs, gecko_log=log)
    try:
        driver.start_session()
        driver.timeout.implicit = 30
        driver.set_window_rect(width=1280, height=1000)
        yield Firefox(driver)
    finally:
        driver.instance.close(clean=True)


def downloaded(firefox, path):
    from marionette_driver.wait import Wait

    Wait(firefox.driver, 30).until(lambda _: path.exists() and path.stat().st_size)
    return path


def test_a_visit_in_firefox(firefox, wine, tmp_path):
    wine.report(tmp_path / "report.html")
    firefox.driver.navigate((tmp_path / "report.html").as_uri())
    firefox.wait(".exhibit[aria-busy]")
    firefox.click(".findings a")
    assert firefox.text(".claim:not([hidden]) p") == wine.opening[0].statement
    firefox.driver.go_back()
    firefox.wait(".claim[hidden]")
    assert firefox.boxes("h1")[0]["top"] > 0

    firefox.click(".search input")
    firefox.keys(f"15{ENTER}{TAB}")
    assert firefox.text(".row h2") == "Row 15"
    assert not firefox.boxes(".search input:focus")
    firefox.click("nav a[href='#components']")
    firefox.wait("#chart-biplot[aria-busy=false]")
    (dot,) = firefox.pixels(SCORES[115])
    firefox.drag(dot, dot + 1)
    assert firefox.text(".row h2") == "Row 116"

    firefox.click("#chart-biplot [value=zoom]")
    firefox.drag(*firefox.pixels([(-4, -3), (1, 1)]))
    close = firefox.boxes("#chart-biplot .xtick")
    firefox.click("#chart-biplot [value=select]")
    firefox.drag(*firefox.pixels([(-3.1, -1.1), (-1.98, -1.1), (-1.98, 0.8), (-3.1, 0.8)]))
    assert firefox.boxes("#chart-biplot .xtick") == close
    firefox.click(".download")
    (x, y), saved = SCORES.T, pd.read_csv(downloaded(firefox, tmp_path / "selection.csv"))
    inside = (x > -3.1) & (x < -1.98) & (y > -1.1) & (y < 0.8)
    assert saved.row.tolist() == (np.flatnonzero(inside) + 1).tolist()
    firefox.keys(ESCAPE)
    firefox.wait(".selection[hidden]")

    firefox.click("#chart-biplot .save")
    picture = np.asarray(Image.open(downloaded(firefox, tmp_path / "biplot.png")).convert("RGB"))
    assert (picture[:130] == [230, 159, 0]).all(axis=2).sum() > 100  # a swatch of the legend
    assert (picture[130:].std(axis=2) > 40).mean() > 0.005
    firefox.click(".colour input")
    firefox.keys(f"prol{ENTER}")
    assert firefox.text("#chart-biplot .legend b") == "proline"

    printed = firefox.driver._send_message("WebDriver:Print", {}, key="value")
    assert base64.b64decode(printed).count(b"/Subtype /Image") >= 5  # the layers of dots
