"""The result of `simulate`."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tradeoff.base.files import PathLike, check_writable
from tradeoff.base.findings import Finding
from tradeoff.base.plain import plain
from tradeoff.base.types import Arrays, Floats, Params
from tradeoff.families.family import Family
from tradeoff.families.hyper import gathered
from tradeoff.risk.curves import sample_curves
from tradeoff.risk.experiment import Experiment
from tradeoff.risk.moments import Moments, as_coefficients, corners
from tradeoff.views.shown import Shown
from tradeoff.views.simulation_text import simulation_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from tradeoff.views.plots.laboratory import Scene

_ORDER = [
    "bias2",
    "variance",
    "noise",
    "excess_risk",
    "risk",
    "train_mse",
    "bias2_se",
    "variance_se",
    "risk_se",
]


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Shown):
    """Bias², variance and noise of every candidate, for a known truth."""

    findings: tuple[Finding, ...]
    _experiment: Experiment
    _family: Family
    _candidates: list[Params]
    _moments: Moments
    _label: str = ""

    @cached_property
    def _noise(self) -> Floats:
        experiment = self._experiment
        scale = experiment.noise_variance[0] * self._moments.mean.shape[2]
        return experiment.sd(experiment.at) ** 2 * scale

    def _completed(self, parts: Arrays, noise: Floats) -> Arrays:
        variance, error = self._experiment.noise_variance
        excess = parts["bias2"] + parts["variance"]
        parts = parts | {
            "noise": np.broadcast_to(noise, excess.shape),
            "excess_risk": excess,
            "risk": excess + noise,
            "risk_se": np.hypot(parts["risk_se"], noise * (error and error / variance)),
        }
        return {name: parts[name] for name in _ORDER if name in parts} | parts

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each candidate, averaged over the inputs.

        Monte Carlo adds `test_mse`, the loss on independently drawn targets, which should match
        `risk`; and the median and the 5% and 95% quantiles of the risk over replicates.
        """
        moments, experiment = self._moments, self._experiment
        noise = self._noise @ experiment.at_weights
        columns = self._completed(moments.averaged, noise)
        if experiment.at_sampled:
            parts = self._completed(moments.pointwise, self._noise)
            for name in ("bias2", "variance", "risk"):
                with np.errstate(over="ignore", invalid="ignore"):  # past 1e154 it is infinite
                    sampling = parts[name].std(axis=1) / np.sqrt(len(experiment.at))
                columns[f"{name}_se"] = np.hypot(columns[f"{name}_se"], sampling)
        if moments.excess is not None:
            quantiles = np.quantile(moments.excess, [0.5, 0.05, 0.95], axis=1) + noise
            columns |= dict(zip(["risk_median", "risk_q05", "risk_q95"], quantiles, strict=True))
        return pd.concat([self._hyperparameters(), pd.DataFrame(columns)], axis=1)

    def _hyperparameters(self) -> pd.DataFrame:
        return pd.DataFrame(self._candidates, index=range(len(self._candidates)))

    @cached_property
    def pointwise(self) -> pd.DataFrame:
        """A row for each candidate and input, with the input's `weight` in the averages."""
        experiment, count = self._experiment, len(self._candidates)
        names = self._hyperparameters()
        inputs = dict(zip(experiment.names, experiment.at.T, strict=True))
        inputs["weight"] = experiment.at_weights
        parts = self._completed(self._moments.pointwise, self._noise)
        return (
            names.loc[names.index.repeat(len(experiment.at))]
            .reset_index(drop=True)
            .assign(**{name: np.tile(values, count) for name, values in inputs.items()})
            .assign(**{name: values.ravel() for name, values in parts.items()})
        )

    @property
    def coefficient_bias(self) -> Floats | None:
        """E θ − θ*, for ridge or least squares on a `LinearTruth`; otherwise None.

        The intercept comes first, if the family has one. With several candidates there is a first
        axis for them, and with several targets a last.
        """
        centre, experiment = self._moments.coefficient_mean, self._experiment
        if centre is None:
            return None
        bias = centre - as_coefficients(experiment.mean(corners(experiment)))
        return self._trimmed(bias[:, self._coefficients])

    @property
    def coefficient_covariance(self) -> Floats | None:
        """Cov θ, laid out as `coefficient_bias` is."""
        covariance, kept = self._moments.coefficient_covariance, self._coefficients
        return None if covariance is None else self._trimmed(covariance[:, kept, kept])

    @property
    def _coefficients(self) -> slice:
        return slice(int(getattr(self._family, "intercept", None) == "none"), None)

    def _trimmed(self, values: Floats) -> Floats:
        values = values[..., 0] if values.shape[-1] == 1 else values
        return (values[0] if len(values) == 1 else values).copy()

    def to_dict(self) -> dict[str, Any]:
        """The result in plain JSON types, without the pointwise table."""
        experiment, excess = self._experiment, self._moments.excess
        facts = {
            "label": self._label or getattr(experiment.truth, "text", ""),
            "family": self._family.name,
            "method": "exact" if excess is None else "monte-carlo",
            "replicates": None if excess is None else excess.shape[1],
            "design": "random" if experiment.fixed is None else "fixed",
            "rows": experiment.rows,
            "seed": experiment.seed,
            "hyperparameters": list(self._candidates[0]),
            "best": gathered(self._candidates[self.table.risk.idxmin()]),
            "table": self.table,
            "coefficient_bias": self.coefficient_bias,
            "coefficient_covariance": self.coefficient_covariance,
            "findings": self.findings,
        }
        return dict(plain(facts))

    def _scene(self, shown: list[int] | None = None) -> "Scene":
        """What the plots need. `shown` are the candidates whose fits are drawn."""
        from tradeoff.views.plots.laboratory import Scene, showcase

        facts, experiment = self.to_dict(), self._experiment
        shown = shown or showcase(self.table, facts["hyperparameters"])
        if len(experiment.domain) > 1:
            return Scene(facts, self.table, shown, None, None)
        chosen = [self._candidates[index] for index in shown]
        curves = sample_curves(experiment, self._family, chosen, facts["replicates"])
        return Scene(facts, self.table, shown, curves, self.pointwise)

    def plot(self, kind: str = "all") -> "Figure":
        """Everything, or one of "fits", "parts", "errors" and "along" (the parts along x)."""
        from tradeoff.views.plots.laboratory import simulation_figure

        return simulation_figure([self._scene()], kind)

    def report(self, path: PathLike) -> None:
        """Write one HTML file with the answer and the figures. It needs no network."""
        from tradeoff.risk.report import write_report

        check_writable(path)
        write_report([self], [self._scene()], path)

    def __str__(self) -> str:
        return simulation_text(self.to_dict())
