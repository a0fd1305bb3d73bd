"""How a selection came about."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.errors import TradeoffError
from tradeoff.base.estimate import Estimate
from tradeoff.data.dataset import Dataset
from tradeoff.data.target import Target
from tradeoff.diagnosis.alternatives import Compared
from tradeoff.diagnosis.evidence import LargerFit
from tradeoff.diagnosis.noise.references import Reference
from tradeoff.diagnosis.refits import LARGER_FOLD_ROWS
from tradeoff.diagnosis.result import Diagnosis, Subject
from tradeoff.families.blend import Blend
from tradeoff.families.family import Family
from tradeoff.losses.loss import Loss
from tradeoff.partitions.sample import Numbering
from tradeoff.present.summaries.error import WildCell
from tradeoff.present.summaries.model import Effect
from tradeoff.present.summaries.parameters import Asked
from tradeoff.present.summaries.selection import RowsUsed
from tradeoff.runtime.run import Run
from tradeoff.scoring.class_metrics import confusion
from tradeoff.scoring.metrics import metrics_of
from tradeoff.selection.choosing.choice import Choice
from tradeoff.selection.choosing.plan import Plan
from tradeoff.selection.finalists import Finalists
from tradeoff.selection.outer.importance import measured_importance
from tradeoff.selection.outer.nested import Nested, OuterFold, has_five_folds, skipped_folds
from tradeoff.selection.outer.wild import wild_cell
from tradeoff.validation.enough import copies_dominate
from tradeoff.validation.resampling import Resampling


class Sampled(NamedTuple):
    """How the rows of a selection stand to a table that was too large to use whole."""

    rows: RowsUsed
    # The shares of the table's rows or groups: in the choice, the tested fit and the final one.
    chosen: float
    tested: float
    fitted: float
    numbering: Numbering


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
    effects: dict[int, list[Effect]] = field(default_factory=dict)  # those computed, by column
    refitted_importance: pd.DataFrame | None = None  # shown in the summary
    asked: tuple[Asked, ...] = ()  # likewise
    sampled: Sampled | None = None  # if so, `data` is the choice's rows and then any held out

    @property
    def held_out(self) -> bool:
        """Whether `nested` is one test of a larger fit, and no repetition of the choice."""
        return bool(self.sampled and self.sampled.rows.tested_fit)

    @property
    def weighted(self) -> bool:
        """Whether the caller's weights differ. Those that undo a sample's rare classes are none."""
        undoing = self.sampled and self.sampled.rows.rare and not self.data.roles.weights
        return self.data.has_given_weights and not undoing

    def in_table(self, positions: Ints) -> Ints:
        """The caller's positions for those of the dataset."""
        return self.sampled.numbering.positions[positions] if self.sampled else positions

    @property
    def loss(self) -> Loss:
        return self.data.target.loss

    @property
    def best(self) -> Family:
        return self.choice.family.fixed(self.choice.candidate).as_fitted_to(self.data)

    @cached_property
    def wild_cell(self) -> WildCell | None:
        if not (self.nested and (cell := wild_cell(self.data, self.nested))):
            return None
        first, *others = (self.in_table(np.array([cell.row, *cell.other_rows]) - 1) + 1).tolist()
        return replace(cell, row=first, other_rows=tuple(others))

    @cached_property
    def metrics(self) -> dict[str, Estimate] | None:
        return metrics_of(self.nested.tested) if self.nested else None

    @property
    def confusion(self) -> pd.DataFrame | None:
        return confusion(self.nested.tested) if self.nested and self.data.target.classes else None

    def with_target(self, target: Target) -> "SelectionDetails":
        """The same fits and probabilities, for a target that differs only in its costs."""
        data, nested = replace(self.data, target=target), self.nested
        return replace(
            self,
            data=data,
            nested=nested and replace(nested, tested=replace(nested.tested, data=data)),
            resampling=replace(
                self.resampling, whole=replace(self.resampling.whole, target=target)
            ),
        )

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
        choice, data, outer = self.choice, self.resampling.whole, None
        rivals = [each.family for each in choice.tuned if len(choice.scores.candidates) > 1]
        compared = Compared(tuple(rivals), everything=self.plan.default)
        if self.nested and not self.held_out:
            outer = self.nested.out_of_fold(data)
        least = float(np.nanmin(choice.scores.cv_error))
        subject = Subject(data, choice.family, choice.candidate, compared, outer, least)
        if self.sampled:
            subject = replace(subject, larger=self._larger_fit(self.sampled))
        if not self.plan.is_thrifty(data) or copies_dominate(data):
            return subject
        complete = self.plan.effort != "quick"  # which compares no kernel
        known = self._references() if complete else None
        return replace(subject, rivals=known, validated=self._validated())

    def _larger_fit(self, sampled: Sampled) -> LargerFit:
        error = self.nested.error.estimate if self.nested and self.held_out else None
        multiples = sampled.fitted / sampled.chosen, sampled.tested / sampled.chosen
        return LargerFit(sampled.rows.fitted, *multiples, error, sampled.rows.rest)

    def _validated(self) -> Floats | None:
        """The choice's held-out predictions, where more fits of it would cost much."""
        data, choice, winner = self.resampling.whole, self.choice, self.choice.winner
        costly = len(data) >= LARGER_FOLD_ROWS and not choice.family.readable
        if not (
            costly and self.nested and has_five_folds(data) and choice.candidate == winner.best
        ):
            return None
        predictions = np.full(data.y.shape, np.nan)
        predictions[self.resampling.kept] = winner.held_out
        return predictions

    def _references(self) -> list[Reference]:
        """The held-out losses of ridge and the other flexible families, which bound the noise."""
        data, rows, found = self.resampling.whole, self.resampling.kept, []
        for name, tuned in self.finalists.scored.items():
            family = tuned.family
            spare = isinstance(family, Blend) or (family.readable and family.kind != "ridge")
            if tuned is self.choice.winner or spare:
                continue
            assert tuned.held_out is not None
            losses = np.full(len(data), np.nan)
            losses[rows] = data.target.loss.of(data.y[rows], tuned.held_out) * tuned.penalty
            found.append(Reference(name, losses, readable=family.readable))
        return found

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
        if self.sampled:
            raise TradeoffError(
                "This table was sampled, so there is no held-out prediction for each of its rows. "
                "The held-out rows are summed up in error, metrics and the report."
            )
        predictions = self.out_of_fold()
        if predictions is not None:
            for rows, own in self._skipped_folds:
                predictions[self.data.positions[rows]] = self.data.exposed(own, rows)
        return predictions

    @cached_property
    def _skipped_folds(self) -> list[tuple[Ints, Floats]]:
        run = Run(self.resampling.options.seed, self.n_jobs)
        return skipped_folds(self.data, self.plan, self.nested, run) if self.nested else []

    @property
    def outer_choices(self) -> list[OuterFold]:
        return self.nested.outcomes if self.nested and not self.held_out else []

    def wins(self) -> dict[str, int]:
        """How many outer folds made each choice, the commonest first."""
        names = (o.family.label(o.family.shown(o.candidate), digits=2) for o in self.outer_choices)
        return dict(Counter(names).most_common())
