"""Symmetric tables, with a column for each row: distances, correlations or covariances."""

from dataclasses import dataclass, replace

import numpy as np

from eigenlens.arrays import Array
from eigenlens.dataset.kinds.kind import Claim, Evidence
from eigenlens.errors import InputError, option
from eigenlens.notes import Note, Weight, listed, percent
from eigenlens.table.table import Column, Table
from eigenlens.table.values import Joined, Values

_ROUNDING = 1e-3  # of the largest entry
_MOST_ROWS = 4_000  # for a full eigendecomposition


@dataclass(frozen=True)
class Coordinates:
    """Gower's formula, which places a row by its squared distances to the fitted rows."""

    columns: tuple[str, ...]
    center: Array  # (columns,)
    axes: Array  # (columns, coordinates)

    def added_to(self, table: Table, distances: Array | None = None) -> Table:
        distances = table.numbers(self.columns) if distances is None else distances
        names = [f"PCo{number}" for number in range(1, self.axes.shape[1] + 1)]
        values = Values(names, (self.center - distances**2) @ self.axes / 2)
        added = (Column(name, "measure", "numbers", "a coordinate", 0, 0.0, True) for name in names)
        unused = {"role": "unused", "kind": "results", "reason": "distances"}
        table = table.with_columns(dict.fromkeys(self.columns, unused), *added)
        return replace(table, values=Joined([table.values, values]))


def square(evidence: Evidence) -> Claim | None:
    table = evidence.table
    if not 3 <= table.height <= len(table.columns) <= table.height + 20 or evidence.options.columns:
        return None
    # Where one triangle is written, a column holds only its diagonal cell.
    diagonal = {c.name for c in table.columns if c.numeric and c.missing == table.height - 1}
    names = tuple(c.name for c in table.columns if c.role == "measure" or c.name in diagonal)
    names = names if len(names) == table.height else evidence.measures
    if len(names) != table.height or evidence.sparse or evidence.is_sample:
        return None
    given = table.numbers(names).astype(np.float64)
    matrix = np.where(np.isnan(given), given.T, given)  # often only one triangle is written
    slack = _ROUNDING * np.abs(matrix).max()
    if not np.abs(matrix - matrix.T).max() <= slack:
        return None
    if np.abs(matrix.diagonal()).max() > slack:
        _refuse_covariances(matrix, names, table.name)
    elif matrix.min() >= -slack and _is_metric(matrix):
        return _distances(matrix, names, evidence)
    return None


def _is_metric(matrix: Array) -> bool:
    """Links and flows also have an empty diagonal, but often break the triangle inequality."""
    step = max(len(matrix) // 40, 1)
    roots = np.sqrt(np.abs(matrix[::step, ::step]))  # so that squared distances pass too
    detours = roots[:, :, None] + roots[None]
    return bool(np.mean(roots[:, None] > 1.01 * detours + 1e-3 * roots.max()) < 0.005)


def _distances(matrix: Array, names: tuple[str, ...], evidence: Evidence) -> Claim:
    way = f"t-SNE takes the distances as they are with {option('metric', 'precomputed')}."
    if len(matrix) > _MOST_ROWS:
        text = "The table holds the distances between its rows, which were analysed as measures."
        return Claim("perhaps distances", Note(text, Weight.FIRST, advice=way))
    squares = matrix**2
    center = squares.mean(axis=0)
    values, vectors = np.linalg.eigh((center + center[:, None] - squares - center.mean()) / 2)
    kept = np.flatnonzero(values > 1e-6 * values[-1])[::-1]
    coordinates = Coordinates(names, center, vectors[:, kept] / np.sqrt(values[kept]))
    text = (
        "The table holds the distances between its rows, so the rows were given coordinates that "
        "keep those distances (principal coordinates, PCo1 and on)."
    )
    if (lost := 1 - values[kept].sum() / np.abs(values).sum()) >= 0.05:
        text += f" No flat space can keep {percent(lost)} of them."
    table, note = coordinates.added_to(evidence.table, matrix), Note(text, Weight.FIRST, advice=way)
    excluded = np.flatnonzero(np.isin(names, list(evidence.excluded)))  # and so are their rows
    table = replace(table, set_aside=np.union1d(table.set_aside, excluded))
    scale = {"scale": False} if evidence.options.scale == "auto" else {}
    chosen = {"columns": tuple(table.values.names[-len(kept) :]), **scale}
    return Claim("distances", note, chosen, table, {"coordinates": coordinates})


def _refuse_covariances(matrix: Array, columns: tuple[str, ...], source: str) -> None:
    spreads = np.sqrt(matrix.diagonal())
    correlations = matrix / np.outer(spreads, spreads)
    if len(matrix) > _MOST_ROWS or not np.abs(correlations).max() <= 1 + _ROUNDING:
        return
    values, vectors = (each[..., ::-1] for each in np.linalg.eigh(correlations))
    if values[-1] < -0.05:
        return
    components = []
    for value, axis in zip(values[: np.clip(np.sum(values > 1), 2, 5)], vectors.T, strict=False):
        order = np.argsort(-np.abs(axis), kind="stable")
        names = [columns[at] for at in order if axis[at] ** 2 >= 0.9 / len(axis)]
        components.append(f"{value:.3f} ({percent(value / len(axis))}; mainly {listed(names, 3)})")
    what = "correlation" if np.allclose(spreads, 1, atol=0.01) else "covariance"
    raise InputError(
        f"{source} is a {what} matrix. The leading eigenvalues of its correlations "
        f"are {listed(components)}. Scores, clusters and the checks against chance need the "
        f"observations that it came from. {option('plain', True)} takes its rows as observations."
    )
