"""The decomposition of a linear smoother on a fixed design, with no sampling.

A smoother S is linear in y. Fitting it to the truth gives the expected prediction. The *probes* are
the columns of any Z with ZZᵀ = Cov(noise), and the squares of the fits to them add up to the
variance. A sparse smoother gives its matrix instead, which spares a fit for every row.
"""

from collections.abc import Iterator

import numpy as np

from tradeoff.base.arrays import Floats, Params, blocks
from tradeoff.families.abilities import Smoother, SparseSmoother
from tradeoff.families.family import Family, sweeps_of
from tradeoff.families.path import FitOptions
from tradeoff.simulation.engines.fitter import Fitter
from tradeoff.simulation.engines.moments import Moments
from tradeoff.simulation.experiment import Experiment

# An interpolant's training error is the noise less itself. Rounding leaves up to this share of it.
_CANCELLED = 1e-12
_BLOCK_SCALE = 64  # each block of probes costs a whole fit, so blocks are this many times the usual


def exact_moments(
    experiment: Experiment, family: Family, candidates: list[Params], linear: bool = False
) -> Moments:
    """`linear` asks for the moments of the coefficients as well."""
    sweeps = sweeps_of(family, candidates)
    parts = [
        _sweep_moments(
            Fitter(experiment, family, [candidates[i] for i in sweep], experiment.at, linear)
        )
        for sweep in sweeps
    ]
    order = np.argsort(np.concatenate(sweeps))
    mean, variance, train_mse, coefficient_mean, covariance = (
        np.concatenate(arrays)[order] for arrays in zip(*parts, strict=True)
    )
    bias2 = experiment.loss.of(experiment.truth_at, mean)
    pointwise = {"bias2": bias2, "variance": variance}
    pointwise |= dict.fromkeys(["bias2_se", "variance_se", "risk_se"], np.zeros_like(bias2))
    averaged = {name: values @ experiment.at_weights for name, values in pointwise.items()}
    coefficients = (coefficient_mean, covariance) if linear else (None, None)
    return Moments(mean, averaged | {"train_mse": train_mse}, pointwise, *coefficients)


def _sweep_moments(fitter: Fitter) -> tuple[Floats, ...]:
    """The mean, variance, train_mse, coefficient mean and covariance, shaped as in `Moments`."""
    experiment, count = fitter.experiment, len(fitter.candidates)
    X, truth = experiment.pilot.values, experiment.pilot.y
    sd, targets = experiment.sd(X), truth.shape[1]
    mean = fitter.fit_columns(X, truth)
    terms = mean.coefficients.shape[1]
    variance, absorbed = np.zeros((count, len(experiment.at))), np.zeros(count)
    covariance = np.zeros((count, terms, terms))
    path = fitter.family.path(experiment.pilot, fitter.candidates, FitOptions(experiment.seed))
    assert isinstance(path, Smoother)
    if isinstance(path, SparseSmoother) and not fitter.linear:
        variance, absorbed = _sparse_noise(path, experiment, np.square(sd), count)
    else:
        for probes in noise_probes(path, sd, (len(X) + len(experiment.at)) * count):
            at, coefficients, residual_squares = fitter.fit_columns(X, probes)
            variance += np.einsum("cpz,cpz->cp", at, at)
            covariance += coefficients @ coefficients.swapaxes(1, 2)
            absorbed += np.square(probes).sum() - residual_squares.sum(axis=1)
    train_mse = expected_train_mse(mean.residual_squares, absorbed, sd)
    by_target = np.repeat(covariance[..., None], targets, axis=3)
    return mean.predictions, targets * variance, train_mse, mean.coefficients, by_target


def expected_train_mse(residual_squares: Floats, absorbed: Floats, sd: Floats) -> Floats:
    """From the truth's `residual_squares`, (candidates, targets), and the noise e.

    The fits take up `absorbed` = E‖e‖² − E‖Se − e‖² of each target's noise. That is the sum of
    ‖z‖² − ‖Sz − z‖² over the probes z.
    """
    noise, targets = sd @ sd, residual_squares.shape[1]
    total = residual_squares.sum(axis=1) + targets * (noise - absorbed)
    return np.where(total < _CANCELLED * targets * noise, 0, total) / len(sd)


def _sparse_noise(
    path: SparseSmoother, experiment: Experiment, noise: Floats, candidates: int
) -> tuple[Floats, Floats]:
    """For one target, the variance (candidates, points) and the noise that is absorbed.

    `noise` is the variance at each row of the design.
    """
    variance, absorbed = np.full((candidates, len(experiment.at)), np.nan), np.zeros(candidates)
    for candidate, rows, matrix in path.smoother_rows(experiment.dataset(experiment.at)):
        variance[candidate, rows] = matrix**2 @ noise
    for candidate, rows, matrix in path.smoother_rows(experiment.pilot):
        leverage = matrix.diagonal(rows.start)
        absorbed[candidate] += 2 * leverage @ noise[rows] - (matrix**2 @ noise).sum()
    return variance, absorbed


def noise_probes(path: Smoother, sd: Floats, cells_a_probe: int) -> Iterator[Floats]:
    """In blocks (rows, probes).

    Noise outside the directions that the path can see reaches no prediction, and is left out.
    """
    rows = len(sd)
    seen = path.row_space()
    basis = None if seen is None else np.linalg.qr(seen * sd[:, None])[0]
    count = rows if basis is None else basis.shape[1]
    for block in blocks(count, cells_a_probe // _BLOCK_SCALE, least=1):
        if basis is None:
            directions = np.eye(rows, block.stop - block.start, -block.start)
        else:
            directions = basis[:, block]
        yield directions * sd[:, None]
