"""Compiling with Numba: the `kernel` decorator, and records with named fields.

Numba's disk cache watches only a function's own file, so a caller would keep the old version of
a kernel or constant that was edited elsewhere (numba#1833). Here each module's cache folder is
named by a hash of its source and of all that it imports from this project.
"""

import functools
import hashlib
import os
import re
import tempfile
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numpy.typing import NDArray

F = TypeVar("F", bound=Callable[..., Any])
Ints: TypeAlias = NDArray[np.int64]
Bytes: TypeAlias = NDArray[np.int8]
Shorts: TypeAlias = NDArray[np.uint16]
Floats: TypeAlias = NDArray[np.float32]
Records: TypeAlias = NDArray[Any]  # An array whose dtype was made by `layout`.

_ITEMS: dict[Any, type] = {Ints: np.int64, Bytes: np.int8, Shorts: np.uint16}
_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(r"^from ([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
_packages_with_kernels = {"gin_env"}


def kernel(function: F, *, inline: bool = False) -> F:
    """Compile `function` on first use, and keep the result on disk."""
    _packages_with_kernels.add(function.__module__.partition(".")[0])
    previous = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_cache_root() / _digest(Path(function.__code__.co_filename)))
    try:
        compiler = numba.njit(
            cache=True,
            nogil=True,
            forceinline=inline,
            error_model="numpy",
            fastmath={"reassoc", "contract", "arcp"},  # Lets sums use SIMD; NaN stays NaN.
            no_cfunc_wrapper=True,
            _nrt=False,  # The caller owns all memory, so counting references only costs time.
        )
        return cast(F, _compile_once(compiler(function)))
    finally:
        numba.config.CACHE_DIR = previous  # Other libraries keep their own caches.


def inlined(function: F) -> F:
    """A kernel that is copied into its callers: faster in a hot loop, but slower to compile."""
    return kernel(function, inline=True)


def _compile_once(dispatcher: Any) -> Any:
    """Stop Numba from compiling a kernel again for each constant that another passes to it."""
    if not numba.config.DISABLE_JIT:
        resolve = dispatcher.get_call_template
        dispatcher.get_call_template = lambda args, keywords: resolve(
            tuple(map(numba.types.unliteral, args)), keywords
        )
    return dispatcher


def layout(record: type) -> np.dtype[Any]:
    """The dtype for a class of annotated fields, so that mypy checks the names kernels use.

    A field is an `int`, an array such as `Annotated[Bytes, *shape]`, or another such class.
    """
    fields: list[Any] = []
    for name, kind in typing.get_type_hints(record, include_extras=True).items():
        if hasattr(kind, "__metadata__"):
            fields.append((name, _ITEMS[kind.__origin__], kind.__metadata__))
        else:
            fields.append((name, np.int64 if kind is int else layout(kind)))
    return np.dtype((np.record, np.dtype(fields, align=True)))


@functools.cache
def _cache_root() -> Path:
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    root = Path(chosen) if chosen else platformdirs.user_cache_path("gin-rummy-lab")
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:  # Numba's own fallback, beside the source, would go stale.
        return Path(tempfile.mkdtemp(prefix="gin-kernels-"))
    return root


@functools.cache
def _digest(source: Path) -> str:
    reached, waiting = {source}, [source]
    while waiting:
        fresh = _imported_by(waiting.pop()) - reached
        reached |= fresh
        waiting += fresh
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for path in sorted(reached):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


@functools.cache
def _imported_by(source: Path) -> frozenset[Path]:
    """The project's files that `source` names in its top-level `from` imports."""
    paths = []
    for module, names in _IMPORT.findall(source.read_text(encoding="utf-8")):
        if module.partition(".")[0] in _packages_with_kernels:
            stem = _ROOT.joinpath(*module.split("."))
            paths += [stem.with_suffix(".py"), stem / "__init__.py"]
            paths += [stem / f"{name}.py" for name in re.findall(r"\w+", names) if stem.is_dir()]
    return frozenset(path for path in paths if path.is_file())
