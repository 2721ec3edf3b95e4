"""A sentence about the table, with the numbers that it rests on."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from eigenlens.notes import Note, Weight

_LONGEST = 240  # characters of notes in one finding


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
    """What was done to the data is a finding too, where it could change the conclusion.

    Short notes share a finding. Of the less weighty ones, only the first such finding opens.
    """
    found = [Finding("data", x.statement, 0.3, advice=x.advice) for x in notes if x.routine]
    for weight, first, later in ((Weight.FIRST, 2.0, 2.0), (Weight.MATTERS, 0.6, 0.3)):
        batches: list[list[Note]] = []
        for note in (each for each in notes if each.weight == weight and not each.routine):
            if not batches or sum(len(x.statement) for x in (*batches[-1], note)) > _LONGEST:
                batches.append([])
            batches[-1].append(note)
        for rank, said in enumerate(batches):
            statement = " ".join(note.statement for note in said)
            advice = " ".join(note.advice for note in said if note.advice)
            found.append(Finding("data", statement, later if rank else first, advice=advice))
    return found


def ranked(findings: Sequence[Finding]) -> list[Finding]:
    """The most important first, and no sentence twice."""
    unique: dict[str, Finding] = {}
    for finding in sorted(findings, key=lambda finding: -finding.importance):
        unique.setdefault(finding.text, finding)
    return list(unique.values())


def opening(ranked: Sequence[Finding]) -> list[Finding]:
    """The five to eight findings to begin with. What was done to the data is among them."""
    changes = [each for each in ranked if each.topic == "data" and each.importance >= 0.5]
    others = [each for each in ranked if each.topic != "data"]
    worthy = sum(each.importance >= 0.5 for each in others)
    room = max(min(max(worthy + len(changes), 5), 8) - len(changes), 3)
    chosen = {id(each) for each in (*changes, *others[:room])}
    return [each for each in ranked if id(each) in chosen]
