// The forms in which a reader tries the model: from a row to its prediction, and from a reading to x.

const NOTICED = 150; // milliseconds

// Whether this code gives the answers that the model gave when the page was written.
function passesTrials(model) {
  const pairs = model.trials.flatMap((trial) => {
    const means = predictValues(model, trial.values), found = [means, boundsOf(model, trial.values, means, model.level, 1)].flat(2);
    return [trial.means, trial.bounds ?? []].flat(2).map((expected, k) => [expected, found[k]]);
  });
  const typical = Math.max(...[model.trials[0].means, model.trials[0].bounds ?? []].flat(2).filter(Number.isFinite).map(Math.abs));
  return pairs.every(([expected, found]) => !Number.isFinite(expected) || Math.abs(found - expected) <= 1e-6 * (Math.abs(expected) + typical));
}

function startCalculator(model) {
  const form = document.querySelector("#calculator"), { exposure: exposureField, level: levelField, explained } = form.elements;
  const fields = model.columns.map((_, place) => form.querySelector(`#input-${place}`));
  const result = form.querySelector("output"), why = form.querySelector("#why");

  function readRow() {
    const unread = model.columns.map((column, place) => fault(column, fields[place])).find(Boolean);
    const exposure = exposureField ? numberIn(exposureField) : 1;
    if (unread || exposure === null) return { refusal: unread || notANumber(model.exposure) };
    if (!(exposure > 0)) return { refusal: `${model.exposure} must be a number above 0.` };
    const values = model.columns.map((column, place) => read(column, fields[place]));
    const fitted = predictValues(model, values), level = Number(levelField?.value);
    const finite = [fitted, boundsOf(model, values, fitted, level, exposure)].flat(2).every((each) => Number.isFinite(inOwnUnits(model, each) * exposure));
    return finite ? { values, fitted, level, exposure } : { refusal: "The model has no prediction here: these inputs lie too far from the table." };
  }

  function answer(row) {
    const parts = model.classes.length ? classAnswer(model, row.fitted) : model.targets.flatMap((_, target) => numberAnswer(model, target, row));
    const cautions = model.columns.map((_, place) => caution(model, place, row.values)).filter(Boolean);
    return cautions.length ? [...parts, warning(`${cautions.join(" ")} Treat this prediction as a guess.`)] : parts;
  }

  function explain(row) {
    const output = explained?.value === "" ? decide(row.fitted, model.costs) : Number(explained?.value ?? 0);
    const cells = fields.map((field) => field.selectedOptions?.[0].textContent ?? (field.value.replace("T", " ") || "(empty)"));
    why.querySelector("h3").textContent = model.classes.length ? `Why this probability of '${model.classes[output]}'?` : `Why this prediction${explained ? ` of ${model.targets[output]}` : ""}?`;
    why.querySelector("div").replaceChildren(...reasonSteps(model, output, row, cells));
  }

  // Reasons take hundreds of predictions. Where that would hold up typing, they wait for a pause.
  let waiting, took = 0;
  function explainSoon(row) {
    const now = () => {
      const start = performance.now();
      explain(row);
      [took, why.ariaBusy] = [performance.now() - start, "false"];
    };
    why.ariaBusy = "true";
    if (took < NOTICED) now();
    else waiting = setTimeout(now, 2 * NOTICED);
  }

  function update() {
    const row = readRow();
    clearTimeout(waiting);
    result.replaceChildren(...(row.refusal ? [warning(row.refusal)] : answer(row)));
    if (why) why.hidden = Boolean(row.refusal);
    if (row.refusal) return;
    if (why) explainSoon(row);
    model.columns.forEach((column, place) => {
      if (!isChoice(column)) form.querySelector(`#range-${place}`).textContent = rangeHint(column, rangeOf(model, place, row.values));
    });
  }

  function reset() {
    const typical = model.columns.map((column) => column.typical);
    model.columns.forEach((column, place) => setTypical(column, fields[place], rangeOf(model, place, typical)));
    if (exposureField) exposureField.value = plainly(model.typical_exposure, 6);
    update();
  }

  reset();
  form.querySelector("button").addEventListener("click", reset);
  document.addEventListener("costs", ({ detail }) => {
    model.costs = detail;
    update();
  });
  open(form, update);
}

function startInverse(model) {
  const form = document.querySelector("#inverse"), { reading, condition, level } = form.elements;
  const traces = remembered((own) => remembered((share) => traceOf(model, own, share)));

  function answer() {
    const own = Number(condition?.value ?? 0), { refusal } = model.inverse.traces[own], share = Number(level?.value);
    if (refusal) return [warning(refusal)];
    const y = numberIn(reading);
    if (y === null) return [warning(notANumber("The reading"))];
    return Number.isNaN(y) ? [line("Type a reading.")] : inverseAnswer(model, traces(own)(share), y, share);
  }

  const update = () => form.querySelector("output").replaceChildren(...answer());
  reading.value = plainly(inOwnUnits(model, model.trials[0].means[0]), 4);
  if (condition) {
    // Both forms are for one condition, so that no reading goes through another's curve unseen.
    const other = document.querySelector(`#input-${model.columns.findIndex((column) => column.conditions)}`);
    const follow = () => {
      condition.value = other.value;
      update();
    };
    for (const event of ["input", "click"]) other.form.addEventListener(event, follow);
    condition.addEventListener("input", () => {
      other.value = condition.value;
      other.form.dispatchEvent(new Event("input"));
    });
    follow();
  }
  update();
  open(form, update);
}

unpacked("model-data").then((model) => {
  const failure = "The calculator cannot run here, as this browser does not reproduce the model's own answers. Use the commands below.";
  if (!passesTrials(model)) return document.querySelector("#no-calculator").replaceChildren(failure);
  startCalculator(model);
  if (model.inverse) startInverse(model);
});
