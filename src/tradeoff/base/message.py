"""Messages that name rows, and that can name them again by a reader's own numbers."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

Numbering = Callable[[int], int]  # from a row's position, counted from 0, to the reader's number


class Row(NamedTuple):
    number: int  # in the caller's table, counted from 1


class Message(str):
    """Text made of words and rows, which it keeps apart. It suits a finding, error or warning.

    The words are never searched, so a column that is called "row 3" keeps its name. An f-string
    would turn the rows into words: give a message to another as one of its parts instead.

    >>> message = Message("Column 'row 3' is empty in row ", Row(3), ".")
    >>> renumbered(message, lambda position: position + 1_000)
    "Column 'row 3' is empty in row 1,002."
    """

    parts: tuple[str | Row, ...]

    def __new__(cls, *parts: str | Row) -> Self:
        words = (f"{part.number:,}" if isinstance(part, Row) else part for part in parts)
        message = super().__new__(cls, "".join(words))
        message.parts = tuple(each for part in parts for each in _parts(part))
        return message


def _parts(text: str | Row) -> tuple[str | Row, ...]:
    return text.parts if isinstance(text, Message) else (text,)


def joined(separator: str, texts: Iterable[str]) -> Message:
    """As `separator.join(texts)`, with their rows kept."""
    parts = [part for text in texts for part in (separator, text)]
    return Message(*parts[1:])


def rows_in(text: str) -> tuple[int, ...]:
    return tuple(int(part.number) for part in _parts(text) if isinstance(part, Row))


def renumbered(text: str, number_of: Numbering) -> str:
    """Plain text names no row, and stays as it is."""
    parts = (Row(number_of(p.number - 1)) if isinstance(p, Row) else p for p in _parts(text))
    return Message(*parts) if rows_in(text) else text


def message_of(error: BaseException) -> str:
    """As `str(error)`, with its rows kept."""
    return next((each for each in error.args if isinstance(each, Message)), str(error))
