"""Ridge regression on Gaussian bumps along one feature."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np

from tradeoff.base.errors import TradeoffError, listing
from tradeoff.base.types import Floats, Params
from tradeoff.data.dataset import Dataset
from tradeoff.families.hyper import Hyper, Values
from tradeoff.families.linear import LinearPath, Run, Summary
from tradeoff.families.path import Setting
from tradeoff.families.penalty import ALPHA, ALPHA_PER_ROW, Penalised, default_alphas
from tradeoff.search.space import Range, Space

N_CENTERS = Hyper("n_centers", least=1, most=3_000, integer=True, points=8)
WIDTH = Hyper("width", positive=True, points=6)
_CENTERS = Hyper("centers", least=-np.inf)


@dataclass(frozen=True, repr=False)
class GaussianBasis(Penalised):
    """Bumps exp(−(x − centre)² / 2·`width`²), with `width` in the feature's units.

    The centres are evenly spaced over the data unless `centers` lists them.
    """

    kind: ClassVar[str] = "gaussian-basis"
    hypers: ClassVar[tuple[Hyper, ...]] = (N_CENTERS, WIDTH, ALPHA, ALPHA_PER_ROW)
    complexity: ClassVar[str] = "alpha"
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
        count = 24 if self.centers is None else len(tuple(self.centers))
        space = N_CENTERS.space(self.n_centers, count)
        span = float(np.ptp(data.matrix[:, 0])) or 1.0
        narrowest = span / max(*space["n_centers"].grid, 3)
        space |= WIDTH.space(self.width, Range(narrowest, span / 2, log=True), complete=True)
        weight = float(data.weights.sum())
        value = getattr(self, self.penalty.name)
        return space | self.penalty.space(value, default_alphas(weight, weight), complete=True)

    def path(self, data: Dataset, candidates: list[Params], setting: Setting) -> "BumpPath":
        return BumpPath(self, data, candidates, setting)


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


class BumpPath(LinearPath):
    def __init__(
        self, family: GaussianBasis, data: Dataset, candidates: list[Params], setting: Setting
    ) -> None:
        x, count = data.matrix[:, 0], candidates[0]["n_centers"]
        if family.centers is not None:
            centres = np.array(family.centers)
        elif count == 1:
            centres = np.array([(x.min() + x.max()) / 2])
        else:
            centres = np.linspace(x.min(), x.max(), count)
        basis = BumpBasis(centres, candidates[0]["width"], data.matrix.shape[1] - 1)
        self.penalty = np.ones(basis.width)
        self.penalty[0] = {"free": 0, "penalized": 1, "none": np.inf}[family.intercept]
        discrete = np.arange(basis.width) == 0
        free = family.intercept == "free"
        super().__init__(data, candidates, setting, basis, discrete, free_intercept=free)

    def solve(self, summary: Summary) -> list[Run]:
        return self.penalised(summary, np.arange(len(self.candidates)), self.penalty, self.alphas())
