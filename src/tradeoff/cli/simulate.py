"""`tradeoff simulate`."""

import re
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

import tradeoff
from tradeoff.base.errors import TradeoffError, listing, one_of
from tradeoff.cli.cluster import cluster
from tradeoff.cli.outputs import check_outputs, show
from tradeoff.cli.values import numbers, values

Text = str | None
Count = int | None
_SCALES = ("alpha", "width", "length_scale")
_IMPLIED = {
    "df": "spline",
    "n_centers": "gaussian-basis",
    "width": "gaussian-basis",
    "length_scale": "kernel-ridge",
    "k": "neighbors",
    "rounds": "boosting",
    "min_leaf": "forest",
}


class FormulaCommand(TyperCommand):
    """Takes -x^2 for a formula and not for an option, by putting a space before it."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        valued = {o for p in self.params if not getattr(p, "is_flag", False) for o in p.opts}
        spaced = [
            f" {arg}" if re.match("-(?!-|h$)", arg) and before not in valued else arg
            for before, arg in zip(["", *args], args, strict=False)
        ]
        return super().parse_args(ctx, spaced)


def _values(what: str) -> Any:
    return Option(metavar="VALUES", help=what)


def simulate(
    truth: Annotated[
        Text, Argument(metavar="[TRUTH]", help="A formula in x (or x1, x2, ...): sin(2*pi*x).")
    ] = None,
    preset: Annotated[Text, Option(metavar="NAME", help="A classic experiment; see above.")] = None,
    n: Annotated[Count, Option("--n", metavar="N", help="Rows in a training set [30].")] = None,
    noise_sd: Annotated[Text, Option(metavar="S", help="A number, or a formula in x [1].")] = None,
    design: Annotated[Text, Option(metavar="NAME", help="fixed or random [random].")] = None,
    domain: Annotated[Text, Option(metavar="LOW:HIGH", help="The range of x [0:1].")] = None,
    family: Annotated[Text, Option(metavar="NAME", help="The family [polynomial].")] = None,
    degree: Annotated[Text, _values("One value, a list 1,3,9 or a range 0:14.")] = None,
    alpha: Annotated[Text, _values("The penalty; a range is logarithmic.")] = None,
    df: Annotated[Text, _values("For spline.")] = None,
    n_centers: Annotated[Text, _values("For gaussian-basis.")] = None,
    width: Annotated[Text, _values("For gaussian-basis.")] = None,
    length_scale: Annotated[Text, _values("For kernel-ridge.")] = None,
    k: Annotated[Text, Option("--k", metavar="VALUES", help="For neighbors.")] = None,
    rounds: Annotated[Text, _values("For boosting.")] = None,
    min_leaf: Annotated[Text, _values("For forest or boosting.")] = None,
    method: Annotated[Text, Option(metavar="NAME", help="auto, exact or monte-carlo.")] = None,
    replicates: Annotated[Count, Option(metavar="N", help="Training sets to draw [200].")] = None,
    plot: Annotated[Text, Option(metavar="FILE", help="Draw to a .png, .svg or .pdf.")] = None,
    kind: Annotated[
        str, Option(metavar="NAME", help="What to draw: all, fits, parts, errors or along.")
    ] = "all",
    report: Annotated[Text, Option(metavar="FILE", help="Write a report, as HTML.")] = None,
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
    """
    check_outputs({"--plot": plot, "--report": report}, [])
    one_of("--kind", kind, ("all", "fits", "parts", "errors", "along"))
    hypers = _given(degree=degree, alpha=alpha, df=df, n_centers=n_centers, width=width)
    hypers |= _given(length_scale=length_scale, k=k, rounds=rounds, min_leaf=min_leaf)
    options = _given(n=n, design=design, method=method, replicates=replicates)
    result: Any
    if preset:
        others = _given(truth=truth, family=family, noise_sd=noise_sd, domain=domain)
        if extra := hypers | options | others:
            raise TradeoffError(f"A preset has its own settings. Leave out {listing(extra)}.")
        result = tradeoff.preset(preset, seed=seed)
    elif truth:
        options = {"n": 30} | options | _functions(truth.strip(), noise_sd or "1", domain or "0:1")
        chosen = _family(family, hypers)
        with cluster(scheduler):
            result = tradeoff.simulate(
                family=chosen, seed=seed, n_jobs=jobs, progress=True, **options
            )
    else:
        raise TradeoffError('Give a truth, such as "sin(2*pi*x)", or a --preset.')
    show(result, as_json)
    if report:
        result.report(report)
    if plot:
        from tradeoff.views.plots.style import save_figure

        save_figure(result.plot(kind), plot)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _functions(truth: str, noise_sd: str, domain: str) -> dict[str, Any]:
    from tradeoff.risk.expression import Expression, variables

    names = variables(truth, noise_sd)
    bounds = [numbers("--domain", pair, ":") for pair in domain.split(",")]
    if len(bounds) not in (1, len(names)):
        raise TradeoffError(f"--domain needs one LOW:HIGH, or one for each of {listing(names)}.")
    return {
        "truth": Expression(truth, names),
        "noise_sd": Expression(noise_sd, names),
        "domain": bounds * (len(names) // len(bounds)),
    }


def _family(name: Text, hypers: dict[str, str]) -> Any:
    from tradeoff.families.catalogue import FAMILIES

    implied = next((_IMPLIED[hyper] for hyper in hypers if hyper in _IMPLIED), "polynomial")
    family = FAMILIES[one_of("family", (name or implied).lower(), list(FAMILIES))]
    settings = {}
    for hyper, text in hypers.items():
        option = f"--{hyper.replace('_', '-')}"
        if hyper not in (known.name for known in family.hypers):
            raise TradeoffError(
                f"{family.kind} takes no {option}. Change --family, or leave it out."
            )
        settings[hyper] = values(option, text, hyper in _SCALES)
    return family(**settings)
