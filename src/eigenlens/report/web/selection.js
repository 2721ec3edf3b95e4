// The panel of the selected rows: what sets them apart, their table, and their download.

import { contrasts, distinctiveWords } from "./contrast.js";
import { fieldText } from "./data.js";
import { aside, balance, download, element, part, table, tableRow } from "./dom.js";
import { counted, fixed } from "./format.js";
import { rowLink } from "./row.js";

/** @import { Contrast } from "./contrast.js" */
/** @import { RowSet, Store } from "./store.js" */
/** @import { Field, Rows } from "./types.js" */

const MOST_RANKED = 10;
const MOST_COLUMNS = 20;
const PAGE = 20; // rows that the table adds at a time

/** @param {Contrast[]} ranked */
function ranking(ranked) {
  if (!ranked.length) return [aside("There are no other rows to compare them with.")];
  const reach = Math.max(1, Math.abs(ranked[0].gap));
  const body = ranked.map(({ name, gap, texts }) => [name, balance(gap, reach), ...texts()]);
  return [
    element("h3", {}, "What sets them apart"),
    element("div", { className: "ranking" }, table(["", "", "These", "The rest"], body)),
    aside(
      "Averages, ranked by their gap in standard deviations. Rows picked from a chart always differ in something.",
    ),
  ];
}

/** @param {Rows} rows @param {RowSet} selected */
function words({ text }, selected) {
  const items = (text ? distinctiveWords(text.values.all, selected) : []).map(({ word, p, q }) => {
    const title = `In ${fixed(100 * p)}% of these texts, and ${fixed(100 * q)}% of the rest`;
    return element("li", { title }, word);
  });
  return items.length
    ? [element("h3", {}, "Their words"), element("ol", { className: "terms-used" }, ...items)]
    : [];
}

/**
 * A sortable table, the columns that differ most first.
 * @param {Store} store @param {RowSet} selected @param {Field[]} fields
 */
function listing(store, selected, fields) {
  const { label, text, numbers } = store.rows;
  /** @type {{name: string, cell: (row: number) => Node | string, key: (row: number) => string | number}[]} */
  const columns = fields.map((field) => ({
    name: field.name,
    cell: (row) => fieldText(field, row),
    key: (row) =>
      field.levels ? (field.levels[field.values.at(row)] ?? NaN) : field.values.at(row),
  }));
  if (text) {
    /** @param {number} row */
    const key = (row) => text.values.all[row];
    columns.unshift({
      name: text.name,
      cell: (row) => element("div", { className: "text" }, key(row)),
      key,
    });
  }
  columns.unshift({
    name: label?.name ?? "Row",
    cell: (row) => rowLink(store, row),
    key: (row) => label?.values.all[row] ?? numbers.at(row),
  });
  let order = selected.rows;
  const [body, more] = [element("tbody"), element("button", { className: "more-rows" })];
  const extend = () => {
    const next = order.subarray(body.rows.length, body.rows.length + PAGE);
    for (const row of next) body.append(tableRow(columns.map(({ cell }) => cell(row))));
    more.textContent = `Show more (${fixed(order.length - body.rows.length)} left)`;
    more.hidden = body.rows.length === order.length;
  };
  const head = tableRow(
    columns.map(({ name }) => element("button", { title: "Sort" }, name)),
    "th",
  );
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  for (const [at, heading] of [...head.cells].entries())
    heading.onclick = () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      for (const each of head.cells) each.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      const keys = Array.from(selected.rows, columns[at].key);
      /** Missing values go last, either way. @param {any} a @param {any} b */
      const by = (a, b) =>
        Number(Number.isNaN(a)) - Number(Number.isNaN(b)) ||
        sign * (typeof a === "string" ? compare(a, b) : a - b) ||
        0;
      order = Int32Array.from(
        [...keys.keys()].sort((a, b) => by(keys[a], keys[b])),
        (each) => selected.rows[each],
      );
      body.replaceChildren();
      extend();
    };
  more.onclick = extend;
  extend();
  const whole = element("table", {}, element("thead", {}, head), body);
  return [element("div", { className: "scroller", tabIndex: 0 }, whole), more];
}

/** @param {string | number | undefined} value */
function csvCell(value) {
  if (typeof value !== "string") return Number.isFinite(value) ? String(value) : "";
  // A spreadsheet would run text that looks like a formula.
  const text =
    /^\s*[=+\-@]/.test(value) && !/^[+-]?[\d.,]*(e[+-]?\d+)?%?$/i.test(value) ? `'${value}` : value;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** @param {Rows} rows @param {RowSet} selected */
function csv({ numbers, label, text, fields }, selected) {
  /** @type {[string, (row: number) => string | number | undefined][]} */
  const columns = [["row", (row) => numbers.at(row)]];
  for (const each of [label, text])
    if (each) columns.push([each.name, (row) => each.values.all[row]]);
  for (const { name, rounded, cells, levels, values } of fields)
    columns.push([
      rounded ? `${name} (rounded)` : name,
      (row) => cells?.all[row] ?? (levels ? levels[values.at(row)] : values.at(row)),
    ]);
  const lines = Array.from(
    selected.rows,
    (row) => `${columns.map(([, cell]) => csvCell(cell(row)))}\r\n`,
  );
  const byteOrderMark = "\ufeff"; // Excel needs it to read UTF-8
  return new Blob(
    [byteOrderMark, `${columns.map(([name]) => csvCell(name))}\r\n`, lines.join("")],
    { type: "text/csv" },
  );
}

/** @param {Store} store */
export function startSelection(store) {
  const { rows, root } = store;
  const [panel, inspector] = [part(root, ".selection"), part(root, ".inspector")];
  const widen = part(panel, ".widen");
  widen.onclick = () => {
    widen.ariaPressed = String(widen.ariaPressed !== "true");
    widen.scrollIntoView({ block: "nearest" });
  };
  part(panel, ".close").onclick = () => store.select([]);
  part(panel, ".download").onclick = () =>
    store.state.selected && download(csv(rows, store.state.selected), "selection.csv");
  store.watch(["selected"], () => {
    const { selected } = store.state;
    panel.hidden = !selected;
    if (!selected) return;
    const ranked = contrasts(rows, selected);
    const pixels = new Set(rows.image?.fields.map((at) => rows.fields[at]));
    const fields = new Set([
      ...rows.fields.filter((field) => field.levels && !field.found),
      ...ranked.map((each) => each.field),
      ...rows.fields,
    ]);
    const listed = [...fields].filter((field) => !pixels.has(field)).slice(0, MOST_COLUMNS);
    const among = counted(rows.numbers.length, rows.analysed < rows.total ? "sampled row" : "row");
    part(panel, "h2").textContent = `${fixed(selected.rows.length)} of ${among}`;
    const most = rows.text || rows.image ? 3 : MOST_RANKED; // words and pictures say more
    part(panel, ".content").replaceChildren(
      ...words(rows, selected),
      ...ranking(ranked.slice(0, most)),
    );
    part(panel, ".listed").replaceChildren(...listing(store, selected, listed));
    inspector.scrollTop = 0; // last, since it makes the browser lay the page out
  });
}
