"""One fit for two outer folds.

If the inner folds of an outer fold are the other outer folds, then leaving out j within i trains on
the same rows as leaving out i within j. With five folds, ten fits do the work of twenty.
"""

from collections.abc import Sequence
from dataclasses import replace

from tradeoff.base.arrays import Arrays
from tradeoff.runtime.fingerprint import fingerprint
from tradeoff.runtime.jobs import Job, Joint, Result, Task, through
from tradeoff.validation.resampling import Resampling
from tradeoff.validation.tasks import Refit, refit_together


def partners_of(fold: int, folds: int) -> list[int]:
    """The other outer folds, in such an order that the first few mostly list this one as early.

    They are its neighbours round a ring, and the very first pairs 0 with 1, 2 with 3, and so on.
    """
    others = [other for other in range(folds) if other != fold]
    steps = {other: min((other - fold) % folds, (fold - other) % folds) for other in others}
    return sorted(others, key=lambda other: (steps[other], other // 2 != fold // 2))


def sharing_fits(job: Job[Result], resamplings: Sequence[Resampling]) -> Job[Result]:
    """The same job with the same results, but tasks of a batch that make one fit are joined."""

    def joined(tasks: Sequence[Task]) -> Job[list[Arrays]]:
        groups = _same_fits(tasks, resamplings)
        done = yield [
            Joint(tuple(tasks[k] for k in group), refit_together)
            if len(group) > 1
            else tasks[group[0]]
            for group in groups
        ]
        results: list[Arrays] = [{} for _ in tasks]
        for group, result in zip(groups, done, strict=True):
            for index, own in zip(group, result if len(group) > 1 else [result], strict=True):
                results[index] = own
        return results

    return through(job, joined)


def _same_fits(tasks: Sequence[Task], resamplings: Sequence[Resampling]) -> list[list[int]]:
    """The tasks' positions, alone or with those that make the same fit."""
    groups: dict[object, list[int]] = {}
    for index, task in enumerate(tasks):
        key: object = index
        if isinstance(task, Refit) and (partners := resamplings[task.resampling].partners):
            left_out = frozenset([task.resampling, partners[task.fold]])
            key = left_out, fingerprint(replace(task, resampling=0, fold=0))
        groups.setdefault(key, []).append(index)
    return list(groups.values())
