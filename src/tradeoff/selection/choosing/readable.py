"""What the default comparison prefers: a model that a person can read, and else the blend."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

import numpy as np

from tradeoff.base import tuned
from tradeoff.base.arrays import Ints, Params
from tradeoff.families.blend import Blend
from tradeoff.families.curve.curve import Curve
from tradeoff.families.family import Family
from tradeoff.families.linear.polynomial import Polynomial
from tradeoff.families.logs import OnLogs
from tradeoff.families.path import FitOptions
from tradeoff.families.trees.boosting import Boosting
from tradeoff.tuning.blending import effective_rows
from tradeoff.tuning.driver import Tuned
from tradeoff.tuning.rules import Preference, pick
from tradeoff.validation.resampling import Resampling
from tradeoff.validation.scores import Scores

# Why the choice fell as it did. "rule" is for families that the caller named.
Reason = Literal["rule", "constant", "readable", "blend", "best", "steps", "decades"]

_SHORT_MODEL = 15  # terms, which can be read however few the rows


@dataclass(frozen=True, eq=False)
class Field:
    """Every candidate that competes, with corrected scores. `owners` index the `families`."""

    resampling: Resampling
    families: list[Tuned]
    scores: Scores
    owners: Ints

    def family(self, index: int) -> Family:
        return self.families[self.owners[index]].family

    def candidate(self, index: int) -> Params:
        return self.scores.candidates[index]

    @cached_property
    def bests(self) -> list[int]:
        """The best of each family that has one, from the lowest error."""
        starts = np.searchsorted(self.owners, np.arange(len(self.families))).tolist()
        found = [k + each.corrected.best for k, each in zip(starts, self.families, strict=True)]
        errors = self.scores.cv_error
        return sorted((k for k in found if np.isfinite(errors[k])), key=lambda k: errors[k])

    @cached_property
    def readable(self) -> list[int]:
        """A penalised family enters only with its best: more shrinkage is no easier to read."""
        found = []
        for index in np.flatnonzero(np.isfinite(self.scores.cv_error)).tolist():
            family = self.family(index)
            inner = family.family if isinstance(family, OnLogs) else family
            if family.readable and (isinstance(inner, Polynomial) or index in self.bests):
                found.append(index)
        return found

    def is_line(self, index: int) -> bool:
        return self.family(index).is_line(self.candidate(index))

    def is_constant(self, index: int) -> bool:
        return self.family(index).is_constant(self.candidate(index))

    def terms(self, index: int) -> float:
        """A line counts its coefficients, however shrunken. A curve counts its bends too."""
        scores = self.scores
        return float(scores.complexity[index] if self.is_line(index) else scores.edf[index])

    def pick(self, preference: Preference) -> int:
        weights, floor = self.resampling.units.weights, self.resampling.data().rounding_floor()
        return pick("paired", self.scores, preference, weights, floor)[0]


def readable_first(field: Field) -> tuple[int, Reason]:
    """The simplest readable model that cannot be told from the leader, or else the leader."""
    data, errors = field.resampling.data(), field.scores.cv_error
    lone, unsound = len(data.schema.columns) == 1, _blind_to_small_values(field)
    bests = [k for k in field.bests if k not in unsound] or field.bests
    leader = _curve_unless_steps(field, bests) if lone else _blend_unless_beaten(field, bests)
    steps = lone and isinstance(field.family(leader), Boosting)
    ranks, luck = np.full(len(errors), np.nan), np.zeros(len(errors))
    most_terms = np.inf if lone else max(_SHORT_MODEL, len(data) / tuned.ROWS_A_READABLE_TERM)
    entered = [k for k in field.readable if field.terms(k) <= most_terms and k not in unsound]
    entered = [k for k in entered if field.is_constant(k) or not steps]
    keys = [_simplicity(field, index) for index in entered]
    ranks[entered] = list(map(sorted(keys).index, keys))
    for index in entered:
        if field.is_constant(index) or (lone and field.is_line(index)):
            luck[index] = tuned.LUCKY_LEAD * errors[index]
    # A mean loss moves by twice the share that an RMSE does, and other losses are held to half.
    cost = (1 + tuned.READABLE_COST) ** 2 - 1 if data.target.squared else tuned.READABLE_COST / 2
    chosen = field.pick(Preference(leader, ranks, np.inf if lone else cost * errors[leader], luck))
    if field.is_constant(chosen):
        return chosen, "constant"
    if field.bests[0] in unsound and not field.is_line(chosen):
        return chosen, "decades"
    if chosen in entered:
        return chosen, "readable"
    if isinstance(field.family(chosen), Blend):
        return chosen, "blend"
    return chosen, "steps" if steps else "best"


def _curve_unless_steps(field: Field, bests: list[int]) -> int:
    """Trees lead only if they do so row by row, by Wilcoxon's signed ranks.

    A curve rings on both sides of a step, so a real lead is spread over many rows.
    """
    curve = next((k for k in bests if not isinstance(field.family(k), Boosting)), bests[0])
    gains = field.scores.losses[curve] - field.scores.losses[bests[0]]
    ranks = np.sign(gains) * (1 + abs(gains).argsort().argsort())
    return bests[0] if ranks.sum() > tuned.STEP_ERRORS * np.linalg.norm(ranks) else curve


def _blend_unless_beaten(field: Field, bests: list[int]) -> int:
    """The lowest error of many single models is partly luck, which a blend's is not."""
    ranks = np.full(len(field.owners), np.nan)
    ranks[[k for k in bests if isinstance(field.family(k), Blend)]] = 0
    return field.pick(Preference(next(k for k in bests if ranks[k] != 0), ranks))


def _simplicity(field: Field, index: int) -> tuple[bool, bool, bool, float]:
    """Least-squares lines with rows to spare come first, then other lines, then laws.

    A law is a named curve, or a line on a log scale. Within each kind, fewer terms are simpler.
    """
    family = field.family(index)
    on_logs = isinstance(family, OnLogs) and family.family.is_line(field.candidate(index))
    line, terms = field.is_line(index), round(field.terms(index), 6)
    spare = effective_rows(field.resampling.data()) >= tuned.ROWS_A_PLAIN_TERM * terms
    plain = line and spare and isinstance(family, Polynomial)
    law = on_logs or isinstance(family, Curve)
    return not (plain or field.is_constant(index)), not line, not law, terms


def _blind_to_small_values(field: Field) -> set[int]:
    """Where the target spans decades, squared error sees only the largest rows.

    A fit must then also be about as good as one on log y in relative terms, which no fit is that
    goes below zero. These are the candidates that are not.
    """
    data, errors = field.resampling.data(), field.scores.cv_error
    families = {index: field.family(index) for index in field.bests}
    on_logs = [k for k, f in families.items() if isinstance(f, OnLogs) and f.y and not f.mean]
    if not on_logs or np.quantile(data.y, 0.25) >= tuned.NEAR_ZERO * data.y.max():
        return set()

    @cache
    def log_error(index: int) -> float:
        options = FitOptions(field.resampling.options.seed)
        fits = field.family(index).path(data, [field.candidate(index)], options).fit()
        ratios = fits.predict(data.matrix)[:, 0] / data.y
        return float(np.sqrt(np.mean(np.log(ratios) ** 2))) if (ratios > 0).all() else np.inf

    most = max(tuned.SMALL_LOG_ERROR, tuned.LOG_ERROR_RATIO * min(map(log_error, on_logs)))
    if most > np.log(data.y).std():  # the logarithm shows little pattern either
        return set()
    tight = {
        k for k in field.readable if field.is_line(k) and errors[k] < tuned.TIGHT_LINE * errors[0]
    }
    return {k for k in {*field.bests, *field.readable} - tight if log_error(k) > most}
