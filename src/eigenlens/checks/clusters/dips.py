"""The valley in the count of rows along a line from one group to another."""

import math
from typing import NamedTuple

import numpy as np

from eigenlens.arrays import Array, Mask

# A position is 0 at the first group's median and 1 at the second's. Widths are in bins.
_PER_UNIT, _FIRST = 20, 30
POSITIONS = (np.arange(80) + 0.5 - _FIRST) / _PER_UNIT
_PEAK_WIDTH, _VALLEY_WIDTHS, _MARGIN = 6, (6, 9, 12), 3


class Dip(NamedTuple):
    depth: float  # the density in the valley, as a share of that at the lower peak
    z: float
    valley: float  # its position
    counts: Array  # (2, bins) of each group at POSITIONS


def find_dip(along: Array, sides: Mask, blur: float) -> tuple[Dip, float]:
    """The dip, and its place in the units of `along`."""
    start, end = median(along[~sides]), median(along[sides])
    if end <= start:
        return Dip(1.0, 0.0, 0.5, np.zeros((2, len(POSITIONS)))), start
    scale, size = _PER_UNIT / (end - start), len(POSITIONS)
    bins = np.clip((along - start) * scale + _FIRST + 1, 0, size + 1).astype(np.intp)
    counts = np.bincount(bins + (size + 2) * sides, minlength=2 * size + 4).reshape(2, -1)[:, 1:-1]
    bell = np.exp(-0.5 * (np.arange(1 - size // 2, size // 2) / (blur * scale + 0.01)) ** 2)
    bell /= bell.sum()
    blurred = np.array([np.convolve(each, bell, "same") for each in counts])
    below = [0.0, *blurred.sum(axis=0).cumsum().tolist()]  # so few are quicker in plain Python

    def windows(lows: range, width: int) -> list[float]:
        return [below[low + width] - below[low] for low in lows]

    at = _FIRST - _PEAK_WIDTH // 2
    peaks = [max(windows(range(x - 2, x + 3), _PEAK_WIDTH)) for x in (at, at + _PER_UNIT)]
    valleys = []
    for width in _VALLEY_WIDTHS:
        lows = range(_FIRST + _MARGIN, _FIRST + _PER_UNIT - _MARGIN - width + 1)
        inside = windows(lows, width)
        count = max(min(inside), 0)
        # A small group beside a large one has a low peak, so the mean peak has a say too.
        lower, mean = (_z(peak, count, width) for peak in (min(peaks), math.sqrt(math.prod(peaks))))
        emptiest = [low for low, each in zip(lows, inside, strict=True) if each <= count + 1e-9]
        middle = (emptiest[len(emptiest) // 2] + width / 2 - _FIRST) / _PER_UNIT
        valleys.append((min(lower + 1, mean), middle, count))
    z, valley, _ = max(valleys)
    depth = round(valleys[0][2] / min(peaks), 6) if min(peaks) > 0 else 1.0
    return Dip(depth, z, float(valley), blurred), start + valley * (end - start)


def median(values: Array) -> float:
    middle = (len(values) - 1) // 2, len(values) // 2
    ordered = np.partition(values, middle)
    return float(ordered[middle[0]] + ordered[middle[1]]) / 2


def _z(peak: float, valley: float, width: int) -> float:
    """The signed root of the likelihood ratio of two Poisson counts, against an even density."""
    expected = (peak + valley) * _PEAK_WIDTH / (_PEAK_WIDTH + width)
    pairs = (peak, expected), (valley, peak + valley - expected)
    ratio = sum(count * math.log(count / even) for count, even in pairs if count > 0)
    return math.copysign(math.sqrt(max(2 * ratio, 0)), peak - expected)
