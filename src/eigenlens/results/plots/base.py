"""What the charts of every kind of result share."""

import functools
import inspect
import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Protocol, TypeAlias, TypeVar, cast, overload

import numpy as np

from eigenlens.arrays import Array
from eigenlens.charts.chart import Chart
from eigenlens.charts.plot import Plot, check_image
from eigenlens.charts.scores import Plane
from eigenlens.errors import InputError
from eigenlens.methods.pca.fit import fit_pca
from eigenlens.notes import percent
from eigenlens.results.plots.parts import ResultParts
from eigenlens.results.plots.styles import Style, Styles

MOST_DOTS = 100_000

Catalogue: TypeAlias = dict[str, Callable[[], Plot]]
Part = TypeVar("Part")
Canvas = TypeVar("Canvas")  # Matplotlib axes, one for each panel
Choices = ParamSpec("Choices")


class ChartMethod(Protocol[Choices]):
    """Gives a Plot or, with `ax=`, draws on those axes and gives them back."""

    @overload
    def __call__(self, *arguments: Choices.args, **options: Choices.kwargs) -> Plot: ...
    @overload
    def __call__(self, *arguments: Any, ax: Canvas, **options: Any) -> Canvas: ...


def chart(describe: Callable[Concatenate[Any, Choices], Chart]) -> ChartMethod[Choices]:
    """Makes a method that describes a chart into one that users call."""

    @functools.wraps(describe)
    def method(self: "Plots", *arguments: Any, ax: Any = None, **options: Any) -> Any:
        plot = Plot(describe(self, *arguments, **options), self._parts.whole.inputs)
        return plot if ax is None else plot.draw(ax)

    # help() and a notebook's hints read the signature, so it spells out `**style` and `ax`.
    own = dict(inspect.signature(describe).parameters)
    added = [*Style.__annotations__, "ax"] if own.pop("style", None) else ["ax"]
    keywords = (inspect.Parameter(x, inspect.Parameter.KEYWORD_ONLY, default=None) for x in added)
    vars(method)["__signature__"] = inspect.Signature([*own.values(), *keywords])
    return cast(ChartMethod[Choices], method)


class Plots(ABC):
    """Charts of rows take `color` (a column, "cluster", "reliability" or False), `shape` (a
    column) and `highlight` (labels, or row numbers from 1). Components count from 1.
    Any chart takes `ax`: Matplotlib axes to draw on.
    """

    def __init__(self, parts: ResultParts, most_rows: int) -> None:
        self._parts, self._dataset = parts, parts.whole.dataset
        self.styles = Styles(parts, most_rows)

    @chart
    def main(self) -> Chart:
        """The one chart that says most."""
        return self._main().chart

    def save_all(self, folder: str | os.PathLike[str], format: str = "png") -> list[Path]:
        """Save every chart that this table allows, as 'png', 'svg' or 'pdf'."""
        check_image(Path(f"chart.{format}"))
        plots = {f"{name}.{format}": make() for name, make in self._catalogue().items()}
        try:
            Path(folder).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
        return [plot.save(Path(folder) / name) for name, plot in plots.items()]

    def __repr__(self) -> str:
        return f"Charts: {', '.join(f'{name}()' for name in self._catalogue())}"

    @abstractmethod
    def _main(self) -> Plot: ...

    def _catalogue(self) -> Catalogue:
        return {}

    def _pca_plane(self, count: int) -> Plane:
        """The first components, for other methods to be seen against."""
        dataset = self._dataset
        fit = (
            self._parts.pca.evidence.fit
            if self._parts.pca
            else fit_pca(dataset.filled, scale=dataset.scaling[1], n_components=count)
        )
        scores, shares = fit.scores(dataset.filled, count), fit.variances / fit.total
        return component_plane("PC", scores, shares, "PCA", count)


def component_title(prefix: str, at: int, shares: Array) -> str:
    return f"{prefix}{at + 1} ({percent(shares[at])})"


def component_plane(prefix: str, scores: Array, shares: Array, name: str, count: int = 2) -> Plane:
    """The first `count` components. One that does not exist is drawn as an untitled zero."""
    titles = [component_title(prefix, at, shares) for at in range(min(count, scores.shape[1]))]
    lacking = count - len(titles)
    return Plane(np.pad(scores[:, :count], [(0, 0), (0, lacking)]), titles + [""] * lacking, name)


def needed(part: Part | None, title: str) -> Part:
    if part is None:
        raise InputError(f"This analysis has no {title}. Its notes and findings say why.")
    return part
