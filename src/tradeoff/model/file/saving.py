"""A model's details as the entries of its file, and back."""

from typing import Any

import numpy as np

from tradeoff.data.dataset import NO_ROLES
from tradeoff.data.target import Scale, Target
from tradeoff.losses.catalogue import as_loss
from tradeoff.model.details import ModelDetails


def entries(model: ModelDetails) -> tuple[dict[str, Any], dict[str, Any]]:
    """What the summary needs beyond `Model.to_dict()`, and the parts."""
    parts = {
        "predictor": model.predictor,
        "encoder": model.encoder,
        "schema": None if model.encoder else model.schema,
        "extent": model.extent,
        "expansion": model.expansion,
        "predictive": model.predictive,
        "roles": model.roles,
        "promise": model.promise,
        "inference": model.inference and model.inference.to_save(),
    }
    return {"flat": model.target.flat, "exposure_name": model.target.scale.exposure_name}, parts


def rebuilt(summary: dict[str, Any], parts: dict[str, Any]) -> ModelDetails:
    encoder = parts["encoder"]
    scale = Scale(
        log=bool(summary["log_y"]),
        exposed=bool(summary["exposure"]),
        exposure_name=str(summary["exposure_name"] or ""),
        rule=str(summary["weights"] or ""),
    )
    model = ModelDetails(
        predictor=parts["predictor"],
        schema=encoder.schema if encoder else parts["schema"],
        encoder=encoder,
        extent=parts["extent"],
        target=Target(
            tuple(summary["targets"]),
            bool(summary["flat"]),
            as_loss(summary["loss"]),
            tuple(summary["classes"] or ()),
            scale,
            tuple(map(float, summary["costs"] or ())),
        ),
        rows=int(summary["rows"]),
        exact=parts["expansion"],
        predictive=parts["predictive"],
        saved_checks=summary["checks"],
        roles=parts["roles"] or NO_ROLES,
        promise=parts["promise"],
        inference=parts["inference"],
    )
    _try_out(model)
    return model


def _try_out(model: ModelDetails) -> None:
    """Use each part once, so that a damaged file fails when it is loaded and not later."""
    rows = np.array([model.extent.lows, model.extent.highs, model.extent.typical])
    shape = len(rows), model.target.outputs
    model.schema.read(model.schema.table(rows))
    model.extrapolated(rows)
    trial = model.predict_values(rows) if model.encoder else np.zeros(shape)
    if model.target.costs:
        model.target.decide(trial)
    if model.extent.marginals:
        model.extent.marginals.need_columns(len(model.schema.columns))
    if model.promise and not (
        model.promise.metrics and len(model.promise.sizes) == 1 + len(model.target.names)
    ):
        raise ValueError("its promise is incomplete")
    if model.predictive:
        for values in (rows, np.tile(model.unknown_row(), (len(rows), 1))):
            if not np.isfinite(model.bounds(values, trial)).all():
                raise ValueError("its intervals are not finite")
    if trial.shape != shape or not np.isfinite(trial).all():
        raise ValueError("its parts do not fit together")
