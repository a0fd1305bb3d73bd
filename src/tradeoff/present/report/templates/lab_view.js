// The live page: from the controls to its three charts and five numbers.

const DRAWN = 201; // points of a curve, as in simulation/live.py
const CLOUD = 20; // fits; more would hide each other
const LEAST_DESIGNS = 3; // the jackknife leaves one out, and a variance needs two
const SLICE = 20; // milliseconds of fitting, after which the page answers its reader again
const REFRESH = 400; // milliseconds between two showings of a tally that is still growing
const HEADROOM = 5; // the chart of the errors cuts off a risk that is over this many times the lowest
const CROWDED = 100; // more rows get smaller dots, under the lines

// A hyperparameter's axis, with the place `x` of each value. Counts are on a linear scale and the rest on
// a logarithmic one, where 0 stands one step beyond the smallest.
function axisOf({ name, values }) {
  const counts = name === "degree" || name === "n_centers", x = values.map((value) => (counts ? value : -Math.log(value)));
  if (x.at(-1) === Infinity) x[x.length - 1] = x.at(-2) + ((x.at(-2) - x[0]) / (x.length - 2) || 1);
  const names = values.map((value) => written(value, 2)), span = x.at(-1) - x[0] || 1, ticks = [];
  const gap = (span * (1 + Math.max(...names.map((each) => each.length)))) / 34; // the axis holds 34 characters
  x.forEach((place, k) => (!k || place - ticks.at(-1)[0] >= gap) && ticks.push([place, names[k]]));
  return { name: `${name}  (more flexible →)`, x, range: [x[0] - 0.04 * span, x[0] + 1.04 * span], ticks };
}

class Laboratory {
  constructor(form) {
    this.form = form;
    this.lab = JSON.parse(form.querySelector("script").textContent);
    this.controls = [...this.lab.hyperparameters, this.lab.rows, this.lab.noise];
    this.drawn = evenly(...this.lab.domain, DRAWN);
    form.addEventListener("input", ({ target }) => {
      this.along = this.lab.hyperparameters.find(({ name }) => name === target.name) ?? this.along;
      this.update();
    });
    form.elements.sample.addEventListener("click", () => {
      this.number++;
      this.update();
    });
    form.addEventListener("reset", () => setTimeout(() => this.start())); // the sliders move after the event
    this.start();
  }

  start() {
    [this.along] = this.lab.hyperparameters;
    this.number = 0; // of the training set that is shown
    this.update();
  }

  part(name) {
    return this.form.querySelector(`[data-part="${name}"]`);
  }

  place(control) {
    return Number(this.form.elements[control.name].value);
  }

  value(control) {
    return control.values[this.place(control)];
  }

  // Only other inputs, or a hyperparameter that the chart does not run along, call for a new tally.
  update() {
    const { lab, along } = this, rows = this.value(lab.rows), design = this.form.elements.even?.checked ? "even" : lab.design;
    for (const control of this.controls) {
      const input = this.form.elements[control.name];
      input.parentNode.querySelector("b").textContent = input.ariaValueText = written(this.value(control));
    }
    if (rows !== this.experiment?.rows || design !== this.experiment.design) {
      [this.experiment, this.sets] = [new Experiment(lab, rows, design, this.drawn), new Map()];
    }
    this.candidate = { ...lab.family.constants, ...Object.fromEntries(lab.hyperparameters.map((each) => [each.name, this.value(each)])) };
    const candidates = along.values.map((value) => ({ ...this.candidate, [along.name]: value })), key = JSON.stringify([rows, design, candidates]);
    if (key !== this.key) [this.key, this.tally] = [key, new Tally(this.experiment, candidates)];
    this.form.ariaBusy = "true";
    this.shownAt = -Infinity;
    this.pending ??= setTimeout(() => this.advance());
  }

  // Draws more designs for a moment. What they give so far is shown at once after a change, and
  // otherwise now and then.
  advance() {
    const { tally } = this, until = performance.now() + SLICE;
    while (tally.count < tally.wanted && (tally.count < LEAST_DESIGNS || performance.now() < until)) tally.addDesign();
    const busy = tally.count < tally.wanted;
    this.pending = busy ? setTimeout(() => this.advance()) : null;
    if (busy && performance.now() < this.shownAt + REFRESH) return;
    const sd = this.value(this.lab.noise), table = tally.table(sd), row = table[this.place(this.along)];
    this.drawFits(sd, row);
    this.drawErrors(table);
    this.showNumbers(row, busy);
    this.form.ariaBusy = String(busy);
    this.shownAt = performance.now();
  }

  // The latest sets, which end with the one that is shown, each with its fit.
  cloud(sd) {
    const { experiment } = this, length = experiment.rows + experiment.points.length;
    const numbers = listOf(CLOUD, (k) => this.number - CLOUD + 1 + k);
    this.sets = new Map(numbers.map((number) => [number, this.sets.get(number) ?? experiment.set(number)]));
    return [...this.sets.values()].map((set) => {
      const y = addTo(set.truth.slice(), sd, set.noise);
      return { x: set.x, y, fit: fitted(set.smoother(this.candidate), y, zeros(length)) };
    });
  }

  // The axes hold still from sample to sample, and widen only for more noise than at the start.
  drawFits(sd, row) {
    const { lab, experiment, drawn } = this, { rows } = experiment, curve = (values) => values.subarray(-DRAWN);
    const truth = curve(experiment.truth), low = Math.min(...truth), high = Math.max(...truth);
    const noise = Math.max(sd, lab.noise.values[lab.noise.start]) * Math.max(...experiment.sdAt(drawn));
    const margin = Math.max(3 * noise, (high - low) / 5) || Math.abs(high) || 1, edge = (lab.domain[1] - lab.domain[0]) / 50;
    const across = { name: "x", range: [lab.domain[0] - edge, lab.domain[1] + edge], ticks: roundTicks(...lab.domain, Math.max(...lab.domain.map(Math.abs)) < 1e3 ? 6 : 3) };
    const up = { name: "y", range: [low - margin, high + margin], ticks: roundTicks(low - margin, high + margin, 7) };
    const cloud = this.cloud(sd), { x, y, fit } = cloud.at(-1);

    const one = plot(this.part("one").querySelector(".chart"), across, up);
    if (rows > CROWDED) one.dots("lab-dots lab-crowded", x, y);
    one.line("truth", drawn, truth);
    one.line("fit", drawn, curve(fit));
    if (rows <= CROWDED) one.dots("lab-dots", x, y);

    const many = plot(this.part("many").querySelector(".chart"), across, up);
    for (const each of cloud) many.line("other", drawn, curve(each.fit));
    many.line("truth", drawn, truth);
    if (row.bias2_known) many.line("lab-mean", drawn, curve(row.mean));
    this.part("mean-key").hidden = !row.bias2_known;

    const residuals = addTo(fit.slice(0, rows), -1, y), errors = addTo(fit.slice(rows), -1, experiment.truth);
    const shown = (loss) => written(loss < lab.floor ? 0 : loss, 2, false);
    this.part("one-remark").textContent = `training error ${shown(dot(residuals, residuals) / rows)}, risk ${shown(experiment.meanSquare(errors) + row.noise)}`;
    this.part("many-remark").textContent = `the latest ${CLOUD}`;
  }

  // A mean that has not settled is drawn faintly, beside the median. An unknown bias is a gap.
  drawErrors(table) {
    const { along } = this, places = [...table.keys()], across = axisOf(along), settled = table.every((row) => row.settled);
    const typical = table.map((row) => (row.known ? row.risk : row.risk_median)).filter(Number.isFinite);
    const reach = 1.02 * Math.min(Math.max(...typical), Math.max(HEADROOM * Math.min(...typical), typical[0])) || 1;
    const unit = roundUp(reach / 6), top = unit * Math.ceil(reach / unit);
    const chart = plot(this.part("errors").querySelector(".chart"), across, { name: "mean squared error", range: [0, top], ticks: roundTicks(0, top, 6) });
    const line = (look, column, drawn = () => true) => chart.line(look, across.x, table.map((row) => (drawn(row) ? row[column] : NaN)));

    const here = this.place(along);
    chart.line("lab-here", [across.x[here], across.x[here]], [0, top]);
    line("noise", "noise");
    line("train_mse", "train_mse");
    line("bias2", "bias2", (row) => row.bias2_known);
    if (!settled) line("risk_median", "risk_median");
    for (const column of ["variance", "risk"]) {
      line(`${column} lab-faint`, column);
      line(column, column, (row) => row.settled);
    }
    const known = places.filter((place) => table[place].known && Number.isFinite(table[place].risk));
    const lowest = known.reduce((best, place) => (table[place].risk < table[best].risk * (1 - 1e-9) ? place : best), known[0]);
    if (known.length) chart.ring("lab-lowest", across.x[lowest], table[lowest].risk, 11);
    if (Number.isFinite(table[here].risk)) chart.ring("marker", across.x[here], table[here].risk, 7);
    this.part("median-key").hidden = settled;
    this.part("lowest").textContent = known.length ? `◯ lowest ${this.experiment.fixed ? "risk" : "mean"}: ${along.name} ${written(along.values[lowest])}` : "";
    this.part("errors-remark").textContent = `against ${along.name}`;
  }

  // With the marks of a simulation's table, as in present/text/simulation.py.
  showNumbers(row, busy) {
    const texts = Object.fromEntries(["train_mse", "risk", "bias2", "variance", "noise"].map((column) => [column, written(row[column], 3, false)]));
    if (!row.bias2_resolved) texts.bias2 = row.bias2_known ? "~0" : "unknown";
    if (!row.settled) for (const column of ["risk", "variance"]) texts[column] = row.known ? `${texts[column]}?` : "unknown";
    for (const [column, text] of Object.entries(texts)) Object.assign(this.part(column), { textContent: text, value: row[column] });

    const notes = [], { fixed, rows } = this.experiment, median = written(row.risk_median, 3, false);
    if (fixed) notes.push("Exact means over all the training sets that the noise can give.");
    else notes.push(`Means over ${written(this.tally.count)} random designs${busy ? " so far" : ""}, with exact noise.`);
    if (!row.settled) notes.push(`A few wild fits make ${row.known ? "much" : "all"} of the mean risk. Its median is ${median}.`);
    else if (!fixed) notes.push(`The risk has a standard error of ${written(row.risk_se, 2)}, and a median of ${median}.`);
    if (!row.bias2_resolved) notes.push(row.bias2_known ? "~0 is too small to tell from zero." : "The fits scatter enough to hide a large bias².");
    const terms = this.candidate.degree + Number(this.lab.family.intercept !== "none");
    if (terms > rows && !(this.candidate.alpha ?? this.candidate.alpha_per_row)) notes.push("With more terms than rows, the fit is the one of least norm.");
    this.part("note").textContent = notes.join(" ");
  }
}

function openLaboratory(form) {
  form.hidden = false;
  form.parentNode.querySelector(".lab-off").hidden = true;
  new Laboratory(form);
}
