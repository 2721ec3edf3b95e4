"""A sentence about the table, with the numbers that it rests on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from eigenlens.notes import Note, Weight

# The part of the report that holds a finding's evidence.
Topic = Literal[
    "data",
    "correlations",
    "collinearity",
    "variance",
    "components",
    "groups",
    "shape",
    "target",
    "outliers",
    "clusters",
    "map",
    "kernel",
]


@dataclass(frozen=True)
class Finding:
    topic: Topic
    text: str
    # Orders findings across methods: from 0.8 a headline, 0.5 to 0.8 worth a place on the
    # first screen, below 0.5 said only beside its evidence.
    importance: float
    evidence: Mapping[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return self.text


def from_notes(notes: Iterable[Note]) -> list[Finding]:
    """What was done to the data is a finding too, where it could change the conclusion."""
    importance = {Weight.FIRST: 2.0, Weight.MATTERS: 0.6}
    return [Finding("data", note.text, importance[note.weight]) for note in notes if note.weight]
