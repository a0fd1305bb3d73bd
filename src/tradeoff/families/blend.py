"""A weighted mean of other families' models."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np

from tradeoff.base.arrays import Floats, Ints, Params
from tradeoff.base.errors import TradeoffError, real_number
from tradeoff.base.findings import Finding
from tradeoff.base.inputs import Regressor
from tradeoff.base.words import blend_name
from tradeoff.data.dataset import Dataset
from tradeoff.data.encoding.encoder import Encoder
from tradeoff.families.family import Family, Problem
from tradeoff.families.output import capped
from tradeoff.families.path import FitOptions, Fits, Path, Predictor
from tradeoff.losses.loss import Loss
from tradeoff.search.space import Space, grid_points, grid_size

MOST_MEMBERS = 100  # their weights are fitted to held-out rows, which more would soon overfit


@dataclass(frozen=True, repr=False)
class Blend(Family):
    """A weighted mean of its members, each at its own best.

    Models that err in different ways average to a smaller error than any of them has. The weights
    are not negative, add up to 1, and minimise the held-out loss. For counts and amounts, no member
    may predict more than the largest training target.

    Parameters
    ----------
    families
        The members: families, their names, or scikit-learn regressors. By default, those that
        `select` would compare.
    weights
        One for each member, to fix them. They are scaled to add up to 1.
    bounded
        Whether each member stays near the range of the training targets, however far out a cell
        lies, as in the blend that `select` makes by default. A trend in time still goes on.

    Examples
    --------
    >>> from tradeoff import Polynomial, fit
    >>> halfway = Blend([Polynomial(0), Polynomial(1)], weights=[1, 1])
    >>> fit([0, 1, 2], [0, 2, 4], halfway).predict([2]).round(6)
    array([3.])
    """

    kind: ClassVar[str] = "blend"
    losses: ClassVar[type] = Loss

    families: Sequence[Family | str | Regressor] | None = None
    _: KW_ONLY
    weights: Sequence[float] | None = None
    bounded: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.families is not None:
            if not isinstance(self.families, list | tuple) or not self.families:
                raise TradeoffError('Blend takes a list of families, such as ["ridge", "forest"].')
            if len(self.families) > MOST_MEMBERS:
                raise TradeoffError(
                    f"A blend of {len(self.families):,} is past the limit of {MOST_MEMBERS} "
                    "members. List a family's values within it, where only its best counts."
                )
            object.__setattr__(self, "families", tuple(self.families))
        if self.weights is not None:
            given = [real_number("A blend's weight", each, 0) for each in np.ravel(self.weights)]
            if len(given) != len(self.families or ()) or not any(given):
                raise TradeoffError("A blend needs one weight for each family, and one above 0.")
            object.__setattr__(self, "weights", tuple(given))

    @property
    def members(self) -> list[Family]:
        """`as_family` has turned any names and regressors among the `families` into families."""
        return [each for each in self.families or () if isinstance(each, Family)]

    @property
    def shares(self) -> Floats:
        return np.array(self.weights) / np.sum(self.weights or ())

    @property
    def encoded(self) -> bool:  # type: ignore[override]
        return all(member.encoded for member in self.members)

    def is_open(self, data: Dataset) -> bool:
        """Whether its weights, or some member's values, have still to be chosen."""
        return self.weights is None or any(
            each.is_open(data) if isinstance(each, Blend) else grid_size(each.dimensions(data)) > 1
            for each in self.members
        )

    def dimensions(self, data: Dataset) -> Space:
        if self.is_open(data):
            raise TradeoffError(
                "This blend's weights or members are still open, and they are chosen on held-out "
                "rows of a table. Give weights= and one value for each hyperparameter, as "
                "select(...).best does."
            )
        return {}

    def path_class(self, problem: Problem) -> type[Path]:
        return BlendPath

    def cautions(self, data: Dataset) -> list[Finding]:
        return list(dict.fromkeys(f for member in self.members for f in member.cautions(data)))

    def params(self, candidate: Params) -> Params:
        members = [{"family": each.name, "params": each.given()} for each in self.members]
        return {"members": members, "weights": self.shares.tolist()}

    def label(self, params: Params, digits: int = 3) -> str:
        return blend_name(self.name, params)


@dataclass(frozen=True, eq=False)
class Encoding:
    """A built-in member beside the user's own estimator, so that both take the user's table."""

    encoder: Encoder
    predictor: Any

    def predict(self, X: Any) -> Floats:
        return self.predictor.predict(self.encoder.encode(self.encoder.schema.read(X)))


@dataclass(frozen=True, eq=False)
class BlendPredictor:
    members: tuple[Any, ...]
    weights: Floats

    def predict(self, X: Any) -> Floats:
        return np.tensordot(self.weights, [member.predict(X) for member in self.members], 1)


class BlendPath(Path):
    """A settled blend is one candidate, and each member has a path of its own."""

    family: Blend
    least_block: ClassVar[int] = 65_536  # the members cut blocks of their own

    def __init__(
        self, family: Blend, data: Dataset, candidates: list[Params], options: FitOptions
    ) -> None:
        super().__init__(family, data, candidates, options)
        self.paths = [
            member.path(data, grid_points(member.dimensions(data)), options)
            for member in family.members
        ]

    def complexity(self) -> Floats:
        return np.sum([path.complexity() for path in self.paths], axis=0)

    def inputs(self, other: Dataset) -> Any:
        """The members take different forms, so each makes its own from the rows."""
        return other

    def fit(self, rows: Ints | None = None) -> "BlendFits":
        fits = [path.fit(rows) for path in self.paths]
        self.note_failures()
        if self.family.bounded or self.data.target.linked:
            pairs = zip(fits, self.family.members, strict=True)
            fits = [capped(each, self.data, rows, member.encoded) for each, member in pairs]
        return BlendFits(self, fits)

    def note_failures(self) -> None:
        for path in self.paths:
            for cause in path.failures.values():
                self.failures.setdefault(0, f"its member {path.family.name} failed: {cause}")


@dataclass(frozen=True)
class BlendFits:
    path: BlendPath
    fits: list[Fits]

    def predict(self, X: Dataset) -> Floats:
        pairs = zip(self.path.paths, self.fits, strict=True)
        each = [path.predict(fits, X) for path, fits in pairs]
        self.path.note_failures()
        return np.tensordot(self.path.family.shares, each, 1)

    def predictor(self, candidate: int) -> Predictor:
        blend, data, members = self.path.family, self.path.data, []
        for family, fits in zip(blend.members, self.fits, strict=True):
            predictor = fits.predictor(0)
            if family.encoded and not blend.encoded:
                predictor = Encoding(data.encoder.ready_for_gaps(data.values), predictor)
            members.append(predictor)
        return BlendPredictor(tuple(members), blend.shares)
