"""Evidence that is worked out when it is first read."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from eigenlens.parallel import using_threads

Value = TypeVar("Value")


def lazy(compute: Callable[[Any], Value]) -> functools.cached_property[Value]:
    """A cached property that keeps to its dataset's `threads=`, however late it is computed."""

    @functools.wraps(compute)
    def within_threads(self: Any) -> Value:
        with using_threads(self.dataset.options.threads):
            return compute(self)

    return functools.cached_property(within_threads)
