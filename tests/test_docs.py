"""The manual's examples run, and it names what there is."""

import re
import shlex
from pathlib import Path

import pytest
from command import run

import tradeoff

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(
        r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    scope = {}
    for language, code in examples(page):
        if language == "python":
            exec(code, scope)
        for line in re.findall("^tradeoff (.*)", code, re.MULTILINE) if language == "sh" else []:
            outcome = run(*shlex.split(line, comments=True))
            assert outcome.status == 0, outcome.err


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_finding_is_documented():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    documented = re.findall(
        r"^\| `(.+?)`", (ROOT / "docs/findings.md").read_text("utf-8"), re.MULTILINE
    )
    assert set(re.findall(r'Finding\(\s*"([a-z-]+)"', source)) == set(documented)


def test_every_public_name_and_option_is_in_the_reference():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    helps = "".join(run(command, "--help").out for command in ("select", "predict", "simulate"))
    options = set(re.findall(r"^  (--[a-z-]+)", helps, re.MULTILINE))
    assert len(options) > 30
    assert [name for name in [*tradeoff.__all__, *options] if name not in reference] == []
