"""A polynomial basis that is well conditioned on the data, however they are spread.

Each polynomial is the one before times (x − node), and each node is the data point where the one
before is largest (Leja's order). The values are products of exact differences, so years and Unix
times lose nothing, and they stay within ±1 on the data. With several features, a term is a product
of one such polynomial for each.

A term is written as the sorted tuple of its features: (0, 0, 2) has the degrees of x₀²x₂.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tradeoff.base.arrays import Floats

Term = tuple[int, ...]
Sum = dict[Term, Any]  # a polynomial, as the coefficient of each term


def leja(x: Floats, degree: int, first: float) -> tuple[Floats, Floats]:
    """Nodes and steps, each (degree,): polynomial k + 1 is polynomial k × (x − node) / step."""
    nodes, steps = np.empty(degree), np.empty(degree)
    values = np.ones(len(x))
    node = first
    for order in range(degree):
        values *= x - node
        sizes = np.abs(values)
        peak = sizes.argmax()
        # Past the number of distinct x, every polynomial vanishes on the data.
        nodes[order], steps[order] = node, sizes[peak] or np.ptp(x) or 1.0
        values /= steps[order]
        node = x[peak]
    return nodes, steps


def term_values(X: Any, terms: Sequence[Term], nodes: Any, steps: Any) -> Any:
    """(rows, terms), in the arithmetic of the arguments: floats, or objects with more digits.

    `nodes` and `steps` are (features, degree). Every term comes after the terms that divide it.
    """
    values = np.empty((len(terms), len(X)), dtype=X.dtype)
    columns = np.ascontiguousarray(X.T)
    place = {term: index for index, term in enumerate(terms)}
    for row, term in zip(values, terms, strict=True):
        if not term:
            row[:] = 1
            continue
        feature, order = term[-1], term.count(term[-1]) - 1
        np.subtract(columns[feature], nodes[feature, order], out=row)
        row *= 1 / steps[feature, order]
        if len(term) > 1:
            row *= values[place[term[:-1]]]
    return values.T


def _expand(
    terms: Sequence[Term], times: Callable[[int, Term, Term], tuple[Any, Any]]
) -> list[Sum]:
    """Each term as a sum over another basis, built up one factor at a time.

    `times(feature, parent, member)` gives (stay, rise): the factor that extends the term `parent`,
    times `member` of the other basis, is stay·member + rise·(member, a degree higher in `feature`).
    """
    sums: dict[Term, Sum] = {(): {(): 1}}
    for term in filter(None, terms):
        feature, parent = term[-1], term[:-1]
        total: Sum = defaultdict(int)
        sums[term] = total
        for member, value in sums[parent].items():
            stay, rise = times(feature, parent, member)
            if stay:
                total[member] += value * stay
            total[tuple(sorted((*member, feature)))] += value * rise
    return [sums[term] for term in terms]


def newton_in_powers(
    terms: Sequence[Term], nodes: Any, steps: Any, centres: Any, scales: Any
) -> list[Sum]:
    """Each Newton term as a sum of monomials in (x − centre) / scale, in any arithmetic."""

    def times(feature: int, parent: Term, _: Term) -> tuple[Any, Any]:
        at = feature, parent.count(feature)
        return (centres[feature] - nodes[at]) / steps[at], scales[feature] / steps[at]

    return _expand(terms, times)


def powers_in_newton(
    terms: Sequence[Term], nodes: Floats, steps: Floats, centres: Floats, scales: Floats
) -> list[Sum]:
    """Each monomial in (x − centre) / scale as a sum of Newton terms."""

    def times(feature: int, _: Term, member: Term) -> tuple[Any, Any]:
        at = feature, member.count(feature)
        return (nodes[at] - centres[feature]) / scales[feature], steps[at] / scales[feature]

    return _expand(terms, times)


def as_matrix(sums: Sequence[Sum], terms: Sequence[Term]) -> Floats:
    """A column for each sum and a row for each term."""
    place = {term: index for index, term in enumerate(terms)}
    matrix = np.zeros((len(terms), len(sums)))
    for column, total in enumerate(sums):
        matrix[[place[term] for term in total], column] = list(total.values())
    return matrix
