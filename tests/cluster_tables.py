"""Families of generated tables whose number of clusters is known.

Each takes a random generator, from which it draws its own size and shape too.
"""

import numpy as np

from eigenlens.checks.clusters.search import Search
from eigenlens.methods.neighbours.graph import NeighbourGraph


def count_clusters(table):
    return Search(NeighbourGraph(standardised(table))).hierarchy.tree.count


def standardised(table):
    table = table[:, np.ptp(table, axis=0) > 0]
    return (table - table.mean(axis=0)) / table.std(axis=0, ddof=1)


def shape(random):
    return random.choice([60, 150, 400, 1000, 3000]), random.choice([2, 3, 5, 8, 15])


def gaussian(random):
    return random.normal(size=shape(random))


def correlated(random, size=None):
    noise = random.normal(size=size or shape(random))
    strength = random.uniform(0.3, 0.9)
    return strength * random.normal(size=(len(noise), 1)) + np.sqrt(1 - strength**2) * noise


def binary(random):
    rows, columns = shape(random)
    return (random.random((rows, columns)) < random.uniform(0.1, 0.6, columns)) * 1.0


def mixed(random, rows=None):
    table = correlated(random, rows and (rows, 3))
    table[:, ::3] = table[:, ::3] > 0.3
    table[:, 1::3] = likert(table[:, 1::3])
    return table


def likert(table):
    return np.digitize(table, [-1.3, -0.5, 0.4, 1.2]) + 1.0


def with_outliers(random, table):
    """Add about 1% of rows, scattered far away."""
    far = random.normal(size=(max(2, len(table) // 100), table.shape[1]))
    return np.vstack([table, table.mean(axis=0) + 6 * table.std(axis=0) * far])


def curved(random):
    table = gaussian(random)
    table[:, 1] = table[:, 0] ** 2 + 0.4 * table[:, 1]
    return table


def gradient(random):
    """Species that each thrive in one stretch of a slope."""
    rows, columns = shape(random)
    distances = random.random((rows, 1)) - np.linspace(0, 1, 3 * columns)
    return np.exp(-8 * distances**2) + random.normal(0, 0.06, distances.shape)


def cycle(random):
    rows, columns = shape(random)
    phases = random.uniform(0, 2 * np.pi, (rows, 1)) + np.pi * np.arange(columns) / columns
    return np.sin(phases) + random.normal(0, 0.15, phases.shape)


def mostly_zeros(random):
    table = correlated(random)
    table[:, 0] = (table[:, 0] + 6) * (random.random(len(table)) < 0.35)
    return table


def copied(random, table):
    return np.repeat(table, random.choice([3, 5, 20]), axis=0)


def around(random, centres, sizes=None, spreads=1.0):
    """Gaussian blobs at these centres, with their count."""
    sizes = random.choice([30, 80, 250]) if sizes is None else sizes
    which = np.repeat(np.arange(len(centres)), sizes)
    noise = random.normal(size=(len(which), centres.shape[1]))
    return centres[which] + noise * np.broadcast_to(spreads, centres.shape)[which], len(centres)


def scattered(random, count, columns, apart=8.0):
    """Centres of which the nearest two are `apart` standard deviations from each other."""
    centres = random.normal(size=(50, count, columns))
    gaps = np.linalg.norm(centres[:, :, None] - centres[:, None], axis=3)
    least = (gaps + 1e9 * np.eye(count)).min(axis=(1, 2))
    return centres[least.argmax()] * apart / least.max()


def blobs(random, apart=8.0, sizes=None):
    centres = scattered(random, random.integers(2, 8), random.choice([2, 3, 5, 10]), apart)
    return around(random, centres, sizes)


def line(random):
    direction = random.choice([-1, 1], random.choice([2, 3, 6])) * 1.0
    steps = 8 * np.arange(random.integers(2, 8))
    return around(random, np.outer(steps, direction / np.linalg.norm(direction)))


def line_along_a_column(random):
    return around(random, np.outer(10 * np.arange(random.integers(2, 6)), [1, 0]))


def ring(random):
    count = random.integers(3, 11)
    angles = 2 * np.pi * np.arange(count) / count
    radius = 4 / np.sin(np.pi / count)
    return around(random, radius * np.column_stack([np.cos(angles), np.sin(angles)]))


def ring_with_noise(random):
    table, count = ring(random)
    return np.hstack([table, random.normal(size=(len(table), 2))]), count


def turned(random, table, count):
    """Mixed so that no single column shows the clusters."""
    return standardised(table) @ np.linalg.qr(random.normal(size=[table.shape[1]] * 2))[0], count


def many(random):
    return around(random, scattered(random, random.integers(11, 21), random.choice([2, 5, 20])))


def unequal_sizes(random):
    sizes = [[500, 50], [1000, 100, 30], [600, 300, 40, 20], [2000, 40, 40]][random.integers(4)]
    return around(random, scattered(random, len(sizes), random.choice([2, 4, 8]), 9), sizes)


def unequal_spreads(random):
    centres = scattered(random, 3, random.choice([2, 4, 8]), 12)
    return around(random, centres, spreads=np.array([[0.4], [1.0], [2.2]]))


def small_and_diffuse(random):
    centres = scattered(random, 2, random.choice([2, 4, 10]), 40)
    return around(random, centres, [950, 50], np.array([[1.0], [5.0]]))


def binary_types(random):
    count = random.integers(2, 4)
    usual = np.repeat(np.eye(count), 18 // count, axis=1)[np.arange(600) % count]
    return np.abs(usual - (random.random(usual.shape) < 0.08)), count


def elongated(random):
    """Parallel cigars, five times as long as they are wide, on a diagonal."""
    centres = np.outer(8 * np.arange(random.integers(2, 5)), [0, 1])
    table, count = around(random, centres, random.choice([100, 300]), [5, 1])
    return table @ [[1, 1], [-1, 1]], count


def blobs_with_outliers(random):
    table, count = blobs(random)
    return with_outliers(random, table), count


def blobs_with_noise(random):
    table, count = around(random, scattered(random, random.integers(2, 6), 6, 10), 100)
    return np.hstack([table, random.normal(size=(len(table), 10))]), count


def wide_blobs(random):
    return around(random, 0.6 * random.normal(size=(random.integers(2, 6), 500)), 20)


def tiny_blobs(random):
    return around(random, scattered(random, random.integers(2, 4), 3, 12), 10)


def copied_blobs(random):
    table, count = blobs(random, sizes=30)
    return copied(random, table), count


def likert_types(random):
    table, count = around(random, scattered(random, random.integers(2, 5), 12, 8), 100)
    return likert(table / 2.5), count


def moons(random, rows=600, noise=0.05):
    """The rows belong to each in turn."""
    angles, side = random.uniform(0, np.pi, rows), np.arange(rows) % 2 * 2 - 1
    arcs = np.column_stack([np.cos(angles) - 0.5, np.sin(angles) - 0.25]) * side[:, None]
    return arcs + noise * random.normal(size=arcs.shape), 2


def long_and_narrow(random):
    return random.choice([8000, 25_000, 60_000]), random.choice([2, 3])


def touching_grid(random):
    table, cells = random.normal(size=long_and_narrow(random)), np.indices((3, 2)).reshape(2, -1).T
    table[:, :2] += 4.5 * random.choice(cells, len(table))
    return table, 6


def long_ring(random):
    angles = random.uniform(0, 2 * np.pi, long_and_narrow(random)[0])
    return random.normal(np.column_stack([np.cos(angles), np.sin(angles)]), 0.15), 1


CLOUDS = {
    "Gaussian": gaussian,
    "correlated": correlated,
    "skewed (log-normal)": lambda random: np.exp(correlated(random)),
    "skewed (exponential)": lambda random: random.exponential(size=shape(random)),
    "heavy-tailed": lambda random: random.standard_t(2, size=shape(random)),
    "uniform": lambda random: random.random(shape(random)),
    "Likert": lambda random: random.integers(1, 6, shape(random)) * 1.0,
    "correlated Likert": lambda random: likert(correlated(random)),
    "binary": binary,
    "correlated binary": lambda random: (correlated(random) > 0) * 1.0,
    "counts": lambda random: random.poisson(random.choice([0.5, 3, 10]), shape(random)) * 1.0,
    "mixed kinds": mixed,
    "curved": curved,
    "gradient": gradient,
    "cycle": cycle,
    "one column mostly zero": mostly_zeros,
    "with outliers": lambda random: with_outliers(random, correlated(random)),
    "one column": lambda random: gaussian(random)[:, :1],
    "wide": lambda random: random.normal(size=(random.choice([20, 60, 150]), 400)),
    "tiny": lambda random: random.normal(size=(random.integers(4, 26), random.integers(1, 6))),
    "rows repeated": lambda random: copied(random, gaussian(random)[:40]),
    "Likert rows repeated": lambda random: copied(random, likert(random.normal(size=(40, 8)))),
}

PLANTED = {
    "blobs": blobs,
    "blobs 5 sd apart": lambda random: blobs(random, 5),
    "in a line": line,
    "in a line along one column": line_along_a_column,
    "in a ring": ring,
    "a ring and two noise columns": ring_with_noise,
    "11 to 20 blobs": many,
    "unequal sizes": unequal_sizes,
    "unequal spreads": unequal_spreads,
    "one small, diffuse blob": small_and_diffuse,
    "elongated": elongated,
    "two moons": moons,
    "blobs with outliers": blobs_with_outliers,
    "blobs and noise columns": blobs_with_noise,
    "wide blobs": wide_blobs,
    "tiny blobs": tiny_blobs,
    "blobs, rows repeated": copied_blobs,
    "Likert types": likert_types,
    "binary types": binary_types,
}

# With so many rows in so few columns, each link is far shorter than a cluster is wide.
LONG = {
    "six blobs 4.5 sd apart": touching_grid,
    "two noisy moons": lambda random: moons(random, long_and_narrow(random)[0], 0.1),
    "one ring": long_ring,
    "one cloud of mixed kinds": lambda random: (mixed(random, long_and_narrow(random)[0]), 1),
    "one Gaussian cloud": lambda random: (random.normal(size=long_and_narrow(random)), 1),
    "one uniform cloud": lambda random: (random.random(long_and_narrow(random)), 1),
}

# Beyond the rule's reach, to show where it ends.
HARD = {
    "blobs 3.5 sd apart": lambda random: blobs(random, 3.5),
    "a ring and noise, turned": lambda random: turned(random, *ring_with_noise(random)),
}
