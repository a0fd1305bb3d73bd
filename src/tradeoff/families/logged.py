"""A predictor that takes the logarithms of some of its inputs."""

from dataclasses import dataclass, replace
from typing import Any, Self

from tradeoff.base.arrays import Floats
from tradeoff.data.columns.frames import with_logarithms


@dataclass(frozen=True, eq=False)
class Logged:
    """`inner` was fitted to the logarithms of some columns.

    It reads an encoded matrix or the caller's table alike, and serves as a predictor or as `Fits`.
    """

    inner: Any
    places: tuple[int, ...]

    def predict(self, X: Any) -> Floats:
        return self.inner.predict(with_logarithms(X, self.places))

    def predictor(self, candidate: int) -> Self:
        return replace(self, inner=self.inner.predictor(candidate))
