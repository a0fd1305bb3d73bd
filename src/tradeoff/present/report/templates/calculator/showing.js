// The pieces of an answer. Users' text is only ever set as text.

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const line = (...children) => element("span", "", ...children);
const warning = (text) => element("span", "caution", text);

// A number for people, which keeps all its digits in an attribute.
function figure(className, value, text) {
  return Object.assign(element("data", className, text), { value });
}

// To the decimal place at which a number of this size has three digits.
function written(value, size, signDisplay = "negative") {
  const places = size > 0 ? 2 - Math.floor(Math.log10(size)) : 0;
  if (value && (places > 6 || Math.abs(value) >= 1e15)) {
    const sign = value > 0 && signDisplay !== "negative" ? "+" : "";
    return sign + value.toExponential(clip(places + Math.floor(Math.log10(Math.abs(value))), 2, 15));
  }
  const digits = value || places <= 6 ? Math.max(places, 0) : 0;
  return value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay });
}

// The size that gives a value as many digits as its interval can bear.
function sizeFor(value, [low, high] = []) {
  const width = high - low;
  return width > 0 && width < Infinity ? Math.min(width, Math.max(Math.abs(value), width / 10)) : Math.abs(value) / 10;
}

function range(className, [low, high], size) {
  const end = (name, value) => figure(className + name, value, written(value, size));
  return element("b", "", end("low", low), " to ", end("high", high));
}

function chance(share) {
  if (share > 0.999) return "over 99.9%";
  return share < 0.001 ? "under 0.1%" : `${(100 * share).toFixed(1)}%`;
}

// A bar between two shares of the width.
function meter(from, to, className = "") {
  const bar = element("i", className);
  Object.assign(bar.style, { marginLeft: `${100 * from}%`, width: `${100 * (to - from)}%` });
  return Object.assign(element("span", "meter", bar), { ariaHidden: "true" });
}

// NaN if the field is empty, and null if it holds no number. A decimal comma is taken, unless it may
// separate thousands. A browser's own field for numbers would drop the comma without a word.
function numberIn(field) {
  const text = field.value.trim().replaceAll("−", "-");
  if (!text) return NaN;
  const plain = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(text) && !/^[-+]?[1-9]\d{0,2},\d{3}$/.test(text);
  return plain ? Number(text.replace(",", ".")) : null;
}

const notANumber = (name, example = "1234.5") => `${name} is not a number. Write it like ${example}.`;

// To at most these digits, for a field.
function plainly(value, digits) {
  const rounded = Number(value.toPrecision(digits));
  return rounded && Math.abs(rounded) < 1e-4 ? rounded.toExponential() : String(rounded);
}

// Opens a form that has found that it can run, in place of the note that says otherwise.
function open(form, update) {
  form.hidden = false;
  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  document.querySelector(`#no-${form.id}`)?.remove();
}
