"""The peers on the practice tables. Each gives its predictions for a split and its CPU seconds."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import pandas as pd
import statsmodels.api as sm
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMRegressor
from pandas.api.types import is_numeric_dtype

POWERS = {"poisson": 1, "tweedie": 1.5}  # of the mean, in the variance; LightGBM's are the same


def text_columns(split):
    return [name for name in split.X if not is_numeric_dtype(split.X[name])]


def fit_seconds(model, X, y):
    start = time.process_time()
    model.fit(X, y)
    return time.process_time() - start


def fitted_catboost(kind, split, **settings):
    """The model, with text columns as categories; the test rows in its form; its CPU seconds."""
    text = text_columns(split)
    X, X_test = (
        part.assign(**{name: part[name].astype(object).fillna("").astype(str) for name in text})
        for part in (split.X, split.X_test)
    )
    model = kind(cat_features=text, verbose=0, allow_writing_files=False, **settings)
    return model, X_test, fit_seconds(model, X, split.y)


def catboost(split, **threads):
    """With its default settings, which include its threads unless those are given."""
    model, X_test, seconds = fitted_catboost(CatBoostRegressor, split, **threads)
    return model.predict(X_test), seconds


def catboost_classifier(split):
    """With its default settings, on one thread. It predicts a probability for each class."""
    model, X_test, seconds = fitted_catboost(CatBoostClassifier, split, thread_count=1)
    return pd.DataFrame(model.predict_proba(X_test), columns=model.classes_), seconds


def glm(split, loss):
    """Unpenalised, with the log link and a column for each level of a text column but the first."""
    X = sm.add_constant(
        pd.get_dummies(pd.concat([split.X, split.X_test]), drop_first=True, dtype=float)
    )
    rows, family = len(split.X), sm.families.Tweedie(var_power=POWERS[loss])
    start = time.process_time()
    model = sm.GLM(split.y, X.iloc[:rows], family).fit()
    seconds = time.process_time() - start
    return model.predict(X.iloc[rows:]).to_numpy(), seconds


def lightgbm(split, loss, **settings):
    """With its default settings but the objective, on one thread, and text as categories."""
    kinds = dict.fromkeys(text_columns(split), "category")
    model = LGBMRegressor(objective=loss, n_jobs=1, verbose=-1, **settings)
    seconds = fit_seconds(model, split.X.astype(kinds), split.y)
    return model.predict(split.X_test.astype(kinds)), seconds


def lightgbm_quantile(split, share):
    """The same with the quantile objective. It gives the predictions alone."""
    return lightgbm(split, "quantile", alpha=share)[0]


def autogluon(split, python, time_limit):
    """Under another interpreter, as AutoGluon needs an older pandas."""
    script = Path(__file__).with_name("autogluon_fit.py")
    with tempfile.TemporaryDirectory() as folder:
        split.X.join(split.y).to_csv(Path(folder, "train.csv"), index=False)
        split.X_test.to_csv(Path(folder, "test.csv"), index=False)
        command = [python, "-I", script, folder, split.y.name, str(time_limit)]
        subprocess.run(command, check=True)
        result = json.loads(Path(folder, "result.json").read_text())
    return result["predictions"], result["seconds"], result["models"]
