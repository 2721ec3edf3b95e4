"""The app, from a real click to the redrawn page in Chromium, and its memory over many changes."""

import shutil
import statistics
import time

import numpy as np
import polars as pl
import psutil
from live_app import App
from playwright.sync_api import sync_playwright

from benchmarks.harness import cached, run

# From the press of the button until the new page, with its charts in view, has been painted.
_STOPWATCH = """() => {
  const live = document.querySelector(".live"), serial = live.dataset.serial;
  window.lap = new Promise((resolve) => addEventListener("pointerdown", () => {
    const start = performance.now();
    const look = () => {
      const drawing = [...document.querySelectorAll(".exhibit[aria-busy=true]")].some((each) => {
        const { top, bottom } = each.getBoundingClientRect();
        return bottom > 200 && top < innerHeight - 300;  // more than its caption
      });
      if (live.dataset.serial === serial || drawing) return requestAnimationFrame(look);
      setTimeout(() => resolve(performance.now() - start));
    };
    look();
  }, { once: true, capture: true }));
}"""


def table(rows):
    def write(path):
        random = np.random.default_rng(0)
        groups = random.integers(8, size=rows)
        factors = 3 * random.normal(size=(8, 10))[groups] + random.normal(size=(rows, 10))
        values = factors @ random.normal(size=(10, 50)) + 2 * random.normal(size=(rows, 50))
        frame = pl.DataFrame(values, schema=[f"{a}{b}" for a in "abcdefghij" for b in "klmno"])
        frame.with_columns(group=np.array(list("ABCDEFGH"))[groups]).write_parquet(path)

    return cached(f"factors-{rows}x50.parquet", write)


def seconds(page, target):
    page.evaluate(_STOPWATCH)
    target.click()
    return page.evaluate("window.lap") / 1000


def clicks(title, *source, repeats=5):
    with App(*source) as app, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu"]
        )
        page = browser.new_page(viewport={"width": 1500, "height": 1000})
        page.set_default_timeout(300_000)
        page.goto(app.address)
        page.locator(".sidebar summary", has_text="Columns").click()
        laps = {"negate a column (everything anew)": [], "analyse one group": [], "back": []}
        for at in range(repeats):
            page.locator("#chart-biplot").scroll_into_view_if_needed()
            times = [seconds(page, page.locator("[aria-label^=negate]").nth(at))]
            page.locator("#chart-biplot .legend button").first.click()
            times.append(seconds(page, page.get_by_role("button", name="Analyse these rows")))
            times.append(seconds(page, page.locator(".trail button")))
            for each, lap in zip(laps.values(), times, strict=True):
                each.append(lap)
        for action, each in laps.items():
            median = statistics.median(each)
            print(f"{title:14} {action:34} median {median:.2f} s, worst {max(each):.2f} s")


def wine():
    """0.3 s."""
    clicks("wine", "--example", "wine")


def medium():
    """1 s."""
    clicks("10,000 x 50", table(10_000))


def large():
    """4 s."""
    clicks("100,000 x 50", table(100_000), repeats=3)


def memory():
    """Level over a hundred changes."""
    with App(table(10_000)) as app:
        process, start = psutil.Process(app.process.pid), time.perf_counter()
        name = app.ask("show")["columns"][0]["name"]
        for change in range(1, 101):
            assert "page" in app.ask("negate", column=name, marked=change % 2)
            if change in (10, 25, 50, 100):
                held, taken = process.memory_info().rss / 1e6, time.perf_counter() - start
                print(f"10,000 x 50 after {change:3} changes: {held:.0f} MB, {taken:.0f} s")


if __name__ == "__main__":
    run({case.__name__: case for case in (wine, medium, large, memory)})
