"""A known truth, how its training sets are drawn, and where the errors are measured."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tradeoff.base.arrays import Bools, Floats
from tradeoff.base.errors import TradeoffError
from tradeoff.data.columns.frames import default_names
from tradeoff.data.columns.schema import Schema
from tradeoff.data.dataset import Dataset
from tradeoff.data.outcomes import with_exposure
from tradeoff.losses.loss import Deviance
from tradeoff.present.summaries.simulation import Condition
from tradeoff.runtime.seeds import stream
from tradeoff.simulation.distributions import Distribution
from tradeoff.simulation.expression import Expression
from tradeoff.simulation.user_functions import (
    call_checked,
    finite_array,
    named,
    refuse_where,
)

# Errors are averaged over a random design at Gauss-Legendre nodes for one feature, and otherwise at
# Sobol or sampled points. Sobol points are balanced only in powers of two.
_NODES = 200
POINTS = 4096

# The arguments of `simulate`. Their functions are given (rows,) for one feature, and otherwise
# (rows, features).
Truth = Callable[[Floats], ArrayLike]  # returns (rows,) or (rows, targets)
NoiseScale = float | Callable[[Floats], ArrayLike]  # one standard deviation, or one for each row
Exposure = float | Callable[[Floats], ArrayLike]  # one for all rows, or one for each
NoiseSampler = Callable[[np.random.Generator, tuple[int, ...]], ArrayLike]  # (rng, shape)
Sampler = Callable[[np.random.Generator, int], ArrayLike]  # (rng, rows), returns inputs


@dataclass(frozen=True, eq=False)
class Experiment:
    """The checked arguments of a simulation. Inputs are always (rows, features) here.

    As in a dataset, the truth and the targets are rates wherever there is an exposure.
    """

    truth: Truth
    distribution: Distribution
    noise_sd: NoiseScale
    rows: int  # of a training set
    fixed: Floats | None  # the inputs of every training set, or None if each draws its own
    sampler: Sampler | None  # draws them; None for uniform on the domain
    domain: Floats  # (features, 2)
    at: Floats  # where errors are measured, (points, features)
    at_weights: Floats  # they add up to 1
    at_sampled: bool  # whether `at` is itself a random sample, whose error counts
    averaged_over: str  # what `at` stands for, in words for a heading
    seed: int
    exposure: Exposure | None = None
    # In a sweep over n, the smaller n. A training set then starts with the rows of those.
    smaller: tuple[int, ...] = ()

    @property
    def names(self) -> list[str]:
        """The names of the features."""
        if isinstance(self.truth, Expression):
            return list(self.truth.names)
        return list(default_names(len(self.domain), "X"))

    @property
    def formula(self) -> str:
        """The truth as it was typed, if it was."""
        return self.truth.text if isinstance(self.truth, Expression) else ""

    @property
    def loss(self) -> Deviance:
        return self.distribution.loss

    def mean(self, X: Floats) -> Floats:
        """The truth, as means (rows, targets) or probabilities (rows, classes)."""
        return self.distribution.means(call_checked("The truth", self.truth, X), X)

    def sd(self, X: Floats) -> Floats:
        """The noise's scale, (rows,)."""
        if not callable(self.noise_sd):
            return np.full(len(X), self.noise_sd)
        values = call_checked("noise_sd", self.noise_sd, X)
        if values.shape[1] > 1 or (values < 0).any():
            raise TradeoffError("noise_sd must give one number, zero or more, for each input.")
        return values[:, 0]

    def defined(self, X: Floats) -> Bools:
        """Where the truth and the noise have a value. A run never meets the 0 of log(x)."""
        try:
            call_checked("The truth", self.truth, X)
            self.sd(X)
        except TradeoffError:
            if len(X) == 1:
                return np.zeros(1, dtype=bool)
            return np.concatenate([self.defined(half) for half in np.array_split(X, 2)])
        return np.ones(len(X), dtype=bool)

    def _exposures(self, X: Floats) -> Floats:
        """(rows, 1), all 1 if there is no exposure."""
        if not callable(self.exposure):
            return np.full((len(X), 1), self.exposure or 1.0)
        values = call_checked("exposure", self.exposure, X)
        if values.shape[1] > 1:
            raise TradeoffError("exposure must give one number for each input.")
        refuse_where(values <= 0, "The exposure is", values, X, "It must be above 0.")
        return values

    def _parameters(self, X: Floats) -> tuple[Floats, Floats, Floats]:
        """The truth, the dispersions and the exposures. Each is (rows, columns)."""
        truth, exposures, sd = self.mean(X), self._exposures(X), self.sd(X)[:, None]
        self.distribution.check(truth, exposures, sd, X)
        return truth, np.square(sd), exposures

    def inputs(self, rng: np.random.Generator, count: int, rows: int | None = None) -> Floats:
        """`count` sets of inputs, (count, rows, features). Only uniform inputs take `rows`."""
        shape = count, rows or self.rows, len(self.domain)
        if self.fixed is not None:
            return np.broadcast_to(self.fixed, shape)
        if self.sampler is None:
            low, high = self.domain.T
            return rng.random(shape) * (high - low) + low
        return np.array([sampled_inputs(self.sampler, rng, self.rows) for _ in range(count)])

    def truth_and_targets(self, rng: np.random.Generator, X: Floats) -> tuple[Floats, Floats]:
        """Each (replicates, rows, targets), for inputs of shape (replicates, rows, features)."""
        by_row = self._parameters(X.reshape(-1, X.shape[2]))
        truth, dispersion, exposures = (each.reshape(*X.shape[:2], -1) for each in by_row)
        return truth, self._draw(rng, truth, dispersion, exposures)

    def fresh_targets(self, rng: np.random.Generator, count: int) -> Floats:
        """At the points where errors are measured, (count, points, targets)."""
        truth, dispersion, exposures = self._parameters_at
        return self._draw(rng, np.broadcast_to(truth, (count, *truth.shape)), dispersion, exposures)

    def _draw(
        self, rng: np.random.Generator, truth: Floats, dispersion: Floats, exposures: Floats
    ) -> Floats:
        if self.exposure is None:
            return self.distribution.draw(rng, truth, dispersion)
        return self.distribution.draw(rng, truth * exposures, dispersion) / exposures

    @functools.cached_property
    def _parameters_at(self) -> tuple[Floats, Floats, Floats]:
        return self._parameters(self.at)

    @functools.cached_property
    def truth_at(self) -> Floats:
        return self.mean(self.at)

    @functools.cached_property
    def noise_at(self) -> Floats:
        """The risk of the truth itself at each point, summed over the targets."""
        truth, dispersion, exposures = self._parameters_at
        return self.distribution.noise(truth * exposures, dispersion)

    @functools.cached_property
    def loss_scale_at(self) -> Floats:
        """At each point, the factor from the loss of a rate to that of the count or amount."""
        return self._exposures(self.at)[:, 0] ** self.distribution.exposure_power

    def mean_loss(self, y: Floats, predictions: Floats) -> Floats:
        """Averaged over the points, from two arrays that broadcast to (..., points, targets)."""
        return self.loss.of(y, predictions) @ (self.at_weights * self.loss_scale_at)

    @functools.cached_property
    def _noiseless_set(self) -> Dataset:
        """One training set with the truth as its target, and without its exposure."""
        X = self.inputs(stream(self.seed, "pilot"), 1)[0]
        y = self.mean(X)
        return Dataset(
            schema=Schema.of_numbers(default_names(X.shape[1], "X"), named=False),
            values=X,
            y=y,
            weights=np.ones(len(X)),
            groups=None,
            time=None,
            source=X,
            positions=np.arange(len(X)),
            given_rows=len(X),
            target=self.distribution.target(y.shape[1]),
            weighted=False,
            complete=True,
        )

    @functools.cached_property
    def pilot(self) -> Dataset:
        """One noiseless training set, from which default ranges are set."""
        return self.dataset(self._noiseless_set.values, self._noiseless_set.y)

    def dataset(self, X: Floats, y: Floats | None = None) -> Dataset:
        """Any inputs as a dataset, without the checks that a user's table needs.

        Inputs without targets are only predicted at, and need no exposure.
        """
        data = replace(
            self._noiseless_set,
            values=X,
            source=X,
            y=np.zeros((len(X), 1)) if y is None else y,
            weights=np.ones(len(X)),
            positions=np.arange(len(X)),
        )
        if y is None or self.exposure is None:
            return data
        exposures = self._exposures(X)
        totals = replace(data, y=y * exposures)
        return with_exposure(totals, pd.Series(exposures[:, 0], name="exposure"))

    def described(self, noise_sd: str = "") -> dict[str, object]:
        """How the targets come about, for a reader who would repeat the run.

        A sweep gives all its values as `noise_sd`.
        """
        spread = self.distribution.described(noise_sd or named(self.noise_sd))
        settings = {"truth": named(self.truth)} | spread
        return settings if self.exposure is None else settings | {"exposure": named(self.exposure)}

    @property
    def condition(self) -> Condition:
        return Condition(self.rows, None if callable(self.noise_sd) else self.noise_sd)

    def frame(self, X: Floats, y: Floats) -> pd.DataFrame:
        """A drawn training set as a user's table: classes by number, and totals for rates."""
        columns: dict[str, ArrayLike] = dict(zip(self.names, X.T, strict=True))
        target, exposures = self.pilot.target, self._exposures(X)
        if self.exposure is not None:
            columns["exposure"] = exposures[:, 0]
        totals = y.argmax(axis=1)[:, None] if target.classes else y * exposures
        if self.distribution.whole:
            totals = totals.round().astype(int)
        return pd.DataFrame(columns | dict(zip(target.names, totals.T, strict=True)))

    def measured_at(self, at: Floats) -> "Experiment":
        return replace(self, at=at, at_weights=np.full(len(at), 1 / len(at)), at_sampled=False)


def interval_text(low: float, high: float) -> str:
    return f"the interval from {low:g} to {high:g}"


def as_points(what: str, value: object) -> Floats:
    points = finite_array(what, value)
    if points.ndim > 2:
        raise TradeoffError(f"{what} must be (rows,) or (rows, features), not {points.shape}.")
    return points.reshape(-1, 1) if points.ndim < 2 else points


def sampled_inputs(sampler: Sampler, rng: np.random.Generator, rows: int) -> Floats:
    X = as_points("What the design's sampler returns", sampler(rng, rows))
    if len(X) != rows:
        raise TradeoffError(f"design(rng, {rows}) returned {len(X)} rows. It must return {rows}.")
    return X


@functools.cache
def _quadrature(features: int) -> tuple[Floats, Floats]:
    """Points and weights for the uniform distribution on the unit cube."""
    if features == 1:
        nodes, weights = np.polynomial.legendre.leggauss(_NODES)
        return (nodes[:, None] + 1) / 2, weights / 2
    from scipy.stats import qmc

    return qmc.Sobol(features, seed=0).random(POINTS), np.full(POINTS, 1 / POINTS)


def uniform_points(domain: Floats) -> tuple[Floats, Floats]:
    """Points and weights that average over the whole domain."""
    unit, weights = _quadrature(len(domain))
    return unit * np.diff(domain).T + domain[:, 0], weights
