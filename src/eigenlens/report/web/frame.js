// Where things go in a panel: its margins, its ticks, and the map from data to pixels.

import { FONT_SIZE, textWidth, wrap } from "./dom.js";
import { formatFor } from "./format.js";

/** @import { Axis, Panel } from "./types.js" */

/**
 * @typedef {object} Camera
 * @property {number} zoom
 * @property {number[]} middle Of what is seen, as shares of the whole area's width and height.
 * @property {number} azimuth In radians, as is the elevation. Both are for 3-D.
 * @property {number} elevation
 */

export const LINE = 15;

/** @param {Panel} panel @returns {Camera} */
export const homeCamera = (panel) => ({
  zoom: 1,
  middle: [0.5, 0.5],
  azimuth: (panel.azimuth * Math.PI) / 180,
  elevation: 0.35,
});

/** @param {[number, string][] | null} ticks */
export const widest = (ticks) => Math.max(0, ...(ticks ?? []).map(([, name]) => textWidth(name)));

/**
 * The axis's own ticks, or else round numbers as close as their labels allow.
 * @param {Axis} axis @param {number[]} limits @param {number} pixels @returns {[number, string][]}
 */
export function ticksOf({ ticks, percent }, limits, pixels, upright = true) {
  const [low, high] = [Math.min(...limits), Math.max(...limits)];
  if (ticks || !(high > low)) return (ticks ?? []).filter(([at]) => low <= at && at <= high);
  const power = 10 ** Math.floor(Math.log10(((high - low) * 30) / pixels));
  const unit = percent ? 100 : 1;
  /** @type {[number, string][]} */
  let found = [];
  for (const step of [1, 2, 5, 10, 20, 50].map((each) => each * power)) {
    const room = (step / (high - low)) * pixels;
    if (room < Math.min(upright ? 40 : 56, pixels / 4)) continue;
    const first = Math.ceil(low / step);
    const format = formatFor(unit * Math.max(-low, high), unit * step);
    found = Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => [
      (first + at) * step,
      format(unit * (first + at) * step) + (percent ? "%" : ""),
    ]);
    if (upright || widest(found) + 10 < room) break;
  }
  return found;
}

/**
 * The margins round a panel's plotting area, with room for every title and name.
 * @param {Panel} panel @param {number} width
 */
export function measure(panel, width, named = true) {
  const [[x, y, z], [ratio, least]] = [panel.axes, panel.proportions];
  const guess = Math.max(ratio * (width - 70), least);
  const numbers = y.ticks ? 0 : Math.max(widest(ticksOf(y, y.limits, guess)) + 6, 28);
  const titleRoom = wrap(y.title, guess + 10).length * LINE;
  const beside = titleRoom + 8 + (numbers || widest(y.ticks) * Number(named));
  const left = z ? 0 : Math.min(beside, 0.66 * width);
  const inner = Math.max(width - left - (z ? 0 : 8), 1); // a hidden page has no width
  const pitch = inner / (x.ticks?.length || 1);
  const slant = x.grid || widest(x.ticks) + 4 <= pitch ? 0 : pitch < 17 ? 90 : 45;
  const tickSize = slant ? Math.min(FONT_SIZE, Math.floor(pitch)) : FONT_SIZE;
  const names = (widest(x.ticks) * Math.sin((slant * Math.PI) / 180) * tickSize) / FONT_SIZE;
  const below = (x.ticks?.length === 0 ? 4 : 20) + Math.max(names - 4, 0);
  // On a phone, a wide chart of equal units gets more height than it needs, for its labels.
  const tall = Math.max(ratio * inner, least, panel.equal ? Math.min(inner, 310) : 0);
  const height = 6 + tall + (z ? 0 : below + wrap(x.title, width - 8).length * LINE + 6);
  return { width, height, left, top: 6, inner, tall, below, slant, tickSize, named };
}

/** @typedef {ReturnType<typeof measure>} Size */

/** An affine map from a panel's data to pixels of its plotting area, in 2-D or in 3-D. */
export class Frame {
  /**
   * @param {Panel} panel @param {Size} size @param {Camera} camera
   * @param {number} turn From 0 to 1.
   */
  constructor({ axes, turned, equal }, size, camera, turn = 1) {
    const { inner, tall } = size;
    const { zoom, middle, azimuth, elevation } = camera;
    this.size = size;
    this.camera = camera;
    this.centre = axes.map(({ limits: [low, high] }) => (low + high) / 2);
    this.spans = axes.map(({ limits: [low, high] }) => high - low || 1);
    if (equal && axes.length === 2)
      this.spans[1] = (Math.sign(this.spans[1]) * Math.abs(this.spans[0]) * tall) / inner;
    this.origin = [
      inner * (0.5 + zoom * (0.5 - middle[0])),
      tall * (0.5 + zoom * (0.5 - middle[1])),
    ];
    // Pixels right and down for a step of one whole span along each axis.
    let [right, down] = [
      [inner, 0],
      [0, -tall],
    ];
    if (axes.length === 3) {
      const [cos, sin, lift] = [Math.cos(azimuth), Math.sin(azimuth), Math.sin(elevation)];
      const edge = Math.min(inner - 90, tall - 70) / 1.42;
      right = [-sin, cos, 0].map((each) => each * edge);
      down = [lift * cos, lift * sin, -Math.cos(elevation)].map((each) => each * edge);
    }
    const angle = (turn - 1) * turned;
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    this.steps = [right, down].map((steps) => {
      const [a, b, c = 0] = steps.map((step, at) => (zoom * step) / this.spans[at]);
      return [a * cos + b * sin, b * cos - a * sin, c];
    });
  }

  /** @param {number[]} place */
  pixel(place) {
    const [[x], [y]] = this.pixels(place.map((value) => [value]));
    return [x, y];
  }

  /** @param {ArrayLike<number>[]} places An array for each axis. */
  pixels([xs, ys, zs]) {
    const [[a, b, c], [d, e, f], [x0, y0, z0]] = [...this.steps, this.centre];
    const [left, top] = this.origin;
    const [across, down] = [new Float32Array(xs.length), new Float32Array(xs.length)];
    for (let at = 0; at < xs.length; at++) {
      const x = xs[at] - x0;
      const y = ys[at] - y0;
      const z = zs ? zs[at] - z0 : 0;
      across[at] = left + a * x + b * y + c * z;
      down[at] = top + d * x + e * y + f * z;
    }
    return [across, down];
  }

  /** The data at a pixel of a flat panel. @param {number} x @param {number} y */
  place(x, y) {
    const shares = [(x - this.origin[0]) / this.size.inner, (this.origin[1] - y) / this.size.tall];
    return shares.map((share, at) => this.centre[at] + (share * this.spans[at]) / this.camera.zoom);
  }

  /** @param {number} x @param {number} y */
  holds(x, y) {
    return x >= 0 && x <= this.size.inner && y >= 0 && y <= this.size.tall;
  }
}

/** A test for being inside a polygon, quick for a million points. @param {number[][]} corners */
export function insideTest(corners) {
  /** @type {number[][][]} */
  const edgesAt = []; // those that cross each row of pixels
  const top = Math.floor(Math.min(...corners.map(([, y]) => y)));
  corners.forEach(([x, y], at) => {
    const [x2, y2] = corners[(at + 1) % corners.length];
    for (let row = Math.floor(Math.min(y, y2)); row <= Math.max(y, y2); row++)
      (edgesAt[row - top] ??= []).push([x, y, y2, (x2 - x) / (y2 - y)]);
  });
  /** @param {number} x @param {number} y */
  return (x, y) => {
    const row = Math.floor(y) - top;
    if (!(row >= 0 && row < edgesAt.length)) return false;
    let inside = false;
    for (const edge of edgesAt[row])
      if (edge[1] > y !== edge[2] > y && x < edge[0] + (y - edge[1]) * edge[3]) inside = !inside;
    return inside;
  };
}
