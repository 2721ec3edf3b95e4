"""A PCA that can score new rows. It holds none of the rows that it was fitted on."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from eigenlens.arrays import Array
from eigenlens.checks.outliers import OutlierLimits, Plane
from eigenlens.dataset.frames import numbered
from eigenlens.dataset.preprocessor import NewRows, Preprocessor
from eigenlens.methods.pca.blocks import project
from eigenlens.result.fields import Field, Flag, Floats, Loading, Number, Optional, Record, need
from eigenlens.result.model import Columns, Model


@dataclass(frozen=True)
class Scoring:
    """From prepared rows to the columns PC1… and, if rotated, RC1…."""

    axes: Array  # (k, p)
    variances: Array  # (k,)
    spread: Array  # (p,), each prepared column's standard deviation
    whiten: bool
    rotation: Array | None  # (k, k), from scores to rotated scores of unit variance

    def scores(self, filled: Array, center: Array, scale: Array) -> Array:
        return project(filled, center, self.spread, (self.axes / scale).T)

    def columns(self, scores: Array) -> Columns:
        columns = numbered("PC", scores / np.sqrt(self.variances) if self.whiten else scores)
        return (
            columns if self.rotation is None else columns | numbered("RC", scores @ self.rotation)
        )


_SCORING = Record(
    Scoring,
    {
        "axes": Floats("components features"),
        "variances": Floats("components", positive=True),
        "spread": Floats("features"),
        "whiten": Flag(),
        "rotation": Optional(Floats("components components")),
    },
)
_PLANE = Record(
    Plane,
    {
        "axes": Floats("axes features"),
        "variances": Floats("axes", positive=True),
        "noise": Number(),
    },
)
_LIMITS = Record(OutlierLimits, {"plane": _PLANE, "t2": Number(), "q": Number()})


@dataclass(frozen=True)
class PCAModel(Model):
    preprocessor: Preprocessor
    scoring: Scoring
    limits: OutlierLimits

    kind = "pca"
    saved: ClassVar[Mapping[str, Field]] = {"scoring": _SCORING, "limits": _LIMITS}

    def _check(self, loading: Loading) -> None:
        need(loading.sizes["components"] * loading.sizes["axes"], "the model", "of a component")

    def place(self, new: NewRows) -> Columns:
        center, scale = self.preprocessor.center, self.preprocessor.scale
        return self.scoring.columns(self.scoring.scores(new.filled, center, scale))

    def flag(self, new: NewRows) -> Columns:
        unusual = np.zeros(len(new.rows), dtype=bool)
        judged = self.limits.judge(new.observed)
        unusual[judged.flagged] = True
        return {"T2": judged.t2, "Q": judged.q, "unusual": unusual}


MODELS = (PCAModel,)
