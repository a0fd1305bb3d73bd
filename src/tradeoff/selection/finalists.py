"""The best candidate of each family in a comparison: as a model, and against another's."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from tradeoff.base.errors import TradeoffError, listing, one_of
from tradeoff.base.estimate import Estimate, ratio
from tradeoff.model.fitting import fit_model
from tradeoff.model.model import Model
from tradeoff.runtime.run import Run
from tradeoff.selection.choosing.choice import Choice
from tradeoff.selection.intervals import with_intervals, with_intervals_later
from tradeoff.tuning.driver import Tuned, tune
from tradeoff.validation.checks import refuse_if_all_failed
from tradeoff.validation.resampling import Resampling


class Finalists:
    """`scored` holds the families that have a best, by name, the lowest error first.

    One that a race left behind is scored when it is first named.
    """

    def __init__(self, resampling: Resampling, choice: Choice, skipped: Mapping[str, str]) -> None:
        self.resampling, self._absent = resampling, dict(skipped)
        scored = []
        for tuned in choice.tuned:
            if tuned.held_out is None:
                cause = tuned.scores.failures[0]
                self._absent[tuned.family.name] = f"every candidate failed: {cause}"
            else:
                scored.append(tuned)
        scored.sort(key=_error)
        self.scored = {tuned.family.name: tuned for tuned in scored}
        self._outrun = {each.family.name: each for each in choice.outrun}
        self._late: dict[str, Tuned] = {}
        self.names = [*self.scored, *self._outrun]

    def named(self, name: str) -> Tuned:
        if isinstance(name, str) and name in self._outrun:
            if name not in self._late:
                job = tune(self.resampling, self._outrun[name], competing=True)
                self._late[name] = Run(self.resampling.options.seed).perform(job, [self.resampling])
            refuse_if_all_failed(name, self._late[name].scores)
            return self._late[name]
        if isinstance(name, str) and name in self._absent and name not in self.scored:
            raise TradeoffError(
                f"Family '{name}' has no score ({self._absent[name]}). Choose from "
                f"{listing(self.names, most=12)}."
            )
        return self.scored[one_of("family", name, self.names)]

    def compare(self, a: str, b: str) -> Estimate:
        """From the losses that competed, which allow for what a long search flatters."""
        first, second = self.named(a), self.named(b)
        if max(_error(first), _error(second)) <= self.resampling.whole.rounding_floor():
            return Estimate(1.0, 1.0, 1.0)
        above, below = (each.corrected.losses[each.corrected.best] for each in (first, second))
        return ratio(above, below, self.resampling.units.weights)

    def fitted(self, name: str) -> Model:
        """Fitted to all rows, with intervals from its predictions in the inner folds."""
        tuned, resampling = self.named(name), self.resampling
        assert tuned.held_out is not None
        data = resampling.whole
        model = fit_model(data, tuned.family, tuned.best, resampling.options.seed, [])
        if resampling.folds.information_criterion:  # what it predicted were its own training rows
            details = with_intervals_later(model.details, resampling, tuned.family, tuned.best)
        else:
            details = with_intervals(
                model.details, data, resampling.folds, resampling.kept, tuned.held_out
            )
        return replace(model, details=details)


def _error(tuned: Tuned) -> float:
    return float(tuned.corrected.cv_error[tuned.corrected.best])


class UnknownFamily(TradeoffError, KeyError):
    """Also a `KeyError`, which is what users of a mapping expect."""

    def __str__(self) -> str:
        return str(self.args[0])


class Models(Mapping[str, Model]):
    """Each family's best model by name. One is fitted when it is first asked for, and kept."""

    def __init__(self, finalists: Finalists, fitted: dict[str, Model]) -> None:
        self._finalists, self._fitted = finalists, fitted

    def __getitem__(self, name: str) -> Model:
        try:
            self._finalists.named(name)
        except TradeoffError as error:
            raise UnknownFamily(str(error)) from None
        if name not in self._fitted:
            self._fitted[name] = self._finalists.fitted(name)
        return self._fitted[name]

    def __contains__(self, name: object) -> bool:
        return name in self._finalists.names

    def __iter__(self) -> Iterator[str]:
        return iter(self._finalists.names)

    def __len__(self) -> int:
        return len(self._finalists.names)

    def __repr__(self) -> str:
        return f"<models of {listing(self, most=len(self))}>"
