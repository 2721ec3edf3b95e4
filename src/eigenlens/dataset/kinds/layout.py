"""How the fitted table was reshaped, so that a model can reshape a new one in the same way."""

from dataclasses import dataclass

from eigenlens.dataset.kinds.kind import rebuilt
from eigenlens.dataset.kinds.long import spread
from eigenlens.dataset.kinds.square import Coordinates
from eigenlens.dataset.kinds.survey import Answers, ranked
from eigenlens.options import Reading
from eigenlens.table.cells import fold
from eigenlens.table.table import Table
from eigenlens.table.transpose import transposed


@dataclass(frozen=True)
class Layout:
    turned: bool = False
    pivot: tuple[str, ...] = ()  # the columns of names and of values
    coordinates: Coordinates | None = None
    answers: tuple[Answers, ...] = ()

    def repeated(self, table: Table, needed: str, reading: Reading) -> Table:
        """A table that already has the column `needed` is in the right shape."""
        if self.turned or self.pivot or self.coordinates:
            names = {fold(each.name) for each in table.columns}
            if fold(needed) in names:
                pass
            elif self.coordinates:
                table = self.coordinates.added_to(table)
            elif self.pivot:
                table = spread(table, self.pivot[0], self.pivot[-1], reading)
            elif table.cells.height > 1 and not table.cells.partial:
                table = rebuilt(transposed(table.cells), table, reading)
        return ranked(table, self.answers) if self.answers else table
