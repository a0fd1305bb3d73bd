"""The options for reading a table, which the commands share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from tradeoff.data.reading.options import Options

Text = str | None
Data = Annotated[
    str,
    Argument(metavar="DATA", help="Delimited text, a workbook or Parquet; - is standard input."),
]
Sheet = Annotated[Text, Option(metavar="NAME", help="The workbook's sheet.")]
Encoding = Annotated[Text, Option(metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252.")]
Delimiter = Annotated[Text, Option(metavar="CHAR", help="Between cells; or tab, or space.")]
Header = Annotated[int | None, Option(metavar="LINE", help="The line with the column names.")]
Decimal = Annotated[Text, Option(metavar="MARK", help="The decimal mark: . or ,")]
DateOrder = Annotated[Text, Option(metavar="ORDER", help="dmy or mdy.")]
Missing = Annotated[Text, Option(metavar="A,B", help="Further spellings of an empty cell.")]


def reading_options(
    verbatim: Callable[[str], bool],
    sheet: Text,
    encoding: Text,
    delimiter: Text,
    header: int | None,
    decimal: Text,
    date_order: Text,
    missing: Text,
) -> "Options":
    from tradeoff.data.reading.options import Options

    spellings = tuple(word.strip() for word in missing.split(",")) if missing else ()
    return Options(sheet, encoding, delimiter, header, decimal, date_order, spellings, verbatim)
