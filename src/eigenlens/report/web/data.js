// Unpacks the charts and rows, and reads a row's cells. report/block.py describes the bytes.

import { element, pen } from "./dom.js";
import { fixed, rough } from "./format.js";

/** @import { Data, Field, Rows } from "./types.js" */
/** @typedef {{start: number, length: number, width: number, origin: number, scale: number}} Stored */

/** An array that is decoded only when all of it is needed. */
export class Numbers {
  /** @type {Float64Array | undefined} */ #all;
  /** @type {Int32Array | undefined} */ #integers;

  /** @param {Uint8Array} block @param {Stored} stored */
  constructor(block, stored) {
    this.stored = stored;
    this.length = stored.length;
    this.bytes = block.subarray(stored.start, stored.start + stored.width * stored.length);
    if (stored.width === 8) this.#all = new Float64Array(block.buffer, stored.start, this.length);
  }

  /** @param {number} index */
  at(index) {
    if (this.#all) return this.#all[index];
    const { bytes, length, stored } = this;
    let code = 0;
    for (let at = index + bytes.length - length; at >= 0; at -= length)
      code = 256 * code + bytes[at];
    return code ? (stored.origin + code) / stored.scale : NaN;
  }

  /**
   * How many of these rows have a value, and their sum with `less` taken from each.
   * @param {Int32Array} rows @param {number} less
   */
  total(rows, less) {
    const { bytes, length, stored } = this;
    let count = 0;
    let sum = 0;
    if (stored.width > 2) {
      for (let at = 0; at < rows.length; at++) {
        const value = this.at(rows[at]) - less;
        if (Number.isNaN(value)) continue;
        count += 1;
        sum += value;
      }
      return [count, sum];
    }
    // Large tables have narrow codes, which are several times quicker to add than to decode.
    const wide = stored.width === 2;
    for (let at = 0; at < rows.length; at++) {
      const code = wide ? bytes[rows[at]] | (bytes[rows[at] + length] << 8) : bytes[rows[at]];
      count += Number(code > 0);
      sum += code;
    }
    return [count, sum / stored.scale + count * (stored.origin / stored.scale - less)];
  }

  get all() {
    return (this.#all ??= this.#fill(new Float64Array(this.length)));
  }

  get integers() {
    return (this.#integers ??= this.#fill(new Int32Array(this.length)));
  }

  /** @template {Float64Array | Int32Array} Kind @param {Kind} values */
  #fill(values) {
    for (let index = 0; index < values.length; index++) values[index] = this.at(index);
    return values;
  }
}

export class Texts {
  /** @type {string[] | undefined} */ #all;
  /** @type {string[] | undefined} */ #folded;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  get #joined() {
    return new TextDecoder("utf-8", { ignoreBOM: true }).decode(this.bytes);
  }

  get all() {
    return (this.#all ??= this.#joined.split("\0"));
  }

  get folded() {
    return (this.#folded ??= fold(this.#joined).split("\0"));
  }
}

// Letters that Unicode does not split into a plain letter and an accent.
/** @type {Record<string, string>} */
const PLAIN = { ø: "o", ł: "l", đ: "d", ð: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe" };

/** Text as a search compares it: no case, accents or typographer's marks. @param {string} text */
export function fold(text) {
  return text
    .replace(/[‘’ʼ´`]/g, "'")
    .replace(/[“”„]/g, '"')
    .replace(/[‐-―−]/g, "-")
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .replace(/[øłđðıßæœ]/g, (letter) => PLAIN[letter]);
}

/** @param {{description: object, block: string}} packed @returns {Promise<Data>} */
export async function unpack({ description, block }) {
  const letters = atob(block);
  const deflated = new Uint8Array(letters.length);
  for (let at = 0; at < deflated.length; at++) deflated[at] = letters.charCodeAt(at);
  const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate-raw"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const made = new Map(); // an array that several charts share is decoded once
  /** @param {any} value @returns {any} */
  const revive = (value) => {
    if (!value || typeof value !== "object") return value;
    if (Array.isArray(value)) return value.map(revive);
    if (value.stored === "texts")
      return new Texts(bytes.subarray(value.start, value.start + value.length));
    if (value.stored !== "numbers")
      return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, revive(each)]));
    const key = Object.values(value).join();
    if (!made.has(key)) made.set(key, new Numbers(bytes, value));
    return made.get(key);
  };
  return revive(description);
}

/**
 * How many of some ascending values are less than `limit`.
 * @param {Int32Array} values @param {number} limit
 */
export function countBelow(values, limit) {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * Where a value is among ascending ones, or -1.
 * @param {Int32Array} values @param {number} wanted
 */
export function indexIn(values, wanted) {
  const at = countBelow(values, wanted);
  return values[at] === wanted ? at : -1;
}

/**
 * How many of these rows have each code.
 * @param {ArrayLike<number>} codes @param {number} levels
 * @param {Int32Array} [rows] By default, all.
 */
export function tally(codes, levels, rows) {
  const counts = new Int32Array(levels);
  for (let at = 0; at < (rows ?? codes).length; at++) {
    const code = codes[rows ? rows[at] : at];
    if (code >= 0) counts[code] += 1;
  }
  return counts;
}

/** @param {Rows} rows @param {number} row */
export const rowName = (rows, row) =>
  rows.label?.values.all[row] || `Row ${fixed(rows.numbers.at(row))}`;

/** @param {Field} field @param {number} row */
export function fieldText({ levels, values, rounded }, row) {
  const value = values.at(row);
  if (levels) return levels[value] ?? "missing";
  if (rounded && !Number.isNaN(value)) return `≈ ${rough(value)}`;
  return Math.abs(value) >= 1e5 && Math.abs(value) < 1e15 ? fixed(value) : rough(value, 6);
}

/** @param {Rows} rows @param {number} row @returns {HTMLCanvasElement | ""} */
export function picture({ image, fields }, row) {
  if (!image) return "";
  const [[height, width, channels = 1], [low, high]] = [image.shape, image.limits];
  const pixels = new ImageData(width, height);
  for (let at = 0; at < pixels.data.length; at++) {
    const field = fields[image.fields[(at >> 2) * channels + (channels < 3 ? 0 : at & 3)]];
    const level = (at & 3) === 3 ? high : (field?.values.at(row) ?? low);
    pixels.data[at] = (255 * (level - low)) / (high - low);
  }
  const canvas = element("canvas", { className: "picture", width, height });
  pen(canvas).putImageData(pixels, 0, 0);
  return canvas;
}
