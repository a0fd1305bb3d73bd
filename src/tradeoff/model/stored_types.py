"""What a model file may hold, and since which format. docs/model-file.md describes every field.

These names and the classes' fields are the file format: add to them, and never change one.
"""

from typing import NamedTuple

from tradeoff.base.findings import Finding
from tradeoff.data.calendar import CalendarTerm
from tradeoff.data.column import Column
from tradeoff.data.encoding import Encoder
from tradeoff.data.level_effects import LevelEffects
from tradeoff.data.precision import Precision
from tradeoff.data.schema import Schema
from tradeoff.data.spelling import Spelling
from tradeoff.families.blend import BlendPredictor, Encoding
from tradeoff.families.curve.predictor import CurvePredictor
from tradeoff.families.foreign.predictors import ClassifierPredictor, PositivePredictor
from tradeoff.families.kernel.basis import KernelBasis
from tradeoff.families.kernel.learned import LearnedBasis, Softening
from tradeoff.families.linear.basis import LinearPredictor
from tradeoff.families.linear.gaussian_basis import BumpBasis
from tradeoff.families.linear.monomials import NewtonBasis
from tradeoff.families.linear.spline_basis import SplineBasis
from tradeoff.families.linked import Capped, Hedged, OnLink
from tradeoff.families.logged import Logged
from tradeoff.families.logs import FromLogs
from tradeoff.families.neighbors import NeighborsPredictor
from tradeoff.families.scaling import Scaling
from tradeoff.families.trees.cells import Coded, Ranked
from tradeoff.families.trees.ensemble import CategorySplits, TreesPredictor
from tradeoff.model.band import Band, WeightedErrors
from tradeoff.model.blanks import BlankSizes
from tradeoff.model.coefficients import Expansion
from tradeoff.model.extent import Extent
from tradeoff.model.intervals import ErrorSizes, Factor
from tradeoff.model.skewed import SkewedErrors, Variance
from tradeoff.model.support import Support

FORMAT = 3  # the newest that this release reads


class StoredType(NamedTuple):
    """A dataclass of plain data, with its name in a file and the first format that has it."""

    name: str
    cls: type
    since: int


TYPES = [
    StoredType("finding", Finding, since=1),
    StoredType("column", Column, since=1),
    StoredType("schema", Schema, since=1),
    StoredType("encoder", Encoder, since=1),
    StoredType("extent", Extent, since=1),
    StoredType("scaling", Scaling, since=1),
    StoredType("linear", LinearPredictor, since=1),
    StoredType("newton-basis", NewtonBasis, since=1),
    StoredType("bump-basis", BumpBasis, since=1),
    StoredType("spline-basis", SplineBasis, since=1),
    StoredType("kernel-basis", KernelBasis, since=1),
    StoredType("neighbors", NeighborsPredictor, since=1),
    StoredType("trees", TreesPredictor, since=1),
    StoredType("expansion", Expansion, since=1),
    StoredType("spread", ErrorSizes, since=1),
    StoredType("factor", Factor, since=1),
    StoredType("ranked", Ranked, since=2),
    StoredType("coded", Coded, since=2),
    StoredType("category-splits", CategorySplits, since=2),
    StoredType("softening", Softening, since=2),
    StoredType("learned-basis", LearnedBasis, since=2),
    StoredType("from-logs", FromLogs, since=2),
    StoredType("encoding", Encoding, since=2),
    StoredType("on-link", OnLink, since=2),
    StoredType("capped", Capped, since=2),
    StoredType("hedged", Hedged, since=2),
    StoredType("classifier", ClassifierPredictor, since=2),
    StoredType("positive", PositivePredictor, since=2),
    StoredType("blend", BlendPredictor, since=2),
    StoredType("blanks", BlankSizes, since=2),
    StoredType("skewed-spread", SkewedErrors, since=2),
    StoredType("variance", Variance, since=2),
    StoredType("support", Support, since=2),
    StoredType("calendar-term", CalendarTerm, since=2),
    StoredType("level-effects", LevelEffects, since=2),
    StoredType("logged", Logged, since=2),
    StoredType("precision", Precision, since=2),
    StoredType("band", Band, since=2),
    StoredType("weighted-spread", WeightedErrors, since=2),
    StoredType("curve", CurvePredictor, since=2),
    StoredType("spelling", Spelling, since=3),
]

# What format 1 has at the top of the document, and under "parts".
SUMMARY = ("family", "params", "rows", "targets", "flat")
PARTS = ("findings", "predictor", "encoder", "schema", "extent", "expansion", "spreads")

# The first format of each field that came later than its owner, as ("column", "unit"): 2. The owner
# is a type's name, "summary" or "parts". Such a field is written only when it is not at its
# default, which is the dataclass's own, or None in the summary and the parts.
ADDED_FIELDS: dict[tuple[str, str], int] = {
    ("summary", "loss"): 2,
    ("summary", "classes"): 2,
    ("summary", "exposure"): 2,
    ("summary", "exposure_name"): 2,
    ("trees", "ranked"): 2,
    ("trees", "categories"): 2,
    ("kernel-basis", "shape"): 2,
    ("extent", "complete"): 2,
    ("parts", "blanks"): 2,
    ("blanks", "all_emptied"): 2,
    ("parts", "supports"): 2,
    ("column", "zone"): 2,
    ("column", "clock"): 2,
    ("column", "variants"): 2,
    ("column", "pooled_apart"): 2,
    ("encoder", "derived"): 2,
    ("column", "log"): 2,
    ("column", "spelling"): 3,
    ("schema", "others"): 3,
    ("summary", "log_y"): 2,
    ("summary", "weights"): 2,
    ("calendar-term", "seen"): 3,
    ("kernel-basis", "at_rows"): 3,
    ("capped", "floor"): 3,
    ("capped", "trends"): 3,
    ("capped", "ends"): 3,
}
