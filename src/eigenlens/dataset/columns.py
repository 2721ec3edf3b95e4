"""Which columns shape an analysis, and which only describe it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from eigenlens.errors import InputError, option
from eigenlens.notes import Note, Weight, counted, listed
from eigenlens.options import Options
from eigenlens.table.table import Column, Role, Table

_ANALYSED = "measure", "supplementary", "category"  # the first of these that the table has
_BESIDE = "category", "supplementary"


@dataclass(frozen=True)
class Variables:
    """The part that each column plays, by the table's own spelling of its name."""

    measures: tuple[str, ...]
    categories: tuple[str, ...]  # active, as in FAMD and MCA
    extra_measures: tuple[str, ...]  # supplementary
    extra_categories: tuple[str, ...]
    label: str | None
    color: str | None
    target: str | None
    weights: str | None
    text: str | None = None  # that each row stands for

    @property
    def beside(self) -> tuple[str, ...]:
        """The columns that are used without being analysed."""
        named = filter(None, (self.label, self.weights, self.text))
        return (*named, *self.extra_measures, *self.extra_categories)


def set_aside(lead: str, names: Sequence[str], weight: Weight = Weight.DETAIL) -> Note:
    nameless = f"{lead}: {counted(len(names), 'column')}, which this report does not name."
    return Note(f"{lead}: {listed(names)}.", weight, private=True, nameless=nameless)


def choose_variables(table: Table, options: Options) -> tuple[Variables, list[Note]]:
    excluded = {column.name for column in find_columns(table, options.exclude)}
    named = find_columns(table, options.columns)
    label, color, target, weights, text = (
        table.find(name).name if name is not None else None
        for name in (options.label, options.color, options.target, options.weights, options.text)
    )
    beside = find_columns(table, [*options.supplementary, *filter(None, (color, target))])
    for name in (label, weights, text, *(column.name for column in beside)):
        if name in excluded:
            raise InputError(f"{name!r} is asked for, but also named in {option('exclude')}.")

    taken = excluded | {label, weights} | {column.name for column in beside}
    if text and table.find(text).role != "label":
        taken.add(text)
    free = [column for column in table.columns if column.name not in taken]
    active = [each for each in named if each.name not in excluded] if named else _by_role(free)
    if options.mixed and not named:
        active = [column for column in free if column.role in ("measure", "category")]
    if not active:
        raise InputError(_nothing_to_analyse(table))

    active_names = {column.name for column in active}
    extras = [column for column in beside if column.name not in active_names]
    extras += [each for each in free if each.role in _BESIDE and each.name not in active_names]
    # Codes that are named in `columns` are wanted as numbers.
    categories = tuple(c.name for c in active if c.role == "category" and not (named and c.numeric))
    extra_categories = tuple(column.name for column in extras if not column.numeric)
    extra_categories += tuple(c.name for c in extras if c.numeric and c.role == "category")
    labels = [c.name for c in free if c.role == "label" and c.name not in active_names]
    variables = Variables(
        measures=tuple(column.name for column in active if column.name not in categories),
        categories=categories,
        extra_measures=tuple(each.name for each in extras if each.name not in extra_categories),
        extra_categories=extra_categories,
        label=label or next(iter(labels), None),
        color=color or (target if target in extra_categories else None),
        target=target,
        weights=weights,
        text=text,
    )
    return variables, _notes(table, variables, [] if named else free)


def overridden(table: Table, options: Options) -> list[Column]:
    """The columns, with the role that the options give them where that differs."""
    roles: dict[str, tuple[Role, str]] = {}
    if named := find_columns(table, options.columns):
        left = (each.name for each in table.columns if each.role == "measure")
        roles |= dict.fromkeys(left, ("unused", f"not named in {option('columns')}"))
        reason = f"named in {option('columns')}"
        roles |= {c.name: ("measure" if c.numeric else c.role, reason) for c in named}
    if options.label:
        roles[table.find(options.label).name] = "label", f"named in {option('label')}"
    for column in find_columns(table, options.exclude):
        roles[column.name] = "unused", f"named in {option('exclude')}"
    return [
        replace(each, role=roles[each.name][0], reason=roles[each.name][1])
        if each.name in roles
        else each
        for each in table.columns
    ]


def find_columns(table: Table, names: Iterable[str]) -> list[Column]:
    """Each named column once."""
    return list({column.name: column for name in names for column in table.named(name)}.values())


def names_present(table: Table, names: Iterable[object]) -> set[str]:
    """As `find_columns`, passing over what the table lacks: a join or a reshaping may bring it."""
    found: set[str] = set()
    for name in names:
        if isinstance(name, str):
            with suppress(InputError):
                found.update(column.name for column in table.named(name))
    return found


def _by_role(free: Sequence[Column]) -> list[Column]:
    by_role = ([each for each in free if each.role == role] for role in _ANALYSED)
    return next(filter(None, by_role), [])


def _reasons(table: Table, columns: Sequence[Column]) -> list[str]:
    return [f"{table.called(column.name)} ({column.reason})" for column in columns]


def _nothing_to_analyse(table: Table) -> str:
    idle = [column for column in table.columns if column.role in ("unused", "label")]
    return (
        f"Nothing is left to analyse in {table.name}: no column is a measure that varies."
        + (f" Set aside: {listed(_reasons(table, idle))}." if idle else "")
        + f" Choose columns with {option('columns')}."
    )


def _may_be_meant(column: Column) -> bool:
    """Whether the user may have expected this unused column to be analysed."""
    return column.kind not in ("constant", "empty", "dates", "text", "free text")


def _notes(table: Table, variables: Variables, free: Sequence[Column]) -> list[Note]:
    notes: list[Note] = []
    unused = [column for column in free if column.role == "unused"]
    if doubtful := [each for each in unused if _may_be_meant(each)]:
        note = set_aside("Set aside", _reasons(table, doubtful), Weight.MATTERS)
        routine = all(each.kind in ("row numbers", "identifiers") for each in doubtful)
        notes.append(replace(note, routine=routine))
    spare = [each for each in free if each.role == "label" and each.name != variables.label]
    if others := [each for each in unused if not _may_be_meant(each)] + spare:
        notes.append(set_aside("Not used", _reasons(table, others)))
    if variables.categories:
        method = (
            "factor analysis of mixed data (FAMD)"
            if variables.measures
            else "multiple correspondence analysis (MCA)"
        )
        text = f"The categories of {listed(variables.categories)} shape the result, by {method}."
        notes.append(Note(text, Weight.MATTERS))
    if extras := variables.extra_categories + variables.extra_measures:
        notes.append(Note(f"Compared with the result, without shaping it: {listed(extras)}."))
    if variables.label:
        notes.append(Note(f"Rows are named by {table.called(variables.label)}."))
    return notes
