"""The fitted latent model, from which each resample draws its data."""

import functools

import attrs
import numpy as np

from anchornet.arrays import BoolArray, FloatArray, IntArray
from anchornet.data import Corrections, Dataset, PreprocessingSummary
from anchornet.learning import Context
from anchornet_plugins.preprocessing._algebra import compute_covariance, compute_slopes
from anchornet_plugins.preprocessing._cells import LatentCells, compute_column_moments
from anchornet_plugins.preprocessing._gibbs import draw_cells
from anchornet_plugins.preprocessing._network import FactorNetwork, fit_network
from anchornet_plugins.preprocessing._nonlinear import fit_curves

SWEEP_COUNT = 3
EM_ITERATION_COUNT = 3


@attrs.frozen(eq=False)
class CopulaModel:
    """A Gaussian copula over a network with hidden factors. Arrays are indexed by column."""

    summary: PreprocessingSummary
    data: Dataset
    is_missing: BoolArray
    """The cells of `data` that are left to the imputer."""
    sources: IntArray
    """Each column's variable index."""
    cells: LatentCells
    """The columns followed by the factors, at a state of the full-data chain."""
    network: FactorNetwork
    is_endogenous: BoolArray
    information: FloatArray
    error_variances: FloatArray
    curve_arcs: IntArray

    def draw(self, context: Context) -> Dataset:
        """Draw the parameters by a Bayesian bootstrap, then the intervals and factors."""
        weights = self.data.weights * context.rng.exponential(size=len(self.data))
        latent = self._draw_latent_values(weights, context.rng)
        curves = fit_curves(latent, self.network.joint_adjacency, self.curve_arcs, weights)
        columns, factors = np.split(latent, [len(self.sources)])
        is_continuous = np.array([self.data.variables[j].continuous for j in self.sources])
        effects = compute_slopes(columns, factors, self.data.weights)
        effects *= (self.is_endogenous & is_continuous)[:, None]
        curves -= compute_slopes(curves, factors, self.data.weights) @ factors

        means, sds, is_transformed = self._units
        values = self.data.values.copy(order="F")
        for j in np.flatnonzero(is_continuous):
            column = values[:, self.sources[j]]
            np.copyto(
                column, means[j] + sds[j] * columns[j], where=is_transformed[j] | np.isnan(column)
            )
            if len(factors):
                column -= sds[j] * effects[j] @ factors
        values[self.is_missing] = np.nan
        corrections = Corrections(
            factors=self._index_by_sample(factors),
            factor_effects=self._index_by_variable(sds * effects, 0),
            information=self._index_by_variable(self.information, 1),
            error_variances=self._index_by_variable(self.error_variances * sds[:, 0] ** 2, 0),
            curve_arcs=self.sources[self.curve_arcs],
            curves=self._index_by_sample(curves),
        )
        return attrs.evolve(self.data, values=values, expected=None, corrections=corrections)

    @functools.cached_property
    def _units(self) -> tuple[FloatArray, FloatArray, BoolArray]:
        """Each column's mean and SD, and whether it has a marginal.

        A variable without a marginal stays in its own units, and its exact cells unchanged.
        """
        means, sds = compute_column_moments(self.data.values.T[self.sources])
        is_transformed = np.isin(self.data.names, list(self.summary.marginals))[self.sources]
        means[is_transformed], sds[is_transformed] = 0, 1
        return means, sds, is_transformed

    @functools.cached_property
    def _drawn_rows(self) -> IntArray:
        """The rows whose draws are used. Missing cells alone are left to the imputer."""
        if self.network.factor_count:
            return np.arange(len(self.data))
        is_drawn = ~self.cells.is_exact
        if not len(self.curve_arcs):
            is_drawn &= ~self.is_missing.T[self.sources]
        return np.flatnonzero(is_drawn.any(axis=0))

    def _draw_latent_values(self, weights: FloatArray, rng: np.random.Generator) -> FloatArray:
        values, rows = self.cells.values, self._drawn_rows
        if not len(rows):
            return values
        covariance = compute_covariance(values[: len(self.sources)], weights)
        network = fit_network(
            covariance,
            self.network.adjacency,
            self.network.compute_factor_covariances(covariance),
            self.is_endogenous,
            EM_ITERATION_COUNT,
        )
        cells = LatentCells(*(array.take(rows, axis=1) for array in self.cells))
        draw_cells(cells, network.compute_precision(), SWEEP_COUNT, rng, values.mean(axis=1))
        if len(rows) == len(self.data):
            return cells.values
        values = values.copy()
        values[:, rows] = cells.values
        return values

    def _index_by_sample(self, columns: FloatArray) -> FloatArray:
        by_sample = np.zeros((len(columns), self.data.samples.max() + 1))
        by_sample[:, self.data.samples] = columns
        return by_sample

    def _index_by_variable(self, by_column: FloatArray, default: float) -> FloatArray:
        by_variable = np.full((len(self.data.names), *by_column.shape[1:]), default, float)
        by_variable[self.sources] = by_column
        return by_variable
