"""The on-disk cache of compiled kernels. No other module touches Numba's cache."""

import contextlib
import functools
import logging
from collections.abc import Callable
from typing import Any

from numba import types
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

from anchornet.compiled.dependencies import fingerprint_dependencies, record_source

# External kernels may call symbols that only an extension of Numba registers.
_BUILT_IN_PACKAGES = ("anchornet.", "anchornet_plugins.")


def enable_disk_cache(compiled: Any, function: Callable[..., Any], options: dict[str, Any]) -> None:
    """Do what `cache=True` does, for a dispatcher that is not yet compiled."""
    record_source(function)
    try:
        compiled._cache = _KernelCache(function, options)
    except RuntimeError:
        _log_missing_cache()


@functools.cache
def _log_missing_cache() -> None:
    logging.getLogger("anchornet").info(
        "Compiled code cannot be cached, so each run compiles it again. "
        "Set NUMBA_CACHE_DIR to a writable directory."
    )


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """A cache that also expires when a callee or a global constant changes."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function)
        self._options = options

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Fingerprint only now, when the module has defined all its globals.
        stamp = fingerprint_dependencies(self._py_func), self._options
        self._cache_file = _CacheFile(self._cache_path, self._impl.filename_base, stamp)
        if self._py_func.__module__.startswith(_BUILT_IN_PACKAGES):
            # `refresh` imports everything that Numba can compile: a third of a small run.
            # Machine code needs only the runtime, and on a miss the compiler loads the rest.
            rtsys.initialize(target_context)
        else:
            target_context.refresh()
        return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        # On a full disk, the next run recompiles; this run must not fail.
        with contextlib.suppress(OSError):
            self._save_overload(sig, data)

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return super()._index_key(sig, codegen), _list_field_names(getattr(sig, "args", sig))


class _CacheFile(IndexDataCacheFile):  # type: ignore[misc]
    """Treats an entry that is unreadable or mismatched as a miss.

    Unpickling fails once a class is renamed or a plugin file is moved. The index can also point
    to an older entry, because Numba writes it first and reuses file names.
    """

    def save(self, key: Any, data: Any) -> None:
        super().save(key, (self._source_stamp, key, data))

    def load(self, key: Any) -> Any:
        with contextlib.suppress(Exception):
            stamp, stored_key, data = super().load(key)
            if (stamp, stored_key) == (self._source_stamp, key):
                return data
        return None

    def _load_index(self) -> Any:
        try:
            return super()._load_index()
        except Exception:
            return {}


def _list_field_names(numba_types: Any) -> tuple[Any, ...]:
    """Numba compares named tuples by class and field types, so it misses reordered fields."""
    names: list[Any] = []
    for numba_type in numba_types:
        if isinstance(numba_type, types.CPointer):
            names += _list_field_names([numba_type.dtype])
        elif isinstance(numba_type, types.BaseTuple):
            names += getattr(numba_type, "fields", ()), *_list_field_names(numba_type.types)
    return tuple(names)
