"""Numba's compiler, changed to make machine code only for the kernels that Python calls.

Numba gives every function a wrapper for Python, optimises it together with all that it calls, and
makes machine code of the lot. A kernel deep in the call graph is then worked over once for every
kernel above it. Here it stays as LLVM bitcode until a kernel that Python calls links it in, which
about halves the time to compile the engine. This needs private names of Numba's, so
pyproject.toml caps Numba's version.
"""

import contextlib
import itertools
import secrets
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

from llvmlite import binding
from numba import config, types
from numba.core import event
from numba.core.bytecode import FunctionIdentity
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.runtime import rtsys

from gin_env.jit.cache import KernelCache, cache_folder, cache_is_writable

_OPTIONS = {
    "nopython": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp"},  # Lets sums use SIMD; NaN stays NaN.
    "no_cfunc_wrapper": True,
    "_nrt": False,  # The caller owns all memory, so counting references only costs time.
}
_WRAPPER_PREFIX = "_ZN7cpython"  # How Numba's name for a function's Python wrapper starts.


class _Dispatcher(CPUDispatcher):  # type: ignore[misc]
    """A function that is compiled on first use, into a `Library`, and kept in our cache."""

    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        super().__init__(function, {}, _OPTIONS | options)
        self._cache = KernelCache(self)

    def compile(self, signature: Any) -> Any:
        with global_compiler_lock, _using_our_library():
            return super().compile(signature)


class _Callee(_Dispatcher):
    """A kernel as other kernels call it."""

    def get_call_template(self, args: Any, keywords: Any) -> Any:
        """By default, Numba compiles a function again for each constant that is passed to it."""
        return super().get_call_template(tuple(map(types.unliteral, args)), keywords)


class Kernel(_Dispatcher):
    """A kernel as Python calls it. Other kernels call its `callee`, which has no wrapper."""

    def __init__(self, function: Callable[..., Any], *, inline: bool) -> None:
        super().__init__(function, nogil=True)
        self.callee = _Callee(function, forceinline=inline, no_cpython_wrapper=True)

    @property
    def _numba_type_(self) -> Any:
        return self.callee._numba_type_

    def __reduce__(self) -> str:
        """A kernel is pickled by name, as a function is."""
        return str(self.py_func.__qualname__)


@contextlib.contextmanager
def _using_our_library() -> Iterator[None]:
    """Numba's own class is put back afterwards, so a user's Numba code compiles as usual."""
    context = cpu_target.target_context
    codegen = context.codegen()
    usual = codegen._library_class
    if usual is not Library:
        rtsys.initialize(context)  # Numba's runtime needs machine code, so it is built first.
        # Numba numbers functions from 1 in each process, and puts that number in their names.
        # Cached code comes from other processes, and the linker would mix up two with one name.
        FunctionIdentity._unique_ids = itertools.count(secrets.randbits(48))
        codegen._library_class = Library
    try:
        yield
    finally:
        codegen._library_class = usual


class Library(JITCodeLibrary):  # type: ignore[misc]
    """A function's code, with that of all it calls."""

    has_wrapper = False  # Only a library with a wrapper for Python gets machine code.

    def _optimize_functions(self, module: Any) -> None:
        """Optimise each function that is defined here, and note whether there is a wrapper."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if function.name.startswith(_WRAPPER_PREFIX):
                self.has_wrapper = True
            elif not function.is_declaration:
                passes = self._passes()
                passes.getFunctionPassManager().run(function, passes)

    def finalize(self) -> None:
        module = self._final_module
        for library in dict.fromkeys(self._linking_libraries):
            module.link_in(library._get_module_for_linking(), preserve=True)
        if not self.has_wrapper:
            self._finalize_dynamic_globals()
            self._finalized = True
            return
        passes = self._passes()
        passes.getModulePassManager().run(module, passes)
        self._finalize_final_module()

    def _passes(self) -> Any:
        options = binding.create_pipeline_tuning_options(speed_level=3)
        options.loop_vectorization = config.LOOP_VECTORIZE
        options.slp_vectorization = config.SLP_VECTORIZE
        return binding.create_pass_builder(self._codegen._tm, options)

    @property
    def codegen(self) -> Any:
        """Numba calls `set_env` to write into the machine code, of which there may be none."""
        return self._codegen if self.has_wrapper else SimpleNamespace(set_env=lambda *_: None)

    def serialize_using_object_code(self) -> Any:
        if self.has_wrapper:
            return super().serialize_using_object_code()
        return self.serialize_using_bitcode()

    @classmethod
    def _unserialize(cls, codegen: Any, state: Any) -> Any:
        name, kind, data = state
        if kind == "object":
            library = super()._unserialize(codegen, state)
            library.has_wrapper = True
        else:
            library = cls(codegen, name)
            library._final_module, library._finalized = binding.parse_bitcode(data), True
        return library


def at_first_compile(action: Callable[[], object]) -> None:
    """Call `action` once, the next time that a kernel is not in the cache."""
    event.register("numba:compile", _AtFirstCompile(action))


class _AtFirstCompile(event.Listener):  # type: ignore[misc]
    def __init__(self, action: Callable[[], object]) -> None:
        self._action, self._is_done = action, False

    def on_start(self, compiling: Any) -> None:
        if not self._is_done and isinstance(compiling.data["dispatcher"], _Dispatcher):
            self._is_done = True
            self._action()

    def on_end(self, _compiling: Any) -> None:
        """Numba requires this method of a listener."""


def announce_compiling(tell: Callable[[str], None]) -> None:
    """Call `tell` with a message for the user, the first time that a kernel has to be compiled."""
    at_first_compile(lambda: tell(_announcement()))


def _announcement() -> str:
    if cache_is_writable():
        later = "They are kept, so later runs will not compile them again."
    else:
        later = (
            f"They cannot be kept, because {cache_folder()} cannot be written to. Set "
            "NUMBA_CACHE_DIR to a folder that can."
        )
    return f"Compiling some parts of the engine, which can take a minute. {later}"
