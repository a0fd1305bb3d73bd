// From a row's values to the row of the matrix that a predictor reads.

const VALUE = -1, EMPTY = -2, DERIVED = -3, UNSEEN = -1;
const DAY = 86400, YEAR = 365.2425;

function remembered(compute) {
  const known = new Map();
  return (key) => (known.has(key) ? known : known.set(key, compute(key))).get(key);
}

// For a zone: by how many seconds its clocks are ahead of UTC, at a moment in seconds from 1970.
const offsetIn = remembered((zone) => {
  const format = zone && !zone.startsWith("UTC") && new Intl.DateTimeFormat("en", { timeZone: zone, timeZoneName: "longOffset" });
  return remembered((moment) => {
    const [, sign, ...parts] = /([-+−])(\d\d):(\d\d):?(\d\d)?$/.exec(format ? format.format(1000 * moment) : zone) ?? [];
    return (sign === "+" ? 1 : -1) * sum(parts.map((part, k) => Number(part ?? 0) * 60 ** (2 - k)));
  });
});

// read_clock: the seconds from 1970 that a clock in the column's zone shows.
function clockSeconds(column, days) {
  const seconds = roundToEven(days * DAY);
  return seconds + offsetIn(column.zone)(seconds);
}

// CalendarTerm.of and LevelEffects.of
function derived(term, column, value) {
  if (term.effects) return value >= 0 ? term.effects[value] : NaN;
  if (Number.isNaN(value)) return NaN;
  const seconds = clockSeconds(column, value), moment = new Date(1000 * seconds);
  const angle = 2 * Math.PI * term.number * (seconds / (DAY * YEAR));
  if (term.unit === "yearly sine") return Math.sin(angle);
  if (term.unit === "yearly cosine") return Math.cos(angle);
  const clock = { weekday: (moment.getUTCDay() + 6) % 7, month: moment.getUTCMonth() + 1, hour: moment.getUTCHours() };
  if (term.seen.length && !term.seen.includes(clock[term.unit])) return NaN;
  return Number(clock[term.unit] === term.number);
}

// Encoder.unseen_times, for one column: the weekday, month or hour that it lacks, if any.
function unseenTime(model, place, value) {
  const lacking = ({ source, term }) => source === place && term?.seen?.length && Number.isNaN(derived(term, model.columns[place], value));
  return Number.isNaN(value) ? undefined : model.encoder.find(lacking)?.term.unit;
}

// Encoder.encode
function encode(model, values) {
  const codes = values.map((value, source) => Math.min(value, model.columns[source].common));
  const seen = new Set(model.encoder.filter(({ source, role, base }) => codes[source] !== UNSEEN && [role, base].includes(codes[source])).map(({ source }) => source));
  return model.encoder.map(({ source, role, fill, term }) => {
    const value = values[source];
    if (role === EMPTY) return Number(Number.isNaN(value));
    if (role === VALUE || role === DERIVED) {
      const made = role === VALUE ? value : derived(term, model.columns[source], value);
      return Number.isNaN(made) ? fill : made;
    }
    return seen.has(source) ? Number(codes[source] === role) : fill;
  });
}
