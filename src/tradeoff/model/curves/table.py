"""A curve's parameters as a summary shows them."""

import numpy as np

from tradeoff.base.deferred import resolved
from tradeoff.base.estimate import Estimate
from tradeoff.families.curve.conditions.predictor import ConditionCurves
from tradeoff.families.curve.predictor import CurvePredictor
from tradeoff.model.details import ModelDetails
from tradeoff.present.summaries.parameters import Conditions, Difference, Narrowing

_TIMES = 4  # the rows for which intervals are forecast, over today's


def conditions_of(model: ModelDetails) -> Conditions | None:
    curves, inference, place = model.predictor, model.inference, model.schema.conditions
    if not (isinstance(curves, ConditionCurves) and inference and place is not None):
        return None
    tests, found = resolved(inference.differences), []
    if tests and len(curves.conditions) > 1:
        by_target = np.stack([tests.f, tests.df, tests.residual_df, tests.p], axis=-1).tolist()
        found = [
            Difference(target, name, *test)
            for target, own in zip(model.target.names, by_target, strict=True)
            for name, test in zip(tests.parameters, own, strict=True)
        ]
    shared = [name for name in curves.shared if not tests or name in tests.parameters]
    return Conditions(
        model.schema.names[place], list(curves.conditions), shared, bool(inference.chosen), found
    )


def narrowings(model: ModelDetails) -> list[Narrowing]:
    """Each parameter's interval today and with more rows, but for those that are a point."""
    curve, inference = model.predictor, model.inference
    if not (isinstance(curve, CurvePredictor) and inference and inference.likelihoods):
        return []
    today, later = resolved(inference.estimates), inference.table(curve, _TIMES)
    assert today is not None
    names, targets, linear = curve.names, model.target.names, np.empty(len(curve.values), bool)
    linear[curve.slots] = inference.likelihoods[0].readings.linear
    return [
        Narrowing(
            f"{names[row]} of {targets[k]}" if len(targets) > 1 else names[row],
            not linear[row],
            *(Estimate(*each[:, row, k].tolist()) for each in (today, later)),
        )
        for row, k in np.argwhere(today[1] < today[2])
    ]
