"""Rows whose totals are no part of what was measured: counts, and parts of a whole."""

import numpy as np

from eigenlens.arrays import dense
from eigenlens.dataset.kinds.kind import Claim, Evidence
from eigenlens.dataset.kinds.variables_in_rows import are_genes
from eigenlens.errors import option
from eigenlens.notes import Note, Weight
from eigenlens.table.transpose import PERIOD

_WHOLES = 1, 24, 100, 1000, 1440, 1e6  # hours and minutes make up a day


def counts(evidence: Evidence) -> Claim | None:
    """Many columns of whole numbers from zero up, whose spread grows with their mean."""
    options = evidence.options
    if options.normalize != "auto" or options.log or evidence.width < 50:
        return None
    if not evidence.kinds.isdisjoint({"pixels", "spectra"}) or not np.min(evidence.low) >= 0:
        return None
    cells = evidence.sample.data if evidence.sparse else evidence.sample
    whole, most = not np.any(cells % 1 > 0), np.max(evidence.high)
    if "molecules" in evidence.kinds or are_genes(evidence.measures):
        # Estimated or scaled expression need not be whole, and a logarithm stays small.
        is_counts = bool(most > (4 if whole else 1000))
    else:
        is_counts = whole and _vary_as_counts(evidence)
    if not is_counts or np.isnan(cells).mean() > 0.05:
        return None
    text = "The table holds counts, in which a row's total tells mostly how deeply it was sampled."
    advice = f"{option('normalize', 'none')} keeps the raw counts."
    return Claim("counts", Note(text, Weight.MATTERS, advice=advice), {"normalize": "counts"})


def _vary_as_counts(evidence: Evidence) -> bool:
    mean = np.ravel(evidence.sample.mean(axis=0))  # a column with a gap is passed over
    variance = np.ravel(evidence.squares.mean(axis=0)) - mean**2
    mean, variance = mean[variance > 0], variance[variance > 0]
    # Ratings, codes and genotypes share a low ceiling, and events by year have totals that matter.
    highs = evidence.high
    capped = np.quantile(highs, 0.9) < 12 if evidence.width < 200 else np.max(highs) < 5
    dated = any(each.kind in ("dates", "years") for each in evidence.table.columns[:3])
    if len(mean) < 20 or capped or dated or PERIOD.fullmatch(evidence.measures[0]):
        return False
    rare, common = np.quantile(mean, [0.05, 0.95])
    grows = np.corrcoef(np.log(mean), np.log(variance))[0, 1] > 0.8 and common > 5 * rare
    return bool(grows and np.mean(variance > 0.5 * mean) > 0.9)


def normalized(evidence: Evidence) -> Claim | None:
    """All but shares of the total put the columns on one scale."""
    options = evidence.options
    if options.scale == "auto" and options.normalize in ("counts", "clr", "snv"):
        return Claim(None, None, {"scale": False})
    return None


def parts_of_a_whole(evidence: Evidence) -> Claim | None:
    options = evidence.options
    if options.normalize != "auto" or options.log or evidence.width < 3 or evidence.sparse:
        return None
    if not np.min(evidence.low) >= 0 or np.all(evidence.high == 1):  # indicators also add up
        return None
    totals = dense(evidence.sample).sum(axis=1)
    low, high = np.quantile(np.nan_to_num(totals), [0.1, 0.9])
    whole = next((each for each in _WHOLES if 0.98 * each <= low <= high <= 1.02 * each), None)
    if whole is None or high - low > np.nanstd(evidence.sample, axis=0).max() * 2:
        return None
    text = (
        f"The columns are parts of a whole: each row adds up to about {whole:,.0f}. One part can "
        "rise only if others fall, so some contrasts between them arise from that alone."
    )
    advice = f"{option('normalize', 'clr')} compares their ratios instead."
    return Claim("parts", Note(text, Weight.MATTERS, advice=advice))
