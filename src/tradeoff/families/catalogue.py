"""The built-in families by name, and whatever a caller may pass as a family."""

from typing import Any

from tradeoff.base.errors import TradeoffError, one_of
from tradeoff.families.boosting import Boosting
from tradeoff.families.estimator import Estimator
from tradeoff.families.family import Family
from tradeoff.families.forest import Forest
from tradeoff.families.gaussian_basis import GaussianBasis
from tradeoff.families.kernel_ridge import KernelRidge
from tradeoff.families.neighbors import Neighbors
from tradeoff.families.polynomial import Polynomial
from tradeoff.families.ridge import Ridge
from tradeoff.families.spline import Spline

FAMILIES: dict[str, type[Family]] = {
    family.kind: family
    for family in (
        Polynomial,
        Ridge,
        GaussianBasis,
        Spline,
        KernelRidge,
        Neighbors,
        Boosting,
        Forest,
    )
}


def as_family(value: Any) -> Family:
    """A family, a family's name, or a scikit-learn regressor."""
    if isinstance(value, Family):
        return value
    if isinstance(value, str):
        return FAMILIES[one_of("family", value.strip().lower(), list(FAMILIES))]()
    return Estimator(value)


def as_families(value: Any) -> list[Family]:
    families = [as_family(item) for item in (value if isinstance(value, list | tuple) else [value])]
    if not families:
        raise TradeoffError("The list of families is empty. Name one, or leave it out.")
    return families
