"""The report of a model's check on later rows."""

from tradeoff.base.files import PathLike
from tradeoff.base.words import p_value, percent
from tradeoff.present.plots.model_check import panels_of
from tradeoff.present.report import measures
from tradeoff.present.report.page import image, write_page
from tradeoff.present.report.tables import Grid
from tradeoff.present.summaries.model_check import CheckSummary
from tradeoff.present.text import model_check as text

_MOST_COLUMNS = 50


def write_check(summary: CheckSummary, path: PathLike) -> None:
    error, panels = summary.error, panels_of(summary)
    write_page(
        path,
        "model_check.html",
        summary=summary,
        text=text,
        shift_picture=image(panels.pop("shift")),
        pictures=[image(panel) for panel in panels.values()],
        measures=error and measures.beside_promise(error.metrics, summary.promised_metrics),
        classes=error and error.classes and measures.by_class(error.classes),
        shifts=_shift_grid(summary),
    )


def _shift_grid(summary: CheckSummary) -> Grid:
    rows = []
    for each in summary.shifts[:_MOST_COLUMNS]:
        compared = ["not compared", "", "", "", ""]
        if each.cells:
            shares = percent(each.training), percent(each.now)
            compared = ["yes" if each.shifted else "no", each.cells, *shares, p_value(each.p)]
        rows.append([each.column, *compared, percent(each.outside)])
    headers = ["Column", "Shifted", "Most changed", "In training", "Now", "p", "Outside"]
    return Grid(headers, rows, [False] * 3 + [True] * 4)
