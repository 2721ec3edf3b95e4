"""What each of the page's requests makes of a state."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from eigenlens.arrays import Indices
from eigenlens.dataset.dataset import Dataset
from eigenlens.errors import InputError
from eigenlens.live.controls import NAMES, Choices, Controls, logged_columns, present
from eigenlens.live.shown import Shown
from eigenlens.live.state import State, Step
from eigenlens.notes import counted
from eigenlens.table.table import Table

_BY_LIST = {"unused": "exclude", "category": "categories", "compared": "supplementary"}
_BY_NAME = ("label", "text")
# After these, the rows that were picked or saved may be other rows.
_RESHAPING = {"sheet", "header_row", "last_row", "sep", "transpose", "pivot", "plain"}


def with_options(state: State, typed: Mapping[str, Any], controls: Controls) -> State:
    options = controls.changed(state.options, typed)
    return (
        State(state.source, options) if _RESHAPING & {*typed} else replace(state, options=options)
    )


def back(state: State, depth: int, before: Sequence[State], controls: Controls) -> State:
    """Today's options hold there too, but its clusters get their own names back."""
    trail, options = state.trail[:depth], controls.unexpired(state.options, None)
    for there in (each.options for each in before if each.trail == trail):
        options |= {name: there[name] for name in there.keys() - controls.unexpired(there, None)}
    return replace(state, options=options, trail=trail)


def of_selection(state: State, request: Mapping[str, Any], shown: Shown) -> State:
    if request["serial"] != shown.serial:
        raise InputError("That selection was made in an earlier analysis. Select the rows again.")
    dataset = shown.dataset
    rows = np.unique(dataset.rows[np.asarray(request["positions"], dtype=int)])
    if request["action"] == "save":
        column, level = request["column"].strip(), request["level"].strip()
        return replace(state, saved=_saved(state, dataset.table, rows, column, level))
    if request["action"] == "keep":
        step = Step(counted(len(rows), "picked row"), rows)
    else:
        step = Step(f"without {len(rows):,}", np.setdiff1d(dataset.rows, rows))
    return replace(state, trail=(*shown.state.trail, step))


def _saved(state: State, table: Table, rows: Indices, column: str, level: str) -> pl.DataFrame:
    """Saving under the same column again adds a level to it."""
    saved = state.saved.to_dict() if state.saved is not None else {}
    if not column or not level:
        raise InputError("Give the selection a name, and its column a name.")
    if column not in saved and column.casefold() in {x.name.casefold() for x in table.columns}:
        raise InputError(f"{table.name} already has a column {column!r}. Choose another name.")
    before = saved.get(column, pl.repeat("other", table.height, eager=True))
    return pl.DataFrame({**saved, column: before.clone().scatter(rows, level)})


def of_column(
    state: State, request: Mapping[str, Any], shown: Shown, usual: Collection[str]
) -> Choices:
    """A column's role or mark, or a cluster's name."""
    action, dataset = request["action"], shown.dataset
    if action == "rename":
        return _with_name(state.options, int(request["key"]), request["name"].strip())
    name = dataset.table.find(request["column"]).name
    if action == "role":
        return _with_role(state.options, dataset, name, request["role"], usual)
    key = {"log": "log", "negate": "negate"}[action]
    return _with_mark(state.options, dataset, name, key, bool(request["marked"]))


def _with_role(
    options: Mapping[str, Any], dataset: Dataset, name: str, role: str, usual: Collection[str]
) -> Choices:
    """`usual` are the columns that are measures when none is named."""
    lists = (*_BY_LIST.values(), "columns", "log", "negate")
    changed: Choices = dict(options)
    changed |= {key: [x for x in options.get(key, ()) if x != name] for key in lists}
    changed |= {key: None for key in (*_BY_NAME, "color", "target") if _is(options.get(key), name)}
    if role in _BY_LIST:
        changed[_BY_LIST[role]].append(name)
    elif role in _BY_NAME:
        changed[role] = name
    elif role != "measure":
        raise InputError(f"A column cannot have the role {role!r}.")
    elif options.get("columns") or name not in usual:
        wanted = {
            *(changed["columns"] or (*dataset.variables.measures, *dataset.variables.categories)),
            name,
        }
        changed["columns"] = [each.name for each in dataset.table.columns if each.name in wanted]
    return present(changed)


def _is(value: Any, name: str) -> bool:
    return isinstance(value, str) and value == name  # in a notebook it may be an array


def _with_mark(
    options: Mapping[str, Any], dataset: Dataset, name: str, key: str, marked: bool
) -> Choices:
    """Log or negate one more column, or one fewer."""
    named = options.get(key, ())
    if key == "log" and set(named) & {"all", "auto"}:
        named = logged_columns(dataset)
    return present({**options, key: [x for x in named if x != name] + [name] * marked})


def _with_name(options: Mapping[str, Any], cluster: int, name: str) -> Choices:
    """An empty name gives the cluster its own back."""
    given = options.get(NAMES, ())
    pairs = (
        [f"{key}={each}" for key, each in given.items()] if isinstance(given, Mapping) else given
    )
    others = [each for each in pairs if not each.startswith(f"{cluster}=")]
    return present({**options, NAMES: others + [f"{cluster}={name}"] * bool(name)})
