"""A model's reasons as the caller gets them: a frame, or one row to draw."""

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.errors import TradeoffError, counted, one_of, suggestion
from tradeoff.base.inputs import PerRow, Table
from tradeoff.base.names import matching
from tradeoff.data.columns.column import UNSEEN
from tradeoff.data.columns.frames import as_frame
from tradeoff.data.outcomes import class_codes
from tradeoff.data.roles import new_exposure
from tradeoff.data.target import Label, Target
from tradeoff.io.header import numbered
from tradeoff.model.details import ModelDetails
from tradeoff.model.effects import shown_output
from tradeoff.model.shapley import shapley_values
from tradeoff.present.summaries.model import RowReasons
from tradeoff.present.text.common import cell_words


def explained_outputs(target: Target, predictions: Floats, of: Label | None) -> Ints:
    """For each row, the place of the class or target that is explained."""
    if of is None and len(target.classes) > 2:
        return target.decide(predictions)
    if of is None:
        return np.full(len(predictions), shown_output(target.classes))
    if not target.classes:
        return np.full(len(predictions), target.names.index(one_of("target", of, target.names)))
    [code] = class_codes(target, pd.Series([of], dtype=object))
    if code == UNSEEN:
        raise TradeoffError(
            f"The model has no class '{of}'. {suggestion(of, map(str, target.classes))}"
        )
    return np.full(len(predictions), code)


def _quantity(target: Target, outputs: Ints, exposed: bool) -> str:
    one = len(np.unique(outputs)) == 1
    if target.classes:
        which = f"= {target.classes[outputs[0]]}" if one else "as it is predicted"
        return f"probability of {target.names[0]} {which}"
    name = target.names[outputs[0] if one else 0]
    return f"{name} per unit of exposure" if target.scale.exposed and not exposed else name


def reason_frame(
    model: ModelDetails, X: Table, of: Label | None, exposure: PerRow | float | None
) -> pd.DataFrame:
    """See `Model.explain`."""
    target, table = model.target, model.schema.new_table(X)
    predictions = target.scale.from_fit(model.predict_table(table))
    outputs = explained_outputs(target, predictions, of)
    baseline, parts = shapley_values(model, table, predictions)
    values = np.concatenate([np.tile(baseline, (len(parts), 1, 1)), parts], axis=1)
    if exposure is not None:
        values *= new_exposure(target, X, exposure, len(table))[:, None, None]
    names = numbered(["baseline", *model.schema.given])
    index = table.index if isinstance(table, pd.DataFrame) else None
    if len(target.names) > 1 and of is None:
        each = {
            name: pd.DataFrame(values[..., k], index, names) for k, name in enumerate(target.names)
        }
        return pd.concat(each, axis=1)
    columns = pd.Index(names, name=_quantity(target, outputs, exposure is not None))
    return pd.DataFrame(values[np.arange(len(values)), :, outputs], index, columns)


def row_reasons(
    model: ModelDetails, row: Table, of: Label | None, exposure: PerRow | float | None
) -> RowReasons:
    table, given = model.schema.new_table(row), list(model.schema.given)
    if isinstance(table, np.ndarray) and table.shape == (len(given), 1):  # the cells of one row
        table = table.T
    if len(table) != 1:
        raise TradeoffError(f"A plot explains one row, and this is {counted(len(table), 'row')}.")
    of = model.target.names[0] if of is None and not model.target.classes else of
    reasons, frame = reason_frame(model, table, of, exposure), as_frame(table, "X")
    if len(frame.columns) == len(given) and not any(matching(name, list(frame)) for name in given):
        frame = frame.set_axis(given, axis=1)
    found = [matching(name, list(frame)) for name in given]
    cells = [cell_words(frame[name].iloc[0] if name else None) for name in found]
    baseline, *parts = reasons.iloc[0]
    return RowReasons(str(reasons.columns.name), baseline, given, cells, np.array(parts))
