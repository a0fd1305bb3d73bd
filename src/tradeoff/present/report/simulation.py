"""The report of simulations: what the reader can move, any lesson, and then the results."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tradeoff.base.files import PathLike, check_writable
from tradeoff.base.plain import plain
from tradeoff.present.plots.lab.criteria import criteria_panels
from tradeoff.present.plots.lab.presets import own_panels
from tradeoff.present.plots.lab.scene import Scene
from tradeoff.present.plots.lab.sweeps import Sweep
from tradeoff.present.plots.layout import Panel
from tradeoff.present.report.page import image, write_page
from tradeoff.present.report.slider import slider
from tradeoff.present.summaries.criteria import CriteriaSummary
from tradeoff.present.summaries.laboratory import Laboratory
from tradeoff.present.summaries.preset import PresetSummary
from tradeoff.present.summaries.simulation import Condition, Row, SimulationSummary
from tradeoff.present.text import criteria as criteria_text
from tradeoff.present.text import simulation as simulation_text
from tradeoff.present.text.common import mean_loss_name, part_names
from tradeoff.present.text.lessons import LESSONS, OwnTable, lesson, own_table
from tradeoff.present.text.simulation import central_name, mean_notes, shown_value
from tradeoff.search.profile import thinned


class Opening(NamedTuple):
    question: str
    paragraphs: list[str]
    panels: list[Panel]
    table: OwnTable | None
    settings: dict[str, Any]


def write_report(
    simulations: Sequence[SimulationSummary], path: PathLike, opening: Opening | None = None
) -> None:
    check_writable(path)
    write_page(
        path,
        "simulation.html",
        opening=opening,
        opening_images=[image(panel) for panel in opening.panels] if opening else [],
        stages=_stages(simulations),
        runs=[_run(summary) for summary in simulations],
        simulation_text=simulation_text,
        part_names=part_names,
    )


def write_preset_report(preset: PresetSummary, path: PathLike) -> None:
    opening = Opening(
        question=LESSONS[preset.name].question,
        paragraphs=lesson(preset),
        panels=own_panels(preset).get("all", []),
        table=own_table(preset),
        settings={"preset": preset.name} | preset.settings,
    )
    write_report(preset.simulations, path, opening)


def write_criteria_report(summary: CriteriaSummary, path: PathLike) -> None:
    findings = [finding.message for finding in summary.findings]
    caption = " ".join([criteria_text.criteria_title(summary), *mean_notes(summary.rows)])
    opening = Opening(
        question="How well does each criterion choose?",
        paragraphs=[*criteria_text.verdict(summary), *criteria_text.benchmark(summary), *findings],
        panels=criteria_panels(summary)["all"],
        table=OwnTable(caption, criteria_text.table_rows(summary)),
        settings=summary.settings,
    )
    write_report([], path, opening)


class Stage(NamedTuple):
    """One family on the first screen. It has a laboratory, or else a slider, or else pictures."""

    name: str  # among the page's other stages
    run: int  # which of the page's simulations it is of
    summary: SimulationSummary
    laboratory: dict[str, Any] | None = None
    obstacle: str = ""  # why it has no laboratory
    slider: dict[str, Any] | None = None
    images: Sequence[dict[str, str]] = ()


def _stages(simulations: Sequence[SimulationSummary]) -> list[Stage]:
    """A sweep has one for each family, which opens at the last condition."""
    scenes = [
        (run, Scene(single), [best.condition for best in summary.bests])
        for run, summary in enumerate(simulations)
        for single in {each.families[0]: each for each in summary.singles()}.values()
    ]
    traits = [(s.summary.label, s.cell.family, f"{s.summary.design} design") for _, s, _ in scenes]
    telling = [values for values in zip(*traits, strict=True) if len(set(values)) > 1]
    return [
        _stage(", ".join(values[place] for values in telling), run, scene, conditions)
        for place, (run, scene, conditions) in enumerate(scenes)
    ]


def _stage(name: str, run: int, scene: Scene, conditions: Sequence[Condition]) -> Stage:
    live = scene.cell.laboratory(scene.best, conditions)
    if isinstance(live, Laboratory):
        return Stage(name, run, scene.summary, laboratory=plain(live))
    if len(scene.line.x) > 1:
        return Stage(name, run, scene.summary, obstacle=live, slider=_slider(scene))
    panels = scene.panels("one") + scene.panels("fits") if scene.one_feature else []
    images = [image(panel) for panel in panels or scene.panels("parts")]
    return Stage(name, run, scene.summary, obstacle=live, images=images)


def _run(summary: SimulationSummary) -> dict[str, Any]:
    drawn = Sweep(summary) if summary.is_sweep else Scene(summary)
    kinds = ["all"] if summary.is_sweep else ["parts", "errors"]
    sections = {"The trade-off": [panel for kind in kinds for panel in drawn.panels(kind)]}
    if len(summary.features) == 1:
        sections |= {"The fits": drawn.panels("fits"), "The parts along x": drawn.panels("along")}
    return {
        "summary": summary,
        "sections": {title: [image(panel) for panel in some] for title, some in sections.items()},
    }


def _shown(row: Row, column: str) -> str:
    return shown_value(plain(row), column)


def _slider(scene: Scene) -> dict[str, Any]:
    line, loss = thinned(scene.line, scene.best), scene.loss
    errors = {"risk": "risk"} | part_names(loss)
    if not line.rows.settled.all():
        errors["risk_median"] = "median risk"
    notes = {index: scene.verdict(index).lower() for index in line.rows.index}
    fits = scene.cell.fits(list(line.rows.index)) if scene.one_feature else None
    charts = slider(line, scene.best, errors, mean_loss_name(loss), fits, notes, _shown)
    return charts | {"word": scene.word, "central": central_name(loss)}
