"""Fitting one curve to one target, and judging each of its parameters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, get_args

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.base.errors import counted, listing
from tradeoff.families.curve import projection
from tradeoff.families.curve.equation import MOST_PARAMETERS, Equation
from tradeoff.families.curve.guessing import guesses
from tradeoff.families.curve.named import NamedCurve
from tradeoff.families.curve.residuals import DevianceResiduals, WeightedResiduals, residuals_of
from tradeoff.losses.loss import Loss
from tradeoff.losses.squared import SQUARED
from tradeoff.solvers.curves.nonlinear import (
    SCORING,
    SCOUTING,
    Effort,
    GaussNewton,
    Minimum,
    minimise,
)

# "vague" has a standard error, but one too large to mean much. "undetermined" has none.
ParameterStatus = Literal["fixed", "on a bound", "undetermined", "vague", "sound"]
_STATUSES: tuple[ParameterStatus, ...] = get_args(ParameterStatus)  # the first that applies

# How many of a named curve's basins are searched, if projection alone cannot finish the fit.
_FULL_SEARCHES = 3
# Evaluations for each parameter. From its own start, a named curve that needs more is sliding off
# along a valley, which changes its parameters and hardly its predictions.
_NAMED_EVALUATIONS = 100
_NAMED_SCORING = 8  # the same for a fit that is only scored
# A start's least prediction, as a share of the targets' mean. At 0 it would have no deviance.
_LEAST_MEAN = 0.01
_SAME_SQUARES = 1e-7  # sums of squares within this relative difference tie
# Over one standard error, a parameter's effect may depart from a line by this share.
_MOST_NONLINEARITY = 0.5
# A sum of squares is clearly lower if by this many noise variances. Other minima may well tie by
# chance.
_CLEARLY_LOWER = 10
_ROUNDING = 1e-14  # a sum of squares under this share of the constant's is an exact fit


class FailedFitError(Exception):
    """The message says why, to follow "failed: "."""


@dataclass(frozen=True, eq=False)
class CurveSetup:
    """A curve as it applies to one table. The arrays have an entry for each parameter."""

    formula: str
    features: tuple[str, ...]
    columns: Ints  # of the features, in the encoded matrix
    parameters: tuple[str, ...]
    start: Floats  # NaN where none is given
    lows: Floats
    highs: Floats
    named: NamedCurve | None = None
    origin: float = 0.0
    from_logs: bool = False  # whether a curve of doses finds their logarithms in the matrix
    log_y: bool = False  # whether the formula describes a target that is fitted on logarithms
    upright: bool = False  # whether a joint fit must keep each top above its bottom

    @property
    def on_fit_scale(self) -> str:
        return f"log({self.formula})" if self.log_y else self.formula

    def equation(self, X: Floats) -> Equation:
        """On the scale of the fit. `X` holds the features that the formula reads."""
        features = dict(zip(self.features, X.T, strict=True))
        return Equation(self.on_fit_scale, self.parameters, features)

    def positions(self, column: Floats) -> Floats:
        """The x of a named curve's shape, from the matrix's column."""
        return np.exp(column) if self.from_logs else column - self.origin

    @property
    def free(self) -> int:
        return int((self.lows < self.highs).sum())

    @property
    def projects(self) -> bool:
        """Whether, under squared error, variable projection alone finds its best fit."""
        if self.named is None or self.log_y or not np.isnan(self.start).all():
            return False
        linear = slice(self.named.linear)
        return bool(np.isinf([self.lows[linear], self.highs[linear]]).all())


def listed(parameters: Sequence[str], which: Bools) -> str:
    return listing(np.array(parameters)[which], MOST_PARAMETERS)


class CurveFit(NamedTuple):
    values: Floats
    statuses: list[ParameterStatus]
    root: Floats  # as in `CurvePredictor`
    noise_sd: float
    residual_df: int
    squares: float  # of the weighted residuals, or the deviance

    @property
    def poorly_determined(self) -> Bools:
        """Which parameters the data do not pin down."""
        return np.array([each in ("vague", "undetermined") for each in self.statuses])


def fit_curve(
    setup: CurveSetup,
    X: Floats,
    y: Floats,
    weights: Floats,
    loss: Loss,
    effort: Effort,
    starts: list[projection.Start] | None = None,
) -> CurveFit:
    """`X` holds the features that the formula reads. Raises FailedFitError.

    `starts` are a named curve's, if they have been found already.
    """
    if len(y) < setup.free:
        raise FailedFitError(f"it has {setup.free} parameters and only {counted(len(y), 'row')}.")
    problem = residuals_of(setup.equation(X), y, weights, loss)
    with np.errstate(all="ignore"):
        if setup.named:
            starts = starts or _starts_for_all(setup, X[:, 0], y, weights, loss)
            found = _named_minimum(setup, problem, effort, starts)
        else:
            found = _typed_minimum(setup, problem, effort)
        if found is None:
            raise FailedFitError(no_start(setup, loss))
        if found.exhausted and found.moving.any() and not setup.named:
            moving = listed(setup.parameters, found.moving)
            raise FailedFitError(
                f"it did not converge, and was still moving {moving}. Give a nearer start or "
                "bounds, or use a curve with fewer parameters."
            )
        return _judged(setup, problem, found, known_noise=loss.fixed_dispersion)


def no_start(setup: CurveSetup, loss: Loss) -> str:
    positive = ", above 0," if loss.linked or setup.log_y else ""
    return (
        f"no starting values were found at which it is a finite number{positive} on every row. "
        "Give a start, and check for a logarithm or a root of a negative number."
    )


def lower_minimum(
    setup: CurveSetup, fitted: CurveFit, X: Floats, y: Floats, weights: Floats, loss: Loss
) -> CurveFit | None:
    """A clearly better fit that guessed starts reach, where the user's start stopped short."""
    if setup.named or np.isnan(setup.start).all():
        return None
    unaided = replace(setup, start=np.full(len(setup.start), np.nan))
    try:
        other = fit_curve(unaided, X, y, weights, loss, SCORING)
    except FailedFitError:
        return None
    targets = y[:, None]
    constant = weights @ loss.of(targets, loss.best_constant(targets, weights))
    noise = other.squares / max(other.residual_df, 1)
    least_gain = max(_CLEARLY_LOWER * noise, _ROUNDING * constant)
    return other if fitted.squares - other.squares > least_gain else None


def _best(minima: list[Minimum | None]) -> Minimum | None:
    """The lowest. Of several that are as low, one that converged."""
    found = [each for each in minima if each]
    least = min((each.squares for each in found), default=0)
    tied = [each for each in found if each.squares <= least * (1 + _SAME_SQUARES)]
    return min(tied, key=lambda each: bool(each.moving.any()), default=None)


def _typed_minimum(setup: CurveSetup, problem: WeightedResiduals, effort: Effort) -> Minimum | None:
    """From the user's start. Guesses fill its gaps, and stand in if it leads nowhere."""
    bounds = setup.lows, setup.highs

    def from_guesses(given: Floats) -> Minimum | None:
        starts = guesses(problem.equation, problem.y, problem.weights, given, *bounds)
        scouted = _best([minimise(problem, start, *bounds, SCOUTING) for start in starts])
        return minimise(problem, scouted.values, *bounds, effort) if scouted else None

    missing = np.isnan(setup.start)
    if missing.any():
        found = from_guesses(setup.start)
    else:
        found = minimise(problem, setup.start, *bounds, effort)
    if not missing.all() and (found is None or found.moving.any() or found.near.unidentified.any()):
        return _best([found, from_guesses(np.full(len(missing), np.nan))])
    return found


def _starts_for_all(
    setup: CurveSetup, x: Floats, y: Floats, weights: Floats, loss: Loss
) -> list[projection.Start]:
    if setup.log_y:  # replicates act by their geometric mean
        level = np.unique(x, return_inverse=True)[1]
        y = (np.bincount(level, weights * y) / np.bincount(level, weights))[level]
    [starts] = own_starts(setup, x, y, weights, loss, [slice(None)])
    if starts is None:
        raise FailedFitError(
            f"x has only {counted(len(np.unique(x)), 'distinct value')}, too few for its "
            f"{setup.free} parameters. Measure at more levels, or use a simpler curve."
        )
    return starts


def own_starts(
    setup: CurveSetup,
    x: Floats,
    y: Floats,
    weights: Floats,
    loss: Loss,
    sets: Sequence[Ints | slice],
) -> list[list[projection.Start] | None]:
    """A named curve's starts for each set of rows; None for one with too few levels.

    They come from least squares, in which weights stand in for a deviance or logarithms.
    """
    assert setup.named
    curve, lows = setup.named, setup.lows.copy()
    least_mean = 0.0  # if above 0, the curve must be too
    if setup.log_y:
        y = np.exp(y)
        weights, least_mean = weights * (y.min() / y) ** 2, y.min() * _LEAST_MEAN
    elif loss != SQUARED:
        weights, least_mean = weights / loss.variance(y + y.mean() / 10), y.mean() * _LEAST_MEAN
    if least_mean and curve.plateaus:
        lows[: curve.linear] = np.maximum(lows[: curve.linear], least_mean)
    levels = projection.Levels.of(curve, setup.positions(x), y, weights, sets)
    if not (enough := levels.suffice_for(setup.free)).any():
        return [None] * len(sets)
    found = projection.starts(levels, np.minimum(lows, setup.highs), setup.highs)
    if least_mean and curve.base and not curve.plateaus:
        for rows, starts in zip(sets, found, strict=True):
            means = Equation(setup.formula, setup.parameters, {"x": x[rows]})
            for start in starts:
                start.values[0] += max(0, least_mean - means(start.values).min())
    return [starts if sound else None for starts, sound in zip(found, enough, strict=True)]


def _named_minimum(
    setup: CurveSetup, problem: WeightedResiduals, effort: Effort, starts: list[projection.Start]
) -> Minimum | None:
    """The best of the curve's own starts, and the user's."""
    assert setup.named
    if not starts:  # the bounds lie outside the curve's usual range
        return _typed_minimum(setup, problem, effort)
    count = setup.named.linear

    def from_start(start: projection.Start, effort: Effort) -> Minimum | None:
        lows, highs = setup.lows.copy(), setup.highs.copy()
        lows[count:], highs[count:] = np.array([axis[:2] for axis in start.branch]).T
        return minimise(problem, start.values, lows, highs, effort)

    linear = starts[0].values[:count]
    clear = (setup.lows[:count] < linear) & (linear < setup.highs[:count])
    projected = clear.all() and not (setup.log_y or isinstance(problem, DevianceResiduals))
    scoring = effort == SCORING
    if scoring:
        own = effort.at_most(0 if projected else _NAMED_SCORING)
    else:
        own = effort.at_most(_NAMED_EVALUATIONS)

    def finished(start: projection.Start) -> Minimum | None:
        found = from_start(start, own.at_most(0))
        if own.evaluations and (found is None or found.moving.any() or not clear.all()):
            return _best([from_start(start, own), found])
        return found

    distinct = [*{f"{start.squares:.5g}": start for start in reversed(starts)}.values()][::-1]
    searched = distinct[: 1 if projected or (scoring and clear.all()) else _FULL_SEARCHES]
    found = _best([finished(start) for start in searched])
    if np.isnan(setup.start).all():
        return found
    given = np.where(np.isnan(setup.start), starts[0].values, setup.start)
    return _best([minimise(problem, given, setup.lows, setup.highs, effort), found])


def _judged(
    setup: CurveSetup, problem: WeightedResiduals, found: Minimum, known_noise: bool
) -> CurveFit:
    values, local = found.values, found.near
    bounded = on_bounds(setup, values)
    at_limit = ~local.free & ~bounded  # one that a named curve sets for itself
    if at_limit.any():  # holding it there would make the others look well determined
        local = GaussNewton(local.residuals, local.jacobian, ~bounded)
    undetermined = at_limit | local.unidentified
    if found.moving.any() and not problem.equation.kinked:
        undetermined |= found.moving

    rank = local.root.shape[1]
    residual_df = len(problem.y) - rank
    noise = 1.0 if known_noise else local.length / np.sqrt(residual_df) if residual_df else np.nan
    statuses = statuses_of(setup, problem, values, local, undetermined, noise)
    return CurveFit(values, statuses, padded_root(local), noise, residual_df, found.squares)


def on_bounds(setup: CurveSetup, values: Floats) -> Bools:
    """The user's, which includes the parameters that are fixed."""
    return np.asarray((values == setup.lows) | (values == setup.highs))


def padded_root(local: GaussNewton) -> Floats:
    """Its `root`, filled up with zeros to a square."""
    root = np.zeros((len(local.root), len(local.root)))
    root[:, : local.root.shape[1]] = local.root
    return root


def statuses_of(
    setup: CurveSetup,
    problem: WeightedResiduals,
    values: Floats,
    local: GaussNewton,
    undetermined: Bools,
    noise: float,
) -> list[ParameterStatus]:
    vague = _vague(problem, values, noise * np.hypot.reduce(local.root, axis=1, initial=0), local)
    if setup.named and setup.named.remote and (vague | undetermined).sum() == 1:
        vague[setup.named.linear - 1] = False  # it is the units of x that make it so
    kinds = setup.lows == setup.highs, on_bounds(setup, values), undetermined, vague
    return [_STATUSES[k] for k in np.argmax([*kinds, np.ones(len(values), bool)], axis=0)]


def _vague(problem: WeightedResiduals, values: Floats, errors: Floats, local: GaussNewton) -> Bools:
    """Which parameters are smaller than their errors, and not merely because they are near 0.

    Moving such a one by its error bends the curve out of all proportion, or shifts it by more
    than the targets vary.
    """
    vague = errors > abs(values)
    if not vague.any():
        return vague
    means = problem.equation(values)
    roots = problem.root_working_weights(means)
    spread = np.linalg.norm(roots * (problem.y - np.average(problem.y, weights=roots**2)))
    for index in np.flatnonzero(vague):
        shift = np.eye(len(values))[index] * errors[index]
        ends = problem.equation(values + shift) + problem.equation(values - shift)
        bend, effect = np.linalg.norm(roots * (ends - 2 * means)), local.lengths @ shift
        vague[index] = not (bend <= _MOST_NONLINEARITY * effect and effect <= spread)
    return vague
