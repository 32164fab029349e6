import itertools

import attrs
import numpy as np
import pandas as pd
import pytest

import anchornet as an
from anchornet_plugins.imputers import _network_neighbours
from anchornet_plugins.imputers.neighbours import NetworkNeighbour
from support import EXPECTED, read_reference, simulate_chain


def build_fixed_constraints(dag):
    absent = set(itertools.permutations(dag.nodes, 2)) - set(dag.edges)
    return {"require": dag.edges, "forbid": sorted(absent)}


def test_imputed_cells_match_bayesnetty():
    frame, cells = read_reference("gaussian"), EXPECTED["imputation"]["bayesnetty"]
    for cell in cells:
        frame.loc[cell["row"], cell["column"]] = np.nan
    dag = an.Dag.parse(EXPECTED["datasets"]["gaussian"]["dags"]["generating"]["model"])
    imputed = an.impute(
        frame, "bn-nn-ct:shared=true", seed=1, **build_fixed_constraints(dag)
    ).to_pandas()
    assert [imputed.loc[c["row"], c["column"]] for c in cells] == [c["value"] for c in cells]


def test_a_child_with_a_discrete_parent_is_adjusted_in_its_stratum():
    frame = read_reference("mixed")[["sex", "meth", "age", "trait"]]
    frame.loc[0, "meth"] = np.nan
    dag = an.Dag.parse("[sex][meth][age][trait|sex:meth:age]")
    donors, adjusted = frame.iloc[1:], pd.Series(0.0, frame.index)
    for sex, rows in donors.groupby("sex"):
        slope = np.linalg.lstsq(rows[["age", "meth"]].assign(one=1), rows["trait"])[0][0]
        centred = frame[["trait", "age"]] - rows[["trait", "age"]].mean()
        adjusted[frame["sex"] == sex] = centred["trait"] - slope * centred["age"]
    nearest = (adjusted[1:] - adjusted[0]).abs().idxmin()
    imputed = an.impute(frame, "bn-nn-ct:shared=true", **build_fixed_constraints(dag)).to_pandas()
    assert imputed.loc[0, "meth"] == frame.loc[nearest, "meth"]


def test_neighbours_are_dropped_until_a_donor_exists():
    frame = simulate_chain(90)[["a", "b", "c"]]
    for i, name in enumerate(frame):
        frame.loc[i::3, name] = np.nan
    assert not an.impute(
        frame, "bn-nn", **build_fixed_constraints(an.Dag.parse("[a][b|a][c|b]"))
    ).gaps.any()


@pytest.mark.parametrize("imputer", ["bn-nn", "bn-nn-ct", "all-nn", "random", "mean", "em"])
def test_missing_values_are_imputed_and_marked_with_collinear_columns(imputer):
    frame = read_reference("mixed").assign(twice=lambda f: 2 * f["meth"], same=1.0)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.1)
    data = an.as_dataset(frame)
    imputed = an.impute(data, imputer, seed=1).get_imputation(0)
    assert not imputed.gaps.any()
    assert (imputed.imputed == data.gaps).all()
    assert (imputed.values[data.observed] == data.values[data.observed]).all()


@pytest.mark.parametrize(("scale", "shift"), [(1e9, 0), (1e-9, 0), (1, 1e9)])
def test_units_do_not_change_the_donors(scale, shift):
    frame = simulate_chain(gaps=0.15).round(3)
    expected = an.impute(frame, "bn-nn", seed=1).values
    rescaled = an.impute(frame * scale + shift, "bn-nn", seed=1).values
    assert (rescaled - shift) / scale == pytest.approx(expected, abs=1e-5)


def test_skipped_rows_stay_missing_and_warn():
    frame = simulate_chain(gaps=0.2)
    with pytest.warns(an.AnchornetWarning, match="missing"):
        imputed = an.impute(frame, "bn-nn:max_missing=1", seed=1)
    assert (imputed.gaps.any(axis=1) == (frame.isna().sum(axis=1) > 1)).all()
    assert (an.impute(frame, "bn-nn:min_edges=1", seed=1).gaps == frame.isna()).all(axis=None)


def test_mean_and_mode():
    frame = pd.DataFrame({"x": [1.0, 2, 6, None], "g": ["b", None, "b", "a"], "none": np.nan})
    with pytest.warns(an.AnchornetWarning, match="none"):
        imputed = an.impute(frame, "mean").to_pandas()
    assert (imputed.loc[3, "x"], imputed.loc[1, "g"]) == (3, "b")
    assert imputed["none"].isna().all()


def test_subtracting_excluded_rows_gives_the_same_imputations(monkeypatch):
    frame = simulate_chain(80, gaps=0.1) + 1e6
    expected = an.impute(frame, "bn-nn", seed=1, jobs=1).values
    monkeypatch.setattr(_network_neighbours, "MIN_ROWS_TO_SUBTRACT", 0)
    assert np.array_equal(an.impute(frame, "bn-nn", seed=1, jobs=1).values, expected)


@pytest.mark.parametrize(
    ("row_count", "rows_per_network", "expected_count"),
    [(60, 8, 4), (3000, None, 32), (3001, None, 2), (3001, 1, 32)],
)
def test_each_network_serves_rows_per_network_rows(row_count, rows_per_network, expected_count):
    searched = []

    @attrs.frozen
    class Recording:
        name = "recording"

        def search(self, scorer, data, start, context):
            searched.append(data)
            return start

    frame = simulate_chain(row_count)
    frame.iloc[:32, 0] = np.nan
    an.impute(
        frame, NetworkNeighbour(search=Recording(), rows_per_network=rows_per_network), jobs=1
    )
    assert len(searched) == expected_count
