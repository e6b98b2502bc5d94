"""Compiled kernels on disk. Whatever goes wrong here costs a compilation, and nothing else.

Numba's own cache will not do. It watches only a function's own file, so a caller keeps the old
version of a kernel or constant edited elsewhere (numba#1833). It numbers a function's entries in
one index, so two processes can take the same number. It raises on a damaged file, and it does not
read a folder that it cannot write.

Copies of the source share their entries. Another Python, Numba, NumPy, processor or
NUMBA_BOUNDSCHECK gets entries of its own.
"""

import contextlib
import os
import pickle
import zlib
from pathlib import Path
from typing import Any

import platformdirs
from numba.core.caching import IndexDataCacheFile, NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from gin_env.jit.fingerprint import fingerprint


def cache_folder() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_path("gin-rummy-lab"))


class KernelCache(NullCache):  # type: ignore[misc]
    """What a Numba dispatcher asks before it compiles, and tells afterwards."""

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    @property
    def cache_path(self) -> Path:
        return Path(cache_folder(), self._kernel.py_func.__module__)

    def load_overload(self, argument_types: Any, context: Any) -> Any:
        """The compiled kernel, or None for a miss."""
        entry, key = self._entry(argument_types, context.codegen())
        with contextlib.suppress(Exception):  # Unpickling a damaged file can raise anything.
            checksum, data = entry.load(key)
            if checksum == zlib.crc32(data):  # Damaged machine code would crash the process.
                return CompileResult._rebuild(context, *pickle.loads(data))
        return None

    def save_overload(self, argument_types: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # It holds addresses in this process.
            return
        entry, key = self._entry(argument_types, compiled.codegen)
        data = dumps(compiled._replace(type_annotation=None)._reduce())
        with contextlib.suppress(OSError):  # The folder is read-only, or the disk is full.
            self.cache_path.mkdir(parents=True, exist_ok=True)
            entry.flush()  # Saving reads the index, which may be damaged.
            entry.save(key, (zlib.crc32(data), data))

    def _entry(self, argument_types: Any, codegen: Any) -> tuple[Any, str]:
        """Files for this code alone, so that all who write to them write the same thing."""
        key = fingerprint(self._kernel, argument_types, codegen.magic_tuple())
        return IndexDataCacheFile(self.cache_path, f"{self._kernel.__name__}-{key}", key), key
