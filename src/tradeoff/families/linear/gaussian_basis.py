"""Ridge regression on Gaussian bumps along one feature."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np

from tradeoff.base.arrays import Floats, Params
from tradeoff.base.errors import TradeoffError, listing
from tradeoff.data.dataset import Dataset
from tradeoff.families.hyperparameter import Hyperparameter, Values
from tradeoff.families.linear.design import Design, Penalty, SufficientStats, Unfit
from tradeoff.families.linear.family import ALPHA, ALPHA_PER_ROW, Penalised, default_alphas
from tradeoff.families.path import FitOptions
from tradeoff.search.space import Range, Space

N_CENTERS = Hyperparameter("n_centers", least=1, most=3_000, integer=True, points=8)
WIDTH = Hyperparameter("width", positive=True, points=6, stiffens=True)
_CENTERS = Hyperparameter("centers", least=-np.inf)
_DEFAULT_CENTERS = 24  # as in the textbook picture of bias and variance


@dataclass(frozen=True, repr=False)
class GaussianBasis(Penalised):
    """Ridge regression on bumps exp(−(x − centre)² / 2·width²) along one feature.

    Each hyperparameter is one value, a list to try, a `Range`, or left out for the data to decide.

    Parameters
    ----------
    n_centers
        How many bumps to space evenly over the data.
    width
        Their width, in the feature's units.
    alpha
        The penalty on their coefficients.
    centers
        Their positions, in place of `n_centers`.
    alpha_per_row
        The penalty as `alpha` over the number of rows, or over their total weight.
    intercept
        "free" (not penalised), "penalized" or "none".

    Examples
    --------
    >>> from tradeoff import fit
    >>> fit([0, 1, 2], [0, 5, 0], GaussianBasis(3, 0.5, alpha=1e-9)).predict([1]).round(6)
    array([5.])
    """

    kind: ClassVar[str] = "gaussian-basis"
    hyperparameters: ClassVar[tuple[Hyperparameter, ...]] = (N_CENTERS, WIDTH, ALPHA, ALPHA_PER_ROW)
    main_hyperparameter: ClassVar[str] = "alpha"
    swept: ClassVar[tuple[str, ...]] = ("alpha", "alpha_per_row")

    n_centers: Values = None
    width: Values = None
    alpha: Values = None
    _: KW_ONLY
    centers: Iterable[float] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.centers is not None:
            centers = _CENTERS.check(self.centers)
            if not isinstance(centers, tuple):
                raise TradeoffError("centers lists positions. For a count, use n_centers.")
            if self.n_centers not in (None, N_CENTERS.check(len(centers))):
                raise TradeoffError("Give n_centers or centers, not both.")
            object.__setattr__(self, "centers", centers)

    def dimensions(self, data: Dataset) -> Space:
        if len(data.schema.columns) != 1 or not data.encoder.continuous[0]:
            raise TradeoffError(
                f"GaussianBasis takes one numeric feature, but X has {listing(data.schema.names)}. "
                "For several features or categories, use Spline or KernelRidge."
            )
        count = _DEFAULT_CENTERS if self.centers is None else len(tuple(self.centers))
        space = N_CENTERS.space(self.n_centers, count)
        span = float(np.ptp(data.matrix[:, 0])) or 1.0
        narrowest = span / max(*space["n_centers"].grid, 3)
        space |= WIDTH.space(self.width, Range(narrowest, span / 2, log=True), complete=True)
        weight = float(data.weights.sum())
        value = getattr(self, self.penalty.name)
        default = default_alphas(data, weight, weight)
        return space | self.penalty_for(data).space(value, default, complete=True)

    def design(self, data: Dataset, candidates: list[Params], options: FitOptions) -> "BumpDesign":
        x, count = data.matrix[:, 0], candidates[0]["n_centers"]
        if self.centers is not None:
            centres = np.array(self.centers)
        elif count == 1:
            centres = np.array([(x.min() + x.max()) / 2])
        else:
            centres = np.linspace(x.min(), x.max(), count)
        basis = BumpBasis(centres, candidates[0]["width"], data.matrix.shape[1] - 1)
        return BumpDesign(self, data, basis, self.alpha_unit(data, options))


@dataclass(frozen=True, eq=False)
class BumpBasis:
    """The constant, the bumps, and the mark of an empty cell if the matrix has one."""

    centres: Floats
    scale: float
    marks: int

    @property
    def width(self) -> int:
        return 1 + len(self.centres) + self.marks

    def rows(self, X: Floats) -> Floats:
        bumps = np.exp(-0.5 * np.square((X[:, :1] - self.centres) / self.scale))
        return np.hstack([np.ones((len(X), 1)), bumps, X[:, 1:]])


class BumpDesign(Design):
    """Every bump's coefficient costs the same."""

    def __init__(
        self, family: GaussianBasis, data: Dataset, basis: BumpBasis, alpha_unit: float
    ) -> None:
        self.family, self.alpha_unit = family, alpha_unit
        constant = np.arange(basis.width) == 0
        super().__init__(data, basis, constant, free_intercept=family.intercept == "free")

    def penalties(self, candidates: list[Params], whole: SufficientStats) -> list[Penalty | Unfit]:
        diagonal = np.ones(self.width)
        diagonal[0] = {"free": 0, "penalized": 1, "none": np.inf}[self.family.intercept]
        alphas = self.family.given_penalties(candidates) * self.alpha_unit
        return [Penalty(np.arange(len(candidates)), diagonal, alphas)]
