"""The sections that an analysis offers to a report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar

from eigenlens.dataset.dataset import Dataset
from eigenlens.report.page import Exhibit, Listing
from eigenlens.result.evidence import Evidence
from eigenlens.result.finding import Finding
from eigenlens.result.plots import Plots
from eigenlens.result.styles import Styles

Blocks: TypeAlias = list[Exhibit | Listing]
Found = TypeVar("Found", bound=Evidence)
Charts = TypeVar("Charts", bound=Plots[Any])


@dataclass(frozen=True)
class Source(Generic[Found, Charts]):
    """What one section is written from."""

    evidence: Found
    plots: Charts
    styles: Styles
    findings: Sequence[Finding]  # of the section's topics

    @property
    def dataset(self) -> Dataset:
        return self.evidence.dataset


@dataclass(frozen=True)
class Chapter:
    """A section that a report may have. It is left out if it has no blocks to show."""

    anchor: str
    title: str
    topics: Sequence[str]  # of the findings whose evidence is here
    blocks: Callable[[Source[Any, Any]], Blocks]
    theory: str  # which the page folds away
    closing: bool = False  # stands after the main chapters of every analysis


@dataclass(frozen=True)
class Part:
    """One analysis within a result, as charts and reports see it."""

    evidence: Evidence
    plots: type[Plots[Any]]
    chapters: Sequence[Chapter]
