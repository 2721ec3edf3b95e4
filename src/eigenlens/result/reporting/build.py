"""Assembles the report of any result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from eigenlens.notes import Note
from eigenlens.report.html import render_page
from eigenlens.report.packing import Packer
from eigenlens.report.page import Page, Section
from eigenlens.result.chapter import Chapter, Part, Source
from eigenlens.result.finding import Finding, from_notes, opening, ranked
from eigenlens.result.reporting import record
from eigenlens.result.reporting.rows import affordable_rows, page_rows
from eigenlens.result.styles import Styles


@dataclass(frozen=True)
class Contents:
    parts: Sequence[Part]
    row_count: int
    findings: Sequence[Finding]  # but for those that repeat the notes
    notes: Sequence[Note]
    failures: Mapping[str, str]  # by the name of the part that broke
    command: str


@dataclass(frozen=True)
class Report:
    html: str
    failures: Sequence[str]


def build_report(contents: Contents) -> Report:
    evidence = [part.evidence for part in contents.parts]
    dataset = evidence[0].dataset
    styles = Styles(evidence, contents.row_count, affordable_rows(dataset))
    rows = page_rows(styles)
    notes = record.shareable_notes(dataset, contents.notes)
    findings = ranked([*from_notes(notes), *contents.findings])
    first, packer = opening(findings), Packer(rows)
    # The opening leaves out advice, so a finding that has some is given whole in its section.
    said = {each.text for each in first if not each.advice}
    chapters = [(part, chapter) for part in contents.parts for chapter in part.chapters]
    sections: list[Section] = []
    homes: dict[str, Section] = {}
    for part, chapter in sorted(chapters, key=lambda pair: pair[1].closing):
        own = [each for each in findings if each.topic in chapter.topics]
        source = Source(part.evidence, part.plots(part.evidence, styles), styles, own)
        section = _section(chapter, source, [x.text for x in own if x.text not in said], packer)
        if section.blocks or section.failure:
            sections.append(section)
            homes |= dict.fromkeys(chapter.topics, section)
    sections += [
        Section(name, "A part that failed", failure=failure)
        for name, failure in contents.failures.items()
    ]
    leftovers = [x.text for x in contents.findings if x.topic not in homes and x.text not in said]
    page = Page(
        title=record.title(dataset),
        standfirst=record.standfirst(styles, contents.row_count),
        findings=[(each.statement, homes.get(each.topic)) for each in first],
        sections=sections,
        record=record.what_was_done(evidence, leftovers),
        notes=[note.text for note in notes],
        command=contents.command,
        holds=record.what_it_holds(dataset, rows),
        rows=rows,
    )
    return Report(render_page(page, packer), [each.failure for each in sections if each.failure])


def _section(
    chapter: Chapter, source: Source[Any, Any], findings: Sequence[str], packer: Packer
) -> Section:
    """One section's failure is shown in its place, and does not cost the reader the others."""
    try:
        blocks = chapter.blocks(source)
        section = Section(chapter.anchor, chapter.title, findings, blocks, chapter.theory)
        packer.add(section)
    except Exception as error:
        failure = f"The charts of “{chapter.title}” failed: {type(error).__name__}: {error}"
        return Section(chapter.anchor, chapter.title, findings, failure=failure)
    return section
