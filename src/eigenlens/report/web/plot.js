// One panel: vector marks under and over a canvas of dots, seen through a camera.

import { flatAxes, solidAxes } from "./axes.js";
import { indexIn } from "./data.js";
import { element, FONT, FONT_SIZE, pen, svg } from "./dom.js";
import { cloudOf, paintCloud, sizeIn } from "./dots.js";
import { Frame, homeCamera, insideTest, measure } from "./frame.js";
import { labelShapes } from "./labels.js";
import { liesUnder, markedLines, markShapes } from "./marks.js";

/** @import { Cloud } from "./dots.js" */
/** @import { Camera } from "./frame.js" */
/** @import { Store } from "./store.js" */
/** @import { Claim, Colouring, Mark, Palette, Panel, View } from "./types.js" */

/**
 * @typedef {object} Scene Everything that one drawing of a panel needs.
 * @property {Store} store
 * @property {Palette} palette
 * @property {View} view
 * @property {Panel} panel
 * @property {Mark[]} marks Those that apply under this colouring.
 * @property {Frame} frame
 * @property {Cloud[]} clouds
 * @property {Colouring | null} colouring
 * @property {Claim | null} claim
 * @property {(name: string) => boolean} isMarked
 * @property {boolean} turning Part of the way through a turn, when the axes have no meaning.
 */

const MOST_ZOOM = 500;

export class Plot {
  /** @type {Cloud[]} */ clouds = [];
  /** @type {Frame | null} */ frame = null;
  #turn = 1;

  /** @param {Store} store @param {View} view @param {Panel} panel */
  constructor(store, view, panel) {
    this.store = store;
    this.view = view;
    this.panel = panel;
    this.camera = homeCamera(panel);
    this.size = measure(panel, 300);
    this.hasRows = panel.marks.some((mark) => mark.kind === "Points" && mark.rows);
    const style = { "font-family": FONT, "font-size": FONT_SIZE, fill: store.palette.INK };
    this.under = svg("svg", style);
    this.over = svg("svg", style);
    this.sketch = svg("svg"); // the loop being drawn, or the ring under the pointer
    this.canvas = element("canvas", { width: 0, height: 0 });
    const layers = [this.under, this.canvas, this.over, this.sketch];
    this.element = element(
      "div",
      { className: "plot", role: "img", ariaLabel: view.title },
      ...layers,
    );
    this.heading = element("h4", { hidden: !panel.title }, panel.title);
  }

  /** @param {number} width @param {boolean} named Whether the names on its y axis are written. */
  resize(width, named) {
    const { height, left, top, inner, tall } = (this.size = measure(this.panel, width, named));
    this.element.style.height = `${height}px`;
    this.heading.style.marginLeft = `${left}px`;
    this.canvas.style.cssText = `left:${left}px;top:${top}px;width:${inner}px;height:${tall}px`;
    const box = { width, height, viewBox: `${-left} ${-top} ${width} ${height}` };
    for (const layer of [this.under, this.over, this.sketch])
      for (const [name, value] of Object.entries(box)) layer.setAttribute(name, String(value));
  }

  /** @param {Partial<Camera>} changes */
  look(changes) {
    const camera = { ...this.camera, ...changes };
    const edge = 0.5 / camera.zoom;
    const middle = camera.middle.map((share) => Math.min(Math.max(share, edge), 1 - edge));
    this.camera = { ...camera, middle, elevation: Math.min(Math.max(camera.elevation, -1.5), 1.5) };
  }

  /**
   * Zooms, and brings what is at one pixel to another.
   * @param {number} factor @param {number[]} from @param {number[]} to
   */
  move(factor, from, to = from) {
    const { zoom: before, middle } = this.camera;
    const zoom = Math.min(Math.max(before * factor, 1), MOST_ZOOM);
    const moved = [this.size.inner, this.size.tall].map(
      (pixels, at) =>
        middle[at] + (from[at] / pixels - 0.5) / before - (to[at] / pixels - 0.5) / zoom,
    );
    this.look({ zoom, middle: moved });
  }

  /**
   * @param {Claim | null} claim @param {number} turn
   * @param {number} scale Canvas pixels to a CSS pixel.
   */
  draw(claim, turn, scale) {
    const scene = this.#scene(claim, turn);
    const { inner, tall } = this.size;
    /** An inner svg element clips its contents. @param {SVGElement[]} shapes */
    const clipped = (shapes) => svg("svg", { width: inner, height: tall }, ...shapes);
    /** @param {boolean} under */
    const shapes = (under) =>
      scene.marks
        .filter((mark) => liesUnder(mark) === under)
        .flatMap((mark) => markShapes(mark, scene));
    const axes = this.panel.axes.length === 3 ? solidAxes(scene) : flatAxes(scene);
    const marked = markedLines(scene); // a heatmap would hide a band beneath it
    const [bands, frames] = scene.marks.some((mark) => mark.kind === "Cells")
      ? [[], [svg("path", { d: marked, fill: "none", stroke: scene.palette.MARKED })]]
      : [[svg("path", { d: marked, fill: scene.palette.MARKED, opacity: 0.09 })], []];
    this.under.replaceChildren(...axes, clipped([...bands, ...shapes(true)]));
    this.over.replaceChildren(
      clipped([...shapes(false), ...frames, ...this.#emphasis(scene)]),
      ...labelShapes(scene),
    );
    this.heading.classList.toggle("marked", scene.isMarked(this.panel.title));
    if (!this.hasRows) return;
    Object.assign(this.canvas, {
      width: Math.ceil(inner * scale),
      height: Math.ceil(tall * scale),
    });
    const context = pen(this.canvas);
    context.scale(scale, scale);
    for (const cloud of this.clouds) paintCloud(context, scene, cloud);
  }

  /** @param {Claim | null} claim @param {number} turn @returns {Scene} */
  #scene(claim, turn) {
    const { store, panel, view, size, camera } = this;
    const kept = this.frame?.size === size && this.frame.camera === camera && this.#turn === turn;
    const frame = kept && this.frame ? this.frame : new Frame(panel, size, camera, turn);
    if (!kept)
      this.clouds = panel.marks.flatMap((mark) =>
        mark.kind === "Points" && mark.rows ? [cloudOf(mark, mark.rows.integers, frame)] : [],
      );
    [this.frame, this.#turn] = [frame, turn];
    const colouring = store.colouringOf(view);
    const otherLevel = store.isClusters(colouring) && store.state.level !== store.rows.level;
    const described = colouring?.name === view.describedWith && !otherLevel;
    return {
      store,
      view,
      panel,
      frame,
      colouring,
      claim,
      palette: store.palette,
      clouds: this.clouds,
      marks: panel.marks.filter((mark) => described || !mark.of_group),
      turning: panel.turned !== 0 && turn < 1,
      // A title may go on, as "PC1 (36%)" and "hue, standardised" do.
      isMarked: (name) =>
        claim?.columns.some((each) =>
          [name, name.replace(/ \(<?[\d.]+%\)$|, \w+ed$/, "")].includes(each),
        ) ?? false,
    };
  }

  /** The pixels of those of these rows that are drawn here. @param {number[]} rows */
  pixelsOf(rows) {
    return this.clouds.flatMap(({ rows: own, xs, ys }) =>
      rows
        .map((row) => indexIn(own, row))
        .filter((at) => at >= 0 && Number.isFinite(xs[at] + ys[at]))
        .map((at) => [xs[at], ys[at]]),
    );
  }

  /** @param {number[]} rows @param {number} r @param {number} width */
  rings(rows, r, width, stroke = this.store.palette.INK, name = "ring") {
    const style = { class: name, r, fill: "none", stroke, "stroke-width": width };
    return this.pixelsOf(rows).map(([cx, cy]) => svg("circle", { cx, cy, ...style }));
  }

  /**
   * Rings round highlighted and marked rows, and lines from the open row to its neighbours.
   * @param {Scene} scene
   */
  #emphasis(scene) {
    const { store, palette, claim } = scene;
    if (!this.clouds.length) return [];
    const radius = sizeIn(scene, this.clouds[0])[0] / 2;
    const open = store.state.focus === null ? [] : [store.state.focus];
    const near = open.flatMap((row) => store.neighboursOf(row));
    const spokes = this.pixelsOf(open).flatMap((from) =>
      this.pixelsOf(near).map((to) => `M${from}L${to}`),
    );
    return [
      svg("path", { d: spokes.join(""), stroke: palette.INK, "stroke-opacity": 0.55 }),
      ...this.rings(store.rows.highlighted, radius + 2.5, 1.3),
      ...this.rings(claim?.rows ?? [], radius + 3, 1.8, palette.MARKED, "ring marked"),
      ...this.rings(near, radius + 1, 1, palette.INK, "ring neighbour"),
      ...this.rings(open, radius + 4.5, 2.5),
    ];
  }

  /**
   * The row nearest to a pixel, if any is within reach.
   * @param {number[]} pixel @param {number} reach
   */
  rowAt([x, y], reach) {
    let [found, least] = [/** @type {number | null} */ (null), reach * reach];
    for (const { rows, xs, ys, seen } of this.clouds)
      for (let each = 0; each < seen.length; each++) {
        const at = seen[each];
        const distance = (xs[at] - x) * (xs[at] - x) + (ys[at] - y) * (ys[at] - y);
        if (distance < least) [found, least] = [rows[at], distance];
      }
    return found;
  }

  /** @param {number[][]} corners */
  rowsWithin(corners) {
    const [inside, found] = [insideTest(corners), /** @type {number[]} */ ([])];
    for (const { rows, xs, ys, seen } of this.clouds)
      for (let each = 0; each < seen.length; each++)
        if (inside(xs[seen[each]], ys[seen[each]])) found.push(rows[seen[each]]);
    return found;
  }
}
