"""The built-in families by name, and whatever a caller may pass as a family."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from tradeoff.base.errors import TradeoffError, one_of
from tradeoff.base.inputs import Regressor
from tradeoff.families.blend import Blend
from tradeoff.families.curve.curve import Curve
from tradeoff.families.curve.named import NAMED
from tradeoff.families.estimator import Estimator
from tradeoff.families.family import Family
from tradeoff.families.kernel.kernel_ridge import KernelRidge
from tradeoff.families.linear.gaussian_basis import GaussianBasis
from tradeoff.families.linear.lasso import Lasso
from tradeoff.families.linear.polynomial import Polynomial
from tradeoff.families.linear.ridge import Ridge
from tradeoff.families.linear.spline import Spline
from tradeoff.families.logs import OnLogs
from tradeoff.families.naming import named_apart
from tradeoff.families.neighbors import Neighbors
from tradeoff.families.network import Network
from tradeoff.families.trees.boosting import Boosting
from tradeoff.families.trees.forest import Forest

FamilyLike = Family | str | Regressor
Families = FamilyLike | Sequence[FamilyLike] | Mapping[str, FamilyLike] | None

# From the plainest to the least plain, which is how ties are broken.
FAMILIES: dict[str, type[Family]] = {
    family.kind: family
    for family in (
        Polynomial,
        Ridge,
        Lasso,
        Curve,
        GaussianBasis,
        Spline,
        KernelRidge,
        Neighbors,
        Boosting,
        Forest,
        Network,
        Blend,
    )
}


def as_family(value: FamilyLike) -> Family:
    """A family, the name of a family or a curve, or a scikit-learn regressor."""
    if isinstance(value, Blend) and value.families:
        members = as_families(value.families)
        dated = value.calendar or any(member.calendar for member in members)
        return replace(value, families=members, calendar=dated)
    if isinstance(value, Family):
        return value
    if isinstance(value, str):
        name = one_of("family", value.strip().lower(), [*FAMILIES, *NAMED])
        return Curve(name).named(name) if name in NAMED else FAMILIES[name]()
    return Estimator(value)


def on_logs(family: FamilyLike, *, x: bool = False, y: bool = False, mean: bool = False) -> Family:
    """A family that is fitted on logarithms, but scored in the target's own units.

    So it can compete and blend with families on the plain scale, as in the default comparison.
    To fit and score a whole call on logarithms, use its `log_x` and `log_y` instead.

    Parameters
    ----------
    family
        A built-in family, or its name.
    x, y
        Whether to take the logarithm of the feature, and of the target. Without `mean` there must
        be a single feature, and a fit to the target's logarithm predicts the median.
    mean
        With `y` alone, for any features: predict the mean, by Duan's smearing estimate, and stay
        near the range of the training targets.

    Returns
    -------
    Family
        For `fit`, `validate`, `select`, `diagnose` or a `Blend`.

    Examples
    --------
    >>> from tradeoff import Polynomial, fit
    >>> power_law = on_logs(Polynomial(1), x=True, y=True)
    >>> fit([1, 2, 3], [1, 8, 27], power_law).predict([10]).round(6)
    array([1000.])
    """
    inner = as_family(family)
    if not inner.encoded or isinstance(inner, Blend | OnLogs):
        raise TradeoffError(
            f"on_logs takes one built-in family, not {inner.name}. Use log_x=True or log_y=True."
        )
    if not (x or y) or (mean and (x or not y)):
        raise TradeoffError("on_logs needs x=True, y=True or both; mean=True goes with y alone.")
    plain = replace(inner, alias="", calendar=False)  # the whole asks for the calendar
    return OnLogs(plain, x, y, mean, calendar=inner.calendar)


def as_families(value: Families) -> list[Family]:
    """One family, a list of them, or a dict of them by the names that results should use."""
    if isinstance(value, Mapping):
        families = [as_family(item).named(_checked_name(name)) for name, item in value.items()]
    else:
        given: Sequence[Any] = value if isinstance(value, list | tuple) else [value]
        families = [as_family(item) for item in given]
    if not families:
        raise TradeoffError("The list of families is empty. Name one, or leave it out.")
    return named_apart(families)


def _checked_name(name: object) -> str:
    if not isinstance(name, str) or not name.strip():
        raise TradeoffError(
            f'{name!r} cannot name a family. Give some text, as in {{"line": Polynomial(1)}}.'
        )
    return name
