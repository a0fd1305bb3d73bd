// What the calculator says of a row.

const MOST_CLASSES = 8; // listed with their probabilities
const MOST_REASONS = 8; // listed singly; the others are one step together
const LONG_RUN = 1e9; // times the largest exposure in the table; no chance is left in such a count

// Target.decide
const decide = (chances, costs) => argmax(chances.map((each, k) => each * (costs[k] ?? 1)));

function classAnswer(model, chances) {
  const order = [...chances.keys()].sort((a, b) => chances[b] - chances[a]).slice(0, MOST_CLASSES);
  const lines = order.map((k) => element("span", "chance", line(model.classes[k]), meter(0, chances[k]), figure("probability", chances[k], chance(chances[k]))));
  const title = new Set(model.costs).size > 1 ? `Predicted ${model.targets[0]}, given the costs` : `Predicted ${model.targets[0]}`;
  return [element("span", "quiet", title), element("strong", "big", model.classes[decide(chances, model.costs)]), ...lines];
}

function numberAnswer(model, target, { values, fitted, level, exposure }) {
  const mean = inOwnUnits(model, fitted[target]) * exposure, whole = model.predictive[target]?.support?.whole;
  const bounds = boundsOf(model, values, fitted, level, exposure)[target]?.map((end) => inOwnUnits(model, end));
  const size = whole ? Math.abs(mean) : sizeFor(mean, bounds);
  const parts = [element("span", "quiet", `Predicted ${model.targets[target]}`), element("strong", "big", figure("prediction", mean, written(mean, size)))];
  if (!bounds) return parts;
  parts.push(line(`In ${Math.round(100 * level)} of 100 such rows, the observed value will lie from `, range("", bounds, whole ? 0 : size), "."));
  if (!model.exposure) return parts;
  const long = LONG_RUN * model.predictive[target].scale.variance.tested_exposure;
  const lasting = boundsOf(model, values, fitted, level, long)[target].map((end) => end / long), rateSize = sizeFor(fitted[target], lasting);
  const seen = bounds.map((end) => end / exposure);
  return [
    ...parts,
    element("span", "quiet", `Rate for each unit of ${model.exposure}`),
    element("strong", "big", figure("rate", fitted[target], written(fitted[target], rateSize))),
    line("As far as the table shows, its long-run rate lies from ", range("rate-", lasting, rateSize), "."),
    ...(seen[1] ? [element("span", "quiet", "At this exposure, the observed rate will lie from ", range("seen-", seen, sizeFor(fitted[target], seen)), ".")] : []),
  ];
}

// The steps from the baseline to the prediction, the largest first. `cells` name each column's value.
function reasonSteps(model, output, { values, exposure }, cells) {
  const parts = reasonsOf(model, values, output).map((part) => part * exposure), baseline = model.route.baseline[output] * exposure;
  if (!parts.every(Number.isFinite)) return [warning("There are no reasons for this row: the model has no prediction for some rows that share its cells.")];
  const order = [...parts.keys()].sort((a, b) => Math.abs(parts[b]) - Math.abs(parts[a]));
  const rest = order.length > MOST_REASONS + 1 ? order.splice(MOST_REASONS) : [];
  const steps = order.map((k) => [`${model.columns[k].name} = ${cells[k]}`, parts[k]]);
  if (rest.length) steps.push([`${rest.length} other columns`, sum(rest.map((k) => parts[k]))]);

  const ends = steps.reduce((earlier, [, part]) => [...earlier, earlier.at(-1) + part], [baseline]);
  const lowest = Math.min(...ends), width = Math.max(...ends) - lowest, along = (value) => (width ? (value - lowest) / width : 0.5);
  const [factor, unit] = model.classes.length ? [100, "%"] : [1, ""];
  const size = model.classes.length ? 10 : Math.max(width, Math.abs(baseline) * 1e-6);
  const row = (name, bar, className, value, sign) => element("li", className, line(name), bar, figure(className, value, written(factor * value, size, sign) + (sign ? "" : unit)));
  const end = (name, className, value) => row(name, meter(along(value), along(value), "mark"), className, value);
  const list = element(
    "ol",
    "steps",
    end("An average row", "baseline", baseline),
    ...steps.map(([name, part], k) => row(name, meter(...[ends[k], ends[k + 1]].map(along).sort((a, b) => a - b), part > 0 ? "up" : "down"), "reason", part, "exceptZero")),
    end("This row", "total", ends.at(-1)),
  );
  return model.route.wild ? [list, warning("These reasons are huge and cancel, so do not read them singly. The model relies on columns that go together.")] : [list];
}

// Model.invert
function inverseAnswer(model, trace, reading, level) {
  const column = model.columns[model.inverse.place], own = (x) => (column.log ? Math.exp(x) : x);
  const y = model.log_y ? Math.log(Math.max(reading, 0)) : reading, { x, count } = solve(trace, y);
  const [low, high] = trace.band ? inverseInterval(trace, y).map(own) : [NaN, NaN], reached = !Number.isNaN(x);
  const size = sizeFor(reached ? own(x) : Number.isFinite(high) ? high : low, [low, high]);
  const parts = [element("span", "quiet", `Estimated ${column.name}`), element("strong", "big", reached ? figure("x", own(x), written(own(x), size)) : `${y > trace.curve[trace.first] ? "Above" : "Below"} the curve`)];
  const end = (name, value) => element("b", "", figure(name, value, written(value, size))), start = `At ${Math.round(100 * level)}%, ${column.name} `;
  if (Number.isFinite(low) && Number.isFinite(high)) parts.push(line(`${start}lies from `, range("", [low, high], size), "."));
  else if (Number.isFinite(low)) parts.push(line(`${start}is `, end("low", low), " or more. The curve sets no upper limit."));
  else if (Number.isFinite(high)) parts.push(line(`${start}is `, end("high", high), " or less. The curve sets no lower limit."));
  else if (!Number.isNaN(low)) parts.push(line(`${start}could be anything.`));
  if (!reached) parts.push(warning(`The curve never gives this reading${Number.isNaN(low) ? "" : ", though noise could"}. Measure again within the table's range.`));
  else if (!count) parts.push(warning(`This lies outside the table's range of ${column.name}. Treat it as a guess.`));
  else if (count > 1) parts.push(warning("The curve gives this reading more than once. This is the middle one, and the interval spans them all."));
  return parts;
}
