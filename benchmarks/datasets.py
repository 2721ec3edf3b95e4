"""The tables that the benchmarks share: public ones, and generated ones of awkward kinds."""

import functools
import gzip
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks.harness import cached, test_data

WORDNET = Path(os.environ.get("WORDNET", "/usr/share/wordnet"))
FASHION_MNIST = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))


def _stored(name, make):
    return np.load(cached(f"{name}.npy", lambda path: np.save(path, make())))


def _standardised(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)


def _public_table(name, width):
    return np.loadtxt(test_data() / name, delimiter=",", skiprows=1, usecols=range(width))


def fashion_mnist(rows=70_000):
    """Zalando's Fashion-MNIST: 784 pixels from 0 to 1, the training images first."""
    if not FASHION_MNIST.exists():
        sys.exit("Install Debian's dataset-fashion-mnist, or set FASHION_MNIST to its folder.")
    files = [FASHION_MNIST / f"{part}-images-idx3-ubyte.gz" for part in ("train", "t10k")]
    pixels = b"".join(gzip.decompress(file.read_bytes())[16:] for file in files)
    return np.frombuffer(pixels, np.uint8).reshape(-1, 784)[:rows] / 255


def fashion_components(rows=70_000):
    """Its first 50 principal components."""

    def reduce():
        from sklearn.decomposition import PCA

        return PCA(50, svd_solver="covariance_eigh").fit_transform(fashion_mnist())

    return _stored("fashion-50", reduce)[:rows]


def fashion_mixtures(rows=1_000_000):
    """Each of those rows mixed with two of its ten neighbours, many times over, with noise."""

    def mix():
        from sklearn.neighbors import NearestNeighbors

        base = fashion_components().astype(np.float32)
        near = NearestNeighbors(n_neighbors=10).fit(base).kneighbors(return_distance=False)
        random = np.random.default_rng(0)
        own = np.arange(1_000_000) % len(base)
        parents = [own, *(near[own, random.integers(10, size=len(own))] for _ in range(2))]
        shares = random.dirichlet(np.ones(3), len(own)).astype(np.float32)
        mixed = 0.15 * random.standard_normal((len(own), 50), dtype=np.float32)
        for parent, share in zip(parents, shares.T, strict=True):
            mixed += share[:, None] * base[parent]
        return mixed

    return _stored("fashion-mixtures", mix)[:rows]


def sentences(rows=20_000):
    """Debian's one-line descriptions of its packages, and past 50,000 WordNet's glosses."""

    def shuffled(lines):
        return np.random.default_rng(0).permutation(sorted(set(lines)))

    def descriptions():
        listing = subprocess.run(["apt-cache", "dumpavail"], capture_output=True, check=True)
        return shuffled(re.findall("^Description: (.*)", listing.stdout.decode(), re.MULTILINE))

    texts = _stored("sentences", descriptions)[:50_000].tolist()
    if rows > len(texts):
        entries = "".join(path.read_text() for path in sorted(WORDNET.glob("data.*")))
        glosses = "; ".join(re.findall(r"\| (.*)", entries)).split("; ")
        texts += shuffled(each.strip('" ') for each in glosses if each.count(" ") > 1).tolist()
    if len(texts) < rows:
        sys.exit(f"apt and wordnet-base give {len(texts):,} sentences, and {rows:,} are needed.")
    return texts[:rows]


def sentence_vectors(rows=20_000):
    """Those sentences as 384 numbers of length one, by all-MiniLM-L6-v2, which is downloaded."""

    def embed(first):
        from huggingface_hub import hf_hub_download
        from onnxruntime import InferenceSession
        from tokenizers import Tokenizer

        fetch = functools.partial(hf_hub_download, "Xenova/all-MiniLM-L6-v2")
        tokenizer = Tokenizer.from_file(fetch("tokenizer.json"))
        model = InferenceSession(fetch("onnx/model.onnx"))
        padded = tokenizer.encode_batch(sentences(first + 5000)[first:])
        tokens = [each.ids[: sum(each.attention_mask)] for each in padded]
        lengths, vectors = np.array(list(map(len, tokens))), np.empty((5000, 384), np.float32)
        for length in np.unique(lengths):  # batches of one length need no padding
            ids = np.array([each for each in tokens if len(each) == length])
            inputs = {"input_ids": ids, "attention_mask": 0 * ids + 1, "token_type_ids": 0 * ids}
            vectors[lengths == length] = model.run(None, inputs)[0].mean(axis=1)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    firsts = range(0, rows, 5000)
    parts = [_stored(f"sentence-vectors-{at}", functools.partial(embed, at)) for at in firsts]
    return np.concatenate(parts)[:rows]


def shuttle(rows=58_000):
    """UCI Statlog Shuttle: nine whole-number columns with long tails."""
    return _standardised(_public_table("large/shuttle.csv.gz", 9)[:rows])


def landsat(rows=6435):
    """UCI Statlog Landsat: 36 spectral values."""
    return _standardised(_public_table("large/satellite.csv.gz", 36)[:rows])


def digits(rows=1797):
    from sklearn.datasets import load_digits

    return load_digits().data[:rows]


def ties(rows):
    """Eight correlated answers from 1 to 5, so that most distances tie and some rows repeat."""
    random = np.random.default_rng(0)
    opinions = random.standard_normal((rows, 2)) @ random.standard_normal((2, 8))
    return np.clip(np.round(3 + 0.7 * opinions + 0.5 * random.standard_normal((rows, 8))), 1, 5)


def unequal_clusters(rows):
    """Ten clusters in 20 columns, each half the size of the last, and of unlike spreads."""
    random = np.random.default_rng(0)
    cluster = np.minimum(random.geometric(0.5, rows), 10) - 1
    centres, spreads = 5 * random.standard_normal((10, 20)), random.uniform(0.1, 2, (10, 1))
    return centres[cluster] + spreads[cluster] * random.standard_normal((rows, 20))


def round_groups(rows):
    """Eight round groups in 30 columns. Within a group there is no structure to speed a search."""
    random = np.random.default_rng(0)
    centres = 3 * random.standard_normal((8, 30))
    return centres[random.integers(8, size=rows)] + random.standard_normal((rows, 30))


def curved_sheet(rows):
    from sklearn.datasets import make_swiss_roll

    return make_swiss_roll(rows, noise=0.05, random_state=0)[0]


def noise(rows):
    """Fifty independent Gaussian columns, in which no search can skip much."""
    return np.random.default_rng(0).standard_normal((rows, 50))
