"""Choose a regression model, learn how wrong it will be, and why.

The names here are the whole public interface. They load on first use, so that importing the
package is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

_HOMES = {
    "AutoRegressor": "estimator",
    "Boosting": "families.boosting",
    "Diagnosis": "risk.diagnosis",
    "Estimate": "base.estimate",
    "Estimator": "families.estimator",
    "Finding": "base.findings",
    "Forest": "families.forest",
    "GaussianBasis": "families.gaussian_basis",
    "KernelRidge": "families.kernel_ridge",
    "LinearTruth": "risk.truth",
    "Model": "model.model",
    "Neighbors": "families.neighbors",
    "Polynomial": "families.polynomial",
    "Range": "search.space",
    "Ridge": "families.ridge",
    "Selection": "selection.result",
    "Simulation": "risk.simulation",
    "Spline": "families.spline",
    "TradeoffError": "base.errors",
    "Validation": "validation.result",
    "diagnose": "api",
    "fit": "api",
    "load": "model.model",
    "preset": "risk.presets",
    "read_table": "data.reading.table",
    "select": "api",
    "simulate": "api",
    "validate": "api",
}

if TYPE_CHECKING:
    from tradeoff.api import diagnose as diagnose
    from tradeoff.api import fit as fit
    from tradeoff.api import select as select
    from tradeoff.api import simulate as simulate
    from tradeoff.api import validate as validate
    from tradeoff.base.errors import TradeoffError as TradeoffError
    from tradeoff.base.estimate import Estimate as Estimate
    from tradeoff.base.findings import Finding as Finding
    from tradeoff.data.reading.table import read_table as read_table
    from tradeoff.estimator import AutoRegressor as AutoRegressor
    from tradeoff.families.boosting import Boosting as Boosting
    from tradeoff.families.estimator import Estimator as Estimator
    from tradeoff.families.forest import Forest as Forest
    from tradeoff.families.gaussian_basis import GaussianBasis as GaussianBasis
    from tradeoff.families.kernel_ridge import KernelRidge as KernelRidge
    from tradeoff.families.neighbors import Neighbors as Neighbors
    from tradeoff.families.polynomial import Polynomial as Polynomial
    from tradeoff.families.ridge import Ridge as Ridge
    from tradeoff.families.spline import Spline as Spline
    from tradeoff.model.model import Model as Model
    from tradeoff.model.model import load as load
    from tradeoff.risk.diagnosis import Diagnosis as Diagnosis
    from tradeoff.risk.presets import preset as preset
    from tradeoff.risk.simulation import Simulation as Simulation
    from tradeoff.risk.truth import LinearTruth as LinearTruth
    from tradeoff.search.space import Range as Range
    from tradeoff.selection.result import Selection as Selection
    from tradeoff.validation.result import Validation as Validation
else:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'tradeoff' has no attribute {name!r}")
        return getattr(import_module(f"tradeoff.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*_HOMES, "__version__"]
