"""The neighbour graph of a table's rows, which is searched for once and then shared."""

from dataclasses import replace
from functools import cached_property

from eigenlens.arrays import Array
from eigenlens.methods.neighbours.copies import Copies, distinct_rows, find_copies
from eigenlens.methods.neighbours.direct import search_directly
from eigenlens.methods.neighbours.record import Neighbours
from eigenlens.methods.neighbours.search import nearest_neighbours
from eigenlens.methods.neighbours.space import Space

# Enough for every reader but t-SNE, whose 90 would be the largest thing held. So maps search first.
KEPT_NEIGHBOURS = 15
_MOST_SEARCHED_TWICE = 30_000
_MOST_UNCOMPILED = 4_000  # points that NumPy searches in less time than Numba takes to load


class NeighbourGraph:
    """Identical rows are one point of the graph."""

    def __init__(self, rows: Array, metric: str = "euclidean", seed: int = 0) -> None:
        self.rows, self.metric, self.seed = rows, metric, seed
        self._kept: Neighbours | None = None

    @cached_property
    def copies(self) -> Copies:
        return find_copies(self.rows)

    @cached_property
    def points(self) -> Array:
        """The distinct rows."""
        return distinct_rows(self.rows, self.copies.distinct, self.metric)

    def nearest(self, k: int, *, exact: bool = False, core: int | None = None) -> Neighbours:
        """Each point's `k` nearest others, of which the first `core` matter most."""
        if self._kept and k <= self._kept.indices.shape[1] and not exact:
            return _first(self._kept, k)
        wanted = max(k, min(KEPT_NEIGHBOURS, self.points.shape[0] - 1))
        wanted = k if self.metric == "precomputed" else wanted  # a sparse matrix may list no more
        core = core and min(max(core, KEPT_NEIGHBOURS), wanted)
        found = nearest_neighbours(
            self.points, wanted, metric=self.metric, seed=self.seed, exact=exact, core=core
        )
        # A wider search errs on other rows, so clusters would depend on what was asked for first.
        if (
            wanted <= KEPT_NEIGHBOURS
            or not found.checked
            or len(self.points) > _MOST_SEARCHED_TWICE
        ):
            self._kept = self._kept or _first(found, KEPT_NEIGHBOURS)
        return _first(found, k)

    def nearest_once(self, k: int) -> Neighbours:
        """As `nearest`, for a caller that needs no compiled code otherwise."""
        if self._kept or self.metric == "precomputed" or len(self.points) > _MOST_UNCOMPILED:
            return self.nearest(k)
        return search_directly(self.points, None, k, Space.of(self.points, self.metric))


def _first(found: Neighbours, k: int) -> Neighbours:
    if found.indices.shape[1] <= k:
        return found
    return replace(found, indices=found.indices[:, :k].copy(), lengths=found.lengths[:, :k].copy())
