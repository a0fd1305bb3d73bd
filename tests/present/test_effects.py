"""Which columns are drawn, and the order of their labels."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import tradeoff
from tradeoff import Polynomial, Ridge
from tradeoff.base.estimate import Estimate
from tradeoff.base.label_order import label_order
from tradeoff.present.report.answers import importance_lead
from tradeoff.present.summaries.selection import Importance
from tradeoff.present.text.selection import selection_text
from tradeoff.selection.exhibits import report_exhibits
from tradeoff.selection.result import selection_summary

ORDERS = [
    "<25|25-29|30-35|>35",
    "<1l|1-1.5l|1.5-2l|>2l",
    "Under 18|18 to 64|65 and over|Unknown",
    "none|1|2|3+|10+|(empty)",
    "less than $5,000|$5,000-$9,999|$10,000-$49,999|$50k or more",
    "(-inf, -2.5]|(-2.5, 0.0]|(0.0, 10.0]|(10.0, inf]",
    "-10 to -5|-5 to 0|0 to 5",
    "age <5|age 5-14|age 15+",
    "3 days|2 weeks|6 months|1-2 years",
    "1e-05|0.001|0.01|0.1|1e+02",
    ".25|.5|1",
    "no.2|no.10",
    "500 ms|30 s|1 min|5 mins|2h",
    "45s|5m|1h",
    "$900|$5,000-$10k|$500k|$1M|$2M|$1bn",
    "0|10 nM|100 nM|1 uM|2.5 µM|10 uM|1 mM|1 M",
    "<1 uM|1000 nM|>1 uM",
    "500 pg/mL|10 ng/mL|1 mcg/mL|2 mg/mL",
    "5 mm|2 cm|1 m|1 km",
    "512 MB|2 GB",
    "A2|A10|B1",
    "stage 1a|stage 1b|stage 2a|stage 2b",
    "T1b|T2|T2b|T3",
    "1F|1M|2F|2M",
    "S1E1|S1E2|S1E10|S2E1",
    "1w|1m|6m|1y|18m|2y",
    "0 (vehicle)|10 nM|1 uM",
    "500 bp|1 kb|10 kb|1 Mb",
    "Rs500|Rs1,000|Rs5,000",
    "T0|T30min|T1h|T2h",
    "lr1e-4|lr1e-3|lr1e-2",
    "plate-2|plate-10",
    "Mon|Tues|Wed|Thurs|Fri|Sat|Sun",
    "JANUARY|FEBRUARY|APRIL|DECEMBER",
    "Jan.|Mar.|Sept.|Oct.",
    "low|Medium|high|very_high|other",
    "Strongly disagree|Disagree|Neutral|Agree",
    "stage II|stage IV|stage V|stage IX",
    "XS|S|M|L|XL",
    "apple|Banana|cherry",
    "high|low|purple",
]


@pytest.mark.parametrize("written", ORDERS)
def test_labels_come_in_the_order_that_a_reader_expects(written):
    expected = written.split("|")
    for given in sorted(expected), expected[::-1]:
        assert [given[place] for place in label_order(given)] == expected


@pytest.mark.parametrize("declared", [False, True])
def test_curves_and_points_move_with_their_labels(declared, tmp_path):
    names = ["seed", "sprout", "bush", "oak"] if declared else ["<25", "25-29", "30-35", ">35"]
    rng = np.random.default_rng(0)
    codes, other = np.arange(80) % 4, rng.normal(size=80)
    cells = pd.Categorical.from_codes(codes, names, ordered=True)
    X = pd.DataFrame({"age": cells if declared else cells.astype(str), "other": other})
    chosen = tradeoff.select(X, 10.0 * codes + other, Polynomial(1), cv=2, outer=None)
    effect = report_exhibits(chosen.details, chosen.model).effects[0]
    assert effect.levels == names
    assert_allclose(np.diff(effect.curve), 10)
    assert_allclose(effect.y, effect.curve[effect.x])
    chosen.model.save(tmp_path / "m.tradeoff")
    [axes] = tradeoff.load(tmp_path / "m.tradeoff").plot("age").axes
    assert [each.get_text() for each in axes.get_xticklabels()] == names
    assert_allclose(np.diff(axes.lines[0].get_ydata().astype(float)), 10)
    assert axes.get_legend_handles_labels()[1] == ["fit", "90% of new rows"]


def test_classes_and_conditions_are_in_order_too():
    names, x = ["low", "medium", "high"], np.tile([1.0, 2, 4, 8, 16], 6)
    level = np.repeat(names, 10)
    y = np.repeat([1, 2, 3], 10) * x + np.random.default_rng(0).normal(0, 0.1, 30)
    curves = tradeoff.fit({"x": x, "c": level}, y, tradeoff.Curve("a*x", by="c", shared=[]))
    fit, residuals, *_ = curves.plot("checks").axes
    assert fit.get_legend_handles_labels()[1] == names
    assert_allclose(fit.lines[1].get_ydata(), y[:10])
    own = (y - curves.predict({"x": x, "c": level}))[:10]
    assert (np.sign(residuals.lines[0].get_ydata()) == np.sign(own)).all()
    [axes] = tradeoff.select(y / x, level, Ridge(0.01), cv=2, outer=None).plot("confusion").axes
    assert [each.get_text() for each in axes.get_xticklabels()] == names
    assert_allclose(axes.images[0].get_array(), np.eye(3))


def test_a_wide_table_draws_the_columns_that_matter_and_lists_none_that_was_dropped():
    """The strongest is the last, and has no correlation with the target."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 50))).add_prefix("c")
    X["c49"] = np.linspace(-2, 2, 300)
    y = 5 * X.c49**2 + 3 * X.c45 + rng.normal(0, 0.1, 300)
    X["id"] = [f"r{k}" for k in range(300)]
    chosen = tradeoff.select(X, y, tradeoff.Boosting(30, 0.3, 6, 5), cv=2, outer=2)
    drawn = [each.feature for each in report_exhibits(chosen.details, chosen.model).effects]
    assert drawn[:2] == ["c49", "c45"]
    assert drawn == [name for name in chosen.importance.index[:9] if name in drawn]
    assert [axes.get_xlabel() for axes in chosen.model.plot().axes[:2]] == ["c49", "c45"]
    assert {each.column for each in selection_summary(chosen).importance} == set(X) - {"id"}


def test_a_large_importance_whose_range_reaches_0_is_named_as_uncertain():
    X = np.random.default_rng(0).normal(size=(40, 3))
    summary = selection_summary(tradeoff.select(X[:, :2], X[:, 2], Ridge(1), cv=2, outer=2))
    rises = {"date": (5, -1, 11), "city": (1, 0.5, 1.5), "noise": (0.01, -0.1, 0.1)}
    rows = [Importance(name, Estimate(*rise)) for name, rise in rises.items()]
    doubtful, plain = replace(summary, importance=rows), replace(summary, importance=rows[1:])
    assert importance_lead(doubtful) == (
        "The importance of date is large but uncertain. The model clearly relies on city."
    )
    assert "The importance of 'date' is large but uncertain." in selection_text(doubtful)
    assert importance_lead(plain) == "The model relies most on city."
    assert "uncertain" not in selection_text(plain)


def test_a_model_ranks_by_the_cells_that_occur_and_draws_the_commonest_levels():
    rng = np.random.default_rng(0)
    levels = np.array([*"abcdefgh", *np.repeat([*"mnopqrstuvwx"], 16)])
    X = pd.DataFrame({"skewed": rng.normal(size=200), "even": rng.normal(size=200), "k": levels})
    X.loc[0, "skewed"] = 30
    model = tradeoff.fit(X, X.skewed + 5 * X.even, Ridge(1e-6))
    assert model.plot("fit").axes[0].get_xlabel() == "even"
    [axes] = model.plot("k").axes
    assert "".join(each.get_text() for each in axes.get_xticklabels()) == "mnopqrstuvwx"
    assert axes.get_xlabel() == "k (12 commonest of 20)"
