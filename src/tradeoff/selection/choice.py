"""One whole choice, within and across families, on one stage's rows."""

from dataclasses import dataclass

import numpy as np

from tradeoff.base.types import Ints, Params
from tradeoff.families.family import Family
from tradeoff.runtime.jobs import Job, together
from tradeoff.tuning.driver import Tuned, tune
from tradeoff.tuning.rules import pick, rounding_floor
from tradeoff.validation.checks import refuse_if_all_failed
from tradeoff.validation.scores import Scores, joined
from tradeoff.validation.stage import Stage


@dataclass(frozen=True)
class Plan:
    families: list[Family]
    search: str
    budget: int | None
    rule: str


@dataclass(frozen=True, eq=False)
class Choice:
    """`scores` joins those of all the `tuned` families, and `owners` says whose each is."""

    tuned: list[Tuned]
    scores: Scores
    owners: Ints
    chosen: int

    @property
    def family(self) -> Family:
        return self.tuned[self.owners[self.chosen]].family

    @property
    def candidate(self) -> Params:
        return self.scores.candidates[self.chosen]


def choose(stage: Stage, plan: Plan) -> Job[Choice]:
    tuned = yield from together([tune(stage, f, plan.search, plan.budget) for f in plan.families])
    scores = joined([each.scores for each in tuned])
    refuse_if_all_failed(tuned[0].family.name, scores)
    owners = np.repeat(np.arange(len(tuned)), [len(each.scores.edf) for each in tuned])
    chosen = pick(plan.rule, scores, stage.units.weights, rounding_floor(stage.data().y))
    return Choice(tuned, scores, owners, chosen)
