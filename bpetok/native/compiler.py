"""Compile a kernel with Numba, to machine code that runs without Numba."""

from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.core import typed_passes, untyped_passes
from numba.core.compiler import CompilerBase
from numba.core.compiler_machinery import PassManager
from numba.extending import register_jitable, typeof_impl

from bpetok.native import lanes_lowering, lowering  # noqa: F401 (they register the primitives)
from bpetok.native.kernel import INLINE_FUNCTIONS, Kernel
from bpetok.native.numba_types import type_of


class _Pipeline(CompilerBase):  # type: ignore[misc]
    """Numba's usual passes, less those for closures, literals and arrays, which kernels lack."""

    def define_pipelines(self) -> list[Any]:
        manager = PassManager("kernel")
        for stage in (
            untyped_passes.TranslateByteCode,
            untyped_passes.FixupArgs,
            untyped_passes.IRProcessing,
            untyped_passes.ReconstructSSA,
            typed_passes.NopythonTypeInference,
            typed_passes.PreLowerStripPhis,
            typed_passes.IRLegalization,
            typed_passes.NativeLowering,
            typed_passes.NoPythonBackend,
        ):
            manager.add_pass(stage)
        manager.finalize()
        return [manager]


# With these, a function cannot raise, so nothing of Numba's run time is left in the code.
OPTIONS = {"error_model": "numpy", "forceinline": True, "_nrt": False, "pipeline_class": _Pipeline}
_registered: set[Callable[..., Any]] = set()


def _signature(annotations: list[Any]) -> Any:
    return numba.int64(*map(type_of, annotations))


def _callee_type(callee: Kernel[...], _: Any) -> Any:
    return numba.types.ExternalFunction(callee.symbol, _signature(callee.annotations))


typeof_impl.register(Kernel)(_callee_type)


def compile_function(
    function: Callable[..., int], symbol: str, annotations: list[Any], machine: Any
) -> tuple[bytes, list[str]]:
    """An object file that defines `symbol`, and the kernels and Python functions that it calls.

    Those kernels must be loaded already.
    """
    for helper in set(INLINE_FUNCTIONS) - _registered:
        _registered.add(register_jitable(no_cfunc_wrapper=True, **OPTIONS)(helper))
    compiled = numba.cfunc(_signature(annotations), **OPTIONS)(function)
    # Numba keeps the body out of its C wrapper, which would double the cost of each call.
    module = llvm.parse_assembly(compiled.inspect_llvm().replace("{ noinline }", "{ nounwind }"))
    for definition in (*module.functions, *module.global_variables):
        if definition.name == compiled.native_name:
            definition.name = symbol
        elif not definition.is_declaration:
            definition.linkage = "internal"
    passes = llvm.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.add_sroa_pass()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(0)))
    needed = [callee.name for callee in module.functions if callee.is_declaration]
    if unexpected := [name for name in needed if name.startswith(("numba", "NRT"))]:
        raise TypeError(f"{symbol} can raise or allocate, which a kernel may not: {unexpected}")
    callees = [name for name in needed if name.startswith(("bpetok.", "Py"))]
    return machine.emit_object(module), callees
