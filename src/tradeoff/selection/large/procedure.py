"""The steps of such a selection.

The rows that are drawn are a *pool*. A fifth of it is held out to measure the error. The model is
chosen on a *sample* from the rest, and is fitted to all the rest, or to every row of the table.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Ints
from tradeoff.base.errors import TradeoffError
from tradeoff.base.findings import Finding
from tradeoff.data.checks.audit import audit
from tradeoff.data.checks.row_numbers import ChosenColumns
from tradeoff.data.dataset import Dataset
from tradeoff.data.outcomes import with_costs
from tradeoff.data.splits.folds import Folds
from tradeoff.data.splits.splitting import HOLD_OUT_SHARE, make_folds, units_of
from tradeoff.families.logs import OnLogs
from tradeoff.families.reweighting import with_shared_weights
from tradeoff.model.fitting import fit_model
from tradeoff.model.model import Model
from tradeoff.partitions.arguments import LargeTable
from tradeoff.partitions.census import Design, take_census
from tradeoff.partitions.sample import Sample, Sampler, draw, weighted_by
from tradeoff.present.summaries.selection import RowsUsed
from tradeoff.runtime.run import Run
from tradeoff.selection.choosing.choice import Choice
from tradeoff.selection.choosing.defaults import with_defaults
from tradeoff.selection.choosing.plan import Effort, Plan
from tradeoff.selection.details import Sampled, SelectionDetails
from tradeoff.selection.large.checks import sparse_levels, why_spoilt
from tradeoff.selection.large.every_row import adds_up, fit_every_row
from tradeoff.selection.outer.nested import Nested, OuterFold, nested_error
from tradeoff.selection.outer.shuffling import is_cheap, loss_rises, plan_swaps
from tradeoff.selection.procedure import compare, run_selection, selection_of
from tradeoff.selection.result import Selection

# The rows of the sample and of the pool.
SIZES: dict[Effort, tuple[float, float]] = {
    "quick": (16_000, 200_000),
    "normal": (80_000, 1_000_000),
    "thorough": (320_000, 4_000_000),
}
# A wider table has as many cells in its pool as one of this width: as given, and as encoded.
_COLUMNS, _ENCODED_COLUMNS = 20, 100
_FEWEST_TO_HOLD_OUT = 100  # groups or times; one fifth of fewer is too few, so each fold is tested

Intake = Callable[..., tuple[Dataset, list[Finding]]]  # as `dataset_for`, with the call's settings


def select_large(
    table: LargeTable, intake: Intake, loss: str | None, plan: Plan, run: Run
) -> Selection:
    """A table that is no larger than the sample gives what it would in memory."""
    if any(isinstance(each, list) for each in (plan.cv, plan.outer)):
        raise TradeoffError(
            "Index pairs cannot split a table that is sampled. Give a number of folds, a fraction "
            "or a splitter."
        )
    if not table.targets:
        raise TradeoffError("With a Dask frame as X, y is the name of one of its columns.")
    design = Design.of(table, loss, run.seed)
    census = take_census(table, design)
    size, pool_size = SIZES[plan.effort]
    pool_size *= min(_COLUMNS / len(table.columns), 1)
    sampler, size = Sampler(design, census, table.columns, pool_size), min(size, pool_size)
    whole = census.given_rows <= size
    drawn = draw(table, sampler, whole)
    with drawn.numbering.in_errors():
        pool, findings = _dataset(table, drawn, intake)
        if whole:
            with run.progress:
                chosen = run_selection(pool, with_defaults(plan, pool), run, findings + audit(pool))
        else:
            chosen = _Steps(table, drawn, pool, plan, run).selection(size, findings)
    model = replace(chosen.model, findings=drawn.numbering.findings(chosen.model.findings))
    return replace(chosen, model=model, findings=drawn.numbering.findings(chosen.findings))


def _dataset(table: LargeTable, drawn: Sample, intake: Intake) -> tuple[Dataset, list[Finding]]:
    frame = drawn.frame
    X = ChosenColumns(frame[table.features]) if table.chosen else frame[table.features]
    spacing = drawn.sampler.census.given_rows / max(len(frame), 1)
    data, findings = intake(X, table.y_of(frame), spacing=spacing, **table.roles_of(frame))
    if table.costs:
        with_costs(data.target, table.costs)
    return with_shared_weights(data), drawn.findings + findings


class _Rows(NamedTuple):
    data: Dataset
    share: float  # of the table's rows or groups


class _Fit(NamedTuple):
    model: Model
    share: float  # likewise


@dataclass(frozen=True, eq=False)
class _Steps:
    table: LargeTable
    drawn: Sample
    pool: Dataset  # without the weights that undo rare classes
    plan: Plan
    run: Run

    def selection(self, size: float, findings: list[Finding]) -> Selection:
        """`size` is that of the sample."""
        train, test = self._split()
        choosing = self.drawn.sampler.at(size * len(self.pool) / len(train))
        sample = self._among(train, choosing)
        data, plan = sample.data, self._with_defaults(sample.data)
        findings = findings + audit(self._as_in_table(data))
        own_folds = replace(plan, outer=None) if len(test) else plan
        with self.run.progress:  # and no longer, since a later pass has a bar of its own
            resampling, choice, nested = compare(data, own_folds, self.run)

        narrowness = _ENCODED_COLUMNS / len(data.encoder.sources)
        fitting = self.drawn.sampler.at(max(self.drawn.sampler.size * narrowness, choosing.size))
        tested = None
        if len(test):
            tested = self._fitted(self._among(train, fitting), choice)
            data, nested = self._tested(data, self._among(test, fitting).data, choice, tested.model)
        final, remarks = tested, list[Finding]()
        if not final or self._needs_held_out(fitting, choice):
            final, remarks = self._final(fitting, choice, nested if tested else None)
        findings += remarks

        if fitting.census.rate(fitting.size) < 1:
            findings += sparse_levels(self.pool)
        rows = RowsUsed(
            table=choosing.census.rows,
            chosen=len(sample.data),
            fitted=final.model.details.rows,
            tested=len(np.unique(nested.rows)) if nested else 0,
            tested_fit=tested.model.details.rows if tested else None,
            rest=1.0 if remarks else 1 / final.share,  # rows that spoil a fit are no reserve
            rare=sorted(choosing.census.class_rates(choosing.size)),
        )
        shares = sample.share, (tested or sample).share, final.share
        sampled = Sampled(rows, *shares, self.drawn.numbering)
        details = SelectionDetails(
            data, choice, nested, plan, resampling, self.run.n_jobs, sampled=sampled
        )
        return selection_of(details, final.model, findings)

    def _with_defaults(self, sample: Dataset) -> Plan:
        """None that takes a logarithm which some row of the pool lacks."""
        plan = with_defaults(self.plan, sample)
        if not plan.default:
            return plan
        kept = [f for f in plan.families if not (isinstance(f, OnLogs) and f.obstacle(self.pool))]
        return replace(plan, families=kept)

    def _split(self) -> tuple[Ints, Ints]:
        """The pool's rows to fit, and those held out.

        None are held out of few units, or if the caller's `outer` is more than a number of folds
        or a share: outer folds of the sample then measure the error.
        """
        outer, pool = self.plan.outer, self.pool
        plenty = (
            min(units_of(pool)[0], units_of(replace(pool, time=None))[0]) >= _FEWEST_TO_HOLD_OUT
        )
        sampled = self.drawn.sampler.census.rows > SIZES[self.plan.effort][0]
        if not (isinstance(outer, Real) and plenty and sampled):
            return np.arange(len(pool)), np.arange(0)
        folds_given = isinstance(outer, Integral) and int(outer) >= 2
        share = min(1 / int(outer), HOLD_OUT_SHARE) if folds_given else outer
        folds = make_folds(pool, share, self.run.seed, "outer")
        return folds.train(0), folds.tests[0]

    def _among(self, rows: Ints, sampler: Sampler) -> _Rows:
        """Those of the pool's `rows` that the sampler draws, with its weights."""
        share = sampler.unit_rate * len(rows) / len(self.pool)
        kept, weights = (each[self.pool.positions] for each in self.drawn.smaller(sampler.size))
        rows = rows[kept[rows]]
        own = self.pool if len(rows) == len(self.pool) else self.pool.take(rows)
        return _Rows(self._in_order(weighted_by(own, weights[rows])), share)

    def _as_in_table(self, data: Dataset) -> Dataset:
        return data.take(np.argsort(self.drawn.numbering.positions[data.positions]))

    def _in_order(self, data: Dataset) -> Dataset:
        """A caller's splitter may count on the table's order, and rows in time have their own."""
        if data.time is not None:
            return data.take(np.argsort(data.time, kind="stable"))
        splitter = any(hasattr(each, "get_n_splits") for each in (self.plan.cv, self.plan.outer))
        return self._as_in_table(data) if splitter else data

    def _fitted(self, rows: _Rows, choice: Choice) -> _Fit:
        self.run.progress.note(f"Fitting {choice.family.name} to {len(rows.data):,} rows.")
        model = fit_model(rows.data, choice.family, choice.candidate, self.run.seed, [])
        return _Fit(model, rows.share)

    def _tested(
        self, sample: Dataset, held_out: Dataset, choice: Choice, model: Model
    ) -> tuple[Dataset, Nested]:
        """The sample followed by the held-out rows, and how the model does on those."""
        positions = np.concatenate([sample.positions, held_out.positions])
        data = replace(
            self.pool.take(np.searchsorted(self.pool.positions, positions)),
            weights=np.concatenate([sample.weights, held_out.weights]),
            weighted=sample.weighted,
        )
        train, test = np.split(np.arange(len(data)), [len(sample)])
        folds = Folds(len(data), [test], [train], "rows that were held out of the fit")
        predict, shuffled = model.details.predict_rows, None
        with np.errstate(over="ignore", invalid="ignore"):
            predictions = predict(held_out)
        if not np.isfinite(predictions).all():
            raise TradeoffError(
                f"{choice.family.name} was chosen, then failed on the held-out rows: its "
                "predictions are not finite numbers. Make it handle new rows, or give outer=None."
            )
        if is_cheap(data):
            [swaps] = plan_swaps(data, [test], self.run.seed)
            shuffled = swaps, loss_rises(predict, choice.family.encoded, data, swaps)
        outcome = OuterFold(choice.family, choice.candidate, predictions, shuffled)
        return data, nested_error(data, folds, [outcome])

    def _needs_held_out(self, sampler: Sampler, choice: Choice) -> bool:
        """Whether the tested model is not the final one.

        The held-out rows cannot be spared if they are the latest, or if the table has no others
        like them.
        """
        exhausted = 1 in (sampler.unit_rate, *sampler.census.class_rates(sampler.size).values())
        return exhausted or self.pool.time is not None or adds_up(choice.family, self.pool)

    def _final(
        self, sampler: Sampler, choice: Choice, test: Nested | None
    ) -> tuple[_Fit, list[Finding]]:
        """Fitted to every row, unless the rows outside the pool prevent that or spoil it."""
        pool, family = self._among(np.arange(len(self.pool)), sampler), choice.family
        if len(pool.data) == sampler.census.rows or not adds_up(family, pool.data):
            return self._fitted(pool, choice), []
        try:
            model = fit_every_row(self.table, sampler, pool.data, family, choice.candidate)
            if not (cause := test and why_spoilt(model, test)):
                return _Fit(model, 1.0), []
        except TradeoffError as error:
            if self.plan.families or not isinstance(family, OnLogs):
                raise
            cause = f"It takes logarithms. {error}"
        message = f"The model was fitted to a sample, and not to every row. {cause}"
        return self._fitted(pool, choice), [Finding("not-every-row", message)]
