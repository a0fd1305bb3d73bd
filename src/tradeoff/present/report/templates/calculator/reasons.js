// shapley_values: what each column adds to the route's baseline, for one target or class.
function reasonsOf(model, values, output) {
  const { starts, orders, centres } = model.route, parts = centres.map((own) => -own[output]);
  const predict = (row) => inOwnUnits(model, predictValues(model, row)[output]);
  orders.forEach((order, walk) => {
    const row = [...starts[walk % starts.length]];
    let before = predict(row);
    for (const column of order) {
      if (Object.is(row[column], values[column])) continue;
      row[column] = values[column];
      const after = predict(row);
      parts[column] += (after - before) / orders.length;
      before = after;
    }
  });
  return parts;
}
