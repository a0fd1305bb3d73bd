"""The decomposition of a linear smoother on a fixed design, with no sampling.

A smoother is linear in y. Fitting it to the truth gives the expected prediction. Fitting it to the
columns of any Z with ZZᵀ = Cov(noise) gives columns whose squares add up to the variance.
A sparse smoother gives its matrix instead, which spares a fit for every row.
"""

from collections.abc import Iterator

import numpy as np

from tradeoff.base.arrays import Floats, Params, blocks
from tradeoff.families.abilities import Smoother, SparseSmoother
from tradeoff.families.family import Family, sweeps_of
from tradeoff.families.path import FitOptions
from tradeoff.families.predicting import fit_and_predict
from tradeoff.simulation.experiment import Experiment
from tradeoff.simulation.moments import Moments, as_coefficients, corners

# An interpolant's training error is the noise less itself. Up to this share of it is left over.
CANCELLED = 1e-12
_BLOCK_SCALE = 64  # each block of probes costs a whole fit, so blocks are this many times the usual


def exact_moments(
    experiment: Experiment, family: Family, candidates: list[Params], linear: bool
) -> Moments:
    """`linear` asks for the moments of the coefficients as well."""
    sweeps = sweeps_of(family, candidates)
    parts = [
        _sweep_moments(experiment, family, [candidates[i] for i in sweep], linear)
        for sweep in sweeps
    ]
    order = np.argsort(np.concatenate(sweeps))
    mean, variance, train_mse, coefficient_mean, covariance = (
        np.concatenate(arrays)[order] for arrays in zip(*parts, strict=True)
    )
    bias2 = np.square(mean - experiment.mean(experiment.at)).sum(axis=2)
    pointwise = {"bias2": bias2, "variance": variance}
    pointwise |= dict.fromkeys(["bias2_se", "variance_se", "risk_se"], np.zeros_like(bias2))
    averaged = {name: values @ experiment.at_weights for name, values in pointwise.items()}
    coefficients = (coefficient_mean, covariance) if linear else (None, None)
    return Moments(mean, averaged | {"train_mse": train_mse}, pointwise, *coefficients)


def _sweep_moments(
    experiment: Experiment, family: Family, sweep: list[Params], linear: bool
) -> tuple[Floats, ...]:
    """The mean, variance, train_mse, coefficient mean and covariance, shaped as in `Moments`."""
    X = experiment.fixed
    assert X is not None
    truth, sd = experiment.mean(X), experiment.sd(X)
    rows, points, targets = len(X), len(experiment.at), truth.shape[1]
    inputs = [X, experiment.at]
    if linear:
        inputs.append(corners(experiment))
    predict_at = experiment.dataset(np.vstack(inputs))
    options = FitOptions(experiment.seed)

    def smoothed(y: Floats) -> list[Floats]:
        """Fits to y on the design, at `at`, and as coefficients: each (*, sweep, columns)."""
        fitted = fit_and_predict(family, sweep, experiment.dataset(X, y), predict_at, options)
        on_design, at, at_corners = np.split(fitted.values, [rows, rows + points])
        return [on_design, at, as_coefficients(at_corners)]

    on_design, mean, coefficient_mean = smoothed(truth)
    train_sse = (
        np.square(on_design - truth[:, None]).sum(axis=(0, 2)) + targets * np.square(sd).sum()
    )
    variance = np.zeros((points, len(sweep)))
    covariance = np.zeros((len(sweep), len(coefficient_mean), len(coefficient_mean)))
    path = family.path(experiment.dataset(X, truth), sweep, options)
    assert isinstance(path, Smoother)
    if isinstance(path, SparseSmoother) and not linear:
        at, training = _sparse_noise(path, experiment, np.square(sd), len(sweep))
        variance += targets * at
        train_sse += targets * training
    else:
        for probes in noise_probes(path, sd, len(predict_at) * len(sweep)):
            fits, at, coefficients = smoothed(probes)
            # For a smoother S, E‖Se − e‖² is E‖e‖², counted above, plus the sum of Sz·(Sz − 2z).
            train_sse += targets * np.einsum("rcz,rcz->c", fits, fits - 2 * probes[:, None])
            variance += targets * np.square(at).sum(axis=2)
            covariance += np.einsum("icz,jcz->cij", coefficients, coefficients, optimize=True)
    by_target = np.repeat(covariance[..., None], targets, axis=3)
    train_mse = np.where(train_sse < CANCELLED * targets * (sd @ sd), 0, train_sse) / rows
    return mean.swapaxes(0, 1), variance.T, train_mse, coefficient_mean.swapaxes(0, 1), by_target


def _sparse_noise(
    path: SparseSmoother, experiment: Experiment, noise: Floats, candidates: int
) -> tuple[Floats, Floats]:
    """The variance (points, candidates), and E‖Se − e‖² − E‖e‖² (candidates,), for one target.

    `noise` is the variance at each row of the design.
    """
    assert experiment.fixed is not None
    variance, training = np.full((len(experiment.at), candidates), np.nan), np.zeros(candidates)
    for candidate, rows, matrix in path.smoother_rows(experiment.dataset(experiment.at)):
        variance[rows, candidate] = matrix**2 @ noise
    for candidate, rows, matrix in path.smoother_rows(experiment.dataset(experiment.fixed)):
        own = matrix.diagonal(rows.start)
        training[candidate] += (matrix**2 @ noise).sum() - 2 * own @ noise[rows]
    return variance, training


def noise_probes(path: Smoother, sd: Floats, cells_a_probe: int) -> Iterator[Floats]:
    """The columns z of Z, in blocks (rows, probes).

    Noise outside the directions that the path can see reaches no prediction, and is left out.
    """
    rows = len(sd)
    seen = path.seen_directions()
    basis = None if seen is None else np.linalg.qr(seen * sd[:, None])[0]
    count = rows if basis is None else basis.shape[1]
    for block in blocks(count, cells_a_probe // _BLOCK_SCALE, least=1):
        if basis is None:
            directions = np.eye(rows, block.stop - block.start, -block.start)
        else:
            directions = basis[:, block]
        yield directions * sd[:, None]
