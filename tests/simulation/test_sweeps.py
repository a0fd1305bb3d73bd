"""Several values of n, and several families, in one simulation."""

import json

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from samples import codes
from scipy import special
from sklearn.linear_model import LinearRegression

from tradeoff import Neighbors, Polynomial, TradeoffError, simulate
from tradeoff.simulation.engines.replicates import Group, draws

PARTS = ["bias2", "variance", "noise", "risk", "risk_se"]


def test_a_sweep_over_n_gives_the_variance_of_least_squares_at_each():
    result = simulate(np.sin, Polynomial([0, 2]), n=np.array([40, 10, 20, 10]), design="fixed")
    table = result.table
    assert list(table)[:3] == ["n", "degree", "bias2"]
    assert table.n.tolist() == [10, 10, 20, 20, 40, 40]
    assert_allclose(table.variance, (table.degree + 1) / table.n)
    assert result.pointwise.groupby("n").size().tolist() == [20, 40, 80]
    assert [best["row"] for best in result.to_dict()["bests"]] == [0, 2, 5]
    assert codes(result) == ["edge-of-range"]


@pytest.mark.parametrize(
    ("truth", "options"),
    [
        (np.sin, {}),
        (special.expit, {"loss": "log"}),
        (np.exp, {"loss": "poisson", "exposure": 3}),
        (np.exp, {"loss": "gamma", "noise_sd": 0.5}),
        (np.exp, {"loss": "tweedie", "noise_sd": 0.5}),
    ],
)
def test_each_family_gets_the_rows_that_it_would_get_alone(truth, options):
    families = {"line": Polynomial([0, 1]), "near": Neighbors([3, 9])}
    options |= {"n": [20, 45], "replicates": 8}
    result = simulate(truth, families=families, **options)
    assert list(result.table)[:4] == ["family", "n", "degree", "k"]
    for name, family in families.items():
        alone = simulate(truth, family, **options).table
        assert_allclose(result.table[result.table.family == name][PARTS], alone[PARTS])
    facts = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert (facts["family"], facts["rows"]) == (["line", "near"], [20, 45])
    assert "n = 45: " in str(result)


def test_two_codings_of_one_model_see_the_same_training_sets():
    options = {"n": [10, 30], "replicates": 20, "method": "monte-carlo"}
    table = simulate(np.sin, [Polynomial(1), LinearRegression()], **options).table
    assert_allclose(table[PARTS][:2], table[PARTS][2:], rtol=1e-8)


def test_a_larger_training_set_adds_rows_to_the_smaller():
    result = simulate(np.sin, Polynomial(1), n=[5, 300, 900], replicates=3)
    sets = [list(draws(cell.experiment, [Group(0, 70)])) for cell in result.details.cells]
    for part in (1, 2):
        small, middle, large = (np.concatenate([draw[part] for draw in each]) for each in sets)
        assert large.shape == (70, 900, 1)
        assert_array_equal(large[:, :300], middle)
        assert_array_equal(middle[:, :5], small)
        assert len(np.unique(large)) == large.size


def test_the_best_is_compared_across_exact_and_sampled_families():
    families = [Polynomial(0), LinearRegression()]
    clear = simulate(lambda x: 9 * x, families, n=20, design="fixed", replicates=30).details.best
    assert (clear.row, clear.resolved) == (1, True)
    families[0] = Polynomial(1)
    same = simulate(lambda x: 9 * x, families, n=20, design="fixed", replicates=30).details.best
    assert (same.contenders, same.resolved) == ((0, 1), False)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n": []}, "from 1 to 200 values"),
        ({"n": range(2, 10**9)}, "from 1 to 200 values"),
        ({"n": [10, 2.5]}, "rows of a training set"),
        ({"n": [3, 4], "design": [1, 2, 3]}, "design has 3 rows"),
        ({"family": None}, "either family or families"),
        ({"families": ["ridge"]}, "either family or families"),
        ({"family": []}, "empty"),
    ],
)
def test_a_bad_sweep_names_its_cause(options, cause):
    with pytest.raises(TradeoffError, match=cause):
        simulate(**{"truth": np.sin, "family": Polynomial(2), "n": 20} | options)


def drawn(axes, label):
    [line] = [line for line in axes.lines if line.get_label() == label]
    return line.get_xydata()


def test_learning_curves_draw_the_tables_numbers_in_one_panel():
    result = simulate(np.sin, Polynomial([0, 2]), n=[10, 20, 80], design="fixed")
    [axes] = result.plot("errors").axes
    for degree, rows in result.table.groupby("degree"):
        assert_allclose(drawn(axes, f"degree {degree}"), rows[["n", "risk"]])


def test_many_candidates_are_drawn_as_each_familys_best_at_each_n():
    families = {"poly": Polynomial(range(8)), "near": Neighbors([1, 3, 9])}
    result = simulate(lambda x: np.sin(6 * x), families, n=[12, 200], design="fixed")
    lowest = result.table.groupby(["family", "n"]).risk.min()
    assert_allclose(drawn(result.plot("errors").axes[0], "near, tuned")[:, 1], lowest["near"])
    poly, _ = result.plot("complexity").axes
    rows = result.table.query("family == 'poly' and n == 12")
    assert_allclose(drawn(poly, "n = 12"), rows[["degree", "risk"]])


def test_families_share_one_panel_with_flexibility_to_the_right():
    families = {"poly": Polynomial(range(5)), "near": Neighbors([1, 3, 9])}
    result = simulate(np.sin, families, n=20, design="fixed")
    [errors], [bars] = result.plot("errors").axes, result.plot("parts").axes
    assert errors.xaxis_inverted()
    near = result.table.query("family == 'near'")
    assert_allclose(drawn(errors, "near"), near[["train_mse", "risk"]])
    ends = [bar.get_x() + bar.get_width() for bar in bars.containers[-1]]
    assert_allclose(ends, result.table.groupby("family", sort=False).risk.min())


@pytest.mark.parametrize("n", [12, [12, 30]])
def test_every_kind_of_a_sweep_fits_one_axes(n):
    families = [Polynomial([1, 9]), Neighbors(3)]
    result = simulate(special.expit, families, n=n, loss="log", replicates=4)
    for kind in ("errors", "parts", "complexity", "fits", "along"):
        axes = Figure().subplots()
        result.plot(kind, ax=axes)
        assert axes.has_data()


def test_a_sweeps_page_has_one_table_and_a_slider_for_each_family(tmp_path):
    families = [Polynomial([1, 3]), Neighbors([1, 3])]
    result = simulate(
        lambda X: X.sum(axis=1), families, n=[12, 30], domain=[(0, 1)] * 2, replicates=4
    )
    result.report(tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text("utf-8")
    assert page.count("<h2>The candidates") == 1
    assert page.count('class="slider"') == 2


def test_the_limits_cover_the_whole_sweep():
    with pytest.raises(TradeoffError, match="51,000,000 fits"):
        simulate(np.sin, Polynomial(1), n=list(range(10, 61)), replicates=10**6)
    with pytest.raises(TradeoffError, match="101 families"):
        simulate(np.sin, families={f"line {k}": Polynomial(1) for k in range(101)}, n=9)
