"""One whole choice, within and across families, on one resampling's rows."""

from dataclasses import dataclass, replace

import numpy as np

from tradeoff.base import tuned as constants
from tradeoff.base.arrays import Arrays, Floats, Ints, Params
from tradeoff.base.findings import Finding
from tradeoff.families.blend import Blend
from tradeoff.families.catalogue import FAMILIES
from tradeoff.families.curve.curve import SoundCurve
from tradeoff.families.family import Family
from tradeoff.runtime.jobs import Job, recalling, together
from tradeoff.selection.choosing.defaults import is_larger
from tradeoff.selection.choosing.plan import Plan
from tradeoff.selection.choosing.readable import Field, Reason, readable_first
from tradeoff.tuning.blending import blended
from tradeoff.tuning.driver import Tuned, batch_size, tune
from tradeoff.tuning.racing import race
from tradeoff.tuning.rules import Preference, Rule, pick, unjudged
from tradeoff.tuning.strategy import Strategy
from tradeoff.validation.checks import edges, failed_candidates, refuse_if_all_failed
from tradeoff.validation.information import refuse_undefined
from tradeoff.validation.resampling import Resampling
from tradeoff.validation.scores import Scores, joined, score, with_noise
from tradeoff.validation.tally import Detail

_NOTABLE_FAILURES = 0.8  # of a default grid, which reaches past what few rows can carry
_FAVOURED = "boosting", "kernel-ridge"  # the members that are seldom far off on any table


@dataclass(frozen=True, eq=False)
class Choice:
    """Every family's candidates side by side, and the one that was `chosen`."""

    tuned: list[Tuned]
    scores: Scores  # those of all the `tuned`, joined
    errors: Floats  # the corrected errors, which are what competed
    owners: Ints  # each candidate's place in `tuned`
    chosen: int
    reason: Reason
    readable: int | None  # among the default families, the readable candidate with the least error
    outrun: list[Strategy]  # the default families that a race left behind, which have no scores

    def family_of(self, index: int) -> Family:
        return self.tuned[self.owners[index]].family

    @property
    def winner(self) -> Tuned:
        return self.tuned[self.owners[self.chosen]]

    @property
    def family(self) -> Family:
        return self.family_of(self.chosen)

    @property
    def candidate(self) -> Params:
        return self.scores.candidates[self.chosen]

    @property
    def place_in_family(self) -> int:
        """The chosen candidate's index in the scores of its own family, `winner.scores`."""
        return self.chosen - int(np.argmax(self.owners == self.owners[self.chosen]))

    def findings(self, default: bool = False) -> list[Finding]:
        """Failures and edges. The `default` grids are not the user's to mend or widen."""
        findings = []
        for tuned in self.tuned:
            if isinstance(tuned.family, SoundCurve):  # most named curves do not suit most data
                continue
            if not default or np.isnan(tuned.scores.cv_error).mean() > _NOTABLE_FAILURES:
                findings += failed_candidates(tuned.family.name, tuned.scores)
        if not default and self.winner.strategy.method != "evidence":
            findings += edges(self.family.name, self.winner.strategy.space, self.winner.best)
        return findings


def choose(resampling: Resampling, plan: Plan) -> Job[Choice]:
    outrun, done = list[Strategy](), dict[str, Arrays]()
    if plan.is_thrifty(resampling.whole) and is_larger(resampling.whole):
        outrun, done = yield from race(resampling, plan.strategies(resampling))
        behind = {each.family.name for each in outrun}
        plan = replace(plan, families=[f for f in plan.families if f.name not in behind])
    tuned = yield from recalling(_tune_all(resampling, plan), done)
    if resampling.folds.criterion == "cp":
        resampling = with_noise(resampling, joined([each.scores for each in tuned]))
        tuned = yield from _tune_all(resampling, plan)
    corrected = joined([each.corrected for each in tuned])
    owners = np.repeat(np.arange(len(tuned)), [len(each.evaluations) for each in tuned])
    field, errors = Field(resampling, tuned, corrected, owners), corrected.cv_error
    reason: Reason = "rule"
    if plan.default and plan.rule == "paired":
        chosen, reason = readable_first(field)
    else:
        tied = yield from _picked(resampling, plan.rule, tuned, corrected, owners)
        chosen = min(tied, key=lambda k: _simplicity(tuned[owners[k]].family, corrected, k))
    readable = min(field.readable, key=lambda k: errors[k], default=None) if plan.default else None
    scores = joined([each.scores for each in tuned])
    return Choice(tuned, scores, errors, owners, chosen, reason, readable, outrun)


def _picked(
    resampling: Resampling, rule: Rule, tuned: list[Tuned], corrected: Scores, owners: Ints
) -> Job[list[int]]:
    """What the rule picks. Candidates whose losses were not kept are scored again as needed."""
    weights, floor = resampling.units.weights, resampling.data().rounding_floor()
    picked = pick(rule, corrected, Preference.by_edf(corrected), weights, floor)
    waiting = unjudged(rule, corrected, picked)
    while len(waiting):
        batch, waiting = np.split(waiting, [batch_size(resampling)])
        losses = corrected.losses.copy()
        for owner in np.unique(owners[batch]):
            own = batch[owners[batch] == owner]
            candidates = [corrected.candidates[index] for index in own]
            again = yield from score(resampling, tuned[owner].family, candidates, Detail.UNITS)
            losses[own] = again.losses * tuned[owner].penalty
        judged = replace(corrected, losses=losses)
        picked = pick(rule, judged, Preference.by_edf(judged), weights, floor)
        corrected = judged.keeping_losses({corrected.best, *picked})
        waiting = waiting[np.isin(waiting, unjudged(rule, corrected, picked))]
    return picked


def _simplicity(family: Family, scores: Scores, index: int) -> list[float]:
    """Orders candidates that tie, so that the order in which they were listed does not matter."""
    kinds = [*FAMILIES, family.kind]  # the catalogue runs from the plainest family
    terms = float(np.nan_to_num(scores.complexity[index], nan=np.inf))
    return [terms, kinds.index(family.kind), *family.flexibility(scores.candidates[index])]


def _tune_all(resampling: Resampling, plan: Plan) -> Job[list[Tuned]]:
    """Every family. The default ones are followed by any reserves, and then by their blend."""
    competing = len(plan.families) > 1
    tuned = yield from together([_tuned(resampling, plan, f, competing) for f in plan.families])
    scores = joined([each.scores for each in tuned])
    refuse_if_all_failed(plan.families[0].name, scores)
    if not plan.default:
        return tuned
    data = resampling.data()
    if scores.cv_error[scores.best] < constants.LITTLE_NOISE * data.constant_loss():
        reserves = yield from together([_tuned(resampling, plan, f, True) for f in plan.reserves])
        bar = scores.cv_error[scores.best]
        tuned += [each for each in reserves if each.corrected.cv_error[each.corrected.best] < bar]
    if len(data.schema.columns) > 1 and not resampling.folds.criterion:
        blend = blended(
            resampling, tuned, favoured=_FAVOURED, bounded=True, pruned=is_larger(resampling.whole)
        )
        if isinstance(blend.family, Blend) and len(blend.family.members) > 1:
            tuned.append(blend)
    return tuned


def _tuned(resampling: Resampling, plan: Plan, family: Family, competing: bool) -> Job[Tuned]:
    if not isinstance(family, Blend):
        return (yield from tune(resampling, plan.strategy(family, resampling), competing))
    if resampling.folds.information_criterion:
        refuse_undefined(resampling.folds.information_criterion, family, resampling)
    members = yield from together([_tuned(resampling, plan, f, True) for f in family.members])
    needed = members if family.weights else [max(members, key=lambda m: m.held_out is not None)]
    for member in needed:
        refuse_if_all_failed(member.family.name, member.scores)
    blend = blended(resampling, members, family.weights, bounded=family.bounded)
    return replace(blend, strategy=replace(blend.strategy, family=blend.family.named(family.name)))
