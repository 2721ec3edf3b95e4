"""Small tables and readings that the tests of reading and writing share."""

import numpy as np

from eigenlens.options import Reading
from eigenlens.table.read import read_table

NAMES = ["Ann", "Bob", "Cy", "Di", "Ed", "Flo", "Gus", "Hal"]
VALUES = np.array(
    [
        [1.5, 20, -3.25],
        [2.25, 31, 4.5],
        [0.75, 12, 1.75],
        [3.5, 45, -0.5],
        [2.0, 28, 2.5],
        [4.25, 17, 0.25],
        [1.25, 39, -1.5],
        [3.0, 22, 3.75],
    ]
)
HEADER = "name,a,b,c\n"
ROWS = [f"{name},{a:g},{b:g},{c:g}\n" for name, (a, b, c) in zip(NAMES, VALUES, strict=True)]
BODY = "".join(ROWS)


def read_text(folder, text, name="table.csv", **options):
    path = folder / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(path, Reading(**options))


def measures(table):
    return [column.name for column in table.columns if column.role == "measure"]


def measured(table):
    return np.delete(table.numbers(measures(table)), table.set_aside, axis=0)


def said(table):
    return " ".join(note.text for note in table.notes)
