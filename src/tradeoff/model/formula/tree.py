"""A model's formula as a tree, in no language. A `column` is a place in the schema."""

from collections.abc import Sequence
from dataclasses import dataclass

from tradeoff.base.arrays import Floats
from tradeoff.data.columns.schema import Schema
from tradeoff.data.encoding.calendar import CalendarTerm
from tradeoff.data.target import Label
from tradeoff.solvers.polynomials import Term


@dataclass(frozen=True)
class Number:
    value: float
    name: str = ""  # of a constant or a parameter, if people should read that instead


@dataclass(frozen=True)
class CellValue:
    """A column's number, in the data's own units."""

    column: int
    fill: float | None = None  # stands in for an empty cell


@dataclass(frozen=True)
class Level:
    """1 where a column holds this level, and otherwise 0. The level "" is an empty cell."""

    column: int
    level: str


@dataclass(frozen=True)
class Calendar:
    """A calendar term of a column of dates."""

    column: int
    term: CalendarTerm
    fill: float | None = None


@dataclass(frozen=True)
class Call:
    """An operator or a function, by its name in NumPy, or else one of these:

    - `log_x`, the logarithm of a polynomial's feature that was fitted on that scale;
    - `inverse_link`, the exponential that turns a fit to logarithms into a prediction;
    - `as_number`, a truth value as 0 or 1.
    """

    function: str
    operands: tuple["Node", ...]


@dataclass(frozen=True)
class MonomialSum:
    """A sum of monomials. It is flat, so that thousands of terms need no deep recursion."""

    variables: tuple["Node", ...]
    terms: Sequence[tuple[float, Term]]  # a coefficient, and the places of its factors
    digits: int  # significant digits of a coefficient that are enough to compute with


@dataclass(frozen=True)
class AtZero:
    """`otherwise`, but for the limits that it has where a cell is 0."""

    limits: tuple[tuple["Node", float], ...]
    otherwise: "Node"


@dataclass(frozen=True)
class Cases:
    """A formula for each level of a column."""

    column: int
    by_level: tuple[tuple[str, "Node"], ...]


Input = CellValue | Level | Calendar
Node = Number | Input | Call | MonomialSum | AtZero | Cases


def call(function: str, *operands: Node) -> Call:
    return Call(function, operands)


@dataclass(frozen=True)
class Estimates:
    """A table of one output's coefficients or parameters."""

    headings: tuple[str, str]  # of the names and of the values
    names: Sequence[str]
    values: Floats
    errors: Floats


@dataclass(frozen=True)
class Equations:
    """All that a printer is given."""

    schema: Schema
    inputs: Sequence[Input]
    targets: tuple[str, ...]
    outputs: Sequence[Node]  # one for each target, or the log odds of each class against the first
    classes: tuple[Label, ...] = ()
    takes_logs: bool = False  # whether `log_x` is among the functions
    unused: frozenset[int] = frozenset()  # columns among the inputs whose coefficients are all 0
    symbolic: Node | None = None  # an output with its parameters' names in place of their values
    scale_note: str = ""  # what the outputs or their coefficients stand for
    estimates: Sequence[Estimates] = ()
    estimates_note: str = ""

    @property
    def columns(self) -> list[int]:
        return list(dict.fromkeys(each.column for each in self.inputs))

    @property
    def levels(self) -> dict[int, tuple[str, ...]]:
        """The levels of each column that is a category."""
        return {c: levels for c in self.columns if (levels := self.schema.columns[c].levels)}

    @property
    def calendar(self) -> list[Calendar]:
        return [each for each in self.inputs if isinstance(each, Calendar)]

    @property
    def unseen_times(self) -> list[Calendar]:
        """A mark for each weekday, month or hour that training lacked."""
        marks = (
            Calendar(each.column, mark, fill=0)
            for each in self.calendar
            for mark in each.term.unseen()
        )
        return list(dict.fromkeys(marks))
