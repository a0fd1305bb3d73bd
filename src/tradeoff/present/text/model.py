"""A fitted model in words: what it predicts, its formula and its checks."""

import math

from tradeoff.base.errors import counted, listing
from tradeoff.base.words import number, p_value, setting
from tradeoff.losses.loss import Loss
from tradeoff.present.summaries.checks import Checks
from tradeoff.present.summaries.model import ModelSummary, Problem, ShortFormula
from tradeoff.present.text.classes import decision_lines
from tradeoff.present.text.common import Section, aligned, findings_section, page

_DIGITS = 6  # of a parameter, or more where its standard error is smaller still
_FLOAT_DIGITS = 15


def target_words(problem: Problem) -> str:
    """The targets' names, with the classes or the exposure if there are any."""
    names = ", ".join(problem.targets)
    if problem.classes:
        return f"{names} ({listing(problem.classes)})"
    return f"{names} (with an exposure)" if problem.exposure else names


def logarithms_of(names: list[str]) -> str:
    return f"the logarithm{'s' * (len(names) > 1)} of {listing(names)}"


def scale_words(problem: Problem) -> str:
    """The columns and targets that were fitted on logarithms, to follow a model's name."""
    names = [*problem.log_x, *(problem.targets if problem.log_y else [])]
    return f", on {logarithms_of(names)}" if names else ""


def fitted_words(problem: Problem) -> str:
    return (
        f"{target_words(problem)}, fitted to {counted(problem.rows, 'row')}{scale_words(problem)}"
    )


def _value(value: float, error: float | None) -> str:
    """To the first digit of its standard error at least."""
    known = math.ceil(math.log10(abs(value) / error)) + 1 if value and error else 0
    return f"{value:.{min(max(_DIGITS, known), _FLOAT_DIGITS)}g}"


def parameter_columns(formula: ShortFormula) -> dict[str, list[str]]:
    """The table of the parameters as text, by heading."""
    rows = formula.parameters
    columns = {
        "parameter": [row.name for row in rows],
        "value": [_value(row.value, row.standard_error) for row in rows],
    }
    if len({row.target for row in rows}) > 1:
        columns = {"target": [row.target for row in rows]} | columns
    errors = [row.standard_error for row in rows]
    if any(error is not None for error in errors):
        columns["standard error"] = ["none" if e is None else f"{e:.4g}" for e in errors]
    return columns


def parameter_caveats(formula: ShortFormula, loss: Loss) -> list[str]:
    """What the table of the parameters takes on trust."""
    if loss.name != "poisson" or "standard error" not in parameter_columns(formula):
        return []
    return [
        "The standard errors assume that a count's variance is its mean. If the counts scatter "
        "more, as a deviance well above 1 shows, they are too small."
    ]


def formula_section(summary: ModelSummary) -> Section:
    if not (formula := summary.formula):
        return "Formula", []
    columns = parameter_columns(formula)
    table = aligned(columns, labels=1 + ("target" in columns))
    return "Formula", [formula.text, *table, *parameter_caveats(formula, summary.problem.loss)]


def lack_of_fit_sentence(checks: Checks) -> str:
    if not (test := checks.lack_of_fit):
        return "Lack of fit is not tested: that takes independent replicates, and a level to spare."
    p = "p " + p_value(test.p, "= ")
    figures = f"F = {number(test.f)} on {setting(test.df)} and {test.pure_df:,} df, {p}"
    if not test.significant:
        return f"No lack of fit is shown against the scatter of the replicates ({figures})."
    return (
        f"Lack of fit: the curve misses the levels by more than their replicates scatter "
        f"({figures}). Either its shape is wrong, or replicates share an error, as from one "
        "dilution."
    )


def outlier_sentence(checks: Checks) -> str:
    if (outliers := checks.outliers) is None:
        return "Outliers are not tested: that takes independent rows to spare, and some noise."
    if not outliers:
        return "No row is an outlier."
    named = ", ".join(f"row {each.row:,} (t = {number(each.t)})" for each in outliers)
    return f"Outlier{'s' * (len(outliers) > 1)}, kept in the fit: {named}."


def recovery_columns(checks: Checks) -> dict[str, list[str]]:
    """The table of the standards as text, by heading."""
    rows = checks.recovery

    def percent(value: float | None) -> str:
        return "-" if value is None else f"{value:,.1f}%"

    columns = {
        "standard": [setting(row.x, 4) for row in rows],
        "rows": [f"{row.rows:,}" for row in rows],
        "read back": [number(row.found, 4) for row in rows],
        "recovery": [percent(row.percent) for row in rows],
    }
    if any(row.rows > 1 for row in rows):
        columns["CV"] = [percent(row.cv) for row in rows]
    return columns


def noise_sd_words(checks: Checks) -> str:
    scale = " in the logarithm" if checks.log_y else ""
    return f"{number(checks.noise_sd)}{scale}{' at a weight of 1' if checks.weighted else ''}"


def residuals_section(checks: Checks | None) -> Section:
    if not checks:
        return "Residuals", []
    noise = f"Residual standard deviation {noise_sd_words(checks)}, on {setting(checks.df)} df."
    return "Residuals", [f"{noise} {outlier_sentence(checks)}", lack_of_fit_sentence(checks)]


def check_sections(checks: Checks | None) -> list[Section]:
    recovery = aligned(recovery_columns(checks)) if checks and checks.recovery else []
    return [residuals_section(checks), ("Recovery", recovery)]


def model_text(summary: ModelSummary) -> str:
    title = f"{summary.name} for {fitted_words(summary.problem)}."
    if summary.problem.log_y:
        title += " It predicts the median."
    sections = [
        ("Decision", decision_lines(summary.problem)),
        formula_section(summary),
        *check_sections(summary.checks),
    ]
    return page(title, [*sections, findings_section(summary.findings)])
