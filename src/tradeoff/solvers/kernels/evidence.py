"""Length scales of a Gaussian kernel by marginal likelihood, which needs no held-out rows."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from tradeoff.base.arrays import Floats, Ints
from tradeoff.solvers.kernels.ridge import gaussian, scale_gradient

# The prior's standard deviation of the log scales about their mean. It keeps a few rows from
# singling features out.
_PRIOR_SD = 0.6
# The objective where the matrix has no Cholesky factor, since the optimiser needs a number.
_FAILED = 1e12
_DECIMALS = 7  # rounding the data makes the search, and so the result, the same in any units

# Starting points: a length scale, alpha and a linear weight. The search starts from the likeliest.
# The last two suit smooth, precise data, which a steep linear term would otherwise absorb.
_GUESSES = (
    (0.1, 0.1, 0.1),
    (0.3, 0.1, 0.1),
    (1, 0.1, 0.1),
    (1, 1, 0.1),
    (3, 1e-3, 0.1),
    (3, 1e-6, 1e-6),
    (10, 1e-9, 1e-9),
)


class KernelParameters(NamedTuple):
    """The settings of the kernel exp(−‖(a − b)/scales‖²/2) + linear·aᵀb, and its penalty."""

    scales: Floats  # one for each feature, as numbered in `owners`
    alpha: float  # for weights of mean 1
    linear: float


def negative_log_likelihood(
    logs: Floats,
    Z: Floats,
    owners: Ints,
    y: Floats,
    weights: Floats,
    linear: bool,
    differentiate: bool = True,
) -> tuple[float, Floats]:
    """Minus the log marginal likelihood, with a prior on the scales, and its gradient by `logs`.

    `logs` holds the logs of the scales, of alpha and of the linear weight. The kernel's amplitude
    is set to its most likely value, so it is not among them.
    """
    rows, targets = y.shape
    points, alpha = Z * np.exp(-logs[owners]), np.exp(logs[-2])
    linear_weight = np.exp(logs[-1]) if linear else 0.0
    smooth = gaussian(points, points)
    matrix = smooth + (linear_weight * Z) @ Z.T + 1
    matrix[np.diag_indices(rows)] += alpha / weights
    factor, failed = lapack.dpotrf(matrix.T, overwrite_a=True)
    if failed:
        return _FAILED, np.zeros_like(logs)
    solved = lapack.dpotrs(factor, y)[0]
    amplitude = float(np.vdot(y, solved)) / y.size
    value = y.size * np.log(amplitude) / 2 + targets * np.log(factor.diagonal()).sum()
    prior_z = (logs[:-2] - logs[:-2].mean()) / _PRIOR_SD
    value = float(value + prior_z @ prior_z / 2)
    if not differentiate:
        return value, np.empty(0)

    # The derivative by each entry of the matrix needs half its inverse. In sums against a
    # symmetric matrix, one triangle of the inverse with the diagonal halved does as well.
    triangle = lapack.dpotri(factor, overwrite_c=True)[0]
    triangle[np.diag_indices(rows)] /= 2
    by_entry = targets * triangle.T - (solved / (2 * amplitude)) @ solved.T
    gradient = np.bincount(owners, scale_gradient(by_entry * smooth, points)) + prior_z / _PRIOR_SD
    by_alpha_and_linear = (
        alpha * by_entry.diagonal() @ (1 / weights),
        linear_weight * np.vdot(Z, by_entry @ Z),
    )
    return value, np.append(gradient, by_alpha_and_linear)


def max_marginal_likelihood(
    Z: Floats, owners: Ints, y: Floats, weights: Floats, linear: bool
) -> KernelParameters:
    """The kernel of greatest marginal likelihood, with a linear term if `linear`.

    `Z` is (rows, columns), each of about unit spread, and `y` is (rows, targets). `owners` says
    which scale each column uses, so that the indicators of one feature can share one.
    """
    from scipy.optimize import minimize

    count = int(owners.max()) + 1
    radius = np.sqrt(Z.shape[1])  # a typical row's length: the unit of the guesses and bounds
    # Copied rows would prove that there is no noise, and the likelihood would have no maximum.
    distinct = np.sort(np.unique(np.hstack([Z, y]), axis=0, return_index=True)[1])
    Z, y, weights = Z[distinct], y[distinct], weights[distinct]
    y = y - y[0]
    y -= np.average(y, axis=0, weights=weights)
    if not y.std():
        return KernelParameters(np.full(count, radius), 1.0, 1.0 if linear else 0.0)
    Z, y = Z.round(_DECIMALS), (y / y.std()).round(_DECIMALS)
    arguments = Z, owners, y, weights / weights.mean(), linear
    starts = [
        np.log([scale * radius] * count + [alpha, linear_weight / radius**2])
        for scale, alpha, linear_weight in _GUESSES
    ]
    start = min(starts, key=lambda logs: negative_log_likelihood(logs, *arguments, False)[0])
    scale_bounds, alpha_bounds = (0.01, 300 * radius), (1e-10, 1e3)
    linear_bounds = (1e-10 / radius**2, 1e2 / radius**2)
    bounds = np.log([scale_bounds] * count + [alpha_bounds, linear_bounds])
    options = {"maxfun": 50, "maxiter": 40, "ftol": 1e-5}
    found = minimize(
        negative_log_likelihood,
        start,
        arguments,
        method="L-BFGS-B",
        jac=True,
        bounds=bounds,
        options=options,
    )
    values = np.exp(found.x)
    return KernelParameters(values[:-2], float(values[-2]), float(values[-1]) if linear else 0.0)
