"""SIMD for kernels: a vector of float32 numbers, in two of the processor's vector registers.

Numba vectorises a loop, but cannot keep its sums in registers from one loop to the next, and a
small network is little else. Each function here is defined in plain Python, and kernels use an
instruction or two in its place. Arrays have two dimensions, and contiguous rows.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from gin_env.jit import Floats

Vector: TypeAlias = Floats
SIMD_WIDTH = 32 if binding.get_host_cpu_features().get("avx512f") else 16


def padded(width: int) -> int:
    return -(-width // SIMD_WIDTH) * SIMD_WIDTH


def aligned_empty(rows: int, width: int) -> Floats:
    """An empty array of whole vectors, none of which straddles two of the cache's lines."""
    shape = rows, padded(width)
    memory = np.empty(math.prod(shape) + SIMD_WIDTH, np.float32)
    start = -memory.__array_interface__["data"][0] // memory.itemsize % SIMD_WIDTH
    return memory[start : start + math.prod(shape)].reshape(shape)


def aligned_copy(matrix: Floats) -> Floats:
    """An aligned copy, with zeros to fill each row's last vector."""
    copy = aligned_empty(*matrix.shape)
    copy[:, : matrix.shape[1]], copy[:, matrix.shape[1] :] = matrix, 0
    return copy


def load(array: Floats, row: int, column: int) -> Vector:
    return array[row, column : column + SIMD_WIDTH].copy()


def store(array: Floats, row: int, column: int, vector: Vector) -> None:
    array[row, column : column + SIMD_WIDTH] = vector


def repeat(number: float) -> Vector:
    return np.full(SIMD_WIDTH, number, np.float32)


def larger(one: Vector, other: Vector) -> Vector:
    return np.maximum(one, other)


def add_up(vector: Vector) -> float:
    return float(vector.sum())


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_TYPE, _VECTOR = _VectorType("Vector"), ir.VectorType(ir.FloatType(), SIMD_WIDTH)
_FAST = ("reassoc", "contract")
_PLACE = types.Array, types.Integer, types.Integer
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _stands_for(function: Any, result: Any, *arguments: Any) -> Callable[[Any], Any]:
    """Have kernels use the decorated instructions where they call `function` on such types."""

    def check(*found: Any) -> Any:
        return result if all(map(isinstance, found, arguments)) else None

    by_count = {1: lambda a: check(a), 2: lambda a, b: check(a, b)}
    by_count |= {3: lambda a, b, c: check(a, b, c), 4: lambda a, b, c, d: check(a, b, c, d)}
    type_callable(function)(lambda _context: by_count[len(arguments)])
    return lower_builtin(function, *arguments)  # type: ignore[no-any-return]


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, args[0])
    place = [context.cast(builder, args[i], signature.args[i], types.intp) for i in (1, 2)]
    checked = context.enable_boundscheck
    start = cgutils.get_item_pointer(context, builder, kind, array, place, boundscheck=checked)
    return builder.bitcast(start, _VECTOR.as_pointer())


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), SIMD_WIDTH)(order))


@_stands_for(load, _TYPE, *_PLACE)
def _load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(_address(context, builder, signature, args), align=4)


@_stands_for(store, types.none, *_PLACE, _VectorType)
def _store(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    builder.store(args[3], _address(context, builder, signature, args), align=4)
    return context.get_dummy_value()


@_stands_for(repeat, _TYPE, types.Number)
def _repeat(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    number = context.cast(builder, args[0], signature.args[0], types.float32)
    vector = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
    return _shuffle(builder, vector, [0] * SIMD_WIDTH)


@_stands_for(larger, _TYPE, _VectorType, _VectorType)
def _larger(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", *args), *args)


@_stands_for(add_up, types.float32, _VectorType)
def _add_up(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    vector = args[0]
    for half in (SIMD_WIDTH >> times for times in range(1, SIMD_WIDTH.bit_length())):
        vector = builder.fadd(
            vector, _shuffle(builder, vector, [i ^ half for i in range(SIMD_WIDTH)])
        )
    return builder.extract_element(vector, ir.IntType(32)(0))


@_stands_for(operator.add, _TYPE, _VectorType, _VectorType)
def _add(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    return builder.fadd(*args, flags=_FAST)


@_stands_for(operator.mul, _TYPE, _VectorType, _VectorType)
def _multiply(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    return builder.fmul(*args, flags=_FAST)
