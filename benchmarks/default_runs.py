"""Whole default runs of `an.learn` on two cores, on simulated tables of ordinary shapes."""

import functools
import runpy
import time

import anchornet as an
from benchmarks._harness import get_cpu_seconds, measure_seconds, require_shared


def run_benchmark():
    module = runpy.run_path(require_shared("speed/workloads.py"))
    for name, workload in module["WORKLOADS"].items():
        if workload.target:
            continue
        study = module["generate_study"](name)
        learn = functools.partial(an.learn, study.data, anchors=study.anchors, seed=1, jobs=2)
        cpu_start = get_cpu_seconds()
        wall_seconds = measure_seconds(learn, 1, time.perf_counter)
        yield {
            "Data": name,
            "Rows × variables": "{:,} × {:,}".format(*study.data.shape),
            "Seconds": f"{wall_seconds:.0f}",
            "CPU seconds": f"{get_cpu_seconds() - cpu_start:.0f}",
        }
