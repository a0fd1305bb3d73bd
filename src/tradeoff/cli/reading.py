"""The options for reading a table or a model, which the commands share."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from tradeoff.base import errors
from tradeoff.base.errors import TradeoffError
from tradeoff.cli.streams import note

if TYPE_CHECKING:
    from tradeoff.io.listing import Listing
    from tradeoff.io.options import Options
    from tradeoff.io.table import Reading

Text = str | None
Data = Annotated[
    str,
    Argument(
        metavar="DATA",
        help="Delimited text, a workbook or Parquet; - is standard input. Or a folder or pattern "
        "of Parquet or CSV files, the pattern in quotes.",
    ),
]
SavedModel = Annotated[str, Argument(metavar="MODEL", help="A file from select --save.")]
Trust = Annotated[bool, Option("--trust", help="Load a model that holds someone's own estimator.")]
Sheet = Annotated[Text, Option(metavar="NAME", help="The workbook's sheet.")]
Encoding = Annotated[Text, Option(metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252.")]
Delimiter = Annotated[Text, Option(metavar="CHAR", help="Between cells; or tab, or space.")]
Header = Annotated[Text, Option(metavar="LINE", help="The line with the column names, or none.")]
Decimal = Annotated[Text, Option(metavar="MARK", help="The decimal mark: . or ,")]
DateOrder = Annotated[Text, Option(metavar="ORDER", help="dmy or mdy.")]
Missing = Annotated[Text, Option(metavar="A,B", help="Further spellings of an empty cell.")]


def reading_options(
    sheet: Text,
    encoding: Text,
    delimiter: Text,
    header: Text,
    decimal: Text,
    date_order: Text,
    missing: Text,
    **columns: Any,
) -> "Options":
    """The options as typed, for the reader. `columns` are what the command knows of those."""
    from tradeoff.io.options import Options

    spellings = tuple(word.strip() for word in missing.split(",")) if missing else ()
    return Options(
        sheet, encoding, delimiter, _line(header), decimal, date_order, spellings, **columns
    )


def _line(header: Text) -> int | None:
    if header is None:
        return None
    if header.lower() == "none":
        return False
    if not header.isdecimal():
        raise TradeoffError(f"--header takes the number of a line, or none, not {header!r}.")
    return int(header)


def read(data: str, options: "Options", every_row: bool = False) -> "Reading":
    """The file. Lines that were left out of it are noted on stderr."""
    from tradeoff.io import table

    file = table.read(data, options, every_row)
    if remark := file.sheet.remark():
        note(remark)
    return file


def files_of(data: str) -> "Listing | None":
    """The files of a table that is read in parts; None for one that is read whole."""
    from tradeoff.io import listing
    from tradeoff.runtime.passes import need_dask

    if listed := listing.files_of(data):
        need_dask(f"{data} is read in parts, which")
        if others := listed.others:
            note(f"Left out {errors.listing(others)}, as no Parquet or CSV.")
    return listed


def inputs(data: str, listed: "Listing | None") -> list[str]:
    return [file.name for file in listed.files] if listed else [data]
