"""The families to compare when the user names none, from the table's shape and target."""

from dataclasses import replace

from tradeoff.base import tuned
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.splitting import criterion_in
from tradeoff.families.abilities import Differentiable, SharesFolds, Smoother
from tradeoff.families.blend import Blend
from tradeoff.families.curve.curve import SoundCurve
from tradeoff.families.family import Family
from tradeoff.families.kernel.kernel_ridge import KernelRidge
from tradeoff.families.linear.lasso import Lasso
from tradeoff.families.linear.polynomial import Polynomial, count_terms
from tradeoff.families.linear.ridge import Ridge
from tradeoff.families.linear.spline import Spline
from tradeoff.families.logs import OnLogs
from tradeoff.families.network import Network
from tradeoff.families.trees.boosting import Boosting, usual_leaves
from tradeoff.families.trees.forest import Forest
from tradeoff.selection.choosing.one_feature import curves_for
from tradeoff.selection.choosing.plan import Plan
from tradeoff.validation.information import INFORMATION, refuse_undefined, why_undefined

_MOST_LENGTH_SCALES, _ROWS_A_LENGTH_SCALE = 30, 8  # for a kernel to learn one for each feature
_MOST_SMOOTH_FEATURES = 100  # past which one length scale for all has no chance to lead
_MOST_TERMS = 45  # of a polynomial in several features; past that, a kernel does better
_MOST_LINEAR = 1_000  # columns of an unpenalised line
_QUICK_RATE, _THOROUGH_RATE = 0.25, 0.03  # of boosting
_ROWS_A_COLUMN = 10  # with fewer, large trees and a network fit chance, and slowly
_DEEP_MIN_LEAF = 5
_QUICK_DF = 3, 5


def with_defaults(plan: Plan, data: Dataset) -> Plan:
    """The plan with the default families where it has none, and likewise for a blend.

    AIC, BIC and Cp already charge for complexity, so under them the default rule takes the lowest.
    """
    if criterion_in(plan.cv) in INFORMATION and plan.rule == "paired":
        plan = replace(plan, rule="min")
    if plan.families:
        return replace(plan, families=[_filled(each, plan, data) for each in plan.families])
    considered, reserves = _considered(data, plan)
    obstacles = {each.name: _obstacle(each, data, plan) for each in considered + reserves}
    named = [each.name for each in considered if _is_missed(each, data)]
    return replace(
        plan,
        families=[each for each in considered if not obstacles[each.name]],
        reserves=[each for each in reserves if not obstacles[each.name]],
        skipped={name: reason for name in named if (reason := obstacles[name])},
        default=True,
    )


def _is_missed(family: Family, data: Dataset) -> bool:
    """Whether to say so if it is left out. For a few rows of one feature, only curves matter."""
    if isinstance(family, OnLogs | SoundCurve):
        return False
    return family.readable or len(data.schema.columns) > 1 or not family.unsuited_to(data)


def _filled(family: Family, plan: Plan, data: Dataset) -> Family:
    if not isinstance(family, Blend):
        return family
    members = with_defaults(replace(plan, families=family.members), data).families
    bounded = family.bounded or not family.families  # the default's members make its blend
    return replace(family, families=members, bounded=bounded)


def _considered(data: Dataset, plan: Plan) -> tuple[list[Family], list[Family]]:
    """Those always compared, of which the first has the constant; and those kept in reserve."""
    effort, smooth = plan.effort, _smooth_kernel(data, plan)
    boosting = Boosting(learning_rate=_QUICK_RATE if effort == "quick" else None)
    if len(data.schema.columns) == 1:
        kernels = [smooth] if data.target.squared else []  # under a link, a spline does as well
        return [_polynomial(data), Ridge(), *curves_for(data), Spline(), *kernels, boosting], []
    spline = Spline(bounded=not data.target.classes)
    if effort == "quick":
        spline = replace(spline, df=_QUICK_DF, knots=8)
        return [_polynomial(data), Ridge(), Lasso(), spline, boosting], []
    families = [_polynomial(data), Ridge(), Lasso(), spline, boosting]
    learned = KernelRidge(kernel="matern", per_feature=True, linear=True, keep_rows=False)
    families.append(learned)
    if is_larger(data) and len(data) >= _ROWS_A_COLUMN * len(data.schema.columns):
        families += [Network(), _deep(data)]
    if _is_skewed(data):
        families += [OnLogs(each, y=True, mean=True) for each in (Lasso(), boosting, learned)]
    reserves: list[Family] = []
    if data.target.squared and len(data.schema.columns) <= _MOST_SMOOTH_FEATURES:
        reserves.append(smooth.named("gaussian kernel-ridge"))
    if effort == "thorough":
        families += [
            replace(learned, kernel="laplace").named("laplace kernel-ridge"),
            Boosting(learning_rate=_THOROUGH_RATE, leaves=[8, 31]).named("slow boosting"),
            Forest(min_leaf=3),
        ]
    return families, reserves


def is_larger(data: Dataset) -> bool:
    """Whether costlier families pay, and the held-out rows can show which are not worth it."""
    return len(data) >= tuned.LARGER_ROWS and len(data.schema.columns) > 1


def _deep(data: Dataset) -> Family:
    """Large trees on all columns, for a target that a few of many columns shape together."""
    leaves = tuned.DEEP_LEAVES * usual_leaves(len(data))
    return Boosting(leaves=leaves, min_leaf=_DEEP_MIN_LEAF, max_features=1).named("deep boosting")


def _is_skewed(data: Dataset) -> bool:
    spread = data.spread(data.y)
    if not (data.target.squared and (data.y > 0).all() and spread.all()):
        return False
    return bool(
        (data.mean(((data.y - data.mean(data.y)) / spread) ** 3) > tuned.SKEWED_TARGET).all()
    )


def _polynomial(data: Dataset) -> Polynomial:
    """With many columns, only the constant: ridge then stands in for the line."""
    if len(data.encoder.sources) > min(len(data) / 2, _MOST_LINEAR):
        return Polynomial(0)
    if (
        not data.target.squared
    ):  # unpenalised curves are erratic there, and the spline has a penalty
        return Polynomial([0, 1])
    degrees = Polynomial().dimensions(data)["degree"].grid
    return Polynomial(
        [each for each in degrees if each <= 1 or count_terms(data, each) <= _MOST_TERMS]
    )


def _smooth_kernel(data: Dataset, plan: Plan) -> KernelRidge:
    features = len(data.schema.columns)
    enough_rows = len(data) >= _ROWS_A_LENGTH_SCALE * features
    per_feature = 1 < features <= _MOST_LENGTH_SCALES and enough_rows
    per_feature &= plan.search in ("auto", "gradient")
    return KernelRidge(per_feature=per_feature, linear=True, keep_rows=False)


def _obstacle(family: Family, data: Dataset, plan: Plan) -> str | None:
    if not family.fits(data.target.loss):
        return f"cannot fit loss='{data.target.loss.name}'"
    if plan.search == "gradient":
        data.target.need_squared("search='gradient'")
    if plan.search == "gradient" and not family.offers(Differentiable, data):
        return "no gradient"
    if plan.cv in ("loo", "gcv") and not _has_shortcut(family, data):
        return f"no shortcut for {plan.cv}"
    criterion = criterion_in(plan.cv)
    if criterion and criterion in INFORMATION:
        refuse_undefined(criterion, Polynomial(), data)  # for the loss's sake
        if why_undefined(criterion, family, data):
            return f"no edf for {criterion}"
        if isinstance(family, KernelRidge):
            return f"can interpolate, which misleads {criterion}"
    return family.unsuited_to(data)


def _has_shortcut(family: Family, data: Dataset) -> bool:
    """For leaving out each row. Under a link no fit has one, but linear ones are quick."""
    return family.offers(Smoother if data.target.squared else SharesFolds, data)
