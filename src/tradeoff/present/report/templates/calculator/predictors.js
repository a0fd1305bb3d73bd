// The predictors and bases of the model file, under the names of model/file/stored_types.py.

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

// Scaling.__call__
const scaled = ({ centres, scales }, x) => x.map((value, k) => (value - centres[k]) / scales[k]);

// Softening.__call__
function softened({ medians, knees, scaling }, x) {
  const drawn = x.map((value, k) => (knees[k] > 0 ? Math.asinh((value - medians[k]) / knees[k]) : value));
  return scaled(scaling, drawn).map((z) => z / Math.hypot(1, z / 3));
}

// solvers.kernels.radial, by distance.
const RADIAL = {
  gaussian: (r) => Math.exp(-0.5 * r * r),
  laplace: (r) => Math.exp(-r),
  matern: (r) => (1 + Math.sqrt(3) * r) * Math.exp(-Math.sqrt(3) * r),
};

function distance(left, right) {
  let total = 0;
  for (let k = 0; k < left.length; k++) total += (left[k] - right[k]) ** 2;
  return Math.sqrt(total);
}

// ConditionCurves.of_condition, for the row's own. It is always one that the model has.
function ownCurve({ tree, values, roots, parameters, shared, conditions, indicators }, x) {
  const marked = indicators.findIndex((column) => x[column] === 1);
  const code = marked < 0 ? 0 : marked + conditions.length - indicators.length;
  const counts = parameters.map((name) => (shared.includes(name) ? 1 : conditions.length));
  const own = counts.map((count, k) => values[sum(counts.slice(0, k)) + (count > 1 ? code : 0)]);
  return { tree, values: own, root: roots[0][code] };
}

// Each basis's `rows`.
const BASES = {
  "newton-basis": ({ factors, nodes, steps }, x) =>
    factors.map((term) =>
      term.reduce((product, feature, place) => {
        const order = place - term.indexOf(feature);
        return feature < 0 ? product : (product * (x[feature] - nodes[feature][order])) / steps[feature][order];
      }, 1),
    ),
  "spline-basis": ({ lows, spans, curved, knots }, x) => {
    const t = x.map((value, k) => (value - lows[k]) / spans[k]);
    const bends = curved.flatMap((k, own) => [Math.min(t[k], 0), Math.max(t[k] - 1, 0), ...cubicValues(clip(t[k], 0, 1), knots[own])]);
    return [1, ...t, ...bends];
  },
  "bump-basis": ({ centres, scale }, x) => [1, ...centres.map((centre) => Math.exp(-0.5 * ((x[0] - centre) / scale) ** 2)), ...x.slice(1)],
  "kernel-basis": ({ scaling, lengths, points, slope, shape }, x) => {
    const z = scaled(scaling, x), point = z.map((value, k) => value / lengths[k]);
    return [1].concat(points.map((centre) => RADIAL[shape](distance(point, centre))), slope ? z.map((value) => value * Math.sqrt(slope)) : []);
  },
  "learned-basis": ({ softening, stretch, kernel }, x) => {
    const z = softened(softening, x);
    return basisRow(kernel, Array.isArray(stretch[0]) ? times(z, stretch) : z.map((value, k) => value * stretch[k]));
  },
  curve: ({ tree, values }, x) => curveGradient(tree, x, columnOf(values, 0)),
  "condition-curves": (curves, x) => {
    const own = ownCurve(curves, x);
    return times(BASES.curve(own, x), own.root);
  },
};

const basisRow = (basis, x) => BASES[basis.type](basis, x);

// Each link's `inverse`.
const INVERSE_LINKS = {
  identity: (eta) => eta,
  log: (eta) => eta.map((each) => Math.exp(clip(each, -200, 200))),
  logit: (eta) => {
    const all = eta.length === 1 ? [0, eta[0]] : eta, odds = all.map((each) => Math.exp(each - Math.max(...all)));
    return odds.map((each) => each / sum(odds));
  },
};

// tree_cells
function treeCells({ scaling, ranked, categories }, x) {
  const cells = scaled(scaling, x).map((z) => clip(z, -1e30, 1e30));
  for (const { column, marks } of ranked) cells[column] = interpolate(x[column], marks, [...marks.keys()]);
  for (const { start, stop } of categories?.coded ?? []) cells[start] = [...x.slice(start, stop), 1].indexOf(1);
  return cells.map(Math.fround);
}

// Each predictor's `predict`.
const PREDICTORS = {
  linear: ({ basis, coefficients, offset }, x) => times(basisRow(basis, x), coefficients).map((each, k) => each + offset[k]),
  curve: ({ tree, values }, x) => values[0].map((_, target) => dual(tree, x, columnOf(values, target)).value),
  "condition-curves": (curves, x) => PREDICTORS.curve(ownCurve(curves, x), x),
  trees: (trees, x) => {
    const { roots, features, thresholds, children, values, offset, categories } = trees, cells = treeCells(trees, x);
    const leaves = roots.map((node) => {
      while (features[node] >= 0) {
        const cell = cells[features[node]], start = categories?.starts[node] ?? -1;
        node = children[node][start < 0 ? Number(cell > thresholds[node]) : categories.right[start + cell]];
      }
      return values[node];
    });
    return offset.map((start, k) => start + sum(columnOf(leaves, k)));
  },
  network: ({ softening, perceptron: { layers }, offset, unit }, x) => {
    const through = (units, layer) => times([...units, 1], layer);
    const hidden = layers.slice(0, -1).reduce((units, layer) => through(units, layer).map((z) => z * (1 + Math.tanh(z))), softened(softening, x));
    return through(hidden, layers.at(-1)).map((each, k) => offset[k] + unit[k] * each);
  },
  blend: ({ members, weights }, x) => times(weights, members.map((member) => run(member, x))),
  logged: ({ inner, places }, x) => run(inner, x.map((value, k) => (places.includes(k) ? Math.log(value) : value))),
  output: ({ inner, link, floor, ceiling, trends, ends, factor, shift }, x) => {
    const held = [...x];
    trends?.forEach((column, k) => (held[column] = clip(x[column], ends[0][k], ends[1][k])));
    const free = run(inner, x);
    const limited = (trends ? run(inner, held) : free).map((each, k) => clip(each, floor?.[k] ?? -Infinity, ceiling?.[k] ?? Infinity) + (free[k] - each));
    return INVERSE_LINKS[link](limited).map((each, k) => each * (factor?.[k] ?? factor?.[0] ?? 1) + (shift?.[k] ?? 0));
  },
};

const run = (predictor, x) => PREDICTORS[predictor.type](predictor, x);

// ModelDetails.predict_values: each target's mean or rate, or each class's probability.
const predictValues = (model, values) => run(model.predictor, encode(model, values));

// Scale.from_fit
const inOwnUnits = (model, value) => (model.log_y ? Math.exp(value) : value);
