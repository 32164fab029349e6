"""Wall time on two cores over that on one, for the quickest fits and for the demo.

The speed of each core varies by half from second to second on a shared machine. So the settings
alternate, and each ratio is of totals. The machine's limit is the ratio that two independent
one-core runs reach together.
"""

import functools
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import anchornet as an
from benchmarks._harness import format_duration, measure_seconds
from benchmarks._workloads import get_anchors, get_path

REPEAT_COUNT = 10


@functools.cache
def build_workflows():
    workflows = {}
    for name in "omics31", "ecoli70", "alarm", "mixed30":
        data = an.read(get_path(name, "complete"))
        options = {"anchors": get_anchors(name), "preset": "bayesnetty", "resamples": 1000}
        workflows[f"1000 fits, {name}"] = functools.partial(an.learn, data, **options)
    data = an.read(get_path("omics31", 1))
    workflows["`bn-nn`, omics31-1"] = functools.partial(an.impute, data, "bn-nn", anchors="s*")
    return workflows | {"the demo": lambda jobs: an.demo(jobs=jobs).result}


def measure_workflow(label, jobs):
    run = functools.partial(build_workflows()[label], jobs=jobs)
    return measure_seconds(run, 1, time.perf_counter)


def measure_round(label, pool):
    """Return the seconds on one core, on two, and per run when two processes run at once."""
    other_run = pool.submit(measure_workflow, label, 1)
    runs_per_second = 1 / measure_workflow(label, 1) + 1 / other_run.result()
    return measure_workflow(label, 1), measure_workflow(label, 2), 1 / runs_per_second


def run_benchmark():
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        for label in build_workflows():
            rounds = [measure_round(label, pool) for _ in range(REPEAT_COUNT + 1)]
            one, two, limit = np.mean(rounds[1:], axis=0)
            yield {
                "Work": label,
                "One core": format_duration(one),
                "Ratio": f"{two / one:.2f}",
                "The machine's limit": f"{limit / one:.2f}",
            }
