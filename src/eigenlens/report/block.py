"""Arrays and texts in one compressed block, which web/data.js reads.

Numbers are stored as codes, with value = (origin + code) / scale and code 0 for missing. The codes'
lowest bytes come first, then the next lowest, since like bytes compress best side by side. Numbers
that no such code can hold exactly are stored as float64.
"""

import base64
import hashlib
import zlib
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from eigenlens.arrays import Array

Stored: TypeAlias = dict[str, Any]  # where in the block, and how to decode it

_MOST_DECIMALS = 9
_SAMPLE = 5000
_TRIAL = 8192  # bytes
_NOISE = 0.95  # what packs to more than this share of its size is only stored
_LAST_DEFLATE_BLOCK = b"\x03\x00"


class Block:
    """The same bytes are stored once, however often they are given."""

    def __init__(self) -> None:
        self._deflated = bytearray()
        self._length = 0
        self._starts: dict[bytes, int] = {}

    @property
    def size(self) -> int:
        """In bytes, before base 64 adds a third."""
        return len(self._deflated)

    def numbers(self, values: ArrayLike, steps: int | None = None) -> Stored:
        """Exactly, or rounded to so many steps across the span of all but the farthest values."""
        values = np.asarray(values, dtype=float).ravel()
        origin, scale, codes = _codes(values, steps)
        if codes is None:
            width, raw = 8, values.astype("<f8").tobytes()
        else:
            width = (int(codes.max(initial=1)).bit_length() + 7) // 8
            raw = codes.view(np.uint8).reshape(-1, 4).T[:width].tobytes()
        how = {"length": len(values), "width": width, "origin": origin, "scale": scale}
        return {"stored": "numbers", "start": self._add(raw), **how}

    def texts(self, values: pl.Series) -> Stored:
        """As UTF-8, parted by NUL. A missing text is empty."""
        plain = values.cast(pl.String).fill_null("").str.replace_all("\0", " ", literal=True)
        raw = plain.str.join("\0").item().encode()
        return {"stored": "texts", "start": self._add(raw), "length": len(raw)}

    def finish(self) -> str:
        return base64.b64encode(self._deflated + _LAST_DEFLATE_BLOCK).decode()

    def _add(self, raw: bytes) -> int:
        key = hashlib.sha256(raw).digest()
        if key not in self._starts:
            padded = raw + bytes(-len(raw) % 8)  # typed arrays must be aligned
            self._starts[key], self._length = self._length, self._length + len(padded)
            self._deflated += _deflate(padded)
        return self._starts[key]


def _deflate(raw: bytes) -> bytes:
    """Part of a raw deflate stream. Noise packs best without a search for repeats."""

    def packed(some: bytes, strategy: int, level: int = 1) -> bytes:
        deflater = zlib.compressobj(level, wbits=-15, strategy=strategy)
        return deflater.compress(some) + deflater.flush(zlib.Z_SYNC_FLUSH)

    trials = {each: packed(raw[:_TRIAL], each) for each in (zlib.Z_RLE, zlib.Z_DEFAULT_STRATEGY)}
    best = min(trials, key=lambda each: len(trials[each]))
    if len(raw) <= _TRIAL:
        return trials[best]
    # The last bytes are tried too, as the highest bytes of codes pack where the lowest do not.
    is_noise = min(len(trials[best]), len(packed(raw[-_TRIAL:], best))) > _NOISE * _TRIAL
    return packed(raw, best, level=0 if is_noise else 1)


def rounded(values: Array, steps: int | None) -> Array:
    """The values as the page will read them."""
    origin, scale, codes = _codes(values, steps)
    return values if codes is None else np.where(codes > 0, (origin + codes) / scale, np.nan)


def _codes(values: Array, steps: int | None) -> tuple[float, float, NDArray[np.uint32] | None]:
    known = np.isfinite(values)
    some = values if known.all() else values[known]
    if not len(some):
        return 0.0, 1.0, np.zeros(len(values), "<u4")
    sample, low, high = np.sort(some[:: 1 + len(some) // _SAMPLE]), some.min(), some.max()
    far = len(sample) // 500
    span = float(sample[-1 - far] - sample[far] or high - low)
    finest = 1 / _round_step(span / steps) if steps and 0 < span < np.inf else np.inf
    with np.errstate(over="ignore", invalid="ignore"):
        scales = (10.0**decimals for decimals in range(_MOST_DECIMALS + 1))
        exact = (x for x in scales if x <= finest and _whole(sample, x) and _whole(some, x))
        scale = next(exact, finest)
        origin = float(np.rint(low * scale)) - 1
        if not (abs(origin) < 2**52 and high * scale - origin < 2**32 - 1):
            return 0.0, 1.0, None
        codes = values * scale
        np.rint(codes, out=codes)
        codes -= origin
        if some is not values:
            codes[~known] = 0
        return origin, scale, codes.astype("<u4")


def _round_step(step: float) -> float:
    power = 10 ** np.floor(np.log10(step))
    return float(power * min((1, 2, 2.5, 5, 10), key=lambda x: abs(np.log(x * power / step))))


def _whole(values: Array, scale: float) -> bool:
    return bool((np.rint(values * scale) / scale == values).all())
