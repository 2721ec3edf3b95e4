"""The analysis of one state, made with as little new work as its changes allow."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from eigenlens.batches.load import load_dataset
from eigenlens.dataset.dataset import Dataset
from eigenlens.live import downloads
from eigenlens.live.controls import Controls, described_columns
from eigenlens.live.state import Recipe, State, recipe_of
from eigenlens.notes import Note, Weight
from eigenlens.options import Options, Reading
from eigenlens.result.combined import Combined, Explorer
from eigenlens.table.examples import EXAMPLES

_READING = {each.name for each in fields(Reading)} - {"join"}
_PICKED = Note(
    "These rows were picked by eye from a chart. Picking can itself make patterns and gaps, so "
    "take what follows as a description of these rows, and not as a test.",
    Weight.FIRST,
)


@dataclass(frozen=True)
class Shown:
    state: State
    dataset: Dataset
    analysis: Combined
    serial: int

    @cached_property
    def recipe(self) -> Recipe:
        return recipe_of(self.state, self.dataset.table)

    def message(self, controls: Controls) -> dict[str, Any]:
        """As web/types.js describes it."""
        state, dataset = self.state, self.dataset
        clusters: Any = self.analysis._named.get("cluster")
        return {
            "serial": self.serial,
            "page": vars(self.analysis._report().parts),
            "source": state.source.name,
            "trail": [step.title for step in state.trail],
            "kinds": sorted(dataset.kinds),
            "columns": list(described_columns(dataset)),
            "width": len(dataset.table.columns),
            "panels": controls.panels(state.options),
            "names": list(getattr(clusters, "names", {}).items()),
            "command": self.recipe.command,
            "python": self.recipe.python,
            "downloads": downloads.offered(self.analysis, self.recipe),
            "examples": EXAMPLES,
        }


def analysed(
    state: State, serial: int, before: Sequence[Shown], explore: Explorer, controls: Controls
) -> Shown:
    alike = [each for each in before if each.state.source is state.source]
    same_rows = (each for each in alike if each.state.trail == state.trail)
    earlier = next(same_rows, alike[-1] if alike else None)
    shared = {x: each for x, each in state.with_saved(state.saved).items() if x not in controls.own}
    dataset = _dataset(state, Options.of(shared), earlier.dataset if earlier else None)
    if earlier and not dataset.adopt_spaces(earlier.dataset):
        state = replace(state, options=controls.unexpired(state.options, None))
    settings = {name: each for name, each in state.options.items() if name in controls.own}
    analysis = explore.run(dataset, settings, earlier and earlier.analysis)
    if any(step.by_eye for step in state.trail):
        analysis._notes += (_PICKED,)
    shown = Shown(state, dataset, analysis, serial)
    analysis.command = shown.recipe.command or shown.recipe.python.splitlines()[-1]
    return shown


def _dataset(state: State, options: Options, earlier: Dataset | None) -> Dataset:
    """The file is read again only if a reading option has changed."""
    within = state.trail[-1].rows if state.trail else None
    if earlier is None or options.differences(earlier.request.options) & _READING:
        earlier = load_dataset(state.source.data, options)
        options = earlier.request.options
    if options.differences(earlier.request.options) or within is not earlier.request.within:
        return earlier.again(replace(earlier.request, options=options, within=within))
    return earlier
