"""The decomposition of a linear smoother on a fixed design, with no sampling.

A smoother is linear in y. Fitting it to the truth gives the expected prediction. Fitting it to the
columns of any Z with ZZᵀ = Cov(noise) gives columns whose squares add up to the variance.
"""

import numpy as np

from tradeoff.base.blocks import blocks
from tradeoff.base.types import Floats, Params
from tradeoff.families.family import Family
from tradeoff.families.path import Setting
from tradeoff.risk.experiment import Experiment
from tradeoff.risk.moments import Moments, as_coefficients, corners
from tradeoff.validation.scores import runs_of

_ROUNDING = 2e-14  # of the truth's largest value; a smaller bias is not the model's


def exact_moments(
    experiment: Experiment, family: Family, candidates: list[Params], linear: bool
) -> Moments:
    """`linear` asks for the moments of the coefficients as well."""
    runs = runs_of(family, candidates)
    parts = [_run(experiment, family, [candidates[i] for i in run], linear) for run in runs]
    order = np.argsort(np.concatenate(runs))
    mean, variance, train_mse, centre, covariance = (
        np.concatenate(arrays)[order] for arrays in zip(*parts, strict=True)
    )
    truth = experiment.mean(experiment.at)
    bias = mean - truth
    bias[abs(bias) < _ROUNDING * abs(truth).max(axis=0)] = 0
    bias2 = np.square(bias).sum(axis=2)
    pointwise = {"bias2": bias2, "variance": variance}
    pointwise |= dict.fromkeys(["bias2_se", "variance_se", "risk_se"], np.zeros_like(bias2))
    averaged = {name: values @ experiment.at_weights for name, values in pointwise.items()}
    coefficients = (centre, covariance) if linear else (None, None)
    return Moments(mean, averaged | {"train_mse": train_mse}, pointwise, *coefficients)


def _run(
    experiment: Experiment, family: Family, run: list[Params], linear: bool
) -> tuple[Floats, ...]:
    X = experiment.fixed
    assert X is not None
    truth, sd = experiment.mean(X), experiment.sd(X)
    rows, points, targets = len(X), len(experiment.at), truth.shape[1]
    where = experiment.dataset(
        np.vstack([X, experiment.at, corners(experiment)[: None if linear else 0]])
    )
    setting = Setting(experiment.seed)

    def smoothed(y: Floats) -> list[Floats]:
        path = family.path(experiment.dataset(X, y), run, setting)
        own, at, cornered = np.split(path.predict(path.fit(), where), [rows, rows + points])
        return [own, at, as_coefficients(cornered)]

    own, mean, centre = smoothed(truth)
    errors = np.square(own - truth[:, None]).sum(axis=(0, 2)) + targets * np.square(sd).sum()
    variance = np.zeros((points, len(run)))
    covariance = np.zeros((len(run), len(centre), len(centre)))
    # Noise outside the directions that a path can see reaches no prediction.
    seen = family.path(experiment.dataset(X, truth), run, setting).seen_directions()
    basis = None if seen is None else np.linalg.qr(seen * sd[:, None])[0]
    count = rows if basis is None else basis.shape[1]
    for block in blocks(count, len(where) * len(run) // 64, least=1):
        unit = (
            np.eye(rows, block.stop - block.start, -block.start)
            if basis is None
            else basis[:, block]
        )
        probes = unit * sd[:, None]
        own, at, coefficients = smoothed(probes)
        errors += targets * np.einsum("rcz,rcz->c", own, own - 2 * probes[:, None])
        variance += targets * np.square(at).sum(axis=2)
        covariance += np.einsum("icz,jcz->cij", coefficients, coefficients, optimize=True)
    by_target = np.repeat(covariance[..., None], targets, axis=3)
    train_mse = np.maximum(errors, 0) / rows
    return mean.swapaxes(0, 1), variance.T, train_mse, centre.swapaxes(0, 1), by_target
