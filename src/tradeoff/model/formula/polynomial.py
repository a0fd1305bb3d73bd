"""The formula of a polynomial, ridge or lasso model, in the data's own units."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.base.errors import TradeoffError
from tradeoff.data.encoding.calendar import CalendarTerm
from tradeoff.data.encoding.encoder import DERIVED, EMPTY, VALUE, Encoder
from tradeoff.families.linear.basis import LinearPredictor
from tradeoff.model.coefficients import Expansion, expand, term_name
from tradeoff.model.extent import Extent
from tradeoff.model.formula.formula import Formula
from tradeoff.model.formula.link_scale import LinkScale
from tradeoff.model.formula.tree import (
    Calendar,
    CellValue,
    Equations,
    Estimates,
    Input,
    Level,
    MonomialSum,
    Node,
    Number,
    call,
)

_RAW_NOTE = "These are of plain powers, which cancel digits: compute with the formula."

# Cancellation is the terms' summed size over the target's spread. Each factor of 10 costs a digit.
_RAW_CANCELLATION = 1e3  # beyond this, powers are written about a centre
_MOST_CANCELLATION = 1e10  # beyond this, under 6 of a float's 16 digits would be left
_KEPT_DIGITS = 11  # printed on top of those that cancel
_FLOAT_DIGITS = 17  # enough to write any float exactly


@dataclass(frozen=True)
class PolynomialFormula(Formula):
    """`raw` is the model in plain powers; `printed` is in powers of (x − centre) / scale."""

    encoder: Encoder
    targets: tuple[str, ...]
    raw: Expansion
    printed: Expansion
    centres: Floats
    scales: Floats
    digits: int
    link: LinkScale | None  # None if the linear predictors are the predictions themselves

    @classmethod
    def of(
        cls,
        fitted: LinearPredictor,
        encoder: Encoder,
        extent: Extent,
        raw: Expansion,
        targets: tuple[str, ...],
        link: LinkScale | None = None,
    ) -> Self:
        """Plain powers, unless they would cancel digits, as years do."""
        if any(column.pooled for column in encoder.schema.columns):
            raise TradeoffError("A model with pooled rare categories has no formula. Use predict.")
        curved = encoder.continuous
        lows, highs = (
            np.where(curved, ends[encoder.sources], 1) for ends in (extent.lows, extent.highs)
        )
        spread = np.where(extent.target_spread, extent.target_spread, 1)
        if link:  # a logarithm has no units
            spread = np.ones(1)

        def cancellation(expansion: Expansion, centres: Floats, scales: Floats) -> float:
            reach = np.maximum(abs(lows - centres), abs(highs - centres)) / scales
            with np.errstate(over="ignore", invalid="ignore"):
                # The intercept is left out: it cancels only against terms that are counted.
                sizes = [reach[list(term)].prod() if term else 0.0 for term in expansion.terms]
                total = np.array(sizes) @ abs(expansion.values) / spread
            return float(np.nan_to_num(total, nan=np.inf).max())

        printed, centres, scales = raw, np.zeros(len(curved)), np.ones(len(curved))
        if cancellation(raw, centres, scales) > _RAW_CANCELLATION:
            for index in np.flatnonzero(highs > lows):
                # The range's middle and half-width, as round numbers that are easy to copy.
                half = (highs[index] - lows[index]) / 2
                centres[index] = round(lows[index] + half, 1 - math.floor(math.log10(half)))
                scales[index] = float(f"{half:.1g}") if max(map(len, raw.terms)) > 1 else 1
            printed = expand(fitted, encoder, None, centres, scales)
        lost = cancellation(printed, centres, scales)
        if lost > _MOST_CANCELLATION:
            raise TradeoffError(
                "Written out, this polynomial would lose its digits to cancellation. Use predict, "
                "or a lower degree."
            )
        digits = min(_FLOAT_DIGITS, _KEPT_DIGITS + math.ceil(math.log10(lost + 1)))
        return cls(encoder, targets, raw, printed, centres, scales, digits, link)

    def equations(self) -> Equations:
        inputs, estimates = _inputs(self.encoder), self._estimates()
        variables = tuple(map(self._variable, inputs, self.centres.tolist(), self.scales.tolist()))
        etas = []
        for values in self.printed.values.T.tolist():
            pairs = zip(values, self.printed.terms, strict=True)
            terms = [(value, term) for value, term in pairs if value or not term]
            etas.append(MonomialSum(variables, terms, self.digits))
        used = {inputs[place].column for each in etas for _, term in each.terms for place in term}
        equations = Equations(
            self.encoder.schema,
            inputs,
            self.targets,
            etas,
            takes_logs=bool(self.encoder.schema.logged),
            unused=frozenset(each.column for each in inputs) - used,
            estimates=estimates,
            estimates_note=_RAW_NOTE if estimates and self.printed is not self.raw else "",
        )
        return self.link.around(equations) if self.link else equations

    def _variable(self, read: Input, centre: float, scale: float) -> Node:
        node: Node = read
        if self.encoder.schema.columns[read.column].log and isinstance(read, CellValue):
            node = call("log_x", node)
        if centre:
            node = call("add" if centre < 0 else "subtract", node, Number(abs(centre)))
        return node if scale == 1 else call("divide", node, Number(scale))

    def _estimates(self) -> list[Estimates]:
        raw = self.raw
        if raw.errors is None or not np.isfinite(raw.errors).all():
            return []
        features = self.encoder.names
        terms = [term_name(term, features) for term in raw.terms]
        etas = self.link.names if self.link else self.targets
        return [
            Estimates(("term" if len(etas) == 1 else name, "coefficient"), terms, values, errors)
            for name, values, errors in zip(etas, raw.values.T, raw.errors.T, strict=True)
        ]


def _inputs(encoder: Encoder) -> list[Input]:
    """What each column of the encoded matrix reads."""
    sources, roles, fills = encoder.sources.tolist(), encoder.roles.tolist(), encoder.fills.tolist()
    had_blanks = set(encoder.sources[encoder.roles == EMPTY].tolist())
    derived = iter(encoder.derived)
    inputs: list[Input] = []
    for source, role, fill in zip(sources, roles, fills, strict=True):
        column, filled = encoder.schema.columns[source], source in had_blanks
        if role == DERIVED:
            term = next(derived)
            assert isinstance(term, CalendarTerm)  # level effects come with pooled categories
            inputs.append(Calendar(source, term, fill if filled else None))
        elif role != VALUE:
            inputs.append(Level(source, "" if role == EMPTY else column.levels[role]))
        elif filled:
            inputs.append(CellValue(source, math.exp(fill) if column.log else fill))
        else:
            inputs.append(CellValue(source))
    return inputs
