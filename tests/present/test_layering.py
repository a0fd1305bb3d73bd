"""The import contracts do not see imports that only the type checker makes."""

import ast
from pathlib import Path

from tradeoff import present

BELOW = tuple(f"tradeoff.{name}" for name in ("base", "losses", "search.profile", "present"))


def test_present_knows_no_result_and_nothing_that_fits():
    imported = {
        node.module
        for path in Path(present.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("tradeoff.")
    }
    assert imported
    assert {module for module in imported if not module.startswith(BELOW)} == set()
