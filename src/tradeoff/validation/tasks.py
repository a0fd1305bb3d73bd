"""The units of work that score a sweep of candidates.

In a task's result, every array that is by candidate has them along its last axis. All results have
`failures` and `complexity`, and those of held-out rows have what `Tally.result` lists.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from tradeoff.base.arrays import Arrays, Floats, Ints, Params
from tradeoff.base.errors import TradeoffError
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.splitting import make_folds
from tradeoff.families.abilities import (
    Iterative,
    SharesFolds,
    Smoother,
    StopsEarly,
    SumsSquares,
    Watched,
)
from tradeoff.families.family import Family
from tradeoff.families.path import Fits, HeldOut, Path
from tradeoff.validation.information import edf_of, one_minus_mean_leverage
from tradeoff.validation.resampling import Resampling
from tradeoff.validation.tally import Detail, Tally

MOST_REFITS = 10_000  # the most folds for a family that shares no work between them
_WATCHED_ROWS = 5_000  # this many of a fold's rows show when a fit stops improving
_ROUGH_ROWS = 250  # the smallest sample of rows for a rough training error
_EXACT_ROWS = 25_000  # a sample this large gives a lone split's training error to about 1%


@dataclass(frozen=True)
class Score:
    """Works with the path of all of a resampling's rows.

    The result has `edf`, `deficient` and `contradicted` where known, and outside the outer folds
    the mean loss on all rows, `in_sample`. If `held_out`, the path shares its work between folds,
    and scores them all. A lone split then also gives its `training` error.
    """

    resampling: int
    family: Family
    candidates: list[Params]
    detail: Detail
    held_out: bool

    def __call__(self, resamplings: Sequence[Resampling]) -> Arrays:
        resampling = resamplings[self.resampling]
        path = self.family.path(resampling.data(), self.candidates, resampling.options)
        # A wild fit is a failed candidate, not a warning.
        with np.errstate(over="ignore", invalid="ignore"), path.threads():
            result = self._held_out(path, resampling) if self.held_out else {}
            if resampling.rows is None:
                result["in_sample"] = _training_totals(path) / path.data.given_weights().sum()
                if self.held_out and _is_lone_split(resampling):
                    train = resampling.folds.train(0)
                    result["training"] = _training_error(path, path.fit(train), train, resampling)
            if isinstance(path, Smoother | Iterative):
                result["edf"], result["deficient"] = edf_of(path), path.deficient()
                result["contradicted"] = path.contradicted()
        return result | _described(path)

    def _held_out(self, path: Path, resampling: Resampling) -> Arrays:
        totals_suffice = self.detail is Detail.FOLDS and resampling.target.squared
        if (
            totals_suffice
            and isinstance(path, SumsSquares)
            and not _constant_in_training(path, resampling)
        ):
            errors = path.fold_squares(resampling.folds)
            if errors is not None:
                return {"errors": errors}
        tally = Tally(resampling, path.data, len(self.candidates), self.detail, every_fold=True)
        for piece in _every_fold(path, resampling):
            tally.add(piece)
        return tally.result()


@dataclass(frozen=True)
class Refit:
    """Fits one fold's training rows, and scores its held-out ones.

    The result says how many leading candidates were `reached`: all, unless the path stopped early,
    and at `least` so many. The later ones are given the predictions of the last one reached.
    """

    resampling: int
    fold: int
    family: Family
    candidates: list[Params]
    detail: Detail
    training: bool = False  # whether this fit also gives the mean `training` error
    least: int = 0
    stride: int = 1  # to fit only every second training row, or third, and so on

    def __call__(self, resamplings: Sequence[Resampling]) -> Arrays:
        [result] = refit_together([self], resamplings)
        return result

    def path(self, resampling: Resampling) -> tuple[Path, Ints | None]:
        """The path, and which of its rows to fit."""
        data, train = resampling.data(), resampling.folds.train(self.fold)[:: self.stride]
        if resampling.folds.rebuild or resampling.partners or self.stride > 1:
            return self.family.path(data.take(train), self.candidates, resampling.options), None
        return self.family.path(data, self.candidates, resampling.options), train

    def data(self, path: Path, resampling: Resampling) -> Dataset:
        """The resampling's rows, with this fold's as the path must be tested on them."""
        data = path.data if len(path.data) == len(resampling) else resampling.data()
        return _with_constants(path, data, resampling, self.fold)


def _constant_in_training(path: Path, resampling: Resampling) -> dict[int, Ints]:
    """By fold, the columns that are constant in its training rows, and could yet move this fit.

    They could where the fold shares the basis of all rows, unless the fit is a line. A column that
    the family names, as a formula does, is meant to.
    """
    family, names = path.family, path.data.schema.names
    if len(path.data) < len(resampling) or all(map(family.is_line, path.candidates)):
        return {}
    named = np.isin(names, [str(each) for each in family.columns_named()])
    return {fold: own[~named[own]] for fold, own in resampling.constant_in_training.items()}


def _with_constants(path: Path, data: Dataset, resampling: Resampling, fold: int) -> Dataset:
    """A column that is constant in a fold's training rows keeps that value in its held-out ones."""
    folds = resampling.folds
    if (columns := _constant_in_training(path, resampling).get(fold)) is None:
        return data
    values, cells = data.values.copy(), np.ix_(folds.tests[fold], columns)
    constants = np.fmax.reduce(values[np.ix_(folds.train(fold), columns)])
    values[cells] = np.where(np.isnan(values[cells]), np.nan, constants)
    return replace(data, values=values)


def _tested(path: Path, fits: Fits, data: Dataset, fold: int, rows: Ints) -> Iterator[HeldOut]:
    return (HeldOut(fold, *piece) for piece in path.predict_in_blocks(fits, data, rows))


def refit_together(tasks: Sequence[Refit], resamplings: Sequence[Resampling]) -> list[Arrays]:
    """The results of tasks that have the same sweep and training rows, from one fit."""
    owners = [resamplings[task.resampling] for task in tasks]
    path, train = tasks[0].path(owners[0])
    count, results = len(path.candidates), []
    datasets = [task.data(path, owner) for task, owner in zip(tasks, owners, strict=True)]
    tests = [owner.folds.tests[task.fold] for task, owner in zip(tasks, owners, strict=True)]
    with np.errstate(over="ignore", invalid="ignore"), path.threads():
        watched = [spaced(test, _WATCHED_ROWS) for test in tests]
        seen: Sequence[Watched | None] = [None] * len(tasks)
        if isinstance(path, StopsEarly):
            parts = list(map(Dataset.take, datasets, watched))
            fits, seen = path.fit_watching(train, parts, tasks[0].least)
        else:
            fits = path.fit(train)
        for place, (task, owner, data) in enumerate(zip(tasks, owners, datasets, strict=True)):
            tally = Tally(owner, data, count, task.detail, every_fold=False)
            rest, reached, known = tests[place], count, []
            if own := seen[place]:  # those rows need no second prediction
                known = [HeldOut(task.fold, watched[place], own.predictions)]
                rest, reached = rest[~np.isin(rest, watched[place])], own.reached
            for piece in chain(known, _tested(path, fits, data, task.fold, rest)):
                piece.predictions[:, reached:] = piece.predictions[:, [reached - 1]]
                tally.add(piece)
            results.append(tally.result() | {"reached": np.array(reached)})
            if task.training:
                results[-1]["training"] = _training_error(path, fits, train, owner)
    return [result | _described(path) for result in results]


def _described(path: Path) -> Arrays:
    causes = [path.failures.get(index, "") for index in range(len(path.candidates))]
    return {"complexity": path.complexity(), "failures": np.array(causes)}


def spaced(rows: Ints, enough: int) -> Ints:
    return rows[:: max(1, len(rows) // enough)]


def _every_fold(path: Path, resampling: Resampling) -> Iterator[HeldOut]:
    if resampling.folds.information_criterion:  # the penalty is added once the losses are summed
        return (HeldOut(0, *piece) for piece in path.training_predictions())
    if resampling.folds.criterion:
        return _generalised(path)
    return _shared_folds(path, resampling)


def _shared_folds(path: Path, resampling: Resampling) -> Iterator[HeldOut]:
    """By the path's shortcut. A fold with a column that is constant in training is refitted."""
    assert isinstance(path, SharesFolds)
    folds, refitted = resampling.folds, list(_constant_in_training(path, resampling))
    for piece in path.held_out(folds):
        if folds.one_by_one and refitted:  # a piece then spans many folds
            kept = ~np.isin(piece.rows, [folds.tests[fold] for fold in refitted])
            yield HeldOut(piece.fold, piece.rows[kept], piece.predictions[kept])
        elif piece.fold not in refitted:
            yield piece
    for fold in refitted:
        data = _with_constants(path, path.data, resampling, fold)
        yield from _tested(path, path.fit(folds.train(fold)), data, fold, folds.tests[fold])


def _generalised(path: Path) -> Iterator[HeldOut]:
    """Leave-one-out predictions as if every row had the mean leverage, which is GCV."""
    assert isinstance(path, Smoother)
    fitted = path.training_predictions()
    one_minus_leverage = one_minus_mean_leverage(path.edf(), len(path.data))
    for rows, predictions in fitted:
        y = path.data.y[rows, None]
        predictions -= y
        predictions /= one_minus_leverage[:, None]
        predictions += y
        yield HeldOut(0, rows, predictions)


def _totals(path: Path, pieces: Iterator[tuple[Ints, Floats]]) -> Floats:
    """Each candidate's weighted total loss on some of the path's own rows."""
    data, loss = path.data, path.data.target.loss
    totals = [data.weights[rows] @ loss.by_candidate(data.y[rows], own) for rows, own in pieces]
    return np.sum(totals, axis=0)


def _training_totals(path: Path) -> Floats:
    if path.data.target.squared and isinstance(path, SumsSquares):
        return path.training_squares()
    return _totals(path, path.training_predictions())


def _is_lone_split(resampling: Resampling) -> bool:
    """Whether there is one training set, whose error then belongs beside the held-out one."""
    return len(resampling.folds) == 1 and not resampling.folds.criterion


def _training_error(path: Path, fits: Fits, train: Ints | None, resampling: Resampling) -> Floats:
    """The mean loss of one split's `fits` on their own rows, or on a sample of those."""
    train = np.arange(len(path.data)) if train is None else train
    exact = _is_lone_split(resampling) and not resampling.thrifty
    rows = spaced(train, _EXACT_ROWS if exact else max(_ROUGH_ROWS, len(train) // 10))
    totals = _totals(path, path.predict_in_blocks(fits, path.data, rows))
    return totals / path.data.given_weights()[rows].sum()


def fold_tasks(
    resampling: Resampling, family: Family, sweep: list[Params], detail: Detail
) -> list[Score | Refit]:
    """One task if the path shares its work between folds; else one a fold, after the whole fit.

    The whole fit is only for the table's training error and edf. A `thrifty` resampling spares it,
    as does a family that needs held-out rows to know when to stop: the first fold's fit stands in.
    A lone split always gives its own training error.
    """
    folds, number = resampling.folds, resampling.number
    iterative = family.offers(Iterative, resampling)  # it shares passes, but solves every fold
    too_many = iterative and len(folds) > MOST_REFITS
    if folds.criterion or (
        family.offers(SharesFolds, resampling) and not (folds.rebuild or too_many)
    ):
        return [Score(number, family, sweep, detail, held_out=True)]
    if len(folds) > MOST_REFITS:
        raise TradeoffError(
            f"{family.name} must be fitted again for each of {len(folds):,} splits, past the limit "
            f"of {MOST_REFITS:,}. Use cv=10."
        )
    refits = [Refit(number, fold, family, sweep, detail) for fold in range(len(folds))]
    tabled = resampling.rows is None
    lone = _is_lone_split(resampling)
    skips_whole = lone or resampling.thrifty or family.offers(StopsEarly, resampling)
    whole = iterative or family.offers(Smoother, resampling) or (tabled and not skips_whole)
    refits[0] = replace(refits[0], training=tabled and (lone or not whole))
    return [Score(number, family, sweep, detail, held_out=False), *refits] if whole else [*refits]


def held_out_predictions(
    resampling: Resampling, family: Family, candidate: Params
) -> tuple[Ints, Floats]:
    """One candidate's tested rows, once for each test, and their predictions (rows, targets).

    AIC, BIC and Cp predict no row that they have not seen, so the default folds stand in.
    """
    if resampling.folds.information_criterion:
        folds = make_folds(resampling.data(), None, resampling.options.seed)
        options = replace(resampling.options, train_weight=folds.train_weight(resampling.weights))
        resampling = replace(resampling, folds=folds, options=options)
    pieces: list[HeldOut] = []
    for task in fold_tasks(resampling, family, [candidate], Detail.FOLDS):
        if isinstance(task, Refit):
            path, train = task.path(resampling)
            data, test = task.data(path, resampling), resampling.folds.tests[task.fold]
            pieces += _tested(path, path.fit(train), data, task.fold, test)
        elif task.held_out:
            path = family.path(resampling.data(), [candidate], resampling.options)
            pieces += _every_fold(path, resampling)
    _, rows, predictions = zip(*pieces, strict=True)
    return np.concatenate(rows), np.concatenate(predictions)[:, 0]
