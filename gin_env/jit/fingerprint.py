"""A hash of all that goes into a kernel's machine code.

Numba copies the kernels that a kernel calls, and the values of the constants that it reads, into
its code. So the hash is of those objects, found where Numba finds them. How they were imported
makes no difference, and neither does an edit to the plain Python around them.
"""

import dis
import enum
import functools
import hashlib
import numbers
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted

_METHOD = 2  # Raise it with any change to `compiler` or `linking` that alters the code they make.


def fingerprint(kernel: Any, argument_types: Any, processor: object) -> str:
    """The same in every process, and in every copy of the source, that would compile alike."""
    reached, waiting = {kernel}, [kernel]
    while waiting:
        fresh = _inspect(waiting.pop())[1] - reached
        reached |= fresh
        waiting += fresh
    tools = sys.implementation.cache_tag, numba.__version__, np.__version__, processor, _METHOD
    kernels = sorted(_inspect(each)[0] for each in reached)
    return _hash([tools, numba.config.BOUNDSCHECK, _facts([kernel, argument_types]), kernels])


@functools.cache
def _inspect(kernel: Any) -> tuple[str, frozenset[Any]]:
    """The hash of one kernel without its callees, and those callees."""
    function = kernel.py_func
    used = [*_globals_read(function.__code__, function.__globals__)]
    used += [cell.cell_contents for cell in function.__closure__ or ()]
    options = kernel.targetoptions, getattr(kernel, "callee", kernel).targetoptions
    parts = [kernel, options, function.__code__, function.__defaults__, used]
    return _hash(_facts(parts)), frozenset(filter(is_jitted, used))


def _globals_read(code: CodeType, namespace: dict[str, Any]) -> Iterator[object]:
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
            yield from _globals_read(constant, namespace)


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
    """A plain function means its overload: its file, with that file's numbers and arrays."""
    values = function.__globals__.values()
    constants = [value for value in values if isinstance(value, numbers.Number | np.ndarray)]
    return _hash([Path(function.__code__.co_filename).read_bytes(), _facts(constants)])


def _hash(facts: object) -> str:
    data = facts if isinstance(facts, bytes) else repr(facts).encode()
    return hashlib.sha256(data).hexdigest()[:24]
