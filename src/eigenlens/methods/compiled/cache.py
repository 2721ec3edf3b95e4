"""Compiled kernels on disk, used only if they are whole and their source has not changed.

Numba's own files watch only the kernel's module, though a kernel inlines functions and constants
from others, and they trust whatever bytes they find.
"""

import contextlib
import functools
import hashlib
import pickle
import re
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

_IMPORT = re.compile(r"^from (eigenlens[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_DIGEST = hashlib.sha256().digest_size


@functools.cache
def _source(module: str) -> str:
    return Path(sys.modules[module].__file__ or "").read_text("utf-8")


def _sources_behind(module: str) -> bytes:
    """Its source, and that of each of our modules that it imports, however indirectly."""
    modules = [module]
    for each in modules:
        for parent, names in _IMPORT.findall(_source(each)):
            imported = [parent, *(f"{parent}.{name}" for name in re.findall(r"\w+", names))]
            modules += [name for name in imported if name in sys.modules and name not in modules]
    return "".join(map(_source, modules)).encode()


class _Files:
    """A file for each signature and processor, led by a checksum of its source and its code."""

    def __init__(self, stem: Path, source: bytes) -> None:
        self._stem = stem
        self._stamp = hashlib.sha256(numba.__version__.encode() + source).digest()

    def _path(self, key: Any) -> Path:
        return Path(f"{self._stem}.{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc")

    def _checksum(self, code: bytes) -> bytes:
        return hashlib.sha256(self._stamp + code).digest()

    def load(self, key: Any) -> Any:
        with contextlib.suppress(OSError):
            stored = self._path(key).read_bytes()
            if stored[:_DIGEST] == self._checksum(stored[_DIGEST:]):
                return pickle.loads(stored[_DIGEST:])
        return None

    def save(self, key: Any, compiled: Any) -> None:
        code, partial = dumps(compiled), Path(f"{self._stem}.{uuid.uuid4().hex[:16]}.tmp")
        with contextlib.suppress(OSError):  # on a full disk, the next process compiles again
            try:
                partial.write_bytes(self._checksum(code) + code)
                partial.replace(self._path(key))
            finally:
                partial.unlink(missing_ok=True)


class CheckedCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stem = Path(self.cache_path, self._impl.filename_base)
        self._cache_file = _Files(stem, _sources_behind(function.__module__))

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it can compile, which takes longer than most maps."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)
