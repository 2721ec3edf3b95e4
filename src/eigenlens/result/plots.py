"""What the charts of every kind of result share."""

import functools
import inspect
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import (
    Any,
    Concatenate,
    Generic,
    ParamSpec,
    Protocol,
    TypeAlias,
    TypeVar,
    cast,
    overload,
)

import numpy as np

from eigenlens.arrays import Array
from eigenlens.charts.chart import Chart
from eigenlens.charts.plot import Plot, check_image
from eigenlens.charts.scores import Plane
from eigenlens.errors import InputError
from eigenlens.methods.pca.fit import fit_pca
from eigenlens.notes import percent
from eigenlens.result.evidence import Evidence
from eigenlens.result.styles import Style, Styles

MOST_DOTS = 100_000

Catalogue: TypeAlias = dict[str, Callable[[], Plot]]
Found = TypeVar("Found", bound=Evidence)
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
    def method(self: "Plots[Any]", *arguments: Any, ax: Any = None, **options: Any) -> Any:
        plot = Plot(describe(self, *arguments, **options), self._dataset.inputs)
        return plot if ax is None else plot.draw(ax)

    # help() and a notebook's hints read the signature, so it spells out `**style` and `ax`.
    own = dict(inspect.signature(describe).parameters)
    added = [*Style.__annotations__, "ax"] if own.pop("style", None) else ["ax"]
    keywords = (inspect.Parameter(x, inspect.Parameter.KEYWORD_ONLY, default=None) for x in added)
    cast(Any, method).__signature__ = inspect.Signature([*own.values(), *keywords])
    return cast(ChartMethod[Choices], method)


class Plots(ABC, Generic[Found]):
    """Charts of rows take `color` (a column, "cluster", "reliability" or False), `shape` (a
    column) and `highlight` (labels, or row numbers from 1). Components count from 1.
    Any chart takes `ax`: Matplotlib axes to draw on.
    """

    def __init__(self, evidence: Found, styles: Styles) -> None:
        self._evidence, self._styles, self._dataset = evidence, styles, styles.dataset

    @chart
    def main(self) -> Chart:
        """The one chart that says most."""
        return self._main().chart

    def save_all(self, folder: str | os.PathLike[str], format: str = "png") -> list[Path]:
        """Save every chart that this table allows, as 'png', 'svg' or 'pdf'."""
        check_image(Path(f"chart.{format}"))
        plots = {f"{name}.{format}": make() for name, make in self._catalogue().items()}
        folder = Path(folder).expanduser()
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
        return [plot.save(folder / name) for name, plot in plots.items()]

    def __repr__(self) -> str:
        return f"Charts: {', '.join(f'{name}()' for name in self._catalogue())}"

    @abstractmethod
    def _main(self) -> Plot: ...

    @abstractmethod
    def _catalogue(self) -> Catalogue:
        """The charts that this table allows."""

    def _pca_plane(self, count: int) -> Plane:
        """The first components, for other methods to be seen against."""
        if known := self._styles.projection:
            fit, shares = known.fit, known.shares
        else:
            fit = fit_pca(self._dataset.filled, scale=self._dataset.scaling[1], n_components=count)
            shares = fit.variances / fit.total
        return component_plane("PC", fit.scores(self._dataset.filled, count), shares, "PCA", count)


class NoSuchChartError(InputError, AttributeError):
    """Also an AttributeError, so that `hasattr` and notebooks can ask what there is."""


class CombinedPlots(Plots[Evidence]):
    """The charts of several analyses. Of two with one name, the earlier analysis's is meant."""

    def __init__(self, each: Sequence[Plots[Any]]) -> None:
        super().__init__(each[0]._evidence, each[0]._styles)
        self._each = each

    def __getattr__(self, name: str) -> ChartMethod[...]:
        owners = () if name.startswith("_") else self._each
        if owner := next((each for each in owners if hasattr(each, name)), None):
            return cast(ChartMethod[...], getattr(owner, name))
        raise NoSuchChartError(
            f"This analysis has no chart {name!r}. If one of its parts was left out, its notes "
            "and findings say why."
        )

    def __dir__(self) -> list[str]:
        return sorted({name for each in self._each for name in dir(each) if name[0] != "_"})

    def _main(self) -> Plot:
        return self._each[0]._main()

    def _catalogue(self) -> Catalogue:
        catalogue: Catalogue = {}
        for each in self._each:
            catalogue |= {k: make for k, make in each._catalogue().items() if k not in catalogue}
        return catalogue


def component_plane(prefix: str, scores: Array, shares: Array, name: str, count: int = 2) -> Plane:
    """The first `count` components. One that does not exist is drawn as an untitled zero."""
    present = range(min(count, scores.shape[1]))
    titles = [f"{prefix}{at + 1} ({percent(shares[at])})" for at in present]
    lacking = count - len(titles)
    return Plane(np.pad(scores[:, :count], [(0, 0), (0, lacking)]), titles + [""] * lacking, name)
