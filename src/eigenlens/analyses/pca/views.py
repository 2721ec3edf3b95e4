"""The views that a report adds to show what particular findings claim."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from eigenlens.analyses.pca.comparisons import Comparisons
from eigenlens.analyses.pca.evidence import PCAEvidence
from eigenlens.analyses.pca.plots import PCAPlots
from eigenlens.analyses.pca.prose import READINGS
from eigenlens.arrays import Indices, dense
from eigenlens.charts import scores
from eigenlens.charts.chart import Chart
from eigenlens.charts.columns import named_first
from eigenlens.charts.marks import Line
from eigenlens.charts.strips import strip, strips, thinned
from eigenlens.charts.text import number
from eigenlens.notes import counted, percent, quoted, readable
from eigenlens.report.page import View
from eigenlens.result.chapter import Source
from eigenlens.result.finding import Finding, Shown
from eigenlens.result.styles import Styles

PCASource = Source[PCAEvidence, PCAPlots]

_MOST_STRIPS = 15


def claims(findings: Sequence[Finding], exhibit: str) -> Iterator[tuple[Finding, Shown]]:
    for each in findings:
        if each.shown_in and each.shown_in.exhibit == exhibit:
            yield each, each.shown_in


def named_columns(source: PCASource, exhibit: str) -> list[str]:
    return [name for _, shown in claims(source.findings, exhibit) for name in shown.columns]


def component_views(source: PCASource) -> Iterator[View]:
    """The columns that a component's sentence names, and the rows at its ends."""
    found = source.evidence
    for finding, shown in claims(source.findings, "component"):
        chosen = np.array(finding.evidence["components"]) - 1
        at = int(chosen[0])
        chart = source.plots._loadings(chosen, shown.columns)
        if shown.rows:
            row_style = thinned(source.styles.row_style(), shown.rows)
            ends = strip(found.scores[:, at], f"Scores on PC{at + 1}", row_style, shown.rows)
            chart = replace(chart, panels=[*chart.panels, ends], across=1, row_style=row_style)
        chart = replace(chart, title=f"What makes {shown.view}")
        components = found.components
        squares, leading = components.loadings[at] ** 2, components.leading(at)
        share = percent(squares[leading].sum() / squares.sum())
        shows = f"{share} of {components.name(at)} comes from {counted(len(leading), 'column')}."
        yield View(chart, source.plots._reading, shows, shown.view)


def arch_views(source: PCASource) -> Iterator[View]:
    if arch := source.evidence.arch:
        chart = source.plots.scores().chart
        assert chart.panels[0]
        curve = Line(arch.curve[:, :2], label="The gradient")
        panel = replace(chart.panels[0], marks=[*chart.panels[0].marks, curve])
        shows = "The rows follow one bent line."
        yield View(replace(chart, panels=[panel]), READINGS["arch"], shows, "Arch")


def outlier_views(source: PCASource) -> Iterator[View]:
    """The columns with long tails, and the component that a few rows steer."""
    found, names = source.evidence, source.dataset.recipe.descriptions
    for finding, shown in claims(source.findings, "outliers"):
        if "median" in finding.evidence:
            values = dense(found.dataset.values[:, [names.index(x) for x in shown.columns]]).T
            row_style = thinned(source.styles.row_style(), np.nanargmax(values, axis=1).tolist())
            panels = [
                strip(x, name, row_style) for x, name in zip(values, shown.columns, strict=True)
            ]
            median = readable(finding.evidence["median"])
            shows = f"Half the rows have a {quoted(shown.columns[0])} of {median} or less."
            chart = Chart("Columns with long tails", panels, 1, row_style.note, row_style)
            yield View(chart, READINGS["tails"], shows, shown.view)
        elif "angle" in finding.evidence:
            row_style = thinned(source.styles.row_style(), shown.rows)
            along = found.scores[:, finding.evidence["component"] - 1]
            panels = [strip(along, f"Scores on {shown.view}", row_style, shown.rows[:5])]
            chart = Chart(f"The rows that steer {shown.view}", panels, 1, row_style.note, row_style)
            shows = f"{percent(finding.evidence['share'])} of its variance is theirs."
            yield View(chart, READINGS["steered"], shows, shown.view)


def comparison_views(
    found: Comparisons, findings: Sequence[Finding], exhibit: str, styles: Styles, rows: Indices
) -> Iterator[View]:
    """Groups, or a measure, on the components that a finding names. `found` is of these `rows`."""
    for_every_row = partial(styles.for_every_row, rows)
    for finding, shown in claims(findings, exhibit):
        if not (column := finding.evidence.get("column")):
            continue
        chosen = [each - 1 for each in finding.evidence["components"]]
        names = [f"{found.prefix}{at + 1}" for at in chosen]
        along = [for_every_row(found.scores[:, at]) for at in chosen]
        row_style = styles.row_style(column).within(rows)
        if column in found.measures:
            values = np.column_stack([*along, for_every_row(found.values_of(column))])
            chart = scores.pairs(
                f"{quoted(column)} against {names[0]}", values, [*names, column], row_style
            )
            shows = f"Their correlation is {number(found.correlations[column][chosen[0]])}."
            yield View(chart, READINGS["pairs"], shows, shown.view, row_style.colouring)
            continue
        (category, codes), places = found.dataset.groups[column], found.groups[column]
        named = [category.levels.index(level) for level in shown.columns]
        drawn = named_first(np.argsort(-places.sizes, kind="stable"), named, _MOST_STRIPS)
        drawn = drawn[np.argsort(-places.centres[drawn, chosen[0]], kind="stable")]
        lines = np.full(len(category.levels) + 1, -1)  # the last is for rows with no level
        lines[drawn] = np.arange(len(drawn))
        levels, row_style = [category.levels[each] for each in drawn], thinned(row_style)
        line_of_row = for_every_row(lines[codes], -1)
        panels = [
            strips(x, name, row_style, line_of_row, levels, places.centres[drawn, at])
            for x, name, at in zip(along, names, chosen, strict=True)
        ]
        some = f"{len(drawn)} of {len(category.levels):,} groups. " * (len(drawn) < len(lines) - 1)
        chart = Chart(
            f"The groups of {quoted(column)}", panels, 1, some + row_style.note, row_style
        )
        shows = f"{percent(places.eta2[chosen[0]])} of {names[0]}'s variance lies between them."
        yield View(chart, READINGS["strips"], shows, shown.view, row_style.colouring)
