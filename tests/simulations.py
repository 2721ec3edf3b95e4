"""Seeded tables whose truth is known, and the claims that the checks must meet on them.

The tests run each claim a few times; `python -m benchmarks.calibration` runs it many times.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.signal import lfilter

from eigenlens.checks.bootstrap import bootstrap
from eigenlens.checks.chance import shuffle_test
from eigenlens.checks.design_effect import design_effects
from eigenlens.checks.fitted import Fitted
from eigenlens.checks.outliers import find_outliers
from eigenlens.checks.separation import close_pairs
from eigenlens.checks.serial import Timeline, serial_test
from eigenlens.checks.shape import curvature
from eigenlens.checks.supplementary import place_groups, place_measure
from eigenlens.checks.target import target_check
from eigenlens.checks.weaker import weaker_structure
from eigenlens.methods.pca.fit import fit_pca
from eigenlens.methods.pca.imputation import cross_validate, fit_imputer
from eigenlens.methods.pca.robust import robust_rows

MARGINS = {
    "Gaussian": lambda normal: normal,
    "skewed": np.exp,
    "binary": lambda normal: (normal > 0.7).astype(float),
    "Likert": lambda normal: np.clip(np.rint(1.2 * normal + 0.5), -2, 2),
    "unscaled": lambda normal: normal * np.geomspace(1000, 1, normal.shape[1]),
}
CONTAMINATIONS = {"cluster": "a far cluster", "scatter": "scattered", "cell": "one wrong cell each"}


@dataclass(frozen=True)
class Design:
    """Rows from a factor model. Each factor loads on a run of columns of its own."""

    count: int
    width: int
    factors: tuple[tuple[int, float], ...] = ()  # (columns, the correlation between them)
    margin: str = "Gaussian"
    missing: float = 0.0
    weighted: bool = False
    shared: float = 0.0  # of every column's variance, from one more factor that loads on all

    def __str__(self):
        extras = [f"{self.missing:.0%} empty"] * bool(self.missing) + ["weighted"] * self.weighted
        return ", ".join([f"{self.count:,} x {self.width:,} {self.margin}", *extras])

    @property
    def scaled(self):
        return self.margin != "unscaled"

    def normal(self, random):
        table, start = random.normal(size=(self.count, self.width)), 0
        for size, correlation in (*self.factors, (self.width, self.shared)):
            run = table[:, start : start + size] if size < self.width else table
            run *= np.sqrt(1 - correlation)
            run += np.sqrt(correlation) * random.normal(size=(self.count, 1))
            start += size
        return table

    def draw(self, random):
        table = MARGINS[self.margin](self.normal(random))
        table[random.random(table.shape) < self.missing] = np.nan
        return table

    def analyse(self, random):
        """The standardised table with its gaps, its fit, and the row weights as a keyword."""
        weights = random.lognormal(0, 0.7, self.count) if self.weighted else None
        rank = len(self.factors) or 2
        return *analyse(self.draw(random), self.scaled, weights, rank), {"weights": weights}

    def truth(self):
        """The shares and axes of the factors' components, which must be in descending order."""
        axes, start = np.zeros((len(self.factors), self.width)), 0
        for axis, (size, _) in zip(axes, self.factors, strict=True):
            axis[start : start + size] = size**-0.5
            start += size
        return np.array([1 + (size - 1) * r for size, r in self.factors]) / self.width, axes


def analyse(table, scale=True, weights=None, rank=2):
    filled = table
    if np.isnan(table).any():
        filled = fit_imputer(table, rank=rank, scale=scale, weights=weights)[1]
    fit = fit_pca(filled, scale=scale, weights=weights)
    return (table - fit.center) / fit.scale, fit


def categories(design, random, levels=4):
    """Categories coded as in MCA, with each indicator's block. A factor is two hidden classes."""
    normal, start = random.normal(size=(design.count, design.width)), 0
    for size, correlation in design.factors:
        hidden = random.choice([-1, 1], size=(design.count, 1))
        normal[:, start : start + size] += hidden * np.sqrt(correlation / (1 - correlation))
        start += size
    codes = np.digitize(normal, np.linspace(-0.5, 1.2, levels - 1))
    indicators = (codes[:, :, None] == np.arange(levels)).reshape(design.count, -1)
    shares = indicators.mean(axis=0)
    blocks = np.repeat(np.arange(design.width), levels)
    return (indicators - shares) / np.sqrt(np.maximum(shares, 1e-9)), blocks


def contaminate(table, kind, random):
    """Make the first tenth of the rows gross outliers."""
    bad, width = table[: len(table) // 10], table.shape[1]
    direction = random.normal(size=width)
    if kind == "a far cluster":
        bad[:] = 0.1 * bad + 4 * direction * np.sqrt(width) / np.linalg.norm(direction)
    elif kind == "scattered":
        bad += 10 * random.normal(size=bad.shape)
    else:
        bad[np.arange(len(bad)), random.integers(width, size=len(bad))] = 1000
    return table


def angle(axes, others):
    """The largest angle between two planes, in degrees."""
    return np.degrees(np.arccos(min(np.linalg.svd(axes @ others.T, compute_uv=False).min(), 1)))


def curved_shape(name, random, count=500):
    along, across = random.random((2, count))
    turn = 2 * np.pi * along
    roll, bend = 1.5 * np.pi * (1 + 2 * along), 3 * np.pi * (along - 0.5)
    columns = {
        "ring": [np.cos(turn), np.sin(turn)],
        "arch": [np.exp(-8 * (along - peak) ** 2) for peak in np.linspace(0, 1, 8)],
        "Swiss roll": [roll * np.cos(roll), across, roll * np.sin(roll)],
        "S-shaped sheet": [np.sin(bend), across, np.sign(bend) * (np.cos(bend) - 1)],
    }[name]
    table = np.column_stack(columns)
    return table / table.std(axis=0) + 0.05 * random.normal(size=table.shape)


def finds_rank(design, random):
    table, _, weights = design.analyse(random)
    return shuffle_test(table, scaled=design.scaled, **weights).above_chance == len(design.factors)


def finds_rank_of_categories(design, random):
    table, blocks = categories(design, random)
    return shuffle_test(table, blocks=blocks).above_chance == len(design.factors)


def finds_rank_in_sequence(design, random):
    table, _, weights = design.analyse(random)
    strong = shuffle_test(table, scaled=design.scaled, **weights).above_chance
    weaker = weaker_structure(table, strong, scaled=design.scaled, **weights)
    return strong + weaker.count == len(design.factors)


def finds_rank_of_categories_in_sequence(design, random):
    table, blocks = categories(design, random)
    strong = shuffle_test(table, blocks=blocks).above_chance
    return strong + weaker_structure(table, strong, blocks=blocks).count == len(design.factors)


def cross_validates_to_rank(design, random):
    return cross_validate(design.draw(random)).best == len(design.factors)


def covers_shares(design, random):
    table, fit, weights = design.analyse(random)
    shares, intervals = (
        design.truth()[0],
        bootstrap(Fitted(table, fit, **weights), len(design.factors)),
    )
    return np.mean((intervals.share_low <= shares) & (shares <= intervals.share_high))


def covers_loadings(design, random):
    table, fit, weights = design.analyse(random)
    axes, intervals = (
        design.truth()[1],
        bootstrap(Fitted(table, fit, **weights), len(design.factors)),
    )
    axes *= np.sign((axes * fit.axes[: len(axes)]).sum(axis=1, keepdims=True))
    return np.mean((intervals.loading_low <= axes) & (axes <= intervals.loading_high))


def pairs_equal_components(design, random):
    table, fit, weights = design.analyse(random)
    return ((0, 1) in close_pairs(Fitted(table, fit, **weights), 2)) == (
        len(set(design.factors)) == 1
    )


def has_no_outlier(design, random):
    table, fit, weights = design.analyse(random)
    return not len(find_outliers(table, fit, 2, **weights).flagged)


def has_no_new_outlier(design, random):
    table, fit, weights = design.analyse(random)
    limits = find_outliers(table, fit, 2, **weights).limits
    return not len(limits.judge((design.draw(random) - fit.center) / fit.scale).flagged)


def has_few_outliers(design, random):
    table, fit, weights = design.analyse(random)
    return len(find_outliers(table, fit, 2, **weights).flagged) <= 5


def finds_wrong_cells(design, random):
    table, wrong = design.draw(random), design.count // 50
    cells = np.arange(wrong), random.integers(design.width, size=wrong)
    table[cells] = table.mean(axis=0)[cells[1]] + 12 * table.std(axis=0)[cells[1]]
    return np.isin(cells[0], find_outliers(*analyse(table), 2).flagged).mean()


def resists(kind, design, random):
    table = contaminate(design.draw(random), kind, random)
    clean = analyse(table[len(table) // 10 :])[1]
    robust = analyse(table, weights=robust_rows(table).kept.astype(float))[1]
    return angle(robust.axes[:2], clean.axes[:2]) < angle(clean.axes[:2], design.truth()[1]) / 2


def looks_flat(design, random):
    return not curvature(design.analyse(random)[0]).curved


def looks_curved(name, random):
    return curvature(curved_shape(name, random)).curved


def places_the_signal(component, design, random):
    table, fit, weights = design.analyse(random)
    scores = np.nan_to_num(table) @ fit.axes[component]
    target = scores / scores.std() + random.normal(size=len(scores))
    return target_check(Fitted(table, fit, **weights), 2, target).discarded_matter == (
        component != 0
    )


@dataclass(frozen=True)
class Walks:
    """Random walks from one start. `storms` varies the size of all columns' steps together."""

    units: int
    length: int
    width: int
    storms: float = 0
    driver: float = 0

    def __str__(self):
        panel = f", in {self.units} units" * (self.units > 1)
        return f"{self.units * self.length} x {self.width}{panel}{', stormy' * bool(self.storms)}"


def finds_a_driver(walks, random):
    shape = walks.units, walks.length
    steps = random.normal(size=(*shape, walks.width))
    steps += walks.driver * random.normal(size=(*shape, 1))
    steps *= random.lognormal(0, walks.storms, (*shape, 1))
    table = steps.cumsum(axis=1).reshape(-1, walks.width)
    timeline = Timeline(*np.divmod(np.arange(len(table)), walks.length))
    return serial_test((table - table.mean(axis=0)) / table.std(axis=0), timeline).above_chance > 0


@dataclass(frozen=True)
class Series:
    """Each row keeps `memory` of the last, and `own` is the units' share of the variance."""

    units: int
    length: int
    memory: float
    own: float = 0

    def __str__(self):
        rows = f"{self.units * self.length} rows" + f" in {self.units} units" * (self.units > 1)
        return f"{rows}, {'unit effects' if self.own else f'autocorrelation {self.memory:g}'}"

    @property
    def timeline(self):
        return Timeline(*np.divmod(np.arange(self.units * self.length), self.length))

    def draw(self, random, width):
        """Unrelated columns, of variance 1 unless they are random walks."""
        steps = random.normal(size=(self.units, self.length, width))
        steps[:, 1:] *= np.sqrt(1 - self.memory**2) or 1
        table = np.sqrt(1 - self.own) * lfilter([1], [1, -self.memory], steps, axis=1)
        table += np.sqrt(self.own) * random.normal(size=(self.units, 1, width))
        return table.reshape(-1, width)


def unrelated_columns_pass(series, random):
    """A category that comes in spells or goes with the unit, and a measure; each tested at 1%."""
    scores, measure, spells = np.hsplit(series.draw(random, 3), 3)
    timeline = series.timeline
    codes = timeline.units % 2 if series.units > 1 else (spells[:, 0] > np.median(spells)) * 1
    places = (
        place_groups(scores, codes, 2, None, timeline),
        place_measure(scores, measure[:, 0], None, timeline),
    )
    return np.mean([each.p_values[0] > 0.01 for each in places])


def series_intervals_cover(series, random):
    """PC1's share, and its loadings."""
    columns, loads = series.draw(random, 7), np.array([0.9, 0.8, 0.7, 0.6, 0.3, 0.2])
    table = columns[:, :1] * loads + columns[:, 1:] * np.sqrt(1 - loads**2)
    variances, axes = np.linalg.eigh(np.outer(loads, loads) + np.diag(1 - loads**2))
    fit = fit_pca(table)
    effects = design_effects(*[fit.scores(table, 3)] * 2, series.timeline)
    found = bootstrap(Fitted((table - fit.center) / fit.scale, fit), 3, effects=effects)
    true = np.abs(axes[:, -1])
    loadings = np.mean((found.loading_low[0] <= true) & (true <= found.loading_high[0]))
    return (loadings + (found.share_low[0] <= variances[-1] / 6 <= found.share_high[0])) / 2


@dataclass(frozen=True)
class Claim:
    statement: str
    trial: Callable  # (case, random) -> how far the statement held, from 0 to 1
    cases: tuple
    least: float = 0.9
    most: float = 1.0
    effort: int = 1  # multiplies the trials, where they are cheap and the margin is narrow

    def outcome(self, case, seed):
        return float(self.trial(case, np.random.default_rng(seed)))


SERIES = Series(1, 300, 0.5), Series(1, 300, 0.9), Series(20, 15, 0.9), Series(20, 15, 0, 0.6)
THREE = ((6, 0.6), (5, 0.5), (4, 0.4))
TWO = ((6, 0.6), (4, 0.45))
EQUAL = ((5, 0.6), (5, 0.6))
STRONG_AND_WEAK = Design(300, 12, ((6, 0.2), (6, 0.2)), shared=0.6)  # eigenvalues 8, 0.8, 0.32...
WIDE = Design(50, 500, ((200, 0.5), (100, 0.4)))
CLASSES = (
    Design(300, 10, ((4, 0.35), (4, 0.3))),
    Design(2000, 10, ((4, 0.35), (4, 0.3))),
    Design(700, 24, ((4, 0.4),) * 4),
)

NOISE = (
    *(
        Design(*shape, margin=margin, missing=missing)
        for margin in ("Gaussian", "skewed", "binary")
        for shape in ((300, 10), (30, 200))
        for missing in (0, 0.2)
    ),
    Design(10, 5),
    Design(100, 12, missing=0.25),
    Design(300, 10, margin="unscaled"),
    Design(300, 10, margin="skewed", weighted=True),
    Design(1000, 700),
)
PLANTED = (
    *(Design(400, 18, THREE, margin) for margin in ("Gaussian", "skewed", "binary")),
    Design(400, 18, THREE, missing=0.2),
    Design(400, 18, THREE, weighted=True),
    WIDE,
)
AMID_NOISE = (
    Design(300, 50, ((4, 0.7),)),
    Design(40, 300, ((30, 0.7),)),
    Design(3000, 30, ((4, 0.35), (4, 0.3))),
    Design(600, 40, ((4, 0.5),) * 5, "Likert", missing=0.1),
    Design(1500, 16, ((3, 0.6),) * 3, "skewed", weighted=True),
)
ONE_FACTOR = (
    Design(1000, 12, ((7, 0.8),)),
    Design(1000, 12, ((7, 0.8),), missing=0.2),
    Design(1000, 12, ((12, 0.7),), "skewed"),
    Design(1000, 12, ((12, 0.7),), "Likert"),
)
INTERVALS = (
    Design(50, 12, ((8, 0.7), (4, 0.5))),
    Design(300, 12, TWO),
    Design(300, 12, TWO, missing=0.2),
    Design(300, 12, TWO, weighted=True),
    Design(1000, 60, ((30, 0.5), (15, 0.4))),
    WIDE,
    Design(5000, 12, TWO, missing=0.2),
    Design(5000, 12, TWO, weighted=True),
    Design(30_000, 12, TWO),
)
CLEAN = (
    Design(10, 5),
    Design(100, 12, TWO),
    Design(2000, 12, TWO),
    Design(500, 12, TWO, missing=0.2),
    Design(500, 12, TWO, weighted=True),
    WIDE,
    Design(30_000, 12, TWO),
)
CONTAMINATED = (Design(400, 12, TWO), Design(400, 12, TWO, missing=0.1), WIDE)
FLAT = (
    *(Design(500, 12, TWO, margin) for margin in MARGINS),
    Design(500, 12, TWO, missing=0.2),
    Design(100, 3),
)

CLAIMS = {
    "noise": Claim("Independent columns: no component is above chance", finds_rank, NOISE),
    "noise-mca": Claim(
        "Independent columns, cut into categories: none is above chance",
        finds_rank_of_categories,
        (Design(300, 6),),
    ),
    "walks": Claim(
        "Unrelated random walks: none is above chance",
        lambda walks, random: not finds_a_driver(walks, random),
        (
            Walks(1, 300, 6),
            Walks(1, 300, 15),
            Walks(1, 300, 6, 0.7),
            Walks(2, 150, 6),
            Walks(4, 75, 15),
            Walks(20, 15, 6),
        ),
    ),
    "driver": Claim(
        "Walks that share half of each step's variance: one is",
        finds_a_driver,
        (Walks(1, 200, 3, driver=1), Walks(1, 200, 15, driver=1), Walks(4, 50, 6, driver=1)),
        0.8,
    ),
    "series-groups": Claim(
        "Series: an unrelated category or measure passes a 1% test",
        unrelated_columns_pass,
        (*SERIES, Series(1, 300, 1)),
    ),
    "series-intervals": Claim(
        "Series: 95% intervals hold the truth", series_intervals_cover, SERIES, 0.88, 0.99
    ),
    "rank": Claim("Exactly the planted factors are above chance", finds_rank, PLANTED),
    "rank-amid-noise": Claim("So are factors among many unrelated columns", finds_rank, AMID_NOISE),
    "rank-mca": Claim("So are factors among categories", finds_rank_of_categories, CLASSES),
    "weak": Claim(
        "The sequential test finds a weak factor beside a strong one",
        finds_rank_in_sequence,
        (STRONG_AND_WEAK, replace(STRONG_AND_WEAK, count=600, missing=0.2)),
    ),
    "no-weak": Claim(
        "Both tests together find exactly the planted factors",
        finds_rank_in_sequence,
        PLANTED + ONE_FACTOR,
    ),
    "no-weak-mca": Claim(
        "Both tests together find exactly those among categories",
        finds_rank_of_categories_in_sequence,
        CLASSES,
    ),
    "cross-validation": Claim(
        "Cross-validation picks the planted rank",
        cross_validates_to_rank,
        (Design(300, 10), Design(400, 15, THREE), Design(400, 15, THREE, missing=0.2), WIDE),
    ),
    "shares": Claim("95% intervals cover the shares", covers_shares, INTERVALS, 0.9, 0.98),
    "loadings": Claim("95% intervals cover the loadings", covers_loadings, INTERVALS, 0.9, 0.98),
    "equal": Claim(
        "Equal components are named as a pair",
        pairs_equal_components,
        (
            Design(50, 12, EQUAL),
            Design(500, 12, EQUAL),
            Design(500, 12, EQUAL, "skewed"),
            Design(500, 12, EQUAL, missing=0.2),
        ),
    ),
    "distinct": Claim("Distinct ones are not", pairs_equal_components, (Design(300, 12, TWO),)),
    "outliers": Claim("A clean table has no outlier", has_no_outlier, CLEAN, 0.95, effort=5),
    "new-rows": Claim("Nor have as many new rows", has_no_new_outlier, CLEAN, 0.95, effort=5),
    "skewed": Claim(
        "A skewed table has at most five outliers",
        has_few_outliers,
        (Design(300, 12, TWO, "skewed"), Design(2000, 12, TWO, "skewed")),
    ),
    "wrong-cells": Claim(
        "Wrong cells in 2% of the rows are flagged",
        finds_wrong_cells,
        (Design(300, 12, TWO), Design(2000, 12, TWO)),
    ),
    **{
        f"robust-{name}": Claim(
            f"With 10% outliers ({kind}), the robust plane moves by under half its sampling error",
            partial(resists, kind),
            CONTAMINATED,
        )
        for name, kind in CONTAMINATIONS.items()
    },
    "flat": Claim("A flat cloud is not called curved", looks_flat, FLAT, 0.95),
    "curved": Claim(
        "A curved cloud of 500 rows is",
        looks_curved,
        ("ring", "arch", "Swiss roll", "S-shaped sheet"),
    ),
    "target-kept": Claim(
        "A target on PC1 is not traced to discarded components",
        partial(places_the_signal, 0),
        (Design(100, 12, TWO), WIDE),
        0.95,
    ),
    "target-discarded": Claim(
        "A target on the last component is", partial(places_the_signal, -1), (Design(100, 12, TWO),)
    ),
}
