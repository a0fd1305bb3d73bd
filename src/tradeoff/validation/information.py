"""AIC, BIC and Mallows' Cp: the training error, with a penalty for each degree of freedom.

Rows count as independent, and weights as relative: n is the number of rows.
"""

from dataclasses import dataclass

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.base.errors import TradeoffError
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import Criterion
from tradeoff.data.target import Target
from tradeoff.families.abilities import Iterative, Smoother
from tradeoff.families.family import Family, Problem
from tradeoff.families.path import Path
from tradeoff.losses.loss import Deviance

INFORMATION: tuple[Criterion, ...] = "aic", "bic", "cp"
INTERPOLATES = "it leaves no degree of freedom for the noise"

# Cp takes the noise from a fit that spends at most this share of the rows. Nearer to
# interpolating, a penalised fit's residuals shrink faster than its degrees of freedom run out.
_MOST_DF_SHARE_FOR_NOISE = 0.75
_LEAST_RESIDUAL_DF = 1 - 1e-6  # one degree of freedom, less what rounding may take from it
_LEAST_ONE_MINUS_LEVERAGE = 1e-8  # below this, GCV would divide rounding error by rounding error


def why_undefined(criterion: Criterion, family: Family, problem: Problem) -> str | None:
    """What the criterion needs and this family or loss lacks, if anything."""
    loss = problem.target.loss
    if criterion == "gcv":
        if not problem.target.squared:
            return f"is derived for squared error, and the loss is '{loss.name}'"
        if not family.offers(Smoother, problem):
            return f"needs a linear smoother, and {family.name} is none"
    elif not isinstance(loss, Deviance):
        return f"needs a likelihood, and the loss '{loss.name}' has none"
    elif criterion == "cp" and loss.fixed_dispersion:
        return (
            f"estimates the noise's scale, which the loss '{loss.name}' fixes: 'aic' is its equal"
        )
    elif not (family.offers(Smoother, problem) or family.offers(Iterative, problem)):
        return f"charges for degrees of freedom (edf), and {family.name} has no count of them"
    return None


def refuse_undefined(criterion: Criterion, family: Family, problem: Problem) -> None:
    if why := why_undefined(criterion, family, problem):
        raise TradeoffError(f"cv='{criterion}' {why}. Give a number of folds.")


def edf_of(path: Path) -> Floats:
    """Each candidate's effective degrees of freedom, or NaN if the path has no count of them."""
    if isinstance(path, Smoother):
        return path.edf()
    if isinstance(path, Iterative):
        return path.working_edf()
    return np.full(len(path.candidates), np.nan)


def one_minus_mean_leverage(edf: Floats, rows: int) -> Floats:
    """1 − the mean leverage, by which GCV divides the residuals; NaN if the fit interpolates."""
    one_minus_leverage = 1 - edf / rows
    return np.where(one_minus_leverage < _LEAST_ONE_MINUS_LEVERAGE, np.nan, one_minus_leverage)


@dataclass(frozen=True)
class InformationCriteria:
    """The criteria for fits to so many `rows`.

    `train` is the mean training loss, and `edf` that of one target. Both have the candidates along
    their last axis. A fit that leaves under one degree of freedom gets NaN.
    """

    rows: int
    target: Target
    floor: float = 0.0  # a training error below it is rounding

    @classmethod
    def of(cls, data: Dataset) -> "InformationCriteria":
        return cls(len(data), data.target, data.rounding_floor())

    def df_share(self, edf: Floats) -> Floats:
        """The share of all degrees of freedom that a fit takes."""
        return edf / self._total_df

    @property
    def _total_df(self) -> int:
        return self.rows * max(len(self.target.classes) - 1, 1)

    def _usable(self, edf: Floats) -> Floats:
        return np.where(self._total_df - edf >= _LEAST_RESIDUAL_DF, edf, np.nan)

    def _penalty(self, criterion: Criterion, edf: Floats) -> Floats:
        """The criterion's penalty on the scale of the deviance, for one target."""
        return self._usable(edf) * (np.log(self.rows) if criterion == "bic" else 2)

    def noise(self, train: Floats, edf: Floats) -> Floats:
        """Cp's σ²: RSS/(n − edf) of the most flexible fit that leaves enough, or else the least.

        The last axis is kept, with length 1.
        """
        edf = np.where(np.isfinite(train), self._usable(edf), np.nan)
        enough = self.df_share(edf) <= _MOST_DF_SHARE_FOR_NOISE
        preference = np.nan_to_num(np.where(enough, edf, -edf), nan=-np.inf)
        chosen = preference.argmax(axis=-1, keepdims=True)
        return np.take_along_axis(train / (1 - self.df_share(edf)), chosen, axis=-1)

    def adjustment(
        self, criterion: Criterion, edf: Floats, noise: Floats | float
    ) -> tuple[Floats, Floats]:
        """The factor and the addend that turn a training loss into the criterion as a mean loss.

        That is in the same order as the criterion itself. Only Cp reads the `noise`.
        """
        penalty = self._penalty(criterion, edf) / self.rows
        ones, zeros = np.ones_like(penalty), np.zeros_like(penalty)
        if criterion == "cp":
            return ones, penalty * noise
        if self.target.loss.fixed_dispersion:
            return ones, penalty * len(self.target.names) / self.target.loss.deviance_factor
        return np.exp(penalty), zeros

    def as_error(self, criterion: Criterion, train: Floats, edf: Floats) -> Floats:
        """The criterion on the scale of a mean loss, where it can be laid beside the risk."""
        if criterion == "gcv":
            return train / np.square(one_minus_mean_leverage(edf, self.rows))
        factor, addend = self.adjustment(criterion, edf, self.noise(train, edf))
        return train * factor + addend

    def value(self, criterion: Criterion, train: Floats, edf: Floats) -> Floats:
        """The criterion as textbooks give it."""
        if criterion == "cp":
            return self.as_error(criterion, train, edf)
        targets = len(self.target.names)
        penalty = targets * self._penalty(criterion, edf)
        if self.target.loss.fixed_dispersion:
            return self.target.loss.deviance_factor * self.rows * train + penalty
        least = max(self.floor, np.finfo(float).tiny)
        return targets * self.rows * np.log(np.maximum(train, least) / targets) + penalty


def columns(data: Dataset, family: Family, train: Floats, edf: Floats) -> dict[str, Floats]:
    """The criteria that are defined for this family on these rows, by their names."""
    if data.groups is not None or data.time is not None:
        return {}
    criteria = InformationCriteria.of(data)
    defined = [each for each in INFORMATION if not why_undefined(each, family, data)]
    values = {str(each): criteria.value(each, train, edf) for each in defined}
    return {name: own for name, own in values.items() if np.isfinite(own).any()}
