"""The average of many networks."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import attrs
import numpy as np

from anchornet.arrays import BoolArray, FloatArray, IntArray
from anchornet.errors import format_count
from anchornet.graphs import Dag, DagBuilder, Edge, extend_to_dag
from anchornet.results.evidence import estimate_false_edges
from anchornet.results.network import FittedNetwork, convert_to_networkx
from anchornet.results.orientation import DIRECTION_THRESHOLD, find_confounded_rows
from anchornet.results.provenance import Provenance
from anchornet.results.text import format_edges, format_html_table
from anchornet.store.hdf5 import Tree

if TYPE_CHECKING:
    import pandas as pd

# Counting takes many times the memory of the edges, so replicates are counted in batches.
REPLICATES_PER_BATCH = 100


class Consensus(NamedTuple):
    """A DAG made from an average network, with the changes that this required."""

    dag: Dag
    oriented: list[Edge]
    """Edges given a direction that had no majority."""
    dropped: list[Edge]
    """Edges that would have closed a cycle."""


@attrs.frozen(eq=False, slots=False, repr=False)
class Average:
    """How often each pair of variables was adjacent, and in which direction."""

    nodes: tuple[str, ...]
    edges: pd.DataFrame
    """A row per pair found, strongest first: from, to, strength, direction, kept and more."""
    threshold: float
    replicates: pd.DataFrame | None = None
    """Each replicate's edges: replicate, from and to (as indices in `nodes`), directed.

    `learn` adds confounded (the row is a bidirected edge), and what the intervals need.
    """
    succeeded: BoolArray | None = None
    """Whether each replicate gave a network. Proportions are of those that did."""
    anchor_groups: dict[str, tuple[str, ...]] = attrs.Factory(dict)
    """Each group of linked anchors, under the lead that represents it in `edges`."""
    network: FittedNetwork | None = None
    """The consensus with its parameters. Results of format version 1 do not have it."""

    @classmethod
    def from_replicates(
        cls,
        nodes: tuple[str, ...],
        arcs: Sequence[IntArray],
        directed: BoolArray,
        succeeded: BoolArray,
        threshold: float,
        groups: Mapping[int, Sequence[int]],
        arc_columns: Mapping[str, Any] = {},
    ) -> Average:
        """Count each replicate's equivalence class, with half of an undirected edge each way."""
        import pandas as pd

        parents, children = np.concatenate(arcs, dtype=np.int32).T
        arc_counts = [*map(len, arcs)]
        replicate = np.repeat(np.arange(len(arcs), dtype=np.int32), arc_counts)
        columns = {"replicate": replicate, "from": parents, "to": children, "directed": directed}
        is_confounded = arc_columns.get("confounded", np.zeros(len(replicate), bool))
        leads = np.arange(len(nodes))
        for lead, members in groups.items():
            leads[list(members)] = lead
        batch_ends = np.cumsum(arc_counts)[REPLICATES_PER_BATCH - 1 : -1 : REPLICATES_PER_BATCH]
        batch_counts = [
            _count_arcs(leads, *(column[rows] for column in (*columns.values(), is_confounded)))
            for rows in np.split(np.arange(len(replicate)), batch_ends)
        ]
        cells, *counts = map(np.concatenate, zip(*batch_counts, strict=True))
        edges = _build_edge_table(
            nodes,
            np.divmod(cells, len(nodes)),
            counts,
            total=int(succeeded.sum()),
            threshold=threshold,
        )
        return cls(
            nodes=nodes,
            edges=edges,
            threshold=threshold,
            replicates=pd.DataFrame(columns | dict(arc_columns)),
            succeeded=succeeded,
            anchor_groups={nodes[i]: tuple(nodes[j] for j in groups[i]) for i in groups},
        )

    @classmethod
    def from_probabilities(
        cls, nodes: tuple[str, ...], arcs: FloatArray, threshold: float
    ) -> Average:
        """Build an average from the probability of each arc, indexed `[child, parent]`."""
        children, parents = np.nonzero(arcs)
        counts = [arcs[children, parents], *np.zeros((2, len(parents)))]
        edges = _build_edge_table(nodes, (parents, children), counts, total=1, threshold=threshold)
        return cls(nodes, edges, threshold)

    @property
    def failed(self) -> int:
        """The number of replicates that gave no network."""
        return 0 if self.succeeded is None else int((~self.succeeded).sum())

    @property
    def kept(self) -> pd.DataFrame:
        """The rows of `edges` whose strength is above `threshold`."""
        return self.edges[self.edges["kept"]]

    @property
    def false_edges(self) -> float:
        """About how many kept edges are false."""
        return estimate_false_edges(self.kept)

    @property
    def false_edges_text(self) -> str:
        """`false_edges` as a phrase, such as "about 3"."""
        return "fewer than 1" if self.false_edges < 1 else f"about {self.false_edges:.0f}"

    @property
    def dag(self) -> Dag:
        """The DAG of `consensus`."""
        return self.consensus.dag

    def to_networkx(self) -> Any:
        """Return the kept edges as a `networkx.DiGraph`, with their strengths and directions."""
        return convert_to_networkx(self.nodes, self.tabulate_graph())

    def tabulate_graph(self) -> pd.DataFrame:
        """Return the kept edges, with the column `directed` instead of `kept`."""
        edges = self.kept.drop(columns="kept")
        is_directed = (edges["direction"] >= DIRECTION_THRESHOLD) & ~find_confounded_rows(edges)
        return edges.assign(directed=is_directed)

    def __repr__(self) -> str:
        edges = self.tabulate_graph()
        return (
            f"Kept     {format_count(len(edges), 'edge')} of strength above {self.threshold:g}, "
            f"of which {self.false_edges_text} may be false\n\n"
            + format_edges(edges, ["strength", "direction"])
        )

    def _repr_html_(self) -> str:
        return format_html_table(self.kept)

    def to_tree(self) -> Tree:
        """Return everything to store."""
        import pandas as pd

        pairs = [(lead, member) for lead, group in self.anchor_groups.items() for member in group]
        return {
            "nodes": self.nodes,
            "edges": self.edges,
            "threshold": self.threshold,
            "replicates": self.replicates,
            "succeeded": self.succeeded,
            "anchor_groups": pd.DataFrame(pairs, columns=["lead", "member"]),
            "network": self.network and self.network.to_tree(),
        }

    @classmethod
    def from_tree(cls, tree: Tree, provenance: Provenance) -> Average:
        """Rebuild an average from the output of `to_tree`."""
        groups = tree["anchor_groups"].groupby("lead", sort=False)["member"]
        network = tree.get("network")
        return cls(
            nodes=tuple(tree["nodes"]),
            edges=tree["edges"],
            threshold=tree["threshold"],
            replicates=tree.get("replicates"),
            succeeded=tree.get("succeeded"),
            anchor_groups={lead: tuple(members) for lead, members in groups},
            network=network and FittedNetwork.from_tree(network, provenance),
        )

    @cached_property
    def consensus(self) -> Consensus:
        """A DAG made by adding the directed edges strongest first, then orienting the others.

        A directed edge that would close a cycle is dropped if all replicates agree on its
        direction, and is otherwise treated as undirected. A confounded pair is not an edge.
        """
        builder = DagBuilder(Dag(self.nodes))
        undirected, dropped, majority_edges = [], [], set()
        is_kept = self.edges["kept"].to_numpy()
        rows = np.column_stack([self.edges[key] for key in ("from", "to", "direction")])[is_kept]
        is_confounded = find_confounded_rows(self.edges)[is_kept]
        for parent, child, direction in rows[~is_confounded].tolist():
            if direction > 0.5:
                majority_edges.add((parent, child))
            if direction >= DIRECTION_THRESHOLD and builder.add_edge(parent, child):
                continue
            if direction == 1:
                dropped.append((parent, child))
            else:
                undirected.append((parent, child))
        confounded = [(first, second) for first, second, _ in rows[is_confounded]]
        dag = extend_to_dag(self.nodes, builder.to_dag().edges, undirected, confounded)
        return Consensus(dag, sorted(dag.undirected - majority_edges), dropped)


def _count_arcs(
    leads: IntArray, replicate: Any, parents: Any, children: Any, directed: Any, confounded: Any
) -> tuple[Any, ...]:
    """Return each distinct arc's flat matrix index, and its forward, backward and <-> counts."""
    cells = leads[parents] * len(leads) + children
    # A replicate in which two members of a group have the same child counts once.
    rows = np.unique(replicate.astype(np.int64) * len(leads) ** 2 + cells, return_index=True)[1]
    unique_cells, indices = np.unique(cells[rows], return_inverse=True)
    forward = np.where(directed[rows], 1, 0.5)
    weights = forward, 1 - forward, confounded[rows]
    return unique_cells, *(np.bincount(indices, weight) for weight in weights)


def _build_edge_table(
    nodes: tuple[str, ...],
    arcs: tuple[IntArray, IntArray],
    counts: Sequence[FloatArray],
    *,
    total: int,
    threshold: float,
) -> pd.DataFrame:
    """Sum the (forward, backward, confounded) `counts` of the (parent, child) `arcs` by pair."""
    import pandas as pd

    # Pairs are keyed in alphabetical order, so that the table is independent of column order.
    names = np.array(sorted(nodes), object)
    rank = np.argsort(sorted(range(len(nodes)), key=nodes.__getitem__))
    a, b = rank[arcs[0]], rank[arcs[1]]
    forward, backward, confounded = counts
    keys, pair = np.unique(np.minimum(a, b) * len(nodes) + np.maximum(a, b), return_inverse=True)
    ascending = np.bincount(pair, np.where(a < b, forward, backward), len(keys))
    descending = np.bincount(pair, np.where(a < b, backward, forward), len(keys))
    first, second = np.divmod(keys, len(nodes))
    strength = np.round((ascending + descending) / total, 12)
    direction = np.round(np.maximum(ascending, descending) / (ascending + descending), 12)
    is_reversed = (descending > ascending) & (direction > 0.5)
    columns = {
        "from": names[np.where(is_reversed, second, first)],
        "to": names[np.where(is_reversed, first, second)],
        "strength": strength,
        "direction": direction,
        "probability": strength * direction,
        "kept": strength > threshold,
        "confounded": np.round(np.bincount(pair, confounded, len(keys)) / total, 12),
    }
    order = np.lexsort((-direction, -strength))
    return pd.DataFrame({key: column[order] for key, column in columns.items()})
