"""A model as a function of one of its features, in one condition."""

from dataclasses import dataclass

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.data.columns.column import Column
from tradeoff.model.details import ModelDetails


@dataclass(frozen=True, eq=False)
class Along:
    """All is on the model's own scales, and for its first target."""

    model: ModelDetails
    place: int  # of the feature, in the schema
    condition: int = 0

    @property
    def column(self) -> Column:
        return self.model.schema.columns[self.place]

    @property
    def span(self) -> tuple[float, float]:
        """Of the condition's own rows."""
        low, high = self.model.ranges[:, self.condition, self.place].tolist()
        return low, high

    @property
    def curve_name(self) -> str:
        """To start a sentence."""
        if (place := self.model.schema.conditions) is None:
            return "The curve"
        return f"The curve for '{self.model.schema.columns[place].levels[self.condition]}'"

    def values(self, x: Floats) -> Floats:
        """Rows at these x. Any other feature of a curve is in the middle of its range."""
        model, row = self.model, self.model.extent.typical.copy()
        if model.schema.conditions is not None:
            numbers = [column.kind == "number" for column in model.schema.columns]
            row = np.where(numbers, model.ranges[:, self.condition].mean(axis=0), row)
            row[model.schema.conditions] = self.condition
        rows = np.tile(row, (len(x), 1))
        rows[:, self.place] = x
        return rows

    def curve(self, x: Floats) -> Floats:
        with np.errstate(all="ignore"):  # x may reach past where a curve is defined
            return self.model.predict_values(self.values(x))[:, 0] if len(x) else x
