"""The kinds of field in a saved model. Each writes itself, and checks itself as it is read."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray


class DamageError(ValueError):
    """What is wrong with a file, as a clause."""


@dataclass
class Loading:
    read_array: Callable[[str], NDArray[Any]]
    format: int
    sizes: dict[str, int] = field(default_factory=dict)  # each named length, once it has been seen

    def agree(self, name: str, size: int, where: str) -> None:
        if self.sizes.setdefault(name, size) != size:
            raise DamageError(f"{where} has {size:,} {name}, not {self.sizes[name]:,}")


def need(condition: object, where: str, expected: str) -> None:
    if not condition:
        raise DamageError(f"{where} is not {expected}")


class Field(ABC):
    def write(self, value: Any, where: str, arrays: dict[str, NDArray[Any]]) -> Any:
        """The value as JSON. Arrays go into `arrays`, under their names in the file."""
        return value

    @abstractmethod
    def read(self, stored: Any, where: str, loading: Loading) -> Any: ...


@dataclass(frozen=True)
class Text(Field):
    choices: tuple[str, ...] = ()

    def read(self, stored: Any, where: str, loading: Loading) -> Any:
        need(isinstance(stored, str), where, "text")
        need(not self.choices or stored in self.choices, where, " or ".join(self.choices))
        return stored


class Flag(Field):
    def write(self, value: Any, where: str, arrays: dict[str, NDArray[Any]]) -> Any:
        return bool(value)

    def read(self, stored: Any, where: str, loading: Loading) -> Any:
        need(isinstance(stored, bool), where, "true or false")
        return stored


class Count(Field):
    def write(self, value: Any, where: str, arrays: dict[str, NDArray[Any]]) -> Any:
        return int(value)

    def read(self, stored: Any, where: str, loading: Loading) -> Any:
        need(type(stored) is int and stored >= 0, where, "a count")
        return stored


class Number(Field):
    """JSON has no infinity, which a limit can be, so that is written as "inf"."""

    def write(self, value: Any, where: str, arrays: dict[str, NDArray[Any]]) -> Any:
        return "inf" if value == math.inf else float(value)

    def read(self, stored: Any, where: str, loading: Loading) -> Any:
        is_number = type(stored) in (int, float) and math.isfinite(stored)
        need(is_number or stored == "inf", where, "a number")
        return float(stored)


@dataclass(frozen=True)
class Floats(Field):
    shape: str  # the names of its lengths; arrays that share a name must agree
    positive: bool = False

    def write(self, value: Any, where: str, arrays: dict[str, NDArray[Any]]) -> Any:
        arrays[f"{where}.npy"] = np.asarray(value)
        return f"{where}.npy"

    def read(self, stored: Any, where: str, loading: Loading) -> Any:
        need(stored == f"{where}.npy", where, "the name of its array")
        array, names = loading.read_array(stored), self.shape.split()
        need(array.ndim == len(names), where, f"an array of {' by '.join(names)}")
        for name, size in zip(names, array.shape, strict=True):
            loading.agree(name, size, where)
        self.check(array, where, loading)
        return array

    def check(self, array: NDArray[Any], where: str, loading: Loading) -> None:
        need(array.dtype.kind == "f" and np.isfinite(array).all(), where, "all finite numbers")
        need(not self.positive or (array > 0).all(), where, "all above zero")


@dataclass(frozen=True, kw_only=True)
class Positions(Floats):
    among: str  # the length that they index

    def check(self, array: NDArray[Any], where: str, loading: Loading) -> None:
        within = (
            array.dtype.kind != "f" and ((array >= 0) & (array < loading.sizes[self.among])).all()
        )
        need(array.size and within, where, f"positions among the {self.among}")


@dataclass(frozen=True)
class Optional(Field):
    present: Field

    def write(self, value: Any, where: str, arrays: dict[str, NDArray[Any]]) -> Any:
        return None if value is None else self.present.write(value, where, arrays)

    def read(self, stored: Any, where: str, loading: Loading) -> Any:
        return None if stored is None else self.present.read(stored, where, loading)


@dataclass(frozen=True)
class Many(Field):
    item: Field
    length: str | None = None

    def write(self, value: Any, where: str, arrays: dict[str, NDArray[Any]]) -> Any:
        return [self.item.write(each, f"{where}/{at}", arrays) for at, each in enumerate(value)]

    def read(self, stored: Any, where: str, loading: Loading) -> Any:
        need(isinstance(stored, list), where, "a list")
        if self.length:
            loading.agree(self.length, len(stored), where)
        return tuple(
            self.item.read(each, f"{where}/{at}", loading) for at, each in enumerate(stored)
        )


@dataclass(frozen=True)
class Since(Field):
    """A record's field that files have from this format on."""

    format: int
    present: Field
    earlier: Any  # the value that makes an older model behave as it did

    def write(self, value: Any, where: str, arrays: dict[str, NDArray[Any]]) -> Any:
        return self.present.write(value, where, arrays)

    def read(self, stored: Any, where: str, loading: Loading) -> Any:
        return self.present.read(stored, where, loading)


@dataclass(frozen=True)
class OneOf(Field):
    """One of several records, stored under its name here."""

    records: Mapping[str, "Record"]

    def write(self, value: Any, where: str, arrays: dict[str, NDArray[Any]]) -> Any:
        name = next(name for name, each in self.records.items() if type(value) is each.dataclass)
        return {name: self.records[name].write(value, where, arrays)}

    def read(self, stored: Any, where: str, loading: Loading) -> Any:
        is_one = (
            isinstance(stored, dict) and len(stored) == 1 and stored.keys() <= self.records.keys()
        )
        need(is_one, where, f"one of {', '.join(self.records)}")
        ((name, record),) = stored.items()
        return self.records[name].read(record, where, loading)


@dataclass(frozen=True)
class Replaced(Since):
    """A field that older files have in another form. `earlier` is the Field that reads that."""

    def read(self, stored: Any, where: str, loading: Loading) -> Any:
        field = self.earlier if loading.format < self.format else self.present
        return field.read(stored, where, loading)


@dataclass(frozen=True)
class Record(Field):
    """A dataclass. The file never names a class, so it cannot choose what is built."""

    dataclass: type[Any]
    fields: Mapping[str, Field]
    unsaved: Mapping[str, Any] = field(default_factory=dict)  # what new rows do not need
    check: Callable[[Any, Loading], None] | None = None
    key: str = ""  # its name in the file, if not that of the attribute which holds it

    def write(self, value: Any, where: str, arrays: dict[str, NDArray[Any]]) -> Any:
        return {
            (key := _key(name, each)): each.write(getattr(value, name), f"{where}/{key}", arrays)
            for name, each in self.fields.items()
        }

    def read(self, stored: Any, where: str, loading: Loading) -> Any:
        absent = {
            name: each.earlier
            for name, each in self.fields.items()
            if type(each) is Since and loading.format < each.format
        }
        present = {
            _key(name, each): name for name, each in self.fields.items() if name not in absent
        }
        is_whole = isinstance(stored, dict) and stored.keys() == present.keys()
        need(is_whole, where, f"a record of {', '.join(present)}")
        values = absent | {
            name: self.fields[name].read(stored[key], f"{where}/{key}", loading)
            for key, name in present.items()
        }
        record = self.dataclass(**values, **self.unsaved)
        if self.check:
            self.check(record, loading)
        return record


def _key(name: str, held: Field) -> str:
    return (held.key if isinstance(held, Record) else "") or name
