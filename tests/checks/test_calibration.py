"""A short run of each simulated claim. It allows for its own small number of trials."""

import numpy as np
import pytest
from scipy.stats import binom
from simulations import CLAIMS, Design


@pytest.mark.parametrize("name", CLAIMS)
def test_claim(name):
    claim = CLAIMS[name]
    cases = [c for c in claim.cases if not isinstance(c, Design) or c.count * c.width <= 25_000]
    seeds = np.arange(len(cases) * max(30 // len(cases), 4)).reshape(len(cases), -1)
    held = np.array(
        [
            [claim.outcome(case, seed) for seed in row]
            for case, row in zip(cases, seeds, strict=True)
        ]
    )
    fewest, most = binom.ppf([0.02, 0.98], held.size, [claim.least, claim.most])
    assert fewest <= held.sum() <= most
    assert held.mean(axis=1).min() >= 0.5
