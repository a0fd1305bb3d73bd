"""The live page of a simulation, in a real browser and against `simulate`."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pages import NAME, loaded, opened

from tradeoff import GaussianBasis, Neighbors, Polynomial, Ridge, fit, preset, simulate
from tradeoff.present.report.slider import Axis
from tradeoff.present.text.simulation import shown_value
from tradeoff.simulation.expression import Expression

COLUMNS = ["train_mse", "risk", "bias2", "variance", "noise"]
BETWEEN = np.linspace(0.01, 0.99, 50)
UNEVEN = {"at": BETWEEN, "noise_sd": lambda x: 0.2 + x}
WAVE, KINKED = Expression("sin(6*x)"), Expression("sin(6*x) + abs(x - 0.3)")
LAB = ".stage:not([hidden]) .lab"
MOVE = """(form, places) => Object.entries(places).forEach(([name, place]) => {
    form.elements[name].value = place;
    form.elements[name].dispatchEvent(new Event("input", { bubbles: true }));
})"""
BOXES = "all => all.map(each => each.getBoundingClientRect().toJSON())"
DISPLAYED = "each => getComputedStyle(each).display !== 'none'"
READ = """async (form) => {
    const deadline = performance.now() + 120_000;
    do await new Promise((done) => setTimeout(done));
    while (form.ariaBusy === "true" && performance.now() < deadline);
    if (form.ariaBusy === "true") throw new Error("The page stays busy.");
    return [...form.querySelectorAll("data")].map((each) => [Number(each.value), each.textContent]);
}"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a result's page without the figures below, which are most of its cost."""
    monkeypatch.setattr(
        "tradeoff.present.report.simulation._run", lambda each: {"summary": each, "sections": {}}
    )

    def written(result):
        result.report(tmp_path / "lab.html")
        return tmp_path / "lab.html"

    return written


@pytest.fixture(scope="module")
def overfitting():
    return preset("overfitting")


def readout(page):
    """The five numbers and their texts, once all the designs are drawn."""
    values, texts = zip(*page.eval_on_selector(LAB, READ), strict=True)
    return np.array(values), dict(zip(COLUMNS, texts, strict=True))


def send(page, **values):
    """Moves sliders, in this order."""
    lab = json.loads(page.text_content(f"{LAB} script"))
    steps = {c["name"]: c["values"] for c in [*lab["hyperparameters"], lab["rows"], lab["noise"]]}
    page.eval_on_selector(LAB, MOVE, {name: steps[name].index(values[name]) for name in values})


def move(page, **values):
    send(page, **values)
    return readout(page)


def choose(page, stage):
    page.get_by_role("radio").nth(stage).dispatch_event("click")


def tick(page, label):
    page.locator(LAB).get_by_label(label).dispatch_event("click")
    return readout(page)


def paths(page, chart, look):
    """Each as (points, 2), in the chart's own pixels."""
    found = page.locator(f"{LAB} [data-part={chart}] .chart .{look}")
    texts = found.evaluate_all("all => all.map(each => each.getAttribute('d'))")
    return [np.array(re.findall(r"[ML](\S+) ([-\d.]+)", text), dtype=float) for text in texts]


@pytest.mark.parametrize(
    ("family", "options", "moves"),
    [
        (
            Polynomial([1, 9, 40]),
            {"at": BETWEEN},
            [(100, {"degree": 40}), (6, {"degree": 9}), (12, {"degree": 9, "alpha": 1e-4})],
        ),
        (Polynomial(3, intercept="none"), {}, [(8, {"degree": 0}), (8, {"degree": 12})]),
        (
            Polynomial([2, 9], [0, 0.1]),
            UNEVEN,
            [(7, {"degree": 9, "alpha": 0}), (30, {"alpha": 0.1})],
        ),
        (Polynomial(25, [1e-9, 1], intercept="penalized"), {}, [(60, {"alpha": 1e-9})]),
        (Polynomial(9, standardize=False), {"at": BETWEEN}, [(10, {"alpha": 1e-6})]),
        (Ridge(alpha_per_row=[0.1, 2]), {"domain": (5, 7)}, [(500, {"alpha_per_row": 2})]),
        (Ridge(3, standardize=False, intercept="penalized"), {}, [(4, {"alpha": 0.3})]),
        (GaussianBasis(9, [0.1, 0.4], 1), UNEVEN, [(5, {"width": 0.4, "alpha": 1e-6})]),
        (GaussianBasis(width=0.2, alpha=1, centers=[0, 0.7], intercept="none"), {}, [(50, {})]),
    ],
)
def test_on_a_fixed_design_it_gives_the_exact_numbers(tab, write, family, options, moves):
    """Where the options give a `noise_sd`, the slider multiplies it."""
    shape = options.get("noise_sd", lambda x: 1)

    def run(family, n, sd):
        noise = {"noise_sd": lambda x: sd * shape(x), "design": "fixed"}
        return simulate(KINKED, family, n=n, **options | noise)

    result = run(family, 45, 1)
    page, best = loaded(tab, write(result)), result.to_dict()["best"]
    assert_allclose(readout(page)[0], result.table.loc[result.table.risk.idxmin(), COLUMNS], 1e-8)
    for n, values in moves:
        best |= values
        [row] = run(replace(family, **best), n, 0.3).table[COLUMNS].to_numpy()
        assert_allclose(move(page, n=n, noise_sd=0.3, **values)[0], row, rtol=1e-7, atol=1e-12)


def test_given_inputs_keep_their_rows_and_may_repeat(tab, write):
    result = simulate(WAVE, Polynomial([2, 6]), design=[0, 0, 0.2, 0.5, 0.5, 1], at=BETWEEN)
    page = loaded(tab, write(result))
    assert page.get_by_label("rows", exact=True).is_disabled()
    assert_allclose(move(page, degree=6)[0], result.table.loc[1, COLUMNS], rtol=1e-8)


def test_on_a_random_design_it_agrees_within_the_sampling_error(tab, write):
    family, options = Polynomial([1, 3, 14]), {"replicates": 4_000, "domain": (-0.2, 0.9)}
    page = loaded(tab, write(simulate(KINKED, family, n=60, noise_sd=1, **options)))
    line, cubic, wild = simulate(KINKED, family, n=35, noise_sd=0.5, **options).to_dict()["table"]
    for row in (line, cubic):
        values, _ = move(page, n=35, noise_sd=0.5, degree=row["degree"])
        note = page.inner_text("[data-part=note]")
        error, median = map(float, re.findall(r"(?:error|median) of (\d\.\d+)", note))
        assert error == pytest.approx(row["risk_se"] * 2, rel=0.5)  # from a quarter as many
        assert_allclose(values, [row[name] for name in COLUMNS], atol=5 * error)
        assert median == pytest.approx(row["risk_median"], rel=0.02)
    assert_allclose(move(page, n=35)[0], values)  # the chart now runs along the rows
    texts = move(page, degree=14)[1]
    for name in ("risk", "bias2", "variance"):
        assert texts[name] == shown_value(wild, name) == "unknown"
    assert paths(page, "many", "lab-mean") == []

    at = -0.2 + 1.1 * (np.arange(20_000) + 0.5) / 20_000
    even = simulate(KINKED, Polynomial(14), n=35, noise_sd=0.5, design="fixed", at=at, **options)
    values, _ = tick(page, "evenly spaced inputs")
    assert_allclose(values, even.table.loc[0, COLUMNS], rtol=1e-4, atol=1e-6)


def test_a_fixed_design_can_be_judged_between_its_rows(tab, write):
    options = {"truth": WAVE, "n": 20, "design": "fixed"}
    page = loaded(tab, write(simulate(family=Polynomial([3, 14]), **options)))
    values, texts = move(page, degree=14)
    assert 0 < values[2] < 1e-9
    assert (texts["risk"], texts["bias2"]) == ("1.75", "~0")
    assert "over the training inputs alone" in page.inner_text("[data-part=note]")
    between = simulate(family=Polynomial(14), at=(np.arange(5_000) + 0.5) / 5_000, **options)
    values, _ = tick(page, "judge between the rows too")
    assert_allclose(values, between.table.loc[0, COLUMNS], rtol=1e-3, atol=1e-9)
    assert "over the interval from 0 to 1" in page.inner_text("[data-part=note]")


@pytest.mark.parametrize(
    ("formula", "domain", "shift"), [("log(x)", (0, 10), 0.5), ("sin(x)/x", (-5, 5), 0.25)]
)
def test_evenly_spaced_inputs_avoid_a_point_with_no_truth(tab, write, formula, domain, shift):
    options = {"truth": Expression(formula), "family": Polynomial(2), "at": [1, 2, 4]}
    page = loaded(tab, write(simulate(n=15, domain=domain, replicates=3, **options)))
    even = simulate(design=domain[0] + (np.arange(15) + shift) * 10 / 15, **options)
    assert_allclose(tick(page, "evenly spaced inputs")[0], even.table.loc[0, COLUMNS], rtol=1e-8)


def test_the_tabs_share_their_rows_and_draw_each_other_s_learning_curves(tab, write):
    families, sizes = {"line": Polynomial(1), "cubic": Polynomial(3)}, [5, 12, 100]
    result = simulate(WAVE, families, n=sizes, noise_sd=[0.5, 1], design="fixed")
    page, table = loaded(tab, write(result)), result.table.query("noise_sd == 0.5")
    readout(page)
    assert page.text_content(f"{LAB} [data-part=current]") == "now: 100 rows"
    move(page, n=12, noise_sd=0.5)
    choose(page, 1)
    cubic = table.query("family == 'cubic' and n == 12")
    assert_allclose(readout(page)[0], cubic[COLUMNS].iloc[0])

    offered = json.loads(page.text_content(f"{LAB} script"))["rows"]["values"]
    drawn = [paths(page, "errors", look)[0] for look in ("lab-rival", "risk")]
    heights = np.concatenate([line[np.isin(offered, sizes), 1] for line in drawn])
    assert_allclose(np.polyval(np.polyfit(heights, table.risk, 1), heights), table.risk, atol=1e-3)

    assert "fitted by cubic" in page.inner_text(".stage:visible")
    move(page, degree=5)
    assert "fitted by polynomial" in page.inner_text(".stage:visible")
    assert page.text_content(f"{LAB} [data-part=current]") == "now: degree 5"

    move(page, degree=1, n=12)
    choose(page, 0)
    readout(page)
    assert_allclose(*(paths(page, "errors", look)[0] for look in ("lab-rival", "risk")))


def test_it_opens_on_the_first_sample_and_draws_the_library_s_fit(tab, write):
    result = simulate(WAVE, Polynomial([4, 5], 0.01), n=15, noise_sd=0.3, replicates=5)
    page, frame, x = loaded(tab, write(result)), result.sample(0), np.linspace(0, 1, 201)
    page.wait_for_selector(".chart .fit")
    [truth], [dots], [line] = (paths(page, "one", look) for look in ("truth", "lab-dots", "fit"))
    across, up = (
        np.poly1d(np.polyfit(*pair, 1)) for pair in zip(truth.T, (x, WAVE(x)), strict=True)
    )
    assert_allclose(np.column_stack([across(dots[:, 0]), up(dots[:, 1])]), frame, atol=1e-3)
    model = fit(frame.x.to_numpy(), frame.y, Polynomial(**result.to_dict()["best"]))
    assert_allclose(up(line[:, 1]), model.predict(x), atol=1e-3)
    before = page.get_attribute(".chart .lab-dots", "d")
    send(page, n=20, degree=4)
    page.wait_for_selector(f".chart .lab-dots:not([d='{before}'])")
    later = paths(page, "one", "lab-dots")[0]
    assert len(later) == 20
    assert_allclose(later[:15], dots)


def test_the_keyboard_reaches_every_control(tab, write, overfitting):
    page = loaded(tab, write(overfitting))

    def state(*keys):
        for key in keys:
            page.keyboard.press(key)
        return readout(page)[1], paths(page, "one", "fit")[0], paths(page, "many", "other")

    start, first, _ = state()
    assert start["risk"] == "0.126"
    texts, *_ = state("Tab", "End")
    assert (texts["train_mse"], texts["risk"]) == ("0", "0.680")
    assert page.get_by_label("degree", exact=True).get_attribute("aria-valuetext") == "9"
    assert float(state("Tab", "ArrowLeft")[0]["train_mse"]) > 0
    assert state("Tab", "End")[0]["variance"] != texts["variance"]
    texts, before, cloud = state("Tab", "ArrowRight")
    assert texts["noise"] == "0.160"
    same, after, later = state("Tab", "Enter")
    assert same == texts
    assert not np.allclose(before, after)
    assert_allclose(later, [*cloud[1:], after])
    texts, again, _ = state("Tab", "Enter")
    assert texts == start
    assert_allclose(again, first)


def test_the_controls_and_the_picture_are_on_the_first_screen(tab, write):
    families = {"curve": Polynomial([1, 3]), "near": Neighbors([1, 3])}
    result = simulate(WAVE, families, n=[9, 17], noise_sd=[0.11, 0.5], design="fixed")
    page = loaded(tab, write(result))
    row = result.table.query("degree == 1 and n == 9 and noise_sd == 0.11")
    assert_allclose(move(page, degree=1, n=9, noise_sd=0.11)[0], row[COLUMNS].iloc[0])
    for width, height, least in (375, 667, 330), (1280, 720, 380):  # the last is the tab's own
        page.set_viewport_size({"width": width, "height": height})
        assert page.locator(".lab-line-keys").first.evaluate(DISPLAYED) == (width < 700)
        for stage in range(len(families)):
            choose(page, stage)
            parts = page.locator(".stage:visible :is(input, button, data)").evaluate_all(BOXES)
            assert max(part["y"] for part in parts) < height
            box, *_ = page.locator(".stage:visible .chart").evaluate_all(BOXES)
            assert box["y"] + box["height"] <= height
            assert box["width"] >= least
            assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.inner_text(".stage:visible .stage-obstacle").endswith("and this is near.")


def test_a_slider_s_axis_writes_large_numbers_as_the_figures_do():
    assert [text for _, text in Axis(0, 3e8, 0, 1).ticks()][::3] == ["0", "150M", "300M"]


def test_a_name_stays_text(tab, write):
    families = {NAME: Polynomial([1, 3]), "</script>": Ridge(1)}
    page = loaded(tab, write(simulate(WAVE, families, n=9, design="fixed")))
    assert NAME in page.inner_text(".stage-choice")
    assert NAME in page.inner_text(".stage")
    assert page.locator("script:not([type])").count() == 1


def test_without_scripts_the_page_says_so(browser, write, overfitting):
    page = opened(browser, write(overfitting), java_script_enabled=False)
    assert "needs scripts" in page.inner_text("main")
    assert not page.locator("input:visible").count()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"truth": lambda X: X[:, 0], "domain": [(0, 1)] * 2}, "one feature, and the truth has 2"),
        ({"truth": lambda x: np.c_[x, x]}, "one target"),
        ({"truth": np.exp, "loss": "poisson"}, "the loss is Poisson deviance"),
        ({"noise_sampler": lambda rng, shape: rng.laplace(size=shape)}, "Python function"),
        ({"n": 2_001}, "at most 2,000 rows"),
        ({"family": Polynomial([1, 41])}, "at most degree 40"),
        ({"family": Polynomial([1, 8], standardize=False), "domain": (0, 100)}, "most degree 7 to"),
        ({"family": Ridge({"x": [1, 2]})}, "by feature"),
        ({"family": GaussianBasis(3, 0.5, [0, 1])}, "rounding decides"),
        ({"truth": Expression("sin(9000*x)")}, "too quickly"),
        (
            {"truth": Expression("sqrt(x^2 - 1)"), "design": [-2, -1, 1, 2], "n": 4},
            "not a finite number at x = -0.98",
        ),
    ],
)
def test_a_page_that_cannot_be_live_says_why_above_its_slider(write, options, cause):
    given = {"truth": WAVE, "family": Polynomial([0, 1]), "n": 50, "replicates": 3} | options
    page = write(simulate(**given)).read_text("utf-8")
    [line] = re.findall("Not live: .*", page)
    assert cause in line
    assert page.index(line) < page.index('class="slider"') < page.index("<h2>")
