"""Assembles the report of any result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from eigenlens.charts.text import short_names
from eigenlens.notes import Note
from eigenlens.report.html import Parts, document, page_parts
from eigenlens.report.packing import Packer
from eigenlens.report.page import Claim, Page, Section
from eigenlens.result.chapter import Chapter, Part, Source
from eigenlens.result.finding import Finding, from_notes, opening, ranked
from eigenlens.result.reporting import record
from eigenlens.result.reporting.rows import page_rows
from eigenlens.result.styles import Styles
from eigenlens.result.units import UNITS


@dataclass(frozen=True)
class Contents:
    parts: Sequence[Part]
    row_count: int
    findings: Sequence[Finding]  # but for those that repeat the notes
    notes: Sequence[Note]
    failures: Mapping[str, str]  # by the name of the part that broke
    command: str


@dataclass(frozen=True)
class Capacity:
    rows: int
    size: int  # bytes of compressed data, to which base 64 adds a third


FILE = Capacity(1_000_000, 28_800_000)
NOTEBOOK = Capacity(20_000, 1_500_000)  # which saves every result that it shows


@dataclass(frozen=True)
class Report:
    parts: Parts
    failures: Sequence[str]

    @property
    def html(self) -> str:
        return document(self.parts)


def build_report(contents: Contents, capacity: Capacity = FILE) -> Report:
    evidence = [part.evidence for part in contents.parts]
    dataset = evidence[0].dataset
    styles = Styles(evidence, contents.row_count, capacity.rows, interactive=True)
    notes = record.shareable_notes(dataset, contents.notes)
    findings = ranked([*from_notes(notes), *contents.findings])
    first, packer = opening(findings), Packer(styles.row_style().shown)
    # The opening leaves out advice, so a finding that has some is given whole in its section.
    said = {each.text for each in first if not each.advice}
    sections: list[Section] = []
    homes: dict[str, str] = {}
    for part, chapter in chapters_of(contents.parts):
        own = [each for each in findings if each.topic in chapter.topics]
        source = Source(part.evidence, part.plots(part.evidence, styles), styles, own)
        claims = [_claim(each, each.text, "", styles) for each in own if each.text not in said]
        section = _section(chapter, source, claims, packer)
        if section.blocks or section.failure:
            sections.append(section)
            homes |= dict.fromkeys(chapter.topics, section.anchor)
    sections += [
        Section(name, "A part that failed", failure=failure)
        for name, failure in contents.failures.items()
    ]
    leftovers = [x.text for x in contents.findings if x.topic not in homes and x.text not in said]
    rows = page_rows(styles, packer, capacity.size)
    page = Page(
        title=record.title(dataset),
        standfirst=record.standfirst(styles, contents.row_count),
        findings=[_claim(x, x.statement, homes.get(x.topic, ""), styles) for x in first],
        sections=sections,
        record=record.what_was_done(evidence, leftovers),
        notes=[note.text for note in notes],
        command=contents.command,
        holds=record.what_it_holds(dataset, rows),
        rows=rows,
    )
    return Report(page_parts(page, packer), [each.failure for each in sections if each.failure])


def chapters_of(parts: Sequence[Part]) -> list[tuple[Part, Chapter]]:
    """In the report's order."""
    own = [(part, chapter) for part in parts for chapter in part.chapters]
    return sorted([(parts[0], UNITS), *own], key=lambda pair: pair[1].closing)


def _claim(finding: Finding, text: str, section: str, styles: Styles) -> Claim:
    if not (shown := finding.shown_in):
        return Claim(text, section)
    # Charts shorten long names that begin alike by the words that tell them apart.
    names, columns = styles.dataset.recipe.descriptions, list(shown.columns)
    if columns != short_names(columns):
        columns += [y for x, y in zip(names, short_names(names), strict=True) if x in shown.columns]
    found = styles.found_by_keyword(shown.color)
    colouring = styles.name_of(found) if found else shown.color
    return Claim(text, section, shown.exhibit, shown.view, shown.rows, columns, colouring)


def _section(
    chapter: Chapter, source: Source[Any, Any], findings: Sequence[Claim], packer: Packer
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
