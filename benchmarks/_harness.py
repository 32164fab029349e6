"""Timing, peers and data for the benchmarks.

A benchmark is a module whose docstring gives its method and whose `run_benchmark()` yields rows.
"""

import importlib
import os
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

SHARED = Path(__file__).parents[2] / "shared"
ANCHORNET = [sys.executable, "-m", "anchornet_cli"]

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.


class BenchmarkSkipped(Exception):
    """The benchmark cannot run here."""


def require_shared(path):
    if not (SHARED / path).exists():
        raise BenchmarkSkipped(f"needs ../shared/{path}")
    return SHARED / path


def get_cpu_seconds():
    """Return the CPU time of this process and of its finished children, such as forked workers."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def measure_seconds(function, repeats=3, clock=get_cpu_seconds):
    """Return the minimum time of `repeats` calls, by default in CPU seconds."""
    times = []
    for _ in range(repeats):
        start = clock()
        function()
        times.append(clock() - start)
    return min(times)


def measure_process(*command):
    """Return a command's wall seconds, CPU seconds and peak memory in MB."""
    # A process starts with its parent's peak memory, so an intermediate one runs the command.
    meter = Path(__file__).with_name("_meter.py")
    completed = subprocess.run(
        [sys.executable, "-IS", meter, *map(str, command)], capture_output=True
    )
    if completed.returncode:
        raise RuntimeError(completed.stderr.decode())
    return tuple(map(float, completed.stdout.split()))


def import_peer(name):
    """Return a peer's module, or None if it is not installed."""
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


def run_r_peer(package, code):
    """Return what R `code` prints, or None if Rscript or the package is not installed."""
    if not shutil.which("Rscript"):
        return None
    guard = f"if (!suppressMessages(require({package}))) quit(status=3); "
    completed = subprocess.run(
        ["Rscript", "-e", guard + code],
        capture_output=True,
        text=True,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
    )
    if completed.returncode not in (0, 3):
        raise RuntimeError(completed.stderr)
    return None if completed.returncode else completed.stdout


def format_duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{seconds * 1000:.3g} ms"


def compare_times(function, anchornet_time, peer, peer_time):
    """Return a row with both times; `peer_time` is None if the peer is absent."""
    return {
        "Work": function,
        "anchornet": format_duration(anchornet_time),
        "Peer": peer,
        "Peer's time": "not installed" if peer_time is None else format_duration(peer_time),
        "Times faster": "" if peer_time is None else f"{peer_time / anchornet_time:.3g}",
    }
