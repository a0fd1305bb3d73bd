import json

import numpy as np
import pytest
from command import run
from numpy.testing import assert_allclose

from tradeoff import KernelRidge, Neighbors, Ridge, simulate
from tradeoff.cli.hyperparameters import SETTINGS, families_from, implied_family
from tradeoff.families.catalogue import FAMILIES
from tradeoff.simulation.expression import Expression
from tradeoff.simulation.presets.catalogue import PRESETS


def test_a_typed_truth_gives_the_exact_table():
    options = ["--n", 20, "--noise-sd", 1, "--degree", "0:14", "--design", "fixed", "--json"]
    facts = json.loads(run("simulate", "10 + 5*x^2*sin(2*pi*x)", *options).out)
    assert (facts["best"], len(facts["table"])) == ({"degree": 4}, 15)
    assert facts["table"][4]["risk"] == pytest.approx(1.258757, abs=5e-7)


def test_several_features_and_uneven_noise():
    out = run("simulate", "x1*x2", "--noise-sd", "2*X1", "--degree", 2, "--json").out
    assert json.loads(out)["table"][0]["noise"] == pytest.approx(4 / 3, rel=1e-3)


def test_a_loss_and_an_exposure_reach_the_simulation():
    options = ["--loss", "poisson", "--exposure", "1 + x", "--k", 5, "--replicates", 4, "--json"]
    facts = json.loads(run("simulate", "exp(x)", *options).out)
    same = simulate(
        np.exp, Neighbors(5), n=30, loss="poisson", exposure=lambda x: 1 + x, replicates=4
    )
    assert facts["loss"] == "poisson"
    assert facts["table"][0]["risk"] == pytest.approx(same.table.risk[0])


def test_a_power_binds_tighter_than_a_sign():
    x = np.array([1.0, 3])
    assert_allclose(Expression("-x^2 + 2^-x + max(x, 2)")(x), -(x**2) + 2**-x + np.maximum(x, 2))


@pytest.mark.parametrize(
    "text",
    [
        "x.shape",
        "open('f')",
        "[x]",
        "'a'*9",
        "2x",
        "y + 1",
        "sin(x, x)",
        "sin",
        "x if x else 1",
        "9^9^9",
    ],
)
def test_anything_but_arithmetic_is_refused(text):
    status, out, err = run("simulate", text)
    assert (status, out) == (2, "")
    assert "Cannot read the formula" in err or "not a finite number" in err


@pytest.mark.parametrize(
    ("name", "suffix", "start"),
    [
        ("degrees", "png", b"\x89PNG"),
        ("overfitting", "svg", b"<?xml"),
        ("flexibility", "pdf", b"%PDF"),
    ],
)
def test_a_preset_is_one_command(name, suffix, start, tmp_path):
    assert run("simulate", "--preset", name, "--plot", tmp_path / f"a.{suffix}").status == 0
    assert (tmp_path / f"a.{suffix}").read_bytes().startswith(start)


def test_help_lists_every_preset():
    assert all(name in run("simulate", "--help").out for name in PRESETS)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Give a truth"),
        (["--preset", "a", "--df", 5], "Leave out '--df'"),
        (["x", "--family", "ridge", "--df", 3], "takes no --df"),
        (["--preset", "b", "--replicates", 9], "'replicates' has no meaning"),
        (["x", "--n", "2.5"], "must be whole numbers"),
        (["x1*x2", "--at", "0.5"], "needs 2 numbers"),
        (["x", "--degree", "1-5"], "such as 0:14"),
        (["x", "--report", "a.pdf"], "would hold HTML"),
        (["x", "--plot", "a.bmp"], ".png, .svg or .pdf"),
        (["x", "--plot", "missing/a.png"], "no folder missing"),
    ],
)
def test_bad_options_are_refused_before_any_work(arguments, cause):
    status, out, err = run("simulate", *arguments)
    assert (status, out) == (2, "")
    assert cause in err


@pytest.mark.parametrize("first", [[], ["--json"], ["--domain", "-1:1"]])
def test_a_truth_may_start_with_a_minus(first):
    options = ["--degree", 1, "--design", "fixed", "--json"]
    signed, bracketed = (run("simulate", *first, text, *options) for text in ("-x^2", "(-x^2)"))
    assert json.loads(signed.out)["table"] == json.loads(bracketed.out)["table"]


def test_every_hyperparameter_has_an_option():
    names = {hyper.name for family in FAMILIES.values() for hyper in family.hyperparameters}
    assert names == {name for name, setting in SETTINGS.items() if not setting.word}


def test_a_setting_goes_to_each_family_that_has_it():
    typed = {"alpha": "1,2", "kernel": "laplace", "k": "3"}
    ridge, rough, near = families_from("ridge,rough=kernel-ridge,neighbors", typed)
    assert (ridge, near) == (Ridge([1, 2]), Neighbors([3]))
    assert (rough.name, rough) == ("rough", KernelRidge(alpha=[1, 2], kernel="laplace"))
    assert implied_family({"min_leaf": "2", "leaves": "4"}) == "boosting"


@pytest.mark.parametrize(
    ("truth", "at", "bias2"),
    [
        ("x", "0,0.25", (0.25 + 0.0625) / 2),
        ("x", "0:1:0.5", 0.5 / 3),
        ("x", "1:2", 1 + (1 - 1 / 200**2) / 12),
        ("x1 + 2*x2", "0,1;1,1", (0.25 + 2.25) / 2),
    ],
)
def test_at_sets_where_the_error_is_measured(truth, at, bias2):
    out = run("simulate", truth, "--at", at, "--n", 9, "--degree", 0, "--design", "fixed", "--json")
    assert json.loads(out.out)["table"][0]["bias2"] == pytest.approx(bias2)


def test_lists_of_sizes_and_families_give_a_sweep():
    options = ["--family", "line=polynomial,neighbors", "--degree", 1, "--k", 1, "--n", "10,40"]
    table = json.loads(run("simulate", "x", *options, "--design", "fixed", "--json").out)["table"]
    variances = {(row["family"], row["n"]): row["variance"] for row in table}
    assert variances == pytest.approx(
        {("line", 10): 0.2, ("line", 40): 0.05, ("neighbors", 10): 1, ("neighbors", 40): 1}
    )


def test_a_preset_takes_overrides():
    out = run("simulate", "--preset", "d", "--n", 100, "--noise-sd", 2, "--json").out
    line = json.loads(out)["simulations"][0]["table"][0]
    assert (line["noise"], line["variance"]) == pytest.approx((4, 4 * 2 / 100))
