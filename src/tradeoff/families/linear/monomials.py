"""The basis of polynomial, ridge and lasso models."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.solvers.polynomials import Term, term_values


@dataclass(frozen=True, eq=False)
class NewtonBasis:
    """`factors` has a row for each term: its features, padded with -1 (`solvers.polynomials`)."""

    factors: Ints  # (terms, degree)
    nodes: Floats  # (features, degree)
    steps: Floats

    @classmethod
    def of(cls, terms: list[Term], nodes: Floats, steps: Floats) -> "NewtonBasis":
        degree = nodes.shape[1]
        padded = [[*term, *[-1] * (degree - len(term))] for term in terms]
        return cls(np.array(padded, dtype=int).reshape(len(terms), degree), nodes, steps)

    @cached_property
    def terms(self) -> list[Term]:
        return [tuple(f for f in row if f >= 0) for row in self.factors.tolist()]

    @cached_property
    def _only_shifts(self) -> bool:
        """Whether the terms are the features in order, after the constant if there is one."""
        features = [(index,) for index in range(len(self.nodes))]
        return self.terms in (features, [(), *features]) and bool((self.steps == 1).all())

    @property
    def width(self) -> int:
        return len(self.factors)

    def rows(self, X: Floats) -> Floats:
        if not self._only_shifts:
            return np.asarray(term_values(X, self.terms, self.nodes, self.steps))
        out = np.empty((len(X), self.width))
        out[:, 0] = 1
        np.subtract(X, self.nodes[:, 0], out=out[:, self.width - X.shape[1] :])
        return out
