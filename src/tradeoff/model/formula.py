"""A polynomial, ridge or lasso model written out, in the data's own units."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.base.errors import TradeoffError
from tradeoff.base.words import printable
from tradeoff.data.calendar import YEAR, CalendarTerm
from tradeoff.data.encoding import DERIVED, EMPTY, VALUE, Encoder
from tradeoff.families.linear.basis import LinearPredictor
from tradeoff.model.coefficients import Expansion, expand, term_name
from tradeoff.model.extent import Extent
from tradeoff.model.link_scale import LinkScale
from tradeoff.model.notations import (
    calendar_excel,
    calendar_python,
    default_addresses,
    excel_amount,
    excel_empty,
    excel_test,
    identifiers,
    numeral,
    python_emptying,
    python_spellings,
    quoted,
    unit_notes,
)

STYLES = ("text", "python", "excel")
EXCEL_CHARACTERS = 8_192  # the longest formula that Excel takes
_CALENDAR_NOTE = (
    "A weekday, month or hour is 1 when it holds, in local time, and otherwise 0. Yearly sine k is "
    f"sin(2*pi*k*days/{YEAR}), with local days from 1970-01-01; likewise the cosine."
)
EXCEL_1970 = "25569"  # Excel's usual number for 1970-01-01, from which our dates count

# Cancellation is the terms' summed size over the target's spread. Each factor of 10 costs a digit.
_RAW_CANCELLATION = 1e3  # beyond this, powers are written about a centre
_MOST_CANCELLATION = 1e10  # beyond this, under 6 of a float's 16 digits would be left
_KEPT_DIGITS = 11  # printed on top of those that cancel
_FLOAT_DIGITS = 17  # enough to write any float exactly
_MOST_CHAINED_TERMS = (
    300  # a chain of thousands of + overflows Python's parser; sum([...]) does not
)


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
    link: LinkScale | None  # None if the sums are the predictions themselves

    @classmethod
    def of(
        cls,
        fitted: LinearPredictor,
        encoder: Encoder,
        extent: Extent,
        raw: Expansion,
        targets: tuple[str, ...],
        link: LinkScale | None = None,
    ) -> "Formula":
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

    def _sums(self, variables: list[str], power: str, digits: int = 0) -> list[list[str]]:
        """For each target, its terms with their signs. Those that are zero are left out."""
        sums = []
        for values in self.printed.values.T:
            parts: list[str] = []
            for term, value in zip(self.printed.terms, values.tolist(), strict=True):
                if term and value == 0:
                    continue
                product = numeral(abs(value), digits)
                if term:
                    product += f"*{term_name(term, variables, power=power)}"
                minus, plus = ("- ", "+ ") if parts else ("-", "")
                parts.append((minus if value < 0 else plus) + product)
            sums.append(parts or ["0"])
        return sums

    def _variables(
        self,
        value: Callable[[int, float | None], str],
        empty: Callable[[int], str],
        equals: Callable[[int, str], str],
        dated: Callable[[int, CalendarTerm, float | None], str],
    ) -> list[str]:
        """An expression for each column of the encoded matrix.

        Each callable gets the number of a schema column, and spells its value (with the fill,
        if it had empty cells), the test that it is empty, the test that it equals a level,
        or a calendar term (with the fill, likewise).
        """
        encoder, written = self.encoder, []
        marked = set(encoder.sources[encoder.roles == EMPTY].tolist())
        for index, (source, role) in enumerate(
            zip(encoder.sources.tolist(), encoder.roles, strict=True)
        ):
            fill = float(encoder.fills[index]) if source in marked else None
            if role == DERIVED:
                term = encoder.derived_by_index[index]
                assert isinstance(term, CalendarTerm)  # level effects come with pooled categories
                written.append(dated(source, term, fill))
            elif role == VALUE:
                text = value(source, fill)
                if centre := float(self.centres[index]):
                    text = f"({text} {'+' if centre < 0 else '-'} {numeral(abs(centre))})"
                scale = float(self.scales[index])
                written.append(text if scale == 1 else f"({text}/{numeral(scale)})")
            elif role == EMPTY or not (level := encoder.schema.columns[source].levels[role]):
                written.append(empty(source))
            else:
                written.append(equals(source, level))
        return written

    def _refuse_zones(self, language: str) -> None:
        for source in self.encoder.sources[self.encoder.roles == DERIVED]:
            if (column := self.encoder.schema.columns[source]).zone not in (None, "", "UTC"):
                raise TradeoffError(
                    f"This model reads the calendar of '{column.name}' in the zone {column.zone}, "
                    f"which the {language} formula cannot follow. Use predict, or fit it on local "
                    "times without a zone."
                )

    def _levels(self) -> dict[int, list[str]]:
        """The levels of each category, by its place in the schema."""
        return {k: list(c.levels) for k, c in enumerate(self.encoder.schema.columns) if c.levels}

    def _used(self) -> set[int]:
        """The places in the schema of the columns that some non-zero term reads."""
        pairs = zip(self.printed.terms, self.printed.values, strict=True)
        return {int(self.encoder.sources[f]) for term, row in pairs if row.any() for f in term}

    def _notes(self, names: list[str]) -> list[str]:
        notes = unit_notes(names, self.encoder.schema.columns)
        return [self.link.note, *notes] if self.link else notes

    def text(self) -> str:
        names = [quoted(name) for name in self.encoder.schema.names]
        variables = self._variables(
            lambda c, fill: (
                names[c] if fill is None else f"({names[c]}, or {numeral(fill)} if empty)"
            ),
            lambda c: f"({names[c]} is empty)",
            lambda c, level: f"({names[c]} == {level!r})",
            lambda c, term, fill: (
                f"({term.name(names[c])}{'' if fill is None else f', or {numeral(fill)} if empty'})"
            ),
        )
        sums = [" ".join(parts) for parts in self._sums(variables, "^", self.digits)]
        if self.link:
            lines = self.link.text(sums)
        else:
            lines = [f"{quoted(y)} = {own}" for y, own in zip(self.targets, sums, strict=True)]
        notes = self._notes(names) + [
            f"{names[c]} must be one of {', '.join(repr(k) if k else 'empty' for k in levels)}."
            for c, levels in self._levels().items()
        ]
        if self.encoder.has_calendar:
            notes.append(_CALENDAR_NOTE)
        if notes:
            lines += ["", *notes]
        return printable("\n".join(lines + self._standard_errors()))

    def _standard_errors(self) -> list[str]:
        if self.raw.errors is None or not np.isfinite(self.raw.errors).all():
            return []
        names, lines = self.encoder.names, []
        sums = self.link.names if self.link else self.targets
        for target, values, errors in zip(sums, self.raw.values.T, self.raw.errors.T, strict=True):
            rows = [("term" if len(sums) == 1 else target, "coefficient", "standard error")]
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
        self._refuse_zones("Python")
        names, columns = identifiers(self.encoder.schema.names), self.encoder.schema.columns

        def empty(column: int) -> str:
            name = names[column]
            blank = 'in (None, "")' if columns[column].levels else "is None"
            return f"({name} {blank} or {name} != {name})"

        def among(column: int, *levels: str) -> str:
            known = tuple(s for level in levels for s in python_spellings(columns[column], level))
            return f"({names[column]} {f'== {known[0]!r}' if len(known) == 1 else f'in {known}'})"

        def dated(column: int, term: CalendarTerm, fill: float | None) -> str:
            made = calendar_python(term, names[column])
            return made if fill is None else f"({fill!r} if {empty(column)} else {made})"

        variables = self._variables(
            lambda c, fill: (
                names[c] if fill is None else f"({fill!r} if {empty(c)} else {names[c]})"
            ),
            empty,
            among,
            dated,
        )
        bodies = [
            "(\n        " + "\n        ".join(parts) + "\n    )"
            if len(parts) < _MOST_CHAINED_TERMS
            else "sum([\n        " + ",\n        ".join(parts) + ",\n    ])"
            for parts in self._sums(variables, "**")
        ]
        notes = "".join(f"    # {note}\n" for note in self._notes(names))
        notes += "".join(f"    {line}\n" for line in python_emptying(names, columns))
        if self.encoder.has_calendar:
            notes += "    import datetime as _datetime, math as _math\n"
        for c, levels in self._levels().items():
            known = among(c, *(level for level in levels if level))
            if "" in levels:
                known += f" and not {empty(c)}"
            notes += f'    if not {known}:\n        raise ValueError("unknown {names[c]}")\n'
        for c, mark in self.encoder.unseen_marks:
            fault = f'raise ValueError("unknown {mark.unit} of {names[c]}")'
            notes += f"    if {dated(c, mark, 0)}:\n        {fault}\n"
        end = self.link.python(bodies) if self.link else f"    return {', '.join(bodies)}\n"
        return f"def predict({', '.join(names)}):\n{notes}{end}"

    def excel(self, addresses: dict[str, str] | None = None, epoch: str | None = None) -> str:
        """A sheet would take a blank for 0 and a new category or weekday for the first: all #N/A.

        `epoch` is the sheet's number for 1970-01-01, if it is known.
        """
        self._refuse_zones("Excel")
        epoch = epoch or EXCEL_1970
        schema, encoder = self.encoder.schema, self.encoder
        addresses = addresses or default_addresses(schema)
        cells = [addresses[name] for name in schema.names]

        def value(column: int, fill: float | None) -> str:
            cell, own = cells[column], schema.columns[column]
            read = f"({cell}-{epoch})" if own.kind == "date" else excel_amount(cell, own)
            return read if fill is None else f"IF({blank(column)},{numeral(fill)},{read})"

        def equals(c: int, level: str) -> str:
            return excel_test(cells[c], schema.columns[c], level) if level else blank(c)

        def dated(column: int, term: CalendarTerm, fill: float | None) -> str:
            made = calendar_excel(term, cells[column], epoch)
            return made if fill is None else f"IF({blank(column)},{numeral(fill)},{made})"

        def blank(column: int) -> str:
            return excel_empty(cells[column], schema.columns[column])

        levels, marked = self._levels(), encoder.sources[encoder.roles == EMPTY]
        faults, used = [], sorted(self._used())
        # With one column, a blank is plain to see and needs no test.
        if len(cells) > 1 or schema.columns[0].spelling.missing:
            faults += [blank(c) for c in used if c not in levels and c not in marked]
        faults += [
            f"NOT(OR({','.join(equals(c, k) for k in levels[c])}))" for c in used if c in levels
        ]
        faults += [dated(c, mark, 0) for c, mark in encoder.unseen_marks if c in used]
        variables = self._variables(value, blank, equals, dated)
        sums = [" ".join(parts) for parts in self._sums(variables, "^")]
        if self.link:
            sums = self.link.excel(sums)
        lines = [f"=IF({'+'.join(faults)},NA(),{each})" if faults else f"={each}" for each in sums]
        if (length := max(map(len, lines))) > EXCEL_CHARACTERS:
            raise TradeoffError(
                f"The formula has {length:,} characters, and Excel takes {EXCEL_CHARACTERS:,}. "
                "Use the Python formula, or tradeoff predict."
            )
        return "\n".join(lines)
