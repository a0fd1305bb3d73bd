"""A family that is another one, fitted on changed scales."""

from dataclasses import dataclass, replace
from typing import Self

from tradeoff.base.arrays import Params
from tradeoff.families.family import Family
from tradeoff.losses.loss import Loss
from tradeoff.search.profile import Roles


@dataclass(frozen=True, repr=False)
class Wrapped(Family):
    """Its hyperparameters are those of the `family` inside it."""

    family: Family

    @property
    def swept(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.family.swept

    @property
    def main_hyperparameter(self) -> str:  # type: ignore[override]
        return self.family.main_hyperparameter

    def fits(self, loss: Loss) -> bool:
        return self.family.fits(loss)

    def flexibility(self, candidate: Params) -> list[float]:
        return self.family.flexibility(candidate)

    def roles(self) -> Roles:
        return self.family.roles()

    def given(self) -> Params:
        return self.family.given()

    def call(self) -> str:
        return self.call_of("on_logs")

    def with_values(self, values: Params) -> Self:
        return replace(self, family=self.family.with_values(values))
