// The switches of colour, shape and cluster level, and the search.

import { fold, rowName } from "./data.js";
import { element, part } from "./dom.js";
import { counted, fixed } from "./format.js";

/** @import { Store } from "./store.js" */
/** @import { Groups, Rows } from "./types.js" */
/** @typedef {{text: string, choose?: () => void}} Offer One that cannot be chosen is a remark. */

const MOST_OFFERS = 60;
const MOST_ROWS_OFFERED = 10;

/**
 * A list under a text box. Enter takes the marked offer.
 * @param {HTMLInputElement} input @param {(typed: boolean) => Offer[]} find
 */
function offerUnder(input, find) {
  const list = /** @type {HTMLElement} */ (input.nextElementSibling);
  let [offers, current] = [/** @type {Offer[]} */ ([]), 0];
  /** @param {Offer[]} found */
  const show = (found, marked = 0) => {
    [offers, current] = [found, marked];
    const items = offers.map((offer, at) => {
      const ariaSelected = String(at === current && Boolean(offer.choose));
      const properties = { role: "option", ariaSelected, ariaDisabled: String(!offer.choose) };
      return element("li", { ...properties, onclick: () => take(offer) }, offer.text);
    });
    list.replaceChildren(...items);
    list.hidden = !items.length;
    input.ariaExpanded = String(!list.hidden);
    input.ariaActiveDescendantElement = items[current] ?? null;
    list.scrollTop = (items[current]?.offsetTop ?? 0) - list.clientHeight / 2;
  };
  /** @param {Offer} [offer] */
  const take = (offer) => {
    if (!offer?.choose) return;
    show([]);
    offer.choose();
  };
  list.onmousedown = (event) => event.preventDefault(); // the box keeps the focus
  input.oninput = () => show(find(true));
  input.onclick = () => show(find(false));
  input.addEventListener("blur", () => show([]));
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) event.preventDefault();
    if (step && offers.length) show(offers, (current + step + offers.length) % offers.length);
    else if (step) show(find(false));
    else if (event.key === "Enter") take(offers[current] ?? find(true)[0]);
    else if (event.key === "Escape") show([]);
  });
}

/**
 * Rows whose name is the query, spelt alike or nearly, or that have that number; then the rest.
 * @param {Rows} rows @param {string} query
 */
function search({ label, text, numbers }, query) {
  const wanted = fold(query).trim();
  const [names, texts] = [label?.values.folded, text?.values.folded];
  const [exact, partial] = /** @type {number[][]} */ ([[], []]);
  for (let row = 0; wanted && (names || texts) && row < numbers.length; row++) {
    if (names?.[row] === wanted) exact.push(row);
    else if (names?.[row].includes(wanted) || texts?.[row].includes(wanted)) partial.push(row);
  }
  const spelt = exact.filter((row) => label?.values.all[row] === query.trim());
  const number = Number(/^(?:row )?(\d[\d,]*)$/.exec(wanted)?.[1].replaceAll(",", ""));
  const numbered = [number ? numbers.integers.indexOf(number) : -1].filter((row) => row >= 0);
  const best = [...new Set([...spelt, ...exact, ...numbered])];
  return { best, all: best.concat(partial.filter((row) => row !== numbered[0])) };
}

/** @param {Store} store */
function startSearch(store) {
  const { rows } = store;
  const input = part(store.root, ".search input");
  offerUnder(input, () => {
    const { best, all } = search(rows, input.value);
    store.change({ matches: store.rowSet(all) });
    if (!all.length) return input.value.trim() ? [{ text: `No row matches. ${rows.absent}` }] : [];
    const offers = all.slice(0, MOST_ROWS_OFFERED).map((row) => {
      const number = rows.label && `row ${fixed(rows.numbers.at(row))}`;
      const text = [rowName(rows, row), rows.text?.values.all[row].slice(0, 80) ?? number];
      return {
        text: text.filter(Boolean).join(" · "),
        choose: () => store.change({ focus: row, matches: null }),
      };
    });
    const every = {
      text: `Select all ${counted(all.length, "row")} that match`,
      choose: () => store.select(all),
    };
    if (all.length > 1) offers.splice(best.length ? 1 : 0, 0, every);
    return offers;
  });
}

/** @param {Store} store */
function startColour(store) {
  const input = part(store.root, ".colour input");
  const write = () => {
    input.value = store.state.colouring?.name ?? "None";
    if (input.matches(":focus")) input.select();
  };
  const choices = [null, ...store.colourings].map((colouring) => ({
    text: colouring?.name ?? "None",
    choose: () => {
      store.change({ colouring });
      write();
    },
  }));
  offerUnder(input, (typed) => {
    if (!typed) input.select();
    const wanted = typed ? fold(input.value).trim() : "";
    /** @param {Offer} offer */
    const rank = ({ text }) =>
      text === input.value ? 0 : fold(text) === wanted ? 1 : fold(text).startsWith(wanted) ? 2 : 3;
    const found = choices.filter(({ text }) => fold(text).includes(wanted));
    if (typed) found.sort((a, b) => rank(a) - rank(b));
    if (!found.length) return [{ text: "This file holds no column of that name." }];
    const rest = found.length - MOST_OFFERS;
    return rest > 0
      ? [...found.slice(0, MOST_OFFERS), { text: `Type to find the other ${fixed(rest)}.` }]
      : found;
  });
  input.addEventListener("blur", write);
  input.addEventListener("keydown", ({ key }) => key === "Escape" && write());
  store.watch(["colouring"], write);
  write();
}

/** @param {Store} store @returns {Groups[]} */
export const shapings = ({ colourings, palette }) =>
  colourings.flatMap((each) =>
    each.levels && each.levels.length <= palette.SYMBOLS.length ? [each] : [],
  );

/** @param {Store} store */
export function startToolbar(store) {
  const { root, rows, palette } = store;
  startSearch(store);
  startColour(store);
  const [shape, level] = [part(root, ".shape select"), part(root, ".level select")];
  const groups = shapings(store);
  shape.append(...groups.map(({ name }, at) => new Option(name, String(at))));
  shape.onchange = () => store.change({ shaping: groups[Number(shape.value)] ?? null });
  level.append(
    ...rows.levels.map(({ levels }, at) => new Option(fixed(levels.length), String(at))),
  );
  level.onchange = () => {
    const { shaping } = store.state;
    const tooMany =
      store.isClusters(shaping) &&
      rows.levels[Number(level.value)].levels.length > palette.SYMBOLS.length;
    const colouring = store.colouringCalled(rows.levels[0].name);
    store.change({ level: Number(level.value), colouring, shaping: tooMany ? null : shaping });
  };
  part(root, ".shape").hidden = !groups.length;
  part(root, ".level").hidden = rows.levels.length < 2;
  const write = () => {
    shape.value = String(store.state.shaping ? groups.indexOf(store.state.shaping) : -1);
    level.value = String(store.state.level);
  };
  store.watch(["shaping", "level"], write);
  write();
}
