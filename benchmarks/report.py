"""The budgets of `explore` and its report. Each time is of a whole process."""

import shutil
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import tsne
from benchmarks.harness import cached, compare, measure, measure_command, run, show, test_data


def explore(*source, repeats):
    """The best time, and the report."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "report.html"
        result = measure_command("-m", "eigenlens", "explore", *source, "-o", path, repeats=repeats)
        return result, path.read_bytes()


def wine():
    """At most 3 times as long as importing scikit-learn's PCA."""
    floor = measure_command("-c", "import sklearn.decomposition", repeats=5)
    ours, page = explore("--example", "wine", repeats=5)
    show("explore wine", "import sklearn.decomposition", floor)
    remark = f"{ours.seconds / floor.seconds:.2f} times as long, {len(page) / 1e6:.1f} MB"
    show("explore wine", "eigenlens", ours, remark)


def shuttle():
    """All of `explore` in less time than the fastest peer's t-SNE alone, and under 15 MB."""
    # The best of two, since the first run after installing also compiles.
    ours, page = explore(test_data() / "large" / "shuttle.csv.gz", repeats=2)
    peers = {
        f"{make.__name__}, t-SNE alone": measure(tsne.fitting, make, "shuttle", 58_000, 2)
        for make in (tsne.h2pack, tsne.manifolds)  # the two fastest on this table
    }
    compare("explore shuttle", ours, peers)
    read(page)


def groups(rows, columns):
    def write(path):
        random = np.random.default_rng(0)
        groups = random.integers(8, size=rows)
        values = 2 * random.normal(size=(8, columns))[groups] + random.normal(size=(rows, columns))
        pl.DataFrame(values).with_columns(
            group=np.array(list("abcdefgh"))[groups], name=pl.format("item {}", pl.row_index())
        ).write_parquet(path)

    table = cached(f"groups-{rows}x{columns}.parquet", write)
    ours, page = explore(table, "--label", "name", repeats=1)
    show(f"explore {rows:,} x {columns}", "eigenlens", ours)
    read(page)


def hundred_thousand():
    """Hover, lasso and recolouring within 100 ms."""
    groups(100_000, 50)


def million():
    """Within 500 ms, from a file of under 40 MB."""
    groups(1_000_000, 30)


# From the last input event until the browser has painted the frame that answers it.
STOPWATCH = """kind => {
    window.elapsed = new Promise(resolve => addEventListener(kind, event =>
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - event.timeStamp))),
        {once: true, capture: true}));
}"""


def read(report, chart="map"):
    """Open a report in Chromium, with no graphics card, and time real keys and a real pointer."""
    from playwright.sync_api import sync_playwright

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        (path := Path(folder) / "report.html").write_bytes(report)
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu"]
        )
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.set_default_timeout(120_000)
        figure, drawn = page.locator(f"#chart-{chart}"), f"#chart-{chart}[aria-busy=false]"
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_selector(".scripted")
        figure.evaluate("figure => figure.scrollIntoView()")
        page.wait_for_selector(drawn)
        print(
            f"  The report is {len(report) / 1e6:.1f} MB, and its {chart} is drawn after "
            f"{time.perf_counter() - start:.1f} s. In milliseconds, five times each:"
        )
        box, times = figure.locator("canvas").first.bounding_box(), defaultdict(list)

        def move(across, down):
            page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"])

        def timed(name, event, action, *arguments):
            page.wait_for_timeout(200)
            page.evaluate(STOPWATCH, event)
            action(*arguments)
            times[name].append(page.evaluate("elapsed"))
            assert page.query_selector(drawn)

        page.click(".colour input")
        names = page.locator(".colour li[aria-disabled=false]").all_inner_texts()[-5:]
        page.keyboard.press("Escape")
        for turn, name in enumerate(names):
            timed("hover", "pointermove", move, 0.3 + 0.1 * turn, 0.5)
            move(0.01, 0.01)
            page.mouse.down()
            for corner in [(0.6 - 0.03 * turn, 0.01), (0.5, 0.99), (0.01, 0.99)]:
                move(*corner)
            timed("lasso round half the rows", "pointerup", page.mouse.up)
            assert page.is_visible(".selection")
            page.keyboard.press("Escape")
            page.click(".colour input", click_count=3)
            page.keyboard.type(name)
            timed("colour by another column", "keydown", page.keyboard.press, "Enter")
    for name, taken in times.items():
        print(f"    {name}: median {np.median(taken):.0f}, slowest {max(taken):.0f}")


if __name__ == "__main__":
    run({each.__name__: each for each in (wine, shuttle, hundred_thousand, million)})
