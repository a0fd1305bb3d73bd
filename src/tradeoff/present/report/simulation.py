"""The report of simulations, which a preset or a comparison of criteria opens with a lesson."""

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
from tradeoff.present.summaries.preset import PresetSummary
from tradeoff.present.summaries.simulation import Row, SimulationSummary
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


def _run(summary: SimulationSummary) -> dict[str, Any]:
    """A sweep has a slider for each family, at the largest n."""
    drawn: Scene | Sweep
    sections: dict[str, list[Panel]]
    if summary.is_sweep:
        drawn = Sweep(summary)
        scenes = {
            f"Simpler or more flexible: {name} on {last.cell.condition.n:,} rows": last
            for name, (*_, last) in drawn.families.items()
        }
        sections = {"The trade-off": drawn.panels("all")}
    else:
        drawn = Scene(summary)
        scenes = {"Simpler or more flexible": drawn}
        sections = {"The trade-off": drawn.panels("parts") + drawn.panels("errors")}
    if all(scene.one_feature for scene in scenes.values()):
        sections |= {"The fits": drawn.panels("fits"), "The parts along x": drawn.panels("along")}
    return {
        "summary": summary,
        "sliders": {title: _slider(each) for title, each in scenes.items() if len(each.line.x) > 1},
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
