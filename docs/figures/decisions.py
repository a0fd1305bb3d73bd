"""Draws why.png and check.png: the churn model of docs/decisions.md."""

import contextlib
import re
import tempfile
from pathlib import Path

import tradeoff

HERE = Path(__file__).resolve().parent
guide = (HERE.parent / "decisions.md").read_text("utf-8")
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    exec(re.findall("```python\n(.*?)```", guide, re.DOTALL)[0])
    december, january, february = (
        tradeoff.read_table(f"{month}.csv") for month in ("december", "january", "february")
    )
chosen = tradeoff.select(december.drop(columns=["date", "churn"]), december.churn, "ridge")
chosen.model.plot(row=january.iloc[0]).savefig(HERE / "why.png", dpi=100)
check = chosen.model.check(february, february.churn, time=february.date)
check.plot().savefig(HERE / "check.png", dpi=100)
