"""Classic experiments. Each is only settings for the general machinery."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tradeoff.base.errors import one_of
from tradeoff.base.files import PathLike, check_writable
from tradeoff.base.findings import Finding
from tradeoff.families.family import Family
from tradeoff.families.gaussian_basis import GaussianBasis
from tradeoff.families.polynomial import Polynomial
from tradeoff.families.spline import Spline
from tradeoff.risk.experiment import make_experiment
from tradeoff.risk.expression import Expression
from tradeoff.risk.laboratory import run_simulation
from tradeoff.risk.simulation import Simulation
from tradeoff.runtime.runner import Runner
from tradeoff.views.shown import Shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Setup:
    label: str
    truth: str
    family: Family
    n: int
    noise_sd: float
    design: str
    shown: tuple[float, ...] = ()  # values of the last hyperparameter, whose fits are drawn
    at: tuple[float, ...] | None = None
    replicates: int = 100


_WAVE, _SINE = "10 + 5*x^2*sin(2*pi*x)", "sin(2*pi*x)"
_BETWEEN = tuple((step + 0.5) / 200 for step in range(200))
_SHOWN_ALPHAS = tuple(math.exp(log) for log in (2.6, -0.31, -2.4))
_ALPHAS = sorted({*_SHOWN_ALPHAS, *(math.exp(step / 4) for step in range(-12, 13) if step != -1)})
_BUMPS = GaussianBasis(
    24, 0.05, _ALPHAS, intercept="penalized", centers=[k / 23 for k in range(24)]
)
_SPLINES = Spline([2, 2.5, 3, 3.5, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 19, 22, 25])

PRESETS = {
    "degrees": [
        Setup(_WAVE, _WAVE, Polynomial(range(15)), 20, 1, design, (1, 4, 10))
        for design in ("fixed", "random")
    ],
    "overfitting": [
        Setup(_SINE, _SINE, Polynomial(range(10)), 10, 0.3, "fixed", (1, 3, 9), _BETWEEN)
    ],
    "regularization": [Setup(_SINE, _SINE, _BUMPS, 25, 0.3, "random", _SHOWN_ALPHAS)],
    "flexibility": [
        Setup("Gently curved", "5 + 4*x + 2*sin(5.5*x)", _SPLINES, 50, 1, "fixed", (2, 5, 25)),
        Setup("Nearly linear", "2 + 8*x + 1.5*x^2", _SPLINES, 50, 1, "fixed", (2, 5, 25)),
        Setup("Strongly non-linear", "6*sin(11*x) + 9*x^2", _SPLINES, 50, 1, "fixed", (2, 12, 25)),
    ],
}
_LETTERS = dict(zip("abcd", PRESETS, strict=True))


@dataclass(frozen=True, eq=False, repr=False)
class Preset(Shown, Sequence[Simulation]):
    """The simulations of one experiment, in a sequence, with the figure that shows them."""

    name: str
    _simulations: tuple[Simulation, ...]

    def __getitem__(self, index: Any) -> Any:
        return self._simulations[index]

    def __len__(self) -> int:
        return len(self._simulations)

    def __iter__(self) -> Iterator[Simulation]:
        return iter(self._simulations)

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(finding for simulation in self for finding in simulation.findings)

    def to_dict(self) -> dict[str, Any]:
        """The name, and each simulation's own `to_dict()`."""
        return {"preset": self.name, "simulations": [each.to_dict() for each in self]}

    def _scenes(self) -> list[Any]:
        scenes = []
        for simulation, setup in zip(self, PRESETS[self.name], strict=True):
            swept = [list(candidate.values())[-1] for candidate in simulation._candidates]
            shown = [swept.index(value) for value in setup.shown]
            scenes.append(simulation._scene(shown))
        return scenes

    def plot(self, kind: str = "all") -> "Figure":
        """As `Simulation.plot`, for all the simulations in one figure."""
        from tradeoff.views.plots.laboratory import simulation_figure

        return simulation_figure(self._scenes(), kind)

    def report(self, path: PathLike) -> None:
        """Write one HTML file with the answer and the figures. It needs no network."""
        from tradeoff.risk.report import write_report

        check_writable(path)
        write_report(self, self._scenes(), path)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self))


def preset(name: str, *, seed: int = 0) -> Preset:
    """Run a classic experiment: "degrees", "overfitting", "regularization" or "flexibility".

    "a" to "d" are short for these.
    """
    name = one_of("preset", _LETTERS.get(str(name).lower(), str(name).lower()), list(PRESETS))
    simulations = []
    for setup in PRESETS[name]:
        truth = Expression(setup.truth)
        experiment = make_experiment(
            truth, setup.n, setup.noise_sd, None, setup.design, (0, 1), setup.at, seed
        )
        result = run_simulation(experiment, setup.family, "auto", setup.replicates, Runner())
        simulations.append(dataclasses.replace(result, _label=setup.label))
    return Preset(name, tuple(simulations))
