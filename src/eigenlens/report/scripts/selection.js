// What sets the selected rows apart from the rest, and their download.

const MOST_RANKED = 10;

/** The means of the selection and of the rest, and their gap in standard deviations. */
function contrast(valueOf, inside) {
  const [counts, sums] = [
    [0, 0],
    [0, 0],
  ];
  let [origin, squares] = [NaN, 0];
  for (const row of everyRow) {
    const value = valueOf(row);
    if (Number.isNaN(value)) continue;
    if (Number.isNaN(origin)) origin = value; // a large offset would swamp the sum of squares
    counts[inside[row]] += 1;
    sums[inside[row]] += value - origin;
    squares += (value - origin) ** 2;
  }
  const count = counts[0] + counts[1];
  const deviation = Math.sqrt((squares - (sums[0] + sums[1]) ** 2 / count) / (count - 1));
  const [rest, own] = sums.map((sum, side) => sum / counts[side]);
  return { own: own + origin, rest: rest + origin, gap: (own - rest) / deviation };
}

function fieldContrast({ name, levels, values }, inside) {
  if (!levels) return { name, format: rough, ...contrast((row) => values[row], inside) };
  const counts = new Int32Array(levels.length);
  for (const row of state.selected) if (values[row] >= 0) counts[values[row]] += 1;
  const commonest = counts.reduce((best, count, code) => (count > counts[best] ? code : best), 0);
  const isCommonest = (row) => (values[row] < 0 ? NaN : Number(values[row] === commonest));
  return { name: `${name}: ${levels[commonest]}`, format: share, ...contrast(isCommonest, inside) };
}

function ranking() {
  const inside = Uint8Array.from(everyRow, (row) => state.selected.has(row));
  const ranked = rows.fields
    .filter((field) => !field.found)
    .map((field) => fieldContrast(field, inside))
    .filter(({ gap }) => Number.isFinite(gap))
    .sort((a, b) => Math.abs(b.gap) - Math.abs(a.gap))
    .slice(0, MOST_RANKED);
  if (!ranked.length) return [aside("There are no other rows to compare them with.")];
  const reach = Math.max(1, Math.abs(ranked[0].gap));
  const body = ranked.map(({ name, format, own, rest, gap }) => [
    name,
    balance(gap, reach),
    format(own),
    format(rest),
  ]);
  return [
    element("h3", {}, "What sets them apart"),
    table(["", "", "These", "The rest"], body),
    aside(
      "Averages, ranked by their gap in standard deviations. Rows picked from a chart always differ in something.",
    ),
  ];
}

function showSelection() {
  const panel = byId("selection");
  panel.hidden = !state.selected;
  if (!state.selected) return;
  const among = `${whole(everyRow.length)}${rows.sampled ? " sampled" : ""}`;
  panel.querySelector("h2").textContent = `${whole(state.selected.size)} of ${among} rows`;
  panel.querySelector(".content").replaceChildren(...ranking());
}

function csvCell(value) {
  if (typeof value !== "string") return Number.isFinite(value) ? String(value) : "";
  // A spreadsheet would run text that looks like a formula.
  const text = /^\s*[=+\-@]/.test(value) && !Number.isFinite(Number(value)) ? `'${value}` : value;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function selectionCsv() {
  const columns = [
    ["row", (row) => rows.numbers[row]],
    ...(rows.labels ? [[rows.label, rowName]] : []),
    ...rows.fields.map(({ name, levels, values }) => [
      name,
      (row) => (levels ? levels[values[row]] : values[row]),
    ]),
  ];
  const chosen = [...state.selected].sort((a, b) => a - b);
  const lines = [
    columns.map(([name]) => name),
    ...chosen.map((row) => columns.map(([, cell]) => cell(row))),
  ];
  return lines.map((cells) => `${cells.map(csvCell).join(",")}\r\n`).join("");
}

function downloadSelection() {
  const byteOrderMark = "\ufeff"; // Excel needs it to read UTF-8
  const href = URL.createObjectURL(new Blob([byteOrderMark, selectionCsv()], { type: "text/csv" }));
  element("a", { href, download: "selection.csv" }).click();
  URL.revokeObjectURL(href);
}

function startSelection() {
  watch(["selected"], showSelection);
  byId("download").onclick = downloadSelection;
  byId("selection").querySelector(".close").onclick = () => select([]);
}
