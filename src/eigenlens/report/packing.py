"""Charts, rows and findings as the data that web/types.js describes."""

import json
import re
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.charts import palette
from eigenlens.charts.chart import Panel
from eigenlens.charts.marks import Cells, Labels, Mark, Points
from eigenlens.charts.row_style import Gradient, Groups
from eigenlens.charts.text import sentences, short_names, shorten
from eigenlens.report.block import Block, Stored
from eigenlens.report.page import Claim, Exhibit, Page, Section, View

# Up to so many places are kept to so many steps across their chart.
_STEPS = ((5000, 2**22), (200_000, 2**15), (np.inf, 2**12))


class Packer:
    def __init__(self, shown: Indices) -> None:
        """The page's rows are these of the analysed rows, and then the supplementary ones."""
        self.block = Block()
        self._shown = shown
        self._exhibits: dict[str, Any] = {}

    def add(self, section: Section) -> None:
        """Take a section's charts: all of them or, if one cannot be packed, none."""
        exhibits = (each for each in section.blocks if isinstance(each, Exhibit))
        packed = {each.name: list(map(self._view, each.views)) for each in exhibits}
        _json(packed)
        self._exhibits |= packed

    def pack(self, page: Page) -> str:
        """As JSON that is safe inside a script element."""
        description = {
            "palette": {name: value for name, value in vars(palette).items() if name.isupper()},
            "rows": page.rows,
            "exhibits": self._exhibits,
            "claims": [self._claim(each, page) for each in page.claims],
        }
        text = _json(description).replace("<", "\\u003c")
        return f'{{"description":{text},"block":"{self.block.finish()}"}}'

    def places(self, values: Array) -> Stored:
        return self.block.numbers(values, next(x for most, x in _STEPS if values.size <= most))

    def held(self, rows: Indices) -> Indices:
        """Where analysed rows are in the page, or -1."""
        if self._shown[-1] == len(self._shown) - 1:
            return np.where(rows < len(self._shown), rows, -1)
        places = np.searchsorted(self._shown, rows).clip(max=len(self._shown) - 1)
        return np.where(self._shown[places] == rows, places, -1)

    def colouring(self, colouring: Groups | Gradient) -> dict[str, Any]:
        if isinstance(colouring, Gradient):
            values = self.block.numbers(colouring.values[self._shown], 1000)
            return {"name": colouring.name, "limits": colouring.limits, "values": values}
        short = short_names(_first_items([level.name for level in colouring.levels]))
        return {
            "name": colouring.name,
            "levels": [
                vars(x) | {"short": y} for x, y in zip(colouring.levels, short, strict=True)
            ],
            "codes": self.block.numbers(colouring.codes[self._shown]),
        }

    def _claim(self, claim: Claim, page: Page) -> dict[str, Any]:
        exhibit, rows = page.exhibits.get(claim.exhibit), self.held(np.array(claim.rows, int))
        labels = [view.label for view in exhibit.views] if exhibit else []
        usual = exhibit.first if exhibit else 0
        return vars(claim) | {
            "view": labels.index(claim.view) if claim.view in labels else usual,
            "rows": rows[rows >= 0].tolist(),
            "columns": [*claim.columns, *map(shorten, claim.columns)],
        }

    def _view(self, view: View) -> dict[str, Any]:
        chart = view.chart
        drawn_with = chart.row_style and chart.row_style.colouring
        return {
            "label": view.label,
            "shows": view.shows,
            "title": chart.title,
            "reading": sentences(view.reading, chart.note),
            "across": chart.across,
            "hasRows": chart.row_style is not None,
            "colouring": view.colouring and self.colouring(view.colouring),
            "replaces": view.replaces,
            "describedWith": drawn_with and drawn_with.name,
            "keys": list(map(self._mark, chart.keys)),
            "panels": [panel and self._panel(panel) for panel in chart.panels],
        }

    def _panel(self, panel: Panel) -> dict[str, Any]:
        return {
            "title": panel.title,
            "axes": [axis for axis in (panel.x, panel.y, panel.z) if axis],
            "equal": panel.equal,
            "turned": panel.turned,
            "azimuth": panel.azimuth,
            "proportions": panel.proportions,
            "marks": list(map(self._mark, panel.marks)),
        }

    def _mark(self, mark: Mark) -> dict[str, Any]:
        packed: dict[str, Any] = {"kind": type(mark).__name__}
        for name, value in vars(mark).items():
            if name == "at":
                value = list(map(self.places, value.T))
            elif isinstance(value, np.ndarray):
                value = (
                    self.block.numbers(self.held(value)) if name == "rows" else self.places(value)
                )
            packed[name] = value
        if isinstance(mark, Cells):
            packed["shape"] = mark.values.shape
        elif isinstance(mark, Labels):
            packed["texts"] = short_names(mark.texts)
        elif isinstance(mark, Points) and mark.supplementary:
            packed["rows"] = self.block.numbers(len(self._shown) + np.arange(len(mark.at)))
        return packed


def _first_items(names: list[str]) -> list[str]:
    """Names that are long lists lose their last items, if they can still be told apart."""
    lists = (re.match(r"(.{1,30}), ", name) if shorten(name) != name else None for name in names)
    heads = [found[1] if found else name for found, name in zip(lists, names, strict=True)]
    return heads if len(set(heads)) == len(names) else names


def _json(value: Any) -> str:
    def plain(each: Any) -> Any:
        return vars(each) if is_dataclass(each) else each.tolist()

    return json.dumps(value, separators=(",", ":"), allow_nan=False, default=plain)
