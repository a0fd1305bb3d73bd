"""Length scales of a Gaussian kernel by marginal likelihood, which needs no held-out rows."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from tradeoff.base.types import Floats, Ints
from tradeoff.linalg.kernel import gaussian, scale_gradient

_PRIOR_SD = 0.6  # of the log scales about their mean; keeps few rows from singling features out


class Kernel(NamedTuple):
    scales: Floats  # one for each owner
    alpha: float  # for weights of mean 1
    linear: float


def negative_evidence(
    logs: Floats, Z: Floats, owners: Ints, y: Floats, weights: Floats, linear: bool
) -> tuple[float, Floats]:
    """And its gradient. `logs` holds the log of the scales, of alpha and of the linear weight."""
    rows, targets = y.shape
    points, alpha, slope = Z * np.exp(-logs[owners]), np.exp(logs[-2]), np.exp(logs[-1]) * linear
    bumps = gaussian(points, points)
    matrix = bumps + (slope * Z) @ Z.T + 1
    matrix[np.diag_indices(rows)] += alpha / weights
    factor, failed = lapack.dpotrf(matrix.T, overwrite_a=True)
    if failed:
        return 1e12, np.zeros_like(logs)
    solved = lapack.dpotrs(factor, y)[0]
    amplitude = float(np.vdot(y, solved)) / y.size
    value = y.size * np.log(amplitude) / 2 + targets * np.log(factor.diagonal()).sum()

    half = lapack.dpotri(factor, overwrite_c=True)[0]  # one triangle of the inverse
    half[np.diag_indices(rows)] /= 2
    slopes = targets * half.T - (solved / (2 * amplitude)) @ solved.T  # has the same sums with K
    apart = (logs[:-2] - logs[:-2].mean()) / _PRIOR_SD
    gradient = np.bincount(owners, scale_gradient(slopes * bumps, points)) + apart / _PRIOR_SD
    others = alpha * slopes.diagonal() @ (1 / weights), slope * np.vdot(Z, slopes @ Z)
    return float(value + apart @ apart / 2), np.append(gradient, others)


def most_likely(Z: Floats, owners: Ints, y: Floats, weights: Floats, linear: bool) -> Kernel:
    """`Z` has columns of about unit spread, and `owners` says which scale each one uses."""
    from scipy.optimize import minimize

    count, reach = int(owners.max()) + 1, np.sqrt(Z.shape[1])
    # Copied rows would prove that there is no noise, and the likelihood would have no maximum.
    distinct = np.sort(np.unique(np.hstack([Z, y]), axis=0, return_index=True)[1])
    Z, y, weights = Z[distinct], y[distinct], weights[distinct]
    y = y - y[0]
    y -= np.average(y, axis=0, weights=weights)
    if not y.std():
        return Kernel(np.full(count, reach), 1.0, 1.0 * linear)
    # Rounding makes the search, and so the result, the same in any units.
    arguments = Z.round(7), owners, (y / y.std()).round(7), weights / weights.mean(), linear
    # The last two suit smooth, precise data, which a steep linear term would otherwise absorb.
    guesses = [(0.1, 0.1, 0.1), (0.3, 0.1, 0.1), (1, 0.1, 0.1), (1, 1, 0.1), (3, 1e-3, 0.1)]
    guesses += [(3, 1e-6, 1e-6), (10, 1e-9, 1e-9)]
    starts = [
        np.log([*[s * reach] * count, alpha, slope / reach**2]) for s, alpha, slope in guesses
    ]
    start = min(starts, key=lambda logs: negative_evidence(logs, *arguments)[0])
    bounds = np.log(
        [*[(0.01, 300 * reach)] * count, (1e-10, 1e3), (1e-10 / reach**2, 1e2 / reach**2)]
    )
    options = {"maxfun": 50, "maxiter": 40, "ftol": 1e-5}
    found = minimize(
        negative_evidence, start, arguments, "L-BFGS-B", True, bounds=bounds, options=options
    )
    values = np.exp(found.x)
    return Kernel(values[:-2], float(values[-2]), float(values[-1]) * linear)
