"""Each component in words: its columns, the rows at its ends, the groups that it separates."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.checks.supplementary import GroupPlaces, MeasurePlace
from eigenlens.notes import counted, listed, percent
from eigenlens.result.finding import Finding, names_listed, quoted

MOST_DESCRIBED = 8
LEADING = 0.6  # a column speaks for a component from this fraction of its largest loading
SEPARATED = 0.15  # the least share of a component that a category must account for
LEVEL = 0.01  # of the F test, shared among the components (and categories) that are tried


def component_names(components: Iterable[int]) -> str:
    numbers = [int(each) + 1 for each in components]
    if len(numbers) > 3 and numbers == list(range(numbers[0], numbers[-1] + 1)):
        return f"PC{numbers[0]} to PC{numbers[-1]}"
    return listed([f"PC{number}" for number in numbers])


def first_components(count: int) -> str:
    return component_names(range(count))


@dataclass(frozen=True)
class Components:
    """What there is to say of the described components."""

    axes: Array  # (k, p)
    shares: Array
    scores: Array  # (n, k)
    columns: Sequence[str]
    name_rows: Callable[[Indices], list[str]]
    rows: int  # in the fit, of which `scores` may be a sample
    complete: Indices  # the rows of `scores` that had no empty cell
    tested: int  # rows, in the shuffle test
    real: int  # above chance
    weaker: int
    close: Sequence[tuple[int, int]]
    groups: Mapping[str, tuple[Sequence[str], GroupPlaces]]  # column -> its levels and their places


def describe(components: Components) -> Iterator[Finding]:
    for run in _runs(components):
        importance = (0.95, 0.85, 0.5)[run[0]] if run[0] < 3 else 0.35
        if run[0] >= components.real + components.weaker:
            importance *= 0.9 if components.real == 0 else 0.62
        text = _one(components, run[0]) if len(run) == 1 else _several(components, run)
        evidence = {
            "components": [each + 1 for each in run],
            "share": components.shares[run].sum(),
            "above_chance": run[0] < components.real,
        }
        yield Finding("components", text, importance, evidence)


def _runs(components: Components) -> list[list[int]]:
    """The components in order, with those that cannot be told apart together."""
    # Where nothing is above chance nothing is distinct either, and saying so adds nothing.
    joined = {second for first, second in components.close if first < components.real}
    runs: list[list[int]] = []
    for component in range(len(components.axes)):
        if component in joined:
            runs[-1].append(component)
        elif component < components.scores.shape[1]:
            runs.append([component])
        else:
            break
    return runs


def _one(components: Components, component: int) -> str:
    text = f"PC{component + 1} ({percent(components.shares[component])} of the variance) "
    text += meaning(components.axes[component], components.columns) + "."
    text += " " + _ends(components, component)
    if component >= components.real + components.weaker:
        rows = counted(components.tested, "row")
        text += f" With {rows}, it is not distinguishable from chance."
    return text


def _ends(components: Components, component: int) -> str:
    scores, complete = components.scores[:, component], components.complete
    ends = np.array([scores.argmin(), scores.argmax()])
    lead = "It" if len(scores) == components.rows else "In the sample, it"
    if len(complete) > 2 and not np.isin(ends, complete).all():  # a guess must not lead the table
        ends = complete[[scores[complete].argmin(), scores[complete].argmax()]]
        lead = "Among rows with no filled cell, " + lead.lower()
    lowest, highest = components.name_rows(ends)
    return f"{lead} runs from {lowest} (lowest) to {highest} (highest)."


def _several(components: Components, run: list[int]) -> str:
    # A long chain involves every column, so speak of the plane that a chart would draw.
    chain = len(run) > 3
    # Turning the axes within their plane changes each one's loadings, but not this sum.
    reach = np.sqrt((components.axes[run[:2] if chain else run] ** 2).sum(axis=0))
    how = "each too close in size to the next" if chain else "too close in size"
    return (
        f"{component_names(run)} ({percent(components.shares[run].sum())} of the variance "
        f"together) are {how} to tell apart, "
        f"so read them as {'a pair' if len(run) == 2 else 'a set'}, not one by one. "
        f"{component_names(run[:2]) if chain else 'They'} mainly involve "
        f"{_names(_leading(reach), components.columns, 4)}."
    )


def meaning(axis: Array, columns: Sequence[str]) -> str:
    """'contrasts a and b with c', to follow a component's name."""
    leading = _leading(axis)
    rising, falling = leading[axis[leading] > 0], leading[axis[leading] < 0]
    if len(rising) and len(falling):
        return f"contrasts {_names(rising, columns)} with {_names(falling, columns)}"
    if len(leading) == 1:
        return f"is mostly {quoted(columns[leading[0]])}"
    if len(leading) == len(columns) > 4:
        return f"rises with all {len(columns):,} columns together"
    return f"rises with {_names(leading, columns)}" + " together" * (len(leading) <= 4)


def _leading(axis: Array) -> Indices:
    order = np.argsort(-np.abs(axis).round(9), kind="stable")
    return order[: np.count_nonzero(np.abs(axis) >= LEADING * np.abs(axis).max())]


def _names(positions: Indices, columns: Sequence[str], most: int = 3) -> str:
    return names_listed([columns[position] for position in positions], most)


def separates(components: Components) -> Iterator[Finding]:
    """For each category column, the component that best tells its levels apart."""
    count = components.scores.shape[1]
    ranked = sorted(components.groups.items(), key=lambda item: -item[1][1].eta2[:count].max())
    for rank, (column, (levels, places)) in enumerate(ranked[:MOST_DESCRIBED]):
        clear = places.p_values[:count] * count * len(ranked) < LEVEL
        strong = np.flatnonzero(clear & (places.eta2[:count] >= SEPARATED))
        evidence = {"column": column, "eta2": places.eta2[:count]}
        if not len(strong):
            tried = first_components(count)
            text = f"The groups of {quoted(column)} are not clearly apart on {tried}."
            yield Finding("groups", text, 0.2, evidence)
            continue
        strong = strong[np.argsort(-places.eta2[strong])][:2]
        text = " ".join(_sets_apart(column, levels, places, int(each)) for each in strong)
        importance = 0.5 + 0.4 * float(places.eta2[strong[0]]) if rank == 0 else 0.4
        yield Finding("groups", text, importance, evidence)


def _sets_apart(column: str, levels: Sequence[str], places: GroupPlaces, component: int) -> str:
    tests = places.v_tests[:, component]
    high, low = (
        level if any(map(str.isalpha, level)) else f"{column} {level}"
        for level in (levels[int(tests.argmax())], levels[int(tests.argmin())])
    )
    return (
        f"PC{component + 1} separates {high} (high) from {low} (low): "
        f"{percent(places.eta2[component])} of its variance lies between the groups of "
        f"{quoted(column)}."
    )


def accompanies(measures: Mapping[str, MeasurePlace]) -> Iterator[Finding]:
    """Supplementary measures, each with the component that it follows most."""
    for column, place in measures.items():
        if np.isnan(values := place.correlations).all():
            continue
        name, best = quoted(column), int(np.abs(values).argmax())
        if abs(values[best]) >= 0.1 and place.p_values[best] * len(values) < LEVEL:
            weak = bool(abs(values[best]) < 0.3)
            verb = ("rises" if values[best] > 0 else "falls") + " a little" * weak
            text = f"{name}, which did not shape the components, {verb} with PC{best + 1} "
            text, importance = text + f"(correlation {values[best]:.2f}).", 0.3 if weak else 0.55
        else:
            text, importance = f"{name} does not clearly follow any kept component.", 0.2
        yield Finding("groups", text, importance, {"column": column, "correlations": values})
