"""Everything that a report holds, as plain records."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from eigenlens.arrays import Array, Indices
from eigenlens.charts.chart import Chart
from eigenlens.charts.row_style import Gradient, Groups
from eigenlens.report.block import Stored


@dataclass(frozen=True)
class View:
    """One position of an exhibit's switch."""

    chart: Chart
    reading: str  # how to read any chart of this kind
    shows: str  # what this chart says of this table
    label: str = ""
    colouring: Groups | Gradient | None = None  # the view's own
    # Which positions of the page's colour switch it replaces.
    replaces: Literal["all", "none", "its namesake"] = "all"


@dataclass(frozen=True)
class Exhibit:
    name: str
    views: Sequence[View]
    switch: str = ""  # what the views differ in
    first: int = 0


@dataclass(frozen=True)
class Listing:
    """A table of text. Its first column names the rows."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: int = 1  # how many leading columns hold words, and are set to the left


@dataclass(frozen=True, eq=False)
class Claim:
    """A finding's sentence, and where the page shows it."""

    text: str
    section: str = ""  # an anchor
    exhibit: str = ""
    view: str = ""
    rows: Sequence[int] = ()  # to mark, as positions among the analysed rows
    columns: Sequence[str] = ()
    colouring: str | None = None


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    findings: Sequence[Claim] = ()
    blocks: Sequence[Exhibit | Listing] = ()  # an exhibit first; the findings follow it
    theory: str = ""
    failure: str = ""


@dataclass(frozen=True)
class Field:
    """A column as the user knows it."""

    name: str
    values: Stored  # numbers, or positions in levels with -1 for missing
    levels: Sequence[str] | None = None
    cells: Stored | None = None  # as the file spells them, where that differs
    found: bool = False  # made by the analysis, as clusters are
    rounded: bool = False
    limits: tuple[float, float] = (0, 1)  # of its colours
    moments: tuple[int, float, float] = (0, 0, 0)  # count, mean and standard deviation


@dataclass(frozen=True, eq=False)
class Feature:
    """A column as it was analysed. Those that the page lacks are summed as a remainder."""

    name: str
    field: int
    values: Stored  # prepared and filled
    scaling: tuple[float, float]  # what is subtracted, and what it is then divided by
    loadings: Array  # (components,)


@dataclass(frozen=True)
class Component:
    name: str
    scores: Stored
    extra: Stored  # the supplementary rows' scores


@dataclass(frozen=True)
class Texts:
    name: str
    values: Stored
    cut: int | None  # to so many characters


@dataclass(frozen=True)
class Image:
    shape: Sequence[int]  # height, width and perhaps channels
    fields: Sequence[int]  # of each pixel, or -1
    limits: tuple[float, float]  # black and white


@dataclass(frozen=True, eq=False)
class Rows:
    """The data behind the lasso and the search: analysed rows, then supplementary ones."""

    analysed: int
    total: int  # of analysed rows, which is more if the page holds a sample
    absent: str  # what to say when a search finds nothing
    numbers: Stored  # in the table, from 1
    positions: Stored  # among all the analysed rows
    label: Texts | None
    text: Texts | None
    image: Image | None
    fields: Sequence[Field]
    lacking: bool  # some analysed columns are not among the fields
    features: Sequence[Feature]
    components: Sequence[Component]
    neighbours: Stored | None  # (analysed, k)
    neighbours_note: str
    highlighted: Indices
    colourings: Sequence[dict[str, Any]]  # any field of numbers can be one too
    colouring: str | None
    levels: Sequence[dict[str, Any]]  # the clusters' colourings, from coarse to fine
    level: int  # the recommended one
    clustered: bool  # they are real, so maps name them whatever the colouring


@dataclass(frozen=True)
class Page:
    title: str
    standfirst: str
    findings: Sequence[Claim]
    sections: Sequence[Section]
    record: Sequence[tuple[str, str]]  # what was done, by heading
    notes: Sequence[str]
    command: str
    holds: tuple[str, Listing | None]
    rows: Rows

    @cached_property
    def claims(self) -> list[Claim]:
        return [*self.findings, *(claim for each in self.sections for claim in each.findings)]

    @cached_property
    def exhibits(self) -> dict[str, Exhibit]:
        blocks = (block for section in self.sections for block in section.blocks)
        return {each.name: each for each in blocks if isinstance(each, Exhibit)}

    def place_of(self, claim: Claim) -> str:
        """The id of the element with its evidence, if there is one."""
        return f"chart-{claim.exhibit}" if claim.exhibit in self.exhibits else claim.section
