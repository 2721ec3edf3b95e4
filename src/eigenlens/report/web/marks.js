// Every mark but the rows' dots and the labels, as SVG, and what a pointer over one is told.

import { text } from "./axes.js";
import { rampColour } from "./colours.js";
import { svg } from "./dom.js";
import { fixed, rough } from "./format.js";

/** @import { Scene } from "./plot.js" */
/** @import { Bars, Cells, Line, Mark, Panel } from "./types.js" */

/** A NaN lifts the pen. @param {ArrayLike<number>[]} pixels */
function pathThrough([xs, ys]) {
  let [d, lifted] = ["", true];
  for (let at = 0; at < xs.length; at++) {
    const missing = !Number.isFinite(xs[at] + ys[at]);
    if (!missing) d += `${lifted ? "M" : "L"}${xs[at].toFixed(1)} ${ys[at].toFixed(1)}`;
    lifted = missing;
  }
  return d;
}

/** @param {Line} line */
export const lineStyle = ({ colour, width, dashed }) => ({
  fill: "none",
  stroke: colour,
  "stroke-width": width,
  "stroke-dasharray": dashed ? "5 4" : "none",
});

/** Areas, bars and faint lines lie under the rows' dots. @param {Mark} mark */
export const liesUnder = (mark) =>
  mark.kind === "Line" ? mark.width < 1 : ["Area", "Bars", "Cells"].includes(mark.kind);

/** @param {Mark} mark @param {Scene} scene @returns {SVGElement[]} */
export function markShapes(mark, scene) {
  if (mark.kind === "Bars") return bars(mark, scene);
  if (mark.kind === "Cells") return cells(mark, scene);
  if (mark.kind === "Labels" || (mark.kind === "Points" && mark.rows)) return [];
  const [xs, ys] = scene.frame.pixels(mark.at.map((each) => each.all));
  const [d, fill] = [pathThrough([xs, ys]), mark.colour];
  const known = [...xs.keys()].filter((at) => Number.isFinite(xs[at] + ys[at]));
  /** @param {number} r */
  const dots = (r) => known.map((at) => svg("circle", { cx: xs[at], cy: ys[at], r, fill }));
  if (mark.kind === "Points") return dots(4);
  if (mark.kind === "Line")
    return [svg("path", { d, ...lineStyle(mark) }), ...(mark.dots ? dots(3) : [])];
  if (mark.kind === "Area") {
    const style = { fill, "fill-opacity": mark.opacity, stroke: fill, "stroke-opacity": 0.45 };
    return [svg("path", { class: "area", d: d && `${d}Z`, ...style })];
  }
  const [x0, y0] = scene.frame.pixel([0, 0]);
  const names = scene.panel.marks.find(
    (each) => each.kind === "Labels" && each.at[0] === mark.at[0],
  );
  return known.map((at) => {
    const marked = names?.kind === "Labels" && scene.isMarked(names.texts[at]);
    const colour = marked ? scene.palette.MARKED : fill;
    const angle = (Math.atan2(ys[at] - y0, xs[at] - x0) * 180) / Math.PI;
    const length = Math.hypot(ys[at] - y0, xs[at] - x0);
    return svg("path", {
      d: `M${-length} 0H-6M-1 0l-6 -2.2v4.4z`,
      transform: `translate(${xs[at]} ${ys[at]}) rotate(${angle})`,
      fill: colour,
      stroke: colour,
      "stroke-width": marked ? 2 : 1.2,
    });
  });
}

/** @param {Scene} scene @param {number[]} from @param {number[]} to */
function box({ frame }, from, to, inset = 0) {
  const [[x0, y0], [x1, y1]] = [frame.pixel(from), frame.pixel(to)];
  const [width, height] = [Math.abs(x1 - x0) - 2 * inset, Math.abs(y1 - y0) - 2 * inset];
  return `M${Math.min(x0, x1) + inset} ${Math.min(y0, y1) + inset}h${width}v${height}h${-width}z`;
}

/** @param {Bars} mark @param {Scene} scene */
function bars({ places, starts, ends, colour, horizontal, thickness }, scene) {
  const boxes = Array.from(places.all, (place, at) => {
    const from = [place - thickness / 2, starts?.at(at) ?? 0];
    const to = [place + thickness / 2, ends.at(at)];
    if (!Number.isFinite(from[1] + to[1])) return "";
    return horizontal ? box(scene, from.reverse(), to.reverse()) : box(scene, from, to);
  });
  return [svg("path", { class: "bars", d: boxes.join(""), fill: colour })];
}

/**
 * One path for each shade, since a heatmap may have tens of thousands of cells.
 * @param {Cells} mark @param {Scene} scene
 */
function cells({ values, shape: [down, across], reach }, scene) {
  const [width, height] = [scene.frame.size.inner / across, scene.frame.size.tall / down];
  /** @type {Record<string, string>} */
  const paths = {};
  /** @type {SVGElement[]} */
  const numbers = [];
  const inset = Math.min(width, height) > 12 ? 0.5 : -0.2;
  values.all.forEach((value, at) => {
    if (Number.isNaN(value)) return;
    const [x, y] = [at % across, Math.floor(at / across)];
    const fill = rampColour(scene.palette.DIVERGING, Math.round(32 + (32 * value) / reach) / 64);
    paths[fill] = (paths[fill] ?? "") + box(scene, [x - 0.5, y - 0.5], [x + 0.5, y + 0.5], inset);
    if (width > 36 && height > 13)
      numbers.push(text(fixed(value, 2), scene.frame.pixel([x, y]), { "font-size": 11 }));
  });
  const shades = Object.entries(paths).map(([fill, d]) => svg("path", { class: "cells", d, fill }));
  return [...shades, ...numbers];
}

/** The outlines of the named lines or cells that the open finding mentions. @param {Scene} scene */
export function markedLines(scene) {
  const [x, y] = scene.panel.axes;
  const [xs, ys] = [x, y].map(({ ticks, grid }) =>
    grid ? [] : (ticks ?? []).filter(([, name]) => scene.isMarked(name)).map(([place]) => place),
  );
  const spans = xs.length ? xs.map((at) => [at - 0.5, at + 0.5]) : [x.limits];
  return ys
    .flatMap((at) => spans.map(([a, b]) => box(scene, [a, at - 0.5], [b, at + 0.5], 1)))
    .join("");
}

/**
 * The lines of a tooltip for the cell, bar or dot at a place.
 * @param {Panel} panel @param {number[]} place
 */
export function valuesAt({ axes, marks }, [x, y]) {
  /** @param {number[]} values */
  const lines = (...values) =>
    values.map((value, at) => {
      const { ticks, percent, title, grid } = axes[at];
      const tick = ticks?.find(([place]) => place === value)?.[1];
      const number = ticks && grid ? 10 ** value : value; // only logarithms have both
      const words = tick ?? (percent ? `${rough(100 * value)}%` : rough(number));
      return title ? `${title}: ${words}` : words;
    });
  for (const mark of marks) {
    if (mark.kind === "Cells") {
      const value = mark.values.at(Math.round(y) * mark.shape[1] + Math.round(x));
      if (Number.isFinite(value)) return [fixed(value, 2), ...lines(Math.round(x), Math.round(y))];
    } else if (mark.kind === "Bars") {
      const along = mark.horizontal ? y : x;
      const at = mark.places.all.findIndex((place) => Math.abs(place - along) < 0.5);
      if (at < 0) continue;
      const [place, length] = [mark.places.at(at), mark.ends.at(at) - (mark.starts?.at(at) ?? 0)];
      return mark.horizontal ? lines(length, place).reverse() : lines(place, length);
    } else if (mark.kind === "Line" && mark.dots) {
      const at = mark.at[0].all.findIndex((place) => Math.abs(place - x) < 0.5);
      if (at >= 0) return lines(mark.at[0].at(at), mark.at[1].at(at));
    }
  }
  return [];
}
