"""The result of `simulate`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from tradeoff.base.arrays import Floats
from tradeoff.base.files import PathLike
from tradeoff.base.findings import Finding
from tradeoff.base.plain import plain
from tradeoff.base.shown import Shown
from tradeoff.base.words import model_name
from tradeoff.families.hyperparameter import gathered
from tradeoff.present.summaries.simulation import Best, CellSummary, SampleCurves, SimulationSummary
from tradeoff.present.text.simulation import simulation_text
from tradeoff.simulation.cell import Cell
from tradeoff.simulation.details import SimulationDetails
from tradeoff.simulation.engines.replicates import training_set
from tradeoff.simulation.live import laboratory
from tradeoff.simulation.user_functions import named

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Shown):
    """Bias², variance and noise of every candidate, for a known truth.

    `simulate` returns it. Printing it gives the table and the best candidate.

    Attributes
    ----------
    table : pandas.DataFrame
        A row for each candidate, averaged over the inputs. A sweep adds `family`, `noise_sd`
        and `n`.
    pointwise : pandas.DataFrame
        A row for each candidate and input.
    coefficient_bias, coefficient_covariance : ndarray or None
        Of the fitted coefficients, for ridge or least squares on a `LinearTruth`.
    findings : tuple of Finding
        Warnings, such as that of a risk which a few replicates dominate.

    Examples
    --------
    The variance of least squares is the noise times the coefficients over the rows:

    >>> import numpy as np
    >>> from tradeoff import Polynomial, simulate
    >>> simulate(np.sin, Polynomial([0, 1]), n=20, design="fixed").table.variance.round(9).tolist()
    [0.05, 0.1]
    """

    findings: tuple[Finding, ...]
    details: SimulationDetails

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each candidate, averaged over the inputs.

        Sampling adds `test_mse`, the loss on fresh targets, which should match `risk`; and the
        median and the 5% and 95% quantiles of the risk over training sets. A `bias2` within two
        standard errors of 0 is given as 0, so that the parts add up; with a large `bias2_se` it is
        unknown, and prints so. Another loss puts its own name in place of `mse`, and its bias,
        which is no square, in `bias2`.

        Examples
        --------
        >>> import numpy as np
        >>> from tradeoff import Polynomial, simulate
        >>> result = simulate(np.sin, Polynomial([0, 1]), n=20, noise_sd=0.1, design="fixed")
        >>> result.table[["degree", "risk"]].round(3).to_dict("list")
        {'degree': [0, 1], 'risk': [0.078, 0.011]}
        """
        return self.details.numbers.copy()

    @cached_property
    def pointwise(self) -> pd.DataFrame:
        """A row for each candidate and input, with the input's `weight` in the averages.

        Examples
        --------
        >>> import numpy as np
        >>> from tradeoff import Polynomial, simulate
        >>> result = simulate(np.sin, Polynomial([0, 1]), n=20, noise_sd=0.1, design="fixed")
        >>> len(result.pointwise)
        40
        """
        return self.details.joined([cell.pointwise for cell in self.details.cells]).copy()

    @property
    def coefficient_bias(self) -> Floats | None:
        """E θ − θ*, for ridge or least squares on a `LinearTruth`; otherwise None.

        The intercept comes first, if the family has one. With several candidates there is a first
        axis for them, and with several targets a last. A sweep gives None.

        Examples
        --------
        >>> from tradeoff import LinearTruth, Polynomial, simulate
        >>> line = simulate(LinearTruth([2]), Polynomial(1), design=[-1, -1, 1, 1])
        >>> abs(line.coefficient_bias).round(9).tolist()
        [0.0, 0.0]
        """
        return self.details.cell.coefficient_bias if len(self.details.cells) == 1 else None

    @property
    def coefficient_covariance(self) -> Floats | None:
        """Cov θ, laid out as `coefficient_bias` is.

        Examples
        --------
        >>> from tradeoff import LinearTruth, Polynomial, simulate
        >>> line = simulate(LinearTruth([2]), Polynomial(1), design=[-1, -1, 1, 1])
        >>> line.coefficient_covariance.diagonal().round(9).tolist()
        [0.25, 0.25]
        """
        return self.details.cell.coefficient_covariance if len(self.details.cells) == 1 else None

    def sample(self, i: int = 0) -> pd.DataFrame:
        """One training set, as a table that `fit` or `select` can take.

        Parameters
        ----------
        i : int
            Which one, from 0 and below the number of replicates. An exact result has one for
            every `i`. `plot(sample=i)` draws it.

        Returns
        -------
        pandas.DataFrame
            The features, any `exposure`, and the target `y`, or `y0`, `y1`, ... for several.
            Classes are numbered from 0. A sweep has the set for each `noise_sd` and `n`, told
            apart by those columns.

        Examples
        --------
        >>> from tradeoff import Polynomial, simulate
        >>> result = simulate(lambda x: 2 * x, Polynomial(1), n=3, noise_sd=0, design="fixed")
        >>> result.sample(0).to_dict("list")
        {'x': [0.0, 0.5, 1.0], 'y': [0.0, 1.0, 2.0]}
        """
        details, index = self.details, self.details.set_number(i)
        frames = []
        for cell in {cell.experiment.condition: cell for cell in details.cells}.values():
            _, [X], _, [y] = training_set(cell.experiment, details.sets, index)
            frame, labels = cell.experiment.frame(X, y), details.labels(cell)
            labels.pop("family", None)
            frames.append(frame.assign(**labels)[[*labels, *frame.columns]])
        return pd.concat(frames, ignore_index=True)

    def to_dict(self) -> dict[str, Any]:
        """The result in plain JSON types, without the pointwise table.

        Returns
        -------
        dict
            The settings, the `table` as a list of rows, the moments of the coefficients and the
            `findings`. `best` is the candidate of lowest mean risk at the largest n and noise_sd,
            and `best_resolved` whether the replicates rule out all others. `bests` has that
            verdict for each n and noise_sd, and `cells` the settings of each family at each. A
            setting in which the cells differ is a list.

        Examples
        --------
        >>> import numpy as np
        >>> from tradeoff import Polynomial, simulate
        >>> result = simulate(np.sin, Polynomial([0, 1]), n=20, noise_sd=0.1, design="fixed")
        >>> result.to_dict()["method"], result.to_dict()["best"]["degree"]
        ('exact', 1)
        """
        details = self.details
        noise = "noise_sd" in details.swept
        cells = [
            cell.settings() | ({"noise_sd": cell.experiment.noise_sd} if noise else {})
            for cell in details.cells
        ]
        distinct = {name: list(dict.fromkeys(cell[name] for cell in cells)) for name in cells[0]}
        facts = {
            "label": details.label or details.cells[0].experiment.formula,
            **{name: some[0] if len(some) == 1 else some for name, some in distinct.items()},
            "swept": details.swept,
            "cells": [
                each | {"hyperparameters": list(cell.candidates[0])}
                for each, cell in zip(cells, details.cells, strict=True)
            ],
            "hyperparameters": details.hyperparameters,
            "candidates": [gathered(candidate) for candidate in details.candidates],
            "best": gathered(details.candidates[details.best.row]),
            "best_resolved": details.best.resolved,
            "bests": [_best_facts(best, noise) for best in details.bests],
            "table": details.table,
            "coefficient_bias": self.coefficient_bias,
            "coefficient_covariance": self.coefficient_covariance,
            "findings": self.findings,
        }
        return dict(plain(facts))

    def plot(
        self, kind: str = "all", ax: "Axes | Sequence[Axes] | None" = None, *, sample: int = 0
    ) -> "Figure":
        """Draw the simulation.

        Parameters
        ----------
        kind : {"all", "one", "fits", "parts", "errors", "along", "complexity"}
            "one" is a single training set with the candidates' fits to it, and "fits" each
            candidate fitted to many training sets. "parts" is bias², variance and noise against
            complexity, "errors" the training error beside the risk, and "along" the parts along x.

            "one", "fits" and "along" need a single feature. They draw every candidate if there are
            at most eight, and otherwise a too simple one, the best and a too flexible one.

            Over several n, or else several noise_sd, "errors" and "parts" run against those. For
            several families alone, they compare the families in one panel each. A sweep also has
            "complexity", with a panel for each family.
        ax : matplotlib.axes.Axes, or a list of them, optional
            Where to draw, with an axes for each panel. Given only one, a kind that has a panel
            for each of several candidates or families draws the best.
        sample : int
            Which training set is drawn as dots, numbered as in `Simulation.sample`.

        Returns
        -------
        matplotlib.figure.Figure
            That of `ax`, or else a new one; pyplot is not involved.

        Examples
        --------
        >>> import numpy as np
        >>> from tradeoff import Polynomial, simulate
        >>> result = simulate(np.sin, Polynomial([0, 1]), n=20, noise_sd=0.1, design="fixed")
        >>> len(result.plot("parts").axes)
        1
        """
        from tradeoff.present.plots.lab.simulation import simulation_figure

        summary = simulation_summary(self, self.details.set_number(sample))
        return simulation_figure([summary], kind, ax)

    def report(self, path: PathLike) -> None:
        """Write one HTML file with the answer and the figures. It needs no network.

        For `Polynomial`, `Ridge` and `GaussianBasis` on one feature under squared error, the page
        is live: it refits as its reader changes the complexity, the rows and the noise. Any other
        page has a slider over this run's candidates, and says why it is not live.

        Parameters
        ----------
        path : str or path
            The file to write. One that exists is replaced.

        Examples
        --------
        >>> import numpy as np
        >>> from tempfile import TemporaryDirectory
        >>> from tradeoff import Polynomial, simulate
        >>> result = simulate(np.sin, Polynomial([0, 1]), n=20, noise_sd=0.1, design="fixed")
        >>> with TemporaryDirectory() as folder:
        ...     result.report(f"{folder}/report.html")
        """
        from tradeoff.present.report.simulation import write_report

        write_report([simulation_summary(self)], path)

    def _repr_html_(self) -> str:
        from tradeoff.present.report.notebook import simulation_html

        return simulation_html(simulation_summary(self))

    def __str__(self) -> str:
        return simulation_text(simulation_summary(self))


def _best_facts(best: Best, with_noise: bool) -> dict[str, Any]:
    facts = best.condition._asdict() | best._asdict()
    del facts["condition"]
    if not with_noise:
        del facts["noise_sd"]
    return facts


def simulation_summary(simulation: Simulation, sample: int = 0) -> SimulationSummary:
    """Its plots show the training set `sample`."""
    details = simulation.details
    experiment = details.cells[0].experiment

    def singles() -> list[SimulationSummary]:
        each = (replace(details, cells=(cell,), swept=()) for cell in details.cells)
        return [simulation_summary(Simulation((), single), sample) for single in each]

    return SimulationSummary(
        label=details.label,
        formula=experiment.formula,
        loss=experiment.loss,
        design="random" if experiment.fixed is None else "fixed",
        features=experiment.names,
        averaged_over=experiment.averaged_over,
        cells=tuple(_cell_summary(cell, details.sets, sample) for cell in details.cells),
        swept=details.swept,
        table=details.table,
        names=[
            model_name(cell.family.name, plain(gathered(candidate)))
            for cell in details.cells
            for candidate in cell.candidates
        ],
        bests=details.bests,
        shown=details.shown,
        settings=_settings(details.cells),
        findings=simulation.findings,
        singles=singles,
    )


def _cell_summary(cell: Cell, sets: int | None, sample: int) -> CellSummary:
    def fits(rows: Sequence[int]) -> SampleCurves:
        curves = cell.curves(rows, sets, sample)
        assert curves is not None
        return curves

    return CellSummary(
        family=cell.family.name,
        condition=cell.experiment.condition,
        method=cell.method,
        replicates=cell.replicates,
        hyperparameters=list(cell.candidates[0]),
        roles=cell.family.roles(),
        pointwise=lambda: cell.pointwise,
        fits=fits,
        laboratory=partial(laboratory, cell, sets),
    )


def _settings(cells: Sequence[Cell]) -> dict[str, Any]:
    experiment = cells[-1].experiment
    design = "random" if experiment.fixed is None else "fixed"
    sizes = ", ".join(dict.fromkeys(str(cell.experiment.rows) for cell in cells))
    methods = (
        cell.method + (f", {cell.replicates:,} replicates" if cell.replicates else "")
        for cell in cells
    )
    levels = ", ".join(dict.fromkeys(str(named(cell.experiment.noise_sd)) for cell in cells))
    return {
        **experiment.described(levels),
        "design": f"{design}, {sizes} rows in {experiment.domain.tolist()}",
        "risk averaged over": experiment.averaged_over,
        "family": "; ".join(dict.fromkeys(repr(cell.family) for cell in cells)),
        "method": "; ".join(dict.fromkeys(methods)),
        "seed": experiment.seed,
    }
