// A model's predictions and intervals, from the plain data of model/portable.py.
// Each function repeats the Python one that its comment names, for one row.

const VALUE = -1, EMPTY = -2, DERIVED = -3, UNSEEN = -1, PREDICTION = -1;
const DAY = 86400, YEAR = 365.2425, TINY = 2.2250738585072014e-308;

const sum = (values) => values.reduce((total, each) => total + each, 0);
const clip = (value, low, high) => Math.min(Math.max(value, low), high);

// numpy.round, which takes a half to the even neighbour.
function roundToEven(value) {
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 ? rounded - 1 : rounded;
}

// numpy.interp
function interpolate(x, knots, heights) {
  if (Number.isNaN(x)) return NaN;
  const k = knots.findLastIndex((knot) => knot <= x);
  if (k < 0) return heights[0];
  if (k === knots.length - 1) return heights[k];
  return heights[k] + ((heights[k + 1] - heights[k]) / (knots[k + 1] - knots[k])) * (x - knots[k]);
}

// CalendarTerm.of and LevelEffects.of
function derived(term, value) {
  if (term.effects) return value >= 0 ? term.effects[value] : NaN;
  if (Number.isNaN(value)) return NaN;
  const seconds = roundToEven(value * DAY), moment = new Date(1000 * seconds);
  const angle = 2 * Math.PI * term.number * (seconds / (DAY * YEAR));
  if (term.unit === "yearly sine") return Math.sin(angle);
  if (term.unit === "yearly cosine") return Math.cos(angle);
  const clock = { weekday: (moment.getUTCDay() + 6) % 7, month: moment.getUTCMonth() + 1, hour: moment.getUTCHours() };
  if (term.seen.length && !term.seen.includes(clock[term.unit])) return NaN;
  return Number(clock[term.unit] === term.number);
}

// Encoder.unseen_times, for one column: the weekday, month or hour that it lacks, if any.
function unseenTime(model, place, value) {
  const lacking = ({ source, term }) => source === place && term?.seen?.length && Number.isNaN(derived(term, value));
  return Number.isNaN(value) ? undefined : model.encoder.find(lacking)?.term.unit;
}

// Encoder.encode
function encode(model, values) {
  return model.encoder.map(({ source, role, fill, base, term }) => {
    const value = values[source];
    if (role === EMPTY) return Number(Number.isNaN(value));
    if (role === VALUE || role === DERIVED) {
      const made = role === VALUE ? value : derived(term, value);
      return Number.isNaN(made) ? (fill ?? NaN) : made;
    }
    const code = Math.min(value, model.columns[source].common);
    const indicated = (entry) => entry.source === source && entry.role === code;
    const seen = code !== UNSEEN && (code === base || model.encoder.some(indicated));
    return seen ? Number(code === role) : fill;
  });
}

// solvers.splines.cubic_values, with a 0 for each B-spline that does not reach t.
function cubicValues(t, knots) {
  const first = knots.slice(1, -1).filter((knot) => knot <= t).length;
  const padded = [0, 0, 0, ...knots, 1, 1, 1];
  let values = [1];
  for (let degree = 1; degree <= 3; degree++) {
    let carried = 0;
    values = values.map((value, index) => {
      const ahead = padded[first + 4 + index] - t, behind = t - padded[first + 4 - degree + index];
      const share = value / (ahead + behind), raised = carried + ahead * share;
      carried = behind * share;
      return raised;
    });
    values.push(carried);
  }
  return Array.from({ length: knots.length + 2 }, (_, k) => values[k - first] ?? 0);
}

// read_conditions, for one of the model's own.
function conditionOf(indicators, count, x) {
  const place = indicators.findIndex((column) => x[column] === 1);
  return place < 0 ? 0 : place + count - indicators.length;
}

// Each basis's `rows`.
const BASES = {
  newton: ({ terms, nodes, steps }, x) =>
    terms.map((term) =>
      term.reduce((product, feature, place) => {
        const order = place - term.indexOf(feature);
        return (product * (x[feature] - nodes[feature][order])) / steps[feature][order];
      }, 1),
    ),
  spline: ({ lows, spans, curved, knots }, x) => {
    const t = x.map((value, k) => (value - lows[k]) / spans[k]);
    const bends = curved.flatMap((k, own) => [Math.min(t[k], 0), Math.max(t[k] - 1, 0), ...cubicValues(clip(t[k], 0, 1), knots[own])]);
    return [1, ...t, ...bends];
  },
  bumps: ({ centres, scale }, x) => [1, ...centres.map((centre) => Math.exp(-0.5 * ((x[0] - centre) / scale) ** 2)), ...x.slice(1)],
  gradient: ({ tree, values }, x) => curveGradient(tree, x, values[0]),
  conditions: ({ tree, values, roots, indicators }, x) => {
    const own = conditionOf(indicators, values.length, x), slopes = curveGradient(tree, x, values[own][0]);
    return slopes.map((_, j) => sum(slopes.map((slope, k) => slope * roots[own][k][j])));
  },
};

// Each link's `inverse`.
const INVERSE_LINKS = {
  identity: (eta) => eta,
  log: (eta) => eta.map((each) => Math.exp(clip(each, -200, 200))),
  logit: (eta) => {
    const all = eta.length === 1 ? [0, eta[0]] : eta, odds = all.map((each) => Math.exp(each - Math.max(...all)));
    return odds.map((each) => each / sum(odds));
  },
};

// Each predictor's `predict`.
const PREDICTORS = {
  linear: ({ basis, coefficients, offset }, x) => {
    const row = BASES[basis.type](basis, x);
    return offset.map((start, output) => start + sum(row.map((value, k) => value * coefficients[k][output])));
  },
  curve: ({ tree, values }, x) => values.map((own) => dual(tree, x, own).value),
  conditions: ({ tree, values, indicators }, x) => PREDICTORS.curve({ tree, values: values[conditionOf(indicators, values.length, x)] }, x),
  output: ({ inner, link, floor, ceiling, trends, ends, factor, shift }, x) => {
    const held = [...x];
    trends?.forEach((column, k) => (held[column] = clip(x[column], ends[0][k], ends[1][k])));
    const free = run(inner, x);
    const limited = run(inner, held).map((each, k) => clip(each, floor?.[k] ?? -Infinity, ceiling?.[k] ?? Infinity) + (free[k] - each));
    return INVERSE_LINKS[link](limited).map((each, k) => each * (factor?.[k] ?? factor?.[0] ?? 1) + (shift?.[k] ?? 0));
  },
};

const run = (predictor, x) => PREDICTORS[predictor.type](predictor, x);

// ModelDetails.predict_values: each target's mean or rate, or each class's probability.
const predictValues = (model, values) => run(model.predictor, encode(model, values));

// Stirling's series, after raising the argument to where it is accurate.
function logGamma(a) {
  let raised = 0;
  for (; a < 15; a++) raised += Math.log(a);
  const series = 1 / (12 * a) - 1 / (360 * a ** 3) + 1 / (1260 * a ** 5) - 1 / (1680 * a ** 7);
  return (a - 0.5) * Math.log(a) - a + 0.5 * Math.log(2 * Math.PI) + series - raised;
}

// The share of a gamma distribution of this shape that lies below exp(logX), by its power series.
function gammaBelow(shape, logX) {
  const x = Math.exp(logX);
  let total = 1;
  for (let k = 1, term = 1; term > 1e-17 * total; k++) total += term *= x / (shape + k);
  return total * Math.exp(shape * logX - x - logGamma(shape + 1));
}

// scipy.special.gammaincinv(shape, share) / shape, by bisection.
function gammaRatio(shape, share) {
  const LARGE = 1e6; // beyond it the distribution is so nearly normal that its spread can be scaled
  if (shape > LARGE) return 1 + (gammaRatio(LARGE, share) - 1) * Math.sqrt(LARGE / shape);
  let low = -745, high = Math.log(shape + 8 * Math.sqrt(shape) + 20);
  for (let step = 0; step < 64; step++) {
    const middle = (low + high) / 2;
    if (gammaBelow(shape, middle) < share) low = middle;
    else high = middle;
  }
  return Math.exp(low) / shape;
}

// factors.relative_sizes
function relativeSize(factors, { values, rate }) {
  return factors.reduce((product, { column, knots, sizes }) => {
    const size = interpolate(column === PREDICTION ? rate : values[column], knots, sizes);
    return Number.isNaN(size) ? product : product * size;
  }, 1);
}

const isDispersion = (variance) => variance?.shared !== undefined;
const positiveRate = (row) => Math.max(row.rate, 1e-60);

// LocalScale.noise
function noiseVariance(variance, row) {
  if (!variance) return 1;
  if (isDispersion(variance)) {
    const { power, independent, shared, offset, tested_exposure, credibility } = variance, rate = positiveRate(row) + offset;
    const sharing = row.exposure - (1 - credibility) * Math.max(row.exposure - tested_exposure, 0);
    return (independent * rate ** power + shared * rate ** 2 * sharing) * row.exposure;
  }
  const { column, logged, intercept, slope, least, power, blank } = variance;
  const value = column === PREDICTION ? row.rate : row.values[column], along = logged ? Math.exp(value) : value;
  return Math.max(intercept + slope * (Number.isNaN(along) ? blank : along), least) ** power;
}

// LocalScale.at
function localScale({ size, factors, variance, fit, blank }, row) {
  if (!Number.isFinite(row.rate)) return 0;
  if (blank !== null && row.values.some(Number.isNaN)) return blank;
  let total = noiseVariance(variance, row);
  if (fit) {
    const terms = BASES[fit.basis.type](fit.basis, row.matrix);
    const slope = isDispersion(variance) ? (positiveRate(row) + variance.offset) * row.exposure : 1;
    const own = sum(fit.root[0].map((_, j) => sum(terms.map((value, k) => value * fit.root[k][j])) ** 2)) * slope ** 2;
    total += Math.max(own - fit.covered * total, 0);
  }
  return size * relativeSize(factors, row) * Math.sqrt(total);
}

// distribution._positive
function positiveEnds(ends, zeros, row, scale, { least_ratio, offset }, { tail, knots, mean_squares }) {
  ends = ends.map((end) => Math.max(end, least_ratio * row.mean));
  const mean = Math.max(positiveRate(row), offset) * row.exposure;
  const trust = 3 * Math.min(mean / knots[0], knots.at(-1) / mean);
  if (trust < 1) {
    const shape = (mean / scale) ** 2 / Math.max(interpolate(mean, knots, mean_squares), Number.EPSILON);
    const gamma = [tail, 1 - tail].map((share) => gammaRatio(shape, share) * mean);
    ends = ends.map((end, k) => gamma[k] + trust * (end - gamma[k]));
    zeros **= mean / clip(mean, knots[0], knots.at(-1));
  }
  return [zeros >= tail ? 0 : Math.min(ends[0], row.mean), ends[1]];
}

// Blanks.widened
function widened({ blocks, added: byColumn, filled, most }, ends, row, lost) {
  const added = sum([...new Map(blocks.flatMap((block, k) => (row.unknown[k] ? [[block, byColumn[k]]] : []))).values()]);
  if (most !== null) {
    const log = (value) => Math.log(Math.max(value, TINY));
    return ends.map((end, k) => {
      const reach = Math.abs(log(end) - log(row.mean));
      return end * Math.exp((k ? 1 : -1) * (Math.hypot(reach, Math.min(added, most)) - reach));
    });
  }
  const width = (ends[1] - ends[0]) / 2, growth = Math.hypot(lost ? Math.max(width, filled) : width, added) - width;
  return [ends[0] - growth, ends[1] + growth];
}

// Predictive.interval
function interval(scale, table, row) {
  const size = localScale(scale, row), at = (heights) => interpolate(row.mean, table.knots, heights), zeros = at(table.zeros);
  let ends = [zeros >= table.tail ? 0 : row.mean + size * at(table.below), row.mean + size * at(table.above)];
  if (isDispersion(scale.variance)) ends = positiveEnds(ends, zeros, row, size, scale.variance, table);
  if (!table.blanks || !row.unknown.includes(true)) return ends;
  return widened(table.blanks, ends, row, scale.factors.some(({ column }) => row.unknown[column]));
}

// Support.nearest
function possible(support, value, mean) {
  if (!support) return value;
  const floored = mean >= (support.lowest ?? -Infinity);
  const capped = support.proportion && mean <= (support.highest ?? Infinity);
  const inside = clip(value, floored ? 0 : -Infinity, capped ? 1 : Infinity);
  return support.whole ? roundToEven(inside) : inside;
}

// ModelDetails.bounds: a low and a high for each target, or null if the model has no intervals.
function boundsOf(model, values, rates, level, exposure) {
  if (!model.predictive.length) return null;
  const unseen = (value, k) => (model.columns[k].kind === "category" ? value === UNSEEN : Boolean(unseenTime(model, k, value)));
  const unknown = values.map((value, k) => Number.isNaN(value) || unseen(value, k)), matrix = encode(model, values);
  return model.predictive.map(({ scale, levels, support }, target) => {
    const row = { values, matrix, unknown, rate: rates[target], exposure, mean: rates[target] * exposure };
    return interval(scale, levels[level], row).map((end) => possible(support, end, row.mean));
  });
}

// Scale.from_fit
const inOwnUnits = (model, value) => (model.log_y ? Math.exp(value) : value);

// Whether this code gives the answers that the model gave when the page was written.
function passesTrials(model) {
  const pairs = model.trials.flatMap((trial) => {
    const values = trial.values.map((value) => value ?? NaN), means = predictValues(model, values);
    const found = [means, boundsOf(model, values, means, model.level, 1) ?? []].flat(2);
    return [trial.means, trial.bounds ?? []].flat(2).map((expected, k) => [expected, found[k]]);
  });
  const typical = Math.max(...model.trials[0].means.map(Math.abs), ...(model.trials[0].bounds ?? []).flat().map(Math.abs));
  return pairs.every(([expected, found]) => expected === null || Math.abs(found - expected) <= 1e-6 * (Math.abs(expected) + typical));
}
