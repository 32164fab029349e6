"""A score bound to data, which a search receives."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from anchornet.arrays import FloatArray
from anchornet.graphs.dag import Dag
from anchornet.graphs.rules import Rules
from anchornet.protocols.capabilities import SupportsReplicatePrior
from anchornet.protocols.score import AdaptivePrior, CompiledScore

NO_EDGE_TERMS: FloatArray = np.empty((0, 0))


class Scorer:
    """Scores families by name, priors included. One thread uses it at a time.

    A family that violates the rules, or cannot be fitted, scores minus infinity.
    """

    def __init__(
        self,
        score: CompiledScore,
        rules: Rules,
        edge_terms: FloatArray,
        prior: AdaptivePrior | None = None,
    ) -> None:
        from anchornet.compiled.linking import Problem, link_score

        self.score = score
        self.rules = rules
        function, self._layout = link_score(score.function, score.state)
        state = self._layout.ctypes.data
        # Another memory layout would compile every search a second time.
        allowed, required = map(np.ascontiguousarray, (rules.allowed, rules.required))
        self.problem = Problem(function, state, allowed, required, edge_terms, rules.max_parents)
        """The argument of compiled searches. It is valid only while this scorer exists."""
        self._fixed_terms = edge_terms
        self._prior = prior
        if prior:
            self._set_prior(prior)

    def __call__(self, child: str, parents: Iterable[str] = ()) -> float:
        """Return the score of `child` with `parents`."""
        rules = self.rules
        node = rules.index(child)
        indices = sorted({rules.index(parent) for parent in parents})
        required_indices = np.flatnonzero(rules.required[node] & ~rules.required[:, node])
        is_valid = rules.allowed[node, indices].all() and set(required_indices) <= set(indices)
        if not is_valid or len(indices) > max(rules.max_parents, rules.required[node].sum()):
            return -math.inf
        return self.score_neighbours(node, indices, [])[0]

    def score_neighbours(
        self, child: int, parents: Iterable[int], candidates: Iterable[int]
    ) -> tuple[float, FloatArray]:
        """Return a family's score, and its score with each of `candidates` added or removed.

        Nodes are given by index, and the rules are not checked.
        """
        from anchornet.compiled.calls import score_family

        indices = np.fromiter(candidates, np.int64)
        out = np.empty(len(self.rules.names))
        score = score_family(self.problem, child, np.fromiter(parents, np.int64), indices, out)
        self.score.raise_error()
        return score, out[indices]

    def score_families(self, dag: Dag) -> FloatArray:
        """Return the score of each node of `dag`, in the order of the scorer's variables."""
        return self._score_graph(self.problem, dag)[0]

    def score_dag(self, dag: Dag) -> float:
        """Return the total score of `dag`."""
        return float(self.score_families(dag).sum())

    def update_prior(self, dag: Dag) -> bool:
        """Update an adaptive prior from `dag`, and return whether the scores have changed."""
        if self._prior is None:
            return False
        gains = self._score_graph(self.problem._replace(edge_terms=NO_EDGE_TERMS), dag)[1]
        prior = self._prior.revised(dag, np.nan_to_num(gains, posinf=0, neginf=0))
        if prior:
            self._set_prior(prior)
        return prior is not None

    def compute_replicate_terms(self) -> FloatArray:
        """Return the edge terms for replicates of the data, from the prior as it is now."""
        if isinstance(self._prior, SupportsReplicatePrior):
            return self._compute_terms(self._prior.for_replicates())
        return self.problem.edge_terms

    def _set_prior(self, prior: AdaptivePrior) -> None:
        self._prior = prior
        self.problem = self.problem._replace(edge_terms=self._compute_terms(prior))

    def _compute_terms(self, prior: AdaptivePrior) -> FloatArray:
        terms = prior.terms + self._fixed_terms if self._fixed_terms.size else prior.terms
        return np.ascontiguousarray(terms, np.float64)

    def _score_graph(self, problem: Any, dag: Dag) -> tuple[FloatArray, FloatArray]:
        from anchornet.compiled.calls import score_graph

        if dag.nodes != self.rules.names:
            dag = dag.subgraph(self.rules.names)
        scores_and_gains = score_graph(problem, np.ascontiguousarray(dag.arcs))
        self.score.raise_error()
        return scores_and_gains
