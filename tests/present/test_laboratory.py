"""The live page of a simulation, in a real browser and against `simulate`."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pages import NAME, loaded, opened

from tradeoff import GaussianBasis, Neighbors, Polynomial, Ridge, fit, preset, simulate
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
READ = """async (form) => {
    do await new Promise((done) => setTimeout(done)); while (form.ariaBusy === "true");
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
def tab(browser):
    return browser.new_page(viewport={"width": 1280, "height": 720})


def readout(page):
    """The five numbers and their texts, once all the designs are drawn."""
    values, texts = zip(*page.eval_on_selector(LAB, READ), strict=True)
    return np.array(values), dict(zip(COLUMNS, texts, strict=True))


def move(page, **values):
    lab = json.loads(page.text_content(f"{LAB} script"))
    steps = {c["name"]: c["values"] for c in [*lab["hyperparameters"], lab["rows"], lab["noise"]]}
    page.eval_on_selector(LAB, MOVE, {name: steps[name].index(values[name]) for name in values})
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
        values, _ = move(page, degree=row["degree"], n=35, noise_sd=0.5)
        note = page.inner_text("[data-part=note]")
        error, median = map(float, re.findall(r"(?:error|median) of (\d\.\d+)", note))
        assert error == pytest.approx(row["risk_se"] * 2, rel=0.5)  # from a quarter as many
        assert_allclose(values, [row[name] for name in COLUMNS], atol=5 * error)
        assert median == pytest.approx(row["risk_median"], rel=0.02)
    texts = move(page, degree=14)[1]
    for name in ("risk", "bias2", "variance"):
        assert texts[name] == shown_value(wild, name) == "unknown"
    assert paths(page, "many", "lab-mean") == []

    page.get_by_label("evenly spaced inputs").check()
    at = -0.2 + 1.1 * (np.arange(20_000) + 0.5) / 20_000
    even = simulate(KINKED, Polynomial(14), n=35, noise_sd=0.5, design="fixed", at=at, **options)
    assert_allclose(readout(page)[0], even.table.loc[0, COLUMNS], rtol=1e-4, atol=1e-6)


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
    move(page, n=20)
    assert_allclose(paths(page, "one", "lab-dots")[0][:15], dots)


def test_the_keyboard_reaches_every_control(tab, write):
    page = loaded(tab, write(preset("overfitting")))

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


@pytest.mark.parametrize(("width", "height", "least"), [(1280, 720, 380), (375, 667, 330)])
def test_the_controls_and_the_picture_are_on_the_first_screen(browser, write, width, height, least):
    families = {"curve": Polynomial([1, 3]), "near": Neighbors([1, 3])}
    result = simulate(WAVE, families, n=[9, 17], noise_sd=[0.11, 0.5], design="fixed")
    page = opened(browser, write(result), viewport={"width": width, "height": height})
    row = result.table.query("degree == 1 and n == 9 and noise_sd == 0.11")
    assert_allclose(move(page, degree=1, n=9, noise_sd=0.11)[0], row[COLUMNS].iloc[0])
    for choice in page.get_by_role("radio").all():
        choice.check()
        for part in page.locator(".stage:visible :is(input, button, data)").all():
            assert part.bounding_box()["y"] < height
        box = page.locator(".stage:visible .chart").first.bounding_box()
        assert box["y"] + box["height"] <= height
        assert box["width"] >= least
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.inner_text(".stage:visible .stage-obstacle").endswith("and this is near.")


def test_a_name_stays_text(tab, write):
    families = {NAME: Polynomial([1, 3]), "</script>": Ridge(1)}
    page = loaded(tab, write(simulate(WAVE, families, n=9, design="fixed")))
    assert NAME in page.inner_text(".stage-choice")
    assert NAME in page.inner_text(".stage")
    assert page.locator("script:not([type])").count() == 1


def test_without_scripts_the_page_says_so(browser, write):
    page = opened(browser, write(preset("overfitting")), java_script_enabled=False)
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
        ({"truth": Expression("1/(x - 0.5)"), "design": "fixed"}, "not a finite number at x = 0.5"),
    ],
)
def test_a_page_that_cannot_be_live_says_why_above_its_slider(write, options, cause):
    given = {"truth": WAVE, "family": Polynomial([0, 1]), "n": 50, "replicates": 3} | options
    page = write(simulate(**given)).read_text("utf-8")
    [line] = re.findall("Not live: .*", page)
    assert cause in line
    assert page.index(line) < page.index('class="slider"') < page.index("<h2>")
