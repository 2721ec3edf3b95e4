// Colours and marker shapes, and which of them each row has.

import { tally } from "./data.js";

/** @import { Colouring, Palette } from "./types.js" */
/** @typedef {Int32Array | Uint8Array} Codes */
/** @typedef {{codes: Codes, colours: string[], symbols: string[], sizes: Int32Array}} Paint */

const SHADES = 64;
/** @type {WeakMap<Colouring, Paint>} */
const paints = new WeakMap();

/** @param {string} colour */
export const channels = (colour) =>
  [1, 3, 5].map((at) => Number.parseInt(colour.slice(at, at + 2), 16));

/** @param {number[]} values */
const hex = (values) =>
  `#${values.map((value) => Math.round(value).toString(16).padStart(2, "0")).join("")}`;

/** A shade of a dot's colour that can be read as text. @param {string} colour */
export const darker = (colour) => hex(channels(colour).map((value) => 0.68 * value));

/** @param {string[]} ramp @param {number} share */
export function rampColour(ramp, share) {
  const place = Math.min(Math.max(share, 0), 1) * (ramp.length - 1);
  const [low, high] = [Math.floor, Math.ceil].map((round) => channels(ramp[round(place)]));
  return hex(low.map((value, at) => value + (high[at] - value) * (place % 1)));
}

/**
 * A gradient is cut into shades, with a last code for missing values.
 * @param {Colouring} colouring @param {Palette} palette
 */
export function paintOf(colouring, palette) {
  const known = paints.get(colouring);
  if (known) return known;
  const shades = Array.from({ length: SHADES + 1 }, (_, at) => ({
    colour: at < SHADES ? rampColour(palette.SEQUENTIAL, at / (SHADES - 1)) : palette.QUIET,
    symbol: "circle",
  }));
  const levels = colouring.levels ?? shades;
  const codes = colouring.levels
    ? colouring.codes.integers
    : new Uint8Array(colouring.values.length);
  if (!colouring.levels) {
    const { values, limits } = colouring;
    const [low, scale] = [limits[0], SHADES / (limits[1] - limits[0] || 1)];
    for (let row = 0; row < codes.length; row++) {
      const shade = (values.at(row) - low) * scale;
      codes[row] = Number.isNaN(shade) ? SHADES : Math.min(Math.max(shade, 0), SHADES - 1);
    }
  }
  const sizes = tally(codes, levels.length);
  const colours = levels.map((each) => each.colour);
  const paint = { codes, sizes, colours, symbols: levels.map((each) => each.symbol) };
  paints.set(colouring, paint);
  return paint;
}

/**
 * Corners evenly round the origin, at each of `radii` in turn.
 * @param {number} count @param {number[]} radii
 */
const star = (count, radii, start = 0) =>
  Array.from({ length: count }, (_, at) => {
    const [angle, radius] = [2 * Math.PI * (start + at / count), radii[at % radii.length]];
    return [radius * Math.sin(angle), -radius * Math.cos(angle)];
  });

/** Each arm has two outer corners, and then an inner one. @param {number} start */
function cross(start) {
  const [left, right] = [-0.05, 0.05].map((turn) => star(4, [1.05], start + turn));
  return star(4, [0.46], start + 0.125).flatMap((inner, arm) => [left[arm], right[arm], inner]);
}

/** The outline of each marker, for a radius of 1. @type {Record<string, number[][]>} */
export const OUTLINES = {
  circle: star(24, [1]),
  "triangle-up": star(3, [1.15]),
  "triangle-down": star(3, [1.15], 0.5),
  square: star(4, [1.05], 0.125),
  diamond: star(4, [1.05]),
  cross: cross(0),
  x: cross(0.125),
  star: star(10, [1.2, 0.52]),
};
