"""The examples in the manual run, and its links lead somewhere."""

import re
import runpy
import shlex
from pathlib import Path

import polars as pl
import pytest

from eigenlens.cli.arguments import parse
from eigenlens.cli.main import main
from eigenlens.table.examples import read_example

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- not run -->\n)?```(python|sh)\n(.*?)```", re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wine = read_example("wine").original()
    wine.insert_column(0, pl.Series("name", [f"wine {row + 1}" for row in range(wine.height)]))
    wine.write_csv("wine.csv")
    wine.gather_every(40).write_csv("new.csv")
    names = {}
    for skipped, language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            program = compile(code, page.name, "exec")
            if not skipped:
                exec(program, names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if line.startswith("eigenlens "):
                words = shlex.split(line, comments=True)[1:]
                assert parse(words) if skipped else main(words) == 0, line


@each_page
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for target, _, anchor in (each.partition("#") for each in re.findall(r"\]\((\S+?)\)", prose)):
        if not target.startswith("http"):
            path = page.parent / target if target else page
            assert path.exists()
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [
                    re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings
                ]


def test_the_reference_is_current():
    made = runpy.run_path(str(ROOT / "docs" / "reference.py"))["reference"]()
    assert (ROOT / "docs" / "reference.md").read_text("utf-8") == made, "run docs/reference.py"
