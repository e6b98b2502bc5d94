"""Compiling with Numba: the `kernel` decorator, and records with named fields."""

import typing
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from gin_env.jit.compiler import Kernel
from gin_env.jit.compiler import announce_compiling as announce_compiling

F = TypeVar("F", bound=Callable[..., Any])
Ints: TypeAlias = NDArray[np.int64]
Bytes: TypeAlias = NDArray[np.int8]
Shorts: TypeAlias = NDArray[np.uint16]
Floats: TypeAlias = NDArray[np.float32]
Flags: TypeAlias = NDArray[np.bool_]
Records: TypeAlias = NDArray[Any]  # An array whose dtype was made by `layout`.

_ITEMS: dict[Any, type] = {Ints: np.int64, Bytes: np.int8, Shorts: np.uint16, Floats: np.float32}


def kernel(function: F, *, inline: bool = False) -> F:
    """Compile `function` on first use, and keep the result on disk."""
    return function if numba.config.DISABLE_JIT else cast(F, Kernel(function, inline=inline))


def inlined(function: F) -> F:
    """A kernel that is copied into its callers: faster in a hot loop, but slower to compile."""
    return kernel(function, inline=True)


def layout(record: type) -> np.dtype[Any]:
    """The dtype for a class of annotated fields, so that mypy checks the names kernels use.

    A field is an array such as `Annotated[Bytes, *shape]`, or another such class. An `int`, a
    `bool` or a `Literal` is an int64, unless the class names another as its `integer_type`.
    """
    fields: list[Any] = []
    integer_type = getattr(record, "integer_type", np.int64)
    for name, kind in typing.get_type_hints(record, include_extras=True).items():
        if hasattr(kind, "__metadata__"):
            fields.append((name, _ITEMS[kind.__origin__], kind.__metadata__))
        elif kind in (int, bool) or typing.get_origin(kind) is typing.Literal:
            fields.append((name, integer_type))
        else:
            fields.append((name, layout(kind)))
    return np.dtype((np.record, np.dtype(fields, align=True)))
