// Finds room for labels. It follows charts/placing.py, which does this for image files, but knows
// the true width of text and works again at every zoom.

/** @import { Manner } from "./types.js" */
/** @typedef {Manner & {text: string, x: number, y: number, colour: string, group?: boolean}} Label */
/** @typedef {{x: number, y: number, half: number, tethered: boolean}} Box `half` of its width. */

export const HALF_HEIGHT = 7;
const GAPS = [5, 15, 28, 44, 64]; // pixels from a place to the edge of its label
const DIRECTIONS = Array.from({ length: 12 }, (_, at) => (at * Math.PI) / 6);
const CROWDED = 0.1; // the share of the plotting area that labels cover

/** @param {Box} box @param {number} x @param {number} y */
function distance(box, x, y) {
  const across = Math.max(Math.abs(x - box.x) - box.half, 0);
  const down = Math.max(Math.abs(y - box.y) - HALF_HEIGHT, 0);
  return Math.sqrt(across * across + down * down);
}

/** A plotting area, filling up with labels. */
export class Board {
  /** @type {Box[]} */ #taken = [];

  /**
   * @param {{inner: number, tall: number}} size
   * @param {number[][]} obstacles Dots and arrows, which a label should not cover.
   * @param {Label[]} labels All that want room.
   */
  constructor(size, obstacles, labels) {
    this.size = size;
    this.obstacles = obstacles;
    this.named = labels.filter((label) => !label.group);
  }

  /** @param {number} x @param {number} y @param {number} half @param {number} high */
  #meets(x, y, half, high) {
    return this.#taken.some(
      (box) => Math.abs(box.x - x) < box.half + half && Math.abs(box.y - y) < HALF_HEIGHT + high,
    );
  }

  /**
   * The cheapest free spot: near its place, and on the side `away` from the origin.
   * @param {Label} label @param {number} half @param {number} away An angle.
   */
  claim(label, half, away) {
    const { inner, tall } = this.size;
    const covered = this.#taken.reduce((sum, box) => sum + 4 * box.half * HALF_HEIGHT, 0);
    if (label.optional && covered > CROWDED * inner * tall) return null;
    let [best, least] = [/** @type {Box | null} */ (null), Infinity];
    for (const gap of label.optional || label.toward ? GAPS.slice(0, 3) : GAPS)
      for (const angle of DIRECTIONS) {
        /** @param {number} part @param {number} extent */
        const step = (part, extent) =>
          label.centred
            ? part * (gap - GAPS[0])
            : part * (gap + (label.bold ? 3 : 0)) + Math.min(Math.max(1.5 * part, -1), 1) * extent;
        const x = label.x + step(Math.cos(angle), half);
        const y = label.y + step(Math.sin(angle), HALF_HEIGHT);
        let cost = 0.6 * gap - (label.centred ? 0 : 9 * Math.cos(angle - away));
        const inside = Math.min(x, inner - x) >= half && Math.min(y, tall - y) >= HALF_HEIGHT;
        if (cost >= least || !inside || this.#meets(x, y, half, HALF_HEIGHT)) continue;
        const box = { x, y, half, tethered: gap > GAPS[0] && !label.centred };
        if (!label.centred && !label.toward) cost += this.#clutter(label, box, gap, angle);
        if (cost < least) [best, least] = [box, cost];
      }
    if (best) this.#taken.push(best);
    if (best?.tethered) this.obstacles.push([(label.x + best.x) / 2, (label.y + best.y) / 2]);
    return best;
  }

  /** @param {Label} label @param {Box} box @param {number} gap @param {number} angle */
  #clutter(label, box, gap, angle) {
    const hidden = this.obstacles.filter((at) => distance(box, at[0], at[1]) < 2).length;
    const [dx, dy] = [gap * Math.cos(angle), gap * Math.sin(angle)];
    const crossed = [0.4, 0.8].filter((at) =>
      this.#meets(label.x + at * dx, label.y + at * dy, 0, 0),
    );
    const touching = this.#meets(box.x, box.y, box.half + 10, HALF_HEIGHT + 3);
    // A name that is as near to another named place would be read as that one's.
    const reach = Math.min(distance(box, label.x, label.y), 8) + 2;
    const doubtful = this.named.some(
      (each) => each !== label && distance(box, each.x, each.y) < reach,
    );
    const doubt = doubtful ? (box.tethered ? 35 : 70) : 0;
    box.tethered ||= doubtful;
    return 7 * Math.sqrt(hidden) + 15 * crossed.length + 9 * Number(touching) + doubt;
  }
}
