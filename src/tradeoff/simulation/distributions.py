"""The distribution of the targets that goes with each loss.

`means` are (..., rows, outputs), and `dispersion` is (..., rows, 1). A target's variance is the
dispersion times its mean to the loss's power. The means of classes and counts fix their spread, so
those two ignore the dispersion.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from tradeoff.base.arrays import Floats
from tradeoff.base.errors import TradeoffError
from tradeoff.data.columns.frames import default_names
from tradeoff.data.outcomes import MOST_CLASSES
from tradeoff.data.target import Target
from tradeoff.losses.log import LogLoss
from tradeoff.losses.loss import Deviance
from tradeoff.losses.squared import SQUARED
from tradeoff.losses.tweedie import Gamma, Poisson, Tweedie
from tradeoff.runtime.seeds import stream
from tradeoff.simulation.user_functions import finite_array, named, refuse_where

# A noise_sampler is measured from two million draws, in batches whose spread gives standard errors.
_NOISE_BATCHES = 512, 4096, 1
_MOST_NOISE_MEAN = 6  # in standard errors, which noise of mean 0 practically never reaches
_ROUNDING = 1e-6  # probabilities may miss their bounds by this much, as in single precision
_MOST_COUNT = 1e9  # the deviance of a larger count keeps under five digits
# From this mean on, five terms in 1/mean give the Poisson noise to 1e-9.
_LARGE_COUNT = 100
_COUNTS_SUMMED = 210  # below that mean, a larger count has a probability under 1e-20
_POISSON_SERIES = (1, 1 / 6, 1 / 6, 19 / 60, 9 / 10)
_LEAST_AMOUNT = 1e-60  # leaves room for small draws above 1e-100, where the deviance cuts off
_MOST_GAMMA_SD = 4  # with a wider spread some draws round to 0, whose deviance is infinite
# Past this shape, or this many expected events, the closed forms cancel their digits. The noise is
# then the dispersion, to 7 digits.
_NEARLY_NORMAL = 1e7
_MOST_EVENTS = 1e18  # NumPy draws no larger count; an amount's spread is then a billionth of it
_LEAST_DISPERSION = 1e-40  # stands for 0, which has no reciprocal


class Distribution(ABC):
    """How targets scatter about their means, and how predictions of them are averaged."""

    name: ClassVar[str]
    loss: ClassVar[Deviance]
    additive: ClassVar[bool] = False  # whether noise is added to the truth, under squared error
    dispersed: ClassVar[bool] = False  # whether its spread is free to choose
    user_defined: ClassVar[bool] = False  # whether a function of the caller's draws from it
    takes_exposure: ClassVar[bool] = False
    whole: ClassVar[bool] = False  # whether its targets are whole numbers
    # The loss of a count or an amount is that of its rate times the exposure to this power.
    exposure_power: ClassVar[float] = 0

    @abstractmethod
    def draw(self, rng: np.random.Generator, means: Floats, dispersion: Floats) -> Floats:
        """Targets in the shape of `means`."""

    @abstractmethod
    def noise(self, means: Floats, dispersion: Floats) -> Floats:
        """The expected loss of predicting the means themselves, (rows,)."""

    @abstractmethod
    def dual(self, predictions: Floats) -> Floats:
        """The scale on which the loss's `central` prediction is a plain mean."""

    @abstractmethod
    def from_dual(self, values: Floats) -> Floats:
        """Back to predictions."""

    def means(self, truth: Floats, X: Floats) -> Floats:
        """From the truth's values at X. Refuses those that are impossible."""
        return truth

    def check(self, rates: Floats, exposures: Floats, sd: Floats, X: Floats) -> None:  # noqa: B027
        """Refuse parameters at which the loss of a drawn target cannot be computed."""

    @property
    def noise_relative_error(self) -> float:
        """The standard error of `noise`, as a share of it."""
        return 0.0

    def target(self, outputs: int) -> Target:
        return Target(tuple(default_names(outputs, "y")), flat=False, loss=self.loss)

    def described(self, noise_sd: object) -> dict[str, object]:
        spread = f", with noise_sd {noise_sd}" if self.dispersed else ""
        return {"loss": self.loss.name, "targets": self.name + spread}


class Gaussian(Distribution):
    name = "Gaussian"
    loss = SQUARED
    additive = dispersed = True

    def draw(self, rng: np.random.Generator, means: Floats, dispersion: Floats) -> Floats:
        return means + rng.standard_normal(means.shape) * np.sqrt(dispersion)

    def noise(self, means: Floats, dispersion: Floats) -> Floats:
        return dispersion[:, 0] * means.shape[1]

    def dual(self, predictions: Floats) -> Floats:
        return predictions

    def from_dual(self, values: Floats) -> Floats:
        return values

    def described(self, noise_sd: object) -> dict[str, object]:
        return {"noise": f"{self.name}, scaled by {noise_sd}"}


@dataclass(frozen=True, eq=False)
class SampledNoise(Gaussian):
    """The caller's `noise_sampler` in place of the standard normal. Its variance is measured."""

    user_defined = True

    sampler: Callable[[np.random.Generator, tuple[int, ...]], ArrayLike]
    seed: int

    def _unscaled(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        """For `shape` = (replicates, rows, targets), a training set at a time."""
        one_set = shape[1:] if shape[2] > 1 else shape[1:2]
        draws = [self.sampler(rng, one_set) for _ in range(shape[0])]
        if any(np.shape(draw) != one_set for draw in draws):
            raise TradeoffError(
                f"noise_sampler(rng, {one_set}) must return an array of that shape."
            )
        return finite_array("The noise from noise_sampler", draws).reshape(shape)

    @cached_property
    def _batch_variances(self) -> Floats:
        draws = self._unscaled(stream(self.seed, "noise"), _NOISE_BATCHES)[:, :, 0]
        means = draws.mean(axis=1)
        if abs(means.mean()) > _MOST_NOISE_MEAN * means.std() / np.sqrt(len(means)):
            raise TradeoffError(
                f"The noise from noise_sampler has mean {means.mean():.3g}. Noise must have mean "
                "0: subtract it, and add it to the truth."
            )
        return np.square(draws).mean(axis=1)

    def draw(self, rng: np.random.Generator, means: Floats, dispersion: Floats) -> Floats:
        return means + self._unscaled(rng, means.shape) * np.sqrt(dispersion)

    def noise(self, means: Floats, dispersion: Floats) -> Floats:
        return super().noise(means, dispersion) * self._batch_variances.mean()

    @property
    def noise_relative_error(self) -> float:
        variances = self._batch_variances
        error = variances.std() / np.sqrt(len(variances))
        return float(error / variances.mean()) if error else 0.0

    def described(self, noise_sd: object) -> dict[str, object]:
        return {"noise": f"{named(self.sampler)}, scaled by {noise_sd}"}


class Categorical(Distribution):
    """One class a row, as a 1 in its column."""

    name = "categorical"
    loss = LogLoss()

    def means(self, truth: Floats, X: Floats) -> Floats:
        """A column for each class. A truth of one column is the second of two classes."""
        rule = (
            "Under loss='log' it is a probability, from 0 to 1. For log odds f, give 1/(1+exp(-f))."
        )
        refuse_where((truth < -_ROUNDING) | (truth > 1 + _ROUNDING), "The truth is", truth, X, rule)
        truth = truth.clip(0, 1)
        if truth.shape[1] == 1:
            return np.hstack([1 - truth, truth])
        if truth.shape[1] > MOST_CLASSES:
            raise TradeoffError(
                f"The truth has {truth.shape[1]:,} classes, past the limit of {MOST_CLASSES}. "
                "Merge the rare ones."
            )
        totals = truth.sum(axis=1, keepdims=True)
        subject = "The truth's probabilities add up to"
        rule = "They must add up to 1: give a column for every class."
        refuse_where(abs(totals - 1) > _ROUNDING, subject, totals, X, rule)
        return truth / totals

    def target(self, outputs: int) -> Target:
        return Target(("y",), flat=True, loss=self.loss, classes=tuple(range(outputs)))

    def draw(self, rng: np.random.Generator, means: Floats, dispersion: Floats) -> Floats:
        passed = rng.random((*means.shape[:-1], 1)) >= means[..., :-1].cumsum(axis=-1)
        return (passed.sum(axis=-1, keepdims=True) == np.arange(means.shape[-1])).astype(float)

    def noise(self, means: Floats, dispersion: Floats) -> Floats:
        return special.entr(means).sum(axis=1)

    def dual(self, predictions: Floats) -> Floats:
        return self.loss.link(predictions)

    def from_dual(self, values: Floats) -> Floats:
        return self.loss.link.inverse(values)


class _PositiveMean(Distribution):
    """Counts and amounts."""

    takes_exposure = True

    def means(self, truth: Floats, X: Floats) -> Floats:
        rule = f"Under loss='{self.loss.name}' it is a mean, which is above 0: try its exp."
        refuse_where(truth <= 0, "The truth is", truth, X, rule)
        return truth


class PoissonCounts(_PositiveMean):
    name = "Poisson"
    loss = Poisson()
    whole = True
    exposure_power = 2 - Poisson.power

    def check(self, rates: Floats, exposures: Floats, sd: Floats, X: Floats) -> None:
        rule = f"The limit is {_MOST_COUNT:g}. For such counts use loss='tweedie' or 'gamma'."
        means = rates * exposures
        refuse_where(means > _MOST_COUNT, "The mean count is", means, X, rule)

    def draw(self, rng: np.random.Generator, means: Floats, dispersion: Floats) -> Floats:
        return rng.poisson(means).astype(float)

    def noise(self, means: Floats, dispersion: Floats) -> Floats:
        """There is no closed form, so it is summed over the counts."""
        small = np.minimum(means, _LARGE_COUNT)
        chance, summed = np.exp(-small), np.zeros_like(means)
        for count in range(_COUNTS_SUMMED):
            summed += 2 * chance * special.kl_div(count, small)
            chance *= small / (count + 1)
        series = np.polyval(_POISSON_SERIES[::-1], 1 / np.maximum(means, _LARGE_COUNT))
        return np.where(means < _LARGE_COUNT, summed, series).sum(axis=1)

    def dual(self, predictions: Floats) -> Floats:
        return self.loss.link(predictions)

    def from_dual(self, values: Floats) -> Floats:
        return np.exp(values)


class GammaAmounts(_PositiveMean):
    name = "gamma"
    loss = Gamma()
    exposure_power = 2 - Gamma.power
    dispersed = True

    def means(self, truth: Floats, X: Floats) -> Floats:
        means = super().means(truth, X)
        rule = f"The least mean is {_LEAST_AMOUNT:g}. Use smaller units."
        refuse_where(means < _LEAST_AMOUNT, "The truth is", means, X, rule)
        return means

    def check(self, rates: Floats, exposures: Floats, sd: Floats, X: Floats) -> None:
        rule = f"Under loss='gamma' it is a share of the mean, of at most {_MOST_GAMMA_SD}."
        refuse_where(sd > _MOST_GAMMA_SD, "noise_sd is", sd, X, rule)

    def draw(self, rng: np.random.Generator, means: Floats, dispersion: Floats) -> Floats:
        shape = 1 / np.maximum(dispersion, _LEAST_DISPERSION)
        return rng.gamma(shape, means / shape)

    def noise(self, means: Floats, dispersion: Floats) -> Floats:
        shape = 1 / np.maximum(dispersion[:, 0], _LEAST_DISPERSION)
        exact = 2 * (np.log(shape) - special.digamma(shape))
        return np.where(shape < _NEARLY_NORMAL, exact, dispersion[:, 0]) * means.shape[1]

    def dual(self, predictions: Floats) -> Floats:
        return np.exp(-self.loss.link(predictions))

    def from_dual(self, values: Floats) -> Floats:
        return 1 / values


class CompoundPoisson(_PositiveMean):
    """The sum of a Poisson number of gamma amounts. At the power 1.5 those are exponential."""

    name = "compound Poisson-gamma"
    loss = Tweedie()
    exposure_power = 2 - Tweedie.power
    dispersed = True

    def _events(self, means: Floats, dispersion: Floats) -> Floats:
        """How many amounts a total is expected to hold."""
        events = 2 * np.sqrt(means) / np.maximum(dispersion, _LEAST_DISPERSION)
        return np.minimum(events, _MOST_EVENTS)

    def draw(self, rng: np.random.Generator, means: Floats, dispersion: Floats) -> Floats:
        events = self._events(means, dispersion)
        return rng.gamma(rng.poisson(events), means / events)

    def noise(self, means: Floats, dispersion: Floats) -> Floats:
        """8(√mean − E √y), where E √y is a sum of two Bessel functions."""
        events = self._events(means, dispersion)
        bessels = special.i0e(events / 2) + special.i1e(events / 2)
        exact = 8 * np.sqrt(means) * (1 - np.sqrt(np.pi * events) / 2 * bessels)
        return np.where(events < _NEARLY_NORMAL, exact, dispersion).sum(axis=1)

    def dual(self, predictions: Floats) -> Floats:
        return np.exp(-self.loss.link(predictions) / 2)

    def from_dual(self, values: Floats) -> Floats:
        return 1 / np.square(values)


DISTRIBUTIONS = {
    each.loss.name: each
    for each in (Gaussian(), Categorical(), PoissonCounts(), GammaAmounts(), CompoundPoisson())
}
