"""The page's controls, made from the options' own definitions."""

import shlex
from argparse import BooleanOptionalAction
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from eigenlens.dataset.dataset import Dataset
from eigenlens.dataset.steps import Log
from eigenlens.errors import InputError, option
from eigenlens.result.method import Method, Setting, shared_settings
from eigenlens.result.styles import as_list

# The page may set only what is listed. So it can never name a file or an address.
_PANELS = {
    "Kind of table": "transpose pivot normalize changes mixed plain",
    "Preparing": "scale log missing clip where color target weights highlight seed",
    "Reading": "sheet header_row last_row sep decimal encoding na keep_codes feet_inches",
    "": "columns exclude categories supplementary label text negate impute_rank",
}
NAMES = "names"  # the setting that renames clusters, which has a box for each
_MANY_COLUMNS, _MOST_COLUMNS = 60, 5_000  # that the page lists at once, and that it is sent

Choices = dict[str, Any]


class Controls:
    def __init__(self, methods: Sequence[Method]) -> None:
        shared = {each.name: each for each in shared_settings()}
        panels = {title: [shared[x] for x in names.split()] for title, names in _PANELS.items()}
        self.own = {x.name: x for method in methods for x in method.explore_settings}
        self.settings = {x.name: x for panel in panels.values() for x in panel} | self.own
        unplaced, reading = dict(self.own), panels.pop("Reading")
        for method in methods:  # a setting that two of them share stands under the first
            names = [
                x.name for x in method.explore_settings if x.name in unplaced and x.name != NAMES
            ]
            panels[method.title] = [unplaced.pop(name) for name in names]
        self._panels = {**panels, "Reading": reading}

    def panels(self, options: Mapping[str, Any]) -> list[dict[str, Any]]:
        return [
            {"title": title, "controls": [_described(x, options.get(x.name)) for x in settings]}
            for title, settings in self._panels.items()
            if title and settings
        ]

    def ways_out(self, error: InputError, options: Mapping[str, Any]) -> list[dict[str, Any]]:
        """A control for each option that the message names, holding the value that it gives."""
        return [
            _described(self.settings[name], _after(self.settings[name], options.get(name), value))
            for name, value in error.options.items()
            if name in self.settings
        ]

    def unexpired(self, options: Mapping[str, Any], changed: Collection[str] | None) -> Choices:
        """Without what referred to an earlier result. None means that the numbers changed."""
        stale = {
            name
            for name, each in self.own.items()
            if each.expires is not None and (changed is None or set(each.expires) & set(changed))
        }
        return {name: each for name, each in options.items() if name not in stale}

    def changed(self, options: Mapping[str, Any], typed: Mapping[str, Any]) -> Choices:
        """`typed` holds text as for the command line, true or false, or null for the default."""
        if unknown := typed.keys() - self.settings.keys():
            raise InputError(f"The page cannot set {min(unknown)!r}.")
        values = {name: _parsed(self.settings[name], each) for name, each in typed.items()}
        return present({**self.unexpired(options, typed), **values})


def present(options: Mapping[str, Any]) -> Choices:
    return {
        name: each
        for name, each in options.items()
        if each is not None and not (isinstance(each, list | tuple) and not each)
    }


def _after(setting: Setting, held: Any, advised: Any) -> Any:
    """A list of names grows, or mending a second column would undo the first."""
    if advised is None or setting.parsing.get("action") != "extend":
        return held if advised is None else advised
    return list(dict.fromkeys([*as_list(held), *as_list(advised)]))


def _described(setting: Setting, value: Any) -> dict[str, Any]:
    action, choices = setting.parsing.get("action"), setting.parsing.get("choices")
    if action is BooleanOptionalAction:
        choices, value = ["yes", "no"], {True: "yes", False: "no"}.get(value)
    elif isinstance(value, bool) and choices:  # as for `scale`
        value = "standard" if value else "none"
    if isinstance(value, list | tuple):
        value = shlex.join(map(str, value))
    return {
        "name": setting.name,
        "title": setting.name.removeprefix("n_").replace("_", " "),
        "help": setting.help,
        "tick": action == "store_true",
        "choices": choices and [str(each) for each in choices if each != "auto"],
        "value": value if isinstance(value, bool) else "" if value is None else str(value),
    }


def _parsed(setting: Setting, typed: Any) -> Any:
    parsing = setting.parsing
    if not typed:
        return None
    if parsing.get("action") == "store_true":
        return True
    if parsing.get("action") is BooleanOptionalAction:
        return typed == "yes"
    convert = parsing.get("type", str)
    try:
        if "nargs" in parsing:
            return list(map(convert, shlex.split(str(typed))))
        value = convert(str(typed))
    except ValueError as error:
        raise InputError(
            f"{option(setting.name, typed)} is not possible: {setting.help}."
        ) from error
    if value not in parsing.get("choices", [value]):
        raise InputError(f"{option(setting.name, value)} is not possible: {setting.help}.")
    return value


def _roles(dataset: Dataset) -> dict[str | None, str]:
    parts = dataset.variables
    return {
        **dict.fromkeys(parts.extra_measures, "compared"),
        **dict.fromkeys((*parts.categories, *parts.extra_categories), "category"),
        **dict.fromkeys(parts.measures, "measure"),
        parts.text: "text",
        parts.label: "label",
    }


def logged_columns(dataset: Dataset) -> list[str]:
    return [x for step in dataset.recipe.steps if isinstance(step, Log) for x in step.columns]


def described_columns(dataset: Dataset) -> Iterator[dict[str, Any]]:
    roles, logged, negated = (
        _roles(dataset),
        set(logged_columns(dataset)),
        set(dataset.recipe.negated),
    )
    columns = dataset.table.columns
    if len(columns) > _MANY_COLUMNS:  # or a sample sheet's would be lost behind the genes
        columns = sorted(columns, key=lambda x: x.role == "measure" or x.kind == "constant")
    for column in columns[:_MOST_COLUMNS]:
        yield {
            "name": column.name,
            "role": roles.get(column.name, "unused"),
            "reason": column.reason,
            "missing": column.missing,
            "numeric": column.numeric,
            "log": column.name in logged,
            "negate": column.name in negated,
        }
