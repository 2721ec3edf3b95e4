// A view's legend: as buttons that select, and as entries that a saved picture draws too.

import { OUTLINES, paintOf, rampColour } from "./colours.js";
import { tally } from "./data.js";
import { element, svg } from "./dom.js";
import { distinct, fixed } from "./format.js";
import { lineStyle } from "./marks.js";

/** @import { Store } from "./store.js" */
/** @import { Colouring, Groups, Mark, View } from "./types.js" */

/**
 * @typedef {object} Entry One with no swatch is a heading.
 * @property {string} text
 * @property {SVGElement} [swatch]
 * @property {string} [before] The low end of a ramp.
 * @property {() => number[]} [members] The rows that a click selects.
 * @property {number[]} [share] How many of its rows are selected, and of how many.
 */

/** @param {number} width @param {SVGElement[]} shapes */
const swatch = (width, ...shapes) => svg("svg", { width, height: 12 }, ...shapes);

/** @param {string} symbol @param {string} fill */
function marker(symbol, fill, opacity = 1) {
  const d = `M${OUTLINES[symbol].map(([x, y]) => [6 + 5 * x, 6 + 5 * y]).join(" ")}Z`;
  return swatch(12, svg("path", { d, fill, opacity }));
}

/** @param {string} name @param {string[]} colours @param {number[]} limits @returns {Entry[]} */
function ramp(name, colours, [low, high]) {
  const steps = Array.from({ length: 40 }, (_, at) =>
    svg("rect", { x: 3 * at, y: 2, width: 3.5, height: 8, fill: rampColour(colours, at / 39) }),
  );
  const [before, text] = distinct(low, high).map((each) => each.replace(/\.0+$/, ""));
  return [{ text: name }, { before, swatch: swatch(120, ...steps), text }];
}

/**
 * @param {Store} store @param {Groups} groups @param {(code: number) => SVGElement} swatchOf
 * @returns {Entry[]}
 */
function groupEntries({ state: { selected }, palette }, groups, swatchOf) {
  const { codes, sizes } = paintOf(groups, palette);
  const chosen = selected && tally(codes, sizes.length, selected.rows);
  const entries = groups.levels.map(({ name }, code) => ({
    text: name,
    swatch: swatchOf(code),
    share: chosen ? [chosen[code], sizes[code]] : undefined,
    members() {
      const rows = [];
      for (let row = 0; row < codes.length; row++) if (codes[row] === code) rows.push(row);
      return rows;
    },
  }));
  return [{ text: groups.name }, ...entries];
}

/** @param {Store} store @param {Colouring | null} colouring @returns {Entry[]} */
function rowEntries(store, colouring) {
  const { palette, state } = store;
  const shaping = store.atLevel(state.shaping);
  /** @type {Entry[]} */
  const entries = [];
  if (colouring?.levels) {
    const { levels } = colouring;
    /** @param {number} at */
    const swatchOf = (at) => marker(shaping ? "circle" : levels[at].symbol, levels[at].colour);
    entries.push(...groupEntries(store, colouring, swatchOf));
  } else if (colouring) {
    entries.push(...ramp(colouring.name, palette.SEQUENTIAL, colouring.limits));
    if (paintOf(colouring, palette).sizes.at(-1))
      entries.push({ text: "missing", swatch: marker("circle", palette.QUIET) });
  }
  if (shaping)
    entries.push(
      ...groupEntries(store, shaping, (at) => marker(palette.SYMBOLS[at % 8], palette.MUTED)),
    );
  return entries;
}

/** @param {Store} store @param {View} view @returns {Entry[]} */
export function fadedEntry({ state, palette }, view) {
  const text = state.matches ? "Pale: no match" : state.selected && "Pale: not selected";
  return text && view.hasRows ? [{ text, swatch: marker("circle", palette.MUTED, 0.25) }] : [];
}

/** @param {Store} store @param {Mark} mark @returns {Entry[]} */
function markEntries({ palette }, mark) {
  const { label: text, colour } = mark;
  if (mark.kind === "Cells") return ramp(text, palette.DIVERGING, [-mark.reach, mark.reach]);
  if (mark.kind === "Line") {
    const line = svg("path", { d: "M0 6H18", ...lineStyle({ ...mark, width: 2 }) });
    return [{ text, swatch: swatch(18, line) }];
  }
  const opacity = mark.kind === "Area" ? mark.opacity + 0.15 : 1;
  const rows = mark.kind === "Points" && mark.rows;
  const members = rows ? () => [...rows.integers] : undefined;
  return [
    {
      text,
      members,
      swatch: marker(
        rows ? "diamond" : mark.kind === "Points" ? "circle" : "square",
        colour,
        opacity,
      ),
    },
  ];
}

/** @param {Store} store @param {View} view */
export const entriesOf = (store, view) => [
  ...(view.hasRows ? rowEntries(store, store.colouringOf(view)) : []),
  ...view.keys.flatMap((mark) => markEntries(store, mark)),
];

/** @param {Store} store @param {Entry} entry */
export function legendKey(store, { text, swatch, before, members, share }) {
  if (!swatch) return element("b", {}, text);
  if (!members) return element("span", { className: "key" }, before ?? "", swatch, text);
  const [chosen, size] = share ?? [0, 0];
  return element(
    "button",
    {
      className: "key",
      title: chosen
        ? `${fixed(chosen)} of ${fixed(size)} selected`
        : "Select these rows. Shift adds them.",
      ariaPressed: chosen ? (chosen < size ? "mixed" : "true") : "false",
      onclick: (event) => store.select(members(), event.shiftKey),
    },
    swatch,
    text,
  );
}
