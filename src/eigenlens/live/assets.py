"""The live page's script and styles: the report's own, with the controls beside them."""

from pathlib import Path

from eigenlens.report import html

_HERE = Path(__file__).parent


def script(entry: str) -> str:
    return html.bundle(_HERE / "web" / f"{entry}.js")


def styles() -> str:
    return html.styles() + (_HERE / "web" / "live.css").read_text("utf-8")
