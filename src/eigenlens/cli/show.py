"""What each command prints."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from eigenlens.dataset.dataset import Dataset
from eigenlens.notes import counted
from eigenlens.result.base import Result
from eigenlens.table.table import Table
from eigenlens.terminal import Screen


@dataclass(frozen=True)
class Requested:
    """The tables that `--show` and `--explain` asked for, by name and by row."""

    shown: dict[str, pl.DataFrame]
    explained: dict[str, pl.DataFrame]


def requested_tables(result: Any, names: Sequence[str], rows: Sequence[str]) -> Requested:
    if "scores" in names:
        result.dataset.need_every_row("Showing the scores, unlike writing them,")
    shown = {name: getattr(result, name) for name in names}
    for name in shown.keys() & {"scores", "row_contributions", "row_cos2", "gradient"}:
        shown[name] = with_row_names(result.dataset, shown[name])
    return Requested(shown, {row: result.explain(row) for row in rows})


def with_row_names(dataset: Dataset, frame: pl.DataFrame) -> pl.DataFrame:
    name = dataset.variables.label or "row"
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
        for title, frame in result._printed().items():
            _frame(screen, title, frame)
    for name, frame in tables.shown.items():
        _frame(screen, name.replace("_", " ").capitalize().replace("Vif", "VIF"), frame)
    for row, frame in tables.explained.items():
        total = frame.select(pl.lit("score").alias("column"), pl.col(r"^PC\d+$").sum())
        title = f"Why {row} has its scores (each PC column is standardised x loading)"
        _frame(screen, title, pl.concat([frame, total], how="diagonal"))


def _frame(screen: Screen, title: str, frame: pl.DataFrame) -> None:
    screen.table(title, frame.to_dict(as_series=False))


def columns(screen: Screen, table: Table, rows: int, lines: Sequence[dict[str, Any]]) -> None:
    screen.line(f"{table.name}: {counted(rows, 'row')}, {counted(len(lines), 'column')}", "bold")
    keys = ("name", "role", "missing", "mean", "reason")
    screen.table("Columns", {key: [line[key] for line in lines] for key in keys})
