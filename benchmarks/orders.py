"""`order` against FLOP (the `flopsearch` package, 5 restarts) on dense Gaussian networks.

Both maximise BIC with twice its penalty; the last column is `order` with the default score.
CPU time and skeleton errors are summed over 20 random networks of each shape.
"""

import math
import time

import attrs
import numpy as np

import anchornet as an
from anchornet.registry.plugins import list_plugins
from benchmarks._harness import BenchmarkSkipped, compare_times, import_peer

# Rows, variables, and the mean number of parents.
SHAPES = (2000, 80, 6), (1000, 50, 8), (1000, 150, 4)
SEEDS = range(1, 21)


@attrs.frozen
class DoubleBic(list_plugins("score")["bic"]):
    def compute_penalty(self, row_count):
        return math.log(row_count)


def simulate_network(row_count, node_count, mean_parent_count, seed):
    """Return standardised columns, with effects of 0.3 to 0.7, and the adjacent pairs."""
    rng = np.random.default_rng(seed)
    values, pairs = np.empty((row_count, node_count)), set()
    order = rng.permutation(node_count)
    for index, child in enumerate(order):
        count = min(index, rng.poisson(mean_parent_count), 3 * mean_parent_count)
        parents = rng.choice(order[:index], count, replace=False)
        effects = rng.choice([-1, 1], count) * rng.uniform(0.3, 0.7, count)
        column = values[:, parents] @ effects + rng.normal(size=row_count)
        values[:, child] = (column - column.mean()) / column.std()
        pairs |= {frozenset((parent, child)) for parent in parents}
    return values, pairs


def measure_search(search, networks):
    """Return the CPU seconds and skeleton errors of `search`, which returns rows of indices."""
    search(networks[0][0])  # Compile, or load from the cache.
    start = time.process_time()
    results = [search(values) for values, _ in networks]
    seconds = time.process_time() - start
    return seconds, sum(
        len(set(map(frozenset, arcs)) ^ pairs)
        for arcs, (_, pairs) in zip(results, networks, strict=True)
    )


def run_benchmark():
    if not (flop := import_peer("flopsearch")):
        raise BenchmarkSkipped("needs flopsearch")

    def search_orders(score):
        return lambda values: an.Context(1).learn(an.as_dataset(values), score, "order").arcs

    for shape in SHAPES:
        networks = [simulate_network(*shape, seed) for seed in SEEDS]
        seconds, error_count = measure_search(search_orders(DoubleBic()), networks)
        peer_seconds, peer_error_count = measure_search(
            lambda values: np.argwhere(flop.flop(values, 2, restarts=5)), networks
        )
        default_seconds, default_error_count = measure_search(search_orders("sparse"), networks)
        label = "{} rows, {} variables, {} parents each".format(*shape)
        yield {
            **compare_times(label, seconds, "FLOP", peer_seconds),
            "Skeleton errors": error_count,
            "FLOP's": peer_error_count,
            "With `sparse`": f"{default_error_count} in {default_seconds:.2g} s",
        }
