// The colour and shape switches, and the search.

const MOST_MATCHES = 12;
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();
let foldedLabels;

/** Rows whose label is the query, then the row of that number, then labels that hold the query. */
function matchingRows(query) {
  const wanted = folded(query);
  if (!wanted) return [];
  foldedLabels ??= rows.labels?.map(folded) ?? [];
  const where = (test) =>
    everyRow.filter((row) => row < foldedLabels.length && test(foldedLabels[row]));
  const number = /(?:^|^row |· row )([\d,]+)$/.exec(wanted)?.[1].replaceAll(",", "");
  const numbered = rows.numbers.indexOf(Number(number));
  const found = [
    ...where((label) => label === wanted),
    ...(numbered >= 0 ? [numbered] : []),
    ...where((label) => label.includes(wanted)),
  ];
  return [...new Set(found)].slice(0, MOST_MATCHES);
}

const suggestion = (row) => `${rowName(row)} · row ${rows.numbers[row]}`;

function startSearch() {
  const search = byId("search");
  const find = () => {
    const [row] = matchingRows(search.value);
    if (row !== undefined) return focusOn(row);
    search.setCustomValidity(
      search.value ? `No row ${rows.sampled ? "of the sample " : ""}matches.` : "",
    );
    search.reportValidity();
  };
  search.oninput = () => {
    search.setCustomValidity("");
    if (!rows.labels) return;
    const suggestions = matchingRows(search.value).map(suggestion);
    if (suggestions.includes(search.value)) find();
    else
      byId("matches").replaceChildren(...suggestions.map((value) => element("option", { value })));
  };
  search.addEventListener("keydown", (event) => event.key === "Enter" && find());
}

function startToolbar() {
  byId("colour").onchange = ({ target }) =>
    change({ colouring: rows.colourings[target.value] ?? null });
  byId("shape")?.addEventListener("change", ({ target }) =>
    change({ shaping: rows.shapings[target.value] ?? null }),
  );
  startSearch();
}
