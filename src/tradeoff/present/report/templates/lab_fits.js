// Penalised least squares on one feature, as families/linear/ defines it.
//
// A function is held as one array: its values at a design's rows, and then at some points. A fit to
// targets y is the sum of gain · (direction · y) · direction, over directions that are orthonormal on
// the rows. No normal equations are formed, so high degrees keep their digits.

const RANK_CUTOFF = 1e-12; // as in solvers/squares/qr.py
const ORTHOGONAL = 1e-15; // a cosine
const MOST_SWEEPS = 60; // Jacobi's method takes about six, and more if the columns are of unlike size

const zeros = (length) => new Float64Array(length);
const listOf = (length, make) => Array.from({ length }, (_, k) => make(k));
const total = (values) => values.reduce((sum, value) => sum + value, 0);
const evenly = (low, high, count) => zeros(count).map((_, k) => (k === count - 1 ? high : low + k * ((high - low) / (count - 1))));

function dot(a, b, length = a.length) {
  let sum = 0;
  for (let i = 0; i < length; i++) sum += a[i] * b[i];
  return sum;
}

function addTo(sum, factor, values, from = 0) {
  if (factor) for (let i = from, end = sum.length; i < end; i++) sum[i] += factor * values[i];
  return sum;
}

const combined = (factors, arrays, length) => arrays.reduce((sum, each, k) => addTo(sum, factors[k], each), zeros(length));

// Gram and Schmidt's method, twice over. The column joins the `directions` unless they span it
// already. Returns its coordinates in them.
function orthonormalise(directions, column, rows) {
  const rest = column.slice(), coordinates = directions.map(() => 0);
  for (let pass = 0; pass < 2; pass++) {
    directions.forEach((direction, k) => {
      const share = dot(direction, rest, rows);
      addTo(rest, -share, direction);
      coordinates[k] += share;
    });
  }
  const size = Math.sqrt(dot(rest, rest, rows));
  if (directions.length < rows && size > (RANK_CUTOFF / 100) * Math.sqrt(dot(column, column, rows))) {
    for (let i = 0; i < rest.length; i++) rest[i] /= size;
    directions.push(rest);
    coordinates.push(size);
  }
  return coordinates;
}

// Jacobi's one-sided SVD: turns pairs of the vectors in place until all are orthogonal. It resolves
// small singular values that are due to scaling. Returns the rotation.
function orthogonalise(vectors) {
  const rotation = vectors.map((_, i) => zeros(vectors.length).fill(1, i, i + 1));
  const turn = (a, b, cos, sin) => {
    for (let i = 0; i < a.length; i++) {
      const first = a[i];
      a[i] = cos * first - sin * b[i];
      b[i] = sin * first + cos * b[i];
    }
  };
  for (let sweep = 0, turned = true; turned && sweep < MOST_SWEEPS; sweep++) {
    turned = false;
    for (let i = 0; i < vectors.length; i++) {
      for (let j = i + 1; j < vectors.length; j++) {
        const a = vectors[i], b = vectors[j], aa = dot(a, a), bb = dot(b, b), ab = dot(a, b);
        if (!(Math.abs(ab) > ORTHOGONAL * Math.sqrt(aa) * Math.sqrt(bb))) continue;
        const ratio = (bb - aa) / (2 * ab), tan = (ratio < 0 ? -1 : 1) / (Math.abs(ratio) + Math.hypot(1, ratio));
        const cos = 1 / Math.sqrt(1 + tan * tan);
        turn(a, b, cos, cos * tan);
        turn(rotation[i], rotation[j], cos, cos * tan);
        turned = true;
      }
    }
  }
  return rotation;
}

// The directions in which a ridge penalty on some columns is diagonal, each with its squared singular
// value. A column is given by its `coordinates` in the `frame`, and by how much it holds of each of the
// functions `beyond` it, which count only at the points. The first direction is the constant if it is `free`.
function spectrum({ frame, columns, beyond, free, cutoff }, rows, length) {
  const turning = frame.slice(free);
  const vectors = turning.map((_, i) => Float64Array.from(columns, (column) => column.coordinates[i + free] ?? 0));
  const rotation = orthogonalise(vectors), squares = vectors.map((vector) => dot(vector, vector));
  const kept = [...squares.keys()].filter((k) => squares[k] > cutoff ** 2 * Math.max(...squares));
  const held = beyond.map((_, b) => Float64Array.from(columns, (column) => column.beyond[b] ?? 0));
  const directions = kept.map((k) =>
    beyond.reduce((sum, each, b) => addTo(sum, dot(held[b], vectors[k]) / squares[k], each, rows), combined(rotation[k], turning, length)),
  );
  return { directions: [...frame.slice(0, free), ...directions], squares: [...listOf(free, () => Infinity), ...kept.map((k) => squares[k])] };
}

// Newton's polynomials on Leja's order of the rows, which are well conditioned there. Each is the one
// before times (x − node) / step. Once every distinct row is a node, the rest vanish on the rows.
class Powers {
  constructor(family, x, rows) {
    Object.assign(this, { family, x, rows, newton: [], nodes: [], steps: [], frame: [], coordinates: [] });
    this.mean = total(x.subarray(0, rows)) / rows;
    this.vanishing = family.intercept === "none" ? 1 : 0; // the lowest power
  }

  extend(terms) {
    const { x, rows, newton, nodes } = this;
    for (let k = newton.length; k < terms; k++) {
      const next = zeros(x.length);
      for (let i = 0; i < x.length; i++) next[i] = k ? newton[k - 1][i] * (x[i] - nodes[k - 1]) : x[i] ** this.vanishing;
      let peak = 0;
      for (let i = 1; i < rows; i++) if (Math.abs(next[i]) > Math.abs(next[peak])) peak = i;
      const step = Math.abs(next[peak]) || this.steps.at(-1) || 1;
      for (let i = 0; i < x.length; i++) next[i] /= step;
      newton.push(next);
      nodes.push(next[peak] ? x[peak] : this.mean);
      this.steps.push(step);
      if (next[peak]) this.coordinates.push(orthonormalise(this.frame, next, rows));
    }
  }

  // With no penalty and enough rows, every degree takes the leading directions of one frame.
  plain(candidate) {
    const terms = candidate.degree + 1 - this.vanishing;
    this.extend(terms);
    return terms <= this.frame.length && { directions: this.frame, gains: listOf(terms, () => 1) };
  }

  // The monomials, whose coefficients are penalised. They are centred and scaled as in polynomial.py.
  columns({ degree }) {
    const { family, rows, nodes, steps } = this, terms = degree + 1 - this.vanishing, free = Number(family.intercept === "free");
    this.extend(terms);
    const rank = Math.min(terms, this.coordinates.length), centre = family.standardize && free ? this.mean : 0;
    const unit = (family.standardize && Math.sqrt(total(this.x.subarray(0, rows).map((x) => (x - centre) ** 2)) / rows)) || 1;
    const columns = [];
    for (let j = 0, inNewton = [steps[0] / unit ** this.vanishing]; j < terms; j++) {
      const coordinates = zeros(rank).map((_, i) => total(inNewton.slice(0, rank).map((share, k) => share * (this.coordinates[k][i] ?? 0))));
      const square = dot(coordinates, coordinates), spread = dot(coordinates.subarray(free), coordinates.subarray(free));
      const size = family.standardize && spread > RANK_CUTOFF * Math.max(square, rows) ? Math.sqrt(spread / rows) : 1;
      if (j >= free) columns.push({ coordinates: coordinates.map((c) => c / size), beyond: inNewton.slice(rank).map((c) => c / size) });
      const before = inNewton;
      inNewton = listOf(j + 2, (k) => ((k ? before[k - 1] * steps[k] : 0) + (k <= j ? before[k] * (nodes[k] - centre) : 0)) / unit);
    }
    return { frame: this.frame.slice(0, rank), columns, beyond: this.newton.slice(rank, terms), free, cutoff: 0 };
  }
}

// Bumps overlap too much for a frame of them to be trusted off the rows. So the frame is cut off after
// the rows, and each bump gives its own values at the points.
class Bumps {
  constructor(family, x, rows) {
    Object.assign(this, { family, x, rows });
  }

  plain() {
    return false;
  }

  columns({ n_centers: count, width }) {
    const { family, x, rows } = this, free = Number(family.intercept === "free");
    const low = Math.min(...x.subarray(0, rows)), high = Math.max(...x.subarray(0, rows));
    const centres = family.centers ?? (count === 1 ? [(low + high) / 2] : [...evenly(low, high, count)]);
    const functions = centres.map((centre) => x.map((each) => Math.exp(-0.5 * ((each - centre) / width) ** 2)));
    if (family.intercept !== "none") functions.unshift(x.map(() => 1));
    const short = [], coordinates = functions.map((each) => orthonormalise(short, each.subarray(0, rows), rows));
    const frame = short.map((direction, k) => {
      const whole = zeros(x.length).fill(k < free ? direction[0] : 0);
      whole.set(direction);
      return whole;
    });
    const beyond = functions.slice(free).map((each, j) => (free ? addTo(each, -coordinates[j + 1][0], frame[0]) : each));
    const columns = beyond.map((_, j) => ({ coordinates: coordinates[j + free], beyond: zeros(j + 1).fill(1, j) }));
    return { frame, columns, beyond, free, cutoff: RANK_CUTOFF };
  }
}

// A function from a candidate to its `directions` and `gains` on one design. Candidates that differ
// only in their penalty share the directions.
function smoothers(family, inputs, points) {
  const rows = inputs.length, x = zeros(rows + points.length), spectra = new Map();
  x.set(inputs);
  x.set(points, rows);
  const basis = new (family.basis === "powers" ? Powers : Bumps)(family, x, rows);
  return (candidate) => {
    const alpha = candidate.alpha ?? candidate.alpha_per_row * rows, plain = !alpha && basis.plain(candidate);
    if (plain) return plain;
    const shape = [candidate.degree, candidate.n_centers, candidate.width].join();
    if (!spectra.has(shape)) spectra.set(shape, spectrum(basis.columns(candidate), rows, x.length));
    const { directions, squares } = spectra.get(shape);
    return { directions, gains: squares.map((square) => 1 / (1 + alpha / square)) };
  };
}

// The fit to the targets y, at the rows and then at the points. It is written `into` an array, as
// making new ones would take much of the time.
function fitted({ directions, gains }, y, into) {
  return gains.reduce((sum, gain, k) => addTo(sum, gain * dot(y, directions[k]), directions[k]), into.fill(0));
}
