"""Everything that a user has chosen on the page, and the command and code that repeat it."""

import os
from collections.abc import Mapping
from contextvars import copy_context
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from eigenlens.arrays import Indices
from eigenlens.dataset.kinds.join import sheets
from eigenlens.dataset.kinds.kind import given_arrays
from eigenlens.errors import on_command_line, option, shell_line
from eigenlens.notes import counted
from eigenlens.options import Options
from eigenlens.result.call import spell
from eigenlens.result.combined import Exploration
from eigenlens.table.examples import read_example
from eigenlens.table.table import Table


@dataclass(frozen=True, eq=False)
class Source:
    data: Any  # paths, or a table that has been read
    name: str
    files: tuple[str, ...] = ()  # by which a command can name it
    example: str | None = None

    @classmethod
    def of_files(cls, *paths: str | Path) -> "Source":
        names = tuple(Path(each).name for each in paths)
        return cls(list(paths) if len(paths) > 1 else paths[0], names[0], names)

    @classmethod
    def of_example(cls, name: str) -> "Source":
        table = read_example(name)
        return cls(table, table.name, example=table.name)

    @property
    def stem(self) -> str:
        return Path(self.name.removesuffix(".gz")).stem if self.files or self.example else "table"


@dataclass(frozen=True, eq=False)
class Step:
    """One narrowing of the rows."""

    title: str
    rows: Indices  # positions in the table
    by_eye: bool = True


@dataclass(frozen=True, eq=False)
class State:
    source: Source
    options: Mapping[str, Any] = field(default_factory=dict)  # as `explore` takes them
    saved: pl.DataFrame | None = None  # categories made of selections, for every row of the table
    trail: tuple[Step, ...] = ()

    def with_saved(self, saved: Any) -> dict[str, Any]:
        """The options, joining a frame or file after any that the user joined."""
        joined = [*sheets(self.options.get("join")), *([] if saved is None else [saved])]
        return {**self.options, "join": joined} if joined else dict(self.options)


def state_of(made: Exploration) -> State:
    request = made.dataset.request
    paths = request.table.cells.paths
    source = Source.of_files(*paths) if paths else Source(request.table, request.table.name)
    given = {
        name: getattr(request.options, name) for name in request.options.differences(Options())
    }
    given |= {
        name: each for name, each in made.settings.items() if str(each) not in ("auto", "None")
    }
    rows = request.within
    trail = () if rows is None else (Step(counted(len(rows), "row"), rows, by_eye=False),)
    return State(source, dict(sorted(given.items())), trail=trail)


@dataclass(frozen=True)
class Recipe:
    """How to get the same analysis without the page."""

    command: str  # empty for a table that is in no file
    python: str
    selections: pl.DataFrame | None  # which both read from `selections_name`
    selections_name: str


def recipe_of(state: State, table: Table) -> Recipe:
    """`table` is the one that was analysed, with what was joined to it."""
    source, selections = state.source, state.saved
    name = f"{source.stem}-selections.csv"
    options = state.with_saved(name if state.trail or selections is not None else None)
    if state.trail:
        mark = "picked"
        while mark in {each.name.casefold() for each in table.columns}:
            mark += "_"
        picked = np.zeros(table.height, dtype=int)
        picked[state.trail[-1].rows] = 1
        selections = pl.DataFrame(
            {**(selections.to_dict() if selections is not None else {}), mark: picked}
        )
        earlier = f"({options['where']}) AND " if options.get("where") else ""
        options["where"] = f"{earlier}{mark} = 1"
        options["exclude"] = [*options.get("exclude", ()), mark]
    if source.example:
        words, data = ["--example", source.example], f"el.example({source.example!r})"
    else:
        words = list(source.files)
        data = repr(words if len(words) > 1 else words[0]) if words else "data"
    arguments = [data, *(f"{key}={spell(each, key)}" for key, each in options.items())]
    python = f"import eigenlens as el\n\nanalysis = el.explore({', '.join(arguments)})"
    typable = all(
        isinstance(x, str | os.PathLike) for x in options.get("join", ())
    ) and not given_arrays(Options.of({x: options.get(x) for x in ("label", "color", "text")}))
    command = copy_context().run(_command, words, options) if words and typable else ""
    return Recipe(command, python, selections, name)


def _command(words: list[str], options: Mapping[str, Any]) -> str:
    on_command_line.set(True)
    flags = [option(name, value) for name, value in options.items() if name != "join"]
    flags += [option("join", Path(each).name) for each in options.get("join", ())]
    return " ".join(["eigenlens explore", shell_line(words), *flags])
