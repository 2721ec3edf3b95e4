"""Finds room for labels, so that none covers another or leaves the frame."""

import unicodedata
from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, sample_rows
from eigenlens.figures.chart import Panel, shorten
from eigenlens.figures.marks import Arrows, Labels, Points

FONT_SIZE = 12
_HEIGHT = 14
_ANGLES = np.arange(12) * np.pi / 6
_GAPS = np.array([5.0, 15.0, 28.0, 44.0])  # pixels from a place to the edge of its label
_DIRECTIONS = np.tile(np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), (len(_GAPS), 1))
_DISTANCES = np.repeat(_GAPS, len(_ANGLES))
_MOST_OBSTACLES = 250


@dataclass(frozen=True)
class Placed:
    text: str
    at: tuple[float, float]  # in the data's units
    offset: tuple[float, float]  # pixels right and up, to the middle of the text
    tethered: bool  # far enough from its place to need a line
    mark: Labels


def text_width(text: str) -> float:
    """An estimate in pixels that errs on the wide side for the usual sans-serif fonts."""
    return FONT_SIZE * sum(map(_letter_width, text)) + 4


def _letter_width(letter: str) -> float:
    if letter in "mwMW%@…" or unicodedata.east_asian_width(letter) in "WF":
        return 1.0
    if letter in "iljtfrI .,:;'()/-":
        return 0.38
    return 0.74 if letter.isupper() else 0.61


def place_labels(panel: Panel, width: float, height: float) -> list[Placed]:
    """Give each label in turn the cheapest free spot, in a plotting area of this many pixels."""
    wanted = [mark for mark in panel.marks if isinstance(mark, Labels)]
    if not wanted:
        return []
    frame = np.array([width, height])
    start, end = np.array([panel.x.limits, panel.y.limits]).T
    scale = frame / (end - start)
    obstacles = (_obstacles(panel) - start) * scale
    taken = np.empty((0, 4))  # the middle and half-size of each label so far
    placed = []
    for mark in wanted:
        for at, text in zip(mark.at, map(shorten, mark.texts), strict=True):
            anchor, half = (at - start) * scale, np.array([text_width(text), _HEIGHT]) / 2
            outward = np.array(mark.toward) if mark.toward else at * scale
            offsets, costs = _candidates(half, outward, mark.centred)
            middles = anchor + offsets
            free = ((middles >= half) & (middles <= frame - half)).all(axis=1)
            free &= ~_overlaps(middles, taken[:, :2], taken[:, 2:] + half).any(axis=1)
            if not free.any() or (anchor < 0).any() or (anchor > frame).any():
                continue
            if not (mark.centred or mark.toward):
                costs += 7 * np.sqrt(_overlaps(middles, obstacles, half + 2).sum(axis=1))
            best = int(np.argmin(np.where(free, costs, np.inf)))
            taken = np.vstack([taken, [*middles[best], *half]])
            far = bool(_DISTANCES[best] > _GAPS[0]) and not mark.centred
            right, up = offsets[best].round(1).tolist()
            placed.append(Placed(text, (float(at[0]), float(at[1])), (right, up), far, mark))
    return placed


def _candidates(half: Array, outward: Array, centred: bool) -> tuple[Array, Array]:
    """Offsets of a label's middle, and their costs: near and away from the origin is cheap."""
    if centred:
        return _DIRECTIONS * (_DISTANCES - _GAPS[0])[:, None], _DISTANCES.copy()
    offsets = _DIRECTIONS * _DISTANCES[:, None] + np.clip(1.5 * _DIRECTIONS, -1, 1) * half
    return offsets, 0.6 * _DISTANCES - 4 * _DIRECTIONS @ outward / (np.hypot(*outward) or 1.0)


def _overlaps(middles: Array, others: Array, reach: Array) -> Array:
    across = np.abs(middles[:, :1] - others[:, 0]) < reach[..., 0]
    overlapping: Array = across & (np.abs(middles[:, 1:] - others[:, 1]) < reach[..., 1])
    return overlapping


def _obstacles(panel: Panel) -> Array:
    """Places that a label should not cover: dots, arrows, and above all what others name."""
    places = [np.empty((0, 2))]
    for mark in panel.marks:
        if isinstance(mark, Points):
            places.append(mark.at[sample_rows(len(mark.at), _MOST_OBSTACLES, seed=0)])
        elif isinstance(mark, Arrows):
            places.append((np.linspace(0.1, 1, 24)[:, None, None] * mark.at).reshape(-1, 2))
        elif isinstance(mark, Labels):
            places.append(np.repeat(mark.at, 6, axis=0))
    return np.concatenate(places)
