"""`Model.check`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.model_selection import RepeatedKFold

from tradeoff import Polynomial, TradeoffError, fit, load, on_logs, select

LINE = Polynomial(1)
DAYS = pd.Series(pd.date_range("2026-01-01", periods=100).repeat(3), name="day")


def sample(seed, rows=300, noise=1.0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.normal(size=rows), "b": rng.lognormal(size=rows)})
    X["kind"] = rng.choice(list("pqr"), rows, p=[0.6, 0.3, 0.1])
    return X, (2 * X.a + (X.kind == "q") + noise * rng.normal(size=rows)).rename("y")


def codes(check):
    return [finding.code for finding in check.findings]


@pytest.fixture(scope="module")
def chosen():
    return select(*sample(0), LINE)


def test_the_figures_are_those_of_the_predictions_also_from_a_file(chosen, tmp_path):
    chosen.model.save(tmp_path / "m")
    (X, y), weights = sample(1), 1 + np.arange(300) % 4
    check = load(tmp_path / "m").check(X, y, weights=weights)
    predicted, (low, high) = chosen.predict(X), chosen.model.interval(X)
    assert check.promised == chosen.error
    assert check.error.value == pytest.approx(np.average((y - predicted) ** 2, weights=weights))
    assert check.metrics["r2"].value == pytest.approx(
        metrics.r2_score(y, predicted, sample_weight=weights)
    )
    assert check.coverage.value == pytest.approx(np.average(y.between(low, high), weights=weights))
    assert (check.verdict, codes(check)) == ("keep", [])
    facts = json.loads(json.dumps(check.to_dict(), allow_nan=False))
    assert facts == chosen.model.check(X, y, weights=weights).to_dict()
    assert facts["promised_metrics"] == chosen.to_dict()["metrics"]


def test_a_larger_error_is_found_and_a_smaller_one_is_no_alarm(chosen):
    worse = chosen.model.check(*sample(1, noise=1.4))
    assert (worse.verdict, codes(worse)) == ("refit", ["error-grew"])
    assert "which is too few" in " ".join(str(worse).split())
    assert codes(chosen.model.check(*sample(1, noise=0.5))) == []


def test_repeated_outer_folds_do_not_blunt_the_check(chosen):
    repeated = select(
        *sample(0), LINE, outer=RepeatedKFold(n_splits=5, n_repeats=3, random_state=0)
    )
    once, thrice = (each.model.check(*sample(1)).to_dict()["ratio"] for each in (chosen, repeated))
    assert thrice["high"] / thrice["low"] == pytest.approx(once["high"] / once["low"], rel=0.02)


def test_a_promise_from_few_rows_is_not_taken_as_exact():
    later = sample(99, 3_000)
    alarms = [bool(codes(select(*sample(k, 40), LINE).model.check(*later))) for k in range(20)]
    assert sum(alarms) <= 3


@pytest.mark.parametrize(
    ("column", "change", "words"),
    [
        ("a", lambda X: X.a + 1, "above"),
        ("a", lambda X: X.a * 3, "above"),
        ("b", lambda X: X.b.mask(X.index % 5 == 0), "empty"),
        ("kind", lambda X: X.kind.mask(X.index % 8 == 0, "s"), "rare or new"),
        ("kind", lambda X: X.kind.replace("q", "r"), "'[qr]'"),
    ],
)
def test_the_column_that_shifted_is_named_without_a_target(chosen, column, change, words):
    X, _ = sample(1)
    check = chosen.model.check(X.assign(**{column: change}))
    assert (check.verdict, codes(check), check.error) == ("unclear", ["inputs-shifted"], None)
    assert check.shift.query("shifted").cells.str.match(words).to_dict() == {column: True}
    assert chosen.model.check(X).verdict == "keep"


def test_a_shift_s_shares_are_the_rows_own(chosen):
    X = sample(1)[0].assign(a=lambda X: X.a + 1)
    found = chosen.model.check(X).shift.loc["a"]
    cut = float(found.cells.removeprefix("above ")) + 1e-6
    assert_allclose(
        [found.training, found.now], [(sample(0)[0].a > cut).mean(), (X.a > cut).mean()]
    )


def test_many_rare_levels_are_no_shift():
    def rows(seed):
        X, y = sample(seed, 1_000)
        return X.assign(kind=pd.Categorical(np.random.default_rng(seed).integers(0, 600, 1_000))), y

    assert codes(fit(*rows(0), LINE).check(rows(1)[0])) == []


def test_a_one_sided_error_is_found_and_dated(chosen):
    X, y = sample(1)
    assert chosen.model.check(X, y + 0.4).to_dict()["drift"]["mean_miss"] == pytest.approx(
        0.4, abs=0.15
    )
    late = chosen.model.check(X, y - 2.0 * (DAYS >= "2026-03-12"), time=DAYS)
    assert codes(late) == ["error-grew", "drift"]  # the step does not pass for noise between days
    assert late.to_dict()["drift"]["stretch"] == ["2026-03-12", "2026-04-10"]
    assert "ran too high" in late.findings[1].message
    past = chosen.model.check(X, y + 1.5 * DAYS.between("2026-02-01", "2026-02-12"), time=DAYS)
    assert not past.to_dict()["drift"]["lasts"]


def test_a_month_of_days_does_not_hide_a_step(chosen):
    (X, y), day = sample(1, 600), np.arange(600) * 28 // 600
    check = chosen.model.check(X.assign(b=X.b + 2 * (day > 10)), y + 1.5 * (day > 10), time=day)
    assert codes(check) == ["error-grew", "drift", "inputs-shifted"]


def clustered(seed):
    """Twenty groups, each with its own level of a column, of the target and of the noise."""
    rng, (X, y) = np.random.default_rng(seed), sample(seed)
    groups = np.arange(300) // 15
    level, shared = rng.normal(size=(2, 20))[:, groups]
    return X.assign(b=level, site=groups + 20 * seed), y + 2 * shared


@pytest.mark.parametrize("role", ["groups", "time"])
def test_rows_that_go_together_raise_no_more_alarms(role):
    given = withheld = unaware = 0
    for seed in range(0, 24, 2):
        (X, y), (new, truth) = clustered(seed), clustered(seed + 1)
        model = select(X.drop(columns="site"), y, LINE, **{role: X.site}).model
        given += bool(codes(model.check(new, truth)))  # which finds the column by its name
        withheld += bool(set(codes(model.check(new.drop(columns="site"), truth))) - {"no-groups"})
        unaware += bool(codes(select(X.drop(columns="site"), y, LINE).model.check(new, truth)))
    assert "no-groups" in codes(model.check(new.drop(columns="site"))) or role == "time"
    assert max(given, withheld) <= 2
    assert unaware >= 9


def test_later_dates_are_no_shift_and_give_the_plot_its_axis(tmp_path):
    (X, y), (new, truth) = sample(0), sample(1)
    model = select(X.assign(day=DAYS), y, LINE, time=DAYS).model
    check = model.check(new.assign(day=DAYS + pd.Timedelta(days=100)), truth)
    assert "inputs-shifted" not in codes(check)
    assert check.shift.outside["day"] > 0.5
    [axes] = check.plot("error").axes
    assert axes.get_xlabel() == "day"
    squares = np.square(axes.lines[0].get_ydata())
    assert squares.mean() == pytest.approx(check.error.value, rel=0.02)
    assert len(check.plot().axes) == 4


def test_a_rule_weighs_later_rows_as_it_did_those_of_the_promise():
    rng = np.random.default_rng(0)
    x, high = np.geomspace(1, 100, 300), rng.uniform(50, 100, 300)
    for rule in "1/x^2", "1/y^2":
        model = select(x, x * rng.normal(1, 0.05, 300), LINE, weights=rule).model
        same, worse = (model.check(high, high * rng.normal(1, cv, 300)) for cv in (0.05, 0.08))
        assert same.error.value == pytest.approx(same.promised.value, rel=0.25)
        assert (codes(same), codes(worse)) == (["inputs-shifted"], ["error-grew", "inputs-shifted"])


@pytest.mark.parametrize("log_y", [False, True])
def test_the_error_is_on_the_scale_of_the_promise(log_y):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 9, 4_000)
    y, family = (
        x**2 * rng.lognormal(0, 0.4, 4_000),
        LINE if log_y else on_logs(LINE, x=True, y=True),
    )
    model = select(x[::2], y[::2], family, log_y=log_y, log_x=log_y).model
    check, scale = model.check(x[1::2], y[1::2]), np.log if log_y else np.asarray
    assert check.error.value == pytest.approx(
        np.mean((scale(y[1::2]) - scale(model.predict(x[1::2]))) ** 2)
    )
    assert check.coverage.value == pytest.approx(0.9, abs=0.03)
    assert codes(check) == []  # a median lies below the mean, and that is no drift


def test_an_exact_fit_is_not_failed_by_rounding():
    model = select(*sample(0, noise=0), LINE).model
    assert model.check(*sample(1, noise=0)).verdict == "keep"
    assert model.check(*sample(1, noise=0.01)).verdict == "refit"


def test_classes_are_checked_with_their_costs():
    (X, y), (new, truth) = sample(0), sample(1)
    priced = select(X, np.where(y > 2, "Yes", "No"), LINE).with_costs({"Yes": 4})
    labels = np.where(truth > 2, "Yes", "No")
    check = priced.model.check(new, np.char.lower(labels))
    paid = np.where(labels == "Yes", 4, 1) * (priced.predict(new) != labels)
    assert check.metrics["cost"].value == pytest.approx(paid.mean())
    assert check.to_dict()["promised_metrics"]["cost"] == priced.to_dict()["metrics"]["cost"]
    assert (check.coverage, check.verdict) == (None, "keep")
    assert priced.model.check(new, np.full(300, "No")).verdict == "refit"
    with pytest.raises(TradeoffError, match=r"knows the classes 'No', 'Yes'.*'maybe' in row 3"):
        priced.model.check(new, np.where(np.arange(300) == 2, "maybe", labels))


def test_a_rare_class_that_is_ranked_backwards_is_found():
    x, noise = np.random.default_rng(0).normal(size=(2, 4_000))
    y = x + 2 * noise > 4.3
    model = select(x[:2_000], y[:2_000], LINE, loss="log").model
    assert codes(model.check(x[2_000:], y[2_000:])) == []
    assert "The AUC is clearly lower" in model.check(-x[2_000:], y[2_000:]).findings[0].message


def test_a_column_that_moves_on_is_still_tested_for_faults():
    X, y = sample(0)
    model = select(X.assign(day=DAYS, b=np.arange(300.0)), y, LINE, time=DAYS).model
    later = X.assign(day=DAYS + pd.Timedelta(days=100), b=np.arange(300.0, 600))
    later["at"] = later.day
    for change, cells in [
        ({"b": later.b}, {}),
        ({"b": 100 * later.b}, {"b": "far above its range"}),
        ({"b": np.nan}, {"b": "empty"}),
        ({"day": pd.Timestamp(0)}, {"day": "below 2026-01-01"}),
    ]:
        shift = model.check(later.assign(**change), time=later["at"]).shift
        assert shift.query("shifted").cells.to_dict() == cells


def test_a_stretch_is_named_in_the_rows_own_terms(chosen):
    (X, y), late = sample(1), DAYS >= "2026-03-12"
    named = pd.cut(DAYS, 50, labels=[f"w{k}" for k in range(50)])
    for time, first in (DAYS.dt.tz_localize("Asia/Tokyo"), "2026-03-12"), (named, "w35"):
        check = chosen.model.check(X, y + 2.0 * late, time=time)
        assert check.plot("drift").axes[0].get_xlabel() == "day"
        assert check.to_dict()["drift"]["stretch"][0] == first


def test_several_targets_are_matched_by_name():
    (X, y), (new, truth) = sample(0), sample(1)
    model = select(X, pd.DataFrame({"u": y, "v": -y}), LINE).model
    assert model.check(new, pd.DataFrame({"v": -truth, "u": truth})).verdict == "keep"
    large = select(X, pd.DataFrame({"u": 100 * y, "v": y}), LINE).model
    failed = large.check(new, pd.DataFrame({"u": 100 * truth, "v": -truth}))
    assert "Its error grew for a typical row's 'v'" in str(failed)
    with pytest.raises(TradeoffError, match="1 column, but the model predicts 'u', 'v'"):
        model.check(new, truth)


def test_rows_without_a_target_or_a_weight_are_as_if_dropped(chosen):
    X, y = sample(1)
    odd = X.assign(a=X.a.astype(object).mask(X.index < 20, "junk"))
    check = chosen.model.check(odd, y.mask(X.index < 10), weights=1 - X.index.isin(range(10, 20)))
    assert check.error == chosen.model.check(X[20:], y[20:]).error
    assert codes(check) == ["rows-dropped"]
    with pytest.raises(TradeoffError, match="'junk' in row 11"):
        chosen.model.check(odd, y.mask(X.index < 10))


@pytest.mark.parametrize("name", ["format-1/ridge", "format-2/line"])
def test_an_older_file_gets_the_figures_without_the_comparison(name):
    model = load(Path(__file__).parent / f"{name}.tradeoff")
    X = model.details.schema.table(np.tile(model.details.extent.typical, (20, 1)))
    check = model.check(X, model.predict(X) + np.resize([1, -1], 20))
    assert (check.promised, check.verdict) == (None, "unclear")
    assert check.error.value == pytest.approx(1)
    assert check.shift.p.isna().all()
    assert "no promise" in str(check)
    assert len(check.plot().axes) == 3


def test_names_stay_text_in_the_page(tmp_path):
    X, y = sample(0)
    X = X.rename(columns={"a": "<script>$a^$"})
    check = select(X, y.rename("<b>y"), LINE).model.check(X.assign(**{X.columns[0]: 0}), y)
    check.report(tmp_path / "r.html")
    for page in (tmp_path / "r.html").read_text("utf-8"), check._repr_html_():
        assert "Refit the model." in page
        assert "&lt;script&gt;$a^$" in page
        assert "<b>y" not in page


def test_what_cannot_be_judged_says_why(chosen):
    X, y = sample(1)
    weighted = select(X, y, LINE, weights=1 / X.b).model
    counts = select(X, y.abs().round(), LINE, loss="poisson", exposure=X.b.rename("years")).model
    for cause, call in {
        "Only 9 rows of 9 can be used, which is too few": lambda: chosen.model.check(X[:9], y[:9]),
        "needs column 'a'": lambda: chosen.model.check(X.drop(columns="a"), y),
        "only 2 groups": lambda: chosen.model.check(X, y, groups=X.a > 0),
        "300 rows but y has 20": lambda: chosen.model.check(X, y[:20]),
        "without an exposure": lambda: chosen.model.check(X, y, exposure=2),
        "with weights, from 'b'": lambda: weighted.check(X, y),
        "with exposure, from 'years'": lambda: counts.check(X, y.abs()),
        "needs the target": lambda: chosen.model.check(X).plot("error"),
    }.items():
        with pytest.raises(TradeoffError, match=cause):
            call()
    none = counts.check(X, np.zeros(300), exposure=X.b)
    assert "drift" in codes(none)
    assert "weighted" not in str(none).lower()
