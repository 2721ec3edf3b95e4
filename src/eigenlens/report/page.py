"""Everything that a report holds, as plain records."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from eigenlens.arrays import Array, Indices
from eigenlens.charts.chart import Chart
from eigenlens.charts.looks import Gradient, Groups, Looks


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


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    findings: Sequence[str] = ()
    blocks: Sequence[Exhibit | Listing] = ()  # an exhibit first; the findings follow it
    theory: str = ""
    failure: str = ""


@dataclass(frozen=True, eq=False)
class Field:
    """A column as the user knows it, for the rows that the page holds."""

    name: str
    values: Array | Indices  # numbers, or positions in levels with -1 for missing
    levels: Sequence[str] | None = None
    found: bool = False  # made by the analysis, as clusters are


@dataclass(frozen=True, eq=False)
class Component:
    """What explains a row's scores. Columns that the page lacks are summed as a remainder."""

    name: str
    scores: Array  # (rows,)
    loadings: Array  # (features,)


@dataclass(frozen=True, eq=False)
class Rows:
    """The data behind the lasso and the search, for `looks.shown`."""

    looks: Looks
    numbers: Indices  # each row's number in the table, from 1
    label: str | None  # the column that names the rows
    fields: Sequence[Field]
    features: Sequence[tuple[str, str]]  # each prepared column's name, and its field's
    standardised: Array  # (rows, features)
    components: Sequence[Component]
    space: Array | None  # where to seek neighbours, if `standardised` lacks columns
    neighbours_note: str
    colourings: Sequence[Groups | Gradient]
    shapings: Sequence[Groups]


@dataclass(frozen=True)
class Page:
    title: str
    standfirst: str
    findings: Sequence[tuple[str, Section | None]]  # each with the section that has its evidence
    sections: Sequence[Section]
    record: Sequence[tuple[str, str]]  # what was done, by heading
    notes: Sequence[str]
    command: str
    holds: tuple[str, Listing | None]
    rows: Rows
