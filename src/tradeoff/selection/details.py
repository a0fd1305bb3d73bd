"""How a selection came about, and the facts that its summary is written from."""

import math
from collections import Counter
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.estimate import Estimate
from tradeoff.base.words import model_name
from tradeoff.data.dataset import Dataset
from tradeoff.diagnosis.alternatives import Compared
from tradeoff.diagnosis.result import Diagnosis, Subject
from tradeoff.losses.loss import Loss
from tradeoff.losses.squared import SQUARED
from tradeoff.runtime.run import Run
from tradeoff.selection.choice import Choice
from tradeoff.selection.class_metrics import hits, mistakes_avoided, recalls
from tradeoff.selection.finalists import Finalists
from tradeoff.selection.importance import measured_importance
from tradeoff.selection.metrics import metrics_by_target, outer_metrics
from tradeoff.selection.nested import Nested, spared_folds, within_standards
from tradeoff.selection.plan import Plan
from tradeoff.selection.wild import WildCell, wild_cell
from tradeoff.validation.resampling import Resampling

_FEWEST_RUNNERS_UP = 3  # listed where there are as many; the summary prints this many
_DISTINCT_RATIO = 1.005  # within one family, a runner-up is this much worse than the one before


@dataclass(frozen=True, eq=False, repr=False)
class SelectionDetails:
    """What a `Selection` keeps for its summary, figures, report and diagnosis."""

    data: Dataset  # the rows that were used
    choice: Choice  # every candidate's scores on all rows, and the winner
    nested: Nested | None  # the outer folds' choices and errors; None with outer=None
    plan: Plan  # what was asked for
    resampling: Resampling  # the folds on which `choice` was made
    n_jobs: int | None
    diagnosis: Diagnosis | None = None  # shown in the summary
    diagnoses: dict[str, Diagnosis] = field(default_factory=dict)  # those made, by repr(noise_sd)
    refitted_importance: pd.DataFrame | None = None  # shown in the summary

    @property
    def loss(self) -> Loss:
        return self.data.target.loss

    @cached_property
    def wild_cell(self) -> WildCell | None:
        return wild_cell(self.data, self.nested) if self.nested else None

    @cached_property
    def metrics(self) -> dict[str, Estimate] | None:
        return outer_metrics(self.data, self.nested) if self.nested else None

    @cached_property
    def importance(self) -> pd.DataFrame | None:
        """If it is known without another fit."""
        if self.refitted_importance is not None:
            return self.refitted_importance
        return measured_importance(self.data, self.nested)

    @cached_property
    def finalists(self) -> Finalists:
        return Finalists(self.resampling, self.choice, self.plan.skipped)

    def subject(self) -> Subject:
        """The chosen model as a diagnosis takes it, with its rivals and the outer folds."""
        choice = self.choice
        rivals = [each.family for each in choice.tuned if len(choice.scores.candidates) > 1]
        compared = Compared(tuple(rivals), everything=self.plan.default)
        outer = self.nested.out_of_fold(self.data) if self.nested else None
        return Subject(self.data, choice.family, choice.candidate, compared, outer)

    def out_of_fold(self) -> Floats | None:
        """(given rows, outputs): each row's mean outer prediction in its own units, or NaN."""
        data, nested = self.data, self.nested
        if not nested:
            return None
        places = data.positions[nested.rows]
        tests = np.bincount(places, minlength=data.given_rows)
        columns = nested.tested.predictions.T
        sums = [np.bincount(places, column, data.given_rows) for column in columns]
        return np.asarray(np.column_stack(sums) / np.where(tests, tests, np.nan)[:, None])

    def completed_out_of_fold(self) -> Floats | None:
        """The same, after running any outer folds that a large table did without."""
        predictions = self.out_of_fold()
        if predictions is not None:
            for rows, own in self._spared_folds:
                predictions[self.data.positions[rows]] = self.data.exposed(own, rows)
        return predictions

    @cached_property
    def _spared_folds(self) -> list[tuple[Ints, Floats]]:
        run = Run(self.resampling.options.seed, self.n_jobs)
        return spared_folds(self.data, self.plan, self.nested, run) if self.nested else []

    def wins(self) -> dict[str, int]:
        """How many outer folds made each choice, the commonest first."""
        outcomes = self.nested.outcomes if self.nested else []
        names = (model_name(o.family.name, o.family.shown(o.candidate), digits=2) for o in outcomes)
        return dict(Counter(names).most_common())

    def facts(self) -> dict[str, Any]:
        """The entries of `Selection.to_dict` that say how the chosen model stands."""
        choice, errors = self.choice, self.choice.errors
        outcomes = self.nested.outcomes if self.nested else []
        r2 = baseline_rmse = baseline_accuracy = avoided = by_class = None
        if self.nested and self.data.target.classes:
            tested = self.nested.tested
            baseline_accuracy = tested.mean(hits(tested.y, tested.constants))
            avoided, by_class = mistakes_avoided(tested), recalls(tested, self.data.target.classes)
        if self.nested and (squared := self.nested.squared):
            baseline_rmse = math.sqrt(squared.baseline)
            if squared.baseline:
                r2 = 1 - squared.estimate.value / squared.baseline
        new = "new groups" if self.data.groups is not None else "new rows"
        if within_standards(self.data, self.plan):
            new += f" within the measured range of '{self.data.schema.names[0]}'"
        return {
            "wild_cell": asdict(self.wild_cell) if self.wild_cell else None,
            "r2": r2,
            "baseline_rmse": baseline_rmse,
            "baseline_error": self.nested.error.baseline if self.nested else None,
            "baseline_accuracy": baseline_accuracy,
            "mistakes_avoided": avoided,
            "by_class": by_class,
            "classes": self.data.target.classes or None,
            "log_x": [self.data.schema.names[k] for k in self.data.schema.logged] or None,
            "log_y": self.data.target.log,
            "weights": self.data.precision.rule if self.data.precision else None,
            "weighted": not np.allclose(self.data.given_weights(), 1),
            "exposure": self.data.exposure is not None,
            "new": new if self.data.time is None else f"{new} at later times",
            "validation": self.resampling.folds.name,
            "rule": self.plan.rule,
            "candidates": len(errors),
            "reason": choice.reason,
            "readable": None if choice.readable is None else self._runner_up(choice.readable),
            "behind_best": _change(self.loss, errors[choice.chosen], np.nanmin(errors)),
            "wins": self.wins(),
            "family_wins": sum(each.family.name == choice.family.name for each in outcomes),
            "runners_up": [self._runner_up(index) for index in _runners_up(choice)],
            "metrics": self.metrics,
            "by_target": metrics_by_target(self.data, self.nested) if self.nested else None,
            "importance": None if self.importance is None else self.importance.reset_index(),
            "models": {name: self._finalist(name) for name in self.finalists.scored},
        }

    def _finalist(self, name: str) -> dict[str, Any]:
        finalists = self.finalists
        tuned = finalists.scored[name]
        return {
            "params": tuned.family.params(tuned.best),
            "compare": finalists.compare(name, self.choice.family.name),
        }

    def _runner_up(self, index: int) -> dict[str, Any]:
        choice = self.choice
        change = _change(self.loss, choice.errors[index], choice.errors[choice.chosen])
        return {
            "family": choice.family_of(index).name,
            "params": choice.family_of(index).params(choice.scores.candidates[index]),
            "rmse_change": change if self.loss == SQUARED else None,
            "error_change": change,
            "spans_decades": choice.reason == "decades",
        }


def _change(loss: Loss, error: float, reference: float) -> float | None:
    """The share by which one mean loss exceeds another, as reported; None if without bound."""
    if reference > 0:
        return loss.reported(error) / loss.reported(reference) - 1
    return 0.0 if error == 0 else None


def _runners_up(choice: Choice) -> list[int]:
    """The best of each other family or, if there is none, the best others that really differ."""
    errors = choice.errors
    order = [i for i in np.argsort(errors) if i != choice.chosen and np.isfinite(errors[i])]
    if len(choice.tuned) > 1:
        firsts = {choice.owners[i]: i for i in reversed(order)}
        firsts.pop(choice.owners[choice.chosen], None)
        kept = sorted(firsts.values(), key=lambda index: errors[index])
    else:
        kept = order[:1]
        for index in order:
            if errors[index] > _DISTINCT_RATIO * errors[kept[-1]]:
                kept.append(index)
    return kept[: max(_FEWEST_RUNNERS_UP, len(choice.tuned))]
