"""What the rows of all the conditions say about each one's parameters."""

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.families.curve.conditions.search import JointSearch
from tradeoff.families.curve.fitting import CurveFit, on_bounds, padded_root, statuses_of
from tradeoff.families.curve.predictor import first_places
from tradeoff.families.curve.residuals import WeightedResiduals
from tradeoff.losses.catalogue import as_loss
from tradeoff.solvers.curves.joint import Descent, from_the_others
from tradeoff.solvers.curves.nonlinear import GaussNewton


def judged(
    search: JointSearch, found: Descent, shared: Bools, slots: Ints, rows: list[WeightedResiduals]
) -> CurveFit:
    """The fit with its values in their `slots`, and a `root` for each condition.

    `rows` holds each condition's own. A shared parameter is sound if it is so in any condition.
    """
    setup, readings, values = search.setup, search.readings, found.values
    free = ~on_bounds(setup, values)
    with np.errstate(all="ignore"):
        _, residuals, jacobians = readings.linearised(search.blocks, values)
        more = from_the_others(residuals, jacobians * free[:, None], shared)
        residuals, jacobians = map(_stacked, (residuals, jacobians), more)
        locals_ = list(map(GaussNewton, residuals, jacobians, free))
        repeated = (len(values) - 1) * int((free[0] & shared).sum())
        residual_df = int(readings.counts.sum()) - sum(each.root.shape[1] for each in locals_)
        residual_df += repeated
        noise = np.sqrt(readings.pearson(values).sum() / residual_df) if residual_df > 0 else np.nan
        noise = 1.0 if as_loss(readings.loss).fixed_dispersion else noise
        lows, highs = search.limits(values)
        at_limit = free & ((values == lows) | (values == highs))  # a named curve's own
        statuses = np.array(
            [
                statuses_of(setup, problem, own, local, limit | local.unidentified, noise)
                for problem, own, local, limit in zip(rows, values, locals_, at_limit, strict=True)
            ]
        )
    statuses[:, shared & (statuses == "sound").any(axis=0)] = "sound"
    first = first_places(slots)
    roots = np.array([padded_root(each) for each in locals_])
    cost = float(found.costs.sum())
    return CurveFit(
        values.flat[first], statuses.flat[first].tolist(), roots, noise, residual_df, cost
    )


def _stacked(own: Floats, others: Floats) -> Floats:
    return np.concatenate([own, others], axis=1)
