"""One chart, as a user holds it. Matplotlib is loaded only when the chart is painted."""

import io
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from eigenlens.charts.chart import Chart
from eigenlens.errors import InputError
from eigenlens.notes import counted
from eigenlens.table.write import atomic

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NOTEBOOK_DPI = 192  # twice the screen's, for sharp displays


def check_image(path: Path) -> str:
    """The kind of image that a file's ending asks for."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in ("png", "svg", "pdf"):
        raise InputError(f"Cannot save a chart as {path.name!r}: end it in .png, .svg or .pdf.")
    return kind


@dataclass(frozen=True, repr=False)
class Plot:
    chart: Chart
    inputs: Sequence[Path] = ()  # files that `save` must not replace

    def save(self, path: str | os.PathLike[str], dpi: int = 200) -> Path:
        """Write a .png, .svg or .pdf file."""
        from eigenlens.charts.image.figure import save_chart

        path = Path(path)
        kind = check_image(path)
        with atomic(path, inputs=self.inputs) as partial:
            save_chart(self.chart, partial, kind, dpi)
        return path

    def figure(self) -> "Figure":
        """A new Matplotlib figure, which pyplot does not know of."""
        from eigenlens.charts.image.figure import new_figure

        return new_figure(self.chart)

    def draw(self, ax: Any) -> Any:
        """Draw on your own Matplotlib axes, one for each panel, and return them."""
        from eigenlens.charts.image.figure import paint_on

        axes = list(np.ravel(ax))
        panels = [panel for panel in self.chart.panels if panel]
        if len(axes) != len(panels):
            raise InputError(
                f"This chart has {counted(len(panels), 'panel')}, so it needs as many axes, "
                f"not {len(axes)}."
            )
        for each, panel in zip(axes, panels, strict=True):
            if (each.name == "3d") != bool(panel.z):
                need = "with" if panel.z else "without"
                raise InputError(f"This chart needs axes made {need} projection='3d'.")
        paint_on(self.chart, axes)
        return ax

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        from eigenlens.charts.image.figure import save_chart

        image = io.BytesIO()
        save_chart(self.chart, image, "png", _NOTEBOOK_DPI)
        width = int.from_bytes(image.getvalue()[16:20])  # from the PNG's header
        return image.getvalue(), {"width": width // 2}

    def __repr__(self) -> str:
        return f"Plot({self.chart.title!r})"
