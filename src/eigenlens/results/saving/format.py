"""Format 1 of a saved model: every field of every kind.

Files outlive the code. A change to the names or meanings here needs a new format number, and
files of this one must still load.
"""

from typing import Any

import numpy as np

from eigenlens.result.fields import (
    Count,
    Flag,
    Floats,
    Loading,
    Many,
    Number,
    Optional,
    Positions,
    Record,
    Text,
    need,
)

FORMAT = 1

_NAMES = Many(Text())
_NO_POSITIONS = np.empty(0, dtype=int)


def _check_recipe(recipe: Any, loading: Loading) -> None:
    loading.agree("features", len(recipe.features), "the recipe")
    loading.agree("ends", 2, "the recipe")
    need(0 < len(recipe.inputs) == len(set(recipe.inputs)), "the recipe", "of distinct columns")
    need(all(each.levels for each in recipe.categories), "the recipe", "of categories with levels")
    changed = {*recipe.logged, *recipe.negated, *(code.column for code in recipe.codes)}
    need(changed <= set(recipe.measures), "the recipe", "of its own measures only")


def _check_space(space: Any, loading: Loading) -> None:
    if space.axes is None:
        loading.agree("directions", len(space.center), "the space")


def _check_kernel_model(model: Any, loading: Loading) -> None:
    sizes, where = loading.sizes, "the expansion"
    is_given = model.kernel.name == "precomputed"
    need(sizes["outputs"] > 1 and sizes["references"], where, "of at least one component")
    loading.agree("coordinates", 0 if is_given else sizes["features"], where)
    if is_given:
        loading.agree("references", sizes["features"], where)


def _check_pca_model(model: Any, loading: Loading) -> None:
    need(loading.sizes["components"], "the model", "of at least one component")


def _check_tsne_model(model: Any, loading: Loading) -> None:
    need(model.maps and 1 <= loading.sizes["dimensions"] <= 3, "the model", "of at least one map")
    if any(each.metric == "precomputed" for each in model.maps):
        loading.agree("rows", loading.sizes["directions"], "the distances")


_RECIPE = Record(
    "dataset.recipe.Recipe",
    {
        "measures": Many(Text(), "measures"),
        "categories": Many(Record("dataset.recipe.Category", {"name": Text(), "levels": _NAMES})),
        "logged": _NAMES,
        "negated": _NAMES,
        "bounds": Optional(Floats("ends measures")),
        "codes": Many(Record("dataset.recipe.Code", {"column": Text(), "value": Number()})),
    },
    check=_check_recipe,
)
_SCALING = {"center": Floats("features"), "scale": Floats("features", positive=True)}
_IMPUTER = Record(
    "methods.pca.imputation.Imputer",
    {**_SCALING, "factors": Floats("factors features"), "rows": Count(), "converged": Flag()},
)
_PREPARATION = Record(
    "dataset.preparation.Preparation",
    {
        "recipe": _RECIPE,
        "imputer": Optional(_IMPUTER),
        **_SCALING,
        "na": _NAMES,
        "feet_inches": _NAMES,
        "keep_codes": Flag(),
    },
)

_COMPONENTS = {
    "axes": Floats("components features"),
    "variances": Floats("components", positive=True),
}
_SCORING = Record(
    "analyses.pca.model.Scoring",
    {
        **_COMPONENTS,
        "spread": Floats("features"),
        "whiten": Flag(),
        "rotation": Optional(Floats("components components")),
    },
)
_PLANE = Record("checks.outliers.Plane", {**_COMPONENTS, "noise": Number()})
_LIMITS = Record("checks.outliers.OutlierLimits", {"plane": _PLANE, "t2": Number(), "q": Number()})

_KERNEL = Record(
    "methods.kernel_pca.kernels.Kernel",
    {
        "name": Text(("rbf", "polynomial", "cosine", "linear", "precomputed")),
        "gamma": Number(),
        "degree": Number(),
        "coef0": Number(),
    },
)
_EXPANSION = Record(
    "methods.kernel_pca.kernels.Expansion",
    {
        "origin": Floats("features"),
        "references": Floats("references coordinates"),
        "coefficients": Floats("references outputs"),
        "offset": Floats("outputs"),
    },
)

_SPACE = Record(
    "dataset.space.RowSpace",
    {**_SCALING, "axes": Optional(Floats("directions features"))},
    check=_check_space,
)
_PARTITION = Record(
    "methods.kmeans.Partition",
    {"centres": Floats("centres directions"), "owners": Positions("centres", among="centres")},
)
_MAP = Record(
    "methods.tsne.fit.Map",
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

KINDS = {
    "pca": Record(
        "analyses.pca.model.PCAModel",
        {"preparation": _PREPARATION, "scoring": _SCORING, "limits": _LIMITS},
        check=_check_pca_model,
    ),
    "kernel_pca": Record(
        "analyses.kernel_pca.result.KernelModel",
        {
            "preparation": _PREPARATION,
            "kernel": _KERNEL,
            "expansion": _EXPANSION,
            "farthest": Number(),
        },
        check=_check_kernel_model,
    ),
    "clusters": Record(
        "analyses.clusters.result.ClusterModel",
        {
            "preparation": _PREPARATION,
            "space": _SPACE,
            "partition": _PARTITION,
            "one_cloud": Flag(),
            "reach": Number(),
        },
    ),
    "tsne": Record(
        "analyses.maps.result.TSNEModel",
        {
            "preparation": _PREPARATION,
            "space": _SPACE,
            "points": Floats("rows directions"),
            "maps": Many(_MAP, "maps"),
            "suffixes": Many(Text(), "maps"),
            "reach": Number(),
        },
        check=_check_tsne_model,
    ),
}


def rows_held(kind: str, model: Any) -> int:
    """How many of the fitted rows could be recovered from the file."""
    if kind == "kernel_pca":
        return len(model.expansion.references)
    return len(model.points) if kind == "tsne" else 0
