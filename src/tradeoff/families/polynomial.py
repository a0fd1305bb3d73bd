"""Polynomials in one or several features."""

import itertools
import math
from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.polynomial.legendre import legvander

from tradeoff.base.errors import TradeoffError
from tradeoff.base.types import Floats, Params
from tradeoff.data.dataset import Dataset
from tradeoff.families.hyper import Hyper, Values
from tradeoff.families.linear import LinearPath, Run, Summary
from tradeoff.families.monomials import NewtonBasis
from tradeoff.families.path import Setting, Stack
from tradeoff.families.penalty import ALPHA, ALPHA_PER_ROW, Penalised
from tradeoff.families.scaling import count_distinct, middle
from tradeoff.linalg.newton import Term, as_matrix, leja, powers_in_newton
from tradeoff.linalg.stacked import nested_fits
from tradeoff.linalg.svd import graded_svd
from tradeoff.search.space import Space

MOST_TERMS = 3_000
DEGREE = Hyper("degree", most=100, integer=True, points=101)
_MOST_GAIN = 4  # how much a fit may magnify, between the values of a feature, an error at them
_OVERFLOW = "the powers of these features overflow. Use standardize=True, or a lower degree."


@dataclass(frozen=True, repr=False)
class Polynomial(Penalised):
    """All monomials up to a total `degree`; unpenalised unless `alpha` is given.

    Categories and booleans enter linearly, from degree 1. With `standardize`, the penalty is on the
    coefficients of scaled monomials of the centred features; without, on those of the raw powers.
    """

    kind: ClassVar[str] = "polynomial"
    hypers: ClassVar[tuple[Hyper, ...]] = (DEGREE, ALPHA, ALPHA_PER_ROW)
    complexity: ClassVar[str] = "degree"
    swept: ClassVar[tuple[str, ...]] = ("degree", "alpha", "alpha_per_row")

    degree: Values = None
    alpha: Values = None
    _: KW_ONLY
    standardize: bool = True

    def dimensions(self, data: Dataset) -> Space:
        degrees, steady = (None, DEGREE.most) if self.degree is not None else _degrees(data)
        space = DEGREE.space(self.degree, degrees)
        top = max(space["degree"].grid)
        if (terms := count_terms(data, top)) > MOST_TERMS:
            raise TradeoffError(
                f"Degree {top} in {len(data.encoder.sources):,} columns has {terms:,} terms, past "
                f"the limit of {MOST_TERMS:,}. Lower the degree, or use Ridge or KernelRidge."
            )
        most = min(steady, _saturating_degree(data, top + 1))
        space["degree"] = replace(space["degree"], limits=(0, most))
        value = getattr(self, self.penalty.name)
        return space if value is None else space | self.penalty.space(value)

    def stacks(self, candidates: list[Params]) -> bool:
        plain = all(list(candidate) == ["degree"] for candidate in candidates)
        return plain and self.intercept != "none"

    def is_line(self, candidates: list[Params]) -> bool:
        return all(candidate["degree"] <= 1 for candidate in candidates)

    def path(self, data: Dataset, candidates: list[Params], setting: Setting) -> "PolynomialPath":
        return PolynomialPath(self, data, candidates, setting)


def count_terms(data: Dataset, degree: int) -> int:
    """With the constant."""
    curved = int(data.encoder.continuous.sum())
    return math.comb(curved + degree, degree) + (len(data.encoder.sources) - curved) * (degree > 0)


def _saturating_degree(data: Dataset, enough: int) -> int:
    """The degree beyond which the fit cannot change, unless that is more than `enough`."""
    total = 0
    for index in np.flatnonzero(data.encoder.continuous):
        if total < enough:
            total += count_distinct(data.matrix[:, index], enough + 1) - 1
    return min(max(total, 1), int(DEGREE.most))


def _degrees(data: Dataset) -> tuple[range, float]:
    """As far as the rows and the features' values can carry, and the limit that the values set."""
    top = int(count_terms(data, 1) <= MOST_TERMS)
    while top < 14 and count_terms(data, top + 1) <= min(len(data) / 2, 300):
        top += 1
    steady = 1
    for index in np.flatnonzero(data.encoder.continuous):
        if steady <= top:
            steady = max(steady, _steady_degree(data.matrix[:, index], top + 1))
    return range(min(top, steady) + 1), steady if steady <= top else DEGREE.most


def _steady_degree(x: Floats, enough: int) -> int:
    """The highest degree, up to `enough`, whose fit is held in place between repeated values.

    A held-out row leaves its twins in training, so validation never tests those gaps.
    """
    levels, counts = np.unique(x, return_counts=True)
    top = min(enough, len(levels) - 1)
    untested = (counts[1:] > 1) & (counts[:-1] > 1)
    if top < 2 or not untested.any():
        return top
    scaled = 2 * (levels - levels[0]) / np.ptp(levels) - 1
    middles = legvander((scaled[1:] + scaled[:-1])[untested] / 2, top)
    root = np.asarray(np.linalg.qr(legvander(scaled, top), mode="r"))
    for degree in range(top + 1):  # orthonormalises the basis at the levels, a degree at a time
        with np.errstate(all="ignore"):
            middles[:, degree] -= middles[:, :degree] @ root[:degree, degree]
            middles[:, degree] /= root[degree, degree]
            if not np.linalg.norm(middles[:, : degree + 1], axis=1).max() <= _MOST_GAIN:
                return degree - 1
    return top


class PolynomialPath(LinearPath):
    """Unpenalised degrees are leading blocks of one factorisation; each degree has one more for
    all its penalties.
    """

    def __init__(
        self, family: Polynomial, data: Dataset, candidates: list[Params], setting: Setting
    ) -> None:
        self.family = family
        self.free = family.intercept == "free"
        self.degrees = np.array([candidate["degree"] for candidate in candidates])
        top, curved = int(self.degrees.max()), data.encoder.continuous
        constant = family.intercept != "none"

        terms: list[Term] = [()] if constant else []
        terms += [(index,) for index in range(len(curved)) if top]
        for degree in range(2, top + 1):
            terms += itertools.combinations_with_replacement(
                np.flatnonzero(curved).tolist(), degree
            )
        nodes, steps = np.zeros((len(curved), top)), np.ones((len(curved), top))
        firsts = middle(data.matrix) * constant  # with no constant, every term must vanish at 0
        for index in np.flatnonzero(curved):
            nodes[index], steps[index] = leja(data.matrix[:, index], top, firsts[index])

        self.newton = NewtonBasis.of(terms, nodes, steps)
        self.sizes = np.searchsorted([len(term) for term in terms], self.degrees, side="right")
        self._penalties: dict[int, tuple[Floats, Floats]] = {}
        super().__init__(
            data,
            candidates,
            setting,
            self.newton,
            np.array([not curved[list(term)].any() for term in terms], dtype=bool),
            free_intercept=self.free,
            redundant=max(int(data.encoder.redundant.sum()) - (not constant), 0),
        )

    def solve(self, summary: Summary) -> list[Run]:
        alphas = self.alphas()
        left = np.ones(len(alphas), dtype=bool)
        runs = []
        unpenalised = np.flatnonzero((alphas == 0) | (self.sizes <= self.free))
        if len(unpenalised):
            spectrum, solved = summary.nested(self.sizes[unpenalised])
            left[unpenalised[solved]] = False
            runs += [Run(unpenalised[solved], spectrum)] if solved.any() else []
        for size in np.unique(self.sizes[left]):
            chosen = np.flatnonzero(left & (self.sizes == size))
            try:
                rotation, penalty = self._penalty(size)
            except OverflowError:
                runs.append(self.failed(chosen, _OVERFLOW))
            else:
                runs += self.penalised(summary, chosen, penalty, alphas[chosen], rotation)
        return runs

    def fit_stack(self, X: Floats, y: Floats, at: Dataset) -> Stack:
        offset = y[:, :1] * self.free
        design = self.basis.rows(X.swapaxes(0, 1).reshape(-1, X.shape[2])).T
        coefficients, errors, trusted = nested_fits(
            design.reshape(-1, *y.shape[1::-1]), np.ascontiguousarray((y - offset).T)
        )
        coefficients[:, 0] += offset[:, 0].T
        chosen = np.ascontiguousarray(coefficients.transpose(3, 0, 2, 1))[:, self.sizes - 1]
        return Stack(chosen, self.basis.rows(self.inputs(at)), errors[self.sizes - 1].T, trusted)

    def _penalty(self, size: int) -> tuple[Floats, Floats]:
        """A rotation of the first `size` terms in which the monomials' penalty is diagonal."""
        if size not in self._penalties:
            held = slice(int(self.free), size)
            turn, scales, _ = graded_svd(self._monomials(size)[held, held])
            with np.errstate(over="ignore", divide="ignore"):
                penalty = np.append([0.0] * self.free, scales**-2.0)
            if not (np.isfinite(penalty).all() and penalty[held].all()):
                raise OverflowError
            rotation = np.eye(self.basis.width, size)
            rotation[held, held] = turn
            self._penalties[size] = rotation, penalty
        return self._penalties[size]

    def _monomials(self, size: int) -> Floats:
        """The monomials whose coefficients are penalised, as columns of Newton coefficients."""
        data, basis = self.data, self.newton
        centres: Floats = np.zeros(len(basis.nodes))
        scales: Floats = np.ones(len(basis.nodes))
        if self.family.standardize:
            means, spreads = data.mean(data.matrix), data.spread(data.matrix)
            centres = np.where(spreads > 0, means, data.matrix[0]) * self.free
            scales = spreads if self.free else np.hypot(means, spreads)
            scales = np.where(scales > 0, scales, 1.0)
        with np.errstate(over="ignore", invalid="ignore"):
            sums = powers_in_newton(basis.terms[:size], basis.nodes, basis.steps, centres, scales)
        monomials = as_matrix(sums, basis.terms)
        if not np.isfinite(monomials).all():
            raise OverflowError
        if self.family.standardize:
            summary = self.whole.transformed(monomials)
            squares = summary.variances() if self.free else summary.squares()
            constant = squares <= 1e-12 * np.maximum(summary.squares(), data.weights.sum())
            monomials /= np.sqrt(np.where(constant, 1.0, squares / data.weights.sum()))
        return monomials
