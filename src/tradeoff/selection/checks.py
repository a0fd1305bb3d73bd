"""Findings about a finished selection."""

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.base.findings import Finding
from tradeoff.base.words import number
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.splitting import units_of
from tradeoff.families.curve.curve import Curve, doses_skipped
from tradeoff.losses.loss import Deviance
from tradeoff.model.model import Model
from tradeoff.selection.choosing.choice import Choice
from tradeoff.selection.choosing.one_feature import curves_lost_to_blanks
from tradeoff.selection.choosing.plan import Plan
from tradeoff.selection.outer.nested import Nested
from tradeoff.selection.outer.wild import wild_row

FEW_UNITS = 15  # rows, groups or times; with fewer, a 90% range covers far less
_LEAST_TO_CHOOSE = 4  # rows: an outer and an inner fold hold one out each, and a line needs two
# The inner rows are well predicted if their loss is under this share of both the whole error and a
# constant's.
_INNER_SHARE = 0.2
_CONSTANT_EDF = 1.05  # a fit shrunk this far is the mean in all but name
_HEAVY_KURTOSIS = 8  # the errors' kurtosis; Laplace noise has 6, and its range needs no warning
# The skewness of the mean loss. It falls as rows are added, unless the tail is very heavy.
_HEAVY_SKEW = 0.5
_MOST_COLUMNS = 64  # a wider table's gaps are not probed, since each column costs predictions
_LEAST_GAP = 0.02  # a gap is probed if it is this share of the feature's range
_LEAST_SWING = 0.5  # straying is reported from this share of the target's spread
# The standard deviation of an even chance. By a rare class's own, a slight swing would count.
_CLASS_SPREAD = 0.5
_STEPS = np.linspace(0, 1, 5)  # where a gap is probed, as shares of its width


def about_search(data: Dataset, choice: Choice, plan: Plan) -> list[Finding]:
    """Candidates that failed, choices at the edge of a range, and families left out."""
    findings = choice.findings(plan.default)
    if left_out := plan.skipped:
        by_reason = {why: [f for f in left_out if left_out[f] == why] for why in left_out.values()}
        reasons = "; ".join(f"{' and '.join(names)} ({why})" for why, names in by_reason.items())
        message = f"Skipped {reasons}. Name a family to have it compared."
        findings.append(Finding("family-skipped", message))
    if behind := [each.family.name for each in choice.outrun]:
        message = f"Left out after one fold, for adding nothing to the others: {', '.join(behind)}."
        findings.append(Finding("family-skipped", message))
    if plan.default and curves_lost_to_blanks(data):
        message = (
            f"Skipped the named curves and log scales, since '{data.schema.names[0]}' has an empty "
            "cell. Leave such rows out to have them compared."
        )
        findings.append(Finding("family-skipped", message))
    if isinstance(choice.family, Curve) and (plan.default or Curve() in plan.families):
        findings += doses_skipped(data)
    return findings


def about_signal(data: Dataset, choice: Choice, nested: Nested | None, plan: Plan) -> list[Finding]:
    """Whether there is anything to predict, and whether the rows can show how well."""
    findings = []
    wild = wild_row(data, nested) if nested else []
    intercepts = max(len(data.target.classes) - 1, 1)
    edf = choice.scores.edf[choice.chosen] / intercepts
    shrunk = edf < _CONSTANT_EDF and choice.family.shrinks_to_mean
    no_better = shrunk and len(choice.errors) > 1
    excuse = _unfair_test(data, nested, plan) if nested and not shrunk else ""
    if nested and not excuse:
        error = nested.error
        without_wild = error.estimate.value
        if wild:
            without_wild *= 1 - error.worst_share
        no_better = no_better or without_wild >= error.baseline
    if not np.ptp(data.y, axis=0).any():
        constant = "target" if data.exposure is None else "rate"
        message = f"The {constant} is constant: there is nothing to predict."
        findings.append(Finding("no-signal", message))
    elif no_better:
        unsuited = "" if plan.default else "the models given may not suit it, "
        message = (
            f"No model predicts clearly better than {_plain_guess(data)}. The features may say "
            f"nothing about it, {unsuited}or there may be too few rows to tell."
        )
        findings.append(Finding("no-signal", message))
    count, unit = units_of(data)
    if count < FEW_UNITS:
        message = (
            f"With only {count} {unit}s, the choice and its error are rough, and the true error "
            f"may lie outside the range. {excuse}"
        )
        findings.append(Finding("few-rows", message.rstrip()))
    if nested and not wild:
        findings += _heavy_tails(data, nested)
    return findings + wild


def _unfair_test(data: Dataset, nested: Nested, plan: Plan) -> str:
    """Why the outer folds say little about a curve through a few single standards, if they do."""
    lone = [column.kind for column in data.schema.columns] == ["number"] and data.complete
    independent = data.groups is None and data.time is None
    if not (lone and independent and len(data) < FEW_UNITS) or data.target.classes:
        return ""
    tested, loss, x = nested.tested, data.target.loss, data.values[:, 0]
    if plan.default and len(data) < _LEAST_TO_CHOOSE:
        return (
            "An outer fold has too few to choose any curve, so the error is no test of this one. "
            "Name the curve, such as Polynomial(1) (--degree 1), to have it tested."
        )
    folds = nested.folds
    trains = (x[folds.train(fold)] for fold in range(len(folds)))
    pairs = zip(trains, folds.tests, strict=True)
    inside = np.concatenate(
        [(own.min() <= x[test]) & (x[test] <= own.max()) for own, test in pairs]
    )
    losses, plain = (loss.of(tested.y, each) for each in (tested.predictions, tested.constants))
    within, whole = tested.mean(losses * inside), tested.mean(losses)
    if not (inside.any() and whole > data.rounding_floor()):
        return ""
    if within > _INNER_SHARE * min(whole, tested.mean(plain * inside)):
        return ""
    typical = number(loss.reported(float(within / tested.mean(inside * 1.0))))
    return (
        f"Most of it comes from the ends of '{data.schema.names[0]}', to which a fit without them "
        f"must extrapolate. Between them, the {loss.label} is {typical}."
    )


def _plain_guess(data: Dataset) -> str:
    if data.target.classes:
        return "the base rates of the target's classes"
    if not isinstance(data.target.loss, Deviance):
        return "the best constant"
    return "the mean of the target" if data.exposure is None else "one rate of the target"


def _heavy_tails(data: Dataset, nested: Nested) -> list[Finding]:
    """A finding if a few large errors, though no single one, make up much of the squared error."""
    kurtosis, skew = nested.error.tails
    if not data.target.squared or nested.error.estimate.value <= data.rounding_floor():
        return []
    if kurtosis < _HEAVY_KURTOSIS or skew < _HEAVY_SKEW:
        return []
    message = (
        f"A few large errors make up much of the RMSE (kurtosis {kurtosis:.0f}; normal noise has "
        "3). New rows may bring larger ones, so its range reaches further up. Check the largest "
        "residuals for slips, or try the target's logarithm."
    )
    return [Finding("heavy-tails", message)]


def strays_in_gaps(data: Dataset, model: Model) -> list[Finding]:
    """A fit that strays where a feature has no rows, which no held-out error can show.

    Only the worst gap is named. Straying is going beyond the fit at both ends of the gap.
    """
    numbers = [k for k, column in enumerate(data.schema.columns) if column.kind == "number"]
    if not model.details.encoder or len(data.schema.columns) > _MOST_COLUMNS:
        return []
    data, classes = model.details.on_own_scales(data), data.target.classes
    spread = np.full(len(classes), _CLASS_SPREAD) if classes else data.spread(data.y)
    worst, findings = _LEAST_SWING, []
    for index in numbers:
        probes = _across_gaps(data.values, index)
        if not len(probes):
            continue
        fits = model.details.predict_values(probes.reshape(-1, probes.shape[2]))
        fits = fits.reshape(*probes.shape[:2], -1)
        ends = fits[:, [0, -1]]
        beyond = fits - np.clip(fits, ends.min(1, keepdims=True), ends.max(1, keepdims=True))
        sizes = np.abs(beyond) / np.where(spread > 0, spread, np.inf)
        gap, step, target = np.unravel_index(sizes.argmax(), sizes.shape)
        if sizes.max() > worst:
            worst, swing = sizes.max(), model.details.target.scale.from_fit(fits[gap, step])[target]
            low, high = data.schema.columns[index].cells(probes[gap, [0, -1], index])
            what = "model" if data.exposure is None else "rate"
            if classes:
                what = f"probability of '{classes[target]}'"
            message = (
                f"No row has '{data.schema.names[index]}' between {low:.6g} and {high:.6g}, and "
                f"there the {what} swings to {number(swing)}. The error and "
                "any intervals do not hold there: use a simpler model, or measure in that gap."
            )
            findings = [Finding("swings-in-gap", message)]
    return findings


def _across_gaps(values: Floats, index: int) -> Floats:
    """The row below each wide gap in a column, moved across it: (gaps, steps, columns)."""
    order = np.argsort(values[:, index], kind="stable")
    gaps = np.diff(values[order, index])  # NaN among the empty cells, which come last
    wide = np.flatnonzero(gaps > _LEAST_GAP * np.nansum(gaps))
    probes = np.repeat(values[order[wide], None], len(_STEPS), axis=1)
    probes[:, :, index] += gaps[wide, None] * _STEPS
    return probes
