"""Draws the figures of lecture.md, by running the commands and the scripts that it names."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

from PIL import Image

COLOURS = 64  # a palette of these looks the same, in a quarter of the bytes

here = Path(__file__).parent
page = (here.parent / "lecture.md").read_text("utf-8")
for command in re.findall(r"^tradeoff .*--preset .*--plot .*$", page, re.MULTILINE):
    subprocess.run([sys.executable, "-m", *shlex.split(command)], cwd=here, check=True)
for script in re.findall(r"\(figures/(\S+\.py)\)", page):
    runpy.run_path(str(here / script))
for name in re.findall(r"\(figures/(\S+\.png)\)", page):
    picture = Image.open(here / name).convert("RGB")
    picture.quantize(COLOURS, Image.Quantize.FASTOCTREE).save(here / name, optimize=True)
