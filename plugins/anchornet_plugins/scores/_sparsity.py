"""The edge penalties of the `sparse` score."""

import math

import attrs
import numpy as np

from anchornet.arrays import FloatArray
from anchornet.data import Dataset
from anchornet.graphs import Dag, Rules
from anchornet_plugins.stats.relatives import compute_design_effects

# The Occam factor assumes at least this median chi-square, about the threshold of detection.
MIN_MEDIAN_CHI_SQUARE = 20
# The search is repeated only if the edge penalty changes by more than this.
CONVERGENCE_TOLERANCE = 0.2
MAX_EDGES_PER_NODE = 1.5
# A curve has three coefficients, and was selected from many candidates.
CURVE_DF = 3.5
# A family's other members are missing too, so a pair has less information than its observed rows.
# Voting removes the false edges that result, but a single fit needs this much more caution.
SINGLE_FIT_CAUTION = 0.1


@attrs.frozen(eq=False)
class SparsityPrior:
    """Empirical Bayes estimates of the network's density and of its typical effect size."""

    df: FloatArray
    """Each edge's number of coefficients; 0 in tables, which have their own Occam factor."""
    row_fraction: FloatArray | float
    """Each pair's effective fraction of the rows, after missing values and relatedness."""
    single_fit_factor: FloatArray | float
    """A further factor of `row_fraction`, which replicates do not apply."""
    outlier_influence: FloatArray | float
    """The change in each pair's z statistic that one extreme sample can cause."""
    table_excess: FloatArray | float
    """The multiple of `log_occam_factor` that relatives add to an edge within a table."""
    penalty: float
    candidate_count: float
    log_odds: float = 0.0
    log_occam_factor: float = 0.0

    @classmethod
    def from_dataset(
        cls, data: Dataset, rules: Rules, penalty: float, caution: float
    ) -> SparsityPrior:
        """Return the initial prior: one edge per two variables, with a moderate effect size."""
        widths = np.array([max(1, len(variable.levels) - 1) for variable in data.variables], float)
        df = np.outer(widths, widths)
        is_discrete = np.array([variable.kind == "discrete" for variable in data.variables])
        design_effects = compute_design_effects(data)
        table_excess: FloatArray | float = 0.0
        if np.ndim(design_effects):
            table_excess = df * np.outer(is_discrete, is_discrete) * (design_effects - 1)
        df[np.ix_(is_discrete, is_discrete)] = 0
        row_count = data.weights.sum()
        kurtosis = compute_excess_kurtosis(data)
        outlier_influence: FloatArray | float = 0.0
        if kurtosis.any():
            outlier_influence = np.sqrt(np.outer(kurtosis, kurtosis / row_count)) * (df > 0)
        candidate_count = np.count_nonzero((rules.allowed | rules.allowed.T) & ~rules.required) / 2
        candidate_count += rules.screened_pair_count
        row_fraction = _compute_observed_fractions(data)
        single_fit_factor: FloatArray | float = 1.0
        if np.ndim(row_fraction) and caution > 0:
            # The counts of tables are scaled instead.
            single_fit_factor = np.where(df > 0, row_fraction ** (SINGLE_FIT_CAUTION * caution), 1)
        if (corrections := data.corrections) is not None:
            row_fraction = row_fraction * np.outer(corrections.information, corrections.information)
            df[corrections.curve_arcs[:, 1], corrections.curve_arcs[:, 0]] = CURVE_DF
        prior = cls(
            df=df,
            row_fraction=row_fraction**caution / design_effects,
            single_fit_factor=single_fit_factor,
            outlier_influence=outlier_influence,
            table_excess=table_excess,
            penalty=penalty,
            candidate_count=candidate_count,
        )
        return prior._refit(len(widths) / 2, min(row_count, 100))

    @property
    def terms(self) -> FloatArray:
        cost = self.log_odds + self.log_occam_factor * self.df
        # Two heavy-tailed variables correlate by chance more often than normal theory predicts.
        # Bernstein's inequality gives the threshold with the same false positive rate.
        cost *= (1 + self.outlier_influence * np.sqrt(2 * cost) / 6) ** 2
        cost /= self.row_fraction * self.single_fit_factor
        return -self.penalty * (cost + self.log_occam_factor * self.table_excess)

    def for_replicates(self) -> SparsityPrior:
        return attrs.evolve(self, single_fit_factor=1.0)

    def revised(self, dag: Dag, gains: FloatArray) -> SparsityPrior | None:
        cells = dag.arcs[:, 1], dag.arcs[:, 0]
        df = self.df[cells]
        row_fraction = np.broadcast_to(self.row_fraction, self.df.shape)[cells]
        chi_square = (2 * gains * row_fraction / np.maximum(df, 1))[df > 0]
        median = float(np.median(chi_square)) if len(chi_square) else MIN_MEDIAN_CHI_SQUARE
        new_prior = self._refit(len(gains), median)
        occam_change = new_prior.log_occam_factor - self.log_occam_factor
        change = new_prior.log_odds - self.log_odds + occam_change * self.df.any()
        return new_prior if abs(change) > CONVERGENCE_TOLERANCE else None

    def _refit(self, edge_count: float, chi_square: float) -> SparsityPrior:
        # A denser network does not lower the penalty further: its extra edges would do so in turn.
        edge_count = min(edge_count, MAX_EDGES_PER_NODE * len(self.df))
        # The odds against an edge are at least 2 to 1, even in a small, dense network.
        log_odds = math.log(max(2, (self.candidate_count - edge_count + 1) / (edge_count + 1)))
        log_occam_factor = math.log1p(max(chi_square, MIN_MEDIAN_CHI_SQUARE)) / 2
        return attrs.evolve(self, log_odds=log_odds, log_occam_factor=log_occam_factor)


def compute_excess_kurtosis(data: Dataset) -> FloatArray:
    """Return each variable's excess kurtosis minus two standard errors, or 0 if that is negative.

    Only observed values count. A categorical variable is represented by its rarest level.
    """
    excess = np.zeros(len(data.names))
    for i, variable in enumerate(data.variables):
        values = data.values[: data.size, i]
        weights = data.weights[: data.size] * data.observed[: data.size, i]
        row_count = weights.sum() * data.completions
        if not row_count:
            continue
        weights /= weights.sum()
        if variable.continuous:
            squares = (values - weights @ values) ** 2
            variance = weights @ squares
            kurtosis = float(weights @ (squares / variance) ** 2) if variance else 0.0
        else:
            frequencies = np.bincount(values.astype(np.int64), weights)
            min_frequency = min(frequencies[frequencies > 0].min(), 0.5)
            kurtosis = 1 / (min_frequency * (1 - min_frequency)) - 3
        excess[i] = max(0, kurtosis - 3 - 2 * math.sqrt(24 / row_count))
    return excess


def _compute_observed_fractions(data: Dataset) -> FloatArray | float:
    """Return the fraction of the rows in which both variables of each pair are observed."""
    observed, weights = data.observed[: data.size], data.weights[: data.size]
    if observed.all():
        return 1.0
    is_observed = observed.astype(np.float32)
    joint_fractions = (is_observed.T * weights.astype(np.float32)) @ is_observed / weights.sum()
    fractions: FloatArray = np.maximum(joint_fractions, 1e-3, dtype=np.float64)
    return fractions
