"""Finds room for labels, so that none covers another or leaves the frame."""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, Mask, sample_rows
from eigenlens.charts.chart import Panel
from eigenlens.charts.marks import Arrows, Labels, Points
from eigenlens.charts.text import short_names, text_width

_HEIGHT = 14
_ANGLES = np.arange(12) * np.pi / 6
_GAPS = np.array([5.0, 15.0, 28.0, 44.0, 64.0])  # pixels from a place to the edge of its label
_DIRECTIONS = np.tile(np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), (len(_GAPS), 1))
_DISTANCES = np.repeat(_GAPS, len(_ANGLES))
_BREATHING_ROOM = np.array([10, 3])  # pixels; labels that are closer read as one
_MOST_OBSTACLES = 250
_CROWDED = 0.1  # the share of the plotting area that labels cover


@dataclass(frozen=True)
class Placed:
    text: str
    at: tuple[float, float]  # in the data's units
    offset: tuple[float, float]  # pixels right and up, to the middle of the text
    tethered: bool  # far enough from its place to need a line
    mark: Labels


def place_labels(panel: Panel, width: float, height: float) -> list[Placed]:
    """Give each label in turn the cheapest free spot, in a plotting area of this many pixels."""
    wanted = [mark for mark in panel.marks if isinstance(mark, Labels)]
    if not wanted:
        return []
    frame = np.array([width, height])
    start, end = np.array([panel.x.limits, panel.y.limits]).T
    scale = frame / (end - start)
    named = (np.concatenate([mark.at for mark in wanted]) - start) * scale
    layout, placed = _Layout(frame, (_obstacles(panel) - start) * scale, named), []
    for mark in wanted:
        for at, text in zip(mark.at, short_names(mark.texts), strict=True):
            outward = np.array(mark.toward) if mark.toward else at * scale
            if spot := layout.claim((at - start) * scale, text_width(text), outward, mark):
                placed.append(Placed(text, (float(at[0]), float(at[1])), *spot, mark))
    return placed


class _Layout:
    """A plotting area in pixels, filling up with labels."""

    def __init__(self, frame: Array, obstacles: Array, named: Array) -> None:
        self._frame, self._obstacles, self._named = frame, obstacles, named
        self._middles, self._halves = np.empty((0, 2)), np.empty((0, 2))

    def claim(
        self, anchor: Array, width: float, outward: Array, mark: Labels
    ) -> tuple[tuple[float, float], bool] | None:
        """The offset of a label for this place, and whether it needs a tether."""
        half = np.array([width, _HEIGHT]) / 2
        covered = 4 * self._halves.prod(axis=1).sum() / self._frame.prod()
        if (mark.optional or mark.of_group) and covered > _CROWDED:  # a legend names the groups
            return None
        clearance = 3 * mark.bold  # for the ring round a highlighted row
        offsets, costs = _candidates(half + clearance, outward, mark.centred)
        middles = anchor + offsets
        free = ((middles >= half) & (middles <= self._frame - half)).all(axis=1)
        free &= ~_overlaps(middles, self._middles, self._halves + half).any(axis=1)
        if not (free.any() and ((anchor >= 0) & (anchor <= self._frame)).all()):
            return None
        tethers = anchor + np.multiply.outer([0.4, 0.8], _DIRECTIONS * _DISTANCES[:, None])
        tethered = (_GAPS[0] < _DISTANCES) & (not mark.centred)
        if not (mark.centred or mark.toward):
            # A name that is as near to another named place would be read as that one's.
            others = self._named[(self._named != anchor).any(axis=1)]
            reach = np.minimum(_distances(middles, half, anchor[None]), 8) + 2
            doubtful = (_distances(middles, half, others) < reach).any(axis=1)
            costs += doubtful * np.where(tethered, 35, 70)
            tethered |= doubtful
            costs += 7 * np.sqrt(_overlaps(middles, self._obstacles, half + 2).sum(axis=1))
            near = self._halves + half + _BREATHING_ROOM
            costs += 9 * _overlaps(middles, self._middles, near).any(axis=1)
            for along in tethers:
                costs += 15 * _overlaps(along, self._middles, self._halves).any(axis=1)
        best = int(np.argmin(np.where(free, costs, np.inf)))
        self._middles = np.vstack([self._middles, middles[best]])
        self._halves = np.vstack([self._halves, half])
        self._obstacles = np.vstack([self._obstacles, tethers[:, best].repeat(3, axis=0)])
        right, up = offsets[best].round(1).tolist()
        return (right, up), bool(tethered[best])


def _candidates(half: Array, outward: Array, centred: bool) -> tuple[Array, Array]:
    """Offsets of a label's middle, and their costs: near and away from the origin is cheap."""
    if centred:
        return _DIRECTIONS * (_DISTANCES - _GAPS[0])[:, None], _DISTANCES.copy()
    offsets = _DIRECTIONS * _DISTANCES[:, None] + np.clip(1.5 * _DIRECTIONS, -1, 1) * half
    return offsets, 0.6 * _DISTANCES - 9 * _DIRECTIONS @ outward / (np.hypot(*outward) or 1.0)


def _distances(middles: Array, half: Array, places: Array) -> Array:
    """(middles, places), from the edges of labels."""
    outside = (np.abs(middles[:, None] - places) - half).clip(0)
    distances: Array = np.hypot(outside[..., 0], outside[..., 1])
    return distances


def _overlaps(middles: Array, others: Array, reach: Array) -> Mask:
    across = np.abs(middles[:, :1] - others[:, 0]) < reach[..., 0]
    overlapping: Mask = across & (np.abs(middles[:, 1:] - others[:, 1]) < reach[..., 1])
    return overlapping


def _obstacles(panel: Panel) -> Array:
    """Places that a label should not cover: dots and arrows."""
    places: list[Array] = [np.empty((0, 2))]
    for mark in panel.marks:
        if isinstance(mark, Points):
            places.append(mark.at[sample_rows(len(mark.at), _MOST_OBSTACLES, seed=0)])
        elif isinstance(mark, Arrows):
            places.append((np.linspace(0.1, 1, 60)[:, None, None] * mark.at).reshape(-1, 2))
    return np.concatenate(places)
