"""Growing boosted trees with LightGBM, and reading them into plain arrays."""

import functools
import re
from typing import Any

import numpy as np

from tradeoff.base import tuned
from tradeoff.base.arrays import Floats, Ints, Params
from tradeoff.families.trees.ensemble import Tree, TreesPath
from tradeoff.families.trees.goals import Goal
from tradeoff.runtime.seeds import small_seed

_SAMPLED_FROM = 50  # sampling from fewer rows would leave too little to split
_BINS = 255  # for each numeric column
_LONE_BINS = 1_023  # a lone column can afford to place its steps finely
_WIDE = 100  # with more columns, most of the time goes to trying their bins
_WIDE_BINS = 63

# LightGBM's own limits on splitting by category suit tens of thousands of rows, and leave a small
# table's categories unsplit.
_CATEGORIES = {"min_data_per_group": 5, "cat_smooth": 10, "cat_l2": 5}

# Unless the loss is squared error a leaf takes a Newton step, which runs away where the loss is
# flat, as when its rows hold only one class.
_LONGEST_STEP = 2

# A stretch of so many rows, with under this share of the mean weight, is light.
_STRETCH_ROWS = 10
_LIGHT = 0.1
_NO_HESSIAN = 1e-12
# Growth ends after this many successive rounds without a split. Chance alone does not hide a split
# from so many samples.
_MOST_EMPTY_ROUNDS = 30
_BY_CATEGORY = 1  # the bit that says so in the type of a split


@functools.cache
def load_failure() -> str | None:
    """Why LightGBM cannot be used, if it cannot. On macOS it needs a library that pip lacks."""
    try:
        import lightgbm  # noqa: F401
    except (ImportError, OSError) as error:
        return str(error).strip().partition("\n")[0][:120]
    return None


def _bins(columns: int) -> int:
    if columns == 1:
        return _LONE_BINS
    return _WIDE_BINS if columns > _WIDE else _BINS


def _lightest(cells: Floats, hessians: Floats | None, rows: int) -> float:
    """The least mean Hessian of so many neighbours along any column, over that of all rows."""
    if hessians is None or len(hessians) <= rows:
        return 1.0
    least = np.inf
    for column in cells.T:
        totals = np.append(0, hessians[np.argsort(column, kind="stable")].cumsum())
        least = min(least, (totals[rows:] - totals[:-rows]).min())
    return float(least / rows / hessians.mean())


def _leaves(min_leaf: int, squared: bool, cells: Floats, hessians: Floats | None) -> dict[str, Any]:
    """LightGBM does not count the rows of a leaf, but infers them from their Hessians.

    Where a stretch of some column holds only light rows, it would take them for none, and never
    split there. The least size then holds for the bins between which it splits, which it counts.
    """
    lightest = _lightest(cells, hessians, max(min_leaf, _STRETCH_ROWS))
    penalty = 0 if squared else tuned.LEAF_PENALTY
    steady = (
        {"min_sum_hessian_in_leaf": _NO_HESSIAN} if squared else {"max_delta_step": _LONGEST_STEP}
    )
    if lightest >= _LIGHT:
        return steady | {"min_data_in_leaf": min_leaf, "min_data_in_bin": 1, "lambda_l2": penalty}
    return steady | {
        "min_data_in_leaf": 0,
        "min_data_in_bin": min_leaf,
        "lambda_l2": penalty * lightest / _LIGHT,
        "min_sum_hessian_in_leaf": _NO_HESSIAN,
        "max_cat_to_onehot": len(cells),  # sets of categories have limits of the same kind
    }


class LightGBMBooster:
    """The trees of one target. It reads one column of codes for each category, not indicators."""

    def __init__(
        self,
        path: TreesPath,
        candidate: Params,
        cells: Floats,
        goal: Goal,
        weights: Floats | None,
    ) -> None:
        import lightgbm

        repeated = [range(each.start + 1, each.stop) for each in path.coded]
        self._columns = np.delete(np.arange(cells.shape[1]), [c for r in repeated for c in r])
        self._levels = {each.start: each.stop - each.start for each in path.coded}
        self._threads, cells = path.thread_count(), cells[:, self._columns]
        hessians = weights if goal.hessians is None else goal.hessians
        usual_share = tuned.COLUMN_SHARE if len(self._columns) > 3 else 1
        settings = (
            _CATEGORIES
            | goal.objective
            | _leaves(candidate["min_leaf"], path.data.target.squared, cells, hessians)
            | {
                "learning_rate": candidate["learning_rate"],
                "num_leaves": candidate["leaves"],
                "bagging_fraction": tuned.ROW_SHARE if len(cells) >= _SAMPLED_FROM else 1,
                "bagging_freq": 1,
                "feature_fraction": candidate.get("max_features", usual_share),
                "max_bin": _bins(len(self._columns)),
                "use_missing": False,
                "feature_pre_filter": False,
                "seed": small_seed(path.options.seed) % 2**31,
                "num_threads": self._threads,
                "deterministic": True,
                "force_col_wise": True,
                "verbosity": -1,
            }
        )
        categories = np.searchsorted(self._columns, list(self._levels)).tolist()
        rows = lightgbm.Dataset(
            cells,
            goal.labels,
            weight=weights,
            categorical_feature=categories,
            init_score=None
            if goal.start is None
            else np.tile(goal.start, (len(cells), 1)).squeeze(),
            params=settings,
        )
        self._booster = lightgbm.Booster(settings, rows)
        self._derivatives = goal.derivatives
        self._empty_rounds, self._etas = 0, self._booster.num_model_per_iteration()

    def grow_to(self, rounds: int) -> None:
        """A round whose sample allows no split adds no tree, and so does not count as one."""
        while (
            self._booster.current_iteration() < rounds and self._empty_rounds < _MOST_EMPTY_ROUNDS
        ):
            self._empty_rounds = (
                self._empty_rounds + 1 if self._booster.update(fobj=self._derivatives) else 0
            )

    def added(self, cells: Floats, rounds: Ints, start: int = 0) -> Floats:
        """The sum of the trees from `start` up to each of the rising `rounds`.

        It is (rows, rounds, η), with one linear predictor η unless there are over two classes.
        """
        cells = np.ascontiguousarray(cells[:, self._columns])
        steps, grown = (
            np.zeros((len(cells), len(rounds), self._etas)),
            self._booster.current_iteration(),
        )
        for place, stop in enumerate(np.minimum(rounds, grown).tolist()):
            if stop > start and len(cells):
                scores = self._booster.predict(
                    cells, start, stop - start, raw_score=True, num_threads=self._threads
                )
                steps[:, place] = np.reshape(scores, (len(cells), self._etas))
                start = stop
        return steps.cumsum(axis=1)

    def trees(self, rounds: int) -> list[Tree]:
        """Each tree has values for all the linear predictors, though it adds to only one."""
        text = self._booster.model_to_string(num_iteration=rounds).partition("end of trees")[0]
        adds_to = np.eye(self._etas)
        return [
            self._tree(dict(re.findall(r"^(\w+)=(.*)$", own, re.M)), adds_to[number % self._etas])
            for number, own in enumerate(text.split("\nTree=")[1:])
        ]

    def _tree(self, fields: dict[str, str], adds_to: Floats) -> Tree:
        """From LightGBM's model text. Its splits come first, and then its leaves."""

        def numbers(name: str, kind: type = int) -> Floats:
            return np.array(fields.get(name, "").split(), dtype=kind)

        columns, thresholds = self._columns[numbers("split_feature")], numbers("threshold", float)
        bounds, words, sets = numbers("cat_boundaries"), numbers("cat_threshold"), {}
        for node in np.flatnonzero(numbers("decision_type") & _BY_CATEGORY).tolist():
            # Its threshold numbers a run of 32-bit words, with a bit for each code that goes left.
            own = words[bounds[int(thresholds[node])] : bounds[int(thresholds[node]) + 1]]
            left = np.flatnonzero(own[:, None] >> np.arange(32) & 1)
            sets[node] = ~np.isin(np.arange(self._levels[columns[node]] + 1), left)
            thresholds[node] = 0
        leaves, splits = numbers("leaf_value", float), len(columns)
        children = np.array([numbers("left_child"), numbers("right_child")])
        children[children < 0] = splits + ~children[children < 0]
        blank = np.zeros(len(leaves), dtype=int)
        return Tree(
            np.append(columns, blank - 1),
            np.append(thresholds, blank),
            np.append(children[0], blank),
            np.append(children[1], blank),
            np.outer(np.append(np.zeros(splits), leaves), adds_to),
            sets,
        )
