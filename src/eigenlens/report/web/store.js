// One mounted page's data and what its reader has chosen. Everything draws itself from this.

/** @import { Claim, Colouring, Data, Groups, View } from "./types.js" */
/** @typedef {{rows: Int32Array, mask: Uint8Array}} RowSet */

/**
 * @typedef {object} State
 * @property {Colouring | null} colouring
 * @property {Groups | null} shaping
 * @property {number} level Of the clusters.
 * @property {RowSet | null} selected
 * @property {RowSet | null} matches Of the search, lit in place of the selection.
 * @property {number | null} focus The row that is open.
 * @property {Claim | null} claim The finding whose evidence is marked.
 */

export class Store {
  /** @type {{keys: (keyof State)[], watcher: () => void}[]} */ #watchers = [];

  /**
   * @param {HTMLElement} root @param {Data} data @param {AbortSignal} signal Ends every listener.
   */
  constructor(root, { rows, palette }, signal) {
    this.root = root;
    this.rows = rows;
    this.palette = palette;
    this.signal = signal;
    const named = new Set(rows.colourings.map((each) => each.name));
    const measures = rows.fields.filter((field) => !field.levels && !named.has(field.name));
    /** @type {Colouring[]} */
    this.colourings = [...rows.colourings, .../** @type {Colouring[]} */ (measures)];
    /** @type {State} */
    this.state = {
      colouring: this.colouringCalled(rows.colouring),
      shaping: null,
      level: rows.level,
      selected: null,
      matches: null,
      focus: null,
      claim: null,
    };
  }

  /** @param {(keyof State)[]} keys @param {() => void} watcher */
  watch(keys, watcher) {
    this.#watchers.push({ keys, watcher });
  }

  /** @param {Partial<State>} changes */
  change(changes) {
    const before = this.state;
    this.state = { ...before, ...changes };
    for (const { keys, watcher } of this.#watchers)
      if (keys.some((key) => before[key] !== this.state[key])) watcher();
  }

  /** @param {ArrayLike<number>} chosen @param {RowSet | null} beside @returns {RowSet | null} */
  rowSet(chosen, beside = null) {
    const mask = beside?.mask.slice() ?? new Uint8Array(this.rows.numbers.length);
    for (let at = 0; at < chosen.length; at++) mask[chosen[at]] = 1;
    const rows = new Int32Array(chosen.length + (beside?.rows.length ?? 0));
    let count = 0;
    for (let row = 0; row < mask.length; row++) if (mask[row]) rows[count++] = row;
    return count ? { mask, rows: rows.subarray(0, count) } : null;
  }

  /**
   * The open row closes, so that the selection's panel is the one in view.
   * @param {ArrayLike<number>} chosen
   */
  select(chosen, adding = false) {
    const selected = this.rowSet(chosen, adding ? this.state.selected : null);
    this.change({ selected, matches: null, focus: null });
  }

  /** @param {string | null | undefined} name */
  colouringCalled(name) {
    return this.colourings.find((each) => each.name === name) ?? null;
  }

  /** @param {Colouring | null} colouring */
  isClusters(colouring) {
    return colouring !== null && colouring.name === this.rows.levels[0]?.name;
  }

  /**
   * The clusters stand for their chosen level.
   * @template {Colouring | null} Kind @param {Kind} colouring
   */
  atLevel(colouring) {
    return this.isClusters(colouring) ? this.rows.levels[this.state.level] : colouring;
  }

  /** @param {View} view */
  colouringOf({ colouring, replaces }) {
    const chosen = this.state.colouring;
    const replaced = { all: true, none: !chosen, "its namesake": colouring?.name === chosen?.name };
    return this.atLevel(colouring && replaced[replaces] ? colouring : chosen);
  }

  /** @param {number} row */
  neighboursOf(row) {
    const { neighbours, analysed } = this.rows;
    if (!neighbours || row >= analysed) return [];
    const count = neighbours.length / analysed;
    const found = Array.from({ length: count }, (_, at) => neighbours.at(row * count + at));
    return found.filter((other) => other >= 0);
  }
}
