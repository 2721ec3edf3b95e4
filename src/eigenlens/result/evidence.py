"""What one analysis has worked out. Its tables, sentences and charts all read from that."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.dataset.dataset import Dataset
from eigenlens.methods.pca.fit import PCAFit
from eigenlens.parallel import using_threads

Value = TypeVar("Value")


@dataclass(frozen=True)
class FoundColumn:
    """A value for each row, such as its cluster, that any chart of rows can be coloured by."""

    name: str
    keywords: Sequence[str]  # that ask for it in `color=`
    values: Callable[[], Array | Indices]  # numbers, or positions in `levels`
    levels: Sequence[str] | None = None
    limits: tuple[float, float] | None = None  # of the numbers' colours
    usual: bool = False  # colours the rows unless a column of the table does
    nested: Sequence["FoundColumn"] = ()  # its levels from coarse to fine, this one included


@dataclass(frozen=True)
class Projection:
    """The leading components, against which a report shows every analysis's rows."""

    fit: PCAFit
    shares: Array  # of the principal components
    names: Sequence[str]  # of those below, which may be rotated
    weights: Array  # (components, columns), from standardised rows to scores
    scores: Array  # (rows, components)
    leading_columns: Indices  # all columns, the closest to those components first


class Evidence(ABC):
    """Besides its own arrays, an analysis may offer the others' charts what is listed here."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset

    @property
    @abstractmethod
    def description(self) -> str:
        """The method and its settings, for a report's record."""

    def found_columns(self) -> Sequence[FoundColumn]:
        return ()

    def unusual_rows(self) -> Indices:
        """The rows that a chart's sample should keep, the most unusual first."""
        return np.arange(0)

    @property
    def metric(self) -> str | None:
        """The distance between rows that it used, if that is not the dataset's own."""
        return None

    @property
    def projection(self) -> Projection | None:
        return None


def lazy(compute: Callable[[Any], Value]) -> functools.cached_property[Value]:
    """A cached property that keeps to its dataset's `threads=`, however late it is computed."""

    @functools.wraps(compute)
    def within_threads(self: Any) -> Value:
        with using_threads(self.dataset.options.threads):
            return compute(self)

    return functools.cached_property(within_threads)
