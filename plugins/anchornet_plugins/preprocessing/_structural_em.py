"""Stochastic EM for interval and missing cells, under a network that is searched as it goes."""

import numpy as np

from anchornet.arrays import FloatArray
from anchornet_plugins.preprocessing._algebra import compute_covariance
from anchornet_plugins.preprocessing._cells import LatentCells
from anchornet_plugins.preprocessing._gibbs import draw_cells
from anchornet_plugins.preprocessing._network import FactorNetwork, fit_network
from anchornet_plugins.preprocessing._pilot import PilotSearch

ROUND_COUNT = 2
BURN_IN_STEP_COUNT = 3
AVERAGED_STEP_COUNT = 4
SWEEPS_PER_STEP = 2
ITERATIONS_PER_STEP = 3
# Many rows deepen the local optima, and curves chosen on a poor graph would bias every resample.
ROWS_PER_PERTURBATION = 150
# With fewer inexact cells in every column, one draw of them is enough to choose the model.
MIN_INEXACT_FRACTION = 0.05


def needs_em(cells: LatentCells, column_count: int) -> bool:
    return bool(cells.is_exact[:column_count].mean(axis=1).min() < 1 - MIN_INEXACT_FRACTION)


def run_structural_em(
    cells: LatentCells, search: PilotSearch, start: FactorNetwork | None = None
) -> tuple[FactorNetwork, FloatArray]:
    """Return the network and the expected covariance. `cells` are redrawn in place.

    There are no factors unless `start` has some.
    """
    columns, is_endogenous = cells.values[: len(search.allowed)], search.is_endogenous
    covariance = compute_covariance(columns)
    factor_covariances = (
        start.compute_factor_covariances(covariance) if start else covariance[:, :0]
    )
    is_iterated = needs_em(cells, len(columns))
    burn_in_count, sweep_count = BURN_IN_STEP_COUNT, SWEEPS_PER_STEP
    if cells.is_mostly_exact:
        burn_in_count = sweep_count = 1
    for _ in range(ROUND_COUNT if is_iterated else 1):
        conditional = covariance - factor_covariances @ factor_covariances.T
        adjacency = search.find_graph(
            conditional,
            perturb=factor_covariances.size > 0,
            min_perturbation_count=search.row_count // ROWS_PER_PERTURBATION,
        )
        if is_iterated:
            total = np.zeros_like(covariance)
            for step in range(burn_in_count + AVERAGED_STEP_COUNT):
                network = fit_network(
                    covariance, adjacency, factor_covariances, is_endogenous, ITERATIONS_PER_STEP
                )
                draw_cells(cells, network.compute_precision(), sweep_count, search.context.rng)
                covariance = compute_covariance(columns)
                factor_covariances = network.compute_factor_covariances(covariance)
                if step >= burn_in_count:
                    total += covariance
            covariance = total / AVERAGED_STEP_COUNT
            factor_covariances = network.compute_factor_covariances(covariance)
        network = fit_network(covariance, adjacency, factor_covariances, is_endogenous)
        factor_covariances = network.factor_covariances
    return network, covariance
