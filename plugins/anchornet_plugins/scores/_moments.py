"""Weighted cross-products from one pass over the rows, and regressions computed from them."""

import math
from typing import NamedTuple

import numpy as np

from anchornet.arrays import FloatArray, IntArray
from anchornet.compiled import (
    compile_inline,
    compile_kernel,
    compile_vector_helper,
    compile_vector_kernel,
)
from anchornet.data import Dataset, Kind
from anchornet_plugins.stats.indicators import encode_indicators

# An RSS below this fraction of a column's sum of squares means collinearity or a perfect fit.
RESIDUAL_TOLERANCE = 1e-9
_SQRT_HALF_BITS = int(np.sqrt(0.5).view(np.int64))
_LOG_2 = math.log(2)


class Moments(NamedTuple):
    total_weight: float
    """The sum of the row weights."""
    scatter: FloatArray
    """Cross-products about the means."""
    squares: FloatArray
    """The diagonal of `scatter`."""
    min_rss: FloatArray
    """For each column, the residual sum of squares at or below which it is treated as 0."""


def build_design_and_moments(
    columns: FloatArray, weights: FloatArray
) -> tuple[FloatArray, Moments]:
    """Return the matrix from `build_weighted_design`, and its moments."""
    design = build_weighted_design(columns, weights)
    return design, Moments(*_centre_products(design @ design.T))


def compute_moments(data: Dataset) -> Moments:
    """Return the moments of all-continuous data, from `data.expected` if an imputer set it."""
    if data.expected is None:
        return build_design_and_moments(data.values.T, data.weights)[1]
    scatter = np.ascontiguousarray(data.expected.scatter)
    squares = np.diag(scatter).copy()
    return Moments(float(data.weights.sum()), scatter, squares, RESIDUAL_TOLERANCE * squares)


def encode_variables(
    data: Dataset, indicator_kinds: tuple[Kind, ...]
) -> tuple[FloatArray, IntArray]:
    """Return the regressors, with shape (columns, rows), and each variable's first column.

    A continuous variable has one column. One of `indicator_kinds` has an indicator for each level
    that occurs, except the first.
    """
    variable_indices, column_starts, indicator_codes = [], [0], {}
    for index, variable in enumerate(data.variables):
        if variable.kind == "continuous":
            variable_indices.append(index)
        elif variable.kind in indicator_kinds:
            # The indicator of a level that is absent from a resample would be collinear.
            codes = np.flatnonzero(np.bincount(data.values[:, index].astype(int), data.weights))
            indicator_codes[index] = codes[1:]
            variable_indices += [index] * (len(codes) - 1)
        column_starts.append(len(variable_indices))
    columns = data.values.T.take(variable_indices, axis=0)
    for index, codes in indicator_codes.items():
        start, stop = column_starts[index : index + 2]
        columns[start:stop] = encode_indicators(data.values[:, index], codes).T
    return columns, np.array(column_starts)


@compile_kernel
def build_weighted_design(columns: FloatArray, weights: FloatArray) -> FloatArray:
    """Return each column times the square root of the weights, and that root as a last column.

    Rows of weight 0 are dropped. Each column's first value is subtracted from it, so a large offset
    costs no precision and a constant column is exactly 0.
    """
    active_rows = np.empty(len(weights), np.uint32)
    row_count = 0
    for row in range(len(weights)):
        active_rows[row_count] = row
        row_count += weights[row] > 0
    design = np.empty((len(columns) + 1, row_count))
    root_weights = design[-1]
    for i in range(row_count):
        root_weights[i] = math.sqrt(weights[active_rows[i]])
    for j in range(len(columns) if row_count else 0):
        source, target, origin = columns[j], design[j], columns[j, active_rows[0]]
        for i in range(row_count):
            target[i] = (source[active_rows[i]] - origin) * root_weights[i]
    return design


@compile_kernel
def _centre_products(products: FloatArray) -> tuple[float, FloatArray, FloatArray, FloatArray]:
    column_count = len(products) - 1
    total, sums = products[column_count, column_count], products[column_count]
    scatter = np.empty((column_count, column_count))
    squares = np.empty(column_count)
    min_rss = np.empty(column_count)
    for a in range(column_count):
        for b in range(column_count):
            scatter[a, b] = products[a, b] - sums[a] * sums[b] / total
        squares[a], min_rss[a] = scatter[a, a], RESIDUAL_TOLERANCE * products[a, a]
    return total, scatter, squares, min_rss


@compile_vector_kernel
def compute_rss(
    moments: Moments, columns: IntArray, regressor_count: int, out: FloatArray
) -> float:
    """Regress `columns[regressor_count]` on the earlier columns, and with each later one toggled.

    Return the residual sum of squares, and write each toggle's to `out`; 0 marks a regression
    that cannot be fitted. Only the `scatter` rows of the regressors and the response are read.
    """
    work = np.empty((regressor_count + 4, len(columns)))
    return _eliminate_regressors(moments, columns, regressor_count, work, out)


@compile_vector_helper
def _eliminate_regressors(
    moments: Moments, columns: IntArray, regressor_count: int, work: FloatArray, out: FloatArray
) -> float:
    _, scatter, squares, min_rss = moments
    width, child = len(columns), columns[regressor_count]
    variance, covariance, removal_rss = work[-1], work[-2], work[-3]
    for j in range(width):
        column = np.uint64(columns[j])
        variance[j], covariance[j] = squares[column], scatter[child, column]
    # One Cholesky elimination serves all toggles.
    for t in range(regressor_count):
        if variance[t] <= min_rss[columns[t]]:
            return 0.0
        row, source = work[t], scatter[columns[t]]
        for j in range(width):
            row[j] = source[np.uint64(columns[j])]
        # Two earlier rows at a time, which halves the loads and stores of `row`.
        for s in range(0, t, 2):
            first, second = work[s], work[s + (s + 1 < t)]
            first_factor, second_factor = first[t], second[t] if s + 1 < t else 0.0
            for j in range(width):
                row[j] -= first_factor * first[j] + second_factor * second[j]
        scale = 1 / math.sqrt(variance[t])
        child_loading = row[regressor_count] * scale
        for j in range(width):
            row[j] *= scale
            variance[j] -= row[j] * row[j]
            covariance[j] -= child_loading * row[j]
    rss: float = variance[regressor_count]
    if rss <= min_rss[child]:
        return 0.0
    has_removal_rss = False
    for j in range(np.uint64(regressor_count + 1), np.uint64(width)):
        toggled_rss = 0.0
        if variance[j] > min_rss[np.uint64(columns[j])]:
            toggled_rss = rss - covariance[j] * covariance[j] / variance[j]
        else:
            if not has_removal_rss:
                _compute_removal_rss(work, regressor_count)
                has_removal_rss = True
            for t in range(regressor_count):
                if columns[t] == columns[j]:
                    toggled_rss = rss + removal_rss[t]
        out[j - np.uint64(regressor_count + 1)] = (
            toggled_rss if toggled_rss > min_rss[child] else 0.0
        )
    return rss


@compile_vector_helper
def take_logarithms(values: FloatArray) -> None:
    """Replace each positive value by its logarithm, and any other by infinity.

    A call of `math.log` would keep the loop from being vectorised.
    """
    for i in range(len(values)):
        # The value is 2^exponent (1 + z) / (1 - z), with |z| < 0.172.
        bits = np.float64(values[i]).view(np.int64)
        exponent = (bits - _SQRT_HALF_BITS) >> 52
        mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
        z = (mantissa - 1) / (mantissa + 1)
        # Kernels do not unroll loops, so a loop over the terms would prevent vectorisation.
        w = z * z
        series = 2 / 11 + w * (2 / 13 + w * (2 / 15 + w * (2 / 17 + w * (2 / 19))))
        series = 2 + w * (2 / 3 + w * (2 / 5 + w * (2 / 7 + w * (2 / 9 + w * series))))
        logarithm = np.float64(np.int32(exponent)) * _LOG_2 + z * series
        values[i] = logarithm if values[i] > 0 else math.inf


@compile_vector_kernel
def absorb_indicators(
    moments: Moments, counts: FloatArray, start: int, columns: IntArray, regressor_count: int
) -> tuple[Moments, IntArray]:
    """Partial one variable's indicators out of `columns`, in time linear in its levels.

    The indicators begin at column `start` and sum to `counts`. Their scatter is a diagonal matrix
    less one of rank 1, which the Sherman-Morrison formula inverts.
    Returns the `moments` and `columns` to pass to `residuals`.
    """
    width, stop = len(columns), start + len(counts)
    inverse, remainder = np.empty(len(counts)), moments.total_weight
    for level in range(len(counts)):
        inverse[level] = 1 / (
            moments.squares[start + level] + counts[level] ** 2 / moments.total_weight
        )
        remainder -= counts[level] ** 2 * inverse[level]
    scatter, local_columns = np.empty((regressor_count + 1, width)), np.empty(width, np.int64)
    squares, min_rss, sums = np.empty(width), np.empty(width), np.empty(width)
    for j in range(width):
        row, total, explained = moments.scatter[columns[j], start:stop], 0.0, 0.0
        for level in range(len(counts)):
            total += row[level] * inverse[level] * counts[level]
            explained += row[level] * inverse[level] * row[level]
        sums[j], min_rss[j], local_columns[j] = total, moments.min_rss[columns[j]], j
        squares[j] = moments.squares[columns[j]] - explained - total * total / remainder
        for t in range(min(j, regressor_count) + 1):
            other, explained = moments.scatter[columns[t], start:stop], total * sums[t] / remainder
            for level in range(len(counts)):
                explained += row[level] * inverse[level] * other[level]
            scatter[t, j] = moments.scatter[columns[t], columns[j]] - explained
            if j <= regressor_count:
                scatter[j, t] = scatter[t, j]
            if columns[t] == columns[j]:
                local_columns[j] = local_columns[t]
    return Moments(moments.total_weight, scatter, squares, min_rss), local_columns


@compile_inline
def _compute_removal_rss(work: FloatArray, regressor_count: int) -> None:
    """Set `work[-3]` to the rise in RSS from removing each regressor, by inverting the factor."""
    removal_rss, inverse = work[-3], work[-4]
    for t in range(regressor_count):
        removal_rss[t] = 1 / work[t, t]
    for parent in range(np.uint64(regressor_count)):
        precision = coefficient = 0.0
        for t in range(parent, np.uint64(regressor_count)):
            total = 1.0 if t == parent else 0.0
            for s in range(parent, t):
                total -= inverse[s] * work[s, t]
            inverse[t] = total * removal_rss[t]
            precision += inverse[t] * inverse[t]
            coefficient += inverse[t] * work[t, regressor_count]
        removal_rss[parent] = coefficient * coefficient / precision
