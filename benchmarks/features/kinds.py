"""Each kind of table, from a frame to its findings, beside a plain table of the same size."""

import numpy as np
import polars as pl

from benchmarks.features.sweep import heading, row, timed
from benchmarks.features.tables import frame_of

_WORDS = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])


def _measures(shape):
    return frame_of(shape).drop("kind")


def _named(frame, name, prefix):
    return frame.select(pl.format(prefix + "{}", pl.row_index()).alias(name), pl.all())


def _counts(shape):
    values, random = _measures(shape).to_numpy(), np.random.default_rng(0)
    return random.poisson(np.exp(random.normal(2, 1, shape[1]) + values.clip(-6, 6) / 6))


def plain(shape):
    return _measures(shape), {}


def counts(shape):
    return pl.DataFrame(_counts(shape), orient="row"), {"normalize": "counts"}


def genes_in_rows(shape):
    """The samples are the shape's columns."""
    samples = [f"S{at}" for at in range(shape[1])]
    return _named(pl.DataFrame(_counts(shape[::-1]).T, samples, orient="row"), "gene_id", "G"), {}


def long(shape):
    return _named(_measures(shape), "site", "site ").unpivot(index="site"), {}


def survey(shape):
    answers = _WORDS[np.digitize(_measures(shape).to_numpy(), [-2, -0.5, 1, 2.5])]
    return pl.DataFrame(answers, [f"Q{at}" for at in range(shape[1])], orient="row"), {}


def series(shape):
    hours = np.datetime64("2000-01-01T00", "ms") + np.arange(shape[0]) * np.timedelta64(1, "h")
    return _measures(shape).select(pl.all().cum_sum(), date=hours), {}


def changes(shape):
    return series(shape)[0], {"changes": True}


def joined(shape):
    whole = _named(frame_of(shape), "name", "item ")
    return whole.drop("kind"), {"join": whole.select("name", "kind").reverse()}


def logged(shape):
    return _measures(shape), {"log": "auto"}


def vectors_and_texts(shape):
    frame = frame_of(shape)
    texts = pl.format("a note from the {} on item {}", "kind", pl.row_index() % 997)
    return frame.select(text=texts, vector=frame.drop("kind").to_numpy()), {"text": "text"}


KINDS = {
    "Counts": counts,
    "Genes in rows": genes_in_rows,
    "A long table": long,
    "Answers in words": survey,
    "A series": series,
    "`changes`": changes,
    "`join`": joined,
    '`log="auto"`': logged,
    "Vectors and texts": vectors_and_texts,
}


def job(make, shape):
    import eigenlens

    table, options = make(shape)
    return lambda: eigenlens.explore(table, **options).findings


def kinds():
    heading("Floor")
    for title, make in KINDS.items():
        row(title, timed(job, make), "A plain table", timed(job, plain), is_peer=False)
