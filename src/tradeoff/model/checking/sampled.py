"""Later rows in partitions, of which a sample is checked."""

from dataclasses import replace
from typing import Any

import numpy as np

from tradeoff.base.findings import Finding
from tradeoff.base.names import matching
from tradeoff.model.checking.rows import LaterRows, later_rows
from tradeoff.model.details import ModelDetails
from tradeoff.partitions.arguments import large_table
from tradeoff.partitions.census import Design, take_census
from tradeoff.partitions.sample import Sampler, draw, weighted_by
from tradeoff.runtime.passes import Passes

CHECKED_ROWS = 500_000  # they give an RMSE to a thousandth, where a promise has a few times that
_MOST_CELLS = 10_000_000


def sampled_rows(model: ModelDetails, X: Any, y: Any, given: dict[str, Any]) -> LaterRows | None:
    """As `later_rows`; None unless X is in partitions."""
    numbers = {k: each for k, each in given.items() if isinstance(each, int | float | np.number)}
    table = large_table(
        X, y, {role: given[role] for role in given if role not in numbers}, Passes()
    )
    if table is None:
        return None
    columns, roles = table.partitions.columns, dict(table.roles)
    for role in ("groups", "time"):
        if name := getattr(model.roles, role) and matching(getattr(model.roles, role), columns):
            roles.setdefault(role, name)
    if model.schema.named:
        read = model.schema.names if model.encoder else model.schema.given
        features = [name for own in read if (name := matching(own, columns))]
        table = replace(table, features=features or table.features)
    table = replace(table, roles=roles)

    design = Design.of(table, model.target.loss.name, seed=0)
    census = take_census(table, design)
    size = min(CHECKED_ROWS, _MOST_CELLS / len(table.columns))
    whole = census.given_rows <= size
    drawn = draw(table, Sampler(design, census, table.columns, size), whole)
    frame = drawn.frame
    with drawn.numbering.in_errors():
        own = dict.fromkeys(given) | numbers | table.roles_of(frame)
        later = later_rows(model, frame[table.features], table.y_of(frame), own)
    findings = [*drawn.findings, *drawn.numbering.findings(tuple(later.findings))]
    if not whole and len(frame) < census.rows:
        message = f"Checked a random sample of {len(frame):,} of the {census.rows:,} rows."
        if census.class_rates(size):
            message += " It has more of the rare classes than their share, and weights undo that."
        findings.insert(0, Finding("sampled", message))
    data = weighted_by(later.data, drawn.smaller(size)[1][later.data.positions])
    return later._replace(data=data, findings=findings, reweighted=not later.data.has_given_weights)
