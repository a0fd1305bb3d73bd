// The live page: from the controls to its three charts and five numbers.

const CLOUD = 20; // fits; more would hide each other
const LEAST_DESIGNS = 3; // the jackknife leaves one out, and a variance needs two
const SLICE = 20; // milliseconds of fitting, after which the page answers its reader again
const REFRESH = 400; // milliseconds between two showings of a tally that is still growing
const HEADROOM = 5; // the chart of the errors cuts off a risk that is over this many times the lowest
const ROWS_HEADROOM = 2; // likewise along the rows, where the lowest is close to the noise
const NEGLIGIBLE = 1e-3; // a smaller share of the risk does not reach its third digit
const CROWDED = 100; // more rows get smaller dots, under the lines

// A control's axis, with the place `x` of each value. Counts of terms are on a linear scale and the rest
// on a logarithmic one, where a penalty of 0 stands one step beyond the smallest.
function axisOf({ name, values }) {
  const counts = name === "degree" || name === "n_centers", rows = name === "n";
  const x = values.map((value) => (counts ? value : (rows ? 1 : -1) * Math.log(value)));
  if (x.at(-1) === Infinity) x[x.length - 1] = x.at(-2) + ((x.at(-2) - x[0]) / (x.length - 2) || 1);
  const names = values.map((value) => written(value, 2)), span = x.at(-1) - x[0] || 1, ticks = [];
  const gap = (span * (1 + Math.max(...names.map((each) => each.length)))) / 34; // the axis holds 34 characters
  x.forEach((place, k) => (!k || place - ticks.at(-1)[0] >= gap) && ticks.push([place, names[k]]));
  return { name: rows ? "rows in a training set" : `${name}  (more flexible →)`, x, range: [x[0] - 0.04 * span, x[0] + 1.04 * span], ticks };
}

const labOf = (form) => JSON.parse(form.querySelector("script").textContent);
const candidateOf = (lab, { elements }) => ({ ...lab.family.constants, ...Object.fromEntries(lab.hyperparameters.map(({ name, values }) => [name, values[elements[name].value]])) });

// Each wants the fewest designs, since there are some thirty of them.
function talliesByRows(lab, setting, candidate) {
  const tallies = lab.rows.values.map((rows) => new Tally(new Experiment(lab, rows, setting), [candidate]));
  for (const tally of tallies) tally.wanted = Math.min(tally.wanted, DESIGNS.least);
  return tallies;
}

class Laboratory {
  // The `forms` are all those of the page. The other families of this one's run are its rivals.
  constructor(form, forms) {
    form.hidden = false;
    form.parentNode.querySelector(".lab-off").hidden = true;
    this.form = form;
    this.lab = labOf(form);
    this.others = forms.filter((each) => each !== form).map((each) => [labOf(each), each]).filter(([{ run }]) => run === this.lab.run);
    this.axes = [...this.lab.hyperparameters, this.lab.rows];
    form.addEventListener("input", ({ target }) => {
      this.along = this.axes.find(({ name }) => name === target.name) ?? this.along;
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
    this.along = this.axes.find(({ name }) => name === this.lab.along);
    this.number = 0; // of the training set that is shown
    this.update();
  }

  // Takes over another laboratory's training sets, as far as the controls here reach, so that the two compare.
  follow(other) {
    const { lab } = this, { elements } = this.form;
    for (const name of ["rows", "noise"]) {
      const place = lab[name].values.indexOf(other.value(other.lab[name]));
      if (place >= 0) elements[lab[name].name].value = place;
    }
    for (const name of ["even", "between"]) if (elements[name] && other.form.elements[name]) elements[name].checked = other.form.elements[name].checked;
    this.along = this.axes.find(({ name, values }) => name === other.along.name && values.length > 1) ?? this.along;
    this.number = other.number;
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

  get byRows() {
    return this.along === this.lab.rows;
  }

  // The noise, and the control that the chart runs along, call for no new tallies.
  update() {
    const { lab, along, byRows } = this, { elements } = this.form, rows = this.value(lab.rows);
    for (const control of [...this.axes, lab.noise]) {
      const input = elements[control.name];
      input.parentNode.querySelector("b").textContent = input.ariaValueText = written(this.value(control));
    }
    const moved = lab.hyperparameters.some((each) => this.place(each) !== each.start);
    this.form.parentNode.querySelector(".lab-family").textContent = moved ? lab.family.name : lab.title;

    const setting = { design: elements.even?.checked ? "even" : lab.design, atInputs: lab.own_inputs && !elements.between.checked };
    const inputs = JSON.stringify([rows, setting]);
    if (inputs !== this.inputs) [this.inputs, this.experiment, this.sets] = [inputs, new Experiment(lab, rows, setting), new Map()];
    this.candidate = candidateOf(lab, this.form);
    const candidates = byRows ? [this.candidate] : along.values.map((value) => ({ ...this.candidate, [along.name]: value }));
    const others = byRows && this.experiment.fixed ? this.others : []; // random designs would multiply the wait
    const theirs = others.map(([other, form]) => candidateOf(other, form));
    const key = JSON.stringify([byRows || rows, setting, candidates, theirs]);
    if (key !== this.key) {
      this.key = key;
      this.tallies = byRows ? talliesByRows(lab, setting, this.candidate) : [new Tally(this.experiment, candidates)];
      this.rivals = others.map(([other], k) => ({ look: other.look, tallies: talliesByRows(other, setting, theirs[k]) }));
    }
    // Along the rows, the five numbers have a tally of their own, with more designs than a point of the chart.
    const own = JSON.stringify([key, rows]);
    if (own !== this.ownKey) [this.ownKey, this.own] = [own, byRows ? [new Tally(this.experiment, candidates)] : []];
    this.form.ariaBusy = "true";
    this.shownAt = -Infinity;
    this.pending ??= setTimeout(() => this.advance());
  }

  // Draws more designs for a moment, always for the tally that has the fewest. What they give so far is
  // shown as soon as possible after a change, and otherwise now and then.
  advance() {
    const all = [...this.own, ...this.tallies, ...this.rivals.flatMap(({ tallies }) => tallies)], until = performance.now() + SLICE;
    const next = () => all.reduce((least, each) => (each.count < each.wanted && !(least?.count <= each.count) ? each : least), undefined);
    while (next() && performance.now() < until) next().addDesign();
    const busy = Boolean(next());
    this.pending = busy ? setTimeout(() => this.advance()) : null;
    if (busy && (next().count < LEAST_DESIGNS || performance.now() < this.shownAt + REFRESH)) return;
    const sd = this.value(this.lab.noise), tableOf = ({ tallies }) => tallies.flatMap((tally) => tally.table(sd));
    const table = tableOf(this), row = this.own[0]?.table(sd)[0] ?? table[this.place(this.along)];
    this.drawFits(sd, row);
    this.drawErrors(table, this.rivals.map((rival) => ({ look: rival.look, risks: tableOf(rival).map(({ risk }) => risk) })));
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
    const { lab, experiment } = this, { rows, drawn } = experiment, curve = (values) => values.subarray(-DRAWN);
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
    this.part("one-remark").textContent = `this fit alone: training error ${shown(dot(residuals, residuals) / rows)}, risk ${shown(experiment.meanSquare(errors) + row.noise)}`;
    this.part("many-remark").textContent = `the fits to the latest ${CLOUD}`;
  }

  // A mean that has not settled is drawn faintly, beside the median. An unknown bias is a gap.
  drawErrors(table, rivals) {
    const { along, byRows } = this, places = [...table.keys()], across = axisOf(along), settled = table.every((row) => row.settled);
    const typical = table.map((row) => (row.known ? row.risk : row.risk_median)).filter(Number.isFinite);
    const compared = [...typical, ...rivals.flatMap(({ risks }) => risks)].filter(Number.isFinite);
    const cut = byRows ? ROWS_HEADROOM * Math.max(typical.at(-1), ...rivals.map(({ risks }) => risks.at(-1))) : Math.max(HEADROOM * Math.min(...typical), typical[0]);
    const reach = 1.02 * Math.min(Math.max(...compared), cut || Infinity) || 1;
    const unit = roundUp(reach / 6), top = unit * Math.ceil(reach / unit);
    const chart = plot(this.part("errors").querySelector(".chart"), across, { name: "mean squared error", range: [0, top], ticks: roundTicks(0, top, 6) });
    const line = (look, column, drawn = () => true) => chart.line(look, across.x, table.map((row) => (drawn(row) ? row[column] : NaN)));

    const here = this.place(along);
    chart.line("lab-here", [across.x[here], across.x[here]], [0, top]);
    for (const { look, risks } of rivals) chart.line(look, across.x, risks);
    line("noise", "noise");
    line("train_mse", "train_mse");
    line("bias2", "bias2", (row) => row.bias2_known);
    if (!settled) line("risk_median", "risk_median");
    for (const column of ["variance", "risk"]) {
      line(`${column} lab-faint`, column);
      line(column, column, (row) => row.settled);
    }
    const known = byRows ? [] : places.filter((place) => table[place].known && Number.isFinite(table[place].risk));
    const lowest = known.reduce((best, place) => (table[place].risk < table[best].risk * (1 - 1e-9) ? place : best), known[0]);
    if (known.length) chart.ring("lab-lowest", across.x[lowest], table[lowest].risk, 7);
    if (Number.isFinite(table[here].risk)) chart.ring("lab-current", across.x[here], table[here].risk, 11);
    this.part("median-key").hidden = settled;
    this.part("rival-keys").hidden = !rivals.length;
    this.part("lowest-key").hidden = !known.length;
    const named = (place) => (byRows ? `${written(along.values[place])} rows` : `${along.name} ${written(along.values[place])}`);
    this.part("current").textContent = `now: ${named(here)}`;
    this.part("lowest").textContent = `${this.experiment.fixed ? "best" : "lowest mean"}: ${named(lowest)}`;
    this.part("errors-remark").textContent = `means over training sets, against ${byRows ? "the rows" : along.name}`;
  }

  // With the marks of a simulation's table, as in present/text/simulation.py. A negligible part gets no
  // exponent, since 4.98e-10 would look like the largest term.
  showNumbers(row, busy) {
    const texts = Object.fromEntries(["train_mse", "risk", "bias2", "variance", "noise"].map((column) => [column, written(row[column], 3, false)]));
    for (const part of ["bias2", "variance", "noise"]) if (row[part] < Math.min(NEGLIGIBLE * row.risk, 1) && texts[part].includes("e")) texts[part] = "~0";
    if (!row.bias2_resolved) texts.bias2 = row.bias2_known ? "~0" : "unknown";
    if (!row.settled) for (const column of ["risk", "variance"]) texts[column] = row.known ? `${texts[column]}?` : "unknown";
    for (const [column, text] of Object.entries(texts)) Object.assign(this.part(column), { textContent: text, value: row[column] });

    const notes = [], { fixed, rows, atInputs } = this.experiment, median = written(row.risk_median, 3, false);
    if (fixed) notes.push("Exact means over all the training sets that the noise can give.");
    else notes.push(`Means over ${written(row.count)} random designs${busy ? " so far" : ""}, with exact noise.`);
    notes.push(`The risk is averaged over ${atInputs ? "the training inputs alone, so it misses what a fit does between them" : this.lab.at.words}.`);
    if (!row.settled) notes.push(`A few wild fits make ${row.known ? "much" : "all"} of the mean risk. Its median is ${median}.`);
    else if (!fixed) notes.push(`The risk has a standard error of ${written(row.risk_se, 2)}, and a median of ${median}.`);
    if (!row.bias2_resolved) notes.push(row.bias2_known ? "~0 is too small to tell from zero." : "The fits scatter enough to hide a large bias².");
    else if (Object.values(texts).includes("~0")) notes.push("~0 is negligible beside the risk.");
    const terms = this.candidate.degree + Number(this.lab.family.intercept !== "none");
    if (terms > rows && !(this.candidate.alpha ?? this.candidate.alpha_per_row)) notes.push("With more terms than rows, the fit is the one of least norm.");
    this.part("note").textContent = notes.join(" ");
  }
}
