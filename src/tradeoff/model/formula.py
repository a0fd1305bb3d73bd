"""A polynomial or ridge model written out, in the data's own units."""

import keyword
import math
import re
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
                parts.append(sign + "*".join([_number(abs(value), digits), *factors]))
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
                    text = f"({text} {'+' if centre < 0 else '-'} {_number(abs(centre))})"
                scale = float(self.scales[index])
                written.append(text if scale == 1 else f"({text}/{_number(scale)})")
            elif role == EMPTY or not (level := encoder.schema.columns[source].levels[role]):
                written.append(empty(source))
            else:
                written.append(equals(source, level))
        return written

    def _notes(self, names: list[str]) -> list[str]:
        meanings = {"date": "counts days from 1970-01-01", "duration": "is in days"}
        columns = zip(names, self.encoder.schema.columns, strict=True)
        return [f"{name} {meanings[c.kind]}." for name, c in columns if c.kind in meanings]

    def text(self) -> str:
        names = [_quoted(name) for name in self.encoder.schema.names]
        variables = self._variables(
            lambda c, fill: (
                names[c] if fill is None else f"({names[c]}, or {_number(fill)} if empty)"
            ),
            lambda c: f"({names[c]} is empty)",
            lambda c, level: f"({names[c]} == {level!r})",
        )
        lines = []
        for target, parts in zip(
            self.targets, self._sums(variables, "^", self.digits), strict=True
        ):
            lines.append(f"{_quoted(target)} = {' '.join(parts)}")
        if notes := self._notes(names):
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
        names = _identifiers(self.encoder.schema.names)

        def empty(column: int) -> str:
            name = names[column]
            return f"({name} is None or {name} != {name})"

        variables = self._variables(
            lambda c, fill: (
                names[c] if fill is None else f"({fill!r} if {empty(c)} else {names[c]})"
            ),
            empty,
            lambda c, level: (
                f"({names[c]} == {level!r})"
                if not _is_numeral(level)
                else f"({names[c]} in ({level!r}, {float(level)!r}))"
            ),
        )
        # A sum of thousands of terms would overflow Python's parser, so long ones are a list.
        bodies = [
            "(\n        " + "\n        ".join(parts) + "\n    )"
            if len(parts) < 300
            else "sum([\n        " + ",\n        ".join(parts) + ",\n    ])"
            for parts in self._sums(variables, "**")
        ]
        notes = "".join(f"    # {note}\n" for note in self._notes(names))
        return f"def predict({', '.join(names)}):\n{notes}    return {', '.join(bodies)}\n"

    def excel(self) -> str:
        schema = self.encoder.schema
        cells = [excel_cell(schema.given.index(name)) for name in schema.names]

        def value(column: int, fill: float | None) -> str:
            cell = cells[column]
            read = f"({cell}-{_EXCEL_1970})" if schema.columns[column].kind == "date" else cell
            return read if fill is None else f"IF(ISBLANK({cell}),{_number(fill)},{read})"

        variables = self._variables(
            value,
            lambda c: f"ISBLANK({cells[c]})",
            lambda c, level: (
                f'EXACT({cells[c]},"{printable(level).replace(chr(34), 2 * chr(34))}")'
            ),
        )
        lines = ["=" + " ".join(parts) for parts in self._sums(variables, "^")]
        if (length := max(map(len, lines))) > EXCEL_CHARACTERS:
            raise TradeoffError(
                f"The formula has {length:,} characters, and Excel takes {EXCEL_CHARACTERS:,}. "
                "Use the Python formula, or tradeoff predict."
            )
        return "\n".join(lines)


def excel_cell(place: int) -> str:
    """The cell in row 2 of the column at this place."""
    letters = ""
    while place >= 0:
        letters, place = chr(ord("A") + place % 26) + letters, place // 26 - 1
    return f"{letters}2"


def _number(value: float, digits: int = 0) -> str:
    return f"{value:.{digits}g}" if digits else repr(value).removesuffix(".0")


def _is_numeral(text: str) -> bool:
    return re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", text) is not None


def _quoted(name: str) -> str:
    return name if name.isidentifier() else f"`{name}`"


def _identifiers(names: list[str]) -> list[str]:
    found: list[str] = []
    for name in names:
        word = re.sub("[^0-9A-Za-z_]+", "_", name).strip("_") or "x"
        word = f"x_{word}" if word[0].isdigit() else word
        while keyword.iskeyword(word) or word in ("sum", *found):
            word += "_"
        found.append(word)
    return found
