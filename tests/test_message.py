import pickle

import numpy as np
import pandas as pd
import pytest

from tradeoff import Finding, Polynomial, TradeoffError, fit
from tradeoff.base.message import Message, Row, joined, message_of, renumbered


def far_down(position):
    return position + 1_000


def test_only_rows_are_renumbered_whatever_the_words_around_them():
    cells = joined(", ", [Message("it's in row ", Row(number)) for number in (1, 3)])
    message = Message("row 3 {0} %s: ", cells)
    assert message == "row 3 {0} %s: it's in row 1, it's in row 3"
    assert renumbered(message, far_down) == "row 3 {0} %s: it's in row 1,000, it's in row 1,002"
    assert renumbered("row 3", far_down) == "row 3"


def test_an_error_keeps_its_rows_on_the_way_back_from_a_worker():
    with pytest.raises(TradeoffError) as caught:
        fit(pd.DataFrame({"row 1": [0, np.inf, 2]}), [0, 1, 2], Polynomial(1))
    text = message_of(pickle.loads(pickle.dumps(caught.value)))
    assert text == str(caught.value)
    assert "'row 1' is infinite in row 1,001." in renumbered(text, far_down)


def test_a_finding_lists_its_rows_and_equals_one_of_the_same_words():
    x = np.arange(20)
    y = x + np.random.default_rng(0).normal(0, 0.1, 20) + 5 * (x == 12)
    model = fit(x, y, Polynomial(1))
    [finding], [entry] = model.findings, model.to_dict()["findings"]
    assert entry == {"code": "outlier", "message": finding.message}
    assert type(entry["message"]) is str
    assert (finding.code, finding.rows) == ("outlier", (13,))
    assert finding == Finding("outlier", str(finding.message))
    assert Finding("outlier", "row 13").rows == ()
