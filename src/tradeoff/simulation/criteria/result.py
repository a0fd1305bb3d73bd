"""The result of `simulate_selection`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Bools, Floats, Ints, Params
from tradeoff.base.estimate import standard_error_of_mean
from tradeoff.base.files import PathLike
from tradeoff.base.findings import Finding
from tradeoff.base.plain import plain
from tradeoff.base.shown import Shown
from tradeoff.base.words import model_name
from tradeoff.families.family import Family
from tradeoff.families.hyperparameter import gathered
from tradeoff.present.summaries.criteria import CriteriaSummary
from tradeoff.present.text.criteria import criteria_text
from tradeoff.simulation import evidence
from tradeoff.simulation.experiment import Experiment

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# A mean has not settled if the worst 1% of the sets hold this share of the total. For scale, they
# hold 8% of a squared Gaussian's.
_WORST_SETS = 0.01
_MOST_IN_WORST = 0.25
_LEAST_SETS_FOR_TAILS = 30  # among fewer, one set often holds that much by chance
_ROUNDING = 1e8  # the tails of a risk under this multiple of the rounding floor mean nothing


@dataclass(frozen=True, eq=False)
class Trials:
    """What happened on each training set."""

    experiment: Experiment
    family: Family
    candidates: list[Params]
    criteria: tuple[str, ...]
    noise: float
    excess: Floats  # the risk less the noise, (sets, candidates); NaN for a fit that failed
    scores: Floats  # (sets, criteria, candidates)
    picks: Ints  # (sets, criteria)
    shuffles: Ints  # sets with the same number shared their splits, (sets,)

    @cached_property
    def picked(self) -> Floats:
        """The excess risk of each pick, (sets, criteria)."""
        return np.take_along_axis(self.excess, self.picks, axis=1)

    @property
    def best(self) -> int:
        """The fixed candidate with the lowest mean risk."""
        return int(np.nanargmin(self.excess.mean(axis=0)))

    @cached_property
    def rivals(self) -> list[int]:
        """The fixed candidates that these sets cannot rule out against `best`, the lowest first."""
        steady = evidence.settled(self.excess.T, self.experiment.pilot.rounding_floor())
        risks = [
            evidence.Risks(excess, None, settled)
            for excess, settled in zip(self.excess.T, steady, strict=True)
        ]
        kept = np.flatnonzero(evidence.contenders(risks, self.best)).tolist()
        return sorted(set(kept) - {self.best}, key=lambda index: self.excess[:, index].mean())

    @property
    def best_by_median(self) -> int:
        return int(np.nanargmin(np.median(self.excess, axis=0)))

    @property
    def settled(self) -> Bools:
        """For each criterion, whether its mean risk rests on more than a few sets."""
        worst = np.sort(self.picked, axis=0)[-max(round(_WORST_SETS * len(self.picks)), 1) :]
        heavy = worst.sum(axis=0) > _MOST_IN_WORST * self.picked.sum(axis=0)
        heavy &= worst[-1] > _ROUNDING * self.experiment.pilot.rounding_floor()
        return ~heavy | (len(self.picks) < _LEAST_SETS_FOR_TAILS)

    def standard_error(self, values: Floats) -> Floats:
        """That of the mean over sets, which run along the first axis. Shuffles are the units."""
        starts = np.flatnonzero(np.diff(self.shuffles, prepend=-1))
        with np.errstate(over="ignore", invalid="ignore"):
            sums = np.add.reduceat(values, starts)
            return standard_error_of_mean(sums, np.bincount(self.shuffles).astype(float))


@dataclass(frozen=True, eq=False, repr=False)
class SelectionSimulation(Shown):
    """How well each criterion chooses among one family's candidates, from `simulate_selection`.

    Attributes
    ----------
    findings : tuple of Finding
        Candidates that failed, and means that a few training sets make.
    details : Trials
        For the package's own use. It may change between releases.

    Examples
    --------
    >>> from tradeoff import Polynomial, simulate_selection
    >>> result = simulate_selection(np.exp, Polynomial(range(6)), n=30, criteria=["training", 5])
    >>> result.table.criterion.tolist()
    ['training', '5-fold']
    """

    findings: tuple[Finding, ...]
    details: Trials

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each `criterion`.

        `risk` is the mean true risk of the fits that it picks, and `regret` is that less the risk
        of the best fixed candidate. Each has a standard error, as `risk_se` and `regret_se`.
        `risk_median` and `risk_q95` are quantiles over training sets, and `regret_median` is the
        first less the lowest median of a fixed candidate. `picks_best` is the share of sets on
        which it picks the best fixed candidate. `settled` is False if a few sets make the mean.

        Examples
        --------
        >>> from tradeoff import Polynomial, simulate_selection
        >>> result = simulate_selection(np.exp, Polynomial(range(6)), n=30, design="fixed")
        >>> result.table.set_index("criterion").regret.idxmax()
        'training'
        """
        trials = self.details
        regrets = trials.picked - trials.excess[:, [trials.best]]
        median, q95 = np.quantile(trials.picked, [0.5, 0.95], axis=0)
        columns = {
            "criterion": trials.criteria,
            "risk": trials.picked.mean(axis=0) + trials.noise,
            "risk_se": trials.standard_error(trials.picked),
            "regret": regrets.mean(axis=0),
            "regret_se": trials.standard_error(regrets),
            "risk_median": median + trials.noise,
            "regret_median": median - np.median(trials.excess[:, trials.best_by_median]),
            "risk_q95": q95 + trials.noise,
            "picks_best": (trials.picks == trials.best).mean(axis=0),
            "settled": trials.settled,
        }
        return pd.DataFrame(columns)

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row for each `criterion` and candidate, with its hyperparameters.

        `score` and `score_median` are what the criterion makes of the candidate, on the scale of
        the risk. `picked` is the share of training sets on which it is the lowest. `risk`,
        `risk_se` and `risk_median` are the candidate's own, and the same for every criterion.

        Examples
        --------
        >>> from tradeoff import Polynomial, simulate_selection
        >>> result = simulate_selection(np.exp, Polynomial([1, 5]), n=30, criteria="training")
        >>> result.curves.picked.tolist()
        [0.0, 1.0]
        """
        trials, count = self.details, len(self.details.candidates)
        candidates = pd.DataFrame(trials.candidates, index=range(count))
        risks = {
            "risk": trials.excess.mean(axis=0) + trials.noise,
            "risk_se": trials.standard_error(trials.excess),
            "risk_median": np.median(trials.excess, axis=0) + trials.noise,
        }
        curves = []
        for place, name in enumerate(trials.criteria):
            scores, picks = pd.DataFrame(trials.scores[:, place]), trials.picks[:, place]
            own = {
                "score": scores.mean(),  # over the sets on which it is defined
                "score_median": scores.median(),
                "picked": np.bincount(picks, minlength=count) / len(picks),
            }
            curves.append(candidates.assign(**own, **risks))
            curves[-1].insert(0, "criterion", name)
        return pd.concat(curves, ignore_index=True)

    def to_dict(self) -> dict[str, Any]:
        """The result in plain JSON types.

        Returns
        -------
        dict
            The settings, `table` and `curves` as lists of rows, and the `findings`. `best` and
            `best_by_median` are the best fixed candidates, with `best_risk` and `best_risk_median`.
            `best_resolved` is False if another seed could favour one of `best_rivals`.
            `oracle_risk` is the mean risk of the best fit to each set, which no criterion can beat.

        Examples
        --------
        >>> from tradeoff import Polynomial, simulate_selection
        >>> result = simulate_selection(np.exp, Polynomial(range(6)), n=30, criteria="aic")
        >>> result.to_dict()["best"]["degree"]
        1
        """
        summary, candidates = criteria_summary(self), self.details.candidates
        entries = {
            "label": summary.formula,
            "family": summary.family,
            "loss": summary.loss.name,
            "replicates": summary.replicates,
            "design": summary.design,
            "rows": summary.n,
            "averaged_over": summary.averaged_over,
            "seed": self.details.experiment.seed,
            "hyperparameters": summary.hyperparameters,
            "noise": summary.noise,
            "best": gathered(candidates[summary.best]),
            "best_risk": self.curves.risk[summary.best],
            "best_resolved": not summary.rivals,
            "best_rivals": [gathered(candidates[index]) for index in summary.rivals],
            "best_by_median": gathered(candidates[summary.best_by_median]),
            "best_risk_median": self.curves.risk_median[summary.best_by_median],
            "oracle_risk": summary.oracle_risk,
            "table": self.table,
            "curves": self.curves,
            "findings": self.findings,
        }
        return dict(plain(entries))

    def plot(self, kind: str = "all", ax: "Axes | Sequence[Axes] | None" = None) -> "Figure":
        """Draw the comparison.

        Parameters
        ----------
        kind : {"all", "curves", "picks", "regret"}
            "curves" is each criterion's median score beside the true risk, "picks" how often each
            picks each candidate, and "regret" what its picks cost.
        ax : matplotlib.axes.Axes, or a list of them, optional
            Where to draw, with an axes for each panel.

        Returns
        -------
        matplotlib.figure.Figure
            That of `ax`, or else a new one; pyplot is not involved.

        Examples
        --------
        >>> from tradeoff import Polynomial, simulate_selection
        >>> result = simulate_selection(np.exp, Polynomial(range(6)), n=30, criteria="aic")
        >>> len(result.plot("regret").axes)
        1
        """
        from tradeoff.present.plots.lab.criteria import criteria_figure

        return criteria_figure(criteria_summary(self), kind, ax)

    def report(self, path: PathLike) -> None:
        """Write one HTML file with the answer and the figures. It needs no network.

        Parameters
        ----------
        path : str or path
            The file to write. One that exists is replaced.

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> from tradeoff import Polynomial, simulate_selection
        >>> result = simulate_selection(np.exp, Polynomial(range(6)), n=30, criteria="aic")
        >>> with TemporaryDirectory() as folder:
        ...     result.report(f"{folder}/report.html")
        """
        from tradeoff.present.report.simulation import write_criteria_report

        write_criteria_report(criteria_summary(self), path)

    def _repr_html_(self) -> str:
        from tradeoff.present.report.notebook import criteria_html

        return criteria_html(criteria_summary(self))

    def __str__(self) -> str:
        return criteria_text(criteria_summary(self))


def criteria_summary(result: SelectionSimulation) -> CriteriaSummary:
    trials, experiment = result.details, result.details.experiment
    family, replicates = trials.family.name, len(trials.picks)
    design = "random" if experiment.fixed is None else "fixed"
    return CriteriaSummary(
        formula=experiment.formula,
        family=family,
        loss=experiment.loss,
        design=design,
        n=experiment.rows,
        replicates=replicates,
        averaged_over=experiment.averaged_over,
        table=result.table,
        curves=result.curves,
        hyperparameters=list(trials.candidates[0]),
        roles=trials.family.roles(),
        names=[model_name(family, plain(gathered(each))) for each in trials.candidates],
        best=trials.best,
        rivals=trials.rivals,
        best_by_median=trials.best_by_median,
        oracle_risk=float(np.nanmin(trials.excess, axis=1).mean() + trials.noise),
        noise=trials.noise,
        rounding_floor=experiment.pilot.rounding_floor(),
        settings={
            **experiment.described(),
            "family": family,
            "design": design,
            "rows": experiment.rows,
            "replicates": replicates,
            "seed": experiment.seed,
        },
        findings=result.findings,
    )
