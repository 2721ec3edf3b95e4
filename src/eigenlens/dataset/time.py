"""Which columns put the rows in order of time, and each row's change from the one before it."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from eigenlens.arrays import Array, Indices, is_sparse
from eigenlens.checks.serial import Timeline
from eigenlens.dataset.columns import names_present
from eigenlens.dataset.steps import Measures, Step
from eigenlens.errors import InputError, option
from eigenlens.notes import Note, Weight, listed
from eigenlens.options import Options
from eigenlens.table.cells import fold
from eigenlens.table.table import Column, Table

_TIME = re.compile(r"time|t|period|date|year|yr|quarter|qtr|month|week|day|hour|wave|step|timestep")
_BIRTH = re.compile(r"dob|yob|birth|born|built|founded")  # facts about a row, and not its time
_WITHIN_YEAR = "quarter", "qtr", "month", "week", "day", "hour", "time"  # the longest first
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MOST_UNITS = 6  # columns that are tried


@dataclass(frozen=True)
class Calendar:
    time: tuple[str, ...]  # such as year and month
    unit: tuple[str, ...] = ()  # in a panel, the column that says whose series a row is of

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.unit, *self.time)

    def timeline(self, table: Table) -> Timeline:
        units = _ranks(table.text(*self.unit)) if self.unit else np.zeros(table.height, int)
        times = pl.DataFrame([_instants(table, name) for name in self.time])
        return Timeline(units, _ranks(times.to_struct() if times.width > 1 else times.to_series()))


@dataclass(frozen=True)
class Changes(Step):
    """Each row less the one before it in its unit. With no calendar, the row above it."""

    makes_gaps: ClassVar[bool] = True

    calendar: Calendar | None

    @classmethod
    def of(cls, table: Table, options: Options) -> "Changes":
        if is_sparse(table.values.data):
            raise InputError(f"{option('changes', True)} needs a dense table.")
        excluded = names_present(table, options.exclude)
        found = find_calendar(table, excluded)
        dated = (each.name for each in table.columns if each.kind in ("dates", "years"))
        dates = [name for name in dated if name not in excluded]
        if dates and not found:
            raise InputError(
                f"{option('changes', True)} needs one row for each time and unit, but {dates[0]!r} "
                f"repeats, and no column tells those rows apart. Name the column of units in "
                f"{option('categories')}, or use {option('exclude', dates[0])} to go by position."
            )
        return cls(found and found[0])

    @classmethod
    def fit(cls, measures: Measures, options: Options, notes: list[Note]) -> Step | None:
        if not options.changes:
            return None
        step = cls.of(measures.table, options)
        by = step.calendar or Calendar(())
        text = "Each row was replaced by its change from the one "
        text += f"before it by {listed(by.time)}" if by.time else "above it"
        text += f" within its {by.unit[0]}, so each first row" if by.unit else ", so the first row"
        nameless = "Each row was replaced by its change from the one before it."
        note = Note(f"{text} is left out.", Weight.MATTERS, columns=by.columns, nameless=nameless)
        notes.append(note)
        return step

    def previous(self, table: Table) -> Indices:
        """For each of the table's rows, the position of the one before it, or -1."""
        previous = np.arange(table.height) - 1
        if self.calendar:
            before, after = self.calendar.timeline(table).steps()
            previous[:], previous[after] = -1, before
        return previous

    def apply(self, measures: Measures) -> Array:
        previous = self.previous(measures.table)[measures.rows]
        changes, has = np.full(measures.values.shape, np.nan), previous >= 0
        changes[has] = measures.values[has] - measures.at(previous[has]).values
        return changes

    def describe(self, names: Sequence[str], descriptions: Sequence[str]) -> Sequence[str]:
        return [f"change in {text}" for text in descriptions]


def find_calendar(table: Table, excluded: Collection[str]) -> tuple[Calendar, Timeline] | None:
    """The first that gives each row a place of its own, in series of three rows or more."""
    late = (each for each in table.columns[200:] if each.kind in ("dates", "years", "text"))
    columns = [each for each in (*table.columns[:200], *late) if each.name not in excluded]
    columns = [each for each in columns if each.missing <= 0.02 * table.height]
    repeated = []
    for time in _times(table, columns):
        times = Calendar(time).timeline(table).times
        if (count := times.max() + 1) >= 0.98 * table.height:
            return Calendar(time), Timeline(np.zeros(table.height, int), times)
        repeated.append((time, times, count))
    for time, times, count in repeated:
        levels = {name: table.text(name).n_unique() for name in _units(table, columns, time, count)}
        for name in sorted(levels, key=levels.__getitem__):
            if 0.98 * table.height / count <= levels[name] <= table.height / 3:
                units = _ranks(table.text(name))
                if pl.Series(units * count + times).n_unique() >= 0.98 * table.height:
                    return Calendar(time, (name,)), Timeline(units, times)
    return None


def _units(table: Table, columns: list[Column], time: tuple[str, ...], times: int) -> list[str]:
    """Columns of names; and leading numbers, if there is one for nearly each run of times."""
    others = [each for each in columns if each.name not in time]
    named = [each.name for each in others if each.kind in ("text", "identifiers", "codes")]
    leading = (each.name for each in others[:3] if each.role == "measure")
    numbers = {name: pl.Series(table.values.column(name)).n_unique() for name in leading}
    return named[:_MOST_UNITS] + [n for n in numbers if numbers[n] * times <= 1.2 * table.height]


def _times(table: Table, columns: list[Column]) -> Iterator[tuple[str, ...]]:
    named = {fold(each.name): each for each in columns if _TIME.fullmatch(fold(each.name))}
    dated = [c for c in columns if c.kind in ("dates", "years") and not _BIRTH.search(fold(c.name))]
    counted = [
        c for c in named.values() if c.numeric and c not in dated and _is_even(table, c.name)
    ]
    for first in [*dated[:2], *counted[:1]]:
        time: tuple[str, ...] = (first.name,)
        yield time
        for finer in (named[name].name for name in _WITHIN_YEAR if name in named):
            if finer not in time and first in dated:
                time += (finer,)
                yield time


def _is_even(table: Table, name: str) -> bool:
    """Times come at even steps, and measured durations do not."""
    values = table.values.column(name)
    steps = np.diff(np.unique(values[~np.isnan(values)]))
    return len(steps) > 1 and bool(np.mean(np.abs(steps / np.median(steps) - 1) < 0.05) > 0.8)


def _ranks(values: pl.Series) -> Indices:
    if values.dtype == pl.String and not values.is_sorted():  # sorting every text is slow
        values = values.cast(pl.Enum(values.drop_nulls().unique().sort())).to_physical()
    ranks = values.rank("dense")
    return np.asarray(ranks.fill_null(ranks.n_unique()) - 1, dtype=int)


def _instants(table: Table, name: str) -> pl.Series:
    """Values that sort as the times do."""
    if table.find(name).numeric:
        return pl.Series(name, table.values.column(table.find(name).name), nan_to_null=True)
    text = table.text(name)
    if text.drop_nulls().head(100).str.contains(r"^\d{4}(?:-\d\d|[- ]?[qQ]\d)").all():
        return text
    distinct = text.drop_nulls().unique(maintain_order=True)
    some = distinct.gather_every(len(distinct) // 2000 + 1).str.to_lowercase()
    if not np.all(np.diff(_written_order(some)) == 1):
        distinct = distinct.gather(_written_order(distinct.str.to_lowercase()))
    elif len(distinct) == len(text):
        return pl.int_range(len(text), eager=True).alias(name)
    return text.cast(pl.Enum(distinct)).to_physical()


def _written_order(dates: pl.Series) -> Indices:
    """The order of dates in any common form, or else the order in which they first appear."""
    month = dates.str.extract(f"({'|'.join(_MONTHS)})").replace_strict(
        _MONTHS, range(1, 13), default=None
    )
    digits = dates.str.extract_all(r"\d+")
    fields: list[Array] = [
        digits.list.get(at, null_on_oob=True).cast(pl.Float64).fill_null(0).to_numpy()
        for at in range(6)
    ]
    is_clock = dates.str.contains(r"^\d+:").all()
    if month.count():  # 5 Jan 2026, Jan-26, January
        fields = [fields[0], month.fill_null(0).to_numpy(), *fields[1:5]]
    hour = 0 if is_clock else 3
    if (late := dates.str.contains("pm")).any():
        fields[hour] = fields[hour] % 12 + 12 * late.to_numpy()
    # Year first, day first or month first: whichever leaves the file most nearly in order.
    readings = [(0, 1, 2)] if is_clock or fields[0].max() > 31 else []
    readings = readings or [
        (2, m, 1 - m) for m in (1, 0) if fields[m].max() <= 12 and not (month.count() and m == 0)
    ]
    if month.count() and not fields[2].any():
        readings = [(0, 1, 2)]
    orders = [np.lexsort([fields[at] for at in (5, 4, 3, *each[::-1])]) for each in readings]
    return min(
        orders, key=lambda order: np.abs(np.diff(order)).sum(), default=np.arange(len(dates))
    )
