"""A sentence about the table, with the numbers that it rests on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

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
