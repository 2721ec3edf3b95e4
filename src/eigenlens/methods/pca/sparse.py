"""Products with a centred sparse matrix, which is never formed because it would be dense."""

import functools
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from eigenlens.arrays import Array
from eigenlens.parallel import chunks, map_threads

SPREADS_FROM_ZERO = 4  # leaving such a mean in the data costs four of a float's 53 bits
_LEAST_TASK_CELLS = 1 << 20
_MOST_TASKS = 16


@dataclass(frozen=True)
class Centred:
    """The matrix `cells - outer(down, across)`."""

    cells: Any  # CSR, (n, p)
    down: Array  # (n,)
    across: Array  # (p,)

    @classmethod
    def of(cls, rows: Any, center: Array, spread: Array) -> Self:
        """`rows - center`, where `spread` is the columns' standard deviation."""
        from scipy.sparse import csr_array

        cells, ones = csr_array(rows, dtype=np.float64), np.ones(rows.shape[0])
        # A column far from zero would lose digits, but is nearly full: centre it in its cells.
        far = np.where(np.abs(center) > SPREADS_FROM_ZERO * spread, center, 0)
        if far.any():
            cells = cells - csr_array(ones[:, None]) @ csr_array(far[None])
        return cls(cells, ones, center - far)

    def transposed(self) -> "Centred":
        return Centred(self.cells.T.tocsr(), self.across, self.down)

    @functools.cached_property
    def _tasks(self) -> list[slice]:
        count, width = self.cells.shape
        wanted = min(self.cells.nnz // max(_LEAST_TASK_CELLS, 100 * width), _MOST_TASKS)
        return chunks(count, max(-(-count // max(wanted - wanted % 2, 1)), 1))

    def times(self, vectors: Array) -> Array:
        vectors = np.ascontiguousarray(vectors)
        result = np.outer(self.down, -self.across @ vectors)

        def add(rows: slice) -> None:
            result[rows] += self.cells[rows] @ vectors

        map_threads(add, self._tasks)
        return result

    def gram_times(self, vectors: Array, weights: Array) -> Array:
        """Zᵀ diag(weights) Z @ vectors, reading each stored cell once for eight vectors."""
        from eigenlens.methods.pca.sparse_kernel import LANES

        panels = [vectors[:, at] for at in chunks(vectors.shape[1], LANES)]
        return np.hstack([self._panel_product(panel, weights) for panel in panels])

    def _panel_product(self, panel: Array, weights: Array) -> Array:
        from eigenlens.methods.compiled.lanes import aligned
        from eigenlens.methods.pca.sparse_kernel import LANES, add_gram_product

        size, used = panel.shape
        vectors = aligned((size + 1, LANES), np.float64)
        # Z @ panel = [cells, down] @ [panel; -across @ panel]
        vectors[:-1, :used], vectors[-1, :used] = panel, -self.across @ panel
        cells = self.cells
        # Unsigned positions spare the kernel its checks for negative ones.
        starts, places = (at.view(f"u{at.itemsize}") for at in (cells.indptr, cells.indices))

        def product(rows: slice) -> Array:
            result = aligned(vectors.shape, np.float64)
            own = starts[rows.start : rows.stop + 1]
            down, own_weights = self.down[rows], weights[rows]
            add_gram_product(own, places, cells.data, down, own_weights, vectors, result)
            return result

        total = functools.reduce(np.ndarray.__iadd__, map_threads(product, self._tasks))
        return (total[:-1] - np.outer(self.across, total[-1]))[:, :used]
