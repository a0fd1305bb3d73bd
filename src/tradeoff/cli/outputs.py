"""What the commands write."""

import json
import os
from pathlib import PurePath
from typing import Any

from tradeoff.base.errors import TradeoffError
from tradeoff.base.files import check_writable, refuse_other_format


def check_outputs(outputs: dict[str, str | None], inputs: list[str]) -> None:
    """Before any work: each file can be written, and none is an input or another output."""
    taken = list(inputs)
    for option, path in outputs.items():
        if path is None:
            continue
        for other in taken:
            both = os.path.exists(path) and os.path.exists(other)
            if os.path.realpath(path) == os.path.realpath(other) or (
                both and os.path.samefile(path, other)
            ):
                raise TradeoffError(f"{option} would overwrite {other}. Give another name.")
        if option == "--plot" and PurePath(path).suffix.lower() not in (".png", ".svg", ".pdf"):
            raise TradeoffError(f"Cannot tell the format of {path}. End it in .png, .svg or .pdf.")
        if option in ("--output", "--report"):
            refuse_other_format(path, "CSV" if option == "--output" else "HTML")
        check_writable(path)
        taken.append(path)


def show(result: Any, as_json: bool) -> None:
    print(json.dumps(result.to_dict(), indent=2) if as_json else result, flush=True)
