"""`tradeoff simulate`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

import tradeoff
from tradeoff.base.errors import TradeoffError, counted, listing, one_of
from tradeoff.cli.cluster import cluster
from tradeoff.cli.hyperparameters import (
    Typed,
    families_from,
    implied_family,
    option_name,
    with_hyperparameters,
)
from tradeoff.cli.outputs import check_outputs, shown_afterwards
from tradeoff.cli.values import numbers, values

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from tradeoff.simulation.criteria.result import SelectionSimulation
    from tradeoff.simulation.presets.catalogue import Preset
    from tradeoff.simulation.result import Simulation

Text = str | None
Count = int | None
_DEFAULT_ROWS = 30  # few enough for the variance to show
_KINDS = "all", "one", "fits", "parts", "errors", "along", "complexity"
_CRITERIA_KINDS = "curves", "picks", "regret"
_AT_STEPS = 200  # points that --at takes from LOW:HIGH


class FormulaCommand(TyperCommand):
    """Takes -x^2 for a formula and not for an option, by putting a space before it."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        valued = {o for p in self.params if not getattr(p, "is_flag", False) for o in p.opts}
        spaced = [
            f" {arg}" if re.match("-(?!-|h$)", arg) and before not in valued else arg
            for before, arg in zip(["", *args], args, strict=False)
        ]
        return super().parse_args(ctx, spaced)


@with_hyperparameters
def simulate(
    truth: Annotated[
        Text, Argument(metavar="[TRUTH]", help="A formula in x (or x1, x2, ...): sin(2*pi*x).")
    ] = None,
    *,
    preset: Annotated[Text, Option(metavar="NAME", help="A classic experiment; see above.")] = None,
    n: Annotated[
        Text, Option("--n", metavar="N", help="Rows in a training set [30], or a list 20,50,200.")
    ] = None,
    noise_sd: Annotated[
        Text, Option(metavar="S", help="A number [1], a list 0.1,0.5,1, or a formula in x.")
    ] = None,
    loss: Annotated[
        Text, Option(metavar="NAME", help="squared, log, poisson, gamma or tweedie [squared].")
    ] = None,
    exposure: Annotated[
        Text, Option(metavar="E", help="Multiplies the truth: a number, or a formula in x.")
    ] = None,
    design: Annotated[Text, Option(metavar="NAME", help="fixed or random [random].")] = None,
    domain: Annotated[Text, Option(metavar="LOW:HIGH", help="The range of x [0:1].")] = None,
    at: Annotated[
        Text,
        Option(
            metavar="POINTS", help="Where to measure: 0.1,0.5 or LOW:HIGH[:STEP]; 0,1;2,3 in 2D."
        ),
    ] = None,
    family: Annotated[
        Text, Option("--family", "--families", metavar="A,B", help="One or several [polynomial].")
    ] = None,
    hyperparameters: Typed,
    criteria: Annotated[
        Text,
        Option(
            metavar="A,B",
            help="Compare ways of choosing: all, or training, hold-out, 5-fold, loo, gcv, aic, "
            "bic, cp. Its --kind is curves, picks or regret.",
        ),
    ] = None,
    method: Annotated[
        Text, Option(metavar="NAME", help="auto, exact, designs or monte-carlo.")
    ] = None,
    replicates: Annotated[
        Count, Option(metavar="N", help="Training sets [200], or designs [up to 50,000], to draw.")
    ] = None,
    plot: Annotated[Text, Option(metavar="FILE", help="Draw to a .png, .svg or .pdf.")] = None,
    kind: Annotated[
        str,
        Option(
            metavar="NAME",
            help="What to draw: all, one, fits, parts, errors or along; for a sweep, also "
            "complexity.",
        ),
    ] = "all",
    report: Annotated[Text, Option(metavar="FILE", help="Write a report, as HTML.")] = None,
    sample: Annotated[
        Count,
        Option(metavar="I", help="Print training set I (from 0) as CSV, and draw it in --plot."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
    seed: Annotated[int, Option(metavar="N", help="Seeds the replicates.")] = 0,
    jobs: Annotated[Count, Option(metavar="N", help="Workers; -1 is all cores.")] = None,
    scheduler: Annotated[Text, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
) -> None:
    """Split the error into bias, variance and noise, for a known truth.

    \b
    Presets:
      degrees         (a) polynomials of degree 0 to 14, on a fixed and a random design
      overfitting     (b) polynomials through ten noisy points of a sine
      regularization  (c) 24 Gaussian bumps under a rising penalty
      flexibility     (d) a line and splines on three truths
      learning-curves three polynomials as the rows grow; its --n is a list
      double-descent  least squares on fewer and more features than rows
      sparsity        the lasso against ridge, on a sparse and a dense truth
      bagging         averages of trees, and their diversity
      classes         logistic splines under log loss
      criteria        how well cross-validation, AIC and their like choose
      searches        five searches on one validation surface

    A preset takes --n, --noise-sd, --replicates and --seed in place of its own. The --kind of
    searches is paths or errors.
    """
    check_outputs({"--plot": plot, "--report": report}, [])
    kinds = _KINDS if criteria is None else ("all", *_CRITERIA_KINDS)
    one_of("--kind", kind, (*_KINDS, *_CRITERIA_KINDS, "paths") if preset else kinds)
    if sample is not None and criteria is not None:
        raise TradeoffError(
            "--sample prints a training set in place of the result. Leave out --criteria."
        )
    levels = _noise_levels(noise_sd) if noise_sd else None
    shared = _given(noise_sd=levels, n=None if n is None else _rows(n), replicates=replicates)
    options = _given(design=design, method=method, loss=loss)
    result: Simulation | SelectionSimulation | Preset
    if preset:
        others = _given(family=family, exposure=exposure, domain=domain, at=at, criteria=criteria)
        extra = [option_name(name) for name in hyperparameters | options | others]
        if extra := ["TRUTH", *extra] if truth else extra:
            raise TradeoffError(
                f"A preset has its own settings. Leave out {listing(extra)}; only --n, --noise-sd, "
                "--replicates and --seed can be changed."
            )
        if noise_sd and levels is None:
            from tradeoff.simulation.expression import Expression

            shared["noise_sd"] = Expression(noise_sd)
        result = tradeoff.preset(preset, seed=seed, **shared)
    elif truth:
        formulas = _given(
            noise_sd=noise_sd if noise_sd and levels is None else None, exposure=exposure
        )
        options |= {"n": _DEFAULT_ROWS} | shared
        options |= _functions(truth.strip(), domain or "0:1", formulas)
        if at is not None:
            options["at"] = _points(at, len(options["domain"]))
        families = families_from(family or implied_family(hyperparameters), hyperparameters)
        chosen: Any = families[0] if len(families) == 1 else families
        with cluster(scheduler):
            options |= {"family": chosen, "seed": seed, "n_jobs": jobs, "progress": True}
            if criteria is None:
                result = tradeoff.simulate(**options)
            else:
                result = _compare_criteria(criteria, options)
    else:
        raise TradeoffError('Give a truth, such as "sin(2*pi*x)", or a --preset.')
    shown = result if sample is None else _Sample.of(result, sample)
    with shown_afterwards(shown, as_json):
        if report:
            result.report(report)
        if plot:
            from tradeoff.present.plots.style import save_figure

            save_figure(shown.plot(kind), plot)


@dataclass(frozen=True)
class _Sample:
    """A training set, which is printed in place of a result."""

    simulation: "Simulation"
    index: int
    frame: "pd.DataFrame"

    @classmethod
    def of(cls, result: Any, index: int) -> "_Sample":
        simulations = list(result) if isinstance(result, Sequence) else [result]
        if len(simulations) != 1:
            raise TradeoffError(
                f"--sample needs one simulation, and this preset holds {len(simulations)}. Give a "
                "truth in its place."
            )
        return cls(simulations[0], index, simulations[0].sample(index))

    def plot(self, kind: str) -> "Figure":
        return self.simulation.plot(kind, sample=self.index)

    def to_dict(self) -> dict[str, Any]:
        return {"sample": self.frame.to_dict("records")}

    def __str__(self) -> str:
        return self.frame.to_csv(index=False, lineterminator="\n").rstrip()


def _compare_criteria(criteria: str, options: dict[str, Any]) -> "SelectionSimulation":
    if "method" in options:
        raise TradeoffError("--criteria always draws training sets. Leave out --method.")
    named = None if criteria.strip().lower() == "all" else criteria.split(",")
    return tradeoff.simulate_selection(criteria=named, **options)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _functions(truth: str, domain: str, others: dict[str, str]) -> dict[str, Any]:
    """The arguments that are formulas, and the domain of their variables."""
    from tradeoff.simulation.expression import Expression, variables

    formulas = {"truth": truth} | others
    names = variables(*formulas.values())
    bounds = [numbers("--domain", pair, ":") for pair in domain.split(",")]
    if len(bounds) not in (1, len(names)):
        raise TradeoffError(f"--domain needs one LOW:HIGH, or one for each of {listing(names)}.")
    if len(bounds) == 1:
        bounds *= len(names)
    functions = {name: Expression(text, names) for name, text in formulas.items()}
    return {**functions, "domain": bounds}


def _rows(text: str) -> int | list[int]:
    """One number, or those of a list or a range."""
    sizes = values("--n", text, scale=False)
    if not isinstance(sizes, list) or not all(size.is_integer() for size in sizes):
        raise TradeoffError(f"--n {text} must be whole numbers, such as 30 or 20,50,200.")
    return int(sizes[0]) if len(sizes) == 1 else [int(size) for size in sizes]


def _noise_levels(text: str) -> float | list[float] | None:
    """One number, or those of a list or a range. None for a formula."""
    try:
        numbers("--noise-sd", text.replace(":", ","), ",")
    except TradeoffError:
        return None
    levels = values("--noise-sd", text, scale=False)
    if not isinstance(levels, list):
        raise TradeoffError(f"--noise-sd {text} needs a step, as in 0:1:0.25.")
    return levels[0] if len(levels) == 1 else levels


def _points(text: str, features: int) -> list[list[float]]:
    """A row for each point. LOW:HIGH stands for the midpoints of equal steps."""
    if features > 1 or ";" in text:
        points = [numbers("--at", point, ",") for point in text.split(";")]
        if any(len(point) != features for point in points):
            raise TradeoffError(
                f"Each point of --at {text} needs {counted(features, 'number')}, one for each "
                "variable. Put commas between them, and semicolons between points."
            )
        return points
    along = values("--at", text, scale=True)
    if isinstance(along, list):
        return [[x] for x in along]
    width = (along.high - along.low) / _AT_STEPS
    return [[along.low + (step + 0.5) * width] for step in range(_AT_STEPS)]
