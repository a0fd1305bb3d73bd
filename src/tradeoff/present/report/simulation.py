"""What the report of one or more simulations shows."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tradeoff.base.files import PathLike, check_writable
from tradeoff.base.plain import plain
from tradeoff.model.effects import Effect
from tradeoff.present.plots.layout import Panel
from tradeoff.present.plots.scene import Scene
from tradeoff.present.plots.sweeps import Sweep
from tradeoff.present.report.page import image, write_page
from tradeoff.present.report.slider import slider
from tradeoff.present.simulation_text import central_name, shown_value
from tradeoff.present.text import bias_name, mean_loss_name, part_names
from tradeoff.search.profile import thinned

if TYPE_CHECKING:
    from tradeoff.simulation.result import Simulation

_SLIDER_FITS = 8  # drawn behind the mean at each step; more would swell the file


def write_report(
    simulations: Sequence["Simulation"], path: PathLike, lesson: dict[str, Any] | None = None
) -> None:
    check_writable(path)
    runs = [_run(simulation) for simulation in simulations]
    write_page(path, "simulation.html", runs=runs, lesson=lesson, part_names=part_names)


def _run(simulation: "Simulation") -> dict[str, Any]:
    """A sweep has a slider for each family, at the largest n."""
    drawn: Scene | Sweep
    sections: dict[str, list[Panel]]
    if len(simulation.details.cells) > 1:
        drawn = Sweep(simulation)
        scenes = {
            f"Simpler or more flexible: {name} on {last.details.experiment.rows:,} rows": last
            for name, (*_, last) in drawn.families.items()
        }
        sections = {"The trade-off": drawn.panels("all")}
    else:
        drawn = Scene(simulation)
        scenes = {"Simpler or more flexible": drawn}
        sections = {"The trade-off": drawn.panels("parts") + drawn.panels("errors")}
    if all(scene.one_feature for scene in scenes.values()):
        sections |= {"The fits": drawn.panels("fits"), "The parts along x": drawn.panels("along")}
    return {
        "facts": simulation.to_dict(),
        "sliders": {title: _slider(each) for title, each in scenes.items() if len(each.line.x) > 1},
        "sections": {title: [image(panel) for panel in some] for title, some in sections.items()},
        "settings": _settings(simulation),
    }


def _shown(row: Mapping[str, Any], column: str) -> str:
    return shown_value(plain(row), column)


def _slider(scene: Scene) -> dict[str, Any]:
    line, loss = thinned(scene.line, scene.best), scene.loss
    errors = {"risk": "risk", "bias2": bias_name(loss), "variance": "variance", "noise": "noise"}
    if not line.rows.settled.all():
        errors["risk_median"] = "median risk"
    notes = {index: scene.verdict(index).lower() for index in line.rows.index}
    label, words = mean_loss_name(loss), {"word": scene.word, "central": central_name(loss)}
    drawn = scene.details.curves(list(line.rows.index))
    if drawn is None:
        return slider(line, scene.best, errors, None, (), None, label, notes, _shown) | words
    effect = Effect(
        feature="x",
        target=drawn.label,
        alone=True,
        grid=drawn.x,
        curve=drawn.truth,
        x=drawn.sample_x,
        y=drawn.sample_y,
        levels=[],
        dates=False,
    )
    fits = list(np.concatenate([drawn.mean[None], drawn.fits[:_SLIDER_FITS]]).swapaxes(0, 1))
    return slider(line, scene.best, errors, effect, fits, drawn.truth, label, notes, _shown) | words


def _settings(simulation: "Simulation") -> dict[str, Any]:
    cells = simulation.details.cells
    experiment = cells[-1].experiment
    design = "random" if experiment.fixed is None else "fixed"
    sizes = ", ".join(dict.fromkeys(str(cell.experiment.rows) for cell in cells))
    methods = (
        cell.method + (f", {cell.replicates:,} replicates" if cell.replicates else "")
        for cell in cells
    )
    return {
        **experiment.described(),
        "design": f"{design}, {sizes} rows in {experiment.domain.tolist()}",
        "risk averaged over": experiment.averaged_over,
        "family": "; ".join(dict.fromkeys(repr(cell.family) for cell in cells)),
        "method": "; ".join(dict.fromkeys(methods)),
        "seed": experiment.seed,
    }
