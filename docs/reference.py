"""Writes reference.md from the docstrings: `python docs/reference.py`."""

import inspect
from pathlib import Path

import eigenlens as el
from eigenlens.analyses.registry import METHODS
from eigenlens.result.method import shared_settings

PAGE = Path(__file__).with_suffix(".md")


def summary(thing):
    return " ".join(inspect.getdoc(thing).split("\n\n")[0].split())


def table(heading, lines):
    cells = "".join(f"| `{name}` | {text} |\n" for name, text in lines)
    return f"| {heading} | Meaning |\n|---|---|\n{cells}\n"


def options(settings):
    return table("Option", ((each.name, each.description) for each in settings))


def members(kind, without=()):
    def spelt(name, member):
        if not inspect.isfunction(member):
            return name
        names = [x for x in inspect.signature(member).parameters if x not in ("self", "reading")]
        return f"{name}({', '.join(names)})"

    own = (pair for pair in inspect.getmembers(kind) if pair[0][0] != "_")
    return table("Member", ((spelt(x, each), summary(each)) for x, each in own if x not in without))


def reference():
    text = "# Python reference\n\nMade from the docstrings by `docs/reference.py`.\n\n"
    functions = [(name, summary(getattr(el, name))) for name in ("explore", "load", "example")]
    text += table("Function", functions)
    text += "## Options of every analysis\n\n" + options(shared_settings())
    text += "## Every result\n\n" + members(el.Result)
    listed = []
    for method in METHODS:
        result = getattr(el, method.result)
        text += f"## {method.name}\n\n{summary(getattr(el, method.name))}\n\n"
        text += options(method.settings)
        if twin := next((x for x in listed if dir(x) == dir(result)), None):
            text += f"`{method.result}` has the members of `{twin.__name__}`.\n\n"
        else:
            text += f"It gives a `{method.result}`:\n\n" + members(result, dir(el.Result))
        listed.append(result)
    return text.rstrip() + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
