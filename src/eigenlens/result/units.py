"""The finding, shared by every method, that a few unscaled columns decide the result."""

from typing import Any

import numpy as np

from eigenlens.arrays import Array
from eigenlens.charts.columns import share_bars, strongest
from eigenlens.dataset.dataset import Dataset
from eigenlens.errors import option
from eigenlens.notes import names_listed, percent, quoted
from eigenlens.report.page import Exhibit, View
from eigenlens.result.chapter import Blocks, Chapter, Source
from eigenlens.result.finding import Finding, Shown

_TOO_MUCH = ((1, 0.9), (2, 0.9), (3, 0.9), (1, 0.5))  # columns, and their share of the variance
_READING = "Unscaled, a column with larger numbers has more variance, and so counts for more."
_THEORY = (
    "Components and distances both come from squared differences between rows. A column in grams "
    "has a million times the variance of the same column in kilograms. Standardising gives every "
    "column a variance of 1, whatever its unit."
)


def unit_findings(dataset: Dataset, spreads: Array | None = None) -> list[Finding]:
    """A fit may know the `spreads` of the columns as analysed, which spares a pass over them."""
    if dataset.options.scale or not dataset.recipe.measures or dataset.are_scores:
        return []
    spreads = dataset.spreads / dataset.scaling[1] if spreads is None else spreads
    variances = (spreads / spreads.max()) ** 2  # the spreads' own squares could leave float64
    shares, names = variances / variances.sum(), dataset.recipe.descriptions
    largest = {names[at]: shares[at] for at in strongest(shares)}
    for count, too_much in _TOO_MUCH:
        columns = list(largest)[:count]
        held = sum(largest[name] for name in columns)
        if count < len(names) and held >= max(too_much, 1.6 * count / len(names)):
            text = (
                f"Unscaled, {names_listed(columns)} {'holds' if count == 1 else 'hold'} "
                f"{percent(held)} of the variance, so the other columns count for little."
            )
            advice = f"Unless all share one unit, use {option('scale', 'standard')}."
            evidence = {"columns": columns, "share": held, "shares": largest}
            shown = Shown("units", columns=columns)
            return [Finding("units", text, 1.1, evidence, advice=advice, shown_in=shown)]
    return []


def _blocks(source: Source[Any, Any]) -> Blocks:
    if not source.findings:
        return []
    largest, names = source.findings[0].evidence["shares"], source.dataset.recipe.descriptions
    shares, chosen = np.array(list(largest.values())), np.array(list(map(names.index, largest)))
    title = "Each column's share of the variance"
    chart = share_bars(title, "Share of the variance", shares, names, chosen, "with the most")
    shows = f"{quoted(names[chosen[0]])} alone holds {percent(shares[0])}."
    return [Exhibit("units", [View(chart, _READING, shows)])]


UNITS = Chapter("units", "Do a few columns decide?", ["units"], _blocks, _THEORY)
