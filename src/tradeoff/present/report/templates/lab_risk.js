// Training sets, and the split of the risk, as in simulation/engines/exact.py and designs.py.
//
// Given its inputs, a linear fit's mean and variance over the noise are exact. So a fixed design
// needs one pass, and a random one draws only inputs. All that the noise adds is kept for a
// standard deviation of 1, so a change of the noise needs no fit.

const DRAWN = 201; // points of a curve, as in simulation/live.py
const GROUPS = 32; // of designs, for the jackknife
const DESIGNS = { least: 200, most: 1000, work: 5e8 }; // the work is in multiplications

// Uniform numbers from some whole ones: a counter, stirred by MurmurHash3's last step.
function uniforms(...keys) {
  const stirred = (h) => {
    h = Math.imul(h ^ (h >>> 16), 0x85ebca6b);
    h = Math.imul(h ^ (h >>> 13), 0xc2b2ae35);
    return (h ^ (h >>> 16)) >>> 0;
  };
  const key = keys.reduce((h, each) => stirred(h + stirred(each + 0x9e3779b9)), 0);
  let count = 0;
  return () => (stirred(key ^ stirred(Math.imul(++count, 0x9e3779b9))) + 0.5) / 2 ** 32;
}

function interpolated(grid, values, x) {
  let low = 0, high = grid.length - 1;
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (grid[middle] <= x) low = middle;
    else high = middle;
  }
  return values[low] + ((values[high] - values[low]) * (x - grid[low])) / (grid[high] - grid[low]);
}

// The truth at one number of rows. Its points are those of the risk, and then those of a drawn curve.
class Experiment {
  constructor(lab, rows, { design, atInputs }) {
    Object.assign(this, { lab, rows, atInputs });
    if (design === "even") this.fixed = evenly(...lab.row_ends[lab.rows.values.indexOf(rows)], rows);
    if (design === "given") this.fixed = Float64Array.from(lab.first_x);
    this.weights = atInputs ? zeros(rows).fill(1 / rows) : Float64Array.from(lab.at.weights);
    this.drawn = evenly(...lab.drawn_ends, DRAWN);
    this.points = Float64Array.from([...(atInputs ? this.fixed : lab.at.x), ...this.drawn]);
    this.truth = this.truthAt(this.points);
    this.noise = this.meanSquare(this.sdAt(this.points));
  }

  truthAt(x) {
    const { table } = this.lab;
    return x.map((each) => interpolated(table.x, table.truth, each));
  }

  sdAt(x) {
    const { table } = this.lab;
    return x.map((each) => (table.sd ? interpolated(table.x, table.sd, each) : 1));
  }

  // Over the points of the risk, of two functions' product. The points start at `from`.
  meanProduct(a, b, from = 0) {
    const { weights } = this;
    let sum = 0;
    for (let p = 0; p < weights.length; p++) sum += weights[p] * a[from + p] * b[from + p];
    return sum;
  }

  meanSquare(values) {
    return this.meanProduct(values, values);
  }

  // A set keeps its rows as more are added. Set 0 starts with those of the simulation's own.
  set(number) {
    const { lab, rows } = this, [low, high] = lab.domain, uniform = uniforms(lab.seed, number);
    const x = zeros(rows), standard = zeros(rows);
    for (let i = 0; i < rows; i++) {
      x[i] = low + (high - low) * uniform();
      standard[i] = Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
      if (number === 0) [x[i], standard[i]] = [lab.first_x[i] ?? x[i], lab.first_noise[i] ?? standard[i]];
    }
    const inputs = this.fixed ?? x, sd = this.sdAt(inputs);
    const noise = sd.map((each, i) => each * standard[i]), smoother = smoothers(lab.family, inputs, this.points);
    return { x: inputs, sd, truth: this.truthAt(inputs), noise, smoother };
  }

  // For each pair of directions, the covariance that the noise gives their coefficients, and their
  // mean product over the points. Even noise leaves the coefficients uncorrelated.
  noiseTerms(directions, sd) {
    return directions.map((a, k) => {
      const square = this.meanProduct(a, a, this.rows);
      if (!this.lab.table.sd) return { absorbed: 1, own: square, earlier: [] };
      const weighted = sd.map((each, i) => each * each * a[i]);
      const earlier = directions.slice(0, k).map((b) => 2 * dot(weighted, b) * this.meanProduct(a, b, this.rows));
      const absorbed = dot(weighted, a);
      return { absorbed, own: absorbed * square, earlier };
    });
  }
}

// What is kept of some candidates' fits to the designs so far.
class Tally {
  constructor(experiment, candidates) {
    Object.assign(this, { experiment, candidates, count: 0 });
    this.wanted = experiment.fixed ? 1 : Math.max(DESIGNS.least, Math.min(DESIGNS.most, 100 * Math.floor(DESIGNS.work / this.work() / 100)));
    this.kept = candidates.map(() => ({
      errors: listOf(Math.min(GROUPS, this.wanted), () => zeros(experiment.points.length)), // of the noiseless fit, summed by group
      noiseless: [], // each design's excess risk without noise
      added: [], // what noise adds to that, on average
      crossed: [], // and what its one draw adds, in proportion to the noise
      squared: [], // and to its square
      residual: 0,
      unabsorbed: 0,
    }));
  }

  // About how many multiplications a design takes. Counting work and not time makes answers repeat.
  work() {
    const { rows, points } = this.experiment, length = rows + points.length, shapes = new Map();
    let work = 0;
    for (const { degree, n_centers, width, alpha, alpha_per_row } of this.candidates) {
      const terms = (degree ?? n_centers) + 1, rank = Math.min(terms, rows);
      if (alpha || alpha_per_row || terms > rows) shapes.set([terms, width].join(), rank * terms * (length + 40 * rank));
      work += 6 * rank * length;
    }
    return work + total([...shapes.values()]);
  }

  addDesign() {
    const { experiment } = this, { rows } = experiment;
    const [ofTruth, ofDraw] = listOf(2, () => zeros(rows + experiment.points.length));
    const set = experiment.set(this.count + 1), fits = this.candidates.map(set.smoother), noiseTerms = new Map();
    fits.forEach((smoother, c) => {
      const { directions, gains } = smoother, kept = this.kept[c];
      if (!noiseTerms.has(directions)) noiseTerms.set(directions, experiment.noiseTerms(directions, set.sd));
      let added = 0, unabsorbed = dot(set.sd, set.sd);
      gains.forEach((gain, k) => {
        const { absorbed, own, earlier } = noiseTerms.get(directions)[k];
        added += gain * (gain * own + earlier.reduce((sum, term, j) => sum + term * gains[j], 0));
        unabsorbed -= gain * (2 - gain) * absorbed;
      });
      const fit = fitted(smoother, set.truth, ofTruth), ofNoise = fitted(smoother, set.noise, ofDraw).subarray(rows);
      const residuals = addTo(fit.subarray(0, rows), -1, set.truth), errors = addTo(fit.subarray(rows), -1, experiment.truth);
      addTo(kept.errors[this.count % GROUPS], 1, errors);
      kept.noiseless.push(experiment.meanSquare(errors));
      kept.added.push(added);
      kept.crossed.push(2 * experiment.meanProduct(errors, ofNoise));
      kept.squared.push(experiment.meanSquare(ofNoise));
      kept.residual += dot(residuals, residuals) / rows;
      kept.unabsorbed += unabsorbed > RANK_CUTOFF * dot(set.sd, set.sd) ? unabsorbed / rows : 0;
    });
    this.count++;
  }

  // The mean fit at the points, and bias² with its standard error. The mean of finitely many fits has
  // a variance of its own, which is taken off.
  bias({ errors, noiseless }) {
    const { experiment, count } = this, groups = errors.slice(0, count), length = experiment.points.length;
    const sum = combined(groups.map(() => 1), groups, length), mean = addTo(experiment.truth.slice(), 1 / count, sum);
    const estimate = (errorSum, squareSum, size) => {
      const raw = experiment.meanSquare(errorSum) / size ** 2;
      return size > 1 ? raw - (squareSum / size - raw) / (size - 1) : raw;
    };
    const squares = groups.map(() => 0), all = total(noiseless);
    noiseless.forEach((square, design) => (squares[design % GROUPS] += square));
    const without = groups.map((group, g) => estimate(addTo(sum.slice(), -1, group), all - squares[g], count - Math.ceil((count - g) / GROUPS)));
    return { mean, bias2: estimate(sum, all, count), error: count > 1 ? spread(without) * Math.sqrt(groups.length - 1) : 0 };
  }

  // A row for each candidate, with the columns and the verdicts of a simulation's table.
  table(sd) {
    const { experiment, count } = this, { evidence, floor, no_digits } = experiment.lab, noise = sd ** 2 * experiment.noise;
    const cleared = (loss) => (Math.abs(loss) < floor ? 0 : loss);
    const rows = this.kept.map((kept) => {
      const { mean, bias2, error } = this.bias(kept), resolved = bias2 >= evidence.standard_errors * error || !cleared(error);
      const each = kept.noiseless.map((loss, d) => loss + sd ** 2 * kept.added[d]), excess = cleared(total(each) / count);
      const risk_se = count > 1 ? spread(each) / Math.sqrt(count - 1) : 0;
      const heavy = spread(each) > evidence.sd_over_mean * excess || excess > evidence.mean_over_median * median(each);
      const settled = !(heavy && excess && risk_se > evidence.settled * excess), shown = resolved ? cleared(bias2) : 0;
      return {
        mean, noise, risk_se, settled, count,
        bias2: shown,
        bias2_resolved: resolved && (count === 1 || shown > 0),
        bias2_bound: resolved ? 0 : Math.max(bias2, 0) + evidence.standard_errors * error,
        variance: cleared(count > 1 ? excess - shown : sd ** 2 * kept.added[0]),
        risk: excess + noise,
        known: settled || risk_se <= no_digits * (excess + noise),
        risk_median: noise + median(kept.noiseless.map((loss, d) => loss + sd * kept.crossed[d] + sd ** 2 * kept.squared[d])),
        train_mse: cleared((kept.residual + sd ** 2 * kept.unabsorbed) / count),
      };
    });
    const steady = rows.filter((row) => row.settled).map((row) => row.risk), lowest = steady.length ? Math.min(...steady) : noise;
    return rows.map((row) => ({ ...row, bias2_known: row.bias2_bound <= evidence.negligible * lowest }));
  }
}

function spread(values) {
  const mean = total(values) / values.length;
  return Math.sqrt(values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / values.length);
}

function median(values) {
  const sorted = Float64Array.from(values).sort();
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
