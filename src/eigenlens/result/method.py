"""How an analysis presents itself to the command line, to `explore` and to `help()`.

Nothing here loads NumPy, so that `--help` is instant.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from importlib import import_module
from typing import Any

from eigenlens.errors import flag
from eigenlens.options import Options


@dataclass(frozen=True)
class Setting:
    """One of an analysis's own options."""

    name: str
    help: str
    flags: Sequence[str]
    parsing: Mapping[str, Any]  # for argparse
    # If it refers to what was found, as clusters' names do: the settings that make it stale.
    expires: Sequence[str] | None = None

    @property
    def description(self) -> str:
        """For Python's users, whom argparse does not show the choices."""
        choices = ", ".join(map(repr, self.parsing.get("choices", ())))
        return f"{self.help} ({choices})" if choices else self.help


def setting(
    name: str, help: str, *flags: str, expires: Sequence[str] | None = None, **parsing: Any
) -> Setting:
    return Setting(name, help, flags or [flag(name)], parsing, expires)


def shared_settings() -> list[Setting]:
    """The options that every analysis has."""
    return [setting(each.name, **each.metadata) for each in fields(Options)]


def amount(text: str) -> int | float | str:
    """3, 0.75, 75% or auto. What is none of these is left for the function to refuse."""
    try:
        if text.endswith("%"):
            return float(text[:-1]) / 100
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        return text.lower()


@dataclass(frozen=True)
class Method:
    """Its package has these modules, which load when they are first used.

    `run` has a function of the method's `name`, and `explore_<name>(dataset, earlier, **settings)`,
    which gives its part of an exploration or None. `result` has the class `result`, and `model`
    lists its saved models in `MODELS`.
    """

    name: str
    title: str
    summary: str
    package: str
    result: str
    settings: Sequence[Setting]
    explore_settings: Sequence[Setting] = ()
    # `explore` runs low stages first, so the widest neighbour search serves the narrower ones.
    stage: int = 2
    command_settings: Sequence[Setting] = field(default=())  # what only its command takes

    def load(self, module: str, name: str) -> Any:
        return getattr(import_module(f"{self.package}.{module}"), name)
