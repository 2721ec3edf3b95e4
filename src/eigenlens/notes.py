"""Statements of what was done automatically, and helpers for wording counts and lists."""

import re
import warnings
from collections.abc import Container, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import IntEnum

_USUAL_NAME = 26  # characters
_GRID_ITEM = re.compile(r"(?<= )(?:\[[^][]+\]|- [^-]+)$")  # survey tools put it after the question


class Weight(IntEnum):
    """How much a reader needs to know of a note."""

    DETAIL = 0
    MATTERS = 1  # could change the conclusion, so it is also a finding
    FIRST = 2  # cells were read as something other than what the file says


@dataclass(frozen=True)
class Note:
    """One automatic choice, in a sentence."""

    statement: str
    weight: Weight = Weight.DETAIL
    column: str | None = None  # if given, the note is dropped when this column is not used
    _: KW_ONLY
    advice: str = field(default="", repr=False)  # the option that changes the choice
    columns: tuple[str, ...] = field(default=(), repr=False)  # that it names, or quotes cells of
    routine: bool = field(default=False, repr=False)  # a finding, but too usual to open with
    private: bool = field(default=False, repr=False)  # it quotes titles, footnotes or unused rows
    nameless: str = field(default="", repr=False)  # the same without those names and quotations

    @property
    def text(self) -> str:
        return f"{self.statement} {self.advice}".rstrip()

    def __str__(self) -> str:
        return self.text

    def shareable(self, used: Container[str]) -> "Note | None":
        """As a report may give it: naming only the `used` columns, since a report is forwarded."""
        if not self.private and all(name in used for name in self.columns):
            return self
        return Note(self.nameless, self.weight, routine=self.routine) if self.nameless else None

    def warn(self) -> None:
        """Say what matters to a caller who gets back a bare table, which has no notes."""
        if self.weight:
            warnings.warn(self.text, stacklevel=3)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """'1 row', '2,764 rows'."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def leading_count(number: int, noun: str, plural: str | None = None) -> str:
    """As `counted`, to begin a sentence: 'Three rows'."""
    words = "No One Two Three Four Five Six Seven Eight Nine Ten".split()  # noqa: SIM905
    text = counted(number, noun, plural)
    return text.replace(str(number), words[number], 1) if number < len(words) else text


def listed(names: Sequence[str], most: int = 5) -> str:
    """'a, b and c'; beyond `most` names, 'a, b and 7 more'."""
    shown = (
        list(names) if len(names) <= most + 1 else [*names[:most], f"{len(names) - most:,} more"]
    )
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def quoted(name: str) -> str:
    """A column's name, in quotation marks if it could be read as part of the sentence."""
    phrase = len(name.split()) > 4 or re.search(r"[,;?!]|\s(and|with)\s", name)
    return f"“{cut(name)}”" if phrase else cut(name)


def spelled_out(names: Sequence[str], most: int) -> list[str]:
    """Those that `names_listed` names: up to `most`, or fewer if they are long."""
    room = _USUAL_NAME * most
    while most > 1 and sum(len(cut(name)) for name in names[:most]) > room:
        most -= 1
    return list(names if len(names) <= most + 1 else names[:most])


def names_listed(names: Sequence[str], most: int = 5) -> str:
    shown = [quoted(name) for name in spelled_out(names, most)]
    return listed([*shown, *names[len(shown) :]], len(shown))


def percent(share: float) -> str:
    """A share in whole percent, never rounded to 0% or 100% unless it is that."""
    if 1e-9 < share < 0.0095:
        return f"{share:.1%}" if share >= 0.0005 else "under 0.1%"
    if 0.995 <= share < 1 - 1e-9:
        return f"{share:.1%}" if share < 0.9995 else "over 99.9%"
    return f"{share:.0%}"


def readable(value: float) -> str:
    """A number as a person would say it: '24.5', '12,345', '304 billion'."""
    rounded = float(f"{value:.3g}")
    for size, word in ((1e12, "trillion"), (1e9, "billion"), (1e6, "million")):
        if size <= abs(rounded) < 1000 * size:
            return f"{rounded / size:g} {word}".replace("-", "−")
    return (f"{value:,.0f}" if 1000 <= abs(rounded) < 1e6 else f"{rounded:zg}").replace("-", "−")


def cut(name: str, longest: int = 50) -> str:
    """A name that fits in a sentence. Its end stays, since long names often differ only there."""
    if len(name) <= longest:
        return name
    item = _GRID_ITEM.search(name)
    tail = max(len(item[0]) if item else 0, longest // 3)
    if tail > longest - 10:  # no room for the question
        return cut(name[-tail:].strip("[]- "), longest)
    return f"{name[: longest - tail - 1]}…{name[-tail:]}"
