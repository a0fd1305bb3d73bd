"""One family in one experiment, and the numbers that every table, text and plot shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Arrays, Bools, Floats, Params
from tradeoff.families.family import Family
from tradeoff.families.linear.family import Penalised
from tradeoff.present.summaries.simulation import SampleCurves
from tradeoff.simulation import evidence
from tradeoff.simulation.curves import sample_curves
from tradeoff.simulation.engines.fitter import as_coefficients, corners
from tradeoff.simulation.engines.moments import QUANTILES, Method, Moments
from tradeoff.simulation.experiment import Experiment

_FIRST_COLUMNS = [  # of both tables, in this order
    "bias2",
    "variance",
    "noise",
    "excess_risk",
    "risk",
    "train_{loss}",
    "bias2_se",
    "variance_se",
    "risk_se",
]


@dataclass(frozen=True, eq=False)
class Cell:
    """A simulation has a cell for each of its families and each condition: an n and a noise_sd."""

    experiment: Experiment
    family: Family
    candidates: list[Params]  # one for each row of the table
    method: Method
    moments: Moments

    @property
    def replicates(self) -> int | None:
        """How many training sets or designs were drawn, or None if the result is exact."""
        excess = self.moments.excess
        return None if excess is None else excess.shape[1]

    @cached_property
    def bias_resolved(self) -> Bools:
        return evidence.bias_is_significant(self.moments.averaged)

    @cached_property
    def bias_known(self) -> Bools:
        """A small bias is judged against the lowest settled risk, or else against the noise."""
        averaged, risks = self.moments.averaged, self.table.risk[self.settled].dropna()
        lowest = risks.min() if len(risks) else self.table.noise[0]
        return evidence.bias_known(averaged["bias2"], averaged["bias2_se"], lowest)

    @cached_property
    def settled(self) -> Bools:
        if self.moments.excess is None:
            return np.ones(len(self.candidates), dtype=bool)
        return evidence.settled(self.moments.excess, self.experiment.pilot.rounding_floor())

    def risks(self) -> list[evidence.Risks]:
        averaged, pointwise = self.moments.averaged, self.moments.pointwise
        excess = self.moments.excess
        if excess is None:
            excess = (averaged["bias2"] + averaged["variance"])[:, None]
        at_points = pointwise["bias2"] + pointwise["variance"]
        return [
            evidence.Risks(replicates, points if self.experiment.at_sampled else None, settled)
            for replicates, points, settled in zip(excess, at_points, self.settled, strict=True)
        ]

    def _completed(self, parts: Arrays, bias2: Floats, noise: Floats) -> Arrays:
        """The parts with `bias2` in place of the estimate, and with the noise and their sums.

        The variance takes up the change in bias, so the risk stays as it was measured. A measured
        noise adds to the risk's error.
        """
        relative_error = self.experiment.distribution.noise_relative_error
        excess = parts["bias2"] + parts["variance"]
        parts = parts | {
            "bias2": bias2,
            "variance": parts["variance"] + (parts["bias2"] - bias2),
            "noise": np.broadcast_to(noise, excess.shape),
            "excess_risk": excess,
            "risk": excess + noise,
            "risk_se": np.hypot(parts["risk_se"], noise * relative_error),
        }
        first = (name.format(loss=self.experiment.loss.column) for name in _FIRST_COLUMNS)
        return {name: parts[name] for name in first if name in parts} | parts

    @cached_property
    def _bias2(self) -> Floats:
        """The estimate, or 0 if it cannot be told from 0. A failed candidate keeps its NaN."""
        estimate = self.moments.averaged["bias2"]
        return np.where(self.bias_resolved | ~np.isfinite(estimate), estimate, 0.0)

    @cached_property
    def _at_points(self) -> Arrays:
        """A sampled bias is cut off at 0, and scaled so that its average is the table's."""
        bias2 = self.moments.pointwise["bias2"]
        with np.errstate(over="ignore", invalid="ignore"):
            if self.method != "exact":
                bias2 = np.maximum(bias2, 0)
                average = bias2 @ self.experiment.at_weights
                bias2 *= (self._bias2 / np.where(average > 0, average, 1))[:, None]
            return self._completed(self.moments.pointwise, bias2, self.experiment.noise_at)

    @cached_property
    def table(self) -> pd.DataFrame:
        moments, experiment = self.moments, self.experiment
        noise = experiment.noise_at @ experiment.at_weights
        with np.errstate(over="ignore", invalid="ignore"):  # past 1e154 a square is infinite
            columns = self._completed(moments.averaged, self._bias2, noise)
            if experiment.at_sampled:
                for name in ("bias2", "variance", "risk"):
                    sampling = self._at_points[name].std(axis=1) / np.sqrt(len(experiment.at))
                    columns[f"{name}_se"] = np.hypot(columns[f"{name}_se"], sampling)
            if self.method == "designs":  # no targets are drawn, and their mean loss is the risk
                columns |= {"test_mse": columns["risk"], "test_mse_se": columns["risk_se"]}
            if moments.excess is not None:
                quantiles = {name: columns.pop(name) + noise for name in QUANTILES}
                columns |= quantiles  # they come last
        return pd.concat([self._hyperparameters(), pd.DataFrame(columns)], axis=1)

    def _hyperparameters(self) -> pd.DataFrame:
        return pd.DataFrame(self.candidates, index=range(len(self.candidates)))

    @cached_property
    def pointwise(self) -> pd.DataFrame:
        experiment, count = self.experiment, len(self.candidates)
        names = self._hyperparameters()
        inputs = dict(zip(experiment.names, experiment.at.T, strict=True))
        inputs["weight"] = experiment.at_weights
        return (
            names.loc[names.index.repeat(len(experiment.at))]
            .reset_index(drop=True)
            .assign(**{name: np.tile(values, count) for name, values in inputs.items()})
            .assign(**{name: values.ravel() for name, values in self._at_points.items()})
        )

    @property
    def coefficient_bias(self) -> Floats | None:
        centre = self.moments.coefficient_mean
        if centre is None:
            return None
        true = as_coefficients(self.experiment.mean(corners(len(self.experiment.domain))))
        return _trimmed((centre - true)[:, self._coefficients])

    @property
    def coefficient_covariance(self) -> Floats | None:
        covariance, kept = self.moments.coefficient_covariance, self._coefficients
        return None if covariance is None else _trimmed(covariance[:, kept, kept])

    @property
    def _coefficients(self) -> slice:
        """Which of (intercept, slopes) the family has."""
        through_origin = isinstance(self.family, Penalised) and self.family.intercept == "none"
        return slice(1 if through_origin else 0, None)

    def settings(self) -> dict[str, Any]:
        return {
            "family": self.family.name,
            "loss": self.experiment.loss.name,
            "method": self.method,
            "replicates": self.replicates,
            "design": "random" if self.experiment.fixed is None else "fixed",
            "rows": self.experiment.rows,
            "averaged_over": self.experiment.averaged_over,
            "seed": self.experiment.seed,
        }

    def curves(self, rows: Sequence[int], sets: int | None, sample: int) -> SampleCurves | None:
        """Refit some rows of the table along the feature. None if there are several features.

        The training sets are those of a run with `sets` replicates, and `sample` is shown.
        """
        if len(self.experiment.domain) > 1:
            return None
        chosen = [self.candidates[row] for row in rows]
        return sample_curves(self.experiment, self.family, chosen, self.method, sets, sample)


def _trimmed(values: Floats) -> Floats:
    """The array without the axis of targets or of candidates, where there is only one."""
    values = values[..., 0] if values.shape[-1] == 1 else values
    return (values[0] if len(values) == 1 else values).copy()
