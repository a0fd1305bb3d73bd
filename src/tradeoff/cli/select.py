"""`tradeoff select`."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING, Annotated, Any, cast, get_args

from typer import Option

import tradeoff
from tradeoff.base.errors import TradeoffError, one_of, real_number
from tradeoff.base.names import find_column, find_columns, same_name
from tradeoff.cli import reading, values
from tradeoff.cli.cluster import Jobs, Scheduler, cluster
from tradeoff.cli.hyperparameters import Typed, families_compared, with_hyperparameters
from tradeoff.cli.outputs import check_outputs, shown_afterwards
from tradeoff.cli.scales import log_options, weight_rule

if TYPE_CHECKING:
    from tradeoff.cli.source import Summary
    from tradeoff.families.family import Family
    from tradeoff.selection.choosing.plan import Effort
    from tradeoff.selection.result import PlotKind, Selection
    from tradeoff.tuning.rules import Rule
    from tradeoff.tuning.strategy import SearchName

Text = str | None
_FAMILIES = (
    "polynomial, ridge, lasso, gaussian-basis, spline, kernel-ridge, neighbors, boosting, forest, "
    "network, curve, blend"
)


@with_hyperparameters
def select(
    data: reading.Data,
    *,
    target: Annotated[
        str, Option(metavar="COLUMN", help="The column to predict, or several: A,B.")
    ],
    features: Annotated[Text, Option(metavar="A,B", help="Use only these columns.")] = None,
    exclude: Annotated[Text, Option(metavar="A,B", help="Leave these columns out.")] = None,
    families: Annotated[
        Text, Option(metavar="A,B", help=f"From {_FAMILIES}. NAME=A renames one.")
    ] = None,
    hyperparameters: Typed,
    estimate: Annotated[
        list[str] | None,
        Option(
            metavar="FORMULA", help='Of a curve\'s parameters, such as "km[a]/km[b]". Repeatable.'
        ),
    ] = None,
    level: Annotated[
        float | None, Option(metavar="SHARE", help="Of the intervals of --estimate, if not 0.9.")
    ] = None,
    log: Annotated[
        Text, Option(metavar="A,B", help="Fit on logarithms: of x, y, or the columns named.")
    ] = None,
    group: Annotated[
        Text, Option(metavar="COLUMN", help="Rows that belong together, such as one subject's.")
    ] = None,
    time: Annotated[Text, Option(metavar="COLUMN", help="Train on the past only.")] = None,
    weight: Annotated[
        Text,
        Option(
            metavar="COLUMN",
            help="Each row's weight; or 1/x, 1/x^2, 1/y, 1/y^2 or replicates, for growing noise.",
        ),
    ] = None,
    loss: Annotated[
        Text,
        Option(metavar="NAME", help="squared, log (for classes), poisson, gamma or tweedie."),
    ] = None,
    exposure: Annotated[
        Text, Option(metavar="COLUMN", help="What multiplies a count, such as the time observed.")
    ] = None,
    costs: Annotated[
        Text, Option(metavar="CLASS=COST,...", help="What missing a class costs, if not 1.")
    ] = None,
    cv: Annotated[
        Text,
        Option(metavar="FOLDS", help="Folds, a fraction to hold out, loo, gcv, aic, bic or cp."),
    ] = None,
    outer: Annotated[
        str, Option(metavar="FOLDS", help="The folds that test the choice, or none.")
    ] = "5",
    search: Annotated[
        str, Option(metavar="NAME", help="auto, grid, random, gradient, bayes or evolution.")
    ] = "auto",
    budget: Annotated[int | None, Option(metavar="N", help="Evaluations for a family.")] = None,
    effort: Annotated[str, Option(metavar="NAME", help="quick, normal or thorough.")] = "normal",
    rule: Annotated[str, Option(metavar="NAME", help="paired, 1se or min.")] = "paired",
    report: Annotated[Text, Option(metavar="FILE", help="Write a report, as HTML.")] = None,
    no_rows: Annotated[
        bool, Option("--no-rows", help="Leave single rows out of the report, to share it.")
    ] = False,
    plot: Annotated[Text, Option(metavar="FILE", help="Draw to a .png, .svg or .pdf.")] = None,
    kind: Annotated[
        Text, Option(metavar="NAME", help="Of the plot, such as fit, residuals or families.")
    ] = None,
    save: Annotated[Text, Option(metavar="FILE", help="Save the model, for predict.")] = None,
    no_diagnosis: Annotated[
        bool, Option("--no-diagnosis", help="Skip the split into bias, variance and noise.")
    ] = False,
    importance: Annotated[
        bool, Option("--importance", help="Rank the columns even where that takes more fits.")
    ] = False,
    noise_sd: Annotated[
        float | None, Option(metavar="S", help="The measurement noise, if you know it.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
    seed: Annotated[int, Option(metavar="N", help="Seeds the splits and the searches.")] = 0,
    jobs: Jobs = None,
    checkpoint: Annotated[
        Text, Option(metavar="FILE", help="Keep finished work here, and resume from it.")
    ] = None,
    scheduler: Scheduler = None,
    categories: Annotated[
        Text, Option(metavar="A,B", help="Columns that are labels, though they look like numbers.")
    ] = None,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    delimiter: reading.Delimiter = None,
    header: reading.Header = None,
    decimal: reading.Decimal = None,
    date_order: reading.DateOrder = None,
    missing: reading.Missing = None,
) -> None:
    """Choose a model for a table, and say how wrong it will be on new rows."""
    import numpy as np

    from tradeoff.cli.source import Rows, Summary, refuse_repeats, remembered, with_spellings
    from tradeoff.data.checks.row_numbers import ChosenColumns
    from tradeoff.data.outcomes import read_target, with_costs
    from tradeoff.io.folder import Folder
    from tradeoff.io.table import source_name
    from tradeoff.model.formula.excel import address
    from tradeoff.model.inference import LEVEL
    from tradeoff.partitions.arguments import LargeTable
    from tradeoff.partitions.table import FilePartitions
    from tradeoff.present.text.selection import choice_note
    from tradeoff.runtime.passes import Passes
    from tradeoff.selection.exhibits import report_exhibits
    from tradeoff.selection.result import (
        selection_summary,
        with_diagnosis,
        with_estimates,
        with_importance,
    )

    outputs = {"--report": report, "--plot": plot, "--save": save, "--checkpoint": checkpoint}
    listed = reading.files_of(data)
    check_outputs(outputs, reading.inputs(data, listed))
    if kind is not None:
        _check_kind(kind, plot)
    compared = families_compared(families, hyperparameters)
    if no_rows and not report:
        raise TradeoffError("--no-rows leaves rows out of a report. Add --report FILE.")
    asked = [each.strip() for text in estimate or () for each in values.formulas_in(text)]
    _check_estimates(asked, level, compared or [])
    if by := hyperparameters.get("by", "").strip():
        categories = f"{categories},{by}" if categories else by
    priced = None if costs is None else values.costs(costs)
    if noise_sd is not None:
        real_number("--noise-sd", noise_sd, 0)

    def verbatim(name: str) -> bool:
        """Whether to keep a column as text: a category, or one that is not used as a quantity."""
        unused = _among(name, exclude, group) or (features and not _among(name, features))
        wanted = _among(name, target, time, weight, exposure) or _among(name, features)
        return _among(name, categories) or bool(unused and not wanted)

    settings = sheet, encoding, delimiter, header, decimal, date_order, missing
    lists = filter(
        None, [target, features, exclude, group, time, weight, exposure, categories, log]
    )
    names = [name for text in lists for name in {text, *text.split(",")}]
    options = reading.reading_options(
        *settings, verbatim=verbatim, declared=lambda n: _among(n, categories), known=names
    )
    folder, file = (
        Folder.of(listed.files, options) if listed else (None, reading.read(data, options))
    )
    command = _command([data, *outputs.values()])
    refuse_repeats(file.sheet, names)
    table, data = file.table.reset_index(drop=True), source_name(data)
    addresses = {name: address(k, file.table.index[0]) for k, name in enumerate(file.sheet.columns)}
    epoch, spellings, rows = (
        file.sheet.epoch,
        remembered(file),
        Rows(None if folder else file.table.index.to_numpy()),
    )
    del file  # its untyped cells may be large
    columns = list(table.columns)
    declared = find_columns(categories or "", columns, data)
    targets = find_columns(target, columns, data)
    by_rule = weight_rule(weight, columns)
    named = {"groups": group, "time": time, "exposure": exposure}
    named["weights"] = None if by_rule else weight
    roles = {role: find_column(name, columns, data) for role, name in named.items() if name}
    used = _features(columns, data, targets, roles, features, exclude)
    if by and (conditions := find_column(by, columns, data)) not in [*used, *targets]:
        used.append(conditions)
    given: dict[str, Any] = {"weights": by_rule} | log_options(log, used, targets)
    loss = loss.lower() if loss else None
    with cluster(scheduler), rows.in_errors():
        if folder:
            parts = FilePartitions(folder, lambda piece: _declaring(piece.table, declared))
            passes, flat = Passes(jobs, shown=True), len(targets) == 1
            X: Any = LargeTable(parts, used, targets, roles, passes, flat, bool(features), priced)
            y: Any = None
            del table  # its first piece
        else:
            table = _declaring(table, declared)
            X = ChosenColumns(table[used]) if features else table[used]
            y = table[targets[0]] if len(targets) == 1 else table[targets]
            given |= {role: table[name] for role, name in roles.items()}
            if priced:  # a mistyped class is refused before the work
                counting = np.ones(len(table), bool)
                with_costs(read_target(table[targets], counting, True, loss)[0], priced)
        chosen = tradeoff.select(
            X,
            y,
            compared,
            cv=_split(cv),
            outer=_split(outer),
            search=cast("SearchName", search.lower()),
            budget=budget,
            checkpoint=checkpoint,
            effort=cast("Effort", effort.lower()),
            rule=cast("Rule", rule.lower()),
            loss=loss,
            seed=seed,
            n_jobs=jobs,
            progress=True,
            **given,
        )
        chosen = chosen.with_costs(priced) if priced else chosen
        chosen = replace(chosen, model=with_spellings(chosen.model, spellings))
        if save:  # first, so that stopping the diagnosis does not cost the model
            with _shown_if_it_fails(Summary(chosen, rows), as_json):
                rows.model(chosen.model).save(save)
        if asked:
            with _shown_if_it_fails(Summary(chosen, rows), as_json):
                chosen = with_estimates(chosen, asked, level or LEVEL)
        if not no_diagnosis:
            print(choice_note(selection_summary(chosen)), file=sys.stderr)
        if importance or report:
            chosen = with_importance(chosen)
        if not no_diagnosis:
            chosen = with_diagnosis(chosen, noise_sd, progress=True)
    with shown_afterwards(Summary(chosen, rows), as_json):
        if plot:
            _draw(replace(chosen, model=rows.model(chosen.model)), plot, kind)
        if report:
            from tradeoff.present.report.selection import TableFile, write_report

            exhibits = report_exhibits(chosen.details, chosen.model, addresses, epoch, not no_rows)
            source = TableFile(PurePath(data).name, rows.lines)
            write_report(selection_summary(chosen), exhibits, report, command, source)


def _declaring(table: Any, categories: list[str]) -> Any:
    return table.astype({name: "category" for name in categories if name in table})


def _command(paths: list[Text]) -> str:
    """The command line for a page that may be shared, and so with the files' names alone."""

    def shown(word: str) -> str:
        option, _, value = word.partition("=")
        if word.startswith("--") and value in paths:
            return f"{option}={PurePath(value).name}"
        return PurePath(word).name if word in paths else word

    return shlex.join(["tradeoff", *map(shown, sys.argv[1:])])


@contextmanager
def _shown_if_it_fails(summary: "Summary", as_json: bool) -> Iterator[None]:
    try:
        yield
    except (TradeoffError, OSError):
        with shown_afterwards(summary, as_json):
            raise


def _check_estimates(asked: list[str], level: float | None, families: "list[Family]") -> None:
    from tradeoff.families.curve.curve import Curve
    from tradeoff.model.curves.estimates import check_names

    curves = [each for each in families if isinstance(each, Curve) and each.formula]
    for expression in asked if curves and curves == families else ():
        check_names(expression, [name for curve in curves for name in curve.names])
    if level is not None and not asked:
        raise TradeoffError("--level is that of the intervals of --estimate. Add --estimate.")
    if level is not None and not 0 < level < 1:
        raise TradeoffError(f"--level is a share such as 0.95, not {level:g}.")


def _check_kind(kind: str, plot: Text) -> None:
    from tradeoff.selection.result import PlotKind

    one_of("--kind", kind, list(get_args(PlotKind)))
    if not plot:
        raise TradeoffError("--kind says what to draw. Add --plot FILE.")


def _draw(chosen: "Selection", path: str, kind: Text) -> None:
    """By default the overview or, for a smooth curve in one feature, the fit with its checks."""
    from tradeoff.present.plots.style import save_figure

    model = chosen.model.details
    kind = kind or (
        "checks" if model.review else "all" if model.schema.conditions is None else "fit"
    )
    save_figure(chosen.plot(cast("PlotKind", kind)), path)


def _among(name: str, *lists: Text) -> bool:
    """Whether any of these options names the column, alone or in a comma-separated list."""
    return any(same_name(name, part) for text in lists if text for part in [text, *text.split(",")])


def _features(
    columns: list[str],
    source: str,
    targets: list[str],
    roles: dict[str, str],
    features: Text,
    exclude: Text,
) -> list[str]:
    """The columns to predict from.

    Groups, weights and exposure are left out unless asked for. Time stays in, for the trend.
    """
    if not targets:
        raise TradeoffError("--target names no column. Give the one to predict.")
    for option, role in (("--group", "groups"), ("--time", "time"), ("--exposure", "exposure")):
        if roles.get(role) in targets:
            raise TradeoffError(f"'{roles[role]}' is the target, so it cannot be the {option}.")
    if features:
        used = find_columns(features, columns, source)
        if leaked := [name for name in used if name in targets]:
            raise TradeoffError(f"'{leaked[0]}' is the target, so it cannot be among --features.")
    else:
        taken = {*targets, roles.get("groups"), roles.get("weights"), roles.get("exposure")}
        used = [name for name in columns if name not in taken]
    left_out = find_columns(exclude, columns, source) if exclude else []
    used = [name for name in used if name not in left_out]
    if not used:
        raise TradeoffError(f"No column of {source} is left to predict from. Give a feature.")
    return used


def _split(text: Text) -> Any:
    """The value of --cv or --outer, as `select` takes it."""
    if text is None or text.lower() == "none":
        return None
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        return text.lower()
