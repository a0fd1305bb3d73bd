"""What a formula's sums stand for under a link."""

from tradeoff.model.formula.link_scale import LinkScale

__all__ = ["LinkScale"]
