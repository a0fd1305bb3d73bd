// The form in which a reader tries the model. Users' text is only ever set as text.

const form = document.querySelector("#calculator");
const model = JSON.parse(document.querySelector("#model-data").textContent);
const fields = model.columns.map((_, place) => form.querySelector(`#input-${place}`));
const exposureField = form.querySelector("#exposure"), levelField = form.querySelector("#level");
const result = form.querySelector("output");
const MOST_CLASSES = 8; // listed with their probabilities

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// A number for people, which keeps all its digits in an attribute.
function figure(className, value, text) {
  return Object.assign(element("data", className, text), { value });
}

// To the decimal place at which a number of this size has three digits.
function written(value, size) {
  const places = size > 0 ? 2 - Math.floor(Math.log10(size)) : 0;
  if (places > 10 || Math.abs(value) >= 1e15) {
    return value.toExponential(clip(places + Math.floor(Math.log10(Math.abs(value))), 2, 15));
  }
  const digits = Math.max(places, 0);
  return value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay: "negative" });
}

function chance(share) {
  if (share > 0.999) return "over 99.9%";
  return share < 0.001 ? "under 0.1%" : `${(100 * share).toFixed(1)}%`;
}

const isChoice = (column) => column.kind === "category" || column.kind === "boolean";

// A value as its field holds it, to at most these digits.
function typed(column, value, digits = column.log ? 12 : 15) {
  if (column.kind !== "date") return String(Number((column.log ? Math.exp(value) : value).toPrecision(digits)));
  const moment = new Date(Math.round(value * DAY) * 1000).toISOString();
  return moment.slice(0, column.timed ? 19 : 10);
}

// A field's value as `Column.read` gives it.
function read(column, field) {
  if (isChoice(column)) return field.value === "" ? NaN : Number(field.value);
  if (column.log) return Math.log(field.valueAsNumber);
  return column.kind === "date" ? field.valueAsNumber / (1000 * DAY) : field.valueAsNumber;
}

// The reasons for which `Model.extrapolated` flags a row.
function caution(column, value, place) {
  const unit = unseenTime(model, place, value);
  if (unit) return `No ${column.name} in the table had this ${unit}.`;
  if (Number.isNaN(value)) return column.never_empty ? `${column.name} was never empty in the table.` : "";
  const slack = column.log ? 2 * Number.EPSILON * Math.abs(value) : 0; // NumPy may round a logarithm otherwise
  if (value >= column.low - slack && value <= column.high + column.ahead + slack) return "";
  return isChoice(column) ? `The table had no such ${column.name}.` : `${column.name} is outside the range of the table.`;
}

function classAnswer(chances) {
  const order = [...chances.keys()].sort((a, b) => chances[b] - chances[a]);
  const lines = order.slice(0, MOST_CLASSES).map((k) => {
    const bar = element("i", "");
    bar.style.width = `${100 * chances[k]}%`;
    return element("span", "chance", element("span", "", model.classes[k]), element("span", "meter", bar), figure("probability", chances[k], chance(chances[k])));
  });
  const stakes = chances.map((each, k) => each * (model.costs[k] ?? 1)); // Target.decide
  const decided = model.classes[stakes.indexOf(Math.max(...stakes))];
  return [element("span", "quiet", `${model.costs.length ? "Least costly" : "Likeliest"} ${model.targets[0]}`), element("strong", "big", decided), ...lines];
}

function numberAnswer(name, mean, bounds, level, whole) {
  const width = bounds ? bounds[1] - bounds[0] : 0;
  const size = whole || !width ? Math.abs(mean) / (whole ? 1 : 1000) : Math.min(width, Math.max(Math.abs(mean), width / 10));
  const parts = [element("span", "quiet", `Predicted ${name}`), element("strong", "big", figure("prediction", mean, written(mean, size)))];
  if (!bounds) return parts;
  const [low, high] = ["low", "high"].map((end, k) => figure(end, bounds[k], written(bounds[k], whole ? 0 : size)));
  return [...parts, element("span", "", `In ${Math.round(100 * level)} of 100 such rows, the true value lies from `, element("b", "", low, " to ", high), ".")];
}

function answer() {
  const unread = model.columns.find((_, place) => fields[place].validity.badInput);
  if (unread) return [element("span", "caution", `${unread.name} is not a ${unread.kind === "date" ? "whole date" : "number"}.`)];
  const unlogged = model.columns.find((column, place) => column.log && fields[place].valueAsNumber <= 0);
  if (unlogged) return [element("span", "caution", `${unlogged.name} must be above 0, as the model takes its logarithm.`)];
  const exposure = exposureField ? exposureField.valueAsNumber : 1;
  if (!(exposure > 0)) return [element("span", "caution", `${model.exposure} must be a number above 0.`)];
  const values = model.columns.map((column, place) => read(column, fields[place]));
  const fitted = predictValues(model, values), level = Number(levelField?.value);
  const own = (each) => each.map((value) => inOwnUnits(model, value));
  const rates = own(fitted), bounds = boundsOf(model, values, fitted, level, exposure)?.map(own);
  if (![rates, bounds ?? []].flat(2).every(Number.isFinite)) {
    return [element("span", "caution", "The model has no prediction here: these inputs lie too far from the table.")];
  }
  const parts = model.classes.length
    ? classAnswer(rates)
    : model.targets.flatMap((name, k) => numberAnswer(name, rates[k] * exposure, bounds?.[k], level, model.predictive[k]?.support?.whole));
  const cautions = model.columns.map((column, place) => caution(column, values[place], place)).filter(Boolean);
  return cautions.length ? [...parts, element("span", "caution", `${cautions.join(" ")} Treat this prediction as a guess.`)] : parts;
}

function start() {
  model.columns.forEach((column, place) => {
    fields[place].value = typed(column, column.typical);
    if (isChoice(column)) return;
    const unit = column.kind === "duration" ? " days" : column.zoned ? " UTC" : "";
    const [low, high] = [column.low, column.high].map((end) => typed(column, end, 8).replace("T", " "));
    form.querySelector(`#range-${place}`).textContent = `${low} to ${high}${unit}`;
  });
  if (exposureField) exposureField.value = 1;
  result.replaceChildren(...answer());
}

if (passesTrials(model)) {
  form.hidden = false;
  form.addEventListener("input", () => result.replaceChildren(...answer()));
  form.addEventListener("submit", (event) => event.preventDefault());
  form.querySelector("button").addEventListener("click", start);
  document.querySelector("#no-calculator").remove();
  start();
}
