"""Passes over many rows in bounded memory."""

from collections.abc import Iterator

BLOCK_CELLS = 2**17  # a megabyte of floats, which stays in a core's own cache


def blocks(rows: int, width: int, least: int = 512) -> Iterator[slice]:
    """Slices that cover `rows` rows of `width` numbers each."""
    step = max(least, BLOCK_CELLS // max(width, 1))
    for start in range(0, rows, step):
        yield slice(start, min(start + step, rows))
