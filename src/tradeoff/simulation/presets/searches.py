"""The five searches on one validation surface: kernel ridge's length scale and penalty."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Params
from tradeoff.base.errors import TradeoffError, whole_number
from tradeoff.data.splits.splitting import make_folds
from tradeoff.families.abilities import Differentiable
from tradeoff.families.kernel.kernel_ridge import KernelRidge
from tradeoff.families.path import FitOptions
from tradeoff.runtime.run import Run
from tradeoff.runtime.seeds import stream
from tradeoff.runtime.threads import one_thread
from tradeoff.search.gradient import Objective, coarse_sweep, descend
from tradeoff.search.protocol import Method
from tradeoff.search.space import Dimension, Range, Space
from tradeoff.simulation.experiment import Experiment
from tradeoff.tuning.strategy import METHODS
from tradeoff.validation.result import validate_grid

RANGES = {"length_scale": Range(0.01, 3, log=True), "alpha": Range(1e-5, 100, log=True)}
GRID_SIDE = 6
BUDGET = GRID_SIDE**2  # evaluations, the same for every search
_SURFACE_SIDE = 41  # enough for smooth contours
_MOST_ROWS = 500  # each of about a thousand evaluations factorises the kernel
_MOST_REPLICATES = 1_000  # a replicate takes about a quarter of a second

Trial = Params  # a point, with its loss as `cv_mse`


@dataclass(frozen=True, eq=False)
class Searches:
    """`table` has a row for each evaluation. A search that is not random has only replicate 0."""

    table: pd.DataFrame  # search, replicate, evaluation, length_scale, alpha, cv_mse, best_so_far
    surface: pd.DataFrame  # the loss, with a row for each alpha and a column for each length scale
    lowest: Trial  # the best point known: of the searches, and of a descent from the surface's best

    def best_so_far(self) -> pd.DataFrame:
        """The median over replicates, (evaluations, searches). A finished search stays level."""
        best = self.table.pivot_table(
            "best_so_far", "evaluation", ["search", "replicate"], sort=False
        )
        return pd.DataFrame(best.ffill().T.groupby("search", sort=False).median().T)

    def excess(self) -> pd.DataFrame:
        """The share by which `best_so_far` exceeds the lowest loss."""
        return self.best_so_far() / _loss(self.lowest) - 1


def run_searches(experiment: Experiment, replicates: int) -> Searches:
    """Search the leave-one-out error of one training set. A replicate reseeds only the search."""
    replicates = whole_number("replicates", replicates, 1)
    for name, value, most in (
        ("n", experiment.rows, _MOST_ROWS),
        ("replicates", replicates, _MOST_REPLICATES),
    ):
        if value > most:
            raise TradeoffError(f"{name} is {value:,}, past this preset's limit of {most:,}.")
    rng = stream(experiment.seed, "searched rows")
    X = experiment.inputs(rng, 1)
    _, y = experiment.truth_and_targets(rng, X)
    data = experiment.dataset(X[0], y[0])
    folds = make_folds(data, "loo", experiment.seed)

    fine = _space(_SURFACE_SIDE)
    family = KernelRidge(fine["length_scale"].grid, fine["alpha"].grid, standardize=False)
    scores = validate_grid(data, family, folds, Run(experiment.seed, 1), []).table
    start = {name: float(scores[name][scores.cv_mse.idxmin()]) for name in RANGES}
    path = family.path(data, [start], FitOptions())
    assert isinstance(path, Differentiable)

    def objective(point: Params) -> tuple[float, Params]:
        total, slopes = path.gradient(point, folds, np.ones(len(data)))
        return total / len(data), {name: slope / len(data) for name, slope in slopes.items()}

    with one_thread():  # the matrices are small
        table = _all_searches(objective, rng.integers(2**31, size=replicates).tolist())
        known = _tried(objective, [start, *descend(objective, fine, start, BUDGET)])
    known.append({name: float(table[name][table.cv_mse.idxmin()]) for name in known[0]})
    surface = scores.pivot_table("cv_mse", "alpha", "length_scale")
    return Searches(table, surface, min(known, key=_loss))


def _space(side: int) -> Space:
    return {name: Dimension.over(interval, side) for name, interval in RANGES.items()}


def _loss(trial: Trial) -> float:
    return float(trial["cv_mse"])


def _tried(objective: Objective, points: list[Params]) -> list[Trial]:
    return [point | {"cv_mse": objective(point)[0]} for point in points]


def _by_proposals(method: Method, objective: Objective, seed: int) -> list[Trial]:
    search, trials = method(_space(GRID_SIDE), BUDGET, seed), []
    points = next(search)
    while True:
        batch = _tried(objective, points)
        trials += batch
        try:
            points = search.send([_loss(trial) for trial in batch])
        except StopIteration:
            return trials


def _by_gradient(objective: Objective) -> list[Trial]:
    """As in `select`: a coarse sweep, then a descent from its best point."""
    space = _space(GRID_SIDE)
    sweep = _tried(objective, coarse_sweep(space, BUDGET))
    best = min(sweep, key=_loss)
    start = {name: best[name] for name in space}
    return sweep + _tried(objective, descend(objective, space, start, BUDGET - len(sweep)))


def _all_searches(objective: Objective, seeds: list[int]) -> pd.DataFrame:
    def repeated(name: str) -> list[list[Trial]]:
        return [_by_proposals(METHODS[name], objective, seed) for seed in seeds]

    runs = {
        "grid": [_by_proposals(METHODS["grid"], objective, seeds[0])],
        "random": repeated("random"),
        "gradient": [_by_gradient(objective)],
        "bayes": repeated("bayes"),
        "evolution": repeated("evolution"),
    }
    table = pd.DataFrame(
        {"search": name, "replicate": replicate, "evaluation": evaluation} | trial
        for name, repeats in runs.items()
        for replicate, trials in enumerate(repeats)
        for evaluation, trial in enumerate(trials, 1)
    )
    return table.assign(best_so_far=table.groupby(["search", "replicate"]).cv_mse.cummin())
