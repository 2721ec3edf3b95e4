"""Names and numbers as a chart writes them, and the room that they take."""

import functools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

FONT_SIZE = 12
_LONGEST_NAME = 30
_HEAD = 21  # letters before the cut in a long name
_WORD = re.compile(r"\d+|[^\W\d_][^\W\d_A-Z]{0,19}")  # parts snake_case and camelCase too


def shorten(text: str) -> str:
    """A name on one line, cut in the middle if it is long: names often differ only at the end."""
    text = " ".join(text.split())
    if len(text) <= _LONGEST_NAME:
        return text
    return f"{text[:_HEAD]}…{text[_HEAD + 1 - _LONGEST_NAME :]}"


def short_names(names: Iterable[str]) -> list[str]:
    """As `shorten`, but long names that begin alike, as a survey's do, keep their rarest words."""
    whole = [" ".join(name.split()) for name in names]
    long = {name for name in whole if len(name) > _LONGEST_NAME}
    heads = Counter(name[:_HEAD] for name in long)
    alike = {name for name in long if heads[name[:_HEAD]] > 1}
    uses = Counter(word for name in alike for word in set(_WORD.findall(name)))
    shares = {word: count / len(alike) for word, count in uses.items()}
    return [shorten(_rarest_words(name, shares) if name in alike else name) for name in whole]


def _rarest_words(name: str, shares: dict[str, float]) -> str:
    """`shares` says how many of the names have each word. One that all have says nothing."""
    rare = [word for word in _WORD.finditer(name) if shares[word[0]] < 1]
    text, kept = name, []
    for word in sorted(rare, key=lambda word: shares[word[0]]):
        kept.append(word.span())
        longer = _only(name, sorted(kept))
        if len(longer) > _LONGEST_NAME:
            break
        text = longer
    return text


def _only(name: str, spans: list[tuple[int, int]]) -> str:
    """These spans of a name, with an ellipsis wherever words are left out."""
    text, last = "", 0
    for start, end in [*spans, (len(name), len(name))]:
        between, last = name[last:start], end
        text += ("…" if _WORD.search(between) else between) + name[start:end]
    return text


def number(value: float, decimals: int = 2, sign: str = "-") -> str:
    """A number with a true minus sign, and none on zero. A dash stands for NaN."""
    if math.isnan(value):
        return "–"
    return f"{value:{sign}z,.{decimals}f}".replace("-", "−")


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def text_width(text: str) -> float:
    """An estimate in pixels that errs on the wide side for the usual sans-serif fonts."""
    return FONT_SIZE * sum(map(_letter_width, text)) + 4


@functools.cache
def _letter_width(letter: str) -> float:
    if letter in "mwMW%@…" or unicodedata.east_asian_width(letter) in "WF":
        return 1.0
    if letter in "iljtfrI .,:;'()/-":
        return 0.38
    return 0.74 if letter.isupper() else 0.61
