"""Kernel ridge regression with a Gaussian kernel."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np

from tradeoff.base.errors import real_number
from tradeoff.base.types import Params
from tradeoff.data.dataset import Dataset
from tradeoff.families.family import Family, by_feature
from tradeoff.families.hyper import FeatureValues, Hyper, Values
from tradeoff.families.kernel_paths import ExactKernelPath, KernelBasis, LowRankKernelPath
from tradeoff.families.path import Path, Setting
from tradeoff.families.scaling import Scaling
from tradeoff.linalg.evidence import most_likely
from tradeoff.runtime.seeds import stream
from tradeoff.search.space import Range, Space

EXACT_ROWS = 3_000
EVIDENCE_ROWS = 400
LENGTH_SCALE = Hyper("length_scale", positive=True, by_feature=True, points=9)
ALPHA = Hyper("alpha", positive=True, points=23)


@dataclass(frozen=True, repr=False)
class KernelRidge(Family):
    """The kernel exp(−‖x − x′‖² / 2·`length_scale`²), with a free intercept.

    With `standardize`, a length scale counts standard deviations. `per_feature=True`, or a dict by
    column, gives each feature its own. `linear` adds x·x′ to the kernel; a number is its weight.
    Above 3,000 rows the kernel is approximated at a lower rank.
    """

    kind: ClassVar[str] = "kernel-ridge"
    hypers: ClassVar[tuple[Hyper, ...]] = (LENGTH_SCALE, ALPHA)
    complexity: ClassVar[str] = "alpha"
    swept: ClassVar[tuple[str, ...]] = ("alpha",)
    smoother: ClassVar[bool] = True
    shares_folds: ClassVar[bool] = True
    leaves_one_out: ClassVar[bool] = True

    length_scale: FeatureValues = None
    alpha: Values = None
    _: KW_ONLY
    standardize: bool = True
    per_feature: bool = False
    linear: bool | float = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.linear, bool):
            real_number("linear, unless it is True or False,", self.linear, 0)

    def dimensions(self, data: Dataset) -> Space:
        default = None
        if self.length_scale is None:
            spreads = data.spread(data.matrix) / Scaling.of(data, self.standardize).scales
            reach = float(np.linalg.norm(spreads)) or 1.0
            default = Range(reach * (0.03 if len(spreads) < 3 else 0.1), reach * 30, log=True)
        if by_feature(self, LENGTH_SCALE):
            names = data.schema.names
            space = LENGTH_SCALE.space_by_feature(self.length_scale, data.schema, names, default)
        else:
            space = LENGTH_SCALE.space(self.length_scale, default, complete=True)
        weight = float(data.weights.mean())
        alphas = Range(1e-8 * weight, 1e3 * weight, log=True)
        return space | ALPHA.space(self.alpha, alphas, complete=True)

    def gradient_obstacle(self, data: Dataset) -> str | None:
        return f"the exact kernel ends at {EXACT_ROWS:,} rows" if len(data) > EXACT_ROWS else None

    @property
    def proposes(self) -> bool:
        return self.length_scale is None and (self.per_feature or self.linear is True)

    def propose(self, data: Dataset, seed: int) -> list[Params]:
        """The scales and linear weight with the highest marginal likelihood, and penalties near."""
        scaling, encoder = Scaling.of(data), data.encoder
        rows = np.sort(stream(seed, "evidence").permutation(len(data))[:EVIDENCE_ROWS])
        units = scaling.scales if not self.standardize else np.ones(len(scaling.scales))
        Z = scaling(data.matrix[rows])
        if not self.per_feature:
            Z, units = Z * units / units.max(), np.full(len(units), units.max())
        owners = encoder.sources * self.per_feature
        found = most_likely(Z, owners, data.y[rows], data.weights[rows], bool(self.linear))
        scales = found.scales * units[np.searchsorted(owners, np.arange(len(found.scales)))]
        names = (
            [f"length_scale[{n}]" for n in data.schema.names]
            if self.per_feature
            else ["length_scale"]
        )
        values = dict(zip(names, map(_short, scales), strict=True))
        slope = found.linear / units.max() ** 2 if self.linear is True else float(self.linear)
        alphas = self.dimensions(data)["alpha"].grid
        if self.alpha is None:
            size = min(len(data), EXACT_ROWS) * (1 + slope * np.square(units).sum())
            lowest = max(found.alpha / 10, 1e-12 * size) * data.weights.mean()
            alphas = tuple(map(_short, lowest * np.logspace(0, 4, 17)))
        last = {"linear": _short(slope)} if self.linear is True else {}
        return [values | {"alpha": alpha} | last for alpha in alphas]

    def path(self, data: Dataset, candidates: list[Params], setting: Setting) -> Path:
        lengths = LENGTH_SCALE.by_column(candidates[0], data.schema.names)[data.encoder.sources]
        scaling = Scaling.of(data, self.standardize)
        slope = float(candidates[0].get("linear", self.linear))
        if len(data) > EXACT_ROWS:
            return LowRankKernelPath(data, candidates, setting, scaling, lengths, slope)
        basis = KernelBasis(scaling, lengths, scaling(data.matrix) / lengths, slope)
        return ExactKernelPath(data, candidates, setting, basis)


def _short(value: float) -> float:
    return float(f"{value:.3g}")
