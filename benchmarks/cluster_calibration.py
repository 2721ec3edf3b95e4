"""How often the rule for k is right, on generated tables whose answer is known.

Prints the Markdown tables of benchmarks/clusters.md.
"""

import numpy as np
from cluster_tables import CLOUDS, HARD, LONG, PLANTED, count_clusters

from benchmarks.harness import run

SEEDS = range(2000, 2040)


def tally(families, draw):
    print("| Family | Right | Too few | Too many |\n|---|---|---|---|")
    for name, family in families.items():
        errors = []
        for seed in SEEDS:
            table, count = draw(family, np.random.default_rng(seed))
            errors.append(np.sign(count_clusters(table) - count))
        few, right, many = (errors.count(sign) for sign in (-1, 0, 1))
        print(f"| {name} | {right} of {len(SEEDS)} | {few} | {many} |", flush=True)


def clouds():
    tally(CLOUDS, lambda family, random: (family(random), 1))


def planted():
    tally(PLANTED | HARD, lambda family, random: family(random))


def long():
    tally(LONG, lambda family, random: family(random))


if __name__ == "__main__":
    run({"clouds": clouds, "planted": planted, "long": long})
