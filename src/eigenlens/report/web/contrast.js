// What sets some rows apart from the other analysed rows: their columns, and their words.

import { countBelow, tally } from "./data.js";
import { distinct, fixed } from "./format.js";

/** @import { RowSet } from "./store.js" */
/** @import { Field, Rows } from "./types.js" */
/** @typedef {{field: Field, name: string, gap: number, texts: () => string[]}} Contrast */

const MOST_TEXTS = 3000; // on each side
const MOST_WORDS = 12;

/**
 * The two means, and their gap in standard deviations.
 * @param {Field} field @param {Int32Array[]} chosen Analysed rows, and supplementary ones.
 * @returns {Contrast}
 */
function measureContrast(field, chosen) {
  const { values, name } = field;
  const [known, mean, deviation] = field.moments;
  // Sums are of differences from the mean, which a large offset cannot swamp.
  const [[count, sum], [extras, extraSum]] = chosen.map((rows) => values.total(rows, mean));
  const [own, rest] = [(sum + extraSum) / (count + extras), -sum / (known - count)];
  const texts = () => distinct(own + mean, rest + mean);
  return { field, name, gap: (own - rest) / deviation, texts };
}

/**
 * The same for the share of the level that they have most often.
 * @param {Field} field @param {Int32Array[]} chosen @param {number} analysed @returns {Contrast}
 */
function levelContrast(field, chosen, analysed) {
  const [levels, codes] = [field.levels ?? [], field.values.integers];
  const sizes = tally(codes.subarray(0, analysed), levels.length);
  const [inside, extra] = chosen.map((rows) => tally(codes, levels.length, rows));
  const own = inside.map((count, code) => count + extra[code]);
  const rest = sizes.map((size, code) => size - inside[code]);
  const commonest = own.reduce((best, count, code) => (count > own[best] ? code : best), 0);
  const [a, b, all] = [own, rest, sizes].map(
    (counts) => counts[commonest] / counts.reduce((x, y) => x + y, 0),
  );
  const texts = () =>
    [a, b].map((share) => `${fixed(100 * share, Math.abs(a - b) < 0.01 ? 1 : 0)}%`);
  return {
    field,
    name: `${field.name}: ${levels[commonest]}`,
    gap: (a - b) / Math.sqrt(all * (1 - all)),
    texts,
  };
}

/** The widest gap first. @param {Rows} rows @param {RowSet} selected */
export function contrasts({ fields, analysed }, { rows }) {
  const end = countBelow(rows, analysed);
  const chosen = [rows.subarray(0, end), rows.subarray(end)];
  return fields
    .filter((field) => !field.found)
    .map((field) => (field.levels ? levelContrast : measureContrast)(field, chosen, analysed))
    .filter(({ gap }) => Number.isFinite(gap))
    .sort((a, b) => Math.abs(b.gap) - Math.abs(a.gap));
}

/** The share of these texts, or of an even sample, that has each word. @param {string[]} texts */
function wordShares(texts) {
  const [count, shares] = [Math.min(texts.length, MOST_TEXTS), new Map()];
  for (let at = 0; at < count; at++) {
    const text = texts[Math.floor((at * texts.length) / count)].toLowerCase();
    for (const word of new Set(text.match(/\p{L}[\p{L}\p{M}\p{N}'’]+/gu)))
      shares.set(word, (shares.get(word) ?? 0) + 1 / count);
  }
  return shares;
}

/**
 * Words by p·log(p/q), where p of the chosen texts have them and q of the others.
 * @param {string[]} texts @param {RowSet} selected
 */
export function distinctiveWords(texts, { mask, rows }) {
  const [rest, own] = [0, 1].map((side) =>
    wordShares(texts.filter((_, row) => mask[row] === side)),
  );
  return [...own]
    .map(([word, p]) => ({ word, p, q: rest.get(word) ?? 0 }))
    .filter(({ p, q }) => p > 2.5 * q && (p * rows.length > 1.5 || rows.length < 4))
    .map((each) => ({ ...each, score: each.p * Math.log(each.p / (each.q + 0.002)) }))
    .sort((a, b) => b.score - a.score)
    .slice(0, MOST_WORDS);
}
