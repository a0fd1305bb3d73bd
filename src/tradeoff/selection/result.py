"""The result of `select`."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tradeoff.base.errors import TradeoffError, one_of
from tradeoff.base.estimate import Estimate, root
from tradeoff.base.files import PathLike, check_writable
from tradeoff.base.findings import Finding
from tradeoff.base.plain import plain
from tradeoff.base.types import Floats, Params
from tradeoff.data.dataset import Dataset
from tradeoff.families.family import Family
from tradeoff.families.hyper import gathered
from tradeoff.model.model import Model
from tradeoff.risk.diagnosis import Diagnosis, run_diagnosis
from tradeoff.runtime.progress import Progress
from tradeoff.runtime.runner import Runner
from tradeoff.selection.choice import Choice, Plan
from tradeoff.selection.nested import Nested
from tradeoff.validation.stage import Stage
from tradeoff.views.selection_text import selection_text
from tradeoff.views.shown import Shown
from tradeoff.views.words import model_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Shown):
    """A chosen `model`, every candidate's score in `table`, and the error to expect on new rows."""

    table: pd.DataFrame
    model: Model
    findings: tuple[Finding, ...]
    _data: Dataset
    _choice: Choice
    _nested: Nested | None
    _plan: Plan
    _stage: Stage
    _n_jobs: int | None
    _diagnosis: Diagnosis | None = None  # shown in the summary
    _diagnosed: dict[str, Diagnosis] = field(default_factory=dict)

    @property
    def family(self) -> str:
        """The chosen family's name."""
        return self.model.family

    @property
    def params(self) -> Params:
        """The chosen hyperparameters."""
        return gathered(self._choice.candidate)

    @property
    def best(self) -> Family:
        """The chosen family with its values fixed, ready for `fit`."""
        return self._choice.family.fixed(self._choice.candidate)

    @property
    def mse(self) -> Estimate | None:
        """The mean squared error on new rows, from the outer folds; None if there were none."""
        return self._nested.mse if self._nested else None

    @property
    def rmse(self) -> Estimate | None:
        """The root of `mse`, in the target's units."""
        return root(self._nested.mse) if self._nested else None

    @property
    def out_of_fold(self) -> Floats | None:
        """Each of the caller's rows as predicted by the outer folds; NaN if it was never tested."""
        if not self._nested:
            return None
        data, nested = self._data, self._nested
        places = data.positions[nested.rows]
        tests = np.bincount(places, minlength=data.given_rows)
        sums = [np.bincount(places, column, data.given_rows) for column in nested.predictions.T]
        means = np.column_stack(sums) / np.where(tests, tests, np.nan)[:, None]
        return means[:, 0] if data.flat_target else means

    @property
    def wins(self) -> dict[str, int]:
        """How many outer folds made each choice, the commonest first."""
        outcomes = self._nested.outcomes if self._nested else []
        names = (model_name(o.family.name, gathered(o.candidate), digits=2) for o in outcomes)
        return dict(Counter(names).most_common())

    def diagnose(self, *, noise_sd: Any = None, progress: bool | None = None) -> Diagnosis:
        """Split the chosen model's error into bias², variance and noise.

        Its `risk` is that of this one model, whereas `mse` includes the cost of choosing it.
        """
        key, choice, seed = repr(noise_sd), self._choice, self._stage.setting.seed
        if key not in self._diagnosed:
            with Progress("Diagnosing", progress) as shown:
                runner = Runner(self._n_jobs, shown)
                self._diagnosed[key] = run_diagnosis(
                    self._data,
                    choice.family,
                    choice.candidate,
                    len(choice.winner.scores.candidates) > 1,
                    noise_sd,
                    seed,
                    runner,
                    [],
                )
        return self._diagnosed[key]

    def _with_diagnosis(self, noise_sd: Any = None, progress: bool | None = None) -> "Selection":
        """With the diagnosis in its summary, or with a finding that says why there is none."""
        try:
            diagnosis = self.diagnose(noise_sd=noise_sd, progress=progress)
        except TradeoffError as error:
            return replace(self, findings=(*self.findings, Finding("no-diagnosis", str(error))))
        said = {finding.code for finding in self.findings}
        new = tuple(finding for finding in diagnosis.findings if finding.code not in said)
        return replace(self, findings=self.findings + new, _diagnosis=diagnosis)

    def to_dict(self) -> dict[str, Any]:
        """The result in plain JSON types."""
        data, choice, nested = self._data, self._choice, self._nested
        errors = choice.errors
        new = "new groups" if data.groups is not None else "new rows"
        facts = {
            "family": self.family,
            "params": self.params,
            "rows": len(data),
            "targets": data.targets,
            "features": data.schema.names if choice.family.encoded else data.schema.given,
            "mse": self.mse,
            "rmse": self.rmse,
            "r2": 1 - nested.mse.value / nested.baseline if nested and nested.baseline else None,
            "baseline_rmse": math.sqrt(nested.baseline) if nested else None,
            "new": new if data.time is None else f"{new} at later times",
            "validation": self._stage.folds.name,
            "rule": self._plan.rule,
            "candidates": len(errors),
            "behind_best": _rmse_change(errors[choice.chosen], np.nanmin(errors)),
            "wins": self.wins,
            "family_wins": sum(o.family.name == self.family for o in nested.outcomes)
            if nested
            else 0,
            "runners_up": _runners_up(choice),
            "findings": self.findings,
            "diagnosis": self._diagnosis and self._diagnosis.to_dict(),
            "table": self.table,
        }
        return dict(plain(facts))

    def plot(self, kind: str = "all") -> "Figure":
        """The overview, or "fit", "curve" (the family's errors), "families" and "search"."""
        from tradeoff.selection.pictures import PANELS
        from tradeoff.views.plots.comparison import figure_of

        overview = ["fit", "curve"] + ["families"] * (len(self._choice.tuned) > 1)
        kinds = overview if one_of("plot", kind, ["all", *PANELS]) == "all" else [kind]
        return figure_of([PANELS[name](self) for name in kinds])

    def report(self, path: PathLike) -> None:
        """Write one HTML file with the answer, the diagnosis and the figures."""
        from tradeoff.selection.report import write_report

        check_writable(path)
        write_report(self._with_diagnosis(), path, {}, {})

    def __str__(self) -> str:
        return selection_text(self.to_dict())


def _rmse_change(mse: float, reference: float) -> float | None:
    return math.sqrt(mse / reference) - 1 if reference > 0 else (0.0 if mse == 0 else None)


def _runners_up(choice: Choice) -> list[dict[str, Any]]:
    """The best of each other family or, if there is none, the best others that really differ."""
    errors = choice.errors
    order = [i for i in np.argsort(errors) if i != choice.chosen and np.isfinite(errors[i])]
    if len(choice.tuned) > 1:
        firsts = {choice.owners[i]: i for i in reversed(order)}
        firsts.pop(choice.owners[choice.chosen], None)
        order = sorted(firsts.values(), key=lambda index: errors[index])
    else:
        distinct = order[:1]
        for index in order:
            if errors[index] > 1.005 * errors[distinct[-1]]:
                distinct.append(index)
        order = distinct
    return [
        {
            "family": choice.family_of(index).name,
            "params": gathered(choice.scores.candidates[index]),
            "rmse_change": _rmse_change(errors[index], errors[choice.chosen]),
        }
        for index in order[: max(3, len(choice.tuned))]
    ]
