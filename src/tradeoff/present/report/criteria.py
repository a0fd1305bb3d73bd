"""The report of a comparison of selection criteria."""

from typing import TYPE_CHECKING

from tradeoff.base.files import PathLike, check_writable
from tradeoff.present.criteria_text import benchmark, criteria_title, table_rows, verdict
from tradeoff.present.plots.criteria import criteria_panels
from tradeoff.present.report.page import image
from tradeoff.present.report.simulation import write_report
from tradeoff.present.simulation_text import mean_notes

if TYPE_CHECKING:
    from tradeoff.simulation.criteria_result import SelectionSimulation


def write_criteria_report(result: "SelectionSimulation", path: PathLike) -> None:
    check_writable(path)
    facts = result.to_dict()
    findings = [finding.message for finding in result.findings]
    settings = {name: facts[name] for name in ("design", "rows", "replicates", "seed")}
    opening = {
        "question": "How well does each criterion choose?",
        "paragraphs": [*verdict(facts), *benchmark(facts), *findings],
        "images": [image(panel) for panel in criteria_panels(result)["all"]],
        "caption": " ".join([criteria_title(facts), *mean_notes(facts["table"])]),
        "rows": table_rows(facts),
        "settings": result.details.experiment.described() | {"family": facts["family"]} | settings,
    }
    write_report([], path, opening)
