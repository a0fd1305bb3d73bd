"""A multilayer perceptron, and its training by small batches in single precision.

A hidden unit gives z·(1 + tanh z), which is the SiLU of 2z. The learning rate does not depend on
when training will end, and the result is a mean over the latest steps. So one run holds every
shorter one, as in boosting.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from tradeoff.base import tuned
from tradeoff.base.arrays import Floats, Ints, blocks
from tradeoff.solvers.networks.soap import Singles, Soap

# The cost's derivatives by the outputs, (rows, outputs), from some rows and their outputs.
Gradient = Callable[[Ints, Singles], Floats]

_WARM_UP = 20  # steps over which the learning rate rises, while the optimiser knows little
_FULL_RATE_STEPS = 100  # from about here, the rate falls as 1/√steps
_AVERAGING = 12  # step t counts as t to this power, so the mean rests on the last tenth or so
_WEIGHT_DECAY = 0.01
_FIRST_SCALE = 0.7  # of every input
_SCALE_RATE = 6  # times the others' rate, so that an input without effect is soon turned down
_BATCH_ROWS = 32, 1_024


@dataclass(frozen=True, eq=False)
class Perceptron:
    """Each of the `layers` is (inputs + 1, outputs), with the biases as its last row."""

    layers: tuple[Floats, ...]

    def __call__(self, X: Floats) -> Floats:
        *hidden, last = self.layers
        outputs = np.empty((len(X), last.shape[1]))
        for block in blocks(len(X), len(self.layers) * len(last)):
            units = X[block]
            for layer in hidden:
                units = units @ layer[:-1] + layer[-1]
                units *= 1 + np.tanh(units)
            outputs[block] = units @ last[:-1] + last[-1]
        return outputs


class Training:
    """A run that can be continued. Its outputs start at 0, and should move by about 1.

    Inside, a layer is (outputs, inputs + 1), and the rows of a batch lie along the last axis.
    """

    def __init__(
        self,
        X: Singles,
        weights: Floats,
        gradient: Gradient,
        width: int,
        outputs: int,
        rng: np.random.Generator,
    ) -> None:
        self.X, self.gradient, self.steps = X, gradient, 0
        self.scales = np.full((1, 1, X.shape[1]), _FIRST_SCALE, np.float32)
        first = _random_layers(rng, 1, X.shape[1], width)
        inner = _random_layers(rng, tuned.HIDDEN_LAYERS - 1, width, width)
        last = np.zeros((1, outputs, width + 1), np.float32)
        self.stacks = [self.scales, first, inner, last]
        self.means = [stack.copy() for stack in self.stacks]
        self.slopes = [np.zeros_like(stack) for stack in self.stacks]
        self.optimisers = [Soap(each.shape, turns=each is not self.scales) for each in self.stacks]
        self.layers, self.layer_slopes = _layers(self.stacks), _layers(self.slopes)
        # Half of a row's weight is in how often it is drawn, and half in its gradient. All in
        # either would leave a few rows to make most of a batch's noise.
        self.roots = np.sqrt(weights / weights.mean())
        size = int(np.clip(len(X) // tuned.STEPS_A_PASS, *_BATCH_ROWS))
        self.batches = _batches(self.roots, size, rng)
        self.inputs = [np.ones((layer.shape[1], size), np.float32) for layer in self.layers]

    def run_to(self, steps: int) -> Perceptron:
        while self.steps < steps:
            self.steps += 1
            self._differentiate(next(self.batches))
            self._descend()
        first, *others = (layer.T.astype(float) for layer in _layers(self.means))
        first[:-1] *= self.means[0].reshape(-1, 1)
        return Perceptron((first, *others))

    def _differentiate(self, rows: Ints) -> None:
        """Fills `slopes` with the gradient of the batch's mean cost, by backpropagation."""
        X, inputs, bends = self.X[rows].T, self.inputs, []
        np.multiply(X, self.scales.reshape(-1, 1), out=inputs[0][:-1])
        for layer, below, above in zip(self.layers, inputs, inputs[1:], strict=False):
            z = layer @ below
            gate = np.tanh(z)
            gate += 1
            units = np.multiply(z, gate, out=above[:-1])
            bend = np.subtract(2, gate, out=z)  # the unit's derivative is gate + unit·(2 − gate)
            bend *= units
            bend += gate
            bends.append(bend)
        by_output = self.gradient(rows, (self.layers[-1] @ inputs[-1]).T).T
        back = (by_output * (self.roots[rows] / len(rows))).astype(np.float32)
        for place in reversed(range(len(self.layers))):
            np.matmul(back, inputs[place].T, out=self.layer_slopes[place])
            back = np.dot(self.layers[place][:, :-1].T, back)
            if place:
                back *= bends[place - 1]
        self.slopes[0][:] = np.einsum("cr,cr->c", back, X)

    def _descend(self) -> None:
        steps = self.steps
        rate = tuned.NETWORK_RATE * min(1, steps / _WARM_UP) / (1 + steps / _FULL_RATE_STEPS) ** 0.5
        parts = zip(self.stacks, self.slopes, self.optimisers, self.means, strict=True)
        for stack, slopes, optimiser, mean in parts:
            stack *= 1 - rate * _WEIGHT_DECAY
            stack -= (
                rate * (_SCALE_RATE if stack is self.scales else 1) * optimiser.direction(slopes)
            )
            mean += (1 + _AVERAGING) / (steps + _AVERAGING) * (stack - mean)


def _layers(stacks: list[Singles]) -> list[Singles]:
    """Views of the matrices from the inputs to the outputs. The first stack is the scales."""
    return [layer for stack in stacks[1:] for layer in stack]


def _random_layers(rng: np.random.Generator, count: int, inputs: int, outputs: int) -> Singles:
    """They pass on about the spread that they are given."""
    spreads = np.append(np.full(inputs, inputs**-0.5), 0.5)
    return (spreads * rng.normal(size=(count, outputs, inputs + 1))).astype(np.float32)


def _batches(chances: Floats, size: int, rng: np.random.Generator) -> Iterator[Ints]:
    """Shuffled passes, which draw each row as nearly as possible in proportion to its chance."""
    count = size * -(-len(chances) // size)
    ends = np.cumsum(chances) * (count / chances.sum())
    while True:
        rows = np.searchsorted(ends[:-1], np.arange(count) + rng.random())
        yield from rng.permutation(rows).reshape(-1, size)
