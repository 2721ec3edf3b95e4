// The entry point: brings a report's HTML to life, in a document or a shadow root.

import { indexIn, unpack } from "./data.js";
import { part, parts } from "./dom.js";
import { Exhibit } from "./exhibit.js";
import { startLinks } from "./links.js";
import { startRow } from "./row.js";
import { startSelection } from "./selection.js";
import { Store } from "./store.js";
import { shapings, startToolbar } from "./toolbar.js";

/** @import { Choices, Hooks } from "./types.js" */

/**
 * Paper has no switches, so folded findings and tables are opened for it.
 * @param {Store} store @param {Exhibit[]} exhibits
 */
function followSize({ root, signal }, exhibits) {
  const main = part(root, "main");
  let width = main.clientWidth;
  const arrange = () => {
    if (main.clientWidth !== width) for (const exhibit of exhibits) exhibit.arrange();
    width = main.clientWidth;
  };
  const observer = new ResizeObserver(arrange);
  observer.observe(main);
  signal.addEventListener("abort", () => observer.disconnect());
  /** @type {Element[]} */
  let unfolded = [];
  /** @param {boolean} printing */
  const forPaper = (printing) => {
    if (printing) unfolded = parts(root, ":is(.listing, .more):not([open])");
    for (const details of unfolded) details.toggleAttribute("open", printing);
    root.classList.toggle("printing", printing);
    arrange();
    if (printing) for (const exhibit of exhibits) exhibit.draw(2);
  };
  addEventListener("beforeprint", () => forPaper(true), { signal });
  addEventListener("afterprint", () => forPaper(false), { signal });
}

/**
 * Escape clears everything, in the copy of the page that was last used.
 * @param {Store} store @param {Exhibit[]} exhibits @param {boolean} ownsPage
 */
function clearOnEscape(store, exhibits, ownsPage) {
  const { root, signal } = store;
  let [inUse, latest] = [ownsPage, /** @type {Event | null} */ (null)];
  for (const type of ["pointerdown", "focusin"]) {
    root.addEventListener(type, (event) => ([inUse, latest] = [true, event]), { signal });
    addEventListener(type, (event) => (inUse = ownsPage || event === latest), { signal });
  }
  /** @param {KeyboardEvent} event */
  const clear = ({ key }) => {
    if (key !== "Escape" || !inUse || root.querySelector(".colour [aria-expanded=true]")) return;
    part(root, ".search input").value = "";
    part(root, ".tooltip").hidden = true;
    store.change({ selected: null, matches: null, focus: null, claim: null });
    for (const exhibit of exhibits) exhibit.reset();
  };
  addEventListener("keydown", clear, { signal, capture: true });
}

/**
 * @param {ParentNode} host Holds the body from report/html.py, and is reached by its styles.
 * @param {{description: object, block: string}} packed The data that came with that body.
 * @param {Hooks} hooks
 */
export async function mount(host, packed, hooks = {}) {
  const root = part(host, ".eigenlens");
  const [data, life] = [await unpack(packed), new AbortController()];
  const store = new Store(root, data, life.signal);
  const { rows } = data;
  const { state: earlier, ownsPage = false } = hooks;
  const usual = store.state.colouring;
  if (earlier?.colouring !== undefined)
    store.change({
      colouring:
        earlier.colouring === null ? null : (store.colouringCalled(earlier.colouring) ?? usual),
    });
  store.change({ shaping: shapings(store).find(({ name }) => name === earlier?.shaping) ?? null });
  root.classList.add("scripted");
  startToolbar(store);
  startRow(store);
  startSelection(store);
  const exhibits = parts(root, ".exhibit").map((figure) => {
    const name = figure.dataset.name ?? "";
    return new Exhibit(store, figure, data.exhibits[name], earlier?.views[name]);
  });
  startLinks(store, exhibits, data.claims, ownsPage);
  followSize(store, exhibits);
  clearOnEscape(store, exhibits, ownsPage);
  if (hooks.selectionTools) part(root, ".selection .actions").append(hooks.selectionTools);

  const selection = () => {
    const analysed = store.state.selected?.rows.filter((row) => row < rows.analysed) ?? [];
    return Array.from(analysed, (row) => rows.positions.at(row));
  };
  let fromHost = false;
  store.watch(["selected"], () => fromHost || hooks.onSelect?.(selection()));
  return {
    selection,
    /** Does not call `onSelect`. @param {ArrayLike<number>} positions Among the analysed rows. */
    select(positions) {
      fromHost = true;
      const held = Array.from(positions, (position) => indexIn(rows.positions.integers, position));
      store.select(held.filter((row) => row >= 0));
      fromHost = false;
    },
    /** @returns {Choices} */
    state() {
      const { colouring, shaping } = store.state;
      const changed = exhibits.filter(({ view, first }) => view !== first);
      return {
        ...(colouring !== usual && { colouring: colouring?.name ?? null }),
        shaping: shaping?.name,
        views: Object.fromEntries(changed.map(({ name, view }) => [name, view.label])),
      };
    },
    /** Ends every listener and observer, and takes the page out of its host. */
    destroy() {
      life.abort();
      root.remove();
    },
  };
}
