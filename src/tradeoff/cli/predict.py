"""`tradeoff predict`."""

from collections.abc import Generator
from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import tradeoff
from tradeoff.base.errors import TradeoffError
from tradeoff.base.files import PREDICTIONS, is_parquet_name, replacing
from tradeoff.cli import reading
from tradeoff.cli.cluster import Jobs, Scheduler, cluster
from tradeoff.cli.outputs import check_outputs
from tradeoff.cli.streams import emit, note

if TYPE_CHECKING:
    from tradeoff.cli.new_rows import NewRows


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
    output: Annotated[
        str | None, Option(metavar="FILE", help="Write to this .csv or .parquet file.")
    ] = None,
    trust: reading.Trust = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    delimiter: reading.Delimiter = None,
    header: reading.Header = None,
    decimal: reading.Decimal = None,
    date_order: reading.DateOrder = None,
    missing: reading.Missing = None,
) -> None:
    """Predict new rows with a saved model. Writes the table again, with the predictions."""
    from tradeoff.cli.new_rows import NewTable
    from tradeoff.cli.predictions import Remark, Request, merged
    from tradeoff.io.writing import write_csv, write_parquet

    listed = reading.files_of(data)
    check_outputs({"--output": output, "--plot": plot}, [model, *reading.inputs(data, listed)])
    if listed and plot:
        raise TradeoffError("--plot draws one row. Give the file that holds it, or that row alone.")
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
    table = NewTable.of(
        fitted, data, listed, reading.reading_options(*settings), others, not invert
    )
    to_parquet = bool(output and is_parquet_name(output))
    request = Request(interval, shares, explain, of, invert, exposure, to_parquet)
    remarks: list[Remark] = []

    def pieces() -> Generator[Any, None, None]:
        for piece, own in table.each("Predicting", request.answer, jobs):
            remarks[:] = merged([*remarks, *own])
            yield piece

    with cluster(scheduler if listed else None), closing(pieces()) as found:
        if plot:
            request.draw(table.first, _place(table.first, row), plot)
        if not output:
            write_csv(found, lambda content: emit(content.decode()))
        else:
            with replacing(output, PREDICTIONS) as file:
                write_parquet(found, file) if to_parquet else write_csv(found, file.write)
    for remark in remarks:
        note(remark)


def _shares(text: str | None) -> list[float]:
    try:
        return [] if text is None else list(dict.fromkeys(map(float, text.split(","))))
    except ValueError:
        raise TradeoffError(
            f"Cannot read --quantile {text}. Give a share such as 0.9, or a list: 0.1,0.5,0.9."
        ) from None


def _place(new: "NewRows", row: int | None) -> int:
    """The position of the row to draw."""
    lines = new.file.table.index.tolist()
    if row is None and len(lines) == 1:
        return 0
    if row not in lines:
        raise TradeoffError(
            f"--plot draws one row. Name it with --row, from {lines[0]:,} to {lines[-1]:,} as a "
            f"spreadsheet numbers {new.source}."
        )
    return int(lines.index(row))
