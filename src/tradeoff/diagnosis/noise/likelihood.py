"""A kernel as a reference for the noise under a loss with a link, fitted by that loss.

Such a fit is not linear in the targets, so its own variance is measured by fits to halves.
"""

from dataclasses import replace

import numpy as np

from tradeoff.base.arrays import Arrays, Bools, Floats
from tradeoff.data.columns.schema import Schema
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.splitting import make_folds
from tradeoff.diagnosis.refits import disagreement, training_sets
from tradeoff.families.linear.ridge import Ridge
from tradeoff.families.path import FitOptions
from tradeoff.families.predicting import fit_and_predict
from tradeoff.runtime.seeds import stream

CENTRES = 400  # rows from which the kernel's leading directions are found

# Sizes that bound the cost of a fit.
_MOST_DIRECTIONS = 120
_MOST_COEFFICIENTS = 360  # many classes share these, and so have fewer directions
_LEAST_EIGENVALUE = 1e-10  # an eigenvalue under this share of the largest is mostly rounding error
_FOLDS = 4

_PENALTIES = np.geomspace(1, 1e-5, 8)  # for each row, times `penalty_unit`


def penalty_unit(data: Dataset) -> float:
    """A penalty for each row of this size is strong, in any units of the target and the exposure.

    It is the best constant's mean loss as fitting counts it, with no rescaling for exposure.
    """
    loss = data.target.loss
    return float(data.mean(loss.of(data.y, loss.best_constant(data.y, data.weights)))) or 1.0


def targets_on_link_scale(data: Dataset) -> Floats:
    """The targets on the link scale, after moving them halfway to their mean, as 0 has no log."""
    loss = data.target.loss
    return loss.link((data.y + loss.best_constant(data.y, data.weights)) / 2)


def _with_kernel_features(data: Dataset, kernel: Floats) -> Dataset:
    """The rows with features whose products approximate the kernel (Nyström's method)."""
    values, vectors = np.linalg.eigh(kernel[: kernel.shape[1]])
    links = data.target.loss.link(data.y[:1]).shape[1]
    most = min(_MOST_DIRECTIONS, _MOST_COEFFICIENTS // links)
    kept = np.flatnonzero(values > _LEAST_EIGENVALUE * values[-1])[-max(most, 1) :]
    features = kernel @ (vectors[:, kept] / np.sqrt(values[kept]))
    schema = Schema.of_numbers([str(index) for index in kept], named=False)
    return replace(data, schema=schema, values=features, source=None, complete=True)


def held_out_by_loss(data: Dataset, kernel: Floats, scored: Bools, seed: int) -> Arrays:
    """Each row's held-out "error" and "variance", (rows,), at the best of a few penalties.

    `kernel` is between all rows and the first few, (rows, centres). Rows that are not `scored`
    are only trained on, and get NaN.
    """
    data, loss = _with_kernel_features(data, kernel), data.target.loss
    penalties = (penalty_unit(data) * _PENALTIES).tolist()
    family = Ridge(alpha_per_row=penalties, standardize=False)
    candidates = [{"alpha_per_row": penalty} for penalty in penalties]

    errors, variances = np.full((2, len(data), len(candidates)), np.nan)
    folds = make_folds(data, _FOLDS, seed, "reference", lenient=True)
    for fold, rows in enumerate(folds.tests):
        if not len(rows := rows[scored[rows]]):
            continue
        train, test = np.setdiff1d(np.arange(len(data)), rows), data.take(rows)
        parts, _ = training_sets(data, train, stream(seed, "reference halves", fold))
        whole, first, second = (
            fit_and_predict(family, candidates, data.take(part), test, FitOptions(seed)).values
            for part in parts[:3]
        )
        errors[rows] = loss.by_candidate(test.y, whole)
        variances[rows] = disagreement(loss, first, second) / 2  # twice the rows halve it

    totals = data.weights[scored] @ errors[scored]
    best = int(np.nan_to_num(totals, nan=np.inf).argmin())
    error = errors[:, best]
    # Halves can go wild at an outlying row where the whole does not, so their part is capped.
    most = totals[best] / data.weights[scored].sum() if scored.any() else np.nan
    return {"error": error, "variance": np.minimum(variances[:, best], most)}
