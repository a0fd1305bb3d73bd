"""What the report of one or more simulations shows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tradeoff.base.files import PathLike
from tradeoff.views.effect import Effect
from tradeoff.views.plots.laboratory import Scene, panels
from tradeoff.views.report.page import image, write_page
from tradeoff.views.report.slider import slider, thinned

if TYPE_CHECKING:
    from tradeoff.risk.simulation import Simulation

_ERRORS = {"risk": "risk", "bias2": "bias²", "variance": "variance", "noise": "noise"}


def write_report(
    simulations: Sequence["Simulation"], scenes: Sequence[Scene], path: PathLike
) -> None:
    write_page(
        path,
        "simulation.html",
        runs=[_run(*pair) for pair in zip(simulations, scenes, strict=True)],
    )


def _run(simulation: "Simulation", scene: Scene) -> dict[str, Any]:
    sections = {"The trade-off": panels(scene, "parts") + panels(scene, "errors")}
    if scene.curves is not None:
        sections |= {"The fits": panels(scene, "fits"), "The parts along x": panels(scene, "along")}
    return {
        "facts": scene.facts,
        "slider": _slider(simulation, scene),
        "sections": {title: [image(panel) for panel in some] for title, some in sections.items()},
        "settings": _settings(simulation, scene),
    }


def _slider(simulation: "Simulation", scene: Scene) -> dict[str, Any] | None:
    line = thinned(scene.line, scene.best)
    if len(line.x) < 2:
        return None
    drawn = simulation._scene(list(line.rows.index)).curves
    if drawn is None:
        return slider(line, scene.best, _ERRORS, None)
    x, truth = drawn["x"], drawn["truth"]
    effect = Effect("x", "y", True, x, truth, drawn["sample_x"], drawn["sample_y"], [], False)
    curves = np.concatenate([drawn["mean"][None], drawn["fits"][:8]]).swapaxes(0, 1)
    return slider(line, scene.best, _ERRORS, effect, list(curves), truth)


def _settings(simulation: "Simulation", scene: Scene) -> dict[str, Any]:
    experiment, facts = simulation._experiment, scene.facts

    def named(value: Any) -> Any:
        return getattr(value, "text", None) or getattr(value, "__name__", value)

    shape = named(experiment.noise_sampler) or "Gaussian"
    return {
        "truth": named(experiment.truth),
        "noise": f"{shape}, scaled by {named(experiment.noise_sd)}",
        "design": f"{facts['design']}, {experiment.rows:,} rows in {experiment.domain.tolist()}",
        "measured at": f"{len(experiment.at):,} points",
        "family": repr(simulation._family),
        "method": facts["method"]
        + (f", {facts['replicates']:,} replicates" if facts["replicates"] else ""),
        "seed": experiment.seed,
    }
