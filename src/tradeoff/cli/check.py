"""`tradeoff check`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

import tradeoff
from tradeoff.base.errors import TradeoffError
from tradeoff.base.names import find_column, find_columns, matching
from tradeoff.cli import reading
from tradeoff.cli.outputs import check_outputs, shown_afterwards
from tradeoff.cli.streams import note

if TYPE_CHECKING:
    from tradeoff.cli.new_rows import NewRows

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
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    delimiter: reading.Delimiter = None,
    header: reading.Header = None,
    decimal: reading.Decimal = None,
    date_order: reading.DateOrder = None,
    missing: reading.Missing = None,
) -> None:
    """Check a saved model on later rows. Exits with status 1 if its error grew."""
    from tradeoff.cli.new_rows import read_for

    check_outputs({"--report": report, "--plot": plot}, [model, data])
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
    new = read_for(fitted, data, reading.reading_options(*settings), quantities)

    targets, given, taken = _targets(new, target), dict[str, Any](), []
    for role, name in asked.items():
        if _is_none(new, name) and role in ("weights", "exposure"):
            given[role] = 1
        elif found := _role_column(new, role, name, trained[role]):
            given[role] = new.cells(found)
            taken.append(found)
    with new.numbering.in_errors():
        result = new.model.check(new.table(without=[*targets, *taken]), _y(new, targets), **given)
    with shown_afterwards(result, as_json):
        if plot:
            from tradeoff.present.plots.style import save_figure

            save_figure(result.plot(), plot)
        if report:
            result.report(report)
    if any(finding.code == "error-grew" for finding in result.findings):
        raise typer.Exit(_ERROR_GREW)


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
