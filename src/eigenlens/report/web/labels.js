// A panel's labels: those that Python gave, the names of rows, and the names of groups.

import { marking, text } from "./axes.js";
import { darker } from "./colours.js";
import { indexIn, rowName } from "./data.js";
import { svg, textWidth } from "./dom.js";
import { Board, HALF_HEIGHT } from "./placing.js";

/** @import { Cloud } from "./dots.js" */
/** @import { Scene } from "./plot.js" */
/** @import { Groups, Manner } from "./types.js" */
/** @import { Label } from "./placing.js" */

const MOST_NAMED_ROWS = 60;
const FEWEST_NAMED_GROUPS = 5;
const HALO = {
  stroke: "#ffffffd9",
  "stroke-width": 3,
  "stroke-linejoin": "round",
  "paint-order": "stroke",
};
const CELL = 18; // pixels

/**
 * At most so many of a cloud's positions, evenly through it.
 * @param {Cloud} cloud @param {number} most
 */
function some({ seen }, most) {
  const count = Math.min(seen.length, most);
  return Int32Array.from(
    { length: count },
    (_, at) => seen[Math.floor((at * seen.length) / count)],
  );
}

/**
 * Each group's name where it is densest, unless others outnumber it there.
 * @param {Scene} scene @param {Groups} groups @returns {Label[]}
 */
function groupNames({ clouds: [cloud], frame, colouring, palette, store }, groups) {
  const { xs, ys, rows } = cloud;
  const [codes, sample] = [groups.codes.integers, some(cloud, 30_000)];
  const side = sample.length < 500 ? 2 * CELL : CELL;
  const across = Math.ceil(frame.size.inner / side) + 3;
  const cells = across * (Math.ceil(frame.size.tall / side) + 3);
  const everyone = groups.levels.length * cells;
  const [counts, sumX, sumY] = [0, 1, 2].map(() => new Float32Array(everyone + cells));
  const [sizes, selected] = [0, 1].map(() => new Int32Array(groups.levels.length));
  const [mask, pinned] = [store.state.selected?.mask, new Set(cloud.pinned)];
  for (const at of sample) {
    if (pinned.has(at)) continue;
    if (mask?.[rows[at]]) selected[codes[rows[at]]] += 1;
    const cell = (Math.floor(ys[at] / side) + 1) * across + Math.floor(xs[at] / side) + 1;
    const own = codes[rows[at]] * cells + cell;
    counts[everyone + cell] += 1;
    counts[own] += 1;
    sumX[own] += xs[at];
    sumY[own] += ys[at];
    sizes[codes[rows[at]]] += 1;
  }
  const steps = [-across, 0, across].flatMap((step) => [step - 1, step, step + 1]);
  /** @param {Float32Array} values @param {number} cell */
  const around = (values, cell) => steps.reduce((sum, step) => sum + values[cell + step], 0);
  const found = groups.levels.flatMap(({ short, colour, pooled }, code) => {
    let [best, most] = [0, 0];
    for (let cell = code * cells; cell < (code + 1) * cells; cell++) {
      const count = counts[cell] && around(counts, cell);
      if (count > most && count >= 0.4 * around(counts, everyone + (cell % cells)))
        [best, most] = [cell, count];
    }
    if (pooled || most < 3) return [];
    const [x, y] = [around(sumX, best) / most, around(sumY, best) / most];
    const ink = groups === colouring ? darker(colour) : palette.INK;
    // A name stands beside a small dense island, which it would hide.
    const centred = side > CELL || (short.length > 3 ? most : counts[best]) < 0.7 * sizes[code];
    const label = {
      text: short,
      x,
      y,
      colour: ink,
      bold: true,
      centred,
      optional: true,
      group: true,
    };
    return [{ label, size: sizes[code] + 100 * selected[code], room: frame.size.inner / 3 }];
  });
  // Not all will fit, so next comes a large or selected group that is far from those named so far.
  const ordered = [];
  while (found.length) {
    found.sort((a, b) => a.size * a.room ** 2 - b.size * b.room ** 2);
    const [{ label }] = found.splice(-1);
    for (const each of found)
      each.room = Math.min(each.room, Math.hypot(each.label.x - label.x, each.label.y - label.y));
    ordered.push(label);
  }
  return ordered;
}

/**
 * Many colours need names, and a map names its clusters: finer ones as it is zoomed.
 * @param {Scene} scene
 */
function groupsToName({ store, colouring, panel, frame, clouds: [cloud] }) {
  if (!cloud || cloud.mark.small || !panel.equal) return null;
  const many = colouring?.levels && colouring.levels.length >= FEWEST_NAMED_GROUPS;
  if (many && !store.isClusters(colouring)) return colouring;
  const isMap = panel.axes[0].ticks?.length === 0;
  if (!store.isClusters(colouring) && !(isMap && store.rows.clustered && frame.size.inner > 280))
    return null;
  const { levels } = store.rows;
  const finer = Math.floor(Math.log2(frame.camera.zoom) + 0.1);
  return levels[Math.min(store.state.level + finer, levels.length - 1)] ?? null;
}

/**
 * @param {Scene} scene @param {number[]} rows @param {string} colour @param {Manner} manner
 * @returns {Label[]}
 */
function rowNames({ clouds, store, view }, rows, colour, manner) {
  return clouds.flatMap(({ xs, ys, rows: own }) =>
    (view.across > 2 ? [] : rows).flatMap((row) => {
      const [at, name] = [indexIn(own, row), rowName(store.rows, row)];
      const text = name.length > 30 ? `${name.slice(0, 21)}…${name.slice(-8)}` : name;
      return at < 0 ? [] : [{ text, x: xs[at], y: ys[at], colour, ...manner }];
    }),
  );
}

/** The most important first. @param {Scene} scene @returns {Label[]} */
function wantedLabels(scene) {
  const { store, frame, palette, clouds, marks, claim } = scene;
  const given = marks.flatMap((mark) => {
    if (mark.kind !== "Labels") return [];
    const [xs, ys] = frame.pixels(mark.at.map((each) => each.all));
    return mark.texts.map((text, at) => ({ ...mark, text, x: xs[at], y: ys[at] }));
  });
  const few = clouds.reduce((sum, each) => sum + each.seen.length, 0) <= MOST_NAMED_ROWS;
  const unnamed = clouds.filter(({ mark }) => mark.supplementary || frame.camera.zoom > 1);
  const close = few && store.rows.label ? unnamed : [];
  const seen = close.flatMap(({ seen, rows }) => Array.from(seen, (at) => rows[at]));
  const { focus } = store.state;
  const groups = groupsToName(scene);
  const all = [
    ...rowNames(scene, claim?.rows.slice(0, 12) ?? [], palette.MARKED, { bold: true }),
    ...rowNames(scene, focus === null ? [] : [focus], palette.INK, { bold: true }),
    ...given.filter((each) => scene.isMarked(each.text)),
    ...given.filter((each) => !each.optional),
    ...(groups ? groupNames(scene, groups) : []),
    ...given,
    ...rowNames(scene, seen, palette.MUTED, {}),
  ].filter(({ x, y }) => frame.holds(x, y));
  /** @param {Label} a @param {Label} b */
  const same = (a, b) =>
    a.text.toLowerCase() === b.text.toLowerCase() && Math.hypot(a.x - b.x, a.y - b.y) < 2;
  return all.filter((label, at) => all.findIndex((other) => same(label, other)) === at);
}

/** Places that a label should not cover: dots and arrows. @param {Scene} scene */
function obstaclesIn({ clouds, marks, frame }) {
  const dots = clouds.flatMap((cloud) =>
    Array.from(some(cloud, 250), (at) => [cloud.xs[at], cloud.ys[at]]),
  );
  const shafts = marks.flatMap(({ kind, at }) =>
    Array.from({ length: kind === "Arrows" ? 60 * at[0].length : 0 }, (_, step) =>
      frame.pixel(at.map((each) => (each.at(Math.floor(step / 60)) * (1 + (step % 60))) / 60)),
    ),
  );
  return [...dots, ...shafts];
}

/** A label that finds no room is left out. @param {Scene} scene */
export function labelShapes(scene) {
  const { frame, palette, panel } = scene;
  const wanted = scene.turning ? [] : wantedLabels(scene);
  const board = new Board(frame.size, wanted.length ? obstaclesIn(scene) : [], wanted);
  const origin = frame.pixel(panel.axes.map(() => 0));
  return wanted.flatMap((label) => {
    const style = { ...(label.bold && { "font-weight": "bold" }), ...marking(scene, label.text) };
    const half = textWidth(label.text, "font-weight" in style) / 2 + (label.group ? 4 : 2);
    const [right, up] =
      label.toward ?? (label.group ? [0, 1] : [label.x - origin[0], origin[1] - label.y]);
    const spot = board.claim(label, half, Math.atan2(-up, right));
    if (!spot) return [];
    const { x, y } = spot;
    const end = [
      Math.min(Math.max(label.x, x - half), x + half),
      Math.min(Math.max(label.y, y - HALF_HEIGHT + 1), y + HALF_HEIGHT - 1),
    ];
    const d = `M${label.x} ${label.y}L${end}`;
    const tether = { class: "tether", d, stroke: palette.MUTED, "stroke-width": 0.8 };
    const plate = { x: x - half, y: y - HALF_HEIGHT, width: 2 * half, height: 2 * HALF_HEIGHT };
    const look = { class: label.group ? "label group" : "label", fill: label.colour, ...HALO };
    return [
      ...(spot.tethered ? [svg("path", tether)] : []),
      ...(label.group ? [svg("rect", { ...plate, rx: 4, fill: "#fff", opacity: 0.85 })] : []),
      text(label.text, [x, y], { ...look, ...style }),
    ];
  });
}
