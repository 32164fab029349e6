"""The default search, over orders of the variables."""

import functools
import math
import sys

import attrs
import numpy as np

from anchornet.arrays import BoolArray
from anchornet.data import Dataset
from anchornet.graphs import Dag, Rules
from anchornet.learning import Context, Scorer
from anchornet.registry import option

# The `Limits` without `kicks`. They count the nodes that may have parents, or MIN_NODE_COUNT.
MIN_NODE_COUNT = 20
# A single fit has no vote to make up for a poor local optimum, so it counts each node this often.
SINGLE_FIT_EFFORT = 1.5
# Many rows deepen the local optima, so it also counts at least a node for each ROWS_PER_NODE.
ROWS_PER_NODE = 150
MAX_PERTURBATIONS_PER_NODE = 2
MAX_FAILURE_COUNT = 200
MAX_FAMILIES_PER_NODE = 500
MAX_SATURATED_FRACTION = 0.25
# With at most this many allowed parents per node, finding candidates costs more than it saves.
MAX_UNSCREENED_PARENT_COUNT = 24
MAX_CANDIDATE_UPDATES = 5


@attrs.frozen
class Order:
    """Move variables within an order, and give each its best parents among the earlier ones.

    One move can reverse, add and delete many edges, which escapes local optima of greedy search.
    When no move improves the score, the order is perturbed and the search continues.
    """

    name = "order"
    handles_weights = True
    citation = "Andrews et al. (2023); Wienöbst et al. (2026)"

    kicks: float | None = option(
        None, "the number of perturbations of the order per variable; by default adaptive", least=0
    )
    max_parents: int | None = option(None, "the maximum number of parents per node", least=1)

    def search(self, scorer: Scorer, data: Dataset, start: Dag, context: Context) -> Dag:
        from anchornet_plugins.searches._candidates import add_candidates
        from anchornet_plugins.searches._families import ParentLimits
        from anchornet_plugins.searches._reorder import (
            NO_PERTURBATIONS,
            Limits,
            Solution,
            search_orders,
        )

        rules, node_count = scorer.rules, len(data.names)
        parent_limits = ParentLimits(
            hard=min(self.max_parents or node_count, rules.max_parents),
            soft=self.max_parents or max(5, math.isqrt(data.size) // 2),
        )
        run_search = functools.partial(
            search_orders, scorer.problem, parent_limits=parent_limits, rng=context.rng
        )
        solution = None
        if len(start.arcs) > len(rules.initial_arcs):
            solution = Solution(
                np.array([*map(start.index, start.topological_order())]), start.arcs
            )
        limits = Limits(*self._get_limits(rules, data.size, is_warm_start=solution is not None))
        if not solution and rules.candidates is not None:
            return Dag.from_arcs(data.names, run_search(rules.candidates, None, limits).arcs)
        # Without perturbations, the candidates that the start's families give are enough.
        is_refinement = solution is not None and not limits.perturbation_count
        candidates = _initialise_candidates(scorer, adds_marginal=not is_refinement)
        if candidates is None:
            pairs = rules.allowed | rules.allowed.T
            return Dag.from_arcs(data.names, run_search(pairs, solution, limits).arcs)
        solution = solution or run_search(candidates, None, NO_PERTURBATIONS)
        for index in range(MAX_CANDIDATE_UPDATES):
            improving_count = add_candidates(scorer.problem, solution.arcs, candidates)
            if index and improving_count <= node_count // 100:
                break
            solution = run_search(candidates, solution, NO_PERTURBATIONS if index else limits)
        return Dag.from_arcs(data.names, solution.arcs)

    def find_candidates(self, scorer: Scorer, dag: Dag) -> BoolArray:
        from anchornet_plugins.searches._candidates import add_candidates

        candidates = _initialise_candidates(scorer, adds_marginal=True)
        if candidates is None:
            return scorer.rules.allowed | scorer.rules.allowed.T
        add_candidates(scorer.problem, dag.arcs, candidates, includes_substitutes=True)
        return candidates

    def _get_limits(self, rules: Rules, row_count: int, *, is_warm_start: bool) -> tuple[int, ...]:
        """Return the fields of `Limits`."""
        if self.kicks is not None:
            return round(self.kicks * len(rules.names)), *[sys.maxsize] * 3
        if is_warm_start:
            return 0, 0, 0, 0
        node_count = max(MIN_NODE_COUNT, int(rules.allowed.any(axis=1).sum()))
        max_saturated_count = int(MAX_SATURATED_FRACTION * node_count)
        if rules.candidates is None:
            node_count = max(int(SINGLE_FIT_EFFORT * node_count), row_count // ROWS_PER_NODE)
        return (
            MAX_PERTURBATIONS_PER_NODE * node_count,
            min(node_count, MAX_FAILURE_COUNT),
            MAX_FAMILIES_PER_NODE * node_count,
            max_saturated_count,
        )


def _initialise_candidates(scorer: Scorer, *, adds_marginal: bool) -> BoolArray | None:
    """Return the marginally associated pairs or no pairs, or None if all are about as fast."""
    from anchornet_plugins.searches._candidates import add_candidates

    allowed, required = scorer.rules.allowed, scorer.rules.initial_arcs
    allowed_count = np.count_nonzero(allowed)
    if allowed_count <= MAX_UNSCREENED_PARENT_COUNT * allowed.any(axis=1).sum():
        return None
    candidates = np.zeros(allowed.shape, np.bool_)
    if adds_marginal:
        add_candidates(scorer.problem, required, candidates)
    return candidates if 2 * np.count_nonzero(candidates & allowed) < allowed_count else None
