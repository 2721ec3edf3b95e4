"""Charts and rows as JSON for the page's scripts, with every array in one compressed block."""

import base64
import json
import zlib
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenlens.arrays import Array
from eigenlens.charts import palette
from eigenlens.charts.chart import Panel
from eigenlens.charts.looks import Gradient, Groups
from eigenlens.charts.marks import Labels, Mark, Points
from eigenlens.charts.placing import place_labels
from eigenlens.charts.text import FONT_SIZE, sentences
from eigenlens.report.page import Exhibit, Rows, Section, View

# Labels are placed for each of these widths of plotting area. The page takes the widest that fits.
_WIDTHS = (240, 290, 440, 590, 650)
_BESIDE_NAMES = (130, 180)  # on a phone, names down the axis leave less


class Packer:
    """Arrays are stored once however many charts use them."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._shown = rows.looks.shown
        self._block = bytearray()
        self._starts: dict[bytes, int] = {}
        self._exhibits: dict[str, Any] = {}

    def add(self, section: Section) -> None:
        """Take a section's charts: all of them or, if one cannot be packed, none."""
        exhibits = (each for each in section.blocks if isinstance(each, Exhibit))
        packed = {each.name: list(map(self._view, each.views)) for each in exhibits}
        json.dumps(packed, allow_nan=False)
        self._exhibits |= packed

    def pack(self) -> tuple[str, str]:
        """The description, safe inside a script element, and the block in base 64."""
        whole = {
            "palette": {name: value for name, value in vars(palette).items() if name.isupper()},
            "fontSize": FONT_SIZE,
            "rows": self._row_data(),
            "exhibits": self._exhibits,
        }
        text = json.dumps(whole, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
        return text, base64.b64encode(zlib.compress(self._block, 1)).decode()

    def _store(self, values: NDArray[Any], kind: str) -> dict[str, Any]:
        raw = np.asarray(values, dtype=f"<{kind}").tobytes()
        if raw not in self._starts:
            self._starts[raw] = len(self._block)
            self._block += raw + bytes(-len(raw) % 8)  # typed arrays must be aligned
        return {"stored": kind, "start": self._starts[raw], "length": values.size}

    def _drawn(self, values: Array) -> dict[str, Any]:
        """Single precision, unless an offset or the sheer size would make the loss visible."""
        known = values[np.isfinite(values)]
        reach = np.abs(known).max(initial=0)
        coarse = known.size and 1e-30 < reach < min(100 * np.ptp(known), 1e30)
        return self._store(values, "f4" if coarse else "f8")

    def _row_data(self) -> dict[str, Any]:
        rows, looks = self._rows, self._rows.looks
        return {
            "numbers": self._store(rows.numbers, "f8"),
            "sampled": len(self._shown) < looks.count,
            "label": rows.label,
            "labels": looks.names(self._shown) if looks.named else None,
            "highlighted": np.searchsorted(self._shown, looks.highlighted).tolist(),
            "fields": [
                {**vars(each), "values": self._store(each.values, "f8")} for each in rows.fields
            ],
            "features": rows.features,
            "standardised": list(map(self._drawn, rows.standardised.T)),
            "space": None if rows.space is None else list(map(self._drawn, rows.space.T)),
            "components": [
                {"name": x.name, "scores": self._drawn(x.scores), "loadings": x.loadings.tolist()}
                for x in rows.components
            ],
            "colouring": looks.colouring and looks.colouring.name,
            "colourings": list(map(self._colouring, rows.colourings)),
            "shapings": list(map(self._colouring, rows.shapings)),
        }

    def _colouring(self, colouring: Groups | Gradient | None) -> dict[str, Any] | None:
        if colouring is None:
            return None
        if isinstance(colouring, Groups):
            codes = self._store(colouring.codes[self._shown], "u1")
            levels = list(map(vars, colouring.levels))
            return {"name": colouring.name, "levels": levels, "codes": codes}
        return {
            "name": colouring.name,
            "limits": colouring.limits,
            "values": self._store(colouring.values[self._shown], "f8"),
        }

    def _view(self, view: View) -> dict[str, Any]:
        chart = view.chart
        return {
            "shows": view.shows,
            "title": chart.title,
            "reading": sentences(view.reading, chart.note),
            "across": chart.across,
            "hasRows": chart.looks is not None,
            "colouring": self._colouring(view.colouring),
            "replaces": view.replaces,
            "describedWith": chart.looks and chart.looks.colouring and chart.looks.colouring.name,
            "keys": list(map(self._mark, chart.keys)),
            "panels": [panel and self._panel(panel) for panel in chart.panels],
        }

    def _panel(self, panel: Panel) -> dict[str, Any]:
        widths = (*_BESIDE_NAMES, *_WIDTHS) if panel.y.of_names else _WIDTHS
        return {
            "title": panel.title,
            "axes": [vars(axis) for axis in (panel.x, panel.y, panel.z) if axis],
            "equal": panel.equal,
            "turned": panel.turned,
            "azimuth": panel.azimuth,
            "proportions": panel.proportions,
            "marks": [self._mark(mark) for mark in panel.marks if not isinstance(mark, Labels)],
            "labels": [{"width": width, "placed": _labels(panel, width)} for width in widths],
        }

    def _mark(self, mark: Mark) -> dict[str, Any]:
        packed: dict[str, Any] = {"kind": type(mark).__name__}
        for field in fields(mark):
            value = getattr(mark, field.name)
            if isinstance(mark, Points) and field.name == "rows" and value is not None:
                packed["size"], packed["opacity"] = palette.dot_style(len(value), mark.small)
                value = self._store(np.searchsorted(self._shown, value), "i4")
            elif field.name == "at":
                value = list(map(self._drawn, value.T))
            elif isinstance(value, np.ndarray):
                value = self._drawn(value) if value.ndim == 1 else list(map(self._drawn, value))
            packed[field.name] = value
        return packed


def _labels(panel: Panel, width: float) -> list[dict[str, Any]]:
    return [
        {
            "text": each.text,
            "at": each.at,
            "offset": each.offset,
            "tethered": each.tethered,
            "colour": each.mark.colour,
            "bold": each.mark.bold,
            "centred": each.mark.centred,
            "of_group": each.mark.of_group,
        }
        for each in place_labels(panel, width, panel.height(width))
    ]
