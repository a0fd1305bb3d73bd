"""The columns that `tradeoff predict` adds to some rows, and its remarks on those."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tradeoff.base.arrays import Bools
from tradeoff.base.errors import TradeoffError, counted, listing
from tradeoff.base.names import find_column, matching
from tradeoff.cli.new_rows import NewRows
from tradeoff.cli.source import Rows
from tradeoff.io.columns import typed
from tradeoff.io.options import Options
from tradeoff.io.table import Reading
from tradeoff.io.writing import as_arrow, as_csv
from tradeoff.model.curves.inverse import NO_INTERVAL, inverted
from tradeoff.model.inference import LEVEL
from tradeoff.model.model import Model, check_share
from tradeoff.model.reasons import explained_outputs


@dataclass(frozen=True)
class Remark:
    """A sentence on some rows. Those of a table's pieces add up."""

    words: str  # after any count; {} stands for the `first`, or else the `columns`
    count: int = 0
    noun: str = "row"
    columns: tuple[str, ...] = ()
    first: str = ""  # where the first such row is

    def __str__(self) -> str:
        words = self.words.replace("{}", self.first or listing(self.columns))
        return f"{counted(self.count, self.noun)} {words}" if self.count else words


def merged(remarks: list[Remark]) -> list[Remark]:
    found: dict[str, Remark] = {}
    for each in remarks:
        if earlier := found.get(each.words):
            columns = tuple(dict.fromkeys(earlier.columns + each.columns))
            each = replace(earlier, count=earlier.count + each.count, columns=columns)
        found[each.words] = each
    return list(found.values())


@dataclass(frozen=True)
class Request:
    """The command's options."""

    interval: float | None
    shares: list[float]
    explain: bool
    of: str | None
    invert: bool
    exposure: str | None
    to_parquet: bool

    def answer(self, new: NewRows) -> tuple[Any, list[Remark]]:
        """The rows with their new columns, ready to be written."""
        model = new.model
        if self.invert:
            added, remarks = _inverted(new, self.interval)
        else:
            rows, exposures = self._inputs(new)
            added = _predictions(model, rows, self.interval, self.shares, exposures)
            added["extrapolated"], remarks = _flags(model, rows)
            added |= _reasons(model, rows, self.of, exposures) if self.explain else {}
        return (as_arrow if self.to_parquet else as_csv)(new.file, added), remarks

    def draw(self, new: NewRows, place: int, path: str) -> None:
        from tradeoff.present.plots.style import save_figure

        rows, exposures = self._inputs(new)
        own = None if exposures is None else exposures.iloc[[place]]
        with Rows(new.file.table.index.to_numpy()[[place]]).in_errors():
            save_figure(new.model.plot(row=rows.iloc[[place]], of=self.of, exposure=own), path)

    def _inputs(self, new: NewRows) -> tuple[Any, Any]:
        column = _exposure_column(new.model, self.exposure, new.names, new.source)
        return new.table(without=[column] if column else []), new.cells(column) if column else None


def _exposure_column(
    model: Model, given: str | None, columns: list[str], source: str
) -> str | None:
    if not model.details.target.scale.exposed or (given and given.lower() == "none"):
        return None
    if given:
        return find_column(given, columns, source)
    name = model.details.target.scale.exposure_name
    if (found := matching(name, columns)) is None:
        raise TradeoffError(
            f"The model's exposure, '{name}', is not in {source}. Name its column with --exposure, "
            "or give --exposure none for the rates."
        )
    return found


def _predictions(
    model: Model, table: Any, level: float | None, shares: list[float], exposure: Any
) -> dict[str, Any]:
    """The columns to add for the target."""
    bounds = {}
    if level is not None:
        bounds["low"], bounds["high"] = model.interval(table, level, exposure=exposure)
    if shares:
        quantiles = model.quantile(table, shares, exposure=exposure)
        bounds |= {f"quantile_{share}": quantiles[:, k] for k, share in enumerate(shares)}
    if model.details.target.classes:
        probabilities = model.predict_proba(table)
        pairs = zip(model.details.target.classes, probabilities.T, strict=True)
        decided = {"prediction": model.classes[model.details.target.decide(probabilities)]}
        return decided | {f"probability_{name}": column for name, column in pairs}
    parts = {"prediction": model.predict(table, exposure=exposure)} | bounds
    targets, results = model.details.target.names, {}
    for index, target in enumerate(targets):
        suffix = f"_{target}" if len(targets) > 1 else ""
        for name, part in parts.items():
            results[name + suffix] = part.reshape(len(table), -1)[:, index]
    return results


def _reasons(model: Model, table: Any, of: str | None, exposure: Any) -> dict[str, Any]:
    """The columns of `Model.explain`, after one that names any class that they are of."""
    target, results = model.details.target, {}
    if target.classes:
        outputs = explained_outputs(target, model.predict_proba(table), of)
        results["explained_class"] = model.classes[outputs]
    frame = model.explain(table, of=of, exposure=exposure)
    several = frame.columns.nlevels > 1
    by_suffix = {f"_{name}": frame[name] for name in target.names} if several else {"": frame}
    names = ["baseline", *(f"reason_{name}" for name in model.details.schema.given)]
    for suffix, own in by_suffix.items():
        results |= {
            name + suffix: cells for name, cells in zip(names, own.to_numpy().T, strict=True)
        }
    return results


def _readings(model: Model, file: Reading, options: Options, source: str) -> Any:
    """The column that is named as the target was, or stands alone."""
    target, columns = model.details.target.names[0], list(file.table.columns)
    if name := matching(target, columns):
        return file.table[name]
    if len(columns) > 1 or matching(model.details.schema.names[0], columns):
        raise TradeoffError(
            f"--invert reads the column '{target}', which {source} lacks. It has "
            f"{listing(columns, 12)}: rename the one that holds the readings."
        )
    if options.header is None:
        raise TradeoffError(
            f"--invert reads the column '{target}', but {source} starts with '{columns[0]}'. If "
            f"that is a reading, give --header none; if a name, --header {file.table.index[0] - 1}."
        )
    renamed = file.sheet._replace(cells=file.sheet.cells.set_axis([target], axis=1))
    return typed(renamed, options)[0][target]


def _conditions(new: NewRows) -> dict[str, Any]:
    """Their column by its name, if the model has conditions and the file has that column."""
    return {
        column.name: new.cells(name, column.levels)
        for column in new.model.details.schema.columns
        if column.conditions and (name := matching(column.name, new.names))
    }


def _inverted(new: NewRows, level: float | None) -> tuple[dict[str, Any], list[Remark]]:
    """The columns of `Model.invert`."""
    model = new.model
    readings = _readings(model, new.file, new.options, new.source).reset_index(drop=True)
    given = readings.to_frame().assign(**_conditions(new))
    level = LEVEL if level is None else check_share("The level of an interval", level)
    found, several = inverted(model.details, given, level)
    remarks = [] if model.details.predictive else [Remark(NO_INTERVAL)]
    if several.any():
        words = (
            "that the curve gives at several x, as it is not monotone, first in {}. x is the "
            "middle one, and the interval spans them all."
        )
        first = new.file.name or f"row {new.numbering.number(int(several.argmax())):,}"
        remarks.append(Remark(words, int(several.sum()), "reading", first=first))
    marked = {
        ("row", "with no reading, and so with no x."): readings.isna(),
        ("reading", "beyond the standards; see the column extrapolated."): found.extrapolated,
        ("reading", "that the curve never reaches, and so with no x."): (
            found.extrapolated & found.x.isna()
        ),
    }
    remarks += [
        Remark(words, int(own.sum()), noun) for (noun, words), own in marked.items() if own.any()
    ]
    return {name: column.to_numpy() for name, column in found.items()}, remarks


def _flags(model: Model, table: Any) -> tuple[Bools, list[Remark]]:
    """Which rows are extrapolated, and remarks on those and on incomplete ones."""
    details = model.details
    values, names = details.schema.read(table), np.array(details.schema.names)
    outside, new_blanks = details.outside(values), details.new_blanks(values)
    filled = "the training median stood in" if details.encoder else "the estimator got it as it is"
    marked = {
        "outside the training data in {}; see the column extrapolated.": outside,
        f"with an empty cell in {{}}; {filled}.": np.isnan(values),
        "with a gap that no training row had in {}; see the column extrapolated.": new_blanks,
    }
    remarks = [
        Remark(words, int(cells.any(axis=1).sum()), columns=tuple(names[cells.any(axis=0)]))
        for words, cells in marked.items()
        if cells.any()
    ]
    return details.extrapolated(values), remarks
