"""A small neural network."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from tradeoff.base import tuned
from tradeoff.base.arrays import Floats, Ints, Params, blocks
from tradeoff.data.dataset import Dataset
from tradeoff.families.family import Family, Problem
from tradeoff.families.hyperparameter import Hyperparameter, Values
from tradeoff.families.output import on_link
from tradeoff.families.path import FitOptions, Path, Predictor
from tradeoff.families.scaling import Softening
from tradeoff.families.stopping import StoppingPath
from tradeoff.losses.loss import Loss
from tradeoff.runtime.seeds import stream
from tradeoff.runtime.threads import one_thread
from tradeoff.search.space import Space
from tradeoff.solvers.glm.objective import information
from tradeoff.solvers.networks.perceptron import Gradient, Perceptron, Training
from tradeoff.solvers.networks.soap import Singles

WIDTH = Hyperparameter("width", least=1, most=1_024, integer=True, points=4, by_ratio=True)
STEPS = Hyperparameter("steps", least=1, most=1_000_000, integer=True, points=15)

_DEFAULT_STEPS = 12, 25, 35, 50, 70, 100, 140, 200, 280, 400, 560, 800, 1_120, 1_600
_DEFAULT_WIDTHS = 32, 96  # the least and the most
_WIDTH_STEP = 16  # matrix products are quickest at its multiples
_MOST_COLUMNS = 1_000
_GRAIN = 2**-15  # of a standard deviation, far below what it can resolve
_LARGEST_GRADIENT = 1e8  # times the usual one; a larger one's powers overflow in single precision


@dataclass(frozen=True, repr=False)
class Network(Family):
    """A neural network of four hidden layers, for smooth targets that many columns shape together.

    It pays from about a thousand rows. It scales the columns itself, draws in their far-out values,
    and learns how much each one counts. The seed sets its start and the order of the rows.

    Each hyperparameter is one value, a list to try, a `Range`, or left out for the data to decide.

    Parameters
    ----------
    width
        The units in each layer. Left out, it is 32 to 96, by the number of rows.
    steps
        How many batches of rows it learns from. A batch is a 32nd of the rows, but 32 to 1,024.
        Left out, steps are taken until the held-out error stops falling, up to 1,600.

    Examples
    --------
    >>> from tradeoff import fit
    >>> x = np.linspace(-2, 2, 200)
    >>> fit(x, x**2, Network(steps=300)).predict([1]).round(1)
    array([1.])
    """

    kind: ClassVar[str] = "network"
    losses: ClassVar[type] = Loss
    hyperparameters: ClassVar[tuple[Hyperparameter, ...]] = (STEPS, WIDTH)
    main_hyperparameter: ClassVar[str] = "steps"
    swept: ClassVar[tuple[str, ...]] = ("steps",)

    width: Values = None
    steps: Values = None

    def dimensions(self, data: Dataset) -> Space:
        """More rows can train more units."""
        width = _WIDTH_STEP * round(tuned.UNITS_A_ROOT * np.sqrt(len(data)) / _WIDTH_STEP)
        return WIDTH.space(self.width, int(np.clip(width, *_DEFAULT_WIDTHS))) | STEPS.space(
            self.steps, _DEFAULT_STEPS, complete=True
        )

    def unsuited_to(self, data: Dataset) -> str | None:
        wide = len(data.encoder.sources) > _MOST_COLUMNS
        return f"over {_MOST_COLUMNS:,} columns" if wide else None

    def path_class(self, problem: Problem) -> type[Path]:
        return StoppingNetworkPath if self.steps is None else NetworkPath


@dataclass(frozen=True, eq=False)
class NetworkPredictor:
    """`offset` + `unit` × the perceptron's outputs for the softened columns."""

    softening: Softening
    perceptron: Perceptron
    offset: Floats
    unit: Floats

    def predict(self, X: Floats) -> Floats:
        return self.offset + self.unit * self.perceptron(self.softening(X))


class NetworkPath(Path):
    """The run with the most steps holds all the shorter ones."""

    least_block: ClassVar[int] = 4_096

    def __init__(
        self, family: Network, data: Dataset, candidates: list[Params], options: FitOptions
    ) -> None:
        super().__init__(family, data, candidates, options)
        self.lengths, self.softening = self.values_of("steps").astype(int), Softening.of(data)

    def threads(self) -> AbstractContextManager[None]:
        return one_thread()

    def complexity(self) -> Floats:
        width, inputs = self.values_of("width"), len(self.data.encoder.sources)
        outputs = self.data.target.loss.link(self.data.y[:1]).shape[1]
        inner = (tuned.HIDDEN_LAYERS - 1) * (width + 1)
        return width * (inputs + 1 + inner) + (width + 1) * outputs

    def start(self, rows: Ints | None) -> "NetworkFits":
        data, loss = self.data, self.data.target.loss
        rows = np.arange(len(data)) if rows is None else rows
        X = np.empty((len(rows), data.matrix.shape[1]), np.float32)
        for block in blocks(*X.shape):
            X[block] = _rounded(self.softening(data.matrix[rows[block]]))
        y, weights = data.y[rows], data.weights[rows]
        constant = loss.best_constant(y, weights)
        offset = loss.link(constant)
        # Each target has its own, or a small one would go unlearned beside a large one.
        unit = np.array([loss.link.unit(y[:, [k]]) for k in range(len(offset))])
        gradient = _gradient(data, y, constant, unit)
        width, rng = self.candidates[0]["width"], stream(self.options.seed, "network")
        training = Training(X, weights, gradient, width, len(offset), rng)
        return NetworkFits(self, training, offset, unit)

    def fit(self, rows: Ints | None = None) -> "NetworkFits":
        fits = self.start(rows)
        for steps in np.unique(self.lengths).tolist():
            fits.grow_to(steps)
        return fits


class StoppingNetworkPath(NetworkPath, StoppingPath):
    """Columns that only act together take a while to be noticed."""

    slow_start: ClassVar[int] = 200


def _rounded(scaled: Floats) -> Singles:
    """Training amplifies the last digit, in which other units would differ."""
    return (np.round(scaled / _GRAIN) * _GRAIN).astype(np.float32)


def _gradient(data: Dataset, y: Floats, constant: Floats, unit: Floats) -> Gradient:
    """By the perceptron's outputs, in units that do not depend on the caller's."""
    loss = data.target.loss
    if data.target.squared:
        scaled = _rounded((y - constant) / unit)
        return lambda rows, outputs: (outputs - scaled[rows]).astype(float)
    offset, usual = loss.link(constant), unit * information(loss, constant)

    def gradient(rows: Ints, outputs: Singles) -> Floats:
        slopes = loss.cost_and_gradient(y[rows], offset + unit * outputs.astype(float))[1]
        return np.clip(slopes / usual, -_LARGEST_GRADIENT, _LARGEST_GRADIENT)

    return gradient


@dataclass(frozen=True)
class NetworkFits:
    """A run, with the perceptrons that it has `passed`, by their steps."""

    path: NetworkPath
    training: Training
    offset: Floats
    unit: Floats
    passed: dict[int, Perceptron] = field(default_factory=dict)

    def grow_to(self, length: int) -> None:
        with one_thread():
            self.passed[length] = self.training.run_to(length)

    def in_turn(self, X: Floats) -> Iterator[Floats]:
        """A run that stopped early stands in for the longer ones."""
        softened, inverse = self.path.softening(X), self.path.data.target.loss.link.inverse
        predictions = np.empty(0)
        for steps in self.path.lengths.tolist():
            if steps in self.passed:
                predictions = inverse(self.offset + self.unit * self.passed[steps](softened))
            yield predictions

    def predict(self, X: Floats) -> Floats:
        return np.stack(list(self.in_turn(X)), axis=1)

    def predictor(self, candidate: int) -> Predictor:
        path, perceptron = self.path, self.passed[int(self.path.lengths[candidate])]
        return on_link(
            NetworkPredictor(path.softening, perceptron, self.offset, self.unit), path.data
        )
