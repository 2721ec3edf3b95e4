"""How often each check is right on simulated tables. Prints the table of calibration.md.

The counts of trials are fixed, so the figures are the same on any machine. A rate outside the
range that is claimed for it makes the exit status 1.
"""

import sys
from functools import partial

import numpy as np
from simulations import CLAIMS, Design

from benchmarks.harness import run
from eigenlens.parallel import map_threads

missed = []


def trials_for(claim, case):
    cells = case.count * case.width if isinstance(case, Design) else 0
    trials = 400 if cells <= 5000 else 200 if cells <= 100_000 else 100
    return trials * claim.effort


def calibrate(claim):
    for position, case in enumerate(claim.cases):
        trials = trials_for(claim, case)
        rate = np.mean(map_threads(partial(claim.outcome, case), range(trials)))
        statement = "" if position else claim.statement
        print(f"| {statement} | {case} | {rate:.1%} | {trials:,} |", flush=True)
        if not claim.least <= rate <= claim.most:
            missed.append(f"{claim.statement}, {case}: not in {claim.least} to {claim.most}")


if __name__ == "__main__":
    run({name: partial(calibrate, claim) for name, claim in CLAIMS.items()})
    sys.exit("\n".join(missed) or None)
