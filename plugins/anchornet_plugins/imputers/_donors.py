"""Finding the nearest donor for each missing value in one row, given a network."""

import math
from typing import NamedTuple

import numpy as np

from anchornet.arrays import FloatArray, IntArray
from anchornet.compiled import RngState, compile_kernel, compile_vector_kernel, draw_integer

# Beyond this many combinations of discrete parents, a child is used unadjusted.
MAX_STRATUM_COUNT = 4096
# A vectorised count skips the blocks that have no donor near enough.
DONORS_PER_BLOCK = 128
# The roles of a variable in a distance. An adjusted one enters as its residual on its parents.
UNUSED, PLAIN, ADJUSTED = range(3)


class DonorPool(NamedTuple):
    columns: FloatArray
    """The donors' values, NaN where missing, with a row per variable."""
    variances: FloatArray
    level_counts: IntArray


class TrainingSet(NamedTuple):
    """The rows that a network was learned from."""

    columns: FloatArray
    weights: FloatArray
    scatter: FloatArray
    """Their cross-products about the means if those are known, and otherwise empty."""


class _Query(NamedTuple):
    row: FloatArray
    pool: DonorPool
    arcs: IntArray
    training: TrainingSet
    residuals: FloatArray
    """A buffer with an entry per donor."""


@compile_kernel
def impute_row(
    row: FloatArray,
    pool: DonorPool,
    arcs: IntArray,
    training: TrainingSet,
    uses_all_variables: bool,
    rng: RngState,
) -> None:
    """Impute `row` in place. `arcs` were learned from `training`."""
    original_row, donor_count = row.copy(), pool.columns.shape[1]
    query = _Query(original_row, pool, arcs, training, np.empty(donor_count))
    totals, candidates = np.empty(donor_count), np.empty(donor_count, np.int64)
    for node in range(len(row)):
        if not math.isnan(original_row[node]):
            continue
        roles = _assign_roles(original_row, node, pool.level_counts, arcs, uses_all_variables)
        values, missing_counts = pool.columns[node], roles[:0]
        for attempt in range(len(row)):
            _reset_totals(totals, values)
            for variable in range(len(row)):
                _add_distances(query, variable, roles[variable], totals)
            donor = _select_nearest(totals, candidates, rng)
            if donor >= 0:
                row[node] = values[donor]
                break
            # Every donor lacks some neighbour, so drop the neighbour that most donors lack.
            if attempt == 0:
                missing_counts = _count_excluded_donors(query, roles, values, totals)
            sparsest = 0
            for variable in range(len(row)):
                if missing_counts[variable] > missing_counts[sparsest]:
                    sparsest = variable
            roles[sparsest], missing_counts[sparsest] = UNUSED, -1


@compile_kernel
def _count_excluded_donors(
    query: _Query, roles: IntArray, values: FloatArray, totals: FloatArray
) -> IntArray:
    """Return how many donors have no distance on each variable, or -1 if it is unused."""
    counts = np.empty(len(roles), np.int64)
    for variable in range(len(roles)):
        counts[variable] = -1
        if roles[variable] != UNUSED:
            _reset_totals(totals, values)
            _add_distances(query, variable, roles[variable], totals)
            counts[variable] = len(totals) - _count_within(totals, math.inf)
    return counts


@compile_kernel
def _assign_roles(
    row: FloatArray, node: int, level_counts: IntArray, arcs: IntArray, uses_all_variables: bool
) -> IntArray:
    """Return how each variable enters the distance when `node` is imputed."""
    roles = np.empty(len(row), np.int64)
    for other in range(len(row)):
        roles[other] = PLAIN if uses_all_variables else UNUSED
    for i in range(len(arcs)):
        parent, child = arcs[i, 0], arcs[i, 1]
        if parent == node:
            roles[child] = PLAIN if level_counts[child] or level_counts[node] else ADJUSTED
        elif child == node:
            roles[parent] = PLAIN
    for other in range(len(row)):
        roles[other] = UNUSED if math.isnan(row[other]) else roles[other]
    return roles


@compile_kernel
def _reset_totals(totals: FloatArray, values: FloatArray) -> None:
    """Set the distances to 0, or to NaN for the donors that have no value to give."""
    for donor in range(len(totals)):
        totals[donor] = 0.0 * values[donor]


@compile_kernel
def _add_distances(query: _Query, variable: int, role: int, totals: FloatArray) -> None:
    """Add each donor's distance on `variable` to `totals`, or NaN if the donor lacks it."""
    if role == UNUSED:
        return
    row, pool, arcs, training, residuals = query
    column, value, variance = pool.columns[variable], row[variable], pool.variances[variable]
    if role == ADJUSTED:
        residual_variance = _compute_residuals(row, pool, arcs, variable, training, residuals)
        if residual_variance > 0:
            column, value, variance = residuals, 0.0, residual_variance
    if pool.level_counts[variable]:
        for donor in range(len(totals)):
            difference = abs(column[donor] - value)
            totals[donor] += 1.0 if difference > 0 else difference
        return
    scale = 1 / variance if variance > 0 else 0.0
    for donor in range(len(totals)):
        totals[donor] += (column[donor] - value) * (column[donor] - value) * scale


@compile_kernel
def _select_nearest(totals: FloatArray, candidates: IntArray, rng: RngState) -> int:
    """Return a random one of the donors with the least total, or -1 if every total is NaN."""
    # One pass keeps the donors that are within the margin of the minimum so far. The margin
    # keeps rounding, and so the units of measurement, from breaking ties.
    max_distance, candidate_count = math.inf, 0
    for start in range(0, len(totals), DONORS_PER_BLOCK):
        block = totals[start : start + DONORS_PER_BLOCK]
        for i in range(len(block) if _count_within(block, max_distance) else 0):
            if block[i] <= max_distance:
                max_distance = min(max_distance, block[i] + 1e-5 * math.sqrt(block[i]))
                candidates[candidate_count] = start + i
                candidate_count += 1
    tie_count = 0
    for donor in candidates[:candidate_count]:
        candidates[tie_count] = donor
        tie_count += totals[donor] <= max_distance
    return int(candidates[draw_integer(rng, tie_count)]) if tie_count else -1


@compile_kernel
def _count_within(totals: FloatArray, max_distance: float) -> int:
    count = 0
    for donor in range(len(totals)):
        count += totals[donor] <= max_distance
    return count


@compile_vector_kernel
def _compute_residuals(
    row: FloatArray,
    pool: DonorPool,
    arcs: IntArray,
    child: int,
    training: TrainingSet,
    out: FloatArray,
) -> float:
    """Write to `out` each donor's residual of `child`, minus that of `row`. Return their variance.

    Only the parents that are observed in `row` count. The variance is 0 or NaN if the residuals
    cannot be computed.
    """
    members, discrete_parents = np.empty(len(row), np.int64), np.empty(len(row), np.int64)
    regressor_count, discrete_count, stratum_count, has_observed_parent = 0, 0, 1, False
    for i in range(len(arcs)):
        parent = arcs[i, 0]
        if arcs[i, 1] != child:
            continue
        if pool.level_counts[parent] == 0:
            members[regressor_count], has_observed_parent = (
                parent,
                has_observed_parent or not math.isnan(row[parent]),
            )
            regressor_count += 1
        else:
            discrete_parents[discrete_count], stratum_count = (
                parent,
                stratum_count * pool.level_counts[parent],
            )
            discrete_count += 1
            if math.isnan(row[parent]) or stratum_count > MAX_STRATUM_COUNT:
                return 0.0
    if not has_observed_parent:
        return 0.0
    members[regressor_count] = child
    members, discrete_parents = members[: regressor_count + 1], discrete_parents[:discrete_count]
    means, slopes = _fit_regressions(
        training, members, discrete_parents, pool.level_counts, stratum_count
    )
    stratum, row_stratum = _compute_strata(pool.columns, discrete_parents, pool.level_counts), 0
    for parent in discrete_parents:
        row_stratum = row_stratum * pool.level_counts[parent] + int(row[parent])
    for donor in range(len(out)):
        out[donor] = 0.0
    for donor in range(len(stratum)):
        out[donor] = 0.0 if stratum[donor] >= 0 else math.nan
    for t in range(regressor_count + 1):
        value, column = row[members[t]], pool.columns[members[t]]
        if math.isnan(value):
            continue
        slope, mean = slopes[row_stratum, t], means[row_stratum, t]
        for donor in range(len(stratum)):
            s = max(stratum[donor], 0)
            out[donor] += slopes[s, t] * (column[donor] - means[s, t]) - slope * (value - mean)
        if not discrete_count:
            for donor in range(len(out)):
                out[donor] += slope * (column[donor] - value)
    observed_count, total, sum_of_squares = 0, 0.0, 0.0
    for donor in range(len(out)):
        value = 0.0 if math.isnan(out[donor]) else out[donor]
        observed_count += not math.isnan(out[donor])
        total, sum_of_squares = total + value, sum_of_squares + value * value
    return (sum_of_squares - total * total / observed_count) / (observed_count - 1)


@compile_kernel
def _compute_strata(
    columns: FloatArray, discrete_parents: IntArray, level_counts: IntArray
) -> IntArray:
    """Return each row's combination of levels, or -1 where one is missing; empty if none."""
    stratum = np.zeros(columns.shape[1] if len(discrete_parents) else 0, np.int64)
    for parent in discrete_parents:
        for i in range(len(stratum)):
            is_missing = stratum[i] < 0 or math.isnan(columns[parent, i])
            stratum[i] = (
                -1 if is_missing else stratum[i] * level_counts[parent] + int(columns[parent, i])
            )
    return stratum


@compile_vector_kernel
def _fit_regressions(
    training: TrainingSet,
    members: IntArray,
    discrete_parents: IntArray,
    level_counts: IntArray,
    stratum_count: int,
) -> tuple[FloatArray, FloatArray]:
    """Return for each stratum the means of `members`, and slopes for the last one's residual.

    The slopes are NaN where the regression cannot be fitted.
    """
    columns, weights, known_scatter = training
    stratum = _compute_strata(columns, discrete_parents, level_counts)
    # A known scatter needs no pass over the rows, and one stratum needs no means.
    member_count, row_count = len(members), 0 if len(known_scatter) else len(weights)
    means, slopes = np.zeros((stratum_count, member_count)), np.ones((stratum_count, member_count))
    centred, stratum_weights, scatter = (
        np.empty((member_count, row_count)),
        np.empty(row_count),
        np.empty((member_count, member_count)),
    )
    for s in range(stratum_count):
        total_weight = 0.0 if row_count else math.inf
        for i in range(row_count):
            stratum_weights[i] = weights[i] if len(stratum) == 0 or stratum[i] == s else 0.0
            total_weight += stratum_weights[i]
        for a in range(member_count):
            column, weighted_sum = columns[members[a]], 0.0
            for i in range(row_count):
                weighted_sum += stratum_weights[i] * column[i]
            mean = means[s, a] = weighted_sum / total_weight
            for i in range(row_count):
                centred[a, i] = column[i] - mean
            for b in range(a + 1):
                product = 0.0 if row_count else known_scatter[members[a], members[b]]
                for i in range(row_count):
                    product += stratum_weights[i] * centred[a, i] * centred[b, i]
                scatter[a, b] = scatter[b, a] = product
        for t in range(member_count - 1):
            slopes[s, t] = 1e-9 * scatter[t, t]
        for t in range(member_count - 1):
            pivot = (
                scatter[t, t]
                if scatter[t, t] > slopes[s, t] and total_weight > member_count
                else math.nan
            )
            for a in range(member_count):
                factor = 0.0 if a == t else scatter[a, t] / pivot
                for b in range(member_count):
                    scatter[a, b] -= factor * scatter[t, b]
        for t in range(member_count - 1):
            slopes[s, t] = -scatter[t, member_count - 1] / scatter[t, t]
        slopes[s, member_count - 1] += 0.0 * scatter[member_count - 1, member_count - 1]
    return means, slopes
