"""t-SNE maps of a table, each with how far it can be trusted."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from eigenlens.analyses.maps.evidence import MapEvidence
from eigenlens.analyses.maps.findings import map_findings
from eigenlens.analyses.maps.model import TSNEModel, coordinate_columns
from eigenlens.analyses.maps.plots import MapPlots
from eigenlens.analyses.maps.sections import CHAPTERS
from eigenlens.checks.map_quality import SAMPLED_ROWS, MapQuality, spacing
from eigenlens.dataset.frames import Frame, plain_frame
from eigenlens.notes import Note
from eigenlens.result.base import Result
from eigenlens.result.chapter import Part
from eigenlens.result.finding import Finding
from eigenlens.result.model import Columns, reach_of


class TSNEResult(Result):
    """What `tsne` gives: a map for each perplexity. Quality is measured when it is read."""

    plot: MapPlots

    def __init__(
        self, evidence: MapEvidence, asked: Sequence[float], notes: Sequence[Note]
    ) -> None:
        super().__init__(evidence.dataset, notes)
        self._evidence, self.n_components, maps = evidence, evidence.dimensions, evidence.maps
        # By the perplexity asked for: on a small table, two may be lowered to the same one.
        self._suffixes = tuple(f"_p{each:.12g}" for each in asked) if len(maps) > 1 else ("",)

    @property
    def notes(self) -> list[Note]:
        notes = super().notes
        if len(self._evidence.maps[0].distinct) > SAMPLED_ROWS:
            text = f"Trustworthiness and distances were judged on a random {SAMPLED_ROWS:,} rows."
            notes.append(Note(text))
        if self.dataset.scatter:
            notes.append(Note("In judging a map, each filled cell was given a random error."))
        return notes

    @property
    def coordinates(self) -> Frame:
        """TSNE1, TSNE2...; or with several perplexities, TSNE1_p5 and so on."""
        return self.dataset.row_frame(self._appended())

    @property
    def quality(self) -> Frame:
        """A line for each map: neighbours kept, trustworthiness, distances kept and KL."""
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

    def judge(self, coordinates: Any) -> MapQuality:
        """The quality of any other map of the analysed rows, such as UMAP's."""
        return self._evidence.judge(coordinates)

    @cached_property
    def model(self) -> TSNEModel:
        """What is needed to place new rows."""
        space, maps, graph = self._evidence.space, self._evidence.maps, self._evidence.space.graph
        reach = reach_of(spacing(graph.points, maps[0].neighbours, graph.metric, graph.seed))
        preparation = self.dataset.preparation
        return TSNEModel(preparation, space.basis, space.points, maps, self._suffixes, reach)

    def _appended(self) -> Columns:
        return coordinate_columns(
            [each.coordinates for each in self._evidence.maps], self._suffixes
        )

    def _own_findings(self) -> Sequence[Finding]:
        maps = {
            each.perplexity: q
            for each, q in zip(self._evidence.maps, self._evidence.qualities, strict=True)
        }
        return map_findings(maps, self._evidence.pca_quality, self.n_components, self.dataset.names)

    @property
    def _parts(self) -> Sequence[Part]:
        return [Part(self._evidence, MapPlots, CHAPTERS)]

    def _printed(self) -> dict[str, Frame]:
        return {"Quality": self.quality}

    def _unit_findings(self) -> Sequence[Finding]:
        return [] if self._evidence.maps[0].metric == "precomputed" else super()._unit_findings()

    def _summary(self) -> dict[str, Any]:
        return {
            "rows": len(self.dataset.rows),
            "n_components": self.n_components,
            "metric": self._evidence.maps[0].metric,
            "maps": self._lines(),
            "pca": _figures(self._evidence.pca_quality) if self._evidence.pca_quality else None,
        }

    def _lines(self) -> list[dict[str, float]]:
        return [
            {
                "perplexity": each.perplexity,
                **_figures(quality),
                "kl_divergence": each.kl_divergence,
            }
            for each, quality in zip(self._evidence.maps, self._evidence.qualities, strict=True)
        ]


def _figures(quality: MapQuality) -> dict[str, float]:
    return {
        "neighbours_kept": quality.neighbours_kept,
        "trustworthiness": quality.trustworthiness,
        "distance_correlation": quality.distance_correlation,
    }
