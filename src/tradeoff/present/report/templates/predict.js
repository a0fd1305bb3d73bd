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
};

function softmax(sums) {
  const top = Math.max(...sums), odds = sums.map((each) => Math.exp(each - top));
  return odds.map((each) => each / sum(odds));
}

// Each predictor's `predict`.
const PREDICTORS = {
  linear: ({ basis, coefficients, offset }, x) => {
    const row = BASES[basis.type](basis, x);
    return offset.map((start, output) => start + sum(row.map((value, k) => value * coefficients[k][output])));
  },
  curve: ({ tree, values }, x) => values.map((own) => dual(tree, x, own).value),
  onLink: ({ sums, loss }, x) => {
    const linked = run(sums, x);
    if (loss !== "log") return linked.map((each) => Math.exp(clip(each, -200, 200)));
    return softmax(linked.length === 1 ? [0, linked[0]] : linked);
  },
  capped: ({ means, ceiling, floor, trends, ends }, x) => {
    const held = [...x];
    trends?.forEach((column, k) => (held[column] = clip(x[column], ends[0][k], ends[1][k])));
    const free = run(means, x);
    return run(means, held).map((mean, k) => clip(mean, floor?.[k] ?? -Infinity, ceiling[k]) + (free[k] - mean));
  },
  fromLogs: ({ logs, lows, highs, factors }, x) => run(logs, x).map((log, k) => Math.exp(clip(log, lows[k], highs[k])) * factors[k]),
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

// intervals.relative_sizes
function relativeSize(factors, values, rate) {
  return factors.reduce((product, { column, knots, sizes }) => {
    const size = interpolate(column === PREDICTION ? rate : values[column], knots, sizes);
    return Number.isNaN(size) ? product : product * size;
  }, 1);
}

// Precision.variances
function relativeVariance({ column, logged, intercept, slope, least, power, blank }, values, rate) {
  const value = column === PREDICTION ? rate : values[column], along = logged ? Math.exp(value) : value;
  return Math.max(intercept + slope * (Number.isNaN(along) ? blank : along), least) ** power;
}

// The `bounds` of ErrorSizes, Band, WeightedErrors and SkewedErrors.
const SPREADS = {
  even: ({ quantile }, { sizeAt, rate, exposure }) => [-1, 1].map((side) => (rate + side * quantile * sizeAt(rate)) * exposure),
  band: ({ quantile }, { band: { slopes, root, noise, blank, precision }, values, rate }) => {
    let deviation = blank;
    if (!Number.isNaN(values[0])) {
      const row = BASES[slopes.type](slopes, values);
      const leverage = sum(root[0].map((_, j) => sum(row.map((value, k) => value * root[k][j])) ** 2));
      deviation = noise * Math.sqrt((precision ? relativeVariance(precision, values, rate) : 1) + leverage);
    }
    return [rate - quantile * deviation, rate + quantile * deviation];
  },
  weighted: ({ errors, precision, unit }, row) => {
    const deviation = Math.sqrt(relativeVariance(precision, row.values, row.rate)) / unit;
    return SPREADS[errors.type](errors, row).map((end) => row.rate + (end - row.rate) * deviation);
  },
  skewed: ({ knots, zeros, below, above, mean_squares, variance, least_ratio }, { sizeAt, rate, exposure, level }) => {
    if (variance) rate = Math.max(rate, 1e-60);
    const mean = rate * exposure, tail = (1 - level) / 2;
    let size = sizeAt(rate);
    if (variance) {
      const { power, independent, shared, offset } = variance;
      size *= Math.sqrt(independent * exposure * (rate + offset) ** power + shared * ((rate + offset) * exposure) ** 2);
    }
    let bounds = [below, above].map((side) => mean + size * interpolate(mean, knots, side));
    if (interpolate(mean, knots, zeros) >= tail) bounds[0] = 0;
    if (!variance) return bounds;
    bounds = bounds.map((end) => Math.max(end, least_ratio * mean));
    const raised = Math.max(rate, variance.offset) * exposure;
    const trust = 3 * Math.min(raised / knots[0], knots.at(-1) / raised);
    if (trust < 1) {
      const shape = (raised / size) ** 2 / Math.max(interpolate(raised, knots, mean_squares), Number.EPSILON);
      const gamma = [tail, 1 - tail].map((share) => gammaRatio(shape, share) * raised);
      bounds = bounds.map((end, k) => gamma[k] + trust * (end - gamma[k]));
    }
    return [Math.min(bounds[0], mean), bounds[1]];
  },
};

// ModelDetails._widened, for one target.
function widened(model, blanks, target, [low, high], values, mean) {
  const unseen = (value, k) => (model.columns[k].kind === "category" ? value === UNSEEN : Boolean(unseenTime(model, k, value)));
  const unknown = values.map((value, k) => Number.isNaN(value) || unseen(value, k));
  if (!blanks || !unknown.includes(true)) return [low, high];
  const byBlock = new Map(blanks.blocks.flatMap((block, k) => (unknown[k] ? [[block, blanks.added[k][target]]] : [])));
  const added = sum([...byBlock.values()]);
  if (model.linked) {
    const log = (value) => Math.log(Math.max(value, TINY));
    const [down, up] = [low, high].map((end) => {
      const reach = Math.abs(log(end) - log(mean));
      return Math.exp(Math.hypot(reach, Math.min(added, blanks.most[target])) - reach);
    });
    return [low / down, high * up];
  }
  const width = (high - low) / 2, lost = model.factors[target].some(({ column }) => unknown[column]);
  const growth = Math.hypot(lost ? Math.max(width, blanks.overall[target]) : width, added) - width;
  return [low - growth, high + growth];
}

// Support.nearest
function possible(support, value) {
  if (!support) return value;
  const inside = clip(value, 0, support.proportion ? 1 : Infinity);
  return support.whole ? roundToEven(inside) : inside;
}

// ModelDetails.bounds: a low and a high for each target, or null if the model has no intervals.
function boundsOf(model, values, rates, level, exposure) {
  const interval = model.intervals[level];
  if (!interval) return null;
  return interval.sizes.map((sizes, target) => {
    const sizeAt = (rate) => relativeSize(model.factors[target], values, rate);
    const row = { values, rate: rates[target], exposure, level, sizeAt, band: model.bands[target] };
    const bounds = SPREADS[sizes.type](sizes, row);
    const wide = widened(model, interval.blanks, target, bounds, values, rates[target] * exposure);
    return wide.map((end) => possible(model.supports[target], end));
  });
}

// ModelDetails.in_own_units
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
