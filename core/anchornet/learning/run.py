"""Starting a run: its seed, executor and checkpoint."""

import contextlib
import secrets
from collections.abc import Iterator
from pathlib import Path

import attrs
import numpy as np

from anchornet.errors import AnchornetError
from anchornet.graphs.constraints import Constraints
from anchornet.learning.context import Context
from anchornet.parallel.blas import limit_blas_threads
from anchornet.parallel.checkpoint import Checkpoint
from anchornet.parallel.executors import Executor
from anchornet.parallel.local import LocalExecutor, resolve_job_count
from anchornet.parallel.progress import Progress
from anchornet.registry import hookspecs
from anchornet.registry.plugins import call_hook

type Seed = int | np.random.Generator | None
type Resume = str | Path | Checkpoint | None

RUN_PARAMETERS = """\
seed
    An integer, or a NumPy `Generator` to draw one from. By default it is random. Results store it.
jobs
    The number of cores to use, or of workers in a local cluster. By default, all cores.
cluster
    A Dask scheduler's address, a Dask client or cluster, or "local".
resume
    The path that the result will be saved at. Completed tasks are stored beside it, and those of
    an earlier run are reused.
progress
    A `Progress` that is notified of each stage.
"""


def resolve_seed(seed: Seed) -> int | None:
    """Return `seed` as an integer that a result can store."""
    if isinstance(seed, np.random.Generator):
        return int(seed.integers(2**31))
    if seed is not None and not (isinstance(seed, int | np.integer) and 0 <= seed < 2**63):
        raise AnchornetError(f"seed must be an integer from 0 to 2^63 - 1, got {seed!r}")
    return None if seed is None else int(seed)


@attrs.frozen
class RunOptions:
    """How a workflow runs; see `RUN_PARAMETERS`. Only `seed` affects its result."""

    seed: int | None = attrs.field(default=None, converter=resolve_seed)
    jobs: int = attrs.field(default=None, converter=resolve_job_count)
    cluster: object = None
    resume: Resume = None
    progress: Progress | None = None


@contextlib.contextmanager
def start_run(
    options: RunOptions, constraints: Constraints | None = None, target: str | None = None
) -> Iterator[Context]:
    """Yield the context of a whole run."""
    seed = secrets.randbelow(2**31) if options.seed is None else options.seed
    with _open_checkpoint(options.resume) as checkpoint:
        if checkpoint:
            seed = checkpoint.resolve_seed(seed, is_random=options.seed is None)
        with _create_executor(options) as executor, limit_blas_threads(), _unwrap_interrupt():
            yield Context(
                seed=seed,
                constraints=constraints or Constraints(),
                target=target,
                progress=options.progress or Progress(),
                executor=executor,
                checkpoint=checkpoint,
            )
        if checkpoint:
            checkpoint.require_accepted()


def _open_checkpoint(resume: Resume) -> contextlib.AbstractContextManager[Checkpoint | None]:
    if isinstance(resume, str | Path):
        return call_hook(hookspecs.anchornet_open_checkpoint, output=resume)
    if resume and not isinstance(resume, Checkpoint):
        raise AnchornetError(f"resume must be the path of the result file, got {resume!r}")
    return contextlib.nullcontext(resume or None)


def _create_executor(options: RunOptions) -> contextlib.AbstractContextManager[Executor]:
    if options.cluster is None:
        return contextlib.nullcontext(LocalExecutor(options.jobs))
    return call_hook(
        hookspecs.anchornet_create_executor, cluster=options.cluster, jobs=options.jobs
    )


@contextlib.contextmanager
def _unwrap_interrupt() -> Iterator[None]:
    """Restore a KeyboardInterrupt that Numba wrapped in SystemError as a kernel returned."""
    try:
        yield
    except SystemError as error:
        cause = error.__cause__
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise
