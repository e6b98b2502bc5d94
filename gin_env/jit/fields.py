"""Reading a record's fields by place, so that a kernel need not name each."""

from typing import Any

from numba import types
from numba.extending import intrinsic, overload


def field_at(record: Any, place: int) -> int:
    """Field number `place` of a record whose fields are all int64."""
    return int(record[place])


@intrinsic  # type: ignore[untyped-decorator]
def _load(_context: Any, record: Any, _place: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        fields = builder.bitcast(args[0], context.get_value_type(types.int64).as_pointer())
        return builder.load(builder.gep(fields, [args[1]]))

    return types.int64(record, types.int64), build


overload(field_at)(lambda record, place: lambda record, place: _load(record, place))
