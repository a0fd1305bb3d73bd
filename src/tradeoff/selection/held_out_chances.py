"""The held-out probabilities of classes, from which a page counts the mistakes at any costs.

`present/report/templates/calculator/costs.js` reads them. Each has its row's class and weight,
but none of its features.
"""

from typing import Any

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.model.file.inline import InlinePacker
from tradeoff.scoring.tested import Tested

MOST_CHANCES = 200_000  # rows × classes; the page counts them again at every move of its slider


def held_out_chances(tested: Tested) -> dict[str, Any]:
    """See `InlinePacker.document`. Past the limit, one row stands for a run of similar ones."""
    target, truths = tested.data.target, tested.y.argmax(axis=1)
    own_chances = tested.predictions[np.arange(len(truths)), truths]
    order = np.lexsort((own_chances, truths))
    sizes = np.bincount(truths, minlength=len(target.classes))
    starts = _run_starts(sizes, MOST_CHANCES // len(sizes))
    middles = order[(starts + np.append(starts[1:], len(order))) // 2]

    def totals(amounts: Floats) -> Floats:
        return np.add.reduceat(amounts[order], starts)

    dearest = target.class_costs == target.class_costs.max()
    return InlinePacker().document(
        {
            "classes": [str(label) for label in target.classes],
            "literals": [repr(label) for label in target.classes],
            "costs": target.class_costs,
            # Of two classes, the one that the threshold is for: the dearer, or else the rarer.
            "flagged": np.where(dearest, sizes, np.inf).argmin() if len(sizes) == 2 else None,
            "exact": len(starts) == len(order),
            "truths": truths[middles],
            "chances": tested.predictions[middles],
            "rows": totals(1 / np.bincount(tested.rows)[tested.rows]),
            "weights": totals(tested.weights) / tested.units.weights.sum(),
        }
    )


def _run_starts(sizes: Ints, most: int) -> Ints:
    """For classes of these sizes, end to end. The smallest are the last to be thinned."""
    counts = sizes.copy()
    for place, k in enumerate(np.argsort(sizes)):
        counts[k] = min(sizes[k], most // (len(sizes) - place))
        most -= counts[k]
    ends = sizes.cumsum()
    each = zip(ends - sizes, ends, counts, strict=True)
    return np.concatenate([np.linspace(*own, endpoint=False).round() for own in each]).astype(int)
