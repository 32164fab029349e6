import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import anchornet as an
from support import EXPECTED, build_scorer, dag_strategy, read_reference

CASES = [
    pytest.param(name, case, id=f"{name}-{label}")
    for name, dataset in EXPECTED["datasets"].items()
    for label, case in dataset["dags"].items()
]
FRAMES = {name: read_reference(name) for name in EXPECTED["datasets"]}


@pytest.mark.parametrize("score", ["loglik", "aic", "bic"])
@pytest.mark.parametrize(("name", "case"), CASES)
def test_scores_match_bnlearn_and_bayesnetty(name, case, score):
    total = an.score(FRAMES[name], case["model"], score)
    scorer, dag = build_scorer(FRAMES[name], score), an.Dag.parse(case["model"])
    for tool in "bnlearn", "bayesnetty":
        assert total == pytest.approx(case[tool][score]["total"], abs=1e-7)
        for node, expected in case[tool][score]["nodes"].items():
            assert scorer(node, dag.parents(node)) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("label", EXPECTED["small_strata"]["cases"])
def test_small_strata_match_bayesnetty(label):
    case = EXPECTED["small_strata"]["cases"][label]
    expected = case["bayesnetty"]["none"] or -math.inf
    scorer = build_scorer(pd.DataFrame(case["data"]), "loglik")
    assert scorer.score_neighbours(3, [0, 1, 2], [])[0] == pytest.approx(expected, abs=1e-7)


def test_edge_priors_match_bayesnetty():
    expected = EXPECTED["edge_priors"]["bayesnetty"]
    case = EXPECTED["datasets"]["gaussian"]["dags"]["generating"]
    for text, total in expected["gaussian_by_prior_of_A_to_B"].items():
        arguments = {"network": case["model"], "prior": [("A", "B", float(text))]}
        assert an.score(FRAMES["gaussian"], score="weighted-bic", **arguments) == pytest.approx(
            total, abs=1e-7
        )
        expected_bic = case["bnlearn"]["bic"]["total"] + math.log(2 * float(text))
        assert an.score(FRAMES["gaussian"], score="bic", **arguments) == pytest.approx(
            expected_bic, abs=1e-7
        )
    model = EXPECTED["datasets"]["mixed"]["dags"]["generating"]["model"]
    total = an.score(FRAMES["mixed"], model, "weighted-bic")
    assert total == pytest.approx(expected["mixed_with_no_stated_prior"], abs=1e-7)


def test_ebic_penalises_each_edge():
    frame, model = FRAMES["gaussian"][["A", "B", "C"]], "[A][C][B|A:C]"
    expected = an.score(frame, model, "bic") - 2 * 2 * 0.25 * math.log(3)
    assert an.score(frame, model, "ebic:gamma=0.25") == pytest.approx(expected)


def test_factor_parent_matches_bayesnetty():
    case = EXPECTED["factor"]
    total = an.score(an.as_dataset(FRAMES["mixed"], factor="site"), case["model"])
    assert total == pytest.approx(case["bayesnetty"]["bic"], abs=1e-7)


DATASETS = {
    **{name: an.as_dataset(frame) for name, frame in FRAMES.items()},
    "factor": an.as_dataset(FRAMES["mixed"], factor="site"),
}


@pytest.mark.parametrize("score", ["bic", "weighted-bic", "sparse"])
@pytest.mark.parametrize("name", DATASETS)
@given(st.data())
def test_toggled_scores_match_direct_scores(name, score, data):
    scorer = build_scorer(DATASETS[name], score)
    child = data.draw(st.integers(0, len(scorer.rules.names) - 1))
    allowed = np.flatnonzero(scorer.rules.allowed[child]).tolist()
    parents = data.draw(st.permutations(allowed))[: data.draw(st.integers(0, 4))]
    family_score, toggled = scorer.score_neighbours(child, parents, allowed)
    expected = [
        scorer.score_neighbours(child, set(parents) ^ {toggle}, [])[0] for toggle in allowed
    ]
    assert family_score == -math.inf or toggled == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("score", ["bic", "sparse"])
@pytest.mark.parametrize("name", FRAMES)
def test_weights_equal_repeated_rows(name, score):
    data, model = DATASETS[name], EXPECTED["datasets"][name]["dags"]["dense"]["model"]
    weighted = data.resampled(np.random.default_rng(0).integers(0, 4, len(data)))
    two_imputations = weighted.filled(weighted.values, weighted.values)
    expected = an.score(weighted.expand_weights(), model, score)
    assert an.score(weighted, model, score) == pytest.approx(expected, abs=1e-7)
    assert an.score(two_imputations, model, score) == pytest.approx(expected, abs=1e-7)


def test_fractional_weights_scale_table_likelihood():
    data, model = DATASETS["discrete"], "[A][B|A][C|A:B]"
    scaled = an.score(data.resampled(np.full(len(data), 0.37)), model, "loglik")
    assert scaled == pytest.approx(0.37 * an.score(data, model, "loglik"), abs=1e-7)


@pytest.mark.parametrize(("name", "score"), [("gaussian", "bic"), ("discrete", "bic")])
@given(dag_strategy(list("ABCDE")))
def test_reversing_covered_edge_preserves_score(name, score, dag):
    scorer = build_scorer(FRAMES[name][list("ABCDE")], score)
    for parent, child in dag.edges:
        if set(dag.parents(child)) == {parent, *dag.parents(parent)}:
            reversed_dag = dag.with_edges({*dag.edges, (child, parent)} - {(parent, child)})
            assert scorer.score_dag(reversed_dag) == pytest.approx(scorer.score_dag(dag), abs=1e-8)


def test_edge_forbidden_by_type_raises_error():
    with pytest.raises(an.AnchornetError, match="expr -> status is not allowed"):
        an.score(FRAMES["mixed"], "[expr][status|expr]", "bic")


def test_single_fit_is_more_cautious_than_replicates_on_incomplete_pairs():
    values = np.random.default_rng(0).normal(size=(400, 3))
    is_missing = np.zeros(values.shape, bool)
    is_missing[::2, 0] = True
    data = an.as_dataset(np.where(is_missing, np.nan, values)).filled(values)
    scorer = build_scorer(data, "sparse")
    single, replicate = scorer.problem.edge_terms, scorer.compute_replicate_terms()
    assert single[1, 2] == replicate[1, 2]
    assert single[0, 1] / single[1, 2] == pytest.approx(2**1.1)
    assert replicate[0, 1] / replicate[1, 2] == pytest.approx(2)
