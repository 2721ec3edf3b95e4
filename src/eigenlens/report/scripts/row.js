// One row: its values, why it has its scores, and its true nearest neighbours.

const NEIGHBOURS = 10;
const MOST_TERMS = 15;

function nearestTo(row) {
  const distances = new Float64Array(everyRow.length);
  for (const values of rows.space ?? rows.standardised) {
    for (let other = 0; other < distances.length; other++)
      distances[other] += (values[other] - values[row]) ** 2;
  }
  const others = everyRow.filter((other) => other !== row);
  const most = Math.min(NEIGHBOURS, Math.ceil(others.length / 3));
  return others.sort((a, b) => distances[a] - distances[b]).slice(0, most);
}

function focusOn(row) {
  change({ focus: { row, neighbours: nearestTo(row) } });
}

/** Each column's standardised value times its loading. They sum to the score. */
function scoreTable(row, { name, scores, loadings }) {
  const terms = rows.features
    .map(([feature, source], at) => {
      const field = rows.fields.find((each) => each.name === source);
      return [
        feature,
        field ? fieldText(field, row) : "",
        rows.standardised[at][row] * loadings[at],
      ];
    })
    .sort((a, b) => Math.abs(b[2]) - Math.abs(a[2]))
    .slice(0, MOST_TERMS);
  const remainder = terms.reduce((left, [, , term]) => left - term, scores[row]);
  if (rows.space || rows.features.length > MOST_TERMS)
    terms.push(["All other columns", "", remainder]);
  const reach = Math.max(...terms.map(([, , term]) => Math.abs(term)));
  const body = terms.map(([feature, value, term]) => [
    feature,
    value,
    balance(term, reach),
    twoDecimals(term),
  ]);
  return table(["", "Value", "", "Adds"], body, [
    `${name} score`,
    "",
    "",
    twoDecimals(scores[row]),
  ]);
}

function explanation(row) {
  const holder = element("div", { className: "terms" }, scoreTable(row, rows.components[0]));
  const options = rows.components.map(({ name }) => element("option", {}, name));
  const onchange = ({ target }) =>
    holder.replaceChildren(scoreTable(row, rows.components[target.selectedIndex]));
  const chooser = element("select", { ariaLabel: "Component", onchange }, ...options);
  return [element("h3", {}, "Why it has its score on ", chooser), holder];
}

function valueTable(row) {
  const body = rows.fields.map((field) => [field.name, fieldText(field, row)]);
  const summary = element("summary", {}, "All its values");
  return element("details", { open: !rows.components.length }, summary, table(["", "Value"], body));
}

function showRow() {
  const panel = byId("row");
  panel.hidden = !state.focus;
  if (!state.focus) return;
  const { row, neighbours } = state.focus;
  const groups = rows.fields.filter((field) => field.levels).slice(0, 4);
  const facts = [
    ...(rows.labels ? [`Row ${whole(rows.numbers[row])}`] : []),
    ...groups.map((field) => `${field.name}: ${fieldText(field, row)}`),
  ];
  const link = (other) =>
    element("li", {}, element("button", { onclick: () => focusOn(other) }, rowName(other)));
  panel.querySelector("h2").textContent = rowName(row);
  panel.querySelector("ol").replaceChildren(...neighbours.map(link));
  panel
    .querySelector(".content")
    .replaceChildren(
      aside(facts.join(" · ")),
      ...(rows.components.length ? explanation(row) : []),
      valueTable(row),
    );
}

function startRow() {
  watch(["focus"], showRow);
  byId("row").querySelector(".close").onclick = () => change({ focus: null });
}
