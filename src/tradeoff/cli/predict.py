"""`tradeoff predict`."""

import warnings
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Option

import tradeoff
from tradeoff.base.errors import TradeoffError, counted, listing
from tradeoff.base.files import PREDICTIONS, write_atomically
from tradeoff.base.names import find_column, matching
from tradeoff.cli import reading
from tradeoff.cli.outputs import check_outputs
from tradeoff.cli.streams import emit, note

if TYPE_CHECKING:
    from tradeoff.cli.new_rows import NewRows
    from tradeoff.cli.source import Rows
    from tradeoff.io.options import Options
    from tradeoff.io.table import Reading


def predict(
    model: reading.SavedModel,
    data: reading.Data,
    interval: Annotated[
        float | None, Option(metavar="LEVEL", help="Add low and high, such as for 0.9.")
    ] = None,
    quantile: Annotated[
        str | None,
        Option(metavar="Q,...", help="Add the value that this share of targets will not exceed."),
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="Add a baseline, and what each column adds to it.")
    ] = False,
    of: Annotated[
        str | None, Option(metavar="NAME", help="The class or the target to explain.")
    ] = None,
    plot: Annotated[
        str | None, Option(metavar="FILE", help="Draw one row's reasons to a .png, .svg or .pdf.")
    ] = None,
    row: Annotated[
        int | None, Option(metavar="N", help="The row to draw, as a spreadsheet numbers it.")
    ] = None,
    invert: Annotated[
        bool, Option("--invert", help="Find x for each reading of the target, with an interval.")
    ] = False,
    exposure: Annotated[
        str | None,
        Option(metavar="COLUMN", help="If not named as in training; none gives the rates."),
    ] = None,
    output: Annotated[str | None, Option(metavar="FILE", help="Write the CSV here.")] = None,
    trust: reading.Trust = False,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    delimiter: reading.Delimiter = None,
    header: reading.Header = None,
    decimal: reading.Decimal = None,
    date_order: reading.DateOrder = None,
    missing: reading.Missing = None,
) -> None:
    """Predict new rows with a saved model. Writes the table again as CSV, with the predictions."""
    from tradeoff.cli.new_rows import read_for
    from tradeoff.io.writing import as_csv

    check_outputs({"--output": output, "--plot": plot}, [model, data])
    shares = _shares(quantile)
    if (of or plot) and not explain:
        raise TradeoffError(f"{'--of' if of else '--plot'} is about the reasons. Add --explain.")
    if row is not None and not plot:
        raise TradeoffError("--row says which row to draw. Add --explain --plot FILE.")
    for option, given in {
        "--exposure": exposure,
        "--explain": explain,
        "--quantile": quantile,
    }.items():
        if invert and given:
            raise TradeoffError(
                f"--invert finds x from readings, or from rates. Leave {option} out."
            )
    fitted = tradeoff.load(model, trusted=trust)
    target = fitted.details.target
    if exposure and not target.scale.exposed:
        raise TradeoffError(f"{model} was fitted without an exposure. Leave --exposure out.")
    others = {name: name for name in target.names if invert}
    if target.scale.exposed and not invert:
        others[exposure or target.scale.exposure_name] = target.scale.exposure_name

    settings = sheet, encoding, delimiter, header, decimal, date_order, missing
    new = read_for(fitted, data, reading.reading_options(*settings), others, features=not invert)
    fitted = new.model
    if invert:
        readings = _readings(fitted, new.file, new.options, new.source).reset_index(drop=True)
        with new.numbering.in_errors():
            results = _inverted(fitted, readings, _conditions(new), interval, new.numbering)
    else:
        column = _exposure_column(fitted, exposure, new.names, new.source)
        exposures = None if column is None else new.cells(column)
        rows, drawn = new.table(without=[column] if column else []), _place(new, row) if plot else 0
        with new.numbering.in_errors():
            results = _predictions(fitted, rows, interval, shares, exposures) | _flags(fitted, rows)
            results |= _reasons(fitted, rows, of, exposures) if explain else {}
        if plot:
            from tradeoff.present.plots.style import save_figure

            own = None if exposures is None else exposures.iloc[[drawn]]
            save_figure(fitted.plot(row=rows.iloc[[drawn]], of=of, exposure=own), plot)
    content = as_csv(new.file, results).encode()
    if output:
        write_atomically(output, content, PREDICTIONS)
    else:
        emit(content.decode())


def _shares(text: str | None) -> list[float]:
    try:
        return [] if text is None else list(dict.fromkeys(map(float, text.split(","))))
    except ValueError:
        raise TradeoffError(
            f"Cannot read --quantile {text}. Give a share such as 0.9, or a list: 0.1,0.5,0.9."
        ) from None


def _place(new: "NewRows", row: int | None) -> int:
    """The position of the row to draw."""
    lines = new.numbering.lines.tolist()
    if row is None and len(lines) == 1:
        return 0
    if row not in lines:
        raise TradeoffError(
            f"--plot draws one row. Name it with --row, from {lines[0]:,} to {lines[-1]:,} as a "
            f"spreadsheet numbers {new.source}."
        )
    return int(lines.index(row))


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
    model: "tradeoff.Model", table: Any, level: float | None, shares: list[float], exposure: Any
) -> dict[str, Any]:
    """The columns to add for the target."""
    bounds = {}
    if level is not None:
        bounds["low"], bounds["high"] = model.interval(table, level, exposure=exposure)
    if shares:
        quantiles = model.quantile(table, shares, exposure=exposure)
        bounds |= {f"quantile_{share}": quantiles[:, k] for k, share in enumerate(shares)}
    if model.details.target.classes:
        probabilities = model.predict_proba(table)
        pairs = zip(model.details.target.classes, probabilities.T, strict=True)
        decided = {"prediction": model.classes[model.details.target.decide(probabilities)]}
        return decided | {f"probability_{name}": column for name, column in pairs}
    parts = {"prediction": model.predict(table, exposure=exposure)} | bounds
    targets, results = model.details.target.names, {}
    for index, target in enumerate(targets):
        suffix = f"_{target}" if len(targets) > 1 else ""
        for name, part in parts.items():
            results[name + suffix] = part.reshape(len(table), -1)[:, index]
    return results


def _reasons(model: "tradeoff.Model", table: Any, of: str | None, exposure: Any) -> dict[str, Any]:
    """The columns of `Model.explain`, after one that names any class that they are of."""
    from tradeoff.model.reasons import explained_outputs

    target, results = model.details.target, {}
    if target.classes:
        outputs = explained_outputs(target, model.predict_proba(table), of)
        results["explained_class"] = model.classes[outputs]
    frame = model.explain(table, of=of, exposure=exposure)
    several = frame.columns.nlevels > 1
    by_suffix = {f"_{name}": frame[name] for name in target.names} if several else {"": frame}
    names = ["baseline", *(f"reason_{name}" for name in model.details.schema.given)]
    for suffix, own in by_suffix.items():
        results |= {
            name + suffix: cells for name, cells in zip(names, own.to_numpy().T, strict=True)
        }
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


def _conditions(new: "NewRows") -> dict[str, Any]:
    """Their column by its name, if the model has conditions and the file has that column."""
    return {
        column.name: new.cells(name, column.levels)
        for column in new.model.details.schema.columns
        if column.conditions and (name := matching(column.name, new.names))
    }


def _inverted(
    model: "tradeoff.Model",
    readings: Any,
    conditions: dict[str, Any],
    level: float | None,
    rows: "Rows",
) -> dict[str, Any]:
    """The columns of `Model.invert`."""
    given = readings.to_frame().assign(**conditions)
    with warnings.catch_warnings(record=True, action="always") as cautions:
        found = model.invert(given) if level is None else model.invert(given, level)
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
