"""The families to compare when the user names none, from the table's shape alone."""

from tradeoff.data.dataset import Dataset
from tradeoff.families.family import Family
from tradeoff.families.polynomial import Polynomial
from tradeoff.families.ridge import Ridge
from tradeoff.families.spline import Spline


def default_families(data: Dataset) -> list[Family]:
    curved = int(data.encoder.continuous.sum())
    splines = [Spline()] if 0 < curved <= 60 else []
    return [Polynomial() if curved <= 20 else Polynomial(0), Ridge(), *splines]
