"""The links: from a prediction to the linear predictor η, on which a model's terms add up."""

from typing import ClassVar

import numpy as np
from scipy.special import expit, softmax

from tradeoff.base.arrays import Floats

LEAST_MEAN = 1e-100  # below every number that a table may hold, and its powers stay finite
LEAST_PROBABILITY = 1e-15  # a certainty that proves wrong costs 35, and not infinity
_LARGEST_LOG = 200  # above that of every number that a table may hold


class Link:
    """The identity, and what the other links override. Arrays have their outputs last."""

    name: ClassVar[str] = "identity"

    def __call__(self, means: Floats) -> Floats:
        return means

    def inverse(self, eta: Floats) -> Floats:
        return eta

    def slope(self, means: Floats) -> Floats:
        """The derivative of a mean by its own η."""
        return np.ones_like(means)

    def unit(self, y: Floats) -> float:
        """The size of a large change in η, for these targets."""
        return float(y.std(axis=0).max()) or 1.0


class LogLink(Link):
    name: ClassVar[str] = "log"

    def __call__(self, means: Floats) -> Floats:
        return np.log(np.maximum(means, LEAST_MEAN))

    def inverse(self, eta: Floats) -> Floats:
        return np.exp(np.clip(eta, -_LARGEST_LOG, _LARGEST_LOG))

    def slope(self, means: Floats) -> Floats:
        return means

    def unit(self, y: Floats) -> float:
        return 1.0


class LogitLink(Link):
    """Two classes have one η, the log odds of the second. More have one each, which sum to 0."""

    name: ClassVar[str] = "logit"

    def __call__(self, means: Floats) -> Floats:
        logs = np.log(np.maximum(means, LEAST_PROBABILITY))
        if means.shape[-1] == 2:
            return logs[..., 1:] - logs[..., :1]
        return logs - logs.mean(axis=-1, keepdims=True)

    def inverse(self, eta: Floats) -> Floats:
        if eta.shape[-1] == 1:
            return expit(np.concatenate([-eta, eta], axis=-1))
        return softmax(eta, axis=-1)

    def slope(self, means: Floats) -> Floats:
        return means * (1 - means)

    def unit(self, y: Floats) -> float:
        return 1.0


IDENTITY, LOG, LOGIT = Link(), LogLink(), LogitLink()
LINKS = {link.name: link for link in (IDENTITY, LOG, LOGIT)}
