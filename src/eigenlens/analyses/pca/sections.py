"""The sections that rest on the components."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from eigenlens.analyses.pca import views as claimed
from eigenlens.analyses.pca.charts.distances import has_residual
from eigenlens.analyses.pca.column_sections import columns, geometry
from eigenlens.analyses.pca.comparisons import MOST_COMPARED
from eigenlens.analyses.pca.evidence import PCAEvidence
from eigenlens.analyses.pca.findings.variance import held
from eigenlens.analyses.pca.plots import MOST_ITEMS
from eigenlens.analyses.pca.prose import READINGS, THEORY
from eigenlens.analyses.pca.views import PCASource
from eigenlens.arrays import Indices
from eigenlens.charts.columns import strongest
from eigenlens.charts.text import number
from eigenlens.notes import counted, names_listed, percent, quoted, readable
from eigenlens.report.page import Exhibit, Listing, View
from eigenlens.result.chapter import Blocks, Chapter

_MOST_LINES = 40
_WIDEST_WATERFALL = 100  # columns; with more, no single step can be seen
_RULES = {
    "kaiser": "Kaiser: more variance than the average column",
    "elbow": "The elbow of the chart",
    "gavish_donoho": "Gavish and Donoho's noise threshold",
}


def variance(source: PCASource) -> Blocks:
    found = source.evidence
    real = len(found.real)
    beats = f"{counted(real, 'component')} {'holds' if real == 1 else 'hold'}"
    shows = f"{beats if real else 'No component holds'} more than unrelated columns would give."
    if found.dataset.are_scores and not real:
        shows = "Components are unrelated by construction, so shuffling cannot test them."
    shows += f" {held(found, found.real)}." if real else ""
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
    """Shares are rounded as the sentences round them. The eigenvalues have more digits."""
    shares, chance, total = found.shares, found.chance.high, found.fit.total
    verdicts = dict.fromkeys(found.real, "above chance")
    verdicts |= dict.fromkeys(found.weaker_components, "weaker structure")
    lines = [
        [
            f"PC{at + 1}",
            verdicts.get(at, ""),
            percent(shares[at]),
            percent(shares[: at + 1].sum()),
            *[percent(found.shares_as_filled[at])] * found.corrected,
            _digits(found.shares_as_filled[at] * total),
            _digits(chance[at] * total) if at < len(chance) else "",
        ]
        for at in range(min(len(shares), max(_MOST_LINES, len(verdicts))))
    ]
    headings = ["Component", "Verdict", "Share", "Running total"]
    headings += ["Share as filled"] * found.corrected + ["Eigenvalue", "Chance reaches"]
    return Listing("Table of the shares", headings, lines, words=2)


def _digits(value: float) -> str:
    return f"{value:#,.4g}".removesuffix(".") if value < 9999 else readable(value)


def _rules(found: PCAEvidence) -> Listing:
    counts = {
        "Above chance": found.above_chance,
        "With weaker structure too": found.above_chance + found.weaker.count,
        f"Enough for {percent(found.threshold)} of the variance": found.rules.threshold,
        **{title: getattr(found.rules, name) for name, title in _RULES.items()},
    }
    lines = [[title, str(count)] for title, count in counts.items() if count is not None]
    if found.fit.complete:
        lines.append(["The effective dimension", number(found.dimension.effective, 1)])
    return Listing("What other rules would keep", ["Rule", "Components"], lines)


def components(source: PCASource) -> Blocks:
    found = source.evidence
    blocks: Blocks = [_biplots(source, found)] if len(source.evidence.shown) > 1 else []
    if described := list(claimed.component_views(source)):
        blocks.append(Exhibit("component", described, "What makes"))
    blocks.append(_weights(source, found))
    if len(source.dataset.columns) <= _WIDEST_WATERFALL:
        blocks.append(_waterfall(source))
    if not (turned := found.components.rotation):
        return [*blocks, _loadings(found, found.shown, _MOST_LINES)]
    blocks.append(_loadings(found, np.arange(found.kept), MOST_ITEMS))
    if found.rotate == "promax":
        names = [found.components.name(at) for at in range(found.kept)]
        lines = [
            [name, *map(number, x)] for name, x in zip(names, turned.correlations, strict=True)
        ]
        blocks.append(Listing("Table of the components' correlations", ["", *names], lines))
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
    if (row_style := views[0].chart.row_style) and row_style.far:
        whole = source.plots.biplot().chart
        views.insert(1, replace(views[0], chart=whole, label="1 and 2, with far rows"))
    if len(source.evidence.shown) > 2:
        pairs = source.plots.score_pairs().chart
        share = percent(found.components.shares[: pairs.across + 1].sum())
        shows = f"These {pairs.across + 1} components hold {share} of the variance."
        views.append(View(pairs, READINGS["pairs"], shows, "All pairs"))
    views += claimed.arch_views(source)
    if not (found.dataset.recipe.categories or found.outlying.count):  # they have no section then
        views.append(_distances(source))
    return Exhibit("biplot", views, "Components")


def _direction(found: PCAEvidence, at: int, side: str) -> str:
    axis, names = found.components.loadings[at], found.dataset.recipe.descriptions
    leading = [each for each in strongest(axis, 2) if abs(axis[each]) > 0.5 * np.abs(axis).max()]
    more, less = ([names[each] for each in leading if axis[each] * sign > 0] for sign in (1, -1))
    parts = [
        f"{word} {names_listed(which)}"
        for word, which in (("higher", more), ("lower", less))
        if which
    ]
    return f"{side} means {' and '.join(parts)}."


def _weights(source: PCASource, found: PCAEvidence) -> Exhibit:
    plots, names, axes = source.plots, source.dataset.recipe.descriptions, found.components
    first = axes.loadings[0] ** 2
    top = strongest(first, 3 if len(first) > 4 else 1)
    turned = f"After {found.rotate}, each component rests on few columns."
    shows = turned if axes.rotation else _first_loadings(found)
    views = [
        View(plots.loadings().chart, plots._reading, shows, "Loadings"),
        View(
            plots.contributions().chart,
            READINGS["contributions"],
            f"{percent(first[top].sum() / first.sum())} of {axes.name(0)} comes from "
            f"{names_listed([names[each] for each in top])}.",
            "Contributions",
        ),
    ]
    if axes.rotation:
        shows = f"The average is {percent(found.communalities.mean())}."
        chart = plots.communalities().chart
        views.append(View(chart, READINGS["communalities"], shows, "Communalities"))
    if found.drawn > 1 and not (axes.rotation and found.rotate == "promax"):  # needs right angles
        shown = (axes.correlations(np.arange(2)) ** 2).sum(axis=1)
        best, worst = (
            f"{percent(shown[at])} of {quoted(names[at])}"
            for at in (shown.argmax(), shown.argmin())
        )
        shows = f"This plane holds {best}" + (f", and {worst}." if len(shown) > 2 else ".")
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
    chosen = len(source.styles.row_style().highlighted)
    which = (
        "a highlighted row"
        if chosen
        else f"the row farthest along {source.evidence.components.name(0)}"
    )
    shows = f"This is {which}. {chart.gist}"
    return Exhibit("waterfall", [View(chart, READINGS["waterfall"], shows)])


def _loadings(found: PCAEvidence, shown: Indices, most: int) -> Listing:
    axes, names = found.components, found.dataset.recipe.descriptions
    chosen, turned = found.leading_columns[:most], bool(axes.rotation)
    lines = [
        [names[at], *(number(each, 3) for each in axes.loadings[shown, at])]
        for at in np.sort(chosen)
    ]
    if turned:
        for line, share in zip(lines, found.communalities[np.sort(chosen)], strict=True):
            line.append(percent(share))
    title = f"Table of the {f'{found.rotate} ' * turned}loadings"
    title += f", for the {len(chosen)} leading columns" if len(chosen) < len(names) else ""
    return Listing(title, ["Column", *map(axes.name, shown), *["Communality"] * turned], lines)


def groups(source: PCASource) -> Blocks:
    if not source.findings:
        return []
    found, every = source.evidence.comparisons, np.arange(len(source.dataset.rows))
    views = list(claimed.comparison_views(found, source.findings, "groups", source.styles, every))
    blocks: Blocks = [Exhibit("groups", views, "Show")]
    if not (places := found.groups):
        return blocks
    ranked = sorted(
        places, key=lambda name: (name != source.dataset.color, -places[name].eta2.max())
    )
    charts = {name: source.plots.groups(name).chart for name in ranked[:4]}
    views = [View(chart, READINGS["profiles"], chart.gist, name) for name, chart in charts.items()]
    count = min(found.scores.shape[1], MOST_COMPARED)
    lines = [[name, *map(percent, places[name].eta2[:count])] for name in ranked[:_MOST_LINES]]
    headings = ["Column", *(f"{found.prefix}{at + 1}" for at in range(count))]
    blocks.append(Exhibit("profiles", views, "Groups of"))
    blocks.append(Listing("Table of the variance between groups", headings, lines))
    gaps = [
        [x.column, f"{found.prefix}{x.component + 1}", x.high, x.low, number(x.gap)]
        for x in found.differences[:_MOST_LINES]
    ]
    headings = ["Column", "On", "Higher", "Lower", "Standard deviations apart"]
    return blocks + [Listing("Table of the clear differences", headings, gaps, 4)] * bool(gaps)


def target(source: PCASource) -> Blocks:
    if not source.dataset.variables.target:
        return []
    explained = source.evidence.target.explained
    best = f"PC{explained.argmax() + 1} predicts most: {percent(explained.max())}."
    shows = best if explained.max() > 0 else "No component predicts any of it."
    return [Exhibit("target", [View(source.plots.target().chart, READINGS["target"], shows)])]


def _distances(source: PCASource) -> View:
    outlying = source.evidence.outlying
    beyond = f"{outlying.count:,}" if outlying.count else "None"
    verb = "lies" if outlying.count < 2 else "lie"
    shows = f"{beyond} of the {counted(outlying.judged, 'row')} {verb} beyond a limit."
    reading = READINGS["outliers" if has_residual(source.evidence.outliers) else "extremes"]
    return View(source.plots.outliers().chart, reading, shows, "Distances")


def outliers(source: PCASource) -> Blocks:
    if not any(claimed.claims(source.findings, "outliers")):
        return []
    check, outlying = source.evidence.outliers, source.evidence.outlying
    views = [_distances(source)] if outlying.count else []
    exhibit = Exhibit("outliers", [*views, *claimed.outlier_views(source)], "Show")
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
