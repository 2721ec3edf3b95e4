"""Clusters that can label new rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.checks.clusters.points import as_compared
from eigenlens.dataset.preprocessor import NewRows, Preprocessor
from eigenlens.dataset.space import Basis
from eigenlens.methods.partition import Partition, Planes
from eigenlens.result.fields import (
    Count,
    Field,
    Flag,
    Floats,
    Loading,
    Many,
    Number,
    Optional,
    Positions,
    Record,
    Since,
    Text,
    need,
)
from eigenlens.result.model import Columns, Model
from eigenlens.result.schema import BASIS


def _check_planes(planes: Planes, _: Loading) -> None:
    known = max(planes.firsts.max(), planes.seconds.max()) <= planes.groups.max()
    need(known, "model/partition/planes", "between groups of centres")


_PLANES = Record(
    Planes,
    {
        "groups": Positions("centres", among="centres"),
        "firsts": Positions("planes", among="centres"),
        "seconds": Positions("planes", among="centres"),
        "normals": Floats("planes directions"),
        "thresholds": Floats("planes"),
    },
    check=_check_planes,
)
_PARTITION = Record(
    Partition,
    {
        "centres": Floats("centres directions"),
        "owners": Positions("centres", among="centres"),
        "whitening": Since(2, Optional(Floats("directions whitened")), None),
        "planes": Since(2, Optional(_PLANES), None),
    },
)


def label_columns(labels: Indices, one_cloud: bool, names: Sequence[str]) -> dict[str, Any]:
    noun = "segment" if one_cloud else "cluster"
    columns = {"cluster": np.ones_like(labels), noun: labels + 1}
    return columns | ({f"{noun}_name": np.array(names)[labels]} if names else {})


@dataclass(frozen=True)
class ClusterModel(Model):
    preprocessor: Preprocessor
    space: Basis
    partition: Partition
    one_cloud: bool
    reach: float  # a row further than this from every centre is unusual
    metric: str
    names: Sequence[str]  # of every part, if the user has named any
    singles: int  # clusters of one row, which is then their centre

    kind = "clusters"
    saved: ClassVar[Mapping[str, Field]] = {
        "space": BASIS,
        "partition": _PARTITION,
        "one_cloud": Flag(),
        "reach": Number(),
        "metric": Since(2, Text(("euclidean", "cosine", "manhattan")), "euclidean"),
        "names": Since(2, Many(Text()), ()),
        "singles": Since(2, Count(), 0),
    }

    def _check(self, loading: Loading) -> None:
        need(len(self.names) in (0, self.partition.owners.max() + 1), "model/names", "one each")

    @property
    def rows_held(self) -> int:
        return self.singles

    def place(self, new: NewRows) -> Columns:
        return label_columns(self.partition.assign(self._enter(new)), self.one_cloud, self.names)

    def flag(self, new: NewRows) -> Columns:
        return {"unusual": self.partition.distances(self._enter(new)) > self.reach}

    def _enter(self, new: NewRows) -> Array:
        return as_compared(self.space.enter(new.filled), self.metric)


MODELS = (ClusterModel,)
