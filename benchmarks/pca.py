"""PCA and kernel PCA in memory, beside scikit-learn and scikit-learn-intelex."""

import warnings

import numpy as np

from benchmarks import datasets
from benchmarks.harness import chosen_peers, compare, measure, run, show

REPEATS = 3

warnings.filterwarnings("ignore", "Sklearnex always uses|Beyond 20,000 rows")


def factors(height, width, seed=0):
    """Ten factors and noise, in columns with their own units and means."""
    random = np.random.default_rng(0)
    mixing = random.normal(size=(10, width)) * np.linspace(1, 0.2, 10)[:, None]
    units, means = random.uniform(0.5, 5, width), random.uniform(-50, 50, width)
    random = np.random.default_rng(seed + 1)
    rows = np.empty((height, width))
    for part in np.array_split(rows, max(rows.size // 100_000, 1)):  # so the peak is the input
        shared = random.standard_normal((len(part), 10)) @ mixing
        part[:] = (shared + random.standard_normal(part.shape)) * units + means
    return rows


def table(name):
    from scipy import sparse
    from sklearn.datasets import load_wine

    return {
        "tall": lambda: factors(1_000_000, 100),
        "images": lambda: np.asarray(datasets.fashion_mnist(70_000), dtype=np.float64),
        "wide": lambda: factors(500, 50_000),
        "sparse": lambda: sparse.random_array((100_000, 20_000), density=0.01, format="csr", rng=0),
        "small": lambda: load_wine().data,
    }[name]()


def estimator(library, count, scale):
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    if library == "eigenlens":
        from eigenlens.estimators import PCA

        return PCA(count, scale=scale)
    if library == "intelex":
        from sklearnex.decomposition import PCA
    else:
        from sklearn.decomposition import PCA
    return make_pipeline(StandardScaler(), PCA(count)) if scale else PCA(count)


def fit_transform(library, name, count, scale):
    model, rows = estimator(library, count, scale), table(name)
    model.fit_transform(rows[:400, :400])
    return lambda: model.fit_transform(rows).nbytes


def in_memory(name, count, scale, repeats=REPEATS):
    case = f"{name}, {'standardised' if scale else 'unscaled'}"
    # Which of the two is faster changes with the processor, and both are quick to run.
    peers = chosen_peers(dict.fromkeys(("scikit-learn", "intelex")), "scikit-learn,intelex")
    results = {
        library: measure(fit_transform, library, name, count, scale, repeats=repeats, keep=True)
        for library in ("eigenlens", *peers)
    }
    compare(case, ours := results.pop("eigenlens"), results)
    if name == "tall":
        print(f"  extra memory besides the scores: {(ours.extra_bytes - ours.value) / 8e8:.1%}")


def tall_job(job):
    model, rows = estimator("eigenlens", 10, scale=True), table("tall")
    return (lambda: rows.T @ rows) if job == "X.T @ X" else lambda: getattr(model, job)(rows)


def floor_case():
    """Standardised PCA of the tall table, beside the one product that any exact PCA needs."""
    jobs = ("X.T @ X", "fit", "fit_transform")
    results = [measure(tall_job, job, repeats=5) for job in jobs]
    for job, result in zip(jobs, results, strict=True):
        show("tall, standardised", job, result, f"{result.seconds / results[0].seconds:.2f} times")


def sparse_fit(library):
    model, rows = estimator(library, 50, scale=False), table("sparse")
    model.fit_transform(rows[:1000, :1000])

    def job():
        model.fit_transform(rows)
        return model.explained_variance_, model.components_

    return job


def sparse_case():
    ours, theirs = (measure(sparse_fit, each, keep=True) for each in ("eigenlens", "scikit-learn"))
    compare("sparse", ours, {"scikit-learn (ARPACK)": theirs})
    variances, axes = (np.abs(a - b).max() for a, b in zip(ours.value, theirs.value, strict=True))
    variances /= ours.value[0][0]
    print(f"  largest differences: {variances:.0e} of a variance, {axes:.0e} in a loading")


def in_batches(library, size):
    from sklearn.decomposition import IncrementalPCA

    from eigenlens.estimators import PCA

    rows = table("tall")

    def job():
        model = (PCA if library == "eigenlens" else IncrementalPCA)(10)
        for start in range(0, len(rows), size):
            model.partial_fit(rows[start : start + size])
        return model.components_

    return job


def batches_case():
    exact = estimator("eigenlens", 10, scale=False).fit(table("tall")).components_
    for size in (10_000, 500):  # 500 is IncrementalPCA's own choice for 100 columns
        ours = measure(in_batches, "eigenlens", size, repeats=REPEATS, keep=True)
        theirs = measure(in_batches, "scikit-learn", size, keep=True)
        compare(f"batches of {size:,}", ours, {"IncrementalPCA": theirs})
        errors = (np.abs(each.value - exact).max() for each in (ours, theirs))
        print("  largest error in a loading: ours {:.0e}, theirs {:.0e}".format(*errors))


def kernel_fit(library, height):
    if library == "eigenlens":
        from eigenlens.estimators import KernelPCA
    else:
        from sklearn.decomposition import KernelPCA
    rows = factors(height, 50)
    rows = (rows - rows.mean(axis=0)) / rows.std(axis=0)
    model = KernelPCA(5, kernel="rbf")
    model.fit_transform(rows[:500])
    return lambda: model.fit_transform(rows)


def kernel_case():
    ours, theirs = (
        measure(kernel_fit, library, 10_000, repeats=REPEATS)
        for library in ("eigenlens", "scikit-learn")
    )
    compare("kernel, 10,000 rows", ours, {"scikit-learn": theirs})


CASES = {
    "tall": lambda: in_memory("tall", 10, scale=True),
    "floor": floor_case,
    "images": lambda: in_memory("images", 50, scale=True),
    "tall-unscaled": lambda: in_memory("tall", 10, scale=False),
    "images-unscaled": lambda: in_memory("images", 50, scale=False),
    "wide": lambda: in_memory("wide", 10, scale=True),
    "sparse": sparse_case,
    "batches": batches_case,
    "kernel": kernel_case,
    "kernel-large": lambda: show(
        "kernel, 200,000 rows", "eigenlens", measure(kernel_fit, "eigenlens", 200_000)
    ),
    "small": lambda: in_memory("small", None, scale=False, repeats=500),
}

if __name__ == "__main__":
    run(CASES)
