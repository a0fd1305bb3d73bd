"""A model from its file."""

from collections.abc import Sequence
from typing import Any

from tradeoff.base.files import PathLike
from tradeoff.model.file import saving, storage
from tradeoff.model.model import Model


def load(path: PathLike, *, trusted: bool | Sequence[str] | None = None) -> Model:
    """Read a saved model. No code from the file runs.

    Parameters
    ----------
    path : str or path
        A file written by `Model.save`.
    trusted : bool or list of str, optional
        Needed only for a model of your own estimator: the names of the types that may be loaded,
        which the error lists, or True for all of them.

    Returns
    -------
    Model
        It predicts as the saved one did.

    Examples
    --------
    >>> import tempfile, tradeoff
    >>> model = tradeoff.fit([0, 1, 2, 3], [1, 3, 5, 7], tradeoff.Polynomial(1))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     model.save(f"{folder}/line.model")
    ...     tradeoff.load(f"{folder}/line.model").predict([10]).round(6)
    array([21.])
    """
    return storage.read(path, trusted, _rebuilt)


def _rebuilt(summary: dict[str, Any], parts: dict[str, Any]) -> Model:
    details = saving.rebuilt(summary, parts)
    model = Model(str(summary["family"]), dict(summary["params"]), parts["findings"], details)
    str(model)  # so that damage shows now
    getattr(model, "coefficients", None)
    return model
