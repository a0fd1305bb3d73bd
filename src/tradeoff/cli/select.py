"""`tradeoff select`."""

import shlex
import sys
from typing import Annotated, Any

from typer import Option

import tradeoff
from tradeoff.base.errors import TradeoffError, real_number
from tradeoff.base.names import find_column, find_columns, same_name
from tradeoff.cli import reading
from tradeoff.cli.cluster import cluster
from tradeoff.cli.outputs import check_outputs, show

Text = str | None
_FAMILIES = "polynomial, ridge, gaussian-basis, spline, kernel-ridge, neighbors, boosting, forest"


def select(
    data: reading.Data,
    target: Annotated[
        str, Option(metavar="COLUMN", help="The column to predict, or several: A,B.")
    ],
    features: Annotated[Text, Option(metavar="A,B", help="Use only these columns.")] = None,
    exclude: Annotated[Text, Option(metavar="A,B", help="Leave these columns out.")] = None,
    families: Annotated[Text, Option(metavar="A,B", help=f"From {_FAMILIES}.")] = None,
    group: Annotated[
        Text, Option(metavar="COLUMN", help="Rows that belong together, such as one subject's.")
    ] = None,
    time: Annotated[Text, Option(metavar="COLUMN", help="Train on the past only.")] = None,
    weight: Annotated[Text, Option(metavar="COLUMN", help="Each row's weight.")] = None,
    cv: Annotated[
        Text, Option(metavar="FOLDS", help="A number of folds, a fraction to hold out, loo or gcv.")
    ] = None,
    outer: Annotated[
        str, Option(metavar="FOLDS", help="The folds that test the choice, or none.")
    ] = "5",
    search: Annotated[
        str, Option(metavar="NAME", help="auto, grid, random, gradient, bayes or evolution.")
    ] = "auto",
    budget: Annotated[int | None, Option(metavar="N", help="Evaluations for a family.")] = None,
    rule: Annotated[str, Option(metavar="NAME", help="paired, 1se or min.")] = "paired",
    report: Annotated[Text, Option(metavar="FILE", help="Write a report, as HTML.")] = None,
    save: Annotated[Text, Option(metavar="FILE", help="Save the model, for predict.")] = None,
    no_diagnosis: Annotated[
        bool, Option("--no-diagnosis", help="Skip the split into bias, variance and noise.")
    ] = False,
    noise_sd: Annotated[
        float | None, Option(metavar="S", help="The measurement noise, if you know it.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
    seed: Annotated[int, Option(metavar="N", help="Seeds the splits and the searches.")] = 0,
    jobs: Annotated[int | None, Option(metavar="N", help="Workers; -1 is all cores.")] = None,
    checkpoint: Annotated[
        Text, Option(metavar="FILE", help="Keep finished work here, and resume from it.")
    ] = None,
    scheduler: Annotated[Text, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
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
    from tradeoff.data.reading.table import read, source_name
    from tradeoff.model.notations import address

    check_outputs({"--report": report, "--save": save, "--checkpoint": checkpoint}, [data])
    if noise_sd is not None:
        real_number("--noise-sd", noise_sd, 0)

    def verbatim(name: str) -> bool:
        """A column that will not be used as a quantity cannot be wrong."""
        unused = _among(name, exclude, group) or (features and not _among(name, features))
        wanted = _among(name, target, time, weight) or _among(name, features)
        return _among(name, categories) or bool(unused and not wanted)

    options = sheet, encoding, delimiter, header, decimal, date_order, missing
    file = read(data, reading.reading_options(verbatim, *options))
    table, data = file.table.reset_index(drop=True), source_name(data)
    addresses = {name: address(place, file.table.index[0]) for name, place in file.places.items()}
    del file  # its untyped cells may be large
    columns = list(table.columns)
    table = table.astype(dict.fromkeys(find_columns(categories or "", columns, data), "category"))
    targets = find_columns(target, columns, data)
    named = {"groups": group, "time": time, "weights": weight}
    roles = {role: find_column(name, columns, data) for role, name in named.items() if name}
    used = _features(columns, data, targets, roles, features, exclude)
    with cluster(scheduler):
        chosen = tradeoff.select(
            table[used],
            table[targets[0]] if len(targets) == 1 else table[targets],
            families.split(",") if families else None,
            cv=_split(cv),
            outer=_split(outer),
            search=search.lower(),
            budget=budget,
            checkpoint=checkpoint,
            rule=rule.lower(),
            seed=seed,
            n_jobs=jobs,
            progress=True,
            **{role: table[name] for role, name in roles.items()},
        )
        if not no_diagnosis:
            chosen = chosen._with_diagnosis(noise_sd, progress=True)
    show(chosen, as_json)
    if save:
        chosen.model.save(save)
    if report:
        from tradeoff.selection.report import write_report

        command = shlex.join(["tradeoff", *sys.argv[1:]])
        write_report(chosen, report, {"command": command}, addresses)


def _among(name: str, *lists: Text) -> bool:
    return any(same_name(name, part) for text in lists if text for part in [text, *text.split(",")])


def _features(
    columns: list[str],
    source: str,
    targets: list[str],
    roles: dict[str, str],
    features: Text,
    exclude: Text,
) -> list[str]:
    """Groups and weights are no features unless asked for. Time is one: it carries the trend."""
    if not targets:
        raise TradeoffError("--target names no column. Give the one to predict.")
    for option, role in (("--group", "groups"), ("--time", "time")):
        if roles.get(role) in targets:
            raise TradeoffError(f"'{roles[role]}' is the target, so it cannot be the {option}.")
    if features:
        used = find_columns(features, columns, source)
        if leaked := [name for name in used if name in targets]:
            raise TradeoffError(f"'{leaked[0]}' is the target, so it cannot be among --features.")
    else:
        taken = {*targets, roles.get("groups"), roles.get("weights")}
        used = [name for name in columns if name not in taken]
    left_out = find_columns(exclude, columns, source) if exclude else []
    used = [name for name in used if name not in left_out]
    if not used:
        raise TradeoffError(f"No column of {source} is left to predict from. Give a feature.")
    return used


def _split(text: Text) -> Any:
    if text is None or text.lower() == "none":
        return None
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        return text.lower()
