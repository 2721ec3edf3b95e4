"""Several analyses of one table, as one result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from eigenlens.arrays import Indices
from eigenlens.dataset.dataset import Dataset
from eigenlens.notes import Note
from eigenlens.result.base import Result
from eigenlens.result.chapter import Part
from eigenlens.result.finding import Finding
from eigenlens.result.method import Method
from eigenlens.result.model import Columns, Model
from eigenlens.result.plots import CombinedPlots


@dataclass(frozen=True)
class Explorer:
    """`run(dataset, settings, previous)` applies the methods, reusing what it can of `previous`."""

    methods: Sequence[Method]
    run: Callable[[Dataset, Mapping[str, Any], Any], "Combined"]


@dataclass(frozen=True)
class Exploration:
    """What a combined result was made from."""

    explorer: Explorer
    dataset: Dataset
    settings: Mapping[str, Any]


class Combined(Result):
    """Each part is an attribute, by its method's name. The first is always there."""

    def __init__(
        self,
        parts: Mapping[str, Result | None],
        notes: Sequence[Note],
        failures: Mapping[str, str],
        exploration: Exploration,
    ) -> None:
        self._named, self._made = parts, [part for part in parts.values() if part]
        super().__init__(self._made[0].dataset, notes)
        self.failures, self._exploration = failures, exploration
        for name, part in parts.items():
            setattr(self, name, part)

    @property
    def row_count(self) -> int:
        return self._made[0].row_count

    @property
    def findings(self) -> list[Finding]:
        """The five to eight most important. `all_findings` has the rest too."""
        return self.opening

    @property
    def notes(self) -> list[Note]:
        every = [note for part in self._made for note in part.notes]
        return list(dict.fromkeys([*every, *self._notes]))

    @property
    def model(self) -> Model:
        """The PCA's. Each other part has its own."""
        return self._made[0].model

    @cached_property
    def plot(self) -> CombinedPlots:
        """The charts of every part."""
        styles = self._styles
        return CombinedPlots([part.plots(part.evidence, styles) for part in self._parts])

    @property
    def _parts(self) -> Sequence[Part]:
        return [part for result in self._reported for part in result._parts]

    @property
    def _reported(self) -> list[Result]:
        """Of results that write the same sections, as two maps do, only the last is reported."""
        by_sections = {
            tuple(chapter.anchor for part in result._parts for chapter in part.chapters): result
            for result in self._made
        }
        return list(by_sections.values())

    @property
    def _placed_rows(self) -> Indices:
        return self._made[0]._placed_rows

    @property
    def _models(self) -> Sequence[Model]:
        whole = len(self.dataset.rows)  # a part with fewer rows saw only a sample
        return [part.model for part in self._made if len(part.dataset.rows) == whole]

    def _appended(self) -> Columns:
        columns = dict(self._made[0]._appended())
        for part in self._made[1:]:
            if len(part.dataset.rows) == len(self.dataset.rows):  # else it saw only a sample
                columns |= part._with_extra_rows(part._appended())
        return columns

    def _unit_findings(self) -> Sequence[Finding]:
        return self._made[0]._unit_findings()

    def _own_findings(self) -> Sequence[Finding]:
        return [each for part in self._reported for each in part._method_findings]

    def _summary(self) -> dict[str, Any]:
        return {name: part and part.to_dict() for name, part in self._named.items()}
