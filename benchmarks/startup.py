"""Starting up, in CPU seconds of whole processes.

`anchornet learn --resamples 0 -o` runs on 200 x 6 files, Gaussian and complete, or mixed with 10%
missing. Its first run compiles into an empty cache. Its warm runs, the minimum of 5, alternate
with a Python that only imports Numba, pandas, h5py and Click.
"""

import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

import anchornet as an
from benchmarks._harness import ANCHORNET, format_duration, measure_process

BARE_IMPORTS = [sys.executable, "-c", "import numba, pandas, h5py, click"]
SCENARIOS = {"Gaussian": "random-gaussian:nodes=6,missing=0", "mixed": "random-mixed:nodes=6"}
REPEAT_COUNT = 5


def measure_cpu_seconds(command):
    return measure_process(*command)[1]


def run_benchmark():
    help_time = min(measure_cpu_seconds([*ANCHORNET, "--help"]) for _ in range(REPEAT_COUNT))
    yield {"Work": "anchornet --help", "Time": format_duration(help_time)}
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
        for label in "first run", "warm run":
            seconds = measure_cpu_seconds([*ANCHORNET, "demo"])
            yield {"Work": f"anchornet demo, {label}", "Time": format_duration(seconds)}
    for kind, scenario in SCENARIOS.items():
        data = an.simulate(scenario, rows=200, seed=1).data
        for preset in "default", "bayesnetty":
            with (
                tempfile.TemporaryDirectory() as directory,
                mock.patch.dict(os.environ, NUMBA_CACHE_DIR=directory),
            ):
                an.write(data, table := Path(directory, "data.csv"))
                learn = [*ANCHORNET, "learn", table, "--preset", preset, "--resamples", 0]
                learn += ["-o", table.with_suffix(".h5"), "--force"]
                first = measure_cpu_seconds(learn)
                pairs = [
                    (measure_cpu_seconds(learn), measure_cpu_seconds(BARE_IMPORTS))
                    for _ in range(REPEAT_COUNT)
                ]
            warm, bare = map(min, zip(*pairs, strict=True))
            yield {
                "Work": f"{preset}, {kind}",
                "First run": format_duration(first),
                "Warm run": format_duration(warm),
                "Bare imports": format_duration(bare),
                "Ratio": f"{warm / bare:.2f}",
            }
