"""The default choice: the simplest readable model that is about as good as the best."""

from tradeoff.families.blend import Blend
from tradeoff.selection.choosing.field import READABLE_TERMS, Field, Reason
from tradeoff.selection.choosing.one_feature import curve_first

_READABLE_COST = 0.02  # the most by which a readable model's reported error may pass the best's
_LEAST_ROWS_A_TERM = 5  # with fewer, the many coefficients of a line are too unsure to be read

# Once its lead is known to this share of the error, from this many rows, a blend needs so much.
_SURE_GAP, MANY_HELD_OUT, _BLEND_LEAD = 0.005, 4_000, 0.004


def readable_first(field: Field) -> tuple[int, Reason]:
    data = field.resampling.data()
    if len(data.schema.columns) == 1:
        return curve_first(field)
    if field.constant_will_do():
        return 0, "constant"

    best, reason = _best(field)
    reported, errors, floor = (
        data.target.loss.reported,
        field.scores.cv_error,
        data.rounding_floor(),
    )
    cost = _READABLE_COST if data.target.squared else _READABLE_COST / 2  # as it has no root
    most_error = reported(errors[best]) * (1 + cost)
    most_terms = max(READABLE_TERMS, len(data) / _LEAST_ROWS_A_TERM)
    near = []
    for index in field.readable():
        gap, spread = field.behind(index, best)
        as_good = gap <= spread and reported(errors[index]) <= most_error
        if (as_good or gap <= floor) and field.terms(index) <= most_terms:
            near.append(index)
    return (field.simplest(near), "readable") if near else (best, reason)


def _best(field: Field) -> tuple[int, Reason]:
    """The lowest error of many is partly luck, which a blend's is not. So the blend has the
    benefit of the doubt, until so many rows are held out that it must earn the cost of its fits.
    """
    bests, errors = field.bests(), field.scores.cv_error
    blends = [k for k in bests if isinstance(field.family(k), Blend)]
    single = next(k for k in bests if k not in blends)
    for index in blends:
        gap, spread = field.behind(index, single)
        sure = spread < _SURE_GAP * errors[single] and len(field.resampling.kept) >= MANY_HELD_OUT
        if gap <= (-_BLEND_LEAD * errors[single] if sure else spread):
            return index, "blend"
    return single, "best"
