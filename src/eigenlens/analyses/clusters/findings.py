"""Sentences about clusters: whether there are any, what each is like, and how well it holds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.checks.clusters.choice import ClusterEvidence
from eigenlens.checks.clusters.profiles import Match, Mirror
from eigenlens.checks.clusters.split import Split
from eigenlens.errors import option
from eigenlens.notes import counted, listed, percent
from eigenlens.result.finding import Finding, names_listed, quoted

STABLE = 0.75  # mean Jaccard under resampling
FEWEST_ROWS = 20  # below this, even two clear clusters cannot show a valley
_NOTABLE = 0.5  # standard deviations
_RELATED = 0.1  # adjusted Rand index
_MOST_TRAITS = 3
_HANDFUL = 3  # rows, which are named and not counted
_MOST_DESCRIBED = 30


@dataclass(frozen=True)
class ClusterFacts:
    """A split in the table's own names, units and directions."""

    columns: Sequence[str]
    axes: Sequence[str]  # what k-means saw: the columns, or a wide table's components
    sources: Sequence[str]  # the table's column behind each of those
    measures: int  # the columns after these are the indicators of categories
    evidence: ClusterEvidence
    split: Split
    asked: int | None
    noun: str  # "cluster" or "segment"
    means: Array  # (k, p)
    overall: Array  # (p,)
    deviations: Array  # (k, p), in standard deviations
    mirrors: Sequence[Mirror]
    matches: Sequence[Match]
    name_rows: Callable[[Indices], list[str]]

    def traits(self, part: int) -> list[int]:
        """The columns that set a part furthest apart, if any do."""
        # Measured from the other rows, since a large part is most of the overall mean itself.
        rest = 1 - self.split.sizes[part] / len(self.split.labels)
        sizes = np.nan_to_num(np.abs(self.deviations[part])) / (rest or 1)
        order = np.argsort(-sizes, kind="stable")[:_MOST_TRAITS]
        return [int(each) for each in order if sizes[each] >= max(_NOTABLE, sizes.max() / 3)]


def cluster_findings(facts: ClusterFacts) -> list[Finding]:
    found = [
        _verdict(facts),
        _mirror(facts),
        _segments(facts),
        _finer(facts),
        *(_match(facts, match) for match in facts.matches[:1]),
        _stability(facts),
        *(_portrait(facts, part) for part in range(min(facts.split.count, _MOST_DESCRIBED))),
    ]
    return [finding for finding in found if finding]


def _verdict(facts: ClusterFacts) -> Finding:
    evidence, split = facts.evidence, facts.split
    if facts.noun == "cluster" and facts.asked:
        text = _as_asked(facts)
    else:
        text = _found(facts) if facts.noun == "cluster" else _one_cloud(facts)
    numbers = {
        "supported_clusters": evidence.n_clusters,
        "gap": evidence.gap.gap,
        "gap_error": evidence.gap.error,
        "valley_depth": split.depth,
    }
    return Finding("clusters", text, 0.85 if facts.noun == "cluster" else 0.8, numbers)


def _one_cloud(facts: ClusterFacts) -> str:
    gap, rows = facts.evidence.gap, len(facts.evidence.points.rows)
    if facts.evidence.grouping:
        return f"The rows were kept as one cluster, as asked. {_supported(facts)}"
    if rows < FEWEST_ROWS:
        return f"No evidence of clusters, but {rows} different rows are too few to show any."
    if gap.ever_beats_chance:
        reason = "the rows do not clearly thin out between the groups that k-means finds"
    else:
        reason = "k-means splits these rows no better than it splits one cloud"
    steps = " The steps in a binary column do not count as gaps." * bool(facts.mirrors)
    return f"No evidence of clusters: {reason}.{steps}"


def _found(facts: ClusterFacts) -> str:
    grouping = facts.evidence.grouping
    opening = f"The rows form {_sized(facts)}"
    if grouping and grouping.columns:
        names = names_listed([facts.axes[each] for each in grouping.columns])
        return f"{opening}, which are clearly apart in {names} but blurred by the other columns."
    if grouping and grouping.touching:
        return f"{opening}. They touch, but the rows thin out between every two of them."
    text = f"{opening}, with few rows between them."
    if _finer_count(facts) >= 2 * facts.split.count:
        text += " Those are only the clearest gaps: within them lie finer groups that touch."
    return text


def _as_asked(facts: ClusterFacts) -> str:
    split = facts.split
    opening = f"As asked, the rows were split into {_sized(facts)}."
    if facts.evidence.n_clusters == split.count and split.apart.all():
        return f"{opening} The evidence supports that number, and they are clearly apart."
    if facts.evidence.n_clusters == 1:
        return f"{opening} There is no evidence of clusters, so read them as overlapping segments."
    apart = np.flatnonzero(split.apart)
    if len(apart) == split.count:
        parted = "They are clearly apart."
    elif len(apart):
        verb = "is" if len(apart) == 1 else "are"
        parted = f"Only {_named(facts, apart)} {verb} clearly apart from all the others."
    else:
        parted = "Each of them touches another."
    return f"{opening} {parted} {_supported(facts)}"


def _supported(facts: ClusterFacts) -> str:
    return f"The evidence supports {counted(facts.evidence.n_clusters, 'cluster')}."


def _sized(facts: ClusterFacts) -> str:
    """'3 clusters of 65, 62 and 51 rows'."""
    sizes = facts.split.sizes
    each = [f"{size:,}" for size in sizes]
    span = listed(each) if len(each) <= 4 else f"{each[-1]} to {each[0]}"
    rows = f"{counted(int(sizes[0]), 'row')} each" if sizes[0] == sizes[-1] else f"{span} rows"
    return f"{counted(len(sizes), facts.noun)} of {rows}"


def _named(facts: ClusterFacts, parts: Indices) -> str:
    """'cluster 2', 'segments 1 and 3'."""
    return f"{facts.noun}{'s' * (len(parts) > 1)} {listed([str(each + 1) for each in parts], 8)}"


def _segments(facts: ClusterFacts) -> Finding | None:
    if facts.noun == "cluster" or facts.evidence.grouping or facts.split.count < 2:
        return None
    text = f"If you need groups all the same, the best split gives {_sized(facts)}."
    rest = np.flatnonzero(facts.split.labels > 0)
    if len(rest) <= _HANDFUL < facts.split.sizes[0]:
        text = f"The best split only sets {listed(facts.name_rows(rest))} apart from the rest."
    elif not facts.split.apart.all() and (facts.split.count > 2 or not facts.mirrors):
        text += " They overlap: a row near a border could as well be on its other side."
    numbers = {"sizes": facts.split.sizes, "silhouette": facts.split.silhouette}
    return Finding("clusters", text, 0.48, numbers)


def _finer_count(facts: ClusterFacts) -> int:
    """What the gap statistic alone would choose, if that is more than was found; else 0."""
    evidence = facts.evidence
    k = evidence.gap.best_split
    finer = not facts.asked and 1 < evidence.n_clusters < k and evidence.gap.beats_chance(k)
    return k if finer else 0


def _finer(facts: ClusterFacts) -> Finding | None:
    if not (k := _finer_count(facts)):
        return None
    text = (
        f"A finer split into {k}{' or more' * (k == len(facts.evidence.gap.gap))} is also tighter "
        f"than chance, but some of its parts run into one another. "
        f"To see it, use {option('n_clusters', k)}."
    )
    return Finding("clusters", text, 0.49, {"k": k})


def _mirror(facts: ClusterFacts) -> Finding | None:
    if not facts.mirrors:
        return None
    mirror = facts.mirrors[0]
    name = quoted(facts.columns[mirror.column])
    sides = []
    for value in dict.fromkeys(mirror.values):
        parts = np.flatnonzero(mirror.values == value)
        held = (
            f"{name} = {value:g}" if mirror.column < facts.measures else "no " * (not value) + name
        )
        sides.append(f"{_named(facts, parts)} {'has' if len(parts) == 1 else 'have'} {held}")
    closeness = "" if mirror.agreement == 1 else f" (true of {percent(mirror.agreement)} of rows)"
    sources = list(dict.fromkeys(facts.sources[each.column] for each in facts.mirrors))
    # Where several columns change together, the split says more than any one of them.
    only = facts.split.count == 2 and len(sources) == 1
    text = (
        f"This split {'only ' * only}mirrors the binary column {name}"
        f"{' in part' * (facts.split.count > 2)}: {', and '.join(sides)}{closeness}. "
        + (f"It follows {names_listed(sources[1:])} too. " if sources[1:] else "")
        + f"Use {option('exclude', sources)} to see what else groups the rows."
    )
    numbers = {"column": facts.columns[mirror.column], "agreement": mirror.agreement}
    return Finding("clusters", text, 0.84 if facts.noun == "cluster" else 0.47, numbers)


def _match(facts: ClusterFacts, match: Match) -> Finding | None:
    counts, agreement = match.counts, match.adjusted_rand
    usual = counts.max(axis=1).sum() / counts.sum()
    whole = counts.max(axis=0).sum() / counts.sum()
    plural, name = f"{facts.noun}s", quoted(match.name)
    if min(usual, whole) >= 0.8 and agreement >= 0.5:
        text = (
            f"The {plural} closely follow {name}, which took no part in finding them: "
            f"{percent(usual)} of rows have the usual {name} of their {facts.noun}, against "
            f"{percent(counts.sum(axis=0).max() / counts.sum())} for the commonest overall."
        )
    else:
        verb = "partly follow" if agreement >= _RELATED else "say little about"
        text = (
            f"The {plural} {verb} {name} (agreement {agreement:z.2f}, where chance gives 0 and a "
            "full match 1)."
        )
    importance = 0.7 if agreement >= 0.5 and facts.noun == "cluster" else 0.44
    numbers = {"column": match.name, "adjusted_rand": agreement}
    return Finding("clusters", text, importance, numbers)


def _stability(facts: ClusterFacts) -> Finding | None:
    stability = facts.split.stability
    if facts.split.count < 2:
        return None
    shaky = np.flatnonzero(stability < STABLE)
    meaning = "1 means the same rows every time"
    if len(shaky):
        low, high = (f"{each(stability[shaky]):.2f}" for each in (np.min, np.max))
        one = len(shaky) == 1
        text = (
            f"{_named(facts, shaky).capitalize()} change{'s' * one} when the rows are resampled "
            f"(stability {low if low == high else f'{low} to {high}'}; {meaning}), so do not "
            f"rely on {'its' if one else 'their'} membership."
        )
    else:
        which = "that the sample held " * bool(np.isnan(stability).any())
        text = (
            f"Every {facts.noun} {which}comes back when the rows are resampled "
            f"(lowest stability {np.nanmin(stability):.2f}; {meaning})."
        )
        if facts.evidence.n_clusters == 1:
            text += " A cut through one cloud can be as steady, so this is no sign of clusters."
    importance = 0.62 if len(shaky) and facts.noun == "cluster" else 0.42
    return Finding("clusters", text, importance, {"stability": stability})


def _portrait(facts: ClusterFacts, part: int) -> Finding:
    split, traits = facts.split, facts.traits(part)
    size = int(split.sizes[part])
    who = f"{counted(size, 'row')}, {percent(size / len(split.labels))}"
    if size <= _HANDFUL:
        who = f"only {listed(facts.name_rows(np.flatnonzero(split.labels == part)))}"
    described = listed(
        [_trait(facts, part, column, not place) for place, column in enumerate(traits)]
    )
    described = "on average " * (size > 1) + described if traits else "near the average throughout"
    numbers = {
        facts.noun: part + 1,
        "size": size,
        "stability": split.stability[part],
        "deviations": {facts.columns[each]: facts.deviations[part, each] for each in traits},
    }
    text = f"{facts.noun.capitalize()} {part + 1} ({who}) is {described}.{_make_up(facts, part)}"
    # Below the first screen, which would have room for some of the parts but not for all.
    return Finding("clusters", text, 0.46 if split.count <= 4 else 0.4, numbers)


def _trait(facts: ClusterFacts, part: int, column: int, first: bool) -> str:
    means = facts.means[part, column], facts.overall[column]
    ours, theirs = _distinct_figures(*means) if column < facts.measures else map(percent, means)
    word = "high" if facts.deviations[part, column] > 0 else "low"
    name = quoted(facts.columns[column])
    return f"{word} in {name} ({ours} against {theirs}{' overall' * first})"


def _make_up(facts: ClusterFacts, part: int) -> str:
    """The level of a category that most of a part has, if the other rows mostly do not."""
    for match in facts.matches[:1]:
        counts, totals = match.counts[part], match.counts.sum(axis=0)
        level = int(counts.argmax())
        share = counts[level] / max(counts.sum(), 1)
        if match.adjusted_rand >= _RELATED and share > max(0.5, totals[level] / totals.sum() + 0.2):
            name, held = quoted(match.name), match.levels[level]
            return f" In {percent(share)} of its rows, {name} is {held}."
    return ""


def _distinct_figures(first: float, second: float) -> tuple[str, str]:
    """Both to three figures, or to as many more as show the size of their difference."""
    largest, difference = max(abs(first), abs(second)), abs(first - second) or 1.0
    places = int(max(2 - np.floor(np.log10(largest or 1)), -np.floor(np.log10(difference)), 0))
    style = "z,." + f"{places}f" if places <= 6 and largest < 1e12 else ".3g"
    return format(first, style), format(second, style)
