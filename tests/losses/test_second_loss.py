"""A loss that the package has never heard of works once it is listed, with no other change."""

import json
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import FAMILIES
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold

from tradeoff import Polynomial, Ridge, TradeoffError, fit, select, validate
from tradeoff.losses.catalogue import LOSSES
from tradeoff.losses.loss import Loss


@dataclass(frozen=True)
class AbsoluteError(Loss):
    name: ClassVar[str] = "absolute"
    column: ClassVar[str] = "mae"
    label: ClassVar[str] = "MAE"

    def of(self, y, predictions):
        return np.abs(y - predictions).sum(axis=-1)

    def central(self, predictions):
        return np.median(predictions, axis=0)


@pytest.fixture(autouse=True)
def listed(monkeypatch):
    monkeypatch.setitem(LOSSES, "absolute", AbsoluteError)


rng = np.random.default_rng(0)
x = rng.uniform(size=60)
y = np.sin(5 * x) + 0.2 * rng.standard_t(2, 60)
w = rng.uniform(0.5, 2, 60)


def refitted_error(family, splits):
    errors = [
        abs(y[test] - fit(x[train], y[train], family, weights=w[train]).predict(x[test]))
        for train, test in splits
    ]
    tested = np.concatenate([test for _, test in splits])
    return np.average(np.concatenate(errors), weights=w[tested])


@pytest.mark.parametrize("name", FAMILIES)
def test_every_family_is_scored_as_plain_refits_are(name):
    family, rows = FAMILIES[name], np.arange(60)
    table = validate(x, y, family, cv=1 / 3, time=rows, weights=w, loss="absolute").table
    assert list(table.columns[-4:]) == ["edf", "train_mae", "cv_mae", "cv_se"]
    for row in table.to_dict("records"):
        alone = family.fixed({key: row[key] for key in table.columns[:-4]})
        assert row["cv_mae"] == pytest.approx(refitted_error(alone, [(rows[:40], rows[40:])]))
        assert row["train_mae"] == pytest.approx(refitted_error(alone, [(rows[:40], rows[:40])]))


@pytest.mark.parametrize("folds", [4, 60])
@pytest.mark.parametrize(
    "family", [Polynomial(3), Ridge(0.5, standardize=False), LinearRegression()], ids=str
)
def test_shortcuts_across_folds_score_the_same_loss(family, folds):
    splits = list(KFold(folds).split(x))
    table = validate(x, y, family, cv=splits, weights=w, loss="absolute").table
    assert table.cv_mae[0] == pytest.approx(refitted_error(family, splits))


def test_select_chooses_and_measures_by_it():
    inner, outer, degrees = KFold(4), KFold(3), range(9)

    def best_degree(rows):
        splits = [(rows[train], rows[test]) for train, test in inner.split(rows)]
        return min(degrees, key=lambda degree: refitted_error(Polynomial(degree), splits))

    options = {"cv": inner, "outer": outer, "rule": "min", "weights": w}
    chosen = select(x, y, Polynomial(degrees), loss="absolute", **options)
    assert chosen.params == {"degree": best_degree(np.arange(60))}
    predictions = np.concatenate(
        [
            fit(x[a], y[a], Polynomial(best_degree(a)), weights=w[a]).predict(x[b])
            for a, b in outer.split(x)
        ]
    )
    assert_allclose(chosen.out_of_fold, predictions)
    assert chosen.error.value == pytest.approx(np.average(abs(y - predictions), weights=w))
    assert chosen.mse.value == pytest.approx(np.average((y - predictions) ** 2, weights=w))


def test_what_is_derived_for_squared_error_refuses_it():
    with pytest.raises(TradeoffError, match="cv='gcv' is derived for squared error"):
        validate(x, y, "ridge", cv="gcv", loss="absolute")
    with pytest.raises(TradeoffError, match="search='gradient' is derived for squared error"):
        select(x, y, "ridge", search="gradient", loss="absolute")
    with pytest.raises(TradeoffError, match="A diagnosis is derived for squared error"):
        select(x, y, "ridge", outer=None, loss="absolute").diagnose()


def test_a_validation_is_shown_in_its_terms():
    scored = validate(x, y, Polynomial(range(7)), loss="absolute")
    [lowest] = [line for line in str(scored).splitlines() if line.endswith("<- lowest")]
    assert int(lowest.split()[0]) == scored.table.degree[scored.table.cv_mae.idxmin()]
    assert [row["cv_mae"] for row in scored.to_dict()["table"]] == list(scored.table.cv_mae)
    [axes] = scored.plot().axes
    assert axes.get_ylabel() == "mean absolute error"
    assert_allclose(axes.lines[0].get_ydata(), scored.table.cv_mae)
    assert_allclose(axes.lines[1].get_ydata(), scored.table.train_mae)

    grid = validate(x, y, Polynomial([1, 2, 3], [0.1, 1]), loss="absolute")
    colours = grid.plot().axes[0].images[0].get_array()
    assert_allclose(colours, grid.table.cv_mae.to_numpy().reshape(3, 2).T[::-1])  # a penalty falls


def test_a_selection_is_shown_in_its_terms(tmp_path):
    chosen = select(x, y, [Polynomial(range(6)), Ridge([1, 10])], rule="min", loss="absolute")
    best = chosen.table.groupby("family").cv_mae.min()
    behind = best["ridge"] / best["polynomial"] - 1
    facts = json.loads(json.dumps(chosen.to_dict()))
    assert (facts["loss"], facts["error"]["value"]) == ("absolute", chosen.error.value)
    [other] = facts["runners_up"]
    assert (other["error_change"], other["rmse_change"]) == (pytest.approx(behind), None)
    sentences = f"MAE {chosen.error.value:.3f} on new rows", f"MAE {behind:.0%} higher"
    assert all(sentence in str(chosen) for sentence in sentences)

    _, curve, families = chosen.plot().axes
    assert curve.get_ylabel() == "mean absolute error"
    assert families.get_xlabel().startswith("validation MAE")
    assert_allclose(families.lines[0].get_xdata().astype(float), best[["ridge", "polynomial"]])

    chosen.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert f"<strong>{chosen.error.value:.3f}</strong>" in page
    assert sentences[1] in page
    assert "This is the MAE on new rows" in page
    assert "Validation RMSE" not in page
