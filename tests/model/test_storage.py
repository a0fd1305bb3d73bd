import errno
import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import FAMILIES, ONE_FEATURE, plane
from sklearn.linear_model import Lasso
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from tradeoff import TradeoffError, fit, load, select
from tradeoff.families.estimator import EstimatorPredictor
from tradeoff.model.file import storage

# Written by the release that introduced the format. Never write these again: add a folder instead.
STORED = Path(__file__).parent / "format-1"
FIRST_FAMILIES = sorted(path.stem for path in STORED.glob("*.tradeoff"))


def new_rows():
    return pd.read_csv(STORED / "rows.csv", parse_dates=["day"])


@pytest.mark.parametrize("name", FIRST_FAMILIES)
def test_a_stored_file_of_each_family_still_gives_its_answers(name):
    model, rows = load(STORED / f"{name}.tradeoff"), new_rows()
    expected = json.loads((STORED / "answers.json").read_text())[name]
    assert_allclose(model.predict(rows), expected["predictions"], rtol=1e-9)
    assert_allclose(model.interval(rows), expected["interval"], rtol=1e-9)
    assert model.extrapolated(rows).tolist() == expected["extrapolated"]
    assert model.to_dict() == expected["summary"]
    if "coefficients" in expected:
        assert model.coefficients.to_dict() == expected["coefficients"]


@pytest.mark.parametrize("name", FAMILIES)
def test_a_saved_model_comes_back_whole(name, tmp_path):
    Z, y = plane()
    X = Z[:, :1] if name in ONE_FEATURE else Z
    model = select(X, np.column_stack([y, Z[:, 0]]), FAMILIES[name], cv=2, outer=2).model
    model.save(tmp_path / "first")
    load(tmp_path / "first").save(tmp_path / "second")
    again = load(tmp_path / "second")
    assert_array_equal(again.interval(X * 1.5), model.interval(X * 1.5))
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    assert len(again.plot().axes) == X.shape[1]
    if name in ("polynomial", "ridge"):
        assert again.formula() == model.formula()


def test_an_estimator_loads_only_with_trust(tmp_path):
    Z, y = plane()
    model = select(Z, y, Lasso(0.1)).model
    model.save(tmp_path / "own")
    with pytest.raises(TradeoffError, match="trusted="):
        load(tmp_path / "own")
    assert_array_equal(load(tmp_path / "own", trusted=[]).interval(Z), model.interval(Z))
    with pytest.raises(TradeoffError, match="no lambda"):
        fit(Z, y, make_pipeline(FunctionTransformer(lambda X: X), Lasso())).save(tmp_path / "own")
    assert load(tmp_path / "own", trusted=True).family == "Lasso"


def rewritten(name, path, change):
    with zipfile.ZipFile(STORED / f"{name}.tradeoff") as old, zipfile.ZipFile(path, "w") as new:
        document = json.loads(old.read("model.json"))
        change(document)
        for member in old.namelist():
            new.writestr(
                member, json.dumps(document) if member == "model.json" else old.read(member)
            )
    return path


def test_a_column_whose_kind_is_no_text_is_refused(tmp_path):
    def spoil(node):
        if isinstance(node, dict) and node.get("type") == "column":
            node["kind"] = 7
        elif isinstance(node, dict | list):
            for child in node.values() if isinstance(node, dict) else node:
                spoil(child)

    with pytest.raises(TradeoffError, match="the kind of a column"):
        load(rewritten("ridge", tmp_path / "m", spoil))


def test_a_newer_foreign_or_oversized_file_is_refused(tmp_path, monkeypatch):
    with pytest.raises(TradeoffError, match="newer tradeoff"):
        load(rewritten("ridge", tmp_path / "m", lambda document: document.update(format=99)))
    with pytest.raises(TradeoffError, match="no model file"):
        load(STORED / "rows.csv")
    monkeypatch.setattr(storage, "MOST_BYTES", 1000)
    with pytest.raises(TradeoffError, match="past the limit"):
        load(STORED / "ridge.tradeoff")


@settings(max_examples=150)
@given(st.sampled_from(FIRST_FAMILIES), st.floats(0, 1, exclude_max=True), st.integers(0, 255))
def test_a_damaged_file_is_refused_or_gives_the_same_answers(tmp_path, name, share, flip):
    content = bytearray((STORED / f"{name}.tradeoff").read_bytes())
    place = int(share * len(content))
    content[place] ^= flip
    (tmp_path / "m").write_bytes(content if flip else content[:place])
    try:
        predictions = load(tmp_path / "m").predict(new_rows())
    except TradeoffError:
        return
    assert_array_equal(predictions, load(STORED / f"{name}.tradeoff").predict(new_rows()))


@settings(max_examples=200)
@given(st.sampled_from(FIRST_FAMILIES), st.data())
def test_an_edited_document_is_refused_or_still_works(tmp_path, name, data):
    def change(node):
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if isinstance(node[key], dict | list) and node[key] and data.draw(st.integers(0, 4)):
            change(node[key])
        else:
            node[key] = data.draw(st.sampled_from([None, -1, 1e9, "x", [], {}, "arrays/1.npy"]))

    try:
        model = load(rewritten(name, tmp_path / "m", lambda document: change(document["parts"])))
        answers = model.interval(new_rows())
    except TradeoffError:
        return
    assert np.isfinite(answers).all()


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_earlier_file(failure, tmp_path, monkeypatch):
    def fail(_):
        raise failure

    (tmp_path / "m").write_bytes(earlier := (STORED / "forest.tradeoff").read_bytes())
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(TradeoffError if isinstance(failure, OSError) else KeyboardInterrupt):
        load(STORED / "ridge.tradeoff").save(tmp_path / "m")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [earlier]


def document_of(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("model.json"))


def parts_of(path, trusted=None):
    return storage.read(path, trusted, lambda summary, parts: parts)


@pytest.mark.parametrize("name", FIRST_FAMILIES)
def test_an_old_model_is_saved_in_todays_format_and_stays_the_same(name, tmp_path):
    old, rows = load(STORED / f"{name}.tradeoff"), new_rows()
    old.save(tmp_path / "m")
    assert document_of(tmp_path / "m")["format"] == 3
    assert_array_equal(load(tmp_path / "m").interval(rows), old.interval(rows))


@pytest.mark.parametrize(
    "place", ["", "parts", "parts predictor", "parts predictor basis", "parts extent lows"]
)
def test_an_unknown_field_is_refused_as_newer(place, tmp_path):
    def change(node):
        for key in place.split():
            node = node[key]
        node["link"] = "log"

    with pytest.raises(TradeoffError, match=r"field 'link'.*probably from a newer tradeoff"):
        load(rewritten("ridge", tmp_path / "m", change))


def test_an_unknown_type_member_or_field_of_an_estimator_is_refused_as_newer(tmp_path):
    def with_predictor(node):
        return rewritten("ridge", tmp_path / "m", lambda d: d["parts"].update(predictor=node))

    with pytest.raises(TradeoffError, match=r"type 'oracle'.*newer tradeoff"):
        load(with_predictor({"type": "oracle"}))
    with pytest.raises(TradeoffError, match=r"field 'link'.*newer tradeoff"):
        load(with_predictor({"type": "estimator", "link": "log"}))
    path = rewritten("ridge", tmp_path / "m", lambda document: None)
    with zipfile.ZipFile(path, "a") as archive:
        archive.mkdir("arrays")  # as an archiver adds when it packs the files again
    assert load(path).family == "ridge"
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("link.json", "{}")
    with pytest.raises(TradeoffError, match=r"member 'link.json'.*newer tradeoff"):
        load(path)


class Shifted(Lasso):
    pass


class Scaled(Lasso):
    pass


def test_several_estimators_keep_their_own_members_and_are_trusted_together(tmp_path):
    (Z, y), path = plane(), tmp_path / "m"
    fitted = [Shifted(0.01).fit(Z, y), Scaled(0.1).fit(Z, y), Lasso(0.5).fit(Z, y)]
    predictors = [EstimatorPredictor((each,)) for each in fitted]
    storage.write(path, {}, {"predictor": predictors})
    types = [f"{__name__}.Scaled", f"{__name__}.Shifted"]
    for too_few in (None, False, types[:1], types[1:]):
        with pytest.raises(TradeoffError) as refusal:
            parts_of(path, too_few)
        assert f"trusted={types}" in str(refusal.value)
    for trusted in (types, True):
        for loaded, own in zip(parts_of(path, trusted)["predictor"], fitted, strict=True):
            assert_array_equal(loaded.predict(Z)[:, 0], own.predict(Z))
