"""A kernel PCA that can score new rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from eigenlens.dataset.frames import numbered
from eigenlens.dataset.preprocessor import NewRows, Preprocessor
from eigenlens.methods.kernel_pca.fit import place, remoteness
from eigenlens.methods.kernel_pca.kernels import Expansion, Kernel
from eigenlens.result.fields import Field, Floats, Loading, Number, Record, Text, need
from eigenlens.result.model import Columns, Model

_ROUNDING = 1e-9
_KERNEL = Record(
    Kernel,
    {
        "name": Text(("rbf", "polynomial", "cosine", "linear", "precomputed")),
        "gamma": Number(),
        "degree": Number(),
        "coef0": Number(),
    },
)
_EXPANSION = Record(
    Expansion,
    {
        "origin": Floats("features"),
        "references": Floats("references coordinates"),
        "coefficients": Floats("references outputs"),
        "offset": Floats("outputs"),
    },
)


@dataclass(frozen=True)
class KernelModel(Model):
    """Holds fitted rows, all of them or the landmarks, since new rows are compared with them."""

    preprocessor: Preprocessor
    kernel: Kernel
    expansion: Expansion
    farthest: float  # the largest squared distance of a fitted row from the feature space's mean

    kind = "kernel_pca"
    saved: ClassVar[Mapping[str, Field]] = {
        "kernel": _KERNEL,
        "expansion": _EXPANSION,
        "farthest": Number(),
    }

    def _check(self, loading: Loading) -> None:
        sizes, where = loading.sizes, "the expansion"
        is_given = self.kernel.name == "precomputed"
        need(sizes["outputs"] > 1 and sizes["references"], where, "of at least one component")
        loading.agree("coordinates", 0 if is_given else sizes["features"], where)
        if is_given:
            loading.agree("references", sizes["features"], where)

    @property
    def rows_held(self) -> int:
        return len(self.expansion.references)

    def place(self, new: NewRows) -> Columns:
        rows = new.filled if self.kernel.name == "precomputed" else new.standardised
        return numbered("KPC", place(self.expansion, self.kernel, rows))

    def flag(self, new: NewRows) -> Columns:
        if self.kernel.name == "precomputed":  # a new row's kernel with itself is not given
            return {}
        distances = remoteness(self.expansion, self.kernel, new.standardised)
        return {"unusual": distances > self.farthest * (1 + _ROUNDING)}


MODELS = (KernelModel,)
