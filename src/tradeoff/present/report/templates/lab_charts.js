// Axes, lines and numbers for the live charts, which are 420 × 360.

const PLOT = { left: 54, right: 410, top: 8, bottom: 314 };
const FAR = 20; // heights of a chart. What lies further out is kept this near, and is then clipped.

// words.setting, which without `trim` keeps its trailing zeros
function written(value, digits = 3, trim = true) {
  if (!Number.isFinite(value)) return "-";
  if (!value) return "0";
  if (Math.abs(value) < 1e-4 || Math.abs(value) >= 1e7) return Number(value.toPrecision(digits)).toExponential(trim ? undefined : digits - 1).replace("+", "");
  const most = Math.max(digits, Math.floor(Math.log10(Math.abs(value))) + 1);
  return value.toLocaleString("en-US", { maximumSignificantDigits: most, minimumSignificantDigits: trim ? 1 : most });
}

// The least of 1, 2 and 5 times a power of 10 that reaches the value.
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 5, 10].find((each) => each * power >= value * (1 - 1e-9));
}

function roundTicks(low, high, most) {
  const step = roundUp((high - low) / most), first = Math.ceil(low / step - 1e-9);
  const ticks = listOf(Math.floor(high / step + 1e-9) - first + 1, (k) => (first + k) * step);
  return ticks.map((value) => [value, written(value, 10)]);
}

function svgElement(name, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.textContent = text;
  return made;
}

// Clears the chart and draws its axes. Each has a `range`, and `ticks` as pairs of a value and its text.
function plot(svg, across, up) {
  const { right, top, bottom } = PLOT, left = Math.max(PLOT.left, 26 + 8 * Math.max(...up.ticks.map(([, text]) => text.length)));
  const scale = ([low, high], start, end) => (value) =>
    Number((start + Math.max(-FAR, Math.min(FAR, (value - low) / (high - low))) * (end - start)).toFixed(2));
  const x = scale(across.range, left, right), y = scale(up.range, bottom, top);
  const box = { x: left, y: 0, width: right - left + 8, height: bottom + 2 };
  const inside = svgElement("svg", { ...box, viewBox: Object.values(box).join(" ") });
  const label = (text, place, anchor = "middle") => svgElement("text", { ...place, "text-anchor": anchor }, text);
  svg.replaceChildren(
    ...up.ticks.flatMap(([at, text]) => [svgElement("line", { x1: left, x2: right, y1: y(at), y2: y(at) }), label(text, { x: left - 5, y: y(at) + 5 }, "end")]),
    ...across.ticks.flatMap(([at, text]) => [
      svgElement("line", { x1: x(at), x2: x(at), y1: top, y2: bottom }),
      label(text, { x: Math.min(x(at), 420 - 4.5 * text.length), y: bottom + 19 }),
    ]),
    label(across.name, { x: (left + right) / 2, y: bottom + 40 }),
    label(up.name, { transform: `translate(13 ${(top + bottom) / 2}) rotate(-90)` }),
    inside,
  );
  const path = (look, d) => inside.append(svgElement("path", { class: look, d }));
  return {
    // It breaks at each value that is no number, since joining across would give that a height.
    line: (look, xs, ys) => path(look, Array.from(ys, (value, i) => (Number.isNaN(value) ? "" : `${i && !Number.isNaN(ys[i - 1]) ? "L" : "M"}${x(xs[i])} ${y(value)}`)).join("")),
    dots: (look, xs, ys) => path(look, Array.from(ys, (value, i) => `M${x(xs[i])} ${y(value)}h0`).join("")),
    ring: (look, atX, atY, r) => inside.append(svgElement("circle", { class: look, cx: x(atX), cy: Math.max(y(atY), top), r })),
  };
}
