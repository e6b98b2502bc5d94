"""Two ways into memory that Numba lacks. The plain Python is the definition of each."""

from typing import Any

from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, overload
from numpy.typing import NDArray


def field_at(record: Any, place: int) -> int:
    """Field number `place` of a record whose fields are all int16, without naming it."""
    return int(record[place])


def copy_items(target: NDArray[Any], source: NDArray[Any], count: int) -> None:
    """Copy the first `count` items. A short loop is not vectorised, lest the two overlap."""
    for place in range(count):
        target[place] = source[place]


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


overload(copy_items, strict=False)(_fastest_copying)
overload(field_at)(lambda record, place: lambda record, place: _load(record, place))
