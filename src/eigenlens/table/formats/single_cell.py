"""AnnData and 10x Genomics folders: a matrix of cells by genes, with facts about each cell."""

import gzip
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from eigenlens.errors import InputError
from eigenlens.notes import Note, Weight, counted
from eigenlens.table.cells import Block, RawCells
from eigenlens.table.formats.extras import using_anndata
from eigenlens.table.formats.memory import anndata_cells, frame_cells, sparse_cells

_GENES = "Gene Expression"


def h5ad_cells(file: IO[bytes], name: str) -> RawCells:
    with using_anndata(name) as anndata:
        return replace(anndata_cells(anndata.read_h5ad(file), name), origin=None)


def tenx_cells(folder: Path) -> RawCells:
    """Cell Ranger's matrix.mtx, features.tsv and barcodes.tsv, which GEO gives a prefix."""
    from scipy.io import mmread

    def only(*endings: str) -> Path:
        found = [
            each for each in folder.iterdir() if each.name.removesuffix(".gz").endswith(endings)
        ]
        if len(found) != 1:
            raise InputError(
                f"{folder} is a folder, and has {counted(len(found), 'file')} named "
                f"*{endings[0]} where a 10x folder has one. Name a file in it."
            )
        return found[0]

    paths = only("matrix.mtx"), only("features.tsv", "genes.tsv"), only("barcodes.tsv")
    features, barcodes = _fields(paths[1]), _fields(paths[2])
    matrix = mmread(paths[0], spmatrix=False)
    if matrix.shape != (len(features), len(barcodes)):
        raise InputError(
            f"In {folder.name}, the matrix has the shape {matrix.shape}, but there are "
            f"{counted(len(features), 'feature')} and {counted(len(barcodes), 'barcode')}."
        )
    genes = [at for at, row in enumerate(features) if row[2:3] == [_GENES]] or range(len(features))
    matrix = sparse_cells(matrix.T.astype(np.float32), folder.name).data
    notes = []
    if others := len(features) - len(genes):
        matrix = matrix[:, genes]
        text = f"Left out as not gene expression: {counted(others, 'feature')}."
        notes.append(Note(text, Weight.MATTERS))
    block = Block("X", [features[at][:2][-1] for at in genes], matrix)
    frame = pl.DataFrame({"barcode": [row[0] for row in barcodes]})
    return replace(frame_cells(frame, folder.name), block=block, notes=notes)


def _fields(path: Path) -> list[list[str]]:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [line.split("\t") for line in data.decode().splitlines() if line]
