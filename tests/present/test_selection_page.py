"""What a selection's report says, checked against the selection and the table."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from command import run
from matplotlib.image import imread
from pages import UNFOLD, opened, table

import tradeoff
from tradeoff import Polynomial, Ridge
from tradeoff.base.words import blend_name, number, whole_percents
from tradeoff.families.family import Family
from tradeoff.present.plots import style
from tradeoff.present.report import selection as report
from tradeoff.selection.exhibits import report_exhibits
from tradeoff.selection.outer import nested
from tradeoff.selection.result import selection_summary

SLIP = 98765.4321  # a target that is far off, in the row at position 17


def samples(rows=120):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"weak": rng.normal(size=rows), "strong": rng.normal(size=rows)})
    X["sample"] = [f"<b>S{k}" for k in range(rows)]
    y = pd.Series(X.weak + 3 * X.strong + rng.normal(size=rows), name="yield")
    y[3] = np.nan  # a row that is left out shifts no numbers
    return X.set_axis(X.index + 1000), y.set_axis(X.index + 1000)


@pytest.fixture(scope="module")
def chosen():
    kernel = tradeoff.KernelRidge(per_feature=True)
    families = [Polynomial([0, 1, 2]), kernel, tradeoff.Neighbors(5)]
    return tradeoff.select(*samples(), families, cv=3, outer=3)


@pytest.fixture(scope="module")
def written(chosen, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    chosen.report(path)
    return path


@pytest.fixture(scope="module")
def page(browser, written):
    return opened(browser, written)


def figure(text):
    return float(text.replace(",", ""))


def test_the_answer_has_its_range_and_the_measures_their_names(page, chosen):
    rmse, (_, y) = chosen.rmse, samples()
    assert f"{number(rmse.low)} to {number(rmse.high)}" in page.inner_text(".hero")
    values = {row["Measure"]: row["Value"] for row in table(page, "Measures of the error")}
    assert (values["RMSE"], values["MSE"]) == (number(rmse.value), number(chosen.mse.value))
    within = figure(re.search(r"±([\d.]+)", page.inner_text(".questions"))[1])
    assert (abs(y - chosen.out_of_fold).dropna() <= within).mean() == pytest.approx(0.9, abs=0.01)


def test_the_worst_rows_go_by_the_users_numbers_and_labels(page, chosen):
    X, y = samples()
    misses = (y - chosen.out_of_fold).sort_values(key=abs, ascending=False).head(10)
    rows = pd.DataFrame(table(page, "The worst rows"))
    assert rows.Index.astype(int).tolist() == misses.index.tolist()
    assert rows.Row.astype(int).tolist() == (misses.index - 999).tolist()
    assert rows.Residual.map(figure).tolist() == pytest.approx(misses.tolist(), abs=0.005)
    assert rows["sample"].tolist() == X["sample"][misses.index].tolist()


def test_the_tables_bars_and_figure_agree_about_the_winner(page, chosen):
    rows = table(page, "The models compared")
    errors = {row["Model"].split()[0]: figure(list(row.values())[1]) for row in rows}
    bars = page.get_by_label("The models compared").locator(".meter i").all()
    widths = np.array([bar.bounding_box()["width"] for bar in bars])
    assert widths / widths[0] == pytest.approx(
        np.array([*errors.values()]) / min(errors.values()), 0.02
    )
    axes = chosen.plot("families").axes[0]
    names = [label.get_text() for label in axes.get_yticklabels()]
    drawn = dict(zip(names, axes.lines[0].get_xdata(), strict=True))
    assert drawn == pytest.approx(errors, abs=0.005)
    raw = chosen.table.groupby("family").cv_mse.min() ** 0.5
    assert drawn["kernel-ridge"] > 1.01 * raw["kernel-ridge"]  # its search flattered it


def test_columns_rank_by_the_rise_in_the_quoted_error(page, chosen):
    first = table(page, "The columns by importance")[0]
    shuffled = np.sqrt(chosen.mse.value + chosen.importance.importance["strong"])
    assert first["Column"] == "strong"
    assert figure(first["Rise in the RMSE"]) == pytest.approx(
        shuffled - chosen.rmse.value, abs=0.005
    )


def test_shares_add_up_to_100(page):
    shares = " ".join(list(row.values())[1] for row in table(page, "The parts of the error"))
    assert sum(map(int, re.findall(r"(\d+)%", shares))) == 100
    assert whole_percents([0.335, 0.336, 0.329]) == [33, 34, 33]
    blend = {"members": [{"family": k} for k in "abc"], "weights": [0.543, 0.284, 0.173]}
    assert blend_name("blend", blend) == "blend (54% a, 29% b, 17% c)"


def test_links_tables_and_figures_serve_a_screen_reader(page):
    for link in page.locator("a").all():
        assert page.locator(link.get_attribute("href")).count() == 1
    assert page.locator("th:not([scope]), img:not([alt]), img[alt='']").count() == 0
    assert page.locator("table:not(.settings):not(:has(thead th))").count() == 0
    page.get_by_role("link", name="Errors").press("Enter")
    page.wait_for_selector("nav a[aria-current]:text('Errors')")
    assert (
        page.locator("#error h2").bounding_box()["y"] > page.locator("nav").bounding_box()["height"]
    )


def test_printing_unfolds_the_detail_for_its_duration(page):
    page.evaluate(
        "addEventListener('beforeprint', () => seen = document.querySelectorAll('[open]').length)"
    )
    page.pdf()
    assert page.evaluate("seen") == page.locator("details").count() > 5
    assert page.locator("[open]").count() == 0


@pytest.mark.parametrize("mode", ["light", "dark", "forced dark", "forced on light"])
def test_a_figure_has_the_pages_background_and_ink_that_shows(browser, written, mode):
    page = opened(browser, written, color_scheme="dark" if "dark" in mode else "light")
    if "forced" in mode:
        page.context.new_cdp_session(page).send(
            "Emulation.setAutoDarkModeOverride", {"enabled": True}
        )
    image, text = (
        imread(io.BytesIO(page.locator(part).screenshot()))[..., :3].mean(axis=2)
        for part in (".hero img", ".headline")
    )
    # A browser that prefers light and still forces dark cannot be declined. Figures stay white.
    background = 1 if mode == "forced on light" else np.median(text)
    assert np.median(image) == pytest.approx(background, abs=0.02)
    assert (np.median(text) > 0.5) == (mode == "light")
    assert (abs(image - np.median(image)) > 0.6).mean() > 0.003


def test_no_legend_is_cut_off():
    picture = style.Picture(style.PANEL, layout="constrained")
    axes = picture.add_subplot()
    for k in range(7):
        axes.plot([0, 1], [0, k], label=f"a long class name {k}, AUC 0.999")
    style.dress(axes, "A title", "x", "y")
    picture.draw_without_rendering()
    legend, title = axes.get_legend().get_window_extent(), axes._left_title.get_window_extent()
    assert legend.x1 <= picture.bbox.x1
    assert legend.y1 <= title.y0


@pytest.mark.usefixtures("undrawn")
def test_writing_a_report_fits_nothing(chosen, written, tmp_path, monkeypatch):
    undiagnosed = tradeoff.select(*samples(), Ridge())
    monkeypatch.setattr(Family, "path", None)
    chosen.report(tmp_path / "again.html")
    assert "The learning curve" in (tmp_path / "again.html").read_text("utf-8")
    undiagnosed.report(tmp_path / "plain.html", diagnose=False)
    assert "Not examined" in (tmp_path / "plain.html").read_text("utf-8")


@pytest.fixture(scope="module")
def slipped():
    X, y = samples()
    X.iloc[17, 1] = SLIP
    return tradeoff.select(X, y, Polynomial(1))


@pytest.mark.usefixtures("undrawn")
def test_a_files_rows_have_one_number_throughout_the_page(browser, slipped, tmp_path):
    file = report.TableFile("d.csv", np.arange(120) + 4)  # under a title, a gap and the header
    exhibits = report_exhibits(slipped.details, slipped.model)
    report.write_report(selection_summary(slipped), exhibits, tmp_path / "r.html", file=file)
    page = opened(browser, tmp_path / "r.html")
    page.evaluate(UNFOLD)
    assert table(page, "The worst rows")[0]["Row"] == "21"
    assert re.findall(r"Row (\d+)", page.inner_text(".check")) == ["21", "21"]


def test_a_shared_page_holds_no_cell_and_plots_no_point(slipped, tmp_path, monkeypatch):
    def shown(rows):
        def image(panel):
            panel(axes := style.Picture().add_subplot())
            marked = [line for line in axes.lines if line.get_marker() != "None"]
            points.extend(len(line.get_xdata()) for line in marked)
            return {"source": "data:,", "title": "a figure"}

        points = []
        monkeypatch.setattr(report, "image", image)
        slipped.report(tmp_path / "r.html", rows=rows, diagnose=False)
        text, (X, y) = (tmp_path / "r.html").read_text("utf-8"), samples()
        cells = [*X.weak, *X.strong, *y.dropna()]
        quoted = sum(f"{abs(cell):.9f}"[:8] in text for cell in cells)
        return str(SLIP) in text, "&gt;S17" in text, quoted, max(points)

    slip, label, quoted, points = shown(rows=True)
    assert (slip, label, quoted > 10, points) == (True, True, True, 119)
    slip, label, quoted, points = shown(rows=False)
    assert (slip, label, quoted, points <= 4) == (False, False, 0, True)


@pytest.mark.usefixtures("undrawn")
def test_a_large_table_is_reported_from_the_folds_that_ran(browser, tmp_path, monkeypatch):
    monkeypatch.setattr(nested, "_ENOUGH_TESTED", 150)
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (500, 2))
    y = 3 * X[:, 0] + rng.normal(size=500)
    chosen = tradeoff.select(X, y, effort="quick", n_jobs=1)
    monkeypatch.setattr(Family, "path", None)
    chosen.report(tmp_path / "r.html", diagnose=False)
    page = opened(browser, tmp_path / "r.html")
    assert "200 of the 500 rows were held out" in page.inner_text("#error")
    misses = pd.Series(abs(chosen.details.out_of_fold()[:, 0] - y), range(1, 501))
    assert [int(row["Row"]) for row in table(page, "The worst rows")] == [
        *misses.nlargest(10).index
    ]


@pytest.mark.usefixtures("undrawn")
def test_errors_in_the_logarithm_read_as_ratios_beside_the_users_own_numbers(browser, tmp_path):
    X, y = samples()
    y = 100 * np.exp(y / 10)
    chosen = tradeoff.select(X, y, Polynomial(1), log_y=True)
    chosen.report(tmp_path / "r.html", diagnose=False)
    page, logs = opened(browser, tmp_path / "r.html"), np.log(chosen.out_of_fold / y).dropna()
    typical = figure(page.inner_text(".headline strong").rstrip("%"))
    assert typical == pytest.approx(100 * np.expm1(np.sqrt(np.mean(logs**2))), abs=0.5)
    worst, label = table(page, "The worst rows")[0], logs.abs().idxmax()
    assert figure(worst["Observed"]) == pytest.approx(y[label])
    assert figure(worst["Predicted"]) == pytest.approx(y[label] * np.exp(logs[label]), 1e-3)
    assert worst["Residual"] == f"×{number(float(np.exp(-logs[label])))}"
    agreement = report_exhibits(chosen.details, chosen.model).agreement
    assert agreement.observed == pytest.approx(y.dropna().to_numpy())


@pytest.mark.usefixtures("undrawn")
def test_the_command_shows_a_curves_checks_by_the_files_rows_or_without_them(browser, tmp_path):
    doses = np.repeat([0.5, 1, 2, 4, 8, 16], 4)
    rates = 9 * doses / (3 + doses) + np.random.default_rng(0).normal(0, 0.05, 24)
    rates[9] = 4.567  # on line 11, under the header
    pd.DataFrame({"dose": doses, "rate": rates}).to_csv(tmp_path / "d.csv", index=False)
    select = ["select", tmp_path / "d.csv", "--target", "rate", "--curve", "michaelis-menten"]
    select += ["--no-diagnosis", "--jobs", "1"]
    assert run(*select, "--report", tmp_path / "r.html").status == 0
    page = opened(browser, tmp_path / "r.html")
    model = tradeoff.fit(doses, rates, tradeoff.Curve("michaelis-menten"))
    values = {row["Parameter"]: figure(row["Value"]) for row in table(page, "The parameters")}
    assert values == pytest.approx(model.coefficients.to_dict(), 1e-5)
    lowest = table(page, "The recovery of the standards")[0]
    assert figure(lowest["Read back"]) == pytest.approx(model.invert(rates[:4].mean()).x[0], 1e-3)
    assert "Look closer" in page.inner_text("#checks")
    assert set(re.findall(r"[Rr]ow (\d+)", page.inner_text("main"))) == {"11"}
    assert table(page, "The worst rows")[0]["Row"] == "11"

    assert run(*select, "--report", tmp_path / "shared.html", "--no-rows").status == 0
    shared = (tmp_path / "shared.html").read_text("utf-8")
    assert "Look closer" in shared
    assert not re.search(r"4\.567|[Rr]ow \d|Read back|<form", shared)
    assert "Add --report" in run(*select, "--no-rows").err


def test_a_calibration_shows_no_single_row():
    kinds = pd.DataFrame({"kind": ["a"] * 18 + ["rare"]})
    chosen = tradeoff.select(kinds, [*[1.0] * 18, SLIP], Polynomial(1), outer=None)
    assert chosen.plot("calibration").axes[0].lines[0].get_ydata() == pytest.approx([1])


@pytest.mark.usefixtures("undrawn")
def test_the_rows_of_parquet_count_from_1(browser, tmp_path):
    x = np.arange(30.0) % 7
    pd.DataFrame({"x": x, "y": x + 9 * (np.arange(30) == 3)}).to_parquet(tmp_path / "d.parquet")
    options = "--target", "y", "--families", "ridge", "--no-diagnosis", "--jobs", "1"
    run("select", tmp_path / "d.parquet", *options, "--report", tmp_path / "r.html")
    assert table(opened(browser, tmp_path / "r.html"), "The worst rows")[0]["Row"] == "4"
