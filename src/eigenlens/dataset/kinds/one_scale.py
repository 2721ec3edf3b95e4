"""Columns that share one scale. Standardising them would lift dead columns and noise."""

import re

import numpy as np

from eigenlens.arrays import Array, inner_products
from eigenlens.dataset.kinds.kind import Claim, Evidence
from eigenlens.errors import option
from eigenlens.notes import Note, Weight
from eigenlens.table.cells import fold

_SCORE = re.compile(r"(?:x_)?(?:pc|pca|pcoa|dim|comp|umap|tsne|t-sne)[ ._]?\d+", re.IGNORECASE)


def directions(evidence: Evidence) -> Claim | None:
    """Rows of length one, as text embeddings and tf-idf have."""
    if evidence.options.normalize == "unit":
        return _unscaled("directions", "Each row was brought to length one", evidence)
    if evidence.width < 8 or not _scale_undecided(evidence) or np.max(evidence.high) > 1.01:
        return None
    lengths = np.sqrt(np.ravel(evidence.squares.sum(axis=1)))
    one_hot = np.all(evidence.high % 1 == 0)
    if one_hot or not np.mean(np.abs(lengths - 1) < 0.01) >= 0.95:
        return None
    reason = "The rows all have length one and are compared by their angles (cosine distance)"
    return _unscaled("directions", reason, evidence)


def component_scores(evidence: Evidence) -> Claim | None:
    """Named so, or else centred, uncorrelated and in order of their variance."""
    if evidence.width < 2 or evidence.sparse or not _scale_undecided(evidence):
        return None
    named = all(_SCORE.fullmatch(name) for name in evidence.measures) and np.all(evidence.low < 0)
    if not (named or _orthogonal(evidence)):
        return None
    return _unscaled("scores", "The columns are scores on components", evidence)


def pixels(evidence: Evidence) -> Claim | None:
    """Many numbered columns that end at one floor and one ceiling, or that vary as a square."""
    if evidence.table.cells.image_shape and _scale_undecided(evidence):
        return _unscaled("pixels", "The columns are the pixels of images", evidence)
    if not (_is_numbered_block(evidence, 48) and _scale_undecided(evidence)):
        return None
    low, high = np.min(evidence.low), np.max(evidence.high)
    full = (evidence.low == low) & (evidence.high >= high - 0.01 * (high - low))
    # More levels than a rating, a genotype or a yes and no has.
    ranged = np.mean(full) >= 0.4 and len(np.unique(evidence.filled[:20])) > 11
    if not (
        (ranged and _decorrelation(evidence.filled, 1) < 0.9) or _is_square_image(evidence.filled)
    ):
        return None
    reason = f"The columns share one range, {low:g} to {high:g}, as pixels do"
    return _unscaled("pixels", reason, evidence)


def spectra(evidence: Evidence) -> Claim | None:
    """Numbered columns, each nearly the same as the next and much less like those far off."""
    if not _is_numbered_block(evidence, 20) or "pixels" in evidence.kinds:
        return None
    # Species along a gradient are smooth too, but they are fewer, or often absent.
    placed = len(re.sub(r"\D", "", evidence.measures[0]).lstrip("0")) > 2  # at a wavelength
    if not placed and (evidence.width < 40 or np.mean(evidence.filled == 0) > 0.1):
        return None
    near, far = (_decorrelation(evidence.filled, lag) for lag in (1, evidence.width // 3))
    spreads = np.quantile(evidence.filled.std(axis=0), [0.1, 0.9])
    if not (near < min(0.1, far / 5) and spreads[1] < 100 * spreads[0]):
        return None
    return _unscaled("spectra", "Each row is one smooth curve, as a spectrum is", evidence)


def embedding(evidence: Evidence) -> Claim | None:
    """Many numbered columns of both signs and of like spread, which nobody has centred."""
    if _is_one_vector(evidence) and _scale_undecided(evidence):
        return _unscaled("embedding", "The columns are the entries of one vector", evidence)
    if not (_is_numbered_block(evidence, 48) and _scale_undecided(evidence)):
        return None
    spreads = evidence.filled.std(axis=0)
    least, middle, most = np.quantile(spreads, [0.1, 0.5, 0.9])
    signed = np.mean((evidence.low < 0) & (evidence.high > 0)) >= 0.8
    alike = most < 2 * least and spreads.max() < 10 * middle
    # By chance a mean lies 0.67 standard errors from zero, in the median.
    off_centre = np.median(np.abs(evidence.mean) / spreads) > 1.2 / np.sqrt(evidence.table.height)
    if not (signed and alike and off_centre):
        return None
    return _unscaled("embedding", "The columns share one scale, as an embedding's do", evidence)


def text_of_vectors(evidence: Evidence) -> Claim | None:
    """The one column of text beside vectors is what they stand for."""
    options = evidence.options
    if options.text or evidence.kinds.isdisjoint({"directions", "embedding"}):
        return None
    columns = (each for each in evidence.table.columns if each.name not in evidence.excluded)
    texts = [c.name for c in columns if c.kind == "free text" or fold(c.name) == "text"]
    if len(texts) != 1:
        return None
    note = Note(f"Each row stands for its {texts[0]}, which a report shows.", columns=tuple(texts))
    return Claim(None, note, {"text": texts[0]})


def _is_numbered_block(evidence: Evidence, fewest: int) -> bool:
    return evidence.width >= fewest and not evidence.sparse and evidence.numbered


def _is_one_vector(evidence: Evidence) -> bool:
    if evidence.width <= 4:
        return False
    first, last = (evidence.table.find(evidence.measures[at]) for at in (0, -1))
    return first.kind == "vector" and first.block == last.block


def _scale_undecided(evidence: Evidence) -> bool:
    """Whether the scale is still to be decided, for the numbers as they are."""
    options = evidence.options
    return options.scale == "auto" and not options.log and options.normalize in ("auto", "none")


def _unscaled(kind: str, reason: str, evidence: Evidence) -> Claim:
    if evidence.options.scale != "auto":
        return Claim(kind, None)
    advice = f"{option('scale', 'standard')} standardises the columns."
    note = Note(f"{reason}, so nothing was standardised.", Weight.MATTERS, advice=advice)
    return Claim(kind, note, {"scale": False})


def _orthogonal(evidence: Evidence) -> bool:
    spreads = evidence.filled.std(axis=0)
    if evidence.width < 3 or not np.all(np.abs(evidence.mean) < 1e-3 * spreads):
        return False
    leading = evidence.table.numbers(evidence.measures[:8])
    products = inner_products(leading.T)
    sizes = np.sqrt(np.diag(products))
    # Independent columns would have correlations of about 1/√rows, and these have none at all.
    largest = np.abs(np.triu(products / np.outer(sizes, sizes), 1)).max()
    return bool(largest < 0.1 / np.sqrt(len(leading)) and sizes[0] > 1.05 * sizes[-1])


def _decorrelation(sample: Array, lag: int) -> float:
    """1 - the median correlation of the columns that stand `lag` apart."""
    start = max(sample.shape[1] - lag - 2000, 0) // 2  # the middle of a very wide table will do
    sample = sample[:, start : start + lag + 2000]
    scores = (sample - sample.mean(axis=0)) / sample.std(axis=0)
    correlations = np.nan_to_num(np.mean(scores[:, lag:] * scores[:, :-lag], axis=0))
    return float(1 - np.median(correlations))


def _is_square_image(sample: Array) -> bool:
    """Whether a column is like the one below it, were each row folded into a square image."""
    for channels in (1, 3):
        side = round(np.sqrt(sample.shape[1] / channels))
        if side * side * channels == sample.shape[1]:
            step = side * channels
            below = min(_decorrelation(sample, lag) for lag in {side, step})
            return below < min(0.5, 0.6 * _decorrelation(sample, step // 2 + (channels > 1) * side))
    return False
