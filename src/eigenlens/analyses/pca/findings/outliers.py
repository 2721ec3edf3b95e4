"""Rows unlike the rest, columns with long tails, and rows that steer a component."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from eigenlens.analyses.pca.evidence import PCAEvidence
from eigenlens.analyses.pca.findings.components import meaning
from eigenlens.analyses.pca.findings.variance import held
from eigenlens.arrays import sample_rows
from eigenlens.errors import option
from eigenlens.notes import (
    counted,
    leading_count,
    listed,
    names_listed,
    percent,
    quoted,
    readable,
    spelled_out,
)
from eigenlens.result.finding import Finding, Shown

_MOST_LISTED = 10
_MOST_SPELLED = 6  # columns in an option that the user must type
_MOST_EXAMINED = 50  # rows, to learn which columns put them far out
_ONE_SCALE = {"pixels", "embedding", "directions", "scores", "spectra", "counts"}  # take no logs
_FAR = 2  # times a limit


def stand_out(found: PCAEvidence) -> Iterator[Finding]:
    outlying = found.outlying
    count, check = outlying.count, outlying.found
    if not count:
        text = f"No row is further from the rest than is usual among {outlying.judged:,}"
        if blamed := _blamed(found):
            far = len(found.outliers.beyond_gaussian)
            name = found.dataset.recipe.descriptions[blamed.most_common(1)[0][0]]
            text += (
                f", given the table's tails. {leading_count(far, 'row lies', 'rows lie')} far out "
                f"for a bell-shaped cloud, above all in {quoted(name)}"
            )
        text += "."
        yield Finding("outliers", text, 0.3, {"count": 0}, shown_in=Shown("biplot", "Distances"))
        return
    worst = outlying.worst(_MOST_LISTED)
    called, first = found.called(name for name, *_ in worst), min(count, 3)
    reasons = [", ".join(why[: 1 + (count <= 2)]) for _, why, _, _ in worst]
    alike = 2 < count <= _MOST_EXAMINED and {x[1][0] for x in outlying.worst()} == {reasons[0]}
    rows = called if alike else [f"{x} ({why})" for x, why in zip(called, reasons, strict=True)]
    text = f"{leading_count(count, 'row is', 'rows are')} unlike the rest"
    text += f" ({percent(count / outlying.judged)})" * (count > first)
    text += f", all for {reasons[0]}" * alike
    text += f"{'. The worst are' if count > first else ':'} {listed(rows[:first])}."
    text += _of_few_groups(found)
    if count > len(check.flagged):
        text += f" The table of outliers lists the worst {len(check.flagged):,}."
    along, off = worst[0][2] / check.t2_limit, worst[0][3] / check.q_limit
    if len(found.outliers.beyond_gaussian) == count == 1 and along < 1 and found.real:
        line = len(check.limits.plane.axes) == 1 and found.shares[0] > 0.8
        text += (
            f" It is the only one off the {'line' if line else 'pattern'} that the others follow."
        )
    # Of a table that is read in batches, the worst rows need not be among those that are held.
    numbers, held_numbers = outlying.numbers[check.flagged[:_MOST_LISTED]], found.dataset.numbers
    places = np.searchsorted(held_numbers, numbers).clip(max=len(held_numbers) - 1)
    marked = np.where(held_numbers[places] == numbers, places, -1).tolist()
    shown, rest = (
        Shown("outliers", rows=[row for row in part if row >= 0])
        for part in (marked[:first], marked[first:])
    )
    importance = 0.63 if max(along, off) >= _FAR or outlying.judged <= 500 else 0.48
    evidence = {"count": count, "rows": [name for name, *_ in worst]}
    yield Finding("outliers", text, importance, evidence, shown_in=shown)
    if rows[first:]:
        text = f"The next most unusual: {listed(rows[first:], _MOST_LISTED)}."
        yield Finding("outliers", text, 0.3, shown_in=rest)


def _blamed(found: PCAEvidence) -> Counter[int]:
    """How often each column is most to blame for a row beyond the Gaussian limits."""
    far = found.outliers.beyond_gaussian
    examined = far[sample_rows(len(far), _MOST_EXAMINED, found.dataset.options.seed)]
    return Counter(found.outliers.blame(found.observed, row).columns[0] for row in examined)


def _of_few_groups(found: PCAEvidence) -> str:
    """Says so if the outliers are a good part of up to three groups, such as one site's rows."""
    flagged, timeline = found.outliers.flagged, found.dataset.timeline
    if not len(flagged) == found.outlying.count > 4:
        return ""
    for name, (category, codes) in found.dataset.groups.items():
        levels = np.unique(codes[flagged])
        if len(levels) <= 3 and levels[0] >= 0 and np.isin(codes, levels).sum() <= 3 * len(flagged):
            named = [category.levels[level] for level in levels]
            return f" All are of {names_listed(named)} ({quoted(name)})."
    if timeline:
        some, every = (len(np.unique(x)) for x in (timeline.units[flagged], timeline.units))
        if 5 * some <= min(every, len(flagged)):
            return f" All are of {some} of the {every:,} series."
    return ""


def long_tails(found: PCAEvidence) -> Iterator[Finding]:
    """The long-tailed columns, if they are what puts most of the far rows out there."""
    far, recipe = found.outliers.beyond_gaussian, found.dataset.recipe
    if found.dataset.sparse or found.dataset.kinds & _ONE_SCALE:
        return
    if not len(far) or not (tailed := found.long_tailed.tolist()):
        return
    blamed = _blamed(found)
    if 2 * sum(blamed[column] for column in tailed) < blamed.total():
        return
    tailed.sort(key=lambda column: column not in blamed)
    names, values = [recipe.descriptions[c] for c in tailed], found.dataset.values[:, tailed[:1]]
    median, top = np.nanquantile(values, [0.5, 1])
    subject = "has a long tail: its median" if len(names) == 1 else "have long tails: the median"
    text = (
        f"{names_listed(names, 3)} {subject}{f' of {quoted(names[0])}' * (len(names) > 1)} is "
        f"{readable(median)}, but it reaches {readable(top)}. A few high values then weigh heavily."
    )
    evidence, advice = {"columns": names, "median": median, "highest": top}, ""
    logged = found.dataset.options.log
    wanted = list(dict.fromkeys([*logged, *(recipe.measures[column] for column in tailed)]))
    # Only "auto" takes a column that has zeros, but it would replace the user's own choice.
    spelled = len(wanted) <= _MOST_SPELLED and np.nanmin(found.dataset.values[:, tailed]) > 0
    log = wanted if spelled else "auto"
    tried = found.retried(log=log) if spelled or not logged else None
    if tried and 2 * len(tried.outliers.beyond_gaussian) <= len(far):
        count, drawn = tried.outlying.count, range(min(2, len(tried.shares) - 1) or 1)
        left = f"{counted(count, 'row is', 'rows are')}" if count else "no row is"
        advice = f"Try {option('log', log)}: {held(tried, drawn, then=True)}, and "
        advice += f"{left} unlike the rest."
    shown = Shown("outliers", "Long tails", columns=spelled_out(names, 3))
    telling = len(far) >= 5 or found.steering or top > 20 * median > 0
    importance = 0.61 if advice and telling else 0.44
    yield Finding("outliers", text, importance, evidence, advice=advice, shown_in=shown)


def steered(found: PCAEvidence) -> Iterator[Finding]:
    for each in found.steering[:1]:  # the earliest component says it for all
        rows, at = found.dataset.names(np.asarray(each.rows)), each.component
        them = "that row" if len(rows) == 1 else "those rows"
        text = (
            f"PC{at + 1} is steered by {listed(found.called(rows), 3)}, with "
            f"{percent(each.share)} of its variance: without {them} it turns by "
            f"{each.angle:.0f} degrees."
        )
        evidence = {"component": at + 1, "rows": rows, "share": each.share, "angle": each.angle}
        tried, advice = found.retried(robust=True), ""
        weights = tried.dataset.weights if tried else None
        if tried and weights is not None and not weights[list(each.rows)].any():
            ignored = int((weights == 0).sum())
            advice = f"Try {option('robust', True)}, which fits without "
            now = min(at, len(tried.components) - 1) * (not tried.rotate)
            advice += f"{counted(ignored, 'outlying row')}: {held(tried, [now], then=True)}"
            advice += "." if tried.rotate else f", and {meaning(tried, now)[0]}."
        shown = Shown("outliers", f"PC{at + 1}", each.rows)
        importance = 0.76 if at < 2 else 0.45
        yield Finding("outliers", text, importance, evidence, advice=advice, shown_in=shown)
