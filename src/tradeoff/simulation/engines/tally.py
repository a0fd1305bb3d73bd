"""What is kept of many fits, and the split of their loss into bias and variance.

Every loss D here is a Bregman divergence, as squared error is. The central prediction h° of fits h
is their mean on the loss's dual scale, and for any m

    mean D(m, h) = D(m, h°) + mean D(h°, h).

With the truth as m, the first term is the bias and the second the variance. With the central
prediction of a larger set of fits as m, the same identity pools two sets. So no fit is kept.
"""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.simulation.distributions import Distribution


class PredictionScatter(NamedTuple):
    """The mean and scatter of some replicates' predictions, at every point."""

    replicates: int
    dual_mean: Floats  # (candidates, points, dual values)
    divergence: Floats  # the sum of D(h°, h), (candidates, points)
    # Where the fits are averaged over the noise, the sum of the variances that it adds to them
    from_noise: Floats

    @classmethod
    def of(cls, distribution: Distribution, predictions: Floats) -> "PredictionScatter":
        """`predictions` is (replicates, candidates, points, targets)."""
        mean = distribution.dual(predictions).mean(axis=0)
        divergence = distribution.loss.of(distribution.from_dual(mean), predictions).sum(axis=0)
        return cls(len(predictions), mean, divergence, np.zeros_like(divergence))

    def take(self, candidates: slice) -> "PredictionScatter":
        count, *arrays = self
        return PredictionScatter(count, *(each[candidates] for each in arrays))

    def pooled(self, other: "PredictionScatter", distribution: Distribution) -> "PredictionScatter":
        count = self.replicates + other.replicates
        mean = self.dual_mean + (other.dual_mean - self.dual_mean) * (other.replicates / count)
        central, divergence = distribution.from_dual(mean), self.divergence + other.divergence
        for part in (self, other):
            own = distribution.from_dual(part.dual_mean)
            divergence += part.replicates * distribution.loss.of(central, own)
        return PredictionScatter(count, mean, divergence, self.from_noise + other.from_noise)


class CoefficientScatter(NamedTuple):
    """The mean and scatter of some replicates' coefficients, target by target."""

    replicates: int
    mean: Floats  # (candidates, terms, targets)
    products: Floats  # summed about the mean, (candidates, terms, terms, targets)
    from_noise: Floats | float = 0.0  # as in `PredictionScatter`, the sum of the covariances

    @classmethod
    def of(cls, coefficients: Floats) -> "CoefficientScatter":
        """`coefficients` is (replicates, candidates, terms, targets)."""
        mean = coefficients.mean(axis=0)
        offsets = coefficients - mean
        return cls(len(offsets), mean, np.einsum("rcit,rcjt->cijt", offsets, offsets))

    def pooled(self, other: "CoefficientScatter") -> "CoefficientScatter":
        count, step = self.replicates + other.replicates, other.mean - self.mean
        share = other.replicates / count
        between = self.replicates * share * step[:, :, None] * step[:, None]
        products, noise = self.products + other.products, self.from_noise + other.from_noise
        return CoefficientScatter(count, self.mean + share * step, products + between, noise)

    @property
    def covariance(self) -> Floats:
        return self.products / (self.replicates - 1) + self.from_noise / self.replicates


def pooled_coefficients(parts: Iterable[CoefficientScatter | None]) -> CoefficientScatter | None:
    """None if the coefficients are not tallied."""
    tallied = [part for part in parts if part]
    return functools.reduce(CoefficientScatter.pooled, tallied) if tallied else None


class MeanLosses(NamedTuple):
    """Each fit's mean losses, (replicates, candidates). An engine gives one of the last two."""

    excess: Floats  # from the truth, averaged over the points
    train: Floats
    test: Floats | None = None  # from fresh targets at the points
    # Where the first two are averaged over the noise, `excess` under one draw of it
    noisy_excess: Floats | None = None

    @classmethod
    def joined(cls, parts: Sequence["MeanLosses"]) -> "MeanLosses":
        fields = zip(*parts, strict=True)
        return cls._make(None if each[0] is None else np.concatenate(each) for each in fields)


class GroupTally(NamedTuple):
    """All that is kept of some or all of one group's replicates."""

    group: int
    scatter: PredictionScatter
    losses: MeanLosses
    coefficients: CoefficientScatter | None = None


def by_group(tallies: Iterable[GroupTally], distribution: Distribution) -> Iterator[GroupTally]:
    """Successive tallies of one group, pooled."""
    for group, parts in itertools.groupby(tallies, lambda tally: tally.group):
        _, scatter, first_losses, coefficients = next(parts)
        losses = [first_losses]
        for part in parts:  # noqa: B031
            scatter = scatter.pooled(part.scatter, distribution)
            losses.append(part.losses)
            coefficients = pooled_coefficients([coefficients, part.coefficients])
        yield GroupTally(group, scatter, MeanLosses.joined(losses), coefficients)


class Jackknifed(NamedTuple):
    """Along the first axis: an estimate from all groups, and then from all but each in turn."""

    central: Floats  # (1 + groups, candidates, points, targets)
    bias: Floats  # (1 + groups, candidates, points)
    variance: Floats  # likewise


def jackknife(
    groups: Sequence[PredictionScatter], truth: Floats, distribution: Distribution
) -> Jackknifed:
    counts, dual_means, divergences, from_noise = map(np.array, zip(*groups, strict=True))
    kept = 1 - np.eye(len(groups) + 1, len(groups), -1)
    sizes = (kept @ counts)[:, None, None]

    def means(sums: Floats) -> Floats:
        """Each is added up afresh: taking a wild group off the total would leave no digits."""
        return np.tensordot(kept / sizes[:, 0], sums, 1)

    divergence = distribution.loss.of
    central = distribution.from_dual(means(counts[:, None, None, None] * dual_means))
    between = counts[:, None, None] * divergence(central[0], distribution.from_dual(dual_means))
    shifts = divergence(central[0], central)  # how far leaving out a group moves it
    variance = means(divergences + between) - shifts
    bias = divergence(truth, central)

    # The central prediction of finitely many replicates has a variance of its own, which `bias`
    # holds and `variance` lacks. Squared error has a formula for it, and the jackknife finds it
    # for any loss.
    if distribution.additive:
        own_variance = variance / (sizes - 1)
    else:
        own_variance = np.tensordot(1 - counts / counts.sum(), shifts[1:], 1)
    variance = np.maximum(variance + own_variance, 0)  # only rounding can make it negative
    return Jackknifed(central, bias - own_variance, variance + means(from_noise))


def standard_error(estimates: Floats) -> Floats:
    """The jackknife standard error of the first of some `Jackknifed` estimates."""
    left_out = estimates[1:]
    return left_out.std(axis=0) * np.sqrt(len(left_out) - 1)
