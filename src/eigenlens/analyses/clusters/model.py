"""Clusters that can label new rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Indices
from eigenlens.dataset.preparation import NewRows, Preparation
from eigenlens.dataset.space import Basis
from eigenlens.methods.kmeans import Partition
from eigenlens.notes import Note
from eigenlens.result.fields import (
    Flag,
    Floats,
    Number,
    Positions,
    Record,
)
from eigenlens.result.model import Columns, Model, flag_beyond
from eigenlens.result.schema import BASIS, PREPARATION

_PARTITION = Record(
    Partition,
    {"centres": Floats("centres directions"), "owners": Positions("centres", among="centres")},
)


def label_columns(labels: Indices, one_cloud: bool) -> dict[str, Indices]:
    if one_cloud:
        return {"cluster": np.ones_like(labels), "segment": labels + 1}
    return {"cluster": labels + 1}


@dataclass(frozen=True)
class ClusterModel(Model):
    preparation: Preparation
    space: Basis
    partition: Partition
    one_cloud: bool
    reach: float  # a row further than this from every centre is unusual

    kind = "clusters"

    @classmethod
    def schema(cls) -> Record:
        return Record(
            cls,
            {
                "preparation": PREPARATION,
                "space": BASIS,
                "partition": _PARTITION,
                "one_cloud": Flag(),
                "reach": Number(),
            },
        )

    def place(self, new: NewRows) -> Columns:
        return label_columns(self.partition.assign(self.space.enter(new.filled)), self.one_cloud)

    def flag(self, new: NewRows) -> tuple[Columns, Sequence[Note]]:
        distances = self.partition.distances(self.space.enter(new.filled))
        return flag_beyond(distances, self.reach, "every centre")


MODELS = (ClusterModel,)
