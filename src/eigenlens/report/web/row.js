// The panel of one row: its values, why it has its scores, and its true nearest neighbours.

import { fieldText, picture, rowName } from "./data.js";
import { aside, balance, element, part, table } from "./dom.js";
import { fixed, rough } from "./format.js";

/** @import { Store } from "./store.js" */
/** @import { Rows } from "./types.js" */

const MOST_TERMS = 15;
const MOST_VALUES = 200;

/**
 * Each column's standardised value times its loading. They sum to the score.
 * @param {Rows} rows @param {number} row @param {number} which
 */
function scoreTable({ components, features, fields, analysed }, row, which) {
  const { name, scores, extra } = components[which];
  const score = row < analysed ? scores.at(row) : extra.at(row - analysed);
  const all = features.map((feature) => {
    const [field, prepared] = [fields[feature.field], feature.values.at(row)];
    // A logged or negated column is shown as it was analysed, under the name that says so.
    let value =
      field.levels || field.name === feature.name ? fieldText(field, row) : rough(prepared, 4);
    if (Number.isNaN(field.values.at(row))) value = `${rough(prepared)} (estimate)`;
    return {
      name: feature.name,
      value,
      term: ((prepared - feature.scaling[0]) / feature.scaling[1]) * feature.loadings[which],
    };
  });
  const terms = all.sort((a, b) => Math.abs(b.term) - Math.abs(a.term)).slice(0, MOST_TERMS);
  const term = terms.reduce((left, each) => left - each.term, score);
  if (Math.abs(term) > 0.002 * Math.abs(terms[0]?.term ?? 0))
    terms.push({ name: "All other columns", value: "", term });
  const reach = Math.max(...terms.map((each) => Math.abs(each.term)));
  /** @param {number} value */
  const write = (value) => (reach > 0.05 && reach < 1000 ? fixed(value, 2) : rough(value));
  const body = terms.map((each) => [
    each.name,
    each.value,
    balance(each.term, reach),
    write(each.term),
  ]);
  return table(["", "Value", "", "Adds"], body, [`${name} score`, "", "", write(score)]);
}

/** @param {Rows} rows @param {number} row */
function explanation(rows, row) {
  const holder = element("div", { className: "terms" }, scoreTable(rows, row, 0));
  const chooser = document.createElement("select");
  chooser.ariaLabel = "Component";
  chooser.append(...rows.components.map(({ name }) => new Option(name)));
  chooser.onchange = () => holder.replaceChildren(scoreTable(rows, row, chooser.selectedIndex));
  const shown = [element("h3", {}, "Why it has its score on ", chooser), holder];
  // One pixel, or one entry of a text's vector, explains little.
  const summary = element("summary", {}, "Its scores");
  return rows.image || rows.text ? [element("details", {}, summary, ...shown)] : shown;
}

/** @param {Rows} rows @param {number} row */
function valueTable({ fields, components, image, text }, row) {
  const body = fields.slice(0, MOST_VALUES).map((field) => [field.name, fieldText(field, row)]);
  const title = fields.length > MOST_VALUES ? `Its first ${MOST_VALUES} values` : "All its values";
  const open = !components.length && !image && !text;
  return element("details", { open }, element("summary", {}, title), table(["", "Value"], body));
}

/** A button that opens a row. @param {Store} store @param {number} row */
export function rowLink(store, row, withText = false) {
  const { rows } = store;
  const words =
    (withText && !rows.label && rows.text?.values.all[row].slice(0, 90)) || rowName(rows, row);
  return element(
    "button",
    { onclick: () => store.change({ focus: row }) },
    picture(rows, row),
    words,
  );
}

/** @param {Store} store */
export function startRow(store) {
  const { rows } = store;
  const panel = part(store.root, ".row");
  part(panel, ".close").onclick = () => store.change({ focus: null });
  store.watch(["focus"], () => {
    const row = store.state.focus;
    panel.hidden = row === null;
    if (row === null) return;
    const groups = rows.fields.filter((field) => field.levels).slice(0, 4);
    const facts = [
      ...(rows.label ? [`Row ${fixed(rows.numbers.at(row))}`] : []),
      ...(row < rows.analysed ? [] : ["Supplementary: it took no part in the analysis"]),
      ...groups.map((field) => `${field.name}: ${fieldText(field, row)}`),
    ];
    const links = store
      .neighboursOf(row)
      .map((other) => element("li", {}, rowLink(store, other, true)));
    part(panel, "h2").textContent = rowName(rows, row);
    part(panel, "ol").replaceChildren(...links);
    part(panel, ".neighbours").hidden = row >= rows.analysed;
    part(panel, ".content").replaceChildren(
      aside(facts.join(" · ")),
      picture(rows, row),
      rows.text ? element("blockquote", {}, rows.text.values.all[row]) : "",
      ...(rows.components.length ? explanation(rows, row) : []),
      valueTable(rows, row),
    );
    part(store.root, ".inspector").scrollTop = 0;
  });
}
