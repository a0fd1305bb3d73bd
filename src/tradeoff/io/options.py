"""What the user can say to settle an ambiguous file."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from tradeoff.base.errors import TradeoffError, one_of, whole_number
from tradeoff.base.names import matching
from tradeoff.data.columns.spelling import UNKNOWN, Spelling


@dataclass(frozen=True)
class Options:
    """`header` is False if no line has names.

    With `plain`, text is typed as `read_table` promises its callers: dates with a zone come in UTC
    without one, and 13:45 and 5 mg stay text. The commands keep the zones and units for the model.
    """

    sheet: str | int | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header: int | None = None
    decimal: str | None = None
    date_order: str | None = None
    missing: tuple[str, ...] = ()
    verbatim: Callable[[str], bool] = lambda _: False  # by name, whether a column stays text
    declared: Callable[[str], bool] = lambda _: False  # by name, whether it is a declared category
    fitted: Mapping[str, Spelling] = field(default_factory=dict)  # a model's columns
    known: Sequence[str] = ()  # the names that are asked for, which show the line of names
    plain: bool = False
    lines_before: int = 0  # rows of the file that are not in the piece being read, but count

    def __post_init__(self) -> None:
        if self.decimal is not None:
            one_of("decimal mark", self.decimal, (".", ","))
        if self.date_order is not None:
            one_of("date order", self.date_order, ("dmy", "mdy"))
        if self.header is not None and self.header is not False:
            whole_number("header, the line with the column names,", self.header, 1)
        named = {"tab": "\t", "\\t": "\t", "space": " "}.get(self.delimiter or "", self.delimiter)
        if named is not None and (len(named) != 1 or named in '\r\n"'):
            raise TradeoffError(f"A delimiter is one character, 'tab' or 'space', not {named!r}.")
        object.__setattr__(self, "delimiter", named)

    def spelling(self, name: str) -> Spelling:
        """What is known of a column before it is read."""
        fitted = self.fitted.get(matching(name, list(self.fitted)) or "", UNKNOWN)
        return replace(fitted, missing=(*fitted.missing, *self.missing))

    def missing_in(self, names: Iterable[str]) -> set[str]:
        return {word for name in names for word in self.spelling(name).missing}
