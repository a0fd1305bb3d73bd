// What NumPy and SciPy do for the model. In these scripts, a function that repeats a Python one
// names it in its comment, and works on one row.

const sum = (values) => values.reduce((total, each) => total + each, 0);
const dot = (left, right) => left.reduce((total, each, k) => total + each * right[k], 0);
const clip = (value, low, high) => Math.min(Math.max(value, low), high);
const argmax = (values) => values.indexOf(Math.max(...values));
const columnOf = (matrix, k) => matrix.map((row) => row[k]);

// vector @ matrix
function times(vector, matrix) {
  const product = matrix[0].map(() => 0);
  for (let k = 0; k < vector.length; k++) {
    for (let j = 0; j < product.length; j++) product[j] += vector[k] * matrix[k][j];
  }
  return product;
}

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
