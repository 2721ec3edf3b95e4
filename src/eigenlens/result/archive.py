"""Models on disk: a ZIP of one JSON file and some NPY arrays. Nothing in it is ever run."""

import json
import math
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from numpy.lib import format as npy
from numpy.typing import NDArray

from eigenlens import progress
from eigenlens.errors import InputError
from eigenlens.limits import check_memory
from eigenlens.notes import counted
from eigenlens.result.fields import DamageError, Loading, need
from eigenlens.result.model import Model
from eigenlens.result.schema import FORMAT
from eigenlens.table.read import reading_errors
from eigenlens.table.write import atomic
from eigenlens.version import __version__

_INDEX = "model.json"
_PROGRAM = "eigenlens"
# Our own files are not compressed. This much allows for one that was zipped again.
_MOST_RATIO, _ALWAYS_UNPACKED = 100, 50_000_000
_UNREADABLE = (ValueError, OverflowError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile)


def check_model_output(path: Path) -> None:
    """A model may replace only a model, since its name is easily taken for the input's."""
    path = path.expanduser()
    if not path.is_file() or not path.stat().st_size:
        return
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        if _INDEX in archive.namelist() and f'"{_PROGRAM}"'.encode() in archive.read(_INDEX):
            return
    raise InputError(f"{path} is not a model, so it is not replaced by one. Choose another name.")


def save_model(model: Model, path: Path, *, inputs: Sequence[Path] = ()) -> None:
    check_model_output(path)
    arrays: dict[str, NDArray[Any]] = {}
    index = {
        "program": _PROGRAM,
        "format": FORMAT,
        "written_by": __version__,
        "kind": model.kind,
        "model": model.schema().write(model, "model", arrays),
    }
    with atomic(path, inputs=inputs) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.writestr(_member(_INDEX), json.dumps(index, indent=1, allow_nan=False))
        for name, array in arrays.items():
            with archive.open(_member(name), "w", force_zip64=True) as file:
                npy.write_array(file, array, version=(1, 0), allow_pickle=False)
    if held := model.rows_held:
        progress.announce(
            f"{path.name} holds {counted(held, 'row')} of the data, because new rows are placed "
            "by comparison with them. Share it only as you would the data."
        )


def _member(name: str) -> zipfile.ZipInfo:
    """With no date of its own, so that the same model is always the same bytes."""
    member = zipfile.ZipInfo(name)
    member.external_attr = 0o644 << 16
    return member


def load_model(path: Path, kinds: Iterable[type[Model]]) -> Model:
    with reading_errors(path, "a model"), path.open("rb") as file:
        if file.read(2) != b"PK":
            raise _foreign(path)
        try:
            with zipfile.ZipFile(file) as archive:
                return _read(archive, path, kinds)
        except InputError:
            raise
        except _UNREADABLE as error:
            cause = str(error).rstrip(".") or "it ends too soon"
            raise InputError(f"{path.name} is damaged: {cause}. Save the model again.") from error


def _foreign(path: Path) -> InputError:
    return InputError(f"{path.name} is not a model that eigenlens saved.")


def _read(archive: zipfile.ZipFile, path: Path, kinds: Iterable[type[Model]]) -> Model:
    if _INDEX not in archive.namelist():
        raise _foreign(path)
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > max(_MOST_RATIO * path.stat().st_size, _ALWAYS_UNPACKED):
        raise DamageError(f"it unpacks to over {_MOST_RATIO} times its size, as no model does")
    check_memory(unpacked, f"Loading {path.name}", "Use a larger machine.")
    index = json.loads(archive.read(_INDEX))
    if not isinstance(index, dict) or index.get("program") != _PROGRAM:
        raise _foreign(path)
    version, kind = index.get("format"), index.get("kind")
    need(type(version) is int and version > 0, "its format", "a number")
    if index["format"] > FORMAT:
        raise InputError(
            f"{path.name} is in format {version}, and this eigenlens ({__version__}) reads formats "
            f"up to {FORMAT}. Upgrade eigenlens to load it."
        )
    if not (known := next((each for each in kinds if each.kind == kind), None)):
        raise DamageError("its kind is not one that eigenlens saves")
    loading = Loading(lambda name: _read_array(archive, name), index["format"])
    model: Model = known.schema().read(index.get("model"), "model", loading)
    return model


def _read_array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    """The header is believed only once the member's size has borne it out."""
    need(name in archive.namelist(), name, "in the file")
    with archive.open(name) as file:
        need(npy.read_magic(file) == (1, 0), name, "an NPY array of version 1")
        shape, _, dtype = npy.read_array_header_1_0(file)
        need(dtype.kind in "fiu" and dtype.itemsize in (4, 8), name, "an array of numbers")
        size = archive.getinfo(name).file_size - file.tell()
        need(size == math.prod(shape) * dtype.itemsize, name, "as large as its header says")
        file.seek(0)
        array: NDArray[Any] = npy.read_array(file, allow_pickle=False)
    return array.astype(dtype.newbyteorder("="), copy=False)
