"""Chooses the search that suits the data."""

from eigenlens.arrays import Array
from eigenlens.errors import InputError
from eigenlens.limits import check_memory
from eigenlens.methods.neighbours.direct import read_distances, search_directly
from eigenlens.methods.neighbours.record import Neighbours
from eigenlens.methods.neighbours.space import Space, check_metric

# Up to this many rows, plain NumPy finishes a map in a twentieth of the time that Numba takes to
# load. Beyond it, the compiled loops are several times as fast once they are loaded.
FEW_ROWS = 199
_BYTES_PER_NEIGHBOUR = 16  # its number and distance, and as much again for the graph made of them


def nearest_neighbours(
    data: Array,
    k: int,
    *,
    metric: str = "euclidean",
    seed: int = 0,
    queries: Array | None = None,
    exact: bool = False,
    core: int | None = None,
) -> Neighbours:
    """The `k` rows of `data` nearest to each query, or else to each of its own rows.

    A row is not its own neighbour, and no query's answer depends on the other queries. A search
    along links makes sure only of the first `core`, and the rest are the nearest that it met.
    """
    check_metric(metric)
    rows = data.shape[0]
    if not 0 < k <= rows - (queries is None):
        raise InputError(f"{rows:,} rows cannot give each {k:,} neighbours.")
    given = data if queries is None else queries
    width = rows if metric == "precomputed" else data.shape[1]
    if given.shape[1] != width:
        raise InputError(f"The rows have {given.shape[1]:,} columns where {width:,} are needed.")
    check_memory(
        _BYTES_PER_NEIGHBOUR * k * given.shape[0],
        f"{k:,} neighbours for each of {given.shape[0]:,} rows",
        "Lower the perplexity or the number of neighbours, or use a sample of the rows.",
    )
    if metric == "precomputed":
        return read_distances(given, k, skip_self=queries is None)
    space = Space.of(data, metric)
    if len(data) <= FEW_ROWS:
        return search_directly(data, queries, k, space)
    from eigenlens.methods.neighbours.probing import search_cells

    return search_cells(data, queries, k, space, seed, exact, core or k)
