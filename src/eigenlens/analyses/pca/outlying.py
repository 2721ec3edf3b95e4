"""The rows beyond a PCA's limits, named and explained."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from eigenlens.arrays import Indices
from eigenlens.checks.outliers import Outliers
from eigenlens.dataset.dataset import Dataset
from eigenlens.methods.sampling import Standardised
from eigenlens.notes import quoted


@dataclass(frozen=True)
class Outlying:
    """`found.flagged` gives positions in `rows`, `numbers` and `names`, worst first."""

    count: int  # beyond a limit; of a table that is read in batches, only the worst are held
    judged: int
    found: Outliers
    rows: Standardised
    numbers: Indices
    names: Callable[[Indices], list[str]]
    columns: Sequence[str]
    negated: Sequence[str]

    def worst(self, most: int | None = None) -> list[tuple[str, list[str], float, float]]:
        """Each row's name, the cells to blame, its T² and its Q."""
        found, flagged = self.found, self.found.flagged[:most]
        return [
            (name, self.blame(row), float(found.t2[row]), float(found.q[row]))
            for row, name in zip(flagged, self.names(flagged), strict=True)
        ]

    def blame(self, row: int) -> list[str]:
        """['high weight', 'low height'], as the table itself has them."""
        blame = self.found.blame(self.rows, row)
        names = [self.columns[column] for column in blame.columns]
        return [
            f"{'high' if high != (name in self.negated) else 'low'} {quoted(name)}"
            for name, high in zip(names, blame.high, strict=True)
        ]


def outlying_rows(dataset: Dataset, observed: Standardised, found: Outliers) -> Outlying:
    """`found` is of the dataset's rows. If those are a sample, a pass judges all the others too."""
    own = Outlying(
        count=len(found.flagged),
        judged=len(dataset.rows),
        found=found,
        rows=observed,
        numbers=dataset.numbers,
        names=dataset.names,
        columns=dataset.columns,
        negated=dataset.recipe.negated,
    )
    if not dataset.passes or dataset.every_row_counts.fitted <= own.judged:
        return own
    from eigenlens.batches.extremes import find_extremes

    limits = replace(found.limits, t2=found.t2_limit, q=found.q_limit)
    preprocessor = replace(dataset.preprocessor, center=observed.center, scale=observed.scale)
    extremes = find_extremes(dataset.passes, preprocessor, limits, dataset.variables.label)
    rows = replace(observed, values=extremes.values)
    return replace(
        own,
        count=extremes.count,
        judged=dataset.every_row_counts.fitted,
        found=limits.judge(rows),
        rows=rows,
        numbers=extremes.rows + 1,
        names=extremes.names,
    )
