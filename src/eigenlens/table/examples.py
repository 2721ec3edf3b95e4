"""The tables that come with scikit-learn, read from its files, since importing it takes long."""

import gzip
import importlib.util
from pathlib import Path

import numpy as np
import polars as pl

from eigenlens.options import Reading
from eigenlens.table.cells import RawCells, match_name
from eigenlens.table.interpret import interpret
from eigenlens.table.table import Table

_WINE = (
    "alcohol malic_acid ash alcalinity_of_ash magnesium total_phenols flavanoids "
    "nonflavanoid_phenols proanthocyanins color_intensity hue od280/od315_of_diluted_wines proline"
)
_NUCLEUS = (
    "radius,texture,perimeter,area,smoothness,compactness,concavity,concave points,symmetry,"
    "fractal dimension"
)
_COLUMNS = {
    "wine": _WINE.split(),
    "iris": [f"{part} {size} (cm)" for part in ("sepal", "petal") for size in ("length", "width")],
    "digits": [f"pixel_{row}_{column}" for row in range(8) for column in range(8)],
    "breast_cancer": [
        pattern.format(feature)
        for pattern in ("mean {}", "{} error", "worst {}")
        for feature in _NUCLEUS.split(",")
    ],
}
_FILES = {"wine": "wine_data.csv", "digits": "digits.csv.gz"}
EXAMPLES = tuple(_COLUMNS)


def example(name: str) -> pl.DataFrame:
    """wine, iris, digits or breast_cancer: UCI's measurements, and each row's known `class`."""
    name = match_name(name, EXAMPLES, "eigenlens has no example")
    package = importlib.util.find_spec("sklearn")
    assert package
    assert package.origin
    path = Path(package.origin).parent / "datasets" / "data" / _FILES.get(name, f"{name}.csv")
    if name == "digits":
        lines, classes = gzip.decompress(path.read_bytes()).decode().split(), list("0123456789")
    else:
        first, *lines = path.read_text(encoding="ascii").split()
        classes = first.split(",")[2:]  # after the numbers of rows and columns
    numbers = np.loadtxt(lines, delimiter=",")
    known = pl.Series("class", np.array(classes)[numbers[:, -1].astype(int)], pl.Categorical)
    return pl.DataFrame(numbers[:, :-1], schema=_COLUMNS[name], orient="row").with_columns(known)


def read_example(name: str) -> Table:
    frame, name = example(name), name.strip().lower()
    return interpret(RawCells(name, frame.columns, frame), Reading())
