"""The ways of choosing a candidate that `simulate_selection` compares."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal

import numpy as np

from tradeoff.base.arrays import Ints
from tradeoff.base.errors import TradeoffError
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import Criterion, Folds
from tradeoff.data.splits.splitting import criterion_in
from tradeoff.families.abilities import Smoother
from tradeoff.families.family import Family
from tradeoff.validation.information import why_undefined

Criteria = str | float | Iterable[str | float] | None  # the argument

_HOLD_OUT = 0.2  # as in `select`
_FOLDS = 5  # as in `select`
_DEFAULT = "training", "hold-out", f"{_FOLDS}-fold", "loo", "gcv", "aic", "bic", "cp"
_MOST_CRITERIA = 12  # as many as a figure can tell apart
_SPELLINGS = {  # without hyphens, spaces or underscores
    "train": "training",
    "trainingerror": "training",
    "holdout": str(_HOLD_OUT),
    "kfold": str(_FOLDS),
    "leaveoneout": "loo",
}


@dataclass(frozen=True)
class InSample:
    """The training error, as it is or corrected by a `criterion`."""

    name: str
    criterion: Criterion | None = None


@dataclass(frozen=True)
class OutOfSample:
    """The error on held-out rows: in `count` folds, or on so many rows of one hold-out."""

    name: str
    kind: Literal["folds", "hold-out"]
    count: int

    @property
    def fits(self) -> int:
        return self.count if self.kind == "folds" else 1

    def folds(self, order: Ints) -> Folds:
        """The splits of a training set whose rows have been shuffled into this order."""
        rows = len(order)
        if self.kind == "hold-out":
            test, train = np.split(order, [self.count])
            return Folds(rows, [np.sort(test)], [np.sort(train)], self.name)
        tests = [np.sort(order[fold :: self.count]) for fold in range(self.count)]
        return Folds(rows, tests, None, self.name)


Chooser = InSample | OutOfSample


def choosers_of(criteria: Criteria, family: Family, pilot: Dataset) -> list[Chooser]:
    """The checked argument. None means all that are defined and need no refit for every row."""
    if criteria is None:
        criteria = [name for name in _DEFAULT if _suits(name, family, pilot)]
    elif isinstance(criteria, str) or not isinstance(criteria, Iterable):
        criteria = [criteria]
    choosers = list(dict.fromkeys(_chooser(each, family, pilot) for each in criteria))
    if not 0 < len(choosers) <= _MOST_CRITERIA:
        raise TradeoffError(
            f"criteria lists {len(choosers)}. Give from 1 to {_MOST_CRITERIA}, such as "
            "['loo', 'aic']."
        )
    return choosers


def _suits(name: str, family: Family, pilot: Dataset) -> bool:
    if criterion := criterion_in(name):
        return why_undefined(criterion, family, pilot) is None
    if name == "loo":
        return family.offers(Smoother, pilot)
    return name != f"{_FOLDS}-fold" or len(pilot) >= _FOLDS


def _chooser(given: object, family: Family, pilot: Dataset) -> Chooser:
    """Its name is the caller's own spelling, or such as "5-fold" for a bare number."""
    rows, name = len(pilot), str(given).strip().lower()
    word = re.sub(r"(?<=\w)[-_ ]", "", name)
    word = _SPELLINGS.get(word, word)
    if word == "training":
        return InSample(name)
    if word == "loo":
        return OutOfSample(name, "folds", rows)
    if criterion := criterion_in(word):
        if why := why_undefined(criterion, family, pilot):
            raise TradeoffError(f"The criterion '{criterion}' {why}. Leave it out of criteria.")
        return InSample(name, criterion)

    number = _number_in(word) if isinstance(given, str) else given
    worded = any(letter.isalpha() for letter in name) and isinstance(given, str)
    if isinstance(number, Integral) and int(number) >= 2:
        if int(number) > rows:
            raise TradeoffError(
                f"Cannot make {number} folds from {rows:,} rows. Give fewer folds, or a larger n."
            )
        return OutOfSample(name if worded else f"{number}-fold", "folds", int(number))
    if isinstance(number, Real) and 0 < float(number) < 1:
        held = min(max(round(float(number) * rows), 1), rows - 1)
        return OutOfSample(
            name if worded else f"{100 * float(number):g}% hold-out", "hold-out", held
        )
    raise TradeoffError(
        f"Unknown criterion {given!r}. Choose from 'training', 'hold-out', 'loo', 'gcv', 'aic', "
        "'bic' and 'cp', a number of folds such as '10-fold', or a fraction to hold out."
    )


def _number_in(word: str) -> float | None:
    """From "10", "10fold", "0.3" or "30%holdout"."""
    if folds := re.fullmatch(r"(\d{1,9})(fold)?", word):
        return int(folds[1])
    if percent := re.fullmatch(r"(\d+\.?\d*)% ?holdout", word):
        return float(percent[1]) / 100
    return float(word) if re.fullmatch(r"0?\.\d+", word) else None
