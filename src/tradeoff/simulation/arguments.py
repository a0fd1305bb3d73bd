"""From the arguments of `simulate` to checked experiments."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.errors import TradeoffError, one_of, real_number, whole_number
from tradeoff.base.inputs import Table
from tradeoff.losses.loss import Loss
from tradeoff.runtime.seeds import stream
from tradeoff.simulation.distributions import DISTRIBUTIONS, Gaussian, SampledNoise
from tradeoff.simulation.experiment import (
    POINTS,
    Experiment,
    Exposure,
    NoiseSampler,
    NoiseScale,
    Sampler,
    Truth,
    as_points,
    interval_text,
    sampled_inputs,
    uniform_points,
)
from tradeoff.simulation.truth import LinearTruth
from tradeoff.simulation.user_functions import (
    finite_array,
    point_text,
)

MOST_ROWS = 1_000_000
MOST_SWEPT = 200  # values of n, or of noise_sd, in a sweep

NoiseScales = NoiseScale | Sequence[float] | Floats  # a list is swept
Inputs = Literal["fixed", "random"] | Table | Sampler  # the design
Sizes = int | Sequence[int] | Ints | None  # n, the rows of a training set
Domain = Sequence[float] | Sequence[Sequence[float]] | Floats  # (low, high), or a pair a feature


def _given_points_text(points: Floats) -> str:
    if len(points) == 1:
        return f"the one point x = {point_text(points[0])}"
    reach = f" from {points.min():g} to {points.max():g}" if points.shape[1] == 1 else ""
    return f"{len(points):,} given points{reach}"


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
    fixed = None if sampler or isinstance(design, str) else as_points("design", design)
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
            points = sampled_inputs(design, stream(seed, "at"), POINTS)
        else:
            assert fixed is not None
            points = fixed
        bounds = np.column_stack([points.min(axis=0), points.max(axis=0)])
    if at is not None:
        points = as_points("at", at)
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
