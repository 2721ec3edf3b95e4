"""A map that can place new rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array
from eigenlens.dataset.frames import numbered
from eigenlens.dataset.preprocessor import NewRows, Preprocessor
from eigenlens.dataset.space import Basis
from eigenlens.methods.embedding import Embedding
from eigenlens.methods.neighbours import nearest_neighbours
from eigenlens.methods.tsne.fit import Map
from eigenlens.methods.tsne.place import place
from eigenlens.methods.umap.fit import MOST_DIMENSIONS, UMAPMap
from eigenlens.result.fields import (
    Count,
    Field,
    Floats,
    Loading,
    Many,
    Number,
    Positions,
    Record,
    Text,
    need,
)
from eigenlens.result.model import Columns, Model
from eigenlens.result.schema import BASIS

_NO_POSITIONS = np.empty(0, dtype=int)
_SAVED = {
    "coordinates": Floats("rows dimensions"),
    "metric": Text(("euclidean", "cosine", "manhattan", "precomputed")),
    "seed": Count(),
    "distinct": Positions("originals", among="rows"),
}
_UNSAVED = {"notes": (), "inverse": _NO_POSITIONS, "neighbours": _NO_POSITIONS}


def _saved(one_map: Record) -> Mapping[str, Field]:
    return {
        "space": BASIS,
        "points": Floats("rows directions"),
        "maps": Many(one_map, "maps"),
        "suffixes": Many(Text(), "maps"),
        "reach": Number(),
    }


def coordinate_columns(prefix: str, maps: Sequence[Array], suffixes: Sequence[str]) -> Columns:
    return {
        name + suffix: column
        for coordinates, suffix in zip(maps, suffixes, strict=True)
        for name, column in numbered(prefix, coordinates).items()
    }


@dataclass(frozen=True)
class MapModel(Model):
    """A map has no formula, so this holds the fitted rows, and places new ones among them."""

    preprocessor: Preprocessor
    space: Basis
    points: Array
    maps: tuple[Embedding, ...]
    suffixes: tuple[str, ...]
    reach: float  # a row further than this from every fitted row is unusual

    def _check(self, loading: Loading) -> None:
        is_map = self.maps and 1 <= loading.sizes["dimensions"] <= MOST_DIMENSIONS
        need(is_map, "the model", "of at least one map")
        if any(each.metric == "precomputed" for each in self.maps):
            loading.agree("rows", loading.sizes["directions"], "the distances")

    @property
    def rows_held(self) -> int:
        return len(self.points)

    def place(self, new: NewRows) -> Columns:
        rows = self.space.enter(new.filled)
        places = [place(rows, self.points, each) for each in self.maps]
        return coordinate_columns(self.kind.upper(), places, self.suffixes)

    def flag(self, new: NewRows) -> Columns:
        """A map has a place for any row, however unlike the fitted ones it is."""
        rows, first = self.space.enter(new.filled), self.maps[0]
        if first.metric == "precomputed" or not len(rows):
            distances = rows.min(axis=1)
        else:
            found = nearest_neighbours(
                self.points, 1, metric=first.metric, seed=first.seed, queries=rows
            )
            distances = found.distances[:, 0]
        return {"unusual": distances > self.reach}


def _check_umap(fitted: UMAPMap, loading: Loading) -> None:
    is_sound = fitted.n_neighbors >= 2 and 0 <= fitted.min_dist <= fitted.spread > 0
    need(is_sound, "the map", "one with possible settings")


_TSNE_FIELDS = _SAVED | {"perplexity": Number(), "kl_divergence": Number()}
_UMAP_FIELDS = _SAVED | {"n_neighbors": Count(), "min_dist": Number(), "spread": Number()}


class TSNEModel(MapModel):
    kind = "tsne"
    saved = _saved(Record(Map, _TSNE_FIELDS, unsaved=_UNSAVED | {"steps": 0}))


class UMAPModel(MapModel):
    kind = "umap"
    saved = _saved(Record(UMAPMap, _UMAP_FIELDS, unsaved=_UNSAVED, check=_check_umap))


MODELS = (TSNEModel, UMAPModel)
