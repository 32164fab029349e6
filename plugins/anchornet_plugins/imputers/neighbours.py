"""Nearest-neighbour imputation guided by a network (Howey et al. 2021)."""

from typing import ClassVar

import attrs

from anchornet.data import Dataset
from anchornet.errors import AnchornetError
from anchornet.learning import Context
from anchornet.protocols import FittedImputer, Score, Search
from anchornet.registry import nested, option

MIN_COMPLETE_ROW_COUNT = 5


@attrs.frozen
class NetworkNeighbour:
    """Copy each missing value from the row nearest on the variable's parents and children.

    Each incomplete row gets its own network, learned from a random subset of the rows whose
    missing values are drawn from their columns.
    """

    name = "bn-nn"
    citation = "Howey et al. (2021)"
    trains_on_complete_rows: ClassVar[bool] = False
    uses_all_variables: ClassVar[bool] = False

    score: Score = nested("score", "bic", "the score of the guiding networks")
    search: Search = nested("search", "greedy", "the search for the guiding networks")
    share: float = option(
        0.9, "the proportion of rows that each network is learned from", above=0, most=1
    )
    shared: bool = option(False, "learn one network from all the rows and use it for every row")
    rows_per_network: int | None = option(
        None,
        "how many incomplete rows use each network; by default 1, or 16 above 3,000 rows",
        least=1,
        most=16,
    )
    max_missing: int | None = option(None, "skip rows with more missing values than this", least=0)
    min_edges: float = option(
        0.0, "skip rows in which a smaller proportion of the edges is observed", least=0, most=1
    )

    def check(self, data: Dataset) -> None:
        if not self.trains_on_complete_rows:
            return
        if (row_count := data.complete_rows().size) < MIN_COMPLETE_ROW_COUNT:
            raise AnchornetError(
                f"{self.name} needs at least {MIN_COMPLETE_ROW_COUNT} complete rows, "
                f"got {row_count}; use bn-nn"
            )

    def impute(self, data: Dataset, context: Context) -> Dataset:
        return self.fit(data, context).fill(data, context)

    def fit(self, train: Dataset, context: Context) -> FittedImputer:
        from anchornet_plugins.imputers._network_neighbours import FittedNeighbours

        self.check(train)
        return FittedNeighbours.from_dataset(self, train.expand_weights(), context)


@attrs.frozen
class CompleteTrainingNeighbour(NetworkNeighbour):
    """As bn-nn, with the networks fitted to complete rows only."""

    name = "bn-nn-ct"
    trains_on_complete_rows = True


@attrs.frozen
class AllNeighbour(NetworkNeighbour):
    """As bn-nn, with distances measured on every observed variable."""

    name = "all-nn"
    uses_all_variables = True
