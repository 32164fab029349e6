"""The result of `learn`."""

from typing import TYPE_CHECKING, Any, Self

import attrs
import numpy as np

from anchornet.data.dataset import Dataset
from anchornet.data.preprocessing import PreprocessingSummary
from anchornet.data.variable import Variable
from anchornet.errors import escape_control_characters, format_count
from anchornet.graphs.dag import Dag
from anchornet.results.average import Average
from anchornet.results.base import Result
from anchornet.results.network import FittedNetwork, build_node_attributes, convert_to_networkx
from anchornet.results.preprocessing import summary_from_tree, summary_to_tree
from anchornet.results.profile import Profile
from anchornet.results.provenance import Provenance
from anchornet.results.text import format_edges, format_html_table
from anchornet.results.variables import (
    dataset_from_tree,
    dataset_to_tree,
    variables_from_table,
    variables_to_table,
)
from anchornet.store.hdf5 import Tree

if TYPE_CHECKING:
    import pandas as pd

type MaybeNone = Any
"""As in typeshed: None only if the caller asks, so type checkers need no test before each use."""

CAUSAL_LEGEND = """\
coefficient: the effect in standard deviations. An arrow is evidence of cause only if its
orientation is anchor or constraint. ? marks an edge that a hidden common cause would fit
equally well."""
CONFOUNDED_LEGEND = "<-> marks a hidden common cause. Its coefficient is the errors' correlation."


@attrs.frozen(eq=False, repr=False)
class BestNetwork:
    """The one DAG found on all the rows."""

    network: FittedNetwork
    edges: pd.DataFrame
    """from, to, directed (false if an equivalent DAG reverses it), chisq and more."""
    score: float

    @classmethod
    def from_edges(cls, network: FittedNetwork, edges: pd.DataFrame, score: float) -> Self:
        """Mark the network's undirected edges from the `directed` column of `edges`."""
        pairs = np.column_stack([edges["from"], edges["to"]])[~edges["directed"].to_numpy()]
        undirected = frozenset(map(tuple, pairs.tolist()))
        return cls(attrs.evolve(network, undirected=undirected), edges, score)

    @property
    def dag(self) -> Dag:
        """The structure of `network`."""
        return self.network.dag

    def to_networkx(self) -> Any:
        """Return a `networkx.DiGraph` with the columns of `edges` as attributes."""
        return convert_to_networkx(self.dag.nodes, self.edges, self.network.variables)

    def __repr__(self) -> str:
        return format_edges(self.edges, ["chisq", "nominal_p"])

    def _repr_html_(self) -> str:
        return format_html_table(self.edges)


@attrs.frozen(eq=False, repr=False)
class LearningResult(Result):
    """The result of `learn`: the best network, and the average network of the replicates."""

    kind = "learned"

    best: BestNetwork
    """The network found on all the rows."""
    average: Average | MaybeNone
    """The average of the replicates, or None with `resamples=0`."""
    variables: tuple[Variable, ...]
    """The network's variables. Anchors are marked, however they were named."""
    excluded_variables: dict[str, str]
    """The reason why each excluded variable is not in the network."""
    rows: int
    used_row_count: int
    imputed_cell_count: int
    profile: Profile
    provenance: Provenance
    data: Dataset | None = None
    """The imputed rows, stored only with `keep_data`."""
    fingerprint: str = ""
    """A digest of the data and methods, which a run must match to extend this one."""
    preprocessing: PreprocessingSummary = attrs.Factory(PreprocessingSummary)
    """What was done about outliers, skew, hidden factors and other artefacts."""

    @property
    def shown(self) -> Average | BestNetwork:
        """The network of the summary, the figure and every command that takes this result."""
        return self.average or self.best

    @property
    def dag(self) -> Dag:
        """The consensus of the average, or the best DAG if there is no average."""
        return self.shown.dag

    @property
    def network(self) -> FittedNetwork:
        """The shown network's parameters, or the best DAG's if only those were stored."""
        return self.shown.network or self.best.network

    def to_networkx(self) -> Any:
        """Return the edges of the summary as a `networkx.DiGraph`."""
        graph = self.shown.to_networkx()
        graph.add_nodes_from(build_node_attributes(self.variables).items())
        return graph

    def table(self) -> pd.DataFrame:
        """Return the edges of the average, or of the best network if there is no average."""
        return self.shown.edges

    def summary(self) -> str:
        """Return the text that `anchornet learn` prints."""
        options = self.provenance.options
        methods = [key for key in ("imputer", "score", "search", "resampler") if key in options]
        anchor_count = sum(variable.anchor for variable in self.variables)
        lines = [
            f"Data     {self.used_row_count:,} of {self.rows:,} rows used, {len(self.variables):,} "
            f"variables ({format_count(anchor_count, 'anchor')}), "
            f"{self.imputed_cell_count:,} cells imputed",
            "Methods  "
            + ", ".join(f"{key} {options[key].partition(':')[0]}" for key in methods)
            + f", seed {options['seed']}",
            *(
                escape_control_characters(f"Prepared {line}")
                for line in self.preprocessing.describe()
            ),
            f"Best     {format_count(len(self.best.edges), 'edge')}, score {self.best.score:.2f}",
            *(
                escape_control_characters(f"Excluded {name} {reason}")
                for name, reason in self.excluded_variables.items()
            ),
        ]
        causal_legend = [CAUSAL_LEGEND] if "orientation" in self.shown.edges else []
        if self.dag.confounded:
            causal_legend.append(CONFOUNDED_LEGEND)
        if self.average:
            return "\n".join([*lines, *self._format_average(self.average), *causal_legend])
        legend = (
            "-- marks a reversible edge. nominal_p takes no account of the search or of\n"
            "imputation: use resamples to estimate the strength of an edge."
        )
        return "\n".join([*lines, "", repr(self.best), "", legend, *causal_legend])

    def _format_average(self, average: Average) -> list[str]:
        source = "all DAGs, weighted by score"
        if average.succeeded is not None:
            source = f"{average.succeeded.sum():,} resamples"
            if self.imputed_cell_count:
                impute_once = self.provenance.options["impute_once"]
                source += " of rows imputed once" if impute_once else ", each imputed separately"
        return [
            f"Average  of {source}",
            *(
                escape_control_characters(f"Linked   {lead} stands for {', '.join(group)}")
                for lead, group in average.anchor_groups.items()
            ),
            repr(average),
            "",
            "strength: the proportion of networks in which the pair is adjacent. direction: the",
            "proportion of those that point as shown. -- marks an unoriented edge.",
        ]

    def to_tree(self) -> Tree:
        """Return everything to store, except the provenance."""
        import pandas as pd

        best = self.best
        return {
            "variables": variables_to_table(self.variables),
            "set_aside": pd.DataFrame(
                self.excluded_variables.items(), columns=["variable", "reason"]
            ),
            "rows": self.rows,
            "rows_used": self.used_row_count,
            "cells_imputed": self.imputed_cell_count,
            "profile": self.profile.to_tree(),
            "best": {"network": best.network.to_tree(), "edges": best.edges, "score": best.score},
            "average": self.average and self.average.to_tree(),
            "data": self.data and dataset_to_tree(self.data),
            "fingerprint": self.fingerprint,
            "preprocessing": summary_to_tree(self.preprocessing),
        }

    @classmethod
    def from_tree(cls, tree: Tree, provenance: Provenance) -> Self:
        """Rebuild a result from the output of `to_tree`."""
        best = tree["best"]
        network = FittedNetwork.from_tree(best["network"], provenance)
        return cls(
            best=BestNetwork.from_edges(network, best["edges"], best["score"]),
            average=Average.from_tree(tree["average"], provenance) if "average" in tree else None,
            variables=variables_from_table(tree["variables"]),
            excluded_variables=dict(tree["set_aside"].to_numpy().tolist()),
            rows=tree["rows"],
            used_row_count=tree["rows_used"],
            imputed_cell_count=tree["cells_imputed"],
            profile=Profile.from_tree(tree["profile"]),
            provenance=provenance,
            data=dataset_from_tree(tree["data"], provenance.origin) if "data" in tree else None,
            fingerprint=tree.get("fingerprint", ""),
            preprocessing=summary_from_tree(tree.get("preprocessing")),
        )
