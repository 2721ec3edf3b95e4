"""Every row beside its results: in one file, or in a folder with a Parquet file for each source."""

import functools
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from eigenlens.batches.passes import Passes, naming_the_file
from eigenlens.batches.placing import Placed, Tally, batches_of
from eigenlens.batches.stacking import Types, common_type, converted, widened
from eigenlens.errors import InputError
from eigenlens.notes import Note
from eigenlens.table.annotated import write_annotated
from eigenlens.table.table import Table
from eigenlens.table.typed import with_types
from eigenlens.table.write import ANNDATA, atomic, check_table_output, result_file

Place = Callable[[Table], Placed]

_PARTS = "part-[0-9]*.parquet"


@dataclass(frozen=True)
class Written:
    tally: Tally = field(default_factory=Tally)
    notes: Sequence[Note] = ()  # on the output
    types: Types = field(default_factory=dict)  # that Parquet needs for the input's columns
    files: int = 0

    def __add__(self, later: "Written") -> "Written":
        types = {**self.types, **later.types}
        for name, dtype in self.types.items():
            types[name] = dtype if dtype == types[name] else common_type(name, dtype, types[name])
        notes = list(dict.fromkeys([*self.notes, *later.notes]))
        return Written(self.tally + later.tally, notes, types, self.files + later.files)


def is_folder(path: Path) -> bool:
    return not path.suffix or path.is_dir()


def check_rows_output(path: Path, inputs: Sequence[Path | str | None]) -> None:
    """Refuse, before any work is done, a path that cannot or must not be written."""
    if not is_folder(path):
        return check_table_output(path, inputs=inputs)
    if not path.parent.is_dir():
        raise InputError(f"{path} cannot be written: there is no folder {path.parent}.")
    if any(Path(each).resolve().parent == path.resolve() for each in filter(None, inputs)):
        raise InputError(
            f"{path} holds the input, which is never overwritten. Choose another name."
        )
    if path.exists() and not (path.is_dir() and all(each.match(_PARTS) for each in path.iterdir())):
        raise InputError(
            f"{path} is not an empty folder, nor one of earlier results. Name a new folder, or a "
            "file that ends in .csv, .tsv, .parquet or .xlsx."
        )
    return None


def write_rows(source: Table | Passes, place: Place, path: Path, inputs: Sequence[Path]) -> Written:
    """Nothing is left behind if any batch fails."""
    path = path.expanduser()
    check_rows_output(path, inputs)
    as_parts, types = is_folder(path), None
    if isinstance(source, Passes) and (as_parts or path.suffix.lower() == ".parquet"):
        types = source.first(_types_needed)
    with _atomic_folder(path) if as_parts else atomic(path) as target:
        # A late batch may need a wider type than the first, and then all are written again.
        while (written := _write(source, place, target, types)).types != (types or {}):
            types = written.types
    if isinstance(source, Passes) and source.is_remote and not as_parts:
        text = "This process read every row to make one file. Name a folder, and the workers write."
        return written + Written(notes=[Note(text)])
    return written


def _write(source: Table | Passes, place: Place, target: Path, types: Types | None) -> Written:
    if isinstance(source, Table) and target.suffix.lower() == ANNDATA:
        table, rows, columns, tally = naming_the_file(place, source)
        return Written(tally, write_annotated(table, rows, columns, target), files=1)
    if not target.is_dir():
        return _write_file(place, types, target, batches_of(source, "Writing"))
    work = functools.partial(_write_part, place, types, target)
    if isinstance(source, Table):
        return work([source], 0)
    written = source.reduce_sources("Writing", work, Written.__add__)
    for leftover in target.glob(".partial-*"):  # of a worker that was lost
        shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
    if len(list(target.glob(_PARTS))) != written.files:
        raise _not_shared(target)
    return written


def _write_part(
    place: Place, types: Types | None, folder: Path, tables: Iterable[Table], number: int
) -> Written:
    """It appears whole or not at all, so a lost worker's task can simply be done again."""
    if not folder.is_dir():
        raise _not_shared(folder)
    return _write_file(place, types, folder / f"part-{number:06}.parquet", tables)


def _not_shared(folder: Path) -> InputError:
    return InputError(
        f"The workers do not see {folder.parent} as this process does. Name a folder on storage "
        "that they all share."
    )


def _write_file(place: Place, types: Types | None, path: Path, tables: Iterable[Table]) -> Written:
    tally, output = Tally(), None
    with ExitStack() as stack:
        for batch in tables:
            table, rows, columns, met = naming_the_file(place, batch)
            if types is not None:
                table, types = _typed(table, types)
            output = output or stack.enter_context(result_file(path))
            output.add(table, rows, columns)
            tally += met
    return Written(tally, output.notes if output else (), types or {}, files=bool(output))


def _types_needed(table: Table) -> Types:
    return _typed(table, {})[1]


def _typed(table: Table, types: Types) -> tuple[Table, Types]:
    """With cells of these types or, where those would lose something, of wider ones."""
    original = table.original()
    frame = with_types(original, table)
    types = widened(types, [frame])
    texts = [name for name, dtype in types.items() if dtype == pl.String]
    frame = converted(frame.with_columns(original.select(texts)), types)
    return replace(table, cells=replace(table.cells, kind="frame", verbatim=lambda: frame)), types


@contextmanager
def _atomic_folder(path: Path) -> Iterator[Path]:
    target = path.resolve()
    temporary = target.with_name(f".partial-{secrets.token_hex(6)}")
    try:
        temporary.mkdir()
        yield temporary
        target.mkdir(exist_ok=True)
        for earlier in target.glob(_PARTS):
            earlier.unlink()
        for part in temporary.glob(_PARTS):
            part.replace(target / part.name)
    except OSError as error:
        raise InputError(f"{path} could not be written: {error.strerror or error}.") from error
    finally:
        shutil.rmtree(temporary, ignore_errors=True)
