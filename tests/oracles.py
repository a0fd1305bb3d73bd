"""Plain refits, written from the definitions and sharing no code with the package."""

import itertools

import mpmath
import numpy as np
from scipy.interpolate import CubicSpline
from scipy.optimize import brentq


def scaled(X, w, centre=True):
    X = X - np.average(X, axis=0, weights=w) * centre
    size = np.sqrt(np.average(X**2, axis=0, weights=w))
    return X / np.where(size > 0, size, 1)


def monomials(X, degree, w, standardize=True, intercept="free"):
    """The design, and the square root of its penalty matrix at alpha = 1."""
    free = intercept == "free"
    Z = scaled(X, w, free) if standardize else X
    terms = [
        term
        for order in range(1, degree + 1)
        for term in itertools.combinations_with_replacement(range(X.shape[1]), order)
    ]
    design = np.array([Z[:, term].prod(axis=1) for term in terms]).reshape(-1, len(X)).T
    return with_intercept(scaled(design, w, free) if standardize else design, intercept)


def with_intercept(design, intercept):
    if intercept == "none":
        return design, np.eye(design.shape[1])
    root = np.diag([float(intercept == "penalized")] + [1.0] * design.shape[1])
    return np.column_stack([np.ones(len(design)), design]), root


def smoother(design, root, w, train):
    """The matrix from the training targets to the predictions at every row."""
    roots = np.sqrt(w[train])
    inverse = np.linalg.pinv(np.vstack([design[train] * roots[:, None], root]), rcond=1e-13)
    return design @ inverse[:, : len(train)] * roots


def natural_spline(x, knots, df, w):
    """Cardinal natural splines, and the root of the roughness penalty that gives this df."""
    curves = CubicSpline(knots, np.eye(len(knots)), bc_type="natural")
    nodes, node_weights = np.polynomial.legendre.leggauss(2)
    halves = np.diff(knots)[:, None] / 2
    points = (knots[:-1, None] + halves * (1 + nodes)).ravel()
    root = curves(points, 2) * np.sqrt(halves * node_weights).reshape(-1, 1)
    design, rows = curves(x), np.arange(len(x))

    def excess(log):
        return np.trace(smoother(design, root * np.exp(log), w, rows)) - df

    return design, root * np.exp(brentq(excess, -14, 8, xtol=1e-13))


def refit_scores(design, root, y, w, splits):
    """edf, train_mse, cv_mse and cv_se."""
    y, rows = y.reshape(len(y), -1), np.arange(len(y))
    whole = smoother(design, root, w, rows)
    losses = [
        ((y - smoother(design, root, w, train) @ y[train]) ** 2).sum(axis=1)[test]
        for train, test in splits
    ]
    tested = np.concatenate([test for _, test in splits])
    cv_mse = np.average(np.concatenate(losses), weights=w[tested])
    if len(splits) in (1, len(y)):
        gaps = (np.concatenate(losses) - cv_mse) * w[tested] / w[tested].sum()
        cv_se = np.sqrt((gaps**2).sum() * len(gaps) / (len(gaps) - 1))
    else:
        means = [
            np.average(each, weights=w[t]) for each, (_, t) in zip(losses, splits, strict=True)
        ]
        cv_se = np.std(means, ddof=1) / np.sqrt(len(splits))
    own = splits[0][0] if len(splits) == 1 else rows
    residuals = (y - smoother(design, root, w, own) @ y[own])[own]
    train_mse = np.average((residuals**2).sum(axis=1), weights=w[own])
    return np.trace(whole), train_mse, cv_mse, cv_se


def long_ridge(design, y, penalties, at):
    """Predictions at the rows `at` by the normal equations in 150 digits."""
    with mpmath.workdps(150):
        A = mpmath.matrix(design)
        coefficients = mpmath.lu_solve(A.T * A + mpmath.diag(penalties), A.T * mpmath.matrix(y))
        return np.array([float(v) for v in mpmath.matrix(at) * coefficients]), coefficients


def long_leave_one_out(X, y, alpha):
    """Of ridge on raw coefficients with a free intercept; `alpha` may be one a column."""
    design = np.column_stack([np.ones(len(X)), X]).tolist()
    penalties = [0, *np.broadcast_to(alpha, X.shape[1]).tolist()]
    errors = [
        y[i]
        - long_ridge(design[:i] + design[i + 1 :], np.delete(y, i).tolist(), penalties, [row])[0]
        for i, row in enumerate(design)
    ]
    return np.mean(np.square(errors))
