"""A heading says where the risk is measured, and what the replicates cannot show is not shown."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tradeoff import LinearTruth, Neighbors, Polynomial, preset, simulate, simulate_selection


def flowing(text):
    return " ".join(str(text).split())


@pytest.mark.parametrize(
    ("options", "where"),
    [
        ({"n": 9, "design": "fixed"}, "the training inputs"),
        ({"design": [0, 1, 3, 4, 6, 7, 9]}, "the training inputs"),
        ({"n": 9, "domain": (-1, 3)}, "the interval from -1 to 3"),
        ({"n": 9, "design": lambda rng, n: rng.normal(size=n)}, "new inputs from the design"),
        ({"n": 9, "design": "fixed", "at": [0.2, 2, 1]}, "3 given points from 0.2 to 2"),
        ({"n": 9, "at": [0.5]}, "the one point x = 0.5"),
    ],
)
def test_every_heading_says_where_the_risk_is_averaged(options, where):
    lines = Polynomial([0, 1])
    result = simulate(np.sin, lines, replicates=5, **options)
    choice = simulate_selection(np.sin, lines, replicates=5, criteria="aic", **options)
    for each in (result, choice):
        assert each.to_dict()["averaged_over"] == where
        assert f"averaged over {where}." in flowing(each)
        assert f"averaged over {where}." in each._repr_html_()
    assert result.plot("parts").axes[0].get_title("left").endswith(f"risk over {where}")


def test_sweeps_several_features_and_presets_say_so_too():
    assert "over the training inputs" in flowing(
        simulate(np.sin, Polynomial(1), n=[5, 9], design="fixed")
    )
    plane = simulate(LinearTruth([1, 2]), Polynomial(1), n=9, replicates=5)
    assert "over the whole domain" in flowing(plane)
    for name, n in (("overfitting", 10), ("learning-curves", [12, 16])):
        assert "over the interval from 0 to 1" in flowing(preset(name, n=n))


def test_the_two_designs_of_the_degrees_experiment_are_judged_at_the_same_points():
    fixed, random = preset("degrees", replicates=20)
    assert_array_equal(fixed.pointwise[["x", "weight"]], random.pointwise[["x", "weight"]])
    assert fixed.to_dict()["averaged_over"] == random.to_dict()["averaged_over"]


def printed_row(result, first):
    return next(
        cells for line in str(result).splitlines() if (cells := line.split())[:1] == [first]
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_peak_of_double_descent_has_no_figure_for_its_bias_or_its_mean(seed):
    """The features that are left out give a bias² of 1 by themselves, so it is not about 0."""
    result = preset("double-descent", n=10, replicates=100, seed=seed)
    assert printed_row(result[0], "10")[1:5] == ["unknown", "unknown", "0.25", "unknown"]
    assert printed_row(result, "10")[1:4] == ["infinite", "-", "infinite"]
    peak = result.table.set_index("features").loc[10]
    assert np.isnan(peak.bias2)
    assert (peak.risk, peak.train_mse) == (np.inf, 0)


def test_a_bias_is_about_zero_only_if_it_is_surely_small():
    result = simulate(np.sin, Polynomial([3, 12]), n=30, method="monte-carlo")
    assert [printed_row(result, degree)[1] for degree in ("3", "12")] == ["~0", "unknown"]
    [bias] = [line for line in result.plot("parts").axes[0].lines if line.get_label() == "bias²"]
    assert_array_equal(bias.get_ydata(), [0, np.nan])


def test_no_chart_or_page_splits_a_risk_that_is_unknown(tmp_path):
    options = {"n": 16, "method": "monte-carlo", "replicates": 50}
    wild = simulate(np.sin, Polynomial(12), **options)
    assert re.search(r"Its mean risk is unknown, and its median is \d", flowing(wild))
    [bias] = [line for line in wild.plot("along").axes[0].lines if line.get_label() == "bias²"]
    assert np.isnan(bias.get_ydata()).all()
    wild.report(tmp_path / "a.html")
    assert 'class="bar"' not in (tmp_path / "a.html").read_text("utf-8")
    [axes] = simulate(np.sin, [Polynomial(12), Neighbors(5)], **options).plot("parts").axes
    assert axes.get_xlim()[1] < 2
    assert axes.texts[0].get_text().startswith("parts unknown")


def test_the_slider_s_line_breaks_where_the_bias_is_unknown(tmp_path):
    preset("double-descent", n=10, replicates=100)[0].report(tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text("utf-8")
    assert "risk unknown, bias² unknown" in page
    assert [page.count(f'<polyline class="{part}"') for part in ("bias2", "noise")] == [2, 1]


def test_a_criterion_whose_picks_are_wild_has_no_figure_for_its_mean():
    result = simulate_selection(np.sin, Polynomial(range(13)), n=16, criteria="aic", replicates=100)
    assert printed_row(result, "aic")[1:4] == ["unknown", "unknown", "-"]
    assert "A mean is unknown" in result._repr_html_()
