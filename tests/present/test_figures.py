"""What makes a figure fit for a slide: the caller's axes, the titles and the direction of x."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from samples import FAMILIES, plane, sine
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

import tradeoff
from tradeoff import Estimator, Polynomial, TradeoffError, simulate, validate
from tradeoff.present.plots.lab.scene import Scene
from tradeoff.present.plots.style import rendered
from tradeoff.present.plots.typeset import typeset
from tradeoff.simulation.expression import Expression
from tradeoff.simulation.result import simulation_summary


def simulation(truth=np.sin, family=None, **options):
    family = family or Polynomial(range(9))
    return simulate(truth, family, **({"n": 20, "design": "fixed", "noise_sd": 0.3} | options))


def left_to_right(axes, label):
    [line] = [line for line in axes.lines if line.get_label() == label]
    points = line.get_xydata()
    return points[np.argsort(axes.transData.transform(points)[:, 0])]


@pytest.mark.parametrize(
    ("make", "kinds"),
    [
        (lambda: tradeoff.select(*sine(), Polynomial()), ["fit", "curve", "families", "search"]),
        (lambda: tradeoff.diagnose(*sine(), Polynomial(3)), ["parts", "learning", "complexity"]),
        (simulation, ["parts", "errors", "fits", "along"]),
        (lambda: tradeoff.preset("overfitting"), ["parts", "fits"]),
        (lambda: validate(*sine(), Polynomial(range(5))), ["all", "curve"]),
        (lambda: tradeoff.fit(*sine(), Polynomial(3)), ["all", "fit"]),
    ],
)
def test_every_result_draws_into_the_callers_axes_and_no_others(make, kinds):
    result = make()
    for kind in kinds:
        figure = Figure()
        other, own = figure.subfigures(1, 2)[0].subplots(1, 2)
        assert result.plot(kind, ax=own) is figure
        assert own.has_data()
        assert own.get_title("left")
        assert not other.has_data()
        assert len(figure.axes) == 2
    with pytest.raises(TradeoffError, match="Unknown plot 'curves'"):
        result.plot("curves")


def test_several_panels_need_as_many_axes():
    result, row = simulation(lambda x: np.sin(6 * x)), Figure().subplots(1, 3)
    with pytest.raises(TradeoffError, match="needs 6 axes, and ax has 1"):
        result.plot(ax=row[0])
    with pytest.raises(TradeoffError, match="not this Figure"):
        result.plot("parts", ax=Figure())
    assert not row[0].has_data()
    result.plot("fits", ax=row)
    verdicts = [axes.get_title("left").split(":")[0] for axes in row]
    assert verdicts == ["Too simple", "About right", "Too flexible"]


def test_a_model_draws_its_strongest_feature_or_the_one_named():
    X, y = plane()
    model = tradeoff.fit(pd.DataFrame(X, columns=["a", "b", "c"]), y, Polynomial(1))
    assert [axes.get_xlabel() for axes in model.plot("fit").axes] == ["b"]
    x, fit = left_to_right(model.plot("c").axes[0], "fit").T
    assert np.polyfit(x, fit, 1)[0] == pytest.approx(model.coefficients["c"])


SWEEPS = [
    (Polynomial([1, 3, 7]), "degree"),
    (Polynomial(7, [0, 1e-3, 0.1, 10]), "alpha"),
    (Polynomial(7, alpha_per_row=[1e-3, 0.1, 10]), "alpha_per_row"),
    (tradeoff.Ridge([0.1, 10, 1000]), "alpha"),
    (tradeoff.Ridge(alpha_per_row=[0.1, 1, 10]), "alpha_per_row"),
    (tradeoff.Lasso([0.01, 0.1, 0.3]), "alpha"),
    (tradeoff.Lasso(0.2, [0.1, 0.5, 1]), "l1_ratio"),
    (tradeoff.GaussianBasis([2, 4, 12], 0.1, 0.01), "n_centers"),
    (tradeoff.GaussianBasis(12, [0.1, 0.5, 2], 0.01), "width"),
    (tradeoff.GaussianBasis(12, 0.1, [0.01, 1, 100]), "alpha"),
    (tradeoff.GaussianBasis(12, 0.1, alpha_per_row=[0.01, 1, 100]), "alpha_per_row"),
    (tradeoff.Spline([2, 4, 9]), "df"),
    (tradeoff.KernelRidge([0.1, 1, 10], 0.1), "length_scale"),
    (tradeoff.KernelRidge(1, [0.01, 1, 100]), "alpha"),
    (tradeoff.Neighbors([2, 8, 30]), "k"),
    (tradeoff.Boosting([2, 8, 30], 0.1, 4, 3), "rounds"),
    (tradeoff.Boosting(8, [0.01, 0.1, 0.5], 4, 3), "learning_rate"),
    (tradeoff.Boosting(8, 0.3, [2, 4, 12], 3), "leaves"),
    (tradeoff.Boosting(8, 0.3, 8, [2, 10, 25]), "min_leaf"),
    (tradeoff.Forest(10, [1, 5, 20]), "min_leaf"),
    (tradeoff.Network(8, [5, 20, 100]), "steps"),
    (tradeoff.Network([1, 3, 32], 30), "width"),
    (Estimator(DecisionTreeRegressor(), {"min_samples_leaf": [2, 10, 25]}), "min_samples_leaf"),
    (Estimator(DecisionTreeRegressor(), {"max_depth": [None, 1, 3]}), "max_depth"),
]


@pytest.mark.parametrize(("family", "name"), SWEEPS, ids=repr)
def test_the_training_error_falls_to_the_right(family, name):
    axes = validate(*sine(), family, cv=3).plot().axes[0]
    assert axes.get_xlabel() == f"{name}  (more flexible →)"
    assert (np.diff(left_to_right(axes, "training error")[:, 1]) < 0).all()


def test_the_sweeps_cover_every_hyperparameter():
    known = {(family.kind, name) for family in FAMILIES.values() for name in family.roles()}
    swept = {(family.kind, name) for family, name in SWEEPS}
    by_columns = {("forest", "max_features"), ("boosting", "max_features")}
    assert known - swept == {("forest", "trees"), *by_columns}


def test_more_columns_to_split_on_is_more_flexible():
    axes = validate(*plane(), tradeoff.Forest(30, 3, [0.3, 1]), cv=3).plot().axes[0]
    fewer, more = left_to_right(axes, "training error")[:, 1]
    assert more < fewer


@pytest.mark.parametrize(
    "family",
    [
        tradeoff.Forest([1, 3, 10], 1),
        Estimator(RandomForestRegressor(), {"n_estimators": [1, 3, 10]}),
    ],
)
def test_more_trees_are_more_averaging_and_not_more_flexible(family):
    result = simulation(family=family, replicates=8)
    axes = result.plot("parts").axes[0]
    assert axes.get_xlabel().endswith("(more averaging →)")
    assert (np.diff(left_to_right(axes, "variance")[:, 1]) < 0).all()
    assert result.plot("fits").axes[0].get_title("left").startswith("Too few")


def test_a_penalty_falls_to_the_right_in_every_figure():
    family = Polynomial(7, [1e-4, 1e-2, 1, 100])
    figures = [
        simulation(family=family).plot("parts"),
        tradeoff.diagnose(*sine(), tradeoff.Ridge(1)).plot("complexity"),
        tradeoff.select(*sine(), family, outer=None).plot("curve"),
    ]
    assert all(figure.axes[0].xaxis_inverted() for figure in figures)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("10 + 5*x^2*sin(2*pi*x)", r"10 + 5 x^{2}\,\mathrm{sin}(2 \pi  x)"),
        ("-2*x - -2*x", "{-}2 x - ({-}2 x)"),
        ("x - (x1 - 2)", "x - (x_{1} - 2)"),
        ("(-x)^2 - x**-2", "({-}x)^{2} - x^{{-}2}"),
        ("(x^2)^3 * 2", r"(x^{2})^{3}\cdot 2"),
        ("1/2*x / (3*x)", r"1/2\cdot x/(3 x)"),
        ("sqrt(abs(x)) % 1e-7", r"(\sqrt{\left|x\right|}\ \mathrm{mod}\ (1\times 10^{-7}))"),
        ("MAX(floor(x), log10(x))", r"\mathrm{max}(\lfloor x\rfloor , \log_{10}(x))"),
    ],
)
def test_a_formula_is_typeset_with_the_brackets_that_it_needs(formula, expected):
    assert typeset(formula) == f"${expected}$"
    figure = Figure()
    figure.suptitle(typeset(formula))
    assert rendered(figure, "svg")


def test_titles_typeset_the_truth_and_keep_a_familys_name_as_text():
    result = simulation(Expression("x^2"), Polynomial(range(4)).named(r"$\bad{$"))
    figure = result.plot("parts")
    assert figure.axes[0].get_title("left").splitlines()[1:] == [
        "$x^{2}$",
        r"\$\bad{\$ on 20 fixed points, σ² = 0.09",
        "risk over the training inputs",
    ]
    assert rendered(figure, "svg")


@pytest.mark.parametrize("name", ["degrees", "flexibility"])
def test_no_two_panels_of_a_preset_share_a_title(name):
    result = tradeoff.preset(name)
    for kind in ("all", "parts"):
        titles = [axes.get_title("left") for axes in result.plot(kind).axes]
        assert len(set(titles)) == len(titles) > 1


def test_unsettled_means_leave_the_axis_and_get_their_median():
    result = simulate(np.sin, Polynomial(range(13)), n=20, replicates=300)
    table = result.table
    for kind, label in (("parts", "median"), ("errors", "median, 5-95%")):
        [axes] = result.plot(kind).axes
        assert axes.get_ylim()[1] < 3 * table.risk.min() < table.risk.max() / 1e4
        assert left_to_right(axes, label)[:, 1].tolist() == table.risk_median.tolist()
        assert "unsettled" in axes.get_ylabel()


def test_neither_plot_nor_page_names_a_best_that_is_not_resolved(tmp_path):
    result = simulation(family=tradeoff.Neighbors([8, 9]), design="random", replicates=3)
    assert not result.to_dict()["best_resolved"]
    assert result.plot("parts").axes[0].get_legend_handles_labels()[1][-1].startswith("lowest mean")
    result.report(tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text("utf-8")
    assert "Not resolved" in page
    assert "(lowest mean)" in page
    assert "(best)" not in page
    assert "The best model" not in page


def test_a_candidate_between_two_good_ones_is_not_called_too_flexible():
    result = simulation(
        Expression("10 + 5*x^2*sin(2*pi*x)"), Polynomial(range(6)), design="random", noise_sd=1
    )
    verdicts = [Scene(simulation_summary(result)).verdict(degree) for degree in range(6)]
    assert verdicts[:4] == ["Too simple", "Best on average", "", "About right"]
    assert verdicts[5] == "Too flexible"
