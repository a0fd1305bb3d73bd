import json

import numpy as np
import pytest
from command import run
from numpy.testing import assert_allclose

from tradeoff.risk.expression import Expression
from tradeoff.risk.presets import PRESETS


def test_a_typed_truth_gives_the_exact_table():
    options = ["--n", 20, "--noise-sd", 1, "--degree", "0:14", "--design", "fixed", "--json"]
    facts = json.loads(run("simulate", "10 + 5*x^2*sin(2*pi*x)", *options).out)
    assert (facts["best"], len(facts["table"])) == ({"degree": 4}, 15)
    assert facts["table"][4]["risk"] == pytest.approx(1.258757, abs=5e-7)


def test_several_features_and_uneven_noise():
    out = run("simulate", "x1*x2", "--noise-sd", "2*X1", "--degree", 2, "--json").out
    assert json.loads(out)["table"][0]["noise"] == pytest.approx(4 / 3, rel=1e-3)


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
        (["--preset", "a", "--n", 5], "Leave out 'n'"),
        (["x", "--family", "ridge", "--df", 3], "takes no --df"),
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
