"""A curve's cost as a function of its parameters, and how far it may rise within an interval."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.families.curve.conditions.search import TO_REPORT
from tradeoff.families.curve.fitting import CurveSetup
from tradeoff.families.curve.readings import Readings
from tradeoff.losses.catalogue import as_loss
from tradeoff.solvers.curves.joint import Local, Problems, from_the_others, minimise_jointly

_SMALLEST, _LARGEST = 1e-150, 1e150  # the sizes between which a parameter of one sign may move
# The least threshold, over the cost of rounding. An exact fit's intervals are then nearly points.
_LEAST_THRESHOLD = 1e6


class Optimum(NamedTuple):
    """The best fit to one target."""

    values: Floats  # (conditions, parameters)
    shared: Bools
    noise: float
    df: float


@dataclass(frozen=True, eq=False)
class Likelihood:
    """For one target. The fields are part of the model file's format."""

    readings: Readings
    lows: Floats  # the user's bounds
    highs: Floats
    one_signed: tuple[str, ...]  # the parameters that cannot pass 0

    @classmethod
    def of(cls, setup: CurveSetup, readings: Readings, values: Floats) -> Self:
        """A typed formula's parameter has one sign if the other leaves it undefined."""
        if setup.named and setup.named.doses:
            signed = setup.parameters[setup.named.linear :]
            if setup.named.remote and setup.positions(readings.x).all():
                signed = ()  # a power's exponent, which only a dose of 0 keeps above 0
        else:
            equation, flips = (
                readings.residuals(np.arange(1)).equation,
                1 - 2 * np.eye(len(values.T)),
            )
            undefined = np.isnan(equation((values[0] * flips).T[:, :, None])).mean(axis=1) > 0.5
            signed = tuple(np.array(setup.parameters)[undefined & ~readings.linear].tolist())
        return cls(readings, setup.lows, setup.highs, signed)

    def refitted(self, optimum: Optimum, apart: Bools, start: Floats) -> Optimum:
        """With these parameters no longer shared. What that gains comes off the noise."""
        values, shared, noise, df = optimum
        every, freed = np.arange(len(values)), Optimum(start, shared & ~apart, noise, df)
        problems = self.problems(freed, every[None])
        found = minimise_jointly(problems, start, *TO_REPORT)
        left = df - (len(values) - 1) * int((shared & apart).sum())
        if not as_loss(self.readings.loss).fixed_dispersion:
            gain = self.readings.linearised(every, values)[0].sum() - found.costs.sum()
            noise = np.sqrt(max(noise**2 * df - gain, 0) / left) if left > 0 else np.nan
        return Optimum(found.values, freed.shared, noise, left)

    def threshold(self, optimum: Optimum, level: float, times: int = 1) -> float:
        """How far the cost may rise, if every level had so many `times` its rows.

        It is t²·noise², so that under squared error RSS ≤ RSS₀·(1 + t²/df).
        """
        from scipy.special import stdtrit

        df = optimum.df + (times - 1) * self.readings.counts.sum()
        df = np.inf if as_loss(self.readings.loss).fixed_dispersion else df
        found = np.square(stdtrit(df, (1 + level) / 2) * optimum.noise) / times
        return float(np.maximum(found, _LEAST_THRESHOLD * self.readings.rounding.sum()))

    @property
    def keeps_sign(self) -> Bools:
        bounded = (self.lows > 0) | (self.highs < 0)
        return np.asarray(np.isin(self.readings.parameters, self.one_signed) | bounded)

    def problems(self, optimum: Optimum, members: Ints, quadratic: bool = False) -> Problems:
        """A problem for each row of `members`, which lists its conditions.

        If `quadratic`, each has one, and a few rows stand for all the others.
        """
        sources, signs, readings = members.ravel(), self.keeps_sign, self.readings
        best = optimum.values[sources]
        lows = np.where(signs, np.where(best > 0, _SMALLEST, -_LARGEST), -np.inf)
        highs = np.where(signs, np.where(best > 0, _LARGEST, -_SMALLEST), np.inf)
        if quadratic:
            with np.errstate(all="ignore"):
                own = readings.linearised(np.arange(len(optimum.values)), optimum.values)
                offsets, rows = from_the_others(*own[1:], optimum.shared)

        def near(blocks: Ints, values: Floats, wanted: Bools) -> Local:
            local = readings.near(sources[blocks], values, wanted)
            if not quadratic:
                return local
            centre, own = best[blocks], rows[sources[blocks]]
            moves = np.where(signs, centre * np.log(values / centre), values - centre)
            residuals = offsets[sources[blocks]] + np.vecdot(own, moves[:, None])
            more = Local.of(residuals, own * np.where(signs, centre / values, 1)[:, None])
            return Local._make(map(np.add, local, more))

        return Problems(
            near,
            np.arange(len(sources)) // members.shape[1],
            np.broadcast_to(optimum.shared, best.shape),
            np.maximum(lows, self.lows),
            np.minimum(highs, self.highs),
            readings.linear,
            readings.rounding[sources],
        )
