"""A short run of each simulated claim. It allows for its own small number of trials."""

import numpy as np
import pytest
from scipy.stats import binom
from simulations import CLAIMS, Design

TRIALS = 40


@pytest.mark.parametrize("name", CLAIMS)
def test_claim(name):
    claim = CLAIMS[name]
    cases = [c for c in claim.cases if not isinstance(c, Design) or c.count * c.width <= 25_000]
    held = np.array([claim.outcome(cases[seed % len(cases)], seed) for seed in range(TRIALS)])
    assert binom.ppf(0.02, TRIALS, claim.least) <= held.sum() <= binom.ppf(0.98, TRIALS, claim.most)
    assert all(held[start :: len(cases)].any() for start in range(len(cases)))
