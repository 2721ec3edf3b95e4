"""The error that bad input raises, and how a message names the way out."""

import difflib
import re
import shlex
import sys
from collections.abc import Iterable
from contextvars import ContextVar

on_command_line: ContextVar[bool] = ContextVar("on_command_line", default=False)
# Where `option` lists each spelling with its option and value, if a page wants to offer controls.
spellings: ContextVar[dict[str, tuple[str, object]] | None] = ContextVar("spelt", default=None)

OUT_OF_MEMORY = (
    "The system refused more memory. Use fewer rows or columns, or a smaller perplexity or number "
    "of neighbours."
)

_BARE_ON_WINDOWS = re.compile(r"[-\w./\\:=+*~]+")
_OWN_FLAGS = {"n_components": "-k", "n_clusters": "--clusters", "output": "-o"}


class InputError(ValueError):
    """The data or an option cannot be used. The message names the cause."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        spelt = spellings.get() or {}
        # The options that the message names, each with the value that it gives, if any.
        self.options = dict(each for spelling, each in spelt.items() if spelling in message)


class OutputError(OSError):
    """Standard output or standard error cannot be written."""


def flag(name: str) -> str:
    """The command line's spelling of a keyword argument."""
    return _OWN_FLAGS.get(name, "--" + name.replace("_", "-"))


def option(name: str, value: object = None) -> str:
    """An option as this user would type it: `--na -999` in a shell, `na='-999'` in Python."""
    spelling = _spell(name, value)
    if (spelt := spellings.get()) is not None:
        spelt[spelling] = name, value
    return spelling


def _spell(name: str, value: object) -> str:
    if not on_command_line.get():
        return f"{name}=" if value is None else f"{name}={value!r}"
    if value is None or value is True:
        return flag(name)
    if value is False:
        return flag(f"no_{name}")
    values = value if isinstance(value, list | tuple) else [value]
    return f"{flag(name)} {shell_line(map(str, values))}"


def shell_line(words: Iterable[str]) -> str:
    """As typed in this system's shell. Windows' cmd knows only double quotes."""
    if sys.platform != "win32":
        return shlex.join(words)
    escaped = (word.replace('"', '\\"') for word in words)
    return " ".join(each if _BARE_ON_WINDOWS.fullmatch(each) else f'"{each}"' for each in escaped)


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence offering the known names nearest to `name`, led by a space; or nothing."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=3, cutoff=0.5)
    if not nearest:
        return ""
    return f" Did you mean {' or '.join(repr(by_folded[match]) for match in nearest)}?"


def needs_every_row(purpose: str, table: str) -> InputError:
    return InputError(f"{purpose} needs every row in memory, and {table} is read in batches.")
