"""Text for the terminal. Users' text never acts as markup or as a control code."""

import math
import re
import sys
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rich.cells import cell_len

from eigenlens.errors import OutputError
from eigenlens.progress import Advance, Watcher

WIDEST_PROSE = 100
# C0 and C1 controls, line separators, and the marks that reverse the direction of later text.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def harmless(text: object) -> str:
    """The text, with its control characters spelled out."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], str(text))


class Screen:
    """Results on standard output, or remarks on standard error."""

    def __init__(self, *, stderr: bool = False, quiet: bool = False) -> None:
        self._stream, self._quiet = sys.stderr if stderr else sys.stdout, quiet
        self.console = None  # a pipe or a file takes plain text, and need not wait for Rich to load
        if self._stream.isatty() and not quiet:
            from rich.console import Console

            self.console = Console(stderr=stderr, soft_wrap=True)

    def line(self, text: object = "", style: str = "", lead: str = "") -> None:
        """A paragraph: wrapped for a reader, and on one line for a pipe."""
        text = harmless(text)
        if self.console:
            width = min(self.console.width, WIDEST_PROSE)
            text = textwrap.fill(
                text, width, initial_indent=lead, subsequent_indent=" " * len(lead),
                break_on_hyphens=False, break_long_words=False,
            )  # fmt: skip
        else:
            text = lead + text
        self.write(text, style)

    def heading(self, text: str) -> None:
        self.line()
        self.line(text, "bold")

    def bullets(self, items: Iterable[object]) -> None:
        for item in items:
            self.line(item, lead="  - ")

    def table(self, title: str, columns: Mapping[str, Sequence[Any]]) -> None:
        self.heading(title)
        aligned = [_aligned(name, cells) for name, cells in columns.items()]
        header, *lines = ("  " + "  ".join(cells).rstrip() for cells in zip(*aligned, strict=True))
        self.write(header, "dim")
        self.write("\n".join(lines))

    def write(self, text: str, style: str = "") -> None:
        """As it is, so the caller has made it harmless."""
        try:
            if self.console:
                self.console.out(text, style=style, highlight=False)
            elif not self._quiet:
                print(text, file=self._stream, flush=True)
        except OSError as error:
            raise OutputError(f"The output could not be written: {error.strerror}.") from error


def _aligned(name: str, values: Sequence[Any]) -> list[str]:
    """One column's header and cells at one width: numbers to the right, words to the left."""
    numeric = all(value is None or type(value) in (int, float) for value in values)
    if all(type(value) is float and value.is_integer() and abs(value) < 1e9 for value in values):
        values = list(map(int, values))
    cells = [harmless(name), *map(_cell, values)]
    width = max(map(cell_len, cells))
    padding = (" " * (width - cell_len(cell)) for cell in cells)
    return [pad + cell if numeric else cell + pad for pad, cell in zip(padding, cells, strict=True)]


def _cell(value: Any) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        extreme = abs(value) >= 1e9 or 1e-12 < abs(value) < 5e-5
        return f"{value:.2e}" if extreme else f"{value:z,.4f}"
    return f"{value:,}" if isinstance(value, int) else harmless(value)


class ProgressBars(Watcher):
    """Bars with the time remaining, where a person is looking."""

    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._drawing = False

    @contextmanager
    def task(self, title: str, total: float) -> Iterator[Advance]:
        if self._drawing or not self._screen.console:  # an inner task is part of the outer bar
            yield lambda amount: None
            return
        from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

        columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeRemainingColumn()
        self._drawing = True
        try:
            with Progress(*columns, console=self._screen.console, transient=True) as bars:
                bar = bars.add_task(harmless(title), total=total)
                yield lambda amount: bars.advance(bar, amount)
        finally:
            self._drawing = False

    def announce(self, text: str) -> None:
        self._screen.line(text, "dim")
