"""Assembles the report of any result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from eigenlens.analyses.analysis import Analysis
from eigenlens.analyses.maps import sections as maps
from eigenlens.analyses.pca import column_sections as table
from eigenlens.analyses.pca import sections as pca
from eigenlens.report.html import render_page
from eigenlens.report.packing import Packer
from eigenlens.report.page import Page, Section
from eigenlens.result.base import Result
from eigenlens.results.plots.parts import ResultParts
from eigenlens.results.report import record, theory
from eigenlens.results.report.rows import affordable_rows, page_rows
from eigenlens.results.report.source import Blocks, Source


@dataclass(frozen=True)
class Report:
    html: str
    failures: Sequence[str]


@dataclass(frozen=True)
class Chapter:
    """A section that a report may have. It is left out if it has no evidence to show."""

    title: str
    topics: Sequence[str]  # of the findings whose evidence is here
    blocks: Callable[[Source], Blocks]


CHAPTERS = {
    "variance": Chapter("How many patterns are real?", ["variance", "shape"], pca.variance),
    "components": Chapter("What do the components mean?", ["components"], pca.components),
    "groups": Chapter("How do the groups differ?", ["groups"], pca.groups),
    "target": Chapter("Do they predict the target?", ["target"], pca.target),
    "clusters": Chapter("Are there clusters?", ["clusters"], maps.clusters),
    "map": Chapter("Which rows are alike?", ["map"], maps.tsne),
    "kernel": Chapter("Is the cloud curved?", ["kernel"], maps.kernel),
    "outliers": Chapter("Which rows stand out?", ["outliers"], pca.outliers),
    "columns": Chapter(
        "Which columns go together?", ["correlations", "collinearity"], table.columns
    ),
    "geometry": Chapter("What does PCA do?", [], table.geometry),
}


def build_report(result: Result) -> Report:
    source = Source(ResultParts.of(result), affordable_rows(result.dataset))
    rows = page_rows(source)
    packer, opening = Packer(rows), result.opening
    sections: list[Section] = []
    homes: dict[str, Section] = {}
    leftovers: list[str] = []
    for anchor, chapter in CHAPTERS.items():
        section = _section(anchor, chapter, source, packer)
        if section.blocks or section.failure:
            sections.append(section)
            homes |= dict.fromkeys(chapter.topics, section)
        else:
            leftovers += section.findings
    notes = result.notes
    page = Page(
        title=record.title(source),
        standfirst=record.standfirst(source),
        findings=[(record.nameless(each.text, notes), homes.get(each.topic)) for each in opening],
        sections=sections,
        record=record.what_was_done(source, leftovers),
        notes=[record.nameless(note.text, notes) for note in notes],
        command=result.command,
        holds=record.what_it_holds(source, rows),
        rows=rows,
    )
    return Report(render_page(page, packer), [each.failure for each in sections if each.failure])


def _section(anchor: str, chapter: Chapter, source: Source, packer: Packer) -> Section:
    """One section's failure is shown in its place, and does not cost the reader the others."""
    result = source.parts.whole
    said = {each.text for each in result.opening}
    findings = [each.text for each in source.findings(*chapter.topics) if each.text not in said]
    if isinstance(result, Analysis) and anchor in result.failures:
        return Section(anchor, chapter.title, failure=result.failures[anchor])
    try:
        blocks = chapter.blocks(source)
        section = Section(anchor, chapter.title, findings, blocks, theory.THEORY[anchor])
        packer.add(section)
    except Exception as error:
        failure = f"The charts of “{chapter.title}” failed: {type(error).__name__}: {error}"
        return Section(anchor, chapter.title, findings, failure=failure)
    return section
