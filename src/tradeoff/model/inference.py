"""What a curve's rows say about its parameters: their intervals, and whether conditions differ."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from tradeoff.base.arrays import Bools, Floats
from tradeoff.base.deferred import Deferred
from tradeoff.families.curve.conditions.path import ConditionsPath
from tradeoff.families.curve.conditions.sharing import Differences, differences
from tradeoff.families.curve.curve import SoundCurve
from tradeoff.families.curve.likelihood import Likelihood, Optimum
from tradeoff.families.curve.path import CurvePath
from tradeoff.families.curve.predictor import CurvePredictor, first_places
from tradeoff.families.curve.profiling import Questions, intervals
from tradeoff.families.curve.readings import MeasuredLevels, Readings

LEVEL = 0.9  # of the intervals in a summary


@dataclass(frozen=True, eq=False)
class Inference:
    """Part of the model file's format. If the noise is not known, all but `named` are empty."""

    named: bool  # whether the user asked for a curve, or else the default comparison chose it
    # The answer for each of the curve's values: its value, low and high, (3, values, targets).
    estimates: Floats | Deferred[Floats] | None = None
    differences: Differences | Deferred[Differences] | None = None
    likelihoods: tuple[Likelihood, ...] = ()  # one for each target
    chosen: tuple[str, ...] = ()  # the shared parameters, if it was `select` that shared them
    separate: Floats | None = None  # and then each target's values with nothing shared

    @classmethod
    def of(cls, path: CurvePath, curve: CurvePredictor) -> Self:
        setup, data, found = path.setup, path.data, cls(not isinstance(path.family, SoundCurve))
        assert setup
        if np.isnan(curve.noise_sd).any():
            return found
        if isinstance(path, ConditionsPath):
            readings, assumed = [search.readings for search in path.searches], path.shared[0]
            if path.family.shared is None and assumed.any():
                separate = np.array([search.separate.values for search in path.searches])
                found = replace(found, chosen=path.candidates[0]["shared"], separate=separate)
                assumed = np.zeros_like(assumed)
            found = replace(
                found, differences=Deferred(partial(differences, path.searches, assumed))
            )
        else:
            design = MeasuredLevels.of(data.matrix[:, setup.columns], np.zeros(len(data), int))
            readings = [
                Readings.of(setup, design, y, data.weights, data.target.loss) for y in data.y.T
            ]
        pairs = zip(readings, curve.values.T, strict=True)
        likelihoods = tuple(Likelihood.of(setup, own, values[curve.slots]) for own, values in pairs)
        found = replace(found, likelihoods=likelihoods)
        return replace(found, estimates=Deferred(partial(found.table, curve)))

    def to_save(self) -> Self:
        """Means of replicates are kept, as the checks are. Those of single rows would be rows."""
        counts = self.likelihoods[0].readings.counts if self.likelihoods else np.ones(1)
        replicated = np.mean(counts[counts > 0] > 1) >= 0.5
        if not (self.named and replicated):
            return replace(self, likelihoods=(), separate=None)
        means = (
            replace(each, readings=replace(each.readings, scatter=None))
            for each in self.likelihoods
        )
        return replace(self, likelihoods=tuple(means))

    def shared(self, curve: CurvePredictor) -> Bools:
        """The parameters that the model shares, and that are not fixed."""
        slots, bounds = curve.slots, self.likelihoods[0]
        return np.asarray((slots[0] == slots[-1]) & (len(slots) > 1) & (bounds.lows < bounds.highs))

    def answers(
        self,
        curve: CurvePredictor,
        target: int,
        questions: Questions,
        common: Bools,
        level: float,
        times: int = 1,
    ) -> Floats:
        """Each question's value, low and high, if every level had so many `times` its rows.

        Rows that show no difference in a parameter do not show that there is none, and an interval
        that assumed so could miss in half of all assays. So of the parameters that `select` chose
        to share, only those that the questions take as `common` stay shared. The value is the
        model's own, unless the interval rules that out or they ask about a difference that it
        lacks.
        """
        likelihood, fitted = self.likelihoods[target], curve.values[curve.slots, target]
        noise, df = float(curve.noise_sd[target]), float(curve.residual_df[target])
        optimum = Optimum(fitted, self.shared(curve), noise, df)
        apart = np.isin(curve.parameters, self.chosen) & ~common
        if self.separate is not None and apart.any():
            start = fitted if (optimum.shared & ~apart).any() else self.separate[target]
            optimum = likelihood.refitted(optimum, apart, start)
        found = intervals(
            likelihood, optimum, questions, likelihood.threshold(optimum, level, times)
        )
        if not apart[questions.parameters].any():
            own = questions.at(fitted)
            found[0] = np.where((found[1] <= own) & (own <= found[2]), own, found[0])
        return found

    def table(self, curve: CurvePredictor, times: int = 1) -> Floats:
        """As `estimates`."""
        conditions, parameters = np.divmod(first_places(curve.slots), len(curve.parameters))
        questions, shared = Questions.plain(conditions, parameters), self.shared(curve)
        table = np.empty((3, *curve.values.shape))
        for common in [np.zeros_like(shared), *np.eye(len(shared), dtype=bool)[shared]]:
            if (some := (common if common.any() else ~shared)[parameters]).any():
                for target in range(len(self.likelihoods)):
                    found = self.answers(curve, target, questions.take(some), common, LEVEL, times)
                    table[:, some, target] = found
        return table
