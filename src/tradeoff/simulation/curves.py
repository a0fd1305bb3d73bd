"""Fits to a few replicates along one feature, for plots."""

import itertools

import numpy as np

from tradeoff.base.arrays import Params
from tradeoff.families.family import Family
from tradeoff.present.summaries.simulation import SampleCurves
from tradeoff.runtime.run import Run
from tradeoff.runtime.threads import one_thread
from tradeoff.simulation.engines.designs import RandomDesigns
from tradeoff.simulation.engines.exact import exact_moments
from tradeoff.simulation.engines.moments import Method, sampled_moments
from tradeoff.simulation.engines.monte_carlo import MonteCarlo
from tradeoff.simulation.engines.replicates import draws, groups_of, training_set
from tradeoff.simulation.experiment import Experiment
from tradeoff.simulation.user_functions import call_checked

_PLOTTED = 20  # fits; more would hide each other
_AVERAGED = 200  # fits behind the mean, whose error is then a fourteenth of their spread
_POINTS = 200  # along x, enough for a smooth line
_SAMPLE_ROWS = 500  # more dots of one training set would hide the curves


@one_thread()  # as in the simulation's own tasks; on so many small fits, threads only spin
def sample_curves(
    experiment: Experiment,
    family: Family,
    candidates: list[Params],
    method: Method,
    replicates: int | None,
    sample: int,
) -> SampleCurves:
    """The training set `sample` is the one that is shown, and its fits come first.

    Unless it is exact, the mean is that of the first few hundred replicates or designs.
    """
    [(low, high)] = experiment.domain
    x = np.linspace(low, high, _POINTS)[:, None]
    if (defined := experiment.defined(x)).any():  # otherwise the truth's own error is raised below
        x = x[defined]
    classes = experiment.pilot.target.classes
    output = 1 if len(classes) == 2 else 0  # a truth of one column is that of the second class
    if classes:
        truth, label = experiment.mean(x), f"probability of class {output}"
    else:  # not `mean`, which would refuse a rate of 0 at an end of the domain
        truth = call_checked("The truth", experiment.truth, x)
        label = "y" if experiment.exposure is None else "y / exposure"

    fitter = MonteCarlo(experiment, family, candidates)
    each = fitter.predictions(draws(experiment, groups_of(replicates or _PLOTTED)), x)
    outputs = slice(None if classes else 1)  # classes are averaged together
    count = _AVERAGED if method == "monte-carlo" else _PLOTTED
    fits = np.array([curves[:, :, outputs] for curves in itertools.islice(each, count)])
    if method == "exact":
        mean = exact_moments(experiment.measured_at(x), family, candidates).mean
    elif method == "designs":
        engine = RandomDesigns(experiment.measured_at(x), family, candidates)
        mean = sampled_moments(engine, min(replicates or 0, _AVERAGED), Run(n_jobs=1)).mean
    else:
        mean = experiment.loss.central(fits)
    shown = training_set(experiment, replicates, sample)
    own = fits[sample] if sample < len(fits) else next(fitter.predictions(iter([shown]), x))
    others = (fit for number, fit in enumerate(fits) if number != sample)
    fits = np.array([own[:, :, outputs], *others])
    return SampleCurves(
        x=x[:, 0],
        truth=truth[:, output],
        fits=fits[:_PLOTTED, :, :, output],
        mean=mean[:, :, output],
        sample_x=shown.X[0, :_SAMPLE_ROWS, 0],
        sample_y=shown.y[0, :_SAMPLE_ROWS, output],
        label=label,
        loss=experiment.loss,
    )
