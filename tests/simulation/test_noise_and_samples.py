"""A sweep over the noise, single training sets, and the plots of their fits."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from command import run
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import special

from tradeoff import Neighbors, Polynomial, TradeoffError, fit, preset, simulate, simulate_selection


def wave(x):
    return np.sin(6 * x)


def lines(axes):
    return {line.get_label(): line.get_xydata() for line in axes.lines}


def titles(figure):
    return [axes.get_title("left") for axes in figure.axes]


@pytest.mark.parametrize(
    ("truth", "options"),
    [
        (wave, {"design": "fixed"}),
        (wave, {"method": "designs"}),
        (wave, {"method": "monte-carlo"}),
        (wave, {"noise_sampler": lambda rng, shape: rng.laplace(size=shape)}),
        (np.exp, {"loss": "gamma"}),
        (np.exp, {"loss": "tweedie", "exposure": 2}),
    ],
)
def test_each_level_of_noise_gets_the_numbers_that_it_would_get_alone(truth, options):
    options = options | {"n": 25, "replicates": 6}
    swept = simulate(truth, Polynomial([0, 2]), noise_sd=np.array([0.5, 0.2, 0.5]), **options)
    assert swept.table.noise_sd.tolist() == [0.2, 0.2, 0.5, 0.5]
    alone = simulate(truth, Polynomial([0, 2]), noise_sd=0.5, **options)
    assert_allclose(swept.table.iloc[2:, 1:], alone.table)
    assert_allclose(swept.sample(5).query("noise_sd == 0.5").y, alone.sample(5).y)


def test_more_noise_favours_a_simpler_model_at_each_n():
    result = simulate(wave, Polynomial(range(8)), n=[20, 200], noise_sd=[0.05, 3], design="fixed")
    table, facts = result.table, json.loads(json.dumps(result.to_dict()))
    assert list(table)[:3] == list(result.pointwise)[:3] == ["noise_sd", "n", "degree"]
    assert_allclose(table.variance, table.noise_sd**2 * (table.degree + 1) / table.n)
    chosen = {(best["noise_sd"], best["n"]): best["row"] for best in facts["bests"]}
    assert chosen == table.groupby(["noise_sd", "n"]).risk.idxmin().to_dict()
    assert table.degree[chosen[3, 20]] < table.degree[chosen[0.05, 20]]
    assert [cell["noise_sd"] for cell in facts["cells"]] == [0.05, 0.05, 3, 3]
    text = str(result)
    assert "n = 20, noise_sd = 0.05: " in text
    marked = re.findall(r"^ *(\S+) +(\d+) +(\d+) .*<- best at n = \2, noise_sd = \1$", text, re.M)
    degrees = {(float(sd), int(n)): int(degree) for sd, n, degree in marked}
    assert degrees == {condition: table.degree[row] for condition, row in chosen.items()}
    quiet, loud = result.plot("errors").axes
    assert loud.get_title("left").endswith("noise_sd = 3")
    assert_allclose(lines(quiet)["noise"], [[20, 0.0025], [200, 0.0025]])


def test_the_plots_of_a_sweep_run_along_the_noise():
    result = simulate(wave, Polynomial([1, 3]), n=20, noise_sd=[0, 0.5, 1], design="fixed")
    cubic = result.table.query("degree == 3")
    assert_allclose(lines(result.plot("errors").axes[0])["degree 3"], cubic[["noise_sd", "risk"]])
    parts = lines(result.plot("parts").axes[1])
    assert_allclose(parts["variance"], cubic[["noise_sd", "variance"]])
    half = result.table.query("noise_sd == 0.5")[["degree", "risk"]]
    assert_allclose(lines(result.plot("complexity").axes[0])["noise_sd = 0.5"], half)
    assert len(result.plot("fits").axes) == 6
    assert len(result.plot("one").axes) == 3


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: simulate(wave, "ridge", n=9, noise_sd=[]), "from 1 to 200 values"),
        (lambda: simulate(wave, "ridge", n=9, noise_sd=[1, -1]), "at least 0"),
        (lambda: simulate(wave, "ridge", n=9, noise_sd=[1, np.abs]), "finite number"),
        (lambda: simulate(wave, "ridge", n=range(2, 40), noise_sd=range(40)), "1,520 pairs"),
        (lambda: simulate(np.exp, "ridge", n=9, noise_sd=[1, 2], loss="poisson"), "truth fixes"),
        (lambda: simulate_selection(wave, "ridge", n=9, noise_sd=[1, 2]), "one noise_sd"),
        (lambda: preset("overfitting", noise_sd=[1, 2]), "one noise_sd"),
        (lambda: simulate(wave, Neighbors(1), n=9, replicates=3).sample(3), "from 0 to 2"),
        (lambda: simulate(wave, Neighbors(1), n=9, replicates=3).plot(sample=3), "from 0 to 2"),
        (lambda: simulate(wave, Neighbors(1), n=9, replicates=3).sample(-1), "at least 0"),
    ],
)
def test_a_refusal_names_its_cause(call, cause):
    with pytest.raises(TradeoffError, match=cause):
        call()


@pytest.mark.parametrize(
    ("truth", "options", "replicates"),
    [
        (wave, {}, 40),  # some groups hold two
        (special.expit, {"loss": "log"}, 3),
        (np.exp, {"loss": "poisson", "exposure": lambda x: 1 + 3 * x}, 3),
    ],
)
def test_the_samples_are_the_sets_that_were_measured(truth, options, replicates):
    result = simulate(
        truth, Polynomial(1), n=30, method="monte-carlo", replicates=replicates, **options
    )
    errors = []
    for frame in map(result.sample, range(replicates)):
        X, y, exposure = frame[["x"]], frame.y, frame.get("exposure")
        model = fit(X, y, Polynomial(1), loss=options.get("loss"), exposure=exposure)
        if options.get("loss") == "log":
            errors.append(-np.log(model.predict_proba(X)[y.index, y]).mean())
        elif options:
            assert y.dtype.kind == "i"
            errors.append(2 * special.kl_div(y, model.predict(X, exposure=exposure)).mean())
        else:
            errors.append(np.square(y - model.predict(X)).mean())
    assert_allclose(np.mean(errors), result.table.filter(like="train_").iloc[0, 0], rtol=1e-4)


def test_an_exact_result_has_any_number_of_sets_of_any_shape():
    result = simulate(lambda X: X, Polynomial(1), n=9, design="fixed", domain=[(0, 1)] * 2)
    first, other = result.sample(), result.sample(10**6)
    assert list(first) == ["x0", "x1", "y0", "y1"]
    assert (first == other).all().tolist() == [True, True, False, False]


@pytest.fixture(scope="module")
def two_families():
    """They draw unlike numbers of sets."""
    return simulate(
        wave, {"poly": Polynomial([1, 4]), "near": Neighbors(3)}, n=15, noise_sd=0.3, at=[0.5]
    )


@pytest.mark.parametrize("options", [{}, {"sample": 150}])
def test_one_draws_a_set_with_the_fit_of_every_family_to_it(two_families, options):
    frame = two_families.sample(*options.values())
    [axes] = two_families.plot("one", **options).axes
    drawn = lines(axes)
    assert_allclose(drawn["one training set"], frame)
    for label, family in {"poly, degree 4": Polynomial(4), "near": Neighbors(3)}.items():
        x, fitted = drawn[label].T
        assert_allclose(fitted, fit(frame.x.to_numpy(), frame.y, family).predict(x), atol=1e-6)


def test_a_candidate_keeps_its_look_in_every_panel():
    result = simulate(wave, Polynomial(range(10)), n=30, noise_sd=[0.1, 0.3, 1], design="fixed")
    cubics = [
        (place, (line.get_color(), line.get_linestyle()))
        for axes in result.plot("one").axes
        for place, line in enumerate(axes.lines)
        if line.get_label() == "degree 3"
    ]
    places, looks = map(set, zip(*cubics, strict=True))
    assert len(places) > len(looks) == 1


def test_the_curves_leave_out_a_point_with_no_truth():
    result = simulate(np.log, Polynomial(2), n=15, domain=(0, 10), replicates=3)
    x, truth = lines(result.plot("fits").axes[0])["truth"].T
    assert 0 < x[0] < 0.1
    assert_allclose(truth, np.log(x))


@pytest.mark.parametrize("degrees", [[3, 5, 9], [0, 1, 3, 9], [0, 1, 2, 3, 5, 7, 9]])
def test_every_candidate_that_was_asked_for_is_drawn(degrees):
    result = simulate(wave, Polynomial(degrees), n=12, noise_sd=0.3, design="fixed")
    names = [f"degree {degree}" for degree in degrees]
    assert [title.split(": ")[-1] for title in titles(result.plot("fits"))] == names
    assert list(lines(result.plot("one").axes[0]))[2:] == names


def test_three_axes_still_take_three_of_more_candidates():
    result = simulate(wave, Polynomial([0, 1, 3, 9, 11]), n=12, noise_sd=0.3, design="fixed")
    figure = result.plot("fits", ax=Figure().subplots(1, 3))
    assert titles(figure)[1].startswith("About right: degree 3")


def test_the_command_sweeps_the_noise_and_prints_and_draws_a_set(tmp_path, monkeypatch):
    saved = []
    monkeypatch.setattr(
        "tradeoff.present.plots.style.save_figure", lambda *each: saved.extend(each)
    )
    command = "simulate", "sin(6*x)", "--degree", "1,3", "--design", "fixed", "--noise-sd"
    same = simulate(wave, Polynomial([1, 3]), n=30, noise_sd=[0, 0.5, 1], design="fixed")
    table = json.loads(run(*command, "0:1:0.5", "--json").out)["table"]
    assert_allclose([row["risk"] for row in table], same.table.risk)
    out = run(*command, "0,0.5,1", "--sample", 2, "--kind", "one", "--plot", tmp_path / "a.svg").out
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(out)), same.sample(2))
    printed, drawn = same.sample(2).query("noise_sd == 1"), lines(saved[0].axes[-1])
    assert_allclose(drawn["one training set"], printed[["x", "y"]])
    x, line = drawn["degree 1"].T
    assert_allclose(line, np.polyval(np.polyfit(printed.x, printed.y, 1), x), atol=1e-9)
    assert "noise_sd" not in run(*command, "max(x,0.5)").out
    assert "needs a step" in run(*command, "0.1:1").err
    assert "holds 3" in run("simulate", "--preset", "flexibility", "--sample", 0).err
