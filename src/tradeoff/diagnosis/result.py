"""The diagnosis of one model on one table, and its result."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Floats, Params
from tradeoff.base.errors import TradeoffError, real_number
from tradeoff.base.estimate import Estimate
from tradeoff.base.findings import Finding
from tradeoff.base.plain import plain
from tradeoff.base.shown import Shown
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.splitting import units_of
from tradeoff.diagnosis.advice import actions, gain_of
from tradeoff.diagnosis.alternatives import Change, Compared
from tradeoff.diagnosis.assessment import Assessment
from tradeoff.diagnosis.baselines import OverTime, repeated
from tradeoff.diagnosis.complexity import complexity_steps, parts_along
from tradeoff.diagnosis.curve import REACH
from tradeoff.diagnosis.evidence import FEW_UNITS, Evidence, LargerFit
from tradeoff.diagnosis.noise.references import Reference
from tradeoff.diagnosis.out_of_fold import OutOfFold
from tradeoff.diagnosis.refits import refit
from tradeoff.diagnosis.segments.names import segment_facts
from tradeoff.families.abilities import SharesFolds
from tradeoff.families.family import Family
from tradeoff.present.summaries.diagnosis import (
    DiagnosisSummary,
    NaiveForecast,
    Parts,
    PartsAlong,
    Segment,
    Units,
)
from tradeoff.present.text.diagnosis import advice_paragraph, diagnosis_text
from tradeoff.runtime.run import Run
from tradeoff.search.profile import profile

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FALLING_RATE = 0.2  # at this power of n, four times the rows remove a quarter of the bias²
_HEAVY_ROWS = 1_000  # with this many, 120 refits are worth starting a pool of workers
_HEAVY_LINEAR_ROWS = 20_000  # the same for the quick families, which share their folds
_FORECAST_POINTS = 17  # enough for a smooth curve from 1 to 16 times the data


@dataclass(frozen=True, eq=False)
class Subject:
    """The model under diagnosis, and its table."""

    data: Dataset
    family: Family
    candidate: Params
    compared: Compared = field(default_factory=Compared)  # empty if nothing was chosen
    outer: OutOfFold | None = None  # the folds that tested the choice, if any did
    least_score: float = math.inf  # of any candidate that was compared
    rivals: list[Reference] | None = None  # the default comparison's other families
    validated: Floats | None = None  # and its own predictions there, as `refit` takes them
    larger: LargerFit | None = None  # if `data` is a sample, and the model was fitted to more

    @property
    def rows(self) -> int:
        """Those that the model was fitted to."""
        return self.larger.rows if self.larger else len(self.data)

    @property
    def chosen(self) -> bool:
        return bool(self.compared.families)

    @property
    def grows(self) -> bool:
        """Whether more rows could bring a model that is not of a fixed size."""
        families = self.family, *self.compared.families
        return self.compared.everything or not all(each.readable for each in families)

    @property
    def heavy(self) -> bool:
        """Whether its refits take long enough to share among workers."""
        quick = self.family.offers(SharesFolds, self.data)
        return len(self.data) >= (_HEAVY_LINEAR_ROWS if quick else _HEAVY_ROWS)

    @property
    def timed(self) -> bool:
        return self.data.time is not None

    @cached_property
    def steps(self) -> list[Params]:
        """The candidate, among simpler and more flexible ones of its family."""
        return complexity_steps(self.family, self.data, self.candidate)

    @property
    def quick_to_vary(self) -> bool:
        """Whether there are other steps, and the family fits many candidates at once."""
        return bool(self.family.swept) and len(self.steps) > 1


@dataclass(frozen=True, eq=False)
class DiagnosisDetails:
    """What the rest of the library reads from a diagnosis. It is not part of the interface."""

    evidence: Evidence
    assessment: Assessment
    subject: Subject
    run: Run  # the seed and the workers for later refits; it shows no progress
    changes: list[Change]  # the other models that did best on the same rows
    over_time: OverTime | None  # the baselines and the horizon, if the rows are in time order

    def _refuse_time(self) -> None:
        if self.subject.timed:
            raise TradeoffError(
                "With time there is no forecast: more rows would come from another period, and "
                "nothing in the table says how that differs."
            )

    def rows_for(self, error: float) -> Estimate:
        self._refuse_time()
        error, risk = real_number("error", error, 0), self.assessment.risk.value
        multiple = self.assessment.curve.multiple_for(error / risk if risk else math.inf)
        ends = np.array([multiple.value, multiple.low, multiple.high])
        return Estimate(*np.ceil(ends * self.subject.rows - 1e-6).tolist())

    def forecast(self, k: float) -> Estimate:
        self._refuse_time()
        if not REACH[0] <= real_number("k", k) <= REACH[1]:
            raise TradeoffError(
                f"Forecasts have been checked from 1/4 to 16 times the data, not at {k:g} times. "
                "Use forecast(16), and diagnose again once you have more."
            )
        return self.assessment.curve.ratio(k)

    @property
    def forecasts(self) -> dict[float, Estimate]:
        """The forecast by the multiple of the data, from today's to the furthest."""
        multiples = np.geomspace(1, REACH[1], _FORECAST_POINTS)
        return {float(k): self.forecast(k) for k in multiples}

    @cached_property
    def along_complexity(self) -> PartsAlong:
        """The parts of simpler and more flexible models too, which are refitted on first use."""
        subject, steps = self.subject, self.subject.steps
        if len(steps) < 2:
            raise TradeoffError(
                f"{subject.family.name} has no single hyperparameter to vary here. Diagnose "
                "a family that has several values of one."
            )
        job = refit(subject.data, subject.family, steps, self.run.seed)
        refits = self.run.perform(job, subject.data, heavy=subject.heavy)
        table = parts_along(subject.data, steps, refits, self.assessment.parts["noise"].value)
        own = steps.index(subject.candidate)
        return PartsAlong(profile(table, list(subject.candidate), own, subject.family.roles()), own)


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Shown):
    """A model's `risk` on new rows, as `bias2` + `variance` + `noise`.

    `diagnose` and `Selection.diagnose` return it. Printing it gives a summary in words.

    Attributes
    ----------
    risk : Estimate
        The mean loss on new rows (by default the mean squared error), with a 90% interval.
        That of a selection is its `error`.
    bias2 : Estimate
        The part due to structure that the model misses, with a 90% interval. It is a square only
        under squared error.
    variance : Estimate
        The part due to the fit's dependence on its sample, with a 90% interval.
    noise : Estimate
        The part that no model of these columns could remove, with a 90% interval. Unless replicates
        or `noise_sd` prove it, it is an estimate from experience with large tables.
    shares : dict of Estimate
        "bias2", "variance" and "noise", each as a share of the risk. NaN if the model is exact.
    verdict : str
        "noise" if its share is 80% or more, and no bias is clear. Otherwise the larger of "bias"
        and "variance", or "unclear" if the rows are too few or the ranges too wide to tell.
    findings : tuple of Finding
        Warnings about the data and about the diagnosis itself.
    segments : pandas.DataFrame
        Up to three ranges or categories where the error concentrates; no rows if it is even. Each
        has its `segment` in words, `row_share`, `error_share`, the `ratio` of its mean loss to the
        other rows', and the `cause` of the excess: "bias", "variance", "noise", "unclear" or,
        under time, "drift".

    Examples
    --------
    >>> from tradeoff import Polynomial, diagnose
    >>> x = np.linspace(0, 1, 200)
    >>> y = np.sin(6 * x) + np.random.default_rng(0).normal(0, 0.1, 200)
    >>> diagnose(x, y, Polynomial(1)).verdict
    'bias'
    """

    risk: Estimate
    bias2: Estimate
    variance: Estimate
    noise: Estimate
    shares: dict[str, Estimate]
    verdict: str
    findings: tuple[Finding, ...]
    segments: pd.DataFrame
    details: DiagnosisDetails

    def forecast(self, k: float) -> Estimate:
        """Forecast how the risk changes with more data, or less. Not for rows in time order.

        From `diagnose` it is the forecast for this model, held fixed. From `Selection.diagnose` it
        is for choosing again with the new rows.

        Parameters
        ----------
        k : float
            The multiple of today's rows (or groups), from 1/4 to 16.

        Returns
        -------
        Estimate
            The risk with that much data, divided by today's. It is a ratio of mean losses, such as
            MSEs, and its root is the ratio of RMSEs.

        Examples
        --------
        More rows do nothing for a line through a wave:

        >>> from tradeoff import Polynomial, diagnose
        >>> x = np.linspace(0, 1, 200)
        >>> round(diagnose(x, np.sin(6 * x), Polynomial(1)).forecast(4).value, 1)
        1.0
        """
        return self.details.forecast(k)

    def rows_for(self, error: float) -> Estimate:
        """Forecast how many rows in all would bring the risk down to an error.

        Parameters
        ----------
        error : float
            A mean loss, in the units of `risk`. For an RMSE, give its square.

        Returns
        -------
        Estimate
            The rows, with a 90% range. The forecast reaches from a quarter of today's rows to 16
            times as many, and a figure is infinite if no number within that reach will do. With
            groups, the further rows are taken to come in new groups.

        Examples
        --------
        >>> from tradeoff import Polynomial, diagnose
        >>> x = np.linspace(0, 1, 200)
        >>> diagnose(x, np.sin(6 * x), Polynomial(1)).rows_for(0.01).value
        inf
        """
        return self.details.rows_for(error)

    def to_dict(self) -> dict[str, Any]:
        """The result in plain JSON types.

        Returns
        -------
        dict
            The attributes, the model's `family` and `params`, the `loss`, the `forecast` for 2, 4
            and 16 times the data, the ranked `actions`, and the same as `advice` in words.

        Examples
        --------
        >>> from tradeoff import Polynomial, diagnose
        >>> x = np.linspace(0, 1, 50)
        >>> diagnose(x, 2 * x, Polynomial(1)).to_dict()["advice"]
        'Check that the target is not computed from the features.'
        """
        details, summary = self.details, diagnosis_summary(self)
        subject, better = details.subject, details.evidence.better
        entries = {
            "family": subject.family.name,
            "params": subject.family.params(subject.candidate),
            "loss": summary.parts.loss.name,
            "rows": summary.rows,
            "weighted": summary.weighted,
            "units": summary.units,
            "risk": self.risk,
            "bias2": self.bias2,
            "variance": self.variance,
            "noise": self.noise,
            "shares": self.shares,
            "proven_noise": details.assessment.proven_noise,
            "flattered": summary.flattered,
            "verdict": self.verdict,
            "exact": summary.exact,
            "noise_method": summary.parts.noise_method,
            "better": better and {"family": better[0], "mse_ratio": better[1]},
            "forecast": None if subject.timed else {str(k): self.forecast(k) for k in (2, 4, 16)},
            "forecast_of": "selection" if subject.chosen else "model",
            "findings": self.findings,
            "segments": segment_facts(self.segments),
            "baselines": details.over_time and details.over_time.baselines,
            "horizon": details.over_time and details.over_time.horizon,
            "actions": summary.actions,
            "advice": advice_paragraph(summary),
        }
        return dict(plain(entries))

    def plot(self, kind: str = "all", ax: "Axes | Sequence[Axes] | None" = None) -> "Figure":
        """Draw the diagnosis.

        Parameters
        ----------
        kind : {"all", "parts", "learning", "complexity"}
            "parts" is the shares of the error, and "learning" the error against the amount of
            data. "complexity" is the parts of simpler and more flexible models, which are
            refitted. "all" draws those that apply, and "complexity" only where it is quick.
        ax : matplotlib.axes.Axes, or a list of them, optional
            Where to draw, with an axes for each panel.

        Returns
        -------
        matplotlib.figure.Figure
            That of `ax`, or else a new one; pyplot is not involved.

        Examples
        --------
        >>> from tradeoff import Polynomial, diagnose
        >>> x = np.linspace(0, 1, 50)
        >>> diagnose(x, x**2, Polynomial(1)).plot("parts").axes[0].get_title("left")
        'What the error is made of'
        """
        from tradeoff.present.plots.diagnosis import diagnosis_figure

        return diagnosis_figure(diagnosis_summary(self), kind, ax)

    def _repr_html_(self) -> str:
        from tradeoff.present.report.notebook import diagnosis_html

        return diagnosis_html(diagnosis_summary(self))

    def __str__(self) -> str:
        return diagnosis_text(diagnosis_summary(self))


def diagnosis_summary(diagnosis: Diagnosis) -> DiagnosisSummary:
    details = diagnosis.details
    subject, found, timed = details.subject, details.assessment, details.over_time
    data, family, loss = subject.data, subject.family, subject.data.target.loss
    parts = Parts(loss, found.risk, found.shares, found.noise_method, found.proven_noise)
    count, unit = units_of(data)
    if subject.larger:
        count = subject.rows if unit == "row" else round(count * subject.larger.multiple)
    gain = None if subject.timed else gain_of(diagnosis.forecast(4), loss)
    summary = DiagnosisSummary(
        name=family.label(plain(family.params(subject.candidate))),
        rows=subject.rows,
        units=Units(count, unit, few=count < FEW_UNITS),
        weighted=data.weighted and not data.target.scale.rule,
        parts=parts,
        flattered=subject.chosen
        and not (subject.outer or (subject.larger and subject.larger.error)),
        exact=details.evidence.exact,
        verdict=diagnosis.verdict,
        fourfold_gain=gain,
        chosen=subject.chosen,
        spare_rows=bool(subject.larger and subject.larger.rest >= 4),
        bias_falls=bool(found.curve.bias_rate[0] >= _FALLING_RATE),
        actions=[],
        segments=[
            Segment(row["segment"], row["row_share"], row["error_share"], row["cause"])
            for row in diagnosis.segments.to_dict("records")
        ],
        baselines=[
            NaiveForecast(repeated(data, each), each.ratio)
            for each in (timed.baselines if timed else [])
        ],
        horizon=timed.horizon if timed else None,
        findings=diagnosis.findings,
        measured=found.measured,
        forecasts=lambda: details.forecasts,
        gain_from=lambda k: gain_of(details.forecast(min(k, REACH[1])), loss),
        quick_to_vary=lambda: subject.quick_to_vary,
        along_complexity=lambda: details.along_complexity,
    )
    return replace(summary, actions=actions(summary, details.changes))
