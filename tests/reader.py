"""An open report in Chromium. It knows only what is on the screen, as a reader does."""

import io

import numpy as np
import pandas as pd
from PIL import Image

BOXES = "all => all.map(e => ({...e.getBoundingClientRect().toJSON(), text: e.textContent}))"


def boxes(locator):
    return locator.evaluate_all(BOXES)


def middle(box):
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def overlap(a, b):
    across = min(a["right"], b["right"]) - max(a["left"], b["left"])
    return across > 1 and min(a["bottom"], b["bottom"]) - max(a["top"], b["top"]) > 1


def number(text):
    return float(text.replace("−", "-").replace(",", ""))


def scale(ticks, axis):
    """From the data to pixels, by an axis's numbered ticks."""
    values, pixels = [number(x["text"]) for x in ticks], [middle(x)[axis] for x in ticks]
    # The last number may have been nudged in from the edge.
    return np.poly1d(np.polyfit(values[:-1] or values, pixels[:-1] or pixels, 1))


class Reader:
    def __init__(self, browser, path, **context):
        self.page = browser.new_page(**{"viewport": {"width": 1280, "height": 900}} | context)
        self.page.set_default_timeout(30_000)
        self.complaints, self.requests = [], []
        self.page.on("pageerror", lambda error: self.complaints.append(error.message))
        self.page.on("console", lambda m: m.type == "error" and self.complaints.append(m.text))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.goto(path.as_uri())

    def close(self):
        self.page.close()
        assert self.complaints == []
        files = {url for url in self.requests if not url.startswith(("data:", "blob:"))}
        assert len(files) == 1

    def chart(self, name):
        """The chart, once it is on screen and up to date."""
        figure = self.page.locator(f"#chart-{name}")
        self.page.wait_for_selector(f"#chart-{name}[aria-busy]")
        figure.evaluate("figure => figure.scrollIntoView()")
        self.page.wait_for_selector(f"#chart-{name}[aria-busy=false]")
        return figure

    def press(self, name, button):
        self.chart(name).get_by_role("button", name=button, exact=True).click()

    def views(self):
        """Every view of every chart."""
        self.page.wait_for_selector(".scripted")
        for name in self.page.eval_on_selector_all(".exhibit", "a => a.map(e => e.dataset.name)"):
            for choice in self.chart(name).locator(".switch button").all() or [None]:
                if choice:
                    choice.press("Enter")
                yield self.chart(name)

    def texts(self, name, selector):
        return self.chart(name).locator(selector).all_text_contents()

    def pixels(self, name, places):
        """Where places of the chart's first panel are on the screen."""
        plot, places = self.chart(name).locator(".plot").first, np.atleast_2d(places)
        ticks = (boxes(plot.locator(each)) for each in (".xtick", ".ytick"))
        return np.column_stack([scale(x, at)(places[:, at]) for at, x in enumerate(ticks)])

    def area(self, name, panel=0):
        return boxes(self.chart(name).locator(".plot canvas"))[panel]

    def colours(self, name, places):
        """(red, green, blue, opacity) of the dots' layer at these places."""
        area = self.area(name)
        pixels = self.pixels(name, places) - [area["x"], area["y"]]
        script = """(canvas, pixels) => pixels.map(
            ([x, y]) => [...canvas.getContext("2d").getImageData(x, y, 1, 1).data])"""
        canvas = self.chart(name).locator("canvas").first
        return np.array(canvas.evaluate(script, pixels.tolist()))

    def drag(self, pixels):
        self.page.mouse.move(*pixels[0])
        self.page.mouse.down()
        for pixel in pixels[1:]:
            self.page.mouse.move(*pixel, steps=2)
        self.page.mouse.up()

    def lasso(self, name, left, bottom, right, top):
        self.drag(self.pixels(name, [(left, bottom), (right, bottom), (right, top), (left, top)]))

    def selected(self, **options):
        """The download of the selected rows."""
        with self.page.expect_download() as download:
            self.page.click(".download")
        return pd.read_csv(download.value.path(), **options)

    def png(self, name):
        with self.page.expect_download() as download:
            self.press(name, "PNG")
        return np.asarray(Image.open(io.BytesIO(download.value.path().read_bytes())).convert("RGB"))

    def type(self, box, text, enter=True):
        self.page.click(f".{box} input", click_count=3)
        self.page.keyboard.type(text)
        if enter:
            self.page.keyboard.press("Enter")
