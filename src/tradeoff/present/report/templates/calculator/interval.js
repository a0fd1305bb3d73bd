// A row's interval, as in model/predictive.

const PREDICTION = -1, TINY = 2.2250738585072014e-308;

// factors.relative_sizes
function relativeSize(factors, { values, rate }) {
  return factors.reduce((product, { column, knots, sizes }) => {
    const size = interpolate(column === PREDICTION ? rate : values[column], knots, sizes);
    return Number.isNaN(size) ? product : product * size;
  }, 1);
}

const isDispersion = (variance) => variance?.type === "dispersion";
const positiveRate = (row) => Math.max(row.rate, 1e-60);

// LocalScale.noise
function noiseVariance(variance, row) {
  if (!variance) return 1;
  if (isDispersion(variance)) {
    const { power, independent, shared, offset, tested_exposure, lasting } = variance, rate = positiveRate(row) + offset;
    const tested = Math.min(row.exposure, tested_exposure), sharing = shared * tested + lasting * (row.exposure - tested);
    return (independent * rate ** power + sharing * rate ** 2) * row.exposure;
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
    const lengths = times(basisRow(fit.basis, row.matrix), fit.root);
    const slope = isDispersion(variance) ? (positiveRate(row) + variance.offset) * row.exposure : 1;
    const own = dot(lengths, lengths) * slope ** 2;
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

// ModelDetails.as_rows
function predictedRows(model, values, rates, exposure) {
  const unseen = (value, k) => (model.columns[k].kind === "category" ? value === UNSEEN : Boolean(unseenTime(model, k, value)));
  const unknown = values.map((value, k) => Number.isNaN(value) || unseen(value, k)), matrix = encode(model, values);
  return rates.map((rate) => ({ values, matrix, unknown, rate, exposure, mean: rate * exposure }));
}

// ModelDetails.bounds: a low and a high for each target, or none if the model has no intervals.
function boundsOf(model, values, rates, level, exposure) {
  const rows = predictedRows(model, values, rates, exposure);
  return model.predictive.map(({ scale, levels, support }, k) => interval(scale, levels[level], rows[k]).map((end) => possible(support, end, rows[k].mean)));
}
