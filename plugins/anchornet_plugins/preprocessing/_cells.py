"""Cells on the normal scale of a Gaussian copula, in which a tied value is an interval."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from anchornet.arrays import BoolArray, FloatArray, IntArray

# A narrower interval of the normal scale is replaced by its mean.
MIN_INTERVAL_WIDTH = 0.1
MIN_TIE_COUNT = 3
MAX_MINOR_FRACTION = 0.15
# Blocks of this size keep the temporary arrays in the cache.
CELLS_PER_BLOCK = 20_000


class LatentCells(NamedTuple):
    """Indexed `[column, row]`. An exact cell has equal bounds; a missing one, infinite bounds."""

    values: FloatArray
    lower: FloatArray
    upper: FloatArray

    @property
    def is_exact(self) -> BoolArray:
        return np.equal(self.lower, self.upper)

    @property
    def is_mostly_exact(self) -> bool:
        """Whether a chain forgets its start within a sweep or two."""
        return bool(self.is_exact.mean(axis=1).min() > 1 - MAX_MINOR_FRACTION)

    @property
    def is_observed(self) -> BoolArray:
        return np.logical_or(np.isfinite(self.lower), np.isfinite(self.upper))

    @property
    def is_interval(self) -> BoolArray:
        return self.is_observed & ~self.is_exact


def compute_normal_scores(columns: FloatArray, is_ranked: BoolArray | None = None) -> LatentCells:
    """Return each cell's interval of the normal scale, with its mean as the value.

    A column for which `is_ranked` is false is only standardised. A missing cell's value is 0.
    """
    cells = standardize_columns(columns)
    indices = np.arange(len(columns)) if is_ranked is None else np.flatnonzero(is_ranked)
    for block in np.array_split(indices, 1 + columns.size // CELLS_PER_BLOCK):
        _rank_columns(columns, block, cells)
    return cells


def _rank_columns(columns: FloatArray, indices: IntArray, cells: LatentCells) -> None:
    """Write the normal scores of the columns at `indices` to `cells`."""
    order = np.argsort(columns[indices], axis=1)
    ordered = columns[indices[:, None], order]
    # Runs of equal values, numbered through all columns. Missing values come last.
    is_observed = ~np.isnan(ordered)
    is_start = is_observed.copy()
    is_start[:, 1:] &= ordered[:, 1:] != ordered[:, :-1]
    runs = np.cumsum(is_start[is_observed]) - 1
    run_columns, starts = np.nonzero(is_start)
    counts, totals = np.bincount(runs), is_observed.sum(axis=1)[run_columns]
    lower, upper = ndtri(starts / totals), ndtri((starts + counts) / totals)
    means = (compute_normal_density(lower) - compute_normal_density(upper)) * totals / counts
    is_exact = (counts < MIN_TIE_COUNT) | (upper - lower <= MIN_INTERVAL_WIDTH)
    lower[is_exact] = upper[is_exact] = means[is_exact]
    cell_indices = indices[run_columns[runs]], order[is_observed]
    for array, by_run in zip(cells, (means, lower, upper), strict=True):
        array[cell_indices] = by_run[runs]


def standardize_columns(columns: FloatArray) -> LatentCells:
    """Return z-scores as exact cells."""
    means, sds = compute_column_moments(columns)
    is_missing = np.isnan(columns)
    values = np.ascontiguousarray(np.where(is_missing, 0, (columns - means) / sds))
    lower, upper = values.copy(), values.copy()
    lower[is_missing], upper[is_missing] = -np.inf, np.inf
    return LatentCells(values, lower, upper)


def append_missing_columns(cells: LatentCells, count: int) -> LatentCells:
    padding = standardize_columns(np.full((count, cells.values.shape[1]), np.nan))
    return LatentCells(*map(np.vstack, zip(cells, padding, strict=True)))


def compute_column_moments(columns: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the observed means and SDs, as `[column, 1]`. A constant column has an SD of 1."""
    is_observed = ~np.isnan(columns)
    counts = np.maximum(np.count_nonzero(is_observed, axis=1, keepdims=True), 1)
    deviations = np.where(is_observed, columns, 0)
    means = deviations.sum(axis=1, keepdims=True) / counts
    deviations -= means
    deviations *= is_observed
    sds = np.sqrt(np.vecdot(deviations, deviations)[:, None] / counts)
    return means, np.where(sds > 0, sds, 1)


def compute_normal_density(z: FloatArray) -> FloatArray:
    density: FloatArray = np.exp(-z * z / 2) / np.sqrt(2 * np.pi)
    return density
