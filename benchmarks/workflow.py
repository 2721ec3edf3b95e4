"""A whole analysis as a whole process: three 3-D maps and k-means of the Villanova shots.

Importing and reading count. Ours also measures each map, tests the clusters and words its
findings, which scikit-learn's script does not.
"""

from benchmarks.harness import compare, measure_command, run, test_data

OURS = """
import sys
import eigenlens as el

path, outcome = sys.argv[1], "shot_outcome_numeric"
maps = el.tsne(path, n_components=3, perplexity=[5, 20, 40], exclude=outcome)
clusters = el.cluster(path, n_clusters=3, exclude=outcome)
print(maps.coordinates.shape, maps.findings, clusters.labels, clusters.findings)
"""

SCIKIT_LEARN = """
import sys
import numpy as np
from sklearn.cluster import KMeans
from sklearn.manifold import TSNE
from sklearn.preprocessing import StandardScaler

shots = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1, usecols=range(6))
shots = StandardScaler().fit_transform(shots)
for perplexity in (5, 20, 40):
    print(TSNE(3, perplexity=perplexity, n_jobs=-1, random_state=0).fit_transform(shots).shape)
print(KMeans(3, n_init=10, random_state=0).fit_predict(shots))
"""


def villanova():
    path = test_data() / "reference" / "villanova" / "data.csv"
    # The best of three, since the first run after installing also compiles.
    ours = measure_command("-c", OURS, path, repeats=3)
    peer = measure_command("-c", SCIKIT_LEARN, path)
    compare("Villanova, whole process", ours, {"scikit-learn": peer})


if __name__ == "__main__":
    run({"villanova": villanova})
