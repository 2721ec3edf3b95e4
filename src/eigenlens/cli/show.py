"""What each command prints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from eigenlens.dataset.dataset import Dataset
from eigenlens.notes import counted
from eigenlens.result.base import Result
from eigenlens.table.table import Table
from eigenlens.terminal import Screen

MOST_LINES = 30  # of a table that was not asked for by name
MOST_ACROSS = 8  # components or clusters


@dataclass(frozen=True)
class Requested:
    """The tables that `--show` and `--explain` asked for, by name and by row."""

    shown: dict[str, pl.DataFrame]
    explained: dict[str, pl.DataFrame]


def requested_tables(result: Any, names: Sequence[str], rows: Sequence[str]) -> Requested:
    if "scores" in names:
        result.dataset.need_every_row("Showing the scores, unlike writing them,")
    shown = {name: getattr(result, name) for name in names}
    for name in shown.keys() & {"scores", "row_contributions", "row_cos2"}:
        shown[name] = with_row_names(result.dataset, shown[name])
    return Requested(shown, {row: result.explain(row) for row in rows})


def with_row_names(dataset: Dataset, frame: pl.DataFrame) -> pl.DataFrame:
    name = dataset.parts.label or "row"
    while name in frame.columns:
        name += "_"
    return frame.clone().insert_column(0, pl.Series(name, dataset.labels or dataset.numbers))


def as_json(tables: Requested) -> dict[str, Any]:
    parts = {"tables": tables.shown, "explain": tables.explained}
    return {
        key: {name: frame.to_dicts() for name, frame in frames.items()}
        for key, frames in parts.items()
        if frames
    }


def result(screen: Screen, result: Result, tables: Requested) -> None:
    dataset, rows = result.dataset, result.row_count
    size = f"{counted(rows, 'row')}, {counted(len(dataset.recipe.inputs), 'column')}"
    screen.line(f"{dataset.table.name}: {size} analysed", "bold")
    if not (tables.shown or tables.explained):
        screen.heading("Findings")
        screen.bullets(result.findings)
        for title, frame in _MAIN_TABLES[type(result).__name__](result).items():
            _frame(screen, title, frame)
    for name, frame in tables.shown.items():
        _frame(screen, name.replace("_", " ").capitalize().replace("Vif", "VIF"), frame)
    for row, frame in tables.explained.items():
        total = frame.select(pl.lit("score").alias("column"), pl.col(r"^PC\d+$").sum())
        title = f"Why {row} has its scores (each PC column is standardised x loading)"
        _frame(screen, title, pl.concat([frame, total], how="diagonal"))


def _pca_tables(result: Any) -> dict[str, pl.DataFrame]:
    lines = min(max(result.n_components + 2, 6), MOST_LINES)
    chance = result.chance.select("component", chance="high")
    variance = result.variance.head(lines).join(chance, "component", "left", maintain_order="left")
    tables = {"Variance (chance: the share that shuffled columns reach 1 time in 20)": variance}
    loadings = {"Loadings": result.loadings}
    if result.rotation:
        loadings[f"Loadings after {result.rotation}"] = result.rotate(result.rotation).loadings
    return tables | dict(_strongest(title, frame) for title, frame in loadings.items())


def _strongest(title: str, frame: pl.DataFrame) -> tuple[str, pl.DataFrame]:
    """A long table cut to the lines with the largest numbers, in its own order."""
    if frame.width > MOST_ACROSS + 1:
        title += f", for the first {MOST_ACROSS} of {frame.width - 1:,}"
        frame = frame[:, : MOST_ACROSS + 1]
    if frame.height <= MOST_LINES:
        return title, frame
    sizes = np.abs(frame[:, 1:].to_numpy()).max(axis=1)
    lines = np.sort(np.argsort(-sizes, kind="stable")[:MOST_LINES])
    return f"{title} (the strongest {MOST_LINES} of {frame.height:,} columns)", frame[lines]


def _cluster_tables(result: Any) -> dict[str, pl.DataFrame]:
    title, profiles = _strongest("Standard deviations from the overall mean", result.profiles)
    return {f"{result.noun.capitalize()}s": result.clusters, title: profiles}


_MAIN_TABLES: dict[str, Callable[[Any], dict[str, pl.DataFrame]]] = {
    "Analysis": lambda result: {},
    "PCAResult": _pca_tables,
    "ClusterResult": _cluster_tables,
    "TSNEResult": lambda result: {"Quality": result.quality},
    "KernelPCAResult": lambda result: {"Variance": result.variance.head(MOST_LINES)},
}


def _frame(screen: Screen, title: str, frame: pl.DataFrame) -> None:
    screen.table(title, frame.to_dict(as_series=False))


def columns(screen: Screen, table: Table, rows: int, lines: Sequence[dict[str, Any]]) -> None:
    screen.line(f"{table.name}: {counted(rows, 'row')}, {counted(len(lines), 'column')}", "bold")
    keys = ("name", "role", "missing", "mean", "reason")
    screen.table("Columns", {key: [line[key] for line in lines] for key in keys})
