"""What every public function does around its own work."""

import functools
import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, ParamSpec, TypeVar, cast

from eigenlens.dataset.dataset import Dataset
from eigenlens.errors import InputError, option
from eigenlens.options import Options
from eigenlens.parallel import using_threads
from eigenlens.result.base import Result
from eigenlens.result.method import Setting, shared_settings

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome", bound=Result)

_DATA = "a path or several; a pandas, polars, Arrow or Dask table; an array or a sparse matrix"
_MAY_HOLD_ROWS = ("data", "label", "color", "text", "start")


def count_or_share(n_components: object) -> tuple[int | None, float | None]:
    """A count of components, or a share of variance, or neither for "auto"."""
    if n_components is None or n_components == "auto":
        return None, None
    if isinstance(n_components, Integral) and int(n_components) >= 1:
        return int(n_components), None
    if isinstance(n_components, Real) and 0 < float(n_components) <= 1:
        return None, float(n_components)
    raise InputError(
        f"{option('n_components', n_components)} is not possible: give a count, a share of "
        "variance such as 0.75, or 'auto'."
    )


def without_pca_options(given: Mapping[str, Any], method: str) -> Options:
    """The shared options, refusing those that only a PCA can act on."""
    options = Options.of(given)
    for name in ("target", "supplementary_rows"):
        if getattr(options, name):
            raise InputError(f"{method} cannot use {option(name)}, which is for pca and explore.")
    return options


def public(
    settings: Sequence[Setting],
) -> Callable[[Callable[Arguments, Outcome]], Callable[Arguments, Outcome]]:
    """Describes every option in `help()`, honours `threads=`, and records how to repeat a call."""

    def decorate(analyse: Callable[Arguments, Outcome]) -> Callable[Arguments, Outcome]:
        signature = inspect.signature(analyse)

        @functools.wraps(analyse)
        def run(*arguments: Arguments.args, **options: Arguments.kwargs) -> Outcome:
            threads: Any = options.get("threads")
            with using_threads(threads):
                bound: Any = signature.bind(*arguments, **options)
                if isinstance(data := bound.arguments["data"], Dataset):
                    # Only here is an option that is given at its default told from one that is not.
                    shared = {name: options[name] for name in options.keys() & vars(data.options)}
                    bound.arguments["data"] = data.with_options(**shared)
                result = analyse(*bound.args, **bound.kwargs)
            placed = dict(zip(signature.parameters, arguments, strict=False))
            spelled = [spell(value, name) for name, value in placed.items()]
            spelled += [f"{name}={spell(value, name)}" for name, value in options.items()]
            result.command = f"eigenlens.{analyse.__name__}({', '.join(spelled)})"
            given = placed | options
            lasting = (each.name for each in settings if each.expires is None)  # for other rows too
            own = {name: given[name] for name in lasting if name in given}
            result._again = functools.partial(cast(Any, run), **own)
            return result

        run.__doc__ = f"{inspect.getdoc(analyse)}\n\n{_described(settings)}"
        return run

    return decorate


def _described(settings: Sequence[Setting]) -> str:
    helps = {"data": _DATA} | {
        each.name: each.description for each in (*settings, *shared_settings())
    }
    return "Args:\n" + "\n".join(f"    {name}: {text}" for name, text in helps.items())


def spell(value: Any, name: str) -> str:
    """A value as Python source. Data goes by a name, and a file by its name without its folder."""
    if isinstance(value, os.PathLike) or (name in ("data", "join") and isinstance(value, str)):
        return repr(os.path.basename(value))  # noqa: PTH119
    if isinstance(value, list | tuple) and name not in _MAY_HOLD_ROWS:
        return f"[{', '.join(spell(each, name) for each in value)}]"
    if isinstance(value, dict) and name not in ("join", *_MAY_HOLD_ROWS):
        return repr(value)
    return repr(value) if isinstance(value, str | int | float | None) else name
