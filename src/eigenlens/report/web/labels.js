// Chooses a panel's labels and finds them room. It follows charts/placing.py, which does this for
// image files, but knows the true width of text and works again at every zoom.

import { marking, text } from "./axes.js";
import { darker } from "./colours.js";
import { indexIn, rowName } from "./data.js";
import { svg, textWidth } from "./dom.js";

/** @import { Cloud } from "./dots.js" */
/** @import { Scene } from "./plot.js" */
/** @import { Groups, Manner } from "./types.js" */
/** @typedef {Manner & {text: string, x: number, y: number, colour: string, kind?: string}} Label */

const HALF_HEIGHT = 7;
const GAPS = [5, 15, 28, 44, 64]; // pixels from a place to the edge of its label
const DIRECTIONS = Array.from({ length: 12 }, (_, at) => [
  Math.cos((at * Math.PI) / 6),
  Math.sin((at * Math.PI) / 6),
]);
const CROWDED = 0.12; // the share of the plotting area that labels cover
const MOST_NAMED_ROWS = 40;
const FEWEST_NAMED_GROUPS = 5;
const CELL = 18; // pixels

/** At most so many of a cloud's positions, evenly through it. @param {Cloud} cloud @param {number} most */
function some({ seen }, most) {
  const count = Math.min(seen.length, most);
  return Int32Array.from(
    { length: count },
    (_, at) => seen[Math.floor((at * seen.length) / count)],
  );
}

/** Each group's name where it is densest, unless others outnumber it there. @param {Scene} scene @param {Groups} groups @returns {Label[]} */
function groupNames({ clouds: [cloud], frame, colouring, palette }, groups) {
  const { xs, ys, rows } = cloud;
  const [codes, sample] = [groups.codes.integers, some(cloud, 30_000)];
  const side = sample.length < 500 ? 2 * CELL : CELL;
  const across = Math.ceil(frame.size.inner / side) + 3;
  const cells = across * (Math.ceil(frame.size.tall / side) + 3);
  const everyone = groups.levels.length * cells;
  const [counts, sumX, sumY] = [0, 1, 2].map(() => new Float32Array(everyone + cells));
  const sizes = new Int32Array(groups.levels.length);
  for (const at of sample) {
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
  const largestFirst = [...sizes.keys()].sort((a, b) => sizes[b] - sizes[a]);
  return largestFirst.flatMap((code) => {
    const { short, colour, pooled } = groups.levels[code];
    let [best, most] = [0, 0];
    for (let cell = code * cells; cell < (code + 1) * cells; cell++) {
      const count = counts[cell] && around(counts, cell);
      if (count > most && count >= 0.4 * around(counts, everyone + (cell % cells)))
        [best, most] = [cell, count];
    }
    if (pooled || most < 3) return [];
    const [x, y] = [around(sumX, best) / most, around(sumY, best) / most];
    const ink = groups === colouring ? darker(colour) : palette.INK;
    const centred = counts[best] < 0.6 * sizes[code]; // else its name would hide it
    return [{ text: short, x, y, colour: ink, bold: true, centred, optional: true, kind: "group" }];
  });
}

/** Many colours need names, and a map names its clusters: finer ones as it is zoomed. @param {Scene} scene */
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

/** @param {Scene} scene @param {number[]} rows @param {string} colour @param {Manner} manner @returns {Label[]} */
function rowNames({ clouds, store }, rows, colour, manner) {
  return clouds.flatMap(({ xs, ys, rows: own, mark }) =>
    (mark.small ? [] : rows).flatMap((row) => {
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
    return mark.texts.map((text, at) => ({ ...mark, text, x: xs[at], y: ys[at], kind: "" }));
  });
  const few = clouds.reduce((sum, each) => sum + each.seen.length, 0) <= MOST_NAMED_ROWS;
  const close = few && frame.camera.zoom > 1 && store.rows.label ? clouds : [];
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
    Array.from({ length: kind === "Arrows" ? 24 * at[0].length : 0 }, (_, step) =>
      frame.pixel(at.map((each) => (each.at(Math.floor(step / 24)) * (1 + (step % 24))) / 24)),
    ),
  );
  return [...dots, ...shafts];
}

/** Gives each label in turn the cheapest free spot. One that finds none is left out. @param {Scene} scene */
export function labelShapes(scene) {
  const wanted = scene.turning ? [] : wantedLabels(scene);
  if (!wanted.length) return [];
  const { inner, tall } = scene.frame.size;
  const [obstacles, origin] = [
    obstaclesIn(scene),
    scene.frame.pixel([0, 0, 0].slice(-scene.panel.axes.length)),
  ];
  /** @type {number[][]} */
  const taken = []; // each label's middle and half its width
  /** @param {number} x @param {number} y @param {number} half @param {number} high */
  const meets = (x, y, half, high) =>
    taken.some(
      (box) => Math.abs(box[0] - x) < box[2] + half && Math.abs(box[1] - y) < HALF_HEIGHT + high,
    );
  return wanted.flatMap((label) => {
    const covered = taken.reduce((sum, box) => sum + 4 * box[2] * HALF_HEIGHT, 0);
    if (label.optional && covered > (label.kind ? 1.6 : 1) * CROWDED * inner * tall) return [];
    const marked = marking(scene, label.text);
    const half = textWidth(label.text, label.bold || "fill" in marked) / 2 + 2;
    const away = label.toward
      ? [label.toward[0], -label.toward[1]]
      : [label.x - origin[0], label.y - origin[1]];
    const free = !label.centred && !label.toward;
    let best = { cost: Infinity, x: 0, y: 0, tethered: false };
    for (const gap of label.kind || label.toward ? GAPS.slice(0, 3) : GAPS)
      for (const [dx, dy] of DIRECTIONS) {
        const reach = label.centred ? gap - GAPS[0] : gap + 3 * Number(label.bold ?? 0);
        /** @param {number} part @param {number} extent */
        const step = (part, extent) =>
          part * reach + (label.centred ? 0 : Math.min(Math.max(1.5 * part, -1), 1) * extent);
        const [x, y] = [label.x + step(dx, half), label.y + step(dy, HALF_HEIGHT)];
        let cost =
          0.6 * gap -
          (label.centred ? 0 : (9 * (dx * away[0] + dy * away[1])) / (Math.hypot(...away) || 1));
        if (
          cost >= best.cost ||
          x < half ||
          x > inner - half ||
          y < HALF_HEIGHT ||
          y > tall - HALF_HEIGHT
        )
          continue;
        if (meets(x, y, half, HALF_HEIGHT)) continue;
        /** @param {number} px @param {number} py */
        const distance = (px, py) =>
          Math.hypot(
            Math.max(Math.abs(px - x) - half, 0),
            Math.max(Math.abs(py - y) - HALF_HEIGHT, 0),
          );
        // A name that is about as near to another named place would be read as that one's.
        const own = distance(label.x, label.y);
        const rivals = free
          ? wanted.filter(
              (other) =>
                other !== label &&
                !other.centred &&
                distance(other.x, other.y) < Math.min(own, 12) + 3,
            )
          : [];
        if (free) {
          const hidden = obstacles.filter(
            (at) => Math.abs(at[0] - x) < half + 2 && Math.abs(at[1] - y) < HALF_HEIGHT + 2,
          );
          const crossed = [0.4, 0.8].filter((part) =>
            meets(label.x + dx * gap * part, label.y + dy * gap * part, 0, 0),
          );
          cost +=
            7 * Math.sqrt(hidden.length) +
            15 * crossed.length +
            9 * Number(meets(x, y, half + 10, HALF_HEIGHT + 3));
          cost += rivals.length ? (gap > GAPS[0] ? 14 : 45) : 0;
        }
        if (cost < best.cost)
          best = { cost, x, y, tethered: !label.centred && (gap > GAPS[0] || rivals.length > 0) };
      }
    if (best.cost === Infinity) return [];
    taken.push([best.x, best.y, half]);
    if (best.tethered) obstacles.push([(label.x + best.x) / 2, (label.y + best.y) / 2]);
    return drawn(
      label,
      best,
      half,
      { ...(label.bold && { "font-weight": "bold" }), ...marked },
      scene.palette.MUTED,
    );
  });
}

/**
 * @param {Label} label @param {{x: number, y: number, tethered: boolean}} spot @param {number} half
 * @param {Record<string, string>} style @param {string} stroke The tether's colour.
 */
function drawn(label, { x, y, tethered }, half, style, stroke) {
  const end = [
    Math.min(Math.max(label.x, x - half), x + half),
    Math.min(Math.max(label.y, y - HALF_HEIGHT + 1), y + HALF_HEIGHT - 1),
  ];
  const tether = svg("path", {
    class: "tether",
    d: `M${label.x} ${label.y}L${end}`,
    stroke,
    "stroke-width": 0.7,
  });
  const halo = { stroke: "#fff", "stroke-width": label.centred ? 4 : 3, "stroke-opacity": 0.88 };
  const look = {
    class: `label ${label.kind ?? ""}`,
    fill: label.colour,
    "paint-order": "stroke",
    "stroke-linejoin": "round",
  };
  return [...(tethered ? [tether] : []), text(label.text, [x, y], { ...look, ...halo, ...style })];
}
