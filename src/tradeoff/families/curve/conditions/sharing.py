"""Which parameters the conditions may share, and the F test of sharing them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from tradeoff.base.arrays import Bools, Floats
from tradeoff.families.curve.conditions.search import JointSearch
from tradeoff.families.curve.fitting import CurveSetup
from tradeoff.families.curve.readings import Readings
from tradeoff.losses.catalogue import as_loss
from tradeoff.solvers.curves.joint import Descent

_MOST_FOR_EVERY_WAY = 5  # parameters; with more, only one is shared or left apart at a time


def sharings(setup: CurveSetup, given: Sequence[str] | None) -> tuple[tuple[str, ...], ...]:
    """The ways to compare, from the one that shares least. A fixed parameter is in none."""
    free = np.array(setup.parameters)[setup.lows < setup.highs].tolist()
    if given is not None:
        return (tuple(name for name in free if name in given),)
    sizes = range(len(free) + 1)
    tried = sizes if len(free) <= _MOST_FOR_EVERY_WAY else [*sizes[:2], *sizes[-2:]]
    return tuple(way for size in tried for way in combinations(free, size))


def count_parameters(setup: CurveSetup, readings: Readings, shared: Bools) -> int:
    """Those that are fitted. A condition determines no more of its own than it has levels."""
    free = setup.lows < setup.highs
    own = np.minimum(np.count_nonzero(readings.weights, axis=1), (free & ~shared).sum())
    return int(own.sum() + (free & shared).sum())


@dataclass(frozen=True, eq=False)
class Differences:
    """For each parameter, the F test of "the same in all conditions". Part of the file's format.

    The arrays are (targets, parameters). `residual_df` is infinite for counts, whose variance is
    known, so that `f` is the likelihood ratio's chi-square over `df`.
    """

    parameters: tuple[str, ...]
    f: Floats
    df: Floats
    residual_df: Floats
    p: Floats


def differences(searches: list[JointSearch], assumed: Bools) -> Differences:
    """With a search for each target. Each test takes the other `assumed` parameters as shared."""
    setup, tests = searches[0].setup, []
    free = setup.lows < setup.highs
    if not free.any():
        return Differences((), *np.empty((4, len(searches), 0)))
    each = np.eye(len(free), dtype=bool)[free]
    ways, places = np.unique([*(assumed | each), *(assumed & ~each)], axis=0, return_inverse=True)
    for search in searches:
        fits = list(zip(ways, search.sharing(ways, thorough=True), strict=True))
        pairs = places.reshape(2, -1).T
        tests.append([f_test(search, *fits[together], *fits[apart]) for together, apart in pairs])
    names = tuple(np.array(setup.parameters)[free].tolist())
    return Differences(names, *np.moveaxis(np.reshape(tests, (len(searches), -1, 4)), 2, 0))


def f_test(
    search: JointSearch, shared: Bools, together: Descent, fewer: Bools, apart: Descent
) -> tuple[float, float, float, float]:
    """F, its two degrees of freedom, and p: for sharing these, against sharing only `fewer`."""
    from scipy.special import chdtrc, fdtrc

    setup, readings = search.setup, search.readings
    count = count_parameters(setup, readings, fewer)
    df, residual_df = (
        count - count_parameters(setup, readings, shared),
        readings.counts.sum() - count,
    )
    rise = max(together.costs.sum() - apart.costs.sum(), 0) if df > 0 else np.nan
    with np.errstate(all="ignore"):
        if as_loss(readings.loss).fixed_dispersion:
            return np.divide(rise, df), df, np.inf, chdtrc(df, rise)
        noise = readings.pearson(apart.values).sum() + readings.rounding.sum()
        f = np.divide(rise, df) / (noise / residual_df) if residual_df > 0 else np.nan
        return f, df, residual_df, fdtrc(df, residual_df, f)
