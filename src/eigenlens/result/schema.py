"""The records that all saved models share.

Files outlive the code. A new field is a `Since` of the next format, and any other change to a
name or a meaning needs a migration.
"""

from eigenlens.dataset.preparation import Preparation
from eigenlens.dataset.recipe import Category, Code, Recipe
from eigenlens.dataset.space import Basis
from eigenlens.methods.pca.imputation import Imputer
from eigenlens.result.fields import (
    Count,
    Flag,
    Floats,
    Loading,
    Many,
    Number,
    Optional,
    Record,
    Text,
    need,
)

FORMAT = 2

_NAMES = Many(Text())


def _check_recipe(recipe: Recipe, loading: Loading) -> None:
    loading.agree("features", len(recipe.features), "the recipe")
    loading.agree("ends", 2, "the recipe")
    need(0 < len(recipe.inputs) == len(set(recipe.inputs)), "the recipe", "of distinct columns")
    need(all(each.levels for each in recipe.categories), "the recipe", "of categories with levels")
    changed = {*recipe.logged, *recipe.negated, *(code.column for code in recipe.codes)}
    need(changed <= set(recipe.measures), "the recipe", "of its own measures only")


def _check_space(space: Basis, loading: Loading) -> None:
    if space.axes is None:
        loading.agree("directions", len(space.center), "the space")


_RECIPE = Record(
    Recipe,
    {
        "measures": Many(Text(), "measures"),
        "categories": Many(Record(Category, {"name": Text(), "levels": _NAMES})),
        "logged": _NAMES,
        "negated": _NAMES,
        "bounds": Optional(Floats("ends measures")),
        "codes": Many(Record(Code, {"column": Text(), "value": Number()})),
    },
    check=_check_recipe,
)
_SCALING = {"center": Floats("features"), "scale": Floats("features", positive=True)}
_IMPUTER = Record(
    Imputer,
    {**_SCALING, "factors": Floats("factors features"), "rows": Count(), "converged": Flag()},
)
PREPARATION = Record(
    Preparation,
    {
        "recipe": _RECIPE,
        "imputer": Optional(_IMPUTER),
        **_SCALING,
        "na": _NAMES,
        "feet_inches": _NAMES,
        "keep_codes": Flag(),
    },
)

BASIS = Record(
    Basis,
    {**_SCALING, "axes": Optional(Floats("directions features"))},
    check=_check_space,
)
