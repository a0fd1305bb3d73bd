"""Every candidate of the default comparison, side by side, and how two of them differ."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tradeoff.base.arrays import Ints, Params
from tradeoff.base.estimate import standard_error_of_mean
from tradeoff.families.family import Family
from tradeoff.families.linear.polynomial import Polynomial
from tradeoff.families.logs import OnLogs
from tradeoff.tuning.blending import telling_rows
from tradeoff.tuning.driver import Tuned
from tradeoff.tuning.rules import barely_beaten
from tradeoff.validation.resampling import Resampling
from tradeoff.validation.scores import Scores

# Why the choice fell as it did. "rule" is for families that the caller named.
Reason = Literal["rule", "constant", "readable", "blend", "best", "steps", "decades"]

READABLE_TERMS = 15  # of a polynomial past degree 1: all of one feature's, or two-way in four
_ROWS_A_TERM = 10  # from which least squares needs no shrinking, and the line is plain


@dataclass(frozen=True, eq=False)
class Field:
    """Every candidate that competes, with corrected scores. `owners` index the `tuned`."""

    resampling: Resampling
    tuned: list[Tuned]
    scores: Scores
    owners: Ints

    def family(self, index: int) -> Family:
        return self.tuned[self.owners[index]].family

    def candidate(self, index: int) -> Params:
        return self.scores.candidates[index]

    def bests(self) -> list[int]:
        """The best of each family that has one, from the lowest error."""
        starts = np.searchsorted(self.owners, np.arange(len(self.tuned)))
        found = [
            start + each.corrected.best for start, each in zip(starts, self.tuned, strict=True)
        ]
        errors = self.scores.cv_error
        return sorted((k for k in found if np.isfinite(errors[k])), key=lambda k: errors[k])

    def readable(self) -> list[int]:
        """A penalised family enters only with its best: more shrinkage is no easier to read."""
        found, bests = [], self.bests()
        scored = np.isfinite(self.scores.cv_error) & self.scores.has_losses
        for index in np.flatnonzero(scored).tolist():
            family = self.family(index)
            if isinstance(family.family if isinstance(family, OnLogs) else family, Polynomial):
                enters = self.is_line(index) or self.scores.complexity[index] <= READABLE_TERMS
            else:
                enters = family.readable and index in bests
            if enters:
                found.append(index)
        return found

    def is_line(self, index: int) -> bool:
        return self.family(index).is_line(self.candidate(index))

    def terms(self, index: int) -> float:
        """A line counts its coefficients, however shrunken. A curve counts its bends too."""
        scores = self.scores
        return float(scores.complexity[index] if self.is_line(index) else scores.edf[index])

    def behind(self, index: int, best: int) -> tuple[float, float]:
        """By how much one candidate's error passes another's, and the paired standard error."""
        errors, losses = self.scores.cv_error, self.scores.losses
        with np.errstate(over="ignore", invalid="ignore"):
            spread = standard_error_of_mean(
                losses[index] - losses[best], self.resampling.units.weights
            )
        # When one wild row makes the whole gap, the gap equals its own standard error. Such a
        # candidate must not pass, so the standard error falls just short.
        return float(errors[index] - errors[best]), float(spread) * (1 - 1e-3)

    def constant_will_do(self) -> bool:
        """Whether the first candidate is the constant, and none beats it by more than luck."""
        first = self.family(0).is_constant(self.candidate(0))
        return first and barely_beaten(self.scores, 0, self.resampling.units.weights)

    def simplest(self, near: list[int]) -> int:
        """The fewest terms, then the lowest error. With rows to spare, a line is least squares."""
        rows, errors = telling_rows(self.resampling.data()), self.scores.cv_error
        for index in near:
            plain = isinstance(self.family(index), Polynomial) and self.is_line(index)
            if plain and rows >= _ROWS_A_TERM * self.terms(index):
                return index
        fewest = min(map(self.terms, near))
        simplest = [index for index in near if self.terms(index) <= fewest + 1e-7]
        least = min(errors[index] for index in simplest)
        return next(k for k in simplest if errors[k] <= least * (1 + 1e-9))
