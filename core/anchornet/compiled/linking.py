"""The interface by which a compiled search calls any score without recompilation.

A score is a function `(state, child, parents, candidates, out) -> float`, where `state[0]` is a
named tuple of its own design. A search sees only two addresses: the function's and the tuple's.
"""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from anchornet.arrays import BoolArray, FloatArray, IntArray
from anchornet.compiled.jit import compile_callback, compile_inline

_FAMILY_ARGUMENT_TYPES = (types.int64, types.int64[::1], types.int64[::1], types.float64[::1])
# Each address, with the object that owns its machine code.
_compiled_scores: dict[Any, tuple[int, Any]] = {}
_compile_lock = threading.Lock()


class Problem(NamedTuple):
    """A score bound to data and rules, as a kernel takes it. Matrices are `[child, parent]`."""

    function: int
    state: int
    allowed: BoolArray
    required: BoolArray
    edge_terms: FloatArray
    """What each edge adds to the score. Empty if none adds anything."""
    max_parents: int


@compile_inline
def rate(
    problem: Problem, child: int, parents: IntArray, candidates: IntArray, out: FloatArray
) -> float:
    """Return the family's score. Set `out[c]` to its score with candidate c added or removed.

    The entry of a parent that is not a candidate may be overwritten.
    """
    score: float = _call_score(problem.function, problem.state, child, parents, candidates, out)
    if len(problem.edge_terms):
        total = 0.0
        for parent in parents:
            total += problem.edge_terms[child, parent]
        for candidate in candidates:
            out[candidate] += total + problem.edge_terms[child, candidate]
        for parent in parents:
            out[parent] -= 2 * problem.edge_terms[child, parent]
        score += total
    return score


def link_score(function: Callable[..., float], state: tuple[Any, ...]) -> tuple[int, IntArray]:
    """Return the address of `function`, and `state` in the memory layout that Numba expects.

    The layout borrows the state's arrays, so the caller must keep them alive.
    """
    words: list[int] = []
    key = (function, _append_words(state, words))
    if key not in _compiled_scores:
        with _compile_lock:
            if key not in _compiled_scores:
                signature = types.float64(
                    types.CPointer(numba.typeof(state)), *_FAMILY_ARGUMENT_TYPES
                )
                _compiled_scores[key] = compile_callback(function, signature)
    return _compiled_scores[key][0], np.array(words, np.int64)


def _append_words(value: Any, words: list[int]) -> Any:
    """Append the value's machine words, and return a key that identifies its Numba type."""
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous:
            raise TypeError("the arrays in a score's state must be C-contiguous")
        # The meminfo and parent pointers are null, so kernels count no references.
        words += (0, 0, value.size, value.itemsize, value.ctypes.data, *value.shape, *value.strides)
        return value.dtype, value.ndim
    if isinstance(value, tuple):
        return type(value), *[_append_words(field, words) for field in value]
    if isinstance(value, float):
        words.append(int(np.float64(value).view(np.int64)))
        return float
    if type(value) in (int, np.int64):
        words.append(value)
        return int
    raise TypeError(f"a score's state holds arrays, floats, ints and tuples, not {type(value)}")


@intrinsic  # type: ignore[untyped-decorator]
def _call_score(
    _: Any, function: Any, state: Any, child: Any, parents: Any, candidates: Any, out: Any
) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, *score_arguments = arguments
        convention, argument_types = context.call_conv, signature.args[1:]
        function_type = convention.get_function_type(types.float64, argument_types)
        callee = builder.inttoptr(address, function_type.as_pointer())
        status, score = convention.call_function(
            builder, callee, types.float64, argument_types, score_arguments
        )
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return score

    return types.float64(types.int64, types.int64, *_FAMILY_ARGUMENT_TYPES), generate_code


@intrinsic  # type: ignore[untyped-decorator]
def call_back(_: Any, address: Any) -> Any:
    """Call a C function that takes and returns nothing, such as a ctypes callback."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = ir.FunctionType(ir.VoidType(), []).as_pointer()
        builder.call(builder.inttoptr(arguments[0], pointer), [])
        return context.get_dummy_value()

    return types.none(types.int64), generate_code
