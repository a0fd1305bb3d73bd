"""Families and their hyperparameters, as options that any command can take."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Option

from tradeoff.base.errors import TradeoffError
from tradeoff.cli.values import bounds, directions, formulas_in, shared, starts, values

if TYPE_CHECKING:
    from tradeoff.families.family import Family

Typed = dict[str, str]  # the text of each option that was given, by the hyperparameter's name
_FIELDS = {"curve": "formula", "share": "shared"}  # the options that are not named as their fields
_MOST_CURVES = 20  # in one --curve; each is fitted in every fold


class Setting(NamedTuple):
    help: str
    implies: str | None = None  # the family that it stands for, if none is named
    scale: bool = False  # whether a range of it is spaced logarithmically
    word: bool = False  # whether it is text, rather than numbers
    metavar: str | None = None  # for text that is more than a name
    read: Callable[[str], Any] | None = None  # and then, what reads it


# The families are not imported to list these, since that would slow every start. Of several
# options that imply a family, the first here decides.
SETTINGS = {
    "degree": Setting("For polynomial: one value, a list 1,3,9 or a range 0:14."),
    "alpha": Setting("The penalty; a range is logarithmic.", scale=True),
    "alpha_per_row": Setting("The penalty, divided by the rows.", scale=True),
    "intercept": Setting("free, penalized or none.", word=True),
    "l1_ratio": Setting("For lasso.", "lasso"),
    "df": Setting("For spline.", "spline"),
    "monotone": Setting(
        "For spline: increasing, decreasing, or by column as A=increasing,B=decreasing.",
        "spline",
        word=True,
        metavar="DIRECTION",
        read=directions,
    ),
    "curve": Setting(
        "4pl, 5pl, michaelis-menten, exponential, saturation, power, logistic, gompertz, all, or a "
        'formula such as "a*exp(-b*x)". Commas list several.',
        "curve",
        word=True,
        metavar="FORMULA",
    ),
    "start": Setting(
        "A curve's starting values: a=1,b=0.5.", "curve", word=True, metavar="LIST", read=starts
    ),
    "bounds": Setting(
        "Its bounds: a=0:10,b=0: or, to fix one, c=2.",
        "curve",
        word=True,
        metavar="LIST",
        read=bounds,
    ),
    "by": Setting(
        "The column of conditions, for a curve for each.",
        "curve",
        word=True,
        metavar="COLUMN",
        read=str.strip,
    ),
    "share": Setting(
        "The parameters that all conditions have in common, or none. By default the data choose.",
        "curve",
        word=True,
        metavar="A,B",
        read=shared,
    ),
    "n_centers": Setting("For gaussian-basis.", "gaussian-basis"),
    "steps": Setting("For network.", "network"),
    "width": Setting("For gaussian-basis or network.", "gaussian-basis", scale=True),
    "length_scale": Setting("For kernel-ridge.", "kernel-ridge", scale=True),
    "kernel": Setting("For kernel-ridge: gaussian, laplace or matern.", "kernel-ridge", word=True),
    "k": Setting("For neighbors.", "neighbors"),
    "rounds": Setting("For boosting.", "boosting"),
    "learning_rate": Setting("For boosting.", "boosting", scale=True),
    "leaves": Setting("For boosting.", "boosting"),
    "trees": Setting("For forest.", "forest"),
    "max_features": Setting("For forest or boosting: a share of the columns.", "forest"),
    "min_leaf": Setting("For forest or boosting.", "forest"),
}


def option_name(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def with_hyperparameters(command: Callable[..., None]) -> Callable[..., None]:
    """Put an option for each of `SETTINGS` in place of the command's keyword `hyperparameters`.

    The command gets those that were given there, as `Typed`.
    """

    @functools.wraps(command)
    def gathering(**options: Any) -> None:
        typed = {name: options.pop(name) for name in SETTINGS}
        command(
            hyperparameters={k: text for k, text in typed.items() if text is not None}, **options
        )

    parameters = []
    for parameter in inspect.signature(command).parameters.values():
        if parameter.name != "hyperparameters":
            parameters.append(parameter)
            continue
        for name, setting in SETTINGS.items():
            metavar = setting.metavar or ("NAME" if setting.word else "VALUES")
            option = Option(option_name(name), metavar=metavar, help=setting.help)
            annotation = Annotated[str | None, option]
            parameters.append(parameter.replace(name=name, default=None, annotation=annotation))
    vars(gathering)["__signature__"] = inspect.Signature(parameters)
    gathering.__annotations__ = {each.name: each.annotation for each in parameters}
    return gathering


def implied_family(typed: Typed) -> str:
    implied = (setting.implies for name, setting in SETTINGS.items() if name in typed)
    return next(filter(None, implied), "polynomial")


def families_compared(text: str | None, typed: Typed) -> "list[Family] | None":
    """For `select`: those listed and any --curve, or else all that the options imply."""
    from tradeoff.families.catalogue import FAMILIES

    if text:
        kinds = [entry.rpartition("=")[2].strip().lower() for entry in text.split(",")]
        adds_curve = "curve" in typed and "curve" not in kinds
        return families_from(f"{text},curve" if adds_curve else text, typed)
    kinds, left = [], dict(typed)
    while left and (kind := implied_family(left)) not in kinds:
        kinds.append(kind)
        left = {name: left[name] for name in left if name not in _options_of(FAMILIES[kind])}
    return families_from(",".join(kinds), typed) if kinds else None


def families_from(text: str, typed: Typed) -> "list[Family]":
    """The families of a list such as `spline,line=ridge`. Each takes those options that it has."""
    from tradeoff.families.catalogue import as_family

    families: list[Family] = []
    used: set[str] = set()
    for entry in text.split(","):
        name, _, kind = entry.rpartition("=")
        bare = as_family(kind)
        own = {key: typed[key] for key in _options_of(type(bare)) if key in typed}
        if getattr(bare, "formula", None):  # a curve by its name, which --curve does not replace
            own.pop("curve", None)
        settings = {_FIELDS.get(k, k): _read(k, text) for k, text in own.items() if k != "curve"}
        variants = _curves(own["curve"]) if "curve" in own else [{}]
        for variant in variants:
            made = dataclasses.replace(bare, **settings, **variant)
            usual = variant["formula"].strip() if len(variants) > 1 else bare.name
            families.append(made.named(name.strip() or usual))
        used.update(own)
    if idle := [option_name(name) for name in typed if name not in used]:
        kinds = list(dict.fromkeys(family.kind for family in families))
        raise TradeoffError(
            f"{' and '.join(kinds)} {'takes' if len(kinds) == 1 else 'take'} no {idle[0]}. Name a "
            "family that does, or leave it out."
        )
    return families


def _options_of(family: "type[Family]") -> list[str]:
    options = {field: option for option, field in _FIELDS.items()}
    return [options.get(field.name, field.name) for field in family.settings()]


def _curves(text: str) -> list[dict[str, Any]]:
    """The fields for each curve."""
    if text.strip().lower() == "all":
        return [{}]
    formulas = formulas_in(text)
    if len(formulas) > _MOST_CURVES:
        raise TradeoffError(f"--curve lists more than {_MOST_CURVES} curves. Give fewer.")
    return [{"formula": formula} for formula in formulas]


def _read(name: str, text: str) -> Any:
    setting = SETTINGS[name]
    if setting.read:
        return setting.read(text)
    return text.strip().lower() if setting.word else values(option_name(name), text, setting.scale)
