"""The files that the page offers for the analysis that it shows."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from eigenlens.errors import InputError
from eigenlens.live.state import Recipe
from eigenlens.result.combined import Combined
from eigenlens.table.write import write_table

_Writers = dict[str, tuple[str, Callable[[Path], object]]]  # by the file's ending, with a title


def offered(analysis: Combined, recipe: Recipe) -> list[dict[str, str]]:
    return [{"name": name, "title": each[0]} for name, each in _writers(analysis, recipe).items()]


def make(name: str, analysis: Combined, recipe: Recipe, stem: str) -> tuple[str, bytes]:
    writers = _writers(analysis, recipe)
    if name not in writers:
        raise InputError(f"There is no download called {name!r}.")
    with tempfile.TemporaryDirectory(prefix="eigenlens-") as folder:
        path = Path(folder) / f"{stem}-{name}"
        writers[name][1](path)
        return path.name, path.read_bytes()


def _writers(analysis: Combined, recipe: Recipe) -> _Writers:
    def figures(path: Path) -> None:
        analysis.plot.save_all(path.parent / "figures")
        shutil.make_archive(str(path.with_suffix("")), "zip", path.parent / "figures")

    writers: _Writers = {
        "report.html": ("Report", analysis.report),
        "results.csv": ("Table with results (CSV)", analysis.write),
        "results.xlsx": ("Table with results (Excel)", analysis.write),
        "figures.zip": ("Figures", figures),
    }
    for method in analysis._exploration.explorer.methods:
        if part := analysis._named[method.name]:
            writers[f"{method.name}-model.zip"] = f"{method.title} model", part.save
    if (selections := recipe.selections) is not None:
        title = "Selections, which the command reads"
        writers["selections.csv"] = title, lambda path: write_table(selections, path)
    return writers
