"""Bayesian and evolutionary search, on Optuna's samplers.

Points are asked for in batches of a fixed size, so the search is the same on any number of workers.
Optuna sees each numeric hyperparameter as a share from 0 to 1 of its range.
"""

import math
import warnings
from typing import Any

from tradeoff.runtime.seeds import small_seed
from tradeoff.search.protocol import DEFAULT_BUDGET, Search
from tradeoff.search.space import Space, point_at


def bayes(space: Space, budget: int | None, seed: int) -> Search:
    """Tree-structured Parzen estimators."""
    import optuna

    with warnings.catch_warnings(action="ignore"):
        sampler = optuna.samplers.TPESampler(
            seed=small_seed(seed), multivariate=True, constant_liar=True
        )
    shares: dict[str, Any] = _shares(space)
    for name in shares:
        if not space[name].numeric:
            count = len(space[name].grid)
            middles = [(index + 0.5) / count for index in range(count)]
            shares[name] = optuna.distributions.CategoricalDistribution(middles)
    yield from _ask_and_tell(sampler, space, shares, budget or DEFAULT_BUDGET, 4)


def evolution(space: Space, budget: int | None, seed: int) -> Search:
    """CMA-ES. It has no model of categories, so each gets a stretch of one axis."""
    import optuna

    shares = _shares(space)
    if len(shares) < 2:  # CMA-ES needs a plane
        shares |= dict.fromkeys(
            ["", " "][len(shares) :], optuna.distributions.FloatDistribution(0, 1)
        )
    size = 4 + math.floor(3 * math.log(len(shares)))
    with warnings.catch_warnings(action="ignore"):
        sampler = optuna.samplers.CmaEsSampler(seed=small_seed(seed), popsize=size, sigma0=0.25)
    yield from _ask_and_tell(sampler, space, shares, budget or DEFAULT_BUDGET, size)


def _shares(space: Space) -> dict[str, Any]:
    from optuna.distributions import FloatDistribution

    return {name: FloatDistribution(0, 1) for name in space if space[name].varies}


def _ask_and_tell(
    sampler: Any, space: Space, shares: dict[str, Any], budget: int, size: int
) -> Search:
    import optuna

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=sampler)
    optuna.logging.set_verbosity(verbosity)
    for done in range(0, budget, size):
        trials = [study.ask(shares) for _ in range(min(size, budget - done))]
        losses = yield [point_at(space, trial.params) for trial in trials]
        for trial, loss in zip(trials, losses, strict=True):
            study.tell(trial, math.inf if math.isnan(loss) else loss)
