"""A known truth, how its training sets are drawn, and where the errors are measured."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tradeoff.base.errors import TradeoffError, one_of, real_number, whole_number
from tradeoff.base.types import Floats
from tradeoff.data.dataset import Dataset
from tradeoff.data.frames import default_names
from tradeoff.data.schema import Schema
from tradeoff.risk.truth import LinearTruth, finite_array
from tradeoff.runtime.seeds import stream

MOST_ROWS = 1_000_000
_NODES, _POINTS, _NOISE_DRAWS = 200, 4096, 2**21

Sampler = Callable[[np.random.Generator, int], Any]


@dataclass(frozen=True, eq=False)
class Experiment:
    """Inputs are always (rows, features) here. `fixed` is the design, unless `sampler` draws it."""

    truth: Callable[[Floats], Any]
    noise_sd: float | Callable[[Floats], Any]
    noise_sampler: Callable[[np.random.Generator, tuple[int, ...]], Any] | None
    rows: int
    fixed: Floats | None
    sampler: Sampler | None  # None for uniform on the domain
    domain: Floats  # (features, 2)
    at: Floats
    at_weights: Floats  # they add up to 1
    at_sampled: bool  # whether `at` is itself a random sample, whose error counts
    seed: int

    @property
    def names(self) -> list[str]:
        return list(getattr(self.truth, "names", default_names(len(self.domain), "X")))

    def mean(self, X: Floats) -> Floats:
        """The truth, (rows, targets)."""
        values = _applied("The truth", self.truth, X)
        return values.reshape(len(X), -1)

    def sd(self, X: Floats) -> Floats:
        """The noise's scale, (rows,)."""
        if not callable(self.noise_sd):
            return np.full(len(X), self.noise_sd)
        values = _applied("noise_sd", self.noise_sd, X)
        if values.size != len(X) or (values < 0).any():
            raise TradeoffError("noise_sd must give one number, zero or more, for each input.")
        return values.ravel()

    def noise(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        """Unscaled noise for `shape` = (replicates, rows, targets), a training set at a time."""
        if self.noise_sampler is None:
            return rng.standard_normal(shape)
        one = shape[1:] if shape[2] > 1 else shape[1:2]
        draws = [self.noise_sampler(rng, one) for _ in range(shape[0])]
        if any(np.shape(draw) != one for draw in draws):
            raise TradeoffError(f"noise_sampler(rng, {one}) must return an array of that shape.")
        return finite_array("The noise from noise_sampler", draws).reshape(shape)

    def inputs(self, rng: np.random.Generator, count: int) -> Floats:
        """The inputs of `count` training sets, (count, rows, features)."""
        shape = count, self.rows, len(self.domain)
        if self.fixed is not None:
            return np.broadcast_to(self.fixed, shape)
        if self.sampler is None:
            return rng.random(shape) * np.diff(self.domain).T + self.domain[:, 0]
        return np.array([_sampled(self.sampler, rng, self.rows) for _ in range(count)])

    @functools.cached_property
    def noise_variance(self) -> tuple[float, float]:
        """The variance of the unscaled noise and its standard error. A sampler's is measured."""
        if self.noise_sampler is None:
            return 1.0, 0.0
        draws = self.noise(stream(self.seed, "noise"), (512, _NOISE_DRAWS // 512, 1))[:, :, 0]
        means, squares = draws.mean(axis=1), np.square(draws).mean(axis=1)
        if abs(means.mean()) > 6 * means.std() / np.sqrt(len(means)):
            raise TradeoffError(
                f"The noise from noise_sampler has mean {means.mean():.3g}. Noise must have mean "
                "0: subtract it, and add it to the truth."
            )
        return float(squares.mean()), float(squares.std() / np.sqrt(len(squares)))

    @functools.cached_property
    def pilot(self) -> Dataset:
        """One noiseless training set, from which default ranges are set."""
        X = self.inputs(stream(self.seed, "pilot"), 1)[0]
        y, names = self.mean(X), default_names(X.shape[1], "X")
        schema, targets = Schema.of_numbers(names, False), tuple(default_names(y.shape[1], "y"))
        rows = np.ones(len(X)), None, None, X, np.arange(len(X)), len(X)
        return Dataset(
            schema, X, y, *rows, targets, flat_target=False, weighted=False, complete=True
        )

    def dataset(self, X: Floats, y: Floats | None = None) -> Dataset:
        """Any inputs as a dataset, without the checks that a user's table needs."""
        return replace(
            self.pilot,
            values=X,
            source=X,
            y=np.zeros((len(X), 1)) if y is None else y,
            weights=np.ones(len(X)),
            positions=np.arange(len(X)),
        )

    def measured_at(self, at: Floats) -> "Experiment":
        return replace(self, at=at, at_weights=np.full(len(at), 1 / len(at)), at_sampled=False)


def _applied(what: str, function: Callable[[Floats], Any], X: Floats) -> Floats:
    inputs = np.array(X[:, 0] if X.shape[1] == 1 else X)
    try:
        with np.errstate(all="ignore"):
            values = np.asarray(function(inputs))
    except TradeoffError:
        raise
    except (TypeError, ValueError, IndexError) as error:
        raise TradeoffError(
            f"{what} failed on an array of shape {inputs.shape}: {error}. It must take all inputs "
            "at once (numpy.sin, not math.sin); for several features, give a domain for each."
        ) from error
    values = np.full(len(X), values) if values.ndim == 0 else values
    if values.ndim > 2 or len(values) != len(X):
        raise TradeoffError(
            f"{what} gave shape {values.shape} for {len(X):,} inputs. It must give one row for "
            "each."
        )
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        where = ", ".join(f"{value:g}" for value in X[np.argwhere(~np.isfinite(values))[0, 0]])
        raise TradeoffError(f"{what} is not a finite number at x = {where}. Change the domain.")
    return finite_array(what, values)


def _points(what: str, value: Any) -> Floats:
    points = finite_array(what, value)
    if points.ndim > 2:
        raise TradeoffError(f"{what} must be (rows,) or (rows, features), not {points.shape}.")
    return points.reshape(-1, 1) if points.ndim < 2 else points


def _sampled(sampler: Sampler, rng: np.random.Generator, rows: int) -> Floats:
    X = _points("What the design's sampler returns", sampler(rng, rows))
    if len(X) != rows:
        raise TradeoffError(f"design(rng, {rows}) returned {len(X)} rows. It must return {rows}.")
    return X


def _domain(domain: Any, truth: Any) -> Floats:
    bounds = np.atleast_2d(finite_array("domain", domain))
    if bounds.shape[1:] != (2,) or (bounds[:, 0] >= bounds[:, 1]).any():
        raise TradeoffError("domain is (low, high) with low < high, or a list of such pairs.")
    repeats = len(truth.theta) if isinstance(truth, LinearTruth) and len(bounds) == 1 else 1
    return np.repeat(bounds, repeats, axis=0)


def _even(domain: Floats, rows: int) -> Floats:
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


def make_experiment(
    truth: Any,
    n: Any,
    noise_sd: Any,
    noise_sampler: Any,
    design: Any,
    domain: Any,
    at: Any,
    seed: int,
) -> Experiment:
    if not callable(truth):
        raise TradeoffError(f"truth must be a function of the inputs, not {truth!r}.")
    if not (noise_sampler is None or callable(noise_sampler)):
        raise TradeoffError("noise_sampler must be a function (rng, shape).")
    noise_sd = noise_sd if callable(noise_sd) else real_number("noise_sd", noise_sd, 0)
    sampler = design if callable(design) else None
    fixed = None if sampler or isinstance(design, str) else _points("design", design)
    if fixed is not None and n not in (None, len(fixed)):
        raise TradeoffError(f"n is {n}, but design has {len(fixed):,} rows. Leave n out.")
    rows = whole_number("n, the rows of a training set,", n if fixed is None else len(fixed), 2)
    if rows > MOST_ROWS:
        raise TradeoffError(f"n is {rows:,}, past the limit of {MOST_ROWS:,}. Use fewer rows.")

    weights = None
    if isinstance(design, str):
        bounds = _domain(domain, truth)
        if one_of("design", design, ("fixed", "random")) == "fixed":
            points = fixed = _even(bounds, rows)
        elif at is None:
            unit, weights = _quadrature(len(bounds))
            points = unit * np.diff(bounds).T + bounds[:, 0]
    else:
        points = _sampled(design, stream(seed, "at"), _POINTS) if fixed is None else fixed
        bounds = np.column_stack([points.min(axis=0), points.max(axis=0)])
    if at is not None:
        points = _points("at", at)
        if points.shape[1] != len(bounds):
            raise TradeoffError(
                f"at has {points.shape[1]} columns, but the design has {len(bounds)} features."
            )
    weights = np.full(len(points), 1 / len(points)) if weights is None else weights
    sampled = sampler is not None and at is None
    return Experiment(
        truth, noise_sd, noise_sampler, rows, fixed, sampler, bounds, points, weights, sampled, seed
    )
