"""The main job: every method on one table, ready to report."""

import inspect
from collections.abc import Mapping
from typing import Any, Unpack

from eigenlens import progress
from eigenlens.analyses.analysis import Analysis
from eigenlens.analyses.registry import EXPLORE_SETTINGS, METHODS, ExploreKeywords
from eigenlens.batches.load import load_dataset
from eigenlens.dataset.dataset import Dataset
from eigenlens.errors import InputError
from eigenlens.notes import Note, Weight
from eigenlens.options import Options
from eigenlens.result.base import Result
from eigenlens.result.call import public
from eigenlens.result.combined import Exploration, Explorer
from eigenlens.result.method import Method


@public(EXPLORE_SETTINGS)
def explore(
    data: Any, n_components: int | float | str = "auto", **options: Unpack[ExploreKeywords]
) -> Analysis:
    """Find a table's components, clusters and map, check them against chance, and explain them.

    >>> analysis = explore("wine.csv", color="class")
    >>> analysis.findings
    >>> analysis.report("wine.html")
    """
    given: dict[str, Any] = {"n_components": n_components, **options}
    settings = {each.name: given.pop(each.name) for each in EXPLORE_SETTINGS if each.name in given}
    return explore_dataset(load_dataset(data, Options.of(given)), settings)


def explore_dataset(
    dataset: Dataset, settings: Mapping[str, Any], previous: Analysis | None = None
) -> Analysis:
    """Whatever a `previous` analysis has that the changes leave alone is taken over."""
    first, *others = sorted(METHODS, key=lambda method: method.stage)
    lead = _unchanged(first, dataset, settings, previous) or _part(first, dataset, {}, settings)
    assert lead
    if previous and not lead._handed_on.adopt_spaces(previous._made[0]._handed_on):
        previous = None
    parts: dict[str, Result] = {first.name: lead}
    notes: list[Note] = []
    failures: dict[str, str] = {}
    for method in others:  # one part's trouble does not cost the reader the others
        try:
            part = _unchanged(method, dataset, settings, previous)
            if part := part or _part(method, lead._handed_on, parts, settings):
                part.all_findings  # noqa: B018 (worked out here, where a failure is caught)
                parts[method.name] = part
        except InputError as error:
            if _asked_for(method, settings):
                raise
            notes.append(Note(f"{method.title} was left out.", Weight.MATTERS, advice=str(error)))
        except MemoryError:
            raise
        except Exception as error:
            failures[method.name] = f"{method.title} failed: {type(error).__name__}: {error}"
    made = {each.name: parts.get(each.name) for each in METHODS}
    return Analysis(made, notes, failures, Exploration(EXPLORER, dataset, settings))


EXPLORER = Explorer(METHODS, explore_dataset)


def _own(method: Method, settings: Mapping[str, Any]) -> dict[str, Any]:
    return {x.name: settings[x.name] for x in method.explore_settings if x.name in settings}


def _unchanged(
    method: Method, dataset: Dataset, settings: Mapping[str, Any], previous: Analysis | None
) -> Result | None:
    if previous is None or previous._exploration.dataset is not dataset:
        return None
    is_same = _own(method, previous._exploration.settings) == _own(method, settings)
    return previous._named[method.name] if is_same else None


def _part(
    method: Method, dataset: Dataset, earlier: Mapping[str, Result], settings: Mapping[str, Any]
) -> Result | None:
    progress.begin(method.title)
    make = method.load("run", f"explore_{method.name}")
    part: Result | None = make(dataset, earlier, **_own(method, settings))
    if part:
        part.command = ""  # its own call would not say how the table was read
    return part


def _asked_for(method: Method, settings: Mapping[str, Any]) -> bool:
    """Whether the user changed any of its settings, and so would miss it."""
    usual = inspect.signature(method.load("run", f"explore_{method.name}")).parameters
    return any(str(settings[x]) != str(usual[x].default) for x in settings.keys() & usual.keys())
