"""A map that can place new rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array
from eigenlens.dataset.frames import numbered
from eigenlens.dataset.preparation import NewRows, Preparation
from eigenlens.dataset.space import Basis
from eigenlens.methods.neighbours import nearest_neighbours
from eigenlens.methods.tsne.fit import Map
from eigenlens.methods.tsne.place import place
from eigenlens.notes import Note
from eigenlens.result.fields import (
    Count,
    Floats,
    Loading,
    Many,
    Number,
    Positions,
    Record,
    Text,
    need,
)
from eigenlens.result.model import Columns, Model, flag_beyond
from eigenlens.result.schema import BASIS, PREPARATION

_NO_POSITIONS = np.empty(0, dtype=int)
_MAP = Record(
    Map,
    {
        "coordinates": Floats("rows dimensions"),
        "perplexity": Number(),
        "kl_divergence": Number(),
        "metric": Text(("euclidean", "cosine", "manhattan", "precomputed")),
        "seed": Count(),
        "distinct": Positions("originals", among="rows"),
    },
    unsaved={"notes": (), "steps": 0, "inverse": _NO_POSITIONS, "neighbours": _NO_POSITIONS},
)


def coordinate_columns(maps: Sequence[Array], suffixes: Sequence[str]) -> Columns:
    return {
        name + suffix: column
        for coordinates, suffix in zip(maps, suffixes, strict=True)
        for name, column in numbered("TSNE", coordinates).items()
    }


@dataclass(frozen=True)
class TSNEModel(Model):
    """A map has no formula, so this holds the fitted rows, and places new ones among them."""

    preparation: Preparation
    space: Basis
    points: Array
    maps: tuple[Map, ...]
    suffixes: tuple[str, ...]
    reach: float  # a row further than this from every fitted row is unusual

    kind = "tsne"

    @classmethod
    def schema(cls) -> Record:
        return Record(
            cls,
            {
                "preparation": PREPARATION,
                "space": BASIS,
                "points": Floats("rows directions"),
                "maps": Many(_MAP, "maps"),
                "suffixes": Many(Text(), "maps"),
                "reach": Number(),
            },
            check=_check_tsne_model,
        )

    @property
    def rows_held(self) -> int:
        return len(self.points)

    def place(self, new: NewRows) -> Columns:
        rows = self.space.enter(new.filled)
        places = [place(rows, self.points, each) for each in self.maps]
        return coordinate_columns(places, self.suffixes)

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


def _check_tsne_model(model: TSNEModel, loading: Loading) -> None:
    need(model.maps and 1 <= loading.sizes["dimensions"] <= 3, "the model", "of at least one map")
    if any(each.metric == "precomputed" for each in model.maps):
        loading.agree("rows", loading.sizes["directions"], "the distances")


MODELS = (TSNEModel,)
