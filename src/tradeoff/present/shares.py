"""A diagnosis as whole percentages that add up to 100, each claiming only what is known."""

import math
from typing import Literal, NamedTuple

from tradeoff.losses.catalogue import as_loss
from tradeoff.present.text import Facts, part_names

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


def of_risk(facts: Facts, part: str, end: str) -> float:
    """A part's "value", "low" or "high" as a share of the risk, from 0 to 1."""
    return float(min(facts[part][end] / (facts["risk"]["value"] or 1), 1))


def noise_is_known(facts: Facts) -> bool:
    """Whether replicates or the user have bounded the noise closely from below."""
    noise = facts["noise"]
    return bool(facts["noise_method"] == "given" or noise["low"] >= _CLOSED * noise["value"] > 0)


def shares(facts: Facts) -> list[Share]:
    """The parts of 1% or more. Unless the noise is known, it holds all bias that is not proven."""
    known = noise_is_known(facts)
    spread = of_risk(facts, "variance", "high") - of_risk(facts, "variance", "low")
    # A variance that was cut to fit into the risk leaves no noise, which is not to be believed.
    rough = spread > _WIDEST_VARIANCE or not (known or facts["noise"]["value"])
    claims: dict[str, Claim] = {
        "bias2": "about" if known and not rough else "at least",
        "variance": "at least" if rough else "about",
        "either": "about" if known else "at least",
        "noise": "about" if known else "at most",
    }

    def percent(part: str) -> int:
        if claims[part] == "at least":
            return math.floor(100 * of_risk(facts, part, "low"))
        return round(100 * of_risk(facts, part, "value"))

    percents = {"bias2": percent("bias2"), "variance": percent("variance"), "either": 0}
    noise = 100 - sum(percents.values())
    if known:
        noise = percent("noise")
    elif rough:
        noise = min(noise, math.ceil(100 * of_risk(facts, "noise", "high")))
    if noise < 1 and facts["noise"]["high"] > 0:  # some noise is never rounded to none
        noise, claims["noise"] = 1, "at most"
    percents["noise"] = noise
    rest = 100 - sum(percents.values())
    if rough and rest > 0:
        percents["either"] = rest
    else:  # what rounding left over
        percents[max(percents, key=percents.__getitem__)] += rest
    names = part_names(as_loss(facts["loss"]))
    if rough and not known and noise == 100:
        return [Share("any", f"{names['bias2']}, variance or noise", "about", 100)]
    names["either"] = f"further {names['bias2']} or variance"
    return [Share(part, names[part], claims[part], n) for part, n in percents.items() if n > 0]
