"""Profile intervals, and all else that a model of several conditions answers."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import dose_responses, public, puromycin
from scipy import stats
from scipy.optimize import least_squares

from tradeoff import Curve, Polynomial, TradeoffError, fit, load, select


def ends(estimate):
    return [estimate.low, estimate.high]


def test_the_published_intervals():
    X, y = puromycin()
    km = fit(X.conc[:12], y[:12], "michaelis-menten").estimate("km", 0.95)
    assert f"{km:.5f}" == "0.06412 (0.04692 to 0.08616)"
    tissue = public("nlme", "Nitrendipene").query("Tissue == 2")
    ec50 = fit(tissue.NIF, tissue.activity, "4pl").estimate("1e9*EC50", 0.95)
    assert f"{ec50:.3g}" == "4.77 (0.692 to 1.23e+03)"


def test_a_lines_intervals_are_students_and_fiellers():
    x = np.arange(8.0)
    y = 3 + 0.5 * x + np.random.default_rng(0).normal(0, 0.6, 8)
    model, line = fit(x, y, Curve("a + b*x")), stats.linregress(x, y)
    t = stats.t.ppf(0.95, 6)
    slope = line.slope + t * line.stderr * np.array([-1, 1])
    assert_allclose(ends(model.estimate("b")), slope)
    assert f"{slope[0]:.4g} to {slope[1]:.4g}" in str(fit(x, y, Polynomial(1)))
    for root in ends(model.estimate("-a/b")):
        error = line.stderr * np.sqrt(x.var() + (root - x.mean()) ** 2)
        assert abs(line.intercept + line.slope * root) == pytest.approx(t * error, rel=1e-5)


@pytest.mark.parametrize("shared", [[], ["hill", "bottom"]])
def test_a_ratios_ends_are_where_a_constrained_fit_reaches_the_limit(shared):
    X, y = dose_responses([0.05, 0.2])
    model, second = fit(X, y, Curve("4pl", shared=shared)), (X.drug == "d1").to_numpy()
    df = len(y) - len(model.coefficients)
    limit = np.square(model.predict(X) - y).sum() * (1 + stats.t.ppf(0.95, df) ** 2 / df)

    def misses(own, ratio):
        bottom, top, hill = (
            own[k] + second * own[k + 3] * (name not in shared)
            for k, name in enumerate(["bottom", "top", "hill"])
        )
        return bottom + (top - bottom) / (1 + (np.exp(own[6]) * ratio**second / X.dose) ** hill) - y

    for ratio in ends(model.estimate("ec50[d1]/ec50[d0]")):
        best = least_squares(misses, [10, 100, 1, 0, 0, 0, -3], args=[ratio], ftol=1e-12)
        assert 2 * best.cost == pytest.approx(limit, rel=1e-5)


def test_a_rising_function_of_a_parameter_has_the_function_of_its_ends():
    model = fit(*puromycin(), "michaelis-menten")
    km = np.array(ends(model.estimate("km[treated]")))
    assert_allclose(ends(model.estimate("log10(km[ 'Treated' ])")), np.log10(km), rtol=1e-5)
    assert_allclose(ends(model.estimate("-1/`km[treated]`")), -1 / km, rtol=1e-5)


def test_counts_have_the_likelihood_ratios_interval():
    counts = np.array([3, 1, 0, 2, 4])
    rate = fit(np.arange(1.0, 6), counts, Curve("a*x"), loss="poisson").estimate("a")
    logs = [
        stats.poisson.logpmf(counts, a * np.arange(1, 6)).sum() for a in (rate.value, *ends(rate))
    ]
    assert_allclose(2 * (logs[0] - np.array(logs[1:])), stats.chi2.ppf(0.9, 1), rtol=1e-5)


def test_an_end_that_the_rows_do_not_set_is_open_or_the_users_bound():
    x = np.repeat([1.0, 2, 3, 4, 5], 2)
    y = 10 * x / (60 + x) + np.resize([0.03, -0.03], 10)
    model = fit(x, y, "michaelis-menten")
    assert 0 < model.estimate("km").low < model.estimate("km").high == np.inf
    assert model.estimate("1/km").low == 0
    assert np.isfinite(ends(model.estimate("vmax/km"))).all()
    assert "to no limit" in str(model)
    assert "'vmax', 'km' would have no limit" in " ".join(
        str(select(x, x / 6 + np.resize([0.03, -0.03], 10), "michaelis-menten")).split()
    )
    bounded = fit(x, y, Curve("michaelis-menten", bounds={"km": (0, 100)}))
    assert bounded.estimate("km").high == pytest.approx(100)


def test_a_best_fit_that_is_a_step_does_not_hide_the_smooth_ones():
    x = np.repeat([0, 0.01, 0.046, 0.215, 1, 4.642, 21.544, 100], 2)
    y = [-4.4, -2.9, -3.1, 1.1, -1, 0.5, 3.4, 3.5, 2.2, -1.5, -1.5, -1.7, 5.3, 6.5, 21.1, 20.5]
    model = fit(x, y, "4pl")
    assert model.coefficients["hill"] > 10
    far = fit(x, y, Curve("4pl", bounds={"top": (1e4, 1e4)}))
    best, other = (np.square(each.predict(x) - y).sum() for each in (model, far))
    assert other < best * (1 + stats.t.ppf(0.95, 12) ** 2 / 12)
    assert ends(model.estimate("top")) == pytest.approx([17.66, np.inf], abs=0.01)
    assert ends(model.estimate("ec50")) == pytest.approx([21.544, np.inf], abs=0.01)


def test_an_end_is_open_at_a_pole_and_closed_at_a_formulas_own_maximum():
    model = fit(np.arange(6.0), [1.0, 1.4, 0.7, 1.3, 0.9, 1.4], Curve("a + b*x"))
    low, high = ends(model.estimate("b"))
    assert low < 0 < high
    assert ends(model.estimate("1/b")) == pytest.approx([1 / high, np.inf])
    assert ends(model.estimate("log(abs(b))")) == pytest.approx([-np.inf, np.log(high)])
    assert ends(model.estimate("1 - b^2")) == pytest.approx([1 - high**2, 1])


def test_exact_rows_give_points_and_a_dead_well_gives_nothing():
    X, y = dose_responses([0.01, 0.05], noise=0)
    model = fit(X, (y - 10) * (X.drug == "d0"), "4pl")
    assert_allclose(ends(model.estimate("ec50[d0]")), 0.01, rtol=1e-6)
    assert_allclose(ends(model.estimate("bottom[d0]")), 0, atol=1e-5)
    assert ends(model.estimate("ec50[d1]")) == [0, np.inf]


def test_no_interval_relies_on_what_select_chose_to_share():
    chosen, apart = (
        select(*puromycin(), "michaelis-menten").model,
        fit(*puromycin(), "michaelis-menten"),
    )
    for expression in "km[treated]/km[untreated]", "vmax[treated]":
        assert_allclose(
            ends(chosen.estimate(expression)), ends(apart.estimate(expression)), rtol=1e-5
        )
    assert chosen.estimate("km[treated]/km[untreated]").value == pytest.approx(
        0.064121 / 0.047708, 1e-4
    )
    for name, value in chosen.coefficients.items():
        assert chosen.estimate(name).value == value


def test_a_value_that_sharing_has_moved_out_of_its_interval_is_not_the_estimate(tmp_path):
    X, y = dose_responses(np.geomspace(0.005, 0.1, 12), replicates=1)
    model = select(X, y * np.where(X.drug == "d5", 0.88, 1), "4pl", outer=None).model
    model.save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    saved = {name: loaded.estimate(name) for name in model.coefficients.index}
    assert all(each.low <= each.value <= each.high for each in saved.values())
    [name, *_] = [name for name, each in saved.items() if each.value != model.coefficients[name]]
    assert saved[name].value == pytest.approx(model.estimate(name).value)
    note, table = str(model).split("90% interval")[:2]
    assert "A * marks an interval that leaves out its value" in " ".join(note.split())
    marked = [line.split()[0] for line in table.splitlines() if " * " in line]
    assert marked == [
        name for name, each in saved.items() if each.value != model.coefficients[name]
    ]


def test_a_plates_table_is_near_the_exact_intervals():
    model = fit(*dose_responses(np.geomspace(0.005, 0.1, 20)), Curve("4pl", shared=["top", "hill"]))
    table = model.details.inference.estimates.value[1:, :, 0]
    for name in "bottom[d3]", "ec50[d19]", "hill":
        exact = ends(model.estimate(name))
        assert_allclose(
            table[:, model.coefficients.index.get_loc(name)], exact, atol=np.ptp(exact) / 500
        )


def test_more_rows_is_what_four_copies_of_the_rows_give():
    X, y = puromycin()
    said = " ".join(str(select(X.conc[:12], y[:12], "michaelis-menten", outer=None)).split())
    low, high = map(float, said.split("That of km would be about ")[1].split(",")[0].split(" to "))
    copied = fit(np.tile(X.conc[:12], 4), np.tile(y[:12], 4), "michaelis-menten").estimate("km")
    assert (high - low) / (copied.high - copied.low) == pytest.approx(np.sqrt(46 / 40), rel=0.01)


def test_a_file_keeps_means_of_replicates_and_no_single_rows(tmp_path):
    path = tmp_path / "model"
    for replicates in 2, 1:
        X, y = dose_responses([0.01, 0.05], replicates=replicates)
        model = fit(X, y, "4pl")
        model.save(path)
        loaded = load(path)
        assert_allclose(ends(loaded.estimate("ec50[d1]")), ends(model.estimate("ec50[d1]")), 1e-5)
        assert_allclose(loaded.differences, model.differences)
        with zipfile.ZipFile(path) as archive:
            assert not any(y[3].tobytes() in archive.read(name) for name in archive.namelist())
        # With their mean, the scatter of duplicates would give both.
        assert all(each.readings.scatter is None for each in loaded.details.inference.likelihoods)
    with pytest.raises(TradeoffError, match="saved without its rows"):
        loaded.estimate("2*ec50[d1]")


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("vmax", r"as in vmax\[treated\]"),
        ("vmax[treatd]", "Did you mean 'treated'"),
        ("kn", "no parameter 'kn'"),
        ("km[treated]/km[untreated]", "You shared 'km'"),
        ("log(-km)", "not a finite number"),
        ("2 + pi", "names no parameter"),
        ("km.real", "Cannot read"),
        (3, "is text"),
    ],
)
def test_a_question_that_has_no_answer_is_refused(expression, words):
    model = fit(*puromycin(), Curve("michaelis-menten", shared=["km"]))
    with pytest.raises(TradeoffError, match=words):
        model.estimate(expression)


def test_readings_are_inverted_through_their_own_curves():
    X, y = puromycin()
    X, y = X.drop(22), y.drop(22)  # the untreated now end at 0.56
    model, new = (
        fit(X, y, "michaelis-menten"),
        pd.DataFrame({"conc": 0.8, "state": X.state.unique()}),
    )
    found = model.invert(new.assign(rate=model.predict(new), conc="unknown"))
    assert_allclose(found.x, 0.8)
    assert found.extrapolated.tolist() == model.extrapolated(new).tolist() == [False, True]
    assert_allclose(model.interval(new.assign(conc=found.low))[1], model.predict(new))


def test_each_condition_has_its_own_checks():
    table = public("datasets", "DNase").query("Run <= 2")
    y = table.density + 0.3 * (np.arange(32) == 26)
    model = fit(table[["Run", "conc"]], y, Curve("4pl", by="Run"))
    checks, alone = (
        model.to_dict()["checks"],
        fit(table.conc[:16], y[:16], "4pl").to_dict()["checks"],
    )
    first = checks["conditions"][0]
    assert first["lack_of_fit"] == pytest.approx(alone["lack_of_fit"], rel=1e-5)
    assert first["recovery"][0] == pytest.approx(alone["recovery"][0], rel=1e-5)
    assert [each["row"] for each in checks["outliers"]] == [27]
    assert "in '2'" in model.findings[0].message
    json.dumps(model.to_dict(), allow_nan=False)


def test_a_long_label_keeps_its_row_on_one_line():
    X, y = puromycin()
    text = str(
        fit(X.assign(state=X.state + " with a very long description" * 2), y, "michaelis-menten")
    )
    assert any(
        line.lstrip().startswith("km[treated") and " to " in line for line in text.splitlines()
    )


def test_recovery_is_shown_only_for_a_calibration():
    standards = public("datasets", "DNase").query("Run == 1")
    assert "Recovery" in str(fit(standards.conc, standards.density, "4pl"))
    assert "Recovery" in str(fit(standards.conc, standards.density, Polynomial(1)))
    assert "Recovery" not in str(fit(standards.conc.rename("Time (h)"), standards.density, "4pl"))
    kinetics = fit(puromycin()[0].conc[:12], puromycin()[1][:12], "michaelis-menten")
    assert "Recovery" not in str(kinetics)
    assert len(kinetics.plot("checks").axes) == 3
    assert kinetics.plot("recovery").axes


def test_the_picture_has_each_conditions_points_and_confidence_band():
    X, y = puromycin()
    model = fit(X, y, "michaelis-menten")
    assert model.plot("state").axes[0].get_xlabel() == "state"
    [axes] = model.plot().axes
    assert [text.get_text() for text in axes.get_legend().texts] == ["treated", "untreated"]
    assert sorted(
        len(line.get_xdata()) for line in axes.lines if line.get_linestyle() == "None"
    ) == [11, 12]
    edge = axes.collections[0].get_paths()[0].vertices
    at_top = model.estimate("vmax[treated]*1.1/(km[treated] + 1.1)")
    assert_allclose(np.unique(edge[np.isclose(edge[:, 0], 1.1), 1]), ends(at_top), rtol=2e-3)
