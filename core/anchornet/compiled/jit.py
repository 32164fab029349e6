"""Decorators that compile kernels with a disk cache and without the GIL."""

import logging
from collections.abc import Callable
from typing import Any, cast

from numba.core import event

from anchornet.compiled.cache import enable_disk_cache
from anchornet.compiled.dispatcher import KernelCompiler, KernelDispatcher

OPTIONS = {"error_model": "numpy"}
_VECTOR_FLAGS = {"reassoc", "contract", "nsz"}


def compile_kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile `function` on its first call."""
    return _compile(function, fastmath=False)


def compile_vector_kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a kernel whose sums may be reordered to vectorise. NaN and infinity still work."""
    return _compile(function, fastmath=_VECTOR_FLAGS)


def compile_without_refcounts[F: Callable[..., Any]](function: F) -> F:
    """Compile a helper that neither allocates nor returns arrays, nor calls one that does.

    Reference counting would dominate a tight loop over a tuple of arrays.
    """
    return _compile(function, fastmath=False, _nrt=False)


def compile_vector_helper[F: Callable[..., Any]](function: F) -> F:
    """Combine `compile_vector_kernel` and `compile_without_refcounts`."""
    return _compile(function, fastmath=_VECTOR_FLAGS, _nrt=False)


def compile_inline[F: Callable[..., Any]](function: F) -> F:
    """Compile a small helper as `compile_without_refcounts` does, and inline it in its callers."""
    return _compile(function, fastmath=False, _nrt=False, forceinline=True)


def compile_callback(function: Callable[..., Any], signature: Any) -> tuple[int, Any]:
    """Compile `function` now. Return its address, and the object that owns its machine code.

    The entry point has Numba's calling convention, which can report an exception.
    """
    dispatcher: Any = _compile(function, fastmath=False, no_cpython_wrapper=True)
    dispatcher.compile(signature)
    compiled = dispatcher.overloads[signature.args]
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name), compiled


def _compile[F: Callable[..., Any]](function: F, **options: Any) -> F:
    fixed_options = {"nopython": True, "nogil": True, "no_cfunc_wrapper": True}
    dispatcher = KernelDispatcher(
        function, targetoptions=fixed_options | OPTIONS | options, pipeline_class=KernelCompiler
    )
    enable_disk_cache(dispatcher, function, OPTIONS | options)
    return cast(F, dispatcher)


class _CompilationLogger(event.Listener):  # type: ignore[misc]
    """Logs the first compilation. Loading from the cache raises no event."""

    has_logged = False

    def on_start(self, compile_event: Any) -> None:
        if not self.has_logged and compile_event.data["dispatcher"].__module__.startswith(
            "anchornet"
        ):
            self.has_logged = True
            logging.getLogger("anchornet").info("Compiling. Later runs will skip this step.")

    def on_end(self, compile_event: Any) -> None:
        pass


event.register("numba:compile", _CompilationLogger())
