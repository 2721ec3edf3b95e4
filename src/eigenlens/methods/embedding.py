"""What every map of the neighbour graph has, whichever method drew it."""

from dataclasses import dataclass

from eigenlens.arrays import Array, Indices
from eigenlens.errors import InputError
from eigenlens.methods.neighbours import Neighbours
from eigenlens.methods.neighbours.graph import NeighbourGraph
from eigenlens.notes import Note, percent

KEPT_NEIGHBOURS = 10
_MOST_POINTS = 16_000_000  # an edge's word has 24 bits to number them


@dataclass(frozen=True)
class Embedding:
    coordinates: Array  # (rows, dimensions)
    notes: tuple[Note, ...]
    metric: str
    seed: int
    distinct: Indices  # the first position of each distinct row
    inverse: Indices  # for each row, which of those it is
    neighbours: Indices  # (distinct rows, at most 10), among the distinct rows, nearest first

    def attraction(self, lengths: Array) -> tuple[Array, float]:
        """How much neighbours at these distances pull a new row, and the squared reach of that."""
        raise NotImplementedError


def point_count(graph: NeighbourGraph) -> int:
    """The number of distinct rows, if a map can be drawn of that many."""
    count = len(graph.copies.distinct)
    if count < 2:
        raise InputError("Every row is the same, so there is nothing to map.")
    if count > _MOST_POINTS:
        raise InputError(f"A map takes at most {_MOST_POINTS:,} distinct rows. Map a sample.")
    return count


def graph_notes(graph: NeighbourGraph, neighbours: Neighbours) -> list[Note]:
    rows, distinct = len(graph.copies.inverse), len(graph.copies.distinct)
    notes = []
    if distinct < rows:
        notes.append(
            Note(
                f"Identical rows share one place on the map, so {rows:,} rows show as "
                f"{distinct:,} points.",
            )
        )
    if neighbours.checked:
        notes.append(
            Note(
                f"The search for neighbours was approximate. For a sample of {neighbours.checked} "
                f"rows it found {percent(neighbours.recall)} of those that an exact search finds."
            )
        )
    return notes
