"""What every family of models provides."""

import dataclasses
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Protocol, Self

from tradeoff.base.arrays import Params
from tradeoff.base.errors import TradeoffError, listing
from tradeoff.base.findings import Finding
from tradeoff.base.words import model_name
from tradeoff.data.dataset import Dataset
from tradeoff.data.target import Target
from tradeoff.families.hyperparameter import Hyperparameter, gathered
from tradeoff.families.path import FitOptions, Path
from tradeoff.losses.catalogue import LOSSES
from tradeoff.losses.loss import Loss
from tradeoff.losses.squared import SquaredError
from tradeoff.search.profile import Roles
from tradeoff.search.space import Space


class Problem(Protocol):
    """What decides how a family is solved: the number of rows, and the target. A dataset is one."""

    @property
    def target(self) -> Target: ...

    def __len__(self) -> int: ...


@dataclasses.dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Family(ABC):
    """An immutable description of models and the hyperparameters that tell them apart.

    Subclasses are frozen dataclasses with a field for each hyperparameter. Only their constructors
    are public. A candidate is a dict with one value for each hyperparameter.
    """

    kind: ClassVar[str]  # the name by which users ask for it
    hyperparameters: ClassVar[tuple[Hyperparameter, ...]] = ()
    swept: ClassVar[tuple[str, ...]] = ()  # those whose values one path reads off together
    main_hyperparameter: ClassVar[str] = ""  # the one that best trades bias for variance
    losses: ClassVar[type] = SquaredError  # the widest class of losses that its paths fit
    readable: ClassVar[bool] = False  # whether a person can read a small model of it
    encoded: ClassVar[bool] = True  # whether it reads the encoded matrix, or the caller's columns

    # Set by `named` and `with_calendar`.
    alias: str = dataclasses.field(default="", compare=False, repr=False)
    calendar: bool = dataclasses.field(default=False, repr=False)

    def __post_init__(self) -> None:
        for hyper in self.hyperparameters:
            object.__setattr__(self, hyper.name, hyper.check(getattr(self, hyper.name)))
        for field in dataclasses.fields(self):
            if field.type is bool and getattr(self, field.name) not in (True, False):
                raise TradeoffError(
                    f"{field.name} is True or False, not {getattr(self, field.name)!r}."
                )

    @property
    def name(self) -> str:
        """What results call it."""
        return self.alias or self.default_name

    @property
    def default_name(self) -> str:
        return self.kind

    def named(self, name: str) -> Self:
        """This family under another name, which equality, `repr` and checkpoints ignore."""
        return self if name == self.name else dataclasses.replace(self, alias=name)

    def with_calendar(self) -> Self:
        """This family, reading dates as the default comparison does.

        A date then also gives its weekday, season and hour, where the target shows them. This
        concerns the table, so it holds for every family in the same call.
        """
        return dataclasses.replace(self, calendar=True)

    def as_fitted_to(self, data: Dataset) -> Self:
        """This family, asking for what these rows were given, so that it fits the same alone."""
        return dataclasses.replace(self, calendar=data.calendar and data.encoder.has_calendar)

    @classmethod
    def settings(cls) -> list[dataclasses.Field[Any]]:
        """The fields that are this class's own."""
        return [field for field in dataclasses.fields(cls) if field.repr]

    def traits(self) -> dict[str, Any]:
        """The settings by which a reader can tell it from another family of its class."""
        return {field.name: getattr(self, field.name) for field in self.settings()}

    def given(self) -> Params:
        """The hyperparameters that are not left to the data."""
        values = {hyper.name: getattr(self, hyper.name) for hyper in self.hyperparameters}
        return {name: value for name, value in values.items() if value is not None}

    def columns_named(self) -> set[object]:
        """The names or places of the columns that its settings single out."""
        values = [getattr(self, hyper.name) for hyper in self.hyperparameters]
        return {column for value in values if isinstance(value, dict) for column in value}

    def params(self, candidate: Params) -> Params:
        """A candidate's values, as results give them."""
        return gathered(candidate)

    def shown(self, candidate: Params) -> Params:
        """A candidate's values, in a form that prints differently for different candidates."""
        return self.params(candidate)

    def label(self, params: Params, digits: int = 3) -> str:
        """The model with these `params` in words, such as "ridge (alpha 0.1)"."""
        return model_name(self.name, params, digits)

    def cautions(self, data: Dataset) -> list[Finding]:
        """What a user should know about fitting this family to these data."""
        return []

    @abstractmethod
    def dimensions(self, data: Dataset) -> Space:
        """The hyperparameters, with defaults set from the data. Refuses what cannot be fitted."""

    @abstractmethod
    def path_class(self, problem: Problem) -> type[Path]:
        """The kind of path that fits this family to such data."""

    def fits(self, loss: Loss) -> bool:
        return isinstance(loss, self.losses)

    def path(self, data: Dataset, candidates: list[Params], options: FitOptions) -> Path:
        """The shared work of candidates that differ only in what is `swept`."""
        if not self.fits(loss := data.target.loss):
            able = [name for name, each in LOSSES.items() if self.fits(each())]
            raise TradeoffError(
                f"{self.name} cannot be fitted under loss='{loss.name}', only under "
                f"{listing(able, len(able))}. Use a linear family or Boosting, which fit any loss."
            )
        return self.path_class(data)(self, data, candidates, options)

    def offers(self, ability: type, problem: Problem) -> bool:
        """Whether its paths on such data have one of the protocols in `abilities.py`."""
        return issubclass(self.path_class(problem), ability)

    def unsuited_to(self, data: Dataset) -> str | None:
        """Why this family is left out of the default comparison, if it is."""
        return None

    @property
    def proposes(self) -> bool:
        """Whether `propose` can stand in for a search."""
        return False

    def propose(self, data: Dataset, seed: int) -> list[Params]:
        """One sweep of candidates, whose other values were found without the validation loss."""
        raise NotImplementedError

    def for_gradient(self, data: Dataset) -> Self:
        """The family as a gradient search tunes it."""
        return self

    @property
    def shrinks_to_mean(self) -> bool:
        """Whether its simplest fit is the target's mean, rather than zero."""
        return True

    def is_constant(self, candidate: Params) -> bool:
        """Whether this candidate ignores the features."""
        return False

    def is_line(self, candidate: Params) -> bool:
        """Whether this candidate is linear in the features."""
        return False

    def flexibility(self, candidate: Params) -> list[float]:
        """A key that sorts this family's candidates from simple to flexible."""
        params, key = gathered(candidate), []
        for hyper in self.hyperparameters:
            given = params.get(hyper.name, 0)
            value = sum(given.values()) if isinstance(given, dict) else given
            key.append(-value if hyper.stiffens else value)
        return key

    def roles(self) -> Roles:
        """What a larger value does to the fit, for each hyperparameter of which that is known."""
        return {hyper.name: hyper.role for hyper in self.hyperparameters}

    def with_values(self, values: Params) -> Self:
        """This family with other values of some hyperparameters. None leaves one to the data."""
        return dataclasses.replace(self, **values)

    def fixed(self, candidate: Params) -> Self:
        """This family narrowed to one candidate."""
        return self.with_values(gathered(candidate))

    def __repr__(self) -> str:
        return self.call() + (".with_calendar()" if self.calendar else "")

    def call(self) -> str:
        """The call that constructs it, in public names. A class that is not public says how."""
        return self.call_of(type(self).__name__)

    def call_of(self, constructor: str) -> str:
        """A call of a public `constructor`, with the fields that are not at their defaults."""
        given = [
            f"{field.name}={getattr(self, field.name)!r}"
            for field in self.settings()
            if getattr(self, field.name) != field.default
        ]
        return f"{constructor}({', '.join(given)})"


def sweeps_of(family: Family, candidates: list[Params]) -> list[list[int]]:
    """The positions of the candidates, in groups that can each share a path."""
    if not family.swept:
        return [[index] for index in range(len(candidates))]
    sweeps: dict[tuple[Any, ...], list[int]] = {}
    for index, candidate in enumerate(candidates):
        unswept = tuple(value for name, value in candidate.items() if name not in family.swept)
        sweeps.setdefault(unswept, []).append(index)
    return list(sweeps.values())
