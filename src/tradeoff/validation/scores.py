"""Scored candidates, and the job that scores them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tradeoff.base import tuned
from tradeoff.base.arrays import Arrays, Bools, Floats, Params
from tradeoff.base.estimate import standard_error_of_mean
from tradeoff.families.abilities import StopsEarly
from tradeoff.families.family import Family, sweeps_of
from tradeoff.losses.loss import Loss
from tradeoff.runtime.jobs import Job, together
from tradeoff.validation.information import INTERPOLATES, InformationCriteria, refuse_undefined
from tradeoff.validation.resampling import Resampling
from tradeoff.validation.tally import Detail, lowest
from tradeoff.validation.tasks import Refit, fold_tasks

_UNREACHED = "the fit had stopped improving"


@dataclass(frozen=True, eq=False)
class Scores:
    """The last axis of every array runs over candidates. An error is a weighted mean loss.

    A candidate that failed has NaN errors.
    """

    candidates: list[Params]
    edf: Floats  # NaN unless the fit is a linear smoother or sparse
    complexity: Floats
    in_sample: Floats  # the mean loss of the fit to all rows, which AIC, BIC and Cp penalise
    train_error: Floats  # the same or, from a split's fit, that on the split's training rows
    cv_error: Floats
    cv_se: Floats
    losses: NDArray[np.object_]  # each candidate's weighted sums (units,); empty if not kept
    deficient: Bools
    contradicted: Bools
    failures: NDArray[np.object_]  # the cause of each failure, or ''
    held_out: NDArray[np.object_]  # None, or for a sweep's best its (kept rows, targets)

    @property
    def best(self) -> int:
        return lowest(self.cv_error)

    @property
    def reached(self) -> list[int]:
        """The candidates that were fitted, and not passed over by stopping early."""
        return np.flatnonzero(self.failures != _UNREACHED).tolist()

    @property
    def has_losses(self) -> Bools:
        return np.array([len(each) > 0 for each in self.losses])

    def keeping_losses(self, chosen: Iterable[int]) -> "Scores":
        """The same scores, with the units' losses of only these candidates."""
        losses = np.fromiter((np.empty(0) for _ in self.candidates), object)
        for index in chosen:
            losses[index] = self.losses[index].copy()  # a view would keep its whole sweep alive
        return replace(self, losses=losses)

    def take(self, chosen: Sequence[int]) -> "Scores":
        arrays = (getattr(self, field.name)[..., chosen] for field in fields(self)[1:])
        return Scores([self.candidates[index] for index in chosen], *arrays)

    def table(self, loss: Loss) -> pd.DataFrame:
        """A row for each candidate: its hyperparameters, then its measures."""
        measures = {
            "edf": self.edf,
            f"train_{loss.column}": self.train_error,
            f"cv_{loss.column}": self.cv_error,
            "cv_se": self.cv_se,
        }
        return pd.DataFrame({**pd.DataFrame(self.candidates, range(len(self.edf))), **measures})


def joined(parts: Sequence[Scores]) -> Scores:
    if len(parts) == 1:
        return parts[0]
    names = [field.name for field in fields(Scores)[1:]]
    arrays = (np.concatenate([getattr(part, name) for part in parts], axis=-1) for name in names)
    return Scores([candidate for part in parts for candidate in part.candidates], *arrays)


def score(
    resampling: Resampling, family: Family, candidates: list[Params], detail: Detail
) -> Job[Scores]:
    """Score candidates, in their order. Only the resampling of all rows gets training errors."""
    folds = resampling.folds
    if folds.criterion:
        refuse_undefined(folds.criterion, family, resampling)
    if detail is Detail.FOLDS and _error_from_units(resampling):
        detail = Detail.UNITS
    sweeps = sweeps_of(family, candidates)
    parts = yield from together(
        [_score_sweep(resampling, family, [candidates[i] for i in own], detail) for own in sweeps]
    )
    if len(parts) == 1:
        return parts[0]
    return joined(parts).take(np.argsort(np.concatenate(sweeps)).tolist())


def _error_from_units(resampling: Resampling) -> bool:
    """Whether the standard error comes from the units' spread, for want of folds to compare."""
    return resampling.folds.one_by_one or len(resampling.folds) == 1


def _score_sweep(
    resampling: Resampling, family: Family, sweep: list[Params], detail: Detail
) -> Job[Scores]:
    tasks = fold_tasks(resampling, family, sweep, detail)
    results = list((yield tasks))
    if not family.offers(StopsEarly, resampling):
        return assembled(resampling, sweep, results, detail, len(sweep))
    # Each fold stopped on its own. Those that stopped well before the likely best go on to it, and
    # then only candidates that every fold reached are scored: as plain refits would score them.
    totals = np.sum([result["errors"][0] for result in results], axis=0)
    needed = 1 + int(np.argmax(totals * (1 - tuned.PROGRESS) <= totals[lowest(totals)]))
    refits = [task for task in tasks if isinstance(task, Refit)]
    short = [fold for fold, result in enumerate(results) if result["reached"] < needed]
    longer = yield [replace(refits[fold], least=needed) for fold in short]
    for fold, result in zip(short, longer, strict=True):
        results[fold] = result
    reached = min(int(result["reached"]) for result in results)
    return assembled(resampling, sweep, results, detail, reached)


def assembled(
    resampling: Resampling,
    sweep: list[Params],
    results: Sequence[Arrays],
    detail: Detail,
    reached: int,
) -> Scores:
    """From the results of a sweep's tasks, the whole fit's first and then the folds' in order.

    Only so many leading candidates were `reached`.
    """
    folds, weights, count = resampling.folds, resampling.given_weights, len(sweep)
    held = [result for result in results if "errors" in result]
    errors = np.vstack([result["errors"] for result in held])
    losses = np.zeros((0, count))
    if detail is not Detail.FOLDS:
        losses = np.zeros((len(resampling.units.weights), count))
        for result in held:
            losses[result["units"]] += result["losses"]

    whole = results[0]
    edf, in_sample = (whole.get(name, np.full(count, np.nan)) for name in ("edf", "in_sample"))
    train_error = held[0].get("training", in_sample)
    causes = zip(*(result["failures"] for result in results), strict=True)
    failures = np.array([next((cause for cause in each if cause), "") for each in causes], object)

    with np.errstate(over="ignore", invalid="ignore"):
        if folds.information_criterion:
            train_error = in_sample = errors[0] / weights.sum()
            losses = _with_penalty(resampling, losses, edf)
            errors = losses.sum(axis=0, keepdims=True)
            failures[(failures == "") & np.isfinite(train_error) & np.isnan(errors[0])] = (
                INTERPOLATES
            )
        if _error_from_units(resampling):
            cv_error = errors.sum(axis=0) / resampling.units.weights.sum()
            cv_se = standard_error_of_mean(losses, resampling.units.weights)
        else:
            tested = folds.test_weights(weights)
            cv_error = errors.sum(axis=0) / tested.sum()
            cv_se = (errors / tested[:, None]).std(axis=0, ddof=1) / np.sqrt(len(folds))

    # Exact fits tie. Their last digits differ between machines, and must rank nothing.
    floor = resampling.whole.rounding_floor()
    exact = cv_error < floor
    cv_error[exact] = cv_se[exact] = losses[:, exact] = 0
    train_error = np.where(train_error < floor, 0.0, train_error)

    failures[(failures == "") & ~np.isfinite(cv_error + cv_se)] = "its error is not a finite number"
    failures[reached:] = _UNREACHED
    cv_error[failures != ""] = cv_se[failures != ""] = np.nan

    held_out, best = np.full(count, None), lowest(cv_error)
    held_out[best] = _predictions_of(best, held, resampling)
    return Scores(
        sweep,
        edf=edf,
        complexity=whole["complexity"],
        in_sample=in_sample,
        train_error=train_error,
        cv_error=cv_error,
        cv_se=cv_se,
        losses=np.fromiter(losses.T, object),
        deficient=whole.get("deficient", np.zeros(count, dtype=bool)),
        contradicted=whole.get("contradicted", np.zeros(count, dtype=bool)),
        failures=failures,
        held_out=held_out,
    )


def _with_penalty(resampling: Resampling, losses: Floats, edf: Floats) -> Floats:
    """The units' training losses (units, candidates), raised so that their mean is the criterion.

    Until Cp knows the noise, AIC leads the search for the fit that will estimate it.
    """
    criterion, noise = resampling.folds.information_criterion, resampling.noise
    assert criterion
    if criterion == "cp" and noise is None:
        criterion = "aic"
    criteria = InformationCriteria(len(resampling), resampling.target)
    factor, addend = criteria.adjustment(criterion, edf, noise or 0)
    return losses * factor + np.outer(resampling.units.weights, addend)


def with_noise(resampling: Resampling, scores: Scores) -> Resampling:
    """The resampling with Cp's σ², which all candidates must share. Score them again with it."""
    criteria = InformationCriteria(len(resampling), resampling.target)
    [noise] = criteria.noise(scores.in_sample, scores.edf)
    return replace(resampling, noise=float(noise))


def _predictions_of(candidate: int, results: list[Arrays], resampling: Resampling) -> Floats | None:
    """At the kept rows, if the tasks kept them. A row tested several times has its last."""
    if not all(candidate in result.get("predicted", ()) for result in results):
        return None
    predictions = np.empty((len(resampling.kept), resampling.whole.y.shape[1]))
    for result in results:
        own = result["predicted"].tolist().index(candidate)
        predictions[result["places"]] = result["predictions"][:, own]
    return predictions
