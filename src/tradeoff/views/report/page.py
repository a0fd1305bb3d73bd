"""Rendering a report from its templates. All text is escaped; figures are embedded as images."""

import base64
import platform
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import jinja2

from tradeoff import __version__
from tradeoff.base.files import PathLike, refuse_other_format, write_atomically
from tradeoff.views import diagnosis_text, selection_text, simulation_text, words
from tradeoff.views.plots.style import PANEL, Picture, rendered


def image(panel: Callable[[Any], None]) -> dict[str, str]:
    """One panel to a figure, so that a narrow screen can stack them."""
    figure = Picture(PANEL, layout="constrained")
    axes = figure.add_subplot()
    panel(axes)
    source = base64.b64encode(rendered(figure, "svg")).decode()
    return {"source": f"data:image/svg+xml;base64,{source}", "title": axes.get_title("left")}


def versions() -> str:
    libraries = (f"{name} {version(name)}" for name in ("numpy", "scipy", "pandas", "scikit-learn"))
    return f"tradeoff {__version__}, Python {platform.python_version()}, {', '.join(libraries)}"


def write_page(path: PathLike, template: str, **context: Any) -> None:
    refuse_other_format(path, "HTML")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tradeoff.views.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    helpers = {"diagnosis_text": diagnosis_text, "selection_text": selection_text, "words": words}
    page = environment.get_template(template).render(
        versions=versions(), simulation_text=simulation_text, **helpers, **context
    )
    write_atomically(path, page.encode(errors="replace"))
