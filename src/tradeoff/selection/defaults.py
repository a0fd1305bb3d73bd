"""The families to compare when the user names none, from the table's shape alone."""

from typing import Any

from tradeoff.data.dataset import Dataset
from tradeoff.families.boosting import Boosting
from tradeoff.families.family import Family
from tradeoff.families.forest import Forest
from tradeoff.families.kernel_ridge import KernelRidge
from tradeoff.families.polynomial import Polynomial
from tradeoff.families.ridge import Ridge
from tradeoff.families.scaling import count_distinct
from tradeoff.families.spline import Spline


def default_families(data: Dataset, cv: Any, search: str) -> tuple[list[Family], dict[str, str]]:
    """The families, and the reason for each one skipped. The constant is always a candidate."""
    rows, features, columns = len(data), len(data.schema.columns), len(data.encoder.sources)
    curved = int(data.encoder.continuous.sum())
    by_feature = features <= 30 and rows >= 8 * features and search in ("auto", "gradient")
    few_columns = curved <= 22 and columns <= min(rows / 2, 1_000)

    no_gradient = search == "gradient" and "no gradient"
    # Trees would only draw steps through the same means that the spline joins smoothly.
    few_values = features == curved == 1 and count_distinct(data.matrix[:, 0], 15) < 15
    trees = [
        no_gradient,
        cv in ("loo", "gcv") and f"no shortcut for {cv}",
        rows < 50 and "under 50 rows",
        few_values and "one feature with under 15 values",
        columns > 1_000 and "over 1,000 columns",
    ]
    obstacles: list[tuple[Family, list[Any]]] = [
        (Polynomial() if few_columns else Polynomial(0), [no_gradient]),
        (Ridge(), []),
        (
            Spline(),
            [
                not curved and "no numeric feature",
                curved > 64 and "over 64 numeric features",
                rows < 2 * columns + 2 and "under 2 rows a column",
            ],
        ),
        (
            KernelRidge(per_feature=by_feature and features > 1, linear=True),
            [
                rows < 30 and "under 30 rows",
                rows > 100_000 and "over 100,000 rows",
                search == "gradient" and rows > 3_000 and "no gradient over 3,000 rows",
            ],
        ),
        (Boosting(), trees),
        (Forest(min_leaf=3), [*trees, rows > 20_000 and "over 20,000 rows"]),
    ]
    skipped = {family.name: next(filter(None, why)) for family, why in obstacles if any(why)}
    return [family for family, why in obstacles if not any(why)], skipped
