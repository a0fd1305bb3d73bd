// From a reading back to x, as in model/curves/inverse.py. A step joins two points of the grid.

// _bisect
function bisect(still, start, stop) {
  for (let count = 0; count < 52; count++) {
    const middle = (start + stop) / 2;
    if (still(middle)) start = middle;
    else stop = middle;
  }
  return stop;
}

// _grid, as far as the curve is defined.
function gridOf(low, high, logged, [start, stop]) {
  const evenly = (from, to, count) => Array.from({ length: count - 1 }, (_, k) => from + ((to - from) * k) / (count - 1)).concat(to);
  const byFactors = (from, to, count) => evenly(Math.log(from), Math.log(to), count).map(Math.exp);
  const span = high - low, outward = byFactors(1e-3 * span, 1e6 * span, 250);
  const points = [start, stop, ...evenly(low, high, 401), ...outward.flatMap((far) => [low - far, high + far])];
  if (low >= 0 && !logged) points.push(0, ...byFactors(1e-12 * (low || span), low || span, 100).slice(0, -1), ...byFactors(low || span / 401, high, 401).slice(1, -1));
  return [...new Set(points)].filter((x) => start <= x && x <= stop).sort((a, b) => a - b);
}

// Trace.of
function traceOf(model, condition, level) {
  const { place, traces } = model.inverse, ends = model.ranges.map((each) => each[condition][place]);
  const grid = gridOf(...ends, model.columns[place].log, traces[condition].reach), [first, last] = ends.map((end) => grid.indexOf(end));
  const valuesAt = (x) => model.columns.map((_, k) => (k === place ? x : condition));
  const curveAt = (x) => predictValues(model, valuesAt(x))[0];
  const bandAt = (x) => {
    const [{ scale, levels }] = model.predictive, [row] = predictedRows(model, valuesAt(x), [curveAt(x)], 1);
    return interval(scale, levels[level], row);
  };
  const curve = grid.map(curveAt), direction = curve[last] >= curve[first] ? 1 : -1;
  const rounding = 1e-11 * Math.max(...curve.slice(first, last + 1).map(Math.abs));
  const floor = grid[0] >= 0 && !model.columns[place].log ? 0 : -Infinity;
  const band = model.predictive.length ? grid.map(bandAt) : null;
  return { grid, first, last, curve, band, curveAt, bandAt, direction, rounding, floor };
}

const among = ({ first, last }, step) => first <= step && step < last;
const pastTop = ({ direction, curve, first }, y) => direction * (y - curve[first]) > 0;

// Trace._crossed, as lists of steps.
function crossings(trace, y) {
  const { curve, first, last, direction, rounding } = trace, steps = [...curve.keys()].slice(0, -1);
  const crosses = (step) => curve[step] < y !== curve[step + 1] < y;
  const standards = steps.slice(first, last), within = standards.filter(crosses);
  for (const [point, step] of [[first, first], [last, last - 1]]) {
    if (!within.length && Math.abs(y - curve[point]) <= rounding) within.push(step);
  }
  if (within.length) return { crossed: within, searched: standards };
  const turns = steps.filter((step) => direction * (curve[step + 1] - curve[step]) < -rounding);
  const searched = pastTop(trace, y)
    ? steps.slice(first, turns.find((step) => step >= last))
    : steps.slice((turns.findLast((step) => step < first) ?? -1) + 1, last);
  return { crossed: searched.filter(crosses), searched };
}

// Trace.solve
function solve(trace, y) {
  const { grid, curve, curveAt } = trace, { crossed } = crossings(trace, y);
  const count = crossed.filter((step) => among(trace, step)).length;
  if (!crossed.length) return { x: NaN, count };
  const step = crossed[Math.ceil(crossed.length / 2) - 1], sign = Math.sign(curve[step + 1] - curve[step]);
  return { x: bisect((x) => sign * (curveAt(x) - y) < 0, grid[step], grid[step + 1]), count };
}

// Trace.interval
function inverseInterval(trace, y) {
  const { grid, band, bandAt, floor } = trace, { crossed, searched } = crossings(trace, y);
  const sideOf = ([low, high]) => Number(y > high) - Number(y < low), sides = band.map(sideOf);
  const touched = searched.filter((step) => sides[step] !== sides[step + 1] || sides[step + 1] === 0);
  const beyond = crossed.length ? crossed : [touched.at(pastTop(trace, y) ? 0 : -1)];
  const near = touched.filter((step) => among(trace, step) || beyond.includes(step));
  if (!near.length) return [NaN, NaN];
  const edge = (outer, inward, open) => (outer < 0 ? open : bisect((x) => sideOf(bandAt(x)) === sides[outer], grid[outer], grid[outer + inward]));
  const before = sides.findLastIndex((side, point) => side && point <= near[0]);
  const after = sides.findIndex((side, point) => side && point > near.at(-1));
  return [edge(before, 1, floor), edge(after, -1, Infinity)];
}
