"""The published pipeline through `an.learn`, in CPU time on one core.

A fit is a thousandth of a run with 1000 bootstrap resamples. bnlearn's is a fiftieth of
`boot.strength` with `hc` and the same anchors; the Python peers' is one hill-climbing search.
"""

import functools

import anchornet as an
from benchmarks._harness import (
    compare_times,
    import_peer,
    measure_seconds,
    run_r_peer,
)
from benchmarks._workloads import format_r_reader, get_anchors, get_path


def run_benchmark():
    for name in "omics31", "ecoli70", "alarm", "mixed30":
        data = an.read(get_path(name, "complete"))
        options = {"anchors": get_anchors(name), "preset": "bayesnetty", "resamples": 1000}
        workflow = functools.partial(an.learn, data, **options)
        anchornet_time = measure_seconds(functools.partial(workflow, jobs=1)) / 1000
        yield compare_times(f"a fit, {name}", anchornet_time, "bnlearn", _time_bnlearn(name))
        for peer, run_search in _list_python_peers(name, data.to_pandas()):
            yield compare_times(
                f"a fit, {name}", anchornet_time, peer, measure_seconds(run_search, 1)
            )


def _time_bnlearn(name):
    pattern = "".join(get_anchors(name)).rstrip("*") or "$"
    code = (
        f"{format_r_reader(get_path(name, 'complete'))}"
        f'a <- grep("^{pattern}", names(d), value = TRUE); '
        "ban <- if (length(a)) subset(expand.grid(from = names(d), to = a, "
        "stringsAsFactors = FALSE), from != to); "
        'cat(sum(system.time(suppressWarnings(boot.strength(d, R = 50, algorithm = "hc", '
        "algorithm.args = list(blacklist = ban))))[1:2]) / 50)"
    )
    stdout = run_r_peer("bnlearn", code)
    return stdout and float(stdout)


def _list_python_peers(name, frame):
    if name == "ecoli70" and (pbn := import_peer("pybnesian")):
        yield (
            "PyBNesian",
            lambda: pbn.hc(frame, pbn.GaussianNetworkType(), score="bic", operators=["arcs"]),
        )
    if name == "alarm" and (gum := import_peer("pyagrum")):
        learner = gum.BNLearner(frame.astype(str))
        learner.useScoreBIC().useGreedyHillClimbing().useSmoothingPrior(1e-9).setNumberOfThreads(1)
        yield "pyAgrum", learner.learnDAG
    if name == "alarm" and (pgmpy := import_peer("pgmpy.estimators")):
        search = pgmpy.HillClimbSearch(frame)
        yield "pgmpy", lambda: search.estimate("bic-d", show_progress=False)
