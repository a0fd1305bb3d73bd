import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import public

from tradeoff import Ridge, diagnose, select, validate
from tradeoff.data.checks.audit import audit
from tradeoff.data.intake import intake

GROUPED, ORDERED = "looks-grouped", "looks-time-ordered"
SEEDS = range(10)
DATES = pd.date_range("2020-01-01", periods=300)


def looks(X, y, **options):
    """The column that each of the two findings names."""
    X = pd.DataFrame(X) if isinstance(X, dict) else X
    found = audit(intake(X, y, **options)[0])
    return {
        each.code: each.message.split("'")[1] for each in found if each.code in (GROUPED, ORDERED)
    }


def clustered(levels, size, seed=0, effect=2):
    rng = np.random.default_rng(seed)
    codes = rng.permutation(np.repeat(np.arange(levels), size))
    x = rng.normal(size=len(codes))
    return codes, x, x + effect * rng.normal(size=levels)[codes] + rng.normal(size=len(codes))


@pytest.mark.parametrize("name", ["Subject", "v"])
@pytest.mark.parametrize("dtype", [int, str, "category"])
def test_sleepstudy_is_grouped_however_its_subjects_are_held(name, dtype):
    sleep = public("lme4", "sleepstudy")
    X = {"Days": sleep.Days, name: sleep.Subject.astype(dtype)}
    assert looks(X, sleep.Reaction) == {GROUPED: name}
    assert looks(X, sleep.Reaction, groups=sleep.Subject) == {}


@pytest.mark.parametrize(
    ("package", "table", "target", "unit"),
    [("datasets", "ChickWeight", "weight", "Chick"), ("nlme", "Orthodont", "distance", "Subject")],
)
@pytest.mark.parametrize("name", [None, "v"])
def test_growth_studies_are_grouped(package, table, target, unit, name):
    X = public(package, table).rename(columns={unit: name or unit})
    assert looks(X.drop(columns=target), X[target]) == {GROUPED: name or unit}


@pytest.mark.parametrize("name", ["patient_id", "Site", "batchNo"])
def test_a_unit_is_reported_only_if_it_shifts_the_target(name):
    for seed in SEEDS:
        codes, x, y = clustered(8, 12, seed)
        assert looks({name: codes, "x": x}, y) == {GROUPED: name}
        codes, x, y = clustered(8, 12, seed, effect=0)
        assert looks({name: codes, "x": x}, y) == {}


def test_a_level_effect_that_another_column_explains_is_not_reported():
    codes, x, y = clustered(30, 6, effect=0)
    age = np.random.default_rng(1).normal(size=30)[codes]
    assert looks({"patient": codes, "x": x, "age": age}, y + 5 * age) == {}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_an_identifier_that_was_left_out_is_still_named(frame):
    codes, x, y = (each[:210] for each in clustered(140, 2))
    X = frame({"patient": [f"p{code}" for code in codes], "x": x})
    assert intake(X, y)[0].schema.names == ["x"]
    assert looks(X, y) == {GROUPED: "patient"}


def test_traits_give_away_groups_that_have_no_identifier():
    codes, x, y = clustered(60, 5)
    height, mass = np.random.default_rng(1).normal(size=(2, 60))[:, codes]
    assert looks({"x": x, "height": height, "mass": mass}, y) == {GROUPED: "height"}


@pytest.mark.parametrize(
    ("name", "levels"),
    [("species", 30), ("sex", 2), ("region", 20), ("colour", 7), ("month", 12), ("job", 25)],
)
def test_ordinary_categories_are_not_groups(name, levels):
    codes, x, y = clustered(levels, 20)
    assert looks({name: [chr(200 + code) * 2 for code in codes], "x": x}, y) == {}


@pytest.mark.parametrize("name", ["dose", "x", "time"])
@pytest.mark.parametrize("noise", [0, 0.002, 0.05])
@pytest.mark.parametrize("levels", [8, 16, 60])
def test_a_curve_with_replicates_is_neither(name, noise, levels):
    dose = np.repeat(np.geomspace(0.1, 100, levels), 4)
    for seed in SEEDS:
        y = 1 / (1 + (3 / dose) ** 2) + noise * np.random.default_rng(seed).normal(size=len(dose))
        X = {name: dose, "logged": np.log(dose), "replicate": np.tile(range(4), levels)}
        assert looks(X, y) == looks({name: dose}, y) == {}


@pytest.mark.parametrize("noise", [0, 0.002, 0.02, 0.1])
def test_a_sharp_peak_or_step_over_elapsed_time_is_a_curve(noise):
    t = np.linspace(0, 1, 1000)
    errors = noise * np.random.default_rng(0).normal(size=1000)
    for curve in (np.exp(-500 * (t - 0.4) ** 2), t > 0.4, np.sin(30 * t)):
        assert looks({"time": t}, curve + errors) == {}


def test_air_passengers_are_ordered_and_a_crash_test_is_a_curve():
    air, crash = public("datasets", "AirPassengers"), public("MASS", "mcycle")
    assert looks(air[["time"]], air.value) == {ORDERED: "time"}
    assert looks(air[["time"]], air.value, time=air.time) == {}
    assert looks(crash[["times"]], crash.accel) == {}


@pytest.mark.parametrize(
    ("name", "times"), [("when", DATES), ("when", DATES.astype(str)), ("t", np.arange(300))]
)
def test_a_random_walk_is_ordered_and_noise_is_not(name, times):
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        order, noise, x = rng.permutation(300), *rng.normal(size=(2, 300))
        assert looks({name: times[order]}, noise.cumsum()[order]) == {ORDERED: name}
        hidden = 100 * x + noise.cumsum()
        assert looks({name: times, "x": x}, hidden) == {ORDERED: name}
        assert looks({name: times, "x": x}, x + noise) == {}


def test_pairs_and_short_memory_are_found_in_a_long_table():
    codes, x, y = clustered(100_000, 2)
    assert looks({"user_id": codes, "x": x}, y) == {GROUPED: "user_id"}
    dates = pd.date_range("2020-01-01", periods=len(x), freq="min")
    assert looks({"at": dates}, x + np.roll(x, 1)) == {ORDERED: "at"}


@pytest.mark.parametrize("call", [select, validate, diagnose])
def test_the_calls_name_the_column_and_the_option(call):
    sleep = public("lme4", "sleepstudy")
    result = call(sleep[["Days", "Subject"]], sleep.Reaction, Ridge(alpha=1))
    [message] = [each.message for each in result.findings if each.code == GROUPED]
    assert "groups= (--group 'Subject')" in message
