"""t-SNE maps of a table, each with how far it can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from eigenlens.analyses.maps.findings import map_findings
from eigenlens.arrays import Array
from eigenlens.checks.map_quality import SAMPLED_ROWS, MapQuality, Neighbourhoods, spacing
from eigenlens.dataset.dataset import Dataset
from eigenlens.dataset.frames import Frame, numbered, plain_frame
from eigenlens.dataset.preparation import NewRows, Preparation
from eigenlens.dataset.space import RowSpace, flag_beyond, reach_of
from eigenlens.methods.neighbours import nearest_neighbours
from eigenlens.methods.pca.fit import fit_pca
from eigenlens.methods.tsne.copies import Copies, distinct_rows
from eigenlens.methods.tsne.fit import Map
from eigenlens.methods.tsne.place import place
from eigenlens.notes import Note
from eigenlens.parallel import using_threads
from eigenlens.result.base import Columns, Model, Result
from eigenlens.result.finding import Finding
from eigenlens.result.lazy import lazy
from eigenlens.result.units import unit_findings

if TYPE_CHECKING:
    from eigenlens.results.plots import MapPlots


def _coordinate_columns(maps: Sequence[Array], suffixes: Sequence[str]) -> Columns:
    return {
        name + suffix: column
        for coordinates, suffix in zip(maps, suffixes, strict=True)
        for name, column in numbered("TSNE", coordinates).items()
    }


@dataclass(frozen=True)
class TSNEModel(Model):
    """A map has no formula, so this holds the fitted rows, and places new ones among them."""

    preparation: Preparation
    space: RowSpace
    points: Array
    maps: tuple[Map, ...]
    suffixes: tuple[str, ...]
    reach: float  # a row further than this from every fitted row is unusual

    def place(self, new: NewRows) -> Columns:
        rows = self.space.enter(new.filled)
        places = [place(rows, self.points, each) for each in self.maps]
        return _coordinate_columns(places, self.suffixes)

    def flag(self, new: NewRows) -> tuple[Columns, Sequence[Note]]:
        """A map has a place for any row, however unlike the fitted ones it is."""
        rows, first = self.space.enter(new.filled), self.maps[0]
        if first.metric == "precomputed" or not len(rows):
            distances = rows.min(axis=1)
        else:
            found = nearest_neighbours(
                self.points, 1, metric=first.metric, seed=first.seed, queries=rows
            )
            distances = found.distances[:, 0]
        return flag_beyond(distances, self.reach, "every row of the map")


class TSNEResult(Result):
    """One map for each perplexity. Their quality is measured when it is first asked for."""

    plot: "MapPlots"

    def __init__(
        self,
        dataset: Dataset,
        space: RowSpace,
        points: Array,
        maps: Sequence[Map],
        asked: Sequence[float],
        notes: Sequence[Note],
    ) -> None:
        super().__init__(dataset, notes)
        self.maps = tuple(maps)
        self.n_components = maps[0].coordinates.shape[1]
        self._space, self._points = space, points
        # By the perplexity asked for: on a small table, two may be lowered to the same one.
        self._suffixes = tuple(f"_p{each:.12g}" for each in asked) if len(maps) > 1 else ("",)

    @property
    def notes(self) -> list[Note]:
        notes = super().notes
        if len(self.maps[0].distinct) > SAMPLED_ROWS:
            text = f"Trustworthiness and distances were judged on a random {SAMPLED_ROWS:,} rows."
            notes.append(Note(text))
        if self.dataset.scatter:
            notes.append(Note("In judging a map, each filled cell was given a random error."))
        return notes

    @property
    def coordinates(self) -> Frame:
        """TSNE1, TSNE2...; or with several perplexities, TSNE1_p5 and so on."""
        return self.dataset.row_frame(self.appended())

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
        pairs = zip(self._suffixes, self.qualities, strict=True)
        return self.dataset.row_frame(
            {f"neighbours_kept{end}": each.kept_by_row for end, each in pairs}
        )

    @cached_property
    def qualities(self) -> tuple[MapQuality, ...]:
        return tuple(self.judge(each.coordinates) for each in self.maps)

    @lazy
    def pca_quality(self) -> MapQuality | None:
        """The same figures for as many principal components. Distances alone have none."""
        if self.maps[0].metric == "precomputed":
            return None
        seed = self.dataset.options.seed
        fit = fit_pca(self._points, scale=False, n_components=self.n_components, seed=seed)
        return self.judge(fit.scores(self._points))

    def judge(self, coordinates: Any) -> MapQuality:
        """The quality of any other map of the analysed rows, such as UMAP's."""
        with using_threads(self.dataset.options.threads):
            return self._neighbourhoods.judge(coordinates)

    @cached_property
    def model(self) -> TSNEModel:
        preparation, first = self.dataset.preparation, self.maps[0]
        points = distinct_rows(self._points, first.distinct, first.metric)
        reach = reach_of(spacing(points, first.neighbours, first.metric, first.seed))
        return TSNEModel(preparation, self._space, self._points, self.maps, self._suffixes, reach)

    def appended(self) -> Columns:
        return _coordinate_columns([each.coordinates for each in self.maps], self._suffixes)

    def method_findings(self) -> Sequence[Finding]:
        maps = {each.perplexity: q for each, q in zip(self.maps, self.qualities, strict=True)}
        found = map_findings(maps, self.pca_quality, self.n_components, self.dataset.names)
        return (
            found if self.maps[0].metric == "precomputed" else unit_findings(self.dataset) + found
        )

    def summary(self) -> dict[str, Any]:
        return {
            "rows": len(self.dataset.rows),
            "n_components": self.n_components,
            "metric": self.maps[0].metric,
            "maps": self._lines(),
            "pca": _figures(self.pca_quality) if self.pca_quality else None,
        }

    @cached_property
    def _neighbourhoods(self) -> Neighbourhoods:
        first = self.maps[0]
        copies = Copies(first.distinct, first.inverse)
        if not (scatter := self.dataset.scatter):
            return Neighbourhoods.of(
                self._points, copies, first.neighbours, first.metric, first.seed
            )
        points = self._space.enter(scatter.drawn(np.arange(len(self._points))))
        return Neighbourhoods.of(points, copies, None, first.metric, first.seed)

    def _lines(self) -> list[dict[str, float]]:
        return [
            {
                "perplexity": each.perplexity,
                **_figures(quality),
                "kl_divergence": each.kl_divergence,
            }
            for each, quality in zip(self.maps, self.qualities, strict=True)
        ]


def _figures(quality: MapQuality) -> dict[str, float]:
    return {
        "neighbours_kept": quality.neighbours_kept,
        "trustworthiness": quality.trustworthiness,
        "distance_correlation": quality.distance_correlation,
    }
