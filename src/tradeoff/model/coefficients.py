"""Coefficients of polynomial and ridge models in the data's own units.

Expanding into raw powers cancels digits, so it is done with 100 of them. A least-squares fit is
first polished to match, by iterative refinement with residuals in the same precision.
"""

import decimal
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tradeoff.base.types import Floats
from tradeoff.data.encoding import Encoder
from tradeoff.families.basis import LinearPredictor
from tradeoff.families.linear import LinearPath
from tradeoff.families.monomials import NewtonBasis
from tradeoff.linalg.newton import Term, newton_in_powers, term_values

MOST_REFINED_CELLS = 200_000  # rows × terms

_long: Any = np.frompyfunc(decimal.Decimal, 1, 1)


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """What an unpenalised fit knows beyond its predictor. The rows are kept only if few."""

    root: Floats  # times its transpose, (ΦᵀWΦ)⁻¹
    noise_sd: Floats  # (targets,)
    rows: tuple[Floats, Floats, Floats] | None  # X, y, weights

    @classmethod
    def of(cls, path: LinearPath, fitted: LinearPredictor) -> "LeastSquares | None":
        [(_, spectrum)] = path.whole_runs()
        data, rank = path.data, len(spectrum.gains)
        if spectrum.missing[0] > path.redundant:
            return None
        squares = data.weights @ np.square(data.y - fitted.predict(data.matrix))
        # The usual standard errors would be too small for rows that depend on each other.
        known = len(data) > rank and data.groups is None and data.time is None
        noise = np.sqrt(squares / (len(data) - rank)) if known else squares * np.nan
        few = len(data) * path.basis.width <= MOST_REFINED_CELLS
        rows = (data.matrix.copy(), data.y.copy(), data.weights.copy()) if few else None
        return cls(spectrum.directions * np.sqrt(spectrum.gains[:, 0]), noise, rows)


@dataclass(frozen=True, eq=False)
class Expansion:
    """A sum of monomials in (x − centre) / scale. Each category is relative to its first level."""

    terms: Sequence[Term]
    values: Floats  # (terms, targets)
    errors: Floats | None  # standard errors, where there is no penalty


def expand(
    fitted: LinearPredictor,
    encoder: Encoder,
    exact: LeastSquares | None = None,
    centres: Floats | None = None,
    scales: Floats | None = None,
) -> Expansion:
    basis = fitted.basis
    assert isinstance(basis, NewtonBasis)
    count = len(basis.nodes)
    with decimal.localcontext(prec=100):
        nodes, steps = _long(basis.nodes), _long(basis.steps)
        coefficients, offset = _long(fitted.coefficients), _long(fitted.offset)
        if exact and exact.rows:
            X, y, weights = map(_long, exact.rows)
            design = term_values(X, basis.terms, nodes, steps)
            for _ in range(4):
                pull = design.T @ ((y - offset - design @ coefficients) * weights[:, None])
                coefficients += _long(exact.root @ (exact.root.T @ pull.astype(float)))

        centres = np.zeros(count) if centres is None else centres
        scales = np.ones(count) if scales is None else scales
        sums = newton_in_powers(basis.terms, nodes, steps, _long(centres), _long(scales))
        both = np.hstack([coefficients, _long(exact.root) if exact else coefficients[:, :0]])
        terms = [()] * bool(centres.any()) + basis.terms
        totals: dict[Term, Any] = dict.fromkeys(terms, 0 * both[0] if len(both) else 0)
        for total, row in zip(sums, both, strict=True):
            for term, factor in total.items():
                totals[term] = totals[term] + factor * row
        targets = len(offset)
        if () in totals:
            totals[()] = totals[()] + np.array([*offset, *[0] * (both.shape[1] - targets)])
            _relative_to_first(totals, encoder)
    table = np.array(list(totals.values()), dtype=float).reshape(len(totals), both.shape[1])
    spread = np.hypot.reduce(table[:, targets:], axis=1, initial=0.0)
    errors = np.outer(spread, exact.noise_sd) if exact else None
    return Expansion(list(totals), table[:, :targets], errors)


def _relative_to_first(totals: dict[Term, Any], encoder: Encoder) -> None:
    for first in np.flatnonzero(encoder.redundant).tolist():
        if (first,) in totals:
            base = totals.pop((first,))
            totals[()] = totals[()] + base
            for other in np.flatnonzero(encoder.sources == encoder.sources[first])[1:].tolist():
                totals[(other,)] = totals[(other,)] - base


def term_name(term: Term, names: list[str], times: str = "*", power: str = "^") -> str:
    factors = (names[f] + (f"{power}{n}" if n > 1 else "") for f, n in Counter(term).items())
    return times.join(factors) or "intercept"
