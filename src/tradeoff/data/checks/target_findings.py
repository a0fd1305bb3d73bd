"""What to know about the target: that another loss may suit it, or that a class is rare."""

import re

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.base.errors import counted, listing
from tradeoff.base.findings import Finding
from tradeoff.data.checks.row_numbers import name_words
from tradeoff.data.dataset import Dataset

_FEWEST_ROWS = 20  # fewer measurements may take two values by chance
_HEAD_ROWS = 100  # enough to clear a measured target without reading all of it
_MOST_CODES = 30  # more distinct whole numbers are likely a quantity, even under a class's name
_ZERO_SHARE = 0.05  # with fewer zeros, squared error seldom predicts a count below 0
_SKEW = 0.5  # the skewness of Poisson counts with mean 4; with a larger mean they are nearly normal
_TOP_SHARE = 0.02  # counts thin out towards their largest value; a scale's top is in use
_RARE_ROWS = 10  # with fewer, even a class's share is uncertain by over a third of itself

# All three are matched against a whole name, as `name_words` gives it.
_CLASS = re.compile(r"(.+ )?(class|label|category|type|kind|species|digit|cluster)( id| code)?")
_COUNT = re.compile(r"(.+ )?(counts?|cnt)|(n|num|number|count) .+")
_SCALE = re.compile(r"(.+ )?(rating|score|grade|stars|level|rank|scale|stage|age|percent)s?( .+)?")


def other_loss(data: Dataset, categorical: bool) -> list[Finding]:
    """For numbers that got squared error by default. `categorical` is about the caller's type."""
    if not data.target.squared or data.y.shape[1] > 1 or len(data) < _FEWEST_ROWS:
        return []
    name, y = data.target.names[0], data.y[:, 0]
    head = y[:_HEAD_ROWS]
    if (head % 1).any() and len(np.unique(head)) > _MOST_CODES:
        return []
    values, counts = np.unique(y, return_counts=True)
    words, whole = name_words(name), not (values % 1).any()
    coded = categorical or (whole and _CLASS.fullmatch(words))
    if len(values) == 2 or (coded and 2 < len(values) <= _MOST_CODES):
        message = (
            f"Target '{name}' takes only {len(values)} values, and was treated as a quantity. If "
            "they are classes, give loss='log' (--loss log) to get their probabilities. If not, "
            "loss='squared' says so."
        )
        return [Finding("looks-like-classes", message)]
    if whole and len(values) > 2 and _are_counts(words, values, counts / len(y)):
        message = (
            f"Target '{name}' looks like counts: whole numbers from {values[0]:,.0f} with a long "
            "upper tail. Squared error may predict below 0, and lets the largest decide. Give "
            "loss='poisson' (--loss poisson), or loss='squared' to keep it."
        )
        return [Finding("looks-like-counts", message)]
    return []


def _are_counts(words: str, values: Floats, shares: Floats) -> bool:
    """`values` are distinct, whole and sorted, and `shares` their shares of the rows."""
    if values[0] < 0 or _SCALE.fullmatch(words):
        return False
    centred = values - shares @ values
    if shares @ centred**3 < _SKEW * (shares @ centred**2) ** 1.5:
        return False
    if _COUNT.fullmatch(words):
        return True
    from_zero = values[0] == 0 and values[1] == 1 and shares[0] >= _ZERO_SHARE
    return bool(from_zero and shares[-1] <= _TOP_SHARE)


def rare_classes(data: Dataset) -> list[Finding]:
    if not data.target.classes:
        return []
    counts = data.y.sum(axis=0).astype(int)
    rare = np.flatnonzero(counts < _RARE_ROWS)
    if not len(rare):
        return []
    names = listing([str(data.target.classes[index]) for index in rare])
    if len(rare) == 1:
        subject = f"Class {names} has only {counted(int(counts[rare[0]]), 'row')}"
    else:
        subject = f"Classes {names} each have fewer than {_RARE_ROWS} rows"
    message = (
        f"{subject}. The probabilities of so rare a class are rough, and the error says little "
        "about it. Add rows of it, or merge it with a class like it."
    )
    return [Finding("rare-class", message)]
