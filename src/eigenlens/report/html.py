"""A page's four parts (body, data, styles and script), and the one file that holds them all."""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

import jinja2

from eigenlens.report.packing import Packer
from eigenlens.report.page import Page

_HERE = Path(__file__).parent
_STYLES = ("article", "exhibits", "tools", "print")
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "((?:[\w.]+/)+(\w+)\.js)";', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function|class|const) (\w+))", re.MULTILINE)
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_HERE / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True)
class Parts:
    """What differs from one report to the next."""

    title: str
    body: str  # HTML, for an element or a shadow root that `styles()` reaches
    data: str  # JSON, for `mount(element, data, hooks)`; safe inside a script element


def page_parts(page: Page, packer: Packer) -> Parts:
    """`packer` has been given each of the page's sections."""
    body = _TEMPLATES.get_template("body.html").render(page=page)
    return Parts(page.title, body, packer.pack(page))


def document(parts: Parts) -> str:
    return _TEMPLATES.get_template("report.html").render(
        parts=parts, styles=styles(), script=script()
    )


@functools.cache
def styles() -> str:
    return "\n".join((_HERE / "styles" / f"{name}.css").read_text("utf-8") for name in _STYLES)


@functools.cache
def script() -> str:
    """The modules of web/ as one, which exports `mount`."""
    return bundle(_HERE / "web" / "mount.js") + "export const { mount } = $mount;\n"


def bundle(entry: Path) -> str:
    """A module and all that it imports. Each keeps its own scope, and exports to `$name`."""
    scopes: dict[str, str] = {}

    def include(path: Path) -> None:
        source = path.read_text("utf-8")
        for _, relative, name in _IMPORT.findall(source):
            if name not in scopes:
                include(path.parent / relative)
        exports = ", ".join(each for _, each in _EXPORT.findall(source))
        source = _EXPORT.sub(r"\1", _IMPORT.sub(r"const \1 = $\3;", source))
        scopes[path.stem] = (
            f"const ${path.stem} = (() => {{\n{source}return {{ {exports} }};\n}})();\n"
        )

    include(entry)
    return "".join(scopes.values())
