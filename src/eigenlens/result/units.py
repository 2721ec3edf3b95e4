"""The finding, shared by every method, that a few unscaled columns decide the result."""

from collections.abc import Iterator, Sequence

import numpy as np

from eigenlens.arrays import Array
from eigenlens.dataset.dataset import Dataset
from eigenlens.errors import option
from eigenlens.notes import percent
from eigenlens.result.finding import Finding, Shown, names_listed


def unit_findings(dataset: Dataset, variances: Array | None = None) -> list[Finding]:
    """A fit may know the columns' `variances` already."""
    if dataset.options.scale or not dataset.recipe.measures or dataset.are_scores:
        return []
    variances = dataset.column_variances if variances is None else variances
    return list(dominated(variances, dataset.recipe.descriptions))


def dominated(variances: Array, names: Sequence[str]) -> Iterator[Finding]:
    """For unscaled columns: do the units of a few decide the result?"""
    order = np.argsort(-variances, kind="stable")
    held = np.cumsum(variances[order]) / variances.sum()
    for count, enough in ((1, 0.9), (2, 0.9), (3, 0.9), (1, 0.5)):
        lopsided = count < len(names) and held[count - 1] >= max(enough, 1.6 * count / len(names))
        if lopsided:
            columns = [names[column] for column in order[:count]]
            text = (
                f"Unscaled, {names_listed(columns)} {'holds' if count == 1 else 'hold'} "
                f"{percent(held[count - 1])} of the variance, so the other columns count for "
                "little."
            )
            advice = f"Unless all share one unit, use {option('scale', 'standard')}."
            evidence = {"columns": columns, "share": held[count - 1]}
            shown = Shown("loadings", "Contributions", columns=columns)
            yield Finding("variance", text, 1.1, evidence, advice=advice, shown_in=shown)
            return
