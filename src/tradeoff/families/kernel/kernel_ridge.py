"""Kernel ridge regression with a Gaussian kernel."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np

from tradeoff.base.arrays import Ints, Params
from tradeoff.base.errors import TradeoffError, one_of, real_number
from tradeoff.data.dataset import Dataset
from tradeoff.families.family import Family, Problem
from tradeoff.families.hyperparameter import FeatureValues, Hyperparameter, Values
from tradeoff.families.kernel.basis import LENGTH_SCALE, KernelBasis, rough_targets
from tradeoff.families.kernel.exact import ExactKernelPath, GaussianKernelPath
from tradeoff.families.kernel.learned import LearnedKernelPath
from tradeoff.families.kernel.low_rank import LANDMARK_POOL, LandmarkDesign
from tradeoff.families.linear.least_squares import LeastSquaresPath
from tradeoff.families.linear.likelihood import LikelihoodPath, information
from tradeoff.families.path import FitOptions, Path
from tradeoff.families.scaling import Scaling
from tradeoff.losses.loss import Loss
from tradeoff.runtime.seeds import stream
from tradeoff.search.space import Range, Space
from tradeoff.solvers.kernels.evidence import max_marginal_likelihood
from tradeoff.solvers.kernels.radial import SHAPES, Shape

EXACT_ROWS = 3_000  # an eigendecomposition then takes seconds, and grows as the cube
EVIDENCE_ROWS = 400  # enough to set a few dozen length scales, at 50 factorisations a search
_DEFAULT_ROWS = 30, 100_000  # fewer cannot set a length scale, and more are slow to little gain
_LEARNED_ALPHAS = 3e-4, 3e-3, 0.02, 0.1, 0.5, 2.5, 12  # each costs a factorisation in every fold
_GLM_ALPHAS = 0.003, 0.02, 0.1, 0.4, 1.5, 6, 25  # for any loss but squared error
ALPHA = Hyperparameter("alpha", positive=True, points=23, stiffens=True)


@dataclass(frozen=True, repr=False)
class KernelRidge(Family):
    """Ridge regression with a free intercept and a kernel of r = ‖x − x′‖ / length_scale.

    With thousands of rows the kernel is approximated at a lower rank.

    Each hyperparameter is one value, a list to try, a `Range`, or left out for the data to decide.

    Parameters
    ----------
    length_scale
        The distance over which the fit can change. A dict by column gives each feature its own.
    alpha
        The penalty.
    kernel
        "gaussian" is exp(−r²/2), for smooth targets. "laplace" is exp(−r), for rough ones.
        "matern" is (1 + √3·r)·exp(−√3·r), which lies between them.
    standardize
        Whether a length scale counts standard deviations, rather than the feature's own units.
    per_feature
        Whether to learn how much each feature counts. The Gaussian kernel sets a length scale for
        each by marginal likelihood. The others weigh them by the gradients of a first fit.
    linear
        Whether to add x·x′ to the kernel. A number is that term's weight.
    keep_rows
        A kernel predicts from its training rows, and so its model holds them. If False, as in the
        default comparison, the model is a close copy with bumps between the rows, and holds none.

    Examples
    --------
    >>> from tradeoff import fit
    >>> fit([0, 1, 2], [0, 5, 0], KernelRidge(0.5, alpha=1e-9)).predict([1]).round(6)
    array([5.])
    """

    kind: ClassVar[str] = "kernel-ridge"
    losses: ClassVar[type] = Loss
    hyperparameters: ClassVar[tuple[Hyperparameter, ...]] = (LENGTH_SCALE, ALPHA)
    main_hyperparameter: ClassVar[str] = "alpha"
    swept: ClassVar[tuple[str, ...]] = ("alpha",)

    length_scale: FeatureValues = None
    alpha: Values = None
    _: KW_ONLY
    kernel: Shape = "gaussian"
    standardize: bool = True
    per_feature: bool = False
    linear: bool | float = False
    keep_rows: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("kernel", self.kernel, SHAPES)
        if self.learns and not self.standardize:
            raise TradeoffError(
                f"The {self.kernel} kernel learns its features' weights on standardised columns. "
                "Leave standardize on, or give length_scale."
            )
        if not isinstance(self.linear, bool):
            real_number("linear, unless it is True or False,", self.linear, 0)

    @property
    def learns(self) -> bool:
        """Whether each fit weighs the features by the gradients of a first fit."""
        return self.kernel != "gaussian" and self.per_feature and self.length_scale is None

    def dimensions(self, data: Dataset) -> Space:
        if self.learns:
            return self._alphas(data)
        default = None
        if self.length_scale is None:
            spreads = data.spread(data.matrix) / Scaling.of(data, self.standardize).scales
            reach = float(np.linalg.norm(spreads)) or 1.0
            least = 0.03 if np.count_nonzero(spreads) < 3 else 0.1
            default = Range(reach * least, reach * 30, log=True)
        if self.per_feature or isinstance(self.length_scale, dict):
            names = data.schema.names
            space = LENGTH_SCALE.space_by_feature(self.length_scale, data.schema, names, default)
        else:
            space = LENGTH_SCALE.space(self.length_scale, default, complete=True)
        return space | self._alphas(data)

    def _alphas(self, data: Dataset) -> Space:
        """A few values where each is a fit of its own, and otherwise all that can matter."""
        unit = float(data.weights.mean()) * information(data)
        if self.learns or not data.target.squared:
            few = _LEARNED_ALPHAS if data.target.squared else _GLM_ALPHAS
            return ALPHA.space(self.alpha, [unit * alpha for alpha in few], complete=True)
        return ALPHA.space(self.alpha, Range(1e-8 * unit, 1e3 * unit, log=True), complete=True)

    def unsuited_to(self, data: Dataset) -> str | None:
        least, most = _DEFAULT_ROWS
        if len(data) < least:
            return f"under {least} rows"
        return f"over {most:,} rows" if len(data) > most else None

    @property
    def proposes(self) -> bool:
        open_gaussian = self.kernel == "gaussian" and self.length_scale is None
        return open_gaussian and (self.per_feature or self.linear is True)

    def propose(self, data: Dataset, seed: int) -> list[Params]:
        """The scales and linear weight with the highest marginal likelihood, and penalties near."""
        scaling, encoder = Scaling.of(data), data.encoder
        rows = np.sort(stream(seed, "evidence").permutation(len(data))[:EVIDENCE_ROWS])
        units = np.where(self.standardize | np.isinf(scaling.scales), 1.0, scaling.scales)
        Z = scaling(data.matrix[rows])
        if not self.per_feature:
            Z, units = Z * units / units.max(), np.full(len(units), units.max())
        owners = encoder.sources if self.per_feature else np.zeros_like(encoder.sources)
        found = max_marginal_likelihood(
            Z, owners, rough_targets(data)[rows], data.weights[rows], bool(self.linear)
        )
        scales = found.scales * units[np.searchsorted(owners, np.arange(len(found.scales)))]
        names = (
            [LENGTH_SCALE.key(n) for n in data.schema.names]
            if self.per_feature
            else ["length_scale"]
        )
        values = dict(zip(names, map(_short, scales), strict=True))
        slope = found.linear / units.max() ** 2 if self.linear is True else float(self.linear)
        alphas = self.dimensions(data)["alpha"].grid
        if self.alpha is None and data.target.squared:
            size = min(len(data), EXACT_ROWS) * (1 + slope * np.square(units).sum())
            lowest = max(found.alpha / 10, 1e-12 * size) * data.weights.mean()
            alphas = tuple(map(_short, lowest * np.logspace(0, 4, 17)))
        last = {"linear": _short(slope)} if self.linear is True else {}
        return [values | {"alpha": alpha} | last for alpha in alphas]

    def basis(self, data: Dataset, candidate: Params, rows: Ints | slice) -> KernelBasis:
        """The candidate's kernel, with a bump at each of these rows."""
        lengths = LENGTH_SCALE.by_column(candidate, data.schema.names)[data.encoder.sources]
        scaling = Scaling.of(data, self.standardize)
        slope = float(candidate.get("linear", self.linear))
        return KernelBasis(
            scaling, lengths, scaling(data.matrix[rows]) / lengths, slope, self.kernel
        )

    def design(
        self, data: Dataset, candidates: list[Params], options: FitOptions
    ) -> LandmarkDesign:
        """For more rows than the exact kernel can take."""
        pool = stream(options.seed, "landmarks").permutation(len(data))[:LANDMARK_POOL]
        hidden = None if self.keep_rows else rough_targets(data)[pool]
        return LandmarkDesign(data, self.basis(data, candidates[0], pool), hidden)

    def path_class(self, problem: Problem) -> type[Path]:
        if self.learns:
            return LearnedKernelPath
        if not problem.target.squared:
            return LikelihoodPath
        if len(problem) > EXACT_ROWS:
            return LeastSquaresPath
        return GaussianKernelPath if self.kernel == "gaussian" else ExactKernelPath


def _short(value: float) -> float:
    return float(f"{value:.3g}")
