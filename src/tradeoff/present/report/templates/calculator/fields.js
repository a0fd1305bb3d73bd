// Between a column's values and its field in the form.

const isChoice = (column) => column.kind === "category" || column.kind === "boolean";

// A value as its field holds it, to at most these digits.
function typed(column, value, digits) {
  if (column.kind !== "date") return plainly(column.log ? Math.exp(value) : value, digits);
  return new Date(1000 * clockSeconds(column, value)).toISOString().slice(0, column.timed ? 19 : 10);
}

// A field's value as `Column.read` gives it. A date is typed in the column's own zone.
function read(column, field) {
  if (isChoice(column)) return field.value === "" ? NaN : Number(field.value);
  if (column.kind !== "date" || !field.value) return column.log ? Math.log(numberIn(field)) : numberIn(field);
  const shown = field.valueAsNumber / 1000, offsetAt = offsetIn(column.zone);
  return (shown - offsetAt(shown - offsetAt(shown))) / DAY;
}

// Why a field cannot be read, if it cannot.
function fault(column, field) {
  if (column.kind === "date") return field.validity.badInput ? `${column.name} is not a whole date.` : "";
  if (numberIn(field) === null) return notANumber(column.name);
  return column.log && numberIn(field) <= 0 ? `${column.name} must be above 0, as the model takes its logarithm.` : "";
}

// Puts in the typical value, with no more digits than tell it from the rest of its range.
function setTypical(column, field, [low, high]) {
  for (let digits = 6; digits <= 15; digits++) {
    field.value = typed(column, column.typical, digits);
    const value = read(column, field);
    if (low <= value && value <= high && Math.abs(value - column.typical) <= 1e-4 * (high - low)) break;
  }
  if (field.type === "text" && (column.log || low >= 0)) field.inputMode = "decimal"; // a phone's pad may lack the minus
}

// ModelDetails.ranges, for a column in the condition of this row.
function rangeOf(model, place, values) {
  const condition = values[model.columns.findIndex((column) => column.conditions)] ?? 0;
  return model.ranges.map((ends) => ends[condition][place]);
}

function rangeHint(column, ends) {
  const unit = column.kind === "duration" ? "days" : column.zone;
  const [low, high] = ends.map((end) => typed(column, end, 8).replace("T", " "));
  return `${low} to ${high}${unit ? ` ${unit}` : ""}`;
}

// The reasons for which `Model.extrapolated` flags a row.
function caution(model, place, values) {
  const column = model.columns[place], value = values[place], unit = unseenTime(model, place, value);
  if (unit) return `No ${column.name} in the table had this ${unit}.`;
  if (Number.isNaN(value)) return column.never_empty ? `${column.name} was never empty in the table.` : "";
  const [low, high] = rangeOf(model, place, values);
  const slack = column.log ? 2 * Number.EPSILON * Math.abs(value) : 0; // NumPy may round a logarithm otherwise
  if (value >= low - slack && value <= high + column.ahead + slack) return "";
  return isChoice(column) ? `The table had no such ${column.name}.` : `${column.name} is outside the range of the table.`;
}
