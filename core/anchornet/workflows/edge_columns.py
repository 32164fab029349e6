"""Adding effect sizes, and the basis of each arrow, to the edge tables of `learn`."""

import attrs
import numpy as np

from anchornet.graphs import Dag, Rules
from anchornet.results import Average, BestNetwork
from anchornet.results.orientation import classify_edges
from anchornet.workflows.averaging import refine_dag
from anchornet.workflows.coefficients import (
    estimate_from_fit,
    estimate_from_replicates,
    find_reportable_variables,
    index_arcs,
)
from anchornet.workflows.pipeline import Pipeline
from anchornet.workflows.stages import SearchOutput


def find_ambiguous_pairs(output: SearchOutput, pipeline: Pipeline) -> set[frozenset[str]]:
    """Return the edges of the best DAG that a hidden common cause fits about as well, or better."""
    dag = output.dag
    refinement = refine_dag(dag.arcs, output.latent_data, output.scorer, pipeline.confounding)
    arcs = refinement.arcs[refinement.is_ambiguous].tolist()
    return {frozenset((dag.nodes[parent], dag.nodes[child])) for parent, child in arcs}


def annotate_best(
    best: BestNetwork, output: SearchOutput, rules: Rules, ambiguous_pairs: set[frozenset[str]]
) -> BestNetwork:
    """Add the columns to the best network, which remains a DAG even where a pair is confounded."""
    arcs = index_arcs(best.edges, output.dag.nodes)
    edges = best.edges.assign(**estimate_from_fit(arcs, output.latent_data, output.scorer))
    as_average = edges.assign(
        kept=True, direction=np.where(edges["directed"], 1, 0.5), confounded=0
    )
    columns = classify_edges(as_average, rules, ambiguous_pairs)
    return attrs.evolve(best, edges=edges.assign(**columns))


def annotate_average(
    average: Average,
    consensus: Dag,
    output: SearchOutput,
    rules: Rules,
    ambiguous_pairs: set[frozenset[str]],
) -> Average:
    """Add the columns to an average, and remove the coefficients that may not be stored."""
    data, replicates = output.latent_data, average.replicates
    if replicates is None or "coefficient" not in replicates:
        columns = _estimate_from_consensus(average, consensus, output)
    else:
        is_reportable = find_reportable_variables(data)
        mask = is_reportable[replicates["from"]] & is_reportable[replicates["to"]]
        masked = {key: replicates[key].where(mask) for key in ("coefficient", "unit_variance")}
        average = attrs.evolve(average, replicates=replicates.assign(**masked))
        columns = estimate_from_replicates(average, data)
    edges = average.edges.assign(**columns)
    bases = classify_edges(edges, rules, ambiguous_pairs)
    return attrs.evolve(average, edges=edges.assign(**bases))


def _estimate_from_consensus(
    average: Average, dag: Dag, output: SearchOutput
) -> dict[str, np.ndarray]:
    """Return the three columns from one fit of the consensus. Only kept edges have values."""
    rows = {frozenset(edge): row for row, edge in enumerate(dag.edges)}
    pairs = zip(average.edges["from"].tolist(), average.edges["to"].tolist(), strict=True)
    indices = [rows.get(frozenset(pair), -1) for pair in pairs]
    columns = estimate_from_fit(dag.arcs, output.latent_data, output.scorer)
    return {key: np.append(column, np.nan)[indices] for key, column in columns.items()}
