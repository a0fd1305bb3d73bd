"""A diagnosis as whole percentages that add up to 100, each claiming only what is known."""

import math
from typing import Literal, NamedTuple

from tradeoff.base.estimate import Estimate
from tradeoff.present.summaries.diagnosis import Parts
from tradeoff.present.text.common import part_names

Claim = Literal["about", "at least", "at most"]

_CLOSED = 2 / 3  # the noise is known on both sides once its lower bound is this share of its value
_WIDEST_VARIANCE = 0.4  # of the risk; of a wider range, only the lower end is worth stating


class Share(NamedTuple):
    """`part` is "bias2", "variance", "noise", "either" of the first two, or "any" of the three."""

    part: str
    name: str
    claim: Claim
    percent: int

    @property
    def amount(self) -> str:
        return f"{self.claim} {self.percent}%"


def of_risk(parts: Parts, amount: float) -> float:
    """As a share of the risk, from 0 to 1."""
    return float(min(amount / (parts.risk.value or 1), 1))


def noise_is_known(parts: Parts) -> bool:
    """Whether replicates or the user have bounded the noise closely from below."""
    noise = parts.noise
    return bool(parts.noise_method == "given" or noise.low >= _CLOSED * noise.value > 0)


def shares(parts: Parts) -> list[Share]:
    """The parts of 1% or more. Unless the noise is known, it holds all bias that is not proven."""
    known = noise_is_known(parts)
    spread = of_risk(parts, parts.variance.high) - of_risk(parts, parts.variance.low)
    # A variance that was cut to fit into the risk leaves no noise, which is not to be believed.
    rough = spread > _WIDEST_VARIANCE or not (known or parts.noise.value)
    claims: dict[str, Claim] = {
        "bias2": "about" if known and not rough else "at least",
        "variance": "at least" if rough else "about",
        "either": "about" if known else "at least",
        "noise": "about" if known else "at most",
    }

    def percent(part: str, estimate: Estimate) -> int:
        if claims[part] == "at least":
            return math.floor(100 * of_risk(parts, estimate.low))
        return round(100 * of_risk(parts, estimate.value))

    percents = {
        "bias2": percent("bias2", parts.bias2),
        "variance": percent("variance", parts.variance),
        "either": 0,
    }
    noise = 100 - sum(percents.values())
    if known:
        noise = percent("noise", parts.noise)
    elif rough:
        noise = min(noise, math.ceil(100 * of_risk(parts, parts.noise.high)))
    if noise < 1 and parts.noise.high > 0:  # some noise is never rounded to none
        noise, claims["noise"] = 1, "at most"
    percents["noise"] = noise
    rest = 100 - sum(percents.values())
    if rough and rest > 0:
        percents["either"] = rest
    else:  # what rounding left over
        percents[max(percents, key=percents.__getitem__)] += rest
    names = part_names(parts.loss)
    if rough and not known and noise == 100:
        return [Share("any", f"{names['bias2']}, variance or noise", "about", 100)]
    names["either"] = f"further {names['bias2']} or variance"
    return [Share(part, names[part], claims[part], n) for part, n in percents.items() if n > 0]
