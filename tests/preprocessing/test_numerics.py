import numpy as np
import pytest
from scipy import stats

from anchornet_plugins.preprocessing._cells import compute_normal_scores, standardize_columns
from anchornet_plugins.preprocessing._error_likelihood import fit_errors
from anchornet_plugins.preprocessing._failed_samples import _compute_distances
from anchornet_plugins.preprocessing._gibbs import draw_cells, draw_saturated, draw_truncated_normal
from anchornet_plugins.preprocessing._network import fit_network

SIZE = 12
CHAIN = np.eye(SIZE, k=-1, dtype=bool)
EFFECTS = np.linalg.inv(np.eye(SIZE) - 0.6 * CHAIN)


@pytest.mark.parametrize(
    "lower, upper",
    [(-np.inf, np.inf), (-np.inf, -1), (-1, np.inf), (0.2, 0.5), (-0.2, 3), (5, np.inf), (-9, -8)],
)
def test_truncated_normal_draws_match_scipy(lower, upper):
    state = np.array([7], np.uint64)
    draws = [draw_truncated_normal(float(lower), float(upper), state) for _ in range(3000)]
    assert stats.kstest(draws, stats.truncnorm(lower, upper).cdf).pvalue > 0.001


def test_tied_value_is_an_interval_with_its_mean():
    cells = compute_normal_scores(np.array([[0] * 30 + list(range(1, 71)) + [np.nan]], float))
    limit = stats.norm.ppf(0.3)
    assert (cells.lower[0, 0], cells.upper[0, 0]) == (-np.inf, pytest.approx(limit))
    assert cells.values[0, 0] == pytest.approx(stats.truncnorm(-np.inf, limit).mean())
    assert cells.is_exact[0].tolist() == [False] * 30 + [True] * 70 + [False]


def test_gibbs_sampling_recovers_the_latent_correlation_of_ordinal_columns():
    rng = np.random.default_rng(1)
    latent = rng.multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], 8000).T
    cells = compute_normal_scores(np.digitize(latent, [0.3, 1]).astype(float))
    assert np.corrcoef(cells.values)[0, 1] < 0.62
    draw_saturated(cells, 40, rng)
    assert np.corrcoef(cells.values)[0, 1] == pytest.approx(0.7, abs=0.03)
    assert ((cells.lower <= cells.values) & (cells.values <= cells.upper)).all()


def test_missing_cells_are_drawn_from_their_conditional_distribution():
    rng, covariance = np.random.default_rng(0), [[1, 0.8], [0.8, 1]]
    columns = rng.multivariate_normal([0, 0], covariance, 2500).T
    columns[1, ::2] = np.nan
    cells = standardize_columns(columns)
    before = cells.values.copy()
    draw_cells(cells, np.linalg.inv(covariance), 1, rng, means=np.zeros(2))
    assert np.array_equal(cells.values != before, np.isnan(columns))
    residuals = cells.values[1, ::2] - 0.8 * cells.values[0, ::2]
    assert stats.kstest(residuals, stats.norm(scale=0.6).cdf).pvalue > 0.01


def test_em_recovers_a_network_with_a_factor():
    loadings = np.random.default_rng(1).normal(0, 0.8, (SIZE, 1))
    covariance = EFFECTS @ (loadings @ loadings.T + np.eye(SIZE)) @ EFFECTS.T
    network = None
    for _ in range(30):
        start = network.factor_covariances if network else 0.5 * EFFECTS @ loadings
        network = fit_network(covariance, CHAIN, start, np.ones(SIZE, bool))
    np.testing.assert_allclose(network.coefficients[CHAIN], 0.6, atol=0.01)
    np.testing.assert_allclose(network.loadings, loadings, atol=0.02)
    assert network.log_likelihood == pytest.approx(-np.linalg.slogdet(covariance)[1] / 2, abs=1e-4)
    implied = np.linalg.inv(network.compute_precision())[:SIZE, :SIZE]
    np.testing.assert_allclose(implied, covariance, atol=0.02)


def test_fisher_scoring_recovers_error_variances():
    covariance = EFFECTS @ EFFECTS.T + 0.3 * np.eye(SIZE)
    fit = fit_errors(covariance, CHAIN, np.ones(SIZE, bool), 1e6)
    np.testing.assert_allclose(fit.variances[1:-1], 0.3, atol=0.01)


@pytest.mark.parametrize("shape", [(6, 40), (50, 20)])
def test_distances_leave_each_reference_row_out(shape):
    scores = np.random.default_rng(1).normal(size=shape)
    is_reference = np.arange(shape[1]) > 1
    actual = _compute_distances(scores, is_reference)
    count = is_reference.sum()
    for row in 0, 5:
        others = scores[:, is_reference & (np.arange(shape[1]) != row)]
        centered = others - others.mean(axis=1, keepdims=True)
        offset = scores[:, row] - others.mean(axis=1)
        scatter = centered @ centered.T + shape[0] * np.eye(shape[0])
        expected = offset @ np.linalg.solve(scatter, offset)
        assert actual[row] == pytest.approx(expected * ((count - 1) / count) ** is_reference[row])
