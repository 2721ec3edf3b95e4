"""The generated tables, with four factors, skewed columns and a category, in every format."""

import gzip
import zipfile

import numpy as np
import polars as pl

from benchmarks.harness import cached

SHAPES = (200, 10), (10_000, 20), (100_000, 20), (10_000, 200)
MOST_XLS_ROWS = 65_535


def frame_of(shape):
    random = np.random.default_rng(7)
    values = random.normal(size=(shape[0], 4)) @ random.normal(size=(4, shape[1]))
    values += 2 * random.normal(size=shape)
    values[:, ::5] = np.exp(values[:, ::5] / 4)
    frame = pl.DataFrame(values.round(4), schema=[f"m{at}" for at in range(shape[1])])
    return frame.with_columns(kind=np.array(["north", "süd", "west"])[values[:, :3].argmax(1)])


def table_of(shape, library, category=True):
    frame = frame_of(shape) if category and library != "NumPy" else frame_of(shape).drop("kind")
    if library == "NumPy":
        return frame.to_numpy(order="c", writable=True)
    return frame.to_pandas() if library == "pandas" else frame


def _write_european(frame, path):
    path.write_text(frame.write_csv(separator=";", decimal_comma=True), encoding="cp1252")


def _write_xls(frame, path):
    import xlwt

    book = xlwt.Workbook()
    sheet = book.add_sheet("table")
    for line, row in enumerate([frame.columns, *frame.rows()]):
        for column, value in enumerate(row):
            sheet.write(line, column, value)
    book.save(str(path))


def _write_ods(frame, path):
    def cell(value):
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        text = f"<text:p>{value}</text:p>"
        return f"<table:table-cell office:value-type={kind}>{text}</table:table-cell>"

    rows = (
        f"<table:table-row>{''.join(map(cell, row))}</table:table-row>"
        for row in [frame.columns, *frame.rows()]
    )
    spaces = (
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet", 0)
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {' '.join(spaces)}><office:body><office:spreadsheet>"
            f'<table:table table:name="table">{"".join(rows)}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )


def _write_sparse(frame, path):
    from scipy import io, sparse

    values = frame.drop("kind").to_numpy()
    matrix = sparse.csr_array(values * (values > 3))
    (sparse.save_npz if path.suffix == ".npz" else io.mmwrite)(path, matrix)


def _write_spss(frame, path):
    import pyreadstat

    pyreadstat.write_sav(frame.to_pandas(), path)


def _write_anndata(frame, path):
    import anndata

    obs = frame.select("kind").to_pandas().rename(index=str)
    anndata.AnnData(frame.drop("kind").to_numpy(), obs).write_h5ad(path)


def _write_arff(frame, path):
    head = [f"@attribute {name} numeric" for name in frame.columns[:-1]]
    head = ["@relation table", *head, "@attribute kind {north,sud,west}", "@data\n"]
    path.write_text("\n".join(head) + frame.write_csv(include_header=False).replace("ü", "u"))


WRITERS = {
    "csv": pl.DataFrame.write_csv,
    "european.csv": _write_european,
    "csv.gz": lambda frame, path: path.write_bytes(gzip.compress(frame.write_csv().encode(), 6)),
    "parquet": pl.DataFrame.write_parquet,
    "arrow": pl.DataFrame.write_ipc,
    "json": pl.DataFrame.write_json,
    "jsonl": pl.DataFrame.write_ndjson,
    "xlsx": pl.DataFrame.write_excel,
    "xls": _write_xls,
    "ods": _write_ods,
    "npy": lambda frame, path: np.save(path, frame.drop("kind").to_numpy(order="c")),
    "npz": _write_sparse,
    "mtx": _write_sparse,
    "sav": _write_spss,
    "h5ad": _write_anndata,
    "arff": _write_arff,
}


def file_of(shape, ending):
    name = "features-{}x{}.{}".format(*shape, ending)
    return cached(name, lambda path: WRITERS[ending](frame_of(shape), path))
