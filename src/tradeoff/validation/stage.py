"""The rows on which one choice is made, and how they are split."""

from dataclasses import dataclass
from functools import cached_property

from tradeoff.base.types import Ints
from tradeoff.data.dataset import Dataset
from tradeoff.data.folds import Folds
from tradeoff.families.path import Setting
from tradeoff.validation.units import Units, make_units


@dataclass(frozen=True, eq=False)
class Stage:
    """All the rows, or an outer fold's training `rows` with the `unseen` ones that will test it.

    A list of stages is what tasks share. They hold one dataset between them and cut their own rows
    out on demand.
    """

    number: int
    whole: Dataset
    folds: Folds
    setting: Setting
    rows: Ints | None = None
    unseen: Ints | None = None

    def data(self) -> Dataset:
        return self.whole if self.rows is None else self.whole.take(self.rows)

    @cached_property
    def units(self) -> Units:
        return make_units(self.data(), self.folds)
