"""`an.impute` on tall and wide simulated tables with 10% missing, in CPU time on one core."""

import functools

import anchornet as an
from benchmarks._harness import format_duration, measure_seconds

# The imputer, the scenario, and the numbers of rows and variables.
CASES = (
    ("bn-nn", "random-gaussian", 15_000, 20),
    ("bn-nn", "random-mixed", 15_000, 20),
    (None, "random-gaussian", 500, 2000),
)


def run_benchmark():
    for imputer, scenario, row_count, variable_count in CASES:
        # The small table loads the kernels.
        for rows, nodes in (100, 10), (row_count, variable_count):
            data = an.simulate(f"{scenario}:nodes={nodes},missing=0.1", rows=rows, seed=1).data
            arguments = (data, imputer) if imputer else (data,)
            seconds = measure_seconds(functools.partial(an.impute, *arguments, seed=1, jobs=1), 1)
        yield {
            "Imputer": imputer or "default",
            "Data": f"{scenario}, {row_count:,} × {variable_count:,}",
            "Time": format_duration(seconds),
        }
