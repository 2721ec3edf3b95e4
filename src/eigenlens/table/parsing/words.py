"""Columns of text: one spelling for each category, and which cells are gaps."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import polars as pl

from eigenlens.notes import Note, counted
from eigenlens.table.cells import fold, note_on, quoted
from eigenlens.table.parsing.notation import is_missing
from eigenlens.table.roles import MOST_LEVELS, repeats

_MOST_SPELLINGS = 100 * MOST_LEVELS
_COULD_BE_A_WORD = ("na", "none", "nan", "missing", "-", "−", "–")
_ANSWERS = ("m", "f", "y", "n", "no", "si", "ja", "ok")
_ALLELES = re.compile(r"(?:([a-z])\W?\1\W*)+")  # aa, aabb, r/r
_WORD = re.compile(r"[^\W\d_]{3}")


def are_alleles(text: str) -> bool:
    return bool(_ALLELES.fullmatch(fold(text)))


def _one_word(spellings: Collection[str]) -> bool:
    """Of texts that differ only in letter case: male and Male are one, Co and CO are not."""
    folded = fold(next(iter(spellings)))
    if len(spellings) == 1 or folded in _ANSWERS:
        return True
    if are_alleles(folded) or sum(map(str.isalpha, folded)) < 2:
        return False
    mixed = [text for text in spellings if not (text.islower() or text.isupper())]
    odd = [text for text in mixed if text not in (text.title(), text.capitalize())]
    if not _WORD.search(folded):
        return not mixed
    return len(odd) <= (len(folded) > 4)  # McDonald is a word, and CoS a formula


def _by_fold(texts: Iterable[str]) -> dict[str, list[str]]:
    """The different spellings of each text, less stray spaces, in the order given."""
    groups = defaultdict(list)
    for text in dict.fromkeys(map(_spaced, texts)):
        groups[fold(text)].append(text)
    return groups


def _spaced(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())


def level_positions(texts: Iterable[str], levels: Sequence[str]) -> dict[str, int]:
    """Which of the known levels each text spells; -1 for none."""
    exact, groups = {_spaced(level): at for at, level in enumerate(levels)}, _by_fold(levels)

    def position(text: str) -> int:
        alike = groups.get(fold(text), [])
        same = len(alike) == 1 and _one_word({text, alike[0]})
        return exact.get(alike[0] if same else text, -1)

    return {text: position(_spaced(text)) for text in texts}


def count_spellings(column: pl.Series) -> Counter[str] | None:
    """How often each text stands in the column; None if there are too many for categories."""
    is_long = len(column) > 10 * _MOST_SPELLINGS
    if is_long and column[: 2 * _MOST_SPELLINGS].n_unique() > _MOST_SPELLINGS:
        return None
    tally = column.drop_nulls().rename("text").value_counts()
    return Counter(dict(tally.rows())) if len(tally) <= _MOST_SPELLINGS else None


def tidy_text(
    column: pl.Series,
    counts: Counter[str] | None,
    marks: Collection[str],
    gaps_elsewhere: Collection[str],
) -> pl.Series:
    """Spellings of one word, in another case or with stray spaces, become the commonest of them.

    `marks` are the user's marks for missing, and `gaps_elsewhere` those seen among the numbers.
    """
    tally = Counter[str]()
    for text, count in (counts or {}).items():
        tally[text.strip()] += count
    del tally[""]
    spellings = sorted(tally, key=lambda text: (-tally[text], text))
    groups = _by_fold(spellings)
    if counts is None or (len(groups) > 2 and not repeats(len(groups), tally.total())):
        return column.str.strip_chars().replace(list({"", *marks}), None)  # names of rows
    gaps = {"", *map(fold, marks), *_gaps(spellings, gaps_elsewhere)}
    written = {_spaced(text): " ".join(text.split()) for text in reversed(spellings)}
    usual = {
        text: written[group[0] if _one_word(group) else text]
        for group in groups.values()
        for text in group
    }
    tidy = {text: None if fold(text) in gaps else usual[_spaced(text)] for text in counts}
    if all(text == changed for text, changed in tidy.items()):
        return column
    return column.replace_strict(tidy, default=None, return_dtype=pl.String)


def case_notes(name: str, counts: Mapping[str, int] | None, tidy: pl.Series) -> Iterator[Note]:
    """What became of the spellings that differ only in letter case."""
    if not counts or len(counts) > 2 * MOST_LEVELS or not repeats(len(counts), tidy.count()):
        return
    groups = [group for group in _by_fold(sorted(counts)).values() if len(group) > 1]
    levels = set(map(_spaced, tidy.drop_nulls().unique())) if groups else set()
    for merged, done in ((True, "were read as one category"), (False, "are different categories")):
        found = [
            " and ".join(map(quoted, group[:3]))
            for group in groups
            if (kept := len(levels.intersection(group))) and merged == (kept == 1)
        ]
        if found:
            likewise = f", and likewise {counted(len(found) - 1, 'more set')}" * (len(found) > 1)
            yield note_on([name], f"In {name}, {found[0]} {done}{likewise}.")


def _gaps(spellings: list[str], gaps_elsewhere: Collection[str]) -> set[str]:
    """NA may be Namibia or sodium. It is a gap if the numbers use it so, except among codes."""
    words = [text for text in spellings if not is_missing(text)]
    codes = [text for text in words if len(text) == 2 or (len(text) > 2 and text.isupper())]
    among_codes = 2 * len(codes) > len(words) and not {"yes", "no"} & set(map(fold, words))
    return {
        fold(text)
        for text in spellings
        if is_missing(text)
        and (fold(text) not in _COULD_BE_A_WORD or (text in gaps_elsewhere and not among_codes))
    }
