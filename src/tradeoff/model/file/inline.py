"""The model file's tree for use inside a page: all its arrays are one compressed text.

`present/report/templates/calculator/unpack.js` reads it.
"""

import base64
import math
import zlib
from typing import Any

import numpy as np

from tradeoff.base.arrays import blocks
from tradeoff.base.deferred import resolved
from tradeoff.base.errors import TradeoffError
from tradeoff.model.file.packing import Packer

MOST_BYTES = 8_000_000  # of that text; the page can then still be sent by mail


class NotInPageError(TradeoffError):
    """Says why something cannot go into a page."""


class InlinePacker(Packer):
    """It also packs dicts, and the numbers that JSON lacks."""

    def __init__(self) -> None:
        super().__init__()
        self._compressor, self._compressed, self._count = zlib.compressobj(), bytearray(), 0

    def document(self, value: Any) -> dict[str, Any]:
        """The `tree`, in which an array is its shape and its start among the `numbers`."""
        tree = self.pack(value)
        self._keep(self._compressor.flush())
        return {"tree": tree, "numbers": base64.b64encode(self._compressed).decode()}

    def pack(self, value: Any) -> Any:
        value = resolved(value)
        if isinstance(value, dict):
            return {name: self.pack(each) for name, each in value.items()}
        if isinstance(value, float) and not math.isfinite(value):
            value = np.array(value)
        if not isinstance(value, np.ndarray):
            return super().pack(value)
        start, flat = self._count, value.ravel()
        self._count += len(flat)
        for block in blocks(len(flat), 1):  # so that a huge array is refused early
            self._keep(self._compressor.compress(flat[block].astype("<f8").tobytes()))
        return {"type": "array", "shape": value.shape, "start": start}

    def _keep(self, compressed: bytes) -> None:
        self._compressed += compressed
        if 4 * len(self._compressed) > 3 * MOST_BYTES:
            raise NotInPageError(
                f"This model is too large for a page, which allows it {MOST_BYTES / 1e6:g} MB."
            )
