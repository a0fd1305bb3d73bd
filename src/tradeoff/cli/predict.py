"""`tradeoff predict`."""

import sys
from typing import Annotated, Any

from typer import Argument, Option

import tradeoff
from tradeoff.base.errors import counted, listing
from tradeoff.base.files import write_atomically
from tradeoff.base.names import matching, same_name
from tradeoff.cli import reading
from tradeoff.cli.outputs import check_outputs


def predict(
    model: Annotated[str, Argument(metavar="MODEL", help="A file from select --save.")],
    data: reading.Data,
    interval: Annotated[
        float | None, Option(metavar="LEVEL", help="Add low and high, such as for 0.9.")
    ] = None,
    output: Annotated[str | None, Option(metavar="FILE", help="Write the CSV here.")] = None,
    trust: Annotated[
        bool, Option("--trust", help="Load a model that holds someone's own estimator.")
    ] = False,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    delimiter: reading.Delimiter = None,
    header: reading.Header = None,
    decimal: reading.Decimal = None,
    date_order: reading.DateOrder = None,
    missing: reading.Missing = None,
) -> None:
    """Predict new rows with a saved model. Writes the table again as CSV, with the predictions."""
    from tradeoff.data.reading.table import read
    from tradeoff.data.writing import as_csv

    check_outputs({"--output": output}, [model, data])
    fitted = tradeoff.load(model, trusted=trust)
    columns, own = fitted._schema.columns, not fitted._encoder
    quantities = [c.name for c in columns if c.kind != "category" and not (own and c.as_text)]

    def verbatim(name: str) -> bool:
        return fitted._schema.named and not any(same_name(name, each) for each in quantities)

    options = sheet, encoding, delimiter, header, decimal, date_order, missing
    table, cells, mark, _ = read(data, reading.reading_options(verbatim, *options), every_row=True)
    rows = _with_levels(table, cells, columns).reset_index(drop=True)
    content = as_csv(cells, table, mark, _results(fitted, rows, interval)).encode()
    if output:
        write_atomically(output, content)
    else:
        print(content.decode(), end="")


def _with_levels(table: Any, cells: Any, columns: Any) -> Any:
    """NA is no empty cell where the model knows a category of that name."""
    from tradeoff.data.reading.options import MISSING

    kept = {}
    for column in columns:
        words = [word for word in MISSING if word and word in (*column.levels, *column.pooled)]
        if words and (name := matching(column.name, list(table.columns))):
            kept[name] = table[name].mask(cells[name].isin(words), cells[name])
    return table.assign(**kept)


def _results(model: Any, table: Any, level: float | None) -> dict[str, Any]:
    import numpy as np

    from tradeoff.views.text import printable

    parts = {"prediction": model.predict(table)}
    if level is not None:
        parts["low"], parts["high"] = model.interval(table, level)
    results = {
        name if len(model._targets) == 1 else f"{name}_{target}": values.reshape(len(table), -1)[
            :, index
        ]
        for index, target in enumerate(model._targets)
        for name, values in parts.items()
    }
    values = model._schema.read(table)
    outside = model._extent.outside(values)
    notes = {
        "outside the training data": (outside, "see the column extrapolated"),
        "with an empty cell": (np.isnan(values), "the training median stood in"),
    }
    for what, (cells, effect) in notes.items():
        if cells.any():
            names = listing(np.array(model._schema.names)[cells.any(axis=0)])
            count = counted(int(cells.any(axis=1).sum()), "row")
            print(printable(f"Note: {count} {what} in {names}; {effect}."), file=sys.stderr)
    return results | {"extrapolated": outside.any(axis=1)}
