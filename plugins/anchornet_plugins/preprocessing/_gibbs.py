"""Gibbs sampling of interval and missing cells under a multivariate normal model."""

import math

import numpy as np
from scipy.special import ndtr

from anchornet.arrays import FloatArray
from anchornet.compiled import (
    RngState,
    compile_inline,
    compile_vector_kernel,
    create_rng_state,
    draw_normal,
    draw_uniform,
)
from anchornet_plugins.preprocessing._algebra import compute_covariance, invert_shrunk
from anchornet_plugins.preprocessing._cells import LatentCells, compute_normal_density
from anchornet_plugins.preprocessing._network import FactorNetwork

# Bounds the sweeps under the saturated model, each of which computes and inverts the covariance.
MAX_OPERATION_COUNT = 2e8
MAX_SATURATED_COLUMN_COUNT = 1000
MAX_Z_SCORE = 40
# Rows are independent, so a block of them stays in the cache through all its sweeps.
ROWS_PER_BLOCK = 1024


def draw_cells(
    cells: LatentCells,
    precision: FloatArray,
    sweep_count: int,
    rng: np.random.Generator,
    means: FloatArray | None = None,
) -> None:
    """Redraw the inexact cells of `cells.values` in place. `means` default to those of `cells`."""
    means = cells.values.mean(axis=1) if means is None else means
    _run_sweeps(*cells, means, precision, sweep_count, create_rng_state(rng))


def draw_saturated(cells: LatentCells, sweep_count: int, rng: np.random.Generator) -> None:
    """Run stochastic EM under an unrestricted covariance, in place."""
    column_count, row_count = cells.values.shape
    if cells.is_exact.all():
        return
    if column_count > MAX_SATURATED_COLUMN_COUNT:
        draw_cells(cells, np.eye(column_count), 1, rng)
        return
    if cells.is_mostly_exact:
        sweep_count //= 2
    affordable_count = math.ceil(MAX_OPERATION_COUNT / column_count**2 / (column_count + row_count))
    for _ in range(min(sweep_count, affordable_count)):
        draw_cells(cells, invert_shrunk(compute_covariance(cells.values), row_count), 1, rng)


def compute_information(cells: LatentCells, network: FactorNetwork) -> FloatArray:
    """Return the fraction of each column's conditional variance that its observed cells fix."""
    information = np.ones(len(network.variances))
    is_interval, observed_counts = cells.is_interval, cells.is_observed.sum(axis=1)
    if not is_interval.any():
        return information
    precision = network.compute_precision()
    centered = cells.values - cells.values.mean(axis=1, keepdims=True)
    for j in np.flatnonzero(is_interval.any(axis=1)):
        rows = is_interval[j]
        neighbours = np.flatnonzero(precision[j])
        means = cells.values[j] - precision[j, neighbours] @ centered[neighbours] / precision[j, j]
        bounds = np.array([cells.lower[j, rows], cells.upper[j, rows]]) - means[rows]
        z = (bounds * math.sqrt(precision[j, j])).clip(-MAX_Z_SCORE, MAX_Z_SCORE)
        densities, mass = compute_normal_density(z), np.maximum(ndtr(z[1]) - ndtr(z[0]), 1e-9)
        variances = 1 - np.diff(z * densities, axis=0) / mass
        variances -= (np.diff(densities, axis=0) / mass) ** 2
        information[j] -= variances.clip(0, 1).sum() / observed_counts[j]
    return information


@compile_vector_kernel
def _run_sweeps(
    values: FloatArray,
    lower: FloatArray,
    upper: FloatArray,
    means: FloatArray,
    precision: FloatArray,
    sweep_count: int,
    rng: RngState,
) -> None:
    column_count, row_count = values.shape
    predictions, rows = np.empty(ROWS_PER_BLOCK), np.empty(ROWS_PER_BLOCK, np.uint32)
    step_count = sweep_count * column_count
    for step in range(step_count * math.ceil(row_count / ROWS_PER_BLOCK)):
        j, start, inexact_count = step % column_count, step // step_count * ROWS_PER_BLOCK, 0
        for i in range(np.uint64(start), np.uint64(min(start + ROWS_PER_BLOCK, row_count))):
            rows[inexact_count] = i
            inexact_count += lower[j, i] < upper[j, i]
        if inexact_count == 0:
            continue
        for k in range(inexact_count):
            predictions[k] = means[j]
        for other in range(column_count):
            if other != j and precision[j, other] != 0:
                slope = -precision[j, other] / precision[j, j]
                source, mean = values[other], means[other]
                for k in range(inexact_count):
                    predictions[k] += slope * (source[rows[k]] - mean)
        scale = math.sqrt(precision[j, j])
        for k in range(inexact_count):
            i, prediction = rows[k], predictions[k]
            a, b = (lower[j, i] - prediction) * scale, (upper[j, i] - prediction) * scale
            values[j, i] = prediction + draw_truncated_normal(a, b, rng) / scale


@compile_inline
def draw_truncated_normal(lower: float, upper: float, rng: RngState) -> float:
    """Rejection sampling with a uniform, normal or exponential proposal."""
    sign = 1.0
    if upper < -lower:
        sign, lower, upper = -1.0, -upper, -lower
    mode = max(lower, 0.0)
    rate = (mode + math.sqrt(mode * mode + 4)) / 2
    while True:
        # NaN fails every comparison, so it ends the loop.
        if (upper - lower) * rate < 2:
            z = lower + (upper - lower) * draw_uniform(rng)
            is_rejected = draw_uniform(rng) > math.exp((mode * mode - z * z) / 2)
        elif lower < -0.3:
            z = draw_normal(rng)
            is_rejected = z < lower or z > upper
        else:
            z = lower - math.log(1 - draw_uniform(rng)) / rate
            is_rejected = z > upper or draw_uniform(rng) > math.exp((rate - z) * (z - rate) / 2)
        if not is_rejected:
            return sign * z
