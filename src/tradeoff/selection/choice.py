"""One whole choice, within and across families, on one stage's rows."""

from dataclasses import dataclass, field

import numpy as np

from tradeoff.base.findings import Finding
from tradeoff.base.types import Floats, Ints, Params
from tradeoff.families.family import Family
from tradeoff.runtime.jobs import Job, together
from tradeoff.tuning.driver import Tuned, tune
from tradeoff.tuning.race import race, trial_folds
from tradeoff.tuning.rules import barely_beaten, pick, rounding_floor
from tradeoff.tuning.strategy import Strategy, plan_search
from tradeoff.validation.checks import edges, failed_candidates, refuse_if_all_failed
from tradeoff.validation.scores import Scores, joined
from tradeoff.validation.stage import Stage


@dataclass(frozen=True)
class Plan:
    """Only `default` families may be dropped early. `skipped` gives reasons by family."""

    families: list[Family]
    search: str
    budget: int | None
    rule: str
    default: bool = False
    skipped: dict[str, str] = field(default_factory=dict)

    def strategies(self, stage: Stage) -> list[Strategy]:
        data = stage.data()
        return [plan_search(f, data, stage.folds, self.search, self.budget) for f in self.families]


@dataclass(frozen=True, eq=False)
class Choice:
    """`scores` joins those of all the `tuned` families, and `owners` says whose each is.

    `errors` are the ones that competed: `cv_mse`, corrected where a search tuned many values on it.
    """

    tuned: list[Tuned]
    scores: Scores
    errors: Floats
    owners: Ints
    chosen: int
    dropped: dict[str, str]

    def family_of(self, index: int) -> Family:
        return self.tuned[self.owners[index]].strategy.family

    @property
    def winner(self) -> Tuned:
        return self.tuned[self.owners[self.chosen]]

    @property
    def family(self) -> Family:
        return self.family_of(self.chosen)

    @property
    def candidate(self) -> Params:
        return self.scores.candidates[self.chosen]

    def findings(self, default: bool = False) -> list[Finding]:
        """The `default` grids reach past what the rows can carry, so some failures are no news."""
        findings = []
        for tuned in self.tuned:
            if not default or np.isnan(tuned.scores.cv_mse).mean() > 0.8:
                findings += failed_candidates(tuned.strategy.family.name, tuned.scores)
        winner = self.winner
        if winner.strategy.method != "evidence":
            best = winner.scores.candidates[np.nanargmin(winner.scores.cv_mse)]
            findings += edges(self.family.name, winner.strategy.space, best)
        return findings


def choose(stage: Stage, plan: Plan) -> Job[Choice]:
    strategies = plan.strategies(stage)
    racing = plan.default and stage.folds.trains is None and len(stage.folds) > 2
    costly = [each for each in strategies if racing and not each.family.shares_folds]
    first = [each for each in strategies if each not in costly]
    tuned = yield from together([tune(stage, each, len(strategies) > 1) for each in first])
    refuse_if_all_failed(plan.families[0].name, joined([each.scores for each in tuned]))
    dropped = {}
    for strategy in costly:
        fair = joined([each.fair for each in tuned])
        if result := (yield from race(stage, strategy, fair.losses[:, np.nanargmin(fair.cv_mse)])):
            tuned.append(result)
        else:
            early = f"{trial_folds(stage)} of {len(stage.folds)} folds"
            dropped[strategy.family.name] = f"clearly beaten after {early}"

    fair = joined([each.fair for each in tuned])
    chosen = pick(plan.rule, fair, stage.units.weights, rounding_floor(stage.data().y))
    constant_first = plan.default and fair.candidates[0] == {"degree": 0}
    if constant_first and plan.rule == "paired" and barely_beaten(fair, 0, stage.units.weights):
        chosen = 0
    owners = np.repeat(np.arange(len(tuned)), [len(each.evaluations) for each in tuned])
    scores = joined([each.scores for each in tuned])
    return Choice(tuned, scores, fair.cv_mse, owners, chosen, dropped)
