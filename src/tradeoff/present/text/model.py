"""A fitted model in words: what it predicts, its formula and its checks."""

from tradeoff.base.errors import counted, listing
from tradeoff.base.estimate import SIGNIFICANT
from tradeoff.base.words import figure, number, p_value, reading, setting
from tradeoff.present.summaries.checks import Checks
from tradeoff.present.summaries.model import ModelSummary, Problem
from tradeoff.present.text.classes import decision_lines
from tradeoff.present.text.common import MOST_ROWS, Section, aligned, findings_section, page
from tradeoff.present.text.parameters import differences_section, formula_section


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


def lack_of_fit_sentence(checks: Checks) -> str:
    if not (test := checks.lack_of_fit):
        return "Lack of fit is not tested: that takes independent replicates, and a level to spare."
    p = "p " + p_value(test.p, "= ")
    figures = f"F = {number(test.f)} on {setting(test.df)} and {test.pure_df:,} df, {p}"
    tests = {own.condition: own.lack_of_fit.p for own in checks.conditions if own.lack_of_fit}
    clear = [name for name, p in tests.items() if p < SIGNIFICANT / len(tests)]
    where = f", most clearly in {listing(clear)}" if clear else ""
    if not test.significant:
        but = f", but for {listing(clear)}" if clear else ""
        return f"No lack of fit is shown against the scatter of the replicates ({figures}){but}."
    return (
        f"Lack of fit: the curve misses the levels by more than their replicates scatter "
        f"({figures}){where}. Either its shape is wrong, or replicates share an error, as from one "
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
        "standard": [reading(row.x) for row in rows],
        "rows": [f"{row.rows:,}" for row in rows],
        "read back": [figure(row.found, 4) for row in rows],
        "recovery": [percent(row.percent) for row in rows],
    }
    if any(row.rows > 1 for row in rows):
        columns["CV"] = [percent(row.cv) for row in rows]
    return columns


def condition_columns(checks: Checks) -> dict[str, list[str]]:
    """The table of each condition's own checks as text, by heading."""
    rows = checks.conditions
    columns = {
        "condition": [row.condition for row in rows],
        "rows": [f"{row.rows:,}" for row in rows],
        "residual sd": [figure(row.noise_sd) for row in rows],
    }
    if any(row.lack_of_fit for row in rows):
        tests = [row.lack_of_fit for row in rows]
        columns["p for lack of fit"] = [p_value(test.p) if test else "-" for test in tests]
    if checks.shows_recovery:
        percents = [[each.percent for each in row.recovery if each.percent] for row in rows]
        columns["recovery"] = [
            f"{min(own):,.1f} to {max(own):,.1f}%" if own else "-" for own in percents
        ]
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
    label, lines = residuals_section(checks)
    if checks and checks.conditions:
        few = len(checks.conditions) <= MOST_ROWS
        return [(label, lines + aligned(condition_columns(checks), labels=1) * few)]
    recovery = aligned(recovery_columns(checks)) if checks and checks.shows_recovery else []
    return [(label, lines), ("Recovery", recovery)]


def model_text(summary: ModelSummary) -> str:
    title = f"{summary.name} for {fitted_words(summary.problem)}."
    if summary.problem.log_y:
        title += " It predicts the median."
    sections = [
        ("Decision", decision_lines(summary.problem)),
        formula_section(summary.formula, summary.problem.loss),
        differences_section(summary.formula),
        *check_sections(summary.checks),
    ]
    return page(title, [*sections, findings_section(summary.findings)])
