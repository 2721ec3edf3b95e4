"""Sentences about clusters: whether there are any, what each is like, and how well it holds."""

from collections.abc import Iterable

import numpy as np

from eigenlens.analyses.clusters.evidence import Clustering
from eigenlens.checks.clusters.search import FEWEST_ROWS
from eigenlens.errors import option
from eigenlens.notes import counted, cut, listed, names_listed, percent, quoted, readable
from eigenlens.result.finding import Finding, Shown

STABLE = 0.75  # mean Jaccard under resampling
_RELATED = 0.1  # adjusted Rand index
_HANDFUL = 3  # rows, which are named and not counted
_MOST_DESCRIBED = 30
_ROWS = Shown("clusters", "Rows")


def cluster_findings(found: Clustering) -> list[Finding]:
    described = range(min(found.split.count, _MOST_DESCRIBED) if found.split.count > 1 else 0)
    rules = (_verdict, _mirror, _overview, _segments, _levels, _match, _weakest_border, _stability)
    findings = [*(rule(found) for rule in rules), *(_profile(found, part) for part in described)]
    return [finding for finding in findings if finding]


def _verdict(found: Clustering) -> Finding:
    supported = f"The evidence supports {counted(found.supported, 'cluster')}."
    if found.n_clusters == 1:
        asked = f"The rows were kept as one cluster, as asked. {supported}"
        text = asked if found.supported > 1 else _one_cloud(found)
    elif found.has_levels and found.level == found.recommended:
        text = f"The rows form {_sized(found)}. {borders_said(found)}"
        if (columns := found.search.hierarchy.points.columns) is not None:
            plain = found.space.basis.axes is None and found.search.points.axes is None
            names = [found.dataset.columns[at] if plain else f"PC{at + 1}" for at in columns]
            text += f" That is in {names_listed(names, 3)}; the other columns blur them."
    else:
        text = f"As asked, the rows were split into {_sized(found)}. "
        if found.supported == 1:
            text += "There is no evidence of clusters, so read them as overlapping segments."
        else:
            text += f"{borders_said(found)} {supported}"
    numbers = {"supported_clusters": found.supported, "borders": found.weakest_kinds}
    return Finding("clusters", text, 0.85 if found.n_clusters > 1 else 0.8, numbers, shown_in=_ROWS)


def _one_cloud(found: Clustering) -> str:
    if (rows := int(found.search.points.counts.clip(1).sum())) < FEWEST_ROWS:
        return f"No evidence of clusters, but {rows} different rows are too few to show any."
    if found.wanders:
        return (
            "No evidence of clusters: the rows drift through time, and only linger here and there."
        )
    steps = " The steps in a binary column do not count as gaps." * bool(found.described.mirrors)
    return f"No evidence of clusters: nowhere do the rows clearly thin out between groups.{steps}"


def borders_said(found: Clustering) -> str:
    """What lies between the parts, from the same kinds as the table of them."""
    kinds = np.array(found.weakest_kinds)
    clear, parted = np.flatnonzero(kinds == "gap"), np.flatnonzero(kinds != "none")
    if len(clear) == len(kinds):
        return "They are clearly apart, with almost no rows between them."
    if not len(parted):
        return "Each of them runs into another."
    apart = f"{_named(found, clear)} {'is' if len(clear) == 1 else 'are'} clearly apart"
    if len(parted) < len(kinds):
        if len(parted) == len(clear):
            return f"Only {apart} from all the others."
        return f"The rows thin out all round {_named(found, parted)}; the others run together."
    if len(clear):
        return f"{_capital(apart)}; the others touch, but the rows thin out between them."
    return "They touch, but the rows thin out between them."


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _sized(found: Clustering) -> str:
    """'3 clusters of 65, 62 and 51 rows'."""
    sizes, is_sample = found.split.sizes, bool(found.dataset.passes)
    each = [percent(size / sizes.sum()) if is_sample else f"{size:,}" for size in sizes]
    span = listed(each) if len(each) <= 4 else f"{each[-1]} to {each[0]}"
    rows = f"{counted(int(sizes[0]), 'row')} each" if sizes[0] == sizes[-1] else f"{span} rows"
    rows = f"{span} of the rows" if is_sample else rows
    return f"{counted(len(sizes), found.noun)} of {rows}"


def _named(found: Clustering, parts: Iterable[int]) -> str:
    """'cluster 2', 'segments 1 and 3', 'clusters “Barolo” and 3'."""
    own = found.own_names
    names = [f"“{cut(own[each])}”" if each in own else str(each + 1) for each in map(int, parts)]
    return f"{found.noun}{'s' * (len(names) > 1)} {listed(names, 6)}"


def _overview(found: Clustering) -> Finding | None:
    """What the largest clusters are like, for the first screen."""
    if found.n_clusters == 1:
        return None
    described, count, names = found.described, found.split.count, found.dataset.columns
    clauses: list[str] = []
    columns: list[str] = []
    for part in range(count if count <= 4 else 3):
        markers = sorted(described.markers[part][:3], key=lambda x: names[x] in columns)
        if words := described.words[part][:3]:
            like = f"speaks of {listed([f'“{cut(each, 20)}”' for each in words])}"
        elif len(markers) and described.has_telling_columns:
            like = f"is {_trait(found, part, markers[0], not columns)}"
            columns.append(names[markers[0]])
        elif level := described.level_of(part):
            like = f"is mostly {level}"
        else:
            continue
        share = percent(found.split.sizes[part] / len(found.split.labels))
        clauses.append(f"{_named(found, [part])} ({share}{' of rows' * (not clauses)}) {like}")
    if not clauses:
        return None
    shown = Shown("clusters", "Profiles", columns=columns) if columns else _ROWS
    text = "Of the largest, " * (count > 4) + "; ".join(clauses)
    return Finding("clusters", f"{_capital(text)}.", 0.83, {"names": found.names}, shown_in=shown)


def _segments(found: Clustering) -> Finding | None:
    split = found.split
    if found.n_clusters > 1 or found.supported > 1 or split.count < 2:
        return None
    text = f"If you need groups all the same, the best split gives {_sized(found)}."
    rest = np.flatnonzero(split.labels > 0)
    if len(rest) <= _HANDFUL < split.sizes[0]:
        text = f"The best split only sets {_rows(found, rest)} apart from the rest."
    elif split.count > 2 or not found.described.mirrors:
        text += " They overlap: a row near a border could as well be on its other side."
    numbers = {"sizes": split.sizes, "silhouette": found.silhouette}
    return Finding("clusters", text, 0.48, numbers, shown_in=_ROWS)


def _rows(found: Clustering, rows: Iterable[int]) -> str:
    return listed([cut(name) for name in found.dataset.names(np.array(rows))])


def _levels(found: Clustering) -> Finding | None:
    said = {"gap": "with gaps between them", "thinning": "", "none": "some of which run together"}
    others = [
        (at, f"level {at + 1} has {split.count}", said[found.parted_by(at)])
        for at, split in enumerate(found.levels)
        if at != found.level
    ]
    if not others:
        return None
    text = "; ".join(f"{has}, {how}" if how else has for _, has, how in others)
    return Finding(
        "clusters",
        f"The clusters nest, from coarse to fine. This is level {found.level + 1}; {text}.",
        0.49,
        {"clusters": [split.count for split in found.levels]},
        advice=f"To see another, use {option('level', others[-1][0] + 1)}.",
        shown_in=Shown("clusters", "Levels"),
    )


def _weakest_border(found: Clustering) -> Finding | None:
    if found.n_clusters == 1 or not found.borders:
        return None
    pair, border = next(iter(found.borders.items()))
    if border.kind != "thinning":
        return None
    text = (
        f"The weakest border is between {_named(found, sorted(pair))}, where the rows thin out to "
        f"{percent(border.dip.depth)} of the lower peak."
    )
    numbers = {"clusters": [each + 1 for each in sorted(pair)], "depth": border.dip.depth}
    return Finding("clusters", text, 0.47, numbers, shown_in=Shown("clusters", "Borders"))


def _mirror(found: Clustering) -> Finding | None:
    if not (mirrors := found.described.mirrors):
        return None
    mirror, recipe, count = mirrors[0], found.dataset.recipe, found.split.count
    name = quoted(found.dataset.columns[mirror.column])
    sides, rounding = [], 1e-9 * np.ptp(mirror.values)
    for value in dict.fromkeys(mirror.values):
        parts = np.flatnonzero(mirror.values == value)
        is_measure = mirror.column < len(recipe.measures)
        held = (
            f"{name} = {readable(value * (abs(value) > rounding))}"
            if is_measure
            else "no " * (not value) + name
        )
        sides.append(f"{_named(found, parts)} {'has' if len(parts) == 1 else 'have'} {held}")
    closeness = "" if mirror.agreement == 1 else f" (true of {percent(mirror.agreement)} of rows)"
    sources = list(dict.fromkeys(recipe.inputs[recipe.sources[each.column]] for each in mirrors))
    # Where several columns change together, the split says more than any one of them.
    only = count == 2 and len(sources) == 1
    text = (
        f"This split {'only ' * only}mirrors the binary column {name}"
        f"{' in part' * (count > 2)}: {', and '.join(sides)}{closeness}."
    ) + (f" It follows {names_listed(sources[1:])} too." if sources[1:] else "")
    advice = f"Use {option('exclude', sources)} to see what else groups the rows."
    return Finding(
        "clusters",
        text,
        0.84 if found.n_clusters > 1 else 0.47,
        {"column": found.dataset.columns[mirror.column], "agreement": mirror.agreement},
        advice=advice if len(recipe.inputs) - len(sources) >= 2 else "",
        shown_in=Shown("clusters", "Profiles"),
    )


def _match(found: Clustering) -> Finding | None:
    if not (match := found.described.match):
        return None
    counts, agreement = match.counts, match.adjusted_rand
    usual = counts.max(axis=1).sum() / counts.sum()
    whole = counts.max(axis=0).sum() / counts.sum()
    plural, name = f"{found.noun}s", quoted(match.name)
    if min(usual, whole) >= 0.8 and agreement >= 0.5:
        text = (
            f"The {plural} closely follow {name}, which took no part in finding them: "
            f"{percent(usual)} of rows have the usual {name} of their {found.noun}, against "
            f"{percent(counts.sum(axis=0).max() / counts.sum())} for the commonest overall."
        )
    else:
        verb = "partly follow" if agreement >= _RELATED else "say little about"
        text = (
            f"The {plural} {verb} {name} (agreement {agreement:z.2f}, where chance gives 0 and a "
            "full match 1)."
        )
    importance = 0.7 if agreement >= 0.5 and found.n_clusters > 1 else 0.44
    numbers = {"column": match.name, "adjusted_rand": agreement}
    return Finding("clusters", text, importance, numbers, shown_in=_ROWS)


def _stability(found: Clustering) -> Finding | None:
    if found.split.count < 2:
        return None
    stability = found.stability
    shaky = np.flatnonzero(stability < STABLE)
    meaning = "1 means the same rows every time"
    if len(shaky):
        low, high = (f"{each(stability[shaky]):.2f}" for each in (np.min, np.max))
        one = len(shaky) == 1
        text = (
            f"The edge{'s' * (not one)} of {_named(found, shaky)} move{'s' * one} when rows are "
            f"resampled (stability {low if low == high else f'{low} to {high}'}; {meaning}), so "
            f"some of {'its' if one else 'their'} rows could belong elsewhere."
        )
    else:
        which = "that the sample held " * bool(np.isnan(stability).any())
        text = (
            f"Every {found.noun} {which}comes back when the rows are resampled "
            f"(lowest stability {np.nanmin(stability):.2f}; {meaning})."
        )
        if found.supported == 1:
            text += " A cut through one cloud can be as steady, so this is no sign of clusters."
    importance = 0.55 if len(shaky) and found.n_clusters > 1 else 0.42
    return Finding("clusters", text, importance, {"stability": stability}, shown_in=_ROWS)


def _profile(found: Clustering, part: int) -> Finding:
    split, described, columns = found.split, found.described, found.dataset.columns
    size, markers = int(split.sizes[part]), described.markers[part][:3]
    who = f"{counted(size, 'row')}, {percent(size / len(split.labels))}"
    if found.dataset.passes:
        who = f"{percent(size / len(split.labels))} of the rows"
    elif size <= _HANDFUL:
        who = f"only {_rows(found, np.flatnonzero(split.labels == part))}"
    if words := described.words[part][:5]:
        like = f"has the distinctive words {listed([f'“{cut(each, 20)}”' for each in words])}"
    elif len(markers):
        traits = [_trait(found, part, column, not at) for at, column in enumerate(markers)]
        like = "is " + "on average " * (size > 1) + listed(traits)
    else:
        like = "is near the average throughout"
    numbers = {
        found.noun: part + 1,
        "size": size,
        "stability": found.stability[part],
        "deviations": {columns[at]: described.profiles.deviations[part, at] for at in markers},
    }
    text = f"{_capital(_named(found, [part]))} ({who}) {like}.{_make_up(found, part)}"
    shown = Shown("clusters", "Profiles") if not words else _ROWS
    # Below the first screen, which would have room for some of the parts but not for all.
    return Finding("clusters", text, 0.46 if split.count <= 4 else 0.4, numbers, shown_in=shown)


def _trait(found: Clustering, part: int, column: int, first: bool) -> str:
    profiles = found.described.profiles
    means = profiles.means[part, column], profiles.rest[part, column]
    is_measure = column < len(found.dataset.recipe.measures)
    ours, theirs = _distinct_figures(*means) if is_measure else map(percent, means)
    word = "high" if profiles.contrasts[part, column] > 0 else "low"
    name = quoted(found.dataset.columns[column])
    return f"{word} in {name} ({ours} against {theirs}{' elsewhere' * first})"


def _make_up(found: Clustering, part: int) -> str:
    """The level of a category that most of a part has, if the other rows mostly do not."""
    if not (match := found.described.match) or match.adjusted_rand < _RELATED:
        return ""
    counts, totals = match.counts[part], match.counts.sum(axis=0)
    level = int(counts.argmax())
    share = counts[level] / max(counts.sum(), 1)
    if share <= max(0.5, totals[level] / totals.sum() + 0.2):
        return ""
    rows = f"{percent(share)} of the rows of {_named(found, [part])}"
    return f" In {rows}, {quoted(match.name)} is {cut(match.levels[level])}."


def _distinct_figures(first: float, second: float) -> tuple[str, str]:
    """Both to three figures, or to as many more as show their difference."""
    if (difference := abs(first - second)) >= 0.01 * max(abs(first), abs(second)):
        first, second = (each * (abs(each) > 1e-9 * difference) for each in (first, second))
        return readable(first), readable(second)
    places = int(max(-np.floor(np.log10(difference)), 0))
    return f"{first:,.{places}f}", f"{second:,.{places}f}"
