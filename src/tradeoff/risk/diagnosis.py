"""The diagnosis of one model on one table, and its result."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tradeoff.base.errors import TradeoffError, one_of, real_number
from tradeoff.base.estimate import Estimate
from tradeoff.base.findings import Finding
from tradeoff.base.plain import plain
from tradeoff.base.types import Params
from tradeoff.data.dataset import Dataset
from tradeoff.families.family import Family
from tradeoff.families.hyper import gathered
from tradeoff.risk.assessment import FEW_UNITS, Assessment, assess
from tradeoff.risk.ladder import ladder, parts_along
from tradeoff.risk.references import references
from tradeoff.risk.refits import refit
from tradeoff.runtime.jobs import Job, together
from tradeoff.runtime.runner import Runner
from tradeoff.validation.splits import units_of
from tradeoff.views.diagnosis_text import advice, diagnosis_text
from tradeoff.views.shown import Shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORECAST_RANGE = 0.25, 4.0  # as far as the benchmark checks


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Shown):
    """One fixed model's `risk` on new rows, as `bias2` + `variance` + `noise`.

    `risk` and `variance` have 90% intervals; `bias2` and `noise` have bounds, since structure that
    no reference model can learn looks like noise. `verdict` is "bias", "variance", "noise" or
    "unclear".
    """

    risk: Estimate
    bias2: Estimate
    variance: Estimate
    noise: Estimate
    verdict: str
    findings: tuple[Finding, ...]
    _assessment: Assessment
    _data: Dataset
    _family: Family
    _candidate: Params
    _tuned: bool  # whether validation chose it among others of its family
    _seed: int
    _n_jobs: int | None

    def forecast(self, k: float) -> Estimate:
        """The risk with k times the rows (or groups), divided by today's. k runs from 1/4 to 4."""
        if self._data.time is not None:
            raise TradeoffError(
                "With time there is no forecast: more rows would come from another period, and "
                "nothing in the table says how that differs."
            )
        if not FORECAST_RANGE[0] <= real_number("k", k) <= FORECAST_RANGE[1]:
            raise TradeoffError(
                f"Forecasts have been checked from 1/4 to 4 times the data, not at {k:g} times. "
                "Use forecast(4), and diagnose again once you have more."
            )
        return self._assessment.forecast(k)

    def to_dict(self) -> dict[str, Any]:
        """The result in plain JSON types."""
        data, found = self._data, self._assessment
        units, unit = units_of(data)
        timed = data.time is not None
        facts = {
            "family": self._family.name,
            "params": gathered(self._candidate),
            "rows": len(data),
            "units": {"count": units, "name": unit, "few": units < FEW_UNITS},
            **{name: getattr(self, name) for name in ("risk", "bias2", "variance", "noise")},
            "verdict": self.verdict,
            "exact": found.exact,
            "noise_method": found.noise_method,
            "better": found.better and {"family": found.better[0], "mse_ratio": found.better[1]},
            "forecast": None if timed else {str(k): self.forecast(k) for k in (2, 4)},
            "findings": self.findings,
        }
        converted = plain(facts)
        return {**converted, "advice": advice(converted, self._tuned)}

    @cached_property
    def _along(self) -> tuple[pd.DataFrame, int]:
        """The parts of simpler and more flexible models too, and this one's row."""
        steps = ladder(self._family, self._data, self._candidate)
        if len(steps) < 2:
            raise TradeoffError(
                f"{self._family.name} has no single hyperparameter to vary here. Diagnose a family "
                "that has several values of one."
            )
        job = refit(self._data, self._family, steps, self._seed)
        refits = _runner(Runner(self._n_jobs), self._data, self._family).run(job, self._data)
        return parts_along(self._data, steps, refits, self.noise.value), steps.index(
            self._candidate
        )

    def _panels(self, kind: str) -> list[Any]:
        from tradeoff.views.plots import diagnosis as plots

        timed = self._data.time is not None
        if kind == "all":
            quick = (
                self._family.swept and len(ladder(self._family, self._data, self._candidate)) > 1
            )
            kinds = [
                "parts",
                *["learning"] * (not timed),
                *["complexity"] * bool(quick and not timed),
            ]
            return [panel for each in kinds for panel in self._panels(each)]
        if kind == "parts":
            return [lambda axes: plots.draw_shares(axes, self.to_dict())]
        if kind == "complexity":
            table, own = self._along
            return [lambda axes: plots.draw_complexity(axes, table, list(self._candidate), own)]
        ahead = {float(k): self.forecast(k) for k in np.geomspace(1, FORECAST_RANGE[1], 13)}
        measured = self._assessment.measured
        return [lambda axes: plots.draw_learning(axes, self.to_dict(), measured, ahead)]

    def plot(self, kind: str = "all") -> "Figure":
        """The overview, or "parts", "learning" or "complexity", which refits for other values."""
        from tradeoff.views.plots.comparison import figure_of

        return figure_of(
            self._panels(one_of("plot", kind, ("all", "parts", "learning", "complexity")))
        )

    def __str__(self) -> str:
        return diagnosis_text(self.to_dict())


def noise_variance(noise_sd: Any, targets: int) -> float | None:
    if noise_sd is None:
        return None
    each = list(noise_sd) if np.ndim(noise_sd) == 1 else [noise_sd] * targets
    if len(each) != targets:
        raise TradeoffError(f"noise_sd is one number, or one for each of the {targets} targets.")
    return sum(min(real_number("noise_sd", sd, 0), 1e100) ** 2 for sd in each)


def _runner(runner: Runner, data: Dataset, family: Family) -> Runner:
    runner.heavy = len(data) >= (20_000 if family.shares_folds else 1_000)
    return runner


def run_diagnosis(
    data: Dataset,
    family: Family,
    candidate: Params,
    tuned: bool,
    noise_sd: Any,
    seed: int,
    runner: Runner,
    findings: list[Finding],
) -> Diagnosis:
    known = noise_variance(noise_sd, data.y.shape[1])
    jobs: list[Job[Any]] = [refit(data, family, [candidate], seed), references(data, seed)]
    refits, found = _runner(runner, data, family).run(together(jobs), data)
    result = assess(data, refits, found, known, seed)
    findings = findings + result.findings
    if data.time is not None:
        message = (
            "The risk is measured forward in time. Rows that follow each other are not independent "
            "and may drift, so its parts are only rough, and there is no verdict or forecast."
        )
        findings.append(Finding("time-ordered", message))
    parts = result.risk, result.bias2, result.variance, result.noise
    return Diagnosis(
        *parts,
        result.verdict,
        tuple(findings),
        result,
        data,
        family,
        candidate,
        tuned,
        seed,
        runner.n_jobs,
    )
