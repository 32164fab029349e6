"""A score, a search and rules that are validated together once and then run many times."""

import math
from typing import TYPE_CHECKING, get_args

import attrs
import numpy as np

from anchornet.arrays import FloatArray
from anchornet.data.dataset import Dataset
from anchornet.data.variable import Kind
from anchornet.errors import AnchornetError
from anchornet.graphs.dag import Dag
from anchornet.graphs.rules import Rules
from anchornet.learning.scorer import NO_EDGE_TERMS, Scorer
from anchornet.protocols.capabilities import (
    SupportsAdaptivePrior,
    SupportsCandidates,
    SupportsEdgeTerms,
    SupportsRuleCheck,
    SupportsTypeLimits,
    get_plugin_tags,
    validate_data,
)
from anchornet.protocols.score import CompilableScore, CompiledScore, Score
from anchornet.protocols.search import Search

if TYPE_CHECKING:
    from anchornet.learning.context import Context

MAX_PRIOR_UPDATES = 4


@attrs.frozen(eq=False)
class PreparedSearch:
    """Learns a DAG when called with any complete dataset that has the variables of `rules`."""

    score: Score
    search: Search
    rules: Rules
    """The user's rules, restricted by the score's types and by the number of rows."""
    edge_terms: FloatArray
    has_fixed_prior: bool = False
    """Whether `edge_terms` includes the score's adaptive prior, which is then not updated."""

    @classmethod
    def from_dataset(
        cls, data: Dataset, score: Score, search: Search, rules: Rules
    ) -> PreparedSearch:
        """Check that `score` and `search` can be used on `data` under `rules`."""
        validate_data(score, data)
        validate_data(search, data)
        rules = restrict_edge_types(rules.select(data.names), score)
        rules = attrs.evolve(rules, max_parents=min(rules.max_parents, compute_parent_limit(data)))
        if isinstance(search, SupportsRuleCheck):
            search.check_rules(rules)
        return cls(score, search, rules, compute_edge_terms(score, rules))

    def for_replicates(self, scorer: Scorer, dag: Dag) -> PreparedSearch:
        """Return the search for replicates of the data on which `scorer` found `dag`.

        It keeps that fit's prior and candidate pairs. It does not start from `dag`, which would
        make the directions overconfident.
        """
        rules = self.rules
        if isinstance(self.search, SupportsCandidates):
            rules = attrs.evolve(rules, candidates=self.search.find_candidates(scorer, dag))
        edge_terms = scorer.compute_replicate_terms()
        return attrs.evolve(self, rules=rules, edge_terms=edge_terms, has_fixed_prior=True)

    def create_scorer(self, data: Dataset) -> Scorer:
        """Bind the score to `data`."""
        if self.has_fixed_prior:
            return Scorer(compile_score(self.score, data), self.rules, self.edge_terms)
        return bind_score(self.score, data, self.rules, self.edge_terms)

    def __call__(self, data: Dataset, context: Context, start: Dag | None = None) -> Dag:
        return self.run(self.create_scorer(data), data, context, start)

    def run(self, scorer: Scorer, data: Dataset, context: Context, start: Dag | None = None) -> Dag:
        """Search with an existing `scorer`, and again after each update of an adaptive prior."""
        if start:
            scorer.update_prior(start)
        dag = run_search(self.search, scorer, data, start or Dag.from_rules(self.rules), context)
        for _ in range(MAX_PRIOR_UPDATES):
            if not scorer.update_prior(dag):
                break
            dag = run_search(self.search, scorer, data, dag, context)
        return dag


def run_search(search: Search, scorer: Scorer, data: Dataset, start: Dag, context: Context) -> Dag:
    """Run `search`, on unweighted rows if it needs them, and validate the DAG that it returns."""
    if not get_plugin_tags(search).handles_weights:
        data = data.expand_weights()
    dag = search.search(scorer, data, start, context)
    scorer.score.raise_error()
    if not isinstance(dag, Dag):
        raise AnchornetError(f"the search {search.name!r} must return a Dag")
    if dag.nodes != data.names:
        dag = dag.subgraph(data.names)
    if violation := scorer.rules.find_violation(dag.arcs):
        raise AnchornetError(
            f"the search {search.name!r} broke the constraints ({violation}); use another search"
        )
    return dag


def bind_score(score: Score, data: Dataset, rules: Rules, edge_terms: FloatArray) -> Scorer:
    """Create the scorer of `score` on `data`."""
    prior = score.adaptive_prior(data, rules) if isinstance(score, SupportsAdaptivePrior) else None
    return Scorer(compile_score(score, data), rules, edge_terms, prior)


def compile_score(score: Score, data: Dataset) -> CompiledScore:
    """Return `score` on `data` in the form that kernels call."""
    if isinstance(score, CompilableScore):
        return score.compile(data)
    from anchornet.learning.python_score import wrap_python_score

    return wrap_python_score(score, data)


def restrict_edge_types(rules: Rules, score: Score) -> Rules:
    """Forbid the edges into factors, and those between types that `score` has no model for."""
    kinds = get_args(Kind.__value__)
    is_forbidden = np.array([[child == "factor"] * len(kinds) for child in kinds])
    if isinstance(score, SupportsTypeLimits):
        is_forbidden |= [[not score.allows(parent, child) for parent in kinds] for child in kinds]
    codes = np.array([kinds.index(variable.kind) for variable in rules.variables])
    present_codes = np.unique(codes)
    if not is_forbidden[np.ix_(present_codes, present_codes)].any():
        return rules
    reason = f"impossible for their types under the score {score.name!r}"
    return rules.forbid_edges(is_forbidden[codes][:, codes], reason)


def compute_edge_terms(score: Score, rules: Rules) -> FloatArray:
    """Return what each edge adds to the score: by default, ln 2p for a specified prior p."""
    if isinstance(score, SupportsEdgeTerms):
        return np.ascontiguousarray(score.edge_terms(rules), np.float64)
    return NO_EDGE_TERMS if rules.prior is None else rules.prior_terms


def compute_parent_limit(data: Dataset) -> int:
    """Return the number of parents above which a regression on `data` would mostly fit noise."""
    variable_count = len(data.names)
    rows_per_parent = 5 if variable_count < data.size else max(5, 2 * math.log(variable_count))
    return max(2, int(data.size / rows_per_parent))
