"""A known truth, how its training sets are drawn, and where the errors are measured."""

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.base.errors import TradeoffError, one_of, real_number, whole_number
from tradeoff.base.inputs import Table
from tradeoff.data.columns.frames import default_names
from tradeoff.data.columns.schema import Schema
from tradeoff.data.dataset import Dataset
from tradeoff.data.outcomes import with_exposure
from tradeoff.losses.loss import Deviance, Loss
from tradeoff.present.summaries.simulation import Condition
from tradeoff.runtime.seeds import stream
from tradeoff.simulation.distributions import DISTRIBUTIONS, Distribution, Gaussian, SampledNoise
from tradeoff.simulation.expression import Expression
from tradeoff.simulation.truth import LinearTruth
from tradeoff.simulation.user_functions import (
    call_checked,
    finite_array,
    named,
    point_text,
    refuse_where,
)

MOST_ROWS = 1_000_000
MOST_SWEPT = 200  # values of n, or of noise_sd, in a sweep
# Errors are averaged over a random design at Gauss-Legendre nodes for one feature, and otherwise at
# Sobol or sampled points. Sobol points are balanced only in powers of two.
_NODES = 200
_POINTS = 4096

# The arguments of `simulate`. Their functions are given (rows,) for one feature, and otherwise
# (rows, features).
Truth = Callable[[Floats], ArrayLike]  # returns (rows,) or (rows, targets)
NoiseScale = float | Callable[[Floats], ArrayLike]  # one standard deviation, or one for each row
NoiseScales = NoiseScale | Sequence[float] | Floats  # a list is swept
Exposure = float | Callable[[Floats], ArrayLike]  # one for all rows, or one for each
NoiseSampler = Callable[[np.random.Generator, tuple[int, ...]], ArrayLike]  # (rng, shape)
Sampler = Callable[[np.random.Generator, int], ArrayLike]  # (rng, rows), returns inputs
Inputs = Literal["fixed", "random"] | Table | Sampler  # the design
Sizes = int | Sequence[int] | Ints | None  # n, the rows of a training set
Domain = Sequence[float] | Sequence[Sequence[float]] | Floats  # (low, high), or a pair a feature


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
        return np.array([_sampled(self.sampler, rng, self.rows) for _ in range(count)])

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


def _given_points_text(points: Floats) -> str:
    if len(points) == 1:
        return f"the one point x = {point_text(points[0])}"
    reach = f" from {points.min():g} to {points.max():g}" if points.shape[1] == 1 else ""
    return f"{len(points):,} given points{reach}"


def _as_points(what: str, value: object) -> Floats:
    points = finite_array(what, value)
    if points.ndim > 2:
        raise TradeoffError(f"{what} must be (rows,) or (rows, features), not {points.shape}.")
    return points.reshape(-1, 1) if points.ndim < 2 else points


def _sampled(sampler: Sampler, rng: np.random.Generator, rows: int) -> Floats:
    X = _as_points("What the design's sampler returns", sampler(rng, rows))
    if len(X) != rows:
        raise TradeoffError(f"design(rng, {rows}) returned {len(X)} rows. It must return {rows}.")
    return X


def _bounds(domain: Domain, truth: Truth) -> Floats:
    """(features, 2). One pair serves all the features of a LinearTruth."""
    bounds = np.atleast_2d(finite_array("domain", domain))
    if bounds.shape[1:] != (2,) or (bounds[:, 0] >= bounds[:, 1]).any():
        raise TradeoffError("domain is (low, high) with low < high, or a list of such pairs.")
    repeats = len(truth.theta) if isinstance(truth, LinearTruth) and len(bounds) == 1 else 1
    return np.repeat(bounds, repeats, axis=0)


def _even_grid(domain: Floats, rows: int) -> Floats:
    side = round(rows ** (1 / len(domain)))
    if side ** len(domain) != rows:
        raise TradeoffError(
            f"An evenly spaced design in {len(domain)} features needs n to be a power "
            f"{len(domain)} of a whole number, such as {max(side, 2) ** len(domain):,}. Or give "
            "the inputs themselves as design."
        )
    axes = np.meshgrid(*(np.linspace(low, high, side) for low, high in domain), indexing="ij")
    return np.column_stack([axis.ravel() for axis in axes])


@functools.cache
def _quadrature(features: int) -> tuple[Floats, Floats]:
    """Points and weights for the uniform distribution on the unit cube."""
    if features == 1:
        nodes, weights = np.polynomial.legendre.leggauss(_NODES)
        return (nodes[:, None] + 1) / 2, weights / 2
    from scipy.stats import qmc

    return qmc.Sobol(features, seed=0).random(_POINTS), np.full(_POINTS, 1 / _POINTS)


def uniform_points(domain: Floats) -> tuple[Floats, Floats]:
    """Points and weights that average over the whole domain."""
    unit, weights = _quadrature(len(domain))
    return unit * np.diff(domain).T + domain[:, 0], weights


def _training_rows(n: int | None, fixed: Floats | None) -> int:
    if fixed is not None and n not in (None, len(fixed)):
        raise TradeoffError(f"n is {n}, but design has {len(fixed):,} rows. Leave n out.")
    rows = whole_number("n, the rows of a training set,", n if fixed is None else len(fixed), 2)
    if rows > MOST_ROWS:
        raise TradeoffError(f"n is {rows:,}, past the limit of {MOST_ROWS:,}. Use fewer rows.")
    return rows


def _listed(name: str, value: object, example: str) -> list[Any] | None:
    """The values of an argument that may be swept. None if it is no list."""
    if isinstance(value, str) or not np.iterable(value):
        return None
    given = list(itertools.islice(value, MOST_SWEPT + 1))
    if not 0 < len(given) <= MOST_SWEPT:
        raise TradeoffError(
            f"A list of {name} takes from 1 to {MOST_SWEPT} values, such as {example}."
        )
    return given


def sizes_of(n: Sizes) -> list[int] | None:
    """The values of a sweep over n, from the smallest. None if n is no list."""
    given = _listed("n", n, "[10, 30]")
    return given and sorted({_training_rows(each, None) for each in given})


def noise_levels_of(noise_sd: NoiseScales) -> list[float] | None:
    """The values of a sweep over the noise, from the smallest. None if noise_sd is no list."""
    given = _listed("noise_sd", noise_sd, "[0.1, 0.5]")
    return given and sorted({real_number("Each noise_sd of a list", each, 0) for each in given})


def sharing_rows(experiments: Sequence[Experiment]) -> list[Experiment]:
    """Experiments of rising n, whose training sets each add rows to those of the one before.

    Their differences then have less sampling error. Only the library's own draws are known to be
    independent from row to row, so a caller's sampler draws every set whole.
    """
    first = experiments[0]
    if first.fixed is not None or first.sampler or first.distribution.user_defined:
        return list(experiments)
    sizes = tuple(each.rows for each in experiments)
    return [replace(each, smaller=sizes[:index]) for index, each in enumerate(experiments)]


def make_experiment(
    truth: Truth,
    n: int | None,
    noise_sd: NoiseScale,
    noise_sampler: NoiseSampler | None,
    design: Inputs,
    domain: Domain,
    at: Table | None,
    seed: int,
) -> Experiment:
    """Check `simulate`'s arguments. Without `at`, errors are averaged as the design is spread."""
    if not callable(truth):
        raise TradeoffError(f"truth must be a function of the inputs, not {truth!r}.")
    if not (noise_sampler is None or callable(noise_sampler)):
        raise TradeoffError("noise_sampler must be a function (rng, shape).")
    noise_sd = noise_sd if callable(noise_sd) else real_number("noise_sd", noise_sd, 0)
    sampler = design if callable(design) else None
    fixed = None if sampler or isinstance(design, str) else _as_points("design", design)
    rows = _training_rows(n, fixed)

    weights, over = None, "the training inputs" if sampler is None else "new inputs from the design"
    if isinstance(design, str):
        bounds = _bounds(domain, truth)
        if one_of("design", design, ("fixed", "random")) == "fixed":
            points = fixed = _even_grid(bounds, rows)
        elif at is None:
            points, weights = uniform_points(bounds)
            over = interval_text(*bounds[0]) if len(bounds) == 1 else "the whole domain"
    else:
        if callable(design):
            points = _sampled(design, stream(seed, "at"), _POINTS)
        else:
            assert fixed is not None
            points = fixed
        bounds = np.column_stack([points.min(axis=0), points.max(axis=0)])
    if at is not None:
        points = _as_points("at", at)
        if points.shape[1] != len(bounds):
            raise TradeoffError(
                f"at has {points.shape[1]} columns, but the design has {len(bounds)} features."
            )
        over = _given_points_text(points)
    weights = np.full(len(points), 1 / len(points)) if weights is None else weights
    return Experiment(
        truth=truth,
        distribution=Gaussian() if noise_sampler is None else SampledNoise(noise_sampler, seed),
        noise_sd=noise_sd,
        rows=rows,
        fixed=fixed,
        sampler=sampler,
        domain=bounds,
        at=points,
        at_weights=weights,
        at_sampled=sampler is not None and at is None,
        averaged_over=over,
        seed=seed,
    )


def under_loss(experiment: Experiment, loss: Loss, exposure: Exposure | None) -> Experiment:
    """The experiment with the targets that go with `loss`. Refuses what then has no meaning."""
    if loss.name not in DISTRIBUTIONS:
        raise TradeoffError(f"There is no distribution of targets for loss='{loss.name}'.")
    distribution = DISTRIBUTIONS[loss.name]
    if exposure is not None and not distribution.takes_exposure:
        raise TradeoffError(
            f"An exposure multiplies a count or an amount, and the loss is '{loss.name}'. Give "
            "loss='poisson', 'tweedie' or 'gamma' (--loss)."
        )
    if distribution.additive:
        return experiment
    reason = f"Under loss='{loss.name}' the targets come from the {distribution.name} distribution"
    if experiment.distribution.user_defined:
        raise TradeoffError(f"{reason}, and no noise is added to them. Leave noise_sampler out.")
    if not distribution.dispersed and experiment.noise_sd != 1:
        raise TradeoffError(
            f"{reason}, whose spread the truth fixes. Leave noise_sd (--noise-sd) out."
        )
    if not (exposure is None or callable(exposure)):
        exposure = real_number("exposure, if it is no function of the inputs,", exposure)
        if not exposure > 0:
            raise TradeoffError(f"exposure is {exposure:g}. It must be above 0.")
    return replace(experiment, distribution=distribution, exposure=exposure)
