"""The family of curves: a named one, or a formula of the user's own."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, cast

import numpy as np

from tradeoff.base.arrays import Floats, Ints, Params
from tradeoff.base.errors import TradeoffError, counted, listing, real_number, suggestion
from tradeoff.base.findings import Finding
from tradeoff.base.names import matching
from tradeoff.data.dataset import Dataset
from tradeoff.families.curve.conditions.path import ConditionsPath
from tradeoff.families.curve.conditions.sharing import sharings
from tradeoff.families.curve.equation import MOST_PARAMETERS, parsed, split_names
from tradeoff.families.curve.fitting import CurveSetup
from tradeoff.families.curve.named import NAMED
from tradeoff.families.curve.path import CurvePath, SoundCurvePath
from tradeoff.families.family import Family, Problem
from tradeoff.families.path import FitOptions, Path
from tradeoff.families.scaling import count_distinct
from tradeoff.losses.loss import Deviance
from tradeoff.search.space import Dimension, Space, grid_points

MOST_CELLS = 5_000_000  # rows times parameters: each step holds several such arrays
_MOST_DEFAULT_ROWS = 5_000  # with more, eight curves take far longer than all other families
# For counts or amounts, where each fold is a search of its own.
_MOST_DEFAULT_ROWS_BY_DEVIANCE = 200
_GIVE_DOSES = "If these are logarithms of doses, give the doses themselves: 10^x, for log10."

Bounds = tuple[float | None, float | None]


class _UnsuitedError(TradeoffError):
    """The curve cannot be fitted to this table. `reason` says why in a few words."""

    def __init__(self, formula: str, reason: str, way_out: str) -> None:
        super().__init__(f"The curve {formula} does not suit these data: {reason}. {way_out}")
        self.reason = reason

    def __reduce__(self) -> tuple[Any, ...]:
        return TradeoffError, self.args


@dataclass(frozen=True, repr=False)
class Curve(Family):
    """A formula whose parameters are fitted by nonlinear least squares.

    For counts and amounts the formula gives the mean, and is fitted by the loss itself. With
    `log_y` a named curve still describes the target, and only its misfit is taken on logarithms;
    a typed formula gives the logarithm. With `log_x` it reads the logarithm, except that the
    curves of a dose (all named ones but exponential, logistic and gompertz) still read the dose.

    Parameters
    ----------
    formula : str, optional
        One of the names below, which need one numeric feature and find their own starts. Left
        out, `select` and `validate` try all of them that suit the data.

        - "4pl": bottom + (top - bottom)/(1 + (ec50/x)^hill); a falling one has a negative hill
        - "5pl": the same with an `asymmetry`, and ec50 still halfway
        - "michaelis-menten": vmax*x/(km + x)
        - "exponential": offset + amplitude*exp(rate*x)
        - "saturation": plateau*(1 - exp(-rate*x))
        - "power": scale*x^exponent
        - "logistic": top/(1 + exp(-rate*(x - midpoint)))
        - "gompertz": top*exp(-exp(-rate*(x - inflection)))

        Or arithmetic such as "a*exp(-b*x)". It reads columns by their names, in backticks if
        need be, or the only one as x. Every other name but pi is a parameter. It may have
        1,000 characters and 30 parameters, and rows times parameters may reach 5,000,000.
    start : dict, optional
        Starting values, by parameter. Those left out are guessed from the data. A formula with
        many local minima, such as a sum of peaks or of waves, needs them.
    bounds : dict, optional
        (low, high) by parameter, with None for an open end. Two equal ends fix the parameter.
    by : str, optional
        The column of conditions, each of which gets a curve. Its cells are labels, even if they
        look like numbers. A named curve on one column of numbers and one of labels needs no `by`.
    shared : list of str, optional
        The parameters that are the same in all conditions. The others are named as in
        `km[treated]`. Left out, `select` chooses and `fit` shares none.

    Examples
    --------
    >>> from tradeoff import fit
    >>> dose, rate = [0, 1, 2, 4, 8], [0, 2, 3, 4, 4.8]
    >>> fit(dose, rate, Curve("michaelis-menten")).predict([10]).round(6)
    array([5.])
    >>> fit(dose, rate, Curve("a*x/(b + x)", start={"a": 5, "b": 1})).predict([10]).round(6)
    array([5.])
    >>> table = {"dose": dose * 2, "enzyme": ["wild"] * 5 + ["mutant"] * 5}
    >>> both = Curve("michaelis-menten", by="enzyme", shared=["km"])
    >>> fit(table, rate + [0, 1, 1.5, 2, 2.4], both).coefficients.round(6).to_dict()
    {'vmax[mutant]': 3.0, 'vmax[wild]': 6.0, 'km': 2.0}
    """

    kind: ClassVar[str] = "curve"
    losses: ClassVar[type] = Deviance
    readable: ClassVar[bool] = True
    swept: ClassVar[tuple[str, ...]] = ("shared",)

    formula: str | None = None
    start: Mapping[str, float] | None = None
    bounds: Mapping[str, Bounds] | None = None
    by: str | None = None
    shared: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.by, str | None):
            raise TradeoffError(f"by is the name of the column of conditions, not {self.by!r}.")
        if self.shared is not None:
            object.__setattr__(self, "shared", _checked_names(self.shared))
        if self.formula is None:
            if self.start or self.bounds or self.shared:
                raise TradeoffError(
                    "start, bounds and shared belong to one curve. Give its formula too."
                )
            return
        formula = _checked_formula(self.formula)
        object.__setattr__(self, "formula", formula)
        names = self.names
        start = {
            name: real_number(f"The start of '{name}'", value)
            for name, value in _by_parameter("start", self.start, names).items()
        }
        bounds = {
            name: _checked_bounds(name, pair, start.get(name))
            for name, pair in _by_parameter("bounds", self.bounds, names).items()
        }
        _by_parameter("shared", dict.fromkeys(self.shared or ()), names)
        object.__setattr__(self, "start", start or None)
        object.__setattr__(self, "bounds", bounds or None)

    @property
    def names(self) -> list[str]:
        """Its parameters or, as a typed formula is read only with a table, its columns too."""
        if self.formula in NAMED:
            return list(NAMED[self.formula].parameters)
        return list(parsed(self.formula).names) if self.formula else []

    @property
    def typed(self) -> bool:
        return self.formula is not None and self.formula not in NAMED

    def conditions_in(self, data: Dataset) -> int | None:
        """The place of the column of conditions, if it fits a curve to each."""
        return data.schema.conditions if self.by is not None or not self.typed else None

    def params(self, candidate: Params) -> Params:
        found = {k: list(each) if k == "shared" else each for k, each in candidate.items()}
        return {k: each for k, each in found.items() if (k, each) != ("formula", self.name)}

    def columns_named(self) -> set[object]:
        return set(self.names) if self.typed else set()

    def dimensions(self, data: Dataset) -> Space:
        if self.formula:
            formulas, setup = [self.formula], self.setup(self.formula, data)
        else:
            reasons = {name: Curve(name).unsuited_to(data) for name in NAMED}
            formulas, setup = [name for name in NAMED if not reasons[name]], None
            if not formulas:
                raise TradeoffError(
                    f"No named curve suits these data: {reasons['logistic']}. Type a formula, or "
                    "use another family."
                )
        space = {"formula": Dimension(tuple(formulas))}
        if (column := self.conditions_in(data)) is None:
            if self.by is not None or self.shared:
                raise TradeoffError(
                    "A curve for each condition needs their column in the table. Name it with by= "
                    "(--by), or leave shared out."
                )
            return space
        several = len(data.schema.columns[column].levels) > 1
        options = sharings(setup, self.shared if several else self.shared or ()) if setup else ((),)
        by = Dimension((data.schema.names[column],))
        return space | {"by": by, "shared": Dimension(options, optional=True)}

    def unsuited_to(self, data: Dataset) -> str | None:
        """A comparison also needs a level to spare, since a fold may hold one out."""
        if self.formula is None:
            reasons = [Curve(name).unsuited_to(data) for name in NAMED]
            return reasons[-1] if all(reasons) else None
        try:
            setup = self.setup(self.formula, data)
        except _UnsuitedError as error:
            return error.reason
        least = max(setup.free + 1, 3)
        if setup.named and count_distinct(data.matrix[:, setup.columns[0]], least) < least:
            return f"under {least} distinct values of x"
        return None

    def path_class(self, problem: Problem) -> type[Path]:
        by_condition = isinstance(problem, Dataset) and self.conditions_in(problem) is not None
        return ConditionsPath if by_condition else CurvePath

    def first_paths(self, data: Dataset) -> list[CurvePath]:
        """For each of its formulas, with no more shared than it was told."""
        space = self.dimensions(data)
        first = grid_points(space)[0]
        candidates = [first | {"formula": each} for each in space["formula"].grid]
        return [cast(CurvePath, self.path(data, [each], FitOptions())) for each in candidates]

    def cautions(self, data: Dataset) -> list[Finding]:
        """Of several curves, one finding lists those with parameters left undetermined."""
        paths = self.first_paths(data)
        skipped = [] if self.formula else doses_skipped(data)
        if len(paths) == 1:
            return skipped + paths[0].doubts()
        vague = [path for path in paths if path.poorly_determined]
        if not (listed := [f"{path.formula} ({path.poorly_determined})" for path in vague]):
            return skipped
        message = (
            f"The data do not determine some parameters of {'; '.join(listed)}. Do not quote "
            "those, or predict beyond the data with those curves."
        )
        return [*skipped, Finding("undetermined-parameter", message)]

    def setup(self, formula: str, data: Dataset) -> CurveSetup:
        """One of its formulas, applied to the columns of these data."""
        if data.target.classes:
            raise _UnsuitedError(
                formula,
                "the target is classes, and a curve is not held between 0 and 1",
                "Use Polynomial(1), which is a logistic curve, or a monotone Spline.",
            )
        sources = [k for k in range(len(data.schema.columns)) if k != self.conditions_in(data)]
        names, named = [data.schema.names[k] for k in sources], NAMED.get(formula)
        if self.by and named is None and matching(self.by, parsed(formula).names):
            raise TradeoffError(
                f"'{self.by}' holds the conditions, so the formula cannot also compute with it. "
                "Copy that column under another name."
            )
        if named is None:
            features, parameters = split_names(
                formula, names, {*(self.start or ()), *(self.bounds or ())}
            )
        elif len(names) == 1:
            features, parameters = {"x": 0}, named.parameters
        else:
            reason = f"there are {counted(len(names), 'feature')}, and it takes one"
            by = "" if self.by else ", name a column of conditions with by= (--by)"
            raise _UnsuitedError(
                formula, reason, f"Keep one of {listing(names)}{by}, or type a formula."
            )
        columns = _matrix_columns(formula, data, [sources[k] for k in features.values()])
        if missing := [name for name in self.shared or () if name not in parameters]:
            raise TradeoffError(
                f"shared names '{missing[0]}', which is no parameter. Choose from "
                f"{listing(parameters, MOST_PARAMETERS)}."
            )
        if len(data) * len(parameters) > MOST_CELLS:
            reason = (
                f"with {counted(len(parameters), 'parameter')} it takes at most "
                f"{MOST_CELLS // len(parameters):,} rows"
            )
            raise _UnsuitedError(formula, reason, "Fit it to a sample of the rows.")
        start = np.array([(self.start or {}).get(name, np.nan) for name in parameters])
        lows, highs = self._ends(parameters)
        origin, from_logs = 0.0, False
        if named:
            column = data.schema.columns[sources[0]]
            x, from_logs = data.matrix[:, columns[0]], named.doses and column.log
            if named.doses and not from_logs:
                _check_doses(formula, data, column.name, x)
            if data.target.linked and not named.shifted:  # these are means, which are not negative
                lows[: named.linear] = np.minimum(np.maximum(lows, 0), highs)[: named.linear]
            origin = named.origin(x)
            formula = (
                re.sub(r"\bx\b", "exp(x)", named.formula) if from_logs else named.written(origin)
            )
        setup = CurveSetup(formula, (*features,), columns, parameters, start, lows, highs)
        log_y = bool(named) and data.target.scale.log
        setup = replace(setup, named=named, origin=origin, from_logs=from_logs, log_y=log_y)
        return replace(setup, upright=bool(named and named.upright) and self._can_be_mirrored())

    def _can_be_mirrored(self) -> bool:
        """Whether trading top and bottom, with the slope's sign, keeps to all that the user set."""
        bounds, (low, high) = self.bounds or {}, self._ends(("hill",))
        alike = bounds.get("bottom") == bounds.get("top") and low[0] < 0 < high[0]
        return bool(alike) and not {"bottom", "top", "hill"} & set(self.shared or ())

    def _ends(self, parameters: tuple[str, ...]) -> tuple[Floats, Floats]:
        pairs = [(self.bounds or {}).get(name, (None, None)) for name in parameters]
        lows, highs = np.array(pairs, dtype=float).T
        return np.where(np.isnan(lows), -np.inf, lows), np.where(np.isnan(highs), np.inf, highs)


@dataclass(frozen=True, repr=False)
class SoundCurve(Curve):
    """The default comparison's curve, which drops out where the rows do not determine it."""

    def path_class(self, problem: Problem) -> type[Path]:
        return SoundCurvePath

    def unsuited_to(self, data: Dataset) -> str | None:
        most = _MOST_DEFAULT_ROWS if data.target.squared else _MOST_DEFAULT_ROWS_BY_DEVIANCE
        if len(data) > most:
            return f"over {most:,} rows"
        return super().unsuited_to(data)

    def cautions(self, data: Dataset) -> list[Finding]:
        """None, since it cannot have been chosen if there were any."""
        return []

    def fixed(self, candidate: Params) -> Any:
        """The public family, which is what results hand to the user."""
        return Curve(candidate["formula"], self.start, self.bounds).named(self.name)


def doses_skipped(data: Dataset) -> list[Finding]:
    """Of the curves that remain for a negative x, no S-shaped one has a bottom to fit."""
    place = next(k for k, column in enumerate(data.schema.columns) if not column.conditions)
    column = data.schema.columns[place]
    if column.log or data.values[:, place].min() >= 0:
        return []
    names = [name for name, curve in NAMED.items() if curve.doses]
    message = (
        f"Left out the curves {listing(names, len(names))}, since '{column.name}' is negative in "
        f"places. {_GIVE_DOSES}"
    )
    return [Finding("family-skipped", message)]


def _check_doses(formula: str, data: Dataset, name: str, x: Floats) -> None:
    if x.min() < 0:
        raise _UnsuitedError(
            formula,
            f"'{name}' is negative in places",
            f"{_GIVE_DOSES} If not, type a formula.",
        )
    if data.target.scale.log and x.min() == 0 and not NAMED[formula].base:
        raise _UnsuitedError(
            formula,
            f"it is 0 where '{name}' is 0, and 0 has no logarithm",
            "Leave the blanks out, or fit without log_y (--log y).",
        )


def _matrix_columns(formula: str, data: Dataset, sources: list[int]) -> Ints:
    """Where the encoded matrix holds these columns of the schema, which must be full of numbers."""
    for source in sources:
        column = data.schema.columns[source]
        if column.kind == "category":
            reason = f"'{column.name}' is a category"
            raise _UnsuitedError(formula, reason, "Give it as numbers, or as by= (--by).")
        if not data.complete and (empty := int(np.isnan(data.values[:, source]).sum())):
            reason = f"'{column.name}' has {counted(empty, 'empty cell')}"
            raise _UnsuitedError(formula, reason, "Fill them in, or leave those rows out.")
    return np.searchsorted(data.encoder.sources, sources)


def _checked_formula(formula: object) -> str:
    if not isinstance(formula, str):
        raise TradeoffError(
            f"A curve's formula is text, such as '4pl' or 'a*exp(-b*x)', not {formula!r}."
        )
    text = formula.strip()
    if text.lower() in NAMED:
        return text.lower()
    if re.fullmatch(r"[\w ]*|\w{4,}-\w{4,}", text):  # a word, which can only be meant as a name
        raise TradeoffError(
            f"Unknown curve {formula[:80]!r}. {suggestion(text[:80], NAMED)} Or type a formula, "
            "such as 'a*exp(-b*x)'."
        )
    if re.match(r"[^`]*[=~]", text):
        raise TradeoffError(f"Give only the right-hand side of {formula[:80]!r}, as in 'a*x^b'.")
    return text


def _checked_names(shared: object) -> tuple[str, ...]:
    names = [shared] if isinstance(shared, str) else shared
    if not isinstance(names, Collection) or not all(isinstance(each, str) for each in names):
        raise TradeoffError(f"shared lists parameters by name, as in ['top'], not {shared!r}.")
    return tuple(sorted(set(names)))


def _by_parameter(what: str, given: object, names: list[str]) -> Mapping[str, Any]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise TradeoffError(f"{what} must be a dict by the names of parameters, not {given!r}.")
    for name in given:
        if name not in names:
            raise TradeoffError(
                f"{what} names '{name}', which the curve lacks. {suggestion(name, names)}"
            )
    return given


def _checked_bounds(name: str, pair: Any, start: float | None) -> Bounds:
    if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
        raise TradeoffError(
            f"The bounds of '{name}' must be (low, high), with None for an open end, not {pair!r}."
        )
    low, high = (
        open_ if end is None or end == open_ else real_number(f"A bound of '{name}'", end)
        for end, open_ in zip(pair, (-math.inf, math.inf), strict=True)
    )
    if low > high:
        raise TradeoffError(f"The bounds of '{name}' run backwards. Give {high:g} first.")
    if start is not None and not low <= start <= high:
        raise TradeoffError(
            f"The start of '{name}', {start:g}, is outside its bounds, {low:g} to {high:g}. "
            "Change one of them."
        )
    return (low if math.isfinite(low) else None), (high if math.isfinite(high) else None)
