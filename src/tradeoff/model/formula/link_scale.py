"""What a formula's linear predictors stand for under a link, and the way back to a prediction."""

from dataclasses import dataclass, replace

from tradeoff.data.target import Label, Target
from tradeoff.model.formula.tree import Equations, call

RATE_NOTE = "This is the rate: multiply it by the exposure."


@dataclass(frozen=True)
class LinkScale:
    """Each linear predictor is the log of a target's mean, or a class's log odds to the first."""

    targets: tuple[str, ...]
    classes: tuple[Label, ...]
    exposed: bool
    medians: bool = False  # whether they were fitted to the targets' own logarithms

    @classmethod
    def of(cls, target: Target) -> "LinkScale | None":
        """None if the linear predictor is the prediction itself."""
        scale = target.scale
        logs = target.linked or scale.log
        return cls(target.names, target.classes, scale.exposed, scale.log) if logs else None

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the linear predictors."""
        if self.classes:
            return tuple(f"log odds of {c!r} against {self.classes[0]!r}" for c in self.classes[1:])
        if self.medians:
            return tuple(f"log({target})" for target in self.targets)
        return tuple(f"log of the mean of {target}" for target in self.targets)

    @property
    def note(self) -> str:
        if self.classes:
            return f"The coefficients are on the scale of log odds against {self.classes[0]!r}."
        if self.medians:
            return (
                "The coefficients are on the scale of the target's logarithm. This is its median."
            )
        rate = f" {RATE_NOTE}" if self.exposed else ""
        return f"The coefficients are on the scale of the mean's logarithm.{rate}"

    def around(self, etas: Equations) -> Equations:
        """The equations of the predictions, from those of the linear predictors."""
        if self.classes:
            return replace(etas, classes=self.classes, scale_note=self.note)
        means = [call("inverse_link", each) for each in etas.outputs]
        return replace(etas, outputs=means, scale_note=self.note)
