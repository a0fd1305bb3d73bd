"""A file or folder of new rows, read as a saved model's training file was."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from tradeoff.base.names import matching, same_name
from tradeoff.cli import reading
from tradeoff.cli.source import Rows, with_spellings
from tradeoff.cli.streams import note
from tradeoff.data.columns.spelling import MISSING, UNKNOWN
from tradeoff.io.folder import Folder
from tradeoff.io.listing import Listing
from tradeoff.io.options import Options
from tradeoff.io.table import Reading, source_name
from tradeoff.model.model import Model
from tradeoff.partitions.sample import unread
from tradeoff.partitions.table import tasks_on
from tradeoff.runtime.passes import Passes


class NewRows(NamedTuple):
    model: Model  # to predict the table with
    file: Reading
    options: Options
    source: str  # the file, as a message names it
    numbering: Rows

    @property
    def names(self) -> list[str]:
        return list(self.file.table.columns)

    def table(self, without: list[str]) -> pd.DataFrame:
        """Where features are matched by their places, any extra columns `without` must go."""
        schema, table = self.model.details.schema, self.file.table
        levels = {each.name: (*each.levels, *each.pooled) for each in schema.columns}
        kept = {
            name: self.cells(name, own)
            for given, own in levels.items()
            if set(own) & set(MISSING) and (name := matching(given, self.names))
        }
        table = table.reset_index(drop=True).assign(**kept)
        extra = not schema.named and len(self.names) > len(schema.given)
        return table.drop(columns=without) if extra else table

    def cells(self, name: str, labels: tuple[Any, ...] = ()) -> pd.Series:
        """A column, with words such as NA put back if they are among the model's `labels`."""
        cells, as_typed = self.file.table[name], self.file.sheet.cells[name]
        if words := [word for word in MISSING if word and word in labels]:
            cells = cells.mask(as_typed.isin(words), as_typed)
        return cells.reset_index(drop=True)


def _new_rows(model: Model, options: Options, source: str, file: Reading) -> NewRows:
    return NewRows(model, file, options, source, Rows(file.table.index.to_numpy()))


@dataclass(frozen=True)
class NewTable:
    """One file, or the `first` of a folder's pieces."""

    first: NewRows
    folder: Folder | None

    @classmethod
    def of(
        cls,
        model: Model,
        data: str,
        listed: Listing | None,
        options: Options,
        others: Mapping[str, str],
        features: bool = True,
    ) -> "NewTable":
        """`others` are further quantities to read, from each name here to that in training."""
        options = _as_in_training(model, options, others, features)
        if listed:
            folder, file = Folder.of(listed.files, options, every_row=True)
        else:
            folder, file = None, reading.read(data, options, every_row=True)
        # The reader has seen to the codes and units, and -100% is no code -1.
        if model.details.schema.named:
            model = with_spellings(model, dict.fromkeys(options.fitted, UNKNOWN))
        return cls(_new_rows(model, options, source_name(data), file), folder)

    @property
    def rows_of(self) -> Callable[[Reading], NewRows]:
        """For another piece. Workers can take it, as it holds none of the first."""
        return partial(_new_rows, self.first.model, self.first.options, self.first.source)

    def each(
        self, label: str, work: Callable[[NewRows], Any], jobs: int | None
    ) -> Generator[Any, None, None]:
        """The work on each piece, in order."""
        if not self.folder:
            with self.first.numbering.in_errors():
                result = work(self.first)
            yield result
            return
        tasks = tasks_on(self.folder, partial(_worked_on, work, self.rows_of))
        remarks = {}
        for number, remark, result in Passes(jobs, shown=True).in_order(label, tasks):
            remarks[number] = remark
            yield result
        files = [file.name for file, _ in self.folder.pieces]
        for finding in unread(
            files, set(remarks), {k: each for k, each in remarks.items() if each}
        ):
            note(finding.message)


def _worked_on(
    work: Callable[[NewRows], Any],
    rows_of: Callable[[Reading], NewRows],
    number: int,
    file: Reading,
) -> tuple[int, str, Any]:
    return number, file.sheet.remark(), work(rows_of(file))


def _as_in_training(
    model: Model, options: Options, others: Mapping[str, str], features: bool
) -> Options:
    """Any column that the model does not use as a quantity stays text."""
    schema, as_given = model.details.schema, model.details.encoder is None
    quantities = list(others) + [
        column.name
        for column in schema.columns
        if features and column.kind != "category" and not (as_given and column.as_text)
    ]

    def verbatim(name: str) -> bool:
        return schema.named and not any(same_name(name, each) for each in quantities)

    spellings = dict.fromkeys(model.details.target.names, UNKNOWN)
    spellings |= {column.name: column.spelling for column in (*schema.columns, *schema.others)}
    spellings |= {name: spellings.get(trained, UNKNOWN) for name, trained in others.items()}
    return replace(options, verbatim=verbatim, fitted=spellings, known=list(spellings))
