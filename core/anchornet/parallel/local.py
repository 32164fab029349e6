"""Running tasks on this machine's cores."""

import collections
import contextlib
import math
import os
import time
from collections.abc import Generator, Iterable, Sequence
from concurrent import futures

import attrs

from anchornet.errors import AnchornetError
from anchornet.parallel.executors import REPORT_SECONDS, Batch, SerialExecutor, Work
from anchornet.parallel.forks import SharedQueue, can_fork, fork_worker

# Much of a shorter task is Python, for which threads would queue at the GIL.
MAX_QUICK_SECONDS = 0.05
# About what it costs to start one more process.
FORK_SECONDS = 0.015


@attrs.frozen
class LocalExecutor:
    """Runs tasks in threads, since kernels release the GIL, and quick tasks in processes."""

    job_count: int

    def map(self, work: Work, indices: Sequence[int]) -> Generator[Batch]:
        if self.job_count == 1 or len(indices) <= 1:
            yield from SerialExecutor().map(work, indices)
            return
        run = _Run(work, set(indices))
        try:
            yield from run.run_in_threads(self.job_count, stop_below=MAX_QUICK_SECONDS)
            remaining_seconds = run.min_seconds * len(run.pending)
            # This count minimises the time to fork plus the time to run.
            process_count = min(self.job_count, int(math.sqrt(remaining_seconds / FORK_SECONDS)))
            if process_count > 1 and can_fork(work):
                yield from run.run_in_processes(process_count)
            # This also repeats the tasks of a process that failed, and so raises its error.
            yield from run.run_in_threads(self.job_count)
        finally:
            run.serial_executor.cancel_event.set()


@attrs.define
class _Run:
    """One call of `map`."""

    work: Work
    pending: set[int]
    min_seconds: float = math.inf
    serial_executor: SerialExecutor = attrs.Factory(SerialExecutor)

    def run_in_threads(self, thread_count: int, stop_below: float = 0) -> Generator[Batch]:
        """Run pending tasks. A thread stops after one that took less than `stop_below` seconds."""
        queue = iter(sorted(self.pending))
        count = min(thread_count, len(self.pending))
        return self._collect([self._run_tasks(queue, stop_below) for _ in range(count)])

    def run_in_processes(self, process_count: int) -> Generator[Batch]:
        """Run pending tasks in this process and in forks of it."""
        queue = SharedQueue(sorted(self.pending))
        workers = [self._run_tasks(queue)]
        with contextlib.suppress(OSError):
            while len(workers) < process_count:
                workers.append(fork_worker(self.work, queue))
        return self._collect(workers)

    def _run_tasks(self, indices: Iterable[int], stop_below: float = 0) -> Generator[Batch]:
        for index in indices:
            start_time = time.perf_counter()
            yield {index: self.work(index, self.serial_executor)}
            seconds = time.perf_counter() - start_time
            self.min_seconds = min(self.min_seconds, seconds)
            if seconds < stop_below:
                return

    def _collect(self, workers: list[Generator[Batch]]) -> Generator[Batch]:
        """Iterate over each of `workers` in a thread, and yield their new records."""
        finished: collections.deque[Batch] = collections.deque()

        def run_worker(worker: Generator[Batch]) -> None:
            with contextlib.closing(worker):
                for batch in worker:
                    finished.append(batch)
                    if self.serial_executor.cancel_event.is_set():
                        return

        pool = futures.ThreadPoolExecutor(len(workers) or 1)
        try:
            running = {pool.submit(run_worker, worker) for worker in workers}
            while running:
                done, running = futures.wait(running, REPORT_SECONDS, futures.FIRST_EXCEPTION)
                records: Batch = {}
                while finished:
                    records |= finished.popleft()
                new_indices = self.pending.intersection(records)
                self.pending -= new_indices
                yield {index: records[index] for index in new_indices}
                for future in done:
                    future.result()
        finally:
            # A kernel cannot be interrupted, so Ctrl-C does not wait for running tasks.
            pool.shutdown(wait=False)


def resolve_job_count(jobs: int | None) -> int:
    """Validate `jobs`. None means the number of cores available to this process."""
    if jobs is None:
        return os.process_cpu_count() or 1
    if jobs < 1:
        raise AnchornetError(f"jobs must be at least 1, got {jobs}; omit it to use all cores")
    return jobs
