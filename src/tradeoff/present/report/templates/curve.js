// A curve's formula, from the tree that model/portable.py makes of it.

// Each of NumPy's functions, then its derivative by each argument, as in solvers/curves/dual.py.
// A derivative takes the result and the arguments.
const OPERATIONS = {
  add: [(a, b) => a + b, () => 1, () => 1],
  subtract: [(a, b) => a - b, () => 1, () => -1],
  multiply: [(a, b) => a * b, (f, a, b) => b, (f, a) => a],
  divide: [(a, b) => a / b, (f, a, b) => 1 / b, (f, a, b) => -f / b],
  power: [(a, b) => a ** b, (f, a, b) => b * a ** (b - 1), (f, a) => f * Math.log(a)],
  remainder: [remainder, () => 1, (f, a, b) => -Math.round((a - f) / b)],
  minimum: [Math.min, (f, a, b) => Number(a <= b), (f, a, b) => Number(a > b)],
  maximum: [Math.max, (f, a, b) => Number(a >= b), (f, a, b) => Number(a < b)],
  negative: [(a) => -a, () => -1],
  positive: [(a) => a, () => 1],
  sin: [Math.sin, (f, a) => Math.cos(a)],
  cos: [Math.cos, (f, a) => -Math.sin(a)],
  tan: [Math.tan, (f) => 1 + f * f],
  sinh: [Math.sinh, (f, a) => Math.cosh(a)],
  cosh: [Math.cosh, (f, a) => Math.sinh(a)],
  tanh: [Math.tanh, (f, a) => Math.cosh(a) ** -2],
  arcsin: [Math.asin, (f, a) => 1 / Math.sqrt(1 - a * a)],
  arccos: [Math.acos, (f, a) => -1 / Math.sqrt(1 - a * a)],
  arctan: [Math.atan, (f, a) => 1 / (1 + a * a)],
  exp: [Math.exp, (f) => f],
  log: [Math.log, (f, a) => 1 / a],
  log2: [Math.log2, (f, a) => 1 / (a * Math.LN2)],
  log10: [Math.log10, (f, a) => 1 / (a * Math.LN10)],
  sqrt: [Math.sqrt, (f) => 0.5 / f],
  absolute: [Math.abs, (f, a) => Math.sign(a)],
  sign: [Math.sign, () => 0],
  floor: [Math.floor, () => 0],
  ceil: [Math.ceil, () => 0],
};

// numpy.mod, which takes the sign of b.
function remainder(a, b) {
  const rest = a % b;
  return rest !== 0 && rest < 0 !== b < 0 ? rest + b : rest;
}

// DualNumber: the value of a node, with its slopes by the parameters if it depends on any.
function dual(node, x, parameters) {
  if ("number" in node) return { value: node.number };
  if ("column" in node) return { value: x[node.column] };
  if ("parameter" in node) {
    return { value: parameters[node.parameter], slopes: parameters.map((_, k) => Number(k === node.parameter)) };
  }
  const [operation, ...partials] = OPERATIONS[node.call];
  const parts = node.on.map((each) => dual(each, x, parameters)), values = parts.map((part) => part.value);
  const value = operation(...values);
  const chained = parts.flatMap(({ slopes }, k) => (slopes ? [slopes.map((slope) => slope * partials[k](value, ...values) || 0)] : []));
  return { value, slopes: chained[0]?.map((slope, k) => slope + (chained[1]?.[k] ?? 0)) };
}

// Equation.with_gradient
const curveGradient = (tree, x, parameters) => dual(tree, x, parameters).slopes.map((slope) => (Number.isFinite(slope) ? slope : 0));
