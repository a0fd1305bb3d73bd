"""`preset`, which runs a classic experiment by name, and its result."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, overload

import pandas as pd

from tradeoff.base.errors import TradeoffError, listing, one_of
from tradeoff.base.files import PathLike
from tradeoff.base.findings import Finding
from tradeoff.base.plain import plain
from tradeoff.base.shown import Shown
from tradeoff.present.summaries.preset import BaggingSummary, PresetSummary, SearchesSummary, Study
from tradeoff.present.text.lessons import lesson, preset_text
from tradeoff.runtime.run import Run
from tradeoff.simulation.arguments import noise_levels_of
from tradeoff.simulation.criteria.result import SelectionSimulation, criteria_summary
from tradeoff.simulation.experiment import NoiseScale
from tradeoff.simulation.presets import classics
from tradeoff.simulation.presets.searches import Searches
from tradeoff.simulation.result import Simulation, simulation_summary

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# A function's parameters are the overrides that its preset takes. Each name also has its question
# and lesson in `present/text/lessons.py`.
PRESETS: dict[str, Callable[..., classics.Outcome]] = {
    "degrees": classics.degrees,
    "overfitting": classics.overfitting,
    "regularization": classics.regularization,
    "flexibility": classics.flexibility,
    "learning-curves": classics.learning_curves,
    "double-descent": classics.double_descent,
    "sparsity": classics.sparsity,
    "bagging": classics.bagging,
    "classes": classics.classes,
    "criteria": classics.criteria,
    "searches": classics.searches,
}
_LETTERS = {"a": "degrees", "b": "overfitting", "c": "regularization", "d": "flexibility"}


@dataclass(frozen=True, eq=False, repr=False)
class Preset(Shown, Sequence[Simulation]):
    """The simulations of one experiment, in a sequence, with the figure that shows them.

    "bagging", "criteria" and "searches" hold no `Simulation`. Their sequence is empty, and their
    numbers are in `table`.

    Attributes
    ----------
    name : str
        The experiment's full name.
    lesson : str
        What this run shows, with its numbers.
    table : pandas.DataFrame
        The numbers behind the figure.
    findings : tuple of Finding
        Those of all its simulations.

    Examples
    --------
    >>> [simulation] = preset("overfitting")
    >>> len(simulation.table)
    10
    """

    name: str
    details: classics.Outcome

    @overload
    def __getitem__(self, index: int) -> Simulation: ...

    @overload
    def __getitem__(self, index: slice) -> Sequence[Simulation]: ...

    def __getitem__(self, index: int | slice) -> Simulation | Sequence[Simulation]:
        if not self.details.simulations and not isinstance(index, slice):
            raise IndexError(f"The preset '{self.name}' holds no Simulation. Read its table.")
        return self.details.simulations[index]

    def __len__(self) -> int:
        return len(self.details.simulations)

    def __iter__(self) -> Iterator[Simulation]:
        return iter(self.details.simulations)

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The findings of all the simulations, in their order."""
        if isinstance(self.details.study, SelectionSimulation):
            return self.details.study.findings
        return tuple(dict.fromkeys(each for simulation in self for each in simulation.findings))

    @property
    def table(self) -> pd.DataFrame:
        """The preset's own table, or else its simulations' tables, told apart by `label`."""
        if self.details.table is not None:
            return self.details.table
        tables = [each.table.assign(label=each.details.label) for each in self]
        return pd.concat(tables, ignore_index=True)

    @property
    def lesson(self) -> str:
        """What this run shows, with its numbers."""
        return " ".join(lesson(_summary(self)))

    def to_dict(self) -> dict[str, Any]:
        """The result in plain JSON types.

        Returns
        -------
        dict
            The name as `preset`, the `settings`, the `lesson`, the `table`, and each simulation's
            own `to_dict()` in `simulations`.

        Examples
        --------
        >>> preset("b").to_dict()["preset"]
        'overfitting'
        """
        return {
            "preset": self.name,
            "settings": plain(self.details.settings),
            "lesson": self.lesson,
            "table": plain(self.table),
            "simulations": [each.to_dict() for each in self],
        }

    def plot(self, kind: str = "all", ax: "Axes | Sequence[Axes] | None" = None) -> "Figure":
        """Draw the experiment in one figure.

        Parameters
        ----------
        kind : {"all", "one", "fits", "parts", "errors", "along"}
            "one" is a few candidates fitted to one training set, and "fits" to many. "parts" is
            bias², variance and noise against complexity, "errors" the training error beside the
            risk, and "along" the parts along x. "one", "fits" and "along" need a single feature.
            "bagging" has "fits",
            "errors" and "parts"; "searches" has "paths" and "errors"; "criteria" has "curves",
            "picks" and "regret".
        ax : matplotlib.axes.Axes, or a list of them, optional
            Where to draw, with an axes for each panel.

        Returns
        -------
        matplotlib.figure.Figure
            That of `ax`, or else a new one; pyplot is not involved.

        Examples
        --------
        >>> result = preset("overfitting")
        >>> len(result.plot("parts").axes)
        1
        """
        from tradeoff.present.plots.lab.presets import preset_figure

        return preset_figure(_summary(self), kind, ax)

    def report(self, path: PathLike) -> None:
        """Write one HTML file with the answer and the figures. It needs no network.

        Parameters
        ----------
        path : str or path
            The file to write. One that exists is replaced.

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> result = preset("overfitting")
        >>> with TemporaryDirectory() as folder:
        ...     result.report(f"{folder}/report.html")
        """
        from tradeoff.present.report.simulation import write_preset_report

        write_preset_report(_summary(self), path)

    def _repr_html_(self) -> str:
        from tradeoff.present.report.notebook import preset_html

        return preset_html(_summary(self))

    def __str__(self) -> str:
        return preset_text(_summary(self))


def _summary(result: Preset) -> PresetSummary:
    return PresetSummary(
        name=result.name,
        settings=result.details.settings,
        table=result.table,
        simulations=[simulation_summary(each) for each in result],
        study=_study_summary(study) if (study := result.details.study) else None,
        findings=result.findings,
    )


def _study_summary(study: BaggingSummary | Searches | SelectionSimulation) -> Study:
    if isinstance(study, SelectionSimulation):
        return criteria_summary(study)
    if isinstance(study, BaggingSummary):
        return study
    progress = study.best_so_far(), study.excess()
    return SearchesSummary(study.table, study.surface, study.lowest, *progress)


def preset(
    name: str,
    *,
    n: int | Sequence[int] | None = None,
    noise_sd: NoiseScale | None = None,
    replicates: int | None = None,
    seed: int = 0,
) -> Preset:
    """Run a classic experiment on bias and variance.

    Parameters
    ----------
    name : str
        - "degrees" or "a": polynomials of degree 0 to 14, on a fixed and a random design.
        - "overfitting" or "b": polynomials through ten noisy points of a sine.
        - "regularization" or "c": 24 Gaussian bumps under a rising penalty.
        - "flexibility" or "d": a line and splines on three truths.
        - "learning-curves": three polynomials as the rows grow. Its `n` is a list.
        - "double-descent": least squares on fewer and more features than rows.
        - "sparsity": the lasso against ridge, on a sparse and a dense truth.
        - "bagging": averages of trees, and their diversity.
        - "classes": logistic splines under log loss.
        - "criteria": how well cross-validation, AIC and their like choose a degree.
        - "searches": five searches on one validation surface.
    n, noise_sd, replicates
        In place of the preset's own. One that has no meaning for the preset is refused.
    seed : int
        Seeds the training sets.

    Returns
    -------
    Preset
        A sequence of `Simulation`s, with its own `lesson`, `table`, `plot`, `report` and `to_dict`.

    Examples
    --------
    >>> preset("overfitting")[0].to_dict()["best"]["degree"]
    3
    >>> preset("overfitting", n=100, noise_sd=0.1)[0].to_dict()["best"]["degree"]
    5
    """
    name = one_of("preset", _LETTERS.get(str(name).lower(), str(name).lower()), list(PRESETS))
    overrides = {"n": n, "noise_sd": noise_sd, "replicates": replicates}
    given = {key: value for key, value in overrides.items() if value is not None}
    taken = list(inspect.signature(PRESETS[name]).parameters)
    if idle := [key for key in given if key not in taken]:
        raise TradeoffError(
            f"{listing(idle)} has no meaning for the preset '{name}', which takes "
            f"{listing(taken)}. Leave it out."
        )
    if noise_sd is not None and noise_levels_of(noise_sd):
        raise TradeoffError(
            "A preset's lesson is about one noise_sd. Run it once for each, or give the list to "
            "simulate, with a truth."
        )
    return Preset(name, PRESETS[name](seed=Run(seed).seed, **given))
