"""Reading a table, with its roles decided, beside a bare `polars.read_csv`."""

import numpy as np
import polars as pl

from benchmarks.harness import cached, measure, run, show


def numbers(rows, columns):
    values = np.random.default_rng(0).normal(50, 20, size=(rows, columns)).round(4)
    return pl.DataFrame(values, schema=[f"v{number}" for number in range(columns)])


def clean_file(rows, columns):
    return cached(f"clean-{rows}x{columns}.csv", lambda p: numbers(rows, columns).write_csv(p))


def messy_file(rows, columns):
    """A title, names and groups, semicolons, decimal commas, marks for missing and a footnote."""

    def write(path):
        row = pl.int_range(pl.len())
        frame = numbers(rows, columns).select(
            pl.format("Müller {}", row).alias("name"),
            pl.format("group {}", row % 5).alias("group"),
            pl.when(pl.all() > 10).then(pl.all()),
        )
        text = frame.write_csv(separator=";", decimal_comma=True, null_value="n/a")
        path.write_text(f"Readings\n\n{text}\nSource: made up\n", encoding="cp1252")

    return cached(f"messy-{rows}x{columns}.csv", write)


def blemished_file(kind):
    def write(path):
        frame = numbers(1_000_000, 30)
        if kind == "NA marks":
            frame.select(pl.when(pl.all() > 10).then(pl.all())).write_csv(path, null_value="NA")
        else:
            path.write_text(f"Readings\n\n{frame.write_csv()}\nSource: made up\n")

    return cached(f"{kind.replace(' ', '-')}.csv", write)


def ours(path):
    from eigenlens.table.read import read_table

    return lambda: read_table(path)


def bare(path):
    return lambda: pl.read_csv(path)


def beside_polars(rows, columns):
    path, case = clean_file(rows, columns), f"{rows:,} x {columns:,}"
    theirs, own = measure(bare, path, repeats=3), measure(ours, path, repeats=3)
    show(case, "polars.read_csv", theirs)
    show(case, "eigenlens", own, f"{own.seconds / theirs.seconds:.2f} of polars' time")


def blemishes():
    clean = measure(ours, clean_file(1_000_000, 30), repeats=3)
    show("clean", "eigenlens", clean)
    for kind in ("NA marks", "title and footnote"):
        own = measure(ours, blemished_file(kind), repeats=3)
        show(kind, "eigenlens", own, f"{own.seconds / clean.seconds:.2f} of the clean file's time")


def in_memory(kind, whole):
    import pandas as pd

    import eigenlens
    from eigenlens.table.read import read_table

    array = np.random.default_rng(0).normal(size=(1_000_000, 50))
    names = [f"v{number}" for number in range(50)]
    makers = {
        "NumPy": lambda: array,
        "pandas": lambda: pd.DataFrame(array, columns=names),
        "polars": lambda: pl.DataFrame(array, names),
    }
    data = makers[kind]()
    return lambda: (eigenlens.pca if whole else read_table)(data)


def memory():
    for kind in ("NumPy", "pandas", "polars"):
        reading, whole = (measure(in_memory, kind, each, repeats=3) for each in (False, True))
        show(f"{kind} 1,000,000 x 50", "el.pca", whole)
        share = f"{reading.seconds / whole.seconds:.0%} of el.pca"
        show(f"{kind} 1,000,000 x 50", "reading", reading, share)


def growth():
    """Ten times the rows, or the columns, should cost about ten times the time and memory."""
    for kind, make, small, large in (
        ("clean", clean_file, (100_000, 30), (1_000_000, 30)),
        ("clean", clean_file, (200, 20_000), (200, 200_000)),
        ("messy", messy_file, (50_000, 30), (500_000, 30)),
    ):
        first, second = (measure(ours, make(*shape)) for shape in (small, large))
        ratios = second.seconds / first.seconds, second.extra_bytes / first.extra_bytes
        show("{} {:,} x {:,}".format(kind, *small), "eigenlens", first)
        remark = "{:.1f}x the time, {:.1f}x the added memory".format(*ratios)
        show("{} {:,} x {:,}".format(kind, *large), "eigenlens", second, remark)


if __name__ == "__main__":
    run(
        {
            "tall": lambda: beside_polars(1_000_000, 30),
            "wide": lambda: beside_polars(200, 20_000),
            "blemishes": blemishes,
            "memory": memory,
            "growth": growth,
        }
    )
