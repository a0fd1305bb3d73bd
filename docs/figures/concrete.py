"""Draws concrete.png: the diagnosis of the model that the demo chooses."""

from pathlib import Path

import tradeoff

here = Path(__file__).parent
table = tradeoff.read_table(here.parents[1] / "examples/concrete.csv")
y = table.pop("compressive_strength")
tradeoff.select(table, y).diagnose().plot().savefig(here / "concrete.png")
