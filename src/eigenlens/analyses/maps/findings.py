"""Sentences about maps: what one sorts the rows by, and how far to trust it beside the others."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from eigenlens.analyses.maps.evidence import MapEvidence, MapKind
from eigenlens.analyses.maps.sections import (
    BESIDE,
    DISTANCES_MARGIN,
    MAP,
    NEIGHBOURS_MARGIN,
    SIDE_BY_SIDE,
    shown_trust,
    view_label,
)
from eigenlens.arrays import Indices
from eigenlens.charts.text import number, sentences
from eigenlens.checks.map_columns import Agreement
from eigenlens.checks.map_quality import MapQuality
from eigenlens.notes import cut, listed, names_listed, percent, quoted, readable
from eigenlens.result.finding import Finding, Shown

_CLEAR = 0.05
_MISPLACED = 0.1  # the share of its neighbours that such a row keeps, at most
_SORTED_BY_CATEGORY, _SORTED_BY_MEASURE = 0.3, 0.5  # the least agreement between neighbours
_ALIKE = 0.1  # agreements within this of the best are not told apart
_MOST_NAMED = 3


def map_findings(found: MapEvidence) -> list[Finding]:
    """Of several maps, the one that keeps most neighbours is described."""
    drawn, quality, pca = found.maps[found.best()], found.qualities[found.best()], found.pca_quality
    name = f"The {drawn.kind.title} map"
    name += f" at {drawn.kind.word} {drawn.label}" * (len(found.positions(drawn.kind)) > 1)
    shown = Shown(MAP, view_label(found, found.best()))
    sorting, columns = sorted_by(found.agreements)
    main = neighbours_finding(name, quality, pca, found.dimensions)
    main = replace(
        main,
        statement=sentences(main.statement, sorting),
        evidence={**main.evidence, "sorted_by": {x.column: x.score for x in columns}},
        shown_in=replace(shown, color=columns[0].column if columns else None),
    )
    by_size = {
        kind: {found.maps[at].size: found.qualities[at] for at in found.positions(kind)}
        for kind in found.kinds
    }
    findings = [
        main,
        *(sizes_finding(kind, maps) for kind, maps in by_size.items()),
        methods_finding({x.title: found.qualities[found.best(x)] for x in found.kinds}),
        distances_finding(drawn.kind.title, quality, pca, Shown(BESIDE) if pca else shown),
        _misplaced(quality, found.dataset.names, shown),
    ]
    return [finding for finding in findings if finding]


def neighbours_finding(
    name: str, quality: MapQuality, pca: MapQuality | None, dimensions: int
) -> Finding:
    kept, k = quality.neighbours_kept, quality.neighbours
    which = f"each row's {k} nearest neighbours" if k > 1 else "rows beside their nearest neighbour"
    text = f"{name} keeps {percent(kept)} of {which}"
    numbers = {"neighbours_kept": kept, "trustworthiness": quality.trustworthiness}
    if pca:
        theirs = numbers["pca_neighbours_kept"] = pca.neighbours_kept
        text += f", against {percent(theirs)} for a {dimensions}-D PCA plot"
        if kept < theirs + min(_CLEAR, theirs / 2):
            degree = "at least" if kept <= theirs else "nearly"
            text += f", so PCA serves {degree} as well, and its axes have a meaning"
    return Finding("map", f"{text}. {_trust(quality)}", 0.65, numbers)


def _trust(quality: MapQuality) -> str:
    trust = shown_trust(quality)
    figure = f"(trustworthiness {number(trust)})"
    if trust >= 0.85:
        return f"Rows that are close on the map are {'mostly ' * (trust < 0.95)}alike {figure}."
    return f"Rows that are close on the map are often not alike {figure}, so read little into it."


def sorted_by(agreements: Sequence[Agreement]) -> tuple[str, list[Agreement]]:
    """A sentence, and the columns that it names. `agreements` has the best first."""
    distinct: dict[tuple[float, float], Agreement] = {}  # one grouping may have two columns
    for each in agreements:
        if each.shared is not None and each.shared - each.by_chance >= _ALIKE:
            distinct.setdefault((each.shared, each.by_chance), each)
    categories = list(distinct.values())
    measures = [x for x in agreements if x.shared is None]
    groups = _leading(categories, _SORTED_BY_CATEGORY)[:2]
    leading = _leading(measures, _SORTED_BY_MEASURE)
    parts = [
        f"{quoted(x.column)} ({percent(x.shared or 0)} of neighbours share it, against "
        f"{percent(x.by_chance)} by chance)"
        for x in groups
    ]
    if len(leading) == len(measures) > _MOST_NAMED:
        parts, leading = [*parts, f"all {len(measures):,} measures about equally"], []
    elif leading:
        lead = "many measures, above all " * (len(leading) > 2 * _MOST_NAMED)
        leading = leading[: _MOST_NAMED if lead else None]
        parts.append(lead + names_listed([x.column for x in leading], 2 * _MOST_NAMED))
    if not parts:
        return "No single column explains its layout." * bool(measures), []
    named = sorted([*groups, *leading], key=lambda x: x.shared is None)
    return f"It sorts the rows by {', and by '.join(parts)}.", named


def _leading(agreements: Sequence[Agreement], least: float) -> list[Agreement]:
    return [x for x in agreements if x.score >= max(least, agreements[0].score - _ALIKE)]


def distances_finding(
    title: str, quality: MapQuality, pca: MapQuality | None, shown: Shown
) -> Finding | None:
    ours = quality.distance_correlation
    if np.isnan(ours):
        return None
    degree = "closely" if ours >= 0.845 else "roughly" if ours >= 0.495 else "poorly"
    numbers = {"distance_correlation": ours}
    beside = ""
    if pca and not np.isnan(theirs := pca.distance_correlation):
        numbers["pca_distance_correlation"] = theirs
        beside = f", against {number(theirs)} for PCA"
    text = (
        f"Distances on the {title} map follow those in the table {degree} "
        f"(rank correlation {number(ours)}{beside})."
    )
    if pca and pca.distance_correlation > max(ours + _CLEAR, 0.7):
        text += " Use the PCA plot to judge how far apart groups are."
    text += f" An island's size says little, and {title} can draw islands in a single cloud."
    return Finding("map", text, 0.45, numbers, shown_in=shown)


def sizes_finding(kind: MapKind, maps: Mapping[float, MapQuality]) -> Finding | None:
    """One method's maps, by their perplexities or numbers of neighbours."""
    if len(maps) < 2:
        return None
    names = list(map(readable, maps))
    kept, distances = _figures(maps.values())
    local, overall = _leaders(kept, NEIGHBOURS_MARGIN), _leaders(distances, DISTANCES_MARGIN)
    both = [each for each in local if each in overall]
    if len(both) == len(maps):
        verdict = "The choice makes little difference."
    elif both:
        best = f"{kind.word.capitalize()} {names[both[0]]}"
        verdict = f"{best} is best, or as good as the best, on both counts."
    else:
        verdict = (
            f"Use {names[local[0]]} for close neighbours and {names[overall[0]]} for the overall "
            "layout."
        )
    text = (
        f"{kind.words} {listed(names, 12)} keep {listed(list(map(percent, kept)), 12)} of "
        f"neighbours, with distance correlations of {listed(list(map(number, distances)), 12)}."
    )
    numbers = {kind.setting: list(maps), "neighbours_kept": kept, "distance_correlation": distances}
    return Finding("map", f"{text} {verdict}", 0.6, numbers, shown_in=Shown(MAP, SIDE_BY_SIDE))


def methods_finding(maps: Mapping[str, MapQuality]) -> Finding | None:
    """The best map of each method, by the method's name."""
    if len(maps) < 2:
        return None
    names = list(maps)
    kept, distances = _figures(maps.values())

    def verdict(what: str, scores: list[float], margin: float, unit: str = "") -> str:
        (first, *tied), spell = _leaders(scores, margin), number if unit else percent
        if tied:
            both = listed([f"{spell(x)} for {name}" for name, x in zip(names, scores, strict=True)])
            return f"The two maps keep {what} about equally well ({unit}{both})."
        ours, theirs = spell(scores[first]), spell(scores[1 - first])
        better = f"{names[first]} keeps {what} better than {names[1 - first]}"
        return f"{better} ({unit}{ours} against {theirs})."

    text = sentences(
        verdict("neighbours", kept, NEIGHBOURS_MARGIN),
        verdict("distances", distances, DISTANCES_MARGIN, "rank correlation "),
    )
    numbers = {"method": names, "neighbours_kept": kept, "distance_correlation": distances}
    return Finding("map", text, 0.66, numbers, shown_in=Shown(MAP, SIDE_BY_SIDE))


def _figures(maps: Collection[MapQuality]) -> tuple[list[float], list[float]]:
    return [each.neighbours_kept for each in maps], [each.distance_correlation for each in maps]


def _leaders(scores: Sequence[float], margin: float) -> list[int]:
    """The best, then those that are not noticeably behind it."""
    filled = np.nan_to_num(scores)
    order = np.argsort(-filled, kind="stable")
    return [int(each) for each in order if filled[each] > filled.max() - margin]


def _misplaced(
    quality: MapQuality, name_rows: Callable[[Indices], list[str]], shown: Shown
) -> Finding | None:
    kept, sample = quality.kept_by_row, quality.judged_rows
    rows = np.arange(len(kept)) if sample is None else sample
    poor = rows[kept[rows] <= _MISPLACED + 1e-9]
    if not len(poor) or quality.neighbours < 1 / _MISPLACED:
        return None
    worst = poor[np.argsort(kept[poor], kind="stable")[:_MOST_NAMED]]
    which, share = listed(list(map(cut, name_rows(worst)))), percent(len(poor) / len(rows))
    if sample is not None:
        which = f"about {share} of the rows (such as {which})"
    elif len(poor) > _MOST_NAMED:
        which = f"{len(poor):,} rows ({share}, such as {which})"
    text = (
        f"The map places {which} poorly, beside at most one of "
        f"{'its' if len(poor) == 1 and sample is None else 'their'} {quality.neighbours} nearest "
        "neighbours."
    )
    shown = replace(shown, rows=worst.tolist(), color="Neighbours kept")
    return Finding(
        "map", text, 0.35, {"rows": round(len(poor) * len(kept) / len(rows))}, shown_in=shown
    )
