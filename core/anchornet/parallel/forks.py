"""Workers that are forks of this process, and so start with its data and its compiled kernels.

A run never depends on one: if it fails, dies or stalls, its tasks are still pending.
"""

import contextlib
import gc
import io
import mmap
import os
import pickle
import signal
import sys
import threading
import warnings
from collections.abc import Generator, Iterable, Iterator, Sequence
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any

from anchornet.parallel.executors import Batch, SerialExecutor, Work

# A fork inherits any lock that another thread holds, and would wait for it indefinitely.
TIMEOUT_SECONDS = 5
_CODE_PACKAGES = {"anchornet", "anchornet_plugins", "builtins", "copyreg", "functools"}
_DATA_PACKAGES = {"numpy", "pandas", "pathlib"}


class SharedQueue:
    """Indices that processes take in turn. There is no lock, so two may rarely take the same."""

    def __init__(self, indices: Sequence[int]) -> None:
        self._indices = indices
        self._is_taken = mmap.mmap(-1, len(indices))

    def __iter__(self) -> Iterator[int]:
        position = 0
        while (position := self._is_taken.find(b"\0", position)) >= 0:
            self._is_taken[position] = True
            yield self._indices[position]


def can_fork(work: Work) -> bool:
    """Return whether `work` holds only data and built-in code, on a system where forks are safe.

    An external plugin or an open file may have state that two processes cannot share.
    """
    if sys.platform != "linux":
        return False
    try:
        _ContentChecker(io.BytesIO()).dump(work)
    except pickle.PicklingError, AttributeError, TypeError:
        return False
    return True


class _ContentChecker(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        definition = value if hasattr(value, "__qualname__") else type(value)
        package = str(getattr(definition, "__module__", "")).partition(".")[0]
        if package in _DATA_PACKAGES:
            return tuple, ()
        # A class of ours defines `__reduce__` to leave out a file handle.
        has_handle = package.startswith("anchornet") and "__reduce__" in vars(definition)
        if has_handle or package not in _CODE_PACKAGES:
            raise pickle.PicklingError
        return NotImplemented


def fork_worker(work: Work, indices: Iterable[int]) -> Generator[Batch]:
    """Start a process that runs the tasks of `indices`, and return its batches as they arrive."""
    receiver, sender = Pipe(duplex=False)
    # The warning is about inherited locks, which the timeout allows for.
    with sender, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        if (process_id := os.fork()) == 0:
            try:
                _send_batches(work, indices, sender)
            finally:
                os._exit(0)
    return _receive_batches(receiver, process_id)


def _send_batches(work: Work, indices: Iterable[int], sender: Connection) -> None:
    # The parent's signal handlers, finalisers and file locks are its own.
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    gc.freeze()
    last_descriptor = max(int(path.name) for path in Path("/proc/self/fd").iterdir())
    os.closerange(3, sender.fileno())
    os.closerange(sender.fileno() + 1, last_descriptor + 1)
    for batch in SerialExecutor().map(work, indices):
        sender.send(batch)
    sender.close()


def _receive_batches(receiver: Connection, process_id: int) -> Generator[Batch]:
    try:
        with receiver, contextlib.suppress(EOFError, OSError):
            while receiver.poll(TIMEOUT_SECONDS):
                yield receiver.recv()
    finally:
        # Freeing a process's memory takes as long as many tasks.
        threading.Thread(target=_stop_process, args=[process_id]).start()


def _stop_process(process_id: int) -> None:
    with contextlib.suppress(ProcessLookupError, ChildProcessError):
        os.kill(process_id, signal.SIGKILL)
        os.waitpid(process_id, 0)
