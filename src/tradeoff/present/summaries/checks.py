"""The checks of a smooth curve in one feature. None stands for a number that cannot be had."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self


class LackOfFit(NamedTuple):
    """The F test of the misfit at the levels of x against the scatter of their replicates."""

    f: float
    df: float
    pure_df: int
    p: float
    significant: bool


class Outlier(NamedTuple):
    row: int  # of the caller's table, from 1
    t: float  # its distance from a fit without it, in standard deviations


class Recovery(NamedTuple):
    """One standard, read back through the curve."""

    x: float
    rows: int
    found: float | None
    percent: float | None  # `found` over `x`
    cv: float | None  # the standard deviation of its rows' own x, in percent of their mean


class ConditionChecks(NamedTuple):
    condition: str
    rows: int
    noise_sd: float | None
    lack_of_fit: LackOfFit | None
    recovery: list[Recovery]


@dataclass(frozen=True)
class Checks:
    feature: str
    log_y: bool
    weighted: bool
    noise_sd: float  # of a row of weight 1, on the scale of the fit
    df: float  # that the fit leaves
    lack_of_fit: LackOfFit | None  # None if it is not tested
    outliers: list[Outlier] | None  # the worst first; None if they are not tested
    recovery: list[Recovery]  # from the lowest standard up; of one condition after another
    calibration: bool  # whether the rows look like one
    conditions: list[ConditionChecks]

    @property
    def shows_recovery(self) -> bool:
        return self.calibration and bool(self.recovery)

    @property
    def misfit(self) -> bool:
        return self.lack_of_fit is not None and self.lack_of_fit.significant

    @classmethod
    def read(cls, entry: Mapping[str, Any]) -> Self:
        """From the entry `checks` of a model file, which is all that a loaded model has."""

        def read_as(kind: Any, fields: Mapping[str, Any]) -> Any:
            return kind(*(fields[name] for name in kind._fields))

        def misfit(own: Mapping[str, Any]) -> Any:
            return own["lack_of_fit"] and read_as(LackOfFit, own["lack_of_fit"])

        def recovery(own: Mapping[str, Any]) -> list[Recovery]:
            return [read_as(Recovery, each) for each in own["recovery"] or []]

        outliers, conditions = entry["outliers"], entry.get("conditions", [])
        return cls(
            feature=entry["feature"],
            log_y=entry["log_y"],
            weighted=entry["weighted"],
            noise_sd=entry["noise_sd"],
            df=entry["df"],
            lack_of_fit=misfit(entry),
            outliers=outliers and [read_as(Outlier, each) for each in outliers],
            recovery=[each for own in [entry, *conditions] for each in recovery(own)],
            calibration=entry.get("calibration", True),
            conditions=[
                ConditionChecks(
                    own["condition"], own["rows"], own["noise_sd"], misfit(own), recovery(own)
                )
                for own in conditions
            ],
        )
