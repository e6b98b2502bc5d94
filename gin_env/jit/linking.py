"""Machine code only for the kernels that Python calls.

Numba optimises each function together with all that it calls, and makes machine code of the lot.
So a kernel deep down is worked over once for every kernel above it. Here it stays in LLVM's own
language until a kernel that Python calls takes it in.
"""

from types import SimpleNamespace
from typing import Any

from llvmlite import binding
from numba import config
from numba.core.codegen import JITCodeLibrary

_FROM_PYTHON = "_ZN7cpython"  # How Numba's name for a wrapper starts.


class Library(JITCodeLibrary):  # type: ignore[misc]
    """A function's code, with that of all it calls."""

    runs = False  # Whether it has a wrapper for Python, and so needs machine code.

    def _optimize_functions(self, module: Any) -> None:
        """Numba would also set up its passes for a wrapper, and for each mere declaration."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if function.name.startswith(_FROM_PYTHON):
                self.runs = True
            elif not function.is_declaration:
                passes = self._passes()
                passes.getFunctionPassManager().run(function, passes)

    def finalize(self) -> None:
        module = self._final_module
        for library in dict.fromkeys(self._linking_libraries):
            module.link_in(library._get_module_for_linking(), preserve=True)
        if not self.runs:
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
        """Numba writes into each function's machine code, where there may be none."""
        return self._codegen if self.runs else SimpleNamespace(set_env=lambda *_: None)

    def serialize_using_object_code(self) -> Any:
        if self.runs:
            return super().serialize_using_object_code()
        return self.serialize_using_bitcode()

    @classmethod
    def _unserialize(cls, codegen: Any, state: Any) -> Any:
        name, kind, data = state
        if kind == "object":
            library = super()._unserialize(codegen, state)
            library.runs = True
        else:
            library = cls(codegen, name)
            library._final_module, library._finalized = binding.parse_bitcode(data), True
        return library
