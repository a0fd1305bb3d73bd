"""Rendering a report from its templates. All text is escaped; figures are embedded as images."""

import base64
import platform
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from tradeoff import __version__
from tradeoff.base.files import REPORT, PathLike, refuse_other_format, write_atomically
from tradeoff.present.plots.style import PANEL, Picture, svg_for_browser
from tradeoff.present.report.templating import render


def image(panel: Callable[[Any], None]) -> dict[str, str]:
    """One panel to a figure, so that a narrow screen can stack them."""
    figure = Picture(PANEL, layout="constrained")
    axes = figure.add_subplot()
    panel(axes)
    source = base64.b64encode(svg_for_browser(figure)).decode()
    title, axis_names = axes.get_title("left"), [axes.get_ylabel(), axes.get_xlabel()]
    if any(axis_names):  # for those who cannot see it
        title += f": {' against '.join(filter(None, axis_names))}"
    return {"source": f"data:image/svg+xml;base64,{source}", "title": title.replace(r"\$", "$")}


def versions() -> str:
    libraries = (f"{name} {version(name)}" for name in ("numpy", "scipy", "pandas", "scikit-learn"))
    return f"tradeoff {__version__}, Python {platform.python_version()}, {', '.join(libraries)}"


def write_page(path: PathLike, template: str, **context: Any) -> None:
    refuse_other_format(path, "HTML")
    page = render(template, versions=versions(), **context)
    write_atomically(path, page.encode(errors="replace"), REPORT)
