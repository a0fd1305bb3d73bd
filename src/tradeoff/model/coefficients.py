"""Coefficients of polynomial, ridge and lasso models in the data's own units.

Expanding into raw powers cancels digits, so it is done with 100 of them. A least-squares fit is
first polished to match, by iterative refinement with residuals in the same precision.
"""

import decimal
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.data.encoding.encoder import Encoder
from tradeoff.families.linear.basis import LinearPredictor
from tradeoff.families.linear.least_squares import LeastSquaresPath
from tradeoff.families.linear.likelihood import LikelihoodPath
from tradeoff.families.linear.monomials import NewtonBasis
from tradeoff.families.output import Output
from tradeoff.solvers.glm.objective import objectives
from tradeoff.solvers.polynomials import Term, newton_in_powers, term_values

MOST_REFINED_CELLS = 200_000  # rows × terms; decimal arithmetic is too slow for more
_DIGITS = 100  # far more than expanding cancels, so the 16 of a float survive
_REFINEMENTS = 4  # each gains about as many digits as the fit in floats had

_decimals: Any = np.frompyfunc(decimal.Decimal, 1, 1)


@dataclass(frozen=True, eq=False)
class CoefficientCovariance:
    """What an unpenalised fit knows beyond its predictor. The rows are kept only if few."""

    root: Floats  # times its transpose, (ΦᵀWΦ)⁻¹; under a likelihood, a stack with one for each η
    noise_sd: Floats  # (targets,)
    rows: tuple[Floats, Floats, Floats] | None  # X, y, weights

    @classmethod
    def of(cls, path: LeastSquaresPath, fitted: LinearPredictor) -> "CoefficientCovariance | None":
        """None if the rows do not determine the coefficients."""
        [(_, spectrum)] = path.whole_solutions()
        data, rank = path.data, len(spectrum.gains)
        if spectrum.missing[0] > path.design.redundant:
            return None
        if table := path.options.table:
            count, squares = table.rows, path.whole.rss_by_target(fitted.coefficients)
        else:
            count, squares = (
                len(data),
                data.weights @ np.square(data.y - fitted.predict(data.matrix)),
            )
        # The usual standard errors would be too small for rows that depend on each other.
        if count > rank and data.groups is None and data.time is None:
            noise = np.sqrt(squares / (count - rank))
        else:
            noise = np.full_like(squares, np.nan)
        few = not table and count * path.basis.width <= MOST_REFINED_CELLS
        rows = (data.matrix.copy(), data.y.copy(), data.weights.copy()) if few else None
        return cls(spectrum.directions * np.sqrt(spectrum.gains[:, 0]), noise, rows)

    @classmethod
    def at_maximum(cls, path: LikelihoodPath) -> "CoefficientCovariance | None":
        """From Fisher's information. None if the likelihood has no single, finite maximum.

        Gamma and Tweedie targets have Pearson's estimate of the dispersion; the others have 1.
        """
        if path.deficient()[0] or path.separated()[0] or not path.design.width:
            return None
        data, loss, w = path.data, path.data.target.loss, path.whole.coefficients[:, 0]
        if data.target.classes:
            [objective] = objectives(path.columns, data.y, data.weights, loss)
            to_link = objective.to_link
            root = _inverse_root(objective.hessian(to_link @ w.T), path.whole.edf[0])
            by_predictor = root.reshape(len(to_link), len(w), -1)
            roots, noise = (
                np.tensordot(against_first(to_link).T, by_predictor, 1),
                np.ones(len(to_link)),
            )
        else:
            means, rank = loss.link.inverse(path.columns @ w), path.whole.edf[0]
            weights = data.weights[:, None] / loss.variance(means)
            working = (data.weights[:, None] * loss.information(means)).T
            roots = np.array(
                [_inverse_root(path.columns.T * own @ path.columns, rank) for own in working]
            )
            noise = np.ones(len(roots))
            if not loss.fixed_dispersion:
                squares = (weights * np.square(data.y - means)).sum(axis=0)
                noise = np.sqrt(squares / (len(data) - rank if len(data) > rank else np.nan))
        if data.groups is not None or data.time is not None:
            noise = np.full_like(noise, np.nan)
        return cls(roots, noise, None)


def _inverse_root(information: Floats, rank: float) -> Floats:
    """R such that RRᵀ is a generalised inverse, which is right for all that is estimable."""
    scales = np.where(information.diagonal() > 0, information.diagonal(), 1.0) ** -0.5
    values, vectors = np.linalg.eigh(information * np.outer(scales, scales))
    kept = slice(len(values) - round(rank), None)
    return np.asarray(scales[:, None] * vectors[:, kept] / np.sqrt(values[kept]))


def against_first(by_class: Floats) -> Floats:
    """From link values along the last axis to log odds against the first class."""
    return by_class if by_class.shape[-1] == 1 else by_class[..., 1:] - by_class[..., :1]


def linear_part(fitted: object, classes: bool) -> LinearPredictor | None:
    """The linear predictor of a polynomial, ridge or lasso model; None for any other."""
    eta = fitted.inner if isinstance(fitted, Output) and fitted.only_link else fitted
    if not (isinstance(eta, LinearPredictor) and isinstance(eta.basis, NewtonBasis)):
        return None
    if not classes:
        return eta
    return LinearPredictor(eta.basis, against_first(eta.coefficients), against_first(eta.offset))


@dataclass(frozen=True, eq=False)
class Expansion:
    """A sum of monomials in (x − centre) / scale. Each category is relative to its first level."""

    terms: Sequence[Term]
    values: Floats  # (terms, targets)
    errors: Floats | None  # standard errors, where there is no penalty


def expand(
    fitted: LinearPredictor,
    encoder: Encoder,
    exact: CoefficientCovariance | None = None,
    centres: Floats | None = None,
    scales: Floats | None = None,
) -> Expansion:
    """The fit in powers of (x − centre) / scale; by default, in plain powers of x."""
    basis = fitted.basis
    assert isinstance(basis, NewtonBasis)
    count = len(basis.nodes)
    with decimal.localcontext(prec=_DIGITS):
        nodes, steps = _decimals(basis.nodes), _decimals(basis.steps)
        coefficients, offset = _decimals(fitted.coefficients), _decimals(fitted.offset)
        if exact and exact.rows:
            X, y, weights = map(_decimals, exact.rows)
            design = term_values(X, basis.terms, nodes, steps)
            for _ in range(_REFINEMENTS):
                residuals = y - offset - design @ coefficients
                gradient = design.T @ (residuals * weights[:, None])
                coefficients += _decimals(exact.root @ (exact.root.T @ gradient.astype(float)))

        centres = np.zeros(count) if centres is None else centres
        scales = np.ones(count) if scales is None else scales
        in_powers = newton_in_powers(
            basis.terms, nodes, steps, _decimals(centres), _decimals(scales)
        )
        # The change of basis is linear, so the covariance's root goes through it as extra columns.
        roots = [] if exact is None else [exact.root] if exact.root.ndim == 2 else list(exact.root)
        stacked = np.hstack([coefficients, *map(_decimals, roots)])
        targets, width = len(offset), stacked.shape[1]
        # Moving the centres creates an intercept, even if the basis has none.
        terms = [(), *basis.terms] if centres.any() else basis.terms
        totals: dict[Term, Any] = dict.fromkeys(terms, _decimals(np.zeros(width)))
        for powers, row in zip(in_powers, stacked, strict=True):
            for term, factor in powers.items():
                totals[term] = totals[term] + factor * row
        if () in totals:
            totals[()] = totals[()] + np.array([*offset, *[0] * (width - targets)])
            _relative_to_first(totals, encoder)
    table = np.array(list(totals.values()), dtype=float).reshape(len(totals), width)
    errors = None
    if exact:
        by_root = np.stack(np.split(table[:, targets:], len(roots), axis=1), axis=1)
        errors = np.hypot.reduce(by_root, axis=2, initial=0.0) * exact.noise_sd
    return Expansion(list(totals), table[:, :targets], errors)


def _relative_to_first(totals: dict[Term, Any], encoder: Encoder) -> None:
    """Move the coefficient of each category's first level into the intercept."""
    for first in np.flatnonzero(encoder.redundant).tolist():
        if (first,) in totals:
            base = totals.pop((first,))
            totals[()] = totals[()] + base
            indicators = (encoder.sources == encoder.sources[first]) & (encoder.roles >= 0)
            for other in np.flatnonzero(indicators)[1:].tolist():
                totals[(other,)] = totals[(other,)] - base


def term_name(term: Term, names: list[str], times: str = "*", power: str = "^") -> str:
    factors = (names[f] + (f"{power}{n}" if n > 1 else "") for f, n in Counter(term).items())
    return times.join(factors) or "intercept"
