"""`Model.explain`."""

import itertools
import math
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from tradeoff import Boosting, Curve, Polynomial, Ridge, Spline, TradeoffError, fit, load

RNG = np.random.default_rng(0)
ROWS = 300
TABLE = pd.DataFrame(
    {
        "a": RNG.lognormal(size=ROWS),
        "b": RNG.integers(0, 90, ROWS),
        "kind": RNG.choice(list("pqrst"), ROWS, p=[0.6, 0.2, 0.12, 0.06, 0.02]),
    },
    index=np.arange(ROWS) * 2,
)
EFFECTS = pd.DataFrame({"a": 2 * TABLE.a, "b": -0.1 * TABLE.b, "kind": TABLE.kind.map(ord) % 4})
Y = EFFECTS.sum(axis=1).rename("y")
LINE = Polynomial(1)


def own_line():
    return make_pipeline(
        make_column_transformer((OneHotEncoder(), ["kind"]), ("passthrough", ["a", "b"])),
        LinearRegression(),
    )


@pytest.mark.parametrize("family", [LINE, own_line()], ids=["built-in", "own"])
@pytest.mark.parametrize("weights", [None, 1 + TABLE.b], ids=["equal", "weighted"])
def test_a_line_has_its_closed_form_also_from_a_file(family, weights, tmp_path):
    fit(TABLE, Y, family, weights=weights).save(tmp_path / "m")
    reasons = load(tmp_path / "m", trusted=True).explain(TABLE)
    assert list(reasons) == ["baseline", "a", "b", "kind"]
    assert reasons.index.equals(TABLE.index)
    assert_allclose(reasons.baseline, np.average(Y, weights=weights))
    assert_allclose(reasons[list(TABLE)], EFFECTS - np.average(EFFECTS, 0, weights), atol=1e-8)


def test_an_additive_curve_has_each_column_s_own_part():
    X = RNG.uniform(-2, 2, (ROWS, 2))
    model = fit(X, np.sin(2 * X[:, 0]) + X[:, 1] ** 2, Spline(12))
    along = model.predict(np.column_stack([X[:, 0], np.zeros(ROWS)]))
    gaps = model.explain(X).x0 - (along - along.mean())
    assert np.ptp(gaps) < 1e-9
    assert abs(gaps[0]) < 0.01 * along.std()


def test_columns_that_act_together_get_about_their_shapley_values():
    X = np.array(list(itertools.product([0, 1, 2], repeat=4)) * 2, dtype=float)

    def truth(rows):
        return rows[:, 0] * rows[:, 1] * (1 + rows[:, 2]) + rows[:, 3]

    def worth(row, taken):
        return truth(np.where(np.isin(range(4), taken), row, X)).mean()

    exact = np.zeros((9, 4))
    for (k, row), order in itertools.product(enumerate(X[::20]), itertools.permutations(range(4))):
        exact[k, order] += np.diff([worth(row, order[:n]) for n in range(5)]) / math.factorial(4)
    found = fit(X, truth(X), Polynomial(3, alpha=1e-9)).explain(X[::20]).to_numpy()[:, 1:]
    assert np.linalg.norm(found - exact) < 0.08 * np.linalg.norm(exact)


def test_a_row_s_reasons_do_not_depend_on_the_other_rows():
    model = fit(TABLE, Y * TABLE.a, Boosting(20, 0.3, 4, 5))
    odd = TABLE.head(40).assign(kind=["new", None] * 20, a=[np.nan, 1, 2, 1e6] * 10)
    reasons = model.explain(odd)
    assert_allclose(reasons.sum(axis=1), model.predict(odd))
    assert_allclose(model.explain(odd.iloc[7]), reasons.iloc[[7]], atol=1e-9)
    assert_allclose(model.explain(pl.from_pandas(odd)), reasons, atol=1e-9)
    assert model.explain(odd.head(0)).shape == (0, 4)


def test_classes_say_whose_probability_it_is():
    two = fit(TABLE, pd.Series(np.where(Y > 0, "up", "down"), name="way"), Ridge(9))
    assert two.explain(TABLE).columns.name == "probability of way = up"
    assert_allclose(two.explain(TABLE).sum(axis=1), two.predict_proba(TABLE)[:, 1])
    assert_allclose(two.explain(TABLE, of="down").a, -two.explain(TABLE).a, atol=1e-12)
    three = fit(TABLE, np.digitize(Y, [-2, 2]), Ridge(9), loss="log")
    assert_allclose(three.explain(TABLE).sum(axis=1), three.predict_proba(TABLE).max(axis=1))
    assert_allclose(three.explain(TABLE, of=1).sum(axis=1), three.predict_proba(TABLE)[:, 1])
    with pytest.raises(TradeoffError, match="no class 'sideways'"):
        two.explain(TABLE, of="sideways")


def test_several_targets_on_logarithms_add_up_in_their_own_units():
    y = pd.DataFrame({"u": np.exp(Y / 9), "v": TABLE.a})
    model = fit(TABLE, y, LINE, log_y=True, log_x=["a"])
    reasons = model.explain(TABLE)
    assert_allclose(
        np.column_stack([reasons[each].sum(axis=1) for each in y]), model.predict(TABLE)
    )
    assert_allclose(model.explain(TABLE, of="v"), reasons["v"])


def test_every_column_of_the_user_s_is_there():
    X = TABLE.assign(note=[f"text {k}" for k in range(ROWS)], baseline=RNG.normal(size=ROWS))
    reasons = fit(X, Y + X.baseline, LINE).explain(X.drop(columns="note"))
    assert list(reasons) == ["baseline", "a", "b", "kind", "note", "baseline_2"]
    assert (reasons.note == 0).all()
    assert_allclose(reasons.baseline_2, X.baseline - X.baseline.mean(), atol=1e-9)


def test_your_own_estimator_gets_the_types_that_it_was_fitted_on():
    X = TABLE.astype({"kind": "category"}).assign(flag=TABLE.b > 40)
    model = fit(X, Y, LGBMRegressor(n_estimators=5, verbose=-1, n_jobs=1))
    assert_allclose(model.explain(X.head(3)).sum(axis=1), model.predict(X.head(3)))
    X = TABLE.assign(note=[f"order {k} {'late' if k % 3 else 'fine'}" for k in range(ROWS)])
    words = make_column_transformer((CountVectorizer(vocabulary=["late"]), "note"))
    model = fit(X, 4.0 * X.note.str.contains("late"), make_pipeline(words, LinearRegression()))
    assert_allclose(model.explain(X.head(3)).note, [0, 4, 4], atol=1e-9)


def test_a_file_holds_few_of_any_column_s_cells():
    marginals = fit(TABLE[:50], Y[:50], LINE).details.extent.marginals
    assert np.isin(TABLE.a[:50], marginals.points).sum() <= 10


def test_an_older_file_is_explained_against_its_typical_row():
    stored = Path(__file__).parent / "format-2"
    model = load(stored / "default-blend.tradeoff")
    X = pd.read_csv(stored / "rows.csv", parse_dates=["day", "moment"]).head(5)
    reasons, details = model.explain(X), model.details
    assert_allclose(reasons.sum(axis=1), model.predict(X))
    assert_allclose(reasons.baseline, details.predict_values(details.extent.typical[None])[0, 0])


def test_the_plot_steps_from_the_baseline_to_the_prediction():
    X = TABLE.rename(columns={"a": "$a$"})
    model = fit(X, Y, LINE)
    [axes], reasons = model.plot(row=X.iloc[4]).axes, model.explain(X).iloc[4]
    assert_allclose(sorted(bar.get_width() for bar in axes.patches), sorted(reasons[1:]))
    assert_allclose([line.get_xdata()[0] for line in axes.lines], [reasons.baseline, reasons.sum()])
    assert any(label.get_text().startswith(r"\$a\$ = ") for label in axes.get_yticklabels())
    with pytest.raises(TradeoffError, match="one row, and this is 2 rows"):
        model.plot(row=X.head(2))


def test_columns_that_run_wild_when_taken_apart_give_a_warning():
    a, noise = RNG.normal(size=(2, ROWS))
    X = np.column_stack([a, a + noise / 1e3])
    model = fit(X, a + noise, LINE)
    with pytest.warns(UserWarning, match="huge and cancel"):
        assert len(model.plot(row=X[0]).axes[0].patches) == 2


def test_what_cannot_be_explained_says_why():
    with pytest.raises(TradeoffError, match="needs column 'b'"):
        fit(TABLE, Y, LINE).explain(TABLE.drop(columns="b"))
    wide = RNG.normal(size=(5, 2_001))
    with pytest.raises(TradeoffError, match="limit of 2,000"):
        fit(wide, wide[:, 0], Ridge(1)).explain(wide)
    X = pd.DataFrame({"u": np.arange(30.0), "v": np.arange(30.0) - RNG.uniform(1, 2, 30)})
    with pytest.raises(TradeoffError, match="valid only together"):
        fit(X, np.log(X.u - X.v), Curve("k*log(u - v)")).explain(X)
