"""A likelihood under which a variable of any type may be a parent of any other.

A set of variables is modelled as a table of its discrete members, and a normal distribution of
its continuous members with means additive in the discrete ones. A family's score is the
log-likelihood of the set with the child minus that of the set without it. Equivalent DAGs therefore
tie, a continuous child gets a linear regression, and a discrete child of continuous parents gets
a logistic form without iterative fitting.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from anchornet.arrays import BoolArray, FloatArray, IntArray
from anchornet.compiled import compile_inline, compile_kernel
from anchornet.data import Dataset, Kind
from anchornet.protocols import CompiledScore
from anchornet_plugins.scores._corrections import (
    append_curves,
    compute_curve_offsets,
    has_curves,
    has_factors,
    remove_factors,
    subtract_error_variances,
)
from anchornet_plugins.scores._counts import CountState, build_count_state, score_table
from anchornet_plugins.scores._moments import (
    Moments,
    absorb_indicators,
    build_design_and_moments,
    compute_moments,
    compute_rss,
    encode_variables,
    take_logarithms,
)

# A variable with more indicators is absorbed, since their elimination takes cubic time.
MAX_ELIMINATED_WIDTH = 16


class LinearState(NamedTuple):
    moments: Moments
    column_starts: IntArray
    """Variable v has the columns from `column_starts[v]` to `column_starts[v + 1]`."""
    is_continuous: BoolArray
    size_penalties: FloatArray
    """The penalty for each number of parents."""
    sums: FloatArray
    """Each column's weighted sum: for an indicator, the count of its level."""
    curve_offsets: IntArray
    """Added to a parent's column index, at `[child, parent]`. Empty if there are no curves."""


class AdditiveState(NamedTuple):
    linear: LinearState
    unadjusted: LinearState
    """Not conditional on the hidden factors, as the tables are not."""
    is_adjusted: int
    counts: CountState
    observed_fraction: float
    """The fraction of the tables' counts that is treated as observed rather than imputed."""


def compile_additive(
    data: Dataset, penalties: FloatArray, prior_count: float, observed_fraction: float
) -> CompiledScore:
    linear = _build_linear_state(data, penalties, is_adjusted=has_factors(data))
    if linear.is_continuous.all():
        return CompiledScore(score_linear, linear)
    unadjusted = _build_linear_state(data, penalties) if has_factors(data) else linear
    counts = build_count_state(data, prior_count=prior_count)
    counts = counts._replace(
        levels=counts.levels._replace(weight_unit=counts.levels.weight_unit * observed_fraction)
    )
    state = AdditiveState(linear, unadjusted, int(has_factors(data)), counts, observed_fraction)
    return CompiledScore(score_additive, state)


def _build_linear_state(
    data: Dataset, penalties: FloatArray, *, is_adjusted: bool = False
) -> LinearState:
    is_continuous = np.array([variable.continuous for variable in data.variables])
    if is_continuous.all() and not has_curves(data):
        moments, sums = compute_moments(data), np.empty(0)
        column_starts = np.arange(len(is_continuous) + 1)
    else:
        moments, column_starts, sums = compute_indicator_moments(data, is_adjusted=is_adjusted)
    moments = subtract_error_variances(data, moments, column_starts)
    curve_offsets = compute_curve_offsets(data, column_starts)
    return LinearState(moments, column_starts, is_continuous, penalties, sums, curve_offsets)


def compute_indicator_moments(
    data: Dataset, *, is_adjusted: bool = False
) -> tuple[Moments, IntArray, FloatArray]:
    """Return the moments, column starts and column sums of the indicator-coded `data`."""
    kinds: tuple[Kind, ...] = ("discrete", "factor")
    is_continuous = np.array([variable.continuous for variable in data.variables])
    columns, column_starts = encode_variables(data, kinds if is_continuous.any() else ())
    sums, widths = columns @ data.weights, np.diff(column_starts)
    if is_adjusted:
        # Absorbing a wide variable needs its plain indicators.
        columns = remove_factors(data, columns, np.repeat(widths <= MAX_ELIMINATED_WIDTH, widths))
    moments = build_design_and_moments(append_curves(data, columns), data.weights)[1]
    indicators = np.flatnonzero(np.repeat(~is_continuous, widths))
    # This ridge keeps the regression solvable if one variable's levels determine another's.
    moments.squares[indicators] += 1e-3
    moments.scatter[indicators, indicators] = moments.squares[indicators]
    return moments, column_starts, sums


def score_linear(
    state: Any, child: int, parents: IntArray, toggles: IntArray, out: FloatArray
) -> float:
    return _score_continuous(state[0], child, parents, toggles, out)


def score_additive(
    state: Any, child: int, parents: IntArray, toggles: IntArray, out: FloatArray
) -> float:
    linear, unadjusted, is_adjusted, counts, observed_fraction = state[0]
    if linear.is_continuous[child]:
        return _score_continuous(linear, child, parents, toggles, out)
    if counts.levels.level_counts[child] == 0:
        return 0.0
    table_score = score_table(counts, child, parents, toggles, out) / observed_fraction
    for toggle in toggles:
        out[toggle] /= observed_fraction
    if len(linear.moments.squares) == 0:
        return float(table_score)
    if linear.column_starts[child + 1] - linear.column_starts[child] > MAX_ELIMINATED_WIDTH:
        for toggle in toggles:
            out[toggle] += _score_wide_child(linear, child, parents, toggle)
        score = table_score + _score_wide_child(linear, child, parents, -1)
        return _apply_size_penalty(linear.size_penalties, score, parents, toggles, out)
    # Add the information on the child's indicators in the continuous parents, given the discrete.
    discrete_parents, discrete_count = np.empty(len(parents), np.int64), 0
    for parent in parents:
        discrete_parents[discrete_count] = parent
        discrete_count += not linear.is_continuous[parent]
    has_regressors = discrete_count < len(parents) or is_adjusted > 0
    relevant, relevant_count = np.empty(len(toggles), np.int64), 0
    for toggle in toggles:
        relevant[relevant_count] = toggle
        relevant_count += linear.is_continuous[toggle] or has_regressors
    toggle_scores = np.empty(len(out))
    full_score = _score_normal(linear, child, parents, relevant[:relevant_count], toggle_scores)
    discrete_toggles, discrete_toggle_count = np.empty(relevant_count, np.int64), 0
    for toggle in relevant[:relevant_count]:
        out[toggle] += toggle_scores[toggle]
        discrete_toggles[discrete_toggle_count] = toggle
        discrete_toggle_count += not linear.is_continuous[toggle]
    discrete_parents = discrete_parents[:discrete_count]
    discrete_toggles = discrete_toggles[:discrete_toggle_count]
    discrete_score = _score_normal(
        unadjusted, child, discrete_parents, discrete_toggles, toggle_scores
    )
    for toggle in relevant[:relevant_count]:
        out[toggle] -= discrete_score if linear.is_continuous[toggle] else toggle_scores[toggle]
    score = table_score + full_score - discrete_score
    return _apply_size_penalty(linear.size_penalties, score, parents, toggles, out)


@compile_kernel
def _score_wide_child(linear: LinearState, child: int, parents: IntArray, toggle: int) -> float:
    """Score the association of `child` with its continuous parents, given its discrete parents.

    `toggle` is added to or removed from `parents` unless it is -1. The association is symmetric,
    so it is computed with one regression per parent instead of one per level of `child`.
    """
    family, size = np.empty(len(parents) + 2, np.int64), 1
    family[0], score = child, 0.0
    # This loop compiles faster than `toggle not in parents`.
    is_added = toggle >= 0
    for parent in parents:
        is_added &= parent != toggle
    for is_continuous in (False, True):
        for i in range(len(parents) + is_added):
            member = parents[i] if i < len(parents) else toggle
            if linear.is_continuous[member] != is_continuous or (member == toggle and not is_added):
                continue
            if is_continuous:
                fit = _score_normal(linear, member, family[:size], family[:0], linear.sums[:0])
                if fit == -math.inf:
                    return fit
                score += fit - _score_normal(
                    linear, member, family[1:size], family[:0], linear.sums[:0]
                )
            family[size] = member
            size += 1
    return score


@compile_kernel
def _score_continuous(
    linear: LinearState, child: int, parents: IntArray, toggles: IntArray, out: FloatArray
) -> float:
    score = _score_normal(linear, child, parents, toggles, out)
    # A variable that is constant in a resample scores 0, so that the DAG's score stays finite.
    is_constant_root = len(parents) == 0 and score == -math.inf
    score = 0.0 if is_constant_root else score
    return _apply_size_penalty(linear.size_penalties, score, parents, toggles, out)


@compile_inline
def _apply_size_penalty(
    penalties: FloatArray, score: float, parents: IntArray, toggles: IntArray, out: FloatArray
) -> float:
    parent_count = len(parents)
    for toggle in toggles:
        out[toggle] -= penalties[parent_count + 1]
    for parent in parents:
        out[parent] += penalties[parent_count + 1] - penalties[parent_count - 1]
    return float(score - penalties[parent_count])


@compile_kernel
def _score_normal(
    linear: LinearState, child: int, parents: IntArray, toggles: IntArray, out: FloatArray
) -> float:
    """Score the normal likelihood of the child's columns. See `anchornet.compiled.rate`."""
    moments, starts = linear.moments, linear.column_starts
    columns = np.empty(len(moments.squares) + len(toggles) + 1, np.int64)
    rss, half_n, score = np.zeros(len(toggles)), moments.total_weight / 2, 0.0
    constant = half_n * (math.log(math.pi / half_n) + 1)
    for toggle in toggles:
        out[toggle] = 0.0
    # Pass -1 scores the family and all one-column toggles. Each wider toggle has its own pass.
    for pass_index in range(-1, len(toggles)):
        wide_toggle = toggles[pass_index] if pass_index >= 0 else -1
        if pass_index >= 0 and starts[wide_toggle + 1] - starts[wide_toggle] == 1:
            continue
        regressor_count, is_added, absorbed = 0, pass_index >= 0, -1
        for i in range(len(parents) + 1):
            member = parents[i] if i < len(parents) else wide_toggle
            if i < len(parents) and member == wide_toggle:
                is_added = False
            elif i < len(parents) or is_added:
                if starts[member + 1] - starts[member] > _get_absorbed_width(starts, absorbed):
                    absorbed, member = member, absorbed
                if member >= 0:
                    for column in range(starts[member], starts[member + 1]):
                        columns[regressor_count] = column + _get_curve_offset(linear, child, member)
                        regressor_count += 1
        for child_column in range(starts[child], starts[child + 1]):
            columns[regressor_count], width = child_column, regressor_count + 1
            for toggle in toggles[: len(toggles) if pass_index < 0 else 0]:
                columns[width] = starts[toggle] + _get_curve_offset(linear, child, toggle)
                width += starts[toggle + 1] - starts[toggle] == 1
            if absorbed < 0:
                family_rss = compute_rss(moments, columns[:width], regressor_count, rss)
            else:
                start = starts[absorbed]
                counts = linear.sums[starts[absorbed] : starts[absorbed + 1]]
                partial_moments, local_columns = absorb_indicators(
                    moments, counts, start, columns[:width], regressor_count
                )
                family_rss = compute_rss(partial_moments, local_columns, regressor_count, rss)
            fit = -half_n * math.log(family_rss) - constant if family_rss > 0 else -math.inf
            regressor_count, j = regressor_count + 1, 0
            if pass_index >= 0:
                out[wide_toggle] += fit
                continue
            score += fit
            take_logarithms(rss[: width - regressor_count])
            for toggle in toggles:
                if starts[np.uint64(toggle + 1)] - starts[np.uint64(toggle)] == 1:
                    out[np.uint64(toggle)] -= (
                        half_n * rss[j] + constant if family_rss > 0 else math.inf
                    )
                    j += 1
    return score


@compile_inline
def _get_absorbed_width(starts: IntArray, absorbed: int) -> int:
    return MAX_ELIMINATED_WIDTH if absorbed < 0 else int(starts[absorbed + 1] - starts[absorbed])


@compile_inline
def _get_curve_offset(linear: LinearState, child: int, parent: int) -> int:
    return int(linear.curve_offsets[child, parent]) if len(linear.curve_offsets) else 0
