"""Choose a model for a table, learn how wrong it will be, and why.

The names here are the whole public interface. They load on first use, so that importing the
package is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0"

_HOMES = {
    "AutoClassifier": "estimator",
    "AutoRegressor": "estimator",
    "Blend": "families.blend",
    "Boosting": "families.trees.boosting",
    "Curve": "families.curve.curve",
    "Diagnosis": "diagnosis.result",
    "Estimate": "base.estimate",
    "Estimator": "families.estimator",
    "Finding": "base.findings",
    "Forest": "families.trees.forest",
    "GaussianBasis": "families.linear.gaussian_basis",
    "KernelRidge": "families.kernel.kernel_ridge",
    "Lasso": "families.linear.lasso",
    "LinearTruth": "simulation.truth",
    "Model": "model.model",
    "ModelCheck": "model.checking.result",
    "Neighbors": "families.neighbors",
    "Network": "families.network",
    "Polynomial": "families.linear.polynomial",
    "Range": "search.space",
    "Ridge": "families.linear.ridge",
    "Selection": "selection.result",
    "SelectionSimulation": "simulation.criteria.result",
    "Simulation": "simulation.result",
    "Spline": "families.linear.spline",
    "TradeoffError": "base.errors",
    "Validation": "validation.result",
    "diagnose": "api.tables",
    "fit": "api.tables",
    "load": "model.loading",
    "on_logs": "families.catalogue",
    "preset": "simulation.presets.catalogue",
    "read_table": "io.table",
    "select": "api.tables",
    "simulate": "api.lab",
    "simulate_selection": "api.lab",
    "validate": "api.tables",
}

if TYPE_CHECKING:
    from tradeoff.api.lab import simulate as simulate
    from tradeoff.api.lab import simulate_selection as simulate_selection
    from tradeoff.api.tables import diagnose as diagnose
    from tradeoff.api.tables import fit as fit
    from tradeoff.api.tables import select as select
    from tradeoff.api.tables import validate as validate
    from tradeoff.base.errors import TradeoffError as TradeoffError
    from tradeoff.base.estimate import Estimate as Estimate
    from tradeoff.base.findings import Finding as Finding
    from tradeoff.diagnosis.result import Diagnosis as Diagnosis
    from tradeoff.estimator import AutoClassifier as AutoClassifier
    from tradeoff.estimator import AutoRegressor as AutoRegressor
    from tradeoff.families.blend import Blend as Blend
    from tradeoff.families.catalogue import on_logs as on_logs
    from tradeoff.families.curve.curve import Curve as Curve
    from tradeoff.families.estimator import Estimator as Estimator
    from tradeoff.families.kernel.kernel_ridge import KernelRidge as KernelRidge
    from tradeoff.families.linear.gaussian_basis import GaussianBasis as GaussianBasis
    from tradeoff.families.linear.lasso import Lasso as Lasso
    from tradeoff.families.linear.polynomial import Polynomial as Polynomial
    from tradeoff.families.linear.ridge import Ridge as Ridge
    from tradeoff.families.linear.spline import Spline as Spline
    from tradeoff.families.neighbors import Neighbors as Neighbors
    from tradeoff.families.network import Network as Network
    from tradeoff.families.trees.boosting import Boosting as Boosting
    from tradeoff.families.trees.forest import Forest as Forest
    from tradeoff.io.table import read_table as read_table
    from tradeoff.model.checking.result import ModelCheck as ModelCheck
    from tradeoff.model.loading import load as load
    from tradeoff.model.model import Model as Model
    from tradeoff.search.space import Range as Range
    from tradeoff.selection.result import Selection as Selection
    from tradeoff.simulation.criteria.result import SelectionSimulation as SelectionSimulation
    from tradeoff.simulation.presets.catalogue import preset as preset
    from tradeoff.simulation.result import Simulation as Simulation
    from tradeoff.simulation.truth import LinearTruth as LinearTruth
    from tradeoff.validation.result import Validation as Validation
else:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'tradeoff' has no attribute {name!r}")
        return getattr(import_module(f"tradeoff.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*_HOMES, "__version__"]
