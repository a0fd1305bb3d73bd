"""Draws the figures of lecture.md, from its commands and scripts. Needs chromium on the path."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import tradeoff

COLOURS = 64  # a palette of these looks the same, in a quarter of the bytes

here = Path(__file__).parent
page = (here.parent / "lecture.md").read_text("utf-8")
pictures = [here / name for name in re.findall(r"\(figures/(\S+\.png)\)", page)]
for path in pictures:
    path.unlink(missing_ok=True)  # a plot replaces only a picture with its mark, lost below
for command in re.findall(r"^tradeoff .*--preset .*--plot .*$", page, re.MULTILINE):
    subprocess.run([sys.executable, "-m", *shlex.split(command)], cwd=here, check=True)
for script in re.findall(r"\(figures/(\S+\.py)\)", page):
    runpy.run_path(str(here / script))
with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    tradeoff.preset("overfitting").report(Path(folder, "lab.html"))
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    tab = playwright.chromium.launch(executable_path=chromium).new_page()
    tab.goto(Path(folder, "lab.html").as_uri())
    tab.get_by_label("degree", exact=True).press("End")
    tab.get_by_label("degree", exact=True).blur()
    tab.wait_for_selector(".lab[aria-busy=false]")
    tab.locator(".stage").screenshot(path=here / "laboratory.png")
for path in pictures:
    picture = Image.open(path).convert("RGB")
    picture.quantize(COLOURS, Image.Quantize.FASTOCTREE).save(path, optimize=True)
