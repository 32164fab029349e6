"""The quick search of a covariance matrix that guides the preprocessing."""

import math
from functools import cached_property

import attrs
import numpy as np

from anchornet.arrays import BoolArray, FloatArray
from anchornet.data import Dataset, Expected, Variable
from anchornet.graphs import Dag, Rules
from anchornet.learning import Context, Scorer
from anchornet_plugins.scores.sparse import Sparse
from anchornet_plugins.searches.order import Order

# A coefficient or a loading costs this multiple of ln(rows).
PARAMETER_COST = 0.35
MAX_PARENT_COUNT = 6
PERTURBATIONS_PER_COLUMN = 0.2


@attrs.frozen(eq=False, slots=False)
class PilotSearch:
    allowed: BoolArray
    """Indexed `[child, parent]`."""
    row_count: int
    information: FloatArray
    """An edge's cost is divided by the product of this for its two columns."""
    context: Context

    @cached_property
    def is_endogenous(self) -> BoolArray:
        return np.any(self.allowed, axis=1)

    @cached_property
    def candidate_count(self) -> int:
        return int(np.count_nonzero(self.allowed | self.allowed.T)) // 2

    @property
    def parameter_cost(self) -> float:
        return PARAMETER_COST * math.log(self.row_count)

    @property
    def factor_cost(self) -> float:
        return float(self.is_endogenous.sum() * self.parameter_cost)

    @property
    def effective_row_count(self) -> float:
        return float(self.row_count * self.information[self.is_endogenous].mean() ** 2)

    def compute_graph_cost(self, adjacency: BoolArray) -> float:
        """Return the cost of the coefficients, plus the log of the number of graphs this size."""
        count, total = int(adjacency.sum()), self.candidate_count
        log_choices = math.lgamma(total + 1) - math.lgamma(count + 1)
        return count * self.parameter_cost + log_choices - math.lgamma(total - count + 1)

    def find_graph(
        self, covariance: FloatArray, *, perturb: bool = True, min_perturbation_count: int = 0
    ) -> BoolArray:
        """Return the adjacency matrix of a high-scoring DAG."""
        size = len(covariance)
        adjacency = np.zeros((size, size), bool)
        if not self.candidate_count:
            return adjacency
        # One row carries the weight of all, since the score reads only the expected statistics.
        variables = tuple(Variable(str(index)) for index in range(size))
        data = Dataset.of(variables, np.zeros((1, size)), weights=np.full(1, self.row_count, float))
        data = attrs.evolve(data, expected=Expected(np.zeros(size), covariance * self.row_count))
        rules = Rules(variables, ~self.is_endogenous, np.full(size, -1), self.allowed, adjacency)
        cost = self.parameter_cost + math.log(
            max(2, self.candidate_count / self.is_endogenous.sum())
        )
        edge_terms = -cost / np.outer(self.information, self.information)
        kicks = PERTURBATIONS_PER_COLUMN * float(self.is_endogenous.mean()) if perturb else 0
        kicks = max(kicks, min_perturbation_count / size)
        scorer = Scorer(Sparse().compile(data), rules, edge_terms)
        search = Order(kicks=kicks, max_parents=MAX_PARENT_COUNT)
        parents, children = search.search(scorer, data, Dag.from_rules(rules), self.context).arcs.T
        adjacency[children, parents] = True
        return adjacency
