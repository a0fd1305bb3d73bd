"""`simulate_selection`, against plain refits and closed forms."""

import json

import numpy as np
import pytest
from command import run
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.stats import f as fisher
from sklearn.tree import DecisionTreeRegressor

from tradeoff import (
    Estimator,
    KernelRidge,
    Lasso,
    Neighbors,
    Polynomial,
    Ridge,
    Spline,
    TradeoffError,
    fit,
    preset,
    simulate,
    simulate_selection,
    validate,
)
from tradeoff.simulation.criteria.catalogue import OutOfSample, choosers_of
from tradeoff.simulation.criteria.scores import shuffled_sets
from tradeoff.simulation.engines.replicates import groups_of
from tradeoff.simulation.expression import Expression

ALL = ["training", "hold-out", "4-fold", "loo", "gcv", "aic", "bic", "cp"]
AT = np.linspace(0.05, 0.95, 7)


def wave(x):
    return np.sin(2 * np.pi * x)


def each_set(result):
    experiment = result.details.experiment
    for group in groups_of(len(result.details.picks)):
        for sets, _ in shuffled_sets(experiment, group):
            yield from zip(*sets, strict=True)


def by_numpy(x, y, order, degrees):
    """The criteria in ALL, and then the risk, each by degree."""
    n = len(x)

    def errors(test, train):
        fits = [np.polynomial.Legendre.fit(x[train], y[train], degree) for degree in degrees]
        return np.array([np.square(each(x[test]) - y[test]).sum() for each in fits])

    def held_out(tests):
        return sum(errors(t, np.setdiff1d(order, t)) for t in tests) / sum(map(len, tests))

    mse, k = errors(order, order) / n, np.array(degrees) + 1
    fits = [np.polynomial.Legendre.fit(x, y, degree) for degree in degrees]
    return [
        mse,
        held_out([order[: round(n / 5)]]),
        held_out([order[fold::4] for fold in range(4)]),
        held_out(order[:, None]),
        mse / (1 - k / n) ** 2,
        np.exp((n * np.log(mse) + 2 * k) / n),
        np.exp((n * np.log(mse) + k * np.log(n)) / n),
        mse + 2 * k * mse[-1] / (n - k[-1]),
        [0.09 + np.square(each(AT) - wave(AT)).mean() for each in fits],
    ]


@pytest.mark.parametrize("design", ["random", "fixed"])
def test_polynomials_match_numpy_refits(design):
    degrees = [0, 1, 3, 5, 8]
    options = {"n": 15, "noise_sd": 0.3, "design": design, "at": AT, "replicates": 40}
    result = simulate_selection(wave, Polynomial(degrees), criteria=ALL, **options)
    plain = np.array([by_numpy(X[:, 0], y[:, 0], o, degrees) for X, y, o in each_set(result)])
    scores, risks = plain[:, :-1], plain[:, -1]
    assert_allclose(result.details.scores, scores, rtol=1e-5)
    picks = scores.argmin(axis=2)
    picked, best = np.take_along_axis(risks, picks, 1), risks.mean(axis=0).argmin()
    table = result.table
    assert table.criterion.tolist() == ALL
    assert_allclose(table.risk, picked.mean(axis=0))
    assert_allclose(table.regret, picked.mean(axis=0) - risks[:, best].mean())
    assert_allclose(table.regret_median, np.median(picked, 0) - np.median(risks, 0).min())
    assert_allclose(table.picks_best, (picks == best).mean(axis=0))
    assert_allclose(result.curves.picked, (picks[:, :, None] == np.arange(5)).mean(axis=0).ravel())
    assert_allclose(result.curves.score_median, np.median(scores, axis=0).ravel(), rtol=1e-5)
    if design == "random":
        assert_allclose(table.regret_se, (picked - risks[:, [best]]).std(0, ddof=1) / np.sqrt(40))


def two_waves(x):
    return np.column_stack([wave(x), x])


CASES = {
    "spline": (wave, Spline([3, 6]), {}),
    "two targets on a fixed design": (two_waves, Spline([3, 6]), {"design": "fixed"}),
    "stacked targets": (two_waves, Polynomial([1, 4]), {}),
    "more terms than a fold has rows": (wave, Polynomial([1, 13]), {"design": "fixed"}),
    "ridge": (wave, Ridge(alpha_per_row=[0.1, 1]), {"design": "fixed"}),
    "kernel": (wave, KernelRidge(length_scale=[0.3, 1], alpha=[0.1, 1]), {}),
    "neighbors": (wave, Neighbors([2, 5]), {}),
    "lasso": (wave, Lasso([0.01, 1]), {}),
    "tree": (wave, Estimator(DecisionTreeRegressor(), {"max_depth": [1, 3]}), {}),
    "counts": (np.exp, Polynomial([0, 1]), {"loss": "poisson", "exposure": lambda x: 5 + 9 * x}),
    "classes": (lambda x: 0.3 + 0.4 * x, Ridge([0.1, 9]), {"loss": "log"}),
}


@pytest.mark.parametrize("case", CASES)
def test_every_route_matches_validate_and_simulate(case):
    truth, family, options = CASES[case]
    options = {"n": 16, "at": AT, "replicates": 66} | options  # so that sets share shuffles
    result = simulate_selection(truth, family, **options)
    trials, loss = result.details, options.get("loss")
    risks = simulate(truth, family, method="monte-carlo", **options).table.risk
    assert_allclose(result.curves.risk[: len(risks)], risks, rtol=1e-6)
    choosers = choosers_of(None, family, trials.experiment.pilot)
    for scores, (X, y, order) in zip(trials.scores[:3], each_set(result), strict=False):
        given = {"loss": loss}
        if loss == "poisson":
            given["exposure"] = options["exposure"](X[:, 0])
            y = (y[:, 0] * given["exposure"]).round()
        elif loss == "log":
            y = y[:, 1]
        for chooser, own in zip(choosers, scores, strict=True):
            if isinstance(chooser, OutOfSample):
                folds = chooser.folds(order)
                cv = [(folds.train(fold), test) for fold, test in enumerate(folds.tests)]
            else:
                cv = chooser.criterion or [(np.arange(1, 16), [0]), (np.arange(15), [15])]
            table = validate(X, y, family, cv=cv, **given).table
            if chooser.name != "training":
                assert_allclose(own, table.filter(like="cv_").iloc[:, 0], rtol=1e-4)
            elif case != "ridge":  # whose penalty follows the weight of the training folds
                assert_allclose(own, table.filter(like="train_").iloc[:, 0], rtol=1e-4)


def test_a_pick_is_judged_by_its_fit_to_the_whole_set():
    family = Spline([2, 5, 9])
    result = simulate_selection(wave, family, criteria=0.5, n=20, at=AT, replicates=5)
    risks = [
        1 + np.square(fit(X, y[:, 0], Spline([2, 5, 9][pick])).predict(AT) - wave(AT)).mean()
        for (X, y, _), [pick] in zip(each_set(result), result.details.picks, strict=True)
    ]
    assert result.table.risk[0] == pytest.approx(np.mean(risks))


def test_aic_and_bic_overfit_as_often_as_theory_says():
    n, count = 30, 20_000
    options = {"criteria": ["aic", "bic"], "n": n, "design": "fixed", "replicates": count}
    result = simulate_selection(lambda x: x, Polynomial([1, 2]), **options)
    chances = fisher.sf((n - 3) * np.expm1(np.array([2, np.log(n)]) / n), 1, n - 3)
    assert_allclose(1 - result.table.picks_best, chances, atol=3 * np.sqrt(0.25 / count))


def test_standard_errors_match_the_spread_between_seeds():
    options = {"criteria": ["hold-out", "cp"], "n": 12, "design": "fixed", "replicates": 256}
    tables = [
        simulate_selection(wave, Polynomial([1, 3, 5]), noise_sd=0.2, seed=seed, **options).table
        for seed in range(30)
    ]
    spread = np.std([table.risk for table in tables], axis=0, ddof=1)
    assert_allclose(np.mean([table.risk_se for table in tables], axis=0), spread, rtol=0.35)


def test_a_mean_that_a_few_wild_fits_make_is_marked():
    options = {"criteria": ["training"], "n": 20, "replicates": 300}
    wild = simulate_selection(wave, Polynomial([1, 9]), **options)
    assert [finding.code for finding in wild.findings] == ["heavy-tails"]
    assert "A mean is unknown where a few wild fits make all of it" in str(wild)
    assert wild.table.risk[0] > 10 * wild.table.risk_median[0]
    assert not simulate_selection(wave, Polynomial([1, 9]), design="fixed", **options).findings


def test_a_tie_goes_to_the_simplest_and_an_interpolating_fit_has_no_aic():
    options = {"n": 6, "design": "fixed", "replicates": 3}
    result = simulate_selection(wave, Neighbors([1, 2, 6]), criteria="aic", **options)
    assert result.curves.score.isna().tolist() == [True, False, False]
    tied = simulate_selection(lambda x: 0 * x, Neighbors([1, 2, 6]), noise_sd=0, **options)
    assert tied.curves.query("criterion == 'training'").picked.tolist() == [0, 0, 1]
    assert json.dumps(result.to_dict(), allow_nan=False)


def test_criteria_are_named_as_given():
    given = ["LOO", "k-fold", 10, "3", 0.25, "30% hold-out", "train", "loo"]
    result = simulate_selection(wave, Polynomial([1, 3]), criteria=given, n=20, replicates=3)
    names = ["loo", "k-fold", "10-fold", "3-fold", "25% hold-out", "30% hold-out", "train"]
    assert result.table.criterion.tolist() == names


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"criteria": ["aicc"]}, "Unknown criterion 'aicc'"),
        ({"criteria": [1]}, "Unknown criterion 1"),
        ({"criteria": []}, "Give from 1 to"),
        ({"criteria": 30}, "30 folds from 20 rows"),
        ({"criteria": "aic", "family": "forest"}, "no count of them"),
        ({"family": Polynomial(2)}, "nothing to choose"),
        ({"family": Polynomial([19, 20]), "criteria": "aic", "design": "fixed"}, "every row"),
        ({"n": [20, 40]}, "one family and one n"),
        ({"family": ["ridge", "spline"]}, "one family and one n"),
        ({"replicates": 10**7}, "past the limit"),
        ({"family": "forest", "criteria": "loo", "n": 10**4, "replicates": 999}, "fits, past the"),
    ],
)
def test_bad_input_is_refused(options, cause):
    defaults = {"truth": wave, "family": Polynomial([1, 3]), "n": 20, "replicates": 3}
    with pytest.raises(TradeoffError, match=cause):
        simulate_selection(**defaults | options)


def test_the_plots_show_the_tables_numbers():
    family = KernelRidge(length_scale=[0.3, 1], alpha=[0.01, 0.1, 1])
    result = simulate_selection(wave, family, criteria=["loo", "cp"], n=20, replicates=20)
    figure = Figure()
    curves, picks, regret = axes = figure.subplots(1, 3)
    assert result.plot(ax=axes) is figure
    drawn = {line.get_label(): line.get_ydata() for line in curves.lines}
    assert set(drawn["Cp"]) < set(result.curves.query("criterion == 'cp'").score_median)
    areas = [dots.get_sizes().sum() for dots in picks.collections]
    assert_allclose(areas, [17**2] * 2)  # every pick is in some dot
    assert_allclose(regret.containers[0][0].get_xdata().astype(float), result.table.regret)
    with pytest.raises(TradeoffError, match="Did you mean 'picks'"):
        result.plot("pick")


def test_the_command_gives_the_librarys_answer(tmp_path):
    given = "sin(2*pi*x)", "--degree", "0:5", "--replicates", 50, "--criteria", "aic,10,0.3"
    files = "--plot", tmp_path / "a.svg", "--kind", "picks", "--report", tmp_path / "a.html"
    table = json.loads(run("simulate", *given, *files, "--json").out)["table"]
    options = {"criteria": ["aic", 10, 0.3], "n": 30, "replicates": 50}
    expected = simulate_selection(wave, Polynomial(range(6)), **options).table
    assert [row["criterion"] for row in table] == ["aic", "10-fold", "30% hold-out"]
    assert_allclose([row["regret"] for row in table], expected.regret)
    assert "30% hold-out" in (tmp_path / "a.html").read_text("utf-8")
    assert (tmp_path / "a.svg").stat().st_size
    assert "Leave out --method" in run("simulate", *given, "--method", "exact").err


def test_the_preset_shows_that_a_single_hold_out_chooses_badly():
    regret = preset("criteria", replicates=500).table.set_index("criterion").regret
    assert set(regret.nlargest(2).index) == {"training", "hold-out"}
    assert regret["hold-out"] > 2 * regret["5-fold"]


def test_no_fixed_candidate_is_called_best_by_the_luck_of_the_seed():
    # Degree 1 has the lowest risk, but these sets hold too few of degree 4's wild fits to show it.
    truth = Expression("10 + 5*x^2*sin(2*pi*x)")
    options = {"criteria": ["aic"], "n": 20, "replicates": 100, "seed": 3}
    lucky = simulate_selection(truth, Polynomial([1, 4]), **options)
    facts = lucky.to_dict()
    assert (facts["best"]["degree"], facts["best_resolved"]) == (4, False)
    assert [each["degree"] for each in facts["best_rivals"]] == [1]
    assert "best fixed" not in " ".join(str(lucky).split())
    assert "lowest mean: degree 4" in lucky.plot("picks").axes[0].get_legend_handles_labels()[1]
    sure = simulate_selection(truth, Polynomial([1, 4]), design="fixed", **options)
    assert "The best fixed candidate is polynomial (degree 4)" in " ".join(str(sure).split())
