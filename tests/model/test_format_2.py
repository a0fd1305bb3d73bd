"""Model files that release 8b2f54b wrote, and what that release answered from them.

Never write them again: add a folder instead. The names that begin with "default" are what `select`
chose unasked.
"""

import functools
import json
import re
import zipfile
from inspect import signature
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from release.observed import assert_intervals_agree

from tradeoff import load
from tradeoff.model.file.migration import RETIRED

STORED = Path(__file__).parent / "format-2"
ANSWERS = json.loads((STORED / "answers.json").read_text("utf-8"))
NUMBER = re.compile(r"(?<![\w.])(\d+\.?\d*(?:[eE][-+]?\d+)?)")


def having(answer):
    return [name for name in ANSWERS if answer in ANSWERS[name]]


@functools.cache
def stored(name):
    return load(STORED / f"{name}.tradeoff", trusted=True)


def new_rows(name):
    """The rows to predict, and their exposure if the model takes one."""
    rows = pd.read_csv(STORED / "rows.csv", parse_dates=["day", "moment"])
    options = {"exposure": rows.years} if ANSWERS[name]["exposed"] else {}
    return rows[ANSWERS[name]["columns"]], options


def assert_predicts_as_before(model, name):
    (X, options), expected = new_rows(name), ANSWERS[name]
    if "probabilities" in expected:
        assert model.classes.tolist() == expected["classes"]
        assert model.predict(X).tolist() == expected["predictions"]
        assert_allclose(model.predict_proba(X), expected["probabilities"], rtol=1e-9)
    else:
        assert_allclose(model.predict(X, **options), expected["predictions"], rtol=1e-9)
    assert model.extrapolated(X).tolist() == expected["extrapolated"]


@pytest.mark.parametrize("name", ANSWERS)
@pytest.mark.filterwarnings("ignore:.* holds training rows")
def test_a_stored_model_predicts_as_before_and_again_once_saved(name, tmp_path):
    assert_predicts_as_before(stored(name), name)
    stored(name).save(tmp_path / "again")
    assert_predicts_as_before(load(tmp_path / "again", trusted=True), name)


@pytest.mark.parametrize("name", ANSWERS)
def test_a_stored_model_keeps_its_summary(name):
    summary, expected = stored(name).to_dict(), ANSWERS[name]["summary"]
    assert {key: summary[key] for key in expected} == expected
    assert [each.code for each in stored(name).findings] == ANSWERS[name]["findings"]


@pytest.mark.parametrize("name", having("intervals"))
def test_a_stored_model_keeps_its_intervals(name):
    X, options = new_rows(name)
    for level, expected in ANSWERS[name]["intervals"].items():
        assert_intervals_agree(stored(name).interval(X, float(level), **options), expected)


@pytest.mark.parametrize("name", having("formulas"))
def test_a_stored_model_keeps_its_coefficients_and_formulas(name):
    model, expected = stored(name), ANSWERS[name]
    assert list(model.coefficients.index) == expected["terms"]
    assert_allclose(model.coefficients, expected["coefficients"], rtol=1e-9)
    if "standard_errors" in expected:
        assert_allclose(model.standard_errors, expected["standard_errors"], rtol=1e-9)
    for style, formula in expected["formulas"].items():
        new, old = NUMBER.split(model.formula(style)), NUMBER.split(formula)
        assert new[::2] == old[::2], style
        assert_allclose(np.array(new[1::2], float), np.array(old[1::2], float), rtol=1e-9)


@pytest.mark.parametrize("name", having("inverse"))
def test_a_stored_model_inverts_as_before(name):
    expected = ANSWERS[name]["inverse"]
    found = stored(name).invert(expected["readings"])
    assert_allclose(found.x, expected["x"], rtol=1e-7)
    assert found.extrapolated.tolist() == expected["extrapolated"]


@pytest.mark.parametrize("name", having("inverse"))
def test_a_stored_model_keeps_its_inverse_intervals(name):
    expected = ANSWERS[name]["inverse"]
    found = stored(name).invert(expected["readings"])
    assert_intervals_agree([found.low, found.high], [expected["low"], expected["high"]])


def fields_in(node):
    """(type, field) for every field of every object in a document's tree."""
    if isinstance(node, list):
        return {pair for each in node for pair in fields_in(each)}
    if not isinstance(node, dict):
        return set()
    return {(node.get("type"), field) for field in node} | fields_in(list(node.values()))


def test_the_stored_files_hold_every_type_and_field_that_is_migrated():
    held = set()
    for name in ANSWERS:
        with zipfile.ZipFile(STORED / f"{name}.tradeoff") as archive:
            document = json.loads(archive.read("model.json"))
        assert (document["format"] <= 2, document["tradeoff"]) == (True, "0.2.0")
        held |= fields_in([document["parts"], document.get("own_spreads")])
        held |= {("summary", field) for field in document}
        held |= {("parts", field) for field in document["parts"]}
    wanted = {
        (name, field) for name, make in RETIRED.items() for field in signature(make).parameters
    }
    wanted |= {("estimator", "file"), ("summary", "checks"), ("summary", "own_spreads")}
    assert wanted - held == set()
