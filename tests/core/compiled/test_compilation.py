"""The compilation cache, and exceptions in compiled scores."""

import importlib
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from anchornet.compiled import compile_kernel, draw_integer
from anchornet.registry.plugins import get_plugin_files, unload_plugin
from support import run_cli, simulate_chain

SOURCES = {
    "cached_constants": "OFFSET = 10",
    "cached_callee": """
from typing import NamedTuple
from anchornet.compiled import compile_inline
class Pair(NamedTuple):
    first: int; second: int
@compile_inline
def scale_value(value):
    return 2 * value
""",
    "cached_caller": """
import cached_callee
from anchornet.compiled import compile_kernel
from cached_constants import OFFSET
@compile_kernel
def compute_total(pair):
    return cached_callee.scale_value(pair.first) + OFFSET
@compile_kernel
def get_first(pair):
    return pair.first
""",
}
SCORE_PLUGIN = """
from typing import NamedTuple
import anchornet as an
class State(NamedTuple):
    failing_index: int
def score_family(state, child, parents, candidates, out):
    if child == state[0].failing_index:
        raise ValueError("singular matrix")
    for candidate in candidates:
        out[candidate] = -1.0
    return 0.0
class Failing:
    name = "failing"
    def compile(self, data):
        return an.CompiledScore(score_family, State({}))
@an.hookimpl
def anchornet_scores():
    return [Failing]
"""


@pytest.fixture(autouse=True)
def source_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for name, source in SOURCES.items():
        Path(f"{name}.py").write_text(source)
    yield
    for name in SOURCES:
        sys.modules.pop(name, None)
    unload_plugins(tmp_path)


def unload_plugins(directory):
    for name, path in get_plugin_files().items():
        if path.is_relative_to(directory):
            unload_plugin(name)


def call_kernel(name="compute_total"):
    """Import the modules again. Return the kernel's value, and whether it came from the cache."""
    for module_name in SOURCES:
        sys.modules.pop(module_name, None)
    module = importlib.import_module("cached_caller")
    kernel = getattr(module, name)
    return kernel(module.cached_callee.Pair(first=1, second=5)), bool(kernel.stats.cache_hits)


def edit_source(name, old, new):
    Path(f"{name}.py").write_text(SOURCES[name].replace(old, new))


def test_cache_expires_with_callee_or_constant():
    assert [call_kernel(), call_kernel()] == [(12, False), (12, True)]
    edit_source("cached_callee", "2 * value", "3 * value")
    assert call_kernel() == (13, False)
    edit_source("cached_constants", "10", "20")
    assert call_kernel() == (23, False)
    edit_source("cached_constants", "10", "20\nUNUSED = 1")
    assert call_kernel() == (23, True)


def test_cache_expires_with_field_order():
    assert call_kernel("get_first") == (1, False)
    edit_source("cached_callee", "first: int; second: int", "second: int; first: int")
    assert call_kernel("get_first") == (1, False)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_truncated_cache_is_rebuilt(suffix, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    call_kernel()
    for path in Path("__pycache__").glob(f"*.{suffix}"):
        path.write_bytes(path.read_bytes()[:40])
    assert [call_kernel(), call_kernel()] == [(12, False), (12, True)]


def test_kernel_runs_without_cache_directory(monkeypatch):
    Path("__pycache__").touch()
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("__pycache__").resolve()))
    assert call_kernel() == (12, False)


def learn_with_plugin(path, *options, ok=True):
    simulate_chain(50).to_csv("data.csv", index=False)
    methods = "--score", "failing", "--resamples", 0, "--jobs", 1
    return run_cli("learn", "data.csv", "--plugin", path, *methods, *options, ok=ok)


def test_exception_in_compiled_score_stops_run():
    Path("score.py").write_text(SCORE_PLUGIN.format(2))
    message = learn_with_plugin("score.py", "-o", "run.h5", ok=False).stderr
    assert "score.py failed at line 8, in score_family: ValueError: singular matrix" in message
    assert not list(Path().glob("run.h5*"))


def test_plugin_runs_after_directory_is_renamed(tmp_path):
    Path("draft").mkdir()
    Path("draft/score.py").write_text(SCORE_PLUGIN.format(-1))
    expected = learn_with_plugin("draft/score.py", "--seed", 1).stdout
    unload_plugins(tmp_path)
    Path("draft").rename("final")
    assert learn_with_plugin("final/score.py", "--seed", 1).stdout == expected


def test_plain_numba_function_calls_nested_kernels():
    @numba.njit
    def draw_in_numba(state):
        return draw_integer(state, 1000)

    @compile_kernel
    def draw_twice(state):
        return draw_in_numba(state), draw_integer(state, 1000)

    state, other_state = np.ones((2, 1), np.uint64)
    expected = [draw_integer(other_state, 1000) for _ in range(3)]
    assert [draw_in_numba(state), *draw_twice(state)] == expected
