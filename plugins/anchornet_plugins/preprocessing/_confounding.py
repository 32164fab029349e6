"""Replacing arcs of a DAG by bidirected edges, where correlated errors fit better.

A DAG imitates c -> a <-> b by the arc a -> b and either the arc c -> b or the reversal of c -> a.
Each arc is therefore tried as a bidirected edge, together with the moves that undo these.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from anchornet.arrays import BoolArray, FloatArray, IntArray
from anchornet.compiled import compile_kernel, fit_regression, list_family_columns
from anchornet.data import Dataset
from anchornet.learning import Scorer
from anchornet.protocols import Refinement

# Keeps an arrow wherever a bidirected edge fits only equally well.
MIN_EXTRA_COST = 0.5
# A bidirected edge that loses less log-likelihood than this fits about equally well.
MAX_AMBIGUOUS_LOSS = 2.0
# After a larger loss no reversal is tried, which saves most of the time.
MAX_REVERSAL_LOSS = 4.0
# Trying an edge takes quartic time in the number of regressors.
MAX_COLUMN_COUNT = 12
# The arcs of a hub are not reversed, since that would take quadratic time in their number.
MAX_CHILD_COUNT = 4


class _Problem(NamedTuple):
    scatter: FloatArray
    column_starts: IntArray
    row_count: float
    costs: FloatArray
    """Each arc's penalty."""
    is_reversible: BoolArray


def refine_arcs(arcs: IntArray, data: Dataset, scorer: Scorer) -> Refinement:
    """Try each arc between two continuous, linear variables that may have parents."""
    assert scorer.score.scatter is not None
    matrix, column_starts = scorer.score.scatter
    rules, (parents, children) = scorer.rules, arcs.T
    column_counts = np.bincount(children, np.diff(column_starts)[parents], len(data.names))
    is_eligible = rules.allowed.any(axis=1) & (column_counts <= MAX_COLUMN_COUNT)
    is_eligible &= [variable.continuous for variable in data.variables]
    if rules.nonlinear_arcs is not None:
        is_eligible[rules.nonlinear_arcs[:, 1]] = False
    is_required = rules.required[children, parents]
    is_candidate = is_eligible[parents] & is_eligible[children] & ~is_required
    is_reversible = is_candidate & rules.reversible[children, parents]
    is_reversible &= np.bincount(parents)[parents] <= MAX_CHILD_COUNT
    is_reversible &= column_counts[parents] < rules.max_parents
    costs = np.where(is_required, -np.inf, -scorer.problem.edge_terms[children, parents])
    problem = _Problem(matrix, column_starts, float(data.weights.sum()), costs, is_reversible)
    gains = _compute_gains(tuple(problem), np.ascontiguousarray(arcs), is_candidate)
    is_ambiguous = gains > -MAX_AMBIGUOUS_LOSS
    if not (gains > MIN_EXTRA_COST).any():
        return Refinement(arcs, np.zeros(len(arcs), bool), is_ambiguous)
    arcs, is_arrow, is_bidirected = _select_edges(problem, arcs, gains)
    rows = is_arrow | is_bidirected
    return Refinement(arcs[rows], is_bidirected[rows], is_ambiguous[rows])


def _select_edges(
    problem: _Problem, arcs: IntArray, gains: FloatArray
) -> tuple[IntArray, BoolArray, BoolArray]:
    """Return the arcs, with masks of the arrows and of at most one bidirected edge per variable.

    The extra cost of a bidirected edge is the log odds of an arrow under a beta-binomial prior. It
    falls with each one accepted, so the best prefix is taken of the candidates in order of gain.
    """
    selection = arcs, np.ones(len(arcs), bool), np.zeros(len(arcs), bool)
    arcs, is_arrow, is_bidirected = arcs.copy(), selection[1].copy(), selection[2].copy()
    is_candidate, paired_nodes = np.isfinite(gains), set[int]()
    total = best_total = 0.0
    for index in np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > MIN_EXTRA_COST)]:
        if not paired_nodes.isdisjoint(pair := arcs[index].tolist()) or not is_arrow[index]:
            continue
        total += _apply_best_change(problem, arcs, is_arrow, index)
        odds = (np.count_nonzero(is_candidate & is_arrow) + 1) / (len(paired_nodes) / 2 + 0.5)
        total -= max(math.log(odds), MIN_EXTRA_COST)
        is_bidirected[index] = True
        paired_nodes.update(pair)
        if total > best_total:
            best_total, selection = total, (arcs.copy(), is_arrow.copy(), is_bidirected.copy())
    return selection


@compile_kernel
def _compute_gains(fields: Any, arcs: IntArray, is_candidate: BoolArray) -> FloatArray:
    # Numba finds the type of a plain tuple much faster than that of a named one.
    problem = _Problem(*fields)
    gains = np.empty(len(arcs))
    for i in range(len(arcs)):
        gains[i] = -math.inf
        if is_candidate[i]:
            gains[i] = _apply_best_change(problem, arcs.copy(), np.ones(len(arcs), np.bool_), i)
    return gains


@compile_kernel
def _apply_best_change(problem: _Problem, arcs: IntArray, is_arrow: BoolArray, index: int) -> float:
    """Make arc `index` bidirected, reversing at most one arc out of its ends. Return the gain."""
    best, best_arrows = index, is_arrow.copy()
    best_gain = _try_change(problem, arcs, best_arrows, index, index)
    for i in range(len(arcs) if best_gain > -MAX_REVERSAL_LOSS else 0):
        is_outgoing = arcs[i, 0] == arcs[index, 0] or arcs[i, 0] == arcs[index, 1]
        if i != index and is_outgoing and is_arrow[i] and problem.is_reversible[i]:
            arrows = is_arrow.copy()
            # A tie between equivalent graphs goes to the one without a reversal.
            gain = _try_change(problem, arcs, arrows, index, i) - 1e-3
            if gain > best_gain and not _has_indirect_path(problem, arcs, arrows, i):
                best, best_gain, best_arrows = i, gain, arrows
    for i in range(len(arcs)):
        is_arrow[i] = best_arrows[i] and i != index
    if best != index:
        arcs[best, 0], arcs[best, 1] = arcs[best, 1], arcs[best, 0]
    return best_gain


@compile_kernel
def _try_change(
    problem: _Problem, arcs: IntArray, is_arrow: BoolArray, index: int, reversal: int
) -> float:
    """Return the gain from a bidirected arc `index` and, if it is another, a reversed `reversal`.

    Arcs that then close a triangle are removed while that gains, and cleared in `is_arrow`.
    """
    a, b, count = arcs[index, 0], arcs[index, 1], 0
    c = arcs[reversal, 1] if reversal != index else -1
    rows, local = np.empty(len(arcs), np.int64), np.empty((len(arcs), 2), np.int64)
    for i in range(len(arcs)):
        if is_arrow[i] and (arcs[i, 1] == a or arcs[i, 1] == b or arcs[i, 1] == c):
            rows[count], local[count, 0], local[count, 1] = i, arcs[i, 0], arcs[i, 1]
            count += 1
    local, mask = local[:count], np.ones(count, np.bool_)
    gain = -_score_family(problem, local, mask, b, b) - _score_ends(problem, local, mask, a, a, c)
    is_arrow[index] = False
    for i in range(count):
        mask[i] = is_arrow[rows[i]]
        if rows[i] == reversal:
            local[i, 0], local[i, 1] = local[i, 1], local[i, 0]
    current = _score_ends(problem, local, mask, a, b, c)
    while True:
        best, best_gain, best_score = -1, 0.0, current
        for i in range(count):
            is_in_triangle = local[i, 0] == a or local[i, 0] == b
            for j in range(count):
                is_in_triangle |= j != i and mask[j] and local[j, 0] == local[i, 0]
            if mask[i] and is_in_triangle and rows[i] != reversal:
                mask[i] = False
                score = _score_ends(problem, local, mask, a, b, c)
                mask[i] = True
                if score + problem.costs[rows[i]] - current > best_gain:
                    best, best_gain, best_score = i, score + problem.costs[rows[i]] - current, score
        if best < 0:
            return gain + current if math.isfinite(gain + current) else -math.inf
        mask[best] = is_arrow[rows[best]] = False
        gain, current = gain + problem.costs[rows[best]], best_score


@compile_kernel
def _score_ends(
    problem: _Problem, arcs: IntArray, mask: BoolArray, a: int, b: int, c: int
) -> float:
    """Return the log-likelihood of `a` <-> `b`, and of `c` unless it is -1."""
    score = _score_family(problem, arcs, mask, a, b)
    return score if c < 0 else score + _score_family(problem, arcs, mask, c, c)


@compile_kernel
def _score_family(
    problem: _Problem, arcs: IntArray, mask: BoolArray, node: int, partner: int
) -> float:
    """Return the log-likelihood of `node`, jointly with `partner` if that is another node."""
    columns = list_family_columns(problem.column_starts, arcs, mask, node)
    partner_columns = columns[:0]
    if partner != node:
        partner_columns = list_family_columns(problem.column_starts, arcs, mask, partner)
    return -problem.row_count / 2 * fit_regression(problem.scatter, columns, partner_columns)[1]


@compile_kernel
def _has_indirect_path(problem: _Problem, arcs: IntArray, is_arrow: BoolArray, index: int) -> bool:
    """Return whether reversing arc `index` would close a cycle."""
    is_reached, has_changed = np.zeros(len(problem.column_starts), np.bool_), True
    is_reached[arcs[index, 0]] = True
    while has_changed:
        has_changed = False
        for i in range(len(arcs)):
            if i != index and is_arrow[i] and is_reached[arcs[i, 0]] > is_reached[arcs[i, 1]]:
                is_reached[arcs[i, 1]] = has_changed = True
    return bool(is_reached[arcs[index, 1]])
