"""Puts a page, its data, its scripts and plotly.js into one file."""

from importlib.util import find_spec
from pathlib import Path

import jinja2

from eigenlens.report.packing import Packer
from eigenlens.report.page import Page

_HERE = Path(__file__).parent
_STYLES = ("article", "exhibits", "tools", "print")
# The scripts share one module's scope, each using only those before it.
_SCRIPTS = (
    "helpers",
    "data",
    "state",
    "traces",
    "layout",
    "legend",
    "tooltip",
    "selection",
    "row",
    "exhibits",
    "toolbar",
    "main",
)
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_HERE / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render_page(page: Page, packer: Packer) -> str:
    """`packer` has been given each of the page's sections."""
    description, block = packer.pack()
    return _TEMPLATES.get_template("report.html").render(
        page=page,
        styles=_joined("styles", _STYLES, "css"),
        scripts=_joined("scripts", _SCRIPTS, "js"),
        plotly=_plotly_js(),
        description=description,
        block=block,
    )


def _joined(folder: str, names: tuple[str, ...], ending: str) -> str:
    return "\n".join((_HERE / folder / f"{name}.{ending}").read_text("utf-8") for name in names)


def _plotly_js() -> str:
    """The bundle in plotly's wheel, found without the cost of importing plotly."""
    spec = find_spec("plotly")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("The report needs the plotly package.")
    return (Path(spec.origin).parent / "package_data" / "plotly.min.js").read_text("utf-8")
