"""NPZ and Matrix Market files, each of which holds one dense or sparse matrix."""

import io
import zipfile
from typing import IO

import numpy as np

from eigenlens.arrays import is_sparse
from eigenlens.errors import InputError
from eigenlens.limits import check_memory, check_unpacked
from eigenlens.table.cells import Matrix, RawCells
from eigenlens.table.formats.memory import array_cells, sparse_cells


def npz_cells(file: IO[bytes], name: str) -> RawCells:
    members = zipfile.ZipFile(file).infolist()
    check_unpacked(sum(member.file_size for member in members), name)
    file.seek(0)
    arrays = np.load(file)
    if "format" in arrays and "shape" in arrays:
        from scipy.sparse import load_npz

        file.seek(0)
        return _checked_sparse(load_npz(file), name)
    if len(members) != 1:
        raise InputError(
            f"{name} holds {len(members)} arrays. Save the table alone, as NPY or NPZ."
        )
    return array_cells(np.asarray(*arrays.values()), name)


def matrix_market_cells(file: IO[bytes], name: str) -> RawCells:
    from scipy.io import mminfo, mmread

    data = file.read()
    check_memory(16 * mminfo(io.BytesIO(data))[2], f"Reading {name}", "Use fewer rows.")
    matrix = mmread(io.BytesIO(data), spmatrix=False)
    return (_checked_sparse if is_sparse(matrix) else array_cells)(matrix, name)


def _checked_sparse(matrix: Matrix, name: str) -> RawCells:
    """A file can claim any shape and any indices."""
    check_memory(64 * matrix.shape[0], f"Reading {name}", "Use fewer rows.")
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    return sparse_cells(matrix, name)
