"""Which simulations a page can repeat by itself, and what it is given to do so."""

from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np

from tradeoff.base.arrays import Floats, Params
from tradeoff.base.errors import TradeoffError
from tradeoff.families.linear.family import Penalised
from tradeoff.families.linear.gaussian_basis import GaussianBasis
from tradeoff.families.linear.polynomial import Polynomial
from tradeoff.families.linear.ridge import Ridge
from tradeoff.present.summaries.laboratory import Control, Laboratory, LiveFamily, Points, Tabulated
from tradeoff.present.summaries.simulation import Condition, varied
from tradeoff.present.text.common import loss_name
from tradeoff.runtime.seeds import stream
from tradeoff.simulation import evidence
from tradeoff.simulation.cell import Cell
from tradeoff.simulation.engines.replicates import training_set
from tradeoff.simulation.experiment import Experiment, interval_text, uniform_points

# Past these, one fit would hold up the page.
MOST_ROWS = 2_000  # of a training set, and points at which the risk is measured
MOST_TERMS = 40  # the degree, or the number of bumps
_MOST_STEPS = 60  # of a hyperparameter's slider
_RAW_DIGITS = 14  # the most by which unstandardised powers may differ in size
_LEAST_BUMP_PENALTY = 1e-12  # bumps overlap so much that with less, rounding decides their fit

# What a slider offers beside the simulation's own values.
_ROWS = *range(3, 17), 18, 20, 25, 30, 35, 40, 50, 60, 80, 100, 150, 200, 300, 500
_DEGREES = range(13)
_PENALTIES = [float(f"{digit}e{power}") for power in range(-7, 4) for digit in (1, 3)]
_NOISES = [1, 1.5, 2, 3, 4, 5, 7]  # in each factor of 10
_NOISE_REACH = 1 / 12, 5  # as multiples of the simulation's own

_TABULATED = 2_049  # points, between which random inputs fall
_DRAWN = 201  # points of a curve, as in lab_risk.js
_MOST_TABLE_ERROR = 1e-3  # the mean square of interpolation, as a share of the function's variance
_TABLE_FLOOR = 1e-11  # likewise, what it leaves of a smooth truth


def laboratory(
    cell: Cell, sets: int | None, row: int, conditions: Sequence[Condition]
) -> Laboratory | str:
    """A laboratory that opens at this row of the cell, or else the reason why there is none.

    Its controls also reach the `conditions` of a sweep. `sets` is as in `SimulationDetails`.
    """
    experiment, family = cell.experiment, cell.family
    if obstacle := _obstacle_in(experiment) or _obstacle_among(cell):
        return obstacle
    assert isinstance(family, Penalised)
    design = _design(experiment)
    sizes = [*_ROWS, *(each.n for each in conditions if each.n <= MOST_ROWS)]
    rows = _control("n", [] if design == "given" else sizes, experiment.rows)
    own_inputs = experiment.at is experiment.fixed
    at = _points(experiment, own_inputs)
    inputs = [] if design == "given" else [_spaced(experiment, int(n)) for n in rows.values]
    drawn = _spaced(experiment, _DRAWN)
    try:
        table = _tabulated(experiment, [at.x, drawn, *inputs])
    except TradeoffError as error:
        return f"the page would need the truth at other inputs too. {error}".rstrip(".")
    if design == "random" and not _interpolates(experiment, table):
        return "the truth or its noise changes too quickly to be tabulated"

    _, [X], [truth], [y] = training_set(experiment, sets, 0)
    sd = experiment.sd(X)
    hyperparameters = _hyperparameters(cell, family, cell.candidates[row])
    learning_curve = len(cell.candidates) == 1 and "n" in varied(conditions)
    table_floor = _TABLE_FLOOR * table.truth.var() if design == "random" else 0
    return Laboratory(
        family=_live_family(family, cell.candidates[row], hyperparameters),
        hyperparameters=hyperparameters,
        rows=rows,
        noise=_noise(float(sd[0]) if table.sd is None else 1, table.truth, conditions),
        along=(rows if learning_curve else hyperparameters[0]).name,
        design=design,
        domain=experiment.domain[0],
        table=table,
        row_ends=[x[[0, -1]] for x in inputs],
        drawn_ends=drawn[[0, -1]],
        at=at,
        own_inputs=own_inputs,
        first_x=X[:, 0],
        first_noise=(y - truth)[:, 0] / np.where(sd > 0, sd, np.nan),
        seed=experiment.seed % 2**32,
        floor=max(experiment.pilot.rounding_floor(), table_floor),
        evidence=evidence.THRESHOLDS,
    )


def _obstacle_in(experiment: Experiment) -> str | None:
    if len(experiment.domain) > 1:
        return f"a live page draws one feature, and the truth has {len(experiment.domain):,}"
    if not experiment.distribution.additive:
        return f"a live page fits by least squares, and the loss is {loss_name(experiment.loss)}"
    if experiment.truth_at.shape[1] > 1:
        return f"a live page draws one target, and the truth has {experiment.truth_at.shape[1]:,}"
    if experiment.sampler or experiment.distribution.user_defined:
        return "a browser cannot call the Python function that draws the inputs or the noise"
    if max(experiment.rows, len(experiment.at)) > MOST_ROWS:
        return f"a live page takes at most {MOST_ROWS:,} rows, and as many points to measure at"
    if not np.ptp(experiment.domain):
        return "all the inputs are the same"
    return None


def _obstacle_among(cell: Cell) -> str | None:
    family, table = cell.family, cell.table
    if not isinstance(family, Polynomial | Ridge | GaussianBasis):
        return f"a live page fits polynomials, ridge and Gaussian bumps, and this is {family.name}"
    if not set(cell.candidates[0]) <= {each.name for each in family.hyperparameters}:
        return "the penalty is given by feature"
    if isinstance(family, Polynomial) and table.degree.max() > (most := _highest_degree(cell)):
        powers = "" if most == MOST_TERMS else " to these inputs with standardize=False"
        return f"a live page fits at most degree {most}{powers}"
    if isinstance(family, GaussianBasis) and table.n_centers.max() > MOST_TERMS:
        return f"a live page fits at most {MOST_TERMS} bumps"
    if isinstance(family, GaussianBasis) and table[family.penalty.name].min() < _LEAST_BUMP_PENALTY:
        return f"under a penalty of {_LEAST_BUMP_PENALTY:g}, rounding decides the fit of bumps"
    if not np.isfinite(table.risk).all():
        return "some candidates cannot be fitted"
    return None


def _highest_degree(cell: Cell) -> int:
    """Raw powers lose digits where inputs are large, or far from 0 for their span."""
    if not isinstance(cell.family, Polynomial) or cell.family.standardize:
        return MOST_TERMS
    size, span = abs(cell.experiment.domain).max(), np.ptp(cell.experiment.domain)
    digits_a_degree = np.log10(max(size, 1) * max(size / span, 1))
    return (
        MOST_TERMS
        if digits_a_degree * MOST_TERMS <= _RAW_DIGITS
        else int(_RAW_DIGITS / digits_a_degree)
    )


def _design(experiment: Experiment) -> Literal["random", "even", "given"]:
    if experiment.fixed is None:
        return "random"
    even = np.array_equal(experiment.fixed, _evenly(experiment, experiment.rows))
    return "even" if even else "given"


def _evenly(experiment: Experiment, count: int) -> Floats:
    [(low, high)] = experiment.domain
    return np.linspace(low, high, count)[:, None]


def _spaced(experiment: Experiment, count: int) -> Floats:
    """Evenly spaced points from end to end, unless one has no truth, as 0 has none in log(x).

    They then stand at the middles of equal steps or, failing that, a quarter along each.
    """
    [(low, high)] = experiment.domain
    step = (high - low) / count
    ends = [
        (low, high),
        *((low + share * step, high - (1 - share) * step) for share in (0.5, 0.25)),
    ]
    grids = [np.linspace(first, last, count) for first, last in ends]
    return next((x for x in grids if experiment.defined(x[:, None]).all()), grids[0])


def _points(experiment: Experiment, whole_interval: bool) -> Points:
    if not whole_interval:
        return Points(experiment.at[:, 0], experiment.at_weights, experiment.averaged_over)
    x, weights = uniform_points(experiment.domain)
    return Points(x[:, 0], weights, interval_text(*experiment.domain[0]))


def _tabulated(experiment: Experiment, known: Sequence[Floats]) -> Tabulated:
    """It holds every input that is known beforehand, so a fixed design needs no interpolation."""
    inputs = experiment.fixed
    if inputs is None:
        grid = _evenly(experiment, _TABULATED)
        inputs = grid[experiment.defined(grid)]
    x = np.unique(np.concatenate([inputs[:, 0], *known]))
    sd = experiment.sd(x[:, None])
    return Tabulated(x, experiment.mean(x[:, None])[:, 0], sd if np.ptp(sd) else None)


def _interpolates(experiment: Experiment, table: Tabulated) -> bool:
    """Whether straight lines between the tabulated points give the values at random inputs."""
    [probes] = experiment.inputs(stream(experiment.seed, "table"), 1, _TABULATED)
    pairs = (table.truth, experiment.mean(probes)[:, 0]), (table.sd, experiment.sd(probes))
    return all(
        np.square(np.interp(probes[:, 0], table.x, tabulated) - values).mean()
        <= _MOST_TABLE_ERROR * values.var()
        for tabulated, values in pairs
        if tabulated is not None
    )


def _control(name: str, offered: Iterable[float], own: float, falling: bool = False) -> Control:
    values = sorted({*offered, own}, reverse=falling)
    return Control(name, values, values.index(own))


def _hyperparameters(cell: Cell, family: Penalised, opening: Params) -> list[Control]:
    """One for each that varies, the longest first. The degree and the penalty always have one."""
    penalty, roles = family.penalty.name, family.roles()
    offered: dict[str, Iterable[float]] = {
        "degree": _DEGREES[: _highest_degree(cell) + 1],
        penalty: _PENALTIES if isinstance(family, GaussianBasis) else [0, *_PENALTIES],
    }
    opening = opening | {penalty: opening.get(penalty, 0)}
    tried = {name: sorted({each.get(name, 0) for each in cell.candidates}) for name in opening}
    controls = []
    for name in sorted(tried, key=lambda name: -len(tried[name])):
        step = -(-len(tried[name]) // _MOST_STEPS)
        values = [*tried[name][::step], tried[name][-1]] if tried[name][1:] else offered.get(name)
        if values:
            controls.append(_control(name, values, opening[name], roles[name] == "stiffens"))
    return controls


def _live_family(family: Penalised, opening: Params, controls: list[Control]) -> LiveFamily:
    """Ridge on one feature is the polynomial of degree 1."""
    name = family.default_name
    moving = {control.name for control in controls}
    constants = {key: value for key, value in opening.items() if key not in moving}
    if isinstance(family, GaussianBasis):
        centers = None if family.centers is None else list(family.centers)
        return LiveFamily(name, "bumps", family.intercept, False, centers, constants)
    assert isinstance(family, Polynomial | Ridge)
    constants |= {"degree": 1} if isinstance(family, Ridge) else {}
    return LiveFamily(name, "powers", family.intercept, family.standardize, None, constants)


def _noise(own: float, truth: Floats, conditions: Sequence[Condition]) -> Control:
    """Round numbers about the simulation's own noise or, if it has none, the truth's spread."""
    low, high = np.multiply(_NOISE_REACH, own or truth.std() / 3 or 1)
    powers = range(int(np.floor(np.log10(low))), int(np.ceil(np.log10(high))) + 1)
    rounded = (float(f"{digits}e{power}") for power in powers for digits in _NOISES)
    swept = (each.noise_sd or 0 for each in conditions)
    return _control("noise_sd", [0, *swept, *(sd for sd in rounded if low <= sd <= high)], own)
