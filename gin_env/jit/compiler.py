"""Numba's compiler, spared the work that kernels do not need."""

import contextlib
import itertools
import secrets
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any

from numba import types
from numba.core import compiler, typed_passes, untyped_passes
from numba.core.bytecode import FunctionIdentity
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.runtime import rtsys

from gin_env.jit.cache import KernelCache
from gin_env.jit.linking import Library

_OPTIONS = {
    "nopython": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp"},  # Lets sums use SIMD; NaN stays NaN.
    "no_cfunc_wrapper": True,
    "_nrt": False,  # The caller owns all memory, so counting references only costs time.
}


class _Pipeline(compiler.Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        idle = {typed_passes.NopythonRewrites}  # For arithmetic on whole arrays, which allocates.
        if not any(isinstance(each, CodeType) for each in self.state.func_id.code.co_consts):
            idle.add(untyped_passes.InlineClosureLikes)
        pipeline.passes = [each for each in pipeline.passes if each[0] not in idle]
        return [pipeline]


class _Cached(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        super().__init__(function, {}, _OPTIONS | options, _Pipeline)
        self._cache = KernelCache(self)

    def compile(self, signature: Any) -> Any:
        with global_compiler_lock, _sparingly():
            return super().compile(signature)


class _Callee(_Cached):
    """A kernel as other kernels call it."""

    def get_call_template(self, args: Any, keywords: Any) -> Any:
        """Not compiled again for each constant that is passed to it."""
        return super().get_call_template(tuple(map(types.unliteral, args)), keywords)


class Kernel(_Cached):
    """A kernel as Python calls it."""

    def __init__(self, function: Callable[..., Any], *, inline: bool) -> None:
        super().__init__(function, nogil=True)
        self.callee = _Callee(function, forceinline=inline, no_cpython_wrapper=True)

    @property
    def _numba_type_(self) -> Any:
        return self.callee._numba_type_

    def __reduce__(self) -> str:
        """Pickled by name, as a function is."""
        return str(self.py_func.__qualname__)


@contextlib.contextmanager
def _sparingly() -> Iterator[None]:
    """All is put back afterwards, so that a user's own Numba code compiles as it always does."""
    context = cpu_target.target_context
    codegen = context.codegen()
    usual = codegen._library_class, types.Function.get_call_type
    if codegen._library_class is not Library:
        rtsys.initialize(context)  # Numba's runtime does need machine code.
        # Linking takes one name for one function, and cached code was named in other processes.
        FunctionIdentity._unique_ids = itertools.count(secrets.randbits(48))
        codegen._library_class, types.Function.get_call_type = Library, _remembering(usual[1])
    try:
        yield
    finally:
        codegen._library_class, types.Function.get_call_type = usual


def _remembering(resolve: Callable[..., Any]) -> Callable[..., Any]:
    """Numba tries every meaning of an operator at each use, and again at each round of typing."""
    known: dict[Any, Any] = {}

    def get_call_type(function: Any, context: Any, args: Any, keywords: Any) -> Any:
        key = function, tuple(args), tuple(dict(keywords).items())
        if key not in known:
            known[key] = resolve(function, context, args, keywords)
        return known[key]

    return get_call_type
