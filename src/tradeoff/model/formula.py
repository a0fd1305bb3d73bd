"""A polynomial or ridge model written out, in the data's own units."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tradeoff.base.errors import TradeoffError
from tradeoff.base.types import Floats
from tradeoff.data.encoding import EMPTY, VALUE, Encoder
from tradeoff.families.basis import LinearPredictor
from tradeoff.model.coefficients import Expansion, expand, term_name
from tradeoff.model.extent import Extent
from tradeoff.model.notations import (
    default_addresses,
    excel_test,
    identifiers,
    numeral,
    python_spellings,
    quoted,
)
from tradeoff.views.text import printable

STYLES = ("text", "python", "excel")
EXCEL_CHARACTERS = 8_192
_EXCEL_1970 = 25_569
_RAW_CANCELLATION = 1e3


@dataclass(frozen=True)
class Formula:
    """`raw` is the model in plain powers; `printed` is in powers of (x − centre) / scale."""

    encoder: Encoder
    targets: tuple[str, ...]
    raw: Expansion
    printed: Expansion
    centres: Floats
    scales: Floats
    digits: int

    @classmethod
    def of(
        cls,
        fitted: LinearPredictor,
        encoder: Encoder,
        extent: Extent,
        raw: Expansion,
        targets: tuple[str, ...],
    ) -> "Formula":
        """Plain powers, unless they would cancel digits, as years do."""
        if any(column.pooled for column in encoder.schema.columns):
            raise TradeoffError("A model with pooled rare categories has no formula. Use predict.")
        curved = encoder.continuous
        lows, highs = (
            np.where(curved, ends[encoder.sources], 1) for ends in (extent.lows, extent.highs)
        )

        def cancellation(expansion: Expansion, centres: Floats, scales: Floats) -> float:
            reach = np.maximum(abs(lows - centres), abs(highs - centres)) / scales
            with np.errstate(over="ignore", invalid="ignore"):
                sizes = np.array(
                    [reach[list(term)].prod() * bool(term) for term in expansion.terms]
                )
                total = (
                    sizes
                    @ abs(expansion.values)
                    / np.where(extent.target_spread, extent.target_spread, 1)
                )
            return float(np.nan_to_num(total, nan=np.inf).max())

        printed, centres, scales = raw, np.zeros(len(curved)), np.ones(len(curved))
        if cancellation(raw, centres, scales) > _RAW_CANCELLATION:
            for index in np.flatnonzero(highs > lows):
                half = (highs[index] - lows[index]) / 2
                centres[index] = round(lows[index] + half, 1 - math.floor(math.log10(half)))
                scales[index] = float(f"{half:.1g}") if max(map(len, raw.terms)) > 1 else 1
            printed = expand(fitted, encoder, None, centres, scales)
        lost = cancellation(printed, centres, scales)
        if lost > 1e10:
            raise TradeoffError(
                "Written out, this polynomial would lose its digits to cancellation. Use predict, "
                "or a lower degree."
            )
        digits = min(17, 11 + max(0, math.ceil(math.log10(lost + 1))))
        return cls(encoder, targets, raw, printed, centres, scales, digits)

    def _sums(self, variables: list[str], power: str, digits: int = 0) -> list[list[str]]:
        """For each target, its terms with their signs."""
        sums = []
        for values in self.printed.values.T:
            parts: list[str] = []
            for term, value in zip(self.printed.terms, values.tolist(), strict=True):
                factors = (variables[f] + f"{power}{n}" * (n > 1) for f, n in Counter(term).items())
                sign = ("- " if value < 0 else "+ ") if parts else "-" * (value < 0)
                parts.append(sign + "*".join([numeral(abs(value), digits), *factors]))
            sums.append(parts or ["0"])
        return sums

    def _variables(
        self,
        value: Callable[[int, float | None], str],
        empty: Callable[[int], str],
        equals: Callable[[int, str], str],
    ) -> list[str]:
        """Each column of the matrix. `value` gets the fill if the column had empty cells."""
        encoder, written = self.encoder, []
        marked = set(encoder.sources[encoder.roles == EMPTY].tolist())
        for index, (source, role) in enumerate(
            zip(encoder.sources.tolist(), encoder.roles, strict=True)
        ):
            if role == VALUE:
                text = value(source, float(encoder.fills[index]) if source in marked else None)
                if centre := float(self.centres[index]):
                    text = f"({text} {'+' if centre < 0 else '-'} {numeral(abs(centre))})"
                scale = float(self.scales[index])
                written.append(text if scale == 1 else f"({text}/{numeral(scale)})")
            elif role == EMPTY or not (level := encoder.schema.columns[source].levels[role]):
                written.append(empty(source))
            else:
                written.append(equals(source, level))
        return written

    def _levels(self) -> dict[int, list[str]]:
        """Those that a formula holds for, by column."""
        return {k: list(c.levels) for k, c in enumerate(self.encoder.schema.columns) if c.levels}

    def _notes(self, names: list[str]) -> list[str]:
        meanings = {
            "date": "counts days from 1970-01-01 (in UTC, if it has a time zone)",
            "duration": "is in days",
        }
        columns = zip(names, self.encoder.schema.columns, strict=True)
        return [f"{name} {meanings[c.kind]}." for name, c in columns if c.kind in meanings]

    def text(self) -> str:
        names = [quoted(name) for name in self.encoder.schema.names]
        variables = self._variables(
            lambda c, fill: (
                names[c] if fill is None else f"({names[c]}, or {numeral(fill)} if empty)"
            ),
            lambda c: f"({names[c]} is empty)",
            lambda c, level: f"({names[c]} == {level!r})",
        )
        lines = []
        for target, parts in zip(
            self.targets, self._sums(variables, "^", self.digits), strict=True
        ):
            lines.append(f"{quoted(target)} = {' '.join(parts)}")
        notes = self._notes(names) + [
            f"{names[c]} must be one of {', '.join(repr(k) if k else 'empty' for k in levels)}."
            for c, levels in self._levels().items()
        ]
        if notes:
            lines += ["", *notes]
        return printable("\n".join(lines + self._standard_errors()))

    def _standard_errors(self) -> list[str]:
        if self.raw.errors is None or not np.isfinite(self.raw.errors).all():
            return []
        names, lines = self.encoder.names, []
        for target, values, errors in zip(
            self.targets, self.raw.values.T, self.raw.errors.T, strict=True
        ):
            rows = [("term" if len(self.targets) == 1 else target, "coefficient", "standard error")]
            for term, value, error in zip(self.raw.terms, values, errors, strict=True):
                rows.append((term_name(term, names), f"{value:.6g}", f"{error:.6g}"))
            width = max(len(row[0]) for row in rows)
            lines += ["", *(f"{a:<{width}}  {b:>13}  {c:>14}" for a, b, c in rows)]
        if self.printed is not self.raw:
            lines += [
                "",
                "These are of plain powers, which cancel digits: compute with the formula.",
            ]
        return lines

    def python(self) -> str:
        names, columns = identifiers(self.encoder.schema.names), self.encoder.schema.columns

        def empty(column: int) -> str:
            name = names[column]
            blank = 'in (None, "")' if columns[column].levels else "is None"
            return f"({name} {blank} or {name} != {name})"

        def among(column: int, *levels: str) -> str:
            known = tuple(s for level in levels for s in python_spellings(columns[column], level))
            return f"({names[column]} {f'== {known[0]!r}' if len(known) == 1 else f'in {known}'})"

        variables = self._variables(
            lambda c, fill: (
                names[c] if fill is None else f"({fill!r} if {empty(c)} else {names[c]})"
            ),
            empty,
            among,
        )
        # A sum of thousands of terms would overflow Python's parser, so long ones are a list.
        bodies = [
            "(\n        " + "\n        ".join(parts) + "\n    )"
            if len(parts) < 300
            else "sum([\n        " + ",\n        ".join(parts) + ",\n    ])"
            for parts in self._sums(variables, "**")
        ]
        notes = "".join(f"    # {note}\n" for note in self._notes(names))
        for c, levels in self._levels().items():
            known = among(c, *filter(None, levels)) + f" and not {empty(c)}" * ("" in levels)
            notes += f'    if not {known}:\n        raise ValueError("unknown {names[c]}")\n'
        return f"def predict({', '.join(names)}):\n{notes}    return {', '.join(bodies)}\n"

    def excel(self, addresses: dict[str, str] | None = None) -> str:
        """A sheet would take a blank for 0 and a new category for the first, so both give #N/A."""
        schema, encoder = self.encoder.schema, self.encoder
        addresses = addresses or default_addresses(schema)
        cells = [addresses[name] for name in schema.names]

        def value(column: int, fill: float | None) -> str:
            cell = cells[column]
            read = f"({cell}-{_EXCEL_1970})" if schema.columns[column].kind == "date" else cell
            return read if fill is None else f"IF(ISBLANK({cell}),{numeral(fill)},{read})"

        def equals(c: int, level: str) -> str:
            return excel_test(cells[c], schema.columns[c], level) if level else blank(c)

        def blank(column: int) -> str:
            return f"ISBLANK({cells[column]})"

        levels, marked = self._levels(), encoder.sources[encoder.roles == EMPTY]
        several = range(len(cells)) if len(cells) > 1 else []  # a lone blank is plain to see
        faults = [blank(c) for c in several if c not in levels and c not in marked]
        faults += [f"NOT(OR({','.join(equals(c, k) for k in levels[c])}))" for c in levels]
        sums = [" ".join(parts) for parts in self._sums(self._variables(value, blank, equals), "^")]
        lines = [f"=IF({'+'.join(faults)},NA(),{each})" if faults else f"={each}" for each in sums]
        if (length := max(map(len, lines))) > EXCEL_CHARACTERS:
            raise TradeoffError(
                f"The formula has {length:,} characters, and Excel takes {EXCEL_CHARACTERS:,}. "
                "Use the Python formula, or tradeoff predict."
            )
        return "\n".join(lines)
