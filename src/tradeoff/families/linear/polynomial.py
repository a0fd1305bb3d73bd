"""Polynomials in one or several features."""

import itertools
import math
from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.polynomial.legendre import legvander

from tradeoff.base.arrays import Bools, Floats, Ints, Params
from tradeoff.base.errors import TradeoffError
from tradeoff.data.dataset import Dataset
from tradeoff.families.abilities import ManyFits
from tradeoff.families.family import Problem
from tradeoff.families.hyperparameter import Hyperparameter, Values
from tradeoff.families.linear.design import Design, Penalty, SufficientStats, Unfit
from tradeoff.families.linear.family import ALPHA, ALPHA_PER_ROW, Penalised
from tradeoff.families.linear.least_squares import LeastSquaresPath
from tradeoff.families.linear.likelihood import linear_predictors
from tradeoff.families.linear.monomials import NewtonBasis
from tradeoff.families.path import FitOptions, Path
from tradeoff.families.scaling import count_distinct, middle
from tradeoff.search.space import Space
from tradeoff.solvers.polynomials import Term, as_matrix, leja, newton_in_powers, powers_in_newton
from tradeoff.solvers.squares.stacked import nested_fits
from tradeoff.solvers.squares.svd import graded_svd

MOST_TERMS = 3_000  # each fold then takes seconds to factorise
_DEFAULT_DEGREE = 14  # the highest degree that is tried by default
_DEFAULT_TERMS = 300  # the most terms that are tried by default
DEGREE = Hyperparameter("degree", most=100, integer=True, points=101)
_MOST_GAIN = 4  # how much a fit may magnify, between the values of a feature, an error at them
_MOST_LOST = 1e-4  # of a singular value, to rounding; fitted values lose less
_OVERFLOW = (
    "the powers of these features overflow or lose their digits. "
    "Use standardize=True, or a lower degree."
)


@dataclass(frozen=True, repr=False)
class Polynomial(Penalised):
    """All monomials up to a total degree. Categories and booleans enter linearly, from degree 1.

    Each hyperparameter is one value, a list to try, a `Range`, or left out for the data to decide.

    Parameters
    ----------
    degree
        The highest total power; 0 is the constant.
    alpha
        A ridge penalty on the coefficients. There is none unless it is given.
    standardize
        Whether the penalty is on scaled monomials of the centred features, or on the raw powers.
    alpha_per_row
        The penalty as `alpha` over the number of rows, or over their total weight.
    intercept
        "free" (not penalised), "penalized" or "none".

    Examples
    --------
    >>> from tradeoff import fit
    >>> fit([0, 1, 2, 3], [1, 2, 5, 10], Polynomial(2)).coefficients.round(6).abs().tolist()
    [1.0, 0.0, 1.0]
    """

    kind: ClassVar[str] = "polynomial"
    hyperparameters: ClassVar[tuple[Hyperparameter, ...]] = (DEGREE, ALPHA, ALPHA_PER_ROW)
    main_hyperparameter: ClassVar[str] = "degree"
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

    def is_constant(self, candidate: Params) -> bool:
        return bool(candidate["degree"] == 0)

    def is_line(self, candidate: Params) -> bool:
        return bool(candidate["degree"] <= 1)

    def design(
        self, data: Dataset, candidates: list[Params], options: FitOptions
    ) -> "PolynomialDesign":
        degree = max(candidate["degree"] for candidate in candidates)
        return PolynomialDesign(self, data, degree, self.alpha_unit(data, options))

    def path_class(self, problem: Problem) -> type[Path]:
        plain = self.alpha is None and self.alpha_per_row is None and self.intercept != "none"
        if plain and problem.target.squared:
            return PlainPolynomialPath
        return super().path_class(problem)


def count_terms(data: Dataset, degree: int) -> int:
    """The number of terms, the constant included."""
    curved = int(data.curved.sum())
    indicators = len(data.encoder.sources) - curved if degree else 0
    return math.comb(curved + degree, degree) + indicators


def _saturating_degree(data: Dataset, enough: int) -> int:
    """The degree beyond which the fit cannot change, unless that is more than `enough`."""
    total = 0
    for index in np.flatnonzero(data.curved):
        if total < enough:
            total += count_distinct(data.matrix[:, index], enough + 1) - 1
    return min(max(total, 1), int(DEGREE.most))


def _degrees(data: Dataset) -> tuple[range, float]:
    """The default degrees, and the highest that the features' distinct values allow."""
    top = int(count_terms(data, 1) <= MOST_TERMS)
    most = min(len(data) / 2, _DEFAULT_TERMS / linear_predictors(data))
    while top < _DEFAULT_DEGREE and count_terms(data, top + 1) <= most:
        top += 1
    steady = 1
    for index in np.flatnonzero(data.curved):
        if steady <= top:
            steady = max(steady, _stable_degree(data.matrix[:, index], top + 1))
    return range(min(top, steady) + 1), steady if steady <= top else DEGREE.most


def _stable_degree(x: Floats, enough: int) -> int:
    """The highest degree, up to `enough`, whose fit is held in place between repeated values.

    A held-out row leaves its replicates in training, so validation never tests those gaps.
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


class PolynomialDesign(Design):
    """Terms in order of degree, so that a lower degree is a leading block of the columns.

    The columns are Newton polynomials, which are well conditioned. The penalty is on the
    coefficients of monomials, so each degree has a rotation in which that penalty is diagonal.
    """

    basis: NewtonBasis

    def __init__(self, family: Polynomial, data: Dataset, degree: int, alpha_unit: float) -> None:
        self.family, self.alpha_unit = family, alpha_unit
        curved, constant = data.curved, family.intercept != "none"
        terms: list[Term] = [()] if constant else []
        if degree:
            terms += [(index,) for index in range(len(curved))]
        for order in range(2, degree + 1):
            terms += itertools.combinations_with_replacement(np.flatnonzero(curved).tolist(), order)
        # With no constant, every term must vanish at 0.
        firsts = middle(data.matrix) if constant else np.zeros(len(curved))
        nodes, steps = np.zeros((len(curved), degree)), np.ones((len(curved), degree))
        # About its node a constant column is 0, and so takes no share of the intercept.
        for index in np.flatnonzero(curved | data.flat):
            nodes[index], steps[index] = leja(data.matrix[:, index], degree, firsts[index])

        self._orders = np.array([len(term) for term in terms], dtype=int)
        self._rotations: dict[int, tuple[Floats, Floats]] = {}
        sets = int(data.encoder.redundant.sum())
        super().__init__(
            data,
            NewtonBasis.of(terms, nodes, steps),
            np.array([not curved[list(term)].any() for term in terms], dtype=bool),
            free_intercept=family.intercept == "free",
            redundant=sets if constant else max(sets - 1, 0),
        )

    def terms(self, candidates: list[Params]) -> Ints:
        degrees = [candidate["degree"] for candidate in candidates]
        return np.searchsorted(self._orders, degrees, side="right")

    def unpenalised(self, candidates: list[Params]) -> Bools:
        only_free = self.terms(candidates) <= int(self.free_intercept)
        return (self.family.given_penalties(candidates) == 0) | only_free

    def penalties(self, candidates: list[Params], whole: SufficientStats) -> list[Penalty | Unfit]:
        sizes = self.terms(candidates)
        alphas = self.family.given_penalties(candidates) * self.alpha_unit
        found: list[Penalty | Unfit] = []
        for size in np.unique(sizes):
            chosen = np.flatnonzero(sizes == size)
            try:
                rotation, diagonal = self._rotated(size, whole)
            except OverflowError:
                found.append(Unfit(chosen, _OVERFLOW))
            else:
                found.append(Penalty(chosen, diagonal, alphas[chosen], rotation))
        return found

    def _rotated(self, size: int, whole: SufficientStats) -> tuple[Floats, Floats]:
        """A rotation of the first `size` terms, and the monomials' penalty in it."""
        if size not in self._rotations:
            free = int(self.free_intercept)
            held = slice(free, size)
            turn, scales, _ = graded_svd(self._monomials(size, whole)[held, held])
            with np.errstate(over="ignore", divide="ignore"):
                diagonal = np.append([0.0] * free, scales**-2.0)
            if not (np.isfinite(diagonal).all() and diagonal[held].all()):
                raise OverflowError
            if not (self.family.standardize or self._resolved(scales, held)):
                raise OverflowError
            rotation = np.eye(self.width, size)
            rotation[held, held] = turn
            self._rotations[size] = rotation, diagonal
        return self._rotations[size]

    def _resolved(self, scales: Floats, held: slice) -> bool:
        """Whether the raw powers' singular values agree with those of the inverse expansion."""
        basis, zeros = self.basis, np.zeros(len(self.basis.nodes))
        terms = basis.terms[: held.stop]
        with np.errstate(over="ignore", invalid="ignore"):
            sums = newton_in_powers(terms, basis.nodes, basis.steps, zeros, zeros + 1)
        inverse = as_matrix(sums, basis.terms)[held, held]
        if not np.isfinite(inverse).all():
            return False
        return np.allclose(scales * graded_svd(inverse)[1][::-1], 1, rtol=_MOST_LOST)

    def _monomials(self, size: int, whole: SufficientStats) -> Floats:
        """The monomials whose coefficients are penalised, as columns of Newton coefficients."""
        data, basis, free = self.data, self.basis, self.free_intercept
        centres: Floats = np.zeros(len(basis.nodes))
        scales: Floats = np.ones(len(basis.nodes))
        if self.family.standardize:
            means, spreads = data.mean(data.matrix), data.spread(data.matrix)
            if free:
                centres = np.where(spreads > 0, means, data.matrix[0])
            scales = spreads if free else np.hypot(means, spreads)
            scales = np.where(scales > 0, scales, 1.0)
        with np.errstate(over="ignore", invalid="ignore"):
            sums = powers_in_newton(basis.terms[:size], basis.nodes, basis.steps, centres, scales)
        monomials = as_matrix(sums, basis.terms)
        if not np.isfinite(monomials).all():
            raise OverflowError
        if self.family.standardize:
            stats = whole.transformed(monomials)
            squares = stats.variances() if free else stats.squares()
            constant = squares <= 1e-12 * np.maximum(stats.squares(), data.weights.sum())
            monomials /= np.sqrt(np.where(constant, 1.0, squares / data.weights.sum()))
        return monomials


class PlainPolynomialPath(LeastSquaresPath):
    """With no penalty every degree is a leading block of one fit, so the path also FitsMany."""

    def fit_many(self, X: Floats, y: Floats) -> ManyFits:
        offset = y[:, :1] if self.design.free_intercept else np.zeros_like(y[:, :1])
        columns = self.basis.rows(X.swapaxes(0, 1).reshape(-1, X.shape[2])).T
        coefficients, errors, trusted, directions, squares = nested_fits(
            columns.reshape(-1, *y.shape[1::-1]), np.ascontiguousarray((y - offset).T)
        )
        coefficients[:, 0] += offset[:, 0].T
        terms = self.design.terms(self.candidates)
        chosen = np.ascontiguousarray(coefficients[terms - 1].transpose(3, 0, 2, 1))
        orthogonal = directions.transpose(2, 0, 1)
        return ManyFits(chosen, errors[terms - 1].T, trusted, orthogonal, squares.T, terms)

    def columns(self, at: Dataset) -> Floats:
        return self.basis.rows(self.inputs(at))
