"""What more rows of a large table really give: the errors that a diagnosis of a few is judged by.

The last rows of a table test, as for the larger tables. The others are cut into disjoint samples.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.metrics import mean_poisson_deviance

from benchmarks import peers
from benchmarks.larger_tables import UCI, larger_split, larger_tables
from benchmarks.practice import DECLARED
from benchmarks.practice_tables import tables
from tradeoff import Boosting, Forest, Neighbors, Ridge, fit, select

FEWEST_ROWS = 2_500
DRAWS = {250: 3, 500: 3, 1000: 2, 2000: 2, 4000: 1, 8000: 1}  # of disjoint samples, by their rows
MOST_DEFAULT_ROWS = 16_000  # for the default's part in the floor; CatBoost gets all rows
DEFAULT = "default `select`"
LEARNERS = {
    DEFAULT: None,
    "ridge": Ridge(1.0),
    "10 neighbours": Neighbors(10),
    "boosting": Boosting(100, 0.1, 8, 5),
    "forest": Forest(15, 3),
    "LightGBM": {"squared": LGBMRegressor, "log": LGBMClassifier},
}
# Few large tables have classes, and those are all noisy. So these are also cut at their median.
CUT = (
    *("uci/bike", "uci/elevators", "uci/kin40k", "uci/power", "Ecdat::Computers"),
    *("Ecdat::BudgetFood", "wooldridge::k401ksubs", "nycflights13::weather"),
    *("robustbase::NOxEmissions", "dslabs::gapminder", "dplyr::storms", "modeldata::check_times"),
)


class Problem(NamedTuple):
    source: object
    loss: str
    cut: bool = False

    def __str__(self):
        return f"{self.source}{', cut' if self.cut else ''}"

    def rows(self):
        X, y = self.source.rows()
        X = X.astype(DECLARED.get(str(self.source), {}))
        return X, (y > y.median()).map({True: "high", False: "low"}) if self.cut else y

    def samples(self, rows):
        """Up to `DRAWS` pairs of X and y."""
        X, y, _, _ = larger_split(self, None)
        starts = range(0, min(DRAWS[rows], len(y) // rows) * rows, rows)
        return [(X.iloc[start : start + rows], y.iloc[start : start + rows]) for start in starts]

    def learners(self):
        """LightGBM stands for a user's own estimator. It gets the tables that are all numbers."""
        found = dict(LEARNERS)
        own = found.pop("LightGBM").get(self.loss)
        if own and not peers.text_columns(larger_split(self)):
            found["LightGBM"] = own(n_jobs=1, verbose=-1)
        return found


def problems(uci):
    found = [
        Problem(each, "squared") for each in larger_tables("number", uci)[: len(UCI) if uci else 0]
    ]
    for kind, loss in (("number", "squared"), ("class", "log"), ("count", "poisson")):
        found += [
            Problem(each, loss) for each in tables(kind) if len(each.rows()[1]) >= FEWEST_ROWS
        ]
    return found + [Problem(each.source, "log", True) for each in found if str(each) in CUT]


def predictions(problem, X, y, learner, X_test):
    """Numbers, or a frame with a probability for each class."""
    if learner is None:
        model = select(X, y, loss=problem.loss, outer=None, n_jobs=1, progress=False).model
    else:
        model = fit(X, y, learner, loss=problem.loss)
    if problem.loss == "log":
        return pd.DataFrame(model.predict_proba(X_test), columns=model.classes)
    return model.predict(X_test)


def mean_loss(problem, y, predicted):
    if problem.loss == "squared":
        return float(np.mean((predicted - y.to_numpy()) ** 2))
    if problem.loss == "poisson":
        return float(mean_poisson_deviance(y, np.maximum(predicted, 1e-9)))
    own = (predicted.to_numpy() * (y.to_numpy()[:, None] == predicted.columns.to_numpy())).sum(
        axis=1
    )
    return float(-np.log(np.maximum(own, 1e-6)).mean())


def sample_errors(problem, name, rows):
    """The test error of the learner of that `name` after training on each sample."""
    _, _, X_test, y_test = larger_split(problem)
    learner = problem.learners()[name]
    return [
        mean_loss(problem, y_test, predictions(problem, X, y, learner, X_test))
        for X, y in problem.samples(rows)
    ]


def floor(problem):
    """An upper bound on the noise: the least test error of the default, CatBoost and their mean."""
    split = larger_split(problem, None)
    X, y, X_test, y_test = larger_split(problem, MOST_DEFAULT_ROWS)
    ours = predictions(problem, X, y, None, X_test)
    if problem.loss == "log":
        theirs = peers.catboost_classifier(split)[0]
    else:
        theirs = peers.catboost(split, thread_count=1)[0]
    return min(mean_loss(problem, y_test, each) for each in (ours, theirs, (ours + theirs) / 2))
