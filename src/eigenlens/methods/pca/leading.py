"""A few leading axes, quickly, for loops that refit a table as it changes a little."""

import numpy as np

from eigenlens.arrays import Array, random_stream

_EXACT_SIDE = 64
_SPARE_AXES = 8


def leading_axes(table: Array, count: int, previous: Array | None = None) -> tuple[Array, Array]:
    """Eigenvalues and axes (as rows) of tableᵀ table: at least `count`, if it has so many.

    They are exact for a small table. For a large one they are one step of subspace iteration on
    from the `previous` axes, so that they converge together with the caller's loop.
    """
    height, width = table.shape
    if width <= _EXACT_SIDE:
        spectrum, axes = np.linalg.eigh(table.T @ table)
        return spectrum[::-1], axes.T[::-1]
    if height <= _EXACT_SIDE:
        basis = np.linalg.eigh(table @ table.T)[1][:, -count:]
    else:
        start = np.empty((0, width)) if previous is None else previous
        extra = max(count + _SPARE_AXES - len(start), 0)
        fresh = random_stream(len(start), "leading axes").normal(size=(extra, width))
        basis = np.linalg.qr(table @ np.vstack([start, fresh]).T)[0]
        if extra:
            basis = np.linalg.qr(table @ (basis.T @ table).T)[0]
    axes, singular, _ = np.linalg.svd((basis.T @ table).T, full_matrices=False)
    return singular**2, axes.T
