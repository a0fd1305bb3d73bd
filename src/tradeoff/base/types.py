"""Array aliases. They tell the reader the kind of number; docstrings give the shapes."""

from typing import Any

from numpy.typing import NDArray

Floats = NDArray[Any]
Ints = NDArray[Any]
Bools = NDArray[Any]
Arrays = dict[str, NDArray[Any]]
Params = dict[str, Any]
