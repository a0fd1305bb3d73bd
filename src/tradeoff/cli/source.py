"""Results in the terms of the file that was read: its row numbers, and its spelling."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from tradeoff.base.arrays import Ints
from tradeoff.base.errors import TradeoffError
from tradeoff.base.findings import Finding
from tradeoff.base.message import message_of, renumbered
from tradeoff.base.names import same_name
from tradeoff.base.plain import plain
from tradeoff.data.columns.spelling import Spelling
from tradeoff.model.model import Model

if TYPE_CHECKING:
    from tradeoff.io.sheet import Sheet
    from tradeoff.io.table import Reading
    from tradeoff.selection.result import Selection


def refuse_repeats(sheet: "Sheet", named: list[str]) -> None:
    """An option that names a repeated column would reach only the first of them."""
    for name in sheet.repeats:
        given = sheet.columns[name]
        asked = [any(same_name(column, each) for each in named) for column in (given, name)]
        if asked == [True, False]:
            raise TradeoffError(
                f"More than one column is named '{given}', so the later one is '{name}'. Rename "
                f"one, or name '{name}' in an option too, such as --exclude."
            )


def remembered(file: "Reading") -> dict[str, Spelling]:
    """Each column's spelling, with the size of its numbers, which tells shares from percentages."""
    numbers = [name for name, cells in file.table.items() if cells.dtype.kind in "iuf"]
    sizes = {
        name: file.table[name].dropna().abs().to_numpy(float).max(initial=1) for name in numbers
    }
    return {
        name: replace(spelling, largest=float(sizes.get(name, 1)))
        for name, spelling in file.spellings.items()
    }


def with_spellings(model: Model, spellings: dict[str, Spelling]) -> Model:
    """The model, which now reads new rows as its training file was read."""
    details = model.details
    roles = details.target.scale.exposure_name, details.roles.time, details.roles.weights
    others = [name for name in (*details.target.names, *roles) if name in spellings]
    schema = details.schema.spelled(spellings, others)
    encoder = details.encoder and replace(details.encoder, schema=schema)
    return replace(model, details=replace(details, schema=schema, encoder=encoder))


@dataclass(frozen=True)
class Rows:
    """The library counts rows from 1. The commands number them as a spreadsheet does."""

    lines: Ints | None  # None for a table in parts, whose rows the library has numbered

    def number(self, position: int) -> int:
        return position + 1 if self.lines is None else int(self.lines[position])

    def message(self, error: Exception) -> str:
        """Of an error or a warning."""
        return renumbered(message_of(error), self.number)

    @contextmanager
    def in_errors(self) -> Iterator[None]:
        try:
            yield
        except TradeoffError as error:
            raise TradeoffError(self.message(error)) from error

    def findings(self, findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
        return tuple(Finding(each.code, renumbered(each.message, self.number)) for each in findings)

    def model(self, model: Model) -> Model:
        findings = self.findings(model.findings)
        review = model.details.review and model.details.review.renumbered(self.number)
        return replace(model, findings=findings, details=replace(model.details, review=review))


@dataclass(frozen=True)
class Summary:
    """A selection as the command prints it."""

    selection: "Selection"
    rows: Rows

    def to_dict(self) -> dict[str, Any]:
        selection, number = self.selection, self.rows.number
        facts = selection.to_dict()
        facts["findings"] = plain(self.rows.findings(selection.findings))
        if diagnosis := selection.details.diagnosis:
            facts["diagnosis"]["findings"] = plain(self.rows.findings(diagnosis.findings))
        if facts["checks"]:
            for outlier in facts["checks"]["outliers"] or ():
                outlier["row"] = number(outlier["row"] - 1)
        if cell := facts["wild_cell"]:
            cell["row"] = number(cell["row"] - 1)
            cell["other_rows"] = [number(row - 1) for row in cell["other_rows"]]
        return facts

    def __str__(self) -> str:
        from tradeoff.present.report import rows
        from tradeoff.present.text.selection import selection_text
        from tradeoff.selection.result import selection_summary

        return selection_text(rows.renumbered(selection_summary(self.selection), self.rows.number))
