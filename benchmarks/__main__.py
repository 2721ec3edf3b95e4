"""`python -m benchmarks` runs every timed benchmark, one after another."""

import subprocess
import sys

TOPICS = (
    "tsne",
    "umap",
    "clusters",
    "workflow",
    "jobs",
    "pca",
    "pca_files",
    "checks",
    "reading",
    "report",
    "live",
    "features",
)

failed = [
    topic for topic in TOPICS if subprocess.call([sys.executable, "-m", f"benchmarks.{topic}"])
]
sys.exit(f"These benchmarks failed: {', '.join(failed)}" if failed else 0)
