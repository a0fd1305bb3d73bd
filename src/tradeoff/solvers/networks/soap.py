"""Adam in the eigenvectors of a weight matrix's gradients: SOAP (Vyas and others, 2024).

Adam gives each weight a step size of its own, which does not help where inputs or units are
correlated. Along these eigenvectors they are not, so far fewer steps are needed.
"""

import numpy as np
from numpy.typing import NDArray

Singles = NDArray[np.float32]

_MEAN_MEMORY, _SQUARE_MEMORY, _AXES_MEMORY = 0.9, 0.97, 0.95  # what is kept of each at an update
_STEPS_A_SAMPLE, _STEPS_A_TURN = 4, 40  # between gradients that the axes see, and between new axes
_MOST_TURNED = 300  # a longer side keeps its own axes, since eigenvectors cost its cube
_FLOOR = 1e-8  # under a gradient's size, so that one of 0 makes no step


class _Axes:
    """The eigenvectors of a running mean of G·Gᵀ, for each of a stack of matrices G."""

    def __init__(self, stack: int, size: int, most: int) -> None:
        self.products = np.zeros((stack, size, size), np.float32) if 1 < size <= most else None
        self.vectors: Singles | None = None

    def sample(self, gradients: Singles) -> None:
        if self.products is not None:
            self.products *= _AXES_MEMORY
            self.products += gradients @ gradients.mT

    def turn(self) -> None:
        if self.products is not None:
            self.vectors = np.linalg.eigh(self.products)[1]


class Soap:
    """For a stack of matrices, (stack, rows, columns). Unless it `turns`, it is plain Adam."""

    def __init__(self, shape: tuple[int, ...], turns: bool = True) -> None:
        stack, *sides = shape
        self.left, self.right = (_Axes(stack, size, _MOST_TURNED * turns) for size in sides)
        self.mean, self.square = np.zeros((2, *shape), np.float32)  # along the axes
        self.steps = 0

    def direction(self, gradients: Singles) -> Singles:
        """What to subtract from the weights, times the learning rate. Its entries are near ±1."""
        self.steps += 1
        early = self.steps < _STEPS_A_TURN
        if early or self.steps % _STEPS_A_SAMPLE == 0:
            self.left.sample(gradients)
            self.right.sample(gradients.mT)
        if self.steps % _STEPS_A_TURN == 0 or (early and self.steps in (5, 10, 20)):
            mean = self._from_axes(self.mean)
            self.left.turn()
            self.right.turn()
            self.mean = self._to_axes(mean)
        turned = self._to_axes(gradients)
        self.mean += (1 - _MEAN_MEMORY) * (turned - self.mean)
        self.square += max(1 - _SQUARE_MEMORY, 1 / self.steps) * (turned * turned - self.square)
        return self._from_axes(self.mean / (np.sqrt(self.square) + _FLOOR))

    def _to_axes(self, matrices: Singles) -> Singles:
        left, right = self.left.vectors, self.right.vectors
        matrices = matrices if left is None else left.mT @ matrices
        return matrices if right is None else matrices @ right

    def _from_axes(self, matrices: Singles) -> Singles:
        left, right = self.left.vectors, self.right.vectors
        matrices = matrices if left is None else left @ matrices
        return matrices if right is None else matrices @ right.mT
