"""The manual's examples run, and it names what there is."""

import re
import shlex
from pathlib import Path

import pytest
from command import run

import tradeoff
from tradeoff.families.catalogue import FAMILIES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(
        r"^```(python|sh|text)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


def runs(page):
    return any(language != "text" for language, _ in examples(page))


@pytest.mark.parametrize("page", list(filter(runs, PAGES)), ids=lambda page: page.name)
def test_the_examples_run_and_print_what_is_shown(page, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    scope, printed = {}, ""
    for language, code in examples(page):
        if language == "python":
            exec(code, scope)
        elif language == "sh":
            for line in re.findall("^tradeoff (.*)", code, re.MULTILINE):
                outcome = run(*shlex.split(line, comments=True))
                assert outcome.status == line.endswith("# status 1"), outcome.err
                printed = outcome.out
        elif not code.startswith("$"):  # the README's demo is slow, and its digits follow LightGBM
            assert code in printed


def anchors(page):
    """Of its headings, as GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r'(?:\]\(|<img src=")([^)"#]*)#?([^)"]*)', page.read_text("utf-8"))
    for file, anchor in links:
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\((.*?)\)", PAGES[0].read_text("utf-8"), re.MULTILINE)
    assert sorted(ROOT / name for name in listed) == PAGES[1:]


def test_every_finding_is_documented():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    documented = re.findall(
        r"^\| `(.+?)`", (ROOT / "docs/findings.md").read_text("utf-8"), re.MULTILINE
    )
    assert set(re.findall(r'Finding\(\s*"([a-z-]+)"', source)) == set(documented)


def test_every_public_name_and_option_is_in_the_reference():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    helps = "".join(
        run(command, "--help").out for command in ("select", "predict", "check", "simulate")
    )
    options = set(re.findall(r"^  (--[a-z-]+)", helps, re.MULTILINE))
    assert len(options) > 30
    assert [name for name in [*tradeoff.__all__, *options] if name not in reference] == []


def test_every_family_is_named_in_the_help_and_the_reference():
    helped = "".join(run("select", "--help").out.split())
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    assert [name for name in FAMILIES if name not in helped or f"`{name}`" not in reference] == []
