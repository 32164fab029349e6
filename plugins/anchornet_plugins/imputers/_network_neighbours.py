"""The fitted bn-nn imputer: for each incomplete row a training set, a network and donors."""

import functools
import math
from typing import TYPE_CHECKING, NamedTuple

import attrs
import numpy as np

from anchornet.arrays import BoolArray, FloatArray, IntArray, Record
from anchornet.compiled import RngState, compile_kernel, create_rng_state, draw_integer
from anchornet.data import Dataset, Expected
from anchornet.learning import Context, PreparedSearch
from anchornet_plugins.imputers._donors import DonorPool, TrainingSet, impute_row

if TYPE_CHECKING:
    from anchornet_plugins.imputers.neighbours import NetworkNeighbour

# The rows of one task share a copy of the training data and a random stream.
ROWS_PER_TASK = 16
# Sharing leaves the distribution of each row's network, and so of its imputation, unchanged.
MAX_ROWS_FOR_OWN_NETWORKS = 3000
MIN_ROWS_TO_SUBTRACT = 2000
NO_SCATTER = np.empty((0, 0))


class MissingIndex(NamedTuple):
    """Column j is missing in the first `counts[j]` of `rows[j]`."""

    rows: IntArray
    counts: IntArray
    values: FloatArray
    """The values of `rows`, so that each column ends with its observed values."""
    origins: FloatArray
    """An observed value of each column, whose subtraction keeps cross-products precise."""


class TrainedNetwork(NamedTuple):
    data: Dataset
    arcs: IntArray


@attrs.frozen(eq=False)
class FittedNeighbours:
    """The rows that networks are learned from, and the rows that donate values."""

    options: NetworkNeighbour
    training_data: Dataset
    missing_index: MissingIndex
    pool: DonorPool
    prepared_search: PreparedSearch

    @classmethod
    def from_dataset(
        cls, options: NetworkNeighbour, train: Dataset, context: Context
    ) -> FittedNeighbours:
        data = train.complete_rows() if options.trains_on_complete_rows else train
        is_missing = data.gaps.T
        row_order = np.argsort(~is_missing, axis=1, kind="stable")
        sorted_values = np.ascontiguousarray(np.take_along_axis(data.values.T, row_order, axis=1))
        variances = np.ma.masked_invalid(train.values).var(axis=0, ddof=1).filled(0)
        level_counts = np.array([len(variable.levels) for variable in train.variables])
        return cls(
            options=options,
            training_data=data,
            missing_index=MissingIndex(
                row_order,
                is_missing.sum(axis=1),
                sorted_values,
                np.nan_to_num(sorted_values[:, -1]),
            ),
            pool=DonorPool(train.values.T, variances, level_counts),
            prepared_search=context.learner(data, options.score, options.search),
        )

    def fill(self, rows: Dataset, context: Context) -> Dataset:
        missing_counts = rows.gaps.sum(axis=1)
        is_recipient = missing_counts > 0
        if self.options.max_missing is not None:
            is_recipient &= missing_counts <= self.options.max_missing
        values = rows.values.copy()
        if is_recipient.any():
            shared_network = None
            if self.options.shared:
                shared_network = self._learn_network(self._create_buffers(), 1, context)
            task = functools.partial(self._impute_block, values[is_recipient], shared_network)
            records = context.map(task, math.ceil(is_recipient.sum() / ROWS_PER_TASK), "Imputing")
            values[is_recipient] = np.concatenate([record["values"] for record in records])
        return rows.filled(values)

    def _impute_block(
        self,
        recipients: FloatArray,
        shared_network: TrainedNetwork | None,
        block_index: int,
        context: Context,
    ) -> Record:
        options = self.options
        buffers = self._create_buffers()
        rows = recipients[block_index * ROWS_PER_TASK : (block_index + 1) * ROWS_PER_TASK].copy()
        rng = create_rng_state(context.rng)
        is_large = len(self.training_data) > MAX_ROWS_FOR_OWN_NETWORKS
        rows_per_network = options.rows_per_network or (ROWS_PER_TASK if is_large else 1)
        for index, row in enumerate(rows):
            if index % rows_per_network == 0:
                data, arcs = shared_network or self._learn_network(buffers, options.share, context)
            if options.min_edges and _compute_coverage(arcs, ~np.isnan(row)) < options.min_edges:
                continue
            scatter = data.expected.scatter if data.expected else NO_SCATTER
            training = TrainingSet(data.values.T, data.weights, scatter)
            impute_row(row, self.pool, arcs, training, options.uses_all_variables, rng)
        return {"values": rows}

    def _create_buffers(self) -> tuple[FloatArray, FloatArray]:
        """Return the training columns, and the same about their origins with a column of ones."""
        values = self.training_data.values.T
        # The allocator reuses one large block, but returns several smaller ones to the system.
        buffer = np.empty((2 * len(values) + 1, len(self.training_data)))
        columns, shifted = np.split(buffer, [len(values)])
        columns[:], shifted[-1] = values, 1
        np.subtract(columns, self.missing_index.origins[:, None], out=shifted[:-1])
        return columns, shifted

    def _learn_network(
        self, buffers: tuple[FloatArray, FloatArray], row_fraction: float, context: Context
    ) -> TrainedNetwork:
        """Learn from a random `row_fraction` of the rows, whose missing values are redrawn."""
        columns, shifted = buffers
        row_count = len(self.training_data)
        sample_size = max(round(row_fraction * row_count), min(3, row_count))
        rng = create_rng_state(context.rng)
        weights = _draw_training_set(columns, shifted, self.missing_index, sample_size, rng)
        data = self.training_data.replace_values(columns.T, weights)
        if row_count >= MIN_ROWS_TO_SUBTRACT and not self.pool.level_counts.any():
            # Subtracting the few excluded rows is faster than copying the others for the score.
            excluded = shifted.take(np.flatnonzero(weights == 0), axis=1)
            all_products = shifted @ shifted.T
            products = all_products - excluded @ excluded.T
            means = products[-1, :-1] / sample_size
            scatter = products[:-1, :-1] - sample_size * np.outer(means, means)
            # A column that varies only in excluded rows is constant, but for rounding errors.
            is_varying = scatter.diagonal() > 1e-9 * all_products.diagonal()[:-1]
            scatter *= np.outer(is_varying, is_varying)
            data = attrs.evolve(
                data, expected=Expected(self.missing_index.origins + means, scatter)
            )
        return TrainedNetwork(data, np.ascontiguousarray(self.prepared_search(data, context).arcs))


def _compute_coverage(arcs: IntArray, is_observed: BoolArray) -> float:
    """Return the proportion of the edges and isolated nodes that are fully observed in a row."""
    isolated_nodes = np.setdiff1d(np.arange(len(is_observed)), arcs)
    return float(np.append(is_observed[arcs].all(axis=1), is_observed[isolated_nodes]).mean())


@compile_kernel
def _draw_training_set(
    columns: FloatArray,
    shifted: FloatArray,
    missing_index: MissingIndex,
    sample_size: int,
    rng: RngState,
) -> FloatArray:
    """Redraw missing values from their columns; return weights that select `sample_size` rows."""
    row_count = columns.shape[1]
    for j in range(len(columns)):
        rows, missing_count = missing_index.rows[j], missing_index.counts[j]
        observed, origin = missing_index.values[j, missing_count:], missing_index.origins[j]
        for i in range(missing_count):
            value = observed[draw_integer(rng, len(observed))] if len(observed) else 0.0
            columns[j, rows[i]], shifted[j, rows[i]] = value, value - origin
    weights = np.ones(row_count)
    # Floyd's algorithm samples the rows to exclude.
    for last_row in range(sample_size, row_count):
        row = draw_integer(rng, last_row + 1)
        weights[row if weights[row] else last_row] = 0.0
    return weights
