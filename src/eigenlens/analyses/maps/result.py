"""Maps of a table, each with how far it can be trusted."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

from eigenlens.analyses.maps.evidence import MapEvidence
from eigenlens.analyses.maps.findings import map_findings
from eigenlens.analyses.maps.model import MapModel, TSNEModel, UMAPModel, coordinate_columns
from eigenlens.analyses.maps.plots import MapPlots
from eigenlens.analyses.maps.sections import chapter
from eigenlens.checks.map_quality import BASELINE_ROWS, SAMPLED_ROWS, MapQuality, spacing
from eigenlens.dataset.frames import Frame, plain_frame
from eigenlens.notes import Note
from eigenlens.result.base import Result
from eigenlens.result.chapter import Part
from eigenlens.result.finding import Finding
from eigenlens.result.model import Columns, reach_of


class MapResult(Result):
    """Maps by one method. Quality is measured when it is read."""

    _model: ClassVar[type[MapModel]]
    _recorded: ClassVar[Sequence[str]]  # of each map, after its quality

    def __init__(self, evidence: MapEvidence, asked: Sequence[float]) -> None:
        maps, kind = evidence.maps, evidence.maps[0].kind
        own = dict.fromkeys(note for each in maps for note in each.embedding.notes)
        super().__init__(evidence.dataset, [*evidence.space.notes, *own])
        self._evidence, self.n_components = evidence, evidence.dimensions
        self._reported = evidence  # what the findings and the report are about
        # By the size asked for: on a small table, two may be lowered to the same one.
        self._suffixes = tuple(f"{kind.suffix}{x:.12g}" for x in asked) if len(maps) > 1 else ("",)

    @property
    def notes(self) -> list[Note]:
        notes = super().notes
        space = self._evidence.space
        is_reduced = space.basis.axes is not None
        if is_reduced and (rows := self._evidence.qualities[0].judged_rows) is not None:
            text = (
                f"Neighbours kept were counted exactly, in every column, for {len(rows):,} random "
                "rows. The other rows have no figure of their own."
            )
            notes.append(Note(text))
        count = len(space.graph.copies.distinct)
        if count > BASELINE_ROWS and not is_reduced:
            notes.append(Note(f"The PCA plot was judged on a random {BASELINE_ROWS:,} rows."))
        if count > SAMPLED_ROWS:
            text = f"Trustworthiness and distances were judged on a random {SAMPLED_ROWS:,} rows."
            notes.append(Note(text))
        if self.dataset.scatter:
            notes.append(Note("In judging a map, each filled cell was given a random error."))
        return notes

    @property
    def coordinates(self) -> Frame:
        """TSNE1, TSNE2... or UMAP1...; with several maps, TSNE1_p5 or UMAP1_n5 and so on."""
        return self.dataset.row_frame(self._appended())

    @property
    def quality(self) -> Frame:
        """A line for each map: its settings, neighbours kept, trustworthiness and distances."""
        lines = self._lines()
        return plain_frame(
            self.dataset.table, {key: [each[key] for each in lines] for key in lines[0]}
        )

    @property
    def row_quality(self) -> Frame:
        """The share of each row's nearest neighbours that each map keeps."""
        pairs = zip(self._suffixes, self._evidence.qualities, strict=True)
        return self.dataset.row_frame(
            {f"neighbours_kept{end}": each.kept_by_row for end, each in pairs}
        )

    @property
    def pca_quality(self) -> MapQuality | None:
        """The same figures for as many principal components. A table of distances has none."""
        return self._evidence.pca_quality

    def judge(self, coordinates: Any) -> MapQuality:
        """The quality of any other map of the analysed rows."""
        return self._evidence.judge(coordinates)

    @cached_property
    def plot(self) -> MapPlots:
        """The charts, such as `plot.map()`."""
        return MapPlots(self._evidence, self._styles)

    @cached_property
    def model(self) -> MapModel:
        """What is needed to place new rows."""
        space, graph = self._evidence.space, self._evidence.space.graph
        maps = tuple(each.embedding for each in self._evidence.maps)
        reach = reach_of(spacing(graph.points, maps[0].neighbours, graph.metric, graph.seed))
        preprocessor = self.dataset.preprocessor
        return self._model(preprocessor, space.basis, space.points, maps, self._suffixes, reach)

    def _compare_with(self, other: "MapResult") -> None:
        """Make the findings and the report's section cover the maps of both results."""
        maps = other._evidence.maps + self._evidence.maps
        self._reported = MapEvidence(self.dataset, self._evidence.space, maps)

    def _appended(self) -> Columns:
        places = [each.embedding.coordinates for each in self._evidence.maps]
        return coordinate_columns(self._model.kind.upper(), places, self._suffixes)

    def _own_findings(self) -> Sequence[Finding]:
        return map_findings(self._reported)

    @property
    def _parts(self) -> Sequence[Part]:
        return [Part(self._reported, MapPlots, [chapter(self._reported)])]

    def _printed(self) -> dict[str, Frame]:
        return {"Quality": self.quality}

    def _unit_findings(self) -> Sequence[Finding]:
        return [] if self._evidence.metric == "precomputed" else super()._unit_findings()

    def _summary(self) -> dict[str, Any]:
        return {
            "rows": len(self.dataset.rows),
            "n_components": self.n_components,
            "metric": self._evidence.metric,
            "maps": self._lines(),
            "pca": _figures(self._evidence.pca_quality) if self._evidence.pca_quality else None,
        }

    def _lines(self) -> list[dict[str, float]]:
        return [
            {
                each.kind.setting: getattr(each.embedding, each.kind.setting),
                **_figures(quality),
                **{name: getattr(each.embedding, name) for name in self._recorded},
            }
            for each, quality in zip(self._evidence.maps, self._evidence.qualities, strict=True)
        ]


class TSNEResult(MapResult):
    """What `tsne` gives: a map for each perplexity."""

    _model, _recorded = TSNEModel, ("kl_divergence",)


class UMAPResult(MapResult):
    """What `umap` gives: a map for each number of neighbours."""

    _model, _recorded = UMAPModel, ("min_dist",)


def _figures(quality: MapQuality) -> dict[str, float]:
    return {
        "neighbours_kept": quality.neighbours_kept,
        "trustworthiness": quality.trustworthiness,
        "distance_correlation": quality.distance_correlation,
    }
