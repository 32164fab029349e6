"""Covariances and regressions of complete arrays that are indexed `[column, row]`."""

import numpy as np

from anchornet.arrays import FloatArray, IntArray

RIDGE = 1e-6


def compute_covariance(columns: FloatArray, weights: FloatArray | None = None) -> FloatArray:
    """The columns are about standardised, so no precision is lost by not centring them."""
    scaled = columns if weights is None else columns * np.sqrt(weights)
    weights = np.ones(columns.shape[1]) if weights is None else weights
    means = columns @ weights / weights.sum()
    covariance: FloatArray = scaled @ scaled.T
    covariance /= weights.sum()
    covariance -= np.outer(means, means)
    return covariance


def invert_shrunk(covariance: FloatArray, row_count: int) -> FloatArray:
    """Invert the covariance of standardised columns, after shrinking it to the identity."""
    shrinkage = len(covariance) / (len(covariance) + row_count)
    return np.linalg.inv((1 - shrinkage) * covariance + shrinkage * np.eye(len(covariance)))


def compute_slopes(
    responses: FloatArray, regressors: FloatArray, weights: FloatArray | float = 1.0
) -> FloatArray:
    """Return weighted least-squares slopes, beside an intercept, as `[response, regressor]`."""
    design = np.vstack([regressors, np.ones(regressors.shape[1])])
    weighted = design * weights
    gram = weighted @ design.T + RIDGE * np.eye(len(design))
    return np.linalg.solve(gram, weighted @ responses.T)[:-1].T


def rescale_columns(columns: FloatArray) -> FloatArray:
    """Give each column a mean of 0 and, unless it is constant, a variance of 1."""
    centered = columns - columns.mean(axis=1, keepdims=True)
    rescaled: FloatArray = centered / np.maximum(centered.std(axis=1, keepdims=True), 1e-9)
    return rescaled


def find_neighbours(columns: FloatArray, indices: IntArray, count: int) -> IntArray:
    """Return the `count` other columns that correlate most with each column in `indices`."""
    rescaled = rescale_columns(columns)
    strengths = abs(rescaled[indices] @ rescaled.T)
    strengths[np.arange(len(indices)), indices] = -1
    count = min(count, len(columns) - 1)
    return np.argpartition(-strengths, count, axis=1)[:, :count]
