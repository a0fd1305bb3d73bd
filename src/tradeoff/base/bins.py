"""Rows pooled by a value, so that noisy outcomes such as 0 and 1 show their mean."""

import numpy as np

from tradeoff.base.arrays import Floats, Ints

_MOST_BINS = 10
_ROWS_A_BIN = 25  # a proportion of fewer rows is too noisy to read


def bins_of(values: Floats) -> Ints:
    """Each value's bin, from 0 up. Bins are about equally full, and equal values share one."""
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    bins = int(np.clip(len(values) // _ROWS_A_BIN, 2, _MOST_BINS))
    if len(distinct) <= bins:
        return codes
    middles = (counts.cumsum() - counts / 2) / len(values)
    return np.unique((middles * bins).astype(int), return_inverse=True)[1][codes]


def bin_means(bins: Ints, values: Floats, weights: Floats) -> Floats:
    return np.bincount(bins, weights * values) / np.bincount(bins, weights)
