"""`tradeoff check`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

import tradeoff
from tradeoff.base.errors import TradeoffError
from tradeoff.base.names import find_column, find_columns, matching
from tradeoff.cli import reading
from tradeoff.cli.cluster import Jobs, Scheduler, cluster
from tradeoff.cli.outputs import check_outputs, shown_afterwards
from tradeoff.cli.streams import note

if TYPE_CHECKING:
    from collections.abc import Callable

    from tradeoff.cli.new_rows import NewRows
    from tradeoff.io.table import Reading

Text = str | None
_ERROR_GREW = 1  # the exit status
_AS_BEFORE = "If not named as in training"


def check(
    model: reading.SavedModel,
    data: reading.Data,
    target: Annotated[
        Text, Option(metavar="COLUMN", help=f"{_AS_BEFORE}; none checks the inputs alone.")
    ] = None,
    group: Annotated[Text, Option(metavar="COLUMN", help=f"{_AS_BEFORE}.")] = None,
    time: Annotated[Text, Option(metavar="COLUMN", help=f"{_AS_BEFORE}.")] = None,
    weight: Annotated[Text, Option(metavar="COLUMN", help=f"{_AS_BEFORE}; none is 1.")] = None,
    exposure: Annotated[Text, Option(metavar="COLUMN", help=f"{_AS_BEFORE}; none is 1.")] = None,
    report: Annotated[Text, Option(metavar="FILE", help="Write a report, as HTML.")] = None,
    plot: Annotated[Text, Option(metavar="FILE", help="Draw to a .png, .svg or .pdf.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
    trust: reading.Trust = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    delimiter: reading.Delimiter = None,
    header: reading.Header = None,
    decimal: reading.Decimal = None,
    date_order: reading.DateOrder = None,
    missing: reading.Missing = None,
) -> None:
    """Check a saved model on later rows. Exits with status 1 if its error grew."""
    from tradeoff.cli.new_rows import NewTable

    listed = reading.files_of(data)
    check_outputs({"--report": report, "--plot": plot}, [model, *reading.inputs(data, listed)])
    fitted = tradeoff.load(model, trusted=trust)
    details = fitted.details
    trained = vars(details.roles) | {"exposure": details.target.scale.exposure_name}
    asked = {"groups": group, "time": time, "weights": weight, "exposure": exposure}
    quantities = {
        asked[role] or trained[role]: trained[role] for role in ("time", "weights", "exposure")
    }
    if not any(isinstance(label, str) for label in details.target.classes):
        names = details.target.names
        here = names if not target else target.split(",") if len(names) > 1 else [target]
        quantities |= dict(zip(here, names, strict=False))
    quantities.pop("", None)
    settings = sheet, encoding, delimiter, header, decimal, date_order, missing
    table = NewTable.of(fitted, data, listed, reading.reading_options(*settings), quantities)

    new = table.first
    targets, alike, roles = _targets(new, target), dict[str, Any](), dict[str, str]()
    for role, name in asked.items():
        if _is_none(new, name) and role in ("weights", "exposure"):
            alike[role] = 1
        elif found := _role_column(new, role, name, trained[role]):
            roles[role] = found
    X = new.table(without=[*targets, *roles.values()])
    if table.folder:
        from tradeoff.partitions.arguments import LargeTable
        from tradeoff.partitions.table import FilePartitions
        from tradeoff.runtime.passes import Passes

        parts = FilePartitions(table.folder, partial(_frame, table.rows_of, targets))
        large: Any = LargeTable(
            parts, list(X), targets, roles, Passes(jobs, shown=True), flat=False
        )
        with cluster(scheduler):
            result = new.model.check(large, **alike)
    else:
        given = alike | {role: new.cells(name) for role, name in roles.items()}
        with new.numbering.in_errors():
            result = new.model.check(X, _y(new, targets), **given)
    with shown_afterwards(result, as_json):
        if plot:
            from tradeoff.present.plots.style import save_figure

            save_figure(result.plot(), plot)
        if report:
            result.report(report)
    if any(finding.code == "error-grew" for finding in result.findings):
        raise typer.Exit(_ERROR_GREW)


def _frame(rows_of: "Callable[[Reading], NewRows]", targets: list[str], file: "Reading") -> Any:
    """A piece of a folder, with all its columns."""
    new = rows_of(file)
    classes = new.model.details.target.classes
    own = {name: new.cells(name, classes) for name in targets if name in new.names}
    return new.table(without=[]).assign(**own)


def _is_none(new: "NewRows", name: Text) -> bool:
    return name is not None and name.lower() == "none" and not matching(name, new.names)


def _role_column(new: "NewRows", role: str, asked: Text, trained: str) -> str | None:
    if asked:
        return find_column(asked, new.names, new.source)
    if found := matching(trained, new.names) if trained else None:
        note(f"Took '{found}' as the {role}, as in training.")
    return found


def _targets(new: "NewRows", given: Text) -> list[str]:
    """None, if the inputs alone are to be checked."""
    if given is not None:
        return [] if _is_none(new, given) else find_columns(given, new.names, new.source)
    names = new.model.details.target.names
    if any(matching(name, new.names) for name in names):
        return [find_column(name, new.names, new.source) for name in names]
    note(f"'{names[0]}' is not in {new.source}, so only the inputs are checked. See --target.")
    return []


def _y(new: "NewRows", targets: list[str]) -> Any:
    import pandas as pd

    if not targets:
        return None
    y = pd.concat([new.cells(name, new.model.details.target.classes) for name in targets], axis=1)
    if y.isna().all(axis=None):
        raise TradeoffError(
            f"'{targets[0]}' is empty in every row. To check the inputs alone, give --target none."
        )
    return y
