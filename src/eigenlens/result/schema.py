"""The records that all saved models share.

Files outlive the code. A new field is a `Since` of the next format, and any other change to a
name or a meaning needs a migration.
"""

from typing import Any

from eigenlens.dataset.kinds.layout import Layout
from eigenlens.dataset.kinds.square import Coordinates
from eigenlens.dataset.kinds.survey import Answers
from eigenlens.dataset.normalize import METHODS, Normalize
from eigenlens.dataset.preprocessor import Preprocessor
from eigenlens.dataset.recipe import Category, Code, Notation, Recipe
from eigenlens.dataset.space import Basis
from eigenlens.dataset.steps import Clip, Log, Negate, Step
from eigenlens.dataset.time import Calendar, Changes
from eigenlens.methods.pca.imputation import Imputer
from eigenlens.result.fields import (
    Count,
    Flag,
    Floats,
    Loading,
    Many,
    Number,
    OneOf,
    Optional,
    Record,
    Replaced,
    Since,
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
    read = set(recipe.read or recipe.measures)
    used = {*recipe.measures, *(code.column for code in recipe.codes)}
    used |= {each.column for each in recipe.notations}
    need(used <= read, "the recipe", "of its own measures only")
    for step in recipe.steps:
        need(not isinstance(step, Clip) or read <= set(step.columns), "the clipping", "of them all")


def _from_format_1(logged: Any, negated: Any, bounds: Any, **rest: Any) -> Recipe:
    """That format had a field for each step."""
    steps: list[Step] = [Log(logged)] * bool(logged)
    steps += [Negate(negated)] * bool(negated)
    steps += [] if bounds is None else [Clip(rest["measures"], bounds)]
    return Recipe(steps=tuple(steps), **rest)


def _check_space(space: Basis, loading: Loading) -> None:
    if space.axes is None:
        loading.agree("directions", len(space.center), "the space")


_STEPS = {
    "normalize": Record(Normalize, {"method": Text(METHODS), "size": Number()}),
    "log": Record(
        Log,
        {"columns": _NAMES, "softened": Many(Text(), "knees"), "knees": Many(Number(), "knees")},
    ),
    "changes": Record(
        Changes, {"calendar": Optional(Record(Calendar, {"time": _NAMES, "unit": _NAMES}))}
    ),
    "negate": Record(Negate, {"columns": _NAMES}),
    "clip": Record(Clip, {"columns": Many(Text(), "clipped"), "bounds": Floats("ends clipped")}),
}
_COLUMNS = {
    "measures": Many(Text(), "measures"),
    "categories": Many(Record(Category, {"name": Text(), "levels": _NAMES})),
    "codes": Many(Record(Code, {"column": Text(), "value": Number()})),
}
_NOTATION = {
    "column": Text(),
    "decimal": Text((".", ",")),
    "unit": Text(),
    "scaled": Flag(),
    "gaps": _NAMES,
}
_FORMAT_1_STEPS = {"logged": _NAMES, "negated": _NAMES, "bounds": Optional(Floats("ends measures"))}
_RECIPE = Replaced(
    2,
    Record(
        Recipe,
        {
            **_COLUMNS,
            "steps": Many(OneOf(_STEPS)),
            "read": _NAMES,
            "notations": Many(Record(Notation, _NOTATION)),
        },
        check=_check_recipe,
    ),
    Record(_from_format_1, {**_COLUMNS, **_FORMAT_1_STEPS}, check=_check_recipe),  # type: ignore[arg-type]
)
_COORDINATES = {
    "columns": Many(Text(), "anchors"),
    "center": Floats("anchors"),
    "axes": Floats("anchors principal"),
}
_LAYOUT = Record(
    Layout,
    {
        "turned": Flag(),
        "pivot": _NAMES,
        "coordinates": Optional(Record(Coordinates, _COORDINATES)),
        "answers": Many(Record(Answers, {"columns": _NAMES, "ranks": _NAMES})),
    },
)
_SCALING = {"center": Floats("features"), "scale": Floats("features", positive=True)}
_IMPUTER = Record(
    Imputer,
    {**_SCALING, "factors": Floats("factors features"), "rows": Count(), "converged": Flag()},
)
PREPROCESSOR = Record(
    Preprocessor,
    {
        "recipe": _RECIPE,
        "imputer": Optional(_IMPUTER),
        **_SCALING,
        "na": _NAMES,
        "feet_inches": _NAMES,
        "keep_codes": Flag(),
        "layout": Since(2, _LAYOUT, Layout()),
    },
    key="preparation",
)

BASIS = Record(
    Basis,
    {**_SCALING, "axes": Optional(Floats("directions features"))},
    check=_check_space,
)
