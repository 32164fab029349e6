"""Quick tasks in forked processes."""

import functools
import os
import signal
import sys
import time
from pathlib import Path

import attrs
import numpy as np
import pandas as pd
import pytest

import anchornet as an
from anchornet.parallel import forks, local
from anchornet_plugins.formats._genotypes import HandlePool
from anchornet_plugins.imputers.neighbours import NetworkNeighbour
from anchornet_plugins.searches.greedy import Greedy
from support import simulate_chain

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
TASK_COUNT = 40


@pytest.fixture(autouse=True)
def process_ids(monkeypatch):
    """Fork for any amount of work, and collect the IDs of the forks."""
    process_ids, fork = [], os.fork

    def record_fork():
        process_ids.append(fork())
        return process_ids[-1]

    monkeypatch.setattr(local, "FORK_SECONDS", 1e-9)
    monkeypatch.setattr(local, "MAX_QUICK_SECONDS", 1e9)
    monkeypatch.setattr(os, "fork", record_fork)
    return process_ids


@pytest.fixture
def run_tasks(monkeypatch):
    """Return a function that maps tasks, each of which first calls `in_fork` if it is in one."""
    monkeypatch.setattr(local, "can_fork", lambda _: True)
    parent_id = os.getpid()

    def run(in_fork, in_parent=lambda _: None):
        def work(index, _):
            (in_parent if os.getpid() == parent_id else in_fork)(index)
            time.sleep(0.005)
            return {"square": index**2, "process": os.getpid()}

        batches = local.LocalExecutor(3).map(work, range(TASK_COUNT))
        records = sorted(item for batch in batches for item in batch.items())
        assert [(i, record["square"]) for i, record in records] == [
            (i, i**2) for i in range(TASK_COUNT)
        ]
        return {record["process"] for _, record in records}

    return run


def wait_until_reaped(process_ids):
    deadline = time.monotonic() + 30
    while any(Path(f"/proc/{process_id}").exists() for process_id in process_ids):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_forks_share_the_tasks_and_are_reaped(run_tasks, process_ids):
    workers = run_tasks(lambda _: None, in_parent=lambda _: time.sleep(0.1))
    assert len(process_ids) == 2
    assert workers & {*process_ids}
    wait_until_reaped(process_ids)


@pytest.mark.parametrize(
    "fail",
    [lambda _: 1 / 0, lambda _: os.kill(os.getpid(), signal.SIGKILL), lambda _: time.sleep(600)],
    ids=["exception", "killed", "stalled"],
)
def test_tasks_of_a_failed_fork_are_repeated(fail, run_tasks, process_ids, monkeypatch):
    monkeypatch.setattr(forks, "TIMEOUT_SECONDS", 0.2)
    assert run_tasks(fail) == {os.getpid()}
    wait_until_reaped(process_ids)


def test_run_continues_if_the_system_refuses_to_fork(run_tasks, monkeypatch):
    def refuse_fork():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse_fork)
    assert run_tasks(lambda _: None) == {os.getpid()}


def test_error_is_raised_in_the_parent(run_tasks, process_ids):
    def divide(index):
        return 1 / (index - 20)

    with pytest.raises(ZeroDivisionError):
        run_tasks(divide, in_parent=divide)
    wait_until_reaped(process_ids)


def test_fork_holds_none_of_the_open_files(run_tasks, tmp_path):
    with (tmp_path / "lock").open("wb", buffering=0) as file:
        run_tasks(lambda _: file.write(b"x"))
    assert (tmp_path / "lock").read_bytes() == b""


@pytest.mark.parametrize("preset", ["default", "bayesnetty"])
def test_result_equals_that_of_one_core(preset, process_ids):
    frame = simulate_chain(150)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.2)
    one, three = (an.learn(frame, preset=preset, resamples=30, seed=1, jobs=n) for n in (1, 3))
    assert len(process_ids) == (2 if preset == "default" else 4)
    pd.testing.assert_frame_equal(one.average.replicates, three.average.replicates)


def test_external_plugin_stays_in_this_process(process_ids):
    an.impute(
        simulate_chain(100).assign(a=lambda frame: frame["a"].shift(70)),
        NetworkNeighbour(search=ExternalSearch()),
        jobs=2,
    )
    assert not process_ids


def test_open_file_prevents_forking(tmp_path):
    assert forks.can_fork(functools.partial(max, tmp_path))
    assert not forks.can_fork(functools.partial(max, HandlePool(tmp_path, max)))


@attrs.frozen
class ExternalSearch(Greedy):
    name = "external"
