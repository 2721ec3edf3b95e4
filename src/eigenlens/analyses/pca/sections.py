"""The sections that rest on the components."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from eigenlens.analyses.pca.column_sections import PCASource, columns, geometry
from eigenlens.analyses.pca.evidence import PCAEvidence
from eigenlens.analyses.pca.prose import READINGS, THEORY
from eigenlens.arrays import Array
from eigenlens.charts.columns import strongest
from eigenlens.charts.evidence import has_residual
from eigenlens.charts.text import number
from eigenlens.notes import counted, percent
from eigenlens.report.page import Exhibit, Listing, View
from eigenlens.result.chapter import Blocks, Chapter
from eigenlens.result.finding import names_listed, quoted

_MOST_LINES = 40
_WIDEST_WATERFALL = 100  # columns; with more, no single step can be seen
_RULES = {
    "kaiser": "Kaiser: more variance than the average column",
    "elbow": "The elbow of the chart",
    "gavish_donoho": "Gavish and Donoho's noise threshold",
}


def variance(source: PCASource) -> Blocks:
    found = source.evidence
    real = found.above_chance - len(found.chance.passed_over)
    beats = f"{counted(real, 'component')} {'holds' if real == 1 else 'hold'}"
    shows = f"{beats if real else 'No component holds'} more than shuffled columns would give."
    goal, needed = percent(found.threshold), found.rules.threshold
    reach = f"It takes {counted(needed, 'component')}" if needed else "These are too few"
    views = [
        View(source.plots.scree().chart, READINGS["scree"], shows, "Each"),
        View(
            source.plots.cumulative().chart,
            READINGS["cumulative"],
            f"{reach} to hold {goal} of the variance.",
            "Running total",
        ),
    ]
    return [Exhibit("scree", views, "Shares"), _shares(found), _rules(found)]


def _shares(found: PCAEvidence) -> Listing:
    shares, chance = found.shares[:_MOST_LINES], found.chance.high
    lines = [
        [
            f"PC{at + 1}",
            f"{found.fit.variances[at]:#,.4g}".removesuffix("."),
            f"{share:.1%}",
            f"{total:.1%}",
            f"{chance[at]:.1%}" if at < len(chance) else "",
        ]
        for at, (share, total) in enumerate(zip(shares, shares.cumsum(), strict=True))
    ]
    headings = ["Component", "Eigenvalue", "Share", "Running total", "Chance reaches"]
    return Listing("Table of the shares", headings, lines)


def _rules(found: PCAEvidence) -> Listing:
    counts = {
        "Above shuffled columns": found.above_chance,
        "With weaker structure too": found.above_chance + found.weaker.count,
        f"Enough for {percent(found.threshold)} of the variance": found.rules.threshold,
        **{title: getattr(found.rules, name) for name, title in _RULES.items()},
    }
    lines = [[title, str(count)] for title, count in counts.items() if count is not None]
    return Listing("What other rules would keep", ["Rule", "Components"], lines)


def components(source: PCASource) -> Blocks:
    found = source.evidence
    blocks: Blocks = [_biplots(source, found)] if len(source.evidence.shown) > 1 else []
    blocks.append(_weights(source, found))
    if len(source.dataset.columns) <= _WIDEST_WATERFALL:
        blocks.append(_waterfall(source))
    blocks.append(_loadings(source, found))
    if method := found.rotate:
        turned = found.rotation(method).loadings
        blocks.append(_by_column(source, f"Table of the {method} loadings", "RC", turned))
    return blocks


def _biplots(source: PCASource, found: PCAEvidence) -> Exhibit:
    """Close-ups, since a few far rows can shrink the rest to a blot. One view has them all."""
    views = [
        View(
            source.plots.biplot(x + 1, y + 1, close_up=True).chart,
            READINGS["biplot"],
            f"{_direction(found, x, 'Right')} {_direction(found, y, 'Up')}",
            f"{x + 1} and {y + 1}",
        )
        for x, y in combinations(source.evidence.shown.tolist(), 2)
    ]
    if (looks := views[0].chart.looks) and looks.far:
        whole = source.plots.biplot().chart
        views.insert(1, replace(views[0], chart=whole, label="1 and 2, with far rows"))
    if len(source.evidence.shown) > 2:
        pairs = source.plots.score_pairs().chart
        held = percent(found.shares[: pairs.across + 1].sum())
        shows = f"These {pairs.across + 1} components hold {held} of the variance."
        views.append(View(pairs, READINGS["pairs"], shows, "All pairs"))
    return Exhibit("biplot", views, "Components")


def _direction(found: PCAEvidence, at: int, side: str) -> str:
    axis, names = found.fit.axes[at], found.dataset.recipe.descriptions
    leading = [each for each in strongest(axis, 2) if abs(axis[each]) > 0.5 * np.abs(axis).max()]
    more, less = ([names[each] for each in leading if axis[each] * sign > 0] for sign in (1, -1))
    parts = [
        f"{word} {names_listed(which)}"
        for word, which in (("higher", more), ("lower", less))
        if which
    ]
    return f"{side} means {' and '.join(parts)}."


def _weights(source: PCASource, found: PCAEvidence) -> Exhibit:
    plots, names, first = source.plots, source.dataset.recipe.descriptions, found.fit.axes[0]
    top = strongest(first, 3 if len(first) > 4 else 1)
    views = [
        View(
            plots.loadings().chart,
            READINGS["loadings"],
            _first_loadings(found),
            "Loadings",
        ),
        View(
            plots.contributions().chart,
            READINGS["contributions"],
            f"{percent((first[top] ** 2).sum())} of PC1 comes from "
            f"{names_listed([names[each] for each in top])}.",
            "Contributions",
        ),
    ]
    if found.drawn > 1:
        held = (found.correlations[:, :2] ** 2).sum(axis=1)
        best, worst = (
            f"{percent(held[at])} of {quoted(names[at])}" for at in (held.argmax(), held.argmin())
        )
        shows = f"This plane holds {best}" + (f", and {worst}." if len(held) > 2 else ".")
        views.append(View(plots.circle().chart, READINGS["circle"], shows, "Correlations"))
    return Exhibit("loadings", views, "Show")


def _first_loadings(found: PCAEvidence) -> str:
    sizes, names = np.abs(found.fit.axes[0]), found.dataset.recipe.descriptions
    leaders = [names[at] for at in strongest(sizes, int((sizes >= 0.97 * sizes.max()).sum()))]
    even = len(sizes) > 1 and sizes.min() > 0.8 * sizes.max()
    rests = "about equally on every column" if even else f"most on {names_listed(leaders, 3)}"
    sure = int((found.intervals.loading_low[0] * found.intervals.loading_high[0] > 0).sum())
    some = f"{sure:,} of its {len(sizes):,} loadings"
    steady = {0: "none of its loadings", len(sizes): "all its loadings"}.get(sure, some)
    return f"PC1 rests {rests}. Resampling keeps the sign of {steady}."


def _waterfall(source: PCASource) -> Exhibit:
    chart = source.plots.waterfall().chart
    chosen = len(source.styles.looks().highlighted)
    which = "a highlighted row" if chosen else "the row farthest along PC1"
    shows = f"This is {which}. {chart.gist}"
    return Exhibit("waterfall", [View(chart, READINGS["waterfall"], shows)])


def _loadings(source: PCASource, found: PCAEvidence) -> Listing:
    weights = found.fit.axes[source.evidence.shown].T
    return _by_column(source, "Table of the loadings", "PC", weights)


def _by_column(source: PCASource, title: str, prefix: str, values: Array) -> Listing:
    names, chosen = (
        source.dataset.recipe.descriptions,
        source.evidence.leading_columns[:_MOST_LINES],
    )
    lines = [[names[at], *(number(each, 3) for each in values[at])] for at in np.sort(chosen)]
    title += f", for the {len(chosen)} leading columns" if len(chosen) < len(names) else ""
    return Listing(
        title, ["Column", *(f"{prefix}{at + 1}" for at in range(values.shape[1]))], lines
    )


def groups(source: PCASource) -> Blocks:
    found = source.evidence
    if not source.findings or not source.dataset.groups:
        return []
    places = found.group_places
    ranked = sorted(places, key=lambda name: (name != source.dataset.color, -places[name].eta2[0]))
    charts = {name: source.plots.groups(name).chart for name in ranked[:4]}
    views = [View(chart, READINGS["profiles"], chart.gist, name) for name, chart in charts.items()]
    count = min(found.drawn, len(source.evidence.shown))
    lines = [[name, *map(percent, places[name].eta2[:count])] for name in ranked[:_MOST_LINES]]
    headings = ["Column", *(f"PC{at + 1}" for at in range(count))]
    title = "Table of the variance between groups"
    return [Exhibit("groups", views, "Groups of"), Listing(title, headings, lines)]


def target(source: PCASource) -> Blocks:
    if not source.dataset.parts.target:
        return []
    explained = source.evidence.target.explained
    best = f"PC{explained.argmax() + 1} predicts most: {percent(explained.max())}."
    shows = best if explained.max() > 0 else "No component predicts any of it."
    return [Exhibit("target", [View(source.plots.target().chart, READINGS["target"], shows)])]


def outliers(source: PCASource) -> Blocks:
    found = source.evidence
    if source.dataset.recipe.categories:
        return []
    check, outlying = found.outliers, found.outlying
    if not (outlying.count or any(each.importance >= 0.5 for each in source.findings)):
        return []
    beyond = f"{outlying.count:,}" if outlying.count else "None"
    verb = "lies" if outlying.count < 2 else "lie"
    shows = f"{beyond} of the {counted(outlying.judged, 'row')} {verb} beyond a limit."
    reading = READINGS["outliers" if has_residual(check) else "extremes"]
    exhibit = Exhibit("outliers", [View(source.plots.outliers().chart, reading, shows)])
    lines = [
        [name, ", ".join(blames), number(t2, 1), number(q, 1)]
        for name, blames, t2, q in outlying.worst(_MOST_LINES)
    ]
    limits = f"T² (limit {check.t2_limit:,.1f})", f"Q (limit {check.q_limit:,.1f})"
    listing = Listing("Table of the most unusual rows", ["Row", "Why", *limits], lines, words=2)
    return [exhibit, listing] if lines else [exhibit]


CHAPTERS = [
    Chapter(anchor, title, topics, blocks, THEORY[anchor], closing)
    for anchor, title, topics, blocks, closing in (
        ("variance", "How many patterns are real?", ["variance", "shape"], variance, False),
        ("components", "What do the components mean?", ["components"], components, False),
        ("groups", "How do the groups differ?", ["groups"], groups, False),
        ("target", "Do they predict the target?", ["target"], target, False),
        ("outliers", "Which rows stand out?", ["outliers"], outliers, True),
        ("columns", "Which columns go together?", ["correlations", "collinearity"], columns, True),
        ("geometry", "What does PCA do?", [], geometry, True),
    )
]
