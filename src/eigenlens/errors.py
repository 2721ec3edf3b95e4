"""The error that bad input raises, and how a message names the way out."""

import difflib
import shlex
from collections.abc import Iterable
from contextvars import ContextVar

on_command_line: ContextVar[bool] = ContextVar("on_command_line", default=False)

OUT_OF_MEMORY = (
    "The system refused more memory. Use fewer rows or columns, or a smaller perplexity or number "
    "of neighbours."
)

_OWN_FLAGS = {"n_components": "-k", "n_clusters": "--clusters", "output": "-o"}


class InputError(ValueError):
    """The data or an option cannot be used. The message names the cause."""


class OutputError(OSError):
    """Standard output or standard error cannot be written."""


def flag(name: str) -> str:
    """The command line's spelling of a keyword argument."""
    return _OWN_FLAGS.get(name, "--" + name.replace("_", "-"))


def option(name: str, value: object = None) -> str:
    """An option as this user would type it: `--na -999` in a shell, `na='-999'` in Python."""
    if not on_command_line.get():
        return f"{name}=" if value is None else f"{name}={value!r}"
    if value is None or value is True:
        return flag(name)
    if value is False:
        return flag(f"no_{name}")
    values = value if isinstance(value, list | tuple) else [value]
    return f"{flag(name)} {shlex.join(map(str, values))}"


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence offering the known names nearest to `name`, led by a space; or nothing."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=3, cutoff=0.5)
    if not nearest:
        return ""
    return f" Did you mean {' or '.join(repr(by_folded[match]) for match in nearest)}?"
