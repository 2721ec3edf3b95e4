"""The seven marks that every chart is made of. Sizes are in CSS pixels, 96 to the inch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from eigenlens.arrays import Array, Indices
from eigenlens.charts.palette import BLUE, INK


@dataclass(frozen=True, eq=False)
class Points:
    """Dots. Those that stand for rows take the chart's colouring, and can be selected."""

    at: Array  # (n, 2 or 3)
    rows: Indices | None = None
    small: bool = False
    colour: str = INK
    label: str = ""
    supplementary: bool = False  # one for each supplementary row, in order


@dataclass(frozen=True, eq=False)
class Line:
    at: Array  # (n, 2 or 3); a row of NaN lifts the pen
    colour: str = INK
    width: float = 1.5
    dashed: bool = False
    dots: bool = False
    label: str = ""
    of_group: bool = False  # it describes one colour's rows, and goes when the colouring changes


@dataclass(frozen=True, eq=False)
class Area:
    at: Array  # (n, 2 or 3), the corners of a polygon
    colour: str = BLUE
    opacity: float = 0.15
    label: str = ""
    of_group: bool = False


@dataclass(frozen=True, eq=False)
class Bars:
    places: Array
    ends: Array
    starts: Array | None = None
    colour: str = BLUE
    horizontal: bool = False
    thickness: float = 0.68
    label: str = ""


@dataclass(frozen=True, eq=False)
class Cells:
    """A heatmap on the diverging ramp, from -reach to reach."""

    values: Array  # (places on y, places on x)
    reach: float
    label: str


@dataclass(frozen=True, eq=False)
class Arrows:
    at: Array  # (n, 2), the tips of arrows from the origin
    colour: str = INK


@dataclass(frozen=True, eq=False)
class Labels:
    """Text beside places, the most important first. One that finds no room is left out."""

    at: Array  # (n, 2)
    texts: Sequence[str]
    colour: str = INK
    bold: bool = False
    toward: tuple[float, float] | None = None  # the side to prefer; else away from the origin
    centred: bool = False  # may cover its place, as the name of a group does
    optional: bool = False  # left out of a chart that is crowded already
    of_group: bool = False


Mark: TypeAlias = Points | Line | Area | Bars | Cells | Arrows | Labels
