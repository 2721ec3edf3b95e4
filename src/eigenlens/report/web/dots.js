// The rows' dots on a canvas. A few are drawn one by one, and many are summed pixel by pixel.

import { channels, OUTLINES, paintOf, rampColour } from "./colours.js";
import { element, pen } from "./dom.js";
import { insideTest } from "./frame.js";

/** @import { Frame } from "./frame.js" */
/** @import { Scene } from "./plot.js" */
/** @import { Palette, Points } from "./types.js" */

/**
 * @typedef {object} Cloud One mark's rows, in pixels.
 * @property {Points} mark
 * @property {Int32Array} rows Ascending.
 * @property {Float32Array} xs
 * @property {Float32Array} ys
 * @property {Int32Array} seen The positions of those within the frame.
 * @property {number[]} pinned The positions of far rows, which were moved to the frame's edge.
 */

const MOST_ONE_BY_ONE = 3000;
const SMALL_SHARE = 0.004; // a group with less of the rows is drawn larger, and on top
const PALE = 0.28;

/** @param {Points} mark @param {Int32Array} rows @param {Frame} frame @returns {Cloud} */
export function cloudOf(mark, rows, frame) {
  const [xs, ys] = frame.pixels(mark.at.map((each) => each.all));
  const { inner, tall } = frame.size;
  const [seen, pinned] = [new Int32Array(xs.length), /** @type {number[]} */ ([])];
  let count = 0;
  for (let at = 0; at < xs.length; at++) {
    if (!frame.holds(xs[at], ys[at])) {
      if (frame.camera.zoom > 1 || Number.isNaN(xs[at] + ys[at])) continue;
      xs[at] = Math.min(Math.max(xs[at], 4), inner - 4);
      ys[at] = Math.min(Math.max(ys[at], 4), tall - 4);
      pinned.push(at);
    }
    seen[count++] = at;
  }
  return { mark, rows, xs, ys, seen: seen.subarray(0, count), pinned };
}

/**
 * The diameter and opacity that keep so many dots legible.
 * @param {Palette} palette @param {number} count
 */
function dotStyle({ DOT_STYLES }, count) {
  return (DOT_STYLES.find(([most]) => count <= most) ?? DOT_STYLES[DOT_STYLES.length - 1]).slice(1);
}

/** @param {Scene} scene @param {Cloud} cloud */
export function sizeIn({ palette, frame, clouds }, { mark }) {
  const crowding = mark.small ? 5 : frame.size.inner < 400 ? 2.5 : 1;
  return dotStyle(palette, crowding * clouds.reduce((sum, each) => sum + each.seen.length, 0));
}

/** @param {CanvasRenderingContext2D} context @param {Scene} scene @param {Cloud} cloud */
export function paintCloud(context, scene, cloud) {
  const { store, palette, colouring } = scene;
  const { rows, seen, mark } = cloud;
  const [size, opacity] = sizeIn(scene, cloud);
  const extra = mark.supplementary; // these keep their own colour
  const paint = colouring && !extra ? paintOf(colouring, palette) : null;
  const shaping = extra ? null : store.atLevel(store.state.shaping);
  const shapes = shaping?.codes.integers;
  const colours = paint?.colours ?? [extra ? mark.colour : palette.BLUE];
  const symbols = (paint?.symbols ?? [extra ? "diamond" : "circle"]).map((name) =>
    palette.SYMBOLS.indexOf(name),
  );
  const lit = (store.state.matches ?? store.state.selected)?.mask;
  // Small groups go in front, and so do a gradient's values where most rows have none.
  const rare = Array.from(paint?.sizes ?? []).map((count, code, sizes) =>
    colouring?.levels
      ? count < Math.min(SMALL_SHARE * rows.length, 300)
      : code < sizes.length - 1 && 2 * sizes[sizes.length - 1] > rows.length,
  );
  // A style is a colour's code and a symbol's, in one number.
  const styles = new Uint16Array(rows.length);
  const [back, front] = [new Int32Array(seen.length), new Int32Array(seen.length)];
  let [behind, ahead] = [0, 0];
  for (let each = 0; each < seen.length; each++) {
    const at = seen[each];
    const code = paint ? paint.codes[rows[at]] : 0;
    styles[at] = 8 * code + (shapes ? shapes[rows[at]] % 8 : symbols[code]);
    if (lit ? lit[rows[at]] : rare[code]) front[ahead++] = at;
    else back[behind++] = at;
  }
  /** @param {Int32Array} which @param {number} width @param {number} alpha */
  const draw = (which, width, alpha, pale = false, edge = "") => {
    const shades = pale ? colours.map((each) => rampColour([each, palette.QUIET], 0.65)) : colours;
    const layer = { context, cloud, styles, colours: shades, palette };
    if (which.length > MOST_ONE_BY_ONE) sumDots(layer, which, width, alpha, pale ? PALE : 1);
    else drawDots(layer, which, width, pale ? PALE : alpha, edge);
  };
  draw(back.subarray(0, behind), size, opacity, Boolean(lit));
  const larger = Math.max(
    size,
    Math.min(dotStyle(palette, 10 * ahead)[0], 2 * size + (lit ? 2 : 0)),
  );
  const edge = ahead > 600 ? "" : lit && ahead < 0.05 * behind ? palette.INK : "#fff";
  draw(front.subarray(0, ahead), larger, ahead > MOST_ONE_BY_ONE ? opacity : 1, false, edge);
  Object.assign(context, { globalAlpha: 0.7, strokeStyle: palette.MUTED, lineWidth: 0.8 });
  for (const at of cloud.pinned.slice(0, MOST_ONE_BY_ONE))
    context.strokeRect(cloud.xs[at] - 3.5, cloud.ys[at] - 3.5, 7, 7);
}

/**
 * @typedef {{context: CanvasRenderingContext2D, cloud: Cloud, palette: Palette}} Target
 * @typedef {Target & {styles: Uint16Array, colours: string[]}} Layer
 */

/** @param {Palette} palette @param {number} symbol @param {number} size */
function outline({ SYMBOLS, SYMBOL_GROWTH }, symbol, size) {
  const radius = (size / 2) * (symbol ? SYMBOL_GROWTH : 1);
  return OUTLINES[SYMBOLS[symbol]].map(([x, y]) => [x * radius, y * radius]);
}

/**
 * The commonest style goes first, so that no group is buried.
 * @param {Layer} layer @param {Int32Array} which @param {number} size
 * @param {number} opacity @param {string} edge
 */
function drawDots(
  { context, cloud: { xs, ys }, styles, colours, palette },
  which,
  size,
  opacity,
  edge,
) {
  Object.assign(context, { globalAlpha: opacity, strokeStyle: edge, lineWidth: 1.5 });
  /** @type {Record<number, number[]>} */
  const batches = {};
  for (const at of which) (batches[styles[at]] ??= []).push(at);
  for (const batch of Object.values(batches).sort((a, b) => b.length - a.length)) {
    const style = styles[batch[0]];
    const corners = outline(palette, style & 7, size);
    context.fillStyle = colours[style >> 3];
    for (const at of batch) {
      context.beginPath();
      if (style & 7) for (const [x, y] of corners) context.lineTo(xs[at] + x, ys[at] + y);
      else context.arc(xs[at], ys[at], size / 2, 0, 2 * Math.PI);
      context.closePath();
      if (edge) context.stroke();
      context.fill();
    }
  }
}

/**
 * Pairs of an offset in the sums and the share of that pixel that a marker covers.
 * @param {number[][]} corners @param {number} reach @param {number} stride
 */
function stamp(corners, reach, stride) {
  const [inside, pairs] = [insideTest(corners), /** @type {number[]} */ ([])];
  for (let y = -reach; y <= reach; y++)
    for (let x = -reach; x <= reach; x++) {
      let covered = 0;
      for (let at = 0; at < 16; at++)
        covered += Number(inside(x + (at & 3) / 4 - 0.375, y + (at >> 2) / 4 - 0.375));
      if (covered > 1) pairs.push(4 * (y * stride + x), covered);
    }
  return Int32Array.from(pairs);
}

let spare = new Float32Array(0);

/** Valid until the next call. Fresh memory costs more than the drawing. @param {number} length */
function zeros(length) {
  if (spare.length < length) spare = new Float32Array(length);
  return spare.subarray(0, length).fill(0);
}

/**
 * A pixel takes the mean colour of its dots, and darkens with the logarithm of their number.
 * @param {Layer} layer @param {Int32Array} which @param {number} size
 * @param {number} opacity @param {number} fade
 */
function sumDots(
  { context, cloud: { xs, ys }, styles, colours, palette },
  which,
  size,
  opacity,
  fade,
) {
  const full = context.getTransform().a;
  const scale = Math.min(full, 1.5); // the cost grows with its square
  const reach = Math.ceil(0.75 * size * scale);
  const [width, height] = [context.canvas.width, context.canvas.height].map(
    (pixels) => Math.ceil((pixels * scale) / full) + 2 * reach + 1,
  );
  const stamps = palette.SYMBOLS.map((_, at) =>
    stamp(outline(palette, at, size * scale), reach, width),
  );
  const rgb = Int32Array.from(colours.flatMap(channels));
  const sums = zeros(4 * width * height); // red, green, blue, and sixteenths of a dot
  for (let each = 0; each < which.length; each++) {
    const at = which[each];
    const middle = 4 * ((((ys[at] * scale) | 0) + reach) * width + ((xs[at] * scale) | 0) + reach);
    const pairs = stamps[styles[at] & 7];
    const colour = 3 * (styles[at] >> 3);
    for (let pair = 0; pair < pairs.length; pair += 2) {
      const pixel = middle + pairs[pair];
      const weight = pairs[pair + 1];
      sums[pixel] += weight * rgb[colour];
      sums[pixel + 1] += weight * rgb[colour + 1];
      sums[pixel + 2] += weight * rgb[colour + 2];
      sums[pixel + 3] += weight;
    }
  }
  const canvas = element("canvas", { width, height });
  pen(canvas).putImageData(shaded(sums, width, opacity), 0, 0);
  context.globalAlpha = fade;
  context.drawImage(canvas, -reach / scale, -reach / scale, width / scale, height / scale);
}

/** @param {Float32Array} sums @param {number} width @param {number} opacity That of a lone dot. */
function shaded(sums, width, opacity) {
  const pixels = new Uint8ClampedArray(sums.length);
  let most = 16 * 12;
  for (let at = 3; at < sums.length; at += 4) if (sums[at] > most) most = sums[at];
  const range = Math.log(most / 16);
  for (let at = 0; at < sums.length; at += 4) {
    const weight = sums[at + 3];
    if (!weight) continue;
    const depth = weight > 16 ? Math.log(weight / 16) / range : 0;
    const light = (1 - 0.42 * depth * depth * depth) / weight;
    pixels[at] = sums[at] * light;
    pixels[at + 1] = sums[at + 1] * light;
    pixels[at + 2] = sums[at + 2] * light;
    pixels[at + 3] = 255 * (opacity * Math.min(weight / 16, 1) + 1.3 * (1 - opacity) * depth);
  }
  return new ImageData(pixels, width);
}
