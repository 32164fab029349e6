"""A dispatcher that compiles a kernel cheaply when another kernel calls it.

Numba would give each callee a Python wrapper and machine code of its own. It would also compile a
callee once more for each integer literal that it is passed.
"""

import functools
from typing import Any

from numba.core import compiler, types, typing
from numba.core.registry import CPUDispatcher
from numba.core.targetconfig import ConfigStack

from anchornet.compiled.libraries import KernelLibrary, SubroutineLibrary


class KernelDispatcher(CPUDispatcher):  # type: ignore[misc]
    """Keeps the versions that kernels call apart from those that Python calls."""

    @functools.cached_property
    def _subroutines(self) -> dict[tuple[Any, ...], Any]:
        return {}

    def get_call_template(self, args: Any, kws: Any) -> tuple[Any, Any, Any, dict[str, Any]]:
        python_signature, args = self._compiler.fold_argument_types(args, kws)
        args = tuple(map(types.unliteral, args))
        if args not in self._subroutines:
            self._subroutines[args] = self._compile_subroutine(args)
        name, signature = self.py_func.__name__, self._subroutines[args].signature
        return typing.make_concrete_template(name, name, [signature]), python_signature, args, {}

    def get_overload(self, sig: Any) -> Any:
        return self._subroutines[tuple(sig)].fndesc

    def _compile_subroutine(self, args: tuple[Any, ...]) -> Any:
        flags = compiler.Flags()
        self.targetdescr.options.parse_as_flags(flags, self.targetoptions)
        flags.no_compile = flags.no_cpython_wrapper = True
        pipeline = KernelCompiler(self.typingctx, self.targetctx, None, args, None, flags, {})
        result = pipeline.compile_extra(self.py_func)
        self.targetctx.insert_user_function(result.fndesc, result.fndesc, [result.library])
        return result


class KernelCompiler(compiler.Compiler):  # type: ignore[misc]
    """Numba's pipeline, with our libraries."""

    def compile_extra(self, func: Any) -> Any:
        library_class = SubroutineLibrary if self.state.flags.no_compile else KernelLibrary
        self.state.library = library_class(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(func)

    def define_pipelines(self) -> Any:
        # Numba compiles functions such as `np.empty` again for each value of the caller's flags.
        caller_flags = ConfigStack().top()
        caller_flags.no_compile = caller_flags.no_cpython_wrapper = caller_flags.fastmath = False
        return super().define_pipelines()
