"""Operations on bits and memory that a processor does far faster than Numba's loops.

Each is defined by a plain Python function. In a kernel, a few LLVM instructions stand in for it.
"""

from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, overload
from numpy.typing import NDArray


def count(cards: int) -> int:
    """How many cards there are."""
    return int(cards).bit_count()


def first(cards: int) -> int:
    """The card with the lowest id. There must be one."""
    return int(cards & -cards).bit_length() - 1


def last(cards: int) -> int:
    """The card with the highest id, or -1 if there is none."""
    return int(cards).bit_length() - 1


def unpack_bits(cards: int, out: NDArray[Any], start: int) -> None:
    """Write a 1 or a 0 for each of the 52 cards, from `out[start]` on."""
    for card in range(52):
        out[start + card] = cards >> card & 1


def field_at(record: Any, place: int) -> int:
    """Field number `place` of a record whose fields are all int16, without naming it."""
    return int(record[place])


def copy_items(target: NDArray[Any], source: NDArray[Any], count: int) -> None:
    """Copy the first `count` items. The two arrays must not overlap."""
    for place in range(count):
        target[place] = source[place]


@intrinsic  # type: ignore[untyped-decorator]
def _ones(_context: Any, _cards: Any) -> Any:
    return types.int64(types.int64), lambda _c, builder, _s, args: builder.ctpop(args[0])


@intrinsic  # type: ignore[untyped-decorator]
def _leading_zeros(_context: Any, _cards: Any) -> Any:
    zero_is_defined = ir.IntType(1)(0)
    return types.int64(types.int64), lambda _c, b, _s, args: b.ctlz(args[0], zero_is_defined)


@intrinsic  # type: ignore[untyped-decorator]
def _unpack_16(_context: Any, _bits: Any, out: Any, _start: Any) -> Any:
    """The low 16 bits as 16 numbers, in one vector store."""

    def build(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        bits, array, start = args
        low_bits = builder.trunc(bits, ir.IntType(16))
        flags = builder.bitcast(low_bits, ir.VectorType(ir.IntType(1), 16))
        numbers = builder.zext(flags, ir.VectorType(ir.IntType(out.dtype.bitwidth), 16))
        place = builder.gep(context.make_array(out)(context, builder, array).data, [start])
        builder.store(numbers, builder.bitcast(place, numbers.type.as_pointer()), align=1)

    return types.none(types.int64, out, types.int64), build


def _unpack_in_vectors(cards: int, out: NDArray[Any], start: int) -> None:
    for card in (0, 16, 32, 36):
        _unpack_16(cards >> card, out, start + card)


def _fastest_unpacking(cards: Any, out: Any, start: Any) -> Any:
    packed = out.layout == "C" and isinstance(out.dtype, types.Integer)
    return _unpack_in_vectors if packed and not config.BOUNDSCHECK else unpack_bits


@intrinsic  # type: ignore[untyped-decorator]
def _load(_context: Any, record: Any, _place: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        fields = builder.bitcast(args[0], context.get_value_type(types.int16).as_pointer())
        return builder.load(builder.gep(fields, [args[1]]))

    return types.int16(record, types.int64), build


@intrinsic  # type: ignore[untyped-decorator]
def _copy_bytes(_context: Any, target: Any, source: Any, _count: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        to = context.make_array(target)(context, builder, args[0]).data
        start = context.make_array(source)(context, builder, args[1]).data
        cgutils.raw_memcpy(builder, to, start, args[2], target.dtype.bitwidth // 8)

    return types.none(target, source, types.int64), build


def _copy_at_once(target: NDArray[Any], source: NDArray[Any], count: int) -> None:
    _copy_bytes(target, source, count)


def _fastest_copying(target: Any, source: Any, count: Any) -> Any:
    alike = target.layout == source.layout == "C" and target.dtype == source.dtype
    return _copy_at_once if alike and not config.BOUNDSCHECK else copy_items


overload(count)(lambda cards: lambda cards: _ones(cards))
overload(first)(lambda cards: lambda cards: _ones(~cards & (cards - 1)))
overload(last)(lambda cards: lambda cards: 63 - _leading_zeros(cards))
overload(unpack_bits, strict=False)(_fastest_unpacking)
overload(copy_items, strict=False)(_fastest_copying)
overload(field_at)(lambda record, place: lambda record, place: _load(record, place))
