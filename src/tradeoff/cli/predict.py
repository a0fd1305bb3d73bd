"""`tradeoff predict`."""

import warnings
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Argument, Option

import tradeoff
from tradeoff.base.errors import TradeoffError, counted, listing
from tradeoff.base.files import PREDICTIONS, write_atomically
from tradeoff.base.names import find_column, matching, same_name
from tradeoff.cli import reading
from tradeoff.cli.outputs import check_outputs
from tradeoff.cli.streams import emit, note

if TYPE_CHECKING:
    from tradeoff.cli.source import Rows
    from tradeoff.io.options import Options
    from tradeoff.io.table import Reading


def predict(
    model: Annotated[str, Argument(metavar="MODEL", help="A file from select --save.")],
    data: reading.Data,
    interval: Annotated[
        float | None, Option(metavar="LEVEL", help="Add low and high, such as for 0.9.")
    ] = None,
    invert: Annotated[
        bool, Option("--invert", help="Find x for each reading of the target, with an interval.")
    ] = False,
    exposure: Annotated[
        str | None,
        Option(metavar="COLUMN", help="If not named as in training; none gives the rates."),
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
    from tradeoff.cli.source import Rows, with_spellings
    from tradeoff.data.columns.spelling import UNKNOWN
    from tradeoff.io.table import source_name
    from tradeoff.io.writing import as_csv

    check_outputs({"--output": output}, [model, data])
    fitted = tradeoff.load(model, trusted=trust)
    schema, as_given = fitted.details.schema, fitted.details.encoder is None
    quantities = [
        column.name
        for column in schema.columns
        if column.kind != "category" and not (as_given and column.as_text)
    ]
    if invert:
        if exposure:
            raise TradeoffError("--invert takes rates as its readings. Leave --exposure out.")
        quantities = list(fitted.details.target.names)
    if exposure and not fitted.details.target.scale.exposed:
        raise TradeoffError(f"{model} was fitted without an exposure. Leave --exposure out.")
    if fitted.details.target.scale.exposed and not invert:
        quantities.append(exposure or fitted.details.target.scale.exposure_name)

    def verbatim(name: str) -> bool:
        """Whether to keep a column as text, because the model does not use it as a quantity."""
        return schema.named and not any(same_name(name, each) for each in quantities)

    spellings = dict.fromkeys(fitted.details.target.names, UNKNOWN)
    spellings |= {column.name: column.spelling for column in (*schema.columns, *schema.others)}
    if exposure:
        spellings[exposure] = spellings.get(fitted.details.target.scale.exposure_name, UNKNOWN)

    settings = sheet, encoding, delimiter, header, decimal, date_order, missing
    options = reading.reading_options(
        *settings, verbatim=verbatim, fitted=spellings, known=list(spellings)
    )
    file, source = reading.read(data, options, every_row=True), source_name(data)
    if schema.named:  # the reader has seen to the codes and units, and -100% is no code -1
        fitted = with_spellings(fitted, dict.fromkeys(spellings, UNKNOWN))
    numbering = Rows(file.table.index.to_numpy())
    if invert:
        readings = _readings(fitted, file, options, source)
        with numbering.in_errors():
            results = _inverted(fitted, readings, interval, numbering)
    else:
        rows = _with_levels(file.table, file.sheet.cells, schema.columns).reset_index(drop=True)
        column = _exposure_column(fitted, exposure, list(rows.columns), source)
        exposures = None if column is None else rows[column]
        if column is not None and not schema.named and len(rows.columns) > len(schema.given):
            rows = rows.drop(columns=column)  # the features are matched by their places
        with numbering.in_errors():
            results = _predictions(fitted, rows, interval, exposures) | _flags(fitted, rows)
    content = as_csv(file, results).encode()
    if output:
        write_atomically(output, content, PREDICTIONS)
    else:
        emit(content.decode())


def _with_levels(table: Any, cells: Any, columns: Any) -> Any:
    """The table, with words such as NA put back where the model has a category of that name."""
    from tradeoff.data.columns.spelling import MISSING

    kept = {}
    for column in columns:
        words = [word for word in MISSING if word and word in (*column.levels, *column.pooled)]
        if words and (name := matching(column.name, list(table.columns))):
            kept[name] = table[name].mask(cells[name].isin(words), cells[name])
    return table.assign(**kept)


def _exposure_column(
    model: "tradeoff.Model", given: str | None, columns: list[str], source: str
) -> str | None:
    if not model.details.target.scale.exposed or (given and given.lower() == "none"):
        return None
    if given:
        return find_column(given, columns, source)
    name = model.details.target.scale.exposure_name
    if (found := matching(name, columns)) is None:
        raise TradeoffError(
            f"The model's exposure, '{name}', is not in {source}. Name its column with --exposure, "
            "or give --exposure none for the rates."
        )
    return found


def _predictions(
    model: "tradeoff.Model", table: Any, level: float | None, exposure: Any
) -> dict[str, Any]:
    """The columns to add for the target."""
    bounds = {}
    if level is not None:
        bounds["low"], bounds["high"] = model.interval(table, level, exposure=exposure)
    if model.details.target.classes:
        probabilities = model.predict_proba(table)
        pairs = zip(model.details.target.classes, probabilities.T, strict=True)
        likeliest = {"prediction": model.classes[probabilities.argmax(axis=1)]}
        return likeliest | {f"probability_{name}": column for name, column in pairs}
    parts = {"prediction": model.predict(table, exposure=exposure)} | bounds
    targets, results = model.details.target.names, {}
    for index, target in enumerate(targets):
        suffix = f"_{target}" if len(targets) > 1 else ""
        for name, part in parts.items():
            results[name + suffix] = part.reshape(len(table), -1)[:, index]
    return results


def _readings(model: "tradeoff.Model", file: "Reading", options: "Options", source: str) -> Any:
    """The column that is named as the target was, or stands alone."""
    from tradeoff.io.columns import typed

    target, columns = model.details.target.names[0], list(file.table.columns)
    if name := matching(target, columns):
        return file.table[name]
    if len(columns) > 1 or matching(model.details.schema.names[0], columns):
        raise TradeoffError(
            f"--invert reads the column '{target}', which {source} lacks. It has "
            f"{listing(columns, 12)}: rename the one that holds the readings."
        )
    if options.header is None:
        raise TradeoffError(
            f"--invert reads the column '{target}', but {source} starts with '{columns[0]}'. If "
            f"that is a reading, give --header none; if a name, --header {file.table.index[0] - 1}."
        )
    renamed = file.sheet._replace(cells=file.sheet.cells.set_axis([target], axis=1))
    return typed(renamed, options)[0][target]


def _inverted(
    model: "tradeoff.Model", readings: Any, level: float | None, rows: "Rows"
) -> dict[str, Any]:
    """The columns of `Model.invert`."""
    readings = readings.reset_index(drop=True)
    with warnings.catch_warnings(record=True, action="always") as cautions:
        found = model.invert(readings) if level is None else model.invert(readings, level)
    notes = [rows.message(cast(Warning, caution.message)) for caution in cautions]
    if empty := int(readings.isna().sum()):
        notes.append(f"{counted(empty, 'row')} with no reading, and so with no x.")
    if beyond := int(found.extrapolated.sum()):
        notes.append(
            f"{counted(beyond, 'reading')} beyond the standards; see the column extrapolated."
        )
    if never := int((found.extrapolated & found.x.isna()).sum()):
        notes.append(f"{counted(never, 'reading')} that the curve never reaches, and so with no x.")
    for each in notes:
        note(each)
    return {name: column.to_numpy() for name, column in found.items()}


def _flags(model: "tradeoff.Model", table: Any) -> dict[str, Any]:
    """The column `extrapolated`. Rows that are so, or incomplete, are noted on stderr."""
    import numpy as np

    details = model.details
    values = details.schema.read(table)
    outside, new_blanks = details.outside(values), details.new_blanks(values)
    notes = {
        "outside the training data": (outside, "see the column extrapolated"),
        "with an empty cell": (
            np.isnan(values),
            "the training median stood in" if details.encoder else "the estimator got it as it is",
        ),
        "with a gap that no training row had": (new_blanks, "see the column extrapolated"),
    }
    for what, (cells, effect) in notes.items():
        if cells.any():
            names = listing(np.array(details.schema.names)[cells.any(axis=0)])
            count = counted(int(cells.any(axis=1).sum()), "row")
            note(f"{count} {what} in {names}; {effect}.")
    return {"extrapolated": details.extrapolated(values)}
