"""A sentence about the table, with the numbers that it rests on."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from eigenlens.notes import Note, Weight
from eigenlens.notes import names_listed as names_listed
from eigenlens.notes import quoted as quoted


@dataclass(frozen=True)
class Shown:
    """Where a report shows a finding's claim."""

    exhibit: str
    view: str = ""  # the view's label; the exhibit's first by default
    rows: Sequence[int] = ()  # to mark, as positions among the analysed rows
    columns: Sequence[str] = ()  # to mark, as the chart names them in full
    color: str | None = None  # the colouring to switch to


@dataclass(frozen=True)
class Finding:
    """`text` is the sentence with any advice, and `evidence` has the numbers that it rests on."""

    topic: str  # such as "variance"; a report puts it in the section that lists this topic
    statement: str
    # Orders findings across methods: from 0.8 a headline, 0.5 to 0.8 worth a place on the
    # first screen, below 0.5 said only beside its evidence.
    importance: float = field(repr=False)
    evidence: Mapping[str, Any] = field(default_factory=dict, repr=False)
    _: KW_ONLY
    advice: str = field(default="", repr=False)  # names options, which a report's opening omits
    shown_in: Shown | None = field(default=None, repr=False)

    @property
    def text(self) -> str:
        return f"{self.statement} {self.advice}".rstrip()

    def __str__(self) -> str:
        return self.text


def from_notes(notes: Sequence[Note]) -> list[Finding]:
    """What was done to the data is a finding too, where it could change the conclusion."""
    found = []
    for weight, importance in ((Weight.FIRST, 2.0), (Weight.MATTERS, 0.6)):
        if said := [note for note in notes if note.weight == weight]:
            statement = " ".join(note.statement for note in said)
            advice = " ".join(note.advice for note in said if note.advice)
            found.append(Finding("data", statement, importance, advice=advice))
    return found


def ranked(findings: Sequence[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -finding.importance)


def opening(ranked: Sequence[Finding]) -> list[Finding]:
    """The five to eight findings to begin with. What was done to the data is always among them."""
    others = [each for each in ranked if each.topic != "data"]
    changes = len(ranked) - len(others)
    worthy = sum(each.importance >= 0.5 for each in others)
    chosen = {id(each) for each in others[: max(min(max(worthy + changes, 5), 8) - changes, 0)]}
    return [each for each in ranked if each.topic == "data" or id(each) in chosen]
