"""The error that the outer folds found, in the form in which a model keeps it for later checks."""

import math
from dataclasses import astuple, dataclass, replace

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.base.estimate import Estimate, relative_standard_error
from tradeoff.data.columns.schema import Schema
from tradeoff.data.precision import Precision
from tradeoff.scoring.metrics import metrics_of
from tradeoff.scoring.tested import Tested


@dataclass(frozen=True)
class ErrorSize:
    """A mean over tested rows, with what a test of two such means needs."""

    value: float
    relative_error: float  # its standard error, over the value
    units: int  # the rows, groups or blocks of time on which that was measured
    design_effect: float

    @classmethod
    def of(cls, tested: Tested, values: Floats, in_order: bool) -> "ErrorSize":
        weights, effect = tested.units.weights, tested.design_effect(values[:, None], in_order)
        error = relative_standard_error(tested.sums(values), weights)
        if in_order:
            error *= math.sqrt(effect / tested.design_effect(values[:, None]))
        return cls(tested.mean(values), error, int(np.count_nonzero(weights)), effect)


def error_sizes(tested: Tested, in_order: bool = False) -> tuple[ErrorSize, ...]:
    """The mean loss, then each target's mean cube root of it, which large misses hardly sway.

    The cube root makes squared normal errors nearly normal (Wilson and Hilferty).
    """
    names, scales = tested.data.target.names, np.ones(len(tested.rows))
    each = [tested] if len(names) == 1 else map(tested.of_target, range(len(names)))
    if tested.data.target.scale.rule:  # the weights are inverse variances, and go under the root
        scales = tested.weights * len(scales) / tested.units.weights.sum()
    roots = [np.cbrt(np.maximum(own.losses, 0) * scales) / scales for own in each]
    return tuple(ErrorSize.of(tested, own, in_order) for own in (tested.losses, *roots))


@dataclass(frozen=True, eq=False)
class Promise:
    """The fields are part of the model file's format."""

    error: Estimate  # the mean loss
    names: tuple[str, ...]  # of the metrics
    figures: Floats  # (metrics, 3): each one's value, low and high
    sizes: tuple[ErrorSize, ...]
    miss_design_effect: float  # that of the mean of observed less predicted
    log_y: bool  # whether errors are those of the logarithm, as a model on logs need not have them
    precision: Precision | None = None  # the variances of a weighting rule
    mean_weight: float = 1.0  # under that rule, a row's loss counts 1 / (its variance × this)

    @classmethod
    def of(cls, tested: Tested, schema: Schema) -> "Promise":
        """`schema` is the model's, whose family may have taken logarithms."""
        metrics, scale, error = metrics_of(tested), tested.data.target.scale, tested.error.estimate
        figures = np.array([astuple(each) for each in metrics.values()])
        effect = tested.design_effect(tested.y - tested.predictions)
        promise = cls(error, tuple(metrics), figures, error_sizes(tested), effect, scale.log)
        if not (precision := scale.precision):
            return promise
        variances = precision.variances(tested.data.values[tested.rows], tested.predictions[:, 0])
        scaled = np.mean(tested.losses / variances)
        mean_weight = float(scaled / error.value if scaled > 0 else np.mean(1 / variances))
        if not precision.follows_target:
            precision = replace(precision, logged=schema.columns[precision.column].log)
        return replace(promise, precision=precision, mean_weight=mean_weight)

    @property
    def metrics(self) -> dict[str, Estimate]:
        rows = zip(self.names, self.figures.tolist(), strict=True)
        return {name: Estimate(*row) for name, row in rows}
