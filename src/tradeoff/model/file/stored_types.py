"""What a model file may hold. docs/model-file.md describes every field.

These names and the classes' fields are the file format. A new field needs a default that means
what files without it meant. Any other change needs a new FORMAT, and a step in `migration.py`.
"""

from tradeoff.base.estimate import Estimate
from tradeoff.base.findings import Finding
from tradeoff.data.columns.column import Column
from tradeoff.data.columns.schema import Schema
from tradeoff.data.columns.spelling import Spelling
from tradeoff.data.dataset import Roles
from tradeoff.data.encoding.calendar import CalendarTerm
from tradeoff.data.encoding.encoder import Encoder
from tradeoff.data.encoding.level_effects import LevelEffects
from tradeoff.data.precision import Precision
from tradeoff.families.blend import BlendPredictor, Encoding
from tradeoff.families.curve.conditions.predictor import ConditionCurves
from tradeoff.families.curve.conditions.sharing import Differences
from tradeoff.families.curve.likelihood import Likelihood
from tradeoff.families.curve.predictor import CurvePredictor
from tradeoff.families.curve.readings import Readings
from tradeoff.families.foreign.predictors import ClassifierPredictor, PositivePredictor
from tradeoff.families.kernel.basis import KernelBasis
from tradeoff.families.kernel.learned import LearnedBasis
from tradeoff.families.linear.basis import LinearPredictor
from tradeoff.families.linear.gaussian_basis import BumpBasis
from tradeoff.families.linear.monomials import NewtonBasis
from tradeoff.families.linear.spline_basis import SplineBasis
from tradeoff.families.neighbors import NeighborsPredictor
from tradeoff.families.network import NetworkPredictor
from tradeoff.families.output import Logged, Output
from tradeoff.families.scaling import Scaling, Softening
from tradeoff.families.trees.cells import Coded, Ranked
from tradeoff.families.trees.ensemble import CategorySplits, TreesPredictor
from tradeoff.model.coefficients import Expansion
from tradeoff.model.extent import Extent
from tradeoff.model.inference import Inference
from tradeoff.model.marginals import Marginals
from tradeoff.model.predictive.blanks import Blanks
from tradeoff.model.predictive.distribution import Predictive
from tradeoff.model.predictive.factors import Factor
from tradeoff.model.predictive.scale import Dispersion, FitError, LocalScale
from tradeoff.model.predictive.shapes import Skewed, StudentT, Symmetric
from tradeoff.model.predictive.support import Support
from tradeoff.scoring.promise import ErrorSize, Promise
from tradeoff.solvers.networks.perceptron import Perceptron

FORMAT = 3

# Dataclasses of plain data, by their names in a file.
TYPES: dict[str, type] = {
    "finding": Finding,
    # The table
    "column": Column,
    "spelling": Spelling,
    "schema": Schema,
    "encoder": Encoder,
    "calendar-term": CalendarTerm,
    "level-effects": LevelEffects,
    "extent": Extent,
    "marginals": Marginals,
    # Predictors, and their parts
    "linear": LinearPredictor,
    "newton-basis": NewtonBasis,
    "bump-basis": BumpBasis,
    "spline-basis": SplineBasis,
    "kernel-basis": KernelBasis,
    "learned-basis": LearnedBasis,
    "softening": Softening,
    "scaling": Scaling,
    "expansion": Expansion,
    "curve": CurvePredictor,
    "condition-curves": ConditionCurves,
    "neighbors": NeighborsPredictor,
    "network": NetworkPredictor,
    "perceptron": Perceptron,
    "trees": TreesPredictor,
    "ranked": Ranked,
    "coded": Coded,
    "category-splits": CategorySplits,
    "classifier": ClassifierPredictor,
    "positive": PositivePredictor,
    "blend": BlendPredictor,
    "encoding": Encoding,
    "logged": Logged,
    "output": Output,
    # The predictive distribution
    "predictive": Predictive,
    "local-scale": LocalScale,
    "factor": Factor,
    "precision": Precision,
    "dispersion": Dispersion,
    "fit-error": FitError,
    "student-t": StudentT,
    "symmetric": Symmetric,
    "skewed": Skewed,
    "support": Support,
    "blanks": Blanks,
    # A curve's parameters
    "inference": Inference,
    "differences": Differences,
    "likelihood": Likelihood,
    "readings": Readings,
    # For a later check
    "roles": Roles,
    "promise": Promise,
    "estimate": Estimate,
    "error-size": ErrorSize,
}

# The entries of the document beside "parts", and those under it. Any may be null or left out.
SUMMARY = (
    *("format", "tradeoff", "family", "params", "rows", "targets", "flat", "loss", "classes"),
    *("exposure", "exposure_name", "log_y", "weights", "checks", "costs"),
)
PARTS: tuple[str, ...] = (
    "findings",
    "predictor",
    "encoder",
    "schema",
    "extent",
    "expansion",
    "predictive",
    "roles",
    "promise",
    "inference",
)
