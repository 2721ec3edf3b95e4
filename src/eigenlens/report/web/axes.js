// A panel's grid, ticks and titles, as SVG.

import { FONT_SIZE, svg, textWidth, wrap } from "./dom.js";
import { LINE, ticksOf } from "./frame.js";

/** @import { Scene } from "./plot.js" */

/**
 * Text centred on its height, and squeezed if it is wider than `room`.
 * @param {string} words @param {number[]} at @param {Record<string, string | number>} style
 */
export function text(words, [x, y], style = {}, angle = 0, room = Infinity) {
  const size = Number(style["font-size"] ?? FONT_SIZE);
  const tight = room < Infinity && textWidth(words, "font-weight" in style, size) > room;
  const fit = tight && { textLength: Math.max(room, 1), lengthAdjust: "spacingAndGlyphs" };
  const transform = `translate(${x} ${y}) rotate(${-angle})`;
  return svg("text", { transform, dy: "0.35em", "text-anchor": "middle", ...fit, ...style }, words);
}

/**
 * The style of a name that the open finding mentions.
 * @param {Scene} scene @param {string} name @returns {Record<string, string>}
 */
export const marking = ({ isMarked, palette }, name) =>
  isMarked(name) ? { fill: palette.MARKED, "font-weight": "bold", "data-marked": "" } : {};

/** @param {Scene} scene */
export function flatAxes(scene) {
  const { panel, frame, palette, turning } = scene;
  const { width, left, inner, tall, below, slant, tickSize, named } = frame.size;
  const [x, y] = panel.axes;
  const [low, high] = [frame.place(0, tall), frame.place(inner, 0)];
  const yTitle = turning ? [] : wrap(y.title, tall + 10);
  const drawn = [x, y].flatMap((axis, upright) => {
    const [from, to] = [low[upright], high[upright]];
    const ticks = ticksOf(axis, [from, to], upright ? tall : inner, Boolean(upright));
    let last = -Infinity;
    return ticks.flatMap(([place, name]) => {
      const share = (place - from) / (to - from);
      const at = upright ? tall * (1 - share) : inner * share;
      const d = upright
        ? `M0 ${Math.round(at) + 0.5}H${inner}`
        : `M${Math.round(at) + 0.5} 0V${tall}`;
      const line = svg("path", { d, stroke: place || axis.ticks ? palette.GRID : "#d3d8de" });
      const style = {
        class: upright ? "ytick" : "xtick",
        fill: axis.grid ? palette.MUTED : palette.INK,
        "font-size": axis.grid ? FONT_SIZE - 1 : upright ? FONT_SIZE : tickSize,
        ...(upright || slant ? { "text-anchor": "end" } : {}),
        ...(!axis.grid && marking(scene, name)),
      };
      const half = slant ? 0 : textWidth(name) / 2;
      const middle = Math.min(at, width - left - half);
      const crowded = !slant && !upright && middle - half < last;
      if (!crowded) last = middle + half + 1;
      const label = upright
        ? text(name, [-6, at], style, 0, left - 6 - yTitle.length * LINE)
        : text(name, [middle, tall + (slant ? 7 : 12)], style, slant, slantRoom(at + left, slant));
      return [...(axis.grid ? [line] : []), ...(crowded || (upright && !named) ? [] : [label])];
    });
  });
  const xTitle = (turning ? [] : wrap(x.title, width - 8)).map((line, at) => {
    const across = Math.min(inner / 2, width - left - Math.min(textWidth(line), width) / 2);
    const style = { class: "title", ...marking(scene, x.title) };
    return text(line, [across, tall + below + 10 + at * LINE], style, 0, width - 4);
  });
  const style = { class: "title", ...marking(scene, y.title) };
  const border = svg("rect", { width: inner, height: tall, fill: "none", stroke: palette.GRID });
  return [
    ...(x.ticks?.length === 0 ? [border] : []),
    ...drawn,
    ...xTitle,
    ...yTitle.map((line, at) => text(line, [8 - left + at * LINE, tall / 2], style, 90, tall + 10)),
  ];
}

/**
 * A slanted name runs down to the left, and must end within the picture.
 * @param {number} x @param {number} slant
 */
const slantRoom = (x, slant) => (slant === 45 ? (x - 4) * Math.SQRT2 : Infinity);

/**
 * The three far walls of a cube, with numbers and titles along its near edges.
 * @param {Scene} scene
 */
export function solidAxes({ panel: { axes }, frame, palette }) {
  const { azimuth, elevation } = frame.camera;
  const toEye = [Math.cos(azimuth), Math.sin(azimuth), elevation];
  const [far, near] = [0, 1].map((side) =>
    axes.map(({ limits }, at) => limits[toEye[at] > 0 ? side : 1 - side]),
  );
  /** @param {number[]} corner @param {Record<number, number>} moves */
  const from = (corner, moves) => frame.pixel(Object.assign([...corner], moves));
  const [walls, lines, names] = /** @type {SVGElement[][]} */ ([[], [], []]);
  axes.forEach((axis, at) => {
    const [a, b] = [(at + 1) % 3, (at + 2) % 3];
    const corners = [{}, { [a]: near[a] }, { [a]: near[a], [b]: near[b] }, { [b]: near[b] }];
    const d = `M${corners.map((moves) => from(far, moves)).join(" ")}Z`;
    walls.push(svg("path", { d, fill: "#f7f8fa", stroke: "#dfe3e8" }));
    const leftmost = from(far, { 0: near[0] })[0] < from(far, { 1: near[1] })[0] ? 0 : 1;
    const beside = at === 2 ? leftmost : 1 - at;
    /** @param {number} place @param {number} gap Pixels outwards from the cube's edge. */
    const outside = (place, gap) => {
      const [[x, y], [x0, y0]] = [near, far].map((end) =>
        from(far, { [at]: place, [beside]: end[beside] }),
      );
      const [dx, dy] = at === 2 ? [-1, 0] : [x - x0, y - y0 + 40 * Math.sign(elevation)];
      return [x + (gap * dx) / Math.hypot(dx, dy), y + (gap * dy) / Math.hypot(dx, dy)];
    };
    const [[x0, y0], [x1, y1]] = axis.limits.map((place) => outside(place, 0));
    const length = Math.hypot(x1 - x0, y1 - y0);
    for (const [place, name] of ticksOf({ ...axis, ticks: null }, axis.limits, length + 1)) {
      const path = [{ [a]: near[a] }, {}, { [b]: near[b] }].map((moves) =>
        from(far, { ...moves, [at]: place }),
      );
      lines.push(svg("path", { d: `M${path.join(" ")}`, fill: "none", stroke: "#dfe3e8" }));
      const style = { fill: palette.MUTED, "font-size": FONT_SIZE - 1 };
      if (!axis.ticks) names.push(text(name, outside(place, 13), style));
    }
    const angle = at === 2 ? 90 : (Math.atan((y0 - y1) / (x1 - x0)) * 180) / Math.PI || 0;
    const middle = outside(frame.centre[at], axis.ticks ? 16 : 36);
    names.push(text(axis.title, middle, { class: "title" }, angle, Math.max(length, 100)));
  });
  return [...walls, ...lines, ...names];
}
