"""The sizes past which input is refused, each well above real use."""

import contextlib
import os
import sys
from pathlib import Path

from eigenlens.errors import InputError

MOST_COLUMNS = 2_000_000
LONGEST_CELL = 1_000_000  # characters
MOST_UNPACKED = 2_000_000_000  # bytes of a workbook, gzip file or NPZ file that is read whole
MOST_SHEET_CELLS = 50_000_000  # in the rectangle from A1 to a sheet's last cell

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def check_columns(count: int, name: str) -> None:
    if count > MOST_COLUMNS:
        raise InputError(f"{name} has {count:,} columns, and the limit is {MOST_COLUMNS:,}.")


def check_unpacked(size: int, name: str) -> None:
    if size > MOST_UNPACKED:
        raise InputError(
            f"{name} unpacks to more than the limit of {MOST_UNPACKED / 1e9:g} GB. "
            "Save the table as Parquet or as uncompressed CSV."
        )


def check_memory(size: float, what: str, way_out: str) -> None:
    """Refuse work that needs more bytes than this process can have, where the system tells us."""
    if sys.platform == "win32":
        return
    import resource

    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limits = [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    with contextlib.suppress(OSError, ValueError):  # a container without a limit says "max"
        limits.append(int(_CONTAINER_LIMIT.read_text()))
    most = min([installed, *(limit for limit in limits if limit > 0)])
    if size > most:
        holder = "this machine has" if most == installed else "this process is limited to"
        raise InputError(
            f"{what} would need {size / 1e9:,.1f} GB of memory, "
            f"and {holder} {most / 1e9:,.1f} GB. {way_out}"
        )
