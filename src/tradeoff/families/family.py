"""What every family of models provides."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Self

from tradeoff.base.errors import TradeoffError
from tradeoff.base.types import Params
from tradeoff.data.dataset import Dataset
from tradeoff.families.hyper import Hyper, gathered
from tradeoff.families.path import Path, Setting
from tradeoff.search.space import Space


class Family(ABC):
    """An immutable description of models and the hyperparameters that tell them apart.

    Subclasses are frozen dataclasses. Only their constructors are public.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]
    kind: ClassVar[str]
    hypers: ClassVar[tuple[Hyper, ...]] = ()
    swept: ClassVar[tuple[str, ...]] = ()  # hyperparameters that one path reads off together
    complexity: ClassVar[str] = ""  # the one that best trades bias for variance
    smoother: ClassVar[bool] = False  # predictions are linear in y
    shares_folds: ClassVar[bool] = False  # one path scores all folds for little more than one
    leaves_one_out: ClassVar[bool] = False
    encoded: ClassVar[bool] = True  # reads the encoded matrix, not the caller's columns

    def __post_init__(self) -> None:
        for hyper in self.hypers:
            object.__setattr__(self, hyper.name, hyper.check(getattr(self, hyper.name)))
        for field in dataclasses.fields(self):
            if field.type is bool and getattr(self, field.name) not in (True, False):
                raise TradeoffError(
                    f"{field.name} is True or False, not {getattr(self, field.name)!r}."
                )

    @property
    def name(self) -> str:
        return self.kind

    @abstractmethod
    def dimensions(self, data: Dataset) -> Space:
        """The hyperparameters, with defaults set from the data. Refuses what cannot be fitted."""

    @abstractmethod
    def path(self, data: Dataset, candidates: list[Params], setting: Setting) -> Path:
        """The shared work of candidates that differ only in what is `swept`."""

    @property
    def proposes(self) -> bool:
        """Whether `propose` can stand in for a search."""
        return False

    def propose(self, data: Dataset, seed: int) -> list[Params]:
        """One sweep of candidates, whose other values were found without the validation loss."""
        raise NotImplementedError

    def gradient_obstacle(self, data: Dataset) -> str | None:
        """Why its path has no `gradient`, if it has none."""
        return "only ridge, spline and kernel-ridge have gradients"

    def for_gradient(self, data: Dataset) -> Self:
        """The family as a gradient search tunes it."""
        return self

    def stacks(self, candidates: list[Params]) -> bool:
        """Whether one path serves these candidates and has `fit_stack`."""
        return False

    def is_line(self, candidates: list[Params]) -> bool:
        """Whether these candidates are all linear in the features."""
        return False

    def fixed(self, candidate: Params) -> Self:
        """This family narrowed to one candidate."""
        return dataclasses.replace(self, **gathered(candidate))

    def __repr__(self) -> str:
        given = [
            f"{field.name}={getattr(self, field.name)!r}"
            for field in dataclasses.fields(self)
            if getattr(self, field.name) != field.default
        ]
        return f"{type(self).__name__}({', '.join(given)})"


def by_feature(family: Family, hyper: Hyper) -> bool:
    return isinstance(getattr(family, hyper.name), Mapping) or getattr(family, "per_feature", False)
