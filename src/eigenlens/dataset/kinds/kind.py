"""What a kind of table is shown, and what it answers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from eigenlens.arrays import Array, Indices, is_sparse, sample_rows
from eigenlens.dataset.columns import ColumnParts, assign_parts
from eigenlens.errors import InputError
from eigenlens.notes import Note
from eigenlens.options import Options
from eigenlens.table.table import Table

_SAMPLE_CELLS = 200_000
_SAMPLE_ROWS = 100, 500  # the fewest and the most


@dataclass(frozen=True)
class Claim:
    """That the table is of some kind, and what follows."""

    kind: str
    note: Note | None  # what was decided and the way back; or, on less evidence, the doubt
    options: Mapping[str, Any] = field(default_factory=dict)
    table: Table | None = None  # in another shape


@dataclass(frozen=True)
class Evidence:
    """A table and cheap facts about its measures, each worked out when a kind first asks."""

    table: Table
    options: Options
    kinds: frozenset[str] = frozenset()  # claimed so far

    @cached_property
    def parts(self) -> ColumnParts | None:
        """None if the table cannot be analysed as it stands."""
        try:
            return assign_parts(self.table, self.options)[0]
        except InputError:
            return None

    @property
    def measures(self) -> tuple[str, ...]:
        """Empty unless they alone would shape the result."""
        return self.parts.measures if self.parts and not self.parts.categories else ()

    @property
    def width(self) -> int:
        return len(self.measures)

    @property
    def sparse(self) -> bool:
        return is_sparse(self.table.values.data)

    @cached_property
    def _positions(self) -> Indices:
        positions = self.table.values.positions
        return np.array([positions.get(name, -1) for name in self.measures], dtype=int)

    @property
    def low(self) -> Array:
        return self.table.values.summary.low[self._positions]

    @property
    def high(self) -> Array:
        return self.table.values.summary.high[self._positions]

    @property
    def mean(self) -> Array:
        summary = self.table.values.summary
        return np.asarray(summary.total / np.maximum(summary.count, 1))[self._positions]

    @cached_property
    def sample(self) -> Any:
        """(a few hundred rows, measures), whatever the seed. Sparse if the table is."""
        most = int(np.clip(_SAMPLE_CELLS // max(self.width, 1), *_SAMPLE_ROWS))
        rows = np.setdiff1d(sample_rows(self.table.height, most, 0), self.table.set_aside)
        return self.table.values.at(rows).take(self.measures).astype(np.float64)

    @cached_property
    def filled(self) -> Array:
        """A dense sample, with the column's mean in each empty cell."""
        return np.where(np.isnan(self.sample), self.mean, self.sample)

    @cached_property
    def numbered(self) -> bool:
        """Whether the measures have one name but for a number, as x1, x2 and 850nm, 852nm do."""
        some = self.measures[:: max(self.width // 50, 1)]
        stems = ["".join(filter(str.isalpha, name)) for name in some]
        return len(set(stems)) == 1


Kind: TypeAlias = Callable[[Evidence], Claim | None]
