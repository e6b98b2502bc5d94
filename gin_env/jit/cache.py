"""Compiled kernels on disk. Whatever goes wrong here costs a compilation, and nothing else.

Numba's own cache watches only a function's own file, so a caller keeps the old version of a kernel
or constant that was edited elsewhere (numba#1833). It also lets two processes overwrite each
other's entries, raises on a damaged file, and does not read a folder that it cannot write.

Here an entry is named by a hash of everything that goes into its machine code: the kernels that it
calls, the values of the constants that it reads, and the versions of the tools. So a stale entry
is never found, an edit to plain Python compiles nothing, and copies of the source share entries.
"""

import contextlib
import dis
import enum
import functools
import hashlib
import numbers
import os
import pickle
import sys
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core.caching import IndexDataCacheFile, NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from numba.extending import is_jitted

_COMPILER_VERSION = 4  # Raise it with any change to compiler.py that alters the code it makes.


def cache_folder() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_path("gin-rummy-lab"))


def cache_is_writable() -> bool:
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache_folder()).close()
    except OSError:
        return False
    return True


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
        """Each entry has its own files, so two processes that race write the same content."""
        key = _fingerprint(self._kernel, argument_types, codegen.magic_tuple())
        return IndexDataCacheFile(self.cache_path, f"{self._kernel.__name__}-{key}", key), key


def _fingerprint(kernel: Any, argument_types: Any, processor: object) -> str:
    """A hash that is the same in every process that would compile `kernel` to the same code."""
    reached, waiting = {kernel}, [kernel]
    while waiting:
        fresh = _inspect(waiting.pop())[1] - reached
        reached |= fresh
        waiting += fresh
    versions = sys.implementation.cache_tag, numba.__version__, np.__version__, _COMPILER_VERSION
    target = processor, numba.config.BOUNDSCHECK
    kernels = sorted(_inspect(each)[0] for each in reached)
    return _hash([versions, target, _facts([kernel, argument_types]), kernels])


@functools.cache
def _inspect(kernel: Any) -> tuple[str, frozenset[Any]]:
    """The hash of one kernel without its callees, and those callees."""
    function = kernel.py_func
    used = [*globals_read(function.__code__, function.__globals__)]
    used += [cell.cell_contents for cell in function.__closure__ or ()]
    options = kernel.targetoptions, getattr(kernel, "callee", kernel).targetoptions
    parts = [kernel, options, function.__code__, function.__defaults__, used]
    return _hash(_facts(parts)), frozenset(filter(is_jitted, used))


def globals_read(code: CodeType, namespace: dict[str, Any]) -> Iterator[object]:
    """The value of each global name, or of `package.module.name`. A built-in gives None."""
    value = None
    for step in dis.get_instructions(code):
        if step.opname == "LOAD_GLOBAL":
            yield (value := namespace.get(step.argval))
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD") and isinstance(value, ModuleType):
            yield (value := getattr(value, step.argval, None))
        elif step.opname != "EXTENDED_ARG":
            value = None
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from globals_read(constant, namespace)


def _facts(value: Any) -> object:
    """What the compiler can learn from a value, with no address, path or line number."""
    match value:
        case _ if is_jitted(value):
            return value.py_func.__module__, value.py_func.__qualname__
        case CodeType():
            names = value.co_names, value.co_varnames, value.co_argcount
            return value.co_code, names, _facts(value.co_consts)
        case FunctionType():
            return value.__qualname__, _module_hash(value)
        case ModuleType():
            return value.__name__
        case np.ndarray():
            return value.dtype, value.shape, value.strides, _hash(value.tobytes())
        case tuple() | list():
            return _facts(type(value)), [_facts(each) for each in value]
        case dict():
            return _facts(sorted(value.items()))
        case set() | frozenset():
            return sorted(map(repr, value))
        case enum.EnumType():
            return value, dict(value.__members__)
        case type():  # A named tuple's fields are compiled to their places.
            return value, getattr(value, "_fields", None), getattr(value, "_field_defaults", None)
        case numba.types.Type():
            members = value.types if isinstance(value, numba.types.BaseTuple) else ()
            return value.name, _facts([getattr(value, "instance_class", None), members])
        case _:
            return value


@functools.cache
def _module_hash(function: FunctionType) -> str:
    """A kernel can call a plain function only by its overload, which is in the same file."""
    values = function.__globals__.values()
    constants = [value for value in values if isinstance(value, numbers.Number | np.ndarray)]
    return _hash([Path(function.__code__.co_filename).read_bytes(), _facts(constants)])


def _hash(facts: object) -> str:
    data = facts if isinstance(facts, bytes) else repr(facts).encode()
    return hashlib.sha256(data).hexdigest()[:24]
