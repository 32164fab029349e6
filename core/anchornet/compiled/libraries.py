"""How a kernel's LLVM code is linked and optimised.

Numba would optimise each callee and generate its machine code, and then repeat that in every
caller up the chain. Here only the kernel that Python calls is optimised, with all its callees.
"""

from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary


class SubroutineLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Code that is only ever linked into other libraries."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """Return the code with that of its callees, for a caller that Numba itself compiles."""
        module = self._final_module.clone()
        for function in _list_definitions(module):
            function.linkage = "linkonce_odr"
        for callee in dict.fromkeys(self._linking_libraries):
            module.link_in(callee._get_module_for_linking(), preserve=True)
        return module


class KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    """A kernel with its callees and the wrapper that Python calls."""

    def add_linking_library(self, library: Any) -> None:
        if library not in self._linking_libraries:
            super().add_linking_library(library)
            if isinstance(library, SubroutineLibrary):
                for callee in library._linking_libraries:
                    self.add_linking_library(callee)

    def finalize(self) -> None:
        module, libraries = self._final_module, self._linking_libraries
        subroutines = [item for item in libraries if isinstance(item, SubroutineLibrary)]
        for subroutine in subroutines:
            module.link_in(subroutine._final_module, preserve=True)
        for subroutine in subroutines:
            libraries.remove(subroutine)
            for function in _list_definitions(subroutine._final_module):
                # LLVM can then drop the unused fields of the tuples that it is passed.
                module.get_function(function.name).linkage = "internal"
        super().finalize()

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        if module.name == "wrapper":
            # It is long, and its time goes to calls of the Python API.
            for function in _list_definitions(module):
                function.add_function_attribute("noinline")
                function.add_function_attribute("optnone")

    def _optimize_final_module(self) -> None:
        options = binding.create_pipeline_tuning_options(speed_level=2)
        options.loop_vectorization = True
        # Unrolling adds a sixth to the compilation, and our loops run no faster.
        options.loop_unrolling = False
        builder = binding.create_pass_builder(self._codegen._tm, options)
        # Reference counts are pruned first, because they would prevent vectorisation.
        pruning = binding.create_new_module_pass_manager()
        pruning.add_sroa_pass()
        pruning.add_instruction_combine_pass()
        pruning.add_simplify_cfg_pass()
        pruning.add_refprune_pass()
        pruning.run(self._final_module, builder)
        builder = binding.create_pass_builder(self._codegen._tm, options)
        optimisation = builder.getModulePassManager()
        optimisation.add_refprune_pass()
        optimisation.run(self._final_module, builder)


def _list_definitions(module: Any) -> list[Any]:
    return [function for function in module.functions if not function.is_declaration]
