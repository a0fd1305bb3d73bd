"""Random streams that depend on the seed and on their purpose, never on the order of work."""

import zlib

import numpy as np


def stream(seed: int, purpose: str, *indices: int) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), *indices])


def small_seed(seed: int) -> int:
    """The seed in the 32 bits that scikit-learn and Optuna accept."""
    return seed % 2**32
