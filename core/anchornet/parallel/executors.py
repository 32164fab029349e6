"""Running independent tasks."""

import threading
import time
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent import futures
from typing import Protocol

import attrs

from anchornet.arrays import Record

# Completed records are yielded at this interval, for progress and checkpoints.
REPORT_SECONDS = 0.1

type Work = Callable[[int, Executor], Record]
"""Runs one task, given its index and the executor for any nested tasks."""
type Batch = dict[int, Record]


class Executor(Protocol):
    """Runs tasks."""

    def map(self, work: Work, indices: Sequence[int]) -> Generator[Batch]:
        """Yield the records of `indices` in any order. Closing the generator cancels the rest."""


@attrs.frozen
class SerialExecutor:
    """Runs tasks in the calling thread."""

    cancel_event: threading.Event = attrs.Factory(threading.Event)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return SerialExecutor, ()

    def map(self, work: Work, indices: Iterable[int]) -> Generator[Batch]:
        batch, deadline = {}, time.monotonic() + REPORT_SECONDS
        for index in indices:
            if self.cancel_event.is_set():
                raise futures.CancelledError
            batch[index] = work(index, self)
            if time.monotonic() > deadline:
                yield batch
                batch, deadline = {}, time.monotonic() + REPORT_SECONDS
        yield batch
