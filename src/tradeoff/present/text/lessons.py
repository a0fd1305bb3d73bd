"""Each preset's question, and its lesson in the numbers of the run.

Overrides can change how an experiment comes out, so a sentence states what was measured, and draws
a conclusion only where the numbers bear it out.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tradeoff.base.errors import counted
from tradeoff.base.plain import plain
from tradeoff.base.words import number, percent, setting
from tradeoff.losses.squared import SQUARED
from tradeoff.present.summaries.criteria import CriteriaSummary
from tradeoff.present.summaries.preset import BaggingSummary, PresetSummary, SearchesSummary
from tradeoff.present.summaries.simulation import SimulationSummary
from tradeoff.present.text import criteria as criteria_text
from tradeoff.present.text.common import cells_of, findings_section, page, table_text
from tradeoff.present.text.simulation import (
    shown_value,
    simulation_text,
    table_notes,
    where_sentence,
)

_RESOLVED = 2  # standard errors by which two risks must differ for one to be called lower
_NO_GAP = 1e-4  # of the lowest loss; a search that comes this near has found it
_PRINTED_TREES = 1, 2, 3, 5, 10, 15, 25


def lowest(table: pd.DataFrame, column: str = "risk") -> Any:
    return table.loc[table[column].idxmin()]


def _best(simulation: SimulationSummary, name: str) -> str:
    """The best value of a hyperparameter, or the range that the replicates cannot narrow."""
    table = simulation.table
    values = table[name][table.contender]
    low, high = setting(values.min().item(), 2), setting(values.max().item(), 2)
    return f"at {name} {low}" if len(values) == 1 else f"somewhere from {name} {low} to {high}"


def _degrees(preset: PresetSummary) -> list[str]:
    fixed, random = preset.simulations
    mean, median = lowest(random.table), lowest(random.table, "risk_median")
    sentences = [
        f"Both designs are judged at the same {fixed.averaged_over}. "
        f"Trained on those, the risk is lowest {_best(fixed, 'degree')}: "
        f"{number(lowest(fixed.table).risk)}. Trained on random inputs, the mean risk is lowest "
        f"{_best(random, 'degree')}: {shown_value(mean, 'risk', 3)}. The median is lowest at "
        f"degree {median.degree:g}: {number(median.risk_median)}."
    ]
    if median.degree > mean.degree and random.best.resolved:
        sentences.append(
            "A rare gap in the inputs lets a high degree swing wildly, so what is best on a "
            "typical training set is not best on average."
        )
    return sentences


def _overfitting(preset: PresetSummary) -> list[str]:
    table = preset.table
    best, last = lowest(table), table.iloc[-1]
    first = (
        f"The risk is lowest at degree {best.degree:g}: {number(best.risk)}, with a training error "
        f"of {_error(best.train_mse, best.risk)}."
    )
    if best.degree == last.degree:
        return [first, "With these rows and this noise, no degree tried overfits."]
    return [
        first,
        f"Degree {last.degree:g} lowers the training error to {_error(last.train_mse, last.risk)} "
        f"and raises the risk to {number(last.risk)}. The training error cannot choose a model.",
    ]


def _error(value: float, scale: float) -> str:
    """An error that is only rounding, beside `scale`, is 0."""
    return "0" if value < 1e-12 * scale else number(value)


def _regularization(preset: PresetSummary) -> list[str]:
    [simulation] = preset.simulations
    table = simulation.table
    weak, best, strong = table.iloc[0], lowest(table), table.iloc[-1]
    return [
        f"As alpha rises from {setting(weak.alpha, 2)} to {setting(strong.alpha, 2)}, the variance "
        f"goes from {number(weak.variance, 2)} to {number(strong.variance, 2)}, and the squared "
        f"bias reaches {shown_value(strong, 'bias2', 2)}. The risk is lowest "
        f"{_best(simulation, 'alpha')}: {number(best.risk)}, against {number(weak.risk)} and "
        f"{number(strong.risk)} at the ends."
    ]


def _flexibility(preset: PresetSummary) -> list[str]:
    best = {each.label.lower(): lowest(each.table) for each in preset.simulations}
    found = ", ".join(f"{row.df:g} for the {truth} truth" for truth, row in best.items())
    sentences = [f"The best df is {found}."]
    if len({row.df for row in best.values()}) > 1:
        sentences.append("The variance is the same for all three; only the bias differs.")
    return sentences


def _learning_curves(preset: PresetSummary) -> list[str]:
    table = preset.table
    winners = table.loc[table.groupby("n").risk.idxmin()]
    changes = winners[winners.family != winners.family.shift()]
    found = ", ".join(f"the {row.family} from {row.n:,} rows" for row in changes.itertuples())
    last = table[table.n == table.n.max()]
    simple, flexible = last.iloc[0], last.iloc[-1]
    return [
        f"The lowest risk is that of {found}.",
        f"At {simple.n:,} rows the {simple.family} has bias² {number(simple.bias2, 2)} and "
        f"variance {number(simple.variance, 2)}; the {flexible.family} has "
        f"{number(flexible.bias2, 2)} and {number(flexible.variance, 2)}. More rows can remove the "
        "variance, but not the bias.",
    ]


def _double_descent(preset: PresetSummary) -> list[str]:
    table, rows = preset.table, preset.settings["n"]
    finite = table[np.isfinite(table.closed_form)]
    under, over = lowest(finite[finite.features < rows]), lowest(finite[finite.features > rows])
    peak = table[table.features == rows].iloc[0]
    return [
        f"With fewer features than the {rows} rows, the risk is lowest at {under.features:g}: "
        f"{_beside_closed_form(under)}. At {rows} features the fit just passes through every row. "
        f"Its mean risk is then infinite, and the median is {number(peak.risk_median)}.",
        "With more features, the fit of least norm still passes through every row, and its risk "
        f"falls again, to {_beside_closed_form(over)} at {over.features:g}. With a ridge penalty, "
        f"the risk at {rows} features is {number(peak.ridge_risk)}.",
    ]


def _beside_closed_form(row: Any) -> str:
    return f"{number(row.risk)} ± {number(row.risk_se, 1)} (closed form: {number(row.closed_form)})"


def _sparsity(preset: PresetSummary) -> list[str]:
    sentences = []
    for pair in (preset.simulations[:2], preset.simulations[2:]):
        lasso, ridge = (lowest(simulation.table) for simulation in pair)
        if any(each.table.risk.idxmin() in each.table.index[[0, -1]] for each in pair):
            verdict = "A best penalty is at an end of its range, so the comparison is not fair"
        elif abs(lasso.risk - ridge.risk) <= _RESOLVED * np.hypot(lasso.risk_se, ridge.risk_se):
            verdict = "These replicates cannot tell them apart"
        else:
            verdict = "The lasso wins" if lasso.risk < ridge.risk else "Ridge wins"
        sentences.append(
            f"{pair[0].label}. At its best penalty the lasso has risk "
            f"{number(lasso.risk)}, and ridge {number(ridge.risk)}. {verdict}."
        )
    return sentences


def _bagging(preset: PresetSummary) -> list[str]:
    one, last = preset.table.iloc[0], preset.table.iloc[-1]
    return [
        f"The {last.trees:g} trees have a mean risk of {number(last.member_risk)}, and their "
        f"average has {number(last.risk)}. The difference, {number(last.diversity)} ± "
        f"{number(last.diversity_se, 1)}, is their diversity: their mean squared distance from the "
        "average, which cannot be negative.",
        f"Averaging leaves the bias alone, and takes the variance from {number(one.variance)} to "
        f"{number(last.variance)}. More trees could remove only "
        f"{number(last.diversity / (last.trees - 1), 2)} more, since all share one training set.",
    ]


def _classes(preset: PresetSummary) -> list[str]:
    [simulation], table = preset.simulations, preset.table
    line, best, last = table.iloc[0], lowest(table), table.iloc[-1]
    return [
        f"The noise is the entropy of the true probabilities, {number(best.noise)}. The log loss "
        f"is lowest {_best(simulation, 'df')}: {number(best.risk)}. Plain logistic regression (df "
        f"{line.df:g}) has {number(line.risk)}, of which {number(line.variance, 2)} is variance. "
        f"At df {last.df:g} it is {number(last.risk)}, of which {number(last.variance, 2)} is "
        f"variance, while the training loss is {number(last.train_log_loss)}."
    ]


def _gap(share: float) -> str:
    return "0%" if share < _NO_GAP else percent(share)


def _searches(preset: PresetSummary) -> list[str]:
    study = preset.study_of(SearchesSummary)
    excess, point = study.excess, study.lowest
    final = excess.iloc[-1].sort_values(kind="stable")
    gaps = ", ".join(f"{name} {_gap(share)}" for name, share in final.items())
    distinct = preset.table[preset.table.replicate == 0].groupby("search").length_scale.nunique()
    return [
        f"The lowest loss is {number(point['cv_mse'])}, at length scale "
        f"{setting(point['length_scale'], 2)} and alpha {setting(point['alpha'], 2)}. After "
        f"{len(excess)} evaluations, the searches are above it by: {gaps}.",
        f"The grid tries only {distinct['grid']} length scales, where random search tries "
        f"{distinct['random']}. The gradient finds the floor of the valley that it starts in, "
        "which need not be the deepest. Another seed can change the order.",
    ]


def _criteria(preset: PresetSummary) -> list[str]:
    study = preset.study_of(CriteriaSummary)
    regret = preset.table.set_index("criterion").regret
    return [
        criteria_text.benchmark(study)[0],
        *criteria_text.verdict(study),
        f"The training error costs {number(regret['training'])}, since it falls with every degree. "
        f"One hold-out costs {number(regret['hold-out'])}, and leave-one-out "
        f"{number(regret['loo'])}. Another truth can change the order.",
    ]


class Lesson(NamedTuple):
    question: str
    answer: Callable[[PresetSummary], list[str]]  # paragraphs


LESSONS = {
    "degrees": Lesson("Which degree is best, and does the design matter?", _degrees),
    "overfitting": Lesson("Does a closer fit predict better?", _overfitting),
    "regularization": Lesson("What does a penalty buy?", _regularization),
    "flexibility": Lesson("Is one flexibility right for every truth?", _flexibility),
    "learning-curves": Lesson("Will more rows help?", _learning_curves),
    "double-descent": Lesson("What happens with more features than rows?", _double_descent),
    "sparsity": Lesson("Lasso or ridge?", _sparsity),
    "bagging": Lesson("Why is an average of trees better than its trees?", _bagging),
    "classes": Lesson("Does the trade-off hold for classes?", _classes),
    "criteria": Lesson("Which way of choosing a model chooses best?", _criteria),
    "searches": Lesson("How should two hyperparameters be searched?", _searches),
}


def lesson(preset: PresetSummary) -> list[str]:
    return LESSONS[preset.name].answer(preset)


def _where(preset: PresetSummary) -> str:
    return where_sentence(preset.simulations[0].averaged_over)


def _bagging_table(preset: PresetSummary) -> tuple[str, pd.DataFrame]:
    settings, table = preset.settings, preset.table
    title = (
        f"Bagged trees on {settings['n']:,} random points, from {settings['replicates']:,} "
        f"replicates. {where_sentence(preset.study_of(BaggingSummary).averaged_over)}"
    )
    columns = ["trees", "bias2", "variance", "noise", "risk", "risk_se", "member_risk", "diversity"]
    rows = plain(table.assign(settled=True))
    title = " ".join([title, *table_notes(rows, SQUARED)])
    table = table.assign(bias2=[shown_value(row, "bias2") for row in rows])
    return title, table.loc[table.trees.isin(_PRINTED_TREES), columns]


def _searches_table(preset: PresetSummary) -> tuple[str, pd.DataFrame]:
    settings, study = preset.settings, preset.study_of(SearchesSummary)
    title = (
        f"The best leave-one-out error so far, of kernel ridge on {settings['n']:,} points. A "
        f"search that draws at random has its median over {counted(settings['replicates'], 'run')}."
    )
    best = study.best_so_far
    return title, best.iloc[len(best) // 6 - 1 :: len(best) // 6].reset_index()


def _double_descent_table(preset: PresetSummary) -> tuple[str, pd.DataFrame]:
    settings, table = preset.settings, preset.table
    title = (
        f"Least squares on {settings['n']:,} rows of standard normal features, from "
        f"{settings['replicates']:,} replicates. {_where(preset)}"
    )
    shown = table[["features", "risk", "risk_se", "closed_form", "risk_median", "ridge_risk"]]
    return title, shown.astype(object).replace({np.inf: "infinite"})


def _sparsity_table(preset: PresetSummary) -> tuple[str, pd.DataFrame]:
    settings, rows, bests = preset.settings, [], []
    for simulation in preset.simulations:
        best = lowest(simulation.table)
        names = {"truth": simulation.label, "family": simulation.cells[0].family}
        penalty = best.get("alpha_per_row", best.get("alpha"))
        columns = "bias2", "variance", "noise", "risk", "risk_se"
        parts = {column: shown_value(best, column) for column in columns}
        rows.append(names | {"penalty": penalty} | parts)
        bests.append(best)
    title = (
        f"Each family at its best penalty, on {settings['n']:,} rows of standard normal features, "
        f"from {settings['replicates']:,} replicates."
    )
    notes = table_notes(bests, SQUARED)
    return " ".join([title, _where(preset), *notes]), pd.DataFrame(rows)


def _criteria_table(preset: PresetSummary) -> tuple[str, pd.DataFrame]:
    study = preset.study_of(CriteriaSummary)
    return criteria_text.criteria_title(study), pd.DataFrame(criteria_text.table_rows(study))


def _learning_curves_table(preset: PresetSummary) -> tuple[str, pd.DataFrame]:
    risks = preset.table.pivot_table("risk", "n", "family", sort=False).reset_index()
    title = "The exact risk of three polynomials on n evenly spaced points."
    return f"{title} {_where(preset)}", risks


# A title and a short table, for the presets that print these in place of their simulations.
_OWN_TABLES = {
    "learning-curves": _learning_curves_table,
    "double-descent": _double_descent_table,
    "sparsity": _sparsity_table,
    "bagging": _bagging_table,
    "criteria": _criteria_table,
    "searches": _searches_table,
}


class OwnTable(NamedTuple):
    caption: str
    rows: list[dict[str, str]]


def own_table(preset: PresetSummary) -> OwnTable | None:
    if preset.name not in _OWN_TABLES:
        return None
    caption, table = _OWN_TABLES[preset.name](preset)
    return OwnTable(caption, cells_of(table))


def preset_text(preset: PresetSummary) -> str:
    if table := own_table(preset):
        parts = [page(table.caption, [findings_section(preset.findings)], table_text(table.rows))]
    else:
        parts = [simulation_text(each) for each in preset.simulations]
    return "\n\n".join([*parts, page(LESSONS[preset.name].question, [("Lesson", lesson(preset))])])
