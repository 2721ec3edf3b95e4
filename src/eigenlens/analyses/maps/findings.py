"""Sentences about t-SNE maps: how far to trust one, beside PCA and beside the others."""

from collections.abc import Callable, Sequence

import numpy as np

from eigenlens.arrays import Indices
from eigenlens.checks.map_quality import MapQuality
from eigenlens.notes import listed, percent
from eigenlens.result.finding import Finding

_NOTICEABLE = 0.02  # a smaller difference between two maps can come from the seed alone
_CLEAR = 0.05
_MISPLACED = 0.1  # the share of its neighbours that such a row keeps, at most


def map_findings(
    maps: dict[float, MapQuality],
    pca: MapQuality | None,
    dimensions: int,
    name_rows: Callable[[Indices], list[str]],
) -> list[Finding]:
    """`maps` go by their perplexity. Of several, the one that keeps most is described."""
    perplexity, best = max(maps.items(), key=lambda each: each[1].neighbours_kept)
    name = "The t-SNE map" if len(maps) == 1 else f"The t-SNE map at perplexity {perplexity:.3g}"
    found = [
        _neighbours(name, best, pca, dimensions),
        _perplexities(maps),
        _distances(best, pca),
        _misplaced(best, name_rows),
    ]
    return [finding for finding in found if finding]


def _neighbours(name: str, quality: MapQuality, pca: MapQuality | None, dimensions: int) -> Finding:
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
    figure = f"(trustworthiness {np.floor(quality.trustworthiness * 100 + 1e-9) / 100:.2f})"
    if quality.trustworthiness >= 0.95:
        return f"Rows that are close on the map are alike {figure}."
    if quality.trustworthiness >= 0.85:
        return f"Rows that are close on the map are mostly alike {figure}."
    return f"Rows that are close on the map are often not alike {figure}, so read little into it."


def _distances(quality: MapQuality, pca: MapQuality | None) -> Finding | None:
    ours = quality.distance_correlation
    if np.isnan(ours):
        return None
    degree = "closely" if ours >= 0.85 else "roughly" if ours >= 0.5 else "poorly"
    numbers = {"distance_correlation": ours}
    beside = ""
    if pca and not np.isnan(theirs := pca.distance_correlation):
        numbers["pca_distance_correlation"] = theirs
        beside = f", against {theirs:z.2f} for PCA"
    text = (
        f"Distances on the map follow those in the table {degree} "
        f"(rank correlation {ours:z.2f}{beside})."
    )
    if pca and pca.distance_correlation > max(ours + _CLEAR, 0.7):
        text += " Use the PCA plot to judge how far apart groups are."
    text += " An island's size says little, and t-SNE can draw islands in a single cloud."
    return Finding("map", text, 0.52 if ours < 0.5 else 0.45, numbers)


def _perplexities(maps: dict[float, MapQuality]) -> Finding | None:
    if len(maps) < 2:
        return None
    names = [f"{each:.3g}" for each in maps]
    kept = [each.neighbours_kept for each in maps.values()]
    distances = [each.distance_correlation for each in maps.values()]
    local, overall = _leaders(kept), _leaders(distances)
    both = [each for each in local if each in overall]
    if len(both) == len(maps):
        verdict = "The choice makes little difference."
    elif both:
        verdict = f"Perplexity {names[both[0]]} is best, or as good as the best, on both counts."
    else:
        verdict = (
            f"Use {names[local[0]]} for close neighbours and {names[overall[0]]} for the overall "
            "layout."
        )
    correlations = listed([f"{each:z.2f}" for each in distances], 12)
    text = (
        f"Perplexities {listed(names, 12)} keep {listed(list(map(percent, kept)), 12)} of "
        f"neighbours, with distance correlations of {correlations}. {verdict}"
    )
    numbers = {"perplexity": list(maps), "neighbours_kept": kept, "distance_correlation": distances}
    return Finding("map", text, 0.6, numbers)


def _leaders(scores: Sequence[float]) -> list[int]:
    """The best, then those that are not noticeably behind it."""
    filled = np.nan_to_num(scores)
    order = np.argsort(-filled, kind="stable")
    return [int(each) for each in order if filled[each] > filled.max() - _NOTICEABLE]


def _misplaced(quality: MapQuality, name_rows: Callable[[Indices], list[str]]) -> Finding | None:
    kept = quality.kept_by_row
    poor = np.flatnonzero(kept <= _MISPLACED + 1e-9)
    if not len(poor) or quality.neighbours < 1 / _MISPLACED:
        return None
    worst = listed(name_rows(poor[np.argsort(kept[poor], kind="stable")[:3]]))
    one = len(poor) == 1
    many = f"{len(poor):,} rows ({percent(len(poor) / len(kept))}, such as {worst})"
    which = worst if len(poor) <= 3 else many
    text = (
        f"The map places {which} poorly, beside at most one of "
        f"{'its' if one else 'their'} {quality.neighbours} nearest neighbours."
    )
    return Finding("map", text, 0.35, {"rows": len(poor)})
