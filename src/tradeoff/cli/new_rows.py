"""A file of new rows, read as a saved model's training file was."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from tradeoff.base.names import matching, same_name
from tradeoff.cli import reading
from tradeoff.cli.source import Rows, with_spellings
from tradeoff.data.columns.spelling import MISSING, UNKNOWN
from tradeoff.io.options import Options
from tradeoff.io.table import Reading, source_name
from tradeoff.model.model import Model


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


def read_for(
    model: Model, data: str, options: Options, others: Mapping[str, str], features: bool = True
) -> NewRows:
    """`others` are further quantities to read, each by its name here to its name in training.

    Any column that the model does not use as a quantity stays text.
    """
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
    options = replace(options, verbatim=verbatim, fitted=spellings, known=list(spellings))
    file = reading.read(data, options, every_row=True)
    if schema.named:  # the reader has seen to the codes and units, and -100% is no code -1
        model = with_spellings(model, dict.fromkeys(spellings, UNKNOWN))
    return NewRows(model, file, options, source_name(data), Rows(file.table.index.to_numpy()))
