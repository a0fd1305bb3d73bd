"""Least squares on many training sets at once, measured by the coefficients alone.

The coefficients are far fewer than the predictions, and the speed of a simulation rests on this.
"""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tradeoff.base.arrays import Floats, Ints, Params
from tradeoff.families.abilities import FitsMany, ManyFits
from tradeoff.families.family import Family
from tradeoff.families.path import FitOptions
from tradeoff.simulation.engines.replicates import Draw
from tradeoff.simulation.engines.tally import PredictionScatter
from tradeoff.simulation.experiment import Experiment

# A stack takes this many draws, or fewer if they hold this many sets. A larger one would no longer
# fit the processor's cache.
_DRAWS_A_STACK = 8
_FULL_STACK = 300
# A sum of squares read off a Gram matrix must keep this share of the terms that cancelled to make
# it. That leaves it about five digits, which is more than sampling gives it.
_LEAST_REMAINDER = 1e-11
_MOST_PRODUCTS = 2**18  # this many numbers stay in the processor's cache


class SharedBasis:
    """Measures fits that are all sums of the same few columns, by their coefficients alone.

    `columns` is (points, width), and `truth` is (points, targets).
    """

    def __init__(self, columns: Floats, truth: Floats, weights: Floats) -> None:
        self.width = columns.shape[1]
        self._columns, self._truth, self._weights = np.ascontiguousarray(columns), truth, weights
        self._across = np.ascontiguousarray(columns.T)
        # A weighted sum of squares over the points is a plain one over the rows of this factor.
        factor = np.linalg.qr(np.hstack([columns, truth]) * np.sqrt(weights)[:, None], mode="r")
        self._root, self._truth_root = np.split(np.transpose(factor).copy(), [self.width])

    @cached_property
    def _products(self) -> tuple[Ints, Floats] | None:
        """Each pair of columns' place in a Gram matrix, and what that entry multiplies.

        None if they are too many to keep.
        """
        if self.width * self._across.size > _MOST_PRODUCTS:
            return None
        first, second = np.triu_indices(self.width)
        entries = np.where(first == second, 1, 2)[:, None]
        pairs = first * self.width + second
        return pairs, entries * self._across[first] * self._across[second]

    def excess(self, coefficients: Floats) -> Floats:
        """The mean squared error, (sets, candidates), of (sets, candidates, targets, width)."""
        errors = _times(coefficients, self._root)
        errors -= self._truth_root
        return np.einsum("sctk,sctk->sc", errors, errors)

    def added_by_noise(self, coefficients: Floats, noise: Floats) -> Floats:
        """What `noise` in the targets, (sets, points, targets), adds to the `excess`."""
        weighted = noise.swapaxes(1, 2) * self._weights
        by_column = _times(weighted, self._columns)
        own = np.einsum("stp,spt->s", weighted, noise + 2 * self._truth)
        return own[:, None] - 2 * np.einsum("sctk,stk->sc", coefficients, by_column)

    def mean_squares(self, coefficients: Floats) -> Floats:
        """The mean over the points of the squared fit. It takes the last axis away."""
        values = _times(coefficients, self._root)
        return np.einsum("...k,...k->...", values, values)

    def squares(self, coefficients: Floats) -> Floats:
        """The sum of the squared fits, (candidates, points), of (candidates, fits, width)."""
        gram = coefficients.swapaxes(1, 2) @ coefficients
        if self._products is None:
            squares = np.einsum("ckp,kp->cp", _times(gram, self._across), self._across)
        else:
            pairs, products = self._products
            squares = gram.reshape(len(gram), -1)[:, pairs] @ products
        cancelled = np.square(np.sqrt(np.einsum("ckk->ck", gram)) @ abs(self._across))
        lost = squares < _LEAST_REMAINDER * cancelled
        for candidate in np.flatnonzero(lost.any(axis=1)):
            fits = self._columns[lost[candidate]] @ coefficients[candidate].T
            squares[candidate, lost[candidate]] = np.einsum("pf,pf->p", fits, fits)
        return squares

    def scatter(self, coefficients: Floats) -> PredictionScatter:
        """The scatter of the fits with these coefficients, (sets, candidates, targets, width)."""
        sets, candidates = coefficients.shape[:2]
        centre = coefficients.mean(axis=0)
        offsets = (coefficients - centre).swapaxes(0, 1).reshape(candidates, -1, self.width)
        mean, divergence = _times(centre, self._across).swapaxes(1, 2), self.squares(offsets)
        return PredictionScatter(sets, mean, divergence, np.zeros_like(divergence))


def _times(stack: Floats, matrix: Floats) -> Floats:
    """`stack @ matrix` as one large product, which is quicker than many small ones."""
    return (stack.reshape(-1, len(matrix)) @ matrix).reshape(*stack.shape[:-1], -1)


@dataclass(frozen=True, eq=False)
class Stack:
    """A path whose columns suit any of the experiment's training sets."""

    experiment: Experiment
    path: FitsMany

    @classmethod
    def of(cls, experiment: Experiment, family: Family, candidates: list[Params]) -> "Stack | None":
        """None if the family cannot fit many training sets at once."""
        if not family.offers(FitsMany, experiment.pilot):
            return None
        typical_inputs = experiment.dataset(np.vstack([experiment.pilot.values, experiment.at]))
        path = family.path(typical_inputs, candidates, FitOptions())
        assert isinstance(path, FitsMany)
        return cls(experiment, path)

    def columns(self, X: Floats) -> Floats:
        return self.path.columns(self.experiment.dataset(X))

    @cached_property
    def basis(self) -> SharedBasis:
        experiment = self.experiment
        return SharedBasis(self.columns(experiment.at), experiment.truth_at, experiment.at_weights)

    def fit(
        self, sets: Iterator[Draw], targets: Callable[[Draw], Floats] = lambda draw: draw.y
    ) -> Iterator[tuple[Draw, ManyFits]]:
        """Each draw with its fits, which are made for several draws at once."""
        for some in batches(sets):
            X = np.concatenate([draw.X for draw in some])
            y = np.concatenate([targets(draw) for draw in some])
            fits, start = self.path.fit_many(X, y), 0
            for draw in some:
                yield draw, fits.take(slice(start, start + len(draw.X)))
                start += len(draw.X)


def batches(sets: Iterator[Draw]) -> Iterator[list[Draw]]:
    """Successive draws, a stack's worth at a time."""
    together: list[Draw] = []
    for draw in sets:
        together.append(draw)
        if len(together) == _DRAWS_A_STACK or sum(len(each.X) for each in together) >= _FULL_STACK:
            yield together
            together = []
    if together:
        yield together


def by_trust(draw: Draw, fits: ManyFits) -> list[tuple[Draw, ManyFits | None]]:
    """The draw in runs of successive sets. Those that must be fitted again alone have None."""
    if fits.trusted.all():
        return [(draw, fits)]
    edges = [0, *np.flatnonzero(np.diff(fits.trusted)) + 1, len(fits.trusted)]
    runs = itertools.starmap(slice, itertools.pairwise(edges))
    return [(draw.take(run), fits.take(run) if fits.trusted[run.start] else None) for run in runs]
