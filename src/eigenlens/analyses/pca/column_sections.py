"""The sections that rest on the columns as they were measured."""

import numpy as np

from eigenlens.analyses.pca.evidence import PCAEvidence
from eigenlens.analyses.pca.prose import READINGS
from eigenlens.analyses.pca.views import PCASource, named_columns
from eigenlens.charts.columns import strongest
from eigenlens.charts.text import number
from eigenlens.checks.collinearity import HIGH_VIF
from eigenlens.notes import counted, names_listed, quoted
from eigenlens.report.page import Exhibit, Listing, View
from eigenlens.result.chapter import Blocks

_MOST_LINES = 10


def columns(source: PCASource) -> Blocks:
    found, plots = source.evidence, source.plots
    if len(source.dataset.recipe.measures) < 2:
        return []
    pairs = _closest_pairs(found)
    first, second, correlation = pairs[0]
    shows = f"The closest pair is {quoted(first)} and {quoted(second)}, at {correlation}."
    heatmap = plots._heatmap(named_columns(source, "columns"))
    views = [View(heatmap, READINGS["correlations"], shows, "Correlations")]
    matrix = plots.scatter_matrix().chart
    shows = f"These {matrix.across + 1} columns are the closest to the leading components."
    views.append(View(matrix, READINGS["pairs"], shows, "Scatter"))
    blocks: Blocks = [Exhibit("columns", views, "Show")]
    if check := found.collinearity_if_any:
        high = int((check.vif > HIGH_VIF).sum())
        shows = f"{counted(high, 'column') if high else 'No column'} {'are' if high > 1 else 'is'}"
        chart = plots._vif(named_columns(source, "vif"))
        view = View(chart, READINGS["vif"], f"{shows} above {HIGH_VIF}.", "Overlap")
        if high:
            blocks.append(Exhibit("vif", [view]))
        else:
            views.append(view)
    headings = ["Column", "With", "Correlation"]
    blocks.append(Listing("Table of the closest pairs", headings, pairs, words=2))
    names = source.dataset.recipe.descriptions
    if not source.dataset.recipe.categories and (groups := found.column_groups.groups):
        lines = [
            [names_listed([names[at] for at in each.columns], _MOST_LINES), number(each.strength)]
            for each in groups[:_MOST_LINES]
        ]
        headings = ["Columns", "Mean correlation, without its sign"]
        blocks.append(Listing("Table of the columns that move together", headings, lines))
    return blocks


def _closest_pairs(found: PCAEvidence) -> list[list[str]]:
    check, recipe = found.column_correlations, found.dataset.recipe
    firsts, seconds = np.triu_indices(len(check.columns), 1)
    sources = recipe.sources[check.columns]
    apart = sources[firsts] != sources[seconds]  # one category's levels say nothing of each other
    firsts, seconds, names = firsts[apart], seconds[apart], recipe.descriptions
    values = check.matrix[firsts, seconds]
    return [
        [names[check.columns[firsts[at]]], names[check.columns[seconds[at]]], number(values[at])]
        for at in strongest(values, _MOST_LINES)
    ]


def geometry(source: PCASource) -> Blocks:
    measures = len(source.dataset.recipe.measures)
    if measures < 2:
        return []
    flat = source.plots.geometry().chart
    views = [View(flat, READINGS["geometry"], flat.gist, "Two")]
    if measures > 2:
        shows = "With three columns, the first two components are the plane that fits best."
        views.append(View(source.plots.cloud().chart, READINGS["cloud"], shows, "Three"))
    return [Exhibit("geometry", views, "Columns")]
