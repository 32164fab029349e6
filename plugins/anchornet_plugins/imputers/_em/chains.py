"""EM for data with categorical variables: Gibbs chains approximate the E-step."""

import copy
import math
from collections.abc import Iterable

import numpy as np

from anchornet.arrays import FloatArray, IntArray
from anchornet.compiled import create_rng_state
from anchornet.data import Dataset
from anchornet.errors import AnchornetError
from anchornet.graphs import Dag
from anchornet_plugins.imputers._em.gibbs import FlatNetwork, run_gibbs_sweeps
from anchornet_plugins.imputers._em.linear import Standardiser, list_parents, solve_regressions

SWEEPS_PER_UPDATE = 2
BURN_IN_SWEEP_COUNT = 3
SAMPLING_SWEEP_COUNT = 30
# The pseudo-count added to each stratum of a table, so that chains can reach every level.
PSEUDO_COUNT = 1.0
MAX_TABLE_SIZE = 1_000_000


class ChainState:
    """An `EmState` with one standardised copy of the data per chain, stacked by rows."""

    def __init__(self, data: Dataset, chain_count: int, rng: np.random.Generator) -> None:
        self.standardiser = Standardiser.from_dataset(data)
        self.chain_count = chain_count
        self.level_counts = np.array([len(variable.levels) for variable in data.variables])
        self.column_starts = np.append(0, np.cumsum(np.maximum(self.level_counts, 1)))
        columns = self.standardiser.standardise_values(data.values).T
        self.observed_columns = [column[~np.isnan(column)] for column in columns]
        self._set_data(data, rng)

    def update_without_network(self) -> None:
        """Do nothing: the sampler needs a network."""

    def update_parameters(self, dag: Dag, rng: np.random.Generator) -> None:
        self.network = self._fit_network(dag)
        self._run_sweeps(SWEEPS_PER_UPDATE, rng)

    def compute_mean_shifts(self) -> FloatArray:
        observed_means, observed_sds = np.transpose(
            [(x.mean(), x.std() or 1) if len(x) else (0, 1) for x in self.observed_columns]
        )
        means = self.weights @ self.values / self.weights.sum()
        return np.asarray((means - observed_means) / observed_sds)

    def draw_search_data(self, rng: np.random.Generator) -> Dataset:
        return self.draw_imputations(rng)

    def draw_imputations(self, rng: np.random.Generator) -> Dataset:
        values = self.standardiser.restore_units(np.asfortranarray(self.values))
        return self.data.filled(*np.split(values, self.chain_count))

    def compute_expectations(self, rng: np.random.Generator) -> FloatArray:
        totals = np.zeros((len(self.data), self.column_starts[-1]))
        self._run_sweeps(SAMPLING_SWEEP_COUNT, rng, totals)
        return totals / (SAMPLING_SWEEP_COUNT * self.chain_count)

    def impute_expected_values(self, rng: np.random.Generator) -> Dataset:
        starts, means = self.column_starts, self.compute_expectations(rng)
        values = means[:, starts[:-1]]
        for i in np.flatnonzero(self.level_counts):
            values[:, i] = means[:, starts[i] : starts[i + 1]].argmax(axis=1)
        return self.data.filled(self.standardiser.restore_units(values, within_range=True))

    def condition_on_rows(
        self, rows: Dataset, rng: np.random.Generator, *, converge: bool = True
    ) -> ChainState:
        state = copy.copy(self)
        state._set_data(rows, rng)
        state._run_sweeps(SAMPLING_SWEEP_COUNT if converge else BURN_IN_SWEEP_COUNT, rng)
        return state

    def _set_data(self, data: Dataset, rng: np.random.Generator) -> None:
        """Start the chains on `data`, with missing values drawn from the training columns."""
        self.data = data
        self.missing_mask = np.ascontiguousarray(data.gaps)
        columns = np.tile(self.standardiser.standardise_values(data.values).T, self.chain_count)
        for column, observed in zip(columns, self.observed_columns, strict=True):
            rows = np.flatnonzero(np.isnan(column))
            column[rows] = (
                observed[rng.integers(len(observed), size=len(rows))] if len(observed) else 0
            )
        self.values = np.ascontiguousarray(columns.T)
        self.weights = np.tile(data.weights, self.chain_count) / self.chain_count

    def _run_sweeps(
        self, sweep_count: int, rng: np.random.Generator, totals: FloatArray | None = None
    ) -> None:
        totals = np.empty((0, 0)) if totals is None else totals
        rng_state = create_rng_state(rng)
        run_gibbs_sweeps(
            self.network, self.values, self.missing_mask, sweep_count, totals, rng_state
        )

    def _fit_network(self, dag: Dag) -> FlatNetwork:
        parents = list_parents(dag.arcs, len(dag.nodes))
        discrete_nodes = np.flatnonzero(self.level_counts).tolist()
        columns = np.ascontiguousarray(self.values.T)
        codes = dict(zip(discrete_nodes, columns[discrete_nodes].astype(np.int64), strict=True))
        tables = [self._fit_log_table(i, parents[i], codes) for i in range(len(parents))]
        slopes, intercepts, precisions = self._fit_linear_terms(parents, columns, codes)
        arcs_by_parent = dag.arcs[np.argsort(dag.arcs[:, 0], kind="stable")]
        return FlatNetwork(
            level_counts=self.level_counts,
            column_starts=self.column_starts,
            parents=np.array([parent for family in parents for parent in family], np.int64),
            parent_ends=np.append(0, np.cumsum([len(family) for family in parents])),
            children=arcs_by_parent[:, 1].copy(),
            child_ends=np.searchsorted(arcs_by_parent[:, 0], np.arange(len(parents) + 1)),
            log_tables=np.concatenate(tables),
            table_ends=np.append(0, np.cumsum([len(table) for table in tables])),
            is_logistic=np.array([not self.level_counts[family].all() for family in parents]),
            slopes=slopes,
            intercepts=intercepts,
            precisions=precisions,
        )

    def _fit_log_table(
        self, child: int, parents: list[int], codes: dict[int, IntArray]
    ) -> FloatArray:
        """Return the flat log probabilities of a discrete `child` given its discrete parents."""
        if child not in codes:
            return np.empty(0)
        members = [i for i in (*parents, child) if i in codes]
        shape = self.level_counts[members].tolist()
        if math.prod(shape) > MAX_TABLE_SIZE:
            raise AnchornetError(
                f"em cannot tabulate {self.data.names[child]!r} against {len(parents)} parents; "
                "limit them, as in em:search=order(max_parents=4)"
            )
        cells = np.ravel_multi_index([codes[i] for i in members], shape)
        counts = np.bincount(cells, self.weights, math.prod(shape)).reshape(-1, shape[-1])
        marginal_counts = counts.sum(axis=0) + 1e-3
        counts += PSEUDO_COUNT * marginal_counts / marginal_counts.sum()
        table: FloatArray = np.log(counts / counts.sum(axis=1, keepdims=True)).ravel()
        return table

    def _fit_linear_terms(
        self, parents: list[list[int]], values: FloatArray, codes: dict[int, IntArray]
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the slopes, intercept and precision of each design column."""
        starts, width = self.column_starts, self.column_starts[-1]
        slopes, intercepts, precisions = np.zeros((width, width)), np.zeros(width), np.ones(width)
        continuous_nodes = np.flatnonzero(self.level_counts == 0)
        if not len(continuous_nodes):
            return slopes, intercepts, precisions
        mean, covariance = self._compute_moments(parents, values, codes)

        def list_columns(nodes: Iterable[int]) -> list[int]:
            return [column for i in nodes for column in range(starts[i], starts[i + 1])]

        outcomes = starts[continuous_nodes]
        predictors = [list_columns(parents[i]) for i in continuous_nodes]
        slopes[outcomes], variances = solve_regressions(covariance, outcomes, predictors)
        intercepts[outcomes] = mean[outcomes] - slopes[outcomes] @ mean
        precisions[outcomes] = 1 / variances
        for child in codes:
            if continuous_columns := list_columns(i for i in parents[child] if i not in codes):
                level_columns = list_columns([child])
                covariates = list_columns(i for i in parents[child] if i in codes)
                terms = continuous_columns + covariates
                family = level_columns + covariates + continuous_columns
                family_slopes, intercepts[level_columns] = _fit_discriminant(
                    mean[family],
                    covariance[family][:, family],
                    level_count=len(level_columns),
                    feature_count=len(continuous_columns),
                )
                slopes[starts[child] : starts[child + 1], terms] = family_slopes
        return slopes, intercepts, precisions

    def _compute_moments(
        self, parents: list[list[int]], values: FloatArray, codes: dict[int, IntArray]
    ) -> tuple[FloatArray, FloatArray]:
        """Return the weighted mean and covariance of the design columns that regressions use.

        The other columns, such as most SNPs of a panel, are given as standard normal.
        `values` has a row per variable.
        """
        starts, widths = self.column_starts, np.diff(self.column_starts)
        is_used = np.zeros(len(parents), bool)
        for child, family in enumerate(parents):
            if family and any(i not in codes for i in (child, *family)):
                is_used[[child, *family]] = True
        weights = self.weights / self.weights.sum()
        columns, root_weights = np.flatnonzero(np.repeat(is_used, widths)), np.sqrt(weights)
        design = np.empty((len(columns), len(weights)))
        used_starts = np.cumsum(widths * is_used) - widths
        for i in np.flatnonzero(is_used).tolist():
            terms = codes[i] == np.arange(widths[i])[:, None] if i in codes else values[i]
            np.multiply(terms, root_weights, out=design[used_starts[i] :][: widths[i]])
        mean, covariance = np.zeros(starts[-1]), np.eye(starts[-1])
        mean[columns] = design @ root_weights
        covariance[np.ix_(columns, columns)] = design @ design.T - np.outer(
            mean[columns], mean[columns]
        )
        # A variable's indicators sum to 1; a ridge of a tenth of a row removes the singularity.
        indicators = np.flatnonzero(np.repeat(self.level_counts > 0, widths))
        covariance[indicators, indicators] += 0.1 / self.weights.sum()
        return mean, covariance


def _fit_discriminant(
    mean: FloatArray, covariance: FloatArray, *, level_count: int, feature_count: int
) -> tuple[FloatArray, FloatArray]:
    """Return each level's slopes on the features and covariates, and its intercept.

    The columns are the levels, the covariates, and the features, which are normal given the rest.
    """
    given, features = slice(-feature_count), slice(-feature_count, None)
    shifts = np.linalg.solve(covariance[given, given], covariance[given, features])
    within_covariance = covariance[features, features] - covariance[features, given] @ shifts
    effects = shifts[:level_count]
    loadings = effects @ np.linalg.inv(within_covariance + 1e-6 * np.eye(feature_count))
    offsets = mean[features] - mean[given] @ shifts
    slopes = np.hstack([loadings, -loadings @ shifts[level_count:].T])
    return slopes, -loadings @ offsets - (loadings * effects).sum(axis=1) / 2
