// The form in which a reader sets what mistakes cost, and sees the held-out rows decided by that.

// scoring.class_metrics.confusion, and the mean cost, beside that of the best guess for all rows.
function tally({ truths, chances, rows, weights }, costs) {
  const totals = costs.map(() => costs.map(() => 0)), stakes = costs.map(() => 0);
  let cost = 0;
  truths.forEach((truth, k) => {
    const decided = decide(chances[k], costs);
    totals[truth][decided] += rows[k];
    stakes[truth] += weights[k] * costs[truth];
    if (decided !== truth) cost += weights[k] * costs[truth];
  });
  const counts = totals.map((own) => {
    const upTo = (count) => roundToEven(sum(own.slice(0, count)));
    return own.map((_, k) => upTo(k + 1) - upTo(k));
  });
  const guess = argmax(stakes);
  return { counts, cost, guess, guessCost: sum(stakes.filter((_, k) => k !== guess)) };
}

function startCosts(held) {
  const form = document.querySelector("#costs"), { threshold, slider } = form.elements, { classes, flagged } = held;
  const fields = classes.map((_, k) => form.querySelector(`#cost-${k}`)), result = form.querySelector("output");
  const count = (className, value) => figure(className, value, value.toLocaleString("en"));

  function showCounts(counts) {
    form.querySelectorAll("tbody tr").forEach((row, k) => {
      const rows = sum(counts[k]), caught = counts[k][k], wrongly = sum(columnOf(counts, k)) - caught;
      row.cells[2].replaceChildren(element("span", "measured", count("caught", caught), meter(0, rows ? caught / rows : 0)));
      row.cells[3].replaceChildren(count("missed", rows - caught));
      row.cells[4].replaceChildren(count("wrongly", wrongly));
    });
  }

  function sentence({ counts, cost, guess, guessCost }) {
    const k = flagged, others = sum(counts.flat()) - sum(counts[k] ?? []), rows = (value) => value.toLocaleString("en");
    const caught = k === null ? "" : `It catches ${rows(counts[k][k])} of ${rows(sum(counts[k]))} '${classes[k]}', and wrongly flags ${rows(counts[1 - k][k])} of ${rows(others)} '${classes[1 - k]}'. `;
    return line(caught, "Mistakes cost ", element("b", "", figure("cost", cost, written(cost, cost))), ` a row, against ${written(guessCost, guessCost)} for always predicting '${classes[guess]}'.`);
  }

  // The option or the call that makes these costs the model's own.
  function kept(costs) {
    const given = [...costs.keys()].filter((k) => costs[k] !== 1);
    if ("option" in form.dataset) return `--costs='${given.map((k) => `${classes[k]}=${costs[k]}`).join(",").replaceAll("'", "'\\''")}'`;
    return `chosen = chosen.with_costs({${given.map((k) => `${held.literals[k]}: ${costs[k]}`).join(", ")}})`;
  }

  // Moving the threshold changes the cost of missing its class alone, so that costs keep their unit.
  function followThreshold(percent) {
    if (percent === null) return notANumber("The threshold", "12.5");
    if (!(percent > 0 && percent < 100)) return "The threshold lies between 0 and 100%.";
    const other = numberIn(fields[1 - flagged]);
    if (other > 0) fields[flagged].value = plainly(other * (100 / percent - 1), 6);
  }

  function update({ target: moved } = {}) {
    const percent = moved && [threshold, slider].includes(moved) ? numberIn(moved) : undefined;
    const outside = percent !== undefined && followThreshold(percent), costs = fields.map(numberIn);
    const refusal = outside || (costs.includes(null) && notANumber("A cost")) || (costs.every((cost) => cost > 0 && cost < Infinity) ? "" : "Each cost must be a number above 0.");
    form.classList.toggle("stale", Boolean(refusal));
    if (refusal) return result.replaceChildren(warning(refusal));
    for (const field of [threshold, slider]) {
      if (field && field !== moved) field.value = percent ?? plainly((100 * costs[1 - flagged]) / sum(costs), 4);
    }
    const found = tally(held, costs);
    showCounts(found.counts);
    result.replaceChildren(sentence(found));
    form.querySelector("#kept").hidden = costs.every((cost) => cost === 1);
    form.querySelector("pre code").textContent = kept(costs);
    document.dispatchEvent(new CustomEvent("costs", { detail: costs }));
  }

  function reset() {
    fields.forEach((field, k) => (field.value = held.costs[k]));
    update();
  }

  reset();
  form.elements.again.addEventListener("click", reset);
  open(form, update);
}

unpacked("held-out-data").then(startCosts);
